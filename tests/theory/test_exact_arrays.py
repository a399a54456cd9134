"""Linear algebra on irrational entries, against SciPy; and long sequences, against plain ones."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from margincheck.theory.arithmetic import algebraic, arrays, rational
from margincheck.theory.arithmetic.rational import with_gram_scaled
from margincheck.theory.arithmetic.runs import Runs, from_runs

ROOT = algebraic.sqrt(Fraction(2))


def floats(exact):
    return np.vectorize(float, otypes=[float])(exact)


def definite(kind, size):
    whole = np.random.default_rng(size).integers(-3, 4, (size, size))
    matrix = arrays.array([[Fraction(int(x), 8) for x in row] for row in whole @ whole.T])
    matrix = matrix + arrays.identity(size)
    if kind == "diagonal":
        matrix = arrays.diagonal(matrix.diagonal())
    return matrix if kind == "rational" else matrix * ROOT


@pytest.mark.parametrize("kind", ["rational", "irrational", "diagonal"])
@pytest.mark.parametrize("size", [2, 3, 7])
def test_each_operation_is_scipys(kind, size):
    exact = definite(kind, size)
    matrix, wide = floats(exact), exact[:-1]
    pairs = [
        (arrays.determinant(exact), linalg.det(matrix)),
        (arrays.total(exact), matrix.sum()),
        (arrays.eigenvalues(exact), linalg.eigvalsh(matrix)[::-1]),
        (arrays.exponential(exact), linalg.expm(matrix)),
        (arrays.logarithm(exact), linalg.logm(matrix)),
        (
            arrays.real_power(exact, Fraction(1, 2), lambda x, _: algebraic.sqrt(x)),
            linalg.sqrtm(matrix),
        ),
        (arrays.product(wide, exact[0]), matrix[:-1] @ matrix[0]),
        (arrays.product(exact[0], wide.T), matrix[0] @ matrix[:-1].T),
        (arrays.gram(wide.T), matrix[:-1] @ matrix[:-1].T),
        *((arrays.whole_power(exact, p), np.linalg.matrix_power(matrix, p)) for p in range(-2, 6)),
    ]
    for found, expected in pairs:
        assert floats(found) == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert (arrays.rank(wide), arrays.is_symmetric(exact)) == (size - 1, True)
    assert (arrays.is_semidefinite(exact), arrays.is_semidefinite(-exact)) == (True, False)


@pytest.mark.parametrize("unit", [Fraction(1), ROOT])
def test_a_matrix_that_is_not_symmetric_counts_by_its_symmetric_part(unit):
    matrix = arrays.array([[1, 4], [0, 1]]) * unit
    assert (arrays.is_symmetric(matrix), arrays.is_semidefinite(matrix)) == (False, False)
    assert floats(arrays.eigenvalues(matrix)) == pytest.approx([3 * float(unit), -float(unit)])


@pytest.mark.parametrize("size", [3, 6, 7, 9])
def test_ties_are_settled_where_the_entries_allow(size):
    ones = arrays.zeros((size, size)) + 1
    assert arrays.eigenvalues(ones) == [size, *[0] * (size - 1)]
    singular = arrays.diagonal([ROOT, *[Fraction(0)] * (size - 1)])
    assert arrays.is_semidefinite(singular)
    with pytest.raises(ZeroDivisionError):
        arrays.inverse(singular)
    if size <= 6:
        assert arrays.product(ones * ROOT, ones * ROOT)[0, 1] == 2 * size


@pytest.mark.parametrize("value", [Fraction(1, 8), Fraction(1), Fraction(32), Fraction(3, 4), ROOT])
def test_logarithms_and_exponentials(value):
    found = [algebraic.log2(value), algebraic.log(value), algebraic.exp(value)]
    assert floats(found) == pytest.approx([f(float(value)) for f in (np.log2, np.log, np.exp)])
    assert isinstance(found[0], Fraction) == (float(value) in (1 / 8, 1, 32))
    assert (algebraic.log(Fraction(1)), algebraic.exp(Fraction(0))) == (0, 1)


@given(st.lists(st.tuples(st.integers(0, 5).map(Fraction), st.integers(0, 90)), max_size=8))
def test_runs_are_the_sorted_sequence_that_they_stand_for(runs):
    plain = sorted((value for value, count in runs for _ in range(count)), reverse=True)
    found = from_runs(runs)
    assert list(found) == [found[i] for i in range(-len(found), 0)] == plain
    assert isinstance(found, Runs) == (len(plain) > 128)
    if isinstance(found, Runs):
        assert all(found.sum_from(k) == sum(plain[k:]) for k in (0, 1, 77, 128, len(plain) + 1))


@pytest.mark.parametrize(("count", "is_plain"), [(16, True), (17, False)])
def test_many_short_runs_stay_plain(count, is_plain):
    assert isinstance(from_runs((Fraction(i), count) for i in range(9)), tuple) == is_plain


@pytest.mark.parametrize("scale", [Fraction(1, 10**400), Fraction(7), Fraction(10**400)])
def test_a_lift_to_semidefinite_is_barely_more_than_it_needs(scale):
    matrix = rational.scaled(((1, 3), (3, 1)), scale)
    assert 2 <= rational.lift_to_semidefinite(matrix) / scale < 2 + 1e-12
    assert 1 / 2 <= np.abs(rational.normalised(matrix)[0]).max() <= 2


@pytest.mark.parametrize(
    "factor", ["1", "2", "7", "7/4", "15/7", "28672", f"{10**50 + 7}/3", "99999989/3", "1/1000003"]
)
def test_points_can_be_given_any_rational_multiple_of_their_gram_matrix(factor):
    points = ((Fraction(1), Fraction(2)), (Fraction(-1, 3), Fraction(0)))
    scaled = np.array(with_gram_scaled(points, Fraction(factor)))
    assert (scaled @ scaled.T == np.array(points) @ np.array(points).T * Fraction(factor)).all()
    assert scaled.shape[1] <= 8
