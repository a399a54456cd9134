"""A family of cases that defeats every value of a claim's constants.

The variables on which a constant may depend stay fixed. For each value, the claim then fails from
some t on.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from margincheck.checks import kinds
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Logic,
    Node,
    Order,
    Variable,
    conjuncts,
    number,
    variables_in,
)
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kernel.goal import Goal, goals_of
from margincheck.checks.kernel.growth.algebra import Algebra
from margincheck.checks.kernel.plain import Holds, opposite, plain
from margincheck.checks.kernel.rules.lemmas import membership
from margincheck.checks.language import existence
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Comparison, ShownCase, Witness
from margincheck.checks.orders import families, least_tails
from margincheck.checks.orders.families import Family, FamilyCheck, T
from margincheck.checks.orders.family_search import FamilySearch
from margincheck.checks.proving.reading import gap_of
from margincheck.theory.errors import InvalidInput

_TRIED_IN_BALLS = [Fraction(each) for each in ("1", "1/2", "2", "1/10", "10")]
_TURNS_AT_A_SETTING = 6


class Defeat(NamedTuple):
    """`basis` says what it rests on, beyond arithmetic."""

    witness: Witness
    basis: str = ""


class _Attempt(NamedTuple):
    """A goal that no constant appears in, or that has each as a variable of bounded size."""

    goal: Goal
    check: FamilyCheck
    basis: str = ""


def family_against(claim: Claim, deadline: float) -> Defeat | None:
    return next(filter(None, _search(claim, deadline)), None)


def family_at_one_of(settings: Sequence[Case], claim: Claim, deadline: float) -> Defeat | None:
    """A family in which the earlier variables have one of these settings.

    With numbers in their place, an exponent such as p - 1/20 has a sign that the search can read.
    """
    searches = [_search_at(setting, claim, deadline) for setting in settings]
    turns = islice(_in_turns(searches), _TURNS_AT_A_SETTING * len(settings))
    return next(filter(None, turns), None)


def _search(claim: Claim, deadline: float) -> Iterator[Defeat | None]:
    """Each way to look has a turn, a few families at a time."""

    def turns(attempt: _Attempt) -> Iterator[Defeat | None]:
        for found in FamilySearch(attempt.goal, deadline, attempt.check).turns():
            yield Defeat(_as_stated(found, claim), attempt.basis) if found else None

    return _in_turns(map(turns, _attempts(claim, deadline)))


def _search_at(setting: Case, claim: Claim, deadline: float) -> Iterator[Defeat | None]:
    """What it finds is confirmed on the claim as stated, just as a saved family is."""
    if time.monotonic() > deadline:
        return
    fixed = {name: str(value) for name, value in setting.items()}
    for found in _search(existence.at_setting(claim, setting), deadline):
        whole = found and replayed(claim, {**fixed, **found.witness.case}, deadline)
        yield Defeat(whole, found.basis) if found and whole else None


def _in_turns(searches: Iterable[Iterator[Defeat | None]]) -> Iterator[Defeat | None]:
    waiting = deque(searches)
    while waiting:
        for found in islice(search := waiting.popleft(), 1):
            yield found
            waiting.append(search)


def replayed(claim: Claim, saved: ShownCase, deadline: float) -> Witness | None:
    for goal, check, _ in _attempts(claim, deadline):
        with suppress(NoMethod, InvalidInput):
            family = families.read({**saved, **dict.fromkeys(claim.existing, "1")}, goal)
            if found := check.refutation(family):
                return _as_stated(found, claim)
    return None


def _as_stated(found: Witness, claim: Claim) -> Witness:
    case = {name: value for name, value in found.case.items() if name not in claim.existing}
    shown = replace(found.comparisons[0], relation=text(claim.conclusion, claim.constants))
    return Witness(case, found.slack, (shown,))


def _attempts(claim: Claim, deadline: float) -> Iterator[_Attempt]:
    if claim.over.arrays or not claim.existing:
        return
    fixed = existence.earlier_than_some(claim)
    for own, basis in [(claim, ""), *least_tails.stand_ins(claim)]:
        with suppress(NoMethod):
            for goal in _as_orders(own):
                goal = goal.assuming(*_of_bounded_size(goal, fixed))
                yield _Attempt(goal, _WithFixed(goal, deadline, fixed), basis)
        with suppress(NoMethod):
            if T.name in claim.existing:
                raise NoMethod("a constant has the name of the family's own variable")
            goal = goals_of(existence.as_variables(own))[-1]
            limits = [x for x in conjuncts(*own.premises) if existence.limits_a_constant(x, own)]
            check = _ForEveryValue(goal, deadline, fixed, list(claim.existing), limits)
            goal = goal.assuming(*_of_bounded_size(goal, fixed))
            for far in _far_values(goal, list(claim.existing)):
                yield _Attempt(goal.assuming(*far), check, basis)


def _far_values(goal: Goal, constants: Sequence[str]) -> Iterator[list[Node]]:
    """A family that defeats huge or tiny constants defeats fixed ones with room to spare."""
    yield list(_of_bounded_size(goal, constants))
    words = [("O", "Omega")[: 2 if goal.numbers[x] == kinds.Real() else 1] for x in constants]
    for chosen in product(*words):
        pairs = zip(constants, chosen, strict=True)
        yield [opposite(Order(Variable(name), word, number(1))) for name, word in pairs]


def _of_bounded_size(goal: Goal, names: Sequence[str]) -> Iterator[Node]:
    for name in (each for each in names if each in goal.numbers):
        is_positive = goal.numbers[name].low is not None
        yield Order(Variable(name), "Theta" if is_positive else "O", number(1))


def _as_orders(claim: Claim) -> Iterator[Goal]:
    """Where it says offset + c·slope ≥ 0 of one c > 0, that c is either too small or too large."""
    (name, (kind, _)), *others = claim.existing.items()
    values = {each: number(value) for each, value in claim.constants.items()}
    gap, algebra = gap_of(plain(substituted(claim.conclusion, values))), Algebra()
    if gap is None or others or kind.low is None or name in variables_in(*claim.premises):
        return
    line = algebra.coefficients(term := algebra.term(gap), Variable(name))
    rest = [algebra.formula(each * Term(term.below) ** -1) for each in line]
    if len(rest) != 2 or name in variables_in(*rest):
        return
    for form in ("max(-a, 0) == O(b)", "max(-b, 0) == O(a)"):
        order = written(form, a=rest[0], b=rest[1])
        goal = goals_of(variant(claim, conclusion=order, steps=(), using=()))[-1]
        yield goal.assuming(written("b >= 0", b=goal.then.children[1]))


class _WithFixed(FamilyCheck):
    """A family in which the `fixed` variables do not move."""

    def __init__(self, goal: Goal, deadline: float, fixed: Sequence[str]) -> None:
        super().__init__(goal, deadline)
        self._fixed = fixed

    def refutation(self, family: Family) -> Witness | None:
        if families.grows({name: x for name, x in family.items() if name in self._fixed}):
            return None
        return self._with_those_fixed(family)

    def _with_those_fixed(self, family: Family) -> Witness | None:
        return super().refutation(family)


class _ForEveryValue(_WithFixed):
    """Balls must bear it out for one value. Signs and exponents then show it for them all."""

    def __init__(
        self,
        goal: Goal,
        deadline: float,
        fixed: Sequence[str],
        constants: Sequence[str],
        limits: Sequence[Node],
    ) -> None:
        super().__init__(goal, deadline, fixed)
        self._constants, self._limits_of_values = constants, list(conjuncts(*map(plain, limits)))

    def _with_those_fixed(self, family: Family) -> Witness | None:
        goal = self._goal
        own = {name: x for name, x in family.items() if name not in self._constants}
        formulas = [plain(substituted(each, own)) for each in goal.formulas]
        pairs = list(zip(goal.given, formulas, strict=False))
        limits = [x for each, x in pairs if each in self._limits_of_values]
        premises = [x for each, x in pairs if each not in self._limits_of_values]
        premises += [x for name in own for x in membership(own[name], goal.numbers[name], goal)]
        if (seen := self._in_balls(limits, premises, formulas[-1])) is None:
            return None
        numbers = {T.name: kinds.Large(1, None), **{x: goal.numbers[x] for x in self._constants}}
        fails = Holds(Logic("and", (*premises, opposite(formulas[-1]))))
        for_all = Goal((fails,), numbers, {}, {name: Variable(name) for name in numbers})
        for_all = for_all.assuming(*_of_bounded_size(for_all, self._constants), *limits)
        if not families.holds_by_exponents(for_all, self._deadline):
            return None
        case = {name: text(formula) for name, formula in own.items()}
        return Witness(case, -1.0, (Comparison(text(goal.then), False, seen.sides),))

    def _in_balls(
        self, limits: list[Node], premises: list[Node], conclusion: Node
    ) -> families.Seen | None:
        for chosen in product(_TRIED_IN_BALLS, repeat=len(self._constants)):
            values = {name: number(x) for name, x in zip(self._constants, chosen, strict=True)}
            of_kinds = (
                x for n in values for x in membership(values[n], self._goal.numbers[n], self._goal)
            )
            allowed = [*of_kinds, *(substituted(each, values) for each in limits)]
            if families.in_balls(allowed, written("1 > 2"), self._allowance):
                *given, then = (substituted(each, values) for each in (*premises, conclusion))
                seen = families.in_balls(given, then, self._allowance)
                return seen if seen and seen.agree else None
        return None
