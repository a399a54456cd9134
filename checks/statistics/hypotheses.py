"""One-sided tests whose p-values are valid at every sample size."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy  # `special` loads on first use
from numpy.typing import ArrayLike

from margincheck.checks.model.statistical import Test

# Shares of its wealth that each of several gamblers stakes against the hypothesis.
_STAKES = np.array([0.99, 0.8, 0.4, 0.15, 0.05, 0.015])
TIGHTENINGS = (1.25, 2, 8)
_ROOMS = (1, *TIGHTENINGS)


def chance_at_most(what: str, events: ArrayLike, bound: float) -> Test:
    """The exact binomial test of a probability's upper bound.

    Parameters
    ----------
    what : str
        The event or the variable, in words.
    events : array of bool
        Whether it happened, in independent trials.
    bound : float
        The hypothesis.

    Returns
    -------
    Test
        For `Findings`.

    Examples
    --------
    >>> chance_at_most("heads", [True] * 3, 0.5).p_value
    0.125
    """
    count, seen = np.size(events), np.count_nonzero(events)
    p_value, *tightened = (
        scipy.special.bdtrc(seen - 1, count, min(bound / x, 1)) if seen else 1.0 for x in _ROOMS
    )
    return Test(f"P[{what}] ≤ {bound:.4g}", seen / count, count, float(p_value), tuple(tightened))


def chance_at_least(what: str, events: ArrayLike, bound: float) -> Test:
    """The exact binomial test of a probability's lower bound.

    Parameters
    ----------
    what : str
        The event or the variable, in words.
    events : array of bool
        Whether it happened, in independent trials.
    bound : float
        The hypothesis.

    Returns
    -------
    Test
        For `Findings`.

    Examples
    --------
    >>> chance_at_least("heads", [False] * 3, 0.5).p_value
    0.125
    """
    opposite = chance_at_most(what, np.logical_not(events), 1 - bound)
    return replace(
        opposite, hypothesis=f"P[{what}] ≥ {bound:.4g}", observed=float(np.asarray(events).mean())
    )


def chance_is(what: str, events: ArrayLike, chance: float) -> list[Test]:
    return [chance_at_most(what, events, chance), chance_at_least(what, events, chance)]


def mean_at_most(what: str, values: ArrayLike, bound: float, *, least: float = 0.0) -> Test:
    """A test of a mean's upper bound, by betting, which is valid for any number of trials.

    Parameters
    ----------
    what : str
        The event or the variable, in words.
    values : array of float
        From independent trials.
    bound : float
        The hypothesis.
    least : float
        No value can ever be under this.

    Returns
    -------
    Test
        For `Findings`.

    Examples
    --------
    >>> mean_at_most("loss", [0.9] * 20, 0.3).p_value < 1e-6
    True
    """
    floats = np.asarray(values, dtype=float)
    p_value, *tightened = (_by_betting(floats - least, (bound - least) / x) for x in _ROOMS)
    return Test(
        f"E[{what}] ≤ {bound:.4g}", float(floats.mean()), len(floats), p_value, tuple(tightened)
    )


def mean_at_least(what: str, values: ArrayLike, bound: float, *, most: float = 1.0) -> Test:
    """A test of a mean's lower bound, by betting, which is valid for any number of trials.

    Parameters
    ----------
    what : str
        The event or the variable, in words.
    values : array of float
        From independent trials.
    bound : float
        The hypothesis.
    most : float
        No value can ever be over this.

    Returns
    -------
    Test
        For `Findings`.

    Examples
    --------
    >>> mean_at_least("gain", [0.9] * 20, 0.3).p_value
    1.0
    """
    opposite = mean_at_most(what, np.negative(values), -bound, least=-most)
    return replace(
        opposite, hypothesis=f"E[{what}] ≥ {bound:.4g}", observed=-opposite.observed + 0.0
    )


def sum_at_most(what: str, value: float, bound: float) -> Test:
    """Tests a bound on a mean that is known as a finite sum, and so needs no trials."""
    p_value, *tightened = (float(value <= bound / x) for x in _ROOMS)
    return Test(f"E[{what}] ≤ {bound:.4g}", value, 0, p_value, tuple(tightened))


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
    """A p-value from bets that are fair at this mean.

    Such bets multiply wealth by 1/p with probability at most p.
    """
    if not excesses.min() >= -1e-9 * max(mean, 1):
        raise ValueError("a value lies outside the range that its test relies on")
    if mean <= 0:
        return float(excesses.max() <= 1e-9)
    wealths = np.log1p(np.outer(_STAKES, np.maximum(excesses, 0) / mean - 1)).sum(axis=1)
    return math.exp(min(0.0, math.log(len(_STAKES)) - scipy.special.logsumexp(wealths)))
