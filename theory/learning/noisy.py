"""A noisy task whose minimisers are known, so that the worst one's excess error is a finite sum.

The points are k orthogonal ones, each just longer than γ√k at γ = 1, so every labelling has a
separator. A label is flipped with probability ½ − η. A minimiser gives each point the label of its
majority, and the worst one errs wherever there is none.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
import scipy  # `optimize` and `stats` load on first use

from margincheck.theory.arithmetic import rational
from margincheck.theory.distributions.points import Finite
from margincheck.theory.distributions.tasks import Separated

_ETAS = np.geomspace(1e-3, 0.499, 60)
_DEVIATIONS = 12  # of a point's count; what lies beyond has no weight in floats


@dataclass(frozen=True)
class NoisyAxes:
    k: int

    def task(self, eta: Fraction) -> Separated:
        length = Fraction(math.isqrt(self.k << 12) + 1, 1 << 6)
        source = Finite(rational.diagonal([length] * self.k), (Fraction(1),) * self.k)
        return Separated(source, (Fraction(1),) * self.k, noise=Fraction(1, 2) - eta)

    def excess(self, m: int, eta: np.ndarray | float) -> np.ndarray:
        """The worst minimiser's expected error after m examples, less ℓ*γ = ½ − η."""
        centre, reach = m / self.k, _DEVIATIONS * (1 + math.sqrt(m / self.k))
        counts = np.arange(max(0, int(centre - reach)), min(m, int(centre + reach)) + 1)
        binomial, right = scipy.stats.binom, 1 / 2 + np.asarray(eta)[..., None]
        has_no_majority = binomial.cdf(counts // 2, counts, right)
        return 2 * eta * (has_no_majority @ binomial.pmf(counts, m, 1 / self.k))

    @cache  # noqa: B019  (an instance is one small number)
    def worst_excess(self, m: int) -> float:
        """Over the noise levels of a fine grid."""
        return float(self.excess(m, _ETAS).max())

    def sample_complexity(self, epsilon: float) -> float:
        """The m at which that falls to ε."""

        def gap(log_m: float) -> float:
            return self.worst_excess(round(math.exp(log_m))) - epsilon

        return math.exp(scipy.optimize.brentq(gap, 0, math.log(self.k / epsilon**2), xtol=1e-3))

    def __str__(self) -> str:
        return f"{self.k} orthogonal points with the worst label noise"
