"""From a candidate in floats to exact cases, simplest first."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.model.domain import Case
from margincheck.checks.search.scalars import TIE_BAND, Candidate, ScalarSolver, from_free
from margincheck.checks.search.space import Space
from margincheck.checks.search.tally import digits
from margincheck.checks.variables import Real
from margincheck.theory.arithmetic.rational import Floats, simplest_between, simplest_near

_SIGNIFICANT_DIGITS = (1, 2, 3, 4, 6, 9)
_WINDOWS = (0.4, 0.1, 0.02, 4e-3, 5e-4, 3e-5, 1e-6, 1e-8, 1e-11)
_SMALL = 10**8


class Rounder:
    def __init__(self, space: Space, solver: ScalarSolver) -> None:
        self.space = space
        self.solver = solver

    def solved(self, arrays: Floats) -> list[Candidate]:
        return self.solver.solve(arrays, self.space.log_ranges(arrays))

    def exact_arrays(self, array: Floats) -> Iterator[Any]:
        """The small rationals that the floats are, if they are; then decimals, coarse to fine."""
        if (recognised := self.recognised(array)) is not None:
            yield recognised
        for count in _SIGNIFICANT_DIGITS:
            yield self.decimal(array, count)

    def recognised(self, array: Floats) -> Any:
        magnitudes = np.unique(np.abs(array[array != 0])).tolist()
        for unit in (1.0, *magnitudes[:1]):
            exact = {0.0: Fraction(0)}
            for magnitude in magnitudes:
                exact[magnitude] = simplest_near(magnitude / unit, 1e-11)
                if not _is_small(exact[magnitude]):
                    break
            else:
                return _nested(
                    [exact[abs(x)] * int(np.sign(x)) for x in array.ravel().tolist()], array.shape
                )
        return None

    def decimal(self, array: Floats, count: int) -> Any:
        exponents = np.floor(np.log10(self.space.local_scales(array) + 1e-300) + 1e-9) + 1 - count
        exponents = np.where(array == 0, 0, exponents).astype(int)
        wholes = np.rint(array / 10.0**exponents).astype(int)
        pairs = zip(wholes.ravel().tolist(), exponents.ravel().tolist(), strict=True)
        return _nested([whole * Fraction(10) ** power for whole, power in pairs], array.shape)

    def refitted(self, exact_array: Any, hint: Candidate | None = None) -> Candidate:
        """The best scalars for an exact array, from scratch and from those of a nearby case."""
        floats = np.array([exact_array], dtype=float)
        found = self.solved(floats)
        if hint is not None:
            found += self.solver.refine(floats, hint, 0.1, 6)
        return max(found, key=lambda candidate: candidate.score)

    def cases(self, exact_array: Any, candidate: Candidate) -> Iterator[Case]:
        """The array with rational scalars ever nearer the candidate's, and last an exact tie."""
        solver = self.solver
        if candidate.score > TIE_BAND:
            candidate = solver.refine(candidate.array[None], candidate, 1e-3, 14)[0]
        fixed = dict(zip(solver.integers, map(int, candidate.integers), strict=True))
        fixed[solver.array_name] = exact_array
        reals = list(zip(solver.reals.items(), candidate.reals, strict=True))
        case: Case = fixed
        for window in _WINDOWS:
            case = fixed | {name: _simplest(kind, free, window) for (name, kind), free in reals}
            yield case
        # A threshold is often the root of a rational. Rescaling the array moves it to 1.
        for (name, kind), free in reals:
            square = simplest_near(float(from_free(kind, free)) ** 2, 1e-11)
            if kind == Real() and _is_small(square) and not _is_small(case[name]):
                rescaled = self.space.with_squares_scaled(exact_array, 1 / square)
                yield {**case, name: Fraction(1), solver.array_name: rescaled}

    def simplest_first(self, array: Floats) -> list[Any]:
        """Exact arrays near this one, in its own scale and in ones that make an entry small."""
        arrays: set[Any] = set()
        for variant in (array, *self.space.equivalents(array)):
            scales = self.space.local_scales(variant)
            units = scales[scales > 0] if scales.any() else np.ones(1)
            for unit in (1, units.max(), *(units.min() / n for n in (1, 2, 3, 5))):
                arrays.update(self.decimal(variant / unit, count) for count in (1, 2, 3))
            arrays.add(self.recognised(variant))
        return sorted(arrays - {None}, key=lambda exact: (np.shape(exact), digits(exact), exact))


def _is_small(number: Fraction) -> bool:
    return abs(number.numerator) * number.denominator < _SMALL


def _simplest(kind: Real, free: float, window: float) -> Fraction:
    ends = (Fraction(float(from_free(kind, free + step))) for step in (-window, window))
    return simplest_between(*sorted(ends))


def _nested(flat: list[Fraction], shape: tuple[int, ...]) -> Any:
    if len(shape) == 1:
        return tuple(flat)
    return tuple(tuple(flat[start : start + shape[1]]) for start in range(0, len(flat), shape[1]))
