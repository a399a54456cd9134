"""The report's map: each result, how it stands, and what its proof rests on."""

from collections.abc import Sequence
from typing import Any

from margincheck.checks import claims
from margincheck.checks.model.origin import Origin
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.verdicts import grounds
from margincheck.cli.report.content import numbered

_ONLY_TESTED = "only tested"  # what a proof says of a lemma of the catalogue that has no proof


def of(results: Sequence[Result]) -> dict[str, Any]:
    """`rows` are the results of the run, and `bases` whatever else their proofs assume."""
    shown = {
        result.id: (anchor, result)
        for anchor, result in numbered(results)
        if result.about["group"] in (*claims.OF_THE_PAPER, "own")
        and result.expected is not Verdict.REFUTED
    }
    found = {id: grounds.of_result(result) for id, (_, result) in shown.items()}
    others = sorted({base for each in found.values() for base in each.rests_on} - found.keys())
    anchors = {id: anchor for id, (anchor, _) in shown.items()}
    anchors |= {id: f"base_{number}" for number, id in enumerate(others)}
    rows = [
        {
            "id": id,
            "anchor": anchor,
            "place": Origin.from_json(result.about["origin"]).place,
            "standing": found[id].standing,
            "rests_on": [(base, anchors[base]) for base in found[id].rests_on],
            "missing": found[id].missing,
            "source": result.about.get("cited", ""),
        }
        for id, (anchor, result) in shown.items()
    ]
    proofs = [result.proof for _, result in shown.values() if result.proof]
    sources = {id: source for proof in proofs for id, source in proof.assumed.items()}
    bases = [_base(id, anchors[id], sources.get(id, "")) for id in others]
    used = {each["standing"] for each in (*rows, *bases)}
    meanings = {name: text for name, text in grounds.MEANINGS.items() if name in used}
    return {"rows": rows, "bases": bases, "meanings": meanings}


def _base(id: str, anchor: str, source: str) -> dict[str, Any]:
    """`source` is the reason for which a proof assumed this lemma, if one did."""
    if source == _ONLY_TESTED:
        says = getattr(claims.catalogue().get(id), "says", "")
        return {"id": id, "anchor": anchor, "standing": grounds.Standing.TESTED, "says": says}
    if source:
        says = f"Source: {source}"
        return {"id": id, "anchor": anchor, "standing": grounds.Standing.CITED, "says": says}
    fact = grounds.fact_named(id)
    is_assumed = fact is not None and not fact.is_proved
    return {
        "id": id,
        "anchor": anchor,
        "standing": grounds.of_id(id).standing if is_assumed else "not in this run",
        "says": fact.says if fact else "",
    }
