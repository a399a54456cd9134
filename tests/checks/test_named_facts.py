"""The facts that give a mean under a continuous law. Sampling cannot test such an equation."""

import mpmath
import pytest

from margincheck.checks import catalogue, check
from margincheck.checks.formula.binding import bound_to, substituted
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.tree import Chance, Choice, conjuncts, number, rewritten
from margincheck.checks.kernel.library import facts
from margincheck.theory.data.inputs import rational_number

FACTS = {each.id: each for each in facts()}
SETTINGS = {
    "gaussian-generating": [{"t": "-3/2"}, {"t": "1/3"}],
    "stein-identity": [{"k": k} for k in (1, 2, 4, 5)],
    "uniform-moments": [{"k": k} for k in (1, 2, 5)],
    "gaussian-size": [{}],
    "gaussian-law": [{"t": "-3"}, {"t": "3"}],
    "normal-symmetry": [{"t": "-2"}, {"t": "1/3"}, {"t": "3"}],
}


def integrated(node):
    if not isinstance(node, Chance):
        return node
    (draw,) = node.randoms

    def value(x):
        body = node.body if node.word == "E" else Choice(number(1), node.body, number(0))
        return float(constant(bound_to(body, {draw: number(rational_number(float(x)))})))

    if draw.law == "uniform":
        mean = mpmath.quad(value, [-1, 0, 1]) / 2
    else:
        mean = mpmath.quad(lambda x: value(x) * mpmath.npdf(x), [-14, -3, 0, 3, 14])
    return number(rational_number(float(mean)))


@pytest.mark.parametrize(("id", "values"), [(id, x) for id, own in SETTINGS.items() for x in own])
def test_the_sides_of_each_agree_numerically(id, values):
    numbers = {name: number(rational_number(value)) for name, value in values.items()}
    for equation in conjuncts(rewritten(substituted(FACTS[id].formulas[-1], numbers), integrated)):
        left, right = (float(constant(side)) for side in equation.sides)
        assert left == pytest.approx(right, abs=1e-9)


def test_the_catalogue_attacks_every_other_fact():
    textbook = {id for id, fact in FACTS.items() if "says" in fact.details and not fact.chosen}
    assert textbook - catalogue().keys() == SETTINGS.keys()


@pytest.mark.parametrize("id", ["binomial-bounds", "chi-squared-tails"])
def test_a_fact_with_no_array_is_attacked_at_large_sizes(id):
    result = check(id, profile="quick")
    assert result.verdict is result.expected
    assert result.sizes["k"] > 20
