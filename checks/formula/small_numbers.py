"""Streams of small numbers, from which each kind of variable builds a small value."""

import random
from collections.abc import Iterator
from fractions import Fraction

_WHOLES = [Fraction(each) for each in (-2, -1, 1, 2, 3)]
_MIXED = [*_WHOLES, *map(Fraction, ("0", "1/2", "-1/2", "1/3", "3/2", "5/2"))]
_ZERO, _ONE = Fraction(0), Fraction(1)
# A stream keeps to one of these, so that zeros, ties and equal rows come up often.
_POOLS = [_MIXED, _WHOLES, [_ZERO], _MIXED, [_ONE], _WHOLES, [-_ONE, _ZERO, _ONE], _MIXED]


def small_numbers(seed: int, name: str = "") -> Iterator[Fraction]:
    """An endless stream. The seed chooses its pool, and each name gets its own order."""
    pool, chance = _POOLS[seed % len(_POOLS)], random.Random(f"{seed} {name}")
    while True:
        yield chance.choice(pool)
