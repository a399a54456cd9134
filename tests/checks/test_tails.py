"""Tails of a known law: balls against SciPy and against plain sums, and the verdicts on them."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from margincheck.checks import check, conjecture, sharpen
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.search.float_claim import FloatClaim

EVENTS = {
    "S < t": lambda s, t: s < t,
    "S <= t": lambda s, t: s <= t,
    "t == S": lambda s, t: s == t,
    "-2*S/3 < -t": lambda s, t: 2 * s > 3 * t,
    "abs(S - t) >= 7": lambda s, t: abs(s - t) >= 7,
    "(S - t)^2 <= 9 and S != t": lambda s, t: 0 < abs(s - t) <= 3,
    "sqrt(S + 1) > t/20 implies 1/(S + 1/2) > 1/300": lambda s, t: (
        400 * (s + 1) <= t * abs(t) or s < 300
    ),
    "min(S, t) < 100 or 0*S > 1": lambda s, t: min(s, t) < 100,
}


def both_values(let, text, case):
    claim = conjecture("c", let=let, then=f"P({text}) >= 0")
    floats = {
        n: np.array(x, dtype=float)[None, None] if type(x) is tuple else np.float64(x)
        for n, x in case.items()
    }
    exact = Evaluation(case).value(claim.conclusion.left)
    return exact, FloatClaim(claim).value(claim.conclusion.left, floats).item()


@settings(max_examples=120)
@given(
    st.sampled_from(list(EVENTS)),
    st.sampled_from([3, 1024, 1100]),
    st.sampled_from([Fraction(x) for x in ("0", "1", "1/2", "1/4", "1/64", "7/8")]),
    st.sampled_from([Fraction(0), Fraction(1), Fraction(1, 3), Fraction(1, 2), Fraction(9, 10)]),
    st.sampled_from([0, 0, 1, -1, Fraction(1, 2), 40]),
)
def test_a_binomial_tail_is_the_sum_of_its_terms(event, n, p, share, shift):
    t = Fraction(math.floor(n * share) + shift)
    hit, miss = p.numerator, p.denominator - p.numerator
    terms = (
        math.comb(n, s) * hit**s * miss ** (n - s) for s in range(n + 1) if EVENTS[event](s, t)
    )
    expected = Fraction(sum(terms), p.denominator**n)
    exact, in_floats = both_values(
        ["t: real", "S ~ binomial(n, p)"], event, {"n": n, "p": p, "t": t}
    )
    assert expected * (1 - Fraction(1, 10**15)) <= exact <= expected * (1 + Fraction(1, 10**15))
    assert in_floats == pytest.approx(float(expected), rel=1e-8, abs=1e-280)


LET = ["t: real", "a: vector(3)", "x, y ~ gaussian", "u, v ~ gaussian(3)", "g ~ gaussian(k)"]
LET += ["s ~ rademacher(k)", "Z ~ gaussian(2, 3)"]
NORMAL = stats.norm
CONTINUOUS = {
    "x > t": lambda t, k: NORMAL.sf(t),
    "x <= t or x == 5": lambda t, k: NORMAL.cdf(t),
    "x^2 > t^2": lambda t, k: 2 * NORMAL.sf(abs(t)),
    "-1 <= 2*x - 1 < abs(t)": lambda t, k: NORMAL.cdf((abs(t) + 1) / 2) - 0.5,
    "exp(x) > 2^t": lambda t, k: NORMAL.sf(t * math.log(2)),
    "x + t >= 2*y": lambda t, k: NORMAL.cdf(t / math.sqrt(5)),
    "a @ (u + a) - v[2] > t": lambda t, k: NORMAL.sf((t - 9) / math.sqrt(10)),
    "u[1] + a @ u - x > t + x": lambda t, k: NORMAL.sf(t / 4),
    "sum(g)/sqrt(k) < t": lambda t, k: NORMAL.cdf(t),
    "sum(a[i]*u[i] + 1 for i in 2..3) > t": lambda t, k: NORMAL.sf((t - 2) / math.sqrt(8)),
    "a @ (diag(a) @ u) > t": lambda t, k: NORMAL.sf(t / math.sqrt(33)),
    "(0*a) @ u <= t": lambda t, k: float(t >= 0),
    "g @ g >= k + t*sqrt(k)": lambda t, k: stats.chi2.sf(k + t * math.sqrt(k), k),
    "norm(g) < sqrt(k) + t": lambda t, k: stats.chi2.cdf(max(0, math.sqrt(k) + t) ** 2, k),
    "sum(g[i]^2 for i in 1..k)/k > 1 + t/k": lambda t, k: stats.chi2.sf(k + t, k),
    "sum(Z*Z) > t": lambda t, k: stats.chi2.sf(t, 6),
    "sum(s) >= t*1000": lambda t, k: stats.binom.sf(math.ceil((k + 1000 * t) / 2) - 1, k, 0.5),
}


@pytest.mark.parametrize("event", CONTINUOUS)
@settings(max_examples=25)
@given(
    st.integers(-20, 140).map(lambda x: Fraction(x, 4)), st.sampled_from([1, 2, 50, 10**5, 10**9])
)
def test_a_ball_agrees_with_scipy(event, t, k):
    case = {"t": t, "k": k, "a": (Fraction(1), Fraction(-2), Fraction(2))}
    expected = pytest.approx(CONTINUOUS[event](float(t), k), rel=1e-6, abs=1e-290)
    exact, in_floats = both_values(LET, event, case)
    assert (float(exact), in_floats) == (expected, expected)


def result(let, then, given=(), **settings):
    return check(conjecture("c", let=let, given=given, then=then), **settings)


@pytest.mark.parametrize(
    ("let", "then", "verdict"),
    [
        ("x ~ gaussian", "P(x > 37) <= 10^-299", "consistent"),
        ("x ~ gaussian", "P(x > 37) <= 10^-300", "refuted"),
        ("x ~ gaussian", "P(x > 0) == 1/2", "consistent"),
        (["x ~ gaussian", "t: positive"], "P(x > t) <= exp(-t^2/2)/2", "consistent"),
        (["x ~ gaussian", "t: positive"], "P(x > t) >= exp(-t^2/2)/80", "refuted"),
        ("S ~ binomial(1000000, 1/2)", "P(S > 502000) <= 0.00003", "refuted"),
        ("s ~ rademacher(n)", "P(sum(s) == 0) >= 0.004 or n % 2 == 1", "refuted"),
    ],
)
def test_such_a_tail_needs_no_draws(let, then, verdict):
    found = result(let, then)
    assert (found.verdict, found.evidence, found.sampling) == (verdict, "exact", None)
    assert bool(found) == (verdict == "consistent")


@pytest.mark.parametrize("event", ["sqrt(x) > 1", "u[4 - 0] > 0", "sum(u[i] for i in 0..2) > 0"])
def test_an_event_with_no_value_refutes_nothing(event):
    found = result(["x ~ gaussian", "u ~ gaussian(3)"], f"P({event}) > 1")
    assert (found.verdict, found.undefined) == ("inconclusive", 1)


@pytest.mark.parametrize(
    "event", ["x - x + y*x > 0", "u[1]*u[2] + u[1] > 3", "sum(x + u[i] for i in 1..3) > 3"]
)
def test_what_is_not_seen_to_be_linear_in_gaussians_is_sampled(event):
    assert result(["x, y ~ gaussian", "u ~ gaussian(3)"], f"P({event}) < 0.9").sampling.draws


def test_max_size_bounds_the_trials_and_the_result_says_how_far_they_went():
    found = result(["S ~ binomial(m, 1/2)"], "P(S >= 0.6*m) <= exp(-m/50)", max_size=40)
    assert (found.verdict, 20 < found.sizes["m"] <= 40) == ("held", True)


@pytest.mark.parametrize(
    ("let", "then", "best"),
    [
        (["x ~ gaussian", "t: positive"], "P(x > t) <= c*exp(-t^2/2)", 0.5),
        ("x ~ gaussian", "E(abs(x)) <= c", math.sqrt(2 / math.pi)),
    ],
)
def test_sharpen_brackets_the_constant(let, then, best):
    found = sharpen(
        conjecture("c", let=let, then=then, constants={"c": 1}), profile="quick", steps=6
    )
    (constant,) = found.constants
    assert 0.9 * best < constant.refuted_at < best <= 1.001 * constant.held_at < 1.1 * best
    assert ("1 in 32,000" in str(found)) == ("E(" in then)
