"""Closed intervals with exact ends, which may be infinite. Every rounding goes outwards.

FLINT's balls serve for narrow intervals, and these for wide ones: a wide ball's exponential has
negative numbers in it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Operand

ABOVE_ALL, BELOW_ALL, ZERO, ONE = arb.pos_inf(), arb.neg_inf(), arb(0), arb(1)


def _down(ball: arb) -> arb:
    return ball.lower() if ball.is_finite() else ABOVE_ALL if ball == ABOVE_ALL else BELOW_ALL


def _up(ball: arb) -> arb:
    return ball.upper() if ball.is_finite() else BELOW_ALL if ball == BELOW_ALL else ABOVE_ALL


class Span(NamedTuple):
    """It holds finite numbers only: an infinite end is a bound that is missing."""

    lower: arb
    upper: arb

    @staticmethod
    def of(value: arb | Operand, other: arb | Operand | None = None) -> Span:
        """The span of one number, or from the first to the second."""
        own = (value, value if other is None else other)
        low, high = (each if isinstance(each, arb) else algebraic.ball(each) for each in own)
        return Span(_down(low), _up(high))

    @property
    def ball(self) -> arb:
        return self.lower.union(self.upper)

    @property
    def signs(self) -> set[int]:
        possible = {-1: self.lower < 0, 0: self.lower <= 0 <= self.upper, 1: self.upper > 0}
        return {sign for sign, is_possible in possible.items() if is_possible}

    def plus(self, other: Span) -> Span:
        return Span.of(self.lower + other.lower, self.upper + other.upper)

    def times(self, other: Span) -> Span:
        ends = [ZERO if a == 0 or b == 0 else a * b for a in self for b in other]
        return Span(min(map(_down, ends)), max(map(_up, ends)))

    def negative(self) -> Span:
        return Span.of(-self.upper, -self.lower)

    def hull(self, other: Span) -> Span:
        return Span(min(self.lower, other.lower), max(self.upper, other.upper))

    def within(self, other: Span) -> Span:
        """What two spans of the same numbers say together."""
        return Span(max(self.lower, other.lower), min(self.upper, other.upper))

    def greater(self, other: Span) -> Span:
        return Span(max(self.lower, other.lower), max(self.upper, other.upper))

    def absolute(self) -> Span:
        return self.greater(self.negative()).greater(Span(ZERO, ZERO))

    def rising(self, function: Callable[[arb], arb], limits: Span | None = None) -> Span:
        """Applies a function that never falls. `limits` has its limits at the two infinities."""
        limits = limits or EVERYTHING
        low = function(self.lower) if self.lower.is_finite() else limits.lower
        high = function(self.upper) if self.upper.is_finite() else limits.upper
        return Span.of(low, high).within(limits)

    def exp(self) -> Span:
        return self.rising(arb.exp, Span(ZERO, ABOVE_ALL))

    def log(self) -> Span:
        """Of its positive numbers."""
        if not self.upper > 0:
            return EVERYTHING
        return Span(self.lower if self.lower > 0 else BELOW_ALL, self.upper).rising(arb.log)

    def reciprocal(self) -> Span:
        """Of its numbers other than 0."""
        if self.lower >= 0 and self.upper > 0:
            low = 1 / self.upper if self.upper.is_finite() else ZERO
            return Span.of(low, 1 / self.lower if self.lower > 0 else ABOVE_ALL)
        if self.upper <= 0 and self.lower < 0:
            return self.negative().reciprocal().negative()
        return EVERYTHING

    def whole_power(self, exponent: int) -> Span:
        base = self if exponent % 2 else self.absolute()
        return base.rising(lambda x: x**exponent)

    def real_power(self, exponent: Span) -> Span:
        """Of its numbers that are not negative."""
        return self.log().times(exponent).exp()


EVERYTHING = Span(BELOW_ALL, ABOVE_ALL)
