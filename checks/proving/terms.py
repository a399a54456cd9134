"""Unknown numbers, and the rational functions of them that a formula's values are."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq_mpoly_ctx

from margincheck.checks.proving.conditions import Condition, atom, every, negation, some
from margincheck.theory.arithmetic.algebraic import to_fmpq, to_fraction
from margincheck.theory.errors import Undecided

# The solvers' work grows steeply with each of these, and is hopeless well before the limits.
MAX_UNKNOWNS = 64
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
        common = above.gcd(below)
        common *= (below / common).leading_coefficient()
        self.above, self.below = above / common, below / common
        for part in (self.above, self.below):
            bits = max((x.height_bits() for x in part.coeffs()), default=0)
            if len(part) > _MAX_MONOMIALS or part.total_degree() > MAX_DEGREE or bits > _MAX_BITS:
                raise NoMethod("its polynomials are too large")

    @classmethod
    def of(cls, number: Fraction | int) -> "Term":
        return cls(_RING.constant(to_fmpq(number)))

    @property
    def constant(self) -> Fraction | None:
        is_constant = self.above.is_constant() and self.below.is_constant()
        return to_fraction(self.above.leading_coefficient()) if is_constant else None

    @property
    def key(self) -> str:
        return f"{self.above} / {self.below}"

    def at(self, values: Sequence[Fraction]) -> Fraction:
        point = [*map(to_fmpq, values), *[to_fmpq(0)] * (MAX_UNKNOWNS - len(values))]
        return to_fraction(self.above(*point) / self.below(*point))

    def __add__(self, other: "Term") -> "Term":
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


ZERO, ONE = Term.of(0), Term.of(1)


class Unknown(NamedTuple):
    name: str
    is_whole: bool
    sign: str  # "> 0", ">= 0" or ""


class Unknowns:
    """Each one is made once for its key, along with the conditions that define it."""

    def __init__(self) -> None:
        self.all: list[Unknown] = []
        self.definitions: list[Condition] = []
        self._by_key: dict[Any, Term] = {}

    def get(self, name: str, *key: Any, is_whole: bool = False, sign: str = "") -> Term:
        if (name, *key) not in self._by_key:
            if len(self.all) == MAX_UNKNOWNS:
                raise NoMethod("it has too many unknowns")
            position = len(self.all)
            plain = "".join(c for c in name if c.isascii() and c.isalpha()) or "x"
            self.all.append(Unknown(f"{plain}_{position}", is_whole, sign))
            self._by_key[name, *key] = Term(_RING.gen(position))
            if sign:
                relation = "<" if sign == "> 0" else "<="
                self.definitions.append(atom([((position,), -1)], relation, is_whole))
        return self._by_key[name, *key]

    def define(self, condition: Condition) -> None:
        if condition not in self.definitions:
            self.definitions.append(condition)

    def is_whole(self, term: Term) -> bool:
        whole_coefficients = all(x.q == 1 for x in term.above.coeffs())
        return bool(term.below == _ONE and whole_coefficients and self._are_whole(term.above))

    def compare(self, left: Term, relation: str, right: Term = ZERO) -> Condition:
        """Where both sides have a value."""
        if relation == "!=":
            return negation(self.compare(left, "==", right))
        gap = right - left if relation[0] == ">" else left - right
        relation = {">": "<", ">=": "<=", "==": "="}.get(relation, relation)
        if relation == "=" or self._is_never_negative(gap.below):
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
        found = self.get("floor", term.key, is_whole=True)
        between = every(self.compare(found, "<=", term), self.compare(term, "<", found + ONE))
        self.define(some(negation(self.has_value(term)), between))
        return found

    def root(self, term: Term, degree: int) -> Term:
        """Where the term is not negative."""
        found = self.get("root", term.key, degree, sign=">= 0")
        has_root = every(self.has_value(term), self.compare(term, ">="))
        self.define(some(negation(has_root), self.compare(found**degree, "==", term)))
        return found

    def _atom(self, polynomial: Any, relation: str) -> Condition:
        scale = math.lcm(*(int(x.q) for x in polynomial.coeffs()))
        rows = [list(map(int, powers)) for powers in polynomial.monoms()]
        # A positive unknown that divides every monomial has no say in the sign.
        shared = [
            min(row[i] for row in rows) if rows and unknown.sign == "> 0" else 0
            for i, unknown in enumerate(self.all)
        ]
        monomials = [tuple(i for i, n in enumerate(shared) for _ in range(r[i] - n)) for r in rows]
        is_whole = all(self.all[i].is_whole for monomial in monomials for i in monomial)
        coefficients = (int(x * scale) for x in polynomial.coeffs())
        return atom(zip(monomials, coefficients, strict=True), relation, is_whole)

    def _are_whole(self, polynomial: Any) -> bool:
        degrees = zip(self.all, polynomial.degrees(), strict=False)
        return all(unknown.is_whole for unknown, degree in degrees if degree > 0)

    def _is_never_negative(self, polynomial: Any) -> bool:
        return all(x > 0 for x in polynomial.coeffs()) and all(
            unknown.sign or power % 2 == 0
            for powers in polynomial.monoms()
            for unknown, power in zip(self.all, powers, strict=False)
        )
