"""A long descending sequence held as levels with counts, so that its length costs nothing."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, chain, repeat
from typing import Any

MAX_LENGTH = 10**18  # Python's `len` goes little further
_PLAIN_UP_TO, _LEAST_MEAN_RUN = 128, 16


@dataclass(frozen=True)
class Runs(Sequence[Fraction]):
    """Pairs of a value and its count, with the values descending."""

    runs: tuple[tuple[Fraction, int], ...]

    def __len__(self) -> int:
        return self._ends[-1]

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate((count for _, count in self.runs), initial=0))

    def __iter__(self) -> Iterator[Fraction]:
        return chain.from_iterable(repeat(*run) for run in self.runs)

    def __getitem__(self, position: Any) -> Any:
        return self.runs[bisect_right(self._ends, range(len(self))[position]) - 1][0]

    def sum_from(self, start: int) -> Fraction:
        total = Fraction(0)
        for value, count in self.runs:
            total, start = total + value * max(count - start, 0), max(start - count, 0)
        return total


def from_runs(runs: Iterable[tuple[Fraction, int]]) -> Sequence[Fraction]:
    """In descending order, and as a plain tuple if it is short or has many levels."""
    counts: Counter[Fraction] = Counter()
    for value, count in runs:
        counts[value] += count
    found = Runs(tuple(sorted((+counts).items(), reverse=True)))
    is_plain = counts.total() <= max(_PLAIN_UP_TO, _LEAST_MEAN_RUN * len(counts))
    return tuple(found) if is_plain else found
