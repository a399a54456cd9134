"""All that is said of a claim itself, as JSON."""

from typing import Any

from margincheck.checks.language import printing
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.domain import as_json
from margincheck.checks.model.statistical import StatisticalClaim


def description(claim: Statement) -> dict[str, Any]:
    about = {
        "id": claim.id,
        "group": claim.group,
        "title": claim.title,
        "says": claim.says,
        "origin": {"source": claim.origin.source.name.lower(), "reference": claim.origin.reference},
        "expected": claim.expected,
        "rests_on": list(claim.rests_on),
    }
    if isinstance(claim, StatisticalClaim):
        method = {name: getattr(claim, name) for name in ("tested", "twin", "order_of_growth")}
        latex = {"given": [], "then": [claim.latex] * bool(claim.latex)}
        formula = {"statement": claim.says, "constants": {}, "latex": latex, "quantities": {}}
        return about | formula | method
    assert isinstance(claim, Claim)
    return about | {
        "statement": printing.statement(claim),
        "named_statement": printing.statement(claim, with_values=False),
        "constants": as_json(claim.constants),
        "latex": dict(zip(("given", "then"), printing.latex_parts(claim), strict=True)),
        "quantities": {each.name: each.meaning for each in claim.definitions if each.meaning},
    }
