"""A P of Gaussians that occur more than once, or of draws that cancel, is computed exactly."""

import math

import pytest
from scipy import stats

from margincheck.checks import check, conjecture

LET = ["g, h ~ gaussian", "u ~ gaussian(3)", "Z ~ gaussian(2, 2)", "w ~ uniform"]
LET += ["b ~ binomial(2000, 1/2)", "a = diag(I(3))"]


def result(then, let=LET):
    return check(conjecture("c", let=let, then=then))


def test_the_command_refutes_that_a_draw_can_exceed_itself(run):
    ran = run("try", "--let", "g ~ gaussian", "--then", "P(g > g) > 0")
    assert (ran.status, "P(g > g) = 0" in ran.out) == (1, True)


@pytest.mark.parametrize(
    "event",
    [
        "g > g",
        "g*g < 0",
        "g + h > h + g and h > 0",
        "g/2 + g/2 != g",
        "pi*g > g*pi",
        "abs(g*h) > abs(g*h)",
        "w + 1 < w",
        "b > b",
        "u != u",
        "a @ u > u @ a",
        "u[1] + u[2] + u[3] > sum(u)",
        "sum(u[i] for i in 1..3) > a @ u",
    ],
)
def test_an_event_that_cannot_happen_has_probability_zero(event):
    found = result(f"P({event}) > 0")
    assert (found.verdict, found.evidence) == ("refuted", "exact")


@pytest.mark.parametrize(
    ("form", "variance"),
    [
        ("g + 2*g - h", 10),
        ("g*h - g*h + g", 1),
        ("u[1] + u[1]", 4),
        ("u[1] + u[3 - 2] - u[2]", 5),
        ("u[1] - sum(u)/3", 2 / 3),
        ("sum(i*u[i] for i in 2..3) + u[2]", 18),
        ("u[1] + sum(i*u[i] for i in 2..3)", 14),
        ("sum(i*u[i] for i in 1..3) - 2*a @ u", 2),
        ("sum(u[i] + 2*u[i] for i in 1..2)", 18),
        ("Z[1, 2] + Z[2, 1] + sum(Z) + sum(I(2)*Z)", 16),
    ],
)
def test_a_gaussian_that_occurs_twice_has_its_covariance(form, variance):
    found = result(f"abs(P({form} > 1) - {stats.norm.sf(1 / math.sqrt(variance))}) < 10^-12")
    assert (found.verdict, found.evidence) == ("consistent", "exact")


def test_a_form_is_refuted_at_the_size_where_it_is_degenerate():
    found = result("P(v[1] > sum(v)/n) > 0", let="v ~ gaussian(n)")
    assert (found.verdict, found.counterexample["n"]) == ("refuted", "1")


@pytest.mark.parametrize("event", ["log(g) > log(g)", "g/0 > g/0", "u[2 + 2] > u[2 + 2]"])
def test_what_has_no_value_does_not_cancel(event):
    assert result(f"P({event}) > 0").verdict == "inconclusive"


def test_a_sum_that_is_an_argument_keeps_its_own_index():
    let = ["u ~ gaussian(2)", "h ~ gaussian", "f(y) = sum(P(i*y + h > 1) for i in 1..1)"]
    # The form has variance 3, and would have 6 if the inner i were taken for the factor.
    assert result("f(sum(u[i] for i in 1..2)) < 0.3", let).verdict != "refuted"
