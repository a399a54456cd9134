"""The one function that turns evidence into a verdict. It computes nothing of its own."""

from dataclasses import replace
from typing import NamedTuple

from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.evidence import Dossier
from margincheck.checks.model.result import PASSES, Evidence, Proof, Result, Step, Verdict

_WANTS_A_CASE = (
    "the prover rules out a counterexample, but that is no proof until a case is found that meets"
    " the premises"
)
_REJECTED_THOUGH_PROVED = (
    "it has a proof, and yet a sampled test rejects it; that is a false alarm unless another seed"
    " does the same, and then please report it"
)
_AGAINST_ITS_PROOF = "it has a proof, so suspect the code that computes one of its quantities"
_MAY_BE_RULED_OUT = "as it was read, but the words that were not read may rule that out"


class _Ruling(NamedTuple):
    verdict: Verdict
    note: str = ""


def decide(claim: Statement, found: Dossier) -> Result:
    """Weighs the evidence on a claim's statement, and then that on its steps and its lemmas.

    A claim that is both proved and refuted raises an AssertionError, unless something other than
    the prover can be to blame.
    """
    proof = _standing_proof(found)
    result = _as_result(claim, found, _ruling(claim, found, proof), proof)
    result = _heeding_steps(result, found)
    result = _heeding_lemmas(result, found)
    if isinstance(claim, Claim) and claim.unread:
        result = _without_accusations(replace(result, unread=claim.unread))
    if result.verdict is Verdict.REFUTED:
        return result
    if result.verdict in PASSES and (served := found.latest(evidence.Served)):
        result = replace(result, constants=served.values, note=_joined(served.note, result.note))
    warnings = tuple(each.warning for each in found.every(evidence.EmptyBound))
    return replace(result, empty_bounds=warnings)


def _standing_proof(found: Dossier) -> Proof | None:
    """The proof, if nothing speaks against it and some case meets the premises."""
    proved = found.latest(evidence.Proved)
    if proved is None or not found.has(evidence.Satisfiable):
        return None
    if found.has(evidence.Counterexample) or found.has(evidence.Objection):
        return None
    coverage = found.latest(evidence.Coverage)
    if found.has(evidence.MayBeUndefined) or (coverage and coverage.undefined):
        return replace(proved.proof, may_be_undefined=True)
    return proved.proof


def _ruling(claim: Statement, found: Dossier, proof: Proof | None) -> _Ruling:
    """The first rule that applies decides, so the strongest evidence comes first."""
    if counterexample := found.latest(evidence.Counterexample):
        coverage = found.latest(evidence.Coverage)
        if (
            found.has(evidence.Proved)
            and coverage
            and coverage.decided_with is Evidence.STATISTICAL
        ):
            return _Ruling(Verdict.INCONCLUSIVE, _REJECTED_THOUGH_PROVED)
        return _Ruling(Verdict.REFUTED, _note_on(counterexample, claim, found))
    if found.has(evidence.Rejection):
        return _Ruling(Verdict.REFUTED)
    if objection := found.latest(evidence.Objection):
        return _Ruling(Verdict.INCONCLUSIVE, objection.reason)
    if found.has(evidence.DecidedExactly):
        return _Ruling(Verdict.PROVED, "it has no variables, and was decided exactly")

    # A counterexample that was expected and not found shows only that the search fell short.
    is_missed = claim.expected is Verdict.REFUTED and not found.has(evidence.SavedCases)
    if proof and is_missed:
        return _Ruling(Verdict.INCONCLUSIVE, f"no search can refute it: {proof}")
    if proof:
        is_asked_for = claim.expected is Verdict.PROVED
        return _Ruling(Verdict.PROVED if is_asked_for else Verdict.HELD, str(proof))
    if doubt := found.latest(evidence.Doubt):
        return _Ruling(Verdict.INCONCLUSIVE, doubt.reason)
    if is_missed:
        note = "the search found no counterexample; try a deeper profile"
        return _Ruling(Verdict.INCONCLUSIVE, note)
    no_proof = found.latest(evidence.NoProof)
    if no_proof and no_proof.is_cut_short and claim.expected is Verdict.PROVED:
        return _Ruling(Verdict.INCONCLUSIVE, no_proof.reason)

    survived = found.latest(evidence.Survived)
    weakness = found.latest(evidence.TooWeak)
    if weakness or survived is None:
        reason = weakness.reason if weakness else ""
        return _Ruling(Verdict.INCONCLUSIVE, _joined(reason, _why_unproved(claim, found)))
    if argument := found.latest(evidence.Argument):
        return _by_argument(argument, claim)
    if claim.expected is Verdict.REFUTED:
        return _Ruling(Verdict.HELD, "its saved counterexample no longer stands")
    if deduced := found.latest(evidence.Deduced):
        return _Ruling(Verdict.HELD, deduced.note)
    return _Ruling(Verdict.HELD, _joined(_why_unproved(claim, found), survived.note))


def _note_on(counterexample: evidence.Counterexample, claim: Statement, found: Dossier) -> str:
    """If there is also a proof, this says what is to blame."""
    note, proved = counterexample.note, found.latest(evidence.Proved)
    if found.has(evidence.ShippedProof) and isinstance(claim, Claim) and claim.definitions:
        note = _AGAINST_ITS_PROOF
    elif proved and proved.proof.assumed:
        lemmas = " and ".join(proved.proof.assumed)
        note = f"it follows from {lemmas}, so that cannot be right as stated"
    elif proved:
        raise AssertionError(
            f"{claim.id} is both refuted and {proved.proof}: a fact, its encoding or the exact"
            f" arithmetic is wrong, on the case {counterexample.failure.case!s:.500}"
        )
    if crash := found.latest(evidence.Crash):
        return f"another case crashed with {crash.summary}"
    return note


def _by_argument(argument: evidence.Argument, claim: Statement) -> _Ruling:
    """The ruling on a claim that survived its search, and has a `proof` function of its own."""
    if argument.gaps:
        note = f"this step of its proof was not established: {argument.gaps[0]}"
        return _Ruling(Verdict.HELD, note)
    if claim.evidence is Evidence.FLOAT:
        return _Ruling(Verdict.HELD, "it passes through floats, which no proof covers")
    return _Ruling(Verdict.PROVED, f"proved, given {argument.basis}: {'; '.join(argument.steps)}")


def _why_unproved(claim: Statement, found: Dossier) -> str:
    """What stood in the way of a proof, if one was asked for or the reason is notable."""
    if found.has(evidence.Proved):
        return _WANTS_A_CASE
    no_proof = found.latest(evidence.NoProof)
    if no_proof and (no_proof.is_notable or claim.expected is Verdict.PROVED):
        return no_proof.reason
    return ""


def _as_result(claim: Statement, found: Dossier, ruling: _Ruling, proof: Proof | None) -> Result:
    """The ruling, with the part of the evidence that bears on it."""
    coverage = found.latest(evidence.Coverage) or evidence.Coverage()
    verdict, expected = ruling.verdict, claim.expected
    if coverage.is_of_chance:
        # Such a pass has one word, whether its probabilities were sampled or computed.
        if expected is Verdict.HELD:
            expected = Verdict.CONSISTENT
        if verdict is Verdict.HELD or (verdict is Verdict.PROVED and expected is not verdict):
            verdict = Verdict.CONSISTENT
    crash = found.latest(evidence.Crash)
    result = Result(
        claim.id,
        verdict,
        expected,
        coverage.decided_with or claim.evidence,
        cases=coverage.cases,
        nontrivial=coverage.nontrivial,
        undecided=coverage.undecided,
        undefined=coverage.undefined,
        searched=coverage.searched,
        sizes=coverage.sizes,
        undefined_example=coverage.undefined_example,
        statistics=coverage.statistics,
        sampling=coverage.sampling,
        note=ruling.note or coverage.remark,
        crash=crash.traceback if crash else None,
        proof=proof,
    )
    if verdict is Verdict.REFUTED:
        return _with_refutation(result, found)
    closest = found.latest(evidence.Closest) or evidence.Closest(None)
    result = replace(result, closest=closest.witness)
    if verdict is Verdict.INCONCLUSIVE:
        return _with_doubts(result, found)
    if ruling.verdict is Verdict.HELD and proof is None:
        result = replace(result, at_limit=closest.at_limit, size_limit=closest.size_limit)
    if deduced := found.latest(evidence.Deduced):
        result = replace(result, follows_from=tuple(deduced.sources))
    return result


def _with_refutation(result: Result, found: Dossier) -> Result:
    if rejection := found.latest(evidence.Rejection):
        return replace(result, counterexample=rejection.trials)
    counterexample, saved = found.latest(evidence.Counterexample), found.latest(evidence.SavedCases)
    assert counterexample is not None
    return replace(
        result,
        counterexample=counterexample.failure.case,
        failure=counterexample.failure,
        largest_violation=counterexample.largest,
        replayed=saved is not None and saved.still_fail,
    )


def _with_doubts(result: Result, found: Dossier) -> Result:
    if suspect := found.latest(evidence.Suspect):
        return replace(result, suspect=suspect.witness, at_limit=suspect.at_limit, is_doubted=True)
    may_be_false = any(doubt.may_be_false for doubt in found.every(evidence.Doubt))
    return replace(result, is_doubted=may_be_false or result.crash is not None)


def _heeding_steps(result: Result, found: Dossier) -> Result:
    """Names the first step that is not proved. A refuted step rules out a pass."""
    taken = found.latest(evidence.StepsTaken)
    if taken is None:
        return result
    result = replace(result, steps=tuple(taken.steps))
    steps = dict(enumerate(taken.steps, 1))
    unproved = [number for number, step in steps.items() if step.verdict is not Verdict.PROVED]
    refuted = [number for number, step in steps.items() if step.verdict is Verdict.REFUTED]
    if not unproved:
        if result.proof or result.failure or not result.note:
            return result
        return replace(result, note=f"every step is proved, but not the conclusion: {result.note}")
    if refuted and result.verdict in PASSES:
        result = replace(result, verdict=Verdict.INCONCLUSIVE, proof=None, is_doubted=True)
    named = sorted({unproved[0], *refuted[:1]})
    return replace(result, note="; and ".join(_about_step(n, steps[n]) for n in named))


def _about_step(number: int, step: Step) -> str:
    state = "refuted" if step.failure else "left open"
    return _joined(f"step {number} is {state}: {step.statement}", step.note)


def _heeding_lemmas(result: Result, found: Dossier) -> Result:
    """Says why a lemma could not be used. One that may be false keeps its user from a pass."""
    unusable = found.every(evidence.UnusableLemma)
    if not unusable or result.verdict is Verdict.REFUTED or result.proof:
        return result
    for lemma in unusable:
        if lemma.may_be_false:
            return replace(result, verdict=Verdict.INCONCLUSIVE, note=lemma.reason, is_doubted=True)
    if result.steps or result.is_doubted:
        return replace(result, note=f"{unusable[0].reason}; and {result.note}")
    return replace(result, note=unusable[0].reason)


def _without_accusations(result: Result) -> Result:
    """Turns what refutes a claim, or one of its steps, into a suspect case.

    This is for a claim whose source has words that were not read, since those may be premises.
    """
    failed_steps = {n: step.failure for n, step in enumerate(result.steps, 1) if step.failure}
    if result.failure:
        suspect = result.failure
        note = _joined(f"it fails {_MAY_BE_RULED_OUT}", "" if failed_steps else result.note)
    elif failed_steps:
        number = min(failed_steps)
        suspect, note = failed_steps[number], f"step {number} fails {_MAY_BE_RULED_OUT}"
    else:
        return result
    steps = tuple(
        Step(step.statement, Verdict.INCONCLUSIVE, note=f"it fails {_MAY_BE_RULED_OUT}")
        if step.failure
        else step
        for step in result.steps
    )
    return replace(
        result,
        verdict=Verdict.INCONCLUSIVE,
        note=note,
        suspect=suspect,
        is_doubted=True,
        steps=steps,
        counterexample=None,
        failure=None,
        largest_violation=None,
        replayed=False,
    )


def _joined(*remarks: str) -> str:
    return "; ".join(remark for remark in remarks if remark)
