"""Interval arithmetic on many draws at once. Every rounding goes outwards.

The first axis of each array runs over the draws, and has length 1 for a value that is not random.
An interval holds its value wherever there is one, and is the whole line if nothing is known.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from margincheck.checks.operations.exact_numbers import Value
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data.inputs import nearest_float

EPSILON = 2.0**-52
TINY = 1e-307  # more than any loss to underflow
_LARGEST = float(np.finfo(float).max)
_WHOLE_UP_TO = 2.0**45  # below this, arithmetic on whole numbers is exact, with room to spare
_OF_A_FUNCTION = 64 * EPSILON  # NumPy's exp, log and power err by a few units in the last place


class Interval(NamedTuple):
    """An interval for each draw.

    If `is_whole`, both ends are whole numbers, which floats add and multiply exactly.
    """

    lower: Floats
    upper: Floats
    is_whole: bool = False

    @property
    def size(self) -> Floats:
        """The largest absolute value."""
        return np.maximum(-self.lower, self.upper)

    def map(self, rearranged: Callable[[Floats], Floats]) -> "Interval":
        """Applies a function that never falls, and has no rounding."""
        return Interval(rearranged(self.lower), rearranged(self.upper), self.is_whole)

    def lifted(self, ndim: int) -> "Interval":
        """Adds axes of length 1 at the end, so that a number broadcasts against an array."""
        return self.map(lambda end: end.reshape(end.shape + (1,) * (ndim - end.ndim)))


def unknown(shape: Sequence[int] = ()) -> Interval:
    return Interval(np.full((1, *shape), -np.inf), np.full((1, *shape), np.inf))


def of_exact(value: Value | Exacts) -> Interval:
    """Encloses an exact number, a bracket, or an array of exact numbers."""
    entries = np.array(value, dtype=object)[None]
    if all(isinstance(x, Fraction | int) and x.denominator == 1 for x in entries.flat):
        whole = np.vectorize(nearest_float, otypes=[float])(entries)
        return outward(whole, whole, is_whole=True)
    lower, upper = np.vectorize(_ends, otypes=[float, float])(entries)
    return Interval(lower, upper)


def _ends(value: Value) -> tuple[float, float]:
    if isinstance(value, Bracket):
        return _ends(value.lower)[0], _ends(value.upper)[1]
    if isinstance(value, algebraic.Algebraic):
        if not (ball := algebraic.accurate_ball(value)).is_finite():
            return -math.inf, math.inf
        with algebraic.at_precision(64):
            lower, upper = float(ball.lower()), float(ball.upper())
    elif isinstance(value, float):
        return value, value
    elif (lower := (upper := nearest_float(value))) == value:
        return lower, upper
    return math.nextafter(lower, -math.inf), math.nextafter(upper, math.inf)


def outward(
    lower: Floats,
    upper: Floats,
    *,
    error: Floats | float = 0.0,
    share: float = 2 * EPSILON,
    is_whole: bool = False,
) -> Interval:
    """Widens by an absolute `error` and by a `share` of each end. An end may be ∞ or NaN."""
    if is_whole and max(-np.min(lower), np.max(upper)) < _WHOLE_UP_TO:
        return Interval(np.rint(lower), np.rint(upper), True)
    lower, upper = np.minimum(lower, _LARGEST), np.maximum(upper, -_LARGEST)
    return Interval(
        np.fmax(lower - (np.abs(lower) * share + error), -np.inf),
        np.fmin(upper + (np.abs(upper) * share + error), np.inf),
    )


def not_negative(x: Interval) -> Interval:
    return x.map(lambda end: np.maximum(end, 0))


def hull(x: Interval, y: Interval) -> Interval:
    ends = np.minimum(x.lower, y.lower), np.maximum(x.upper, y.upper)
    return Interval(*ends, x.is_whole and y.is_whole)


def where(condition: np.ndarray | bool, x: Interval, y: Interval) -> Interval:
    ends = np.where(condition, x.lower, y.lower), np.where(condition, x.upper, y.upper)
    return Interval(*ends, x.is_whole and y.is_whole)


def add(x: Interval, y: Interval) -> Interval:
    return outward(x.lower + y.lower, x.upper + y.upper, is_whole=x.is_whole and y.is_whole)


def negative(x: Interval) -> Interval:
    return Interval(-x.upper, -x.lower, x.is_whole)


def subtract(x: Interval, y: Interval) -> Interval:
    return add(x, negative(y))


def multiply(x: Interval, y: Interval) -> Interval:
    corners = [a * b for a in x[:2] for b in y[:2]]
    ends = reduce(np.fmin, corners), reduce(np.fmax, corners)  # which pass over 0·∞
    found = outward(*ends, error=TINY, is_whole=x.is_whole and y.is_whole)
    if found.is_whole:
        return found
    # An allowance for underflow must not blur a sign that is certain.
    above, below, over, under = x.lower >= 0, x.upper <= 0, y.lower >= 0, y.upper <= 0
    is_zero = (above & below) | (over & under)
    return Interval(
        np.where(is_zero | (above & over) | (below & under), np.fmax(found.lower, 0), found.lower),
        np.where(is_zero | (above & under) | (below & over), np.fmin(found.upper, 0), found.upper),
    )


def reciprocal(x: Interval) -> Interval:
    lower = np.where((x.lower < 0) & (x.upper >= 0), -np.inf, 1 / x.upper)
    upper = np.where((x.lower <= 0) & (x.upper > 0), np.inf, 1 / x.lower)
    is_zero = (x.lower == 0) & (x.upper == 0)
    return where(is_zero, unknown(x.lower.shape[1:]), outward(lower, upper, error=TINY))


def divide(x: Interval, y: Interval) -> Interval:
    return multiply(x, reciprocal(y))


def absolute(x: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(x.lower, -x.upper), 0), x.size, x.is_whole)


def least(x: Interval, y: Interval) -> Interval:
    ends = np.minimum(x.lower, y.lower), np.minimum(x.upper, y.upper)
    return Interval(*ends, x.is_whole and y.is_whole)


def greatest(x: Interval, y: Interval) -> Interval:
    return negative(least(negative(x), negative(y)))


def floor(x: Interval) -> Interval:
    return Interval(np.floor(x.lower), np.floor(x.upper), True)


def ceiling(x: Interval) -> Interval:
    return negative(floor(negative(x)))


def remainder(x: Interval, y: Interval) -> Interval:
    if x.is_whole and y.is_whole and (y.lower == y.upper).all() and y.lower.all():
        # Only here is an exact multiple known to be one.
        quotient = x.map(lambda end: np.floor_divide(end, np.abs(y.lower)))
        if (y.lower > 0).all() and x.size.max() < _WHOLE_UP_TO:
            return _within(subtract(x, multiply(y, quotient)), y)
    return _within(subtract(x, multiply(y, floor(divide(x, y)))), y)


def _within(x: Interval, divisor: Interval) -> Interval:
    """A remainder lies between 0 and its divisor."""
    lower = np.maximum(x.lower, np.minimum(divisor.lower, 0))
    return Interval(lower, np.minimum(x.upper, np.maximum(divisor.upper, 0)), x.is_whole)


def rising(
    function: Callable[[Floats], Floats], x: Interval, *, is_whole: bool = False
) -> Interval:
    ends = function(x.lower), function(x.upper)
    return outward(*ends, error=TINY, share=_OF_A_FUNCTION, is_whole=is_whole)


def wave(function: Callable[[Floats], Floats], x: Interval) -> Interval:
    """Encloses a function such as sin, which lies between −1 and 1, as its slope does."""
    start = function(np.nan_to_num(x.lower))
    found = outward(start, start, error=(x.upper - x.lower) * (1 + EPSILON) + _OF_A_FUNCTION)
    return found.map(lambda end: np.clip(end, -1, 1))


def exponential(x: Interval) -> Interval:
    return not_negative(rising(np.exp, x))


def logarithm(x: Interval) -> Interval:
    return where(x.upper > 0, rising(np.log, not_negative(x)), unknown(x.lower.shape[1:]))


def binary_logarithm(x: Interval) -> Interval:
    return divide(logarithm(x), logarithm(of_exact(2)))


def square_root(x: Interval) -> Interval:
    found = not_negative(outward(*not_negative(x).map(np.sqrt)[:2]))
    return where(x.upper >= 0, found, unknown(x.lower.shape[1:]))


def power(x: Interval, exponent: Interval) -> Interval:
    fixed = float(exponent.lower.flat[0])
    is_fixed = (exponent.lower == fixed).all() and (exponent.upper == fixed).all()
    if is_fixed and fixed == 0.5:
        return square_root(x)
    if is_fixed and fixed.is_integer():
        base = x if fixed % 2 else absolute(x)
        found = rising(lambda end: end ** abs(fixed), base, is_whole=x.is_whole)
        found = found if fixed % 2 else not_negative(found)
        return reciprocal(found) if fixed < 0 else found
    found = exponential(multiply(exponent, logarithm(x)))
    # A negative number has a power only where the exponent is whole.
    may_be_whole = np.floor(exponent.upper) >= exponent.lower
    return where((x.lower < 0) & may_be_whole, unknown(found.lower.shape[1:]), found)


def total(x: Interval) -> Interval:
    """The sum over all the axes but the first."""
    ends = [end.reshape(len(end), -1) for end in x[:2]]
    lower, upper = (end.sum(axis=1) for end in ends)
    below, above = (np.abs(end).sum(axis=1) for end in ends)
    if x.is_whole and max(below.max(), above.max()) < _WHOLE_UP_TO:
        return Interval(lower, upper, True)
    share = ends[0].shape[1] * EPSILON
    return outward(lower - share * below, upper + share * above)


def product(x: Interval) -> Interval:
    """Multiplies the entries of each draw, by halves."""
    x = x.map(lambda end: end.reshape(len(end), -1))
    while x.lower.shape[1] > 1:
        padded = x.map(lambda end: np.c_[end, np.ones((len(end), end.shape[1] % 2))])
        x = multiply(padded.map(lambda end: end[:, ::2]), padded.map(lambda end: end[:, 1::2]))
    return x.map(lambda end: end[:, 0])


def sum_of_squares(x: Interval) -> Interval:
    squares = absolute(x).map(np.square)
    found = total(Interval(np.minimum(squares.lower, _LARGEST), *squares[1:]))
    if found.is_whole:
        return found
    return not_negative(outward(*found[:2], error=TINY * math.prod(x.lower.shape[1:])))


def norm(x: Interval) -> Interval:
    return square_root(sum_of_squares(x))


def p_norm(x: Interval, p: Interval) -> Interval:
    if (p.lower >= _LARGEST / 2).all() and np.isinf(p.upper).all():
        largest = absolute(x).map(partial(np.max, axis=1))
        return outward(largest.lower, largest.upper)  # which covers a finite p that is so large
    return power(total(power(absolute(x), p.lifted(2))), reciprocal(p))
