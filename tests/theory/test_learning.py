import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from scipy.stats import binomtest, norm

from margincheck.theory import InvalidInput, LimitExceeded
from margincheck.theory.data import inputs
from margincheck.theory.distributions.laws import Bernoulli, Gaussian, HeavyTailed, Sign
from margincheck.theory.distributions.points import Collapsing, Product
from margincheck.theory.distributions.shapes import SHAPES, sign_task, signal_task
from margincheck.theory.distributions.tasks import DataSet, GaussianMixture, Separated
from margincheck.theory.learning import curves, intervals, learners, minimisers, thresholds
from margincheck.theory.learning.trials import Trials

ONE = Fraction(1)


def matrix(rows):
    return inputs.rational_matrix(rows, "rows")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [8, 37, 512])
def test_each_shape_has_the_k_that_it_is_built_for(shape, k):
    assert signal_task(shape, Gaussian(), k).distribution.k_gamma(ONE) == k


def test_the_shapes_pull_d_and_the_norm_away_from_k():
    assert signal_task("padded", Sign(), 8).distribution.dimension >= 100 * 8
    assert signal_task("spiked", Sign(), 8).distribution.trace() >= 200 * 8


def test_known_values():
    collapsing = Collapsing(Product((Sign(),), (ONE,) * 300), ONE / 2)
    assert collapsing.k_gamma(1 - Fraction(1, 600)) == 101
    assert float(Bernoulli(Fraction(1, 100)).relative_moment2()) == pytest.approx(
        0.98 / (2 * math.log(99)) / 0.0099
    )
    assert Product((Sign(), HeavyTailed()), (ONE, ONE)).relative_moment2() is None
    assert GaussianMixture(Fraction(3), 9).least_margin_loss(Fraction(3, 2)) == pytest.approx(
        norm.cdf(-1.5)
    )


def test_the_least_loss_of_signs_is_known_only_under_margin_one():
    assert [sign_task(5).least_margin_loss(gamma) for gamma in (ONE / 2, ONE)] == [0, None]


@pytest.mark.parametrize(("gamma", "losses"), [("0.999999999999", 0), ("1", 1), ("2", 2)])
def test_a_point_on_the_margin_is_a_loss(gamma, losses):
    assert minimisers.minimiser(matrix([[1, 1], [1, -1]]), Fraction(gamma)).losses == losses


def test_the_worst_case_of_a_tiny_sample():
    training = matrix([[2, 0]])
    assert minimisers.worst_case(training, matrix([[2, 2], [2, -2]]), ONE) == (0, 1)
    assert minimisers.worst_case(training, matrix([[2, 1]]), ONE) == (0, 0)


def test_an_output_with_a_loss_is_never_called_a_minimiser_unchecked():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    assert not any(each.fit(rows, ONE, rows).is_minimiser for each in learners.LEARNERS.values())


def test_the_adversary_beats_the_construction_beyond_shattering():
    task, trials = signal_task("flat", Gaussian(), 16), Trials(0)
    (found, checked), (built, _) = (
        curves.Experiment(task, learner, ONE).outcomes(48, 10, trials).mean(axis=0)
        for learner in (learners.ADVERSARY, learners.CONSTRUCTION)
    )
    assert (found > 0.25, checked, built < 0.1) == (True, 1, True)


def test_sample_complexity_finds_a_known_crossing():
    """The class mean's error is near Φ(−v²/√(v² + d/n)), which is 1/10 at n = 198."""
    experiment = curves.Experiment(GaussianMixture(Fraction(3), 8000), learners.CLASS_MEAN, ONE)
    for start in (1, 1500):
        size = curves.sample_complexity(experiment, 0.1, 20, Trials(0), start, 2000).size
        assert 170 < size.lower < size.value < size.upper < 230
    assert curves.sample_complexity(experiment, 0.1, 5, Trials(0), 1, 50).size.value == math.inf


def test_thresholds_of_orthogonal_points():
    """These have λmin = 9, so nine are shattered at γ = 1, on a tie, and ten are not."""
    task, trials = DataSet(3 * np.eye(30), np.ones(30)), Trials(0)
    assert (
        thresholds.eigenvalue_threshold(thresholds.lemma_sizes(task, ONE, 9, trials, 20)).value == 5
    )
    chances = [thresholds.shattering_chance(task, ONE, m, 25, trials) for m in (9, 10)]
    assert [(each.probability.value, each.undecided) for each in chances] == [(1, 0), (0, 0)]


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_a_proportion_is_scipys_exact_interval(successes):
    found = intervals.proportion(successes, 20)
    assert (found.lower, found.upper) == pytest.approx(
        tuple(binomtest(successes, 20).proportion_ci())
    )


def test_the_median_interval_of_a_textbook():
    assert intervals.median(range(1, 26)) == intervals.Estimate(13, 8, 18)


@pytest.mark.parametrize("count", [1, 5, 6, 7, 40, 41])
def test_a_median_interval_is_of_its_own_values_whatever_came_before(count):
    rng = np.random.default_rng(count)
    for values in rng.exponential(size=count), rng.integers(1, 4, count).astype(float):
        found, ends = intervals.median(values), stats.quantile_test(values).confidence_interval()
        assert (found.lower, found.upper) == (tuple(ends) if count > 5 else (0, math.inf))


def test_impossible_tasks_are_refused():
    source = Product((Sign(),), (ONE, ONE))
    with pytest.raises(InvalidInput, match="separator"):
        Separated(source, (0, 0))
    with pytest.raises(LimitExceeded, match="gap"):
        Separated(source, gap=2 * ONE).draw(np.random.default_rng(0), 3)


@pytest.mark.parametrize("v", [Fraction(1, 2), Fraction(3, 2)])
def test_a_compact_draw_has_the_inner_products_of_a_full_one(v):
    task, rng = GaussianMixture(v, 4), np.random.default_rng(0)
    compact, full = (
        np.array([(x := task.draw(rng, 3, compact=flag).points) @ x.T for _ in range(4000)])
        for flag in (True, False)
    )
    for i, j in ((0, 0), (2, 2), (1, 2)):
        assert stats.ks_2samp(np.abs(compact[:, i, j]), np.abs(full[:, i, j])).pvalue > 1e-5


def test_the_adversary_must_keep_the_rows_that_the_exact_minimiser_gets_right():
    rows = np.array([[2.0, 0, 0], [3, 0, 0], [-2, 0, 0], [0, 2, 0]])
    fit, kept, losses = learners._exact(rows, ONE)
    assert (fit.is_minimiser, losses, kept.tolist()) == (True, 1, rows[[0, 1, 3]].tolist())
