"""What refutes a claim with an order of growth: a family, or a case whose bound is 0."""

from contextlib import suppress
from typing import NamedTuple

from margincheck.checks import kinds
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Logic, Order
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.language.outcomes import Status, decide, witness
from margincheck.checks.model import wording
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.result import ShownCase, Witness
from margincheck.checks.orders import families
from margincheck.checks.orders.family_search import FamilySearch
from margincheck.checks.orders.ratios import explicit
from margincheck.theory.errors import InvalidInput

ANY_CONSTANT = 10**6  # for an order in a premise, where only some case is wanted


class NegativeBound(InvalidInput):
    """An order's bound can be negative, so the statement cannot be what was meant."""

    shown: Witness  # the case or the family on which it is


class Against(NamedTuple):
    """A family that refutes a claim, or else one that may well do so and was not confirmed."""

    failure: Witness | None
    suspect: Witness | None = None


def family_against(claim: Claim, deadline: float) -> Against:
    """Searches for a family. It raises NegativeBound if one makes the claim's bound negative."""
    goals = [goal := goals_of(claim)[-1]]
    if isinstance(order := goal.then, Order):
        for _, large in order.bounds:
            if found := FamilySearch(goal.asking(written("b >= 0", b=large)), deadline).refuting():
                raise negative_bound(claim, found)
        # A ratio that grows says more than a bound that is 0.
        goals.insert(0, goal.assuming(*(written("b > 0", b=large) for _, large in order.bounds)))
    suspect = None
    for each in goals:
        search = FamilySearch(each, deadline)
        if found := search.refuting():
            return Against(found)
        suspect = suspect or search.suspect
    return Against(None, suspect)


def replayed(claim: Claim, saved: ShownCase, deadline: float) -> Witness | None:
    """What shows that a saved family, or a case whose bound is 0, refutes the claim."""
    if not claim.over.arrays:
        with suppress(NoMethod):
            goal = goals_of(claim)[-1]
            return families.refutation(goal, families.read(saved, goal), deadline)
    if has_limits(claim) or not isinstance(order := claim.conclusion, Order):
        return None
    case, own = claim.over.read(saved, claim.variable_names), explicit(claim, 1, ANY_CONSTANT)
    has_bounds = (written("b != 0 and abs(a) < oo or a == 0", a=a, b=b) for a, b in order.bounds)
    is_failing = (
        decide(variant(own, conclusion=Logic("and", tuple(has_bounds))), case).status
        is Status.FAILS
    )
    return witness(own, case) if is_failing and not claim.over.misfit(case) else None


def has_limits(claim: Claim) -> bool:
    return any(isinstance(x, kinds.Large | kinds.Small) for x in claim.over.variables.values())


def negative_bound(claim: Claim, shown: Witness) -> NegativeBound:
    case = "; ".join(line.strip() for line in wording.case_lines(shown.case))
    error = NegativeBound(
        f"the bound in {text(claim.conclusion)} is negative for {case[:200]}; write abs(...), add a"
        " premise, or declare a variable `large` or `small`"
    )
    error.shown = shown
    return error
