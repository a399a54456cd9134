"""P and E: exact sums, tests on draws, and the error rate that those state."""

import json
import math
import tomllib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

from margincheck.checks import check, conjecture
from margincheck.checks.language import magnitudes, printing
from margincheck.checks.language.evaluation import Evaluation
from margincheck.checks.language.floats import FloatEvaluation, FloatFormula
from margincheck.checks.language.outcomes import Status
from margincheck.checks.running import sampled
from margincheck.checks.running.statistical import false_alarm_of_each
from margincheck.checks.search import sampling
from margincheck.checks.stored import lemma_files
from margincheck.theory import InvalidInput

EXAMPLES = Path(__file__).parents[2] / "examples" / "chance_lemmas.toml"
LET = ["s ~ rademacher(n)", "b ~ bernoulli(p, n)", "c ~ binomial(n, p)", "M ~ rademacher(2, 2)"]
CASE = {"n": 3, "p": Fraction(1, 3)}


@pytest.mark.parametrize("id", tomllib.loads(EXAMPLES.read_text(encoding="utf-8")))
def test_each_example_gets_its_verdict(id):
    assert check(lemma_files.read(EXAMPLES)[id])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("P(sum(s) >= 1)", "1/2"),
        ("P(sum(s[i] for i in 1..n) == 3 and s[1] > 0)", "1/8"),
        ("E(sum(b)^2)", "5/3"),
        ("E((c - E(c))^2)", "2/3"),
        ("P(c == sum(b))", "245/729"),
        ("E(abs(b @ s))", "13/18"),
        ("E(det(M)^2)", "2"),
        ("P(sum(s) >= E(sum(s)*s[1]) + 2)", "1/8"),
        ("E(sum(s)^2*E(sum(s)*s[1]))", "3"),
        ("trace(E(outer(b, b)))", "1"),
        ("sum(i*P(c == i) for i in 0..n)", "1"),
    ],
)
def test_a_finite_law_gives_an_exact_sum(text, value):
    claim = conjecture("c", let=LET, then=f"{text} > 0")
    again = conjecture("c", let=LET, then=printing.text(claim.then))
    floats = FloatFormula(claim).value(claim.then.lhs, {n: np.float64(x) for n, x in CASE.items()})
    assert {Evaluation(CASE).value(each.then.lhs) for each in (claim, again)} == {Fraction(value)}
    assert floats.item() == pytest.approx(float(Fraction(value)))


@pytest.mark.parametrize(
    ("let", "text", "truth"),
    [
        ("x ~ gaussian(3)", "P(norm(x)^2 > 5)", scipy.stats.chi2.sf(5, 3)),
        ("x ~ gaussian", "E(abs(x))", math.sqrt(2 / math.pi)),
        ("x ~ uniform(2)", "E(max(x))", 1 / 3),
        ("x ~ binomial(5000, 0.1)", "P(x <= 480)", scipy.stats.binom.cdf(480, 5000, 0.1)),
        ("x ~ bernoulli(0.2, 4, 4)", "E(trace(x))", 0.8),
    ],
)
def test_a_true_value_is_rejected_no_more_often_than_the_level_says(let, text, truth):
    def rejections(factor):
        claim = conjecture("c", let=[let, "j: natural"], then=f"{text} == {truth * factor:.12f}")
        formula = sampling.SampledFormula(claim, 0)
        tests = (sampling.sample(formula, {"j": j}, 0.05, 1 / 200) for j in range(1, 41))
        return sum(test.outcome.status is Status.FAILS for test in tests)

    assert (rejections(1) <= 6, rejections(1.25) >= 36, rejections(0.8) >= 36) == (True,) * 3


@pytest.mark.parametrize(
    "text",
    [
        "sum(u)",
        "exp(2*u[1])",
        "(u @ u)^2",
        "trace(U @ U)",
        "norm(u + 3)",
        "opnorm(U)",
        "sum(u[i] for i in 1..3)",
    ],
)
def test_no_draw_exceeds_the_bound_that_a_test_relies_on(text):
    claim = conjecture(
        "c",
        let=["u ~ rademacher(3)", "U ~ rademacher(3, 3)", "g ~ uniform"],
        then=f"E(g*{text}) > 0",
    )
    formula = sampling.SampledFormula(claim, 0)
    terms = formula.terms(claim.then.lhs, {}, {}, 9999, np.random.default_rng(0))
    bound = magnitudes.largest_norm(claim.then.lhs.body, FloatEvaluation(formula, {}, {}))
    assert np.abs(terms).max() <= bound < math.inf


def test_a_bound_too_small_to_test_is_undecided():
    result = check(conjecture("c", let="x ~ gaussian", then="P(x > 7) <= 1e-20"))
    assert (result.verdict, result.undecided > 0) == ("inconclusive", True)
    assert 1e-6 < result.sampling.least_probability < 1e-5


@pytest.mark.parametrize("given", [["m <= n"], ["P(Z[1, 1] > 0) > 0.1", "m <= n"]])
def test_a_case_outside_the_premises_is_neither_drawn_nor_called_undefined(given):
    claim = conjecture("c", let="Z ~ gaussian(m, n)", given=given, then="P(sv(Z, m) > 0.01) > 0.5")
    formula = sampling.SampledFormula(claim, 0)
    assert sampling.sample(formula, {"m": 3, "n": 2}, 0.01).outcome.status is Status.PREMISE_UNMET
    assert formula.work == 0
    assert sampling.sample(formula, {"m": 2, "n": 3}, 0.01, 0.01).outcome.status is Status.HOLDS


def test_the_clock_shortens_a_test_and_only_a_whole_one_refutes():
    def late_and_whole(then):
        claim = conjecture("c", let="x ~ gaussian", then=then)
        level = false_alarm_of_each(1) / sampled.TESTS
        late = sampled._tested(sampling.SampledFormula(claim, 0), {}, level, deadline=0)
        return late, sampled.repeated(claim, {})

    late, whole = late_and_whole("P(x > 0) <= 0.6")
    assert (late.outcome.status, late.draws < whole.draws / 1000) == (Status.HOLDS, True)
    assert late.least_probability > 1000 * whole.least_probability
    late, whole = late_and_whole("P(x > 0) <= 0.1")
    assert (late.outcome.status, late.brackets) == (Status.FAILS, whole.brackets)


def test_an_unbounded_mean_is_called_approximate_and_a_heavy_one_is_not_tested():
    def result(let, then):
        return check(conjecture("c", let=let, then=then))

    assert "no exact test" in str(result("x ~ gaussian", "E(x^2) <= 1"))
    assert "no exact test" not in str(result("x ~ uniform", "E(x^2) <= 1/3"))
    assert result("x ~ gaussian", "E(exp(7*x)) >= exp(49/2)").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("let", "then", "words"),
    [
        ("x ~ gaussian", "x > 0", "inside P"),
        ("x: real", "P(x > 0) > 0", "random"),
        ("x ~ cauchy", "P(x > 0) > 0", "gaussian"),
        ("x ~ bernoulli(2)", "E(x) > 0", "probability"),
        ("x ~ gaussian", "P(x) > 0", "compare"),
        ("x ~ binomial(3, 0.5)", "E(sum(i for i in 1..x)) > 0", "random"),
    ],
)
def test_a_refusal_names_its_cause(let, then, words):
    with pytest.raises(InvalidInput, match=words):
        conjecture("c", let=let, then=then)


def test_the_command_tests_saves_and_repeats(run, folder):
    lemma = ["--let", "t: positive", "--let", "x ~ gaussian", "--seconds", 6, "--then"]
    true = run("try", *lemma, "P(x > t) <= exp(-t^2/2)", "--json")
    assert (true.status, true.json["verdict"], true.json["evidence"]) == (
        0,
        "consistent",
        "statistical",
    )
    assert run("try", *lemma, "P(x > t) <= exp(-2*t^2)", "--save", "c.json").status == 1
    assert run("replay", "c.json").status == 0
    stored = json.loads((folder / "c.json").read_text())
    (folder / "c.json").write_text(json.dumps({**stored, "counterexample": {"t": "1/9"}}))
    assert run("replay", "c.json").status == 1
