"""The referee's record of the journal: its numbered results, its displayed lines and its errata.

The record only points to claims. What became of each is read from the results of a run.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from margincheck.checks.language.toml_files import tables
from margincheck.checks.model.result import Result, Verdict

CITATION = "Distribution-Dependent Sample Complexity of Large Margin Learning (JMLR 14, 2013)"


class Status(StrEnum):
    """A line that several claims state has the first of these that one of them has."""

    REFUTED = "refuted"
    OPEN = "open"  # its claim was inconclusive, or was not in the run
    PASSED = "passed"
    PROVED = "proved"
    NOT_STATED = "not stated"


@dataclass(frozen=True)
class NumberedResult:
    name: str
    corrected: str = ""
    form: str = ""
    is_main: bool = False

    @property
    def claim(self) -> str:
        return f"journal-{self.name.lower().replace(' ', '-')}"


@dataclass(frozen=True)
class Line:
    page: int
    shows: str
    claims: Sequence[str] = ()
    step: int | None = None  # counted from 1
    why: str = ""

    def status(self, results: Mapping[str, Result]) -> Status:
        found = {status_of(results.get(id), self.step) for id in self.claims}
        return next((each for each in Status if each in found), Status.NOT_STATED)


@dataclass(frozen=True)
class Erratum:
    page: int
    place: str
    printed: str
    counterexample: str
    correction: str
    effect: str
    claims: Sequence[str]
    corrected: Sequence[str]
    changes_a_result: bool = False

    def is_shown_by(self, results: Mapping[str, Result]) -> bool:
        """Whether this run refuted its main claim, which is the first."""
        return status_of(results.get(self.claims[0])) is Status.REFUTED


def status_of(result: Result | None, step: int | None = None) -> Status:
    if result is None or len(result.steps) < (step or 0):
        return Status.OPEN
    verdict = result.steps[step - 1].verdict if step else result.verdict
    if verdict is Verdict.INCONCLUSIVE:
        return Status.OPEN
    if verdict is Verdict.REFUTED:
        return Status.REFUTED
    return Status.PROVED if verdict is Verdict.PROVED else Status.PASSED


@cache
def numbered_results() -> list[NumberedResult]:
    return [NumberedResult(name, **about) for name, about in _read("results").items()]


@cache
def lines() -> list[Line]:
    return [Line(int(page), **line) for page, found in _read("lines").items() for line in found]


@cache
def errata() -> list[Erratum]:
    return [Erratum(**each) for each in _read("errata")["errata"]]


def misprints() -> list[Mapping[str, Any]]:
    """Slips that no claim refutes, each with its `page` and what it `says`."""
    return list(_read("errata")["misprints"])


def _read(name: str) -> dict[str, Any]:
    return tables(Path(__file__).with_name(f"{name}.toml"))
