"""Sequences that are given by their first terms and a rule."""

from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.language.outcomes import Status, decide
from margincheck.checks.search.float_claim import FloatClaim

ROOTS = ["n: natural", "a(0) = 1", "a(t) = a(t - 1) + 1/a(t - 1)"]
DESCENT = ["A: psd(d)", "v: vector(d)", "n: natural", "x(0) = v", "x(t) = x(t - 1) - A @ x(t - 1)"]


@pytest.mark.parametrize(
    ("let", "formula", "closed_form"),
    [
        (["a(0) = 1", "a(t) = 2*a(t - 1)"], "a(n)", lambda n: 2**n),
        (["a(1) = 1", "a(t + 1) = a(t) + t + 1"], "a(n)", lambda n: n * (n + 1) // 2),
        (
            ["a(0) = 2", "a(1) = 3", "a(t) = 3*a(t-1) - 2*a(t-2)"],
            "a(n + 1)",
            lambda n: 2 * 2**n + 1,
        ),
        (["a(0) = 0", "a(t) = a(t-1) + 2"], "sum(a(t - 1) for t in 1..n)", lambda n: n * (n - 1)),
        (["a(0) = 1", "a(t) = t", "b(0) = 1", "b(t) = b(t-1)*a(t)/t*3"], "b(n)", lambda n: 3**n),
        (["A(0) = I(2)", "A(t) = A(t - 1) @ (2*I(2))"], "trace(A(n))", lambda n: 2 * 2**n),
        (["s ~ rademacher(n)", "a(0) = 0", "a(t) = a(t-1) + s[t]"], "E(a(n)^2)", lambda n: n),
    ],
)
@pytest.mark.parametrize("n", [1, 2, 7])
def test_a_term_is_its_closed_form(let, formula, closed_form, n):
    let = let if "~" in let[0] else ["n: natural", *let]
    claim = conjecture("c", let=let, then=f"{formula} > 0")
    side = claim.conclusion.left
    assert Evaluation({"n": n}).value(side) == closed_form(n)
    assert FloatClaim(claim).value(side, {"n": np.float64(n)}) == pytest.approx(closed_form(n))


def test_a_long_term_is_a_ball_around_its_value():
    value = Fraction(1)
    for _ in range(15):
        value += 1 / value
    term = Evaluation({"n": 15}).value(conjecture("c", let=ROOTS, then="a(n) > 0").conclusion.left)
    assert value - Fraction(1, 10**250) < term < value + Fraction(1, 10**250)
    assert not isinstance(term, Fraction)


def test_the_first_term_that_breaks_a_bound_is_found():
    claim = conjecture("c", let=ROOTS, then="a(n)^2 <= 2*n + 4", expected="refuted")
    assert check(claim, max_size=200).counterexample == {"n": "94"}


@pytest.mark.parametrize(("top", "verdict"), [(1, "held"), (3, "refuted")])
def test_gradient_descent_needs_a_short_step(top, verdict):
    claim = conjecture("c", let=DESCENT, given=f"A << {top}*I(d)", then="norm(x(n)) <= norm(v)")
    assert check(claim).verdict == verdict


@pytest.mark.parametrize(
    ("let", "words"),
    [
        (["a(t) = a(t - 1) + 1"], "give a(0)"),
        (["a(0) = 1"], "no rule yet"),
        (["a(0) = 1", "a(t) = a(t - 2)"], "look back"),
        (["a(0) = 1", "a(t) = a(t)"], "look back"),
        (["a(0) = 1", "a(t) = a(floor(t/2))"], "look back"),
        (["a(0) = 1", "a(2) = 1"], "a(1) is next"),
        (["v: vector(3)", "a(0) = 0", "a(t) = a(t - 1) + v"], "0*v"),
    ],
)
def test_a_refusal_names_its_cause(run, let, words):
    assert run("try", *(f"--let={line}" for line in let), "--then", "1 > 0").refuses(words)


MOMENTUM = ["n: natural", "a(0) = 0", "a(1) = sqrt(2)", "a(t) = 2*a(t - 1) - a(t - 2)"]


def test_balls_that_widen_at_each_step_get_more_bits():
    claim = conjecture("c", let=MOMENTUM, then="abs(a(n) - n*sqrt(2)) < 1/10^9")
    assert decide(claim, {"n": 3000}).status is Status.HOLDS


def test_a_sequence_that_loses_all_its_digits_is_undecided_and_no_tie():
    let = ["n: natural", "a(0) = sqrt(2)", "a(t) = 1000*a(t - 1) - 999*a(t - 1)"]
    outcome = decide(conjecture("c", let=let, then="a(n) <= 1"), {"n": 5000})
    assert (outcome.status, "lost all their digits" in outcome.reason) == (Status.UNDECIDED, True)
