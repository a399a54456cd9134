"""The terms of a range in floats, where each case of a batch may have its own ends."""

from collections.abc import Callable

import numpy as np

from margincheck.checks.operations.arrays import float_entry
from margincheck.checks.operations.entry import lifted
from margincheck.theory.arithmetic.rational import Floats

# The limit where the ends differ by case, so that one long range does not slow its whole batch.
_USUAL_LENGTH = 256
_LONGEST = 100_000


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
        self.chosen = (self.positions >= self._first) & (self.positions <= self._last)
        self._is_prefix = np.size(first) == 1

    def keep(self, slack: Floats) -> None:
        self._is_valid = self._is_valid & ~(self.chosen & np.isnan(slack)).any(axis=0)
        self.chosen, self._is_prefix = self.chosen & (slack > 0), False

    def shape_with(self, body: Floats, rank: int, *, is_sum: bool) -> tuple[int, ...]:
        """The shape of the largest array that is made when the terms are joined."""
        mask = self.positions if is_sum and self._is_prefix else self.chosen
        return np.broadcast_shapes(lifted(mask, rank).shape, np.shape(body))

    def joined(
        self, reduction: Callable[..., Floats], body: Floats | float, neutral: float, rank: int = 0
    ) -> Floats:
        found = reduction(np.where(lifted(self.chosen, rank), body, neutral), axis=0)
        return self._finished(found, rank)

    def summed(self, body: Floats, rank: int) -> Floats:
        if not self._is_prefix or np.size(self._last) == 1:
            return self.joined(np.sum, body, 0.0, rank)
        # Running totals serve all the ends at once.
        totals = np.broadcast_to(body, self.shape_with(body, rank, is_sum=True)).cumsum(axis=0)
        totals = np.moveaxis(np.concatenate([np.zeros_like(totals[:1]), totals]), 0, -rank - 1)
        counts = np.maximum(self._last - self.positions.flat[0] + 1, 0)
        return self._finished(float_entry(rank + 1, totals, counts + 1), rank)

    def _finished(self, found: Floats, rank: int) -> Floats:
        return without_unused_axes(np.where(lifted(self._is_valid, rank), found, np.nan), rank)


def without_unused_axes(found: Floats, rank: int) -> Floats:
    """Drops the axes of outer ranges that a value ignores, so it can be read outside them."""
    while found.ndim > 2 + rank and len(found) == 1:
        found = found[0]
    return found
