"""The verdict on a deterministic claim."""

import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from margincheck.checks.kernel.library import is_a_fact
from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.language.sizes import has_continuous_law, is_sampled
from margincheck.checks.language.ties import WithTies
from margincheck.checks.model.claim import Claim, Statement, without_unread
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Evidence, Proof, Result, Verdict, Witness
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.python.float_watch import is_ours
from margincheck.checks.search.hunter import can_hunt, has_numeric_form
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK, Profile
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts import sampled
from margincheck.checks.verdicts.asymptotic import Asymptotic
from margincheck.checks.verdicts.attack import Attack
from margincheck.checks.verdicts.empty_bounds import empty_bounds
from margincheck.checks.verdicts.lemmas import (
    for_a_lemma,
    heeding_lemmas,
    lacks_verdicts,
    lemmas_under,
    verdicts_for,
    with_verdicts,
)
from margincheck.checks.verdicts.proofs import ProofSearch
from margincheck.checks.verdicts.shipped_proofs import shipped
from margincheck.checks.verdicts.stepwise import Stepwise
from margincheck.theory.errors import Undecided

# A search that is expected to succeed stops when it does, so it can afford to go on for longer.
_PERSISTENCE = 10
_SECONDS_BETWEEN_DRAFTS = 0.5
# A textbook fact that is miscopied fails on a small matrix, and an identity ties on each large one.
_LARGEST_OF_A_FACT = 8


def judge(
    claim: Claim,
    profile: Profile,
    seed: int,
    saved: Sequence[Case] = (),
    keep: Callable[[Result], object] | None = None,
    false_alarm: float | None = None,
    known: Proof | None = None,
) -> Result:
    """Searches, and gives the verdict.

    `keep` gets drafts, in case the search is stopped. A `known` proof has passed the checker.
    """
    claim = without_unread(with_lemmas_judged(claim, profile, seed))
    # These come first, since the search may take all the time that is left.
    empty = empty_bounds(claim, profile.budget, seed)
    search = ProofSearch(claim, known or shipped(claim, profile.budget.deadline))
    steps = Stepwise(search, profile, seed, partial(judge, seed=seed, false_alarm=false_alarm))
    steps.take_all()
    result = steps.added_to(_whole(claim, profile, seed, saved, keep, false_alarm, search))
    if result.verdict is Verdict.INCONCLUSIVE and (result.suspect or result.crash):
        result = replace(result, is_doubted=True)
    result = heeding_lemmas(result, claim)
    return result if result.verdict is Verdict.REFUTED else replace(result, empty_bounds=empty)


def with_lemmas_judged(claim: Claim, profile: Profile, seed: int) -> Claim:
    """The claim with the verdict on each of its lemmas, unless a run has given it those.

    A search that goes on until its time is up would leave none for the claim. So the lemmas get
    the quick profile's search, in at most half of the time.
    """
    if not lacks_verdicts(claim):
        return claim
    whole = profile.budget
    budget = replace(QUICK.budget, deadline=whole.deadline, stops_at_proof=whole.stops_at_proof)
    own = replace(QUICK, budget=budget.within((whole.deadline - time.monotonic()) / 2))
    results: dict[Statement, Result] = {}
    for lemma in lemmas_under(claim):
        assert isinstance(lemma, Claim)
        judged = with_verdicts(lemma, verdicts_for(lemma, results))
        results[lemma] = judge(judged, for_a_lemma(own, lemma), seed)
    return with_verdicts(claim, verdicts_for(claim, results))


def _whole(
    claim: Claim,
    profile: Profile,
    seed: int,
    saved: Sequence[Case],
    keep: Callable[[Result], object] | None,
    false_alarm: float | None,
    search: ProofSearch,
) -> Result:
    if claim.is_asymptotic:
        ordinary = partial(judge, seed=seed, false_alarm=false_alarm)
        return Asymptotic(claim, profile, seed, search, ordinary).result()
    if is_sampled(claim):
        return sampled.judge(claim, profile, seed, saved, false_alarm)
    budget = profile.budget
    if claim.group == "paper" and is_a_fact(claim) and not (claim.over.over or budget.max_size):
        budget = replace(budget, max_size=_LARGEST_OF_A_FACT)
    if claim.expected is Verdict.REFUTED:
        budget = replace(budget, searched=budget.searched * _PERSISTENCE)
        if not can_hunt(Tally(claim)):
            budget = replace(budget, cases=budget.cases * _PERSISTENCE)
    investigation = Attack(claim, budget, seed, search)
    tally = investigation.tally
    replayed = investigation.replay(saved)
    if keep:
        tally.on_check = _drafting(investigation, keep)
    if not replayed and investigation.refute():
        investigation.simplify()
    tally.raise_unless_refuted()
    verdict, note = _verdict(investigation, profile, had_saved=bool(saved))
    result = _result(investigation, verdict, note)
    if has_continuous_law(claim) or (claim.chances and claim.expected is Verdict.CONSISTENT):
        result = _as_consistent(result)
    has_closest = tally.closest is not None and verdict is not Verdict.REFUTED
    has_closest &= not claim.over.generator  # an answer is right or wrong, and never close
    is_open = verdict is Verdict.HELD and not investigation.proof
    is_own_search = claim.group == "own" or profile.budget.max_size
    return replace(
        result,
        largest_violation=None
        if tally.worst is None or claim.over.generator
        else witness(claim, tally.worst),
        closest=witness(claim, tally.closest or {}) if has_closest else None,
        suspect=_suspect(tally) if verdict is Verdict.INCONCLUSIVE else None,
        is_doubted=verdict is Verdict.INCONCLUSIVE and investigation.has_unconfirmed_solution,
        replayed=replayed,
        proof=investigation.proof,
        at_limit=is_open and investigation.is_closest_at_limit,
        size_limit=investigation.size_limit if is_open and is_own_search else "",
    )


def _as_consistent(result: Result) -> Result:
    """A pass on a continuous law has one word, whether its tails were sampled or computed."""
    expected = Verdict.CONSISTENT if result.expected is Verdict.HELD else result.expected
    is_pass = result.verdict in (Verdict.HELD, Verdict.PROVED) and result.verdict is not expected
    return replace(
        result, verdict=Verdict.CONSISTENT if is_pass else result.verdict, expected=expected
    )


def _suspect(tally: Tally) -> Witness | None:
    if tally.suspect is None:
        return None
    try:
        return witness(tally.claim, tally.suspect, evaluator=WithTies)
    except (Undefined, Undecided):
        return Witness(tally.domain.as_json(tally.suspect), 0.0, ())


def why_too_weak(tally: Tally, profile: Profile) -> str:
    """Says why the cases are too few for `held`, although none failed. It is empty otherwise."""
    if tally.suspect is not None:
        return "a case fails if two numbers are equal, and they are too close to call"
    if tally.counts[Status.UNDECIDED]:
        # A limit hides a whole region, such as all large sizes, and a counterexample may lie there.
        reason = tally.examples[Status.UNDECIDED][1].reason
        return f"{tally.counts[Status.UNDECIDED]} cases were undecided: {reason}"
    if tally.counts[Status.TOO_CLOSE] > tally.cases:
        return f"most cases were undecided: {tally.examples[Status.TOO_CLOSE][1].reason}"
    if tally.cases and tally.is_exhausted and (tally.claim.proof or not tally.variables):
        return ""
    if tally.cases >= profile.least_cases and tally.nontrivial >= profile.least_nontrivial:
        return ""
    # Each reason why cases were left out comes with how many it accounts for.
    left_out = Counter(tally.passed_over)
    if undefined := tally.examples.get(Status.UNDEFINED):
        left_out[f"it has no value: {undefined[1].reason}"] = tally.counts[Status.UNDEFINED]
    cause = "".join(reason for reason, _ in left_out.most_common(1))
    if cause and not tally.cases:
        return f"no case could be decided: {cause}"
    met = "met the premises" if tally.claim.premises else "were decided"
    return (
        f"{tally.cases} cases {met}, {tally.nontrivial} of them non-trivial;"
        f" `held` needs {profile.least_cases} and {profile.least_nontrivial}"
    ) + f"; others were left out because {cause}" * bool(cause)


def _drafting(investigation: Investigation, keep: Callable[[Result], object]) -> Callable[[], None]:
    due, verdict = 0.0, Verdict.INCONCLUSIVE

    def draft() -> None:
        nonlocal due, verdict
        latest = Verdict.REFUTED if investigation.tally.failures else Verdict.INCONCLUSIVE
        if latest is not verdict or time.monotonic() > due:
            keep(_result(investigation, latest, ""))
            due, verdict = time.monotonic() + _SECONDS_BETWEEN_DRAFTS, latest

    return draft


def _result(investigation: Investigation, verdict: Verdict, note: str) -> Result:
    tally, claim = investigation.tally, investigation.tally.claim
    crash = tally.crashes[0] if tally.crashes else None
    if crash:
        note = f"another case crashed with {type(crash).__name__}: {crash}"
    undefined = tally.examples.get(Status.UNDEFINED)
    if (too_close := tally.examples.get(Status.TOO_CLOSE)) and not note:
        note = f"undecided cases: {too_close[1].reason}"
    if undefined and not note:
        note = f"undefined cases: {undefined[1].reason}"
    return Result(
        claim.id,
        verdict,
        claim.expected,
        claim.evidence,
        cases=tally.cases,
        nontrivial=tally.nontrivial,
        undecided=tally.counts[Status.UNDECIDED] + tally.counts[Status.TOO_CLOSE],
        undefined=tally.counts[Status.UNDEFINED],
        searched=investigation.searched,
        sizes=investigation.sizes if verdict is Verdict.HELD else tally.sizes,
        counterexample=None if tally.simplest is None else claim.over.as_json(tally.simplest),
        failure=None if tally.simplest is None else witness(claim, tally.simplest),
        undefined_example=claim.over.as_json(undefined[0]) if undefined else None,
        note=note,
        crash="".join(traceback.format_exception(crash)) if crash else None,
    )


def _verdict(attack: Attack, profile: Profile, *, had_saved: bool) -> tuple[Verdict, str]:
    tally, claim, proof = attack.tally, attack.tally.claim, attack.proof
    if tally.simplest is not None:
        return Verdict.REFUTED, attack.blame
    in_floats = claim.evidence is Evidence.FLOAT
    if not tally.variables and tally.cases and not in_floats:
        return Verdict.PROVED, "it has no variables, and was decided exactly"
    weakness = why_too_weak(tally, profile)
    if claim.expected is Verdict.REFUTED and not had_saved:
        note = (
            f"no search can refute it: {proof}" if proof else "the search found no counterexample"
        )
        return Verdict.INCONCLUSIVE, note + "; try a deeper profile" * (not proof)
    # The catalogue's cases are what tests theory/, so there a proof does not excuse them.
    if proof and not (weakness and claim.group != "own"):
        return Verdict.PROVED if claim.expected is Verdict.PROVED else Verdict.HELD, str(proof)
    remark = attack.remark if attack.is_notable or claim.expected is Verdict.PROVED else ""
    if attack.doubt:
        undefined = tally.examples.get(Status.UNDEFINED) if attack.is_vacuous else None
        return Verdict.INCONCLUSIVE, attack.doubt + (
            f": {undefined[1].reason}" if undefined else ""
        )
    steps = claim.proof() if claim.proof else {}
    unproved = [step for step, established in steps.items() if established is not True]
    if steps and not (unproved or weakness or in_floats):
        basis = "SymPy's steps" if is_ours(claim.proof) else "the claim's own steps, taken on trust"
        return Verdict.PROVED, f"proved, given {basis}: {'; '.join(steps)}"
    if weakness:
        return Verdict.INCONCLUSIVE, weakness + f"; {remark}" * bool(remark and not proof)
    if unproved:
        return Verdict.HELD, f"this step of its proof was not established: {unproved[0]}"
    if steps:
        return Verdict.HELD, "it passes through floats, which no proof covers"
    stale = had_saved and claim.expected is Verdict.REFUTED
    if stale:
        return Verdict.HELD, "its saved counterexample no longer stands"
    return Verdict.HELD, "; ".join(filter(None, [remark, _limits_of_the_search(attack)]))


def _limits_of_the_search(attack: Attack) -> str:
    if (
        attack.tally.claim.group != "own"
        or not attack.tally.variables
        or attack.tally.domain.generator
    ):
        return ""
    if attack.hunter is None and attack.tally.domain.admits_all:
        return "no optimiser ran, since each case calls a convex solver"
    if attack.hunter is None:
        return "no optimiser ran, since it would leave the cases of the domain's own strategy"
    if not has_numeric_form(attack.tally):
        return "a quantity has no numeric form, so the optimiser ran on exact cases, and far fewer"
    return ""
