"""The chance that a sample has as many draws in one set of atoms as in a rival set.

The difference of the two counts is a walk. It steps up with the chance b of the atoms that only the
set has, and down with the chance a of those that only the rival has.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.learning.finite.problem import Problem

# Everything here is a sum of products of positive floats. Over the longest walk, and for any
# exponent that does not underflow, their relative error stays far below this.
ROUNDING = 1e-9
_A_STEP = 3000  # of work, for each step of the walks, however few they are


class Race(NamedTuple):
    """The shares of the atoms that only the set has, and that only its rival has."""

    own: int
    rival: int


class Chances(NamedTuple):
    """A row for each race, and a column for each size."""

    not_behind: Floats
    tied: Floats


def race_between(problem: Problem, own: int, rival: int) -> Race:
    return Race(problem.share(own & ~rival), problem.share(rival & ~own))


def hardest_race(problem: Problem, own: int) -> Race:
    """The race against the kept set that leaves this one behind soonest, or else is its equal."""
    races = (race_between(problem, own, rival) for rival in problem.largest_kept)
    losing = [race for race in races if race.rival >= race.own]
    return max(
        losing,
        key=lambda race: (_rate(race, problem.whole), race.rival - race.own, race),
        default=Race(0, 0),
    )


def _shortfall(race: Race) -> float:
    """1 − √(b/a), where a is the larger chance. It is worked out so that nothing cancels."""
    less, more = sorted(race)
    if more == 0:
        return 0.0
    return float((more - less) / more / (1 + (less / more) ** 0.5))


def _rate(race: Race, whole: int) -> float:
    """(√a − √b)²."""
    return max(race) / whole * _shortfall(race) ** 2


def falling_bounds(races: Sequence[Race], whole: int, sizes: Floats) -> Chances:
    """Upper bounds on the chances at these sizes, which also hold at all larger sizes.

    With r = √(b/a) and ρ = 1 − (√a − √b)², the walk is at k with ρᵐ·rᵏ times the chance that a
    symmetric walk is, which moves with the chance s = 2√(ab)/ρ. After j moves that one is at no
    place with a chance above 1/√(j + 1), and by Jensen the mean of this is at most
    t = 1/√((m + 1)·s). So a tie has a chance of at most ρᵐ·t. The places from 0 up have at most
    ρᵐ·t/(1 − r), and by symmetry also at most ρᵐ·(1 + t)/2.
    """

    def column(values: Sequence[float]) -> Floats:
        return np.array(values, dtype=float).reshape(-1, 1)

    rate = column([_rate(race, whole) for race in races])
    moving = 2 * np.sqrt(column([race.own * race.rival / whole**2 for race in races]))
    factor = moving + column([(whole - sum(race)) / whole for race in races])
    with np.errstate(all="ignore"):
        decay = np.exp(sizes * np.where(rate < 0.5, np.log1p(-rate), np.log(factor)))
        peak = np.fmin(1, np.sqrt(factor / ((sizes + 1) * moving)))
        upwards = np.fmin((1 + peak) / 2, peak / column(list(map(_shortfall, races))))
    is_losing = column([race.rival >= race.own for race in races]) > 0
    return Chances(np.where(is_losing, decay * upwards, 1.0), decay * peak)


def longest_walk(races: int, steps: float) -> int:
    """The size that so many walks reach within these steps of work."""
    return int(min(steps / _A_STEP, (steps / max(races, 1)) ** 0.5))


def walked(races: Sequence[Race], whole: int, last: int) -> Chances:
    """The chances themselves, at the sizes from 1 to `last`."""
    up, down, still = np.reshape(
        [(own / whole, rival / whole, (whole - own - rival) / whole) for own, rival in races],
        (-1, 3),
    ).T[:, :, None]
    zero = last + 1
    places = np.zeros((len(races), 2 * zero + 1))
    places[:, zero] = 1
    found = Chances(np.empty((len(races), last)), np.empty((len(races), last)))
    for size in range(1, last + 1):
        low, high = zero - size, zero + size + 1
        moved = still * places[:, low:high]
        moved += up * places[:, low - 1 : high - 1]
        moved += down * places[:, low + 1 : high + 1]
        if size % 16 == 0:
            moved[moved < 1e-200] = 0  # since floats that are about to underflow are very slow
        places[:, low:high] = moved
        found.not_behind[:, size - 1] = moved[:, size:].sum(axis=1)
        found.tied[:, size - 1] = moved[:, size]
    return found
