"""`sharpen` on orders of growth, on large and small variables, and on claims with a proof."""

import pytest

from margincheck.checks import conjecture, sharpen


def sharpened(**statement):
    claim = conjecture("c", **statement)
    return sharpen(claim, profile="quick", steps=3)


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        ("m, k: natural", "k <= m", "k == O(m)"),
        (["m: natural", "eps: small"], "m == Omega(1/eps^2)", "1/sqrt(m) == O(eps)"),
        (["x: positive", "eps: small"], "x <= 1", "eps*x <= 1"),
        ("x: real", "x > 1", "1 == O(x)"),  # without it the bound can be negative
    ],
)
def test_a_premise_is_needed(let, given, then):
    found = sharpened(let=let, given=given, then=then)
    assert f"{given} is needed" in str(found)


def test_the_command_says_that_the_premise_of_an_order_is_needed(run):
    words = "--let", "m, k: natural", "--if", "k <= m", "--then", "k == O(m)"
    ran = run("sharpen", *words, "--profile", "quick", "--json")
    (premise,) = ran.json["premises"]
    assert (ran.status, premise["needed"], premise["counterexample"]["k"]) == (0, True, "t")


def test_an_order_with_steps_has_one_premise_that_it_needs_and_one_that_it_does_not():
    statement = {"let": "m, k: natural", "given": ["k <= m", "m >= 2"], "then": "k == O(m)"}
    needed, spare = sharpened(**statement, steps=["k <= 2*m"]).premises
    assert [needed.failure is None, spare.failure is None, spare.proof is None] == [
        False,
        True,
        False,
    ]


def test_a_premise_without_which_the_ratio_grows_is_not_called_unneeded():
    claim = conjecture("c", let="v: vector(n)", given="n <= 5", then="norm(v) == O(norm(v, oo))")
    found = sharpen(claim, profile="quick", max_size=32)
    assert "n <= 5 may be needed" in str(found)


def test_an_exponent_is_moved():
    (found,) = sharpened(let="n: large", then="n^c == O(n)", constants={"c": "1/2"}).constants
    assert 0.5 < found.proved_at <= 1 < found.refuted_at < 2


@pytest.mark.slow
def test_an_order_that_uses_a_lemma_and_a_chosen_array():
    claim = conjecture(
        "c",
        over="points",
        let=["y: signs(m)", "w: some vector(d)"],
        given="m >= 2",
        using="margin-is-reached(y = y, w = w)",
        steps=["sum(y[i]*(X[i] @ w) for i in 1..m) >= m*margin"],
        then="margin == O(m*margin)",
    )
    found = sharpen(claim, profile="quick", max_size=3)
    assert [(each.premise, each.failure) for each in found.premises] == [("m >= 2", None)]
