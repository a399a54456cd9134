"""Margins that lie on a threshold, or just beside it."""

from fractions import Fraction

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import simplest_between

# Relative distances from a threshold.
ON = (Fraction(0),)
UNDER = (-Fraction(1, 10**12), -Fraction(1, 10**4), -Fraction(1, 4))
OVER = (Fraction(1, 10**12), Fraction(1, 10**4), Fraction(1, 2))
AT_MOST = ON + UNDER
AROUND = ON + ON + UNDER + OVER


def margin_near(threshold2: Exact, nudge: Fraction) -> Fraction:
    """A simple rational near `(1 + nudge)·√threshold2`. None is on an irrational: go under."""
    threshold = algebraic.sqrt(threshold2)
    if isinstance(threshold, Fraction) and not nudge:
        return threshold
    nudge = nudge or -Fraction(1, 10**18)
    centre = algebraic.approximation(threshold, 128)
    return simplest_between(*sorted([centre * (1 + nudge), centre * (1 + nudge / 2)]))
