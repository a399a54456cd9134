"""The default profile sees a gross error in a main theorem, or in a closed form of theory/."""

import math

import pytest
import scipy.special
import sympy

from margincheck.checks import check
from margincheck.checks.claims.paper import characterisation, upper_bounds
from margincheck.theory.distributions import limits
from margincheck.theory.distributions.tasks import GaussianMixture, Separated
from margincheck.theory.learning.noisy import NoisyAxes


def is_rejected(id):
    found = check(id).statistics
    return found.closest.p_value <= found.level


@pytest.mark.sweep("k\\xb2/12")
@pytest.mark.parametrize("wrong", [lambda k: 12, lambda k: k**2 / 12], ids=["12", "k²/12"])
def test_the_characterisation_with_something_else_for_k(monkeypatch, wrong):
    band = characterisation._complexity_band
    monkeypatch.setattr(
        characterisation, "_complexity_band", lambda task, k, trials: band(task, wrong(k), trials)
    )
    assert is_rejected("tight-characterisation")


def test_the_upper_bound_with_the_root_of_k(monkeypatch):
    capacity = upper_bounds._rho2_k_gamma
    monkeypatch.setattr(upper_bounds, "_rho2_k_gamma", lambda task: math.sqrt(capacity(task)))
    assert is_rejected("upper-bound")


@pytest.mark.parametrize(
    "wrong", [lambda t: sympy.Rational(1, 4), lambda t: (1 + t) / (2 * (1 + t) ** 2)]
)
def test_an_isotropic_limit_that_is_right_only_at_one(monkeypatch, wrong):
    monkeypatch.setattr(limits, "threshold_ratio", wrong)
    assert is_rejected("isotropic-threshold")


@pytest.mark.slow
def test_the_generative_gap_is_told_from_other_exponents():
    told = check("generative-gap").statistics.near_twins
    assert (told["it needs d/v^(4/3)"], told["it needs d/v³"]) == (True, True)


def _at_margin_one(task, gamma):
    return float(task.noise) if task.distribution.variances[0] > gamma else None


@pytest.mark.parametrize(
    ("owner", "name", "wrong"),
    [
        (GaussianMixture, "least_margin_loss", lambda task, g: scipy.special.ndtr(-float(g))),
        (
            GaussianMixture,
            "least_margin_loss",
            lambda task, g: scipy.special.ndtr(-float(task.v) / 2),
        ),
        (Separated, "least_margin_loss", _at_margin_one),
        (NoisyAxes, "excess", lambda axes, m, eta: eta),
    ],
)
def test_a_closed_form_that_is_right_only_at_the_papers_values(monkeypatch, owner, name, wrong):
    monkeypatch.setattr(owner, name, wrong)
    assert check("task-forms-agree").verdict == "refuted"
