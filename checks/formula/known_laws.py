"""The laws whose tails are special functions: rigorous balls in FLINT, and floats in SciPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # `special` loads on first use
from flint import arb, ctx

from margincheck.theory.arithmetic.algebraic import at_precision
from margincheck.theory.arithmetic.rational import Floats

MAX_COUNT = 10**9  # of trials, or of squared Gaussians
# A series has at most so many terms, and fewer in proportion where they have more bits than this.
_MOST_TERMS, _ORDINARY_BITS = 20_000, 1024
# FLINT integrates numerically where the parameters are large. Past these precisions that takes
# seconds or minutes, so a tail that needs it has no more digits than these give.
_BETA_BITS, _GAMMA_BITS, _FEW_GAUSSIANS = 256, 512, 1000
_WIDE_DEVIATION = 1000  # from which the centre of a binomial is taken as normal, in floats


@dataclass(frozen=True)
class KnownLaw:
    """Each function takes the law's parameters, and then, for a tail, a point x of its support.

    `below` is P(Q < x) and `above` is P(Q ≥ x). Each has full relative accuracy on its own side of
    the `centre`, so that a probability of 10⁻³⁰⁰ is never computed as a difference from 1.
    """

    support: Callable[..., tuple[Any, Any]]  # this and the centre take exact numbers or floats
    centre: Callable[..., Any]
    below: Callable[..., arb]
    above: Callable[..., arb]
    float_below: Callable[..., Floats]
    float_above: Callable[..., Floats]
    is_whole: bool = False


def _series(first: arb, ratio: Callable[[int], arb]) -> arb:
    """Encloses a sum of positive terms, given the ratio of each to the last, which must fall."""
    total, term, small = arb(0), first, first * arb(2) ** -ctx.prec
    for place in range(_most_terms()):
        total, term = total + term, term * (share := ratio(place))
        if term < small:
            break
    # The terms that are left fall faster than those of a geometric series do.
    return total + term.union(term / (1 - share)) if share < 1 else total.union(arb.pos_inf())


def _most_terms() -> int:
    return min(_MOST_TERMS, _MOST_TERMS * _ORDINARY_BITS // ctx.prec)


def _is_short(ratio: Callable[[int], arb]) -> bool:
    """Whether such a series reaches the working precision within the terms that it may have."""
    half = _most_terms() // 2
    return bool(ratio(half).upper().max(arb(0)) ** half < arb(2) ** -ctx.prec)


def _binomial_above(n: arb, p: arb, q: arb, x: arb) -> arb:
    """The chance of x successes or more. `q` is the chance of a failure."""
    odds, trials, least = p / q, int(n.unique_fmpz()), int(x.unique_fmpz())

    def ratio(place: int) -> arb:
        return odds * (trials - least - place) / (least + place + 1)

    if _is_short(ratio):
        ways = (n + 1).lgamma() - (x + 1).lgamma() - (n - x + 1).lgamma()
        return _series((ways + x * p.log() + (n - x) * q.log()).exp(), ratio)
    with at_precision(min(ctx.prec, _BETA_BITS)):
        return p.beta_lower(x, n - x + 1, regularized=True)


def _chi_squared_above(k: arb, x: arb) -> arb:
    with at_precision(min(ctx.prec, _GAMMA_BITS) if k > _FEW_GAUSSIANS else ctx.prec):
        return (x / 2).gamma_upper(k / 2, regularized=True)


def _chi_squared_below(k: arb, x: arb) -> arb:
    """FLINT's lower incomplete gamma function often has no digits here, or takes minutes."""
    shape, point = k / 2, x / 2

    def ratio(place: int) -> arb:
        return point / (shape + (place + 1))

    def by_series() -> arb:
        return _series((shape * point.log() - point - (shape + 1).lgamma()).exp(), ratio)

    if _is_short(ratio) and point > 0:
        return by_series()
    # Near the centre the tail is large enough to be taken as a difference from 1.
    difference = 1 - _chi_squared_above(k, x)
    if difference > 0 or not point > 0:
        return difference
    return min(difference, by_series(), key=arb.rad)


def _float_binomial_above(n: Floats, p: Floats, q: Floats, x: Floats) -> Floats:
    """P(X >= x) in floats. At the centre of a long binomial SciPy takes about √n steps.

    There it is the normal tail with a term for the skew, which errs by less than 1/variance.
    """
    deviation = np.sqrt(n * p * q)
    z = (x - 0.5 - n * p) / deviation
    is_central = (deviation > _WIDE_DEVIATION) & (np.abs(z) < 1)
    skew = (q - p) / deviation * (z**2 - 1) / 6 * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    shapes = (np.where(is_central, 1, each) for each in (x, n - x + 1))
    return np.where(is_central, scipy.special.ndtr(-z) + skew, scipy.special.betainc(*shapes, p))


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
    above=_chi_squared_above,
    float_below=lambda k, x: scipy.special.gammainc(k / 2, x / 2),
    float_above=lambda k, x: scipy.special.gammaincc(k / 2, x / 2),
)
BINOMIAL = KnownLaw(
    support=lambda n, p: (0, n),
    centre=lambda n, p: n * p,
    below=lambda n, p, x: _binomial_above(n, 1 - p, p, n - x + 1),
    above=lambda n, p, x: _binomial_above(n, p, 1 - p, x),
    float_below=lambda n, p, x: _float_binomial_above(n, 1 - p, p, n - x + 1),
    float_above=lambda n, p, x: _float_binomial_above(n, p, 1 - p, x),
    is_whole=True,
)
