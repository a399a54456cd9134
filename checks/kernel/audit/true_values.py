"""The true value of each unknown on a case, and what the encoded conditions come to there.

A condition is True or False if that is certain, and None otherwise.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, lru_cache
from typing import TypeAlias

from flint import arb, fmpq

from margincheck.checks.kernel.audit.case import Case, Found, Missing
from margincheck.checks.kernel.encoding.conditions import Condition, Junction, Polynomial
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic

Known: TypeAlias = fmpq | arb | None  # a rational, a ball around an irrational, or undecided


class TrueValues:
    """It must be used at the precision of `comparing.BITS`."""

    def __init__(self, unknowns: Unknowns, case: Case) -> None:
        self._unknowns, self._case = unknowns, case
        self.at: Callable[[int], Known] = cache(self._at)
        self.is_met: Callable[[Condition], bool | None] = cache(self._is_met)

    def of_term(self, term: Term) -> Found:
        if term.constant is not None:
            return term.constant
        above, below = map(self._sum, _polynomials(term))
        if above is None or below is None:
            return Missing.UNDECIDED
        if isinstance(below, fmpq) and below == 0:
            return Missing.NO_VALUE
        if isinstance(ratio := above / below, fmpq):
            return algebraic.to_fraction(ratio)
        return algebraic.from_balls(lambda: ratio)

    def _at(self, place: int) -> Known:
        found = self._case.find(self._unknowns.stands_for(place))
        if isinstance(found, Fraction):
            return algebraic.to_fmpq(found)
        return found.ball() if isinstance(found, Algebraic) else None

    def _sum(self, monomials: Polynomial | Iterable[tuple[list[int], fmpq]]) -> Known:
        total = fmpq(0)
        for places, factor in monomials:
            product = fmpq(factor)
            for place in places:
                if (value := self.at(place)) is None:
                    return None
                product *= value
            total += product
        return total

    def _is_met(self, condition: Condition) -> bool | None:
        if isinstance(condition, bool):
            return condition
        if isinstance(condition, Junction):
            return joined(condition.word, map(self.is_met, condition.parts))
        return compared(self._sum(condition.polynomial), condition.relation)


@lru_cache(maxsize=1024)
def _polynomials(term: Term) -> list[list[tuple[list[int], fmpq]]]:
    """The monomials of the numerator and of the denominator."""
    return [
        [
            (list(Counter(powers).elements()), algebraic.to_fmpq(x))
            for powers, x in Term(each).monomials()
        ]
        for each in (term.above, term.below)
    ]


def compared(gap: Known, relation: str) -> bool | None:
    """Whether `gap relation 0`, where the relation is <, <= or =."""
    if gap is None:
        return None
    if gap < 0:
        return relation != "="
    if gap > 0:
        return False
    return relation != "<" if gap == 0 else None


def joined(word: str, answers: Iterable[bool | None]) -> bool | None:
    """An `and` or an `or`."""
    deciding, is_certain = word == "or", True
    for answer in answers:
        if answer is deciding:
            return deciding
        is_certain = is_certain and answer is not None
    return not deciding if is_certain else None
