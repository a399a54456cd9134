"""`margincheck sharpen`."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

from threadpoolctl import threadpool_limits

from margincheck.checks.cli.conjecture import typed_claim
from margincheck.checks.cli.status import Exit, print_json
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Verdict
from margincheck.checks.render import findings, sharpened, terminal
from margincheck.checks.running.deterministic import judge
from margincheck.checks.running.profiles import profile_named
from margincheck.checks.running.selection import select_one
from margincheck.checks.running.sharpening import ConstantSearch, PremiseFinding, without_premise
from margincheck.theory.errors import InvalidInput

_STATUSES = {Verdict.REFUTED: Exit.UNEXPECTED, Verdict.INCONCLUSIVE: Exit.INCONCLUSIVE}


def run(options: Namespace) -> Exit:
    claim, names = _chosen(options)
    profile = profile_named(options.profile)
    profile = replace(profile, budget=profile.budget.within(options.seconds))
    premises: list[PremiseFinding] = []
    searches: list[ConstantSearch] = []
    with threadpool_limits(1), terminal.progress(None, "checking the claim as stated") as step:
        result = judge(claim, profile, options.seed)
        holds = result.verdict in (Verdict.HELD, Verdict.PROVED)
        with suppress(KeyboardInterrupt):
            for index in range(len(claim.given) if holds else 0):
                step(f"without premise {index + 1}")
                premises.append(without_premise(claim, index, profile, options.seed))
            for name in names if holds else ():
                searches.append(ConstantSearch(claim, name, profile, options.seed, step))
                searches[-1].narrow(options.steps)
        constants = [search.finding() for search in searches]
    if options.json:
        print_json(
            "sharpen",
            id=claim.id,
            statement=findings.statement(claim),
            verdict=result.verdict,
            counterexample=result.counterexample,
            premises=list(map(sharpened.premise_json, premises)),
            constants=list(map(sharpened.constant_json, constants)),
        )
    elif holds:
        terminal.say(f"{claim.id}: {result.verdict}: {findings.statement(claim)}", style="bold")
        terminal.say(*sharpened.lines(premises, constants))
    else:
        terminal.say(findings.explanation(claim, result), "Only a claim that holds is sharpened.")
    return _STATUSES.get(result.verdict, Exit.AS_EXPECTED)


def _chosen(options: Namespace) -> tuple[Claim, list[str]]:
    values = dict(text.partition("=")[::2] for text in options.constant)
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
