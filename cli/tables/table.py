"""What every reader is asked for, and what it gives."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from margincheck.theory.data.rows import Rows
from margincheck.theory.errors import InvalidInput

HEADER_WORDS = {True: "; a header was read", False: "; no header was read", None: ""}


@dataclass(frozen=True)
class Reading:
    """The flags that say how to read a file. None leaves it to the file."""

    format: str | None = None
    label: str | None = None
    drop: Sequence[str] = ()
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int = 0
    encoding: str | None = None
    array: str | None = None


@dataclass(frozen=True)
class Columns:
    """A file's columns, and which of them are features. Names are empty without a header."""

    names: Sequence[str]
    kept: Sequence[int]
    label: int | None

    @classmethod
    def chosen(
        cls, names: Sequence[str], reading: Reading, unused: Sequence[int] = (), end: int = 0
    ) -> "Columns":
        """Negative numbers count back from `end`, if the columns from there on are empty."""
        place = partial(_position, names=names, end=end or len(names))
        label = None if reading.label is None else place(reading.label)
        dropped = {place(name) for text in reading.drop for name in _split(text, names)}
        left_out = {label, *dropped, *unused}
        kept: Sequence[int] = range(len(names))
        if left_out != {None}:
            kept = [j for j in kept if j not in left_out]
        if not kept:
            raise InvalidInput("no column of numbers is left")
        return cls(names, kept, label)

    @property
    def whole(self) -> bool:
        return len(self.kept) == len(self.names)

    def describe(self, position: int) -> str:
        name = self.names[position]
        return f"column {position + 1}" + (f" ({name[:40]})" if name else "")


@dataclass(frozen=True)
class Table:
    """`notes` tell of whatever was left out unasked, and may grow while the rows are read."""

    rows: Rows
    columns: Columns
    labels: Callable[[], Sequence[Any]] | None = None
    notes: list[str] = field(default_factory=list)
    header: bool | None = None  # whether one was read, where the format leaves that open


def _split(text: str, names: Sequence[str]) -> list[str]:
    return [text] if text in names else [part.strip() for part in text.split(",")]


def _position(reference: str, names: Sequence[str], end: int) -> int:
    """A column by name, or by number from 1; -1 is the last."""
    named = [j for j, name in enumerate(names) if name and name == reference]
    folded = reference.casefold()
    named = named or [j for j, name in enumerate(names) if name and name.casefold() == folded]
    if len(named) > 1:
        numbers = " and ".join(str(j + 1) for j in named[:2])
        raise InvalidInput(f"columns {numbers} are both named {reference!r}; give the number")
    if named:
        return named[0]
    if (
        reference.removeprefix("-").isdecimal()
        and -end <= (number := int(reference)) <= len(names)
        and number
    ):
        return number - 1 if number > 0 else end + number
    nearest = difflib.get_close_matches(reference, [name for name in names if name], n=1)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    raise InvalidInput(
        f"there is no column {reference!r}; {hint}give a name from the header,"
        f" or a number from 1 to {len(names)} (-1 is the last)"
    )
