"""Slips that show only away from γ = 1, or only at sizes that no claim reaches."""

from fractions import Fraction

import numpy as np
import pytest

from margincheck import theory
from margincheck.theory.distributions.tasks import DataSet
from margincheck.theory.learning import learners, thresholds
from margincheck.theory.learning.curves import Experiment
from margincheck.theory.learning.trials import Trials

FACTORS = [Fraction(1, 8), Fraction(16)]


def task(factor):
    rng = np.random.default_rng(0)
    labels = rng.choice([-1.0, 1.0], 200)
    return DataSet(np.c_[2 * labels, rng.normal(size=(200, 11))] * float(factor), labels)


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("learner", [*learners.LEARNERS.values(), learners.SOFT_SVM])
@pytest.mark.parametrize("size", [2, 30])
def test_a_learner_sees_only_the_rows_over_the_margin(learner, size, factor):
    usual, scaled = (
        Experiment(task(x), learner, x).outcomes(size, 3, Trials(0)) for x in (Fraction(1), factor)
    )
    assert scaled == pytest.approx(usual)


@pytest.mark.parametrize("factor", FACTORS)
def test_so_do_the_thresholds_and_the_least_loss(factor):
    def measured(gamma):
        rows = task(gamma)
        return (
            thresholds.lemma_sizes(rows, gamma, 9, Trials(0), 12).tolist(),
            thresholds.shattering_chance(rows, gamma, 5, 20, Trials(0)),
            learners.least_margin_loss_found(rows.points * rows.labels[:, None], gamma * 17 / 8),
        )

    assert measured(factor) == measured(Fraction(1))


@pytest.mark.parametrize(("rows", "columns"), [(30_000, 80), (90, 3000)])
def test_k_gamma_of_rows_that_span_several_chunks_is_that_of_their_singular_values(rows, columns):
    data = np.random.default_rng(0).normal(size=(rows, columns)) / np.arange(1, columns + 1) ** 0.5
    spectrum = np.linalg.svd(data, compute_uv=False) ** 2 / rows
    for found in theory.adapted_dimension(data, ["0.03", "0.2", "0.9"]).results:
        level = float(found.gamma) ** 2
        assert found.k_gamma == next(k for k in range(1, 99) if spectrum[k:].sum() <= level * k)


@pytest.mark.parametrize("large", range(1, 6))
def test_eigenvalues_below_the_range_of_floats_count_at_a_margin_further_below(large):
    spectrum = [Fraction(1)] * large + [Fraction(1, 10**400)] * (6 - large)
    (found,) = theory.adapted_dimension(spectrum, Fraction(1, 10**300), input="spectrum").results
    assert (found.k_lower, found.k_upper) == (6, 6)


def test_where_floats_cannot_tell_and_nothing_else_can_the_bracket_ends_at_d():
    rows = np.random.default_rng(0).normal(size=(40, 101))
    covariance, gamma = rows.T @ rows, Fraction(1, 10**300)
    (found,) = theory.adapted_dimension(covariance, gamma, input="covariance").results
    assert (found.k_lower, found.k_upper) == (40, 101)
