"""What `verify` prints: the paper's statements by section, or a table of every claim."""

import re
from collections.abc import Sequence

from margincheck.checks import claims
from margincheck.checks.model import wording
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running.runner import Settings
from margincheck.cli.text import terminal

_DETAILED_UP_TO = 3
_GROUPS = {
    "false": "tempting variants that are false",
    "agreement": "checks of symbolic against numeric against convex",
}


def show(results: Sequence[Result], settings: Settings, *, is_brief: bool) -> None:
    if is_brief:
        _show_paper(by_id := {result.id: result for result in results})
        lemmas = [by_id[claim.id] for claim in claims.topics()["Lemmas on the Gram matrix"]]
        terminal.say(f"{len(lemmas)} lemmas on the Gram matrix: {_outcome(lemmas)}")
        textbook = [by_id[claim.id] for claim in claims.topics()["Textbook facts"]]
        terminal.say(f"{len(textbook)} textbook facts for the prover: {_outcome(textbook)}")
        for group, words in _GROUPS.items():
            if members := [result for result in results if result.about["group"] == group]:
                terminal.say(f"{group}: {len(members)} {words}: {_outcome(members)}")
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


def _show_paper(results: dict[str, Result]) -> None:
    rows: list[Sequence[str | tuple[str, str]]] = []
    for topic, section in claims.SECTIONS.items():
        members = [results[claim.id] for claim in claims.topics()[topic]]
        steps = [result for result in members if result.about["origin"]["source"] == "derived"]
        rows.append([(f"Section {section}", "bold"), (topic, "bold")])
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
        rows.append(["", (f"not from the paper: {wording.summary(steps)}", "dim")])
    terminal.table(["in the paper", "what it says", "verdict", "claim"], rows)
    terminal.say("* Reconstructed from an extract: not the paper's own wording or numbering.")
    terminal.say("`margincheck show CLAIM` prints what a proof or a deduction rests on.", "")


def _given(result: Result) -> str:
    return ", deduced" if result.follows_from else ""


def _place(result: Result) -> str:
    origin = result.about["origin"]
    place = re.split("[;,]", origin["reference"])[0]
    return f"{place}*" if origin["source"] == "reconstructed" else place


def _reach(result: Result) -> str:
    if result.proof:
        return f"all: proved, given {result.proof.given}{result.proof.proviso}"
    sizes = wording.sizes(result)
    return f"{sizes}; closest at that limit" if result.at_limit else sizes


def _outcome(results: Sequence[Result]) -> str:
    amiss = sum(not result for result in results)
    return f"{wording.summary(results)}: {f'{amiss} not' if amiss else 'all'} as expected"


def _verdict(result: Result, given: str = "") -> tuple[str, str]:
    is_open = result.verdict is Verdict.INCONCLUSIVE
    if result.rests_on_refuted:
        given += f", but {wording.refuted_bases(result)}"
    if result.empty_bounds:
        given += ", but its bound says nothing"
    return wording.label(result) + given, "green" if result else "yellow" if is_open else "bold red"
