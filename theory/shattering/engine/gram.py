"""The inner products of a set that was given as points or as a kernel matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq_mat

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.data import matrices
from margincheck.theory.data.rows import ExactRows, rows_of
from margincheck.theory.errors import InvalidInput, LimitExceeded, Undecided

MAX_POINTS = 2000
MAX_EXACT_POINTS = 200
INPUTS = ("rows", "kernel")
_MAX_IRRATIONAL_PRODUCTS = 5000


@dataclass(frozen=True)
class Gram:
    """G is `scale` times the floats' own Gram matrix, each float being within a rounding or two."""

    floats: Floats
    is_kernel: bool
    scale: Fraction
    exact_rows: Callable[[], ExactRows]
    binary: bool  # the numbers came as binary floats
    rounding: float  # how far making and printing may have moved an entry, relative to the largest

    @classmethod
    def of(cls, data: Any, input: str = "rows") -> "Gram":
        if input not in INPUTS:
            raise InvalidInput(f"input is {input!r}; it must be one of {', '.join(INPUTS)}")
        name = "the points" if input == "rows" else "the kernel matrix"
        floats, rows = matrices.whole(rows_of(data, name), MAX_POINTS, "shattering")
        if input == "kernel":
            floats = matrices.symmetric_part(floats, rows, name)
            matrices.require_semidefinite(np.linalg.eigvalsh(floats), rows, name)

        def exact_rows() -> ExactRows:
            if floats.size > matrices.MAX_EXACT_CELLS:
                limit = f"{matrices.MAX_EXACT_CELLS:,}"
                raise LimitExceeded(f"exact arithmetic is limited to {limit} numbers")
            return rows.exact()

        scale = rows.scale if input == "kernel" else rows.scale**2
        rounding = matrices.rounding_allowance(rows)
        return cls(floats, input == "kernel", scale, exact_rows, bool(rows.unit), rounding)

    def __len__(self) -> int:
        return len(self.floats)

    @property
    def dimension(self) -> int:
        """No more points than this are independent."""
        return min(self.floats.shape)

    def subset(self, chosen: Sequence[int]) -> "Gram":
        def exact_rows() -> ExactRows:
            rows = [self.exact_rows()[i] for i in chosen]
            return tuple(tuple(row[j] for j in chosen) if self.is_kernel else row for row in rows)

        part = np.ix_(chosen, chosen) if self.is_kernel else list(chosen)
        return replace(self, floats=self.floats[part], exact_rows=exact_rows)

    def products(self) -> Floats:
        return self.floats if self.is_kernel else self.floats @ self.floats.T

    @cached_property
    def exact(self) -> fmpq_mat:
        rows = self.exact_rows()
        if all(isinstance(x, Fraction) for row in rows for x in row):
            matrix = rational.to_flint(rows)  # type: ignore[arg-type]
            if self.is_kernel:
                return (matrix + matrix.transpose()) / 2
            return matrix * matrix.transpose()
        if not self.is_kernel and len(rows) * self.floats.size <= _MAX_IRRATIONAL_PRODUCTS:
            return rational.to_flint([_rational_product(a, b) for b in rows] for a in rows)
        raise LimitExceeded(_IRRATIONAL)

    def solved(self, labellings: Floats) -> list[Vector]:
        """G⁻¹y for each y, exactly."""
        if len(self) > MAX_EXACT_POINTS and len(self.blocks()) == 1:
            raise LimitExceeded(f"exact arithmetic is limited to {MAX_EXACT_POINTS} points")
        solutions = self.exact.solve(rational.to_flint(labellings.T.astype(int).tolist()))
        return list(rational.from_flint(solutions.transpose()))

    def blocks(self) -> list[list[int]]:
        """Groups of points that are perpendicular to all the others."""
        if np.count_nonzero(np.abs(self.products()) > 1e-9 * np.abs(self.products()).max()) > (
            MAX_EXACT_POINTS * max(len(self), MAX_EXACT_POINTS)
        ):
            return [list(range(len(self)))]
        return rational.diagonal_blocks(self.exact.tolist())


_IRRATIONAL = "exact arithmetic needs the inner products to be rational"


def _rational_product(first: Sequence[Exact], second: Sequence[Exact]) -> Fraction:
    try:
        total = sum((a * b for a, b in zip(first, second, strict=True)), Fraction(0))
        total = total.simplified() if isinstance(total, Algebraic) else total
    except Undecided:
        raise LimitExceeded(_IRRATIONAL) from None
    if not isinstance(total, Fraction):
        raise LimitExceeded(_IRRATIONAL)
    return total
