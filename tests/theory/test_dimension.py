from contextlib import suppress
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import parametrize_with_checks

from margincheck import theory
from margincheck.checks import strategies
from margincheck.theory import InvalidInput, adapted_dimension, k_gamma
from margincheck.theory.dimension import symbolic

SPIKE = [1000] + [0.001] * 1000


def k_of(data, gamma, **options):
    return adapted_dimension(data, gamma, **options).results[0].k_gamma


@pytest.mark.parametrize(
    "spectrum",
    [
        SPIKE,
        np.array(SPIKE),
        ["1000"] + ["0.001"] * 1000,
        [Fraction(1, 1000)] * 1000 + [1000],
        [sympy.Integer(1000)] + [sympy.Rational(1, 1000)] * 1000,
    ],
    ids=["floats", "array", "decimals", "unsorted fractions", "sympy"],
)
def test_the_spike_is_an_exact_tie(spectrum):
    assert k_gamma(spectrum, 1) == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_spike_survives_a_rotation(seed):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(1001, 1001)))[0]
    (found,) = adapted_dimension(rotation * SPIKE @ rotation.T, 1, input="covariance").results
    assert (found.k_gamma, found.near_tie) == (1, True)


@pytest.mark.parametrize("d", [2, 10, 14, 58, 1000])
def test_hundredths_tie_at_half_the_length(d):
    assert k_gamma([0.01] * d, 0.1) == k_gamma(["0.01"] * d, "0.1") == d // 2


def test_an_exact_hair_past_a_tie_counts():
    assert k_gamma([1000, *[Fraction(1, 1000)] * 1000, Fraction(1, 10**40)], 1) == 2


def test_irrational_eigenvalues_tie_exactly():
    root = sympy.sqrt(2)
    assert k_gamma([5, 2 - root, root - 1], 1) == 1
    assert k_gamma([5, 2 - root, root - 1], "0.999999999999999999999") == 2


@pytest.mark.parametrize("kind", [int, float])
def test_rows_are_not_centred(kind):
    rows = np.array([[3, 0], [3, 1], [3, -1]], dtype=kind)
    assert (k_of(rows, 0.5), k_of(rows, 0.5, center=True)) == (2, 1)


@pytest.mark.parametrize("kind", [int, float])
def test_a_small_eigenvalue_survives_a_huge_one(kind):
    assert k_of(np.array([[10**9, 10**9], [1000000002, 999999998]], dtype=kind), 0.99) == 2


def test_a_large_singular_covariance_is_accepted():
    assert k_of(1e10 * np.array([[1, 1, 0], [1, 2, 1], [0, 1, 1]]), 1, input="covariance") == 2


@pytest.mark.parametrize(
    ("data", "input", "message"),
    [
        ([[2, 9], [0, 2]], "covariance", "not symmetric"),
        (1e-10 * np.array([[1, 3], [3, 1]]), "covariance", "not positive semidefinite"),
        ([[1, 2, 3], [4, 5, 6]], "kernel", "must be square"),
        (np.array([[1, 2], [3, np.nan]]), "rows", "row 2, column 2"),
        (np.array([[1, np.inf], [np.inf, 1]]), "covariance", "row 1, column 2"),
        ([[1, 2], [3]], "rows", "ragged"),
        ([], "rows", "empty"),
        ([1, -1], "spectrum", "negative"),
        ([1.0, -1e-9], "spectrum", "negative"),
        ([[1, 2j]], "rows", "real number"),
    ],
)
def test_bad_data_is_refused(data, input, message):
    with pytest.raises(InvalidInput, match=message):
        adapted_dimension(data, 1, input=input)


@pytest.mark.parametrize("gamma", [0, -1, float("nan"), float("inf"), "one", "1e99999"])
def test_a_bad_margin_is_refused(gamma):
    with pytest.raises(InvalidInput, match="gamma"):
        k_gamma([1, 2], gamma)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array, sparse.coo_matrix])
def test_digits(form):
    results = adapted_dimension(form(load_digits().data), [0.01, 0.1, 1, 10]).results
    assert [found.k_gamma for found in results] == [58, 51, 34, 6]


def test_standardised_digits_have_constant_columns():
    pixels = load_digits().data
    used = pixels[:, pixels.std(axis=0) > 0]
    spectrum = np.linalg.eigvalsh(np.corrcoef(used.T))
    assert k_of(pixels, 1, standardize=True) == k_gamma(spectrum, 1)


def test_a_kernel_gives_the_k_of_its_points():
    points = np.random.default_rng(0).normal(size=(30, 50))
    assert k_of(points @ points.T, 1, input="kernel") == k_of(points, 1)


def test_the_range_shows_the_plug_in_bias():
    (found,) = adapted_dimension(np.random.default_rng(0).normal(size=(200, 200)), 1).results
    assert 55 <= found.k_gamma <= 65
    assert found.distribution.lower <= 100 <= found.distribution.upper
    assert not found.distribution.enough_rows


@given(strategies.spectrum_cases())
def test_the_public_function_is_the_exact_definition(case):
    exact = symbolic.k_gamma(case["spectrum"], case["gamma"] ** 2)
    assert k_gamma(case["spectrum"], case["gamma"]) == exact


@given(st.lists(st.integers(1, 20), min_size=2, max_size=8))
def test_each_step_of_the_staircase_starts_at_its_breakpoint(spectrum):
    for step in adapted_dimension(spectrum, input="spectrum").staircase[:-1]:
        gamma = sympy.sqrt(sympy.Rational(step.gamma_squared))
        assert (
            k_gamma(spectrum, gamma) == step.k < k_gamma(spectrum, gamma * (1 - sympy.S(10) ** -20))
        )


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(scale):
    assert k_of(scale * np.array([[3.0, 0], [3, 1], [3, -1]]), scale / 2) == 2


@pytest.mark.slow
@pytest.mark.parametrize("repeated", [False, True])
def test_large_sparse_data_has_the_k_of_its_known_spectrum(repeated):
    size = 20_000
    variances = np.full(size, 1e-4)
    variances[:60] = 50 if repeated else 100 / np.arange(1, 61)
    order = np.random.default_rng(0).permutation(size)
    matrix = sparse.csr_array((np.sqrt(variances * size), (np.arange(size), order)))
    assert k_of(matrix, 1.01, with_range=False) == k_gamma(variances, 1.01)


@pytest.mark.slow
def test_the_staircase_of_large_sparse_data_has_its_known_breakpoints():
    variances = np.full(5000, 1e-3)
    variances[:300] = 0.98 ** np.arange(300)
    steps = adapted_dimension(sparse.diags_array(np.sqrt(variances * 5000))).staircase
    known = [(variances[k:].sum() / k) ** 0.5 for k in range(1, 257)]
    assert [step.gamma for step in steps] == pytest.approx(known, rel=1e-4)


def test_sparse_data_past_the_limit_gets_a_bracket():
    (found,) = adapted_dimension(sparse.diags_array(np.linspace(60, 120, 4000)), 1).results
    truth = k_gamma(np.linspace(60, 120, 4000) ** 2 / 4000, 1)
    assert found.k_gamma is None
    assert found.k_lower <= truth <= found.k_upper
    assert "256 eigenvalues" in found.reason


@parametrize_with_checks([theory.AdaptedDimension()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_partial_fit_is_fit_in_pieces():
    pixels, pieces = load_digits().data, theory.AdaptedDimension()
    for part in np.array_split(pixels, 40):
        pieces.partial_fit(part)
    whole = theory.AdaptedDimension().fit(pixels)
    assert (pieces.dimension_, pieces.range_) == (34, whole.range_)


def test_tiny_sparse_rows_are_normalised():
    rows = sparse.diags_array([1.0] + [1e-170] * 3999).tocsr()
    assert adapted_dimension(rows, "0.1", normalize=True).results[0].k_gamma == 98


@pytest.mark.parametrize("step", ["normalize", "standardize"])
@pytest.mark.parametrize("sizes", [(1e200, 1e-200), (1, Fraction(1, 10**400))])
def test_an_entry_that_would_vanish_gives_the_answer_or_a_refusal(step, sizes):
    large, small = sizes
    rows = [[large, 0], [-large, 0], [0, small], [0, -small]]
    with suppress(InvalidInput):
        assert adapted_dimension(rows, "0.1", **{step: True}).results[0].k_gamma == 2


def test_long_integers_beside_floats_keep_their_digits():
    frame = pd.DataFrame({"t": 17 * 10**17 + np.array([10, -10] * 2), "v": [5.0, 5, -5, -5]})
    (found,) = adapted_dimension(frame, 1, center=True).results
    assert (found.k_gamma, found.norm_bound) == (2, 125)


def test_the_estimator_keeps_fractions():
    entry = 1 + Fraction(1, 10**20)
    assert theory.AdaptedDimension(gamma=1).fit([[3, entry], [3, -entry]]).dimension_ == 2
