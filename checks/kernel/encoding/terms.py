"""Unknown numbers, and the rational functions of them that a formula's values are."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from margincheck.checks.kernel.encoding.conditions import (
    Condition,
    Junction,
    SignTest,
    every,
    negation,
    sign_test,
    some,
    unknowns_in,
)
from margincheck.theory.arithmetic.algebraic import to_fmpq, to_fraction
from margincheck.theory.errors import Undecided

MAX_UNKNOWNS = 256  # most stand for a method's candidates, and never reach a solver
# The solvers' work grows steeply with each of these, and is hopeless well before the limits.
MAX_DEGREE = 32
_MAX_MONOMIALS = 300
_MAX_BITS = 4000
_RING = fmpq_mpoly_ctx.get(("x", MAX_UNKNOWNS))
_ONE = _RING.constant(1)


class NoMethod(Undecided):
    """The prover cannot express the statement."""


class Term:
    """A ratio of polynomials. Whoever divides must see to it that the divisor is not 0."""

    def __init__(self, above: Any, below: Any = _ONE) -> None:
        self.above, self.below = above, below
        if not below.is_one():
            common = above.gcd(below)
            common *= (below / common).leading_coefficient()
            self.above, self.below = above / common, below / common
        for part in (self.above, self.below)[: 2 - below.is_one()]:
            bits = max((x.height_bits() for x in part.coeffs()), default=0)
            if len(part) > _MAX_MONOMIALS or part.total_degree() > MAX_DEGREE or bits > _MAX_BITS:
                raise NoMethod("its polynomials are too large")

    @classmethod
    @lru_cache(maxsize=1024)
    def of(cls, number: Fraction | int) -> "Term":
        return cls(_RING.constant(to_fmpq(number)))

    @cached_property
    def constant(self) -> Fraction | None:
        is_constant = self.above.is_constant() and self.below.is_constant()
        return to_fraction(self.above.leading_coefficient()) if is_constant else None

    @cached_property
    def key(self) -> str:
        return f"{_text(self.above)} / {_text(self.below)}"

    @cached_property
    def positions(self) -> frozenset[int]:
        """The places of the unknowns that it reads."""
        return frozenset(map(int, re.findall(r"x(\d+)", self.key)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def monomials(self) -> list[tuple[dict[int, int], Fraction]]:
        """The terms of the numerator: each unknown's power by its place, and the coefficient."""
        return [(dict(powers), factor) for powers, factor in _monomials(self)]

    def factors(self) -> tuple[Fraction, list[tuple["Term", int]]]:
        """A constant, and irreducible polynomials with powers, that multiply to the term."""
        (top, above), (bottom, below) = self.above.factor(), self.below.factor()
        found = [(Term(x), int(n)) for x, n in above] + [(Term(x), -int(n)) for x, n in below]
        return to_fraction(top / bottom), found

    @property
    def position(self) -> int:
        """The term's place in the list of unknowns. It must be one of them."""
        return min(self.positions)

    @property
    def place(self) -> int:
        """Its position if it is an unknown, and else −1."""
        return self.position if self.positions and self == monomial({self.position: 1}) else -1

    def at(self, values: Sequence[Fraction]) -> Fraction:
        point = [*map(to_fmpq, values), *[to_fmpq(0)] * (MAX_UNKNOWNS - len(values))]
        return to_fraction(self.above(*point) / self.below(*point))

    def __add__(self, other: "Term") -> "Term":
        if self.below == other.below:
            return Term(self.above + other.above, self.below)
        return Term(self.above * other.below + other.above * self.below, self.below * other.below)

    def __neg__(self) -> "Term":
        return Term(-self.above, self.below)

    def __sub__(self, other: "Term") -> "Term":
        return self + -other

    def __mul__(self, other: "Term") -> "Term":
        return Term(self.above * other.above, self.below * other.below)

    def __pow__(self, exponent: int) -> "Term":
        if self.constant is not None and abs(exponent) <= _MAX_BITS:
            return Term.of(self.constant**exponent)
        if abs(exponent) > MAX_DEGREE:
            raise NoMethod("its polynomials are too large")
        factor = self if exponent >= 0 else Term(self.below, self.above)
        return math.prod([factor] * abs(exponent), start=ONE)


def _text(polynomial: fmpq_mpoly) -> str:
    """What `str` gives, but printed in a ring of just the unknowns that the polynomial has.

    python-flint 0.9 never frees the buffer that it prints into, and in our ring that takes
    kilobytes for each polynomial.
    """
    if polynomial.is_constant():
        return "0" if polynomial.is_zero() else str(polynomial.leading_coefficient())
    used = [place for place, degree in enumerate(polynomial.degrees()) if degree]
    ring = fmpq_mpoly_ctx.get(tuple(f"x{place}" for place in used))
    return str(polynomial.project_to_context(ring, {old: new for new, old in enumerate(used)}))


ZERO, ONE = Term.of(0), Term.of(1)


@lru_cache(maxsize=16_384)
def _monomials(term: Term) -> list[tuple[dict[int, int], Fraction]]:
    places, rows = sorted(term.positions), term.above.terms()
    return [({i: int(row[i]) for i in places if row[i]}, to_fraction(x)) for row, x in rows]


def monomial(powers: Mapping[int, int]) -> Term:
    return Term(math.prod((_RING.gen(i) ** n for i, n in powers.items()), start=_ONE))


class Unknown(NamedTuple):
    """`depends` has the indices and draws of open sums and means, with which its value varies."""

    name: str
    is_whole: bool
    sign: str  # "> 0", ">= 0" or ""
    depends: frozenset[Any]
    is_atom: bool  # the solvers are told too little of it for a solution to be a case


class Unknowns:
    """The unknowns of a problem. Each is made once for its key, with its defining conditions.

    Where what it stands for has no value, an unknown may be anything that meets those conditions.
    """

    def __init__(self) -> None:
        self.all: list[Unknown] = []
        self.definitions: list[Condition] = []
        self.radicands: dict[
            int, tuple[Term, int]
        ] = {}  # of each root by its place, with the degree
        self._by_key: dict[Any, Term] = {}
        self.compare = cache(self._compare)

    def get(
        self,
        name: str,
        *key: Any,
        is_whole: bool = False,
        sign: str = "",
        depends: Iterable[Any] = (),
    ) -> Term:
        if (name, *key) not in self._by_key:
            if len(self.all) == MAX_UNKNOWNS:
                raise NoMethod("it has too many unknowns")
            position = len(self.all)
            plain = "".join(c for c in name if c.isascii() and c.isalpha()) or "x"
            depends = self.depends(*key) | frozenset(depends)
            is_atom = name.startswith(("atom ", "flag "))
            self.all.append(Unknown(f"{plain}_{position}", is_whole, sign, depends, is_atom))
            self._by_key[name, *key] = monomial({position: 1})
            if sign:
                relation = "<" if sign == "> 0" else "<="
                self.definitions.append(sign_test([((position,), -1)], relation, is_whole))
        return self._by_key[name, *key]

    def flag(self, name: str, *key: Any, depends: Iterable[Any] = ()) -> Condition:
        """A condition of which nothing is known."""
        return self.compare(self.get(f"flag {name}", *key, depends=depends), ">")

    def depends(self, *parts: Any) -> frozenset[Any]:
        """What the terms and conditions among these parts depend on."""
        found: set[Any] = set()
        for part in parts:
            if isinstance(part, Term | SignTest | Junction):
                places = part.positions if isinstance(part, Term) else unknowns_in(part)
                found.update(*(self.all[i].depends for i in places))
            elif isinstance(part, tuple):
                found |= self.depends(*part)
        return frozenset(found)

    def define(self, condition: Condition) -> None:
        if condition not in self.definitions:
            self.definitions.append(condition)

    def is_whole(self, term: Term) -> bool:
        is_polynomial = term.below.is_one() and all(x.q == 1 for x in term.above.coeffs())
        return bool(is_polynomial and all(self.all[i].is_whole for i in term.positions))

    def sign_of(self, term: Term) -> str:
        """The sign that a term plainly has, wherever it has a value."""
        signs = (self.compare(term, relation) is True for relation in (">", ">="))
        return "> 0" if next(signs) else ">= 0" if next(signs) else ""

    def _compare(self, left: Term, relation: str, right: Term = ZERO) -> Condition:
        """The condition that the relation holds. It is right only where both sides have a value."""
        if relation == "!=":
            return negation(self.compare(left, "==", right))
        gap = right - left if relation[0] == ">" else left - right
        relation = {">": "<", ">=": "<=", "==": "="}.get(relation, relation)
        if relation == "=" or gap.below.is_one() or self._atom(gap.below, "<") is False:
            return self._atom(gap.above, relation)
        return some(
            *(
                every(self._atom(-sign * gap.below, "<"), self._atom(sign * gap.above, relation))
                for sign in (1, -1)
            )
        )

    def has_value(self, term: Term) -> Condition:
        return negation(self._atom(term.below, "="))

    def floor(self, term: Term) -> Term:
        if term.constant is not None:
            return Term.of(math.floor(term.constant))
        if self.is_whole(term):
            return term
        found = self.get("floor", term, is_whole=True)
        between = every(self.compare(found, "<=", term), self.compare(term, "<", found + ONE))
        self.define(some(negation(self.has_value(term)), between))
        return found

    def root(self, term: Term, degree: int) -> Term:
        """An unknown that is the term's root, wherever the term is not negative."""
        if term.constant in (0, 1):
            return term
        sign = "> 0" if self.sign_of(term) == "> 0" else ">= 0"
        found = self.get("root", term, degree, sign=sign)
        self.radicands[found.position] = term, degree
        has_root = every(self.has_value(term), self.compare(term, ">="))
        self.define(some(negation(has_root), self.compare(found**degree, "==", term)))
        return found

    def _atom(self, polynomial: Any, relation: str) -> Condition:
        terms = Term(polynomial).monomials()
        scale = math.lcm(*(x.denominator for _, x in terms))
        # A positive unknown that divides every monomial has no say in the sign.
        shared = {
            i: min(powers.get(i, 0) for powers, _ in terms)
            for i in (terms[0][0] if terms else ())
            if self.all[i].sign == "> 0"
        }
        reduced = {
            tuple(i for i, n in powers.items() for _ in range(n - shared.get(i, 0))): int(x * scale)
            for powers, x in terms
        }
        for sign in (1, -1):
            if (least := self._plain_sign({m: sign * x for m, x in reduced.items()})) == "> 0":
                return sign < 0 and relation != "="
            if least and relation == ("<" if sign > 0 else "<="):
                return sign < 0
        is_whole = all(self.all[i].is_whole for each in reduced for i in each)
        return sign_test(reduced.items(), relation, is_whole)

    def _plain_sign(self, terms: Mapping[tuple[int, ...], int]) -> str:
        """The sign that a polynomial has because of the signs of its unknowns, if they show it."""
        least, is_above = 0, False
        for places, x in terms.items():
            known = [self.all[i] for i in places]
            if places and (
                x < 0 or any(not self.all[i].sign and places.count(i) % 2 for i in places)
            ):
                return ""
            if all(each.sign == "> 0" for each in known):
                is_whole = all(each.is_whole for each in known)
                least, is_above = least + x * is_whole, is_above or not is_whole
        return "" if least < 0 else "> 0" if least or is_above else ">= 0"
