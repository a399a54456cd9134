"""Real rounding is far inside its bounds, so here each bound meets an error as large as it allows.

It must hold the truth, and must not be much wider than that needs.
"""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, arb_mat
from scipy import sparse
from scipy.linalg import hilbert

from margincheck.theory.arithmetic import rational, spectral_balls
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.data.rows import rows_of
from margincheck.theory.dimension import numeric
from margincheck.theory.dimension.estimation import accumulation, given
from margincheck.theory.dimension.estimation import sparse as leading
from margincheck.theory.learning import numeric as losses
from margincheck.theory.shattering import batches
from margincheck.theory.shattering import numeric as margins
from margincheck.theory.shattering.engine import interior_point, inversion, precise
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.search import Effort, Search
from margincheck.theory.shattering.engine.solver import Solver

COARSE = 1e-3
AT_LEISURE = Effort(math.inf, 1)


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def true_tails(moment):
    values = np.linalg.eigvalsh(moment)
    return np.array([values[: len(values) - k].sum() for k in range(len(values) + 1)])


def holds(tails, truth, slack=1e-13):
    return bool(((tails.lower - slack <= truth) & (truth <= tails.upper + slack)).all())


@pytest.mark.parametrize("way", [1, -1])
def test_a_spectrums_tails_allow_for_every_entry_moving_one_way(way):
    spectrum = np.array([9.0, 5, 3, 3, 0.5])
    tails = numeric.spectrum_tails(spectrum, COARSE)
    assert holds(tails, true_tails(np.diag(spectrum * (1 + way * COARSE))))
    assert not holds(tails, true_tails(np.diag(spectrum * (1 + 1.01 * way * COARSE))))


def test_a_long_sums_bound_allows_for_every_term_being_rounded_one_way():
    spectrum = np.full(5000, 1 + 2.0**-42 - 2.0**-52)
    tails = numeric.spectrum_tails(spectrum, 0)
    truth = 5000 * Fraction(spectrum[0])
    assert abs(Fraction(numeric.tails(spectrum)[0]) - truth) > 100 * UNIT * truth
    assert tails.lower[0] <= truth <= tails.upper[0] <= truth * (1 + 10_000 * UNIT)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("d", [2, 5, 12])
def test_a_matrixs_tails_allow_for_every_entry_moving(way, d):
    flat = np.ones((d, d)) / d
    for moment in (3 * np.eye(d) + flat, 3 * np.eye(d) - flat):
        tails = numeric.matrix_tails(moment, COARSE)
        sizes = np.sqrt(np.outer(np.diag(moment), np.diag(moment)))
        for pattern in (np.ones((d, d)), 2 * np.eye(d) - 1):
            assert holds(tails, true_tails(moment + way * COARSE * sizes * pattern))
        widths = (tails.upper - tails.lower) / (2 * COARSE * np.trace(moment))
        assert widths[[0, -2, -1]] == pytest.approx([1, 1, 0])
        assert widths.max() <= 1 + math.sqrt(d / 2)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("k", range(3))
def test_a_factors_tails_allow_for_all_of_the_error_lying_in_one(way, k):
    values = np.array([7.0, 4, 2])
    past = values * (np.arange(3) >= k)
    distance = COARSE * np.linalg.norm(values)
    moved = values + way * distance * past / np.linalg.norm(past)
    truth = true_tails(np.diag(moved**2))
    factor = np.diag(values)
    for tails in (
        numeric.factor_tails(factor, COARSE),
        numeric.factor_tails(factor).widened(distance),
    ):
        assert holds(tails, truth)
        assert (tails.upper if way > 0 else tails.lower)[k] == pytest.approx(truth[k], rel=1e-9)
        assert tails.upper[-1] == 0


@pytest.mark.parametrize(("d", "wider"), [(4, 16), (40, 160)])
def test_bounds_on_rounding_grow_with_the_size_but_stay_near_the_last_digits(d, wider):
    def widths(size):
        points = gaussian(size, size) / size
        gram, rows = points.T @ points, rows_of(points, "rows")
        accumulator = accumulation.Accumulator(size)
        accumulator.add(points * size**0.5)
        found = [
            numeric.matrix_tails(gram),
            numeric.factor_tails(points),
            accumulator.tails(0),
            given.of_spectrum(rows_of(np.diag(gram), "", vector=True)).attempt(0),
            leading.estimates(sparse.csr_array(points * size**0.5), 0).attempt(0),
        ]
        tall = rows_of(np.r_[points, points], "rows")
        return np.array(
            [
                *((tails.upper - tails.lower)[0] / tails.upper[0] for tails in found),
                accumulation.triangular_factor(tall)[1],
                margins.rounding_error(points) / np.linalg.norm(points),
                Gram.of(rows).rounding,
            ]
        )

    few, many = widths(d), widths(wider)
    assert (d * UNIT <= few).all()
    assert (1.5 * few < many).all()
    assert (many < 50 * wider * UNIT).all()


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("m", [8, 20])
def test_the_search_allows_for_all_of_a_forms_error(way, m):
    points = gaussian(m, 3 * m)
    matrix = 1000 * np.linalg.inv(points @ points.T)
    largest = float(margins.largest_form(matrix))
    search = Search(inversion.Form(matrix, 1e-6 * largest, Fraction(3)), AT_LEISURE)
    search.run()
    end = search.upper if way > 0 else search.lower
    assert way * (end / 3 / largest - 1) == pytest.approx(1e-6, rel=1e-4)
    assert 1 - search.mean / 3 / np.trace(matrix) == pytest.approx(
        1e-6 * largest / np.trace(matrix), rel=1e-4
    )


@pytest.mark.parametrize(("share", "rivals"), [(1.9, 2), (2.1, 1)])
def test_a_labelling_is_a_rival_while_both_errors_could_close_the_gap(share, rivals):
    matrix = np.array([[5, 1, 0], [1, 5, 0.001], [0, 0.001, 5]])
    search = Search(inversion.Form(matrix, 0.004 / share, Fraction(1)), AT_LEISURE)
    search.run()
    assert len(search.rivals) == rivals


def test_a_spheres_error_covers_a_poor_factor(monkeypatch):
    couplings, cholesky = np.ones((6, 6)) - np.eye(6), np.linalg.cholesky
    monkeypatch.setattr(np.linalg, "cholesky", lambda matrix: cholesky(matrix + COARSE))
    found = interior_point.sphere(couplings, np.full(6, 9.0), ordered=False)
    missed = 30 - (found.radius - np.square(found.factor.sum(axis=1)).sum())
    assert 0 < missed <= found.error <= 2.01 * missed


@pytest.mark.parametrize("input", ["rows", "kernel"])
@pytest.mark.parametrize(("drift", "is_usable"), [(COARSE, True), (0.04, True), (0.1, False)])
def test_an_inverses_error_covers_a_poor_whitener(monkeypatch, input, drift, is_usable):
    points, inverse = np.diag([1.0, 2, 3, 4]), np.linalg.inv
    gram = Gram.of(points if input == "rows" else points**2, input)
    monkeypatch.setattr(np.linalg, "inv", lambda matrix: inverse(matrix) * (1 - drift))
    form = inversion.float_inverse(gram)
    assert bool(form) == is_usable
    if form:
        missed = np.trace(inverse(points**2)) - np.trace(form.matrix)
        assert 0 < missed <= form.error <= 4.1 * missed


@pytest.mark.parametrize("m", [4, 7, 9])
def test_an_ill_conditioned_inverse_is_within_its_error(m):
    points = hilbert(m)
    for gram in (Gram.of(points), Gram.of(points, "kernel")):
        truth = np.array(rational.from_flint(gram.exact.inv()))
        in_balls = precise.inverse(gram.exact, AT_LEISURE)[0]
        for form in filter(None, [inversion.float_inverse(gram), in_balls]):
            found = np.vectorize(Fraction)(form.matrix)
            assert np.abs(found - truth / form.scale).sum() <= form.error
        assert in_balls.error < 8 * UNIT * np.abs(in_balls.matrix).sum()


@pytest.mark.parametrize("input", ["rows", "kernel"])
@pytest.mark.parametrize("seed", range(6))
def test_a_near_dependence_bounds_its_own_norm_closely(input, seed):
    points = gaussian(5, 6, seed=seed)
    points[4] = points[0] - 3 * points[2] + 10.0 ** (-3 * seed) * points[4] / 1000
    gram = Gram.of(points if input == "rows" else points @ points.T, input)
    vector, norm2 = inversion.near_dependence(gram)
    exact = rational.from_floats(vector[None])
    truth = rational.from_flint(exact * gram.exact * exact.transpose())[0][0]
    assert np.abs(vector).sum() == pytest.approx(1)
    assert truth <= norm2 <= 1.001 * max(truth, 0) + (1e-20 if input == "rows" else 1e-13)


@pytest.mark.parametrize("length", [0.1, 1 / 3, 0.7, 3.3])
@pytest.mark.parametrize("input", ["rows", "kernel"])
def test_before_any_work_the_first_points_length_bounds_the_margin(length, input):
    gram = Gram.of([[length]], input)
    truth = Fraction(length) ** (2 if input == "rows" else 1)
    lower, _, upper = Solver(gram, None, AT_LEISURE).bracket()
    assert lower == 0 < truth < upper < truth * Fraction(1001, 1000)


@pytest.mark.parametrize(
    ("gamma", "expected"),
    [(1 - 1.1e-3, (1, 1)), (1 - 0.9e-3, (0, 1)), (1 + 0.9e-3, (0, 1)), (1 + 1.1e-3, (0, 0))],
)
def test_a_batch_is_undecided_just_within_its_doubt(gamma, expected):
    sets = np.array([2 * np.eye(4)])
    assert tuple(x[0] for x in batches.shattered_bounds(sets, gamma, COARSE)) == expected


@pytest.mark.parametrize("d", [1, 50])
def test_a_loss_is_in_doubt_only_within_rounding_of_the_margin(d):
    def bounds(roundings):
        points, predictor = np.full((1, d), 1 / d), np.full(d, 3.0)
        return losses.margin_loss_bounds(points, np.ones(1), predictor, 3 + roundings * 3 * UNIT)

    assert [bounds(x) for x in (-9 * (d + 4), -d - 2, d + 2, 9 * (d + 4))] == [
        (0, 0),
        (0, 1),
        (0, 1),
        (1, 1),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_a_predictor_is_just_inside_the_ball_in_exact_arithmetic(seed):
    w = losses.into_ball(gaussian(3**seed, seed=seed) * 1e200)
    assert 1 - 9 * (len(w) + 4) * UNIT < sum(Fraction(x) ** 2 for x in w) < 1


@pytest.mark.parametrize(
    "steps",
    [Preparation(center=True), Preparation(standardize=True), Preparation(True, True, True)],
)
@pytest.mark.parametrize("offset", [0, -1000])
def test_prepared_rows_are_within_their_error_of_the_rows_before_rounding(steps, offset):
    def prepared(floats):
        found = Prepared(rows_of(floats, "rows"), steps)
        return np.concatenate(list(found.rows.chunks())), found

    truth = offset + gaussian(60, 4) * [1, 2, 30, 0.5]
    rows, found = prepared(truth.astype(np.float32))
    missed = np.sqrt(np.square(rows - prepared(truth)[0]).sum(axis=1).mean())
    assert missed <= found.error <= 300 * missed


@pytest.mark.parametrize("noise", [1e-4, 1e-2])
def test_sparse_tails_allow_for_poor_eigenvectors(monkeypatch, noise):
    values = np.r_[np.linspace(40, 20, 8), np.ones(92)]
    matrix = sparse.diags_array(np.sqrt(100 * values)).tocsr()
    solve = leading.eigsh

    def poorly(operator, count, **options):
        vectors = solve(operator, count, **options)[1] + (count > 1) * noise * gaussian(100, count)
        return None, vectors

    monkeypatch.setattr(leading, "eigsh", poorly)
    tails = leading.estimates(matrix, 0, small_side=0).attempt(1)
    assert holds(tails, true_tails(np.diag(values)))
    assert (tails.upper - tails.lower)[8] < 40 * noise * values.sum()


@pytest.mark.parametrize("exponent", [None, -0.5, 0.5, 1.5, 3])
@pytest.mark.parametrize("flaw", ["values", "vectors"])
@pytest.mark.parametrize("values", [(50, 7, 3), (0.3, 0.02, 0.01)])
def test_spectral_balls_allow_for_a_poor_decomposition(monkeypatch, exponent, flaw, values):
    turn = np.linalg.qr(gaussian(3, 3))[0]
    matrix, error = turn * values @ turn.T, COARSE * values[-1]
    matrix = (matrix + matrix.T) / 2
    poor_values = np.add(values, (flaw == "values") * error * np.array([1, 0, -1]))
    poor_vectors = turn * (1 + (flaw == "vectors") * error / values[0])
    proposed = list(map(arb, poor_values)), arb_mat(poor_vectors.tolist())
    monkeypatch.setattr(spectral_balls, "_approximately", lambda _: proposed)
    balls = arb_mat(matrix.tolist())
    if exponent is None:
        found, truth = spectral_balls.logarithm(balls), turn * np.log(values) @ turn.T
    else:
        found = spectral_balls.power(balls, arb(exponent))
        truth = turn * np.float_power(values, exponent) @ turn.T
    assert found.contains(arb_mat(truth.tolist()))
    assert found[0, 0].rad() < 100 * COARSE * np.abs(truth).max()
    assert all(spectral_balls.decomposed(balls).eigenvalue(i).contains(values[i]) for i in range(3))
