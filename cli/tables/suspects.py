"""Numeric columns that are probably not features, and rows that are not points."""

import re

import numpy as np

from margincheck.cli.tables.table import Reading, Table
from margincheck.theory.arithmetic.rational import Floats

_LABEL_NAMES = re.compile(r"(labels?|class|target|category|outcome|species|digit)", re.IGNORECASE)
_INDEX_NAMES = re.compile(r"(\w+_)?id|index|idx|row|__index_level_\d+__", re.IGNORECASE)
_MOST_CLASSES = 26
_FAR = 10  # times the range of the other rows
_MOST_COLUMNS = 20_000


def warnings_for(table: Table, reading: Reading) -> list[str]:
    head, columns = table.rows.head, table.columns
    warnings = []
    if table.header is False and reading.header is None and _first_row_stands_out(head):
        warnings.append("row 1 is unlike the rest; if it is a header, give --header yes")
    if not 1 < len(columns.kept) <= _MOST_COLUMNS:
        return warnings
    # A column of lists gives several features, and then only names can be judged.
    by_value = head.shape[1] == len(columns.kept)
    counting = (np.diff(head, axis=0) == 1).all(axis=0) & (head[0] % 1 == 0) & (len(head) > 3)
    for j, position in enumerate(columns.kept):
        name, what = columns.names[position], columns.describe(position)
        if (by_value and counting[j]) or _INDEX_NAMES.fullmatch(name):
            warnings.append(f"{what} looks like a row number; --drop {position + 1} takes it out")
        elif table.labels is None and (
            _LABEL_NAMES.fullmatch(name) or (by_value and _stands_out(head, j))
        ):
            warnings.append(f"{what} looks like a label; --label {position + 1} takes it out")
    return warnings


def _first_row_stands_out(head: Floats) -> bool:
    """It is far from the others in most columns, or it alone counts in steps, as years do."""
    first, rest = head[0] / 4, head[1:] / 4  # so that differences cannot overflow
    if len(rest) < 2:
        return False
    spreads = np.ptp(rest, axis=0)
    is_far = np.abs(first - rest[0]) / _FAR > np.where(spreads > 0, spreads, spreads.max())
    steps = np.diff(head / 4, axis=1)
    is_even = (steps == steps[:, :1]).all(axis=1) & (steps > 0).all(axis=1) & (len(first) > 2)
    is_whole = (head % 1 == 0).all(axis=1)
    counts = is_even[0] and is_whole[0] and not (is_even[1:].any() or is_whole[1:].all())
    return bool(is_far.mean() > 1 / 2 or counts)


def _stands_out(head: Floats, j: int) -> bool:
    """The first or last column holds classes, and most of the others do not."""
    if j not in (0, head.shape[1] - 1) or not _holds_classes(head[:, j]):
        return False
    others = np.delete(head[:, :100], min(j, 99), axis=1).T
    if not np.ptp(head[:, j]):
        return not (others % 1 == 0).all()
    return sum(map(_holds_classes, others)) < len(others) / 2


def _holds_classes(column: Floats) -> bool:
    """A few whole numbers, none rare. Data sorted by class may show only its first."""
    values, counts = np.unique(column, return_counts=True)
    few = len(values) <= min(_MOST_CLASSES, len(column) / 3)
    small = (values % 1 == 0).all() and values[0] >= -1 and values[-1] <= _MOST_CLASSES
    return bool(few and small and counts.min() * 4 * len(values) >= len(column))
