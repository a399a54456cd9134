"""`complexity` on a file with few distinct rows, and the same from Python."""

from fractions import Fraction

import numpy as np
import pytest

from margincheck import theory

TWO = "a,b,y\n2,0,1\n0,-2,-1\n"


@pytest.fixture
def complexity(run, saved):
    def ran(text, *flags, gamma=1):
        return run("complexity", saved(text), "--label", "y", "--gamma", gamma, *flags)

    return ran


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (TWO, [], 4),
        (TWO, ["--delta", 0.25], 3),
        (TWO, ["--delta", 0], "inf"),
        (TWO, ["--epsilon", 1], 1),
        ("a,b,y\n2,0,1\n0,2,1\n", [], 4),
        ("a,y\n2,u\n2,u\n-2,v\n2,v\n", ["--delta", 0.1], 9),
        ("a,b,y\n" + "2,0,1\n-2,0,0\n0,2,1\n0,2,1\n" * 300, [], 4),
        ("a,y\n12,1\n8,0\n", ["--center"], 1),
    ],
)
def test_the_answer_is_exact_in_text_and_in_json(complexity, text, flags, expected):
    ran, found = complexity(text, *flags), complexity(text, *flags, "--json").json
    assert ran.status == 0
    assert f"minimiser: {'infinite' if expected == 'inf' else expected} (exact)" in ran.out
    worst = found["worst_minimiser"]
    assert (worst["sample_complexity"], worst["is_exact"]) == (expected, True)
    assert found["learners"][0]["size"]["value"] == expected


def test_decimals_are_exact_so_that_a_row_on_the_margin_is_a_loss(complexity):
    text = "a,b,y\n0.3,0.4,1\n-0.3,-0.4,0\n"
    assert complexity(text, "--json", gamma="0.5").json["least_margin_loss"] == 1
    assert complexity(text, "--json", gamma="0.49999999999999999999").json["least_margin_loss"] == 0


def test_a_bracket_says_that_it_is_one(complexity):
    text = "a,y\n" + "2,1\n" * 501 + "2,0\n" * 500
    flags = "--epsilon", 0, "--delta", 0.01, "--seconds", 0.1
    ran, worst = (
        complexity(text, *flags),
        complexity(text, *flags, "--json").json["worst_minimiser"],
    )
    assert (ran.status, "a bracket" in ran.out, "(exact)" in ran.out) == (3, True, False)
    assert (worst["sample_complexity"], worst["is_exact"]) == (None, False)
    assert worst["lower"] < (2.326 * 1001) ** 2 < worst["upper"]  # by the normal approximation


def test_a_learner_is_still_measured_and_the_exact_answer_has_its_keys(complexity):
    text = "a,b,y\n" + "2,0,1\n0,-2,0\n" * 30
    measured = complexity(text, "--learner", "mean", "--trials", 2, "--jobs", 1, "--json").json
    assert (measured["worst_minimiser"], measured["learners"][0]["learner"]) == (None, "mean")
    assert set(measured) <= set(complexity(text, "--json").json)


def test_delta_is_refused_where_it_cannot_apply(run, complexity):
    many = "a,y\n" + "".join(f"{i},{i % 2}\n" for i in range(11))
    assert complexity(many, "--delta", 0.1).refuses("--delta", "10 distinct")
    assert complexity(TWO, "--delta", 0.1, "--bias").refuses("--delta does not apply with --bias")
    assert complexity(TWO, "--delta", 0.1, gamma="auto").refuses("--gamma auto")
    assert complexity(TWO, "--delta", 2).refuses("--delta is 2", "from 0 to 1")
    assert complexity(TWO, gamma=0).refuses("gamma")
    assert run("complexity", "--distribution", "flat", "--delta", 0.1).refuses("--distribution")


def test_eight_orthogonal_rows_are_a_collectors_problem():
    """The error is the share of rows that were not drawn, whose mean is (7/8)ᵐ."""
    found = theory.exact_sample_complexity(3 * np.eye(8), 1, "0.05")
    assert found.is_exact
    assert Fraction(7, 8) ** found.upper <= Fraction(1, 20) < Fraction(7, 8) ** (found.upper - 1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": [1, 0]}, "1 or -1"),
        ({"labels": [1]}, "2 rows and 1 labels"),
        ({"weights": [0, 0]}, "some weight"),
        ({"weights": [2, -1]}, "negative"),
        ({"delta": -1}, "from 0 to 1"),
        ({"effort": 0}, "effort"),
    ],
)
def test_python_refuses_bad_input(options, words):
    with pytest.raises(theory.InvalidInput, match=words):
        theory.exact_sample_complexity(np.eye(2), 1, 0.1, **options)


def test_python_refuses_a_sample_that_does_not_fit_and_too_many_rows():
    with pytest.raises(theory.InvalidInput, match="2 columns, and the sample has 1"):
        theory.worst_error(np.eye(2), [[1]], 1)
    with pytest.raises(theory.LimitExceeded, match="there are 11"):
        theory.least_margin_loss(np.eye(11), 1)


def test_opposite_rows_with_one_label_are_two_points(run, saved):
    """A minimiser that sees them knows their labels. At two examples it errs by 63/128 > 0.48."""
    flags = "--label", "label", "--gamma", "1", "--epsilon", "0.23"
    apart = saved("x,label\n2,yes\n2,yes\n2,yes\n-2,yes\n", "apart.csv")
    together = saved("x,label\n2,yes\n2,yes\n2,yes\n2,no\n", "together.csv")
    assert "worst minimiser: 3 (exact)" in run("complexity", apart, *flags).out
    assert "worst minimiser: 1 (exact)" in run("complexity", together, *flags).out
