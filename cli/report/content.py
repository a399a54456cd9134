"""What the report says, apart from its figures, whichever form it is written in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any

from margincheck.checks.model import wording
from margincheck.checks.model.origin import Origin, Source
from margincheck.checks.model.plots import plots_of
from margincheck.checks.model.result import Evidence, Result, Verdict
from margincheck.checks.verdicts import sharpened
from margincheck.checks.verdicts.sharpened import ConstantFinding
from margincheck.cli.report.document import OWN_TOPIC

MEANINGS = {
    Verdict.PROVED: "It holds for all values of its variables, given what its note names.",
    Verdict.HELD: "No generated case failed. That is evidence, and not a proof.",
    Verdict.CONSISTENT: "It survived a test that rejects its planted false twin. That is not a"
    " proof, and says nothing of other distributions or sizes.",
    Verdict.REFUTED: "There is a counterexample.",
    Verdict.INCONCLUSIVE: "Nothing was established, either way. It is not a pass.",
}
_OF_THE_CONFERENCE = Source.PAPER, Source.CONFIRMED, Source.RECONSTRUCTED
_NOT_IN_PRINT = Source.RECONSTRUCTED, Source.DERIVED, Source.CORRECTED
_EVIDENCE = {
    Evidence.EXACT: "each case was decided exactly",
    Evidence.INTERVAL: "each case was decided between exact bounds",
    Evidence.FLOAT: "values passed through floating point, so no case is exact",
    Evidence.STATISTICAL: "a test at the stated error rate",
}


def of(results: Sequence[Result]) -> dict[str, Any]:
    anchors = {result.id: anchor for anchor, result in numbered(results)}
    views = [_view(result, anchor, anchors) for anchor, result in numbered(results)]
    main = [view for view in views if view["source"] in _OF_THE_CONFERENCE]
    main += [view for view in views if main and view["topic"] == OWN_TOPIC and view not in main]
    counts = Counter(result.verdict for result in results)
    # The journal's slips are no tempting variants, and have the errata to themselves.
    refuted = [x for x in views if x["verdict"] is Verdict.REFUTED and x["group"] != "journal"]
    return {
        "counts": {verdict: counts[verdict] for verdict in Verdict if counts[verdict]},
        "meanings": MEANINGS,
        "amiss": [view for view in views if not view["as_expected"]],
        "plots": [plot for view in views for plot in view["plots"]],
        "topics": [
            (topic, list(group)) for topic, group in groupby(views, lambda view: view["topic"])
        ],
        "main": main or views,
        "is_of_paper": bool(main),
        "variants": [view for view in refuted if view["as_expected"]],
        "needed": [view for view in views if view["premise_findings"]],
        "sharpened": [view for view in views if view["brackets"]],
    }


def numbered(results: Sequence[Result]) -> list[tuple[str, Result]]:
    """Each result with an anchor that is safe whatever its id."""
    return [
        (result.id if _is_plain(result.id) else f"claim_{number}", result)
        for number, result in enumerate(results)
    ]


def _is_plain(id: str) -> bool:
    return id.isascii() and id.replace("-", "").isalnum()


def _view(result: Result, anchor: str, anchors: Mapping[str, str]) -> dict[str, Any]:
    about = result.about
    origin = Origin.from_json(about["origin"])
    facts = {
        "Origin": str(origin),
        **{name.capitalize(): text for name, text in wording.method(about).items()},
        "The verdict": _meaning(about, result, origin.source),
        "Evidence": f"{result.evidence}: {_EVIDENCE[result.evidence]}",
        "Checked": wording.effort(result),
        "Note": result.note,
        "Not read": "; ".join(result.unread),
        "Warning": " ".join(wording.warnings(result)),
        "Sampling": " ".join(wording.sampling_lines(result)),
    }
    measurements = {}
    if found := result.statistics:
        facts |= {name.capitalize(): text for name, text in wording.evidence(found).items()}
        measurements = {name: wording.estimate(value) for name, value in found.measurements.items()}
    closest = result.closest if result.verdict is Verdict.HELD else None
    shown = result.failure or result.suspect or closest
    lines = wording.witness_lines(shown, is_decided=shown is not result.suspect) if shown else []
    plots = plots_of(result.failure.case) if result.failure else {}
    premises, facts_used = about["premise_findings"], result.proof.facts if result.proof else ()
    return {
        **about,
        "title": about.get("title", ""),
        "basis": "; ".join(filter(None, [_basis(result), wording.refuted_bases(result)])),
        "anchor": anchor,
        "verdict": result.verdict,
        "as_expected": result.as_expected,
        "tone": "good" if result.as_expected else "bad" if result.unexpected else "open",
        "label": wording.label(result).lower(),
        "source": origin.source,
        "place": origin.place,
        "facts": {name: text for name, text in facts.items() if text},
        "measurements": measurements,
        "step_lines": "\n".join([*wording.step_lines(result), *_proof_lines(result)]),
        "case_title": _case_title(result),
        "case": "\n".join(line[4:] for line in lines),
        "plots": [
            {"name": name, "file": f"figures/{anchor}-function-{number}.svg", "svg": svg}
            for number, (name, svg) in enumerate(plots.items(), 1)
        ],
        "bases": [
            (id, anchors[id])
            for id in facts_used or result.follows_from or about["rests_on"]
            if id in anchors
        ],
        "needed_premises": [found["premise"] for found in premises if found["needed"]],
        "spare_premises": [found["premise"] for found in premises if _is_spare(found)],
        "defining_premises": [x["premise"] for x in premises if x.get("undefined_example")],
        "brackets": [_bracket(found) for found in about["constant_findings"]],
    }


def _proof_lines(result: Result) -> list[str]:
    return [f"  {line}" for line in result.proof.lines] if result.proof else []


def _case_title(result: Result) -> str:
    if result.failure:
        return "Counterexample"
    return "Suspect case" if result.suspect else "Closest case"


def _is_spare(premise: Mapping[str, Any]) -> bool:
    return not (premise["needed"] or premise.get("undefined_example") or premise.get("doubt"))


def _basis(result: Result) -> str:
    """How strongly a result stands, and on what."""
    if result.proof or result.verdict in (Verdict.PROVED, Verdict.INCONCLUSIVE):
        return result.note.removeprefix(f"{result.verdict}, ")
    if result.statistics:
        is_a_stand_in = result.about["order_of_growth"]
        tested = "a stand-in with explicit constants, in " if is_a_stand_in else ""
        return "; ".join(filter(None, [f"{tested}{result.cases} trials", result.note]))
    cases = f"{result.cases} {result.evidence} cases"
    return ", ".join(filter(None, [cases, wording.sizes(result)]))


def _meaning(about: Mapping[str, Any], result: Result, source: Source) -> str:
    meaning = MEANINGS[Verdict.PROVED if result.proof else result.verdict]
    if result.verdict is Verdict.CONSISTENT and about.get("order_of_growth"):
        return (
            "Its stand-in survived the test. No finite run can prove or refute an order of growth."
        )
    if result.verdict is Verdict.REFUTED and source in _NOT_IN_PRINT:
        return (
            f"{meaning} The statement is not the paper's wording, so this is not the paper's error."
        )
    return meaning


def _bracket(found: Mapping[str, Any]) -> str:
    ends: list[Any] = [
        found["stated"],
        found["held_at"],
        found["refuted_at"],
        found.get("proved_at"),
    ]
    stated, held, refuted, proved = (Fraction(end) if end else end for end in ends)
    bracket = sharpened.bracket(
        ConstantFinding(
            found["name"], stated, held, refuted, None, proved, found.get("best_possible", False)
        )
    )
    return f"{found['name']} is stated as {stated}: {bracket}"
