"""Such a function in exact numbers, and which classes it is in.

Each measure is exact, or else lies between two bounds. Those differ only for some functions that
have both planes and pieces.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.piecewise.table import Parts, parts_of

Extended: TypeAlias = Fraction | float  # the only floats are the two infinities
_ZERO = Fraction(0)
_PROBES = Fraction(1), Fraction(1, 10**12)  # lengths of the steps that look for a lower value


class Piece(NamedTuple):
    """constant + linear·y + square·y². The y may be any kind of number."""

    constant: Fraction
    linear: Fraction
    square: Fraction

    def value(self, y: Any) -> Any:
        return (y * self.square + self.linear) * y + self.constant

    def slope(self, y: Any) -> Any:
        return y * (2 * self.square) + self.linear

    def continued(self, knot: Fraction, jump: Fraction, curvature: Fraction) -> "Piece":
        """The piece that meets this one at the knot, with a slope that is greater by the jump."""
        linear = self.slope(knot) + jump - curvature * knot
        return Piece(
            self.value(knot) - (linear + curvature * knot / 2) * knot, linear, curvature / 2
        )


class Spline:
    """A function of one number. Each cut belongs to the piece on its right."""

    def __init__(self, row: Parts) -> None:
        pieces = [Piece(_ZERO, _ZERO, row.curvatures[0] / 2)]
        cuts: list[Fraction] = []
        for knot, jump, curvature in zip(row.knots, row.jumps, row.curvatures[1:], strict=True):
            following = pieces[-1].continued(knot, jump, curvature)
            if cuts[-1:] == [knot]:
                del cuts[-1], pieces[-1]
            if following != pieces[-1]:
                cuts.append(knot)
                pieces.append(following)
        at_zero = pieces[bisect_right(cuts, _ZERO)]
        lift, tilt = row.value[0] - at_zero.constant, row.slope[0] - at_zero.linear
        self.cuts = cuts
        self.pieces = [Piece(x.constant + lift, x.linear + tilt, x.square) for x in pieces]
        sides = list(zip(cuts, self.pieces, self.pieces[1:], strict=False))
        self.kinks = {cut: gap for cut, a, b in sides if (gap := b.slope(cut) - a.slope(cut))}
        self._slopes = [x.slope(cut) for cut, *own in sides for x in own] or [self.pieces[0].linear]

    def at(self, y: Exact) -> Piece:
        return self.pieces[bisect_right(self.cuts, y)]

    def slopes(self) -> tuple[Extended, Extended]:
        """The least and the greatest."""
        first, last = self.pieces[0].square, self.pieces[-1].square
        return (
            -math.inf if first > 0 or last < 0 else min(self._slopes),
            math.inf if first < 0 or last > 0 else max(self._slopes),
        )

    def least_value(self) -> Extended:
        first, last = self.pieces[0], self.pieces[-1]
        if min((first.square, -first.linear), (last.square, last.linear)) < (_ZERO, _ZERO):
            return -math.inf
        turns = [-each.linear / each.square / 2 for each in self.pieces if each.square]
        return min(self.at(y).value(y) for y in (_ZERO, *self.cuts, *turns))


class Plane(NamedTuple):
    slopes: Vector
    offset: Fraction

    def value(self, y: Sequence[Any] | Exacts) -> Any:
        return sum((x * slope for x, slope in zip(y, self.slopes, strict=True)), self.offset)


class PiecewiseFunction:
    """`planes` has the plane 0 first, and each plane once."""

    def __init__(self, table: Matrix) -> None:
        parts = parts_of(arrays.array(table))
        self.splines = [Spline(Parts(*row)) for row in zip(*parts, strict=True)]
        self.centre = parts.centre[:, 0]
        self._turn = parts.turn[:, 0] if len(table) > 1 and parts.turn.any() else None
        given = map(Plane, map(tuple, parts.planes.T), parts.offsets.sum(axis=0))
        self.planes = list(dict.fromkeys([Plane((_ZERO,) * len(table), _ZERO), *given]))
        self._has_planes = bool(parts.planes.any())
        self._jumps = [gap for each in self.splines for gap in each.kinks.values()]
        self._curvatures = [2 * piece.square for each in self.splines for piece in each.pieces]

    def turned(self, vector: np.ndarray) -> np.ndarray:
        """Q is its own inverse, and its own transpose."""
        if (turn := self._turn) is None:
            return vector
        return vector - turn * (arrays.total(vector * turn) * (2 / (turn @ turn)))

    def coordinates(self, x: np.ndarray) -> np.ndarray:
        return self.turned(x - self.centre)

    def value(self, x: Exacts) -> Exact:
        y = self.coordinates(x)
        terms = [each.at(own).value(own) for each, own in zip(self.splines, y, strict=True)]
        return arrays.total(arrays.array([*terms, self._highest_planes(y)[0].value(y)]))

    def gradient(self, x: Exacts) -> Exacts | None:
        """At a kink, the slope on the right, and that of the first highest plane.

        That is a subgradient if the function is convex, and its like if concave. Any other function
        has no gradient there.
        """
        y = self.coordinates(x)
        first, *others = self._highest_planes(y)
        pairs = list(zip(self.splines, y, strict=True))
        is_kinked = any(own == cut for each, own in pairs for cut in each.kinks)
        if (is_kinked or others) and not self.is_convex_or_concave:
            return None
        slopes = arrays.array([each.at(own).slope(own) for each, own in pairs])
        return self.turned(slopes + first.slopes)

    def _highest_planes(self, y: np.ndarray) -> list[Plane]:
        if len(self.planes) == 1:
            return self.planes
        highest = max(levels := [each.value(list(y)) for each in self.planes])
        return [
            each
            for each, x in zip(self.planes, levels, strict=True)
            if x is highest or x == highest
        ]

    @property
    def is_convex_or_concave(self) -> bool:
        return bool(self.least_curvature().lower >= 0 or self.greatest_curvature().upper <= 0)

    def least_curvature(self) -> Bracket:
        """The greatest μ for which it is μ·x²/2 plus a convex function."""
        least = min(self._curvatures)
        if min(self._jumps, default=0) >= 0:
            return Bracket.of(least)
        return Bracket(-math.inf, least if self._may_hide_a_kink else -math.inf)

    def greatest_curvature(self) -> Bracket:
        """The least L for which it is L·x²/2 plus a concave function."""
        if self._has_planes and self._may_hide_a_kink:
            return Bracket(max(self._curvatures), math.inf)
        is_kinked = self._has_planes or max(self._jumps, default=0) > 0
        return Bracket.of(math.inf if is_kinked else max(self._curvatures))

    @property
    def _may_hide_a_kink(self) -> bool:
        """Whether two planes may meet along a kink that bends the other way, and so undo it."""
        gaps = (np.array(a.slopes) - np.array(b.slopes) for a in self.planes for b in self.planes)
        axes = {int(np.flatnonzero(gap)[0]) for gap in gaps if np.count_nonzero(gap) == 1}
        return any(min(self.splines[axis].kinks.values(), default=0) < 0 for axis in axes)

    def lipschitz_constant(self) -> Bracket:
        ranges = [each.slopes() for each in self.splines]
        if any(isinstance(end, float) for ends in ranges for end in ends):
            return Bracket.of(math.inf)
        square = max(
            sum(
                (
                    max((end + g) ** 2 for end in ends)
                    for ends, g in zip(ranges, plane.slopes, strict=True)
                ),
                _ZERO,
            )
            for plane in self.planes
        )
        assert isinstance(square, Fraction)
        upper = algebraic.sqrt(square)
        if not self._has_planes or all(low == high for low, high in ranges):
            return Bracket.of(upper)
        return Bracket(self._steepest_far_out(), upper)

    def _steepest_far_out(self) -> Exact:
        """The steepest of a few secants."""
        ends = [arrays.array(plane.slopes) * 10**6 for plane in self.planes if any(plane.slopes)]
        rises = (self.value(self.centre + self.turned(y)) - self.value(self.centre) for y in ends)
        return algebraic.sqrt(max(rise**2 / (y @ y) for rise, y in zip(rises, ends, strict=True)))

    def least_slope(self) -> Bracket:
        """Of a function of one number."""
        return Bracket.of(self.splines[0].slopes()[0])

    def excess(self, x: Exacts) -> Bracket:
        """How far its value at x lies above its infimum."""
        lowest, here = sum(each.least_value() for each in self.splines), self.value(x)
        floor = _ZERO if self._has_planes else max(each.offset for each in self.planes)
        upper = math.inf if isinstance(lowest, float) else here - lowest - floor
        if not self._has_planes:
            return Bracket.of(upper)
        axes = arrays.identity(len(x))
        directions = [*axes, *-axes, self.centre - x]
        if (steepest := self.gradient(x)) is not None:
            directions.append(-steepest)
        lower = min(self.value(x + each * length) for each in directions for length in _PROBES)
        return Bracket(max(here - lower, _ZERO), upper)


@lru_cache(maxsize=64)
def function_of(table: Matrix) -> PiecewiseFunction:
    return PiecewiseFunction(table)
