"""Upper bounds on the worst minimiser's expected test error, which need no sum over samples.

Put the patterns in order, the largest error first. The test error of the worst minimiser is at most
that of the first minimiser, plus what each later one has above that.

- The first has, on average, at most a base error plus each pattern's error above the base, times
  the chance that the pattern minimises. The error of each best pattern is tried as the base.
- A later one must tie with the first. Its gain is then, on average, at most that at the points
  where it errs more, and at most half the standard deviation of the difference.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.learning.finite import races, sizes
from margincheck.theory.learning.finite.problem import Pattern, Problem
from margincheck.theory.learning.finite.races import Chances, Race
from margincheck.theory.learning.finite.sums import UNDERFLOW

_A_PAIR = 3000  # steps of work


class _Bound:
    """The bound for one list of patterns. `numbers` lists the races that it reads."""

    def __init__(
        self, problem: Problem, patterns: Sequence[Pattern], numbers: dict[Race, int]
    ) -> None:
        def number(race: Race) -> int:
            return numbers.setdefault(race, len(numbers))

        share, whole = problem.share, problem.whole
        ordered = sorted(patterns, key=lambda each: -share(each.erred))
        most_kept = max(map(share, problem.largest_kept))
        hardest = {each.kept: number(races.hardest_race(problem, each.kept)) for each in ordered}
        # For each base, the races of the patterns above it, and how far above it they are.
        self._singles: dict[Fraction, list[tuple[int, float]]] = {}
        for base in {share(each.erred) for each in ordered if share(each.kept) == most_kept}:
            above = ((hardest[each.kept], share(each.erred) - base) for each in ordered)
            self._singles[Fraction(base, whole)] = [(i, x / whole) for i, x in above if x > 0]
        self._pairs = []
        for first, later in combinations(ordered, 2):
            # How much more the later one errs at each point, whose label the minimiser cannot see.
            gaps = [(share(later.erred & x) - share(first.erred & x), x) for x in problem.points]
            if alone := sum(gap for gap, _ in gaps if gap > 0):
                variance = sum(gap**2 / (share(x) * whole) for gap, x in gaps if gap)
                tie = number(Race(*sorted(races.race_between(problem, first.kept, later.kept))))
                self._pairs.append(
                    (hardest[first.kept], hardest[later.kept], tie, alone / whole, variance)
                )

    def passes(self, allowed: Fraction, chances: Chances, at: Floats) -> np.ndarray:
        """Whether the bound is within what is allowed, at each of these sizes."""
        gains = np.zeros(len(at))
        for first, later, tie, alone, variance in self._pairs:
            each = np.minimum(chances.not_behind[first], chances.not_behind[later])
            gain = np.minimum(alone, np.sqrt(variance / at) / 2)
            gains += np.minimum(each, chances.tied[tie]) * gain
        found = np.zeros(len(at), dtype=bool)
        for base, singles in self._singles.items():
            if not singles and not self._pairs:
                found |= base <= allowed
            total = gains + sum(above * chances.not_behind[race] for race, above in singles)
            found |= total * (1 + races.ROUNDING) + UNDERFLOW <= float(allowed - base)
        return found


def passing_sizes(
    problem: Problem, allowed: Fraction, steps: float
) -> tuple[int | float, np.ndarray]:
    """A size from which on the error is within `allowed`, and which sizes from 1 up pass too."""
    # One bound lets a kept set err on all the atoms that any of its patterns errs on. It has a
    # larger base than the other, and no gain from a choice among those patterns.
    erred: dict[int, int] = {}
    patterns = tuple(each for each in problem.patterns if problem.may_minimise(each.kept))
    for each in patterns:
        erred[each.kept] = erred.get(each.kept, 0) | each.erred
    joined = tuple(Pattern(*each) for each in erred.items())
    lists = [x for x in dict.fromkeys([joined, patterns]) if _A_PAIR * len(x) ** 2 <= steps]
    numbers: dict[Race, int] = {}
    bounds = [_Bound(problem, each, numbers) for each in lists]

    def passes(chances: Chances, at: Floats) -> np.ndarray:
        found = np.zeros(len(at), dtype=bool)
        for bound in bounds:
            found |= bound.passes(allowed, chances, at)
        return found

    falling = races.falling_bounds(list(numbers), problem.whole, sizes.LADDER)
    horizon = min(sizes.horizon_of(passes(falling, sizes.LADDER)), _plain_horizon(problem, allowed))
    last = 0
    if horizon - 1 <= races.longest_walk(len(numbers), steps) and len(problem.largest_kept) > 1:
        last = int(horizon) - 1
    walked = races.walked(list(numbers), problem.whole, last)
    return horizon, passes(walked, np.arange(1.0, last + 1))


def _plain_horizon(problem: Problem, allowed: Fraction) -> int | float:
    """A horizon from uniform convergence, for problems with too many pairs of patterns.

    Among n patterns, the largest deviation of a mean of m draws is √(ln n/2m) at most, on average.
    It is paid once in training and once in testing, and ln n is at most the bit length of n.
    """
    room = allowed - problem.least_margin_loss
    return math.ceil(2 * len(problem.patterns).bit_length() / room**2) if room else math.inf
