"""ARFF. A library splits the file into cells, and the numbers are read as those of a CSV are."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

# This is liac-arff, as scikit-learn keeps it for OpenML. Its own package has no wheel.
from sklearn.externals import _arff as liac
from xopen import xopen

from margincheck.cli.tables import cells
from margincheck.cli.tables.table import Columns, Reading, Table
from margincheck.theory.data.rows import rows_of
from margincheck.theory.errors import InvalidInput

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{(?:{_QUOTED}|[^}}])*+\}}|\w*)", re.IGNORECASE
)
# As in Weka, a % that is not in quotes begins a comment.
_COMMENTED_ROW = re.compile(rf"((?:{_QUOTED}|[^%])*+)%")
_SPACED_CELL = re.compile(rf"(?:{_QUOTED}|\S)+")
_WEIGHT = re.compile(r",\s*\{[^{}'\"]*\}$")
_NUMERIC = ("numeric", "real", "integer", "int")


def read(path: Path, reading: Reading) -> Table:
    encoding = reading.encoding or "utf-8-sig"
    try:
        with xopen(path, encoding=encoding, threads=0) as file:
            lines = _Lines(file)
            names, records = _records(lines)
    except UnicodeError:
        raise InvalidInput(
            f"it is not {reading.encoding or 'utf-8'} text; name its encoding with --encoding"
        ) from None
    columns = Columns.chosen(names, reading)
    if others := [j for j in columns.kept if lines.types[j] not in _NUMERIC]:
        raise InvalidInput(
            f"{columns.describe(others[0])} is not numeric; --label or --drop takes a column out"
        )
    if not records:
        raise InvalidInput("it has no rows after @data")

    def numbers(value: Callable[[str, str], Any]) -> Iterator[tuple[Any, ...]]:
        for line, record in records:
            row: list[Any] = []
            try:
                row.extend(value(record[j] or "?", ".") for j in columns.kept)
            except InvalidInput as error:
                place = columns.describe(columns.kept[len(row)])
                raise InvalidInput(f"line {line}, {place} {error}") from None
            yield tuple(row)

    floats = rows_of(np.array(list(numbers(cells.as_float))), "it")
    rows = replace(floats, exact=cache(lambda: tuple(numbers(cells.as_fraction))), unit=0.0)
    if (label := columns.label) is None:
        return Table(rows, columns)
    return Table(rows, columns, lambda: [record[label] or "" for _, record in records])


class _Lines:
    """The file's lines, respelt as the library needs them. `number` is that of the latest.

    The library cuts 2.9 to 2 in an integer column, and knows no dates. So every column but a
    nominal one is declared to it as text, and `types` keeps what the file said.
    """

    def __init__(self, file: Iterable[str]) -> None:
        self._file = file
        self.number, self.has_data = 0, False
        self.types: list[str] = []

    def __iter__(self) -> Iterator[str]:
        for line in map(str.strip, self._file):
            self.number += 1
            respelt = self._row if self.has_data else self._heading
            yield "" if line.startswith("%") else respelt(line)

    def _heading(self, line: str) -> str:
        if found := _ATTRIBUTE.match(line):
            name, kind = found.groups()
            self.types.append(kind.lower())
            is_text = kind.lower() in (*_NUMERIC, "date")
            return f"@attribute {name} {'string' if is_text else kind or '?'}"
        if line.lower().startswith("@relation"):
            return "@relation unused"
        # The library passes over any other line here, though it may be a row or a column.
        is_title = not self.types and not line.startswith("@")
        self.has_data = bool(re.fullmatch(r"@data\s*(%.*)?", line, re.IGNORECASE))
        if is_title or self.has_data or not line:
            return line
        raise InvalidInput(f"line {self.number} is neither an @attribute nor @data: {line[:60]}")

    def _row(self, line: str) -> str:
        if "%" in line and (found := _COMMENTED_ROW.match(line)):
            line = found[1].rstrip()
        if _WEIGHT.search(line):
            raise InvalidInput(
                f"line {self.number} gives its row a weight, and weights are not used;"
                " remove it, or repeat the row"
            )
        if line.startswith("{"):
            raise InvalidInput(f"line {self.number} is a sparse row; save it as dense ARFF or mtx")
        if "," in re.sub(_QUOTED, "", line):
            return line.removesuffix(",")
        return line.replace("\t", ",") if "\t" in line else ",".join(_SPACED_CELL.findall(line))


def _records(lines: _Lines) -> tuple[list[str], list[tuple[int, list[Any]]]]:
    """The columns' names, and each row's line with its cells. A missing cell is None."""
    try:
        found = liac.load(lines, return_type=liac.DENSE_GEN)
        records = [(lines.number, record) for record in found["data"]]
    except liac.BadDataFormat:
        raise InvalidInput(
            f"line {lines.number} does not have {len(lines.types)} cells, one for each @attribute"
        ) from None
    except liac.BadNominalValue:
        raise InvalidInput(
            f"line {lines.number} has a value that its @attribute does not list"
        ) from None
    except (liac.ArffException, ValueError) as error:
        if isinstance(error, InvalidInput | UnicodeError):
            raise
        if isinstance(error, liac.BadLayout) and not (lines.has_data and lines.types):
            raise InvalidInput("it needs @relation, then each @attribute, and then @data") from None
        raise InvalidInput(
            f"line {lines.number} cannot be read as ARFF ({type(error).__name__})"
        ) from None
    return [name for name, _ in found["attributes"]], records
