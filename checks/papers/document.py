"""A paper with its macros expanded: its results and their proofs, as words and formulas."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias


class Place(NamedTuple):
    """`file` is relative to the paper's folder, with / between its parts. Lines count from 1."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Word(NamedTuple):
    """A run of letters with any apostrophes inside it, a number, or one mark such as , or -."""

    text: str
    place: Place


class Formula(NamedTuple):
    """Mathematics, without its delimiters, labels and tags. Rows keep their & and \\\\.

    `lines` has the offset in `tex` at which each further line of the file begins, and its number.
    What a macro expands to is on the line where that macro is used.
    """

    tex: str
    place: Place
    is_displayed: bool = False
    lines: tuple[tuple[int, int], ...] = ()

    def place_at(self, offset: int) -> Place:
        before = bisect_right(self.lines, offset, key=lambda each: each[0])
        return self.place._replace(line=self.lines[before - 1][1]) if before else self.place


class Reference(NamedTuple):
    """A \\ref or one of its kin. `kind` is what the label is on: "lemma", "equation", or ""."""

    key: str
    kind: str
    place: Place


class Citation(NamedTuple):
    keys: str
    place: Place


class Layout(Enum):
    PARAGRAPH = auto()
    LIST_BEGINS = auto()
    ITEM = auto()
    LIST_ENDS = auto()


class Break(NamedTuple):
    layout: Layout
    place: Place


class Foreign(NamedTuple):
    """Text whose meaning is not known, such as a command that the paper does not define."""

    text: str
    place: Place


Piece: TypeAlias = Word | Formula | Reference | Citation | Break | Foreign


class Problem(NamedTuple):
    """Bad input, such as a missing file. The rest of the paper is still read.

    A valid source can have a problem too, such as a proof that names no result. That loses no text.
    """

    message: str
    place: Place
    loses_text: bool = True

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclass(frozen=True)
class Theorem:
    """One theorem-like environment that asserts something.

    `kind` is its printed name in lower case, such as "lemma". `id` is its label if no earlier
    result has that, and otherwise its kind with its count among those of that kind: "lemma-3".
    `source` is its text as the file has it. `problems` are those that leave that text in doubt.
    `prose_before` counts the pieces of the paper's prose that come before it.
    """

    id: str
    kind: str
    label: str | None
    title: str
    place: Place
    source: str
    body: tuple[Piece, ...]
    proof: tuple[Piece, ...] = ()
    problems: tuple[Problem, ...] = ()
    prose_before: int = 0


@dataclass(frozen=True)
class Paper:
    """`prose` is all that stands outside the results and their proofs, definitions included."""

    theorems: tuple[Theorem, ...]
    prose: tuple[Piece, ...] = ()
    problems: tuple[Problem, ...] = ()
    # The paper's names for the environments that assert nothing, with how many it has of each.
    other_environments: Mapping[str, int] = field(default_factory=dict)
