"""The catalogue: a file a topic, in the order of the paper."""

import difflib
from functools import cache
from importlib import import_module
from pathlib import Path

from margincheck.checks.model.claim import Statement
from margincheck.checks.model.creation import claims_of
from margincheck.theory.errors import InvalidInput

SHIPPED_COUNTEREXAMPLES = Path(__file__).parent / "counterexamples"
_TOPICS = {
    "Sub-Gaussian families": ["sub_gaussian"],
    "Adapted dimension": ["dimension"],
    "Upper bounds": ["fat_shattering", "upper_bounds"],
    "Shattering": ["shattering"],
    "Lower bounds": ["smallest_eigenvalue", "hardness"],
    "The characterisation, and its gaps": ["characterisation", "gaps"],
    "False variants": ["false_variants", "false_premises"],
    "Cross-checks": [
        "exactness_cross_checks",
        "dimension_cross_checks",
        "data_cross_checks",
        "range_cross_checks",
        "shattering_cross_checks",
        "engine_cross_checks",
        "engine_part_cross_checks",
        "loss_cross_checks",
        "learner_cross_checks",
        "sampling_cross_checks",
        "measurement_cross_checks",
    ],
}


@cache
def topics() -> dict[str, list[Statement]]:
    return {
        title: [
            claim
            for name in names
            for claim in claims_of(import_module(f"{__name__}.{name}"), Statement)
        ]
        for title, names in _TOPICS.items()
    }


def catalogue() -> dict[str, Statement]:
    """Every claim of the catalogue, by id."""
    return {claim.id: claim for claims in topics().values() for claim in claims}


def find(id: str, claims: dict[str, Statement] | None = None) -> Statement:
    claims = catalogue() if claims is None else claims
    if id not in claims:
        nearest = difflib.get_close_matches(id, claims, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else "`margincheck list` shows them all"
        raise InvalidInput(f"no claim has the id {id!r}; {hint}")
    return claims[id]
