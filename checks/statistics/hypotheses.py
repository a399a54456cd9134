"""One-sided tests whose p-values are valid at every sample size."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, bdtrc, logsumexp

from margincheck.checks.model.statistical import Test

# Shares of its wealth that each of several gamblers stakes against the hypothesis.
_STAKES = np.array([0.99, 0.8, 0.4, 0.15, 0.05, 0.015])


def chance_at_most(what: str, events: ArrayLike, bound: float) -> Test:
    """The exact binomial test, on independent yes-or-no outcomes."""
    count, seen = np.size(events), np.count_nonzero(events)
    p_value = bdtrc(seen - 1, count, min(bound, 1)) if seen else 1.0
    return Test(f"P[{what}] ≤ {bound:.4g}", seen / count, count, float(p_value))


def chance_at_least(what: str, events: ArrayLike, bound: float) -> Test:
    count, seen = np.size(events), np.count_nonzero(events)
    return Test(f"P[{what}] ≥ {bound:.4g}", seen / count, count, float(bdtr(seen, count, bound)))


def chance_is(what: str, events: ArrayLike, chance: float) -> list[Test]:
    return [chance_at_most(what, events, chance), chance_at_least(what, events, chance)]


def mean_at_most(what: str, values: ArrayLike, bound: float, *, least: float = 0.0) -> Test:
    """For independent values that can never be under `least`."""
    floats = np.asarray(values, dtype=float)
    p_value = _by_betting(floats - least, bound - least)
    return Test(f"E[{what}] ≤ {bound:.4g}", float(floats.mean()), len(floats), p_value)


def mean_at_least(what: str, values: ArrayLike, bound: float, *, most: float = 1.0) -> Test:
    """For independent values that can never be over `most`."""
    floats = np.asarray(values, dtype=float)
    p_value = _by_betting(most - floats, most - bound)
    return Test(f"E[{what}] ≥ {bound:.4g}", float(floats.mean()), len(floats), p_value)


def mean_is(what: str, values: ArrayLike, mean: float, least: float, most: float) -> list[Test]:
    return [
        mean_at_most(what, values, mean, least=least),
        mean_at_least(what, values, mean, most=most),
    ]


def either(tests: Sequence[Test]) -> Test:
    """At least one of the hypotheses holds. To reject that, each must be rejected."""
    weakest = max(tests, key=lambda test: test.p_value)
    hypothesis = ", or ".join(test.hypothesis for test in tests)
    return Test(hypothesis, weakest.observed, sum(test.trials for test in tests), weakest.p_value)


def _by_betting(excesses: np.ndarray, mean: float) -> float:
    """A bet that is fair at this mean multiplies wealth by 1/p with probability at most p."""
    if not excesses.min() >= -1e-9 * max(mean, 1):
        raise ValueError("a value lies outside the range that its test relies on")
    if mean <= 0:
        return float(excesses.max() <= 1e-9)
    wealths = np.log1p(np.outer(_STAKES, np.maximum(excesses, 0) / mean - 1)).sum(axis=1)
    return math.exp(min(0.0, math.log(len(_STAKES)) - logsumexp(wealths)))
