"""What a sampled test rests on: intervals, bounds of growth, and means."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from margincheck.checks import Undefined, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.operations.intervals import Interval
from margincheck.checks.sampling.confidence import least_mean
from margincheck.checks.sampling.draws import Enclosure, OnDraws
from margincheck.checks.sampling.growth import Growth, growth
from margincheck.checks.sampling.moments import exact_mean
from margincheck.theory import Undecided

LET = ["x, y ~ gaussian", "u, v ~ gaussian(3)", "A ~ gaussian(3, 3)", "s ~ rademacher(3)"]
LEAVES = ["x", "y", "u[2]", "u @ v", "u @ u", "sum(s)", "s[1]", "prod(u)", "norm(u - v)", "max(u)"]
LEAVES += ["0.1", "3", "10^20", "10^-200", "10^200", "pi", "det(A)", "opnorm(A)", "trace(A^2)"]
LEAVES += ["eig(A + A.T, 2)", "sv(A, 3)", "tail(A @ A.T, 1)", "k_gamma(A @ A.T, 1)", "rank(A)"]
LEAVES += ["(A @ u) @ s", "sum(outer(u, s))", "sum(A[2]/v)", "sum(diag(diag(A)))", "s @ s"]
LEAVES += ["sum(u[i]^i for i in 1..3 if v[i] > 0)", "max(u[i]*s[i] for i in 1..3)", "min(exp(v))"]
LEAVES += ["prod(1 + u[i] for i in 1..3)", "norm(A*A - A.T)", "sum((u @ A)^3)"]
FORMS = ["({} + {})", "({} - {})", "({})*({})", "({})/({})", "({}) % ({})", "min({}, {})"]
FORMS += ["max({}, {})", "abs({})", "-({})", "({})^2", "({})^3", "({})^-2", "({})^0.3", "sqrt({})"]
FORMS += ["exp(min({}, 2000))", "log({})", "log2({})", "floor({})", "ceil({})", "2^min({}, 99)"]
formulas = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=5,
)
DRAWS = 6


def chance_of(text, let=LET, word="E"):
    return conjecture("c", let=let, then=f"{word}({text}) > 0").conclusion.left


def drawn(chance, seed, extreme=1e170):
    """At ordinary and extreme scales, and whole, so that there are ties."""
    rng, exact, found = np.random.default_rng(seed), OnDraws({}), {}
    for random in chance.randoms:
        values = rng.normal(size=(DRAWS, *exact.lengths(random)))
        values[1], values[2], values[3] = (
            values[1] / extreme,
            values[2] * extreme,
            values[3].round(),
        )
        found[random] = values if random.law == "gaussian" else np.where(values < 0, -1.0, 1.0)
    return found


def enclosure(draws):
    found = Enclosure({})
    found.draw({name: Interval(x, x, name.law != "gaussian") for name, x in draws.items()})
    return found


def each_draw(draws):
    exact = OnDraws({})
    for position in range(DRAWS):
        exact.draw({n: np.frompyfunc(Fraction, 1, 1)(x[position]) for n, x in draws.items()})
        yield position, exact


def is_at_most(left, right):
    """Either may be an infinity, and a tie that cannot be decided passes."""
    if isinstance(left, float) and math.isinf(left):
        return left < 0
    if isinstance(right, float) and math.isinf(right):
        return right > 0
    exact = [Fraction(x) if isinstance(x, float) else x for x in (left, right)]
    return exact[0] <= exact[1]


@settings(max_examples=400)
@given(formulas, st.integers(0, 999))
def test_an_interval_holds_the_exact_value(text, seed):
    chance = chance_of(f"{text} + 0*s[1]")
    draws = drawn(chance, seed)
    with np.errstate(all="ignore"):
        found = enclosure(draws).interval(chance.body).map(lambda x: np.broadcast_to(x, DRAWS))
    for position, exact in each_draw(draws):
        try:
            value = exact.value(chance.body)
            assert is_at_most(found.lower[position], value)
            assert is_at_most(value, found.upper[position])
        except (Undefined, Undecided):
            continue


@pytest.mark.parametrize("text", [leaf for leaf in LEAVES if leaf != "rank(A)"])
def test_on_ordinary_draws_an_interval_is_narrow(text):
    chance = chance_of(f"{text} + x")
    with np.errstate(all="ignore"):
        found = enclosure(drawn(chance, 0)).interval(chance.body)
    assert found.upper[0] - found.lower[0] <= 1e-9 * (1 + abs(found.upper[0]))


@pytest.mark.parametrize(
    "text",
    [
        "x < y",
        "x >= 0 and not y > 0 or u[1] == v[1]",
        "sum(s) == 1 or sum(s) % 3 != 0",
        "all(u[i] <= 0 for i in 1..3 if s[i] > 0)",
        "any(u[i] > v[i] for i in 1..3 if i != 2)",
        "A @ A.T >> I(3)/9",
        "A << 2*I(3)",
        "s*s == s or u != v",
    ],
)
def test_a_condition_is_certain_only_where_it_is_so(text):
    chance, answers = chance_of(text, word="P"), []
    for seed in range(20):
        draws = drawn(chance, seed, 1e9)  # exact eigenvalues that nearly tie are slow
        with np.errstate(all="ignore"):
            holds, fails = enclosure(draws).certainty(chance.body)
        answers += [(holds[i], fails[i], x.truth(chance.body).holds) for i, x in each_draw(draws)]
    assert not any(fails if truth else holds for holds, fails, truth in answers)
    assert sum(holds or fails for holds, fails, _ in answers) > len(answers) / 2


@settings(max_examples=200)
@given(formulas, st.integers(0, 999), st.sampled_from([1.0, 3.0, 30.0]))
def test_no_draw_exceeds_the_bound_on_growth(text, seed, radius):
    chance = chance_of(f"{text} + 0*x")
    draws, support = drawn(chance, seed), Enclosure({})
    ends = {name: np.inf if name.law == "gaussian" else 1.0 for name in draws}
    draws = {
        name: np.clip(9 * x, -min(radius, ends[name]), min(radius, ends[name]))
        for name, x in draws.items()
    }
    support.draw(
        {
            n: Interval(*(np.full_like(x[:1], s * ends[n]) for s in (-1, 1)))
            for n, x in draws.items()
        }
    )
    with np.errstate(all="ignore"):
        size = growth(chance.body, support)
        bound = size.constant + size.factor * np.power(radius, size.degree) * np.exp(
            size.rate * radius
        )
    for _, exact in each_draw(draws) if math.isfinite(bound) else ():
        try:
            assert is_at_most(abs(exact.value(chance.body)), float(bound) * (1 + 1e-9))
        except (Undefined, Undecided):
            continue


@pytest.mark.parametrize("size", [Growth(3), Growth(0, 2, 6), Growth(1, 1, 2, 1.5)])
@pytest.mark.parametrize("radius", [4, 7])
def test_the_bound_past_a_radius_covers_the_integral(size, radius):
    r = np.linspace(radius, radius + 12, 100_001)
    values = size.constant + size.factor * r**size.degree * np.exp(size.rate * r)
    integral = np.trapezoid(2 * values * np.exp(-(r**2) / 2) / math.sqrt(2 * math.pi), r)
    assert integral <= size.beyond(radius, 1) <= 8 * integral


FINITE = ["s ~ rademacher(3)", "b ~ bernoulli(1/3, 2)", "c ~ binomial(4, 1/5)"]


@pytest.mark.parametrize(
    "text",
    [
        "(s[1] + 2*b[2] - c/3)^5",
        "norm(s + b[1])^4 - abs(c - 1)^2",
        "trace((outer(s, s) + c*I(3))^2)",
        "sum(i*s[i]*s[1] for i in 1..3 if i != 2)*prod(b + 1)",
        "s @ diag(s + 1).T @ s/sqrt(2)",
    ],
)
def test_the_mean_of_a_polynomial_is_the_sum_over_its_outcomes(text):
    chance = chance_of(text, FINITE)
    assert exact_mean(chance, {}, 10**5) == Evaluation({}).value(chance)


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("x^10", 945),
        ("(w + 1)^4", Fraction(16, 5)),
        ("(u @ u)^2", 15),
        ("abs(x)^3", None),
        ("x/y", None),
        ("sum(x for i in 1..3 if y > 0)", None),
        ("max(x, 0)", None),
    ],
)
def test_the_moments_of_the_continuous_laws(text, mean):
    assert exact_mean(chance_of(text, [*LET, "w ~ uniform"]), {}, 10**5) == mean


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
@pytest.mark.parametrize(
    ("draw", "floor", "mean"),
    [
        (lambda rng: rng.exponential(size=60), 0, 1),
        (lambda rng: 1.0 * (rng.random(60) > 0.02), 0, 0.98),
        (lambda rng: rng.uniform(-1, 1, 3000), -1, 0),
    ],
)
def test_the_bound_on_a_mean_is_wrong_no_more_often_than_it_says(draw, floor, mean, scale):
    rng = np.random.default_rng(0)
    bounds = [least_mean(draw(rng) * scale, floor * scale, 0.1) / scale for _ in range(300)]
    assert np.mean(np.greater(bounds, mean)) <= 0.1
    # At an extreme scale the test pays more for choosing its bet, and 60 draws show little.
    assert scale != 1 or np.median(bounds) > (mean + floor) / 2 - 0.25
