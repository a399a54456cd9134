"""LIBSVM and Matrix Market. Libraries give floats, from which the decimals are found."""

import io
import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path

from xopen import xopen

from margincheck.cli.tables.arrays import sparse_table
from margincheck.cli.tables.matrix_market import MatrixMarket
from margincheck.cli.tables.table import Reading, Table
from margincheck.theory.errors import InvalidInput

_LONG_NUMBER = re.compile(rb"\d[\d.]{15,}")


def read_libsvm(path: Path, reading: Reading) -> Table:
    from sklearn.datasets import load_svmlight_file

    if reading.label is not None:
        raise InvalidInput("LIBSVM text has its own labels, so --label is not needed")
    with xopen(path, "rb", threads=0) as file:
        matrix, labels = load_svmlight_file(file)
    with xopen(path, "rb", threads=0) as file:
        return _as_written(replace(sparse_table(matrix, reading), labels=lambda: labels), file)


def read_matrix_market(path: Path, reading: Reading) -> Table:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    # Only a comment can hold a letter that the encoding changes.
    encoding = reading.encoding or "utf-8-sig"
    with xopen(path, encoding=encoding, errors="replace", threads=0) as file:
        checked = MatrixMarket(file.read(), reading.decimal or ".")
    matrix = coo_array(mmread(io.BytesIO(checked.text.encode())))
    table = sparse_table(matrix, reading)
    table.notes.extend(checked.notes_on_repeats(matrix))
    return _as_written(table, io.BytesIO(checked.text.encode())) if table.rows.unit else table


def _as_written(table: Table, lines: Iterable[bytes]) -> Table:
    """The shortest decimal that gives a float is the one that was written, up to 15 digits."""
    long = (text.decode() for line in lines for text in _LONG_NUMBER.findall(line))
    numbers = (text for text in long if text.count(".") < 2)
    lost = next((x for x in numbers if Decimal(x) != Decimal(repr(float(x)))), None)
    if lost:
        table.notes.append(f"numbers as long as {lost[:40]} were rounded to 64-bit floats")
    decimals = cache(
        lambda: tuple(
            tuple(Fraction(repr(x)) for x in row) for row in table.rows.gathered().tolist()
        )
    )
    rows = replace(table.rows, exact=decimals, unit=0.0)
    return replace(table, rows=rows)
