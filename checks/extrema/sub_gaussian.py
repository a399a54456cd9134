"""Whether a law with a few rational atoms has E exp(tx) ≤ exp(v·t²/2) for all real t.

This is the question behind `subgaussian`. The general methods answer it too, in about a hundred
times as long. Each sign of t is taken in three stretches: near 0 a series decides, far out the
largest atom does, and in between it is enough to look at a few points.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from flint import arb, fmpq

from margincheck.checks.extrema.expressions import Unshown
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import to_fmpq, to_fraction

_BITS = 256
_ORDER = 10  # of the series; it must be even
_MOST_HALVINGS, _MOST_POINTS = 100, 1500


class _Atom(NamedTuple):
    value: fmpq
    weight: fmpq


def point_of_failure(law: Mapping[Fraction, Fraction], proxy: Fraction) -> Fraction | None:
    """A t at which the bound fails, or None if it holds for all t. It may raise Unshown.

    `law` gives each atom its probability, and `proxy` is v, which must not be negative.
    """
    return _point_of_failure(tuple(sorted(law.items())), proxy)


# The same law often comes in a premise, in the conclusion, and again in the next case.
@lru_cache(maxsize=1024)
def _point_of_failure(
    law: tuple[tuple[Fraction, Fraction], ...], proxy: Fraction
) -> Fraction | None:
    sides = {
        sign: _PositiveSide([_Atom(to_fmpq(sign * x), to_fmpq(p)) for x, p in law], to_fmpq(proxy))
        for sign in (-1, 1)
    }
    with algebraic.at_precision(_BITS):
        # A witness is easiest to check by hand at −1 or 1.
        for sign, side in sides.items():
            if side.gap(fmpq(1)) < 0:
                return Fraction(sign)
        obstacles = []
        for sign, side in sides.items():
            try:
                if (found := side.point_of_failure()) is not None:
                    return sign * to_fraction(found)
            except Unshown as error:
                obstacles.append(error)
    if obstacles:
        raise obstacles[0]
    return None


class _PositiveSide:
    """The question for t > 0."""

    def __init__(self, atoms: list[_Atom], proxy: fmpq) -> None:
        self._atoms, self._proxy = atoms, proxy
        self._highest = max(each.value for each in atoms)

    def gap(self, t: fmpq) -> arb:
        """v·t²/2 − log E exp(tx). The bound fails just where this is negative."""
        # The highest atom is taken out of the sum, so that no term is huge.
        terms = (arb(t * (x - self._highest)).exp() * weight for x, weight in self._atoms)
        return arb(self._proxy * t * t / 2 - t * self._highest) - sum(terms, arb(0)).log()

    def point_of_failure(self) -> fmpq | None:
        if self._highest <= 0:
            return None
        series = self._series()
        # The series is only used where t times each atom is at most 1 in size.
        near = _power_of_two_below(1 / max(abs(each.value) for each in self._atoms))
        for _ in range(_MOST_HALVINGS):
            if _is_never_negative(series, near):
                return self._failure_beyond(near)
            if self.gap(near) < 0:
                return near
            near /= 2
        raise Unshown("its series does not settle it near 0")

    def _series(self) -> list[fmpq]:
        """The coefficients of t, t², ... in a lower bound on exp(v·t²/2) − E exp(tx).

        The first series has no negative term, and so is cut off. The terms of the second from the
        last power on add up to at most twice the first of them, if |tx| ≤ 1.
        """
        coefficients, terms = [], [each.weight for each in self._atoms]
        for power in range(1, _ORDER + 1):
            terms = [x * each.value / power for x, each in zip(terms, self._atoms, strict=True)]
            of_the_law = sum(terms, fmpq(0))
            if power == _ORDER:
                of_the_law *= 2
            of_the_bound = fmpq(0)
            if power % 2 == 0:
                of_the_bound = (self._proxy / 2) ** (power // 2) / math.factorial(power // 2)
            coefficients.append(of_the_bound - of_the_law)
        return coefficients

    def _failure_beyond(self, near: fmpq) -> fmpq | None:
        """Halves the stretches past `near`, until the gaps at their ends show the bound on each.

        log E exp(tx) is convex, and so lies under its chords. The parabola v·t²/2 lies under its
        own chord by at most v/8 times the square of the stretch's length.
        """
        if self._proxy == 0:
            raise Unshown("no atom is small beside a proxy of 0")
        # From here on even the highest atom has exp(tx) ≤ exp(v·t²/2).
        far = 2 * self._highest / self._proxy
        gaps, pending = {near: self.gap(near)}, []
        while near < far:
            gaps[2 * near] = self.gap(2 * near)
            if gaps[2 * near] < 0:
                return 2 * near
            pending.append((near, 2 * near))
            near *= 2
        for low, high in pending:
            sag = arb(self._proxy * (high - low) ** 2 / 8)
            if gaps[low] >= sag and gaps[high] >= sag:
                continue
            if len(gaps) > _MOST_POINTS:
                raise Unshown("its sides are too close for a few points to settle it")
            middle = (low + high) / 2
            gaps[middle] = self.gap(middle)
            if gaps[middle] < 0:
                return middle
            pending += (low, middle), (middle, high)
        return None


def _is_never_negative(coefficients: list[fmpq], end: fmpq) -> bool:
    """Whether Abel's summation shows that of a polynomial, from 0 to `end`.

    It does if, at `end`, no sum of its first few terms is negative.
    """
    total = fmpq(0)
    for power, coefficient in enumerate(coefficients):
        total += coefficient * end**power
        if total < 0:
            return False
    return True


def _power_of_two_below(number: fmpq) -> fmpq:
    power = fmpq(2) ** (number.p.bit_length() - number.q.bit_length())
    return power if power <= number else power / 2
