"""Boolean combinations of polynomial sign conditions, and their SMT-LIB text.

Negation is pushed down to the atoms, where `n < j` between whole numbers becomes `n + 1 <= j`.
So a condition keeps much of its strength when its whole numbers are relaxed to reals.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

Monomial: TypeAlias = tuple[int, ...]  # positions of unknowns, each as often as its power
Polynomial: TypeAlias = tuple[tuple[Monomial, int], ...]


@dataclass(frozen=True)
class Atom:
    """`polynomial relation 0`, where the relation is <, <= or =."""

    polynomial: Polynomial
    relation: str
    is_whole: bool  # all of its unknowns are whole numbers


@dataclass(frozen=True)
class Junction:
    word: str  # "and" or "or"
    parts: tuple["Condition", ...]


Condition: TypeAlias = bool | Atom | Junction


def atom(polynomial: Iterable[tuple[Monomial, int]], relation: str, is_whole: bool) -> Condition:
    terms = dict(polynomial)
    constant = terms.pop((), 0)
    if not terms:
        return {"<": constant < 0, "<=": constant <= 0, "=": constant == 0}[relation]
    if is_whole and relation == "<":
        constant, relation = constant + 1, "<="
    divisor = math.gcd(*terms.values(), 0 if is_whole and relation == "<=" else constant)
    reduced = {monomial: x // divisor for monomial, x in terms.items()}
    reduced |= {(): rounded_up} if (rounded_up := -(-constant // divisor)) else {}
    return Atom(tuple(sorted(reduced.items())), relation, is_whole)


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
    is_joined = isinstance(condition, Junction) and condition.word == word
    return condition.parts if is_joined else [condition]  # type: ignore[union-attr]


def negation(condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return not condition
    if isinstance(condition, Junction):
        return (some if condition.word == "and" else every)(*map(negation, condition.parts))
    opposite = [(monomial, -x) for monomial, x in condition.polynomial]
    if condition.relation == "=":
        sides = condition.polynomial, opposite
        return some(*(atom(side, "<", condition.is_whole) for side in sides))
    return atom(opposite, "<=" if condition.relation == "<" else "<", condition.is_whole)


def atoms(condition: Condition) -> Iterator[Atom]:
    if isinstance(condition, Atom):
        yield condition
    elif isinstance(condition, Junction):
        yield from (found for part in condition.parts for found in atoms(part))


def smtlib(condition: Condition, names: Sequence[str]) -> str:
    if isinstance(condition, bool):
        return str(condition).lower()
    if isinstance(condition, Junction):
        return _applied(condition.word, [smtlib(part, names) for part in condition.parts])

    def side(sign: int) -> str:
        products = [
            _applied("*", [f"{abs(x)}.0"] * (abs(x) != 1 or not m) + [names[i] for i in m])
            for m, x in condition.polynomial
            if x * sign > 0
        ]
        return _applied("+", products or ["0.0"])

    return f"({condition.relation} {side(1)} {side(-1)})"


def _applied(operator: str, operands: list[str]) -> str:
    return f"({operator} {' '.join(operands)})" if len(operands) > 1 else operands[0]
