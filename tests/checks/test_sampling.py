"""Sampling refutes no true statement, and passes none that its own draws put in doubt."""

import math

import pytest
import scipy.stats

from margincheck.checks import check, conjecture
from margincheck.checks.language.outcomes import Status
from margincheck.checks.sampling.testing import run_test

X, T = "x ~ gaussian", "t: positive"


def result(let, then, given=(), **settings):
    return check(conjecture("c", let=let, given=given, then=then), **settings)


@pytest.mark.parametrize(
    ("let", "then"),
    [
        ([X, T], "P(exp(t*x) > 0) == 1"),
        ("u ~ uniform(400)", "P(prod(u) != 0) >= 1/2"),
        ("s ~ rademacher(40)", "P((sum(s)/10) % 0.1 == 0) >= 1/2"),
        (X, "P(x + 10^20 > 10^20) >= 0.49"),
        (X, "P(10^-200*(10^-200*x) > 0) >= 0.49"),
        (X, "P(10^200*(10^200*x)/10^400 < 1) >= 0.8"),
        (X, "P(2^60*x % 1 == 0) <= 0.01"),
        (X, "P(floor(10^30*x) % 2 == 1) >= 0.49"),
        ("Z ~ gaussian(2, 3)", "P(det(Z.T @ Z) == 0) >= 0.99"),
        ([X, "b ~ bernoulli(p)"], "E(x + b/p) >= 1/2"),
        ([X, "b ~ bernoulli(10^-9)"], "E(abs(x) + 10^9*b) >= 1.7"),
        (["x, y ~ gaussian", "t: real"], "E(exp(t*x - t^2/2) + y) >= 1/2"),
        (X, "E(abs(x)^41) >= 10^24"),
        (X, "E(exp(x^4/10^6)) >= 2"),
        (X, "E(1/x^2) >= 10^400"),
        (X, "E(max(x - 7, 0)*10^14) >= 1"),
        (X, "E(abs((x + 10^20) - 10^20)) >= 0.79"),
    ],
)
def test_a_true_statement_is_not_refuted(let, then):
    assert result(let, then).verdict != "refuted"


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (X, "E(x^8) >= 105.001"),
        ("u ~ uniform(3)", "E(norm(u)^4) <= 1.2666"),
        ([X, "S ~ binomial(5000, 0.1)"], "E((S + x)^2) <= 250450"),
        (X, "E(abs(x)^3) >= 1.7"),
        ("x ~ gaussian(n)", "E(norm(x)) >= 0.9*sqrt(n)"),
        ("x ~ gaussian(40)", "E(norm(x)) >= sqrt(40)"),
        ("x ~ gaussian(40)", "E(norm(x)) <= 0.98*sqrt(40)"),
        ("x ~ gaussian(n)", "E(max(x)) <= 3"),
        ("Z ~ gaussian(4, 4)", "E(opnorm(Z)) >= 4"),
        ([X, T], "E(exp(t*x)) <= exp(t^2/3)"),
        (X, "E(exp(x^2/4)) <= 1.3"),
        (X, "E(log(1 + x^2)) >= 0.6"),
        ("Z ~ gaussian(3, 3)", "P(trace(inv(Z)) > 0) >= 0.6"),
        ("s ~ rademacher(50)", "P(sum(s)/10 == 0) <= 0.05 + P(s[1] == 2)"),
        ("x ~ gaussian(9)", "E(sum(1 for i in 1..9 if x[i] > 0)) >= 4.6"),
    ],
)
def test_a_false_one_is_still_refuted(let, then):
    assert result(let, then).verdict == "refuted"


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["u ~ uniform", "t: real"], "E(exp(t*u)) <= exp(t^2/2)"),
        ([X, T], "P(abs(x) > t) <= exp(-t^2/2)"),
        (["a: vector(3)", "x ~ gaussian(3)"], "E((a @ x)^2) == norm(a)^2"),
        ([X, "b ~ bernoulli(p)"], "E(x + b/p) >= 1/2"),
    ],
)
def test_a_true_bound_that_is_tight_in_a_limit_passes_and_shows_a_case_that_holds(let, then):
    found = result(let, then)
    assert (found.verdict, "is false" in str(found)) == ("consistent", False)


@pytest.mark.parametrize(
    ("let", "then", "words"),
    [
        (
            ["z ~ gaussian", "s = sqrt(2*log(12.5))/10"],
            "P(sinh(z - 10*s + 1/(2*s)) >= 0) - exp(10)*P(sinh(z - 10*s - 1/(2*s)) >= 0) <= 0.1",
            "estimate fails",
        ),
        (X, "exp(30)*P(sinh(x - 6) > 0) <= 1", "too wide"),
        (X, "E(1/x^2) <= 10^12", "too wide"),
        (X, "E(exp(7*x)) >= exp(49/2)", "estimate fails"),
    ],
)
def test_a_failing_estimate_or_a_wide_interval_is_no_pass(let, then, words):
    found = result(let, then)
    assert (found.verdict, words in found.note) == ("inconclusive", True)
    assert "Suspect case" in str(found)


@pytest.mark.parametrize(
    "then", ["P(sinh(x - 7) > 0) <= 1e-20", "P(sinh(x) > 0) <= 0.49999", "E(sqrt(x)) <= 0.1"]
)
def test_what_the_draws_cannot_decide_is_inconclusive(then):
    found = result(X, then)
    assert (found.verdict, found.undecided > 0) == ("inconclusive", True)


def test_the_result_gives_the_least_probability_that_the_draws_could_see():
    assert 1e-6 < result(X, "P(sinh(x - 2) > 0) <= 0.03").sampling.least_probability < 1e-5


def test_a_search_that_the_clock_stops_early_is_no_pass(run):
    let, then = [T, "g ~ gaussian(k)"], "P(norm(g, 1) >= (1 + t)*k) <= 1/(1 + t)"
    assert result(let, then, seconds=0.3).verdict == "inconclusive"
    assert (
        run("try", "--let", let[0], "--let", let[1], "--then", then, "--seconds", 0.3).status == 3
    )


@pytest.mark.sweep(
    "x ~ gaussian-E(abs(x))-0.7978845608028654",
    "x ~ uniform(2)-E(max(x))-0.3333333333333333",
    "x ~ bernoulli(0.2, 4, 4)-E(abs(trace(x)))-0.8",
)
@pytest.mark.parametrize(
    ("let", "text", "truth"),
    [
        ("x ~ gaussian(3)", "P(sinh(norm(x)^2 - 5) > 0)", scipy.stats.chi2.sf(5, 3)),
        ("x ~ gaussian", "E(abs(x))", math.sqrt(2 / math.pi)),
        ("x ~ uniform(2)", "E(max(x))", 1 / 3),
        (
            "x ~ binomial(5000, 0.1)",
            "P(sinh(x/480.5 - 1) < 0)",
            scipy.stats.binom.cdf(480, 5000, 0.1),
        ),
        ("x ~ bernoulli(0.2, 4, 4)", "E(abs(trace(x)))", 0.8),
    ],
)
def test_a_true_value_is_rejected_no_more_often_than_the_level_says(let, text, truth):
    def rejections(factor):
        claim = conjecture("c", let=[let, "j: natural"], then=f"{text} == {truth * factor:.12f}")
        tests = (run_test(claim, {"j": j}, 0.05, 1 / 200) for j in range(1, 41))
        return sum(test.outcome.status is Status.FAILS for test in tests)

    assert (rejections(1) <= 6, rejections(1.25) >= 36, rejections(0.8) >= 36) == (True,) * 3


@pytest.mark.parametrize("given", [["m <= n"], ["P(Z[1, 1] > 0) > 0.1", "m <= n"]])
def test_a_case_outside_the_premises_is_not_called_undefined(given):
    claim = conjecture("c", let="Z ~ gaussian(m, n)", given=given, then="P(sv(Z, m) > 0.01) > 0.5")
    assert run_test(claim, {"m": 3, "n": 2}, 0.01).outcome.status is Status.PREMISE_UNMET
    assert run_test(claim, {"m": 2, "n": 3}, 0.01, 0.01).outcome.status is Status.HOLDS


def test_a_refutation_rests_on_a_whole_test_however_short_the_time():
    hurried, whole = (result(X, "P(sinh(x) > 0) <= 0.1", seconds=each) for each in (0.05, None))
    assert hurried.verdict == "inconclusive" or hurried.failure == whole.failure
    assert whole.sampling.draws == 2_000_000
