"""What the report on a paper says, from its JSON document, whichever form it is written in."""

import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from margincheck.checks.model import typeset
from margincheck.checks.model.result import Verdict
from margincheck.checks.papers.reading import NOT_READ
from margincheck.checks.papers.review import summary
from margincheck.cli.text import terminal

_TONES = {Verdict.REFUTED: "bad", Verdict.INCONCLUSIVE: "open", NOT_READ: "unread"}
_LONGEST_TYPESET = 5000  # characters; a longer formula is shown as its source
_ROWS = re.compile(r"(?<!\\)&|\\\\")
_ENVIRONMENT = re.compile(r"\\begin\s*\{.*\\end\s*\{", re.DOTALL)


def of(report: Mapping[str, Any]) -> dict[str, object]:
    results = [_result(number, each) for number, each in enumerate(report["results"], 1)]
    # The results' own parts come first, and then the lines of their proofs.
    findings = [x for key in ("parts", "steps") for result in results for x in result[key]]
    return {
        "report": report,
        "results": results,
        "failures": [each for each in findings if each["verdict"] == Verdict.REFUTED],
        "suspects": [each for each in findings if each["suspect"]],
        "totals": {name: summary(counts) for name, counts in report["counts"].items()},
    }


def typeset_as_printed(tex: str) -> Markup:
    """A paper's formula as MathML. One with rows is set as an array, as its display had it."""
    tex = terminal.printable(" ".join(tex.split()))
    tex = tex.replace("&#", "& #")  # or the typesetter would take it for a character's number
    if len(tex) > _LONGEST_TYPESET:
        return Markup("<code>{}</code>").format(tex)
    if _ROWS.search(_ENVIRONMENT.sub("", tex)):
        tex = rf"\begin{{array}}{{rl}}{tex}\end{{array}}"
    return typeset.mathml(tex)


def _result(number: int, result: Mapping[str, Any]) -> dict[str, Any]:
    name = f"{result['kind']} {result['label']}" if result["label"] else result["id"]
    anchor = f"result_{number}"  # a label may be any text
    return {
        **_judged(result),
        "name": name,
        "anchor": anchor,
        "parts": [_finding(part, name, anchor) for part in result["parts"]],
        "steps": [_finding(x, f"a line of the proof of {name}", anchor) for x in result["steps"]],
    }


def _finding(finding: Mapping[str, Any], subject: str, anchor: str) -> dict[str, Any]:
    facts = {
        "Not read": "; ".join(finding["unread"]),
        "Taking": "; ".join(finding["conventions"]),
        "Checked": finding["effort"],
        "Note": finding["note"],
        "Warning": " ".join(finding["warnings"]),
    }
    return {
        **_judged(finding),
        "subject": subject,
        "anchor": anchor,
        "facts": {name: text for name, text in facts.items() if text},
        "case_title": "Suspect case" if finding["suspect"] else "Counterexample",
        "case": "\n".join(line.removeprefix("    ") for line in finding["case_lines"]),
    }


def _judged(entry: Mapping[str, Any]) -> dict[str, Any]:
    standing = NOT_READ if entry["verdict"] is None else Verdict(entry["verdict"])
    return {
        **entry,
        "standing": str(standing),
        "tone": _TONES.get(standing, "good"),
        "place": f"{entry['file']}:{entry['line']}",
    }
