import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from margincheck.checks import strategies
from margincheck.theory import Undecided
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import root, sqrt
from margincheck.theory.data import inputs

positive = st.fractions(Fraction(1, 9), 20, max_denominator=9)


@given(positive, positive)
def test_identities_are_ties(a, b):
    assert (sqrt(a) + sqrt(b)) ** 2 == a + b + 2 * sqrt(a * b)
    assert sqrt(a) / sqrt(b) == sqrt(a / b)
    assert (sqrt(a) - sqrt(b) > 0) == (a > b)


@pytest.mark.parametrize("exponent", [0, 1, 2, 7, 30, 3000])
def test_a_power_of_a_root_ties_with_its_closed_form(exponent):
    whole, rest = divmod(exponent, 3)
    assert root(Fraction(5, 7), 3) ** exponent == Fraction(5, 7) ** whole * root(
        Fraction(5, 7) ** rest, 3
    )


def test_a_difference_far_below_any_float_is_seen():
    assert sqrt(Fraction(10**200 + 1)) > 10**100
    assert math.floor(sqrt(Fraction(10**200 - 1))) == 10**100 - 1
    assert math.ceil(sqrt(Fraction(2)) * sqrt(Fraction(8))) == 4


def test_a_transcendental_tie_is_undecided_and_not_guessed():
    pi = inputs.exact_number(sympy.pi)
    assert 3 < pi < Fraction(22, 7)
    with pytest.raises(Undecided):
        assert pi + 1 == 1 + pi


@given(strategies.covariances(max_size=3))
def test_eigenvalues_are_sympys(matrix):
    roots = sympy.Matrix(matrix).charpoly().real_roots()[::-1]
    assert list(map(float, rational.eigenvalues(matrix))) == pytest.approx(
        list(map(float, roots)), rel=1e-12
    )


@given(st.fractions(-5, 5, max_denominator=40), st.fractions(0, 1, max_denominator=40))
def test_the_simplest_rational_has_the_least_denominator(lower, width):
    found = rational.simplest_between(lower, lower + width)
    assert lower <= found <= lower + width
    assert all(math.ceil(lower * q) > (lower + width) * q for q in range(1, found.denominator))
