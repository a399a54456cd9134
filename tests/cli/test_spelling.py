"""A statement means what it looks like, or is refused with the real cause."""

import pickle

import pytest

from margincheck.checks import catalogue, check, conjecture
from margincheck.theory import InvalidInput

ARRAYS = ["A, B: matrix(n, n)", "u, v: vector(n)", "γ, lambda: real"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("det(A·B) == det(A)·det(B)", "det(A @ B) == det(A)*det(B)"),
        ("γ·(u)⋅(A·v) <= 2×lambda·u·v", "gamma*u @ (A @ v) <= 2*lambda*u @ v"),
        ("A*B == γ×A", "A*B == gamma*A"),
    ],
)
def test_a_dot_between_arrays_is_their_product(run, typed, meant):
    def printed(then):
        flags = [f"--let={line}" for line in ARRAYS]
        return run("try", *flags, "--then", then, "--seconds", 0.1, "--json").json["statement"]

    assert printed(typed) == printed(meant)


def test_matrices_joined_by_a_dot_do_not_commute():
    def verdict(then, *more):
        return check(conjecture("c", let=["A, B: matrix(n, n)", *more], then=then)).verdict

    assert verdict("A·B == B·A") == verdict("C == B·A", "C = A·B") == "refuted"
    assert verdict("det(A·B) == det(A)·det(B)") == "held"


@pytest.mark.parametrize(
    ("then", "words"),
    [
        ("A×B == A", "write @"),
        ("norm(u × v) >= 0", "write @"),
        ("γ²2 >= 0", "no sign after"),
        ("γ²e3 >= 0", "no sign after"),
        ("γ².5 >= 0", "no sign after"),
        ("γ·*2 >= 0", "cannot read"),
    ],
)
def test_signs_that_would_run_together_are_refused(then, words):
    with pytest.raises(InvalidInput, match=words):
        conjecture("c", let=ARRAYS, then=then)


def test_too_many_trials_are_called_so(run):
    ran = run("try", "--let", "S ~ binomial(10000000000, p)", "--then", "E(S) >= 0")
    assert ran.refuses("1000000000 trials")


def test_a_value_may_start_with_a_minus(run):
    assert run("prove", "--let", "x: real", "--then", "-x^2<=0").status == 0
    assert run("prove", "--let", "x: real", "--if", "-x>1", "--then", "--x<0").status == 0
    assert run("try", "--let", "x: real", "--then", "--json").refuses("expected one argument")


def test_a_conjecture_survives_pickling():
    claim = conjecture(
        "mine",
        over="spectra",
        let="r = trace/d",
        then="eigenvalue(d) <= c*r",
        constants={"c": 1},
        expected="proved",
    )
    assert check(pickle.loads(pickle.dumps(claim))) == check(claim)
    shipped = catalogue()["eigenvalue-lemma"]
    assert pickle.loads(pickle.dumps(shipped)) is shipped


def test_check_takes_a_time_limit():
    claim = conjecture("mine", let="A: psd(n)", then="trace(A) >= 0")
    assert check(claim, seconds=1e-6).verdict == "inconclusive"
    assert check(claim, seconds=600).verdict == "held"
    with pytest.raises(InvalidInput, match="positive number"):
        check(claim, seconds=-1)
