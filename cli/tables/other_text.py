"""LIBSVM, Matrix Market and ARFF. Libraries give floats, from which the decimals are found."""

import io
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
from xopen import xopen

from margincheck.cli.tables.arrays import sparse_table
from margincheck.cli.tables.table import Columns, Reading, Table
from margincheck.theory.data.rows import rows_of
from margincheck.theory.errors import InvalidInput

_LONG_NUMBER = re.compile(rb"\d[\d.]{15,}")


def read_libsvm(path: Path, reading: Reading) -> Table:
    from sklearn.datasets import load_svmlight_file

    if reading.label is not None:
        raise InvalidInput("LIBSVM text has its own labels, so --label is not needed")
    with xopen(path, "rb", threads=0) as file:
        matrix, labels = load_svmlight_file(file)
    return _as_written(replace(sparse_table(matrix, reading), labels=lambda: labels), path)


def read_matrix_market(path: Path, reading: Reading) -> Table:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    with xopen(path, "rb", threads=0) as file:
        # SciPy's parser ends the process if its stream fails, so it gets one that cannot.
        matrix = coo_array(mmread(io.BytesIO(file.read())))
    table = sparse_table(matrix, reading)
    return _as_written(table, path) if table.rows.unit else table


def read_arff(path: Path, reading: Reading) -> Table:
    from scipy.io.arff import loadarff

    with xopen(path, encoding=reading.encoding or "utf-8-sig", threads=0) as file:
        data, about = loadarff(file)
    names = about.names()
    columns = Columns.chosen(names, reading)
    if nominal := [j for j in columns.kept if about.types()[j] != "numeric"]:
        raise InvalidInput(
            f"{columns.describe(nominal[0])} is not numeric; --label or --drop takes a column out"
        )
    rows = rows_of(np.column_stack([data[names[j]] for j in columns.kept]), "it")
    table = _as_written(Table(rows, columns), path)
    if columns.label is None:
        return table
    labels = data[names[columns.label]].astype(str)
    return replace(table, labels=lambda: np.where(labels == "?", "", labels).tolist())


def _as_written(table: Table, path: Path) -> Table:
    """The shortest decimal that gives a float is the one that was written, up to 15 digits."""
    with xopen(path, "rb", threads=0) as file:
        long = (text.decode() for line in file for text in _LONG_NUMBER.findall(line))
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
