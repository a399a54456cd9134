"""`margincheck list` and `margincheck show`."""

from argparse import Namespace

from margincheck.checks.claims import OF_THE_PAPER, catalogue
from margincheck.checks.kernel.library import Fact
from margincheck.checks.language.description import description
from margincheck.checks.model import wording
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.running.selection import in_groups, referred_to, select, select_one
from margincheck.checks.stored import lemma_files
from margincheck.checks.verdicts.grounds import fact_named, of_id
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import grounds, terminal
from margincheck.theory.errors import InvalidInput


def list_claims(options: Namespace) -> Exit:
    claims = [reference.claim for reference in in_groups(select(options.targets), options.group)]
    if options.json:
        print_json("list", claims=list(map(description, claims)))
    else:
        rows = [[c.id, c.group, c.expected, c.origin.source, c.says] for c in claims]
        terminal.table(["claim", "group", "expected", "origin", "says"], rows)
    return Exit.AS_EXPECTED


def show_claim(options: Namespace) -> Exit:
    target = " ".join(options.target)
    if (fact := fact_named(target)) and target not in catalogue():
        return _show_fact(fact, options)
    claims = referred_to(target) or [select_one(target).claim]
    if options.toml and options.json:
        raise InvalidInput("give --toml or --json, and not both")
    if options.toml:
        print(lemma_files.as_text(claims), end="")
    elif options.json:
        print_json("show", **description(claims[0]), claims=list(map(description, claims)))
    else:
        for claim in claims:
            _show(claim)
    return Exit.AS_EXPECTED


def _show_fact(fact: Fact, options: Namespace) -> Exit:
    if options.toml:
        raise InvalidInput(f"{fact.id} is assumed by proofs, and is no claim that can be run")
    if options.json:
        print_json("show", id=fact.id, says=fact.says, claims=[])
    else:
        terminal.say(fact.id, style="bold")
        terminal.say(*grounds.fact_lines(fact))
    return Exit.AS_EXPECTED


def _show(claim: Statement) -> None:
    about = description(claim)
    facts = {"says": claim.says, **wording.method(about)}
    if isinstance(claim, Claim):
        facts |= {"checked as": about["statement"], "over": claim.over.name}
        facts["constants"] = ", ".join(f"{name} = {c}" for name, c in about["constants"].items())
    facts |= {"origin": str(claim.origin), "group": claim.group, "expected": claim.expected}
    has_proof = claim.group in OF_THE_PAPER and of_id(claim.id).rests_on
    facts["cited"] = about.get("cited", "")
    facts["not read"] = "; ".join(about.get("unread", ()))
    facts["rests on"] = "" if has_proof else ", ".join(claim.rests_on)
    terminal.say(claim.id, style="bold")
    terminal.say(*(f"  {name + ':':12}{value}" for name, value in facts.items() if value))
    if meanings := about["quantities"].items():
        terminal.say("  where", *(f"    {name}: {meaning}" for name, meaning in meanings))
    terminal.say(*grounds.lines_of(claim))
