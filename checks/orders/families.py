"""Checks that a family refutes a claim: each variable is a formula in t, and t grows."""

import math
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from margincheck.checks import kinds
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Logic,
    Node,
    Order,
    Variable,
    distinct_parts,
    name_of,
    substituted,
    variables_in,
)
from margincheck.checks.model.result import Comparison, Side, Witness
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.proving.algebra import is_function_of_numbers
from margincheck.checks.proving.checking.lemmas import membership
from margincheck.checks.proving.checking.magnitudes import ways_to_fail
from margincheck.checks.proving.goal import Goal
from margincheck.checks.proving.plain import Holds, opposite, plain, written
from margincheck.checks.proving.solvers import Solvers
from margincheck.checks.proving.terms import NoMethod
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.errors import InvalidInput, Undecided

T = Variable("t")
Family = Mapping[str, Node]
# The values of t, as powers of 10, at which balls must bear a family out. A long sum or an
# exponential can only be computed at the last of these.
_POWERS = (100, 1000), (6, 12), (2, 3), (1, 2)
_MOST_PARTS_OF_A_LIMIT = 60
_WITHOUT_LIMITS = {"floor", "ceil", "min", "max", "%", "sign", "sin", "cos"}


def read(typed: Mapping[str, Any], goal: Goal) -> Family:
    if missing := goal.numbers.keys() - typed.keys():
        raise InvalidInput(f"its family has no formula for {min(missing)}")
    family = {name: plain(written(str(typed[name]), t=T)) for name in goal.numbers}
    if any(each.is_condition for each in family.values()):
        raise InvalidInput("its family must give a number for each variable")
    return family


def refutation(goal: Goal, family: Family, deadline: float = math.inf) -> Witness | None:
    """What shows that the goal fails along the family, if balls and symbols both say so."""
    *premises, conclusion = (plain(substituted(each, family)) for each in goal.formulas)
    premises += [x for n, kind in goal.numbers.items() for x in membership(family[n], kind, goal)]
    if goal.arrays or goal.array or (sides := _in_balls(premises, conclusion)) is None:
        return None
    if not _eventually(Logic("and", tuple(premises)), deadline):
        return None
    if not (_eventually(opposite(conclusion), deadline) or _has_no_limit(conclusion)):
        return None
    case = {name: text(formula) for name, formula in family.items()}
    return Witness(case, -1.0, (Comparison(text(goal.then), False, sides),))


def grows(family: Family) -> bool:
    return bool(variables_in(*family.values()))


def _eventually(condition: Node, deadline: float) -> bool:
    """Whether it holds from some t on, by the signs and exponents of its parts."""
    goal = Goal((Holds(condition),), {T.name: kinds.Large(1, None)}, {}, {T.name: T})
    with suppress(NoMethod):
        replies = Solvers(deadline).linear(ways_to_fail(goal))
        return all(reply.answer == "unsat" for _, reply in replies)
    return False


def _has_no_limit(order: Node) -> bool:
    """Whether SymPy finds a ratio's limit infinite. It sees what is left where terms cancel."""
    if not isinstance(order, Order) or order.is_tilde:
        return False
    parts = list(distinct_parts(order.left, order.right))
    is_smooth = all(
        not x.children or (is_function_of_numbers(x) and name_of(x) not in _WITHOUT_LIMITS)
        for x in parts
    )
    if not is_smooth or len(parts) > _MOST_PARTS_OF_A_LIMIT:
        return False
    import sympy

    t = sympy.Symbol("t", positive=True)
    names = {
        "t": t,
        "e": sympy.E,
        "binom": sympy.binomial,
        "Phi": lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
    }
    for small, large in order.bounds:
        # The text is our own printing of a formula in t alone.
        ratio = sympy.sympify(f"({text(small)})/({text(large)})", names, rational=True)
        with suppress(NotImplementedError, ValueError, sympy.PoleError):
            if sympy.limit(ratio, t, sympy.oo) in (sympy.oo, -sympy.oo):
                return True
    return False


def _in_balls(premises: list[Node], conclusion: Node) -> tuple[Side, ...] | None:
    """The values at two large t, if the premises hold there and the conclusion's ratio grows."""
    ordinary = [x for x in premises if not any(isinstance(y, Order) for y in distinct_parts(x))]
    for powers in _POWERS:
        with suppress(Undecided, OverflowError):
            try:
                at = [Evaluation({T.name: 10**power}) for power in powers]
                if not at[-1].every(ordinary).holds:
                    return None
                if not isinstance(conclusion, Order):
                    return None if at[-1].truth(conclusion).holds else ()
                found = (_ratios(at, *pair, powers) for pair in conclusion.bounds)
                return next(filter(None, found), None)
            except Undefined:
                return None
    return None


def _ratios(at: list[Evaluation], small: Node, large: Node, powers: Any) -> tuple[Side, ...]:
    a, b = at[-1].value(small), at[-1].value(large)
    if isinstance(a, float) or isinstance(b, float) or b < 0:
        return ()
    if b == 0:
        values = exact_numbers.describe(a), "0"
        return tuple(map(Side, ("the bounded side", "its bound"), values)) * (a != 0)
    first, last = (each.value(written("abs(a)/b", a=small, b=large)) for each in at)
    if not last > first * Fraction(101, 100):
        return ()
    shown = (algebraic.accurate_ball(x).str(4, radius=False) for x in (first, last))
    return tuple(
        Side(f"the ratio at t = 10^{n}", f"{x}...") for n, x in zip(powers, shown, strict=True)
    )
