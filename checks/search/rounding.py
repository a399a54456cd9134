"""From a candidate in floats to exact cases, simplest first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from margincheck.checks.kinds import Integer, Real
from margincheck.checks.kinds.numbers import from_free, to_free
from margincheck.checks.kinds.space import nested
from margincheck.checks.model.domain import Case
from margincheck.checks.search.joint_space import JointSpace, Sketch, stacked
from margincheck.checks.search.scalars import TIE_BAND, Candidate, ScalarSolver
from margincheck.checks.search.tally import digits
from margincheck.theory.arithmetic.rational import (
    Floats,
    Matrix,
    Vector,
    simplest_between,
    simplest_near,
)
from margincheck.theory.arithmetic.roots import Root

_SIGNIFICANT_DIGITS = (1, 2, 3, 4, 6, 9)
_WINDOWS = (0.4, 0.1, 0.02, 4e-3, 5e-4, 3e-5, 1e-6, 1e-8, 1e-11)
_SMALL = 10**8


class Rounder:
    """Turns candidates into exact cases. A `form` is such a case before it has its numbers."""

    def __init__(self, space: JointSpace, solver: ScalarSolver) -> None:
        self.space = space
        self.solver = solver

    def exact_forms(self, sketch: Sketch) -> Iterator[Case]:
        """Yields the small rationals that the floats stand for, and then ever finer decimals."""
        if (recognised := self.recognised(sketch)) is not None:
            yield recognised
        for count in _SIGNIFICANT_DIGITS if sketch.arrays else ():
            yield self.decimal(sketch, count)

    def recognised(self, sketch: Sketch) -> Case | None:
        return recognised(self.space, sketch)

    def decimal(self, sketch: Sketch, count: int) -> Case:
        return decimal(self.space, sketch, count)

    def refitted(self, exact: Case, hint: Candidate | None = None) -> Candidate:
        """Finds the best numbers for an exact form, both afresh and from those of a nearby case."""
        batch = stacked([self.space.of_case(exact)])
        found = self.solver.solve(batch) if hint is None or batch.arrays else []
        if hint is not None:
            found += self.solver.refine(batch, hint, 0.1, 6 if batch.arrays else 0)
        return max(found, key=lambda candidate: candidate.score)

    def candidate_for(self, case: Case) -> Candidate:
        """An exact case in floats, with its score there."""
        solver = self.solver
        reals = np.array([[to_free(kind, case[name]) for name, kind in solver.reals.items()]])
        integers = np.array([float(case[name]) for name in solver.integers])
        return solver.scored(stacked([self.space.of_case(case)]), reals, integers)[0]

    def as_it_is(self, candidate: Candidate) -> Iterator[Case]:
        """Yields the candidate to ever more digits, with none of its numbers fitted afresh."""
        solver = self.solver
        integers = dict(zip(solver.integers, map(int, candidate.integers), strict=True))
        reals = list(zip(solver.reals.items(), candidate.reals, strict=True))
        for count in _SIGNIFICANT_DIGITS:
            window = 10.0**-count
            numbers = {name: _simplest(kind, free, window) for (name, kind), free in reals}
            yield {**self.decimal(candidate.sketch, count), **integers, **numbers}

    def cases(self, exact: Case, candidate: Candidate) -> Iterator[Case]:
        """Yields the form with rationals ever nearer the candidate's, and last an exact tie."""
        solver = self.solver
        if candidate.score > TIE_BAND and not solver.formula.is_costly:
            candidate = solver.refine(stacked([candidate.sketch]), candidate, 1e-3, 14)[0]
        fixed = {**exact, **dict(zip(solver.integers, map(int, candidate.integers), strict=True))}
        reals = list(zip(solver.reals.items(), candidate.reals, strict=True))
        case: Case = fixed
        for window in _WINDOWS:
            case = fixed | {name: _simplest(kind, free, window) for (name, kind), free in reals}
            yield case
        # A threshold is often the root of a rational. Rescaling the array moves it to 1.
        for (name, kind), free in reals if (main := self.space.main) else ():
            square = simplest_near(float(from_free(kind, free)) ** 2, 1e-11)
            if kind == Real() and _is_small(square) and not _is_small(case[name]):
                rescaled = self.space.spaces[main].with_squares_scaled(exact[main], 1 / square)
                yield {**case, name: Fraction(1), main: rescaled}

    def simplest_first(self, sketch: Sketch) -> list[Case]:
        """Lists exact forms near the sketch, at its scale and at some that make an entry small."""
        forms = []
        for variant in (sketch, *self.space.equivalents(sketch)):
            for arrays in self._rescalings(variant.arrays):
                scaled = replace(variant, arrays=arrays)
                forms += [self.decimal(scaled, count) for count in (1, 2, 3)]
            forms += filter(None, [self.recognised(variant)])
        distinct = {tuple(form.values()): form for form in forms}
        return [distinct[key] for key in sorted(distinct, key=lambda key: digits(key))]

    def _rescalings(self, arrays: Mapping[str, Floats]) -> Iterator[dict[str, Floats]]:
        """Divides each array by a unit of its own, and then all by the first one's unit."""
        spaces, units = self.space.spaces, {}
        for name, array in arrays.items():
            scales = spaces[name].local_scales(array)
            sizes = scales[scales > 1e-9 * scales.max()] if scales.any() else np.ones(1)
            units[name] = (1, sizes.max(), *(sizes.min() / n for n in (1, 2, 3, 5)))
        for choice in zip(*units.values(), strict=True):
            for own in dict.fromkeys([choice, choice[:1] * len(choice)]):
                pairs = zip(arrays.items(), own, strict=True)
                yield {name: spaces[name].projected(array / unit) for (name, array), unit in pairs}


def recognised(space: JointSpace, sketch: Sketch) -> Case | None:
    form = dict(sketch.sizes)
    for name, array in sketch.arrays.items():
        exact = _small_rationals(array, in_any_unit=space.is_sole_array)
        if exact is None or not (
            name == space.main or space.kinds[name].admits(exact, sketch.sizes)
        ):
            return None
        form[name] = space.spaces[name].repaired(exact)
    return _with_sizes(space, form)


def decimal(space: JointSpace, sketch: Sketch, count: int) -> Case:
    arrays = {name: space.spaces[name].rounded(x, count) for name, x in sketch.arrays.items()}
    return _with_sizes(space, {**sketch.sizes, **arrays})


def _with_sizes(space: JointSpace, form: Case) -> Case:
    """Keeps the arrays, and those sizes that are variables of the claim."""
    return {name: form[name] for name in (*space.size_names, *space.kinds)}


def _small_rationals(array: Floats, *, in_any_unit: bool) -> Vector | Matrix | None:
    magnitudes = np.unique(np.abs(array[array != 0])).tolist()
    for unit in [1.0, *magnitudes[:1]] if in_any_unit else [1.0]:
        exact = {0.0: Fraction(0)}
        for magnitude in magnitudes:
            exact[magnitude] = simplest_near(magnitude / unit, 1e-11)
            if not _is_small(exact[magnitude]):
                break
            exact[-magnitude] = -exact[magnitude]
        else:
            return nested([exact[x] for x in array.ravel().tolist()], array.shape)
    return None


def _is_small(number: Fraction) -> bool:
    return abs(number.numerator) * number.denominator < _SMALL


def _simplest(kind: Real | Integer, free: float, window: float) -> int | Fraction | Root:
    ends = (Fraction(float(from_free(kind, free + step))) for step in (-window, window))
    return kind.read(simplest_between(*sorted(ends)), "")
