"""A statement about growth does not pass while its ratio grows, and a true one is not refuted."""

import time

import pytest

from margincheck.checks import check, conjecture

LARGE, SMALL, PSD = "n: large", "eps: small", "A: psd(n)"
AT_LIMIT = "it came closest at the limit of the search"


def judged(let, then, given=(), expected="held", **effort):
    return check(conjecture("c", let=let, given=given, then=then, expected=expected), **effort)


@pytest.mark.sweep("let1-log(log(1/eps)) <= 50")
@pytest.mark.parametrize(
    ("let", "then"),
    [
        ([LARGE, "k: natural"], "(n + 1)^k - n^k == O(n^(k - 1))"),
        ([SMALL], "log(log(1/eps)) <= 50"),
        ([LARGE], "n! == O((n/e)^n)"),
    ],
)
def test_a_family_refutes_it_in_python_and_in_the_command(run, let, then):
    assert judged(let, then).verdict == "refuted"
    words = [f"--let={line}" for line in let]
    ran = run("try", *words, "--then", then, "--seconds", 120, "--save", "c.json")
    assert (ran.status, "along this family" in ran.out) == (1, True)
    assert run("replay", "c.json").status == 0


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (LARGE, "log(log(n)) <= 50"),
        (LARGE, "log(log(log(n))) - 10^400 <= 0"),
        (LARGE, "1/log(n) >= 1/10^9"),
        (SMALL, "eps^(1/10000) >= 1/2"),
        (LARGE, "binom(2*n, n) == O(4^n/n)"),
        (LARGE, "n! == Otilde((n/e)^n)"),
    ],
)
def test_what_fails_only_far_out_is_refuted(let, then):
    assert judged(let, then).verdict == "refuted"


@pytest.mark.sweep("v: vector(3)-log(1 + log(1 + norm(v))) == O(1)")
@pytest.mark.parametrize(
    ("let", "then"),
    [
        (LARGE, "n*(50 - log(log(n))) >= 0"),
        (LARGE, "n^0.0001 == O(log(n)^2)"),
        (["v: vector(3)", SMALL], "log(log(1/eps))*norm(v, 3) <= 50*norm(v, 1)"),
        ("v: vector(3)", "log(1 + log(1 + norm(v))) == O(1)"),
        (["v: signs(2)", LARGE, "k: natural"], "v[1]*((n + 1)^k - n^k) == O(n^(k - 1))"),
    ],
)
def test_what_fails_far_out_does_not_pass_for_want_of_a_confirmed_family(let, then):
    assert judged(let, then).verdict in ("inconclusive", "refuted")


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["v: vector(3)", "k: natural"], "norm(v, 3)*k/(k + 1) == O(norm(v, 1))"),
        (["v: vector(3)", SMALL], "(1 - eps)*norm(v, 3) <= norm(v, 1)"),
    ],
)
def test_a_ratio_that_levels_off_passes(let, then):
    assert judged(let, then).verdict == "held"


def test_a_slow_limit_ends_with_the_deadline():
    """SymPy needs about ten seconds for this one."""
    started, used = time.monotonic(), time.process_time()
    judged(LARGE, "n! - (n/e)^n == O((n/e)^n)", seconds=2)
    assert time.process_time() - used < 5
    assert time.monotonic() - started < 20


@pytest.mark.parametrize(
    ("bound", "exponent"),
    [("norm(A)", "0.5"), ("n^(1/4)*norm(A)", "0.25"), ("log(n + 1)^3*norm(A)", "0.5")],
)
def test_a_tilde_does_not_hide_a_power_of_the_size(bound, exponent):
    result = judged(PSD, f"trace(A) == Otilde({bound})")
    assert result.verdict == "inconclusive"
    assert float(result.note.rpartition("power ")[2]) == pytest.approx(float(exponent), abs=0.1)


@pytest.mark.sweep("v: vector(n)-sum(abs(v[i])/i for i in 1..n)^3 == Otilde(norm(v, oo)^3)")
@pytest.mark.parametrize(
    ("let", "then"),
    [
        ("v: vector(n)", "log(n)^3*norm(v, 3) == Otilde(norm(v, 1))"),
        ("v: vector(n)", "sum(abs(v[i])/i for i in 1..n)^3 == Otilde(norm(v, oo)^3)"),
    ],
)
def test_a_tilde_hides_powers_of_a_logarithm(let, then):
    assert judged(let, then, max_size=64).verdict == "held"


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (PSD, "trace(A) == O(opnorm(A)*log(n + 1)^3)"),
        ("v: vector(n)", "norm(v, 1) == O(norm(v)*log(n + 1)^2)"),
        ("v: vector(n)", "norm(v, 1) + 1000*norm(v)/n^4 == Otilde(norm(v))"),
    ],
)
def test_a_high_ratio_at_size_one_does_not_hide_later_growth(let, then):
    result = judged(let, then)
    assert (result.verdict, "still growing" in result.note) == ("inconclusive", True)
    assert int(result.suspect.case["n"]) >= 16


@pytest.mark.slow
def test_a_proof_stands_though_its_tilde_hides_many_logarithms_in_a_sum():
    result = judged("n: natural", "sum(log(t)^5 for t in 1..n) == Otilde(n)", expected="proved")
    assert result.verdict == "proved"


def test_the_command_does_not_pass_a_tilde_that_is_off_by_a_root(run, saved):
    file = saved(f'[c]\nlet = "{PSD}"\nthen = "trace(A) == Otilde(norm(A))"', "c.toml")
    ran = run("verify", file, "--jobs", 1)
    assert (ran.status, "still growing" in ran.out) == (3, True)


@pytest.mark.slow
def test_an_order_says_that_it_came_closest_at_the_limit(run, saved):
    then = "sum(1/(t*log(t + 1)) for t in 1..n) == O(1)"
    # With an array there is no search for a family, which would take long and find none.
    result = judged(["n: natural", "v: signs(1)"], f"abs(v[1])*{then}", max_size=200)
    assert (result.at_limit, AT_LIMIT in str(result)) == (True, True)
    let = 'let = ["n: natural", "v: signs(1)"]'
    ran = run("verify", saved(f'[c]\n{let}\nthen = "abs(v[1])*{then}"', "c.toml"), "--max-size", 40)
    assert AT_LIMIT in ran.out


def test_an_order_whose_ratio_is_level_has_no_warning():
    result = judged("v: vector(n)", "norm(v, 3) == O(norm(v, 1))", max_size=32)
    assert (result.verdict, result.at_limit) == ("held", False)


@pytest.mark.parametrize(
    ("let", "given", "then", "verdict"),
    [
        ("n: integer", "n >= 2", "n*log(n) == Otilde(n)", "proved"),
        ("n: integer", [], "n*log(2 + abs(n)) == Otilde(abs(n))", "proved"),
        ("x: real", "x < -2", "x*log(-x)^2 == Otilde(-x)", "proved"),
        ("x: real", "x != 0", "log(abs(x)) == Otilde(1)", "proved"),
        ("n: integer", [], "n^2 == Otilde(abs(n))", "refuted"),
        ("x: real", "x != 0", "1/x == Otilde(1)", "refuted"),
        ("x: real", "x == 0", "1 == Otilde(abs(x))", "refuted"),
        ("n: integer; k: natural", "n == 0", "k == Otilde(1 + abs(n))", "refuted"),
    ],
)
def test_a_tilde_hides_the_logarithm_of_a_number_of_any_kind(let, given, then, verdict):
    assert judged(let.split("; "), then, given, expected="proved").verdict == verdict


def test_the_command_proves_a_tilde_of_an_integer(run):
    words = "--let", "n: integer", "--if", "n >= 2", "--then", "n*log(n) == Otilde(n)"
    assert run("prove", *words, "--seconds", 120).status == 0
