"""Checks that a family refutes a claim: each variable is a formula in t, and t grows."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from flint import arb

from margincheck.checks import kinds
from margincheck.checks.formula import tree
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Logic,
    Node,
    Order,
    Variable,
    distinct_parts,
    name_of,
    variables_in,
)
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.magnitudes import ways_to_fail
from margincheck.checks.kernel.plain import Holds, opposite, plain
from margincheck.checks.kernel.rules.lemmas import membership
from margincheck.checks.kernel.solvers import Solvers
from margincheck.checks.model.result import Comparison, Side, Witness
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.orders.limits import Limits
from margincheck.checks.orders.timed import Allowance, TimedEvaluation
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import InvalidInput, Undecided

T = Variable("t")
Family = Mapping[str, Node]
# Balls evaluate a family at two values of t, given here as powers of 10. The first pair that can
# be computed is used: a long sum or an exponential allows only the small ones.
_POWERS = (100, 1000), (6, 12), (2, 3), (1, 2)
# Balls bear out what symbols show if the ratio grows by this factor between the two values.
_GROWING = Fraction(101, 100)
_DIGITS = 4  # of a ratio that is shown
_SUSPICIOUS = 2  # growth by this factor leaves a doubt, even if symbols show nothing
_MOST_UNCONFIRMED = 6  # families that are put to the solvers though balls do not bear them out


class Seen(NamedTuple):
    """What balls show of a family whose premises hold, and whose conclusion has a value."""

    agree: bool  # they agree that the conclusion fails, or will for a larger t
    sides: tuple[Side, ...] = ()
    is_striking: bool = False


def read(typed: Mapping[str, object], goal: Goal) -> Family:
    if missing := goal.numbers.keys() - typed.keys():
        raise InvalidInput(f"its family has no formula for {min(missing)}")
    family = {name: plain(written(str(typed[name]), t=T)) for name in goal.numbers}
    if any(each.is_condition for each in family.values()):
        raise InvalidInput("its family must give a number for each variable")
    return family


def refutation(goal: Goal, family: Family, deadline: float = math.inf) -> Witness | None:
    """What shows that the goal fails along the family, if balls and symbols both say so."""
    return FamilyCheck(goal, deadline).refutation(family)


class FamilyCheck:
    """`suspect` is the first family that only balls, or only symbols, showed to fail."""

    def __init__(self, goal: Goal, deadline: float) -> None:
        self._goal, self._deadline, self._limits = goal, deadline, Limits(deadline)
        self._unconfirmed, self._allowance = 0, Allowance(deadline)
        self.suspect: Witness | None = None

    def refutation(self, family: Family) -> Witness | None:
        goal, deadline = self._goal, self._deadline
        *premises, conclusion = (plain(substituted(each, family)) for each in goal.formulas)
        for name, kind in goal.numbers.items():
            premises += membership(family[name], kind, goal)
        if goal.arrays or goal.array:
            return None
        if not (seen := in_balls(premises, conclusion, self._allowance)):
            return None
        if not seen.agree:
            if self.suspect or not grows(family) or self._unconfirmed >= _MOST_UNCONFIRMED:
                return None
            self._unconfirmed += 1
        fails = _eventually(opposite(conclusion), deadline)
        may_take_a_limit = seen.agree and isinstance(conclusion, Order)
        if not (fails or may_take_a_limit):
            return None
        if not _eventually(Logic("and", tuple(premises)), deadline):
            return None
        if not fails and isinstance(conclusion, Order):
            fails = self._limits.refute(conclusion)
        case = {name: text(formula) for name, formula in family.items()}
        shown = Witness(case, -1.0, (Comparison(text(goal.then), False, seen.sides),))
        if fails and seen.agree:
            return shown
        if fails or seen.is_striking:
            self.suspect = self.suspect or shown
        return None


def grows(family: Family) -> bool:
    return bool(variables_in(*family.values()))


def _eventually(condition: Node, deadline: float) -> bool:
    """Whether it holds from some t on, by the signs and exponents of its parts."""
    goal = Goal((Holds(condition),), {T.name: kinds.Large(1, None)}, {}, {T.name: T})
    return holds_by_exponents(goal, deadline)


def holds_by_exponents(goal: Goal, deadline: float) -> bool:
    if time.monotonic() > deadline:
        return False
    with suppress(NoMethod):
        replies = Solvers(deadline).linear(ways_to_fail(goal))
        return all(reply.answer == "unsat" for _, reply in replies)
    return False


def in_balls(premises: list[Node], conclusion: Node, allowance: Allowance) -> Seen | None:
    """What two large t show, if the premises hold there and the conclusion has a value."""
    ordinary = [x for x in premises if not any(isinstance(y, Order) for y in distinct_parts(x))]
    for powers in _POWERS:
        with suppress(Undecided, OverflowError):
            try:
                at: list[Evaluation] = [
                    TimedEvaluation({T.name: 10**power}, allowance) for power in powers
                ]
                if not at[-1].every(ordinary).holds:
                    return None
                if isinstance(conclusion, Order):
                    found = (_ratios(at, *x, powers, conclusion) for x in conclusion.bounds)
                    return next((each for each in found if each.agree), Seen(False))
                if not at[-1].truth(conclusion).holds:
                    return Seen(True)
                return _nearing_failure(at, conclusion, powers)
            except Undefined:
                return None
    return None


def _ratios(
    at: list[Evaluation], small: Node, large: Node, powers: Sequence[int], order: Order
) -> Seen:
    a, b = at[-1].value(small), at[-1].value(large)
    if isinstance(a, float) or isinstance(b, float) or b < 0:
        return Seen(False)
    if b == 0:
        values = exact_numbers.describe(a), "0"
        return Seen(a != 0, tuple(map(Side, ("the bounded side", "its bound"), values)))
    first, last = (each.value(written("abs(a)/b", a=small, b=large)) for each in at)
    if not last > first * _GROWING:
        return Seen(False)
    is_striking = not order.is_tilde and last > first * _SUSPICIOUS
    digits = (algebraic.leading_digits(each, _DIGITS) for each in (first, last))
    return Seen(True, _sides("the ratio", powers, digits), is_striking)


def _nearing_failure(at: list[Evaluation], conclusion: Node, powers: Sequence[int]) -> Seen:
    """Whether the sides of some comparison are drawing level, though it has not failed yet.

    log(log(t)) passes 50 only at a t that is too long to write.
    """
    for part in distinct_parts(conclusion):
        if isinstance(part, tree.Comparison) and not (part.of_arrays or part.unbound):
            with suppress(Undefined, Undecided):
                first, last = (_balance(each, part) for each in at)
                if last > first:
                    digits = (each.str(_DIGITS, radius=False) for each in (first, last))
                    near, far = _sides("the ratio of its sides", powers, digits)
                    near = Side(f"only for larger t than these; {near.formula}", near.value)
                    return Seen(True, (near, far))
    return Seen(False)


def _balance(at: Evaluation, comparison: tree.Comparison) -> arb:
    """The smaller side over the larger, once each term is on the side where it is positive."""
    above, below = arb(0), arb(0)
    for term in _terms(chained(comparison.left, "-", comparison.right)):
        if isinstance(value := at.value(term), float | Bracket):
            raise Undecided("a term is no finite number")
        ball = algebraic.accurate_ball(value)
        above, below = above + ball.max(0), below + (-ball).max(0)
    return above.min(below) / above.max(below)


def _terms(formula: Node) -> list[Node]:
    if name_of(formula) == "+":
        return [term for each in formula.children for term in _terms(each)]
    if name_of(formula) == "-":
        return [applied("-", term) for term in _terms(formula.children[0])]
    return [formula]


def _sides(name: str, powers: Sequence[int], digits: Iterable[str]) -> tuple[Side, ...]:
    pairs = zip(powers, digits, strict=True)
    return tuple(Side(f"{name} at t = 10^{n}", f"{each}...") for n, each in pairs)
