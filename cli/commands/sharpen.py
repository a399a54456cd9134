"""`margincheck sharpen`."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.wording import proof_json
from margincheck.checks.running.jobs import Keep, Stopped
from margincheck.checks.running.runner import result_of
from margincheck.checks.running.selection import select_one
from margincheck.checks.running.stopping import time_limit
from margincheck.checks.running.workers import Limit, alone
from margincheck.checks.verdicts.sharpened import Sharpened, constant_json, premise_json
from margincheck.checks.verdicts.sharpening import sharpen
from margincheck.cli.commands.conjecture import typed_claim
from margincheck.cli.commands.searching import STATUSES
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import terminal
from margincheck.theory.errors import InvalidInput


def run(options: Namespace) -> Exit:
    limit = Limit(options.seconds, options.started)
    with time_limit(limit.left(), "loading the claim"):
        claim, _ = _chosen(options)
    with terminal.progress(None, "sharpening"):
        found = alone(partial(_sharpen, options, limit), limit)
    if isinstance(found, Stopped):
        draft = found.draft or Sharpened(result_of(claim, Stopped(found.cause)))
        result = replace(draft.result, note=draft.result.note or found.cause.value)
        found = replace(draft, result=result, unfinished=found.cause.value)
    if options.json:
        print_json(
            "sharpen",
            statement=found.result.about["statement"],
            **{
                key: getattr(found.result, key)
                for key in ("id", "verdict", "evidence", "counterexample")
            },
            proof=proof_json(found.result.proof),
            premises=list(map(premise_json, found.premises)),
            constants=list(map(constant_json, found.constants)),
            unfinished=found.unfinished,
            false_alarm=found.result.sampling and found.result.sampling.false_alarm,
        )
    else:
        terminal.say(str(found))
    return STATUSES.get(found.result.verdict, Exit.AS_EXPECTED)


def _sharpen(options: Namespace, limit: Limit, keep: Keep) -> Sharpened:
    effort = {name: getattr(options, name) for name in ("profile", "seed", "steps", "max_size")}
    return sharpen(*_chosen(options), seconds=limit.for_search(), on_progress=keep, **effort)


def _chosen(options: Namespace) -> tuple[Statement, list[str]]:
    values = dict(text.partition("=")[::2] for text in options.constant)
    if len(values) < len(set(options.constant)):
        raise InvalidInput("a constant is given two values; run the command for each")
    if options.target is None and options.then:
        if unvalued := [name for name, value in values.items() if not value]:
            raise InvalidInput(f"give the constant its stated value: --constant {unvalued[0]}=2")
        return typed_claim(options, values), list(values)
    if options.target is None or options.over or options.let or options.then or options.given:
        raise InvalidInput("give either a claim's id, or a statement with --then")
    claim = select_one(options.target).claim
    if isinstance(claim, Claim) and any(values.values()):
        stated = {name: values.get(name) or value for name, value in claim.constants.items()}
        claim = replace(claim, constants=stated, proof=None)
    return claim, list(values)
