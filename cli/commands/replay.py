"""`margincheck replay`. No file that a document names is ever run."""

import math
import time
from argparse import Namespace
from dataclasses import asdict
from typing import Any, NamedTuple

from margincheck.checks import claims
from margincheck.checks.language import description, existence
from margincheck.checks.language.outcomes import Outcome, Status, decide, witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model import wording
from margincheck.checks.model.claim import Claim, without_unread
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Evidence
from margincheck.checks.orders import every_value, refuting
from margincheck.checks.running.jobs import Stopped
from margincheck.checks.running.selection import select_one
from margincheck.checks.running.stopping import time_limit
from margincheck.checks.running.workers import Limit, alone
from margincheck.checks.sampling.testing import obstacle
from margincheck.checks.stored import certificates, counterexamples, documents
from margincheck.checks.stored.documents import Document
from margincheck.checks.verdicts import replaying, stored_proofs
from margincheck.checks.verdicts.engines import sampler
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import terminal
from margincheck.theory.errors import InvalidInput

_REASONS = {
    Status.FAILS: "the premises hold and the conclusion fails",
    Status.HOLDS: "the conclusion holds on this case",
    Status.PREMISE_UNMET: "the case does not meet the premises",
    Status.UNDEFINED: "the statement is undefined on this case",
    Status.TOO_CLOSE: "this case could not be decided",
    Status.UNDECIDED: "this case could not be decided",
}
_STATUSES = {True: Exit.AS_EXPECTED, False: Exit.UNEXPECTED, None: Exit.INCONCLUSIVE}


class _Replayed(NamedTuple):
    confirmed: bool | None
    fields: dict[str, Any]
    lines: list[str]


def run(options: Namespace) -> Exit:
    limit = Limit(options.seconds, options.started)
    with time_limit(limit.left(), "reading the file"):
        found = documents.read(options.file)
    checks = {counterexamples.FORMAT: _counterexample, certificates.FORMAT: _certificate}
    checks[stored_proofs.FORMAT] = _certificate
    check = next((checks[format] for format in checks if documents.is_a(found, format)), None)
    if check is None:
        raise InvalidInput(
            f"{options.file} is no counterexample, certificate or proof that --save wrote"
        )
    try:
        with terminal.progress(None, "checking"):
            answer = alone(lambda keep: check(found, options, limit), limit)
    except InvalidInput as error:
        raise InvalidInput(f"cannot replay {options.file}: {error}") from None
    if isinstance(answer, Stopped):
        answer = _Replayed(None, {"reason": answer.cause.value}, [answer.cause.value])
    if options.json:
        print_json("replay", **{**answer.fields, "confirmed": bool(answer.confirmed)})
    else:
        first, *rest = answer.lines
        terminal.say(
            f"{'confirmed' if answer.confirmed else 'not confirmed'}: {first}", style="bold"
        )
        terminal.say(*rest)
    return _STATUSES[answer.confirmed]


def _counterexample(found: Document, options: Namespace, limit: Limit) -> _Replayed:
    claim = without_unread(_claim(found, options.claims))
    replayed = _as_read(claim, found, limit)
    if not (replayed.confirmed and claim.unread):
        return replayed
    reason = "it is only a suspect case, since words that were not read may rule it out"
    unread = [f"  Not read: {words}" for words in claim.unread]
    fields = {**replayed.fields, "reason": reason, "unread": list(claim.unread)}
    return _Replayed(None, fields, [reason, *replayed.lines[1:], *unread])


def _as_read(claim: Claim, found: Document, limit: Limit) -> _Replayed:
    statement, saved = description.statement(claim), documents.field(found, "counterexample", dict)
    if claim.is_asymptotic or (claim.existing and _is_a_family(found, claim)):
        return _family(claim, saved, limit)
    if claim.existing:
        claim = existence.on_each_case(claim)
    case = counterexamples.case_of(found, claim)
    if misfit := claim.over.misfit(case):
        outcome = Outcome(Status.PREMISE_UNMET, reason=f"its {misfit} is outside the domain")
    elif is_sampled(claim):
        return _sampled(claim, case)
    else:
        outcome = decide(claim, case)
    is_open = outcome.status in (Status.TOO_CLOSE, Status.UNDECIDED)
    confirmed = None if is_open else outcome.status is Status.FAILS
    reason = _REASONS[outcome.status]
    if claim.evidence is Evidence.FLOAT:
        reason += ", in floating point"
    reason += f": {outcome.reason}" if outcome.reason else ""
    shown = witness(claim, case) if outcome.status in (Status.FAILS, Status.HOLDS) else None
    fields = {"reason": reason, "id": claim.id, "evidence": claim.evidence, "statement": statement}
    fields["comparisons"] = asdict(shown)["comparisons"] if shown else []  # type: ignore[assignment]
    lines = [reason, f"  {statement}", *(wording.witness_lines(shown) if shown else [])]
    return _Replayed(confirmed, fields, lines)


def _is_a_family(found: Document, claim: Claim) -> bool:
    """Whether some variable is given by a formula, and not by a number."""
    try:
        counterexamples.case_of(found, claim)
    except InvalidInput:
        return not claim.over.arrays
    return is_sampled(claim)


def _family(claim: Claim, saved: Document, limit: Limit) -> _Replayed:
    replayed = every_value.replayed if claim.existing else refuting.replayed
    shown = replayed(claim, saved, time.monotonic() + (limit.for_search() or math.inf))
    reason = (
        "the premises hold, and no constant will do" if shown else "it is not shown to fail there"
    )
    statement = description.statement(claim)
    fields = {"reason": reason, "id": claim.id, "evidence": claim.evidence, "statement": statement}
    comparisons = asdict(shown)["comparisons"] if shown else []
    lines = [reason, f"  {statement}", *(wording.witness_lines(shown) if shown else [])]
    return _Replayed(bool(shown), {**fields, "comparisons": comparisons}, lines)


def _sampled(claim: Claim, case: Case) -> _Replayed:
    if reason := obstacle(claim):
        raise InvalidInput(reason)
    test, statement = sampler.repeated(claim, case), description.statement(claim)
    status = test.outcome.status
    shown = witness(claim, case, test.brackets) if status is Status.FAILS else None
    reason = _REASONS[status]
    if test.outcome.reason:
        reason += f": {test.outcome.reason}"
    if test.draws and status in (Status.FAILS, Status.HOLDS):
        reason = (
            f"{test.draws} draws {'reject' if shown else 'bear out'} the statement on this case"
        )
    evidence = Evidence.STATISTICAL if test.draws else Evidence.EXACT
    fields = {"reason": reason, "id": claim.id, "evidence": evidence, "statement": statement}
    comparisons = asdict(shown)["comparisons"] if shown else []
    lines = [reason, f"  {statement}", *(wording.witness_lines(shown) if shown else [])]
    confirmed = None if status in (Status.TOO_CLOSE, Status.UNDECIDED) else status is Status.FAILS
    return _Replayed(confirmed, {**fields, "comparisons": comparisons}, lines)


def _certificate(found: Document, options: Namespace, limit: Limit) -> _Replayed:
    kind = replaying if documents.is_a(found, stored_proofs.FORMAT) else certificates
    checked = kind.check(found, limit.for_search() or 0)
    return _Replayed(checked.confirmed, asdict(checked), [checked.statement, f"  {checked.reason}"])


def _claim(found: Document, file: str | None) -> Claim:
    id = counterexamples.claim_id(found)
    if file:
        claim = select_one(f"{file}::{id}").claim
    elif own := counterexamples.own_claim(found):
        return own
    elif id in claims.catalogue():
        claim = claims.find(id)
    else:
        raise InvalidInput(f"{id!r} is not in the catalogue; name its file with --claims FILE.py")
    if not isinstance(claim, Claim):
        raise InvalidInput(f"{id} is not a deterministic claim; rerun it with `verify`")
    return claim
