"""Orders of growth: proofs, families and measured ratios."""

import json
from pathlib import Path

import pytest

from margincheck.checks import check, conjecture, sharpen
from margincheck.checks.formula.printing import text
from margincheck.checks.stored import lemma_files

ORDERS = lemma_files.read(Path(__file__).parents[2] / "examples" / "orders.toml")
LARGE, SMALL, AB = "n: large", "eps: small", "a, b: positive"
PAC = ["eps, delta: small", "d, m: natural"]


def judged(let, then, given=(), **more):
    return check(conjecture("c", let=let, given=given, then=then, expected="proved", **more))


@pytest.mark.sweep("sum-is-maximum", "too-few-examples", "double-logarithm")
@pytest.mark.parametrize("id", ORDERS)
def test_each_example_gets_its_verdict(id):
    assert check(ORDERS[id])


@pytest.mark.sweep(
    "n: large-given2-n^100 <= O(2^n)-3^n == O(2^n)",
    "n: large-given5-log(n)^3 <= n-n^2 <= 1000000*n",
    "a, b: positive-a >= 2*b-a == O(a - b)-a - b == O(b)",
)
@pytest.mark.parametrize(
    ("let", "given", "true", "false"),
    [
        (LARGE, [], "sum(1/t^2 for t in 1..n) == Theta(1)", "sum(1/t for t in 1..n) ≲ 1"),
        (LARGE, [], "sum(t^-0.5 for t in 1..n) ≍ sqrt(n)", "sum(t^-0.5 for t in 1..n) ≳ n"),
        (LARGE, [], "n^100 <= O(2^n)", "3^n == O(2^n)"),
        (LARGE, [], "log(n!) == Theta(n*log(n))", "log(n!) == O(n)"),
        (LARGE, [], "sqrt(n + 1) - sqrt(n) == O(n^-0.5)", "sqrt(n + 1) - sqrt(n) == O(1/n)"),
        (LARGE, [], "log(n)^3 <= n", "n^2 <= 1000000*n"),
        (LARGE, [], "n/log(n)^7 == Omegatilde(n)", "n/log(n) == Omega(n)"),
        (LARGE, [], "ceil(n/2) + floor(sqrt(n)) == Theta(n)", "ceil(1/n) == O(1/n)"),
        (SMALL, [], "1 - exp(-eps) == Theta(eps)", "log(1 + eps) - eps == O(eps^3)"),
        (AB, "a >= 2*b", "a == O(a - b)", "a - b == O(b)"),
        (AB, "a > b", "a - b == O(a)", "a == O(a - b)"),
        (AB, "a == Theta(b)", "exp(log(a) - log(b)) == O(1)", "exp(a) == O(exp(b))"),
        (
            PAC,
            "m == Omega((d*log(1/eps) + log(1/delta))/eps)",
            "(d*log(e*m/d) + log(1/delta))/m == O(eps)",
            "(d*log(e*m/d) + log(1/delta))/m == O(eps^2)",
        ),
    ],
)
def test_an_order_is_proved_and_its_neighbour_is_refuted(let, given, true, false):
    assert (judged(let, true, given).verdict, judged(let, false, given).verdict) == (
        "proved",
        "refuted",
    )


@pytest.mark.slow
def test_a_proof_gives_the_constant_where_it_has_one():
    assert "with the constant 64" in str(check(ORDERS["margin-by-a-factor"]))


def test_a_family_is_saved_and_replayed(run, folder):
    words = ["--let", "m, k: natural", "--let", SMALL, "--if", "m == Omega(k/eps)"]
    assert run("try", *words, "--then", "k/m == O(eps^2)", "--save", "c.json").status == 1
    stored = json.loads((folder / "c.json").read_text())
    for family, status in [
        (stored["counterexample"], 0),
        ({"m": "t^2", "k": "t", "eps": "1/t"}, 0),
        ({"m": "t^3", "k": "t", "eps": "1/t"}, 1),  # the conclusion holds
        ({"m": "t", "k": "t", "eps": "1/t"}, 1),  # the premise fails
        ({"m": "t^2 + 1/2", "k": "t", "eps": "1/t"}, 1),  # m is not whole
        ({"m": "t", "k": "1"}, 2),
    ]:
        (folder / "c.json").write_text(json.dumps({**stored, "counterexample": family}))
        assert run("replay", "c.json").status == status


@pytest.mark.parametrize(
    ("let", "then"),
    [("n: natural", "1 == O(log(n))"), ("v: vector(n)", "norm(v) == O(abs(v[1]))")],
)
def test_a_bound_of_zero_refutes_and_suggests_large(run, let, then):
    ran = run("try", "--let", let, "--then", then, "--save", "c.json")
    assert (ran.status, "`large`" in ran.out, run("replay", "c.json").status) == (1, True, 0)


@pytest.mark.slow
def test_a_ratio_that_grows_is_no_pass_and_one_that_does_not_is():
    def result(then):
        return check(conjecture("c", let="A: psd(n)", then=then))

    growing, level = result("trace(A) == O(norm(A))"), result("trace(A^2) == O(trace(A)^2)")
    assert (growing.verdict, "still growing" in growing.note) == ("inconclusive", True)
    assert (level.verdict, level.note) == ("held", "the largest ratio was 1")


def test_premises_that_nothing_meets_for_ever_give_no_proof():
    assert judged(LARGE, "n == O(1)", "n <= 1000").verdict == "inconclusive"


@pytest.mark.slow
def test_a_chain_of_bounds_is_checked_step_by_step():
    let, then = ["n: large", "r, s: positive"], "r == Otilde(sqrt(n))"
    given = ["r == O(s + sqrt(n))", "s == O(sum(1/sqrt(t) for t in 1..n)*log(n))"]
    right = judged(let, then, given, steps=["s == O(sqrt(n)*log(n))"])
    wrong = judged(let, then, given, steps=["s == O(sqrt(n))"])
    assert (right.verdict, wrong.steps[0].verdict) == ("proved", "refuted")


@pytest.mark.slow
def test_a_cited_order_is_used_with_its_own_conditions(run, saved):
    text = """
    [sauer]
    let = ["m, d: natural"]
    if = "d <= m"
    then = "log(sum(binom(m, i) for i in 0..d)) == O(d*log(e*m/d))"
    cited = "Sauer, 1972"
    [mine]
    let = ["n, k: natural"]
    if = "{}"
    then = "log(sum(binom(n, i) for i in 0..k)) == Otilde(k)"
    using = "sauer"
    expected = "proved"
    """
    for premise, facts in (("k <= n", ["sauer"]), ("k <= 2*n", None)):
        file = saved(text.format(premise), f"{len(premise)}.toml")
        (mine,) = run(
            "verify", f"{file}::mine", "--json", "--seconds", 6 if facts is None else 100
        ).json["claims"]
        assert (mine["proof"] or {}).get("facts") == facts


def test_sharpen_says_when_no_constant_will_do():
    then = "sqrt(d*log(n/d)/n) + d*log(n)/n <= c*sqrt(d*log(n)/n)"
    claim = conjecture("c", let="n, d: natural", given="d <= n", then=then, constants={"c": 10})
    found = sharpen(claim, profile="quick")
    assert (tuple(found.constants), "no positive value of c" in str(found)) == ((), True)


@pytest.mark.parametrize("then", ["n ≲ n^2", "n ≍ n", "n + 1 == Otilde(n)", "n >= Omega(1)"])
def test_a_printed_order_reads_back(then):
    first = conjecture("c", let=LARGE, then=then).conclusion
    assert conjecture("c", let=LARGE, then=text(first)).conclusion is first


@pytest.mark.parametrize(
    ("then", "words"),
    [
        ("x <= 1 + O(x)", "whole premise or conclusion"),
        ("x == O(x) and x > 0", "whole premise or conclusion"),
        ("0 <= x ≲ 1", "whole premise or conclusion"),
        ("x >= O(x)", "A == O(B)"),
        ("v == O(1)", "norm"),
        ("x == O(log(x))", "is negative for x = "),
        ("norm(v) == O(v[1])", "is negative for"),
    ],
)
def test_a_refusal_names_its_cause(run, then, words):
    assert run("try", "--let", "x: positive", "--let", "v: vector(n)", "--then", then).refuses(
        words
    )
