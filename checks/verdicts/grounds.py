"""What each result rests on, as its proof or its deduction says."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from margincheck.checks import claims
from margincheck.checks.kernel.library import Fact, facts
from margincheck.checks.language.toml_files import tables
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.verdicts import stored_proofs

if TYPE_CHECKING:
    from margincheck.checks.claims.deductions import Deduction


class Standing(StrEnum):
    PROVED = "proved"
    DEDUCED = "deduced"
    TESTED = "tested"
    TEXTBOOK = "textbook"
    DEFINITION = "definition"
    CITED = "cited"
    REFUTED = "refuted"
    OPEN = "open"


MEANINGS = {
    Standing.PROVED: "It follows, for every size, from what it rests on.",
    Standing.DEDUCED: "It follows from what it rests on, and some of that is only tested.",
    Standing.TESTED: "It has no proof here, and passed its generated cases or its trials.",
    Standing.TEXTBOOK: "It is a textbook's fact, which is tested and not proved.",
    Standing.DEFINITION: "It says what a word means.",
    Standing.CITED: "It is taken from elsewhere, and is tested and not proved.",
    Standing.REFUTED: "There is a counterexample.",
    Standing.OPEN: "This run established nothing.",
}


@dataclass(frozen=True)
class Ground:
    """`missing` says what a proof would need, if there is none and the catalogue knows."""

    standing: Standing
    rests_on: Sequence[str] = ()
    missing: str = ""


def of_result(result: Result) -> Ground:
    is_ours = result.about["group"] in claims.OF_THE_PAPER
    if result.verdict in (Verdict.REFUTED, Verdict.INCONCLUSIVE):
        return Ground(Standing.REFUTED if result.verdict is Verdict.REFUTED else Standing.OPEN)
    if result.proof or result.verdict is Verdict.PROVED:
        return Ground(Standing.PROVED, result.proof.facts if result.proof else ())
    if not is_ours:
        return Ground(Standing.CITED if result.about.get("cited") else Standing.TESTED)
    return _unproved(result.id, result.follows_from)


def of_id(id: str) -> Ground:
    """The same without a run, for a claim of the catalogue or a fact of the library."""
    claim = claims.catalogue().get(id)
    if claim is None or claim.expected is not Verdict.PROVED:
        is_false = claim is not None and claim.expected is Verdict.REFUTED
        sources = tuple(found.sources) if claim and (found := deduction_of(claim)) else ()
        return Ground(Standing.REFUTED) if is_false else _unproved(id, sources)
    assert isinstance(claim, Claim)
    return Ground(Standing.PROVED, stored_proofs.shipped_facts(claim))


def fact_named(id: str) -> Fact | None:
    return next((each for each in facts() if each.id == id), None)


def deduction_of(claim: Statement) -> "Deduction | None":
    if claim.group not in claims.OF_THE_PAPER:
        return None
    from margincheck.checks.claims.deductions import DEDUCTIONS

    return DEDUCTIONS.get(claim.id)


def following(deduction: "Deduction") -> str:
    """A sentence that names the theorems which a deduction assumes."""
    names = (
        f"{id} (only tested)" if of_id(id).standing is Standing.TESTED else id
        for id in deduction.sources
    )
    return f"{deduction.part} follows from {', '.join(names)}".lstrip()


def _unproved(id: str, sources: Sequence[str]) -> Ground:
    missing, fact = _missing().get(id, ""), fact_named(id)
    if sources:
        sentence = "A proof of each tested result under it."
        return Ground(Standing.DEDUCED, sources, f"{sentence} {missing}".rstrip())
    if getattr(claims.catalogue().get(id), "cited", ""):
        return Ground(Standing.CITED, (), "Its proof is left to its source.")
    if fact and fact.is_definition:
        return Ground(Standing.DEFINITION, (), missing)
    if fact and not fact.is_proved:
        return Ground(Standing.TEXTBOOK, (), "Its proof is left to the textbooks.")
    return Ground(Standing.TESTED, (), missing)


@cache
def _missing() -> dict[str, str]:
    files = (Path(claims.__file__).parent / group / "missing.toml" for group in claims.OF_THE_PAPER)
    return {id: sentence for file in files for id, sentence in tables(file).items()}
