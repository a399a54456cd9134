"""How many drawn points can be shattered: by the eigenvalue lemma, and in truth."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
from scipy.linalg.lapack import dpotrf

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.distributions.tasks import Task
from margincheck.theory.learning import intervals
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.trials import Trials
from margincheck.theory.shattering import batches
from margincheck.theory.shattering.margin import shattering_margin

_MAX_SEARCHED = 80
_SETS_PER_BATCH = 20


def first_failing_prefix(gram: Floats, gamma2: float) -> int | None:
    """The least m with λmin < mγ² on the first m points; None if there is none.

    λmin falls as mγ² rises, so bisection applies. And one Cholesky of G − cI speaks of every
    prefix: it breaks down at the first whose λmin is under c.
    """
    holds, fails = 0, len(gram) + 1
    while fails - holds > 1:
        size = (holds + fails) // 2
        # A hair less, so that an exact tie is no breakdown.
        level = size * gamma2 * (1 - 1e-12)
        broke_at = dpotrf(gram[:size, :size] - level * np.eye(size), lower=True)[1]
        holds, fails = (max(holds, broke_at - 1), size) if broke_at else (size, fails)
    return fails if fails <= len(gram) else None


def lemma_sizes(task: Task, gamma: Fraction, count: int, trials: Trials, most: int) -> np.ndarray:
    """For each draw, the least m at which λmin ≥ mγ² fails; infinite if that is past `most`."""
    size = int(min(most, task.largest_sample))
    return trials.named("lemma").repeat(partial(_lemma_size, task, float(gamma), size), count)


def eigenvalue_threshold(sizes: np.ndarray) -> Estimate:
    """mγ = ½·min{m : P[λmin ≥ mγ²] < ½}, which is half the median of `lemma_sizes`."""
    return intervals.median(sizes).scaled(0.5)


def _lemma_size(task: Task, gamma: float, most: int, rng: np.random.Generator) -> float:
    points = task.draw(rng, most, compact=True).points / gamma
    return first_failing_prefix(points @ points.T, 1.0) or math.inf


@dataclass(frozen=True)
class ShatteringChance:
    """The interval counts each of the `undecided` draws both ways."""

    size: int
    probability: Estimate
    undecided: int


def shattering_chance(
    task: Task, gamma: Fraction, size: int, count: int, trials: Trials
) -> ShatteringChance:
    """P[`size` drawn points are γ-shattered]."""
    shares = [min(_SETS_PER_BATCH, count - done) for done in range(0, count, _SETS_PER_BATCH)]
    counts = trials.named("shattered", size).each(
        partial(_count_shattered, task, gamma, size), shares
    )
    sure, possible = map(int, np.sum(counts, axis=0))
    low, high = intervals.proportion(sure, count), intervals.proportion(possible, count)
    chance = Estimate((low.value + high.value) / 2, low.lower, high.upper)
    return ShatteringChance(size, chance, possible - sure)


def _count_shattered(
    task: Task, gamma: Fraction, size: int, count: int, trials: Trials
) -> tuple[int, int]:
    rng = trials.rng()
    sets = np.array([task.draw(rng, size, compact=True).points for _ in range(count)])
    sure, possible = batches.shattered_bounds(sets, float(gamma))
    # Only sizes at which the search always ends, so that no result depends on the clock.
    for index in np.flatnonzero(possible & ~sure) if size <= _MAX_SEARCHED else ():
        shattered = shattering_margin(sets[index], gamma, threads=1).shattered
        sure[index], possible[index] = shattered is True, shattered is not False
    return int(sure.sum()), int(possible.sum())
