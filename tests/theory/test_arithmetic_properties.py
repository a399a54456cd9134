"""The plugin runs each property below on the cases of the self-test that it is listed with."""

import math
from fractions import Fraction

import sympy

from margincheck.checks import Claim, catalogue
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.bracket import Bracket


def simplest_has_least_denominator(a: Fraction, b: Fraction) -> bool:
    lower, upper = sorted([a - 1, b / 7 + a - 1])
    found = rational.simplest_between(lower, upper)
    least = next(q for q in range(1, 10**6) if math.ceil(lower * q) <= upper * q)
    close = abs(rational.simplest_near(a, 0.01) - a) <= a / 99
    nearest_zero = rational.simplest_between(-a - b - 2, -a) == -math.ceil(a)
    return lower <= found <= upper and found.denominator == least and close and nearest_zero


def brackets_are_the_ranges(a: Fraction, b: Fraction) -> bool:
    found = Bracket(a - 2, a) * Bracket(-1, b) + Bracket(-a, b)
    corners = [x * y + z for x in (a - 2, a) for y in (Fraction(-1), b) for z in (-a, b)]
    middle = math.isclose(float(Bracket(a, a + 2 * b)), a + b)
    return middle and (found.lower, found.upper) == (min(corners), max(corners))


_FORMULAS = [
    lambda x, y: x + y,
    lambda x, y: 1 - x * y,
    lambda x, y: abs(x - 3 * y),
    lambda x, y: -x / y,
    lambda x, y: 2 / (x + 1) + y**3,
    lambda x, y: x**4 * y**-2,
]


def values_are_sympys(a: Fraction, b: Fraction) -> bool:
    for formula in _FORMULAS:
        ours = formula(algebraic.sqrt(a), algebraic.root(b, 3))
        theirs = formula(sympy.sqrt(sympy.Rational(a)), sympy.cbrt(sympy.Rational(b)))
        near = Fraction(str(theirs.evalf(60)))
        step = (1 + abs(near)) / 10**50
        if not near - step < ours < near + step or not math.isclose(
            float(ours), near, rel_tol=1e-15
        ):
            return False
        if (math.floor(ours), math.ceil(ours)) != (sympy.floor(theirs), sympy.ceiling(theirs)):
            return False
    return True


PROPERTIES = [
    Claim(each.__name__, over=catalogue()[id].over, given=catalogue()[id].given, then=each)
    for id, properties in [
        (
            "exact-reals-agree",
            [values_are_sympys, simplest_has_least_denominator, brackets_are_the_ranges],
        ),
    ]
    for each in properties
]
