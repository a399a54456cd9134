"""Boolean combinations of polynomial sign conditions, and their SMT-LIB text.

Negation is pushed down to the atoms, where `n < j` between whole numbers becomes `n + 1 <= j`.
So a condition keeps much of its strength when its whole numbers are relaxed to reals.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from flint import fmpz

Monomial: TypeAlias = tuple[int, ...]  # positions of unknowns, each as often as its power
Polynomial: TypeAlias = tuple[tuple[Monomial, int], ...]
_ALL_SIGNS = frozenset([-1, 0, 1])
_MOST_SIGNS = 8  # polynomials whose signs are gone through


@dataclass(frozen=True)
class SignTest:
    """`polynomial relation 0`, where the relation is <, <= or =."""

    polynomial: Polynomial
    relation: str
    is_whole: bool  # all of its unknowns are whole numbers

    @cached_property
    def unknowns(self) -> frozenset[int]:
        return frozenset(position for monomial, _ in self.polynomial for position in monomial)

    @cached_property
    def signs(self) -> tuple[Polynomial, frozenset[int]]:
        """The polynomial or its negative, whichever ends in a plus, and its allowed signs."""
        sign = 1 if self.polynomial[-1][1] > 0 else -1
        allowed = {"<": [-sign], "<=": [-sign, 0], "=": [0]}[self.relation]
        return tuple((monomial, sign * x) for monomial, x in self.polynomial), frozenset(allowed)


@dataclass(frozen=True)
class Junction:
    word: str  # "and" or "or"
    parts: tuple["Condition", ...]

    @cached_property
    def unknowns(self) -> frozenset[int]:
        return frozenset(unknowns_in(*self.parts))

    @cached_property
    def _hash(self) -> int:
        return hash((self.word, self.parts))

    def __hash__(self) -> int:
        return self._hash


Condition: TypeAlias = bool | SignTest | Junction


def sign_test(
    polynomial: Iterable[tuple[Monomial, int]], relation: str, is_whole: bool
) -> Condition:
    terms = dict(polynomial)
    constant = terms.pop((), 0)
    if not terms:
        return {"<": constant < 0, "<=": constant <= 0, "=": constant == 0}[relation]
    if is_whole and relation == "<":
        constant, relation = constant + 1, "<="
    divisor = math.gcd(*terms.values(), 0 if is_whole and relation == "<=" else constant)
    reduced = {monomial: x // divisor for monomial, x in terms.items()}
    reduced |= {(): rounded_up} if (rounded_up := -(-constant // divisor)) else {}
    return SignTest(tuple(sorted(reduced.items())), relation, is_whole)


def every(*parts: Condition) -> Condition:
    return _joined("and", True, parts)


def some(*parts: Condition) -> Condition:
    return _joined("or", False, parts)


def _joined(word: str, neutral: bool, parts: Iterable[Condition]) -> Condition:
    flat = dict.fromkeys(each for part in parts for each in pieces(part, word))
    flat.pop(neutral, None)
    if (not neutral) in flat:
        return not neutral
    return Junction(word, tuple(flat)) if len(flat) > 1 else next(iter(flat), neutral)


def pieces(condition: Condition, word: str = "and") -> Sequence[Condition]:
    if isinstance(condition, Junction) and condition.word == word:
        return condition.parts
    return [condition]


def negation(condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return not condition
    if isinstance(condition, Junction):
        return (some if condition.word == "and" else every)(*map(negation, condition.parts))
    opposite = [(monomial, -x) for monomial, x in condition.polynomial]
    if condition.relation == "=":
        sides = condition.polynomial, opposite
        return some(*(sign_test(side, "<", condition.is_whole) for side in sides))
    return sign_test(opposite, "<=" if condition.relation == "<" else "<", condition.is_whole)


def sign_tests(condition: Condition) -> Iterator[SignTest]:
    if isinstance(condition, SignTest):
        yield condition
    elif isinstance(condition, Junction):
        yield from (found for part in condition.parts for found in sign_tests(part))


def unknowns_in(*parts: Condition) -> set[int]:
    return set[int]().union(*(part.unknowns for part in parts if not isinstance(part, bool)))


def either(*parts: Condition) -> Condition:
    """As `some`, but it sees that `x > 0 or x <= 0` is true."""
    parts = tuple(part for part in parts if part is not False)
    shared = [x for part in parts[:1] for x in pieces(part) if all(x in pieces(y) for y in parts)]
    rest = some(*(every(*(x for x in pieces(part) if x not in shared)) for part in parts))
    has_opposites = any(negation(each) in pieces(rest, "or") for each in pieces(rest, "or"))
    return every(*shared, has_opposites or _is_tautology(rest) or rest)


def _is_tautology(condition: Condition) -> bool:
    """Whether it holds whatever the signs of its polynomials are."""
    polynomials = list(dict.fromkeys(each.signs[0] for each in sign_tests(condition)))
    if not 0 < len(polynomials) <= _MOST_SIGNS:
        return condition is True
    options = ({polynomials[0]: frozenset([sign])} for sign in (1, -1, 0))
    return all(_is_tautology(_given(condition, each)) for each in options)


def simplified(conditions: Iterable[Condition]) -> list[Condition]:
    """The same conjunction, less what its own atoms settle."""
    whole = _given(every(*conditions), {})
    while (simpler := _given(whole, {})) != whole:
        whole = simpler
    return list(pieces(whole))


def _given(condition: Condition, signs: Mapping[Polynomial, frozenset[int]]) -> Condition:
    """The condition where the polynomials have these signs. In a junction, atoms add their own."""
    if isinstance(condition, bool):
        return condition
    if isinstance(condition, SignTest):
        polynomial, allowed = condition.signs
        possible = signs.get(polynomial, _ALL_SIGNS)
        return possible <= allowed or (bool(possible & allowed) and condition)
    known, found, is_and = dict(signs), [], condition.word == "and"
    for part in sorted(condition.parts, key=lambda each: not isinstance(each, SignTest)):
        found.append(part := _given(part, known))
        if isinstance(part, SignTest):
            # The other parts matter only where this one does not settle the junction.
            polynomial, allowed = part.signs
            rest = allowed if is_and else _ALL_SIGNS - allowed
            known[polynomial] = known.get(polynomial, _ALL_SIGNS) & rest
    return (every if is_and else some)(*found)


def is_met(condition: Condition, value: Callable[[SignTest], Fraction]) -> bool:
    """Whether the condition holds, given the value of each atom's polynomial."""
    if isinstance(condition, Junction):
        answers = (is_met(part, value) for part in condition.parts)
        return all(answers) if condition.word == "and" else any(answers)
    if isinstance(condition, bool):
        return condition
    found = value(condition)
    return bool(
        (found < 0 and condition.relation != "=") or (found == 0 and condition.relation != "<")
    )


def smtlib(condition: Condition, names: Sequence[str]) -> str:
    if isinstance(condition, bool):
        return str(condition).lower()
    if isinstance(condition, Junction):
        return _applied(condition.word, [smtlib(part, names) for part in condition.parts])

    def side(sign: int) -> str:
        products = []
        for monomial, factor in condition.polynomial:
            if factor * sign > 0:
                factors = [names[i] for i in monomial]
                if abs(factor) != 1 or not factors:
                    factors.insert(0, f"{fmpz(abs(factor))}.0")
                products.append(_applied("*", factors))
        return _applied("+", products or ["0.0"])

    return f"({condition.relation} {side(1)} {side(-1)})"


def _applied(operator: str, operands: list[str]) -> str:
    return f"({operator} {' '.join(operands)})" if len(operands) > 1 else operands[0]
