"""Simplifies formulas of numbers, as ratios of polynomials in whatever else they contain."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import TypeGuard

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.tree import Apply, Node, Number, number, shape_of
from margincheck.checks.kernel.encoding.terms import (
    MAX_DEGREE,
    MAX_UNKNOWNS,
    ONE,
    ZERO,
    NoMethod,
    Term,
    monomial,
)
from margincheck.checks.operations.entry import Function


class Algebra:
    def __init__(self) -> None:
        self._atoms: dict[Node, int] = {}

    def simplified(self, node: Node) -> Node:
        return self.formula(self.term(node))

    def term(self, node: Node) -> Term:
        if isinstance(node, Number):
            return Term.of(node.value)
        if not is_function_of_numbers(node):
            return self._atom(node)
        name, terms = node.name, list(map(self.term, node.operands))
        if name in ("+", "*"):
            return reduce(add if name == "+" else mul, terms)
        if name == "-":
            return -terms[0]
        power = terms[1].constant if name == "^" else None
        if name == "/":
            power = Fraction(-1)
        if power is not None and power in range(-MAX_DEGREE, MAX_DEGREE):
            if power < 0 and terms[0] == ZERO:
                raise NoMethod("a division by zero")
            return terms[0] ** int(power)
        if name == "^" and terms[0] == ONE:
            return ONE
        simpler = applied(name, *map(self.formula, terms))
        if terms and set(terms) <= {ZERO, ONE} and isinstance(known := constant(simpler), Fraction):
            return Term.of(known)
        return self._atom(simpler)

    def formula(self, term: Term) -> Node:
        if term.below.is_one():
            return self._polynomial(term)
        scale, factors = Term(term.below).factors()
        below = [_power(self._polynomial(factor), power) for factor, power in factors]
        above = self._polynomial(Term(term.above) * Term.of(1 / scale))
        return chained(above, "/", _product(below))

    def coefficients(self, term: Term, atom: Node) -> list[Term]:
        """The numerator's coefficient of each power of the atom, from the 0th."""
        place, found = self.term(atom).position, [ZERO]
        for powers, factor in term.monomials():
            power = powers.pop(place, 0)
            found += [ZERO] * (power + 1 - len(found))
            found[power] += monomial(powers) * Term.of(factor)
        return found

    def atoms_in(self, term: Term) -> list[Node]:
        return [node for node, place in self._atoms.items() if place in term.positions]

    def _atom(self, node: Node) -> Term:
        if (place := self._atoms.setdefault(node, len(self._atoms))) >= MAX_UNKNOWNS:
            raise NoMethod("it has too many unknowns")
        return monomial({place: 1})

    def _polynomial(self, term: Term) -> Node:
        atoms, terms = list(self._atoms), []
        for powers, factor in sorted(term.monomials(), key=lambda pair: pair[1] < 0):
            factors = [_power(atoms[i], n) for i, n in powers.items()]
            size = _product(factors if abs(factor) == 1 else [number(abs(factor)), *factors])
            terms.append(applied("-", size) if factor < 0 else size)
        return applied("+", *terms) if len(terms) > 1 else terms[0] if terms else number(0)


def is_function_of_numbers(node: Node) -> TypeGuard[Apply]:
    if not (isinstance(node, Apply) and isinstance(node.operation, Function)):
        return False
    return not any(map(shape_of, (node, *node.operands)))


def leaves(node: Node) -> Iterator[Node]:
    """The variables of a formula of numbers, and its parts that are no function of numbers."""
    if is_function_of_numbers(node):
        yield from (leaf for operand in node.operands for leaf in leaves(operand))
    elif not isinstance(node, Number):
        yield node


def replaced(node: Node, old: Node, new: Node) -> Node:
    """Replaces a part of a formula of numbers, but not inside its leaves."""
    if node is old:
        return new
    if not is_function_of_numbers(node):
        return node
    return applied(node.name, *(replaced(each, old, new) for each in node.operands))


def is_transcendental(node: Node) -> bool:
    if not is_function_of_numbers(node):
        return False
    if node.name == "^":
        exponent = node.operands[1]
        is_high_root = isinstance(exponent, Number) and exponent.value.denominator > MAX_DEGREE
        return is_high_root or any(leaves(exponent))
    return isinstance(node.operation, Function) and node.operation.is_transcendental


def _power(base: Node, power: int) -> Node:
    return base if power == 1 else applied("^", base, power)


def _product(factors: list[Node]) -> Node:
    return applied("*", *factors) if len(factors) > 1 else factors[0] if factors else number(1)
