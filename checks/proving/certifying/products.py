"""A certificate with no squares: a linear program finds the conditions that add up to 0 > 0.

Each condition may be multiplied by products of those that read only the parameters. This closes
goals with far more unknowns than a search for squares, or a solver, could take.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeAlias

from margincheck.checks.kernel.certificates import Certificate, flattened, refutes
from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    Monomial,
    SignTest,
    sign_test,
    smtlib,
)
from margincheck.checks.kernel.solvers import Solvers

_HIGHEST_DEGREE, _MOST_COLUMNS = 4, 1500
_Polynomial: TypeAlias = dict[Monomial, Fraction]


class _Column(NamedTuple):
    """The product of the sides of the conditions at these places. The first may be an equation."""

    places: tuple[int, ...]
    relation: str


def by_products(
    conditions: Sequence[Condition], parameters: Collection[int], solvers: Solvers
) -> Certificate | None:
    """`parameters` has the places of the unknowns in which the multipliers may be polynomials."""
    flat = flattened(conditions)
    search = _Search({i: x for i, x in enumerate(flat) if isinstance(x, SignTest)}, parameters)
    for columns in search.ever_more_columns():
        if weights := search.weights(columns, solvers):
            found = search.certificate([x for x in zip(columns, weights, strict=True) if x[1]])
            return found if refutes(found, flat) else None
    return None


class _Search:
    def __init__(self, tests: dict[int, SignTest], parameters: Collection[int]) -> None:
        self._tests = tests
        # For each unknown that an equation sets to 1, the place of that equation.
        self._ones = {
            min(test.unknowns): place
            for place, test in tests.items()
            if test.relation == "=" and test.signs[0] == (((), -1), ((min(test.unknowns),), 1))
        }
        rows = (each.unknowns for each in tests.values() if not each.unknowns <= {*parameters})
        read = frozenset[int]().union(*rows) & {*parameters} | self._ones.keys()
        self._factors = [
            place
            for place, test in tests.items()
            if test.relation != "=" and test.unknowns <= read and test.unknowns - self._ones.keys()
        ]

    def ever_more_columns(self) -> Iterator[list[_Column]]:
        columns = [_Column((), "<")]
        for degree in range(_HIGHEST_DEGREE + 1 if self._factors else 1):
            if math.comb(len(self._factors) + degree, degree) * len(self._tests) > _MOST_COLUMNS:
                return
            for chosen in combinations_with_replacement(self._factors, degree):
                is_strict = all(self._tests[each].relation == "<" for each in chosen)
                for place, test in self._tests.items():
                    relation = "<=" if test.relation == "<" and not is_strict else test.relation
                    columns.append(_Column((place, *chosen), relation))
            yield columns

    def _product(self, places: Iterable[int]) -> _Polynomial:
        """The product of the sides that the conditions say are not negative."""
        found: _Polynomial = {(): Fraction(1)}
        for place in places:
            terms, found = list(found.items()), defaultdict(Fraction)
            for monomial, factor in terms:
                for other, scale in self._tests[place].polynomial:
                    found[tuple(sorted(monomial + other))] -= factor * scale
        return found

    def weights(self, columns: Sequence[_Column], solvers: Solvers) -> Sequence[Fraction]:
        """Weights with which the columns add up to 0, and the strict ones' own add up to 1.

        Z3 solves this program, since its coefficients may be far too long for floats.
        """
        rows: dict[Monomial, dict[Monomial, int]] = defaultdict(lambda: defaultdict(int))
        for place, column in enumerate(columns):
            for monomial, factor in self._product(column.places).items():
                rows[tuple(x for x in monomial if x not in self._ones)][place,] += int(factor)
        sums = [[(x, factor) for x, factor in row.items() if factor] for row in rows.values()]
        strict = [((i,), 1) for i, each in enumerate(columns) if each.relation == "<"]
        signed = [[((i,), -1)] for i, each in enumerate(columns) if each.relation != "="]
        rules = [sign_test(each, "=", False) for each in (*sums, [*strict, ((), -1)])]
        rules += [sign_test(each, "<=", False) for each in signed]
        names = [f"w{place}" for place in range(len(columns))]
        lines = [f"(declare-const {name} Real)" for name in names]
        lines += [f"(assert {smtlib(each, names)})" for each in rules]
        return solvers.linear_solution("\n".join([*lines, "(check-sat)"]), names)

    def certificate(self, used: Sequence[tuple[_Column, Fraction]]) -> Certificate:
        squares, multiples, rest = [], [], defaultdict[Monomial, Fraction](Fraction)
        for (places, relation), weight in used:
            for monomial, factor in self._product(places).items():
                rest[monomial] += weight * factor
            if relation == "=":
                multiples.append(_multiple(places[0], self._product(places[1:]), -weight))
            else:
                squares.append({"of": list(places), "times": str(weight), "root": [[[], "1"]]})
        # What is left vanishes where those unknowns are 1, and so is a multiple of their equations.
        for unknown, place in self._ones.items():
            terms, rest = rest.items(), defaultdict(Fraction)
            quotient = defaultdict[Monomial, Fraction](Fraction)
            for monomial, factor in terms:
                others = tuple(each for each in monomial if each != unknown)
                rest[others] += factor
                for power in range(monomial.count(unknown)):
                    quotient[tuple(sorted((*others, *[unknown] * power)))] += factor
            sign = dict(self._tests[place].polynomial)[unknown,]
            multiples.append(_multiple(place, quotient, Fraction(-sign)))
        return {"squares": squares, "multiples": multiples}


def _multiple(place: int, polynomial: _Polynomial, weight: Fraction) -> dict[str, object]:
    return {"of": place, "times": [[list(m), str(weight * x)] for m, x in polynomial.items() if x]}
