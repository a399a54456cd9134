"""Where a statement comes from: the conference paper, its journal version, or neither."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Source(StrEnum):
    JOURNAL = "printed in the journal"
    CORRECTED = "corrected from the journal"
    PAPER = "stated in the paper"
    CONFIRMED = "confirmed by the journal"
    RECONSTRUCTED = "reconstructed"
    DERIVED = "not from the paper"
    USER = "your own"


@dataclass(frozen=True)
class Origin:
    """Where a statement comes from. A reconstructed one is not the paper's wording.

    `page` is the journal's. A statement of the conference paper that the journal has too keeps its
    own `reference`, and has its place in the `journal` beside that.
    """

    source: Source = Source.USER
    reference: str = ""
    page: int | None = None
    journal: str = ""

    def __str__(self) -> str:
        page = f", page {self.page}" if self.page else ""
        if not self.journal:
            return f"{self.source} ({self.reference}{page})" if self.reference else str(self.source)
        if self.source is Source.CONFIRMED:
            own = f"; {self.reference} of the paper" if self.reference else ""
            return f"{self.source} ({self.journal}{page}){own}"
        return f"{self.source} ({self.reference}); {Source.CONFIRMED} ({self.journal}{page})"

    @property
    def place(self) -> str:
        """A short name for it. A star marks a wording that was never seen in print."""
        if self.source is Source.DERIVED:
            return ""
        if self.source is Source.CONFIRMED:
            return f"journal: {self.journal.partition(',')[0]}"
        return self.reference + ("*" if self.source is Source.RECONSTRUCTED else "")

    @property
    def is_inside_a_proof(self) -> bool:
        """Whether it is a line of one of the journal's proofs, as printed or as corrected."""
        is_of_the_journal = self.source in (Source.JOURNAL, Source.CORRECTED)
        return is_of_the_journal and self.reference.startswith(("proof of", "Equation"))

    def as_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"source": self.source.name.lower(), "reference": self.reference}
        if self.page:
            found["page"] = self.page
        if self.journal:
            found["journal"] = self.journal
        return found

    @classmethod
    def from_json(cls, found: Mapping[str, Any]) -> "Origin":
        source = Source[found["source"].upper()]
        return cls(source, found["reference"], found.get("page"), found.get("journal", ""))


def in_paper(reference: str = "", journal: str = "", page: int | None = None) -> Origin:
    return Origin(Source.PAPER, reference, page, journal)


def confirmed(reference: str, journal: str, page: int) -> Origin:
    return Origin(Source.CONFIRMED, reference, page, journal)


def reconstructed(reference: str = "") -> Origin:
    return Origin(Source.RECONSTRUCTED, reference)


def derived(reference: str = "") -> Origin:
    return Origin(Source.DERIVED, reference)
