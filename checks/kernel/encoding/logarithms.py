"""Logarithms and exponentials as unknowns.

A logarithm is split over the factors of its argument, and an exponential over the terms of its own.
So log(x*y) and log(x) + log(y) become one term, and so do exp(log(x)) and x.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from flint import arb, fmpz

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.templates import written
from margincheck.checks.kernel.encoding.conditions import Condition, every
from margincheck.checks.kernel.encoding.terms import ONE, ZERO, NoMethod, Term, monomial
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.theory.arithmetic import algebraic

_HIGHEST_POWER = 4  # exp(5*x) is an unknown of its own, which keeps degrees low
_RELATED = 8  # two unknowns exp(a*x) and exp(b*x) are related if a/b has such small terms
_LARGEST_EXPONENT = 500  # of a constant
_FACTORED_BITS, _DIGITS = 64, 15


class Logarithms:
    def __init__(self, unknowns: Unknowns) -> None:
        self._unknowns = unknowns
        # By an unknown's place: how to write log|u| if there is a way, and f if u is log|f|.
        self.of_unknown: dict[int, Callable[[], Term]] = {}
        self.arguments: dict[int, Term] = {}
        self._multiples: dict[Term, dict[Fraction, Term]] = {}

    def log(self, term: Term) -> Term:
        """The logarithm of the term's size. It is right only where the term is not 0."""
        constant, factors = term.factors()
        found = ZERO
        for whole, sign in ((abs(constant.numerator), 1), (constant.denominator, -1)):
            is_short = whole.bit_length() <= _FACTORED_BITS
            primes = fmpz(whole).factor() if is_short else [(whole, 1)]
            factors += [(Term.of(int(prime)), sign * int(power)) for prime, power in primes]
        for factor, power in factors:
            found += Term.of(power) * self._of_factor(factor)
        return found

    def exp(self, term: Term) -> list[tuple[Condition, Term]]:
        """The alternatives for its value, which differ where exp(log|f|) is f or −f."""
        quotient, rest = divmod(term.above, term.below)
        found: list[tuple[Condition, Term]] = [(True, ONE)]
        for part, scale in ((Term(quotient), ONE), (Term(rest), Term(term.below) ** -1)):
            for powers, factor in part.monomials():
                own = self._of_multiple(factor, monomial(powers) * scale)
                found = [(every(p, q), x * y) for p, x in found for q, y in own]
        return [each for each in found if each[0] is not False]

    def _of_factor(self, factor: Term) -> Term:
        if known := self.of_unknown.get(factor.place):
            return known()
        if radical := self._unknowns.radicands.get(factor.place):
            return self.log(radical[0]) * Term.of(Fraction(1, radical[1]))
        found = self._unknowns.get(
            "atom log",
            factor,
            sign="" if factor.constant is None else "> 0",  # a constant factor is 2 or more
            means=lambda: written("log(abs(x))", x=self._unknowns.formula(factor)),
        )
        self.arguments[found.position] = factor
        if factor.constant is not None:
            self._bound(found, arb.log, factor.constant)
        return found

    def _of_multiple(self, factor: Fraction, base: Term) -> list[tuple[Condition, Term]]:
        is_low = abs(factor.numerator) <= _HIGHEST_POWER and (
            base != ONE or factor.denominator == 1
        )
        argument = self.arguments.get(base.place)
        if argument and max(abs(factor.numerator), factor.denominator) <= _RELATED:
            sizes = [(self._unknowns.compare(x, ">"), x) for x in (argument, -argument)]
            root = partial(self._unknowns.root, degree=factor.denominator)
            return [
                (condition, (root(x) if factor.denominator > 1 else x) ** factor.numerator)
                for condition, x in sizes
                if condition is not False
            ]
        step = Fraction(1, factor.denominator) if is_low else abs(factor)
        return [(True, self._unknown(step, base) ** int(factor / step))]

    def _unknown(self, step: Fraction, base: Term) -> Term:
        multiples = self._multiples.setdefault(base, {})
        if step not in multiples:
            exponent = base * Term.of(step)
            name = "e" if exponent == ONE else "atom exp"
            found = self._unknowns.get(
                name,
                exponent,
                sign="> 0",
                means=lambda: applied("exp", self._unknowns.formula(exponent)),
            )
            self.of_unknown[found.position] = lambda: exponent
            if exponent.constant is not None:
                self._bound(found, arb.exp, exponent.constant)
            for other, known in multiples.items():
                above, below = (step / other).as_integer_ratio()
                if max(above, below) <= _RELATED and base != ONE:
                    self._unknowns.define(self._unknowns.compare(found**below, "==", known**above))
            multiples[step] = found
        return multiples[step]

    def _bound(self, found: Term, function: Callable[[arb], arb], argument: Fraction) -> None:
        """All that the solvers know of such a constant is its first digits."""
        if function is arb.exp and abs(argument) > _LARGEST_EXPONENT:
            raise NoMethod("a constant is too large")
        value = algebraic.from_balls(lambda: function(algebraic.ball(argument)), irrational=True)
        unit = Fraction(10) ** (math.floor(math.log10(float(value))) - _DIGITS)
        below = math.floor(value / unit) * unit
        for end, relation in ((below, ">"), (below + unit, "<")):
            self._unknowns.define(self._unknowns.compare(found, relation, Term.of(end)))
