"""Statements that say "there is a constant"."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats

from margincheck.checks import check, conjecture, sharpen
from margincheck.theory.errors import InvalidInput

C, X, TAIL = "c: some positive", "x: positive", ["eps: positive", "g ~ gaussian(k)"]


def result(let, then, given=()):
    return check(conjecture("c", let=let, given=given, then=then), profile="quick")


@pytest.mark.parametrize(
    ("let", "given", "then", "least", "most"),
    [
        ([C, X], [], "7*x/(1 + x) <= c", 7, 10),
        ([C, X], [], "c*(x + 1) <= x^2 + 1", Fraction(1, 2), 2 * math.sqrt(2) - 2),
        ([C, X], ["c < 1"], "x/(2*x + 1) + 1/5 <= c", Fraction(7, 10), Fraction(999, 1000)),
        (["c: some real", "x: real"], [], "(x + 3)^2 - x^2 - 6*x == 7*c", *[Fraction(9, 7)] * 2),
        (["c: some real", "x: real"], [], "x^2 - 6*x >= c", -13, -9),
        (["c: some natural", "n: natural"], ["n >= c"], "n^3 <= 2^n", 10, 14),
    ],
)
def test_a_pass_gives_a_value_that_serves(let, given, then, least, most):
    found = result(let, then, given)
    assert found.verdict == "held"
    assert least <= Fraction(found.constants["c"]) <= most


def test_the_json_has_the_value_beside_the_named_constants(run):
    ran = run("try", "--let", C, "--let", X, "--then", "log(1 + x) <= c*sqrt(x)", "--json")
    assert (ran.status, Fraction(ran.json["constants"]["c"]) > 0.8048) == (0, True)


def test_a_constant_may_depend_on_earlier_names_only():
    statement = {"given": "p <= 1", "then": "log(1 + x) <= c*x^p"}
    assert result(["p: positive", C, X], **statement).verdict == "held"
    assert result([C, "p: positive", X], **statement).verdict == "refuted"
    assert result([X, C], "x^2 <= c*x").verdict == "held"
    assert result([X, C], "c*x <= x^2 - 1").verdict == "refuted"


def test_settings_are_drawn_where_the_premises_allow_few_plain_ones():
    """Of the plain values only 2 and 5 meet the premise."""
    found = result(["p: positive", C, X], "p*x <= c*x", ["p > 1"])
    assert (found.verdict, found.note.count("served at") > 2) == ("held", True)


def test_a_setting_that_a_premise_rules_out_refutes_nothing():
    given = ["p >= 1/10", "p <= 1"]
    assert result(["p: positive", C, X], "log(1 + x) <= c*x^(p - 1/20)", given).verdict != "refuted"


def test_cases_that_a_limit_hides_at_one_setting_rule_out_a_pass():
    then = "p*x*sum(0*i + 1 for i in 1..(10^6 if p > 4 and x > 1000 else 1)) <= c*x"
    found = result(["p: positive", C, X], then)
    assert (found.verdict, "is limited to" in found.note) == ("inconclusive", True)


def test_a_ratio_is_shown_with_its_digits_where_a_logarithm_cancels():
    found = result([C, X], "log(1 + x) <= c*x^2", ["x <= 1"])
    assert "the ratio at t = 10^1000 = 1.000e+1000" in str(found)


def test_a_family_that_moves_an_earlier_variable_refutes_nothing():
    assert result(["a: positive", C, X], "a*x <= c*x").verdict == "held"


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        ([C, "a, b: real"], [], "a^2 + b^2 <= c*(a + b)^2"),
        ([C, "n: natural"], [], "log(log(n + 2)) <= c"),
        ([C, "m: natural", "eps: positive"], ["m >= c/eps"], "1/sqrt(m) <= eps"),
        (["c: some real", "x: real"], [], "x^3 - 6*x >= c"),
        (["p: positive", C, X], ["p <= 1"], "log(1 + x) <= c*x^(p - 1/20)"),
        (["k: natural", C, X], ["x >= 1"], "x^k <= c*x^12"),
        (["p, a, b, L: positive", C, X], ["x >= 1"], "a*x^p + b <= c*L*x^12"),
        (["a, b: positive", C, X], ["x >= 1", "a <= 2"], "x^(1/30) <= c*x^(a + b)"),
        ([C, *TAIL], ["eps < 1"], "P(g @ g >= (1 + eps)*k) <= 2*exp(-c*eps*k)"),
        (["C, c: some positive", X, "g ~ gaussian"], [], "P(g >= x) <= C*exp(-c*x^3)"),
    ],
)
def test_a_refutation_defeats_every_value_and_is_replayed(run, folder, let, given, then):
    flags = [f"--let={each}" for each in let] + [f"--if={each}" for each in given]
    found = run("try", *flags, "--then", then, "--seconds", 60, "--save", "found.json")
    assert (found.status, "no value of" in found.out) == (1, True)
    assert run("replay", "found.json").status == 0
    saved = json.loads((folder / "found.json").read_text(encoding="utf-8"))
    saved["counterexample"] = dict.fromkeys(saved["counterexample"], "1")
    (folder / "found.json").write_text(json.dumps(saved), encoding="utf-8")
    assert run("replay", "found.json").status == 1


@pytest.mark.parametrize(
    ("let", "then"),
    [
        pytest.param([C, "v: vector(n)"], "norm(v, 1) <= c*norm(v)", marks=pytest.mark.slow),
        ([C, "D: distribution", "x ~ D"], "E(x^4) <= c*E(x^2)^2"),
        ([C, "a: vector(n)", "s ~ rademacher(n)"], "E(abs(a @ s)) <= c*norm(a, oo)"),
        ([C, "v: vector(2)"], "log(1 + norm(v)) <= c"),
    ],
)
def test_values_that_keep_failing_leave_it_open_and_are_shown(let, then):
    found = result(let, then)
    assert (found.verdict, found.constants, found.suspect is not None) == ("inconclusive", {}, True)
    assert "c = " in found.note


def test_the_floors_under_a_tail_are_below_the_tails():
    stats = scipy.stats
    laws = [stats.norm(), *map(stats.chi2, (1, 2, 10, 10**6))]
    laws += [stats.binom(n, p) for n, p in ((1, 0.1), (1, 0.9), (84, 0.001), (10**6, 0.5))]
    for law in laws:
        assert law.var() >= 1 / 12
        assert law.stats(moments="k") + 3 <= 15
        step = law.std() / 10
        assert min(law.sf(law.mean() + step), law.cdf(law.mean() - step)) > 1 / 1200
    for x in (0, 0.5, 1, 3, 20):
        assert stats.norm.logsf(x) > -(x**2) - math.log(7) < stats.chi2.logsf(x**2, 1)


def test_sharpen_moves_the_value_and_drops_a_premise():
    claim = conjecture("c", let=[C, X], given="x >= 1", then="3*x + 1 <= c*x")
    found = sharpen(claim, profile="quick")
    ((constant,), (premise,)) = found.constants, found.premises
    assert constant.refuted_at < 4 <= constant.held_at < 4.1
    assert premise.failure.case == {"x": "1/t"}


@pytest.mark.parametrize(
    ("let", "then", "where", "best"),
    [
        (["p: positive", C, X], "3*p*x <= c*(x + 1)", "at p = 5", 15),
        (["n: natural", C, "v: vector(n)"], "norm(v, 1) <= c*norm(v, oo)", "at n = 5", 5),
    ],
)
def test_sharpen_moves_a_dependent_constant_at_its_hardest_setting(let, then, where, best):
    found = sharpen(conjecture("c", let=let, then=then), profile="quick")
    (constant,) = found.constants
    assert constant.refuted_at < best <= constant.held_at < 1.05 * best
    assert f"c served {where} as" in str(found)


def test_sharpen_shows_the_array_at_which_it_moved_a_constant():
    let = ["u: vector(n)", C, "v: vector(n)"]
    found = sharpen(conjecture("c", let=let, then="u @ v <= c*norm(v)"), profile="quick")
    (constant,) = found.constants
    u, v = (np.array([Fraction(x) for x in constant.failure.case[name]]) for name in "uv")
    assert 0 < constant.refuted_at < constant.held_at
    assert constant.refuted_at**2 < u @ u <= constant.held_at**2
    assert u @ v > 0
    assert (u @ v) ** 2 > constant.refuted_at**2 * (v @ v)


def test_sharpen_keeps_a_natural_constant_whole():
    let = ["c: some natural", "n: natural"]
    claim = conjecture("c", let=let, given="n >= c", then="1/n <= 2/15")
    (constant,) = sharpen(claim, profile="quick").constants
    assert (constant.refuted_at, constant.held_at) == (7, 8)


@pytest.mark.parametrize(("given", "then"), [("convex(f)", "f(x) >= -c"), ([], "f(x) <= c")])
def test_a_constant_that_depends_on_a_function_meets_an_unbounded_one(given, then):
    found = result(["f: function", C, "x: real"], then, given)
    assert (found.verdict, found.suspect.case["f"]["formula"]) == ("inconclusive", "x")


def test_a_lemma_with_a_constant_lends_no_value_to_a_proof():
    lemma = conjecture("lemma", let=[C, X], then="sin(x) <= c*x", cited="a textbook")
    claim = conjecture("c", let=X, then="sin(x) <= x/2", using=[lemma], expected="proved")
    assert check(claim, profile="quick").verdict == "refuted"
    true = conjecture("c", let=X, then="sin(x) <= x*(3 + cos(x))", using=[lemma], expected="proved")
    found = check(true, profile="quick")
    assert (found.verdict, "a constant that the prover cannot use" in found.note) == ("held", True)


@pytest.mark.parametrize(
    ("let", "then", "advice"),
    [
        (["c: some large"], "c > 0", "some positive, some natural or some real"),
        (["a, b, c, d, f: some real"], "a > 0", "limited to 4"),
        ([C, X], "x == O(c*x)", "a constant of its own"),
        (["k: some natural", "v: vector(k)"], "norm(v) >= 0", "cannot be a size"),
    ],
)
def test_bad_input_says_what_to_write(let, then, advice):
    with pytest.raises(InvalidInput, match=advice):
        conjecture("c", let=let, then=then)
