"""Reading and printing: what may be typed, what it means, and how a slip is answered."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from margincheck.checks import check, conjecture
from margincheck.checks.formula.printing import text
from margincheck.checks.language.description import description
from margincheck.checks.model.typeset import mathml
from margincheck.theory import InvalidInput, LimitExceeded

LET = ["x, y: real", "u, v: vector(n)", "A, B: matrix(n, n)", "s ~ rademacher(n)", "r = x - y"]
LET += ["f(t) = sum(t*v[i] for i in 1..n)", "top(j) = all(v[i] <= v[j] for i in 1..n)"]
# Forms by the kind of their value: x a number, v a vector, M a matrix, and C a condition.
FORMS = {
    "x": "x, y, r, n, 2, 0.50, 1e-3, e; {x} + {x}; {x} - {x}; {x}*{x}; {x}/{x}; {x} % {x}; -{x};"
    " ({x}); ({x})^{x}; ({x})²; ({x})!; √{x}; max({x}, {x}); f({x}); ⟨{v}, {v}⟩; ({v})[n]; ‖{v}‖;"
    " eig({M}, 1); (({v}) @ ({v})); ({x} if {C} else {x}); P(sum(s) > {x}); E(s[1]*({x}));"
    " sum(f(i)*{x} for i in 1..n - 1 for j in i..n if {C} if j > 1)",
    "v": "u, v; {v} - {v}; ({v}); -{v}; ({x})*{v}; {v}/({x}); ({M}) @ ({v}); exp({v}); ({M})[1]",
    "M": "A, B; {M} + {M}; ({M})ᵀ; ({M})⁻¹; ({M})·({M}); ({x})*{M}; outer({v}, {v})",
    "C": "x > 0, top(1); {x} <= {x}; {x} < {x} != {x}; {M} << {M}; not {C}; {C} and {C}; ({C});"
    " {C} or {C}; {C} implies {C}; {C} iff {C}; all(top(i) and {C} for i in 1..n)",
}


def generated(rng, kind, depth):
    leaves, *forms = FORMS[kind].split("; ")
    form = rng.choice(forms if depth and rng.random() < 0.85 else leaves.split(", "))
    first, *rest = form.split("{")
    return first + "".join(generated(rng, part[0], depth - 1) + part[2:] for part in rest)


def read(then, let=LET):
    return conjecture("c", let=let, then=then)


@pytest.mark.slow
@settings(max_examples=500)
@given(st.randoms(use_true_random=True))
def test_reading_a_printed_statement_gives_the_same_tree(rng):
    try:
        claim = read(generated(rng, "C", 4))
    except LimitExceeded:
        return
    assert read(text(claim.conclusion)).conclusion is claim.conclusion
    assert all("<code>" not in mathml(each) for each in description(claim)["latex"]["then"])


@pytest.mark.parametrize(
    "then",
    [
        "1 - x <= 0.25*y/3",
        "x - (y - 1) + (2 + x) > -x^2*-y/(x*y) % 3",
        "all(top(i) for i in 1..n)",
        "x > 0 implies (y > 0 implies r > 0) iff not x == y",
        "(x if x > 0 else y if y > 0 else 0) >= 0",
    ],
)
def test_a_statement_is_printed_as_it_was_written(then):
    assert text(read(then).conclusion) == then


def test_a_counterexample_with_an_abbreviated_condition_replays(run):
    let = ["--let", "v: vector(n)", "--let", LET[-1]]
    assert run("try", *let, "--then", "all(top(i) for i in 1..n)", "--save", "c.json").status == 1
    assert run("replay", "c.json").status == 0


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("√x + x³ ⩽ 2⁻¹ – y¹²", "sqrt(x) + x^3 <= 2^-1 - y^12"),
        ("√x²·y ⩾ ⌈x⌉ − ⌊y/2⌋", "sqrt(x^2)*y >= ceil(x) - floor(y/2)"),
        ("A⁻¹·Aᵀ ⪯ Bᵀᵀ", "A^-1 @ A.T << B.T.T"),
        ("⟨u, v⟩ ≤ ‖u‖*‖v - u‖ + ‖‖u‖*v‖", "u @ v <= norm(u)*norm(v - u) + norm(norm(u)*v)"),
        ("‖u‖_∞ ≠ ‖u‖₁ + ⟨A, B⟩", "norm(u, oo) != norm(u, 1) + sum(A*B)"),
        ("n!>=n!-1 and n!=3 and n!==6", "factorial(n) >= factorial(n) - 1 and n != 3 and n! == 6"),
        ("sum((v[i] for i in (1...n)))>max(1.,.5,)", "sum(v[i] for i in 1..n) > max(1., .5)"),
    ],
)
def test_pasted_signs_mean_what_they_look_like(pasted, plain):
    assert read(pasted).conclusion is read(plain).conclusion


@pytest.mark.parametrize(
    ("then", "marked", "advice"),
    [
        ("x(x+1) >= 0", "▸x(x+1)", "x*("),
        ("2x >= 0", "2▸x", "with *"),
        ("(x+1)(y+1) >= 0", "(x+1)▸(y", "with *"),
        ("1 + log x >= 0", "log ▸x", "brackets"),
        ("|x| >= 0", "▸|x", "abs(x)"),
        ("x = 2*y", "x ▸=", "=="),
        ("x > 0 && y > 0", "▸&&", "`and`"),
        ("x > 0 => y > 0", "▸=>", "implies"),
        ("(x + 1 > 0", "0▸", "bracket"),
        ("(1 if x > 0) > 0", "0▸)", "else"),
        ("n!! > 0", "n▸!!", "factorial"),
        ("x + norm(u + A) > 0", "norm(▸u + A", "vector(n) and matrix(n, n)"),
        ("x + sqr(y) > 0", "+ ▸sqr", "did you mean sqrt"),
        ("(x > 0)*y > 0", "▸", "1 if CONDITION else 0"),
        ("binom(n) > 0", "▸binom", "two arguments"),
    ],
)
def test_a_refusal_shows_its_place_and_advice_that_fits(then, marked, advice):
    with pytest.raises(InvalidInput) as raised:
        read(then)
    assert (marked in str(raised.value), advice in str(raised.value)) == (True, True)


def test_a_declared_name_hides_a_new_word():
    let = ["e, sign, iff, implies, oo: positive", "sin(t) = t"]
    assert check(read("sin(e) + sign*iff > implies/oo implies e > 0", let)).proof


@pytest.mark.sweep(
    "n: natural-n! <= e*sqrt(n)*(n/e)^n + 1-n! <= 2^(2*n)",
    "x: real-sign(x)*x == (x if x > 0 else -x)-x^2 > 1 iff x > 1",
)
@pytest.mark.parametrize(
    ("let", "true", "false"),
    [
        ("n: natural", "n! <= e*sqrt(n)*(n/e)^n + 1", "n! <= 2^(2*n)"),
        ("n, k: natural", "binom(n, k) <= (e*n/k)^k", "binom(n, k) <= (2*n/k)^k"),
        ("x: real", "cosh(x) <= exp(x^2/2)", "cosh(x) <= exp(x^2/2.1)"),
        ("x: real", "abs(sin(x)) <= abs(x) and cos(x) >= 1 - x^2/2", "sin(x) < 0.999"),
        ("x: positive", "1 - Phi(x) <= exp(-x^2/2)", "erf(x) <= 1.1*tanh(x)"),
        ("x: real", "sign(x)*x == (x if x > 0 else -x)", "x^2 > 1 iff x > 1"),
        ("p, q: weights(n)", "kl(p, q) >= norm(p - q, 1)^2/2", "kl(p, q) >= norm(p - q, 1)^2"),
        ("p: weights(n)", "-sum(xlogy(p, p)) <= log(n)", "-sum(xlogy(p, p)) <= 2"),
        ("p, q: positive", "kl(p, q) >= 2*(p - q)^2", "kl(p, q) >= 2.1*(p - q)^2"),
        ("v: vector(n)", "norm(v, oo) <= norm(v, 3) <= norm(v)", "norm(v, 3) <= 2*norm(v, oo)"),
        ("A: matrix(m, n)", "trace(kernel(A)) + rank(A) == n", "kernel(A) == 0"),
        ("v: vector(2*n)", "sum(v)^2 <= 2*n*(v @ v)", "sum(v)^2 <= (n + 3)*(v @ v)"),
        (["A: psd(n - 1)", "v: signs(n)"], "n >= 2 and trace(A) >= 0", "trace(A) <= 2*opnorm(A)"),
        (["u: vector(n + n)", "v: vector(2*n)"], "u @ v <= norm(u)*norm(v)", "u[n + 1] <= v[n]"),
    ],
)
def test_everyday_words(let, true, false):
    assert [check(read(then, let)).verdict for then in (true, false)] == ["held", "refuted"]


@pytest.mark.sweep("arguments0-unused0")
@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--over", "points", "--then", "margn > 0"], ["sympy", "hypothesis", "scipy.special"]),
        (["--over", "spectra", "--then", "k*eigenvalue(k) <= trace"], ["sympy", "cvxpy"]),
        (["--let", "A, B: psd(n)", "--if", "A << B", "--then", "A^2 << B^2"], ["sympy"]),
    ],
)
def test_a_statement_in_text_loads_only_what_it_needs(arguments, unused):
    command = [sys.executable, "-X", "importtime", "-m", "margincheck.cli.main", "try", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    loaded = {line.split("|")[-1].strip() for line in lines}
    assert ("lark" in loaded, loaded & set(unused)) == (True, set())


@pytest.mark.parametrize(("over", "let"), [(None, ["G: psd(m)"]), ("points", [])])
def test_an_abbreviation_may_take_the_name_of_the_function_that_it_calls(over, let):
    claim = conjecture("c", over=over, let=[*let, "trace = trace(G)/m"], then="trace <= eig(G, 1)")
    assert check(claim).proof
