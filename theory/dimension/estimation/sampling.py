"""A range for kγ of the distribution that independent rows were drawn from.

Below: the sample's tail is at most the sample mean of ‖P*x‖² for the distribution's own best
projection P*. Above: a projection fitted on some rows is no better than P* on the others. Each
mean gets a one-sided Student bound. Means fall with k, so a miss needs the mean at one particular
k (kγ, or kγ − 1) to be far out, and the many k that are looked at call for no correction.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.numeric import Tails

COVERAGE = 0.95
LEAST_ROWS = 20
# Of squared lengths: their deviation over their mean is at most √2 for Gaussian rows.
_HEAVY_VARIATION = 2.5
_HELD_CELLS = 1 << 21


@dataclass(frozen=True)
class Range:
    """Aims to hold a distribution's kγ 95 times in 100, for independent rows without heavy tails.

    Attributes
    ----------
    lower, upper : int
        Its ends, which are included.
    few_rows_carry_tail : bool
        Whether the rows show heavy tails, so that it may well miss.

    Examples
    --------
    >>> print(Range(3, 4), Range(3, 4).enough_rows)
    3 to 4 True
    """

    lower: int
    upper: int
    few_rows_carry_tail: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return str(self.lower) if self.lower == self.upper else f"{self.lower} to {self.upper}"

    @property
    def enough_rows(self) -> bool:
        """Whether it pins kγ down, to a tenth and one more."""
        return self.upper <= 1.1 * self.lower + 1


class Reservoir:
    """A uniform choice of rows from a stream, the same however the stream is cut into chunks."""

    def __init__(self, columns: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._capacity = int(np.clip(_HELD_CELLS // columns, 64, 1 << 16))
        self._keys = np.full(self._capacity, np.inf)
        self._positions = np.zeros(self._capacity, dtype=int)
        self._rows = np.zeros((0, columns))
        self._count = 0

    def offer(self, chunk: Floats) -> None:
        """Each row draws a key, and the rows with the least keys stay."""
        keys = self._rng.random(len(chunk))
        entering = np.flatnonzero(keys < self._keys.max())
        entering = entering[np.argsort(keys[entering])][: self._capacity]
        if self._count < self._capacity:
            room = min(self._capacity, self._count + len(chunk)) - len(self._rows)
            self._rows = np.concatenate([self._rows, np.zeros((room, chunk.shape[1]))])
        slots = np.argsort(-self._keys[: len(self._rows)])[: len(entering)]
        better = keys[entering] < self._keys[slots]
        entering, slots = entering[better], slots[better]
        self._keys[slots], self._rows[slots] = keys[entering], chunk[entering]
        self._positions[slots] = self._count + entering
        self._count += len(chunk)

    def variation(self) -> float:
        """Of the squared lengths of all the rows that it has."""
        lengths2 = np.square(self._rows[np.isfinite(self._keys[: len(self._rows)])]).sum(axis=1)
        return float((lengths2 / (lengths2.mean() or 1)).std())

    def chosen(self) -> tuple[np.ndarray, Floats]:
        """At most half of the rows, and their positions."""
        slots = np.argsort(self._keys)[: min(self._capacity, self._count // 2)]
        return self._positions[slots], self._rows[slots]


@dataclass(frozen=True)
class HeldOut:
    """What 0, 1, 2, … fitted directions leave of the rows that were held out of the fit."""

    count: int
    means: Floats
    variation: Floats  # standard deviation over mean
    dimension: float
    overall_variation: float = 0.0  # a long row that was fitted leaves no trace in the others

    @staticmethod
    def possible(rows: int) -> bool:
        return rows >= LEAST_ROWS

    @classmethod
    def of(cls, coordinates: Floats, lengths2: Floats, dimension: float) -> "HeldOut":
        residuals = numeric.tails(np.square(coordinates))
        if coordinates.shape[1] < dimension:
            residuals += np.maximum(lengths2 - residuals[:, 0], 0)[:, None]
        means = residuals.mean(axis=0)
        variation = (residuals / np.where(means > 0, means, 1)).std(axis=0, ddof=1)
        return cls(len(residuals), means, variation, dimension)

    def range(self, tails: Tails, rows: int, gamma2: float) -> Range:
        from scipy.special import stdtrit

        # The error is taken relative to the true mean, which widens the bound on the skewed side.
        spread = stdtrit(self.count - 1, (1 + COVERAGE) / 2) * self.variation
        at_k = np.minimum(np.arange(len(tails.lower)), len(spread) - 1)
        low = tails.lower / (1 + spread[at_k] / math.sqrt(rows))
        lower = 1 + int(np.argmax(low[1:] <= gamma2 * np.arange(1, len(low))))
        high = self.means / np.maximum(1 - spread / math.sqrt(self.count), 1 / self.count)
        upper = max(self._upper(high, gamma2), tails.bracket(gamma2)[1])
        at_crossing = min(lower, len(spread) - 1)
        matters = self.means[at_crossing] > gamma2 / 100
        variation = max(self.overall_variation, self.variation[at_crossing] * matters)
        return Range(lower, upper, bool(variation > _HEAVY_VARIATION))

    def _upper(self, high: Floats, gamma2: float) -> int:
        fitted = len(high) - 1
        below = high[1:] <= gamma2 * np.arange(1, fitted + 1)
        if below.any():
            return 1 + int(below.argmax())
        if self.dimension == math.inf:
            return math.ceil(min(high[-1] / gamma2, 1e300))
        # Further directions taken at random remove their share of what is left, on average.
        share = high[-1] / (self.dimension - fitted)
        return math.ceil(self.dimension * share / (share + gamma2))
