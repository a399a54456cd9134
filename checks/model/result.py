"""What checking a claim found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from margincheck.theory.learning.intervals import Estimate


class Verdict(StrEnum):
    PROVED = "proved"
    HELD = "held"
    CONSISTENT = "consistent"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"


class Evidence(StrEnum):
    EXACT = "exact"
    INTERVAL = "interval"
    FLOAT = "float"
    STATISTICAL = "statistical"


@dataclass(frozen=True)
class Side:
    """One side of a relation: its formula, and its value (exact, unless it ends in "...")."""

    formula: str
    value: str


@dataclass(frozen=True)
class Comparison:
    relation: str
    holds: bool
    sides: tuple[Side, ...]


@dataclass(frozen=True)
class Witness:
    """A case as JSON, with the conclusion's relations on it.

    `slack` is the conclusion's relative room, from 1 down to −1, and negative where it fails.
    """

    case: Mapping[str, Any]
    slack: float
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Test:
    """A hypothesis, the frequency or mean observed, and the chance of so much doubt if it holds."""

    __test__ = False  # its name would have pytest collect it

    hypothesis: str
    observed: float
    trials: int
    p_value: float


Series: TypeAlias = Mapping[str, Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class Statistics:
    """Each of the `tests` rejects at `level`, so that all together do with `false_alarm` at most.

    `closest` and `twin` are the tests with the least p-value. `series` are the data of figures.
    """

    tests: int
    false_alarm: float
    level: float
    closest: Test
    twin: Test
    measurements: Mapping[str, "Estimate"]
    series: Series


@dataclass(frozen=True)
class Result:
    """The verdict on one claim. `cases` counts distinct, decided cases that met the premises.

    For a statistical claim it counts the trials of its tests.
    """

    id: str
    verdict: Verdict
    expected: Verdict
    evidence: Evidence
    cases: int = 0
    nontrivial: int = 0
    undecided: int = 0
    undefined: int = 0
    searched: int = 0
    sizes: Mapping[str, int] = field(default_factory=dict)
    counterexample: Mapping[str, Any] | None = None
    failure: Witness | None = None
    largest_violation: Witness | None = None
    closest: Witness | None = None
    undefined_example: Mapping[str, Any] | None = None
    statistics: Statistics | None = None
    replayed: bool = False
    saved_as: str | None = None
    note: str = ""
    crash: str | None = None
    seconds: float = field(default=0.0, compare=False)

    def __bool__(self) -> bool:
        """So that `assert check(claim)` fails unless the verdict is the expected one."""
        return self.as_expected

    @property
    def as_expected(self) -> bool:
        satisfied = self.verdict is Verdict.PROVED and self.expected is Verdict.HELD
        return satisfied or self.verdict is self.expected

    @property
    def unexpected(self) -> bool:
        return not self.as_expected and self.verdict is not Verdict.INCONCLUSIVE
