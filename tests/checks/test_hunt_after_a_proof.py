"""A proof never excuses the search. These tests make the prover lie, and see that it is caught."""

import pytest

from margincheck.checks import check, conjecture
from margincheck.checks.model.result import Proof
from margincheck.checks.verdicts.proofs import ProofSearch

VECTOR = "v: vector(n)"
FALSE = [
    ("x: real", "sin(x) <= 1/2"),
    (VECTOR, "norm(v, 1) <= 2*norm(v)"),
    (VECTOR, "norm(v, 1) == O(norm(v, oo))"),
    (VECTOR, "norm(v, 1) == O(norm(v))"),
    (VECTOR, "norm(v)^2 == O(norm(v))"),
    (VECTOR, "norm(v, 1) == Otilde(norm(v, oo))"),
    ("n: natural", "sum(1/(n - 1) for i in 2..n) == Omega(1)"),
    ("n: natural", "sum(i for i in 1..n) == O(n)"),
    ("n: large", "n^2 == O(n)"),
    ("n: large", "log(n) == O(1)"),
    ("n: large", "n^2 <= 100*n"),
    ("eps: small", "1/eps <= 100"),
    (["n: large", VECTOR.replace("n", "d")], "norm(v, 1) <= norm(v) + 1/n"),
]


@pytest.fixture
def lying_prover(monkeypatch):
    proof = Proof((), {}, "", tree={"steps": [], "parts": []})
    monkeypatch.setattr(ProofSearch, "conclusion", lambda *_: proof)


def verdict_on(claim):
    """A claim that is both proved and refuted is an internal error, which is no pass either."""
    try:
        return check(claim, seconds=30).verdict
    except AssertionError as error:
        return "error" if "both refuted and proved" in str(error) else None


@pytest.mark.parametrize(("let", "then"), FALSE)
def test_a_false_proof_is_no_pass(lying_prover, let, then):
    claim = conjecture("c", let=let, then=then, expected="proved")
    assert verdict_on(claim) in ("refuted", "inconclusive", "error")


@pytest.mark.parametrize(("let", "step"), [FALSE[place] for place in (0, 1, 2, 4, 6, 8)])
def test_nor_is_a_false_proof_of_a_step(monkeypatch, let, step):
    monkeypatch.setattr(ProofSearch, "take", lambda *_: [])
    result = check(conjecture("c", let=let, steps=[step], then="1 > 0"), seconds=30)
    assert result.steps[0].verdict in ("refuted", "inconclusive")


@pytest.mark.parametrize(
    ("let", "then"),
    [
        ("x: real", "x^2 >= 0"),
        ("x: real", "sin(x) < 2"),
        ("n: large", "n^2 + n == O(n^2)"),
        ("eps: small", "eps^2 <= eps/2"),
        (VECTOR, "norm(v) == O(norm(v) + 1)"),
    ],
)
def test_a_true_proof_comes_with_its_cases_and_a_hunt(run, let, then):
    found = run("prove", "--let", let, "--then", then, "--json", "--seconds", 60).json
    assert (found["verdict"], found["cases"] > 3, found["searched"] > 50) == ("proved", True, True)


@pytest.mark.sweep(
    "n: large-log(n)^9 == O(n^(1/9))",
    "n: large-min(n, 10^300) == O(1)",
    "n: large-log(log(n)) >= 50",
)
@pytest.mark.parametrize(
    ("let", "then"),
    [
        ("n: large", "log(n) == O(log(n) + 10)"),
        ("n: large", "log(log(n)) >= 50"),
        ("n: large", "min(n, 10^300) == O(1)"),
        ("n: large", "log(n)^9 == O(n^(1/9))"),
        (VECTOR, "n^3*norm(v) == O((n + 3)^3*norm(v))"),
        (VECTOR, "min(n, 1000)*norm(v) == O(norm(v))"),
    ],
)
def test_a_ratio_that_is_slow_to_level_off_keeps_its_proof(let, then):
    assert check(conjecture("c", let=let, then=then, expected="proved")).verdict == "proved"


def test_prove_refutes_what_try_does(run):
    let = ["n, l, L: natural", "Q: matrix(N, d)", "q(i) = Q[i + 1]"]
    words = [x for line in let for x in ("--let", line)] + ["--if", "L < n < N", "--if", "l < N"]
    then = (
        "norm(q(n) - q(l)) <= (n - l)*max(norm(q(n) - q(n - m))/m for m in L..n)"
        " + max(norm(q(n) - q(n - m)) for m in 0..L-1)"
    )
    for door in ("try", "prove"):
        assert run(door, *words, "--then", then, "--seconds", 60).status == 1
