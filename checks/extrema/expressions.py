"""A formula in a few real unknowns: a polynomial in atoms, such as x₁ or exp(x₁ + 2x₂).

An expression may have a value where the formula that it came from has none, as sqrt(x)² does at
x = −1. So whoever builds one keeps the conditions for a value beside it.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from margincheck.checks import operations
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.entry import Function
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact, folded
from margincheck.theory.errors import TooClose

if TYPE_CHECKING:
    from margincheck.checks.extrema.conditions import Condition

_MOST_PRODUCTS = 20_000  # of terms, in one multiplication


class Unshown(TooClose):
    """No method here settles a question about all the values of some unknowns."""


class Atom:
    """An unknown, or a function of the language at some expressions, or a choice between two.

    "xlogx" is x·log(x), with 0 at 0.
    """

    def __init__(
        self,
        name: str,
        arguments: Sequence[Expression] = (),
        condition: Condition = True,
        number: int = 0,
    ) -> None:
        self.name, self.arguments, self.condition = name, tuple(arguments), condition
        self.number = number  # of an unknown
        # This hash is the same in every run, and so is the order of the atoms in a set.
        self._hash = hash((zlib.crc32(name.encode()), self.arguments, number))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self._parts == other._parts

    @property
    def _parts(self) -> tuple[object, ...]:
        return self._hash, self.name, self.number, self.arguments, self.condition

    @property
    def is_unknown(self) -> bool:
        return self.name == "unknown"

    @property
    def inner(self) -> tuple[Expression, ...]:
        """The expressions directly inside it."""
        if isinstance(self.condition, bool):
            return self.arguments
        return (*self.arguments, *self.condition.expressions)


Monomial: TypeAlias = frozenset[tuple[Atom, int]]
Operand: TypeAlias = "Expression | Exact | int"
_ONE: Monomial = frozenset()


class Expression:
    def __init__(self, terms: Mapping[Monomial, Exact]) -> None:
        self.terms = {own: x for own, x in terms.items() if isinstance(x, Algebraic) or x}

    @staticmethod
    def of(value: Operand | Atom) -> Expression:
        if isinstance(value, Expression):
            return value
        if isinstance(value, Atom):
            return Expression({frozenset([(value, 1)]): Fraction(1)})
        return Expression({_ONE: value if isinstance(value, Algebraic) else Fraction(value)})

    @cached_property
    def _key(self) -> frozenset[tuple[Monomial, Fraction | None]]:
        pairs = self.terms.items()
        return frozenset((own, x if isinstance(x, Fraction) else Fraction(0)) for own, x in pairs)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        """Irrational coefficients count as equal only if they are one object."""
        if not isinstance(other, Expression) or self._key != other._key:
            return False
        pairs = self.terms.items()
        return all(isinstance(x, Fraction) or x is other.terms[own] for own, x in pairs)

    @property
    def offset(self) -> Exact:
        return self.terms.get(_ONE, Fraction(0))

    @property
    def is_constant(self) -> bool:
        return not any(self.terms)

    @property
    def is_rational(self) -> bool:
        return all(isinstance(x, Fraction) for x in self.terms.values())

    @cached_property
    def atoms(self) -> list[Atom]:
        """All its atoms at any depth, each after those inside it."""
        own = dict.fromkeys(atom for monomial in self.terms for atom, _ in monomial)
        inner = (atom for each in own for part in each.inner for atom in part.atoms)
        return list(dict.fromkeys([*inner, *own]))

    @cached_property
    def degree(self) -> float:
        """It is infinite unless the expression is a polynomial in the unknowns."""
        if not all(atom.is_unknown for atom in self.atoms):
            return math.inf
        return max((sum(power for _, power in each) for each in self.terms), default=0)

    def lone_atoms(self) -> Iterator[tuple[Atom, Exact]]:
        """Yields each term that is a number times one atom, other than an unknown."""
        for monomial, factor in self.terms.items():
            for atom, power in monomial if len(monomial) == 1 else ():
                if power == 1 and not atom.is_unknown:
                    yield atom, factor

    def without(self, atom: Atom) -> Expression:
        """The expression less the term in which this atom stands alone."""
        return Expression({own: x for own, x in self.terms.items() if own != {(atom, 1)}})

    def __add__(self, other: Operand) -> Expression:
        if not isinstance(other, Expression | Exact | int):
            return NotImplemented
        return total([self, other])

    def __mul__(self, other: Operand) -> Expression:
        if not isinstance(other, Expression | Exact | int):
            return NotImplemented
        theirs = Expression.of(other).terms
        if len(self.terms) * len(theirs) > _MOST_PRODUCTS:
            raise Unshown("it has too many terms")
        return _collected(
            term
            for first, x in self.terms.items()
            for second, y in theirs.items()
            for term in _product(first, second, _times(x, y))
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Expression:
        return self * -1

    def __sub__(self, other: Operand) -> Expression:
        return self + -other

    def __rsub__(self, other: Operand) -> Expression:
        return -self + other

    def __pow__(self, exponent: int) -> Expression:
        return math.prod([self] * exponent, start=Expression.of(1))

    def replaced(self, values: Mapping[Atom, Expression]) -> Expression:
        """Puts expressions in the place of some atoms, wherever those stand."""
        if values.keys().isdisjoint(self.atoms):
            return self
        return total(
            math.prod((_replaced(atom, values) ** n for atom, n in own), start=Expression.of(x))
            for own, x in self.terms.items()
        )


def unknown(number: int) -> Atom:
    return Atom("unknown", number=number)


def total(terms: Iterable[Operand]) -> Expression:
    return _collected(pair for each in terms for pair in Expression.of(each).terms.items())


def call(name: str, *arguments: Operand) -> Expression:
    """A function of the language. At numbers it is worked out, and may raise Undefined."""
    own = list(map(Expression.of, arguments))
    if not all(each.is_constant for each in own):
        return Expression.of(Atom(name, own))
    values = [each.offset for each in own]
    if name == "xlogx":
        name, values = "xlogy", values * 2
    return Expression.of(function_named(name).exact(*values))


def choice(condition: Condition, then: Expression, otherwise: Expression) -> Expression:
    if isinstance(condition, bool):
        return then if condition else otherwise
    return Expression.of(Atom("if", (then, otherwise), condition))


def function_named(name: str) -> Function:
    return next(each for each in operations.named(name) if isinstance(each, Function))


def ratio_of(one: Expression, other: Expression) -> Fraction | None:
    """The rational by which the second is multiplied to give the first, if there is one."""
    if not (one.is_rational and other.is_rational and one.terms.keys() == other.terms.keys()):
        return None
    ratios = {x / other.terms[own] for own, x in one.terms.items()}
    found = ratios.pop() if len(ratios) == 1 else None
    return found if isinstance(found, Fraction) else None


def sign_of(number: Exact) -> int:
    return exact_numbers.order(number, Fraction(0))


def _replaced(atom: Atom, values: Mapping[Atom, Expression]) -> Expression:
    if atom in values or atom.is_unknown:
        return values.get(atom) or Expression.of(atom)
    if isinstance(atom.condition, bool):
        return call(atom.name, *(each.replaced(values) for each in atom.arguments))
    # A branch that is not taken needs no value.
    if isinstance(condition := atom.condition.replaced(values), bool):
        return atom.arguments[0 if condition else 1].replaced(values)
    return choice(condition, *(each.replaced(values) for each in atom.arguments))


def _collected(terms: Iterable[tuple[Monomial, Exact]]) -> Expression:
    alike: dict[Monomial, list[Exact]] = {}
    for monomial, factor in terms:
        alike.setdefault(monomial, []).append(factor)
    return Expression({own: folded(lambda a, b: a + b, each) for own, each in alike.items()})


def _times(x: Exact, y: Exact) -> Exact:
    """Keeps a root as it is where it can, since its square is then known to be rational."""
    if x is y:
        return x**2
    for one, other in ((x, y), (y, x)):
        if isinstance(one, Fraction) and one == 1:
            return other
    return x * y


def _product(first: Monomial, second: Monomial, factor: Exact) -> Iterable[tuple[Monomial, Exact]]:
    """The terms of a product, in which squares undo roots and exponentials are joined."""
    if not (first and second):
        return [(first or second, factor)]
    powers, others = dict(first), list[Expression]()
    for atom, power in second:
        powers[atom] = powers.get(atom, 0) + power
    for atom in [each for each in powers if each.name in ("sqrt", "abs") and powers[each] > 1]:
        squares, powers[atom] = divmod(powers[atom], 2)
        others.append(atom.arguments[0] ** (squares if atom.name == "sqrt" else 2 * squares))
    exponentials = [each for each in powers if each.name == "exp"]
    if sum(powers[each] for each in exponentials) > 1:
        others.append(call("exp", total(x.arguments[0] * powers.pop(x) for x in exponentials)))
    rest = Expression({frozenset(pair for pair in powers.items() if pair[1]): factor})
    return math.prod(others, start=rest).terms.items()
