"""The unknowns of one problem: what each stands for, and what the solvers are told of it."""

import math
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from flint import fmpq_mpoly

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.tree import Comparison, Logic, Node, number
from margincheck.checks.kernel.encoding import meanings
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
from margincheck.checks.kernel.encoding.meanings import Meaning, OrOne
from margincheck.checks.kernel.encoding.terms import (
    MAX_UNKNOWNS,
    ONE,
    ZERO,
    NoMethod,
    Term,
    monomial,
)

# What a value varies with inside a sum or a mean: the levels of open indices, and the draws.
Depends: TypeAlias = frozenset[int | Node]


class Unknown(NamedTuple):
    name: str
    is_whole: bool
    sign: str  # "> 0", ">= 0" or ""
    depends: Depends
    is_atom: bool  # the solvers are told too little of it for a solution to be a case
    means: Meaning


class Unknowns:
    """Each unknown is made once for its key, and stands for the formula that `means` builds.

    The `definitions` hold on every case, if each unknown has the value of its formula, or 1 where
    that has no finite value. The audit checks this.
    """

    def __init__(self) -> None:
        self.all: list[Unknown] = []
        self.definitions: list[Condition] = []
        # For the place of each root: what it is the root of, and the degree.
        self.radicands: dict[int, tuple[Term, int]] = {}
        self._by_key: dict[Hashable, Term] = {}
        self._formulas: dict[int, Node] = {}
        self.compare = cache(self._compare)

    def get(
        self,
        name: str,
        *key: Hashable,
        means: Meaning,
        is_whole: bool = False,
        sign: str = "",
        depends: Iterable[int | Node] = (),
    ) -> Term:
        if (name, *key) not in self._by_key:
            if len(self.all) == MAX_UNKNOWNS:
                raise NoMethod("it has too many unknowns")
            position = len(self.all)
            letters = "".join(c for c in name if c.isascii() and c.isalpha()) or "x"
            depends = self.depends(*key) | frozenset(depends)
            is_atom = name.startswith(("atom ", "flag "))
            self.all.append(
                Unknown(f"{letters}_{position}", is_whole, sign, depends, is_atom, means)
            )
            self._by_key[name, *key] = monomial({position: 1})
            if sign:
                relation = "<" if sign == "> 0" else "<="
                self.definitions.append(sign_test([((position,), -1)], relation, is_whole))
        return self._by_key[name, *key]

    def flag(
        self, name: str, *key: Hashable, means: Meaning, depends: Iterable[int | Node] = ()
    ) -> Condition:
        """A condition of which the solvers know nothing."""
        found = self.get(
            f"flag {name}", *key, means=lambda: meanings.indicator(means()), depends=depends
        )
        return self.compare(found, ">")

    def depends(self, *parts: Hashable) -> Depends:
        """What the terms and conditions among these parts depend on."""
        found: set[int | Node] = set()
        for part in parts:
            if isinstance(part, Term | SignTest | Junction):
                places = part.positions if isinstance(part, Term) else unknowns_in(part)
                found.update(*(self.all[i].depends for i in places))
            elif isinstance(part, tuple):
                found |= self.depends(*part)
        return frozenset(found)

    def stands_for(self, place: int) -> Node:
        """A formula for the value of the unknown at this place."""
        if place not in self._formulas:
            self._formulas[place] = OrOne(self.all[place].means())
        return self._formulas[place]

    def formula(self, term: Term) -> Node:
        """A formula for the value of a term."""
        terms = []
        for powers, factor in term.monomials():
            factors = [self.stands_for(i) for i, power in powers.items() for _ in range(power)]
            if factor != 1:
                factors.append(number(factor))
            terms.append(meanings.joined("*", factors))
        above = meanings.joined("+", terms)
        return above if term.below.is_one() else chained(above, "/", self.formula(Term(term.below)))

    def statement(self, condition: Condition) -> Node:
        """A formula that holds just where a condition does."""
        if isinstance(condition, bool):
            return Comparison(number(0), "==" if condition else "!=", number(0))
        if isinstance(condition, Junction):
            return Logic(
                condition.word, tuple(map(self.statement, condition.parts)), in_order=False
            )
        terms = [
            meanings.joined("*", [number(factor), *map(self.stands_for, places)])
            for places, factor in condition.polynomial
        ]
        relation = "==" if condition.relation == "=" else condition.relation
        return Comparison(meanings.joined("+", terms), relation, number(0))

    def define(self, condition: Condition) -> None:
        if condition not in self.definitions:
            self.definitions.append(condition)

    def is_whole(self, term: Term) -> bool:
        is_polynomial = term.below.is_one() and all(x.q == 1 for x in term.above.coeffs())
        return bool(is_polynomial and all(self.all[i].is_whole for i in term.positions))

    def sign_of(self, term: Term) -> str:
        """The sign that a term plainly has, wherever it has a value."""
        if self.compare(term, ">") is True:
            return "> 0"
        return ">= 0" if self.compare(term, ">=") is True else ""

    def _compare(self, left: Term, relation: str, right: Term = ZERO) -> Condition:
        """The condition that the relation holds. It is right only where both sides have a value."""
        if relation == "!=":
            return negation(self.compare(left, "==", right))
        gap = right - left if relation[0] == ">" else left - right
        relation = {">": "<", ">=": "<=", "==": "="}.get(relation, relation)
        if relation == "=" or gap.below.is_one() or self._of_polynomial(gap.below, "<") is False:
            return self._of_polynomial(gap.above, relation)
        return some(
            *(
                every(
                    self._of_polynomial(-sign * gap.below, "<"),
                    self._of_polynomial(sign * gap.above, relation),
                )
                for sign in (1, -1)
            )
        )

    def has_value(self, term: Term) -> Condition:
        return negation(self._of_polynomial(term.below, "="))

    def floor(self, term: Term) -> Term:
        if term.constant is not None:
            return Term.of(math.floor(term.constant))
        if self.is_whole(term):
            return term
        found = self.get(
            "floor", term, is_whole=True, means=lambda: applied("floor", self.formula(term))
        )
        between = every(self.compare(found, "<=", term), self.compare(term, "<", found + ONE))
        self.define(some(negation(self.has_value(term)), between))
        return found

    def root(self, term: Term, degree: int) -> Term:
        """An unknown that is the term's root, wherever the term is not negative."""
        if term.constant in (0, 1):
            return term
        sign = "> 0" if self.sign_of(term) == "> 0" else ">= 0"
        found = self.get(
            "root",
            term,
            degree,
            sign=sign,
            means=lambda: applied("^", self.formula(term), Fraction(1, degree)),
        )
        self.radicands[found.position] = term, degree
        has_root = every(self.has_value(term), self.compare(term, ">="))
        self.define(some(negation(has_root), self.compare(found**degree, "==", term)))
        return found

    def _of_polynomial(self, polynomial: fmpq_mpoly, relation: str) -> Condition:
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
                if all(each.is_whole for each in known):
                    least += x
                else:
                    is_above = True
        if least < 0:
            return ""
        return "> 0" if least or is_above else ">= 0"
