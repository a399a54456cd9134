"""The verdict on a deterministic claim."""

import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace

from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.float_watch import is_ours
from margincheck.checks.model.result import Evidence, Result, Verdict
from margincheck.checks.running import sampled
from margincheck.checks.running.attack import Attack
from margincheck.checks.search.hunter import can_hunt, has_numeric_form
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import Profile
from margincheck.checks.search.tally import Tally

# A search that is expected to succeed stops when it does, so it can afford to go on for longer.
_PERSISTENCE = 10
_SECONDS_BETWEEN_DRAFTS = 0.5


def judge(
    claim: Claim,
    profile: Profile,
    seed: int,
    saved: Sequence[Case] = (),
    keep: Callable[[Result], object] | None = None,
    false_alarm: float | None = None,
) -> Result:
    """`keep` is given the result so far, now and then, in case the search is stopped."""
    if is_sampled(claim):
        return sampled.judge(claim, profile, seed, saved, false_alarm)
    budget = profile.budget
    if claim.expected is Verdict.REFUTED:
        budget = replace(budget, searched=budget.searched * _PERSISTENCE)
        if not can_hunt(Tally(claim)):
            budget = replace(budget, cases=budget.cases * _PERSISTENCE)
    investigation = Attack(claim, budget, seed)
    tally = investigation.tally
    replayed = investigation.replay(saved)
    if keep:
        tally.on_check = _drafting(investigation, keep)
    if not replayed and investigation.refute():
        investigation.simplify()
    tally.raise_unless_refuted()
    verdict, note = _verdict(investigation, profile, had_saved=bool(saved))
    result = _result(investigation, verdict, note)
    has_closest = tally.closest is not None and verdict is not Verdict.REFUTED
    has_closest &= not claim.over.generator  # an answer is right or wrong, and never close
    return replace(
        result,
        largest_violation=None
        if tally.worst is None or claim.over.generator
        else witness(claim, tally.worst),
        closest=witness(claim, tally.closest or {}) if has_closest else None,
        replayed=replayed,
        proof=investigation.proof,
        at_limit=verdict is Verdict.HELD
        and not investigation.proof
        and investigation.is_closest_at_limit,
    )


def why_too_weak(tally: Tally, profile: Profile) -> str:
    """What keeps cases of which none failed from counting as `held`, if anything."""
    if tally.counts[Status.UNDECIDED]:
        # A limit hides a whole region, such as all large sizes, and a counterexample may lie there.
        reason = tally.examples[Status.UNDECIDED][1].reason
        return f"{tally.counts[Status.UNDECIDED]} cases were undecided: {reason}"
    if tally.counts[Status.TOO_CLOSE] > tally.cases:
        return f"most cases were undecided: {tally.examples[Status.TOO_CLOSE][1].reason}"
    if tally.cases and tally.is_exhausted and (tally.claim.proof or not tally.variables):
        return ""
    if tally.cases < profile.least_cases or tally.nontrivial < profile.least_nontrivial:
        return (
            f"{tally.cases} cases met the premises, {tally.nontrivial} of them non-trivial;"
            f" `held` needs {profile.least_cases} and {profile.least_nontrivial}"
        )
    return ""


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
        return Verdict.REFUTED, ""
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
        where = ", wherever it has a value" * bool(tally.counts[Status.UNDEFINED])
        return (
            Verdict.PROVED if claim.expected is Verdict.PROVED else Verdict.HELD,
            f"{proof}{where}",
        )
    remark = attack.remark if attack.is_notable or claim.expected is Verdict.PROVED else ""
    if attack.is_vacuous:
        return Verdict.INCONCLUSIVE, remark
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
    if attack.hunter is None:
        return "no optimiser ran, since it would leave the cases of the domain's own strategy"
    if not has_numeric_form(attack.tally):
        return "a quantity has no numeric form, so the optimiser ran on exact cases, and far fewer"
    return ""
