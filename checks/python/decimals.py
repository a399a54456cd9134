"""The number that a float in a claim was meant to be."""

from fractions import Fraction

from margincheck.checks.operations.exact_numbers import FromFloat
from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.data import inputs

# A computed float has so few digits, or lands on so simple a fraction, about once in 10,000.
_TYPED_DIGITS = 12
_SIMPLE_FRACTION = 10**10


def meant(value: float) -> Fraction | None:
    """Reads `0.1` as a tenth and `1/3` as a third. Returns None if the float is no such number."""
    if float(typed := f"{value:.{_TYPED_DIGITS}g}") == value:
        return Fraction(typed)
    simple = simplest_near(value, 2.0**-52)
    is_simple = abs(simple.numerator) * simple.denominator < _SIMPLE_FRACTION
    return simple if is_simple and float(simple) == value else None


def meant_constant(value: float | Fraction | str, name: str) -> Fraction:
    number = inputs.rational_number(value, name)
    if not inputs.rounding_unit(value):
        return number
    return meant(float(value)) or (FromFloat(number) if number else number)
