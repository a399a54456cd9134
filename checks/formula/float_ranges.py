"""The terms of a range in floats, where each case of a batch may have its own ends."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from margincheck.checks.operations.arrays import float_entry
from margincheck.checks.operations.entry import lifted
from margincheck.theory.arithmetic.rational import Floats

# The limit where the ends differ by case, so that one long range does not slow its whole batch.
_USUAL_LENGTH = 256
_LONGEST = 100_000


class TooMuchWork(Exception):
    """An intermediate array would be too large."""


class Terms:
    """`positions` covers every case's range along a new first axis, and `chosen` picks its own."""

    def __init__(self, first: Floats, last: Floats, axes: int, size: float) -> None:
        self._first, self._last = np.rint(first), np.rint(last)
        longest = _LONGEST if np.size(first) == np.size(last) == 1 else max(_USUAL_LENGTH, 2 * size)
        self._is_valid = (np.abs(first - self._first) + np.abs(last - self._last) < 1e-9) & (
            (last < first) | ((np.abs(first) <= longest) & (np.abs(last) <= longest))
        )
        is_used = self._is_valid & (last >= first)
        start = np.where(is_used, self._first, np.inf).min() if np.any(is_used) else 1
        stop = np.where(is_used, self._last, start).max()
        self.positions = lifted(np.arange(start, stop + 1, dtype=float), axes)
        self._has_filters = False

    @cached_property
    def chosen(self) -> np.ndarray:
        return (self.positions >= self._first) & (self.positions <= self._last)

    def keep(self, slack: Floats) -> None:
        self._is_valid = self._is_valid & ~(self.chosen & np.isnan(slack)).any(axis=0)
        self.chosen, self._has_filters = self.chosen & (slack > 0), True

    @property
    def share_an_end(self) -> bool:
        """Whether just one end differs by case, so that running totals serve all cases at once."""
        return not self._has_filters and (np.size(self._first) == 1) != (np.size(self._last) == 1)

    def shape(self, *, is_running: bool) -> tuple[int, ...]:
        """The shape of the terms that are joined. A sum or a product `is_running`, if it can be."""
        if is_running and self.share_an_end:
            return self.positions.shape
        if self._has_filters:
            return self.chosen.shape
        return np.broadcast_shapes(self.positions.shape, self._first.shape, self._last.shape)

    def joined(
        self, reduction: Callable[..., Floats], body: Floats | float, neutral: float, rank: int = 0
    ) -> Floats:
        found = reduction(np.where(lifted(self.chosen, rank), body, neutral), axis=0)
        return self._finished(found, rank)

    def folded(self, operation: np.ufunc, body: Floats, rank: int) -> Floats:
        """The sum or the product of each case's terms."""
        if not self.share_an_end:
            return self.joined(operation.reduce, body, operation.identity, rank)
        shape = np.broadcast_shapes(lifted(self.positions, rank).shape, np.shape(body))
        terms, counts = np.broadcast_to(body, shape), self._last - self.positions.flat[0] + 1
        if np.size(self._last) == 1:
            terms, counts = terms[::-1], self.positions.flat[-1] - self._first + 1
        totals = [np.full_like(terms[:1], operation.identity), operation.accumulate(terms, axis=0)]
        table = np.moveaxis(np.concatenate(totals), 0, -rank - 1)
        counts = np.where(self._last < self._first, 0, counts)
        return self._finished(float_entry(rank + 1, table, counts + 1), rank)

    def _finished(self, found: Floats, rank: int) -> Floats:
        return without_unused_axes(np.where(lifted(self._is_valid, rank), found, np.nan), rank)


def without_unused_axes(found: Floats, rank: int) -> Floats:
    """Drops the axes of outer ranges that a value ignores, so it can be read outside them."""
    while found.ndim > 2 + rank and len(found) == 1:
        found = found[0]
    return found
