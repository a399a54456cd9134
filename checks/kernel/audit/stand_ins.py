"""Means over Gaussian and uniform draws, which the evaluator cannot sum.

The kernel knows that such a law is symmetric, that its entries are independent, and their variance.
It also knows that a mean is finite if its formula has no pole and grows no faster than an
exponential. So a law like that, with four values for an entry, stands in for it. A mean counts as
infinite where its formula is seen to have a pole at 0, or to outgrow an exponential.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from operator import add
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from flint import arb

from margincheck.checks.formula import laws, summing
from margincheck.checks.formula.tree import Chance, Random, distinct_parts, shape_of
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

if TYPE_CHECKING:
    from margincheck.checks.kernel.audit.case import Case

# The chance of each size of an entry. The variances are 1 and 1/3.
_SIZES = {
    "gaussian": {Fraction(1, 2): Fraction(4, 5), Fraction(2): Fraction(1, 5)},
    "uniform": {Fraction(1, 2): Fraction(4, 7), Fraction(2, 3): Fraction(3, 7)},
}
_MOST_OUTCOMES = 300
_BITS = 256
_MODERATE = Fraction(2**10)


class Probe(NamedTuple):
    """Two sizes of draw, as powers of 2, between which a formula's logarithm is compared.

    The formula escapes if that logarithm exceeds `least` at the `last`, and is more than `factor`
    times what it was at the `first`.
    """

    first: int
    last: int
    least: float
    factor: float


_NEAR_ZERO = Probe(-(2**21), -(2**22), least=2.0**12, factor=1.9)
_FAR_OUT = Probe(20, 40, least=2.0**50, factor=2.0**25)  # an exponential's factor is 2^20


class Ordinary(NamedTuple):
    """An outcome of the law that stands in."""

    entries: tuple[Fraction, ...]

    def value(self, lengths: Sequence[int]) -> Exact | Exacts:
        return arrays.array(list(self.entries)).reshape(lengths)[()]


class Extreme(NamedTuple):
    """An outcome in which each entry is sign·2^power."""

    sign: int
    power: int

    def value(self, lengths: Sequence[int]) -> Exact | Exacts:
        entry = algebraic.from_balls(lambda: self.sign * arb(2) ** self.power)
        return arrays.array([entry] * math.prod(lengths)).reshape(lengths)[()]


def mean(node: Chance, case: "Case") -> Value | Exacts:
    laws_of_draws = [_outcomes(node, random, case) for random in node.randoms]
    if math.prod(map(len, laws_of_draws)) > _MOST_OUTCOMES:
        raise Undecided("a mean has too many outcomes")
    terms, matrices = list[Value](), list[Exacts]()
    for chosen in product(*laws_of_draws):
        outcome = {random: own for random, (own, _) in zip(node.randoms, chosen, strict=True)}
        share = math.prod((weight for _, weight in chosen), start=Fraction(1))
        value = case.at_outcome(node.body, outcome)
        if isinstance(value, np.ndarray):
            matrices.append(value * share)
        else:
            terms.append(exact_numbers.product([value, share]))
    signs = _escapes(node, outcome, case) if node.word == "E" else set()
    if not shape_of(node):
        return exact_numbers.total([*terms, *(sign * math.inf for sign in signs)])
    if signs:
        raise Undefined("an array's mean is infinite")
    return reduce(add, matrices)


def _outcomes(node: Chance, random: Random, case: "Case") -> list[tuple[object, Exact]]:
    if laws.is_continuous(random):
        sizes, count = _SIZES[random.law], math.prod(case.lengths(random))
        if (2 * len(sizes)) ** count > _MOST_OUTCOMES:
            raise Undecided("a mean has too many outcomes")
        chances = {sign * size: x / 2 for size, x in sizes.items() for sign in (1, -1)}
        return [
            (Ordinary(entries), math.prod(map(chances.__getitem__, entries), start=Fraction(1)))
            for entries in product(chances, repeat=count)
        ]
    if summing.count(Chance("E", random), lambda size: int(case.value(size))) > _MOST_OUTCOMES:
        raise Undecided("a mean has too many outcomes")
    outcomes, whole = summing.exact_outcomes(node, random, case.value)
    return [(each, weight * Fraction(1, whole)) for each, weight in outcomes]


def _escapes(node: Chance, usual: Mapping[Random, object], case: "Case") -> set[int]:
    """The signs with which the mean's formula is seen to escape, near 0 or far out."""
    continuous = list(filter(laws.is_continuous, node.randoms))
    gaussians = [each for each in continuous if each.law == "gaussian"]
    signs = set()
    for probe, moved in ((_NEAR_ZERO, continuous), (_FAR_OUT, gaussians)):
        for side in (1, -1) if moved else ():

            def size_at(power: int, side: int = side, moved: list[Random] = moved) -> arb:
                outcome = {**usual, **dict.fromkeys(moved, Extreme(side, power))}
                return _ball_at(node, outcome, case)

            with algebraic.at_precision(_BITS):
                last = size_at(probe.last)
                if _logarithm(last.abs_upper()) <= probe.least:
                    continue
                if last.contains(0):
                    raise Undecided("a mean's formula cannot be computed at an extreme draw")
                first = _logarithm(size_at(probe.first).abs_upper())
                if _logarithm(last.abs_lower()) > probe.factor * first > 0:
                    if probe is _FAR_OUT and _has_an_extreme_constant(node, case):
                        raise Undecided("a mean's formula may only begin to grow late")
                    signs.add(1 if last > 0 else -1)
    return signs


def _has_an_extreme_constant(node: Chance, case: "Case") -> bool:
    """With one, exp(max(g - c, 0)) could pass for a formula that outgrows an exponential."""
    varying = [each for each in distinct_parts(node.body) if each.is_random]
    constants = (x for each in varying for x in each.children if not x.unbound)
    for constant in (each for each in constants if not each.is_condition):
        for entry in np.ravel(case.value(constant)):
            if entry != 0 and not 1 / _MODERATE <= abs(entry) <= _MODERATE:
                return True
    return False


def _ball_at(node: Chance, outcome: Mapping[Random, object], case: "Case") -> arb:
    """The value of the mean's formula, or for an array the sum of its entries' sizes."""
    try:
        value = case.at_outcome(node.body, outcome)
    except Undefined:
        raise Undecided("a mean's formula has no value at an extreme draw") from None
    if isinstance(value, float | Bracket):
        raise Undecided("a mean's formula is no plain number at an extreme draw")
    if isinstance(value, np.ndarray):
        return sum((abs(algebraic.ball(each)) for each in value.ravel().tolist()), arb(0))
    return algebraic.ball(value)


def _logarithm(size: arb) -> float:
    if not size.is_finite():
        return math.inf
    return float(size.log() / arb(2).log()) if size > 0 else -math.inf
