"""A paper's review as JSON: what `referee --json` prints, and the fuller one behind its report."""

from collections.abc import Iterable
from dataclasses import asdict

from margincheck.checks.model import wording
from margincheck.checks.papers.document import (
    Break,
    Citation,
    Formula,
    Layout,
    Piece,
    Reference,
)
from margincheck.checks.papers.review import Finding, Review, ReviewedResult, counts
from margincheck.checks.running.runner import Settings

FORMAT = "referee"
REPORT_FORMAT = "referee-report"
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = set(",.;:!?)]-/"), set("([-/")


def fields(review: Review, settings: Settings, *, for_a_report: bool = False) -> dict[str, object]:
    """A report also needs each result as it is printed, and each finding written out."""
    return {
        "paper": review.path.name,
        "seed": settings.seed,
        "seconds": settings.seconds,
        "false_alarm": review.false_alarm,
        "results": [_result(result, for_a_report) for result in review.results],
        "problems": [
            {"file": each.place.file, "line": each.place.line, "message": each.message}
            for each in review.problems
        ],
        "counts": {
            "results": counts(review.results),
            "steps": counts(review.steps),
            "other_environments": dict(review.other_environments),
        },
    }


def _result(result: ReviewedResult, for_a_report: bool) -> dict[str, object]:
    theorem = result.theorem
    found: dict[str, object] = {
        "id": theorem.id,
        "label": theorem.label,
        "kind": theorem.kind,
        "title": theorem.title,
        "file": theorem.place.file,
        "line": theorem.place.line,
        **_outcome(result),
        "parts": [_finding(part, for_a_report) for part in result.parts],
        "steps": [_finding(step, for_a_report) for step in result.steps],
    }
    if for_a_report:
        found |= {"source": theorem.source, "body": _body(theorem.body)}
    return found


def _outcome(judged: Finding | ReviewedResult) -> dict[str, object]:
    return {
        "verdict": judged.verdict,
        "statement": judged.statement,
        "unread": list(judged.unread),
        "counterexample": judged.counterexample,
        "suspect": asdict(judged.suspect) if judged.suspect else None,
    }


def _finding(finding: Finding, for_a_report: bool) -> dict[str, object]:
    reading, result = finding.reading, finding.result
    found: dict[str, object] = {
        "file": reading.place.file,
        "line": reading.place.line,
        "printed": reading.printed,
        **_outcome(finding),
        "failure": asdict(finding.failure) if finding.failure else None,
        "conventions": list(reading.conventions),
        "note": finding.note,
        "warnings": finding.warnings,
        "evidence": None if result is None else result.evidence,
        "proof": None if result is None else wording.proof_json(result.proof),
        "crash": finding.crash,
    }
    if for_a_report:
        found["latex"] = None if result is None else result.about["latex"]
        found["effort"] = "" if result is None else wording.effort(result)
        found["case_lines"] = finding.case_lines
    return found


def _body(pieces: Iterable[Piece]) -> list[dict[str, str]]:
    """A result's words and formulas, in order. Each is "text", "inline", "display" or "break"."""
    found: list[dict[str, str]] = []
    wants_a_space = False
    for piece in pieces:
        if isinstance(piece, Break):
            found.append({"kind": "break", "text": "• " if piece.layout is Layout.ITEM else ""})
            wants_a_space = False
            continue
        words = _words(piece)
        space = " " if wants_a_space and words not in _NO_SPACE_BEFORE else ""
        wants_a_space = words not in _NO_SPACE_AFTER
        if not found or found[-1]["kind"] != "text":
            found.append({"kind": "text", "text": ""})
        found[-1]["text"] += space + words
        if isinstance(piece, Formula):
            found.append({"kind": "display" if piece.is_displayed else "inline", "text": piece.tex})
    return [each for each in found if each["text"] or each["kind"] == "break"]


def _words(piece: Piece) -> str:
    if isinstance(piece, Reference):
        return f"[{piece.key}]"
    if isinstance(piece, Citation):
        return f"[{piece.keys}]"
    return "" if isinstance(piece, Formula | Break) else piece.text
