"""The language of statements: its values against NumPy, its printing, and its refusals."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st

from margincheck.checks import check, conjecture
from margincheck.checks.formula import printing
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.language.description import description
from margincheck.checks.language.outcomes import Status, decide
from margincheck.checks.model.typeset import mathml
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory import InvalidInput, LimitExceeded

LET = ["a: positive", "v: vector(n)", "M: matrix(n, n)", "S: pd(n)", "f(t) = t*a + 1"]


def descending(matrix):
    return np.linalg.eigvalsh(matrix)[::-1]


# For each kind of value, its forms: the text, the kinds of its parts, and NumPy's way.
# x is a number, v a vector, M a matrix, and S a positive definite one.
FORMS = {
    "x": [
        ("({} + {})", "xx", np.add),
        ("({} - {})", "xx", np.subtract),
        ("({}*{})", "xx", np.multiply),
        ("({}/(1 + {}^2))", "xx", lambda x, y: x / (1 + y**2)),
        ("log(1 + abs({}))", "x", lambda x: np.log(1 + abs(x))),
        ("log2(3 + {}^2)", "x", lambda x: np.log2(3 + x**2)),
        ("exp(-abs({})/9)", "x", lambda x: np.exp(-abs(x) / 9)),
        ("(({} + pi) % 3)", "x", lambda x: (x + np.pi) % 3),
        ("({} @ {})", "vv", np.dot),
        ("({})[2]", "v", lambda v: v[1]),
        ("({})[1, n]", "M", lambda m: m[0, -1]),
        ("norm({})", "v", np.linalg.norm),
        ("norm({})", "M", np.linalg.norm),
        ("opnorm({})", "M", lambda m: np.linalg.norm(m, 2)),
        ("sv({}, 2)", "M", lambda m: np.linalg.svd(m).S[1]),
        ("trace({})", "M", np.trace),
        ("det({})", "M", np.linalg.det),
        ("eig({}, 2)", "S", lambda s: descending(s)[1]),
        ("tail({}, 1)", "S", lambda s: descending(s)[1:].sum()),
        ("max({})", "v", np.max),
        ("sum(({})[i]*i for i in 2..n)", "v", lambda v: (v * np.arange(1, len(v) + 1))[1:].sum()),
        ("prod(({})[i, i] for i in 1..n)", "M", lambda m: np.diag(m).prod()),
        ("min(({})[i] for i in 1..n if i != 2)", "v", lambda v: np.delete(v, 1).min()),
        ("sum(({})[i, j] for i in 1..n for j in 1..i - 1)", "M", lambda m: np.tril(m, -1).sum()),
    ],
    "v": [
        ("({} - {})", "vv", np.subtract),
        ("({}*{})", "vv", np.multiply),
        ("({}*{})", "xv", np.multiply),
        ("({} + {})", "vx", np.add),
        ("(-{})", "v", np.negative),
        ("({} @ {})", "Mv", np.matmul),
        ("({} @ {})", "vM", np.matmul),
        ("({})[2]", "M", lambda m: m[1]),
        ("diag({})", "M", np.diag),
        ("sqrt({}^2 + 1)", "v", lambda v: np.sqrt(v**2 + 1)),
    ],
    "M": [
        ("{}", "S", lambda s: s),
        ("({} - {})", "MM", np.subtract),
        ("({}*{})", "MM", np.multiply),
        ("({} @ {})", "MM", np.matmul),
        ("({}/(2 + {}^2))", "Mx", lambda m, x: m / (2 + x**2)),
        ("({}).T", "M", np.transpose),
        ("({})^3", "M", lambda m: m @ m @ m),
        ("outer({}, {})", "vv", np.outer),
        ("diag({})", "v", np.diag),
        ("logm({})", "S", scipy.linalg.logm),
        ("sum(outer(({0})[r], ({0})[r]) for r in 2..n)", "M", lambda m: m[1:].T @ m[1:]),
        ("sum({} for r in 1..0)", "M", np.zeros_like),
    ],
    "S": [
        ("({} + {})", "SS", np.add),
        ("(I(n) + {0} @ ({0}).T)", "M", lambda m: np.eye(len(m)) + m @ m.T),
        ("inv({})", "S", np.linalg.inv),
        ("({})^-2", "S", lambda s: np.linalg.inv(s @ s)),
        ("({})^1.5", "S", lambda s: s @ scipy.linalg.sqrtm(s)),
        ("sqrtm({})", "S", scipy.linalg.sqrtm),
        (
            "expm(inv({} + I(n)))",
            "S",
            lambda s: scipy.linalg.expm(np.linalg.inv(s + np.eye(len(s)))),
        ),
    ],
}


def expression(rng, kind, depth, case):
    if not depth or rng.random() < 0.15:
        name = {"x": "a"}.get(kind, kind)
        value = np.array(case[name], dtype=float)
        return ("f(a)", value**2 + 1) if kind == "x" and rng.random() < 0.5 else (name, value)
    text, kinds, function = rng.choice(FORMS[kind])
    texts, values = zip(*(expression(rng, each, depth - 1, case) for each in kinds), strict=True)
    return text.format(*texts), function(*values)


def drawn_case(rng):
    def row():
        return tuple(Fraction(rng.randint(-6, 6), 4) for _ in range(n))

    n = rng.choice([2, 3, 3, 4, 7])
    factor = np.array([row() for _ in range(n)])
    definite = tuple(map(tuple, factor @ factor.T + np.eye(n, dtype=int).astype(object)))
    matrix = tuple(row() for _ in range(n))
    return {"a": Fraction(rng.randint(1, 9), 4), "n": n, "v": row(), "M": matrix, "S": definite}


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_the_exact_and_the_float_evaluator_agree_with_numpy(rng):
    case = drawn_case(rng)
    text, expected = expression(rng, "x", 3, case)
    claim = conjecture("c", let=LET, then=f"{text} >= 0")
    again = conjecture("c", let=LET, then=printing.text(claim.conclusion))
    floats = {name: np.array(value, dtype=float)[None, None] for name, value in case.items()}
    searched = FloatClaim(claim).value(claim.conclusion.left, floats | {"n": np.float64(case["n"])})
    found = [float(Evaluation(case).value(each.conclusion.left)) for each in (claim, again)]
    assert found == pytest.approx([float(expected)] * 2, rel=1e-6, abs=1e-6)
    assert np.isnan(searched) or searched.item() == pytest.approx(expected, rel=1e-6, abs=1e-6)
    assert "<code>" not in mathml(description(claim)["latex"]["then"][0])


CASE = {"a": Fraction(2), "n": 2, "v": (Fraction(3), Fraction(-4))}
CASE["M"] = ((Fraction(1), Fraction(2)), (Fraction(0), Fraction(1)))
CASE["S"] = ((Fraction(2), Fraction(1)), (Fraction(1), Fraction(2)))


@pytest.mark.parametrize(
    ("then", "status"),
    [
        ("log(1) == 0 and exp(0) == 1 and log2(1/8) == -3 and ln(a) == log(a)", "HOLDS"),
        ("-7 % 3 == 2 and 7.5 % 2 == 1.5 and 3.14159 < pi < 3.1416", "HOLDS"),
        ("exp(-10^9) > 0 and 1 + exp(-500) > 1 and exp(10^9) > a^(10^6*a)", "HOLDS"),
        ("norm(v/norm(v)) == 1 and eig(S, 1) == 3 and sv(M, 1)*sv(M, 2) == 1", "HOLDS"),
        ("I(n) << S << 3*I(n) and S >> 0 and not S >> 1.001*I(n)", "HOLDS"),
        ("M >> 0 and not M @ M >> 0", "HOLDS"),
        ("M @ inv(M) == I(n) and M != M.T and M - M == 0 and rank(outer(v, v)) == 1", "HOLDS"),
        ("k_gamma(S, 1) == 1 and k_gamma(S, 0.99) == 2 and tail(S, 5) == 0", "HOLDS"),
        ("svm_margin(I(n), v/abs(v))^2 == 1/2 == shattering_margin(I(n))^2", "HOLDS"),
        ("svm_margin(outer(abs(v), v), v/abs(v)) == 0", "HOLDS"),
        ("prod(i for i in 3..2) == 1 and all(1 > 2 for i in 1..0)", "HOLDS"),
        ("any(v[i] < 0 for i in 1..n) and not all(v[i] > 0 for i in 1..n)", "HOLDS"),
        ("sum(sum(i for i in 1..i) for i in 1..3) == 10", "HOLDS"),
        ("max(log(4), 2*log(a)) > 1.38 and abs(log(4) - 2*log(a)) < 1", "HOLDS"),
        ("exp(a) < exp(a)", "FAILS"),
        ("exp(v) - exp(v) == 0 and -log(a) + log(a) == 0", "HOLDS"),
        ("(v[2 - 2] if a < 0 else 1) == 1", "HOLDS"),
        ("(-S)^((sqrt(a) + 1)*(sqrt(a) - 1)) == -S", "HOLDS"),
        ("trace(S^exp(log(a))) > 0", "HOLDS"),
        ("trace((-S)^exp(log(a))) > 0", "TOO_CLOSE"),
        ("trace((-S)^sqrt(a)) > 0", "UNDEFINED"),
        ("log(4) < 2*log(a)", "TOO_CLOSE"),
        ("log(4) < 2*log(a) and v[n + 1] > 0", "TOO_CLOSE"),
        ("all(log(4) < 2*log(a) + 0*v[i] for i in 1..n + 1)", "TOO_CLOSE"),
        ("all(v[i + 1] > oo for i in n..n + 1 if log(4) < i*log(a) or i < 0)", "TOO_CLOSE"),
        ("sqrtm(S) @ sqrtm(S) != S", "TOO_CLOSE"),
        ("log(a - 2) < 0", "UNDEFINED"),
        ("v[n + 1] > 0", "UNDEFINED"),
        ("max(i for i in 1..0) > 0", "UNDEFINED"),
        ("sum(i for i in 1..a/4) > 0", "UNDEFINED"),
        ("trace(inv(outer(v, v))) > 0", "UNDEFINED"),
        ("trace(sqrtm(-S)) > 0", "UNDEFINED"),
        ("trace(logm(outer(v, v))) > 0", "UNDEFINED"),
        ("svm_margin(M, v) > 0", "UNDEFINED"),
        ("eig(M, 1) == 1", "HOLDS"),
        ("eig(M - M.T, 1) > 0", "UNDECIDED"),
        ("sum(i for i in 1..10^9*a) > 0", "UNDECIDED"),
    ],
)
def test_ties_and_cases_without_a_value(then, status):
    assert decide(conjecture("c", let=LET, then=then), CASE).status is Status[status]


@pytest.mark.parametrize(
    ("let", "then", "words"),
    [
        (["A: matrix(m, n)"], "trace(A @ A) > 0", ["matrix(m, n) and matrix(m, n)"]),
        (["u: vector(n)", "v: vector(3)"], "u + v == u", ["vector(n)", "vector(3)"]),
        (["A: psd(n)", "B: psd(m)"], "A << B", ["matrix(n, n)", "matrix(m, m)"]),
        (["A, B: psd(n)"], "A <= B", ["A << B"]),
        (["A: psd(n)"], "A + 1 >> 0", ["I(n)"]),
        (["A: psd(n)"], "trace(exp(A)) > 0", ["expm"]),
        (["a, b: real"], "a << b", ["square matrices"]),
        (["v: vector(3)"], "v[0] > 0", ["from 1"]),
        (["v: vector(3)"], "v[4] > 0", ["vector(3)"]),
        (["v: vector(n)"], "sum(v[i] for i in range(n)) > 0", ["1..n"]),
        (["v: vector(n)"], "|v| > 0", ["norm"]),
        (["v: vector(n)"], "v.size > 0", ["not in the language"]),
        (["x: complex"], "x > 0", ["psd(n)"]),
        (["x: real", "x: real"], "x > 0", ["already"]),
        (["x: real", "v: vector(x)"], "x > 0", ["size"]),
        (["r = s + 1", "s = 2"], "r > 0", ["earlier"]),
        (["f(i) = f(i - 1)"], "f(1) > 0", ["earlier"]),
        (["x > 0"], "x > 0", ["--if"]),
        (["trace: real", "A: psd(n)"], "trace(A) > 0", ["not a function"]),
        ([], "x > 0", ["--let"]),
    ],
)
def test_a_refusal_names_its_cause(let, then, words):
    with pytest.raises(InvalidInput) as raised:
        conjecture("c", let=let, then=then)
    assert [word for word in words if word not in str(raised.value)] == []


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["A: psd(100000)"], "trace(A) > 0"),
        (["x: real"], "sum(x for i in 1..10^9) > 0"),
        (["x: real"], "sum(x^i for i in 1..oo) > 0"),
        (["x: real"], "sum(sum(x for j in 1..9999) for i in 1..9999) > 0"),
        (["x: real"], "sum(" * 5 + "x" + " for i in 1..2)" * 5 + " > 0"),
        (["x: real", "r0 = x", *(f"r{i + 1} = r{i}*r{i}" for i in range(30))], "r30 > 0"),
        (["x: real", "f(t) = t*t + t"], "f(" * 18 + "x" + ")" * 18 + " > 0"),
        (["A: psd(n)"], "trace(A^100000) > 0"),
        ([", ".join(f"x{i}" for i in range(99)) + ": real"], "x0 > 0"),
    ],
)
def test_input_past_a_limit_is_refused(let, then):
    with pytest.raises(LimitExceeded):
        conjecture("c", let=let, then=then)


@pytest.mark.parametrize(
    ("let", "limit"),
    [
        ("v: vector(10^9)", "a vector's length is limited to 10000"),
        ("g ~ gaussian(10^9)", "a vector's length is limited to 10000"),
        ("A: psd(10^9)", "a matrix's side is limited to 128"),
        ("A: matrix(2, 10^9)", "a matrix's side is limited to 128"),
    ],
)
def test_a_size_that_is_written_as_a_power_meets_its_limit(run, let, limit):
    assert run("try", "--let", let, "--then", "1 > 0").refuses(f"{limit}, and 10^9 is more")


@pytest.mark.parametrize("seed", [1.5, "1", None, -1])
def test_a_seed_must_be_a_whole_number(seed):
    claim = conjecture("c", let="x: real", then="x^2 >= 0")
    with pytest.raises(InvalidInput) as raised:
        check(claim, seed=seed)
    assert str(raised.value) == f"the seed is {seed!r}; it must be a whole number, 0 or more"


def test_a_declared_name_hides_a_function_and_may_be_greek():
    claim = conjecture(
        "c", let=["I, lambda, λ, pi: real", "log(x) = x"], then="log(I) == lambda*λ + pi"
    )
    case = {"I": Fraction(7), "lambda": Fraction(2), "λ": Fraction(3), "pi": Fraction(1)}
    assert decide(claim, case).status is Status.HOLDS


@pytest.mark.parametrize(
    ("then", "typeset"),
    [("c*x <= y", r"x \leq y"), ("y - c*(x + y) < 0", r"y - \left(x + y\right) < 0")],
)
def test_a_constant_of_one_is_left_out_of_a_typeset_product(then, typeset):
    claim = conjecture("c", let="x, y: real", then=then, constants={"c": 1})
    assert description(claim)["latex"]["then"] == [typeset]


@pytest.mark.parametrize(
    ("name", "typeset"),
    [
        ("variance", r"\mathrm{variance}"),
        ("rate_2", r"\mathrm{rate}_{2}"),
        ("gamma", r"\gamma"),
        ("x", "x"),
        ("x1", "x_{1}"),
        ("größe", r"\mathrm{größe}"),
        ("écart", r"\mathrm{écart}"),
        ("длина", r"\mathrm{длина}"),
        ("λ", "λ"),
    ],
)
def test_only_a_word_is_typeset_upright(name, typeset):
    declared = conjecture("c", let=f"{name}: real", then=f"{name} > 0")
    defined = conjecture("c", let=["y: real", f"{name} = y*y"], then=f"{name} > 0")
    for claim in (declared, defined):
        assert description(claim)["latex"]["then"] == [f"{typeset} > 0"]
