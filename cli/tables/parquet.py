"""Parquet, a batch at a time. A column of lists, as embeddings are stored, gives many features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
from pyarrow.parquet import ParquetFile

from margincheck.cli.tables.table import Columns, Reading, Table
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.data.rows import Rows, unit_of
from margincheck.theory.errors import InvalidInput

_BATCH_ROWS = 4096


def read(path: Path, reading: Reading) -> Table:
    schema, count, batches = _opened(path)
    if not count:
        raise InvalidInput("it is empty")
    saved_index = (schema.pandas_metadata or {}).get("index_columns", [])
    index = [j for j, name in enumerate(schema.names) if name in saved_index]
    # pandas stores its index last, where a user who asks for the last column does not mean it.
    named = {reading.label, *reading.drop}
    names = schema.names
    while len(names) - 1 in index and names[-1] not in named:
        names.pop()
    columns = Columns.chosen(names, reading, index)
    units = [_unit(schema.field(j).type, columns.describe(j)) for j in columns.kept]
    widths: dict[int, int] = {}

    def blocks() -> Iterator[list[np.ndarray]]:
        done = 0
        for batch in filter(len, batches()):
            yield [_numbers(batch.column(j), j, columns, widths, done) for j in columns.kept]
            done += len(batch)

    def chunks() -> Iterator[Floats]:
        return (np.concatenate([p.T.astype(float) for p in parts]).T for parts in blocks())

    @cache
    def exact() -> Any:
        joined = [np.hstack([part.astype(object) for part in parts]) for parts in blocks()]
        return inputs.exact_rows(np.concatenate(joined), "it")

    def cells(chosen: Sequence[int]) -> Iterator[Any]:
        for parts in blocks():
            features = [feature for part in parts for feature in part.T]
            yield from zip(*(features[j] for j in chosen), strict=True)

    def labels() -> list[Any]:
        return [x for batch in batches() for x in batch.column(columns.label).to_pylist()]

    head = next(chunks())
    rows = Rows(head.shape[1], chunks, exact, head, max(units), count)
    rows = rows if all(units) else replace(rows, cells=cells)
    notes = [f"{schema.names[j]} is the data frame's index, and was left out" for j in index]
    return Table(rows, columns, None if columns.label is None else labels, notes)


def _opened(path: Path) -> tuple[Any, int, Callable[[], Iterator[Any]]]:
    """The schema, the number of rows, and their batches."""
    if path.is_dir():
        from pyarrow.dataset import dataset

        parts = dataset(path, format="parquet", partitioning="hive")
        return parts.schema, parts.count_rows(), partial(parts.to_batches, batch_size=_BATCH_ROWS)
    file = ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    return file.schema_arrow, file.metadata.num_rows, partial(file.iter_batches, _BATCH_ROWS)


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _unit(kind: Any, column: str) -> float:
    kind = kind.value_type if _is_list(kind) else kind
    if pa.types.is_floating(kind):
        return unit_of(np.dtype(f"f{kind.byte_width}"))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return 0.0
    raise InvalidInput(f"{column} holds {kind}, not numbers; --label or --drop takes a column out")


def _numbers(values: Any, j: int, columns: Columns, widths: dict[int, int], done: int) -> Any:
    def refuse(faulty: np.ndarray, fault: str) -> None:
        if faulty.any():
            row = done + 1 + np.argwhere(faulty)[0][0]
            raise InvalidInput(f"row {row}, {columns.describe(j)} {fault}")

    count = len(values)
    if _is_list(values.type):
        lengths = pyarrow.compute.list_value_length(values).fill_null(0).to_numpy()
        refuse(lengths == 0, "is empty")
        refuse(lengths != widths.setdefault(j, lengths[0]), f"does not have {widths[j]} entries")
        values = values.flatten()
    if values.null_count:
        refuse(values.is_null().to_numpy(zero_copy_only=False).reshape(count, -1), "is empty")
    numbers = values.to_numpy(zero_copy_only=False).reshape(count, -1)
    if numbers.dtype.kind == "f":
        refuse(~np.isfinite(numbers), "is not a finite number")
    return numbers
