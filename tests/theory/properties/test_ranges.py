"""The range for a distribution's kγ, against its recipe worked out one k at a time.

Coverage alone would not notice a range that is needlessly wide.
"""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from margincheck.checks.claims.comparing import cross_check
from margincheck.checks.kinds import Integer
from margincheck.checks.model.domain import Domain
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.dimension.estimation.sampling import Reservoir

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile


def reservoir_keeps_the_least_keys(m: int, seed: int) -> bool:
    """Rows so wide that only 64 are kept. Their keys are the generator's first m numbers."""
    reservoir, numbered = Reservoir(1 << 15, seed), np.arange(m)[:, None] + np.zeros((1, 1 << 15))
    for chunk in np.array_split(numbered, 1 + seed % 7):
        reservoir.offer(chunk)
    positions, held = reservoir.chosen()
    least = np.argsort(np.random.default_rng(seed).random(m))[: min(64, m // 2)]
    return positions.tolist() == held[:, 0].tolist() == least.tolist()


held_out_rows_are_random = cross_check(
    "held-out-rows-are-random",
    says="The rows held out for the range are a uniform choice, however the stream is cut.",
    over=Domain("streams", m=Integer(8, 160), seed=Integer(0, 999)),
    then=reservoir_keeps_the_least_keys,
)


def _plausible_tails(rows: Floats, seed: int) -> tuple[list[float], list[float]]:
    """For k = 1, …, d, the least and the greatest tail(k) that the rows leave plausible."""
    count, d = rows.shape
    held, fitted = np.split(
        rows[np.argsort(np.random.default_rng(seed).random(count))], [count // 2]
    )
    own, directions = np.linalg.svd(rows)[2], np.linalg.svd(fitted)[2][: len(fitted)]
    lows, highs = [], []
    for k in range(1, d):
        left = numeric.residuals(held, directions[:k])
        mean, (_, top) = left.mean(), stats.ttest_1samp(left, 0).confidence_interval()
        error = top / mean - 1
        lows.append(
            numeric.residuals(rows, own[:k]).mean() / (1 + error * (len(held) / count) ** 0.5)
        )
        unfitted_share = min(1, (d - k) / max(d - len(fitted), d - k))
        highs.append(mean / max(1 - error, 1 / len(held)) * unfitted_share)
    return [*lows, 0], [*highs, 0]


def range_follows_its_recipe(m: int, seed: int) -> bool:
    """At margins just to either side of each step of its ends. A third have an outlier."""
    rng = np.random.default_rng(seed)
    d = (3, 6, m // 2 + 4, m + 3)[seed % 4]
    rows = rng.normal(size=(m, d)) / np.arange(1, d + 1) ** 0.5
    rows[rng.integers(m)] *= 1 if seed % 3 else 30
    own = numeric.tails(np.linalg.svd(rows, compute_uv=False) ** 2 / m)[1:]
    lows, highs = _plausible_tails(rows, seed)
    steps = [end[k - 1] / k for end in (lows, highs) for k in range(1, min(d, m - 1))]
    levels = np.outer(steps, [1 - 1e-6, 1 + 1e-6]).ravel()

    def least_k(tails: Floats | list[float], level: float) -> int:
        return next(k for k, tail in enumerate(tails, 1) if tail <= level * k)

    gammas = [Fraction(math.sqrt(level)) for level in levels]
    ranges = [found.distribution for found in adapted_dimension(rows, gammas, seed=seed).results]
    return [found and (found.lower, found.upper) for found in ranges] == [
        (least_k(lows, level), max(least_k(highs, level), least_k(own, level))) for level in levels
    ]


range_agrees = cross_check(
    "range-agrees",
    says="The range's ends are where plain projections and SciPy's t-interval put them.",
    rests_on=["held-out-rows-are-random", "row-tails-agree"],
    over=Domain("random rows", m=Integer(20, 32), seed=Integer(0, 999)),
    then=range_follows_its_recipe,
)
