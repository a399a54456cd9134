"""Verdicts on statements with all, any, sup and inf over a kind."""

from fractions import Fraction

import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula.printing import text
from margincheck.checks.language.description import description
from margincheck.checks.model.typeset import mathml
from margincheck.theory.errors import InvalidInput

# No method bounds this from above, though its sup is 2.
WAVY = "sin(w[1]*w[2]) + cos(w[1] + 3*w[2]) for w in vector(2)"


def verdict(then, given=(), let=()):
    return check(conjecture("c", let=let, given=given, then=then), profile="quick")


def test_a_witness_refutes_an_upper_bound_and_is_part_of_the_counterexample():
    then = "sup(w @ v for w in vector(n) if norm(w) <= 1) <= norm(v, oo)"
    found = verdict(then, let="v: vector(n)").counterexample
    v, w = (list(map(Fraction, found[name])) for name in "vw")
    assert sum(x * x for x in w) <= 1
    assert sum(map(Fraction.__mul__, v, w)) > max(map(abs, v))


def test_a_sup_that_is_known_from_below_decides_only_what_that_side_decides():
    assert verdict(f"sup({WAVY}) >= 1.5").verdict == "proved"
    assert verdict(f"sup({WAVY}) <= 1.5").verdict == "refuted"
    result = verdict(f"sup({WAVY}) >= 2.5")
    assert (result.verdict, result.suspect is not None) == ("inconclusive", True)


def test_a_premise_for_all_that_is_not_shown_makes_a_suspect_and_no_refutation():
    given = "all(sin(w[1]*w[2]) + cos(w[1] + 3*w[2]) <= a for w in vector(2))"
    result = verdict("a <= 1", given, let="a: positive")
    assert (result.verdict, result.counterexample) == ("inconclusive", None)
    assert Fraction(result.suspect.case["a"]) > 1
    assert "not shown" in result.note


@pytest.mark.parametrize(
    ("given", "then", "expected"),
    [
        ([], "sup(a*t/(1 + t) for t in positive) < a", "refuted"),  # though each value is below
        ([], "all(a*t/(1 + t) < a for t in positive)", "held"),
        ([], "not any(t^2 < -a for t in real)", "held"),
        ([], "-2*inf(t^2 - a*t for t in real) <= a^2/3", "refuted"),
        ([], "-2*inf(t^2 - a*t for t in real) >= a^2/2", "held"),
        ([], "all(t >= a for t in real) or all(t <= a for t in real)", "refuted"),
        ([], "all(a*t^2 - t + 1 > 0 for t in real) implies a > 1/4", "held"),
        (["any(t^2 == a and t > 2 for t in real)"], "a > 4", "held"),
        (["any(t^2 <= a and t > 2 for t in real)"], "a > 5", "refuted"),
        (["inf(t + a/t for t in positive) < 2"], "a < 1/2", "refuted"),
        ([], "all(log(t) <= a*t - 1 - log(a) for t in real)", "held"),
    ],
)
def test_a_quantifier_keeps_its_meaning_wherever_it_stands(given, then, expected):
    assert verdict(then, given, let="a: positive").verdict == expected


def test_a_bound_name_that_is_also_declared_stays_apart_from_it():
    found = verdict("all(t^2 >= 1 for t in real)", "t > 5", let="t: real").counterexample
    assert Fraction(found["t"]) > 5 > 1 > abs(Fraction(found["t1"]))


def test_a_sup_over_no_values_has_no_value():
    result = verdict("sup(t for t in real if t^2 < -a) == 0", let="a: positive")
    assert (result.verdict, result.cases) == ("inconclusive", 0)


def test_it_is_printed_as_it_was_typed_and_is_typeset():
    then = "all(sup(w @ v for w in vector(n) if norm(w) <= t) <= t*norm(v) for t in positive)"
    claim = conjecture("c", let="v: vector(n)", then=then)
    assert text(claim.conclusion) == then
    assert "<code>" not in mathml(description(claim)["latex"]["then"][0])


@pytest.mark.parametrize(
    ("then", "advice"),
    [
        ("sum(t for t in real) > 0", "over no kind"),
        ("all(t > 0 for t in x)", "as in 1..n"),
        ("all(t > 0 for t in distribution)", "cannot run over"),
        ("all(t[1] > 0 for t in vector(k))", "unknown name k"),
        ("sup(x) > 0", "takes a range"),
        ("x < inf", "write oo"),
        ("subgaussian(x, 1)", "declare a draw"),
        ("∀t: t > 0", "for t in real"),
    ],
)
def test_bad_input_says_what_to_write(then, advice):
    with pytest.raises(InvalidInput, match=advice):
        conjecture("c", let="x: real", then=then)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("sum(x for k in 1..n) >= 0", "held"),
        ("all(k*x >= 0 for k in 1..n)", "held"),
        ("sum(x for k in 1..n) <= 0", "refuted"),
    ],
)
def test_a_range_may_end_at_a_name_that_runs_over_a_kind(body, expected):
    assert verdict(f"all({body} for n in integer if n > x)", let="x: positive").verdict == expected
