"""Each allowance for rounding, beside the textbook's worst case for the sum that it covers.

A sum of n products can be off by n·UNIT times the sum of their sizes (Higham, Accuracy and
Stability of Numerical Algorithms, section 3.1). Under that an allowance is unsound, and far over it
sends work to the exact routes for nothing.
"""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from margincheck import theory
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.data.rows import rows_of
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.estimation import accumulation, given
from margincheck.theory.dimension.estimation import sparse as leading
from margincheck.theory.shattering import fat
from margincheck.theory.shattering import numeric as margins
from margincheck.theory.shattering.engine import interior_point, inversion, kernels, precise
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.search import Effort, Search

AT_LEISURE = Effort(math.inf, 1)


def half_width(tails, k=0):
    return (tails.upper[k] - tails.lower[k]) / 2


def of_a_search(n, size):
    couplings = (np.ones((n, n)) - np.eye(n)) * size
    search = Search(inversion.Form(couplings, 0.0, Fraction(1)), AT_LEISURE)
    return float(search.estimate - search.lower) / couplings.sum()


def of_a_sphere(n, size):
    dual = np.full(n, 4 * size**2)
    return interior_point.sphere(np.zeros((n, n)), dual, ordered=False).error / dual.sum()


def of_an_inverse(n, size, input="rows"):
    form = inversion.float_inverse(Gram.of(np.eye(n) * 4 * size, input))
    return form.error / np.trace(form.matrix) / (n if input == "rows" else n**0.5)


def of_a_kernels_inverse(n, size):
    return of_an_inverse(n, size**2, "kernel")


def of_a_dependence(n, size):
    points = np.r_[np.eye(n - 1), np.eye(1, n - 1)] * size
    return inversion.near_dependence(Gram.of(points))[1] ** 0.5 / size


def of_a_kernels_dependence(n, size):
    points = np.r_[np.eye(n - 1), np.eye(1, n - 1)] * size
    return inversion.near_dependence(Gram.of(points @ points.T, "kernel"))[1] / size**2


def of_a_node_in_float32(n, size):
    return (float(kernels._widened(size**2, 0.0, n)) / size**2 - 1) * UNIT / 2.0**-24


def of_singular_values(n, size):
    return margins.rounding_error(np.full((2, n), size)) / (size * (2 * n) ** 0.5)


def of_principal_axes(n, size):
    return fat._principal_coordinates(Gram.of(np.eye(n) * size))[1] / (size * n**0.5)


def of_a_kernels_axes(n, size):
    return fat._principal_coordinates(Gram.of(np.eye(n) * size, "kernel"))[1] ** 2 / size


def of_a_spectrum(n, size):
    return half_width(numeric.spectrum_tails(np.full(n, size))) / (n * size)


def of_a_spectrum_from_a_solver(n, size):
    rows = rows_of(np.full(n, size), "the spectrum", vector=True)
    return half_width(given.of_spectrum(rows).attempt(0)) / (n * size)


def of_a_trace(n, size):
    return half_width(numeric.matrix_tails(np.eye(n) * size)) / (n * size)


def of_half_of_the_eigenvalues(n, size):
    return half_width(numeric.matrix_tails(np.eye(n) * size), n // 2) / (n * size)


def of_a_factor(n, size):
    return half_width(numeric.factor_tails(np.full((n, 1), size))) / (n * size**2)


def of_one_chunk(n, size):
    accumulator = accumulation.Accumulator(1)
    accumulator.add(np.full((10 * n, 1), size))
    return half_width(accumulator.tails(0)) / size**2 / 10


def of_many_chunks(n, size):
    accumulator = accumulation.Accumulator(1)
    for _ in range(10 * n):
        accumulator.add(np.full((1, 1), size))
    return half_width(accumulator.tails(0)) / size**2 / 10


def of_a_second_pass(n, size):
    return accumulation.triangular_factor(rows_of(np.full((n, 2), size), "rows"))[1]


def of_sparse_rows(n, size):
    tails = leading.estimates(sparse.csr_array(np.full((10 * n, 1), size)), 0).attempt(0)
    return half_width(tails) / size**2 / 10


def of_a_sparse_trace(n, size):
    matrix = sparse.diags_array(np.full(10 * n, size)).tocsr()
    return half_width(leading.estimates(matrix, 0, small_side=0).attempt(0)) / size**2 / 10


def of_centring(n, size, steps=Preparation(center=True)):  # noqa: B008
    return Prepared(rows_of(np.resize([0, size], (10 * n, 1)), "rows"), steps).error / size / 10


def of_standardising(n, size):
    return of_centring(n, size, Preparation(standardize=True)) * size / 2


def of_normalising(n, size):
    prepared = Prepared(rows_of(np.full((3, n), size), "rows"), Preparation(normalize=True))
    list(prepared.rows.chunks())
    return prepared.error


def of_a_given_matrix(n, size):
    return Gram.of(np.eye(n) * size, "kernel").rounding


# Each is a share of its sum's size. It is meant to be so many times the worst case, for n terms
# and at most so many more.
ALLOWANCES = [
    (of_a_search, 4, 4),
    (of_a_sphere, 16, 4),
    (of_an_inverse, 3.5, 19),
    (of_a_kernels_inverse, 6, 8),
    (of_a_dependence, 1.5, 6),
    (of_a_kernels_dependence, 1.5, 6),
    (of_a_node_in_float32, 2, 8),
    (of_singular_values, 16, 0),
    (of_principal_axes, 32, 0),
    (of_a_kernels_axes, 8, 1),
    (of_a_spectrum, 1, 3),
    (of_a_spectrum_from_a_solver, 1.5, 17),
    (of_a_trace, 2, 5),
    (of_half_of_the_eigenvalues, 6, 1),
    (of_a_factor, 16, 1),
    (of_one_chunk, 1, 2),
    (of_many_chunks, 1, 2),
    (of_a_second_pass, 8, 1),
    (of_sparse_rows, 1, 2),
    (of_a_sparse_trace, 1, 1),
    (of_centring, 2, 2),
    (of_standardising, 4, 2),
    (of_normalising, 1, 4),
    (of_a_given_matrix, 17, 3),
]


@pytest.mark.parametrize(("allowance", "multiple", "more"), ALLOWANCES)
def test_an_allowance_is_a_small_multiple_of_the_worst_case_at_any_scale(allowance, multiple, more):
    for n, size in product([4, 13, 200], [2.0**-20, 2.0**20]):
        terms = allowance(n, size) / (multiple * UNIT)
        assert 0.99 * n <= terms <= 1.02 * (n + more)


def test_an_inverse_in_balls_is_as_good_as_floats_can_hold():
    form, bits = precise.inverse(Gram.of([[3, 1], [1, 2]]).exact, AT_LEISURE)
    assert (bits, 1 / 2 <= np.abs(form.matrix).max() < 1) == (256, True)
    assert UNIT <= form.error / np.abs(form.matrix).sum() <= 4.1 * UNIT


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("input", ["spectrum", "covariance"])
@pytest.mark.parametrize("size", [2.0**-20, 2.0**20])
def test_a_negative_eigenvalue_passes_only_if_rounding_can_explain_it(dtype, input, size):
    def analysed(roundings):
        spectrum = np.array([1, 1, 1, -roundings * np.finfo(dtype).eps], dtype) * dtype(size)
        data = spectrum if input == "spectrum" else np.diag(spectrum)
        return theory.adapted_dimension(data, size**0.5 / 2, input=input)

    assert analysed(7).results[0].k_gamma == 3
    with pytest.raises(theory.InvalidInput, match=r"negative|semidefinite"):
        analysed(17 if dtype is np.float32 else 49)
