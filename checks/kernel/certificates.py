"""Checks that some conditions contradict each other, by multiplying out in rationals.

A certificate is one of these.

- `{"cases": i, "each": [...]}`: condition i is an `or`, and each of its parts is refuted in turn.
- `{"sign": p, "each": [a, b]}`: `a` refutes the case p ≤ 0, and `b` the case p ≥ 0.
- `{"powers": [[i, [[j, n], ...]], ...], "each": [a]}`: each positive unknown i is written as a
  product of powers of positive unknowns j, in a way that reaches all of its values.
- `{"squares": [...], "multiples": [...]}`: a sum that is positive if the conditions hold, and yet
  is 0. A square `{"of": [i, ...], "times": c, "root": p}` is c·p², times the sides of those
  conditions that are not negative. A multiple `{"of": i, "times": p}` is p times an equation.

A polynomial is a list of pairs: the places of a monomial's unknowns, and its coefficient as text.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz_mat

from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    SignTest,
    pieces,
    sign_test,
    unknowns_in,
)

Certificate: TypeAlias = Mapping[str, Any]  # as JSON has it


def flattened(conditions: Iterable[Condition]) -> list[Condition]:
    return [part for each in conditions for part in pieces(each)]


def refutes(certificate: Certificate, conditions: Sequence[Condition]) -> bool:
    conditions = flattened(conditions)
    if False in conditions:
        return True
    if "each" not in certificate:
        return _adds_up(certificate, conditions)
    pairs = zip(certificate["each"], cases_of(certificate, conditions), strict=True)
    return all(refutes(own, case) for own, case in pairs)


def cases_of(split: Certificate, conditions: Sequence[Condition]) -> list[list[Condition]]:
    """The conditions of each case. If the given ones can be met, so can those of some case."""
    if "powers" in split:
        return [_in_powers({old: dict(new) for old, new in split["powers"]}, conditions)]
    if "cases" in split:
        cases = pieces(conditions[split["cases"]], "or")
    else:
        terms = {tuple(sorted(places)): int(x) for places, x in split["sign"]}
        cases = [
            sign_test(((m, sign * x) for m, x in terms.items()), "<=", False) for sign in (1, -1)
        ]
    return [flattened([*conditions, case]) for case in cases]


def is_positive(place: int) -> Condition:
    return sign_test([((place,), -1)], "<", False)


def _in_powers(
    powers: Mapping[int, Mapping[int, int]], conditions: Sequence[Condition]
) -> list[Condition]:
    new = sorted({place for each in powers.values() for place in each})
    exponents = fmpz_mat([[each.get(place, 0) for place in new] for each in powers.values()])
    are_free = (unknowns_in(*conditions) - powers.keys()).isdisjoint(new)
    if not (
        are_free
        and exponents.rank() == len(powers)
        and all(is_positive(i) in conditions for i in powers)
    ):
        return list(conditions)

    def changed(old: SignTest) -> Condition:
        rows = [(Counter[int](), x) for _, x in old.polynomial]
        for (row, _), (places, _) in zip(rows, old.polynomial, strict=True):
            for place in places:
                row.update(powers.get(place, {place: 1}))
        least = {place: min(row[place] for row, _ in rows) for place in new}
        for row, _ in rows:
            row.subtract(least)  # a positive factor has no say in the sign
        return sign_test(
            ((tuple(sorted(row.elements())), x) for row, x in rows), old.relation, False
        )

    return flattened(
        [*map(is_positive, new), *(changed(x) for x in conditions if isinstance(x, SignTest))]
    )


def _adds_up(certificate: Certificate, conditions: Sequence[Condition]) -> bool:
    places = sorted(unknowns_in(*conditions))
    ring = fmpq_mpoly_ctx.get(("x", len(places) + 1))
    unknowns = dict(zip(places, ring.gens(), strict=False))

    def polynomial(terms: Iterable[tuple[Sequence[int], int | str]]) -> fmpq_mpoly:
        products = (
            math.prod(map(unknowns.__getitem__, own), start=fmpq(*Fraction(x).as_integer_ratio()))
            for own, x in terms
        )
        return sum(products, ring.constant(0))

    total, is_positive = ring.constant(0), False
    for square in certificate["squares"]:
        factors = [x for i in square["of"] if isinstance(x := conditions[i], SignTest)]
        root = polynomial(square["root"])
        if Fraction(square["times"]) <= 0 or len(factors) < len(square["of"]):
            return False
        sides = (-polynomial(each.polynomial) for each in factors)
        total += math.prod(sides, start=polynomial([((), square["times"])]) * root**2)
        is_strict = all(each.relation == "<" for each in factors)
        is_positive |= is_strict and root.is_constant() and not root.is_zero()
    for multiple in certificate["multiples"]:
        equation = conditions[multiple["of"]]
        if not isinstance(equation, SignTest) or equation.relation != "=":
            return False
        total += polynomial(equation.polynomial) * polynomial(multiple["times"])
    return is_positive and bool(total.is_zero())
