"""G⁻¹ for ill-conditioned points, in balls of growing precision, or a proof that there is none."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import at_precision, ball
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.errors import LimitExceeded
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.inversion import Form
from margincheck.theory.shattering.engine.search import Effort

_PRECISIONS = tuple(256 << step for step in range(9))
# Points × bits of an entry, which is the length of an exact solution. This many take a second.
_CHEAP_BITS = 20_000
_TOO_DEEP = f"the points need more than {_PRECISIONS[-1]} bits of precision"


def dependence(gram: fmpq_mat, effort: Effort) -> Vector | None:
    """A v ≠ 0 with vᵀGv ≤ 0, or None if G is positive definite."""
    entries, doubted = gram.tolist(), None
    for precision in _precisions(effort):
        with at_precision(precision):
            last = _first_doubtful_pivot(np.array([[arb(x) for x in r] for r in entries]), effort)
        if last is None:
            return None
        # An exact solve is dear and cannot be stopped, and a pivot that moves was only rounding.
        if last != doubted and not is_cheap_to_solve(gram):
            doubted = last
            continue
        column = fmpq_mat(last, 1, [row[last] for row in entries[:last]])
        solution = (
            fmpq_mat([row[:last] for row in entries[:last]]).solve(column) if last else column
        )
        if entries[last][last] <= (column.transpose() * solution)[0, 0]:
            found = [x for (x,) in rational.from_flint(solution)]
            return (*found, Fraction(-1), *[Fraction(0)] * (len(entries) - last - 1))
    raise LimitExceeded(_TOO_DEEP)


def is_cheap_to_solve(gram: fmpq_mat) -> bool:
    return bool(gram.nrows() * max(x.height_bits() for x in gram.entries()) <= _CHEAP_BITS)


def inverse(gram: fmpq_mat, effort: Effort) -> tuple[Form, int]:
    """For a positive definite G: its inverse to the full accuracy of floats, and the bits used."""
    m = gram.nrows()
    for precision in _precisions(effort):
        with at_precision(precision):
            balls = arb_mat(gram).inv(nonstop=True).entries()
            largest = max(x.abs_upper() for x in balls[:: m + 1])
            if largest.is_finite() and all(x.rad() < largest * 2.0**-70 for x in balls):
                mantissa, exponent = largest.man_exp()
                power = int(exponent) + mantissa.bit_length()
                matrix = np.array([float(x * arb(2) ** -power) for x in balls]).reshape(m, m)
                error = 4 * UNIT * np.abs(matrix).sum() + m * m * 2.0**-69
                return Form((matrix + matrix.T) / 2, error, Fraction(2) ** power), precision
    raise LimitExceeded(_TOO_DEEP)


def separator(gram: Gram, signs: Floats, precision: int) -> tuple[float, ...]:
    """Forming Σ ci·xi cancels digits again, so this takes twice the bits of the inverse."""
    with at_precision(2 * precision):
        labels = arb_mat([signs.tolist()])
        solution = arb_mat(gram.exact).solve(labels.transpose(), algorithm="approx")
        vector = solution.transpose() / (labels * solution)[0, 0].sqrt()
        if not gram.is_kernel:
            vector *= arb_mat([list(map(ball, row)) for row in gram.exact_rows()])
        return tuple(map(float, vector.entries()))


def _precisions(effort: Effort) -> Iterator[int]:
    for precision in _PRECISIONS:
        effort.require_time()
        yield precision


def _first_doubtful_pivot(matrix: np.ndarray, effort: Effort) -> int | None:
    """Cholesky a column at a time, so that dependent points end it early."""
    for j in range(len(matrix)):
        effort.require_time()
        column = matrix[j:, j] - matrix[j:, :j] @ matrix[j, :j]
        if not column[0] > 0:
            return j
        matrix[j:, j] = column / column[0].sqrt()
    return None
