"""Each statistical claim fails when what it says is changed, at the sizes where it runs."""

from dataclasses import replace

import numpy as np
import pytest

from margincheck.checks import check
from margincheck.checks.claims.paper import gaps, upper_bounds
from margincheck.theory.distributions import limits
from margincheck.theory.distributions.points import Product
from margincheck.theory.learning.learners import ADVERSARY, Fit


def fails(id, profile="ci"):
    result = check(id, profile=profile)
    return (result.verdict, result.crash) in (("inconclusive", None), ("refuted", None))


@pytest.mark.sweep("")
@pytest.mark.parametrize("kind", ["", "dimension-", "fat-", "set-", "universal-"])
def test_an_upper_bound_needs_its_capacity(monkeypatch, kind):
    monkeypatch.setattr(upper_bounds, "enough_examples", lambda capacity, epsilon: 1 / epsilon**2)
    assert fails(f"{kind}upper-bound")


def test_an_upper_bound_needs_its_rate(monkeypatch):
    monkeypatch.setattr(
        upper_bounds, "enough_examples", lambda capacity, epsilon: capacity / epsilon
    )
    assert fails("upper-bound", "quick")


@pytest.mark.parametrize("claims_to_minimise", [True, False])
def test_a_learner_that_flips_coins_breaks_the_norm_bound(monkeypatch, claims_to_minimise):
    rng = np.random.default_rng(0)
    coins = replace(
        ADVERSARY, fit=lambda rows, *_: Fit(rng.normal(size=rows.shape[1]), claims_to_minimise)
    )
    monkeypatch.setattr(upper_bounds, "ADVERSARY", coins)
    assert fails("norm-upper-bound")
    assert fails("norm-upper-bound", "quick")


@pytest.mark.parametrize("limit", [lambda share: 1 - share, lambda share: (1 - share**0.5) ** 3])
def test_the_eigenvalues_limit_is_tested_on_both_sides(monkeypatch, limit):
    monkeypatch.setattr(limits, "eigenvalue_limit", limit)
    assert fails("smallest-eigenvalue-limit")


@pytest.mark.slow
def test_an_adversary_that_always_errs_breaks_the_generative_gap(monkeypatch):
    always = replace(ADVERSARY, fit=lambda rows, *_: Fit(np.zeros(rows.shape[1]), True))
    monkeypatch.setattr(gaps, "ADVERSARY", always)
    monkeypatch.setattr(gaps, "_mixture_needs", lambda *_: [gaps.Estimate.exactly(1)] * 2)
    assert fails("generative-gap")


@pytest.mark.parametrize("profile", ["quick", "ci"])
def test_the_lower_bound_needs_more_than_its_eight_long_coordinates(monkeypatch, profile):
    monkeypatch.setattr(
        Product,
        "sample",
        lambda self, rng, count, whole=Product.sample: whole(self, rng, count)[:, :8],
    )
    assert fails("lower-bound", profile)


def test_a_result_says_which_twins_it_told_apart():
    result = check("universal-upper-bound")
    near, measured = result.statistics.near_twins, result.statistics.measurements
    assert (near["the capacity dropped"], near["1/ε for 1/ε²"]) == (True, True)
    assert near["bounds that leave 1.25 times less room"] is False
    assert "told apart from: the capacity dropped" in str(result)
    assert 1.8 < measured["the exponent of 1/ε, with noise"].value < 2.2
    assert 0.9 < measured["the exponent of the capacity, with noise"].value < 1.1
