"""The noisy regime's sum; what the adversary may know of a file; and heavy tails in one."""

from fractions import Fraction

import numpy as np
import pytest

from margincheck import theory
from margincheck.theory.distributions.tasks import DataSet
from margincheck.theory.learning import minimisers
from margincheck.theory.learning.curves import Experiment
from margincheck.theory.learning.learners import ADVERSARY
from margincheck.theory.learning.noisy import NoisyAxes
from margincheck.theory.learning.trials import Trials


def test_the_least_margin_loss_is_that_of_each_points_majority():
    task, rng = NoisyAxes(3).task(Fraction(1, 10)), np.random.default_rng(0)
    for _ in range(10):
        points, labels, _ = task.draw(rng, 8)
        signed = points * labels[:, None]
        found = minimisers.minimiser(tuple(tuple(map(Fraction, x)) for x in signed), Fraction(1))
        assert found.losses == np.minimum((signed > 0).sum(0), (signed < 0).sum(0)).sum()


@pytest.mark.parametrize(("k", "m", "eta"), [(1, 4, 0.2), (5, 7, 0.3), (4, 60, 0.1)])
def test_the_sum_is_the_mean_excess_of_the_worst_majority(k, m, eta):
    task, rng = NoisyAxes(k).task(Fraction(str(eta))), np.random.default_rng(0)
    points, labels, likely = task.draw(rng, 20_000 * m)
    votes = np.sign(points * (labels * likely)[:, None]).reshape(-1, m, k).sum(axis=1)
    assert 2 * eta * np.mean(votes <= 0) == pytest.approx(NoisyAxes(k).excess(m, eta), rel=0.03)


@pytest.mark.parametrize("k", [10, 77, 1000])
def test_the_worst_excess_follows_the_root_of_k_over_m(k):
    ratios = [NoisyAxes(k).worst_excess(k * each) * each**0.5 for each in (1, 16, 256)]
    assert 0.165 < min(ratios) < max(ratios) < 0.375


def test_on_labels_that_are_coin_flips_the_adversary_errs_half_the_time():
    rng = np.random.default_rng(0)
    task = DataSet(rng.normal(size=(400, 60)) * 9, rng.choice([-1.0, 1.0], 400))
    errors, minimised = Experiment(task, ADVERSARY, Fraction(1)).outcomes(12, 60, Trials(0)).T
    assert (errors.mean(), minimised.mean()) == (pytest.approx(0.5, abs=0.08), 1)


def test_on_labels_that_a_model_can_learn_the_adversary_still_errs():
    points = np.random.default_rng(0).normal(size=(400, 30)) * 9
    task = DataSet(points, np.sign(points[:, 0]))
    assert Experiment(task, ADVERSARY, Fraction(1)).outcomes(8, 20, Trials(0))[:, 0].mean() > 0.85


@pytest.mark.parametrize("rows", [50, 200, 2000])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_long_rows_are_noticed(rows, seed):
    def is_noticed():
        return (
            theory.adapted_dimension(data, 1, seed=seed).results[0].distribution.few_rows_carry_tail
        )

    data = np.random.default_rng(seed).choice([-1.0, 1.0], (rows, 40))
    assert not is_noticed()
    data[: max(1, rows // 100)] *= 10
    assert is_noticed()
