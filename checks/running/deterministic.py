"""The verdict on a deterministic claim."""

import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from margincheck.checks.formula.exact import Status, witness
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case, as_json
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running.profiles import Profile
from margincheck.checks.search.hunter import can_hunt
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.tally import Tally

# A search that is expected to succeed stops when it does, so it can afford to go on for longer.
_PERSISTENCE = 10


def judge(
    claim: Claim,
    profile: Profile,
    seed: int,
    saved: Sequence[Case] = (),
    *,
    keep_on_interrupt: bool = False,
) -> Result:
    budget = profile.budget
    if claim.expected is Verdict.REFUTED:
        budget = replace(budget, searched=budget.searched * _PERSISTENCE)
        if not can_hunt(Tally(claim)):
            budget = replace(budget, cases=budget.cases * _PERSISTENCE)
    investigation = Investigation(claim, budget, seed)
    replayed = investigation.replay(saved)
    with suppress(*((KeyboardInterrupt,) if keep_on_interrupt else ())):
        if not replayed and investigation.refute():
            investigation.simplify()
    tally = investigation.tally
    tally.raise_unless_refuted()
    verdict, note = _verdict(tally, profile, had_saved=bool(saved))
    crash = tally.crashes[0] if tally.crashes else None
    if crash:
        note = f"another case crashed with {type(crash).__name__}: {crash}"
    undefined = tally.examples.get(Status.UNDEFINED)
    if undefined and not note:
        note = f"undefined cases: {undefined[1].reason}"
    return Result(
        claim.id,
        verdict,
        claim.expected,
        claim.evidence,
        cases=tally.cases,
        nontrivial=tally.nontrivial,
        undecided=tally.counts[Status.UNDECIDED],
        undefined=tally.counts[Status.UNDEFINED],
        searched=investigation.searched,
        sizes=tally.sizes,
        counterexample=None if tally.simplest is None else as_json(tally.simplest),
        failure=None if tally.simplest is None else witness(claim, tally.simplest),
        largest_violation=None if tally.worst is None else witness(claim, tally.worst),
        closest=None
        if tally.closest is None or verdict is Verdict.REFUTED
        else witness(claim, tally.closest),
        undefined_example=as_json(undefined[0]) if undefined else None,
        replayed=replayed,
        note=note,
        crash="".join(traceback.format_exception(crash)) if crash else None,
    )


def _verdict(tally: Tally, profile: Profile, *, had_saved: bool) -> tuple[Verdict, str]:
    claim = tally.claim
    if tally.simplest is not None:
        return Verdict.REFUTED, ""
    if not tally.variables and tally.cases:
        return Verdict.PROVED, "it has no variables, and was decided exactly"
    steps = claim.proof() if claim.proof else {}
    unproved = [step for step, established in steps.items() if established is not True]
    if steps and not unproved:
        return Verdict.PROVED, "; ".join(steps)
    if claim.expected is Verdict.REFUTED and not had_saved:
        return Verdict.INCONCLUSIVE, "the search found no counterexample; try a deeper profile"
    if tally.counts[Status.UNDECIDED] > tally.cases:
        reason = tally.examples[Status.UNDECIDED][1].reason
        return Verdict.INCONCLUSIVE, f"most cases were undecided: {reason}"
    if tally.cases < profile.least_cases or tally.nontrivial < profile.least_nontrivial:
        return Verdict.INCONCLUSIVE, (
            f"{tally.cases} cases met the premises, {tally.nontrivial} of them non-trivial;"
            f" `held` needs {profile.least_cases} and {profile.least_nontrivial}"
        )
    if unproved:
        return Verdict.HELD, f"SymPy did not establish: {unproved[0]}"
    stale = had_saved and claim.expected is Verdict.REFUTED
    return Verdict.HELD, "its saved counterexample no longer stands" if stale else ""
