"""Strategies for exact numbers, and for margins placed against a threshold.

Hypothesis validates each new strategy, which costs more than a draw, so those in use are cached.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from hypothesis import strategies as st

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import simplest_between

# Relative distances from a threshold.
ON = (Fraction(0),)
UNDER = (-Fraction(1, 10**12), -Fraction(1, 10**4), -Fraction(1, 4))
OVER = (Fraction(1, 10**12), Fraction(1, 10**4), Fraction(1, 2))
AT_MOST = ON + UNDER
AROUND = ON + ON + UNDER + OVER


@cache
def positive_rationals(largest: int = 12) -> st.SearchStrategy[Fraction]:
    return st.builds(Fraction, st.integers(1, largest), st.integers(1, largest))


@cache
def proper_fractions() -> st.SearchStrategy[Fraction]:
    """Rationals strictly between 0 and 1."""
    return positive_rationals().map(lambda odds: odds / (1 + odds))


@cache
def scales() -> st.SearchStrategy[Fraction]:
    """Mostly 1, and otherwise a power of ten at which an absolute tolerance would be wrong."""
    return st.sampled_from([Fraction(10) ** e for e in (0, 0, 0, 0, 0, 0, 1, -1, 4, -4, 9, -9)])


@cache
def vectors(length: int, largest: int = 5) -> st.SearchStrategy[tuple[Fraction, ...]]:
    entries = st.integers(-largest, largest).map(Fraction)
    return st.lists(entries, min_size=length, max_size=length).map(tuple)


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
    >>> find(margins(Fraction(4), ON), lambda gamma: True)
    Fraction(2, 1)
    """
    if threshold2 == 0:
        return st.builds(lambda a, b: a * b, positive_rationals(), scales())
    return st.sampled_from(nudges).map(lambda nudge: margin_near(threshold2, nudge))


def margin_near(threshold2: Exact, nudge: Fraction) -> Fraction:
    """A simple rational near `(1 + nudge)·√threshold2`. None is on an irrational: go under."""
    threshold = algebraic.sqrt(threshold2)
    if isinstance(threshold, Fraction) and not nudge:
        return threshold
    nudge = nudge or -Fraction(1, 10**18)
    centre = algebraic.approximation(threshold, 128)
    return simplest_between(*sorted([centre * (1 + nudge), centre * (1 + nudge / 2)]))
