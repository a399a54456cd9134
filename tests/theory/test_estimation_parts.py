"""The parts of kγ from data: the range, what is kept of a stream, and the second pass."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse, stats

from margincheck import theory
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.data.rows import rows_of
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.estimation import accumulation, sources, staircase
from margincheck.theory.dimension.estimation import sparse as leading
from margincheck.theory.dimension.estimation.sampling import HeldOut, Range, Reservoir


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_held_out_rows_keep_what_the_directions_leave():
    rows = gaussian(12, 5)
    found = HeldOut.of(rows[:, :3], np.square(rows).sum(axis=1), 5)
    left = np.array([np.square(rows[:, k:]).sum(axis=1) for k in range(4)])
    assert found.means == pytest.approx(left.mean(axis=1))
    assert found.variation == pytest.approx(stats.variation(left, axis=1, ddof=1))


@pytest.mark.parametrize("count", [10, 40])
def test_the_range_ends_where_students_bounds_cross_the_line(count):
    spectrum = np.array([9.0, 5, 3, 2, 1, 1])
    tails = numeric.spectrum_tails(spectrum)
    held = HeldOut(count, numeric.tails(spectrum), np.full(7, 0.5), 6)
    reach = stats.t.ppf(0.975, count - 1) * 0.5
    low, high = 4 / 3 / (1 + reach / (2 * count) ** 0.5), 4 / 3 / (1 - reach / count**0.5)
    assert [held.range(tails, 2 * count, low * x).lower for x in (0.999, 1.001)] == [4, 3]
    assert [held.range(tails, 2 * count, high * x).upper for x in (0.999, 1.001)] == [4, 3]


@pytest.mark.parametrize(("dimension", "upper"), [(202, 68), (math.inf, 100)])
def test_past_the_fitted_directions_the_rest_is_spread_evenly(dimension, upper):
    held = HeldOut(50, np.array([300.0, 200, 100]), np.zeros(3), dimension)
    assert held.range(numeric.spectrum_tails(np.ones(3)), 100, 1.0).upper == upper


@pytest.mark.parametrize(
    ("overall", "past_one", "left", "warns"),
    [(2.6, 0, 1, True), (2.4, 2.4, 1, False), (0, 2.6, 0.03, True), (0, 2.6, 0.01, False)],
)
def test_heavy_tails_are_noticed_where_they_could_matter(overall, past_one, left, warns):
    held = HeldOut(50, np.array([9, left, 0]), np.array([0, past_one, 0]), 2, overall)
    assert held.range(numeric.spectrum_tails(np.ones(2)), 100, 2.0).few_rows_carry_tail == warns


@pytest.mark.parametrize(
    ("lower", "upper", "enough"), [(1, 2, True), (1, 3, False), (100, 111, True), (100, 112, False)]
)
def test_enough_rows_pin_k_to_a_tenth_and_one(lower, upper, enough):
    assert Range(lower, upper).enough_rows == enough


@pytest.mark.parametrize(("rows", "has_range"), [(19, False), (20, True)])
def test_a_range_needs_twenty_rows(rows, has_range):
    (found,) = theory.adapted_dimension(gaussian(rows, 3), 1).results
    assert bool(found.distribution) == has_range


@pytest.mark.parametrize(("columns", "kept"), [(1 << 14, 128), (1 << 16, 64)])
def test_a_reservoir_keeps_no_more_rows_than_it_was_given_or_has_room_for(columns, kept):
    reservoir = Reservoir(columns, 0)
    for chunk in range(1, 6):
        reservoir.offer(np.full((40, columns), chunk, dtype=np.float32))
        assert len(reservoir._rows) == min(40 * chunk, kept)
    positions, rows = reservoir.chosen()
    assert np.array_equal(rows[:, 0], positions // 40 + 1)
    assert len(positions) == min(kept, 100)


def test_a_reservoirs_variation_is_that_of_the_squared_lengths():
    rows, reservoir = gaussian(30, 4), Reservoir(4, 0)
    reservoir.offer(rows)
    assert reservoir.variation() == pytest.approx(stats.variation(np.square(rows).sum(axis=1)))


@pytest.mark.parametrize(("count", "side"), [(5, 5), (6, 6), (7, 6), (40, 6)])
def test_only_the_smaller_side_is_kept(count, side):
    rows, accumulator = gaussian(count, 6), accumulation.Accumulator(6)
    for row in rows:
        accumulator.add(row[None])
    factor, _ = accumulation.triangular_factor(rows_of(rows, "rows"))
    assert (len(accumulator.gram()), len(factor)) == (side, side)
    assert sum(map(len, accumulator._kept)) == (count if count < 6 else 0)
    assert factor.T @ factor == pytest.approx(rows.T @ rows / count)


@pytest.mark.parametrize(
    ("faint", "rows", "passes"), [(0.1, 50, 1), (1e-7, 50, 2), (1e-7, 10**7, 1), (1e-7, 10**6, 2)]
)
def test_a_staircase_takes_a_second_pass_only_if_it_is_needed_and_affordable(faint, rows, passes):
    source = sources.of_rows(rows_of(gaussian(50, 3) * [1, 1, faint], "rows"), Preparation(), None)
    staircase.best_tails(replace(source, rows=rows))
    assert len(source.estimates._attempts) == passes


@pytest.mark.parametrize(
    ("input", "size", "is_exact"),
    [("covariance", 16, True), ("covariance", 17, False), ("spectrum", 2001, False)],
)
def test_the_size_up_to_which_breakpoints_are_exact(input, size, is_exact):
    data = np.eye(size, dtype=int) + 1 if input == "covariance" else np.eye(1, size, dtype=int)[0]
    first = theory.adapted_dimension(data, input=input).staircase[0]
    assert (first.gamma_squared == size - 1) if is_exact else first.gamma_squared is None


@pytest.mark.parametrize("shape", [(300, 7), (7, 300)])
def test_sparse_rows_use_their_shorter_side(shape):
    rows = gaussian(*shape)
    found = leading.estimates(sparse.csr_array(rows), 0).attempt(0)
    assert found.spectrum == pytest.approx(np.linalg.svd(rows, compute_uv=False) ** 2 / shape[0])


def test_sparse_eigenvalues_come_in_batches_up_to_their_limit():
    values = 1 / np.arange(1, 401)
    estimates = leading.estimates(sparse.diags_array(np.sqrt(400 * values)).tocsr(), 0, 0)
    found = [estimates.attempt(index) for index in range(len(estimates.floats))]
    assert [len(tails.spectrum) for tails in found] == [0, 8, *range(32, 257, 32)]
    for tails in found:
        count, total = len(tails.spectrum), values.sum()
        known = total - values[:count].sum()
        assert tails.lower[count + 1] == pytest.approx(known - values[count], abs=1e-4)
        assert tails.upper[count + 1] == pytest.approx(known * (1 - 1 / (400 - count)), abs=1e-4)


def test_a_sparse_fit_finds_the_leading_directions_with_some_to_spare():
    scales = np.r_[10, 8, 6, np.ones(57)]
    held = leading.held_out(sparse.csr_array(gaussian(600, 60) * scales), 60, 3, 0)
    assert (held.count, len(held.means)) == (300, 15)
    assert held.means[:4] == pytest.approx([257, 157, 93, 57], rel=0.12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("way", [1, -1])
def test_a_margins_own_rounding_makes_a_tie_and_little_more_does(dtype, way):
    def settled(roundings):
        gamma = dtype(2) * (1 + way * roundings * np.finfo(dtype).eps)
        (found,) = theory.adapted_dimension([9, 4], dtype(gamma), input="spectrum").results
        return found.k_gamma, found.near_tie

    assert settled(1 if way > 0 else 0.5) == (1, True)
    assert settled(100) == (1 if way > 0 else 2, False)


@pytest.mark.parametrize("gamma", [Fraction(1, 10**200), Fraction(1, 10**144), Fraction(10**200)])
def test_a_margin_past_the_range_of_floats_is_settled_exactly(gamma):
    spectrum = [1, Fraction(1, 10**300), Fraction(1, 10**500)]
    assert theory.k_gamma(spectrum, gamma) == (2 if gamma**2 < spectrum[1] else 1)


@pytest.mark.parametrize("size", [1e-7, 3e5])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_norm_bound_of_a_whole_ratio_is_not_rounded_up(size, dtype):
    rows = (np.linalg.qr(gaussian(5, 5))[0] * size).astype(dtype)
    found = theory.adapted_dimension(rows, [size / 3, size / 3.001]).results
    assert [each.norm_bound for each in found] == [9, 10]
