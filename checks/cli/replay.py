"""`margincheck replay`. No file that a document names is ever run."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from margincheck.checks import claims
from margincheck.checks.cli.status import Exit, print_json
from margincheck.checks.files import certificates, counterexamples, documents
from margincheck.checks.formula.exact import Outcome, Status, decide, witness
from margincheck.checks.model.claim import Claim
from margincheck.checks.render import findings, terminal
from margincheck.checks.running.selection import select_one
from margincheck.theory.errors import InvalidInput

_REASONS = {
    Status.FAILS: "the premises hold and the conclusion fails",
    Status.HOLDS: "the conclusion holds on this case",
    Status.PREMISE_UNMET: "the case does not meet the premises",
    Status.UNDEFINED: "the statement is undefined on this case",
    Status.UNDECIDED: "exact arithmetic could not decide this case",
}
_STATUSES = {Status.FAILS: Exit.AS_EXPECTED, Status.UNDECIDED: Exit.INCONCLUSIVE}


def run(options: Namespace) -> Exit:
    found = documents.read(options.file)
    try:
        if documents.is_a(found, counterexamples.FORMAT):
            return _counterexample(found, options)
        if documents.is_a(found, certificates.FORMAT):
            return _certificate(found, options)
    except InvalidInput as error:
        raise InvalidInput(f"cannot replay {options.file}: {error}") from None
    raise InvalidInput(f"{options.file} is no counterexample or certificate that --save wrote")


def _counterexample(found: Mapping[str, Any], options: Namespace) -> Exit:
    claim = _claim(found, options.claims)
    case = counterexamples.case_of(found, claim)
    if misfit := claim.over.misfit(case):
        outcome = Outcome(Status.PREMISE_UNMET, reason=f"its {misfit} is outside the domain")
    else:
        outcome = decide(claim, case)
    confirmed = outcome.status is Status.FAILS
    reason = _REASONS[outcome.status] + (f": {outcome.reason}" if outcome.reason else "")
    shown = witness(claim, case) if outcome.status in (Status.FAILS, Status.HOLDS) else None
    if options.json:
        print_json(
            "replay",
            confirmed=confirmed,
            reason=reason,
            id=claim.id,
            statement=findings.statement(claim),
            comparisons=asdict(shown)["comparisons"] if shown else [],
        )
    else:
        terminal.say(f"{'confirmed' if confirmed else 'not confirmed'}: {reason}", style="bold")
        terminal.say(f"  {findings.statement(claim)}")
        if shown:
            terminal.say(*findings.witness_lines(shown))
    return _STATUSES.get(outcome.status, Exit.UNEXPECTED)


def _certificate(found: Mapping[str, Any], options: Namespace) -> Exit:
    with terminal.progress(None, "checking"):
        checked = certificates.check(found, options.seconds)
    if options.json:
        print_json("replay", **{**asdict(checked), "confirmed": bool(checked.confirmed)})
    else:
        word = "confirmed" if checked.confirmed else "not confirmed"
        terminal.say(f"{word}: {checked.statement}", style="bold")
        terminal.say(f"  {checked.reason}")
    if checked.confirmed is None:
        return Exit.INCONCLUSIVE
    return Exit.AS_EXPECTED if checked.confirmed else Exit.UNEXPECTED


def _claim(found: Mapping[str, Any], file: str | None) -> Claim:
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
