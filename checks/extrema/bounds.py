"""What is known of a supremum."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from margincheck.checks.extrema.conditions import Condition, Point, holds_at, value_at
from margincheck.checks.extrema.expressions import Expression
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import BY_SIZE, End, Undefined
from margincheck.theory.errors import Undecided


class Bounds(NamedTuple):
    """The supremum of nothing is −∞. So a `lower` above that shows that some point is allowed.

    `point` is an allowed one with a high value, if any is known.
    """

    lower: End
    upper: End
    point: Point | None = None

    @property
    def is_exact(self) -> bool:
        return self.lower is self.upper

    @property
    def is_empty(self) -> bool:
        return isinstance(self.upper, float) and self.upper < 0

    @property
    def has_points(self) -> bool:
        return not (isinstance(self.lower, float) and self.lower < 0)


def exactly(value: End, point: Point | None = None) -> Bounds:
    return Bounds(value, value, point)


EMPTY, UNKNOWN = exactly(-math.inf), Bounds(-math.inf, math.inf)


def over_all(parts: Iterable[Bounds]) -> Bounds:
    """The bounds over a union, from those over its parts."""
    own = [each for each in parts if not each.is_empty] or [EMPTY]
    lower = greatest(each.lower for each in own)
    upper = lower if all(each.is_exact for each in own) else greatest(each.upper for each in own)
    point = next((each.point for each in own if each.lower is lower), None)
    return Bounds(lower, upper, point)


def greatest(values: Iterable[End]) -> End:
    return exact_numbers.greatest(*values)  # type: ignore[return-value]


def at_points(objective: Expression, condition: Condition, points: Iterable[Point]) -> Bounds:
    """The lower bound that the best allowed one of these points gives."""
    best = UNKNOWN
    for point in points:
        with suppress(Undefined, Undecided):
            if holds_at(condition, point):
                value = value_at(objective, point)
                if BY_SIZE(value) > BY_SIZE(best.lower):
                    best = Bounds(value, math.inf, point)
    return best
