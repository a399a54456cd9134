"""The parts of the advice on sample size, on problems whose answers are known."""

import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from scipy.optimize import minimize

from margincheck import theory
from margincheck.theory.data.kernels import Kernel, KernelMatrix
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.data.rows import rows_of
from margincheck.theory.distributions.laws import Gaussian
from margincheck.theory.distributions.shapes import SHAPES, signal_task
from margincheck.theory.distributions.tasks import DataSet
from margincheck.theory.learning import (
    adversary,
    assessment,
    curves,
    intervals,
    learners,
    problems,
    trade,
)
from margincheck.theory.learning.advice import Advisor, Subject
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.noisy import NoisyAxes
from margincheck.theory.learning.trials import Trials

ONE = Fraction(1)


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def subject(rows, labels, gamma="auto", *, bias=False):
    return Subject.of_rows(rows_of(rows, "rows"), labels, Preparation(), None, 0, gamma, bias=bias)


class KnownCurve:
    """An experiment whose error is 1/2 − log₂(size)/40, give or take `spread`."""

    def __init__(self, spread=0.0, sees_test_points=False):
        self.spread, self.asked = spread, []
        self.learner = SimpleNamespace(sees_test_points=sees_test_points)

    def outcomes(self, size, count, trials):
        self.asked.append((size, count))
        errors = 1 / 2 - math.log2(size) / 40 + self.spread * np.resize([1, -1, 0], count)
        return np.c_[errors, np.ones(count)]

    def measured(self, count):
        return sorted(size for size, each in self.asked if each == count)


@pytest.mark.parametrize("start", [1, 50, 70, 200, 5000])
@pytest.mark.parametrize("needed", [13.5, 100, 140, 700])
def test_a_crossing_is_found_from_anywhere_with_few_full_measurements(start, needed):
    curve = KnownCurve()
    found = curves.sample_complexity(
        curve, 1 / 2 - math.log2(needed) / 40, 6, Trials(0), start, 2000
    )
    assert [found.size.lower, found.size.value, found.size.upper] == pytest.approx([needed] * 3)
    assert len(curve.measured(6)) <= 3
    assert len(curve.measured(3)) <= 3 + abs(math.log2(start / needed))


@pytest.mark.parametrize(("spread", "sizes"), [(0.03, 6), (0.2, 8)])
def test_the_interval_ends_where_the_errors_intervals_cross_or_is_left_open(spread, sizes):
    curve, target = KnownCurve(spread), 1 / 2 - math.log2(100) / 40
    found = curves.sample_complexity(curve, target, 6, Trials(0), 100, 2000).size
    factor = 2 ** (40 * stats.t.ppf(0.975, 5) * stats.sem(spread * np.resize([1, -1, 0], 6)))
    ends = [100 / factor, 100 * factor] if spread < 0.1 else [1, math.inf]
    assert [found.lower, found.upper] == pytest.approx(ends, rel=0.005)
    assert len(curve.measured(6)) == sizes


@pytest.mark.parametrize(
    ("is_costly", "largest", "later"),
    [(False, 2000, [256, 512]), (False, 300, [256, 300]), (True, 2000, [])],
)
def test_a_whole_curve_has_each_doubling(is_costly, largest, later):
    curve = KnownCurve(sees_test_points=is_costly)
    found = curves.sample_complexity(curve, 1 / 2 - math.log2(100) / 40, 6, Trials(0), 100, largest)
    whole = curves.whole_curve(curve, found, 6, Trials(0), largest)
    assert whole.size == found.size
    assert [point.size for point in whole.curve] == [2, 4, 8, 16, 32, 64, 91, 128, *later]


@pytest.mark.parametrize(
    ("sees_test_points", "size", "tested"),
    [(False, 10, 200), (False, 230, 230), (False, 400, 100), (True, 10, 10)],
)
def test_a_trial_tests_on_other_rows(sees_test_points, size, tested):
    def fit(training, gamma, test):
        assert (len(training), len(test)) == (size, tested)
        return learners.Fit(training.sum(axis=0), False)

    learner = learners.Learner("memory", "", fit, sees_test_points)
    experiment = curves.Experiment(DataSet(np.eye(500), np.ones(500)), learner, ONE)
    assert experiment.trial(size, np.random.default_rng(0)) == (1, False)


@pytest.mark.parametrize(
    ("name", "target", "asked", "largest"),
    [
        ("svm", None, 900, 50),
        ("svm", 0.1, 900, 80),
        ("adversary", 0.1, 900, 50),
        ("svm", 0.1, 2, 2),
    ],
)
def test_some_rows_are_always_kept_for_testing(name, target, asked, largest):
    task, chosen = DataSet(np.eye(100), np.ones(100)), {name: learners.LEARNERS[name]}
    assert assessment.largest_size(task, asked, chosen, target) == largest


@pytest.mark.parametrize(
    ("least", "epsilon", "target", "excess", "applies"),
    [
        (0.1, 0.14, None, 0.14, True),
        (0.1, 0.16, None, 0.16, False),
        (0.1, 0.9, 0.24, 0.14, True),
        (0.1, 0.01, 0.1, 0, False),
        (0.1, 0.01, 0.07, -0.03, False),
        (0, 0.25, None, 0.25, False),
    ],
)
def test_the_lower_bound_speaks_of_errors_between_the_loss_and_a_quarter(
    least, epsilon, target, excess, applies
):
    task = DataSet(np.eye(9), np.ones(9))
    found = assessment.Assessment(task, ONE, epsilon, 2, 9, {}, target, least)
    assert (found.excess, found.target) == pytest.approx((excess, least + excess))
    assert found.lower_bound_applies == applies


@pytest.mark.parametrize(
    ("k", "sizes"), [(1, [1]), (5, [1, 2, 3, 5, 6, 7]), (16, [4, 8, 12]), (60, [15])]
)
def test_shattering_is_measured_at_quarters_of_k_until_it_stops(k, sizes):
    """Nine of these points are shattered, and ten are not."""
    found = assessment.Assessment(DataSet(3 * np.eye(40), np.ones(40)), ONE, 0.1, k, 99, {})
    found.measure_shattering(2, Trials(0))
    assert {x.size: x.probability.value for x in found.shattering} == {m: m < 10 for m in sizes}
    assert found.threshold == Estimate(5, 5, 5)


def test_the_margins_fall_from_the_rows_length_until_the_loss_is_gone():
    """One predictor is best at every margin, so the loss is the share of rows under it."""
    distances = np.geomspace(0.004, 1, 300)
    rows = np.r_[distances, -distances][:, None]
    *_, losses = trade.margin_losses(DataSet(rows, np.sign(rows[:, 0])), Trials(0))
    assert trade.typical_length(rows) == pytest.approx(np.sqrt(np.mean(distances**2)))
    assert list(map(float, losses)) == [0.12, 0.049, 0.019, 0.0078, 0.0031]
    assert list(losses.values()) == [np.mean(distances <= x) for x in losses]


@pytest.mark.parametrize(("flipped", "count"), [(0, 4), (30, 4), (60, 4)])
def test_the_margins_end_once_a_narrower_one_gains_nothing(flipped, count):
    labels = np.where(np.arange(200) < flipped, -1.0, 1.0)
    *_, losses = trade.margin_losses(DataSet(np.full((200, 1), 5.0), labels), Trials(0))
    assert list(losses.values()) == [1, *[flipped / 200] * (count - 1)]


@pytest.mark.parametrize(
    ("sizes", "errors", "chosen"),
    [
        ([100, 109, 111], [0.3, 0.2, 0.1], 1),
        ([math.inf, 50, 20], [0.3, 0.2, 0.1], 2),
        ([math.inf] * 3, [0.3, 0.1, 0.2], 1),
    ],
)
def test_of_the_margins_that_need_about_the_fewest_the_least_loss_wins(sizes, errors, chosen):
    lines = [trade.Margin(ONE / 2**i, 0.3 - i / 10, 1, Estimate(x)) for i, x in enumerate(sizes)]
    assert trade.recommended(lines, errors) is lines[chosen]


def test_a_bias_is_as_long_as_a_typical_row_and_counts_in_k():
    rows, labels = 3 * np.eye(8), np.array([1.0] * 3 + [-1.0] * 5)
    plain, biased = (subject(rows, labels, 1, bias=flag) for flag in (False, True))
    assert (plain.bias, biased.bias, plain.commonest_error) == (0, pytest.approx(3), 3 / 8)
    assert biased.task.points[:, -1] == pytest.approx([3] * 8)
    assert [(x["d"], x["norm_bound"]) for s in (plain, biased) for x in s.sizes_at([ONE])] == [
        (8, 9),
        (9, 18),
    ]


@pytest.mark.parametrize(
    ("gamma", "target", "names", "trials", "stages"),
    [
        (1, None, ["adversary", "svm"], 12, 4),
        (1, 0.1, ["svm"], 40, 3),
        ("auto", None, ["svm"], 40, 4),
    ],
)
def test_what_is_measured_by_default(monkeypatch, gamma, target, names, trials, stages):
    counts = {}
    monkeypatch.setattr(
        assessment.Assessment, "measure_learner", lambda _, name, n, __: counts.update({name: n})
    )
    labels = np.resize([1.0, -1.0], 20)
    advisor = Advisor(subject(3 * labels[:, None], labels, gamma), gamma, 0.07, target)
    assert len(list(advisor.stages(Trials(0)))) >= stages
    assert (counts, advisor.found.target) == (dict.fromkeys(names, trials), target or 0.07)
    assert (advisor.learners["svm"] is learners.SOFT_SVM) == (trials == 40)


@pytest.mark.parametrize(("target", "warns"), [(0.25, True), (0.24, False)])
@pytest.mark.parametrize("bias", [False, True])
def test_the_commonest_class_is_the_bar_for_a_target(target, warns, bias):
    labels = np.resize([1, 0, 0, 0], 40)
    found = theory.sample_complexity(
        np.c_[2 * labels - 1], labels, 0.5, target_error=target, bias=bias, trials=2
    )
    assert ["bias=True" in each for each in found.warnings] == [not bias] * warns
    assert (found.k_gamma, found.least_margin_loss, found.kernel) == (1 + bias, 0, None)
    curve, aim, k = found.plot(Figure().subplots()).lines
    assert list(curve.get_ydata()) == [point.error.value for point in found.learners["svm"].curve]
    assert (aim.get_ydata()[0], k.get_xdata()[0]) == (target, found.k_gamma)


@pytest.mark.parametrize("columns", [5, 60])
def test_the_soft_svm_minimises_its_stated_objective(columns):
    rows, gamma = gaussian(20, columns) + 0.4, Fraction(3, 2)

    def objective(w):
        return w @ w / 2 + 10 * np.mean(np.maximum(1 - rows @ w / float(gamma), 0) ** 2)

    best = minimize(objective, np.zeros(columns)).x
    found = learners.SOFT_SVM.fit(rows, gamma, rows).predictor
    assert found == pytest.approx(best / np.linalg.norm(best), abs=2e-3)


def test_a_blend_goes_no_further_towards_safety_than_it_must():
    training, safe = np.array([[2.0, 0]]), np.array([1.0, 0])
    for angle in (1.0, 1.1, 2, 2.5):
        wanted = 5 * np.array([math.cos(angle), math.sin(angle)])
        found = adversary._made_feasible(wanted, safe, training)
        reached = math.atan2(found[1], found[0])
        assert min(angle, 0.75) - 1e-9 <= reached < math.pi / 3


@pytest.mark.parametrize("shape", [(30, 8), (6, 40)])
def test_the_attack_follows_the_true_gradient_of_its_loss(monkeypatch, shape):
    def checked(loss, position, stage, *rest, **options):
        step = 1e-3 * np.abs(position).max() * gaussian(len(position), seed=len(seen))
        rise = loss(position + step, *stage)[0] - loss(position - step, *stage)[0]
        seen.append((rise / 2, loss(position, *stage)[1] @ step))
        return minimize(loss, position, stage, *rest, **options)

    seen, rows = [], gaussian(*shape) + 3 * np.eye(1, shape[1])
    monkeypatch.setattr(adversary, "minimize", checked)
    training, test = np.split(rows, 2)
    next(adversary.attacks(training, test, learners.max_margin(training)))
    assert seen[0][0] == pytest.approx(seen[0][1], rel=0.01)


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        (Kernel("rbf", 0.3), lambda x, y: math.exp(-0.3 * np.sum((x - y) ** 2))),
        (Kernel("poly", 0.3), lambda x, y: (0.3 * x @ y + 1) ** 3),
        (Kernel("poly", 2, 1), lambda x, y: 2 * x @ y + 1),
    ],
)
def test_a_kernels_features_have_its_inner_products(kernel, formula):
    rows = 2 + gaussian(15, 3)
    found = KernelMatrix.of(rows_of(rows, "rows"), Preparation(), kernel, 0)
    features = found.features()
    assert features @ features.T == pytest.approx(
        np.array([[formula(x, y) for y in rows] for x in rows])
    )
    assert features.shape[1] == (4 if kernel.degree == 1 else 15)
    assert (np.diff(np.linalg.norm(features, axis=0)) < 0).all()


def test_a_kernels_subsample_keeps_its_rows_across_chunks(monkeypatch):
    monkeypatch.setattr("margincheck.theory.data.kernels.MAX_ROWS", 50)
    rows = gaussian(60_000, 40)
    found = KernelMatrix.of(rows_of(rows, "rows"), Preparation(), Kernel("poly", 1, 1), 0)
    assert (found.total, len(set(found.chosen)), found.chosen.max() > 50_000) == (60_000, 50, True)
    assert found.matrix == pytest.approx(rows[found.chosen] @ rows[found.chosen].T + 1)


@pytest.mark.parametrize(
    ("name", "gamma", "d", "k", "norm_bound"),
    [("flat", 1, 32, 16, 35), ("signs", Fraction(1, 2), 100, 80, 400), ("mixture", 2, 100, 20, 29)],
)
def test_a_named_distributions_defaults(name, gamma, d, k, norm_bound):
    task, usual = problems.named(name)
    (sizes,) = problems.sizes_of_source(task.distribution, [usual])
    assert (usual, sizes["d"], sizes["k_gamma"], sizes["norm_bound"]) == (gamma, d, k, norm_bound)
    assert getattr(task, "noise", 0) == 0


def test_each_shape_is_what_its_name_says():
    spectra = {name: np.array(shape(16), dtype=float) for name, shape in SHAPES.items()}
    assert {name: len(x) + 1 for name, x in spectra.items()} == {
        "flat": 32,
        "spiked": 32,
        "power-law": 64,
        "exponential": 48,
        "faint": 96,
        "padded": 6400,
    }
    power, falling = spectra["power-law"], spectra["exponential"]
    assert power[0] / power == pytest.approx(np.arange(1, 64), rel=1e-4)
    assert falling[:-16] / falling[16:] == pytest.approx([4] * 31, rel=1e-4)
    assert [x[15:].sum() for x in (power, falling)] == pytest.approx([15.5] * 2, abs=1e-3)
    assert (np.ptp(spectra["faint"]), np.sum(spectra["spiked"] > 1000)) == (0, 4)
    assert signal_task("flat", Gaussian(), 16).distribution.variances[0] == 4


@pytest.mark.parametrize("k", [1, 5, 64])
def test_noisy_axes_are_just_long_enough_and_their_size_inverts_their_excess(k):
    axes = NoisyAxes(k)
    task = axes.task(Fraction(1, 10))
    assert 0 < task.distribution.floats.max() - k**0.5 <= 1 / 64
    assert task.noise == Fraction(2, 5)
    size = axes.sample_complexity(0.01)
    assert axes.worst_excess(round(size)) == pytest.approx(0.01, rel=0.03)
    finest = axes.excess(round(size), np.linspace(0.001, 0.1, 200)).max()
    assert axes.worst_excess(round(size)) == pytest.approx(finest, rel=0.004)


def test_intervals_of_a_mean_and_of_an_exponent_are_scipys():
    values, sizes = np.array([0.3, 0.5, 0.45, 0.6]), np.array([2, 4, 8, 32])
    found = intervals.mean(values)
    assert (found.lower, found.upper) == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )
    assert intervals.mean([0, 1]) == Estimate(0.5, 0, 1)
    (slope, _), spread = np.polyfit(np.log(sizes), np.log(values), 1, cov=True)
    found = intervals.exponent(sizes, values)
    assert (found.lower, found.upper) == pytest.approx(
        stats.t.interval(0.95, 2, slope, spread[0, 0] ** 0.5)
    )
    assert intervals.exponent([1, 2], [3, 12]) == Estimate(pytest.approx(2))
    assert Estimate(6, 4, 9).over(Estimate(2, 0, 8)) == Estimate(3, 0.5, math.inf)
