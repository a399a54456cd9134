"""What `verify` prints: the paper's statements by section, or a table of every claim."""

import re
from collections.abc import Sequence
from dataclasses import replace

from margincheck.checks import claims
from margincheck.checks.claims.journal import record, standing
from margincheck.checks.model import wording
from margincheck.checks.model.origin import Origin
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running.runner import Settings
from margincheck.cli.text import terminal

_DETAILED_UP_TO = 3
_TOPICS = {
    "Lemmas on the Gram matrix": "lemmas on the Gram matrix",
    "Textbook facts": "textbook facts for the prover",
}
_GROUPS = {
    "journal": "results, lines of proofs and corrections",
    "false": "tempting variants that are false",
    "agreement": "checks of symbolic against numeric against convex",
}


def show(results: Sequence[Result], settings: Settings, *, is_brief: bool) -> None:
    if is_brief:
        _show_briefly({result.id: result for result in results})
    else:
        terminal.table(
            ["claim", "verdict", "evidence", ">cases", "sizes"],
            [[r.id, _verdict(r), r.evidence, str(r.cases), _reach(r)] for r in results],
        )
    for result in results:
        if not result.as_expected or len(results) <= _DETAILED_UP_TO:
            terminal.say("", str(result))
    terminal.say("")
    if chance := wording.false_alarm(results):
        terminal.say(f"The chance of a false alarm in this run is at most {chance:.2g}.")
    terminal.say(
        f"{_outcome(results)} (profile {settings.profile}, seed {settings.seed})",
        style="bold green" if all(results) else "bold red",
    )


def _show_briefly(results: dict[str, Result]) -> None:
    groups = {result.about["group"] for result in results.values()}
    if "paper" in groups:
        _show_paper(results)
    if "journal" in groups:
        _show_journal(results)
    terminal.say("`margincheck show CLAIM` prints an erratum, or what a proof rests on.", "")
    for topic, words in _TOPICS.items():
        if "paper" in groups:
            members = [results[claim.id] for claim in claims.topics()[topic]]
            terminal.say(f"{len(members)} {words}: {_outcome(members)}")
    for group, words in _GROUPS.items():
        if members := [result for result in results.values() if result.about["group"] == group]:
            terminal.say(f"{group}: {len(members)} {words}: {_outcome(members)}")


def _show_journal(results: dict[str, Result]) -> None:
    rows = [
        [
            f"  {each.name}",
            results[each.claim].about["title"],
            (standing.of_result(each, results), _colour(results[each.claim])),
            each.claim,
        ]
        for each in record.numbered_results()
    ]
    terminal.table(["in the journal", "what it says", "verdict", "claim"], rows)
    terminal.say(*standing.summary(results))


def _show_paper(results: dict[str, Result]) -> None:
    rows: list[Sequence[str | tuple[str, str]]] = []
    for topic, section in claims.SECTIONS.items():
        members = [results[claim.id] for claim in claims.topics()[topic]]
        steps = [result for result in members if result.about["origin"]["source"] == "derived"]
        others = f"not from the paper: {wording.summary(steps)}"
        rows.append([(f"Section {section}", "bold"), (topic, "bold"), "", (others, "dim")])
        rows += [
            [
                f"  {_place(result)}",
                result.about["title"],
                _verdict(result, _given(result)),
                result.id,
            ]
            for result in members
            if result.about["origin"]["source"] != "derived"
        ]
    terminal.table(["in the paper", "what it says", "verdict", "claim"], rows)
    terminal.say("* Reconstructed from an extract: not the paper's own wording or numbering.", "")


def _given(result: Result) -> str:
    return ", deduced" if result.follows_from else ""


def _place(result: Result) -> str:
    origin = Origin.from_json(result.about["origin"])
    return replace(origin, reference=re.split("[;,]", origin.reference)[0]).place


def _reach(result: Result) -> str:
    if result.proof:
        return f"all: proved, given {result.proof.given}{result.proof.proviso}"
    sizes = wording.sizes(result)
    return f"{sizes}; closest at that limit" if result.at_limit else sizes


def _outcome(results: Sequence[Result]) -> str:
    amiss = sum(not result for result in results)
    return f"{wording.summary(results)}: {f'{amiss} not' if amiss else 'all'} as expected"


def _verdict(result: Result, given: str = "") -> tuple[str, str]:
    if result.rests_on_refuted:
        given += f", but {wording.refuted_bases(result)}"
    if result.empty_bounds:
        given += ", but its bound says nothing"
    if result.unread:
        given += ", with words not read"
    return wording.label(result) + given, _colour(result)


def _colour(result: Result) -> str:
    if result:
        return "green"
    return "yellow" if result.verdict is Verdict.INCONCLUSIVE else "bold red"
