"""Bounds in one unknown by rigorous balls, on ever smaller open stretches of the line.

A gap may touch 0, as cosh(t) − exp(t²/2) does at t = 0. No enclosure shows its sign beside such a
point. But if the first coefficients of its series there are exactly 0, the next one does.
"""

import heapq
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import count, pairwise

from flint import arb

from margincheck.checks.extrema import series
from margincheck.checks.extrema.bounds import UNKNOWN, Bounds, over_all
from margincheck.checks.extrema.conditions import (
    Condition,
    Point,
    atoms_in,
    holds_at,
    leaves,
    value_at,
)
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown
from margincheck.checks.extrema.growth import Enclosing, Scaled, three_valued
from margincheck.checks.extrema.spans import EVERYTHING, Span
from margincheck.checks.operations.exact_numbers import End
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.rational import simplest_between

_BITS = 192
_MOST_STRETCHES, _MOST_FOR_A_SUPREMUM = 400, 160
_ORDER, _HIGHEST_CONTACT = 4, 8
_FARTHEST = 2**256
_NARROW = arb(10) ** -14  # of a supremum, as the share of it that its bounds may lie apart


class _Stretch:
    """The numbers strictly between two ends of one sign. Just one of those may be infinite."""

    def __init__(self, low: Fraction | float, high: Fraction | float) -> None:
        self.low, self.high = low, high
        self._sign = 1 if low >= 0 else -1
        self._near, self._far = (low, high) if low >= 0 else (-high, -low)

    def middle(self, *, is_whole: bool) -> Fraction | None:
        """A simple number inside it. A wide stretch is halved on a scale of logarithms."""
        near, far = Fraction(self._near), self._far
        if near > _FARTHEST or far < Fraction(1, _FARTHEST) or (is_whole and far - near <= 1):
            return None
        if isinstance(far, float):
            found = max(2 * near, near**2 / 8)
        elif near == 0:
            found = min(far / 2, 8 * far**2)
        elif far > 8 * near:
            found = near * 2 ** (math.floor(far / near).bit_length() // 2)
        else:
            found = simplest_between(near + (far - near) / 3, far - (far - near) / 3)
        return self._sign * (max(Fraction(math.floor(found)), near + 1) if is_whole else found)

    @cached_property
    def _enclosings(self) -> list[Enclosing]:
        """Far out, the unknown is ±u. Beside 0 it is also ±1/u."""
        sign = Span.of(self._sign)
        if isinstance(self._far, float):
            unknown, start = Scaled(sign, Fraction(1)), Fraction(self._near)
            return [Enclosing(unknown, start, bounds_logarithms=each) for each in (True, False)]
        found = [Enclosing(Scaled(Span.of(Fraction(self.low), Fraction(self.high))))]
        if self._near == 0 and self._far <= 1:
            unknown = Scaled(sign, Fraction(-1))
            found.append(Enclosing(unknown, 1 / self._far, bounds_logarithms=True))
        return found

    def span(self, expression: Expression) -> Span:
        found = self._by_series(self._smooth(expression))
        for each in self._enclosings:
            found = found.within(each.span(expression))
        return found

    def signs(self, gap: Expression) -> set[int]:
        found = {-1, 0, 1}
        for each in self._enclosings:
            if len(found := found & each.scaled(gap).span.signs) < 2:
                return found
        if len(found := found & self._by_series(smooth := self._smooth(gap)).signs) < 2:
            return found
        return found & self._beside(smooth, self.low, 1) & self._beside(smooth, self.high, -1)

    def _smooth(self, expression: Expression) -> Expression:
        """The same expression, with the branches that it is known to take on this stretch."""
        for atom in expression.atoms:
            if atom.name in ("abs", "max", "if") and (branch := self._branch(atom)) is not None:
                return self._smooth(expression.replaced({atom: branch}))
        return expression

    def _branch(self, atom: Atom) -> Expression | None:
        if atom.name == "if":
            answer = three_valued(atom.condition, self.signs)
            return None if answer is None else atom.arguments[0 if answer else 1]
        options = [*atom.arguments, -atom.arguments[0]] if atom.name == "abs" else atom.arguments
        for each in options:
            if all(other is each or -1 not in self.signs(each - other) for other in options):
                return each
        return None

    def _by_series(self, expression: Expression) -> Span:
        """By its Taylor polynomial about the centre, with Lagrange's remainder."""
        if isinstance(self._far, float):
            return EVERYTHING
        low, high = Fraction(self.low), Fraction(self.high)
        centre = series.in_balls(expression, algebraic.ball((low + high) / 2), _ORDER)
        anywhere = centre and series.in_balls(expression, Span.of(low, high).ball, _ORDER + 1)
        if not (centre and anywhere):
            return EVERYTHING
        found, step = Span.of(centre[0]), Span.of((low - high) / 2, (high - low) / 2)
        for power, factor in enumerate([*centre[1:], anywhere[-1]], 1):
            found = found.plus(Span.of(factor).times(step.whole_power(power)))
        return found

    def _beside(self, gap: Expression, end: Fraction | float, side: int) -> set[int]:
        """The signs that it may have, by the first coefficient at this end that is not 0."""
        if isinstance(self._far, float) or isinstance(end, float):
            return {-1, 0, 1}
        exact = series.in_rationals(gap, end, _HIGHEST_CONTACT + 1) or [1]
        order = next((n for n, factor in enumerate(exact) if factor != 0), 0)
        whole = Span.of(Fraction(self.low), Fraction(self.high)).ball
        if not order or not (anywhere := series.in_balls(gap, whole, order + 1)):
            return {-1, 0, 1}
        return {sign * side**order for sign in Span.of(anywhere[-1]).signs}


def _first_cuts(condition: Condition, objective: Expression, *, is_whole: bool) -> list[Fraction]:
    """0 and ±1, and the root of each rational line whose sign is read."""
    lines = [each for leaf in leaves(condition) for each in leaf.expressions]
    for atom in atoms_in(condition, objective):
        lines += [*atom.inner, *(each - atom.arguments[0] for each in atom.arguments[1:])]
    cuts = {Fraction(-1), Fraction(0), Fraction(1)}
    for line in (each for each in lines if each.degree == 1 and each.is_rational):
        slope = value_at(line, {line.atoms[0]: Fraction(1)}) - line.offset
        root = -line.offset / slope
        assert isinstance(root, Fraction)
        cuts |= {Fraction(math.floor(root)), Fraction(math.ceil(root))} if is_whole else {root}
    return sorted(cuts)


def _stretches(cuts: list[Fraction]) -> Iterator[_Stretch]:
    ends: list[Fraction | float] = [-math.inf, *cuts, math.inf]
    return (_Stretch(low, high) for low, high in pairwise(ends))


def point_that_meets(condition: Condition, x: Atom, *, is_whole: bool) -> Point | None:
    """A rational that meets the condition, or None if no number does."""
    cuts = _first_cuts(condition, Expression.of(x), is_whole=is_whole)
    for cut in sorted(cuts, key=abs):
        if holds_at(condition, {x: cut}):
            return {x: cut}
    pending, is_shown = list(_stretches(cuts)), True
    for done, stretch in enumerate(pending):
        if done > _MOST_STRETCHES:
            raise Unshown("balls do not settle it")
        with algebraic.at_precision(_BITS):
            if three_valued(condition, stretch.signs) is False:
                continue
        if (middle := stretch.middle(is_whole=is_whole)) is None:
            is_shown &= is_whole and stretch.high - stretch.low <= 1
        elif holds_at(condition, {x: middle}):
            return {x: middle}
        else:
            pending += _Stretch(stretch.low, middle), _Stretch(middle, stretch.high)
    if not is_shown:
        raise Unshown("balls do not settle it far out, or near 0")
    return None


def supremum(objective: Expression, condition: Condition, x: Atom, *, is_whole: bool) -> Bounds:
    """Always halves the stretch with the highest bound."""
    serials, best = count(), UNKNOWN
    pending: list[tuple[arb, int, _Stretch]] = []  # minus the bound comes first
    unsplit: list[tuple[arb, int, _Stretch]] = []  # those too far out, or too near to 0

    def take_point(point: Fraction) -> None:
        nonlocal best
        if holds_at(condition, {x: point}):
            value = value_at(objective, {x: point})
            best = over_all([best, Bounds(value, math.inf, {x: point})])

    def take(stretch: _Stretch) -> None:
        has_numbers = not is_whole or stretch.high - stretch.low > 1
        with algebraic.at_precision(_BITS):
            if has_numbers and three_valued(condition, stretch.signs) is not False:
                heapq.heappush(pending, (-stretch.span(objective).upper, next(serials), stretch))

    for cut in (cuts := _first_cuts(condition, objective, is_whole=is_whole)):
        take_point(cut)
    for stretch in _stretches(cuts):
        take(stretch)
    for _ in range(_MOST_FOR_A_SUPREMUM):
        if not pending or _is_near(-pending[0][0], best.lower):
            break
        entry = *_, stretch = heapq.heappop(pending)
        if (middle := stretch.middle(is_whole=is_whole)) is None:
            unsplit.append(entry)
            continue
        take_point(middle)
        take(_Stretch(stretch.low, middle))
        take(_Stretch(middle, stretch.high))
    with algebraic.at_precision(_BITS):
        highest = _as_number(-min(pending + unsplit)[0]) if pending or unsplit else -math.inf
    return over_all([best._replace(upper=best.lower), Bounds(-math.inf, highest)])


def _is_near(upper: arb, lower: End) -> bool:
    if isinstance(lower, float):
        return False
    with algebraic.at_precision(_BITS):
        known = algebraic.ball(lower)
        return bool(upper <= known + abs(known) * _NARROW)


def _as_number(upper: arb) -> End:
    """A rational at or above the bound, of a length that can be worked with."""
    if not upper < _FARTHEST:
        return math.inf
    if upper != 0 and abs(upper) < arb(_FARTHEST) ** -4:
        return Fraction(upper > 0, _FARTHEST**4)
    return algebraic.to_fraction(upper.max(arb(-_FARTHEST)).upper().fmpq())
