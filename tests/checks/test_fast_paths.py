"""Each short way to an exact answer, against the general way."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import Undefined, conjecture
from margincheck.checks.extrema import sub_gaussian
from margincheck.checks.formula import marginals, moment_bounds
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Chance, OverKind, parts_of_type
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory.arithmetic.rational import simplest_between
from margincheck.theory.errors import Undecided

LAW = ["D: distribution", "x ~ D", "v: positive"]
PRODUCT = ["D: product(d)", "x, y ~ D", "a: vector(d)"]


def _premised_on(statement):
    """In a conclusion, t would become a variable of the claim."""
    return conjecture("bound", let=LAW, given=statement, then="v > 0")


def _answer(claim, case):
    values = claim.over.read(case, claim.variable_names)
    try:
        return Evaluation(values).every(claim.premises).holds
    except Undecided:
        return None


def _law(rng):
    """Most have the mean 0, and some are symmetric, so that the bound can be tight at t = 0."""
    atoms = [Fraction(rng.randint(-6, 6), rng.choice([1, 2, 7])) for _ in range(rng.randint(1, 4))]
    odds = [Fraction(rng.choice([1, 1, 2, 5, 40])) for _ in atoms]
    if rng.random() < 0.4:
        atoms, odds = [*atoms, *(-x for x in atoms)], odds * 2
    weights = [each / sum(odds) for each in odds]
    mean = sum(x * p for x, p in zip(atoms, weights, strict=True)) if rng.random() < 0.9 else 0
    scale = rng.choice([1, 1, 1000, Fraction(1, 1000)])
    return [(x - mean) * scale for x in atoms], weights


def _least_proxy(atoms, weights):
    """The greatest of 2 log E exp(tx)/t² on a grid, in floats."""
    reach = float(max(map(abs, atoms))) or 1
    grid = [sign * 1.02**power / reach for power in range(-200, 200) for sign in (1, -1)]
    pairs = list(zip(map(float, atoms), map(float, weights), strict=True))
    return max(2 * math.log(sum(p * math.exp(t * x) for x, p in pairs)) / t**2 for t in grid)


@pytest.mark.parametrize("seed", range(25))
def test_a_moment_bound_is_decided_as_the_general_methods_decide_it(seed, monkeypatch):
    claim = _premised_on("subgaussian(x, sqrt(v))")
    assert moment_bounds.moment_bound_in(*parts_of_type(OverKind, *claim.premises))
    atoms, weights = _law(random.Random(seed))
    variance = sum(x * x * p for x, p in zip(atoms, weights, strict=True))
    least = Fraction(_least_proxy(atoms, weights)).limit_denominator(10**12)
    proxies = [variance, *(least * Fraction(share, 1000) for share in (500, 999, 1001, 2000))]
    cases = [{"D": {"atoms": atoms, "weights": weights}, "v": v} for v in proxies if v > 0]
    quickly = [_answer(claim, case) for case in cases]
    assert None not in quickly
    monkeypatch.setattr(moment_bounds, "moment_bound_in", lambda node: None)
    for case, answer in zip(cases, quickly, strict=True):
        assert _answer(claim, case) in (answer, None)


def test_a_moment_bound_turns_at_its_least_proxy():
    for seed in range(100):
        atoms, weights = _law(random.Random(seed))
        law = {x: sum(p for y, p in zip(atoms, weights, strict=True) if y == x) for x in atoms}
        if len(law) == 1 or sum(x * p for x, p in law.items()):
            continue
        least = Fraction(_least_proxy(atoms, weights))
        assert sub_gaussian.point_of_failure(law, least * Fraction(99_999, 100_000)) is not None
        assert sub_gaussian.point_of_failure(law, least * Fraction(101, 100)) is None


@pytest.mark.parametrize(
    ("statement", "holds"),
    [
        ("subgaussian(x, sqrt(v))", True),
        ("subgaussian(x*sqrt(2), sqrt(2*v))", True),
        ("subgaussian(-x*sqrt(2), sqrt(1.99*v))", False),
        ("subgaussian(x, v*log(3))", True),
        ("subgaussian(x, v*log(2.7))", False),
        ("subgaussian(x + 1/10^9, 100*v)", False),
        ("subgaussian(0*x, 0*v)", True),
        ("subgaussian(x, 0*v)", False),
        ("all(E(exp(t*x)) <= exp(-t^2*v) for t in real)", False),
        ("all(E(exp(t*(x - 1))) <= exp(t^2*v/2) for t in positive)", True),
    ],
)
def test_a_fair_sign_at_the_edges_of_the_short_way(statement, holds):
    claim = _premised_on(statement)
    assert _answer(claim, {"D": {"atoms": [-1, 1], "weights": ["1/2", "1/2"]}, "v": 1}) is holds


@pytest.mark.parametrize(
    ("mean", "is_short"),
    [
        ("E(x*x - a*x + 2)", True),
        ("P(exp(x[2]) > 2 and (a*x)[2] < 1)", True),
        ("sum(E(1/x[i]) for i in 1..2)", True),
        ("E(1/x[3])", True),
        ("E(x[4])", True),
        ("E(x[1]*x[2])", False),
        ("E(x[1]*y[1])", False),
        ("E(x[1]*sum(x))", False),
        ("E(x*x[1])", False),
        ("E((1/x)[1])", False),
        ("E(prod(x[i] + 1 for i in 1..d))", False),
        ("sum(E(x[i]*max(x[i] for i in 1..d)) for i in 1..d)", False),
    ],
)
def test_a_mean_of_one_entry_is_that_over_the_joint_law(mean, is_short, monkeypatch):
    claim = conjecture("mean", let=PRODUCT, then=f"{mean} != 7*{mean}")
    (chance,) = set(parts_of_type(Chance, claim.conclusion))
    assert (
        bool(marginals.is_entry_by_entry(chance) or marginals.only_place_read(chance)) is is_short
    )
    law = {
        "atoms": [[0, 1, -2], [3, -1, "1/2"], [0, 5, 2]],
        "weights": [[0, "1/3", "2/3"], ["1/2", "1/8", "3/8"], ["1/5", 0, "4/5"]],
    }
    case = claim.over.read({"D": law, "d": 3, "a": [2, -3, 1]}, claim.variable_names)

    def value():
        try:
            return repr(Evaluation(case).value(claim.conclusion.left))
        except Undefined:
            return None

    def in_floats():
        values = {name: np.array(x, dtype=float)[None, None] for name, x in case.items()}
        sizes = {name: np.float64(case[name]) for name in claim.over.size_names}
        return FloatClaim(claim).value(claim.conclusion.left, values | sizes).ravel()

    quickly, quickly_in_floats = value(), in_floats()
    monkeypatch.setattr(marginals, "is_entry_by_entry", lambda node: False)
    monkeypatch.setattr(marginals, "only_place_read", lambda node: None)
    assert value() == quickly
    np.testing.assert_allclose(in_floats(), quickly_in_floats)


def test_the_simplest_rational_is_the_first_that_a_count_finds():
    rng = random.Random(0)
    for _ in range(300):
        low, high = sorted(Fraction(rng.randint(1, 90), rng.randint(1, 40)) for _ in range(2))
        counted = (Fraction(math.ceil(low * below), below) for below in range(1, 41))
        assert simplest_between(low, high) == next(x for x in counted if x <= high)
