"""Which engines work on a claim, in which order, and with what share of its time."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from margincheck.checks.formula.tree import Order
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.library import is_a_fact
from margincheck.checks.language.existence import earlier_than_all, has_later_variables
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.orders.ratios import Ratios, round_up
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.verdicts.engines import (
    cases,
    existence,
    orders,
    prover,
    sampler,
    steps,
    study,
    witnesses,
)
from margincheck.checks.verdicts.engines.empty_bounds import empty_bounds
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.checks.verdicts.turns import search_and_prove

# The shares of the engines for an order, each of the time that is left when it begins.
_EXPONENTS, _FAMILIES, _FIRST_RATIOS, _CONSTANTS, _RATIOS, _PREMISES = 0.3, 0.4, 0.3, 0.5, 0.7, 0.9
_ONE_CASE, _EVERY_VALUE, _FAR_OUT = 0.1, 0.35, 0.3  # the same, for a constant that exists
_PROOF_OF_A_SAMPLED = 0.4
_SECONDS_AFTER_A_PROOF = 2.0


def examine_study(inquiry: Inquiry[StatisticalClaim]) -> None:
    inquiry.consult(study.trials)
    if inquiry.found.has(evidence.Survived):
        inquiry.consult(study.deduction)


def examine_claim(inquiry: Inquiry[Claim]) -> None:
    """Gathers the evidence on all of a claim: its lemmas, its steps and its statement."""
    # These come first, since the search may take all the time that is left.
    inquiry.consult(empty_bounds)
    inquiry.consult(prover.lemmas)
    try:
        inquiry.consult(prover.shipped)
    except AuditFailed:
        if _fails_in_our_own_code(inquiry):
            return
        raise
    inquiry.consult(partial(steps.in_order, examine_statement))
    examine_statement(inquiry)
    inquiry.consult(partial(steps.on_the_counterexample, examine_statement))
    if inquiry.found.has(evidence.Survived):
        inquiry.consult(study.deduction)


def _fails_in_our_own_code(inquiry: Inquiry[Claim]) -> bool:
    """Searches for a counterexample, after the audit has rejected a shipped proof.

    The audit computes the claim's quantities with the code in theory/, so the fault may lie there.
    """
    claim = inquiry.claim
    if not claim.definitions or claim.is_asymptotic or is_sampled(claim):
        return False
    inquiry.found.add(evidence.ShippedProof())
    inquiry.consult(cases.search)
    inquiry.consult(cases.tallied)
    return inquiry.found.has(evidence.Counterexample)


def examine_statement(inquiry: Inquiry[Claim]) -> None:
    """Gathers the evidence on whether the premises imply the conclusion."""
    if inquiry.claim.existing:
        _examine_existence(inquiry)
    elif inquiry.claim.is_asymptotic:
        _examine_asymptotic(inquiry)
    elif is_sampled(inquiry.claim):
        _examine_sampled(inquiry)
    else:
        search_and_prove(inquiry)
        inquiry.consult(cases.tallied)
        if inquiry.found.has(evidence.Survived) and not inquiry.found.has(evidence.Proved):
            inquiry.consult(prover.own_argument)


def _examine_sampled(inquiry: Inquiry[Claim]) -> None:
    """A proof never excuses the tests, but it makes them short."""
    budget = inquiry.profile.budget
    if (inquiry.asks_for_a_proof or budget.tries_methods) and not is_a_fact(inquiry.claim):
        inquiry.consult(prover.by_methods, budget.share(_PROOF_OF_A_SAMPLED))
    if inquiry.found.has(evidence.Proved) and budget.stops_at_proof:
        budget = budget.within(min(_SECONDS_AFTER_A_PROOF, budget.seconds_left))
    inquiry.consult(sampler.tests, budget)


def _examine_existence(inquiry: Inquiry[Claim]) -> None:
    claim, budget = inquiry.claim, inquiry.profile.budget
    wants_a_proof = inquiry.asks_for_a_proof or budget.tries_methods
    if wants_a_proof and earlier_than_all(claim) and not claim.is_asymptotic:
        inquiry.consult(partial(witnesses.by_a_formula, examine_statement))
        if inquiry.found.has(evidence.Proved):
            return
    if not (has_later_variables(claim) or claim.is_asymptotic or is_sampled(claim)):
        inquiry.consult(partial(existence.case_by_case, examine_statement))
        return
    for engine, share in (
        (existence.one_case, _ONE_CASE),
        (existence.family, _EVERY_VALUE),
        (existence.family_far_out, _FAR_OUT),
    ):
        inquiry.consult(engine, budget.share(share))
        if inquiry.found.has(evidence.Counterexample):
            return
    inquiry.consult(partial(existence.values, examine_statement))


def _examine_asymptotic(inquiry: Inquiry[Claim]) -> None:
    budget = inquiry.profile.budget
    if _proves(inquiry, (), budget.share(_EXPONENTS)):
        return
    inquiry.consult(orders.family, budget.share(_FAMILIES))
    if inquiry.found.has(evidence.Counterexample):
        return
    tries_methods = inquiry.asks_for_a_proof or budget.tries_methods
    if isinstance(inquiry.claim.conclusion, Order):
        _examine_ratios(inquiry, tries_methods=tries_methods)
    elif not (tries_methods and _proves(inquiry, [Fraction(1)], budget.share(_CONSTANTS))):
        inquiry.consult(partial(orders.past_a_threshold, examine_statement))


def _examine_ratios(inquiry: Inquiry[Claim], *, tries_methods: bool) -> None:
    """Measures an order's ratio, and tries to prove it with a constant just above that."""
    budget, is_exact = inquiry.profile.budget, not is_sampled(inquiry.claim)
    ratios = Ratios(inquiry.claim, inquiry.seed, _searched_with_the_solver)
    ratios.measure(orders.at_most_quick(budget).share(_FIRST_RATIOS))
    # No constant near the largest ratio will do if that still rises steeply at the last size.
    is_rising = ratios.is_unbounded or (ratios.is_steep_so_far and ratios.is_at_limit)
    if tries_methods and is_exact and ratios.largest and not (ratios.without_bound or is_rising):
        ratio = ratios.largest.ratio
        constants = round_up(ratio), Fraction(2 ** int(4 * ratio).bit_length())
        if _proves(inquiry, constants, budget.share(_CONSTANTS)):
            return
    if is_exact and budget.searched > QUICK.budget.searched:
        ratios.measure(replace(budget, tries_methods=False).share(_RATIOS))
    inquiry.consult(partial(orders.largest_ratio, examine_statement, ratios))


def _proves(inquiry: Inquiry[Claim], constants: Sequence[Fraction], budget: Budget) -> bool:
    """Tries the prover on an asymptotic claim, and puts a proof to the test."""
    inquiry.consult(partial(prover.with_constants, constants), budget)
    if not inquiry.found.has(evidence.Proved):
        return False
    inquiry.consult(orders.meeting_the_premises, inquiry.profile.budget.share(_PREMISES))
    if inquiry.found.has(evidence.Satisfiable):
        inquiry.consult(orders.short_hunt)
    return True


def _searched_with_the_solver(
    claim: Claim, budget: Budget, seed: int, first: Sequence[Case]
) -> Investigation:
    inquiry = Inquiry(claim, replace(QUICK, budget=budget), seed, first)
    search_and_prove(inquiry)
    return inquiry.search
