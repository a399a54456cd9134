"""The number that a float in a claim was meant to be."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.data import inputs

# A computed float has so few digits, or lands on so simple a fraction, about once in 10,000.
_TYPED_DIGITS = 12
_SIMPLE_FRACTION = 10**10


class FromFloat(Fraction):
    """The value of a float that is no short decimal and no simple fraction, as `math.pi` is."""


def meant(value: float) -> Fraction | None:
    """`0.1` is a tenth and `1/3` a third. None for a float that rounding has left its mark on."""
    if float(typed := f"{value:.{_TYPED_DIGITS}g}") == value:
        return Fraction(typed)
    simple = simplest_near(value, 2.0**-52)
    is_simple = abs(simple.numerator) * simple.denominator < _SIMPLE_FRACTION
    return simple if is_simple and float(simple) == value else None


def meant_constant(value: Any, name: str) -> Fraction:
    number = inputs.rational_number(value, name)
    if not inputs.rounding_unit(value):
        return number
    return meant(float(value)) or (FromFloat(number) if number else number)


def meant_numbers(formula: Any) -> Any:
    """With rationals for the floats that stand for one. The others stay floats."""

    def rational(node: Any) -> Any:
        if not node.is_Float or not math.isfinite(node):
            return node
        number = meant(float(node))
        # A SymPy float may hold more digits than Python's.
        agrees = number is not None and sympy.Rational(node) == sympy.Rational(float(node))
        return sympy.Rational(number) if agrees else node

    return rewritten(formula, rational)


def rewritten(formula: Any, change: Callable[[Any], Any]) -> Any:
    """With `change` applied to each node, leaves first. Unlike `xreplace`, it evaluates nothing."""
    parts = [rewritten(part, change) for part in formula.args]
    if any(new is not old for new, old in zip(parts, formula.args, strict=True)):
        formula = formula.func(*parts, evaluate=False)
    return change(formula)
