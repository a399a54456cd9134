"""Estimates with 95% confidence intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betaincinv, stdtrit

CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True)
class Estimate:
    """An end is infinite where the trials set no limit."""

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


def proportion(successes: int, trials: int) -> Estimate:
    """Exact (Clopper–Pearson)."""
    failures = trials - successes
    lower = betaincinv(successes, failures + 1, _TAIL) if successes else 0.0
    upper = betaincinv(successes + 1, failures, 1 - _TAIL) if failures else 1.0
    return Estimate(successes / trials, float(lower), float(upper))


def median(values: ArrayLike) -> Estimate:
    """The least x with more than half of the values at or below it. Exact, by order statistics."""
    ordered = np.sort(np.asarray(values, dtype=float))
    count = len(ordered)
    outside = int(np.sum(bdtr(np.arange(count), count, 0.5) <= _TAIL))
    ends = (ordered[outside - 1], ordered[-outside]) if outside else (0.0, math.inf)
    return Estimate(float(ordered[count // 2]), *map(float, ends))


def mean(values: ArrayLike) -> Estimate:
    """Approximate (Student), for values in [0, 1]."""
    floats = np.asarray(values, dtype=float)
    centre, count = float(floats.mean()), len(floats)
    radius = float(stdtrit(count - 1, 1 - _TAIL) * floats.std(ddof=1) / math.sqrt(count))
    return Estimate(centre, max(centre - radius, 0.0), min(centre + radius, 1.0))


def exponent(sizes: ArrayLike, values: ArrayLike) -> Estimate:
    """The slope of a least-squares line on log-log axes. Approximate (Student)."""
    x, y = np.log(np.asarray(sizes, dtype=float)), np.log(np.asarray(values, dtype=float))
    if not np.isfinite(y).all():
        return Estimate(math.inf)
    x, y = x - x.mean(), y - y.mean()
    slope, freedom = float(x @ y / (x @ x)), len(x) - 2
    if not freedom:
        return Estimate(slope)
    deviation = math.sqrt(np.square(y - slope * x).sum() / freedom / (x @ x))
    radius = float(stdtrit(freedom, 1 - _TAIL)) * deviation
    return Estimate(slope, slope - radius, slope + radius)
