"""The pieces of evidence that engines yield. None of them is a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import (
    Evidence,
    Proof,
    Sampling,
    ShownCase,
    Statistics,
    Step,
    Witness,
)


class Piece:
    """One thing that an engine found out about a claim."""


@dataclass(frozen=True)
class Counterexample(Piece):
    """A case or a family that was confirmed to fail. `largest` is the worst that was seen."""

    failure: Witness
    note: str = ""
    largest: Witness | None = None


@dataclass(frozen=True)
class Rejection(Piece):
    """A study's test rejected the claim. `trials` says which test, and how to repeat it."""

    trials: ShownCase


@dataclass(frozen=True)
class Proved(Piece):
    """The checker accepted a proof. It counts only together with `Satisfiable`."""

    proof: Proof


class Satisfiable(Piece):
    """Some case meets the premises, so a proof does not rest on a contradiction."""


class MayBeUndefined(Piece):
    """The solver could not rule out a case on which the statement has no value."""


class ShippedProof(Piece):
    """A proof of this very statement ships with the catalogue."""


class DecidedExactly(Piece):
    """The statement has no variables, and holds in exact arithmetic."""


@dataclass(frozen=True)
class Argument(Piece):
    """What the claim's own `proof` function returned. `gaps` are the steps that do not stand."""

    basis: str
    steps: Sequence[str]
    gaps: Sequence[str]


@dataclass(frozen=True)
class Deduced(Piece):
    """The checker derived a tested theorem from the theorems with these ids."""

    sources: Sequence[str]
    note: str


@dataclass(frozen=True)
class NoProof(Piece):
    """Why the prover has no proof.

    If the reason `is_notable`, even a pass that asked for no proof gives it. The prover
    `is_cut_short` if a limit of time ended its work on a proof that was within reach.
    """

    reason: str
    is_notable: bool = False
    is_cut_short: bool = False


@dataclass(frozen=True)
class Survived(Piece):
    """A search or a test was large enough for a pass, and found nothing."""

    note: str = ""


@dataclass(frozen=True)
class Served(Piece):
    """The values of the constants that exist, with which the claim was searched or proved.

    If they depend on earlier variables, `setting` has the values of those at which they served.
    """

    values: Mapping[str, str]
    note: str
    setting: Case | None = None


@dataclass(frozen=True)
class TooWeak(Piece):
    """A search found nothing, but it decided too few cases for a pass.

    If it only `lacks_cases`, more of the same would do. Otherwise it left some undecided.
    """

    reason: str
    lacks_cases: bool = False


@dataclass(frozen=True)
class Doubt(Piece):
    """Something that rules out a pass, unless there is a proof.

    If the claim `may_be_false` for this reason, no other claim may use it as a lemma.
    """

    reason: str
    may_be_false: bool = False


@dataclass(frozen=True)
class Objection(Piece):
    """Something that rules out a pass even if there is a proof."""

    reason: str


@dataclass(frozen=True)
class Vacuous(Objection):
    """No case meets the premises and gives the conclusion a value."""


@dataclass(frozen=True)
class Suspect(Piece):
    """A case or a family that may well fail. It is `at_limit` if no larger size was tried."""

    witness: Witness
    at_limit: bool = False


@dataclass(frozen=True)
class Crash(Piece):
    summary: str
    traceback: str


@dataclass(frozen=True)
class SavedCases(Piece):
    """Counterexamples from an earlier run were tried again."""

    still_fail: bool


@dataclass(frozen=True)
class Coverage(Piece):
    """How much was searched. The counts mean what those of a `Result` do.

    `decided_with` is None where the claim's own formulas say it. If the evidence `is_of_chance`, a
    pass is called `consistent`. `remark` says why cases were left out.
    """

    cases: int = 0
    nontrivial: int = 0
    undecided: int = 0
    undefined: int = 0
    searched: int = 0
    sizes: Mapping[str, int] = field(default_factory=dict)
    undefined_example: ShownCase | None = None
    remark: str = ""
    decided_with: Evidence | None = None
    is_of_chance: bool = False
    sampling: Sampling | None = None
    statistics: Statistics | None = None


@dataclass(frozen=True)
class Closest(Piece):
    """The case that came nearest to failing, and whether the search ended at a limit of size."""

    witness: Witness | None
    at_limit: bool = False
    size_limit: str = ""


@dataclass(frozen=True)
class StepsTaken(Piece):
    """The outcome of each of the claim's steps."""

    steps: Sequence[Step]


@dataclass(frozen=True)
class UnusableLemma(Piece):
    """A lemma that the claim names, but that its own verdict does not allow a proof to use."""

    reason: str
    may_be_false: bool


@dataclass(frozen=True)
class EmptyBound(Piece):
    """A bound on a probability that said nothing."""

    warning: str


@dataclass(frozen=True)
class Standing:
    """How far a search has got. `ratio` is that of the sides where they came closest, up to 1."""

    size: int
    ratio: float
    has_failed: bool


class Progress(Piece, Enum):
    """How far a search has come. It pauses at each of these, so that others can take a turn."""

    CASE = auto()  # it checked a case, or a batch of them
    CORNERS = auto()  # the corner cases are done
    GLANCE = auto()  # the quickest proposers are done, or another round of the optimiser is
    TURN = auto()  # one proposer's turn is over
    END = auto()


class SolverAnswer(Piece, Enum):
    """What Z3 said when it was asked for a counterexample."""

    NOT_ASKED = auto()  # a solution would be no case, or the statement cannot be encoded
    SOLUTION = auto()
    NO_SOLUTION = auto()
    NOT_YET = auto()  # its quick ways have no answer
    GAVE_UP = auto()


Kind = TypeVar("Kind", bound=Piece)


class Dossier:
    """All the evidence on one claim, in the order in which it was found."""

    def __init__(self, pieces: Iterable[Piece] = ()) -> None:
        self.pieces = list(pieces)

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [piece for piece in self.pieces if isinstance(piece, kind)]

    def latest(self, kind: type[Kind]) -> Kind | None:
        """The last piece of this kind, since a later engine knows more than an earlier one."""
        found = self.every(kind)
        return found[-1] if found else None

    def has(self, kind: type[Piece]) -> bool:
        return any(isinstance(piece, kind) for piece in self.pieces)
