"""A false statement gets no plain pass, and a pass says where its evidence ends."""

import pytest

from margincheck.checks import check, conjecture


def result(let, then, given=(), **settings):
    return check(conjecture("c", let=let, given=given, then=then), **settings)


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        ("w: weights(n)", ["n >= 2"], "-sum(w*log(w)) < log(n)"),
        ("w: weights(n)", ["n >= 2"], "not -sum(w*log(w)) >= log(n)"),
        ("x: positive", [], "log(x + 1) + (x - 1)^2 != log(4)/2"),
        ("x: positive", ["log(3*x + 3) >= log(2) + log(3)"], "x > 1"),
        ("x: positive", [], "exp(x) - exp(1/2)^2*x > 0"),
    ],
)
def test_a_tie_that_would_be_a_counterexample_is_no_pass(let, given, then):
    found = result(let, then, given)
    assert (found.verdict, "too close to call" in found.note) == ("inconclusive", True)
    assert "Suspect case" in str(found)


@pytest.mark.parametrize(
    ("let", "then"),
    [
        ("w: weights(n)", "-sum(w*log(w)) <= log(n)"),
        ("x: real", "exp(x)/(1 + exp(x)) < 1"),
        ("x: positive", "log(1 + exp(x)) > x"),
    ],
)
def test_a_harmless_tie_and_sides_that_are_only_very_near_still_hold(let, then):
    assert result(let, then).verdict == "held"


@pytest.mark.parametrize(
    ("let", "given", "then", "size"),
    [
        ("A: matrix(n, n)", [], "A @ A != -I(n)", "2"),
        ("A: matrix(n, n)", [], "A @ A != -2*I(n)", "2"),
        ("A: matrix(n, n)", ["A != I(n)"], "A^3 != I(n)", "2"),
        ("A: matrix(n, n)", ["A @ A != 0"], "A^3 != 0", "3"),
    ],
)
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_coincidence_of_small_whole_numbers_is_found(let, given, then, size, seed):
    assert result(let, then, given, seed=seed).counterexample["n"] == size


@pytest.mark.sweep("T: natural-sum(1/t for t in 1..T) <= 8-T-1674")
@pytest.mark.parametrize(
    ("let", "then", "axis", "least"),
    [
        ("v: vector(n)", "sum(abs(v)) <= 40*norm(v)", "n", 1601),
        ("T: natural", "sum(1/t for t in 1..T) <= 8", "T", 1674),
    ],
)
def test_sides_that_are_closing_are_followed_to_a_counterexample(let, then, axis, least):
    assert int(result(let, then).counterexample[axis]) == least


@pytest.mark.sweep(
    "v: vector(n)-sum(abs(v)) <= 40*norm(v)-settings0",
    "A: matrix(m, n)-norm(A) <= 30*opnorm(A)-settings3",
)
@pytest.mark.parametrize(
    ("let", "then", "settings"),
    [
        ("v: vector(n)", "sum(abs(v)) <= 40*norm(v)", {"max_size": 300}),
        ("u, v: vector(n)", "sum(abs(u - v)) <= 400*norm(u - v)", {}),
        ("T: natural", "sum(1/t for t in 1..T) <= 20", {}),
        ("A: matrix(m, n)", "norm(A) <= 30*opnorm(A)", {}),
    ],
)
def test_sides_that_are_still_closing_at_the_limit_get_a_warning(let, then, settings):
    found = result(let, then, **settings)
    assert (found.verdict, found.at_limit, found.closest.slack > 0) == ("held", True, True)
    assert "a larger case may fail" in str(found)


@pytest.mark.parametrize(
    ("given", "then"),
    [([], "sum(abs(v)) <= sqrt(n)*norm(v)"), (["n <= 100"], "sum(abs(v)) <= 40*norm(v)")],
)
def test_there_is_no_warning_without_a_trend_or_past_the_premises(given, then):
    found = result("v: vector(n)", then, given)
    assert (found.verdict, found.at_limit, set(found.closest.case["v"]) == {"0"}) == (
        "held",
        False,
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("let", "then", "words"),
    [
        ("S ~ binomial(m, p)", "E(S % 3) <= 2*m", "1024 outcomes"),
        ("A: matrix(n, n)", "sum(abs(A)) >= 0", "size 256"),
    ],
)
def test_a_limit_that_max_size_cannot_move_is_named(run, let, then, words):
    shown = run("try", "--let", let, "--then", then, "--max-size", 20000, "--seconds", 6).out
    assert (words in shown, "--max-size" in shown) == (True, False)


@pytest.mark.parametrize(
    ("let", "then", "words"),
    [
        ([], "ceil(log(3^20)/log(3)) == 20", "too close to call"),
        ("n: natural", "2^2^2^n >= n", "too large"),
        ("x: positive", "log(-x) < 0", "logarithm"),
    ],
)
def test_an_inconclusive_verdict_names_its_real_cause(let, then, words):
    found = result(let, then)
    assert (found.verdict, words in found.note) == ("inconclusive", True)
    assert "premises" not in found.note
    assert "transcendental" not in found.note or words == "too close to call"


def test_rounding_a_number_too_small_to_write_out_ends_at_once():
    claim = conjecture("c", then="floor(exp(-10^30)) == 0 and ceil(exp(-10^30)) == 1")
    assert check(claim).verdict == "proved"


def test_a_premise_on_an_identity_matrix_is_not_decided_at_every_size_first():
    claim = conjecture("c", let="u: vector(d)", given="opnorm(I(d)) <= norm(I(d))", then="u[1] > 0")
    assert check(claim).verdict == "refuted"
