"""Statistical claims: a study that tests a statement, and a planted twin that tests the test."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from margincheck.checks.model.claim import Statement
from margincheck.checks.model.result import Evidence, Series, Test, Verdict
from margincheck.theory.learning.intervals import Estimate

__all__ = ["Findings", "StatisticalClaim", "Test"]


@dataclass(frozen=True)
class Findings:
    """The claim implies the hypothesis of each of `tests`, and its twin each of `twin`."""

    tests: Sequence[Test]
    twin: Sequence[Test]
    measurements: Mapping[str, Estimate] = field(default_factory=dict)
    series: Series = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StatisticalClaim(Statement):
    """`study` takes a Lab. `tested` says what it tests, and `twin` what was planted beside it.

    The twin of a true claim is false, and must be rejected; that of a false claim is true, and
    must not be. For an `order_of_growth`, `tested` is a stand-in with explicit constants.
    """

    study: Callable[[Any], Findings]
    tested: str
    twin: str
    latex: str = ""
    order_of_growth: bool = False
    expected: Any = Verdict.CONSISTENT

    @property
    def evidence(self) -> Evidence:
        return Evidence.STATISTICAL
