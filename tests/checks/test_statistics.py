from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from margincheck.checks import check
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.statistics import hypotheses

KEPT, REJECTED = Test("kept", 0, 1, 0.5), Test("rejected", 0, 1, 1e-9)


def test_binomial_tests_are_scipys():
    events = np.arange(40) < 13
    assert hypotheses.chance_at_most("", events, 0.2).p_value == pytest.approx(
        binomtest(13, 40, 0.2, "greater").pvalue
    )
    assert hypotheses.chance_at_least("", events, 0.5).p_value == pytest.approx(
        binomtest(13, 40, 0.5, "less").pvalue
    )


@pytest.mark.parametrize("mean", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("test", [hypotheses.mean_at_most, hypotheses.mean_at_least])
def test_betting_never_rejects_a_true_mean_too_often(test, mean):
    """Summed exactly over every sample of ten coins."""
    samples = np.array(list(product((0, 1), repeat=10)))
    chances = np.where(samples, mean, 1 - mean).prod(axis=1)
    p_values = np.array([test("", sample, mean).p_value for sample in samples])
    assert p_values.min() < 1 or mean != 0.5
    assert all(chances[p_values <= level].sum() <= level + 1e-12 for level in set(p_values))


def test_a_value_outside_the_assumed_range_is_an_error():
    with pytest.raises(ValueError, match="outside"):
        hypotheses.mean_at_least("", [0.5, 1.5], 0.5)


@pytest.mark.parametrize(
    ("test", "twin", "options", "verdict"),
    [
        (KEPT, REJECTED, {}, "consistent"),
        (KEPT, KEPT, {}, "inconclusive"),
        (REJECTED, REJECTED, {}, "refuted"),
        (REJECTED, REJECTED, {"order_of_growth": True}, "inconclusive"),
        (REJECTED, KEPT, {"expected": "refuted"}, "refuted"),
        (REJECTED, REJECTED, {"expected": "refuted"}, "inconclusive"),
        (KEPT, KEPT, {"expected": "refuted"}, "inconclusive"),
    ],
)
def test_verdicts(test, twin, options, verdict):
    claim = StatisticalClaim(
        "c", study=lambda lab: Findings([test], [twin]), tested="", twin="", **options
    )
    assert check(claim).verdict == verdict
