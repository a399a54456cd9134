"""Encloses an expression in one unknown on a stretch of the line, which may be endless.

Far out, a value is held as exp(q(u))·uᵏ times a number in a span, for all u from some start on. So
the sign of a difference is known even where both of its sides grow without bound.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from flint import arb, fmpq_poly

from margincheck.checks.extrema.conditions import Condition, Junction, Test
from margincheck.checks.extrema.expressions import Atom, Expression
from margincheck.checks.extrema.spans import ABOVE_ALL, BELOW_ALL, EVERYTHING, ONE, ZERO, Span
from margincheck.checks.operations.exact_numbers import SATISFIED_BY
from margincheck.theory.arithmetic.algebraic import to_fmpq, to_fraction

_NO_RATE = fmpq_poly([])
_ROOT = Fraction(1, 16)  # log(u) is at most u to this power, over e times this
_WAVE = Span(-ONE, ONE)
_RISING: dict[str, tuple[Callable[[arb], arb], Span]] = {
    "erf": (arb.erf, _WAVE),
    "Phi": (lambda x: (-x / arb(2).sqrt()).erfc() / 2, Span(ZERO, ONE)),
    "lambertw": (arb.lambertw, Span(-ONE, ABOVE_ALL)),
    "floor": (arb.floor, EVERYTHING),
    "ceil": (arb.ceil, EVERYTHING),
    "sign": (arb.sgn, _WAVE),
}


class Scaled(NamedTuple):
    """exp(rate(u))·u^power times a number in the span. The rate has no constant term."""

    span: Span
    power: Fraction = Fraction(0)
    rate: fmpq_poly = _NO_RATE

    def times(self, other: Scaled) -> Scaled:
        return Scaled(self.span.times(other.span), self.power + other.power, self.rate + other.rate)

    def outgrows(self, other: Scaled) -> bool:
        if self.span.signs == {0} or other.span.signs == {0}:
            return other.span.signs == {0}
        lead = self.rate - other.rate
        return bool(lead.leading_coefficient() > 0 if lead != 0 else self.power >= other.power)


class Enclosing:
    """`unknown` encloses the unknown, for every u from `start` on. That must be 1 or more.

    If it `bounds_logarithms`, it knows that log(u) grows slowly. If not, it knows that it is large.
    """

    def __init__(
        self, unknown: Scaled, start: Fraction = Fraction(1), *, bounds_logarithms: bool = False
    ) -> None:
        self._bounds_logarithms = bounds_logarithms
        self._unknown, self._start, self._known = unknown, start, dict[Atom, Scaled]()

    def span(self, expression: Expression) -> Span:
        return self._plain(self.scaled(expression))

    def scaled(self, expression: Expression) -> Scaled:
        terms = []
        for monomial, factor in expression.terms.items():
            term = Scaled(Span.of(factor))
            for atom, n in monomial:
                if atom not in self._known:
                    self._known[atom] = self._of_atom(atom)
                span, power, rate = self._known[atom]
                term = term.times(Scaled(span.whole_power(n), power * n, rate * n))
            terms.append(term)
        return self._joined(Span.plus, terms or [Scaled(Span(ZERO, ZERO))])

    def _joined(self, join: Callable[[Span, Span], Span], parts: list[Scaled]) -> Scaled:
        """Joins values, once all are written on the scale of the one that grows fastest."""
        top = reduce(lambda one, other: one if one.outgrows(other) else other, parts)
        own = (Scaled(each.span, each.power - top.power, each.rate - top.rate) for each in parts)
        return Scaled(reduce(join, map(self._plain, own)), top.power, top.rate)

    def _plain(self, value: Scaled) -> Span:
        if value.rate == 0 and not value.power:
            return value.span
        lowest = -self._highest(-value.rate, -value.power)
        return value.span.times(Span.of(lowest, self._highest(value.rate, value.power)).exp())

    def _highest(self, rate: fmpq_poly, power: Fraction) -> arb:
        """An upper bound on rate(u) + power·log(u). The logarithm lies under its tangent."""
        start = to_fmpq(self._start)
        shifted = rate(fmpq_poly([start, 1])) + fmpq_poly(
            [0, to_fmpq(max(power, Fraction(0))) / start]
        )
        if any(each > 0 for each in shifted.coeffs()[1:]):
            return ABOVE_ALL
        return (arb(shifted[0]) + to_fmpq(power) * arb(start).log()).upper()

    def _of_atom(self, atom: Atom) -> Scaled:
        if atom.is_unknown:
            return self._unknown
        if atom.name == "exp":
            return self._exponential(atom.arguments[0])
        if atom.name == "if":
            answer = self._answer(atom.condition)
            taken = atom.arguments if answer is None else [atom.arguments[0 if answer else 1]]
            return self._joined(Span.hull, list(map(self.scaled, taken)))
        first, *others = map(self.scaled, atom.arguments)
        match atom.name:
            case "abs":
                return first._replace(span=first.span.absolute())
            case "max":
                return self._joined(Span.greater, [first, *others])
            case "/":
                return Scaled(first.span.reciprocal(), -first.power, -first.rate)
            case "log":
                return self._near_one(atom.arguments[0]) or self._logarithm(first)
            case "xlogx":
                return self._entropy(first)
            case "sqrt" | "^":
                exponent = atom.arguments[1].offset if others else Fraction(1, 2)
                if not isinstance(exponent, Fraction):
                    return Scaled(self._plain(first).real_power(Span.of(exponent)))
                span = first.span.real_power(Span.of(exponent))
                return Scaled(span, first.power * exponent, first.rate * to_fmpq(exponent))
        return Scaled(_of_function(atom.name, self._plain(first)))

    def _exponential(self, exponent: Expression) -> Scaled:
        rate, rest, (sign, _) = fmpq_poly([]), {}, self._unknown.span
        for monomial, factor in exponent.terms.items():
            degree = Expression({monomial: factor}).degree
            if self._unknown.power == 1 and isinstance(factor, Fraction) and 0 < degree < math.inf:
                rate += to_fmpq(factor) * fmpq_poly([0, 1 if sign > 0 else -1]) ** int(degree)
            else:
                rest[monomial] = factor
        return Scaled(self.span(Expression(rest)).exp(), rate=rate)

    def _near_one(self, argument: Expression) -> Scaled | None:
        """log(1 + v) is v over a number from 1 to 1 + v, which tells most where v tends to 0."""
        step = self.scaled(argument - 1)
        if step.outgrows(Scaled(Span(ONE, ONE))) or not (whole := self.span(argument)).lower > 0:
            return None
        return step.times(Scaled(whole.hull(Span(ONE, ONE)).reciprocal()))

    def _logarithm(self, value: Scaled) -> Scaled:
        if not self._bounds_logarithms:
            return Scaled(self._plain(value).log())
        parts = [Scaled(value.span.log())]
        for degree, factor in enumerate(value.rate.coeffs()):
            parts.append(Scaled(Span.of(to_fraction(factor)), Fraction(degree)))
        if value.power:
            share = Span.of(ZERO, 1 / (to_fmpq(_ROOT) * ONE.exp()))
            parts.append(Scaled(share.times(Span.of(value.power)), _ROOT))
        return self._joined(Span.plus, parts)

    def _entropy(self, value: Scaled) -> Scaled:
        if value.power or value.rate != 0 or value.span.lower > 0:
            return value.times(self._logarithm(value))
        least, upper = -(-ONE).exp(), value.span.upper
        if not (0 < upper < ABOVE_ALL):
            return Scaled(Span.of(least, ABOVE_ALL if upper > 0 else ZERO))
        at_the_end = upper * upper.log()
        return Scaled(Span.of(at_the_end if upper < -least else least, at_the_end.max(ZERO)))

    def _answer(self, condition: Condition) -> bool | None:
        return three_valued(condition, lambda gap: self.scaled(gap).span.signs)


def three_valued(condition: Condition, signs: Callable[[Expression], set[int]]) -> bool | None:
    """Whether a condition holds, given the signs that each gap may have. None is for in doubt."""
    if isinstance(condition, bool):
        return condition
    if isinstance(condition, Test):
        possible, wanted = signs(condition.gap), SATISFIED_BY[condition.relation]
        return False if not possible & wanted else True if possible <= wanted else None
    if not isinstance(condition, Junction):
        return None
    answer: bool | None = condition.is_all
    for part in condition.parts:
        if (own := three_valued(part, signs)) is None:
            answer = None
        elif own is not condition.is_all:
            return own
    return answer


def _of_function(name: str, span: Span) -> Span:
    if name in _RISING:
        return span.rising(*_RISING[name])
    is_bounded = span.lower > BELOW_ALL and span.upper < ABOVE_ALL
    if name in ("sin", "cos"):
        return Span.of(getattr(span.ball, name)()).within(_WAVE) if is_bounded else _WAVE
    return Span.of(span.ball.gamma()) if name == "Gamma" and is_bounded else EVERYTHING
