"""The short hunt that a proved claim meets, if it has an order or a large or small variable.

Such a claim allows any constant and any threshold, so few cases can contradict its proof.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from margincheck.checks.formula.tree import Order
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.language.outcomes import witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Witness
from margincheck.checks.orders.ratios import THRESHOLD, Ratios, explicit
from margincheck.checks.orders.refuting import NegativeBound, family_against, has_limits
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.verdicts.short_hunt import short_budget

AGAINST_A_PROOF = "the prover has a proof, but the largest ratio grows like a power"
_SECONDS_FOR_A_FAMILY = 2.0
_DRAWN_CASES = 12  # since few of the usual corner cases lie past a threshold


@dataclass(frozen=True)
class Hunted:
    """`counts` are a result's fields. A `failure` refutes the claim.

    `growth` describes a ratio that rises too steeply to have a bound, and `suspect` shows where.
    """

    counts: dict[str, Any] = field(default_factory=dict)
    failure: Witness | None = None
    growth: str = ""
    suspect: Witness | None = None


def hunted(claim: Claim, whole: Budget, seed: int, *, has_threshold: bool = True) -> Hunted:
    """Unless the proof `has_threshold`, it speaks of every case, and not only of those far out."""
    budget = replace(short_budget(explicit(claim, 1), whole), cases=_DRAWN_CASES)
    if isinstance(claim.conclusion, Order):
        found = _of_an_order(claim, budget, seed)
    else:
        found = _of_a_condition(claim, budget, seed, has_threshold)
    if not found.failure:
        deadline = min(budget.deadline, time.monotonic() + _SECONDS_FOR_A_FAMILY)
        with suppress(NoMethod, NegativeBound):
            return replace(found, failure=family_against(claim, deadline).failure)
    return found


def _of_an_order(claim: Claim, budget: Budget, seed: int) -> Hunted:
    ratios = Ratios(claim, seed, Investigation)
    ratios.measure(budget)
    if ratios.last is None:
        return Hunted()
    if is_sampled(claim):
        return Hunted(ratios.counts)
    if ratios.without_bound and not has_limits(claim):
        return Hunted(ratios.counts, witness(explicit(claim, 1), ratios.without_bound))
    if ratios.is_steep_so_far:
        ratios.measure(replace(budget, searched=QUICK.budget.searched))
    if growth := ratios.steep_growth(budget):
        return Hunted(ratios.counts, growth=growth, suspect=ratios.shown(is_bare=True))
    return Hunted(ratios.counts)


def _of_a_condition(claim: Claim, budget: Budget, seed: int, has_threshold: bool) -> Hunted:
    own = explicit(claim, 1, threshold=THRESHOLD if has_threshold else 1)
    search = Investigation(own, budget, seed)
    is_refuted = search.refute() and not (has_threshold or is_sampled(claim))
    tally = search.tally
    counts = {"cases": tally.cases, "nontrivial": tally.nontrivial, "searched": search.searched}
    return Hunted(counts, search.simplified_failure() if is_refuted else None)
