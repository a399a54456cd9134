"""The exact supremum in one unknown, of what is a quotient of rational polynomials by pieces.

The line is cut wherever a test, a choice or a slope changes sign. Between two cuts the objective is
monotone, so only its limits at the cuts matter.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq_poly

from margincheck.checks.extrema.bounds import Bounds, at_points, exactly, over_all
from margincheck.checks.extrema.conditions import (
    Condition,
    Junction,
    Test,
    holds_at,
    value_at,
)
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown
from margincheck.checks.operations.exact_numbers import SATISFIED_BY, End
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact, to_fmpq, to_fraction
from margincheck.theory.arithmetic.rational import simplest_between

_HIGHEST_DEGREE, _MOST_CUTS = 40, 120


class Quotient(NamedTuple):
    above: fmpq_poly
    below: fmpq_poly

    def plus(self, other: "Quotient") -> "Quotient":
        return quotient(
            self.above * other.below + other.above * self.below, self.below * other.below
        )

    def times(self, other: "Quotient") -> "Quotient":
        return quotient(self.above * other.above, self.below * other.below)

    @property
    def slope(self) -> fmpq_poly:
        """A polynomial with the sign of its derivative."""
        return self.above.derivative() * self.below - self.above * self.below.derivative()

    def limit(self, end: End, inside: Fraction) -> End:
        """Its limit at an end of a stretch on which it is monotone. `inside` lies in that."""
        if isinstance(end, float):
            if (excess := self.above.degree() - self.below.degree()) <= 0:
                leading = self.above.leading_coefficient() / self.below.leading_coefficient()
                return to_fraction(leading) if excess == 0 else Fraction(0)
        elif self.below % algebraic.minimal(end) != 0:
            return _at(self.above, end) / _at(self.below, end)
        is_ahead = end > 0 if isinstance(end, float) else end > inside
        return math.inf if (self.slope(to_fmpq(inside)) > 0) == is_ahead else -math.inf


def quotient(above: fmpq_poly, below: fmpq_poly) -> Quotient:
    if max(above.degree(), below.degree()) > _HIGHEST_DEGREE:
        raise Unshown("its degree is too high")
    common = above.gcd(below)
    return Quotient(above // common, below // common)


def real_roots(polynomial: fmpq_poly) -> list[Exact]:
    factors = polynomial.factor()[1] if polynomial.degree() > 0 else []
    return [root for factor, _ in factors for root in algebraic.real_roots(factor)]


def _at(polynomial: fmpq_poly, point: Exact) -> Exact:
    if isinstance(point, Algebraic):
        polynomial %= point.minimal_polynomial
        if polynomial.degree() > 0:
            return point.substituted_in(polynomial)
        point = Fraction(0)
    return to_fraction(polynomial(to_fmpq(point)))


def between(low: End, high: End) -> Fraction:
    """A simple rational strictly between two numbers, which may be infinite."""
    if isinstance(low, float) or isinstance(high, float):
        if isinstance(low, float):
            return Fraction(0 if isinstance(high, float) else min(math.ceil(high) - 1, 0))
        return Fraction(max(math.floor(low) + 1, 0))
    for bits in algebraic.PRECISIONS:
        a, b = (algebraic.approximation(each, bits) for each in (low, high))
        if a < b and low < (found := simplest_between(a + (b - a) / 4, b - (b - a) / 4)) < high:
            return found
    raise Unshown("two cuts are too close to tell apart")


class _Near:
    """The form that expressions have near one point. It notes the polynomials that it reads."""

    def __init__(self, point: Fraction) -> None:
        self._point, self._known = to_fmpq(point), dict[Atom, Quotient]()
        self.read: list[fmpq_poly] = []

    def holds(self, condition: Condition) -> bool:
        if isinstance(condition, bool):
            return condition
        if isinstance(condition, Junction):
            return (all if condition.is_all else any)(map(self.holds, condition.parts))
        if not isinstance(condition, Test):
            raise Unshown("it is no condition on one number")
        return self._sign(self.form(condition.gap)) in SATISFIED_BY[condition.relation]

    def form(self, expression: Expression) -> Quotient:
        found = Quotient(fmpq_poly([]), fmpq_poly([1]))
        for monomial, factor in expression.terms.items():
            if not isinstance(factor, Fraction):
                raise Unshown("a coefficient is irrational")
            term = Quotient(fmpq_poly([to_fmpq(factor)]), fmpq_poly([1]))
            for atom, power in monomial:
                if atom not in self._known:
                    self._known[atom] = self._of_atom(atom)
                term = term.times(Quotient(*(each**power for each in self._known[atom])))
            found = found.plus(term)
        return found

    def _sign(self, own: Quotient) -> int:
        self.read += own
        value = own.above(self._point) * own.below(self._point)
        return (value > 0) - (value < 0)

    def _of_atom(self, atom: Atom) -> Quotient:
        if atom.is_unknown:
            return Quotient(fmpq_poly([0, 1]), fmpq_poly([1]))
        first, *others = atom.arguments
        if atom.name == "if":
            return self.form(first if self.holds(atom.condition) else others[0])
        if atom.name in ("abs", "max"):
            best = first
            for each in others or [-first]:
                best = each if self._sign(self.form(each - best)) > 0 else best
            return self.form(best)
        if atom.name != "/":
            raise Unshown(f"{atom.name} is no quotient of polynomials")
        self._sign(own := self.form(first))
        if own.above == 0:
            raise Unshown("a piece of it has no value")
        return Quotient(own.below, own.above)


class _Stretch(NamedTuple):
    low: End
    high: End
    inside: Fraction
    objective: Quotient | None  # if the condition holds there


def supremum(objective: Expression, condition: Condition, x: Atom, *, is_whole: bool) -> Bounds:
    cuts, stretches = _cut(objective, condition)
    allowed = [(each, each.objective) for each in stretches if each.objective]
    if is_whole:
        near = {math.floor(cut) + step for cut in cuts or [Fraction(0)] for step in (-1, 0, 1)}
        best = at_points(objective, condition, ({x: Fraction(n)} for n in sorted(near, key=abs)))
        found = [exactly(best.lower, best.point)]
    else:
        found = list(_at_cuts(objective, condition, x, cuts))
    for stretch, form in allowed:
        ends = [end for end in stretch[:2] if isinstance(end, float) or not is_whole]
        found += (exactly(form.limit(end, stretch.inside), {x: stretch.inside}) for end in ends)
    return over_all(found)


def _at_cuts(
    objective: Expression, condition: Condition, x: Atom, cuts: list[Exact]
) -> Iterator[Bounds]:
    for cut in cuts:
        if holds_at(condition, {x: cut}):
            yield exactly(value_at(objective, {x: cut}), {x: cut})


def _cut(objective: Expression, condition: Condition) -> tuple[list[Exact], list[_Stretch]]:
    """Adds cuts until no polynomial that is read on a stretch has a root which is no cut."""
    factors: set[str] = set()
    seen: set[str] = set()
    cuts: list[Exact] = []
    while len(cuts) <= _MOST_CUTS:
        stretches, read = [], []
        ends: list[End] = [-math.inf, *cuts, math.inf]
        for low, high in pairwise(ends):
            near, form = _Near(inside := between(low, high)), None
            if near.holds(condition):
                form = near.form(objective)
                read += [form.below, form.slope]
            stretches.append(_Stretch(low, high, inside, form))
            read += near.read
        new: list[Exact] = []
        for polynomial in (each for each in read if each.degree() > 0 and str(each) not in seen):
            seen.add(str(polynomial))
            for factor, _ in polynomial.factor()[1]:
                if (key := str(factor / factor.leading_coefficient())) not in factors:
                    factors.add(key)
                    new += algebraic.real_roots(factor)
        if not new:
            return cuts, stretches
        cuts = sorted([*cuts, *new])
    raise Unshown("it has too many pieces")
