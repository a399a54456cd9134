"""Sums over all the counts that a sample can have, in floats with a bound, or in whole numbers."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from margincheck.theory.learning.finite.problem import Problem

Counts: TypeAlias = NDArray[np.int32]  # a row for each kind of draw, and a column for each sample
_MOST_ENTRIES = 3 * 10**7  # of the arrays of one sum
_A_SUM = 10_000  # steps that any sum costs, however short it is
_AN_EXACT_ENTRY = 40  # steps for a product of short whole numbers
_BITS_A_WORD = 30
_FEW_SAMPLES = 5000  # whose counts are worth keeping
UNDERFLOW = 1e-140  # more than underflow can take from any chance that is computed here


class OutOfWork(Exception):
    """A sum would take more steps than are left."""


@dataclass
class Work:
    """The steps that are left. One is about 5 ns. They are counted, so that answers repeat."""

    left: float

    def spend(self, steps: float) -> None:
        if steps > self.left:
            raise OutOfWork
        self.left -= steps


@dataclass(frozen=True)
class Samples:
    """Every sample of one size, as counts of the kinds of draw that have these shares."""

    shares: tuple[int, ...]
    size: int
    counts: Counts

    def float_chances(self) -> NDArray[np.float64]:
        """The chance of each sample. `float_error` bounds what rounding does to them."""
        places = np.arange(self.size + 1)
        factorials = np.array([math.lgamma(k + 1) for k in range(self.size + 1)])
        logarithms = np.full(self.counts.shape[1], factorials[-1])
        for share, row in zip(self.shares, self.counts, strict=True):
            each = math.log(share) - math.log(sum(self.shares))
            logarithms += (places * each - factorials)[row]
        return np.exp(logarithms)

    def exact_mean(self, values: NDArray[Any], work: Work) -> Fraction:
        """The mean of these whole numbers, of which there is one for each sample."""
        chosen = np.flatnonzero(values)
        bits = self.size * sum(self.shares).bit_length()
        words = (bits + self.size * self.size.bit_length()) // _BITS_A_WORD
        # Python takes quadratic time to divide the factorials.
        each = _AN_EXACT_ENTRY + words + words**2 // 16
        work.spend((len(chosen) + self.size) * len(self.shares) * each)
        places = range(self.size + 1)
        factorials = np.array([math.factorial(k) for k in places], dtype=object)
        counts = self.counts[:, chosen]
        terms = factorials[-1] // factorials[counts].prod(axis=0) * values[chosen].astype(object)
        for share, row in zip(self.shares, counts, strict=True):
            terms = terms * np.array([share**k for k in places], dtype=object)[row]
        return Fraction(int(terms.sum()), sum(self.shares) ** self.size)


def all_samples(shares: Sequence[int], size: int, width: int, work: Work) -> Samples:
    """`width` is how many numbers the caller will work out for each sample."""
    count = math.comb(size + len(shares) - 1, len(shares) - 1)
    entries = max(count, size) * (2 * len(shares) + width)
    if entries > _MOST_ENTRIES:
        raise OutOfWork
    work.spend(_A_SUM + entries + _AN_EXACT_ENTRY * size)
    listed = _kept_counts if count <= _FEW_SAMPLES else _counts
    return Samples(tuple(shares), size, listed(len(shares), size))


def _counts(kinds: int, size: int) -> Counts:
    """Splits what is left of each sample in every way, for one kind after another."""
    rows: list[Counts] = []
    left = np.array([size], dtype=np.int32)
    for _ in range(kinds - 1):
        ways = left + 1
        starts = np.cumsum(ways, dtype=np.int32) - ways
        taken = np.arange(ways.sum(), dtype=np.int32) - np.repeat(starts, ways)
        rows = [*(np.repeat(row, ways) for row in rows), taken]
        left = np.repeat(left, ways) - taken
    return np.stack([*rows, left])


_kept_counts = lru_cache(maxsize=256)(_counts)


def merged(labels: Iterable[Hashable], shares: Iterable[int]) -> dict[Any, int]:
    """The total share of each label. Draws that a sum cannot tell apart are one kind."""
    totals: Counter[Hashable] = Counter()
    for label, share in zip(labels, shares, strict=True):
        totals[label] += share
    return totals


def scores(problem: Problem, sets: Sequence[int], size: int, work: Work) -> tuple[Samples, Counts]:
    """Every sample, and a row for each set with how many of the sample's draws are in it.

    Draws that lie in all the sets are left out of the scores, since they favour none.
    """
    labels = []
    for atom in range(len(problem.shares)):
        label = tuple(each >> atom & 1 for each in sets)
        labels.append((0,) * len(sets) if all(label) else label)
    kinds = merged(labels, problem.shares)
    samples = all_samples(list(kinds.values()), size, len(sets), work)
    found = np.zeros((len(sets), samples.counts.shape[1]), dtype=np.int32)
    for label, row in zip(kinds, samples.counts, strict=True):
        for place in np.flatnonzero(label):
            found[place] += row
    return samples, found


def float_error(problem: Problem, size: int) -> float:
    """A bound on the relative error of a sum of `float_chances`, with room for two such sums.

    A chance's logarithm has a few terms for each atom, and each is off by a few units in its last
    place. No term is above size·log(size·whole). Adding the positive chances loses under 10⁻⁸.
    """
    largest_term = size * (math.log(size) + math.log(problem.whole) + 1)
    return 2e-8 + 1e-14 * len(problem.shares) * largest_term


def compare(low: float, high: float, error: float, limit: Fraction) -> bool | None:
    """Whether a number between two rounded ends is above the limit. None if they do not say."""
    if low * (1 - error) - UNDERFLOW > limit:
        return True
    if high * (1 + error) + UNDERFLOW <= limit:
        return False
    return None
