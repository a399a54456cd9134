"""The engines for a claim with an order of growth, or with a variable that is large or small.

Such a claim allows any constant and any threshold, so one case seldom refutes it. Its explicit
form has numbers for both, and is an ordinary claim.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Order
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.growth.magnitudes import Magnitudes
from margincheck.checks.kernel.solvers import Solvers
from margincheck.checks.language import existence
from margincheck.checks.language.outcomes import witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.evidence import Piece
from margincheck.checks.model.result import PASSES, Witness
from margincheck.checks.orders import every_value, families
from margincheck.checks.orders.pushing import closing_in
from margincheck.checks.orders.ratios import THRESHOLD, Ratios, explicit
from margincheck.checks.orders.refuting import (
    ANY_CONSTANT,
    NegativeBound,
    family_against,
    has_limits,
    negative_bound,
)
from margincheck.checks.proving.lines import reasons_by_orders
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.search.short_hunt import short_budget
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.inquiry import Examine, Inquiry

_PUSHING = 0.5  # of the time that is left, for following one case outwards
_SECONDS_FOR_A_FAMILY = 2.0  # in the short hunt
_DRAWN_CASES = 12  # in the short hunt, since few of the usual corner cases lie past a threshold
_ALONG = "it fails along this family, as t grows"
_UNCONFIRMED = "it seems to fail along this family, as t grows, but that could not be confirmed"
_AT_ZERO = "its bound is 0 here, so no constant will do; is a variable meant to be `large`?"
_AGAINST_A_PROOF = "the prover has a proof, but the largest ratio grows like a power"
_NO_CASE = "the prover rules out a counterexample, but no case was found that meets the premises"


def family(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Searches for a family of cases along which the claim fails."""
    with suppress(NoMethod):
        failure, suspect = family_against(inquiry.claim, budget.deadline)
        if failure:
            yield evidence.Counterexample(failure, _about_family(inquiry.claim, failure))
        elif suspect:
            # No search of cases outweighs this, since the family fails beyond all of them.
            yield evidence.Doubt(_UNCONFIRMED)
            yield evidence.Suspect(suspect)


def _about_family(claim: Claim, failure: Witness) -> str:
    if any(side.value == "0" for side in failure.comparisons[0].sides):
        return _AT_ZERO
    return _ALONG if families.grows(families.read(failure.case, goals_of(claim)[-1])) else ""


def family_for_any_value(
    names: Sequence[str], inquiry: Inquiry[Claim], budget: Budget
) -> Iterator[Piece]:
    """Searches for a family that refutes an ordinary claim at each positive value of a constant."""
    claim = inquiry.claim
    for name in names:
        if claim.constants[name] <= 0:
            continue
        if found := every_value.family_against(
            existence.for_some_value(claim, name), budget.deadline
        ):
            note = f"no positive value of {name} will do"
            if known := inquiry.found.latest(evidence.Counterexample):
                yield replace(known, note=note)
            else:
                yield evidence.Counterexample(found.witness, f"{note}: {_ALONG}")
            return


def meeting_the_premises(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Finds out whether some case meets the premises, and gives the conclusion a value."""
    claim, then = inquiry.claim, inquiry.claim.conclusion
    if _have_no_solution(claim, budget):
        yield evidence.Vacuous("no case can meet the premises, from some point on")
        return
    if isinstance(then, Order):
        has_value = written("a > b or 1 > 0", a=then.left, b=then.right)
    else:
        has_value = written("c or 1 > 0", c=then)
    for threshold in (THRESHOLD, 1):
        own = explicit(variant(claim, conclusion=has_value), 1, ANY_CONSTANT, threshold)
        search = Investigation(own, replace(QUICK.budget, deadline=budget.deadline), inquiry.seed)
        search.until_a_case()
        if search.tally.cases:
            yield evidence.Satisfiable()
            return
    yield evidence.Doubt(_NO_CASE)


def _have_no_solution(claim: Claim, budget: Budget) -> bool:
    """Whether no signs and exponents of the numbers meet the premises."""
    try:
        goal = goals_of(claim)[-1]
        magnitudes = Magnitudes(goal)
        premises = magnitudes.fails(goal)[:-1]
        _, reply = next(Solvers(budget.deadline).linear(magnitudes.text(*premises)))
    except NoMethod:
        return False
    return reply.answer == "unsat"


def short_hunt(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Looks for what can contradict a proof: a bound of 0, a steep ratio, or a family."""
    claim = inquiry.claim
    short = replace(short_budget(explicit(claim, 1), budget), cases=_DRAWN_CASES)
    hunt = _hunt_of_an_order if isinstance(claim.conclusion, Order) else _hunt_of_a_condition
    found = list(hunt(inquiry, short))
    yield from found
    if any(isinstance(piece, evidence.Counterexample) for piece in found):
        return
    with suppress(NoMethod, NegativeBound):
        if failure := family_against(claim, short.within(_SECONDS_FOR_A_FAMILY).deadline).failure:
            yield evidence.Counterexample(failure)


def _hunt_of_an_order(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    claim, ratios = inquiry.claim, Ratios(inquiry.claim, inquiry.seed)
    ratios.measure(budget)
    if ratios.last is not None and not is_sampled(claim):
        if ratios.without_bound and not has_limits(claim):
            yield evidence.Counterexample(witness(explicit(claim, 1), ratios.without_bound))
            return
        if ratios.is_steep_so_far:
            ratios.measure(replace(budget, searched=QUICK.budget.searched))
        if growth := ratios.steep_growth(budget):
            yield evidence.Objection(f"{_AGAINST_A_PROOF}: {growth}")
            yield evidence.Suspect(ratios.shown(is_bare=True))
    yield _with_the_first_case(ratios.coverage)


def _hunt_of_a_condition(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """A proof that does not reason by orders speaks of every case, so one case can refute it."""
    proved = inquiry.found.latest(evidence.Proved)
    tree = proved.proof.tree if proved else None
    has_threshold = not tree or reasons_by_orders(tree)
    own = explicit(inquiry.claim, 1, threshold=THRESHOLD if has_threshold else 1)
    search = Investigation(own, budget, inquiry.seed)
    if search.refute() and not (has_threshold or is_sampled(inquiry.claim)):
        yield evidence.Counterexample(search.simplified_failure())
        return
    tally = search.tally
    yield _with_the_first_case(
        evidence.Coverage(tally.cases, tally.nontrivial, searched=search.searched)
    )


def _with_the_first_case(coverage: evidence.Coverage) -> evidence.Coverage:
    """Counts the case that showed that the premises can be met, if the hunt found no other."""
    return replace(coverage, cases=max(coverage.cases, 1))


def past_a_threshold(examine: Examine, inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Searches the explicit form of a condition that is only said to hold from some point on."""
    claim = inquiry.claim
    own = inquiry.about(explicit(claim, 1), replace(inquiry.profile, budget=budget))
    examine(own)
    if counterexample := own.found.latest(evidence.Counterexample):
        yield evidence.Doubt("a case fails, but no family was found along which it goes on failing")
        yield evidence.Suspect(counterexample.failure)
        return
    yield from own.found.every(evidence.Coverage)
    closest = own.found.latest(evidence.Closest)
    if closest and closest.witness and not is_sampled(claim):
        case = claim.over.read(closest.witness.case, claim.variable_names)
        if growth := closing_in(claim, explicit(claim, 1), case, budget.share(_PUSHING)):
            yield evidence.Doubt(f"the ratio of its sides is still growing: {growth}")
            yield evidence.Suspect(closest.witness)
            return
    yield from own.found.every(evidence.Closest)
    note = f"it was searched with {THRESHOLD} for large, and 4 for a premise's constant"
    yield from _as_a_search(own, note)


def largest_ratio(
    examine: Examine, ratios: Ratios, inquiry: Inquiry[Claim], budget: Budget
) -> Iterator[Piece]:
    """What the ratios that were measured say of an order."""
    claim, largest = inquiry.claim, ratios.largest
    if ratios.without_bound:
        shown = witness(explicit(claim, 1), ratios.without_bound)
        if has_limits(claim):
            yield evidence.Doubt("its bound is not positive on this case")
            yield evidence.Suspect(shown)
        elif ratios.is_negative:
            raise negative_bound(claim, shown)
        else:
            yield evidence.Counterexample(shown, _AT_ZERO)
        return
    if largest is None or ratios.last is None:
        yield evidence.Doubt("no case met the premises and gave its bound a value above 0")
        return
    yield (measured := ratios.coverage)
    if growth := ratios.growth(budget.share(_PUSHING)):
        yield evidence.Doubt(f"the largest ratio is still growing: {growth}")
        yield evidence.Suspect(ratios.shown(is_bare=True), ratios.is_at_limit)
        return
    # The explicit form, with a constant above every ratio, must pass by the usual rules.
    profile = replace(inquiry.profile, budget=replace(at_most_quick(budget), cases=budget.cases))
    own = inquiry.about(explicit(claim, ratios.constant), profile, ratios.last.tally.holding)
    examine(own)
    if counterexample := own.found.latest(evidence.Counterexample):
        yield evidence.Doubt("the largest ratio is still growing")
        yield evidence.Suspect(counterexample.failure, ratios.is_at_limit)
        return
    for coverage in own.found.every(evidence.Coverage):
        yield replace(coverage, searched=measured.searched + coverage.searched)
    closest = own.found.latest(evidence.Closest) or evidence.Closest(None)
    yield evidence.Closest(ratios.shown(), ratios.is_at_limit, closest.size_limit)
    yield from _as_a_search(own, f"the largest ratio was {largest.ratio:.4g}")


def at_most_quick(budget: Budget) -> Budget:
    """The same limits of time and size, with no more effort than the quick profile's."""
    return replace(
        budget,
        cases=min(budget.cases, QUICK.budget.cases),
        searched=min(budget.searched, QUICK.budget.searched),
        tries_methods=False,
    )


def _as_a_search(own: Inquiry[Claim], note: str) -> Iterator[Piece]:
    """Even a proof of the explicit form counts only as a search of the claim itself."""
    result = decide(own.claim, own.found)
    if result.verdict in PASSES:
        yield evidence.Survived(note)
    else:
        yield evidence.Doubt(result.note, may_be_false=result.is_doubted)
        yield from own.found.every(evidence.Suspect)
