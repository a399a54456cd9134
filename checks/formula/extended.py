"""Exact arithmetic on a formula's values: exact numbers, ±∞ and certified brackets."""

import math
import numbers
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any, TypeAlias

from margincheck.checks.model.quantity import Undefined
from margincheck.theory import algebraic, inputs
from margincheck.theory.algebraic import Algebraic
from margincheck.theory.bracket import Bracket
from margincheck.theory.errors import Undecided

# The only floats are the two infinities.
Value: TypeAlias = Fraction | Algebraic | Bracket | float
MAX_BITS = 100_000
_MAX_ROOT = 24


class TooLarge(Undecided):
    """A power would have more digits than can usefully be computed."""


def as_value(returned: Any, name: str) -> Value:
    """What a quantity returned, as a value. A finite float is refused, since it is not exact."""
    if isinstance(returned, Bracket):
        lower, upper = as_value(returned.lower, name), as_value(returned.upper, name)
        if order(lower, upper) > 0:
            raise AssertionError(f"the certificates of {name} contradict each other: {returned}")
        return lower if order(lower, upper) == 0 else Bracket(lower, upper)
    if not isinstance(returned, Fraction | Algebraic) and returned in (math.inf, -math.inf):
        return float(returned)
    if isinstance(returned, numbers.Real) and not isinstance(returned, numbers.Rational):
        raise TypeError(f"`exact` of {name} returned the float {returned}; return a Fraction")
    return inputs.exact_number(returned, name)


def total(terms: list[Value]) -> Value:
    infinities = {term for term in terms if isinstance(term, float)}
    if len(infinities) > 1:
        raise Undefined("∞ − ∞")
    return infinities.pop() if infinities else reduce(add, terms)


def product(factors: list[Value]) -> Value:
    if not any(isinstance(factor, float) for factor in factors):
        return reduce(mul, factors)
    sign = math.prod(order(factor, Fraction(0)) for factor in factors)
    if sign == 0:
        raise Undefined("0·∞")
    return sign * math.inf


def power(base: Any, exponent: Any) -> Value:
    if isinstance(base, Bracket) or isinstance(exponent, Bracket):
        raise Undecided("a power of a value that is only bracketed")
    if isinstance(exponent, float):
        raise Undefined("an infinite exponent")
    if not isinstance(base, float) and exponent < 0 and base == 0:
        raise Undefined("division by zero")
    if isinstance(exponent, Algebraic):
        exponent = exponent.simplified()
    whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if not whole and base < 0:
        raise Undefined("a root of a negative number")
    if isinstance(base, float):
        limit = base ** (int(exponent) if whole else float(exponent))
        return limit if math.isinf(limit) else Fraction(limit)
    if isinstance(base, Fraction) and base in (0, 1) and exponent != 0:
        return base
    if abs(exponent) * _bits(base) > MAX_BITS and abs(exponent) > 2:
        raise TooLarge(f"a power with more than {MAX_BITS} binary digits")
    if whole:
        return base ** int(exponent)
    if base == 0:
        return Fraction(0)
    if isinstance(exponent, Fraction) and exponent.denominator <= _MAX_ROOT:
        radical = algebraic.root(base, exponent.denominator)
        return radical if exponent.numerator == 1 else radical**exponent.numerator
    return algebraic.from_balls(lambda: algebraic.ball(base) ** algebraic.ball(exponent))


def monotone(function: Callable[..., Any], *values: Value) -> Value:
    """A non-decreasing function, applied to each end where a value is a bracket."""
    if not any(isinstance(value, Bracket) for value in values):
        return function(*values)
    lowers, uppers = zip(*((b.lower, b.upper) for b in map(Bracket.of, values)), strict=True)
    return as_value(Bracket(function(*lowers), function(*uppers)), "a bracket")


def rounded(direction: Callable[[Any], int], value: Any) -> Value:
    return value if isinstance(value, float) else Fraction(direction(value))


def absolute(value: Any) -> Value:
    return product([Fraction(-1), value]) if order(value, Fraction(0)) < 0 else value


def order(left: Any, right: Any) -> int:
    """-1, 0 or 1, as `left` is below, at or above `right`."""
    signs = possible_orders(left, right)
    if len(signs) > 1:
        raise Undecided("a bracket is too wide to decide a comparison")
    return signs[0]


def possible_orders(left: Any, right: Any) -> range:
    if isinstance(left, Bracket) or isinstance(right, Bracket):
        a, b = Bracket.of(left), Bracket.of(right)
        return range(order(a.lower, b.upper), order(a.upper, b.lower) + 1)
    if isinstance(left, float) or isinstance(right, float):
        left, right = (x if isinstance(x, float) else 0 for x in (left, right))
    elif isinstance(left, Algebraic) or isinstance(right, Algebraic):
        left, right = algebraic.compare(left, right), 0
    sign = (left > right) - (left < right)
    return range(sign, sign + 1)


def relative_gap(left: Value, right: Value) -> float:
    """|left − right| / (|left| + |right|), from 0 to 1."""
    if isinstance(left, float) or isinstance(right, float):
        return float(order(left, right) != 0)
    a, b = (algebraic.approximation(Bracket.of(x).upper, 96) for x in (left, right))
    return float(abs(a - b) / (abs(a) + abs(b))) if a != b else 0.0


def describe(value: Value) -> str:
    if isinstance(value, Bracket):
        return f"between {describe(value.lower)} and {describe(value.upper)}"
    if isinstance(value, Algebraic) and value.square is None:
        try:
            return str(value.simplified())
        except Undecided:
            pass
    return str(value)


def _bits(value: Any) -> int:
    if isinstance(value, Fraction):
        return max(value.numerator.bit_length(), value.denominator.bit_length())
    return 64
