"""Exact arithmetic on a formula's values: exact numbers, ±∞ and certified brackets."""

import math
import numbers
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from operator import add, mul
from typing import Any, TypeAlias

from flint import arb, fmpq_poly

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.data import inputs
from margincheck.theory.errors import TooClose, Undecided

# The only floats are the two infinities.
Value: TypeAlias = Fraction | Algebraic | Bracket | float
End: TypeAlias = Fraction | Algebraic | float  # of a bracket; a value that is known exactly
_Length: TypeAlias = Callable[[list[Fraction]], int]
MAX_BITS = 100_000  # of a power that is written out
MAX_WRITTEN_BITS = 400_000  # of a sum or a product; Python takes quadratic time to reduce one
_MOST_BITS_FOR_A_TIE = 10**7  # of all the terms, which FLINT then joins
_MAX_ROOT = 24
# A computed float is taken to be right to this share of its size: about half of its digits.
_FLOAT_ERROR = Fraction(1, 10**9)
_SINGLE_ERROR = Fraction(1, 10**4)
_MOST_DIGITS_SHOWN = 4000
_GAP_BITS, _LONG_BITS = 128, 8192


class Undefined(ArithmeticError):
    """Raised by a quantity that has no value on a case, which is then no counterexample.

    Parameters
    ----------
    *args
        Why it has none.

    Examples
    --------
    >>> str(Undefined("the inverse of a singular matrix"))
    'the inverse of a singular matrix'
    """


class FromFloat(Fraction):
    """The value of a float that is no short decimal and no simple fraction, as `math.pi` is."""


def as_value(returned: object, name: str) -> Value:
    """What a quantity returned, as a value."""
    if isinstance(returned, Bracket):
        lower, upper = as_value(returned.lower, name), as_value(returned.upper, name)
        if order(lower, upper) > 0:
            raise AssertionError(f"the certificates of {name} contradict each other: {returned}")
        return lower if order(lower, upper) == 0 else Bracket(lower, upper)
    if not isinstance(returned, Fraction | Algebraic) and returned in (math.inf, -math.inf):
        return float(returned)
    if isinstance(returned, numbers.Real) and not isinstance(returned, numbers.Rational):
        return within_rounding(returned, name)
    return inputs.exact_number(returned, name)


def within_rounding(returned: Any, name: str) -> Value:
    """A number that passed through floats, as the range that rounding leaves open."""
    if returned != returned:
        raise Undefined(f"{name} is NaN")
    if isinstance(returned, numbers.Integral | Bracket) or returned in (math.inf, -math.inf):
        return as_value(returned, name)
    value = algebraic.approximation(inputs.exact_number(returned, name), 128)
    error = _SINGLE_ERROR if inputs.rounding_unit(returned) > _FLOAT_ERROR else _FLOAT_ERROR
    return as_value(Bracket(value - abs(value) * error, value + abs(value) * error), name)


def whole_number(value: Value, least: int | None = 0, what: str = "an index that") -> int:
    if isinstance(value, Bracket):
        raise Undecided("a whole number is only known to within a bracket")
    value = value.simplified() if isinstance(value, Algebraic) else value
    if isinstance(value, Fraction) and value.denominator == 1 and (least is None or value >= least):
        return int(value)
    if least is None:
        raise Undefined(f"{what} is not a whole number")
    raise Undefined(f"{what} is not a whole number from {least}")


def total(terms: list[Value]) -> Value:
    infinities = {term for term in terms if isinstance(term, float)}
    if len(infinities) > 1:
        raise Undefined("∞ − ∞")
    return infinities.pop() if infinities else _folded(add, terms, _denominator_bits)


def product(factors: list[Value]) -> Value:
    if not any(isinstance(factor, float) for factor in factors):
        return _folded(mul, factors, _all_bits)
    sign = math.prod(order(factor, Fraction(0)) for factor in factors)
    if sign == 0:
        raise Undefined("0·∞")
    return sign * math.inf


def _folded(operation: Callable[..., Value], values: list[Value], length: _Length) -> Value:
    """Fractions whose result may be very long are joined as balls, and exactly only for a tie."""
    fractions = [each for each in values if isinstance(each, Fraction)]
    if (bits := length(fractions)) <= MAX_WRITTEN_BITS:
        return algebraic.folded(operation, values)

    def annihilator() -> fmpq_poly:
        if bits <= _MOST_BITS_FOR_A_TIE:
            exact = algebraic.folded(operation, map(algebraic.to_fmpq, fractions))
            if exact.height_bits() <= MAX_WRITTEN_BITS:
                return fmpq_poly([-exact, 1])
        raise TooClose("a tie of very long fractions cannot be decided")

    joined = Algebraic(
        lambda: algebraic.folded(operation, map(algebraic.ball, fractions)), annihilator
    )
    others = (each for each in values if not isinstance(each, Fraction))
    return algebraic.folded(operation, [*others, joined])


def _denominator_bits(terms: list[Fraction]) -> int:
    return sum(map(int.bit_length, {each.denominator for each in terms}))


def _all_bits(factors: list[Fraction]) -> int:
    return sum(map(bits_of, factors)) if all(factors) else 0


def power(base: Value, exponent: Value) -> Value:
    if isinstance(base, Bracket) or isinstance(exponent, Bracket):
        return _power_of_brackets(Bracket.of(base), Bracket.of(exponent))
    if isinstance(exponent, float):
        raise Undefined("an infinite exponent")
    if not isinstance(base, float) and exponent < 0 and base == 0:
        raise Undefined("division by zero")
    if isinstance(exponent, Algebraic):
        if base >= 0:
            with suppress(TooClose):
                exponent = exponent.simplified()
        else:
            # A negative base has no power unless the exponent is whole, so that must be decided.
            exponent = exponent.simplified()
    whole = int(exponent) if isinstance(exponent, Fraction) and exponent.denominator == 1 else None
    if whole is None and base < 0:
        raise Undefined("a root of a negative number")
    if isinstance(base, float):
        limit = base ** (float(exponent) if whole is None else whole)
        return limit if math.isinf(limit) else Fraction(limit)
    if isinstance(base, Fraction) and base in (0, 1) and exponent != 0:
        return base
    is_short = isinstance(exponent, Fraction) and not is_too_long(base, exponent)
    if whole is not None and is_short:
        return base**whole
    if base == 0:
        return Fraction(0)
    if is_short and isinstance(exponent, Fraction) and exponent.denominator <= _MAX_ROOT:
        radical = algebraic.root(base, exponent.denominator)
        return radical if exponent.numerator == 1 else radical**exponent.numerator
    return algebraic.from_balls(lambda: algebraic.ball(base) ** algebraic.ball(exponent))


def is_too_long(base: Value, exponent: Exact | int) -> bool:
    """Whether a power has too many digits to write out, so that only balls can hold it."""
    most = MAX_BITS if abs(exponent) > 2 else MAX_WRITTEN_BITS
    return bool(abs(exponent) * bits_of(base) > most and abs(exponent) > 1)


def logarithm(value: Value, *, binary: bool = False) -> Value:
    if order(value, Fraction(0)) <= 0:
        raise Undefined("the logarithm of a number that is not positive")
    log = algebraic.log2 if binary else algebraic.log
    return monotone(lambda x: x if isinstance(x, float) else log(x), value)


def exponential(value: Value) -> Value:
    at_infinity: dict[float, End] = {math.inf: math.inf, -math.inf: Fraction(0)}
    return monotone(lambda x: at_infinity[x] if isinstance(x, float) else algebraic.exp(x), value)


def remainder(value: Value, divisor: Value) -> Value:
    """The remainder has the divisor's sign, as in Python."""
    whole = floor(product([value, power(divisor, Fraction(-1))]))
    return total([value, product([Fraction(-1), divisor, whole])])


def least(*values: Value) -> Value:
    return monotone(lambda *xs: _extreme(min, xs), *values)


def greatest(*values: Value) -> Value:
    return monotone(lambda *xs: _extreme(max, xs), *values)


def _extreme(choose: Callable[..., End], values: Sequence[End]) -> End:
    """The `min` or `max`. Of values too close to order, it is known through their balls."""
    try:
        return choose(values, key=BY_SIZE)
    except TooClose:
        if infinite := [x for x in values if isinstance(x, float)]:
            finite = _extreme(choose, [x for x in values if not isinstance(x, float)])
            return choose([finite, *infinite], key=BY_SIZE)
    joined = getattr(arb, choose.__name__)
    too_close = [x for x in values if not isinstance(x, float)]
    return algebraic.from_balls(lambda: reduce(joined, map(algebraic.ball, too_close)))


def floor(value: Value) -> Value:
    return monotone(partial(_rounded, math.floor), value)


def ceiling(value: Value) -> Value:
    return monotone(partial(_rounded, math.ceil), value)


def _power_of_brackets(base: Bracket, exponent: Bracket) -> Value:
    """Away from a base of 0 a power is monotone in each operand, so its corners enclose it."""
    if isinstance(exponent.lower, float) or isinstance(exponent.upper, float):
        raise TooClose("an exponent has no known bound")
    is_whole = exponent.lower is exponent.upper and exponent.lower == math.floor(exponent.lower)
    near_zero = order(base.lower, Fraction(0)) <= 0 <= order(base.upper, Fraction(0))
    if near_zero and (exponent.lower <= 0 or (base.lower < 0 and not is_whole)):
        raise TooClose("a bracket is too wide to decide whether a power is defined")
    bases = [base.lower, base.upper]
    if near_zero:
        bases.append(Fraction(0))
    corners = [power(b, e) for b in bases for e in (exponent.lower, exponent.upper)]
    return as_value(Bracket(min(corners, key=BY_SIZE), max(corners, key=BY_SIZE)), "a power")


def monotone(function: Callable[..., Value], *values: Value) -> Value:
    """A non-decreasing function, applied to each end where a value is a bracket."""
    if not any(isinstance(value, Bracket) for value in values):
        return function(*values)
    lowers, uppers = zip(*((b.lower, b.upper) for b in map(Bracket.of, values)), strict=True)
    return as_value(Bracket(function(*lowers), function(*uppers)), "a bracket")


def _rounded(direction: Callable[[Exact], int], value: End) -> Value:
    return value if isinstance(value, float) else Fraction(direction(value))


def absolute(value: Value) -> Value:
    if isinstance(value, Bracket) and 0 in possible_orders(value, Fraction(0)):
        return Bracket(Fraction(0), max(-value.lower, value.upper, key=BY_SIZE))
    if isinstance(value, Algebraic):
        return greatest(value, -value)
    return product([Fraction(-1), value]) if order(value, Fraction(0)) < 0 else value


def order(left: Value, right: Value) -> int:
    """-1, 0 or 1, as `left` is below, at or above `right`."""
    signs = possible_orders(left, right)
    if len(signs) > 1:
        raise TooClose("a bracket is too wide to decide a comparison")
    return signs[0]


BY_SIZE = cmp_to_key(order)
# For each relation, the values of `order` that meet it.
SATISFIED_BY = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


def possible_orders(left: Value, right: Value) -> range:
    if isinstance(left, Bracket) or isinstance(right, Bracket):
        a, b = Bracket.of(left), Bracket.of(right)
        return range(order(a.lower, b.upper), order(a.upper, b.lower) + 1)
    if isinstance(left, float) or isinstance(right, float):
        # Beside an infinity, any finite number compares as 0 does.
        one, other = (x if isinstance(x, float) else 0 for x in (left, right))
        sign = (one > other) - (one < other)
    elif isinstance(left, Algebraic) or isinstance(right, Algebraic):
        sign = algebraic.compare(left, right)
    else:
        sign = (left > right) - (left < right)
    return range(sign, sign + 1)


def relative_gap(left: Value, right: Value) -> float:
    """|left − right| / (|left| + |right|), from 0 to 1."""
    a, b = (Bracket.of(x).upper for x in (left, right))
    if isinstance(a, float) or isinstance(b, float):
        return float(order(left, right) != 0)
    if isinstance(a, Algebraic) or isinstance(b, Algebraic) or bits_of(a) + bits_of(b) > _LONG_BITS:
        # Their exponents may be past all that a float can hold, and long fractions divide slowly.
        with algebraic.at_precision(_GAP_BITS):
            a, b = (algebraic.accurate_ball(x, _GAP_BITS // 4).mid() for x in (a, b))
            gap = float((abs(a - b) / (abs(a) + abs(b))).mid())
        return gap if gap == gap else 0.0
    return float(abs(a - b) / (abs(a) + abs(b))) if a != b else 0.0


def share(part: Exact, whole: Exact) -> float:
    """|part| / whole to a few digits, and 0 where balls of the least precision show no size."""
    with algebraic.at_precision(algebraic.PRECISIONS[0]):
        ratio = abs(algebraic.ball(part) / algebraic.ball(whole))
        return min(float(ratio), 1.0) if ratio > 0 else 0.0


def describe(value: Value, *, in_floats: bool = False) -> str:
    """Writes a value exactly, or else as a decimal that ends in "..."."""
    if isinstance(value, Bracket) and in_floats:
        return f"{inputs.nearest_float(value.lower / 2 + value.upper / 2):.15g}..."
    if isinstance(value, Bracket):
        return f"between {describe(value.lower)} and {describe(value.upper)}"
    if isinstance(value, Algebraic) and value.square is None:
        try:
            value = value.simplified()
        except Undecided:
            return str(value)
    if isinstance(value, float) or len(text := inputs.as_text(value)) <= _MOST_DIGITS_SHOWN:
        return str(value) if isinstance(value, float) else text
    return f"{algebraic.ball(value).mid().str(15, radius=False)}..."


def bits_of(value: object) -> int:
    """The length of a fraction. Any other number counts as a short one."""
    if isinstance(value, Fraction):
        return max(value.numerator.bit_length(), value.denominator.bit_length())
    return 64
