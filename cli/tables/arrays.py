"""NumPy's .npy and .npz, and SciPy's sparse .npz. Nothing is unpickled."""

import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from margincheck.cli.tables.table import Columns, Reading, Table
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.data.rows import Rows, chunk_length, require_sums_that_fit, rows_of, unit_of
from margincheck.theory.errors import InvalidInput, LimitExceeded

_MAX_SPARSE_COLUMNS = 1 << 24
_HEAD_ROWS = 1000


def read_npy(path: Path, reading: Reading) -> Table:
    return _Stored(lambda: path.open("rb"), path.stat().st_size).table(reading)


def read_npz(path: Path, reading: Reading) -> Table:
    with zipfile.ZipFile(path) as archive:
        members = {found.filename.removesuffix(".npy"): found for found in archive.infolist()}
    if {"format", "shape", "data"} <= set(members) and reading.array is None:
        from scipy.sparse import load_npz

        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return sparse_table(matrix, reading)
    name = reading.array or (next(iter(members)) if len(members) == 1 else None)
    if name not in members:
        raise InvalidInput(f"name one of its arrays with --array: {', '.join(members) or 'none'}")

    @contextmanager
    def opened() -> Iterator[IO[bytes]]:
        with zipfile.ZipFile(path) as archive, archive.open(members[name]) as file:
            yield file

    return _Stored(opened, members[name].file_size).table(reading)


def sparse_table(matrix: Any, reading: Reading) -> Table:
    if matrix.ndim != 2 or matrix.shape[1] > _MAX_SPARSE_COLUMNS:
        raise LimitExceeded(f"a sparse matrix is limited to {_MAX_SPARSE_COLUMNS:,} columns")
    columns = Columns.chosen([""] * matrix.shape[1], reading)
    if not columns.whole:
        require_sums_that_fit(matrix)
    rows = rows_of(matrix if columns.whole else matrix.tocsr()[:, columns.kept], "it")
    if columns.label is None:
        return Table(rows, columns)
    return Table(rows, columns, lambda: matrix.tocsr()[:, [columns.label]].toarray().ravel())


class _Stored:
    """An array in .npy format, read in chunks: a memory map would count as resident memory."""

    def __init__(self, opened: Callable[[], AbstractContextManager[IO[bytes]]], size: int) -> None:
        self._opened = opened
        with opened() as file:
            major, _ = np.lib.format.read_magic(file)
            formats = np.lib.format
            read = formats.read_array_header_1_0 if major == 1 else formats.read_array_header_2_0
            shape, self._by_column, self._dtype = read(file)
            self._start = file.tell()
        if self._dtype.kind not in "fiub" or self._dtype.itemsize > 8:
            raise InvalidInput(
                f"it holds {self._dtype}; it must hold real numbers of up to 64 bits"
            )
        if len(shape) not in (1, 2):
            raise InvalidInput(f"it has shape {shape}; it must be a vector or a matrix")
        if 0 in shape:
            raise InvalidInput("it is empty")
        if self._start + math.prod(shape) * self._dtype.itemsize > size:
            raise InvalidInput(f"it is cut short: too small for its shape {shape}")
        self._count, self._width = shape[0], math.prod(shape[1:])

    def table(self, reading: Reading) -> Table:
        columns = Columns.chosen([""] * self._width, reading)
        kept: Any = slice(None) if columns.whole else columns.kept

        def chunks() -> Iterator[Floats]:
            done = 0
            for block in self._blocks():
                chunk = np.asarray(block[:, kept], dtype=float)
                inputs.require_finite(chunk, done + 1, columns.kept)
                done += len(chunk)
                yield chunk

        def gathered(part: Any) -> Any:
            return np.concatenate([block[:, part].copy() for block in self._blocks()])

        exact = cache(lambda: inputs.exact_rows(gathered(kept), "it"))
        head = next(chunks())[:_HEAD_ROWS].copy()
        rows = Rows(len(columns.kept), chunks, exact, head, unit_of(self._dtype), self._count)
        if self._dtype.kind in "iu":
            rows = replace(rows, cells=lambda chosen: gathered([columns.kept[j] for j in chosen]))
        labelled = columns.label is not None
        return Table(rows, columns, (lambda: gathered(columns.label)) if labelled else None)

    def _blocks(self) -> Iterator[np.ndarray]:
        step = min(self._count, chunk_length(self._width))
        with self._opened() as file:
            file.seek(self._start)
            if self._by_column and isinstance(file, zipfile.ZipExtFile):
                # An archive cannot seek back cheaply, so this one case is read whole.
                whole = np.frombuffer(file.read(), self._dtype).reshape(self._width, -1).T
                yield from (whole[start : start + step] for start in range(0, self._count, step))
                return
            buffer = np.empty((step, self._width), self._dtype, "F" if self._by_column else "C")
            for start in range(0, self._count, step):
                block = buffer[: self._count - start]
                if self._by_column:
                    for j, column in enumerate(block.T):
                        file.seek(self._start + (j * self._count + start) * block.itemsize)
                        file.readinto(column.view(np.uint8))  # type: ignore[attr-defined]
                else:
                    file.readinto(block.view(np.uint8))  # type: ignore[attr-defined]
                yield block
