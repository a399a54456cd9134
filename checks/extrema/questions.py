"""The two questions: whether some point meets a condition, and how high an objective gets there."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from margincheck.checks.extrema import algebra, bisection, line, moments, witnesses
from margincheck.checks.extrema.bounds import EMPTY, UNKNOWN, Bounds, at_points
from margincheck.checks.extrema.conditions import (
    Condition,
    Exists,
    Junction,
    Point,
    Test,
    every,
    holds_at,
    leaves,
    replaced,
    unknowns_in,
)
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown
from margincheck.checks.extrema.pieces import Pieces, Solved, required
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.errors import Undecided

_ZERO = Expression.of(0)
_MOST_ALTERNATIVES, _MOST_AXES = 16, 4


def supremum(objective: Expression, condition: Condition, wholes: frozenset[Atom]) -> Bounds:
    """The unknowns in `wholes` are whole numbers. A side that is not shown is infinite."""
    if (solved := Solved(condition, wholes)).condition is False:
        return EMPTY
    objective, condition = objective.replaced(solved.values), solved.condition
    unknowns, found = unknowns_in(condition, objective), UNKNOWN
    if any(isinstance(each, Exists) for each in leaves(condition)):
        return UNKNOWN
    if len(unknowns) == 1:
        for method in (line.supremum, bisection.supremum):
            with suppress(Undefined, Undecided):
                return method(objective, condition, unknowns[0], is_whole=unknowns[0] in wholes)
    with suppress(Undecided):
        found = Pieces().supremum(objective, condition)
    if not wholes.isdisjoint(unknowns):
        found = Bounds(-math.inf, found.upper)
    if found.has_points or found.is_empty:
        return found
    near = witnesses.best_in_floats(objective, condition, unknowns, wholes)
    points = (x for x in witnesses.roundings(unknowns, near) if _is_whole(x, wholes))
    return at_points(objective, condition, points)._replace(upper=found.upper)


def point_that_meets(
    condition: Condition, unknowns: Sequence[Atom], wholes: frozenset[Atom]
) -> Point | None:
    """It is None if no point does. It is empty if one is shown to exist, but is not in hand."""
    solved = Solved(condition, wholes)
    if isinstance(solved.condition, bool):
        found: Point | None = {} if solved.condition else None
        own: Sequence[Atom] = ()
    else:
        own = [each for each in unknowns_in(solved.condition) if each in unknowns]
        found = _Search(solved.condition, own, wholes).point()
    if found is None or any(each not in found for each in own):
        return None if found is None else {}
    return solved.completed({**dict.fromkeys(unknowns, Fraction(0)), **found})


class _Search:
    """Tries each method in turn, the quick ones first, until one has an answer."""

    def __init__(self, condition: Condition, unknowns: Sequence[Atom], wholes: frozenset[Atom]):
        self._condition, self._unknowns = condition, unknowns
        self._wholes = wholes.intersection(unknowns)

    def point(self) -> Point | None:
        methods: list[Callable[[], Point | None]]
        if any(isinstance(each, Exists) for each in leaves(self._condition)):
            methods = [self._by_z3]
        elif len(self._unknowns) == 1:
            methods = [self._on_the_line, self._by_z3, self._by_balls, self._by_floats]
        else:
            methods = [self._by_floats, self._by_moments, self._by_a_supremum, self._by_z3]
            methods.append(self._along_lines)
        for method in methods:
            with suppress(Undefined, Undecided):
                return method()
        raise Unshown("no method settles it")

    def _on_the_line(self) -> Point | None:
        found = line.supremum(_ZERO, self._condition, *self._unknowns, is_whole=bool(self._wholes))
        return None if found.is_empty else found.point or {}

    def _by_balls(self) -> Point | None:
        is_whole = bool(self._wholes)
        return bisection.point_that_meets(self._condition, *self._unknowns, is_whole=is_whole)

    def _by_z3(self) -> Point | None:
        return algebra.solution(self._condition, self._unknowns, self._wholes)

    def _near_points(self) -> Iterator[Point]:
        near = witnesses.best_in_floats(None, self._condition, self._unknowns, self._wholes)
        return (x for x in witnesses.roundings(self._unknowns, near) if _is_whole(x, self._wholes))

    def _by_floats(self) -> Point:
        if (found := at_points(_ZERO, self._condition, self._near_points()).point) is None:
            raise Unshown("floats find no point")
        return found

    def _by_moments(self) -> None:
        if not any(each.is_shown() for each in self._moment_bounds):
            raise Unshown("no bound on a moment is shown")

    @cached_property
    def _moment_bounds(self) -> list[moments.MomentBound]:
        tests = (each for each in required(self._condition) if isinstance(each, Test))
        found = (moments.bound_broken_in(each, self._unknowns) for each in tests)
        return [each for each in found if each is not None]

    def _by_a_supremum(self) -> Point | None:
        for alternative in _alternatives(self._condition):
            if (found := self._by_the_last_test(alternative)) is not None:
                return found
        return None

    def _by_the_last_test(self, condition: Condition) -> Point | None:
        """Asks how far the last test can be met, where the others are."""
        *others, last = required(condition)
        if not (isinstance(last, Test) and last.relation in ("<", "<=")):
            found, signs = Pieces().supremum(Expression.of(1), condition), {1}
        else:
            found = Pieces().supremum(-last.gap, every(others))
            signs = {1} if last.relation == "<" else {0, 1}
        if exact_numbers.order(found.upper, Fraction(0)) not in signs:
            return None
        point = {**dict.fromkeys(self._unknowns, Fraction(0)), **(found.point or {})}
        if _is_whole(point, self._wholes) and holds_at(condition, point):
            return point
        if found.lower > 0 and not self._wholes:
            return {}
        raise Unshown("its bounds do not settle it")

    def _along_lines(self) -> Point:
        """Looks along a few lines through 0, where balls see a failure too slight for floats."""
        doubtful = [x for each in self._moment_bounds for x in each.doubtful_directions()]
        t = self._unknowns[0]
        for direction in doubtful or np.eye(len(self._unknowns))[:_MOST_AXES]:
            if self._wholes or not (np.isfinite(direction).all() and direction.any()):
                continue
            *_, steps = witnesses.roundings(self._unknowns, direction / np.abs(direction).max())
            on_the_line = {x: Expression.of(t) * step for x, step in steps.items()}
            with suppress(Undefined, Undecided):
                own = replaced(self._condition, on_the_line)
                if found := point_that_meets(own, [t], frozenset()):
                    return {x: found[t] * step for x, step in steps.items()}
        raise Unshown("none of those lines has such a point")


def _alternatives(condition: Condition) -> list[Condition]:
    """Conditions without an `or`, of which one holds wherever this one does."""
    if not isinstance(condition, Junction):
        return [condition]
    own = list(map(_alternatives, condition.parts))
    if not condition.is_all:
        return [each for part in own for each in part]
    found: list[Condition] = [True]
    for part in own:
        found = [every([first, second]) for first in found for second in part]
        if len(found) > _MOST_ALTERNATIVES:
            raise Unshown("it has too many alternatives")
    return found


def _is_whole(point: Point, wholes: frozenset[Atom]) -> bool:
    own = (value for atom, value in point.items() if atom in wholes)
    return all(isinstance(each, Fraction) and each.denominator == 1 for each in own)
