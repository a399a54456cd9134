"""`margincheck list` and `margincheck show`."""

from argparse import Namespace

from margincheck.checks.model.claim import Claim
from margincheck.checks.running.selection import select, select_one
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import findings, terminal


def list_claims(options: Namespace) -> Exit:
    claims = [reference.claim for reference in select(options.targets)]
    if options.json:
        print_json("list", claims=[findings.claim_json(claim) for claim in claims])
    else:
        rows = [[claim.id, claim.expected, claim.origin.source, claim.says] for claim in claims]
        terminal.table(["claim", "expected", "origin", "says"], rows)
    return Exit.AS_EXPECTED


def show_claim(options: Namespace) -> Exit:
    claim = select_one(options.target).claim
    definitions = claim.definitions if isinstance(claim, Claim) else []
    meanings = {found.name: found.meaning for found in definitions if found.meaning}
    if options.json:
        print_json("show", **findings.claim_json(claim), quantities=meanings)
        return Exit.AS_EXPECTED
    facts = {"says": claim.says, **findings.method(findings.claim_json(claim))}
    if isinstance(claim, Claim):
        facts["checked as"] = findings.statement(claim)
        facts["over"] = claim.over.name
        facts["constants"] = ", ".join(f"{name} = {c}" for name, c in claim.constants.items())
    facts |= {"origin": str(claim.origin), "expected": claim.expected}
    facts["rests on"] = ", ".join(claim.rests_on)
    terminal.say(claim.id, style="bold")
    terminal.say(*(f"  {name + ':':12}{value}" for name, value in facts.items() if value))
    if meanings:
        terminal.say("  where", *(f"    {name}: {meaning}" for name, meaning in meanings.items()))
    return Exit.AS_EXPECTED
