"""The balls of a matrix function hold its true value, which is known by construction."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat

from margincheck.theory.arithmetic import algebraic, rational, spectral_balls

NORMAL = np.array([Fraction(1), Fraction(2), Fraction(-3), Fraction(5)])
MIRROR = np.eye(4, dtype=int) - 2 * np.outer(NORMAL, NORMAL) / (NORMAL @ NORMAL)


def with_eigenvalues(values):
    mirror = arb_mat(rational.to_flint(MIRROR))
    return (
        mirror * arb_mat([[x * (i == j) for j in range(4)] for i, x in enumerate(values)]) * mirror
    )


@pytest.mark.parametrize("bits", [64, 256])
@pytest.mark.parametrize("values", [(9, 4, 2, 1), (5, 5, 5, 1), (10**9, 3, 3, 1), (7, 2, 0, 0)])
@pytest.mark.parametrize("exponent", [0.5, 1.5, -0.5, None])
def test_the_truth_lies_within_narrow_balls(values, exponent, bits):
    function = arb.log if exponent is None else lambda x: x if x == 0 else x**exponent
    with algebraic.at_precision(1024):
        matrix = with_eigenvalues(values)
        truth = with_eigenvalues([function(arb(x)) for x in values])
    with algebraic.at_precision(bits):
        parts = spectral_balls.decomposed(matrix)
        found = (
            spectral_balls.power(matrix, arb(exponent))
            if exponent
            else spectral_balls.logarithm(matrix)
        )
        assert all(parts.eigenvalue(i).contains(value) for i, value in enumerate(values))
    if 0 in values and (exponent or -1) < 0:
        assert not found[0, 0].is_finite()
    else:
        assert found.contains(truth)
        assert found[0, 0].rad() < 2.0 ** (-bits / 7) * (1 + abs(truth[0, 0]))
