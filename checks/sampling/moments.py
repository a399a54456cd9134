"""The exact mean of a polynomial in the draws, from the moments of their laws."""

import math
import operator
from collections.abc import Mapping
from fractions import Fraction
from functools import cache, reduce
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz

from margincheck.checks.formula import laws
from margincheck.checks.formula.evaluation import Truth
from margincheck.checks.formula.tree import Chance, Named, Node, Random, Range, name_of, unnamed
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.sampling.draws import OnDraws
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact, Operand
from margincheck.theory.errors import Undecided

_Monomial: TypeAlias = tuple[int, ...]  # serial numbers of draws, each as often as its power
_MOST_DEGREE = 64
# The exact evaluator computes these with + and × alone, and so can compute them on polynomials.
_OF_POLYNOMIALS = {"+", "-", "*", ".T", "outer", "diag", "trace", "sum", "prod"}


class _TooHard(Exception):
    """The formula is no polynomial, or it has too many terms."""


class _Allowance:
    def __init__(self, terms: float) -> None:
        self._left = terms

    def spend(self, terms: int) -> None:
        self._left -= terms
        if self._left < 0:
            raise _TooHard


class _Polynomial:
    def __init__(self, terms: dict[_Monomial, Operand], allowance: _Allowance) -> None:
        self.terms, self._allowance = terms, allowance

    def __add__(self, other: "_Polynomial | Operand") -> "_Polynomial":
        if isinstance(other, np.ndarray):
            return NotImplemented
        terms, more = dict(self.terms), _terms(other)
        self._allowance.spend(len(more) // 8)
        for monomial, x in more.items():
            terms[monomial] = terms[monomial] + x if monomial in terms else x
        return _Polynomial(terms, self._allowance)

    def __mul__(self, other: "_Polynomial | Operand") -> "_Polynomial":
        if isinstance(other, np.ndarray):
            return NotImplemented
        terms: dict[_Monomial, Operand] = {}
        self._allowance.spend(len(self.terms) * len(others := _terms(other)))
        for first, x in self.terms.items():
            for second, y in others.items():
                monomial = tuple(sorted(first + second))
                terms[monomial] = terms[monomial] + x * y if monomial in terms else x * y
        return _Polynomial(terms, self._allowance)

    def __neg__(self) -> "_Polynomial":
        return self * Fraction(-1)

    def __sub__(self, other: "_Polynomial | Operand") -> "_Polynomial":
        return self + -other

    def __rsub__(self, other: "_Polynomial | Operand") -> "_Polynomial":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


# What a formula expands to. An array's entries are polynomials or numbers.
_Expanded: TypeAlias = _Polynomial | Operand | np.ndarray


def _terms(value: object) -> Mapping[_Monomial, Operand]:
    if isinstance(value, _Polynomial):
        return value.terms
    if not isinstance(value, int | Exact):
        raise _TooHard
    return {(): value}


class _Expansion(OnDraws):
    """Evaluates to a polynomial, in which each entry of a random name is an unknown."""

    def _plain(self, node: Node, allows_infinity: bool = False) -> Any:
        return self.value(node)

    def truth(self, node: Node) -> Truth:
        if node.is_random:
            raise _TooHard
        return super().truth(node)

    def _compute(self, node: Node) -> _Expanded:
        if not node.is_random or isinstance(node, Random | Named):
            return super()._compute(node)
        if isinstance(node, Range):
            if node.word != "sum":
                raise _TooHard
            return super()._compute(node)
        name, operands = name_of(node), list(getattr(node, "operands", ()))
        if name == "@":
            return _matrix_product(*map(self.value, operands))
        if name == "^" and not operands[1].is_random:
            return self._power(*operands)
        is_linear = name == "[]" and not any(each.is_random for each in operands[1:])
        if not (is_linear or name in _OF_POLYNOMIALS):
            raise _TooHard
        return super()._compute(node)

    def _power(self, base: Node, exponent: Node) -> _Expanded:
        times, inner = self.value(exponent), unnamed(base)
        if not (
            isinstance(times, Fraction) and times.denominator == 1 and 0 < times <= _MOST_DEGREE
        ):
            raise _TooHard
        name, operands = name_of(inner), list(getattr(inner, "operands", ()))
        if (
            name in ("norm", "abs")
            and len(operands) == 1
            and times % 2 == 0
            and not self.lengths(inner)
        ):
            entries = np.array([self.value(operands[0])], dtype=object).ravel()
            return reduce(operator.mul, [_matrix_product(entries, entries)] * int(times / 2))
        factor = self.value(base)
        return reduce(
            _matrix_product if np.ndim(factor) == 2 else operator.mul, [factor] * int(times)
        )


def _matrix_product(left: np.ndarray, right: np.ndarray) -> _Expanded:
    if left.ndim == 2:
        return np.array([_matrix_product(row, right) for row in left], dtype=object)
    if right.ndim == 2:
        return _matrix_product(right.T, left)
    return algebraic.folded(lambda a, b: a + b, left * right)


def exact_mean(chance: Chance, values: Case, most_terms: float) -> Exact | None:
    """The mean of a polynomial. Returns None for anything else, or past `most_terms` terms."""
    expansion, allowance, serials = _Expansion(values), _Allowance(most_terms), count()
    expansion.draw({})
    owners: list[Random] = []

    @cache
    def moment(random: Random, power: int) -> Operand:
        return _moment(random, power, expansion)

    try:
        if chance.word != "E":
            raise _TooHard
        drawn = {}
        for random in chance.randoms:
            allowance.spend(entries := math.prod(shape := expansion.lengths(random)))
            owners += [random] * entries
            unknowns = [_Polynomial({(next(serials),): 1}, allowance) for _ in range(entries)]
            drawn[random] = np.array(unknowns, dtype=object).reshape(shape)[()]
        expansion.draw(drawn)
        # Monomials with the same powers of the same laws have one mean, so their factors add up.
        alike: dict[tuple[tuple[Random, int], ...], list[Operand]] = {}
        for monomial, x in _terms(expansion.value(chance.body)).items():
            powers = tuple((owners[i], monomial.count(i)) for i in dict.fromkeys(monomial))
            alike.setdefault(powers, []).append(x)
        means: list[Operand] = [Fraction(0)]
        for powers, coefficients in alike.items():
            factors = [moment(random, power) for random, power in powers]
            if all(not isinstance(each, Fraction) or each for each in factors):
                total = algebraic.folded(lambda a, b: a + b, coefficients)
                means.append(math.prod(factors, start=total))
    except (_TooHard, Undefined, Undecided):
        return None
    return algebraic.folded(lambda a, b: a + b, means)


def _moment(random: Random, power: int, evaluation: OnDraws) -> Operand:
    if laws.is_declared(random):
        atoms, weights, _ = map(evaluation.value, random.parameters)
        if atoms.ndim > 1 or random.law == laws.TOTAL:  # a row's entries are not independent
            raise _TooHard
        return weights @ atoms**power
    if random.law in ("gaussian", "uniform", "rademacher") and power % 2:
        return Fraction(0)
    if random.law == "gaussian":
        return Fraction(math.prod(range(1, power, 2)))
    if random.law in ("uniform", "rademacher"):
        return Fraction(1, power + 1 if random.law == "uniform" else 1)
    trials, chance = map(evaluation.value, laws.trials_of(random))
    if not isinstance(chance, Exact) or not 0 <= chance <= 1:
        raise Undefined("a probability that is not from 0 to 1")
    # A power is a sum of falling factorials, by Stirling's numbers. The mean of a binomial's
    # j-th falling factorial is that of its number of trials, times chance^j.
    return sum(
        int(fmpz.stirling_s2(power, j)) * math.perm(int(trials), j) * chance**j
        for j in range(1, power + 1)
    )
