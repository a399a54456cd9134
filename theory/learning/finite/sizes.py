"""The least size from which on no size fails, given a test of one size and bounds on the rest."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.learning.finite.sums import OutOfWork, Work

Fails: TypeAlias = Callable[[int, Work], bool]  # it raises OutOfWork where it cannot tell
LARGEST_SIZE = 2**52
# The sizes at which a falling bound is tried. Each is about a tenth above the last.
LADDER: Floats = np.unique(np.floor(np.geomspace(1, LARGEST_SIZE, 380)))


class Sizes(NamedTuple):
    """Ends between which a sample complexity lies. Each is a whole number, or infinite."""

    lower: int | float
    upper: int | float


ONE, NEVER = Sizes(1, 1), Sizes(math.inf, math.inf)


def horizon_of(passes: np.ndarray) -> int | float:
    """The first size of the ladder at which a falling bound passes."""
    return int(LADDER[passes.argmax()]) if passes.any() else math.inf


def by_bisection(fails: Fails, steps: float) -> Sizes:
    """For a test that passes at every size past one at which it passes."""
    work, failing, passing = Work(steps), 0, math.inf
    with suppress(OutOfWork):
        while failing + 1 < passing and failing < LARGEST_SIZE:
            size = max(1, 2 * failing) if math.isinf(passing) else (failing + int(passing)) // 2
            if fails(size, work):
                failing = size
            else:
                passing = size
    return Sizes(failing + 1, passing)


def by_descent(
    fails: Fails, horizon: int | float, passes: np.ndarray, failing: int, steps: float
) -> Sizes:
    """Goes down from the horizon, from which on all sizes pass, to the first size that fails.

    `passes` marks the sizes from 1 up that a cheap bound has passed. `failing` is the largest size
    that is known to fail, or 0.
    """
    upper, work = horizon, Work(steps * 0.8)
    with suppress(OutOfWork):
        while failing + 1 < upper <= LARGEST_SIZE:
            size = int(upper) - 1
            if (size <= len(passes) and passes[size - 1]) or not fails(size, work):
                upper = size
            else:
                failing = size
    # What is left of the work raises the lower end, if the ends have not met: first in long
    # strides, and then one size at a time.
    for growth, work in ((2, Work(steps * 0.15)), (LARGEST_SIZE, Work(steps * 0.05))):
        with suppress(OutOfWork):
            size = failing + 1
            while size < upper:
                if fails(size, work):
                    failing = size
                size += 1 + size // growth
    return Sizes(failing + 1, upper)
