"""The choices of the indices at which a part of a formula is needed, a row for each."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.tree import Node
from margincheck.checks.gradients.program import Slot

_MOST_ROWS = 2**19


class Column(NamedTuple):
    """A bound name's value in each row: `at` itself, or else that row of the `source`."""

    at: np.ndarray
    source: Slot | None = None


class Table:
    def __init__(self, count: int, columns: Mapping[Node, Column]) -> None:
        self.count, self.columns = count, columns
        self._narrowed: dict[frozenset[Node], tuple[Table, np.ndarray]] = {}

    @cached_property
    def key(self) -> frozenset[tuple[Node, bytes, Slot | None]]:
        """Equal tables have equal keys."""
        return frozenset((x, at.tobytes(), source) for x, (at, source) in self.columns.items())

    def narrowed(self, names: Iterable[Node]) -> "tuple[Table, np.ndarray]":
        """The distinct rows of these columns alone, and which of those each of its own rows is."""
        kept = frozenset(names).intersection(self.columns)
        if kept not in self._narrowed:
            self._narrowed[kept] = self._distinct([x for x in self.columns if x in kept])
        return self._narrowed[kept]

    def taking(self, rows: np.ndarray, added: Mapping[Node, Column] | None = None) -> "Table":
        """These rows, of which any may be repeated, with some new columns."""
        columns = {x: Column(at[rows], source) for x, (at, source) in self.columns.items()}
        return Table(len(rows), {**columns, **(added or {})})

    def at_each(self, index: Node, places: np.ndarray) -> "Table":
        """A block of all its rows for each place of a new index."""
        require_few_rows(len(places) * self.count)
        rows = np.tile(np.arange(self.count), len(places))
        return self.taking(rows, {index: Column(np.repeat(places, self.count))})

    def _distinct(self, names: list[Node]) -> "tuple[Table, np.ndarray]":
        if len(names) == len(self.columns):
            return self, np.arange(self.count)
        firsts, codes = np.zeros(1, int), np.zeros(self.count, int)
        for at in (self.columns[name].at for name in names if self.count > 1):
            joint = codes * (np.ptp(at) + 1) + at - at.min()
            _, firsts, codes = np.unique(joint, return_index=True, return_inverse=True)
        return Table(self.count, {x: self.columns[x] for x in names}).taking(firsts), codes


def require_few_rows(count: float) -> None:
    if count > _MOST_ROWS:
        raise TooMuchWork
