"""Each measure of a class, as the language computes it, against its bare definition."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory.capacity import by_definition
from margincheck.theory.errors import LimitExceeded


def classes(count, rows, columns):
    chance = random.Random(0)
    for _ in range(count):
        most, width = chance.choice([1, 2]), chance.randint(1, columns)
        yield (
            tuple(
                tuple(Fraction(chance.randint(-most, most)) for _ in range(width))
                for _ in range(chance.randint(rows // 2, rows))
            ),
            Fraction(chance.randint(1, 4), 2),
        )


def measured(call, values, r):
    """Its exact value, which the floats must bear out."""
    claim = conjecture("c", let=["F: matrix(N, m)", "r: positive"], then=f"{call} > 0")
    case = {"F": values, "r": r, "N": len(values), "m": len(values[0])}
    exact = Evaluation(case).value(node := claim.conclusion.left)
    floats = {name: np.array(x, float)[()] for name, x in case.items()}
    assert FloatClaim(claim).value(node, floats) == pytest.approx(float(exact))
    return exact


@pytest.mark.parametrize(
    "call",
    [
        "rademacher_complexity(F)",
        "packing_number(F, r)",
        "vc_dimension(F)",
        "pseudo_dimension(F)",
        "fat_dimension(F, r)",
    ],
)
def test_a_measure_agrees_with_its_definition(call):
    definition, found = getattr(by_definition, call.partition("(")[0]), set()
    cube = tuple(product([Fraction(-1), Fraction(1)], repeat=3))
    for values, r in [*classes(60, rows=10, columns=3), (cube, Fraction(1))]:
        found.add(expected := definition(values, r) if "r)" in call else definition(values))
        assert measured(call, values, r) == expected
    assert len(found) >= 3


def test_a_cover_agrees_with_a_solvers_least_balls():
    sharp = 0
    for values, r in classes(30, rows=5, columns=3):
        possible = by_definition.covering_numbers(values, r)
        assert measured("covering_number(F, r)", values, r) in possible
        sharp += len(possible) == 1
    assert sharp >= 15


@pytest.mark.parametrize(("radius", "count"), [("sqrt(2/3)", 1), ("0.8164", 2), ("0.7", 3)])
def test_a_closed_ball_may_be_centred_anywhere(radius, count):
    assert check(conjecture("c", then=f"covering_number(I(3), {radius}) == {count}"))


def test_a_class_that_is_too_large_is_refused():
    with pytest.raises(LimitExceeded, match="limited to 10 functions on 128 points"):
        conjecture("c", let="F: matrix(11, m)", then="covering_number(F, 1) > 0")


def test_a_pass_names_the_limit_on_a_class():
    claim = conjecture("c", let="F: signs(m)[N]", then="2^vc_dimension(F) <= N")
    result = check(claim, profile="quick")
    assert (result.verdict, "64 functions on 16 points" in result.size_limit) == ("held", True)
