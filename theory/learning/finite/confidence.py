"""The journal's sample complexity: from it on, no minimiser fails with a chance above δ.

A kept set is bad if a hypothesis that keeps it has an error above ℓ* + ε. The worst minimiser fails
on a sample just if some bad set holds as many of its draws as any kept set does.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.learning.finite import races, sizes, sums
from margincheck.theory.learning.finite.problem import Problem, largest_sets
from margincheck.theory.learning.finite.sizes import Sizes
from margincheck.theory.learning.finite.sums import OutOfWork, Work

_SHORT_POWER, _LONGEST_POWER = 4000, 10**6  # in bits
_A_POWER = 300  # steps of work


def sample_complexity(problem: Problem, epsilon: Fraction, delta: Fraction, steps: float) -> Sizes:
    return _complexity(problem, bad_sets(problem, epsilon), delta, steps)


def bad_sets(problem: Problem, epsilon: Fraction) -> tuple[int, ...]:
    """The largest of the bad sets."""
    allowed = (problem.least_margin_loss + epsilon) * problem.whole
    bad = (each.kept for each in problem.patterns if problem.share(each.erred) > allowed)
    return tuple(largest_sets(bad))


@lru_cache(maxsize=1024)
def _complexity(problem: Problem, bad: tuple[int, ...], delta: Fraction, steps: float) -> Sizes:
    if delta == 1 or not any(map(problem.may_minimise, bad)):
        return sizes.ONE
    if delta == 0:
        return sizes.NEVER
    if len(problem.largest_kept) == 1:
        terms = _by_inclusion_and_exclusion(problem, bad)
        return sizes.by_bisection(partial(_misses_too_often, terms, problem.whole, delta), steps)

    good = [each for each in problem.largest_kept if each not in bad]
    hardest = [races.hardest_race(problem, each) for each in bad]
    falling = races.falling_bounds(hardest, problem.whole, sizes.LADDER).not_behind
    limit = float(delta)
    horizon = sizes.horizon_of(_raised(falling.sum(axis=0)) <= limit)

    last = int(min(horizon - 1, races.longest_walk(len(hardest), steps / 2)))
    chances = races.walked(hardest, problem.whole, last).not_behind
    passes = _raised(chances.sum(axis=0)) <= limit
    failing = 0
    if len(good) == 1:
        # A bad set that is not behind the only good one is enough to fail.
        direct = [races.race_between(problem, each, good[0]) for each in bad]
        is_direct = [one == other for one, other in zip(direct, hardest, strict=True)]
        least = chances[is_direct].max(axis=0, initial=0) * (1 - races.ROUNDING) - sums.UNDERFLOW
        failing = int(np.flatnonzero(least > limit).max(initial=-1)) + 1
    fails = partial(_fails_too_often, problem, bad, good, delta)
    return sizes.by_descent(fails, horizon, passes, failing, steps)


def _raised(chances: np.ndarray) -> np.ndarray:
    return chances * (1 + races.ROUNDING) + sums.UNDERFLOW


def _fails_too_often(
    problem: Problem,
    bad: Sequence[int],
    good: Sequence[int],
    delta: Fraction,
    size: int,
    work: Work,
) -> bool:
    samples, scores = sums.scores(problem, [*bad, *good], size, work)
    failures = scores[: len(bad)].max(axis=0) >= scores[len(bad) :].max(axis=0)
    chance = float(samples.float_chances()[failures].sum())
    answer = sums.compare(chance, chance, sums.float_error(problem, size), delta)
    if answer is None:
        return samples.exact_mean(failures.astype(int), work) > delta
    return answer


def _by_inclusion_and_exclusion(problem: Problem, bad: Sequence[int]) -> dict[int, int]:
    """The chance of failing is the sum of factor·(share/whole)ᵐ. This gives each share's factor.

    It is for a problem in which one kept set holds all the others. A sample then fails just if it
    misses all the atoms that some bad set lacks, and so the chance falls as the sample grows.
    """
    (best,) = problem.largest_kept
    factors: Counter[int] = Counter()
    for kept in bad:
        lacking = best & ~kept
        for missed, factor in list(factors.items()):
            factors[missed | lacking] -= factor
        factors[lacking] += 1
    terms: Counter[int] = Counter()
    for missed, factor in factors.items():
        terms[problem.whole - problem.share(missed)] += factor
    return {share: factor for share, factor in terms.items() if share and factor}


def _misses_too_often(
    terms: dict[int, int], whole: int, delta: Fraction, size: int, work: Work
) -> bool:
    work.spend(_A_POWER * len(terms))
    bits = size * whole.bit_length()
    if bits > _SHORT_POWER:
        with algebraic.at_precision(256):
            gap = -algebraic.ball(delta)
            for share, factor in terms.items():
                gap += factor * algebraic.ball(Fraction(share, whole)) ** size
            if gap > 0 or gap <= 0:
                return bool(gap > 0)
        if bits > _LONGEST_POWER:
            raise OutOfWork
        work.spend(len(terms) * bits * 10)
    total: int = sum(factor * share**size for share, factor in terms.items())
    return bool(total * delta.denominator > delta.numerator * whole**size)
