"""Statements about every distribution."""

import json
import math
import tomllib
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from margincheck.checks import check, conjecture, sharpen
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.symmetry import ignores_order
from margincheck.checks.language.outcomes import Status
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.constructions import constructed
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.tally import Tally
from margincheck.checks.stored import lemma_files

EXAMPLES = Path(__file__).parents[2] / "examples" / "distribution_lemmas.toml"
NUMBERS = ["D: distribution", "x, y ~ D", "X ~ D(n)", "t: positive"]
VECTORS = ["D: distribution(d)", "x, y ~ D", "X ~ D(n)"]


@pytest.mark.sweep("difference-below-sum", "one-two-two")
@pytest.mark.parametrize("id", tomllib.loads(EXAMPLES.read_text(encoding="utf-8")))
def test_each_example_gets_its_verdict(id):
    assert check(lemma_files.read(EXAMPLES)[id])


# Each with whether the order of the draws is seen to make no difference.
OF_NUMBERS = {
    "sum(X)^2": True,
    "1 if sum(X)/n > 1/2 else 0": True,
    "max(X) - norm(X - sum(X)/n, 1)": True,
    "sum(abs(X[i] - X[j]) for i in 1..n for j in 1..n if i != j)": True,
    "trace(diag(X) @ outer(X, X))": True,
    "X[1]*max(X)": False,
    "sum(X[i]*X[j]^2 for i in 1..n for j in 1..n if i < j)": False,
    "sum(i*X[i] for i in 1..n)*max(X)": False,
    "max(X[i] for i in 2..n)": False,
    "max(sum(X[j] for j in 1..i) for i in 1..n)": False,
    "abs(X @ I(n)[1])": False,
    "1 if X == I(n)[1] else 0": False,
}
OF_VECTORS = {
    "norm(sum(X[i] for i in 1..n))^2": True,
    "det(X.T @ X) + rank(X) + det(X @ X.T + I(n)*0)": False,
    "det(X.T @ X) + rank(X) + trace((X @ X.T)^2)": True,
    "max(X[i, 1]*X[i, 2] for i in 1..n)": True,
    "sum((X @ X.T)[1])": False,
    "sum(X.T[2]^3)": True,
}
small = st.integers(-2, 3).map(Fraction)


@pytest.mark.parametrize("text", [*OF_NUMBERS, *OF_VECTORS])
@settings(max_examples=12)
@given(
    st.lists(st.tuples(small, small, st.integers(0, 3)), min_size=2, max_size=3), st.integers(2, 3)
)
def test_a_mean_is_the_sum_over_every_sequence_of_draws(text, rows, n):
    is_of_numbers, odds = text in OF_NUMBERS, [rows[0][2] + 1, *(row[2] for row in rows[1:])]
    atoms = tuple(row[0] if is_of_numbers else row[:2] for row in rows)
    weights = tuple(Fraction(each, sum(odds)) for each in odds)
    plain = conjecture(
        "c", let="X: vector(n)" if is_of_numbers else "X: matrix(n, d)", then=f"({text}) > 0"
    )
    expected = sum(
        math.prod(weights[i] for i in chosen)
        * Evaluation({"X": tuple(atoms[i] for i in chosen), "n": n, "d": 2}).value(
            plain.conclusion.left
        )
        for chosen in product(range(len(atoms)), repeat=n)
    )
    claim = conjecture("c", let=NUMBERS if is_of_numbers else VECTORS, then=f"E({text}) > 0")
    mean, sizes = claim.conclusion.left, {"n": n, "d": 2, "atoms of D": len(atoms)}
    law = {"D.atoms": atoms, "D.weights": weights}
    floats = {name: np.array(x, dtype=float)[None, None] for name, x in law.items()}
    assert Evaluation(sizes | law).value(mean) == expected
    assert FloatClaim(claim).value(
        mean, floats | {k: np.float64(x) for k, x in sizes.items()}
    ).item() == pytest.approx(float(expected), abs=1e-9)
    assert (
        ignores_order(mean.body, mean.randoms[0]) == {**OF_NUMBERS, **OF_VECTORS}[text]
        or not mean.randoms[0].shape
    )


@pytest.mark.parametrize("sign", ["<", "<=", "==", ">="])
@pytest.mark.parametrize("t", ["-1", "1/2", "7/6", "3"])
def test_a_tail_of_a_sum_is_the_mean_of_its_event(sign, t):
    case = {"D.atoms": tuple(map(Fraction, ("-1/2", "1/3", "1", "9"))), "atoms of D": 4, "n": 3}
    case["D.weights"] = tuple(map(Fraction, ("1/2", "1/3", "1/6", "0")))
    then = f"P(sum(X) {sign} {t}) == E(1 if X[1] + X[2] + X[3] {sign} {t} else 0)"
    assert Evaluation(case).truth(conjecture("c", let=NUMBERS, then=then).conclusion).holds


@pytest.mark.parametrize(
    ("let", "given"),
    [
        (NUMBERS, ["E(x) == 0"]),
        (NUMBERS, ["Var(x) == 1"]),
        (NUMBERS, ["E(x) == 0", "Var(x) == 1"]),
        (NUMBERS, ["E(x^2) == 2", "E(x) == 1"]),
        (NUMBERS, ["P(0 <= x <= 1) == 1"]),
        (NUMBERS, ["P(x > 0) == 1", "E(x) == 1"]),
        (VECTORS, ["E(x) == 0"]),
        (VECTORS, ["P(norm(x) == 1) == 1"]),
    ],
)
def test_a_premise_is_met_by_construction(let, given):
    tally = Tally(conjecture("c", let=let[:2], given=given, then="1 < 2"))
    free = constructed(tally, np.random.default_rng(0))
    Hunter(free, Budget(cases=20, searched=100, max_eigenvalues=4), 0).hunt(150)
    assert tally.cases >= 10
    assert tally.counts[Status.PREMISE_UNMET] <= tally.cases / 2


@pytest.mark.sweep("let2-given2-P(x == y) >= 0.15")
@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        (NUMBERS, ["E(x) == 0", "Var(x) == 1"], "E((x - E(x))^4) <= 1000"),
        (NUMBERS, ["E(x) == 0", "P(abs(x) <= 1) == 1"], "E(exp(t*x)) <= exp(t^2/2.1)"),
        (NUMBERS, [], "P(x == y) >= 0.15"),
        (VECTORS, ["P(norm(x) == 1) == 1"], "E((x @ y)^2) >= 0.18"),
        (NUMBERS, ["E(x) == 0"], "E(max(X)) <= sqrt(2*Var(x)*log(n))"),
    ],
)
def test_false_lemmas_are_refuted(let, given, then):
    assert check(conjecture("c", let=let, given=given, then=then, expected="refuted"))


@pytest.mark.slow
def test_hoeffdings_bound_is_checked_on_many_draws():
    claim = lemma_files.read(EXAMPLES)["hoeffding-for-every-law"]
    investigation = Investigation(claim, Budget(cases=5, searched=1), 0)
    assert not investigation.refute()
    reached = [(case["atoms of D"], case["n"]) for case in investigation.tally.holding]
    assert [max(n for atoms, n in reached if atoms == k) >= n for k, n in ((2, 200), (5, 30))] == [
        True
    ] * 2


@pytest.mark.sweep("1/2-refuted")
@pytest.mark.parametrize(("factor", "verdict"), [("4", "consistent"), ("1/2", "refuted")])
def test_draws_with_too_many_orders_are_sampled(factor, verdict):
    walk = "max(sum(X[j] - E(x) for j in 1..i)^2 for i in 10..12)"
    let = ["D: distribution", "x ~ D", "X ~ D(12)"]
    found = check(conjecture("c", let=let, then=f"E({walk}) <= {factor}*12*Var(x)"))
    assert (found.verdict, found.evidence) == (verdict, "statistical")


def test_a_counterexample_is_a_table_and_is_saved_and_replayed(run, folder):
    lemma = [
        "--let",
        "D: distribution",
        "--let",
        "x ~ D",
        "--if",
        "E(x) == 0",
        "--then",
        "P(x > 0) <= 1/2",
    ]
    assert "atom  weight" in run("try", *lemma, "--save", "c.json").out
    stored = json.loads((folder / "c.json").read_text())
    atoms, weights = (
        list(map(Fraction, stored["counterexample"]["D"][key])) for key in ("atoms", "weights")
    )
    assert (list(stored["counterexample"]), len(atoms), sum(weights), np.dot(atoms, weights)) == (
        ["D"],
        2,
        1,
        0,
    )
    for law, status in [
        (stored["counterexample"]["D"], 0),
        ({"atoms": ["1", "-1"], "weights": ["1/2", "1/2"]}, 1),
        ({"atoms": ["1", "-2"], "weights": ["2", "1"]}, 1),
        ({"atoms": ["1", "-2"], "weights": ["1"]}, 1),
        (["1", "-2"], 2),
    ]:
        (folder / "c.json").write_text(json.dumps({**stored, "counterexample": {"D": law}}))
        assert run("replay", "c.json").status == status


@pytest.mark.slow
def test_sharpen_finds_the_constant_of_a_variance_bound():
    statement = {"let": NUMBERS[:2], "given": "P(0 <= x <= 1) == 1", "then": "Var(x) <= c"}
    found = sharpen(conjecture("c", **statement, constants={"c": 1}), profile="quick", steps=5)
    assert 0.24 < found.constants[0].refuted_at < 0.25 <= found.constants[0].held_at < 0.3
    assert found.premises[0].failure


@pytest.mark.parametrize(
    ("let", "then", "words"),
    [
        (["x ~ D"], "E(x) > 0", "'D: distribution'"),
        (NUMBERS, "E(D) > 0", "draw from it"),
        (VECTORS, "Var(x) > 0", "outer"),
        (VECTORS, "E(x @ X) == 0", "vector(d) and matrix(n, d)"),
        (["D: distribution", "X ~ D(2, 3)"], "E(sum(X)) > 0", "one size"),
        (["D: distribution(2, 3)"], "1 > 0", "distribution(d)"),
    ],
)
def test_a_refusal_names_its_cause(run, let, then, words):
    assert run("try", *(f"--let={line}" for line in let), "--then", then).refuses(words)
