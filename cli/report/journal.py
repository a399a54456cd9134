"""The top of the report: whether the journal stands, its errata, its results and its lines."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from margincheck.checks.claims.journal import record, standing
from margincheck.checks.claims.journal.record import Status
from margincheck.checks.model.result import Result
from margincheck.checks.verdicts import grounds
from margincheck.cli.report.content import numbered


def of(results: Sequence[Result]) -> dict[str, Any] | None:
    """It is None unless the run has all of the journal's numbered results."""
    ours = [(anchor, x) for anchor, x in numbered(results) if x.about["group"] != "own"]
    by_id = {result.id: result for _, result in ours}
    anchors = {result.id: anchor for anchor, result in ours}
    if not standing.is_whole(by_id):
        return None

    def links(ids: Iterable[str]) -> list[dict[str, str]]:
        return [{"id": id, "anchor": anchors[id]} for id in ids if id in anchors]

    errata = [
        {**vars(each), "claims": links(each.claims), "corrected": links(each.corrected)}
        for each in record.errata()
        if each.is_shown_by(by_id)
    ]
    rows = [
        {
            "name": each.name,
            "page": by_id[each.claim].about["origin"]["page"],
            "title": by_id[each.claim].about["title"],
            "stands": standing.of_result(each, by_id),
            "claims": links([each.claim, each.corrected]),
            "remark": _remark(each, by_id),
        }
        for each in record.numbered_results()
    ]
    lines = [
        {**vars(each), "status": each.status(by_id), "claims": links(each.claims)}
        for each in record.lines()
    ]
    columns = [Status.PROVED, Status.PASSED, Status.REFUTED, Status.NOT_STATED]
    if any(line["status"] is Status.OPEN for line in lines):
        columns.append(Status.OPEN)
    return {
        "citation": record.CITATION,
        "summary": standing.summary(by_id),
        "of_results": [each for each in errata if each["changes_a_result"]],
        "others": [each for each in errata if not each["changes_a_result"]],
        "misprints": record.misprints(),
        "results": rows,
        "lines": lines,
        "columns": columns,
        "pages": [
            (page, Counter(line["status"] for line in found))
            for page, found in groupby(lines, lambda line: line["page"])
        ],
    }


def _remark(numbered_result: record.NumberedResult, results: dict[str, Result]) -> str:
    """How its claim differs from the page, and what a proof would still need."""
    best = results.get(numbered_result.corrected) or results[numbered_result.claim]
    missing = grounds.of_result(best).missing
    return " ".join(filter(None, [numbered_result.form, missing and f"Missing: {missing}"]))
