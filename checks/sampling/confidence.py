"""Confidence intervals for every sample size. `tail` is the chance that one end is wrong."""

import math

import numpy as np
import scipy  # `special` loads on first use

from margincheck.theory.arithmetic.rational import Floats

# Bounds the rounding error of a mean of millions of floats, as a share of the mean of their sizes.
_ROUNDING = 1e-12
_SUM_OF_WEIGHTS = math.pi**2 / 3 - 1  # of 1/(1 + |j|)², over all whole j


def probability(sure: int, possible: int, count: int, tail: float) -> tuple[float, float]:
    """Clopper and Pearson's interval, for an event seen from `sure` to `possible` times."""
    inverse = scipy.special.betaincinv
    lower = inverse(sure, count - sure + 1, tail) if sure else 0.0
    upper = 1 - inverse(count - possible, possible + 1, tail) if possible < count else 1.0
    return float(lower), float(upper)


def least_probability(count: int, tail: float) -> float:
    """The least that so many draws can tell from 0."""
    return -math.expm1(math.log(tail) / count)


def least_mean(terms: Floats, floor: float, tail: float) -> float:
    """A lower bound on the mean of max(X, floor), from independent draws of X.

    For any s under the floor, Π (Xᵢ − s)/(mean − s) has mean 1, so by Markov's inequality it seldom
    is large. That bounds the mean through the geometric mean of Xᵢ − s. Each s = floor − 2ʲ gets a
    share of `tail`, so the best one may be picked with the draws in view.
    """
    terms = np.maximum(terms, floor)
    if not (math.isfinite(floor) and terms.max() > floor):
        return floor
    # A power of 2 scales exactly, and keeps the squares within the range of floats.
    unit = math.frexp(max(np.abs(terms).max(), abs(floor)))[1]
    terms, least = np.ldexp(terms, -unit), math.ldexp(floor, -unit)
    mean, doubt = float(terms.mean()), math.log(1 / tail)
    best = float(terms.std()) * math.sqrt(len(terms) / (2 * doubt))
    step = round(math.log2(max(best - (mean - least), abs(mean - least) / 8, _ROUNDING)))
    doubt += math.log(_SUM_OF_WEIGHTS * (1 + abs(step + unit)) ** 2)
    distance = mean - least + 2.0**step
    logarithm = float(np.log1p((terms - mean) / distance).mean()) - doubt / len(terms)
    bound = mean + distance * math.expm1(logarithm) - _ROUNDING * float(np.abs(terms).mean())
    return max(floor, math.nextafter(float(np.ldexp(bound, unit)), -math.inf))
