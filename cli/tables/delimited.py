"""CSV and TSV. Arrow reads the bulk; the csv module reads exactly, and says where a fault is."""

import codecs
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
from xopen import xopen

from margincheck.cli.tables import cells
from margincheck.cli.tables.layout import Record, delimiter_of, layout_of, records
from margincheck.cli.tables.remedies import remedy
from margincheck.cli.tables.table import Reading, Table
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.rows import Rows, chunk_length
from margincheck.theory.errors import InvalidInput

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1 << 16
_LEAST_LINES = 12
_ARROW_FROM_BYTES = 1 << 17
_ARROW_PIECE_CHARACTERS = 1 << 21
_PARSERS = min(os.cpu_count() or 1, 8)
_Value = TypeVar("_Value")


def read(path: Path, reading: Reading) -> Table:
    file = _File(path, reading)
    columns = file.layout.columns
    with file.advising():
        head = np.array(list(islice(file.rows(cells.as_float), file.sampled)))
    exact = cache(lambda: tuple(map(tuple, file.rows(cells.as_fraction))))
    rows = Rows(len(columns.kept), file.chunks, exact, head, cells=file.cells)
    labels = None if columns.label is None else file.labels
    return Table(rows, columns, labels, file.layout.notes, file.layout.has_header)


class _File:
    def __init__(self, path: Path, reading: Reading) -> None:
        self._path = path
        self._encoding = reading.encoding or "utf-8"
        with self._text(reading.skip_rows) as lines:
            sample, size = [], 0
            for line in islice(lines, _SAMPLE_LINES):
                sample.append(line)
                if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(sample) >= _LEAST_LINES:
                    break
        self.sampled = len(sample)
        delimiter = delimiter_of(sample, reading)
        self._remedy = partial(remedy, sample, delimiter, reading)
        with self.advising():
            self.layout = layout_of(sample, delimiter, reading)

    @contextmanager
    def advising(self) -> Iterator[None]:
        """Adds to a refusal of the first lines the flag that may settle it."""
        try:
            yield
        except InvalidInput as error:
            advice = "" if "--skip-rows" in str(error) else self._remedy()
            raise type(error)(f"{error}{advice}") from None

    @contextmanager
    def _text(self, skipped: int) -> Iterator[IO[str]]:
        try:
            name = codecs.lookup(self._encoding).name
            file: IO[str]
            with xopen(
                self._path, encoding="utf-8-sig" if name == "utf-8" else name, threads=0
            ) as file:
                deque(islice(file, skipped), maxlen=0)
                yield file
        except UnicodeError:
            raise InvalidInput(
                f"it is not {self._encoding} text; name its encoding, as in --encoding cp1252"
                " or --encoding utf-16, or its kind with --format"
            ) from None

    def _records(self) -> Iterator[Record]:
        layout, blank, comments = self.layout, 0, 0
        width = len(layout.columns.names)
        with self._text(layout.first_line - 1) as lines:
            for record in records(lines, layout.delimiter, layout.first_line):
                # In a single column, "" is how a missing value is written.
                if not record.filled and not (width == 1 == len(record.cells)):
                    blank += bool(record.cells)
                    continue
                if record.is_comment:
                    comments += 1
                    continue
                self._require_shape(record)
                yield record
        for count, kind in ((blank, "with only empty cells"), (comments, "of comment")):
            note = f"{count} {'rows' if count > 1 else 'row'} {kind} left out"
            if count and note not in layout.notes:
                layout.notes.append(note)

    def _require_shape(self, record: Record) -> None:
        layout = self.layout
        width, found = len(layout.columns.names), len(record.cells)
        strays = [j for j in (*layout.empty, *range(width, found)) if j < found and record.cells[j]]
        if found < layout.end or (strays and strays[0] >= width):
            raise InvalidInput(
                f"it is ragged: line {record.line} has {found} {'cells' if found > 1 else 'cell'}"
                f" and line {layout.first_line} has {width}"
            )
        if strays:
            raise InvalidInput(f"column {strays[0] + 1} is empty down to line {record.line}")

    def rows(self, value: Callable[[str, str], _Value], start: int = 0) -> Iterator[list[_Value]]:
        columns, decimal = self.layout.columns, self.layout.decimal
        for number, record in enumerate(islice(self._records(), start, None), start + 1):
            row: list[_Value] = []
            try:
                row.extend(value(record.cells[j], decimal) for j in columns.kept)
            except InvalidInput as error:
                line = f" (line {record.line})" if record.line != number else ""
                place = f"row {number}{line}, {columns.describe(columns.kept[len(row)])}"
                raise InvalidInput(f"{place} {error}") from None
            yield row

    def cells(self, chosen: Sequence[int]) -> Iterator[list[Fraction]]:
        positions = [self.layout.columns.kept[j] for j in chosen]
        value = lru_cache(len(chosen) * 4)(cells.as_fraction)
        return (
            [value(r.cells[j], self.layout.decimal) for j in positions] for r in self._records()
        )

    def labels(self) -> list[str]:
        assert self.layout.columns.label is not None
        return [record.cells[self.layout.columns.label] for record in self._records()]

    def chunks(self) -> Iterator[Floats]:
        done = 0
        if self._path.stat().st_size >= _ARROW_FROM_BYTES:
            for chunk in self._arrow_chunks():
                if chunk is None:
                    break
                done += len(chunk)
                yield chunk
            else:
                return
        rows = self.rows(cells.as_float, done)
        while block := list(islice(rows, chunk_length(len(self.layout.columns.kept)))):
            yield np.array(block)

    def _arrow_chunks(self) -> Iterator[Floats | None]:
        """Ends with None where Arrow meets what is not a plain finite number.

        Arrow's own streaming reader parses on one core, so pieces of whole lines go to a pool.
        """
        size = max(_ARROW_PIECE_CHARACTERS, len(self.layout.columns.names) << 12)
        pending: deque[Future[Floats | None]] = deque()
        with self._text(self.layout.first_line - 1) as file, ThreadPoolExecutor(_PARSERS) as pool:
            while piece := file.read(size):
                pending.append(pool.submit(self._parsed, (piece + file.readline()).encode()))
                if len(pending) > _PARSERS:
                    yield pending.popleft().result()
            yield from (parsed.result() for parsed in pending)

    def _parsed(self, piece: bytes) -> Floats | None:
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        layout = self.layout
        names = [str(j) for j in range(len(layout.columns.names))]
        kept, empty = ([names[j] for j in part] for part in (layout.columns.kept, layout.empty))
        # A cut inside a quoted cell would leave both pieces readable, and wrong.
        if b'"' in piece and piece.count(b'"') % 2:
            return None
        if layout.delimiter == " " and b"\t" in piece:
            return None
        if (b"#" in piece or b"%" in piece) and re.search(rb"(?m)^[ \t\"]*[#%]", piece):
            return None
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(piece),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(piece) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=layout.delimiter),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(kept, pa.float64())
                    | dict.fromkeys(empty, pa.null()),
                    include_columns=kept + empty,
                    null_values=[""],
                    decimal_point=layout.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not table.num_rows:
            return None
        (batch,) = table.select(kept).combine_chunks().to_batches()
        chunk = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        return chunk if np.isfinite(chunk).all() else None
