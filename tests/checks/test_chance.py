"""P and E as exact sums, their refusals, and the examples."""

import json
import tomllib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.formula import printing
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.stored import lemma_files
from margincheck.theory import InvalidInput

EXAMPLES = Path(__file__).parents[2] / "examples" / "chance_lemmas.toml"
LET = ["s ~ rademacher(n)", "b ~ bernoulli(p, n)", "c ~ binomial(n, p)", "M ~ rademacher(2, 2)"]
CASE = {"n": 3, "p": Fraction(1, 3)}


@pytest.mark.sweep("khintchine", "khintchine-with-071", "hoeffding")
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
    again = conjecture("c", let=LET, then=printing.text(claim.conclusion))
    floats = FloatClaim(claim).value(
        claim.conclusion.left, {n: np.float64(x) for n, x in CASE.items()}
    )
    assert {Evaluation(CASE).value(each.conclusion.left) for each in (claim, again)} == {
        Fraction(value)
    }
    assert floats.item() == pytest.approx(float(Fraction(value)))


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


@pytest.mark.slow
def test_the_command_tests_saves_and_repeats(run, folder):
    lemma = ["--let", "t: positive", "--let", "x ~ gaussian", "--seconds", 6, "--then"]
    true = run("try", *lemma, "P(sinh(x - t) > 0) <= exp(-t^2/2)", "--json")
    assert (true.status, true.json["verdict"], true.json["evidence"]) == (
        0,
        "consistent",
        "statistical",
    )
    assert run("try", *lemma, "P(sinh(x - t) > 0) <= exp(-2*t^2)", "--save", "c.json").status == 1
    assert run("replay", "c.json").status == 0
    stored = json.loads((folder / "c.json").read_text())
    (folder / "c.json").write_text(json.dumps({**stored, "counterexample": {"t": "1/9"}}))
    assert run("replay", "c.json").status == 1
