"""Strategies for exact numbers, and for margins placed against a threshold.

Hypothesis validates each new strategy, which costs more than a draw, so those in use are cached.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from operator import mul

from hypothesis import strategies as st

from margincheck.checks.strategies.thresholds import AROUND, margin_near
from margincheck.theory.arithmetic.algebraic import Exact

_MOST_VALUES_A_BYTE = 64  # so that each is about as likely as any other


@cache
def positive_rationals(largest: int = 12) -> st.SearchStrategy[Fraction]:
    return st.builds(Fraction, st.integers(1, largest), st.integers(1, largest))


@cache
def proper_fractions() -> st.SearchStrategy[Fraction]:
    """Rationals strictly between 0 and 1."""
    return positive_rationals().map(lambda odds: odds / (1 + odds))


@cache
def scales() -> st.SearchStrategy[Fraction]:
    """Draws 1, or now and then a power of ten at which an absolute tolerance would be wrong."""
    return st.sampled_from([Fraction(10) ** e for e in (0, 0, 0, 0, 0, 0, 1, -1, 4, -4, 9, -9)])


@cache
def vectors(length: int, largest: int = 5) -> st.SearchStrategy[tuple[Fraction, ...]]:
    return _whole_entries(length, -largest, largest)


def _whole_entries(length: int, least: int, most: int) -> st.SearchStrategy[tuple[Fraction, ...]]:
    """Hypothesis takes long over each choice that it makes, so a whole row is one choice of bytes.

    The byte 0, towards which it shrinks, stands for the entry that is nearest to 0.
    """
    values = [Fraction(x) for x in sorted(range(least, most + 1), key=lambda x: (abs(x), -x))]
    if len(values) > _MOST_VALUES_A_BYTE:
        return st.tuples(*[st.sampled_from(values)] * length)
    choices = st.binary(min_size=length, max_size=length)
    return choices.map(lambda row: tuple(values[byte % len(values)] for byte in row))


def margins(threshold2: Exact, nudges: Sequence[Fraction] = AROUND) -> st.SearchStrategy[Fraction]:
    """Rational margins on, just under and just over a threshold.

    Parameters
    ----------
    threshold2 : exact number
        The square of the threshold. If it is 0, any margin is drawn.
    nudges : sequence of Fraction
        Relative distances of γ from the threshold, such as `ON` or `AROUND`.

    Returns
    -------
    SearchStrategy
        Of Fractions.

    Examples
    --------
    >>> from hypothesis import find
    >>> from margincheck.checks.strategies import ON
    >>> find(margins(Fraction(4), ON), lambda gamma: True)
    Fraction(2, 1)
    """
    if threshold2 == 0:
        return st.builds(lambda a, b: a * b, positive_rationals(), scales())
    return st.sampled_from(nudges).map(lambda nudge: margin_near(threshold2, nudge))


@cache
def integers(low: int | None, high: int | None) -> st.SearchStrategy[int]:
    if low is not None and high is not None:
        return st.integers(low, max(low, high))
    distances = st.one_of(st.integers(0, 12), st.integers(0, 200), st.integers(0, 2000))
    if low is None and high is None:
        return st.builds(mul, distances, st.sampled_from([1, -1]))
    return distances.map(lambda distance: (high or 0) - distance if low is None else low + distance)


@cache
def reals(low: Fraction | int | None, high: Fraction | int | None) -> st.SearchStrategy[Fraction]:
    distances = st.builds(lambda a, b: a * b, positive_rationals(30), scales())
    if low is not None and high is not None:
        return distances.map(lambda odds: low + (high - low) * odds / (1 + odds))
    if low is not None:
        return distances.map(lambda distance: low + distance)
    if high is not None:
        return distances.map(lambda distance: high - distance)
    return st.builds(lambda a, sign: a * sign, distances, st.sampled_from([1, -1, 1, -1, 0]))


def signs() -> st.SearchStrategy[int]:
    return st.sampled_from([1, -1])


@cache
def rows(length: int, low: int | None, high: int | None) -> st.SearchStrategy[tuple[Fraction, ...]]:
    """Small entries within the bounds."""
    if low is not None and high is not None:
        entries = st.fractions(low, high, max_denominator=8)
        return st.lists(entries, min_size=length, max_size=length).map(tuple)
    least = low if low is not None else (6 if high is None else high) - 12
    return _whole_entries(length, least, least + 12)
