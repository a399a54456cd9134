"""A long descending sequence held as levels with counts, so that its length costs nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, repeat
from typing import Any

MAX_LENGTH = 10**18  # Python's `len` goes little further
_PLAIN_UP_TO = 128


@dataclass(frozen=True)
class Runs(Sequence[Fraction]):
    """Pairs of a value and its count, with the values descending."""

    runs: tuple[tuple[Fraction, int], ...]

    def __len__(self) -> int:
        return sum(count for _, count in self.runs)

    def __iter__(self) -> Iterator[Fraction]:
        return chain.from_iterable(repeat(*run) for run in self.runs)

    def __getitem__(self, position: Any) -> Any:
        position = range(len(self))[position]
        return self.sum_from(position) - self.sum_from(position + 1)

    def sum_from(self, start: int) -> Fraction:
        total = Fraction(0)
        for value, count in self.runs:
            total, start = total + value * max(count - start, 0), max(start - count, 0)
        return total


def from_runs(runs: Iterable[tuple[Fraction, int]]) -> Sequence[Fraction]:
    """In descending order, and as a plain tuple if it is short."""
    counts: Counter[Fraction] = Counter()
    for value, count in runs:
        counts[value] += count
    found = Runs(tuple(sorted((+counts).items(), reverse=True)))
    return tuple(found) if counts.total() <= _PLAIN_UP_TO else found
