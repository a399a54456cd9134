"""`margincheck sharpen`."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Verdict
from margincheck.checks.running.deterministic import judge
from margincheck.checks.running.jobs import Keep, Stopped
from margincheck.checks.running.runner import result_of
from margincheck.checks.running.selection import select_one
from margincheck.checks.running.sharpening import Sharpened, Sharpener
from margincheck.checks.running.stopping import time_limit
from margincheck.checks.running.workers import Limit, alone
from margincheck.checks.search.profiles import profile_named
from margincheck.cli.commands.conjecture import STATUSES, typed_claim
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import findings, sharpened, terminal
from margincheck.theory.errors import InvalidInput


def run(options: Namespace) -> Exit:
    limit = Limit(options.seconds, options.started)
    with time_limit(limit.left(), "loading the claim"):
        claim, _ = _chosen(options)
    with terminal.progress(None, "sharpening"):
        found = alone(partial(_sharpen, options, limit), limit)
    if isinstance(found, Stopped) and isinstance(found.draft, Sharpened):
        found = replace(found.draft, unfinished=found.cause.value)
    elif isinstance(found, Stopped):
        found = Sharpened(result_of(claim, found), unfinished=found.cause.value)
    result = found.result
    if options.json:
        print_json(
            "sharpen",
            id=claim.id,
            statement=findings.statement(claim),
            verdict=result.verdict,
            evidence=result.evidence,
            counterexample=result.counterexample,
            premises=list(map(sharpened.premise_json, found.premises)),
            constants=list(map(sharpened.constant_json, found.constants)),
            unfinished=found.unfinished,
        )
    elif result.verdict in STATUSES:
        terminal.say(findings.explanation(claim, result), "Only a claim that holds is sharpened.")
    else:
        terminal.say(f"{claim.id}: {result.verdict}: {findings.statement(claim)}", style="bold")
        terminal.say(*sharpened.lines(found))
    return STATUSES.get(result.verdict, Exit.AS_EXPECTED)


def _sharpen(options: Namespace, limit: Limit, keep: Keep) -> Sharpened:
    claim, names = _chosen(options)
    profile = profile_named(options.profile).within(limit.for_search())
    with threadpool_limits(1):
        result = judge(claim, profile, options.seed, keep=keep)
        return Sharpener(claim, result, profile, options.seed).run(names, options.steps, keep)


def _chosen(options: Namespace) -> tuple[Claim, list[str]]:
    values = dict(text.partition("=")[::2] for text in options.constant)
    if len(values) < len(set(options.constant)):
        raise InvalidInput("a constant is given two values; run the command for each")
    if options.target is None and options.over and options.then:
        if unvalued := [name for name, value in values.items() if not value]:
            raise InvalidInput(f"give the constant its stated value: --constant {unvalued[0]}=2")
        return typed_claim(options, values), list(values)
    if options.target is None or options.over or options.then or options.given:
        raise InvalidInput("give either a claim's id, or --over and --then")
    claim = select_one(options.target).claim
    if not isinstance(claim, Claim):
        raise InvalidInput(f"{claim.id} is not a deterministic claim, so it cannot be sharpened")
    if unknown := [name for name in values if name not in claim.constants]:
        known = ", ".join(claim.constants) or "none"
        raise InvalidInput(f"{claim.id} has no constant {unknown[0]}; its constants: {known}")
    if stated := {name: value for name, value in values.items() if value}:
        claim = replace(claim, constants={**claim.constants, **stated}, proof=None)
    return replace(claim, expected=Verdict.HELD), list(values or claim.constants)
