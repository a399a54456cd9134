"""Conditions on a few real unknowns. One that does not depend on them is True or False."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from margincheck.checks.extrema.expressions import (
    Atom,
    Expression,
    Unshown,
    call,
    sign_of,
    unknown,
)
from margincheck.checks.operations.exact_numbers import SATISFIED_BY, Undefined
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact

Values: TypeAlias = Mapping[Atom, Expression]


@dataclass(frozen=True)
class Test:
    """`gap relation 0`."""

    __test__ = False  # its name would have pytest collect it

    gap: Expression
    relation: str

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return (self.gap,)

    def replaced(self, values: Values) -> Condition:
        return test(self.gap.replaced(values), self.relation)

    def negated(self) -> Condition:
        if self.relation in ("==", "!="):
            return Test(self.gap, "!=" if self.relation == "==" else "==")
        return Test(-self.gap, "<=" if self.relation == "<" else "<")


@dataclass(frozen=True)
class Junction:
    """All of the parts, or else some of them. A part needs a value only if those before hold."""

    is_all: bool
    parts: tuple[Open, ...]

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(each for part in self.parts for each in part.expressions)

    def replaced(self, values: Values) -> Condition:
        return _joined(self.is_all, (part.replaced(values) for part in self.parts))

    def negated(self) -> Condition:
        return _joined(not self.is_all, (part.negated() for part in self.parts))


@dataclass(frozen=True)
class Semidefinite:
    """A symmetric matrix is positive semidefinite, or if not `holds`, it is not."""

    rows: tuple[tuple[Expression, ...], ...]
    holds: bool = True

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(entry for row in self.rows for entry in row)

    def replaced(self, values: Values) -> Condition:
        found = semidefinite([[each.replaced(values) for each in row] for row in self.rows])
        return found if self.holds else negation(found)

    def negated(self) -> Condition:
        return Semidefinite(self.rows, not self.holds)


@dataclass(frozen=True)
class Exists:
    """Some values of further unknowns meet the condition, or if not `holds`, none do."""

    unknowns: tuple[Atom, ...]
    wholes: frozenset[Atom]
    condition: Open
    holds: bool = True

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.condition.expressions

    def replaced(self, values: Values) -> Condition:
        found = exists(self.unknowns, self.wholes, self.condition.replaced(values))
        return found if self.holds else negation(found)

    def negated(self) -> Condition:
        return Exists(self.unknowns, self.wholes, self.condition, not self.holds)


Open: TypeAlias = Test | Junction | Semidefinite | Exists
Condition: TypeAlias = Open | bool
Point: TypeAlias = Mapping[Atom, Exact]


def test(gap: Expression, relation: str) -> Condition:
    """`gap relation 0`, without a root or a logarithm where both sides can be rid of it."""
    if gap.is_constant:
        return sign_of(gap.offset) in SATISFIED_BY[relation]
    for atom, factor in gap.lone_atoms():
        if not sign_of(factor):
            return test(gap.without(atom), relation)
        other = gap.without(atom) * (-1 / factor)
        if (sides := _undone(atom, other)) is not None:
            return test((sides[0] - sides[1]) * sign_of(factor), relation)
    return Test(gap, relation)


def _undone(atom: Atom, other: Expression) -> tuple[Expression, Expression] | None:
    """Two simpler expressions that are in the same order as the atom and the other."""
    inner = atom.arguments[0]
    if atom.name == "log" and any(each.name == "exp" for each in inner.atoms):
        return inner, call("exp", other)
    is_a_root = atom.name == "sqrt" or (atom.name == "^" and atom.arguments[1].offset > 0)
    if is_a_root and other.is_constant and other.offset >= 0:
        exponent = 2 if atom.name == "sqrt" else 1 / atom.arguments[1].offset
        return inner, call("^", other, exponent)
    roots = [(x, factor) for x, factor in other.lone_atoms() if x.name in ("sqrt", "abs")]
    if atom.name == "sqrt" and len(other.terms) == len(roots) == 1 and roots[0][1] > 0:
        root, factor = roots[0]
        return inner, Expression.of(root) ** 2 * call("^", factor, 2)
    return None


def semidefinite(rows: Sequence[Sequence[Expression]]) -> Condition:
    if all(entry.is_constant for row in rows for entry in row):
        return arrays.is_semidefinite(arrays.array([[x.offset for x in row] for row in rows]))
    if len(rows) == 1:
        return test(-rows[0][0], "<=")
    return Semidefinite(tuple(map(tuple, rows)))


def exists(unknowns: Sequence[Atom], wholes: frozenset[Atom], condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return condition
    return Exists(tuple(unknowns), wholes, condition)


def negation(condition: Condition) -> Condition:
    return not condition if isinstance(condition, bool) else condition.negated()


def every(conditions: Iterable[Condition]) -> Condition:
    return _joined(True, conditions)


def some(conditions: Iterable[Condition]) -> Condition:
    return _joined(False, conditions)


def _joined(is_all: bool, conditions: Iterable[Condition]) -> Condition:
    parts: dict[Open, None] = {}
    for each in conditions:
        if isinstance(each, bool):
            if each is not is_all:
                return each
        elif isinstance(each, Junction) and each.is_all is is_all:
            parts |= dict.fromkeys(each.parts)
        else:
            parts[each] = None
    return Junction(is_all, tuple(parts)) if len(parts) > 1 else next(iter(parts), is_all)


def leaves(condition: Condition) -> Iterator[Open]:
    """Yields the parts that are no junctions."""
    if isinstance(condition, Junction):
        for part in condition.parts:
            yield from leaves(part)
    elif not isinstance(condition, bool):
        yield condition


def atoms_in(condition: Condition, *others: Expression) -> list[Atom]:
    own = () if isinstance(condition, bool) else condition.expressions
    return list(dict.fromkeys(atom for each in (*own, *others) for atom in each.atoms))


def unknowns_in(condition: Condition, *others: Expression) -> list[Atom]:
    numbers = {atom.number for atom in atoms_in(condition, *others) if atom.is_unknown}
    return list(map(unknown, sorted(numbers)))


def replaced(condition: Condition, values: Values) -> Condition:
    return condition if isinstance(condition, bool) else condition.replaced(values)


def holds_at(condition: Condition, point: Point) -> bool:
    try:
        found = replaced(condition, {atom: Expression.of(x) for atom, x in point.items()})
    except Undefined:
        raise Unshown("a piece of it has no value") from None
    if not isinstance(found, bool):
        raise Unshown("a quantifier lies inside another")
    return found


def value_at(expression: Expression, point: Point) -> Exact:
    """An unknown that the point leaves out is taken as 0."""
    unknowns = (atom for atom in expression.atoms if atom.is_unknown)
    values = {atom: Expression.of(point.get(atom, Fraction(0))) for atom in unknowns}
    return expression.replaced(values).offset
