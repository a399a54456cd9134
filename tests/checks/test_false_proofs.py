"""False statements that a slip in the prover's reading would prove, beside true neighbours."""

import json
from pathlib import Path

import pytest

from margincheck.checks import check, conjecture

STORED = Path(__file__).parents[1] / "stored" / "proof-2"
PRODUCTS, GAUSSIAN = ["A, B: pd(n)"], ["n: large", "g ~ gaussian"]
POWERS = ["n: natural", "a(0) = 1", "a(t) = a(t - 1) + sum(n^t for i in 1..1)"]
SHIFTED = ["n: natural", "f(a) = sum(a - i for i in 1..n)"]


def statement(let, then, *given, **others):
    return {"let": let, "given": list(given), "then": then, **others}


def flags(typed):
    names = {"let": "--let", "given": "--if", "steps": "--step", "using": "--using"}
    lines = [x for key, flag in names.items() for line in typed.get(key, ()) for x in (flag, line)]
    return [
        *lines,
        "--then",
        typed["then"],
        *(["--over", typed["over"]] if "over" in typed else []),
    ]


def proving(typed, seconds):
    return check(conjecture("c", **typed, expected="proved"), seconds=seconds)


ONCE_PROVED = [
    statement(PRODUCTS, "A @ B + B @ A >> 0", "eig(A @ B, n) > 0"),
    statement(["n: natural"], "sum(1/(n - 1) for i in 2..n) == Omega(1)"),
    statement(POWERS, "max(a(i) for i in 1..3) == O(n)"),
    statement(SHIFTED, "n >= 1", steps=["sum(abs(f(i)) for i in 1..n) == O(n)"]),
    statement(["v: vector(n)"], "norm(v, 2 - 1) == O(norm(v, oo))"),
    statement(GAUSSIAN, "E(n*exp(g^2)) < oo"),
]
OF_THE_SAME_KINDS = [
    # An operation that wants a symmetric matrix does not make its operand one.
    statement(PRODUCTS, "norm(A @ B - B @ A) == O(0)", "trace(sqrtm(A @ B)) > 0"),
    statement(PRODUCTS, "norm(A @ B - B @ A) == O(0)", "tail(A @ B, 1) < oo"),
    statement(PRODUCTS, "norm(A @ B - B @ A) == O(0)", "k_gamma(A @ B, 1) > 0"),
    statement(PRODUCTS, "norm(A @ B - B @ A) == O(0)", "trace((A @ B)^(3/2)) > 0"),
    # A size says nothing of the cases unless it is that of a variable.
    statement(["n: natural", "w: some vector(n - 1)"], "1 == O(n - 1)"),
    statement(["n: natural", "w: some weights(n - 1)"], "1 == O(n - 1)"),
    statement(["n: natural", "w: some signs(n - 2)"], "1 == O(n - 1)", steps=["w @ w >= 0"]),
    statement(["n: natural"], "1 == O(n - 1)", steps=["trace(inv(I(n - 1))) > 0"]),
    # An empty sum is 0, whatever its term is.
    statement(
        ["n: natural", "x: real"],
        "exp(sum(log(x) for i in 2..n)) == O(x^2 + n - 1)",
        "n == 1",
        "x == 0",
    ),
    statement(["n: natural", "v: vector(2)"], "sum(v/(n - 1) for i in 2..n) @ v == Omega(v @ v)"),
    statement(["n: natural"], "sum(sum(1/j for i in 1..j) for j in 0..n) - n == Omega(1)"),
    # A name keeps its meaning when a step is read.
    statement(["r = e", "e: large"], "e >= 1", steps=["r == Omega(e)"]),
    statement(["i: large", "f(a) = a*i"], "i >= 1", steps=["max(f(1) for i in 1..2) == O(1)"]),
    statement(["v: vector(n)"], "norm(v, 3/3) == O(norm(v, oo))"),
    statement(["v: vector(n)"], "norm(v, sqrt(1)) == O(norm(v, 2))"),
    # A mean may be infinite, or have no value.
    statement(["n: large", "u ~ uniform"], "E(n/abs(u)) < oo"),
    statement(GAUSSIAN, "E(n/g^2) < oo"),
    statement(GAUSSIAN, "E(n*exp(g)^g) < oo"),
    statement(["n: large", "g, h ~ gaussian"], "E(exp(n*g*h)) < oo"),
    statement(["n: large", "g ~ gaussian(2)"], "norm(E(exp(g @ g)*n*abs(g))) < oo"),
    statement(["t: real", *GAUSSIAN], "E(n/(t^2*exp(g) + g^2)) < oo"),
]
TRUE_NEIGHBOURS = [
    statement(PRODUCTS, "eig(A @ B @ A, n) > 0"),
    statement(["n: natural"], "sum(1/(n - 1) for i in 2..n) == O(1)"),
    statement(["n: natural"], "sum(1/(n - 1) for i in 2..n) == 1", "n >= 2"),
    statement(POWERS, "max(a(i) for i in 1..3) == O(n^3)"),
    statement(["v: vector(n)"], "norm(v, 2 - 1) == norm(v, 1)"),
    statement(GAUSSIAN, "E(n*exp(2*g) + g^4*exp(-g^2/2) + 1/(1 + g^2) + log(2 + cosh(g))) < oo"),
    statement(["n: large", "p: positive", "g ~ gaussian(3)"], "E(n*norm(g)^p) < oo"),
    statement(GAUSSIAN, "E(n*exp(g^2)) >= 0"),
]


def name_of(typed):
    return "; ".join([*typed.get("steps", ()), *typed["given"], typed["then"]])


@pytest.mark.parametrize("typed", ONCE_PROVED, ids=name_of)
def test_the_command_proves_no_false_statement(run, typed):
    ran = run("prove", *flags(typed), "--seconds", 4, "--json")
    assert (ran.status in (1, 3), ran.json["proof"], ran.json["crash"]) == (True, None, None)


@pytest.mark.parametrize("typed", ONCE_PROVED + OF_THE_SAME_KINDS, ids=name_of)
def test_check_proves_no_false_statement(typed):
    result = proving(typed, 3)
    assert (result.verdict == "proved", result.proof, result.crash) == (False, None, None)


@pytest.mark.parametrize("typed", TRUE_NEIGHBOURS, ids=name_of)
def test_a_true_neighbour_is_still_proved(typed):
    assert proving(typed, None).verdict == "proved"


def test_a_product_with_positive_eigenvalues_need_not_be_semidefinite():
    assert proving(ONCE_PROVED[0], None).verdict == "refuted"


@pytest.mark.parametrize(
    ("entries", "then"),
    [
        ("[[1, 10], [0, 3]]", "eig(M, 1) == 3 and eig(M, 2) == 1"),
        ("[[2, 1], [0, 2]]", "eig(M, 1) == 2 and eig(M, 2) == 2"),
        ("[[2, 1], [10, 10]]", "eig(M, 2) == 6 - sqrt(26)"),
        ("[[2, 1], [10, 10]]", "abs(eig(pi*M, 2) - pi*(6 - sqrt(26))) < 1/10^30"),
    ],
)
def test_eig_has_its_value_where_the_eigenvalues_are_real(entries, then):
    rows = json.loads(entries)
    units = (f"{rows[i][j]}*outer(I(2)[{i + 1}], I(2)[{j + 1}])" for i in (0, 1) for j in (0, 1))
    let = [f"M = {' + '.join(units)}"]
    verdicts = [check(conjecture("c", let=let, then=x)).verdict for x in (then, f"not ({then})")]
    assert verdicts == ["proved", "refuted"]


def test_eig_of_a_rotation_is_undecided():
    result = check(conjecture("c", let="A: matrix(2, 2)", then="eig(A, 1) >= trace(A)/2"))
    assert (result.verdict, "not real" in result.note) == ("inconclusive", True)


def test_a_sampled_eig_is_not_that_of_the_symmetric_part():
    """The matrix is triangular, so its eigenvalues are 0 and 1. Its symmetric part's are not."""
    let = ["g ~ gaussian", "M = outer(I(2)[1], I(2)[1] + 10*g*I(2)[2])"]
    assert check(conjecture("c", let=let, then="P(eig(M, 1) > 2) >= 1/2")).verdict != "consistent"
    assert check(conjecture("c", let=let, then="P(eig(M, 1) > 2) <= 1/2")).verdict != "refuted"


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["n: natural"], "trace(I(n - 2)) >= 1"),
        (["s ~ gaussian(n - 2)"], "P(s @ s > 1) >= 1/4"),
        (["s ~ binomial(n - 2, 1/2)"], "E(s) >= 0"),
        (["D: distribution", "s ~ D(n - 2)"], "P(sum(s)^2 >= 0) >= 1/2"),
    ],
)
def test_a_size_that_is_too_small_is_no_case(let, then):
    assert check(conjecture("c", let=let, then=then))


def test_an_open_mean_is_named():
    assert "cannot show that E(exp(g^2)) is finite" in str(
        proving(statement(["g ~ gaussian", "x: real"], "x^2 >= 0", steps=["E(exp(g^2)) < oo"]), 20)
    )


@pytest.mark.parametrize("path", sorted((STORED / "false").iterdir()), ids=lambda path: path.stem)
def test_a_stored_proof_of_a_false_statement_is_not_confirmed(run, path):
    ran = run("replay", path, "--seconds", 4, "--json")
    assert (ran.status in (1, 3), ran.json["confirmed"]) == (True, False)


@pytest.mark.parametrize("path", sorted((STORED / "true").iterdir()), ids=lambda path: path.stem)
def test_a_stored_proof_of_a_true_statement_still_is(run, path):
    assert run("replay", path).status == 0


@pytest.mark.parametrize(("then", "has_caveat"), [("x/x == 1", True), ("x*x >= 0", False)])
def test_replay_finds_out_for_itself_whether_there_is_always_a_value(run, folder, then, has_caveat):
    assert run("prove", "--let", "x: real", "--then", then, "--save", "p.json").status == 0
    found = json.loads((folder / "p.json").read_text())
    for flag in (True, False):
        (folder / "p.json").write_text(json.dumps({**found, "may_be_undefined": flag}))
        ran = run("replay", "p.json")
        assert (ran.status, "wherever it has a value" in ran.out) == (0, has_caveat)


def test_replay_refuses_a_tree_that_proves_other_steps(run, folder):
    words = ["--let", "x: real", "--step", "x^2 >= 0", "--then", "x^2 > -1"]
    assert run("prove", *words, "--save", "p.json").status == 0
    found = json.loads((folder / "p.json").read_text())
    found["claim"]["steps"] = ["sin(x) < 1"]
    (folder / "p.json").write_text(json.dumps(found))
    assert run("replay", "p.json").status == 1


@pytest.mark.parametrize(
    ("typed", "fact"),
    [
        (statement([], "eig(X.T @ X, 1) == eig(G, 1)", over="points"), "largest-singular-value"),
        (statement([], "opnorm(X)^2 >= lambda_max", over="points"), "largest-singular-value"),
        (statement(["A: matrix(m, n)"], "sv(A, 1) <= opnorm(A)"), "largest-singular-value"),
        (statement([], "max(diag(G)) == radius2", over="points"), "gram-diagonal"),
        (statement(["S: psd(n)"], "opnorm(S) == eig(S, 1)"), "spectral-theorem"),
        (statement(["S: psd(n)"], "trace(S) == tail(S, 0)"), "spectral-theorem"),
    ],
    ids=lambda each: each if isinstance(each, str) else each["then"],
)
def test_a_proof_lists_the_theorem_behind_a_spelling(run, typed, fact):
    assert run("prove", *flags(typed), "--json", "--seconds", 60).json["proof"]["facts"] == [fact]
    assert "textbook" in run("show", fact).out


def test_a_words_own_definition_is_no_assumption():
    assert proving(statement([], "trace(G) == trace", over="points"), None).proof.facts == ()


FORM = {"over": "points", "using": ["form-is-largest(y = y)"]}


@pytest.mark.parametrize(
    ("typed", "is_the_fact"),
    [
        (
            statement(["y: signs(m)"], "hardest_form + 1 > y @ inv(G) @ y", "det(G) != 0", **FORM),
            False,
        ),
        (
            statement(["y: signs(m)"], "2*hardest_form >= 2*y @ inv(G) @ y", "det(G) != 0", **FORM),
            True,
        ),
        (statement(["x: real"], "sin(x) < 2"), False),
        (statement(["x: real"], "cos(2*x) >= -1"), True),
    ],
    ids=lambda each: each["then"] if isinstance(each, dict) else "",
)
def test_one_use_of_a_fact_is_not_the_fact(typed, is_the_fact):
    result = proving(typed, None)
    assert (result.verdict != "proved", "textbook fact" in result.note) == (is_the_fact,) * 2, (
        result.note
    )


def test_the_size_of_an_array_that_is_never_read_is_known_to_the_prover():
    assert (
        proving(statement(["n: natural", "v: vector(n - 1)"], "n >= 2"), None).verdict == "proved"
    )


def test_a_solution_of_any_length_is_read(run):
    typed = statement(["x, y: real"], "y < 0", "x == 10^900", "y == x^5")
    ran = run("try", *flags(typed), "--json", "--save", "c.json", "--seconds", 60)
    assert (ran.status, ran.json["counterexample"]["y"]) == (1, "1" + "0" * 4500)
    assert run("replay", "c.json").status == 0
    assert proving(typed, None).verdict == "refuted"


@pytest.mark.parametrize("factor", ["(10^400 + 1)", "(1 + 1/10^400)"])
def test_a_coefficient_past_all_floats_is_no_crash(run, factor):
    typed = statement(["x, y, z: real"], f"x^4*y^2 + y^4*z^2 + {factor}*z^4*x^2 >= 3*x^2*y^2*z^2")
    assert run("prove", *flags(typed), "--seconds", 12).status in (0, 3)


def test_too_many_cases_are_not_blamed_on_functions_that_the_statement_lacks():
    result = proving(
        statement(["v: vector(9)"], "max(v[i] for i in 1..9) >= v[1]*sin(v[1])^2 - abs(v[1])*2"), 10
    )
    assert "splits into more than 48 cases" in result.note
