"""Estimates with 95% confidence intervals."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # its slow `stats` loads on first use
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
# SciPy takes milliseconds to find ends that depend on counts alone, and studies repeat the counts.
_REMEMBERED = 1024


@dataclass(frozen=True)
class Estimate:
    """A measurement with its 95% interval.

    Parameters
    ----------
    value : float
        The estimate.
    lower, upper : float
        An end is infinite where the trials set no limit.

    Examples
    --------
    >>> Estimate(2, 1, 3).scaled(10)
    Estimate(value=20, lower=10, upper=30)
    """

    value: float
    lower: float = -math.inf
    upper: float = math.inf

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, value, value)

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.lower * factor, self.upper * factor)

    def over(self, other: "Estimate") -> "Estimate":
        """The ratio of positive estimates, with the widest ends that theirs allow."""
        pairs = (self.value, other.value), (self.lower, other.upper), (self.upper, other.lower)
        return Estimate(*(a / b if b and a < math.inf else math.inf for a, b in pairs))


@lru_cache(maxsize=_REMEMBERED)
def proportion(successes: int, trials: int) -> Estimate:
    """Exact (Clopper and Pearson)."""
    ends = scipy.stats.binomtest(successes, trials).proportion_ci(CONFIDENCE)
    return Estimate(successes / trials, *map(float, ends))


def median(values: ArrayLike) -> Estimate:
    """The least x with more than half of the values at or below it. Exact, by order statistics."""
    ordered = np.sort(np.asarray(values, dtype=float))
    ranks = _ranks_around_median(len(ordered))
    lower, upper = (float(ordered[rank]) for rank in ranks) if ranks else (0.0, math.inf)
    return Estimate(float(ordered[len(ordered) // 2]), lower, upper)


@lru_cache(maxsize=_REMEMBERED)
def _ranks_around_median(count: int) -> tuple[int, ...]:
    """Empty if so few values set no limit."""
    ends = scipy.stats.quantile_test(np.arange(count, dtype=float)).confidence_interval(CONFIDENCE)
    return () if np.isnan(ends).any() else tuple(map(int, ends))


def mean(values: ArrayLike) -> Estimate:
    """Approximate (Student), for values in [0, 1]."""
    floats = np.asarray(values, dtype=float)
    found = _student(floats.mean(), floats.std(ddof=1) / len(floats) ** 0.5, len(floats) - 1)
    return Estimate(found.value, max(found.lower, 0.0), min(found.upper, 1.0))


def exponent(sizes: ArrayLike, values: ArrayLike) -> Estimate:
    """The slope of a least-squares line on log-log axes. Approximate (Student)."""
    x, y = np.log(np.asarray(sizes, dtype=float)), np.log(np.asarray(values, dtype=float))
    if not np.isfinite(y).all():
        return Estimate(math.inf)
    if len(x) < 2:
        return Estimate(math.nan)  # no line is determined
    line = scipy.stats.linregress(x, y)
    error = line.stderr if np.ptp(y) else 0.0
    return _student(line.slope, error, len(x) - 2) if len(x) > 2 else Estimate(float(line.slope))


def _student(centre: float, error: float, freedom: int) -> Estimate:
    ends = centre + error * np.array(scipy.stats.t.interval(CONFIDENCE, freedom))
    return Estimate(float(centre), *map(float, ends))
