"""Numeric columns that are probably not features. Each one would raise kγ."""

import re

import numpy as np

from margincheck.checks.files.tables.table import Table
from margincheck.theory.rational import Floats

_LABEL_NAMES = re.compile(r"(labels?|class|target|category|outcome|species|digit)", re.IGNORECASE)
_INDEX_NAMES = re.compile(r"(\w+_)?id|index|idx|row", re.IGNORECASE)
_MOST_CLASSES = 26
_MOST_COLUMNS = 20_000


def warnings_for(table: Table) -> list[str]:
    head, columns = table.rows.head, table.columns
    if not 1 < head.shape[1] == len(columns.kept) <= _MOST_COLUMNS:
        return []
    steps = np.diff(head, axis=0)
    counting = (steps == 1).all(axis=0) & (head[0] % 1 == 0) & (len(head) > 3)
    warnings = []
    for j, position in enumerate(columns.kept):
        name, what = columns.names[position], columns.describe(position)
        if counting[j] or _INDEX_NAMES.fullmatch(name):
            warnings.append(f"{what} looks like a row number; --drop {position + 1} takes it out")
        elif table.labels is None and (_LABEL_NAMES.fullmatch(name) or _stands_out(head, j)):
            warnings.append(f"{what} looks like a label; --label {position + 1} takes it out")
    return warnings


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
