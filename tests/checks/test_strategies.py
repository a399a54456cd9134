"""The generators reach the cases that matter."""

import random

import pytest
from hypothesis import Phase, find, given, settings

from margincheck.checks import strategies
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Algebraic
from margincheck.theory.shattering import symbolic


def on_the_margin(case):
    return (
        len(case["points"]) >= 3 and symbolic.margin_squared(case["points"]) == case["gamma"] ** 2
    )


def on_the_line(case):
    return sum(case["spectrum"][case["k"] :]) == case["gamma"] ** 2 * case["k"]


TARGETS = {
    "an exact shattering tie": (strategies.point_cases(), on_the_margin),
    "an exact tie of the tail": (strategies.spectrum_cases(), on_the_line),
    "dependent points": (strategies.point_sets(), lambda x: rational.rank(x) < len(x) <= len(x[0])),
    "nearly dependent points": (
        strategies.point_sets(),
        lambda x: 0 < symbolic.margin_squared(x) < symbolic.tail_radius2(x, 0) / 10**16,
    ),
    "zero eigenvalues": (strategies.spectra(), lambda values: values[0] > 0 == values[-1]),
    "irrational eigenvalues": (
        strategies.covariances(),
        lambda matrix: isinstance(rational.eigenvalues(matrix)[0], Algebraic),
    ),
    "a rotated product": (strategies.products(), lambda product: product.rotation is not None),
}


@pytest.mark.parametrize(("strategy", "wanted"), TARGETS.values(), ids=list(TARGETS))
def test_it_is_reached(strategy, wanted):
    quickly = settings(max_examples=300, phases=[Phase.generate])
    assert wanted(find(strategy, wanted, settings=quickly, random=random.Random(0)))


@given(strategies.rotations(4))
def test_rotations_are_exactly_orthogonal(rotation):
    assert symbolic.gram(rotation) == rational.diagonal([1] * 4)


@given(
    strategies.point_cases(thresholds=["lemma"], nudges=strategies.AT_MOST, kinds=INDEPENDENT_KINDS)
)
def test_cases_are_built_to_meet_the_lemmas_premise(case):
    assert symbolic.eigenvalue_lemma_applies(case["points"], case["gamma"] ** 2)
