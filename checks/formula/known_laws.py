"""The laws whose tails are special functions: rigorous balls in FLINT, and floats in SciPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # `special` loads on first use
from flint import arb

MAX_COUNT = 10**9  # of trials, or of squared Gaussians


@dataclass(frozen=True)
class KnownLaw:
    """Each function takes the law's parameters, and then, for a tail, a point x of its support.

    `below` is P(Q < x) and `above` is P(Q ≥ x). Each has full relative accuracy on its own side of
    the `centre`, so that a probability of 10⁻³⁰⁰ is never computed as a difference from 1.
    """

    support: Callable[..., tuple[Any, Any]]
    centre: Callable[..., Any]
    below: Callable[..., arb]
    above: Callable[..., arb]
    float_below: Callable[..., Any]
    float_above: Callable[..., Any]
    is_whole: bool = False


def _chi_squared_below(k: arb, x: arb) -> arb:
    """FLINT's direct form loses its digits near the centre, where the other keeps them."""
    direct = (x / 2).gamma_lower(k / 2, regularized=True)
    other = 1 - (x / 2).gamma_upper(k / 2, regularized=True)
    return direct if direct.is_finite() and direct.rad() < other.rad() else other


NORMAL = KnownLaw(
    support=lambda: (-np.inf, np.inf),
    centre=lambda: 0,
    below=lambda x: (-x / arb(2).sqrt()).erfc() / 2,
    above=lambda x: (x / arb(2).sqrt()).erfc() / 2,
    float_below=lambda x: scipy.special.ndtr(x),
    float_above=lambda x: scipy.special.ndtr(-x),
)
CHI_SQUARED = KnownLaw(
    support=lambda k: (0, np.inf),
    centre=lambda k: k,
    below=_chi_squared_below,
    above=lambda k, x: (x / 2).gamma_upper(k / 2, regularized=True),
    float_below=lambda k, x: scipy.special.gammainc(k / 2, x / 2),
    float_above=lambda k, x: scipy.special.gammaincc(k / 2, x / 2),
)
BINOMIAL = KnownLaw(
    support=lambda n, p: (0, n),
    centre=lambda n, p: n * p,
    below=lambda n, p, x: (1 - p).beta_lower(n - x + 1, x, regularized=True),
    above=lambda n, p, x: p.beta_lower(x, n - x + 1, regularized=True),
    float_below=lambda n, p, x: scipy.special.betainc(n - x + 1, x, 1 - p),
    float_above=lambda n, p, x: scipy.special.betainc(x, n - x + 1, p),
    is_whole=True,
)
