"""Looks for a family that refutes a goal, with each variable as c·tᵃ·(log t)ᵇ.

Z3 finds whole a and b at which the goal's exponents fail. The factors c are then tried in turn.
Exponents say little where a variable is itself an exponent, so plain powers of t are tried too.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import Any

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Comparison, Node, Variable, number, variables_in
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.algebra import Algebra
from margincheck.checks.kernel.growth.magnitudes import Magnitudes, ways_to_fail
from margincheck.checks.kernel.growth.sizes import every, real
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.lemmas import membership
from margincheck.checks.kernel.solvers import Solvers
from margincheck.checks.kinds import Integer, Large, Real, Small
from margincheck.checks.model.result import Witness
from margincheck.checks.orders.families import Family, FamilyCheck, T, grows

_SCALE = 10**12  # the exponent of t, where that of log t is 1
# A family gives each variable a form ±c·t^a·log(t)^b. These are the limits on a and on b, which are
# tried in this order, so that simple families come first.
_LIMITS = (1, 0), (2, 0), (1, 1), (4, 0), (4, 3), (24, 0), (24, 12), (400, 0)
_AT_A_LIMIT, _MOST_FACTORS, _MOST_CHANGES, _MOST_CHECKS = 2, 14, 5, 160
_MOST_PLAIN, _PLAIN_AT_A_TURN = 24, 6
Exponents = Mapping[str, tuple[int, int, int]]  # each variable's sign, its a and its b


class FamilySearch:
    def __init__(self, goal: Goal, deadline: float, check: FamilyCheck | None = None) -> None:
        self._goal, self._solvers, self._checks = goal, Solvers(deadline), 0
        self._check, self._tried = check or FamilyCheck(goal, deadline), set[tuple[Node, ...]]()

    @property
    def suspect(self) -> Witness | None:
        """A family that may well refute the goal, but that could not be confirmed."""
        return self._check.suspect

    def refuting(self) -> Witness | None:
        return next(filter(None, self.turns()), None)

    def turns(self) -> Iterator[Witness | None]:
        """Yields after every few families, with the one that refutes the goal if there is one."""
        goal = self._goal
        if goal.arrays or goal.array or not all(name.isidentifier() for name in goal.numbers):
            return
        if time.monotonic() > self._solvers.deadline:
            return
        with suppress(NoMethod):
            if next(self._solvers.linear(ways_to_fail(goal)))[1].answer == "unsat":
                return
            changes = (self._families(*each) for each in islice(_changes(goal), _MOST_CHANGES))
            searches = [next(changes), _plain_families(goal)]
            while searches and self._checks < _MOST_CHECKS + _MOST_PLAIN:
                if time.monotonic() > self._solvers.deadline:
                    return
                # Each way of writing the variables has its turn.
                if (families := next(search := searches.pop(0), None)) is not None:
                    searches.append(search)
                    yield self._first_that_refutes(families)
                searches += changes

    def _first_that_refutes(self, families: Iterator[Family]) -> Witness | None:
        for family in families:
            self._checks += 1
            if time.monotonic() > self._solvers.deadline:
                break
            if (key := tuple(family[name] for name in self._goal.numbers)) not in self._tried:
                self._tried.add(key)
                if found := self._check.refutation(family):
                    return found
        return None

    def _families(self, goal: Goal, values: Mapping[str, Node]) -> Iterator[Iterator[Family]]:
        """Yields, for each choice of exponents, its families. `values` gives the old variables."""

        def whole(own: Mapping[str, Node]) -> Family:
            return {name: _tidy(substituted(formula, own)) for name, formula in values.items()}

        for exponents in self._exponents(goal):
            yield map(whole, _with_factors(exponents, goal.numbers))

    def _exponents(self, goal: Goal) -> Iterator[Exponents]:
        magnitudes, names, unknowns = (own := Magnitudes(goal)), list(goal.numbers), []
        conditions = own.fails(goal)
        for name in names:
            size, a, b, sign = own.size(Variable(name)), own.new("Int"), own.new("Int"), own.new()
            own.state(f"(= {size.exponent} (to_real (+ (* {_SCALE} {a}) {b})))")
            own.state(f"(= {sign} {size.sign})")
            unknowns += [sign, a, b]
        for value, logarithm in magnitudes.logarithms:
            distance = f"(ite (> {value.exponent} 0.0) {value.exponent} (- {value.exponent}))"
            is_power = f"(< {real(_SCALE // 10**4)} {distance} {real(_SCALE * 10**4)})"
            own.state(is_power, f"(= {own.size(logarithm).exponent} 1.0)")
        for slack in magnitudes.slacks.values():
            own.state(f"(<= {slack} 10.0)")
        for limits in _LIMITS:
            pairs = zip(unknowns, (1, *limits) * len(names), strict=True)
            within = [f"(<= (- {limit}) {x} {limit})" for x, limit in pairs]
            for _ in range(_AT_A_LIMIT):
                text = own.text(*conditions, *within, logic="QF_LIRA")
                if (reply := self._solvers.z3(text, False, (), unknowns, ways=1)).answer != "sat":
                    break
                values = self._simplest(own, [*conditions, *within], unknowns, reply.values)
                yield dict(zip(names, zip(*[iter(values)] * 3, strict=True), strict=True))
                same = (f"(= {x} {real(n)})" for x, n in zip(unknowns, values, strict=True))
                conditions.append(f"(not {every(*same)})")

    def _simplest(
        self,
        own: Magnitudes,
        conditions: list[str],
        unknowns: list[str],
        values: Sequence[Fraction],
    ) -> list[int]:
        """Keeps as many variables constant as it can."""
        for place in (i for i in range(len(unknowns)) if i % 3):
            wanted = f"(= {unknowns[place]} 0)"
            if Fraction(values[place]):
                text = own.text(*conditions, wanted, logic="QF_LIRA")
                reply = self._solvers.z3(text, False, (), unknowns, ways=1)
                values = reply.values if reply.answer == "sat" else values
            if Fraction(values[place]) == 0:
                conditions.append(wanted)
        return [int(Fraction(each)) for each in values]


def _plain_families(goal: Goal) -> Iterator[Iterator[Family]]:
    """Yields, a few at a time, the simplest families in which each variable is a power of t."""

    def formulas(kind: Real | Integer) -> list[Node]:
        if isinstance(kind, Large):
            texts = ["t", "t^2"]
        elif isinstance(kind, Small):
            texts = ["1/t", "1/t^2"]
        else:
            texts = ["t", "1", "t^2" if isinstance(kind, Integer) else "1/t"]
        if kind.low is None:
            texts.append("-t")
        return [_tidy(written(each, t=T)) for each in texts]

    choices = islice(product(*(enumerate(formulas(x)) for x in goal.numbers.values())), 5000)
    ordered = sorted(choices, key=lambda each: sum(rank for rank, _ in each))[:_MOST_PLAIN]
    families = [{n: x for n, (_, x) in zip(goal.numbers, each, strict=True)} for each in ordered]
    for start in range(0, len(families), _PLAIN_AT_A_TURN):
        yield filter(grows, families[start : start + _PLAIN_AT_A_TURN])


def _changes(goal: Goal) -> Iterator[tuple[Goal, dict[str, Node]]]:
    """Yields the goal in other variables, with the old ones in terms of those.

    A premise `x == ...` removes x. A difference that may be small becomes a variable of its own.
    """
    values: dict[str, Node] = {name: Variable(name) for name in goal.numbers}
    for place in range(len(goal.given)):
        if isinstance(premise := goal.given[place], Comparison) and premise.sign == "==":
            for name, formula in islice(
                _solved(chained(premise.left, "-", premise.right), goal), 1
            ):
                goal, values = _with(goal, values, name, formula)
    yield goal, values
    (magnitudes := Magnitudes(goal)).fails(goal)
    gap = Variable(goal.new_name("gap"))
    for term in sorted(magnitudes.polynomials, key=lambda each: -len(each.positions)):
        formula = magnitudes.algebra.formula(term)
        if (
            len({x > 0 for _, x in term.monomials()}) == 2
            and variables_in(formula) <= goal.numbers.keys()
        ):
            is_whole = all(isinstance(goal.numbers[x], Integer) for x in variables_in(formula))
            wider = goal.with_variable(gap, Integer(None, None) if is_whole else Real(None, None))
            for name, own in islice(_solved(chained(formula, "-", gap), goal), 1):
                if not (is_whole and len(variables_in(formula)) == 1):
                    yield _with(wider, values, name, own)


def _solved(zero: Node, goal: Goal) -> Iterator[tuple[str, Node]]:
    """Yields each variable in which an equation is linear, with its value. Real ones come first."""
    algebra = Algebra()
    names = sorted(
        variables_in(zero) & goal.numbers.keys(),
        key=lambda x: (isinstance(goal.numbers[x], Integer), x),
    )
    for name in names:
        if len(line := algebra.coefficients(algebra.term(zero), Variable(name))) == 2:
            formula = algebra.formula(-line[0] * line[1] ** -1)
            if name not in variables_in(formula):
                yield name, formula


def _with(
    goal: Goal, values: Mapping[str, Node], name: str, formula: Node
) -> tuple[Goal, dict[str, Node]]:
    given = [*membership(formula, goal.numbers[name], goal)]
    formulas = tuple(plain(substituted(each, {name: formula})) for each in goal.formulas)
    numbers = {each: kind for each, kind in goal.numbers.items() if each != name}
    changed = replace(goal, formulas=formulas, numbers=numbers).assuming(*given)
    return changed, {each: substituted(x, {name: formula}) for each, x in values.items()}


def _with_factors(exponents: Exponents, kinds: Mapping[str, Any]) -> Iterator[dict[str, Node]]:
    def factors(name: str) -> list[int | Fraction]:
        usual: list[int | Fraction] = (
            [1, 2, 3, 10]
            if isinstance(kinds[name], Integer)
            else [1, 2, Fraction(1, 2), Fraction(1, 10)]
        )
        is_constant = exponents[name][1:] == (0, 0)
        return [
            x for x in usual if not is_constant or kinds[name].admits(x * exponents[name][0], {})
        ] or [1]

    choices = islice(product(*(list(enumerate(factors(name))) for name in exponents)), 5000)
    for chosen in sorted(choices, key=lambda each: sum(rank for rank, _ in each))[:_MOST_FACTORS]:
        family = {}
        for (name, (sign, a, b)), (_, factor) in zip(exponents.items(), chosen, strict=True):
            formula = _tidy(written(f"c*t^({a})*log(t)^({b})", c=number(sign * factor), t=T))
            is_rounded = isinstance(kinds[name], Integer) and b
            family[name] = applied("ceil", formula) if is_rounded else formula
        yield family


def _tidy(formula: Node) -> Node:
    return Algebra().simplified(formula)
