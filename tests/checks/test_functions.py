"""Functions as variables. A table is held to its printed formula, and to each class's rule."""

import json
import shlex
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import Undefined, check, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.model import pasting
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.theory.errors import InvalidInput, Undecided

OF_A_NUMBER, OF_A_VECTOR = ["f: function", "x: real"], ["f: function(2)", "x: vector(2)"]
each_kind = pytest.mark.parametrize("let", [OF_A_NUMBER, OF_A_VECTOR], ids=["number", "vector"])


def cases(let, count):
    """Functions with small numbers, at points that often lie on a kink."""
    domain, rng = conjecture("c", let=let, then="f(x) > 0").over, np.random.default_rng(0)
    kind = domain.variables["f"]
    space = kind.space(rng)
    for _ in range(count):
        table = np.rint(2 * np.clip(space.sample(*map(int, kind.axes)), -3, 3)) / 2
        point = [Fraction(int(k), 2) for k in rng.integers(-4, 5, len(table))]
        yield domain, {"f": space.rounded(table, 3), "x": tuple(point) if point[1:] else point[0]}


def pasted(domain, case, then):
    return conjecture("c", let=pasting.declarations(domain.as_json(case)), then=then)


@each_kind
@pytest.mark.parametrize("read", ["f(x)", "grad(f, x)"])
def test_a_table_its_floats_and_its_formula_agree(let, read):
    claim, compared = conjecture("c", let=let, given="convex(f)", then=f"{read} == 0"), 0
    for domain, case in cases(let, 150):
        with suppress(Undefined):
            exact = Evaluation(case).value(node := claim.conclusion.left)
            again = Evaluation({}).value(pasted(domain, case, f"{read} == 0").conclusion.left)
            floats = {name: np.array(x, float)[()] for name, x in case.items()}
            assert np.all(exact == again), case
            # Rounding may put a point on either side of a kink.
            if read == "f(x)" or let is OF_A_NUMBER:
                assert FloatClaim(claim).value(node, floats) == pytest.approx(
                    np.array(exact, float)
                )
            compared += 1
    assert compared > 100


WORDS = ["convex(f)", "concave(f)", "strongly_convex(f, 1/2)", "smooth(f, 1)", "lipschitz(f, 2)"]
WORDS += ["minimises(x, f)"]


@pytest.mark.parametrize(
    ("let", "word"),
    [(OF_A_NUMBER, each) for each in [*WORDS, "increasing(f)"]]
    + [pytest.param(OF_A_VECTOR, each, marks=pytest.mark.slow) for each in WORDS],
)
def test_a_table_is_in_a_class_just_if_its_formula_meets_the_definition(let, word):
    claim, answers = conjecture("c", let=let, then=word), []
    for domain, case in cases(let, 80):
        with suppress(Undecided):
            measured = Evaluation(case).truth(claim.conclusion).holds
            defined = Evaluation({}).truth(pasted(domain, case, f"{word} iff 1 > 0").conclusion)
            assert measured == defined.holds, domain.as_json(case)["f"]["formula"]
            answers.append(measured)
    assert (set(answers), len(answers) > 50) == ({True, False}, True)


@each_kind
@pytest.mark.parametrize("point", ["x", "0*x", "-1000*x"])
def test_a_function_has_a_finite_value_everywhere(let, point):
    value = conjecture("c", let=let, then=f"f({point}) > 0").conclusion.left
    for _, case in cases(let, 50):
        assert isinstance(Evaluation(case).value(value), Fraction)


def test_a_value_is_within_the_bound_that_sampling_assumes():
    value = conjecture("c", let=OF_A_NUMBER, then="f(x) > 0").conclusion.left
    for _, case in cases(OF_A_NUMBER, 200):
        a = 1 + max(map(abs, case["f"][0]))
        for x in (case["x"], 1000 * case["x"]):
            assert abs(Evaluation(case | {"x": x}).value(value)) <= 8 * a * (a + abs(x)) ** 2


def test_a_function_that_bends_both_ways_has_no_gradient_at_a_kink():
    claim = conjecture("c", let=OF_A_NUMBER, given="convex(f)", then="grad(f, x) == 0")
    # The slope is 1 between the knots at 0 and 1, and 0 elsewhere.
    row = [0, 1, 1, 1, 1] + [0] * 6 + [1, -1, 0, 0, 0] + [1, 0, 0]
    table, slope = (tuple(map(Fraction, row)),), claim.conclusion.left
    assert Evaluation({"f": table, "x": Fraction(1, 2)}).value(slope) == 1
    with pytest.raises(Undefined, match="at a kink"):
        Evaluation({"f": table, "x": Fraction(1)}).value(slope)


def test_a_subgradient_lies_under_a_convex_function():
    then = "all(f(y) >= f(x) + grad(f, x) @ (y - x) for y in vector(2)) iff convex(f)"
    under, convex = conjecture("c", let=OF_A_VECTOR, then=then).conclusion.operands
    seen = 0
    for _, case in cases(OF_A_VECTOR, 60):
        with suppress(Undecided):
            if Evaluation(case).truth(convex).holds:
                assert Evaluation(case).truth(under).holds
                seen += 1
    assert seen > 10


@pytest.mark.parametrize(
    ("formula", "gradient"),
    [
        ("norm(A @ x - b)^2/2", "A.T @ (A @ x - b)"),
        ("log(sum(exp(x)))", "exp(x)/sum(exp(x))"),
        ("sum(max(0, 1 - A[i] @ x) for i in 1..2)", "-A[1]"),
        ("x[1]*x[2]^2 + norm(x, 1)", "[x[2]^2 + 1, 2*x[1]*x[2] - 1]"),
        ("x @ A @ x if x[1] > 0 else 0", "(A + A.T) @ x"),
        ("E((s @ x)^2) + sum(max(x, 0))", "2*x + [1, 0]"),
    ],
)
def test_a_formula_has_its_gradient(formula, gradient):
    let = ["A = [[1, 2], [3, -4]]", "b = [1, 1]", "s ~ rademacher(2)", f"f(x) = {formula}"]
    then = f"max(abs(∇f(x) - ({gradient}))) < 1e-30"
    assert check(conjecture("c", let=[*let, "x = [2, -1]"], then=then)).verdict == "proved"


@pytest.mark.parametrize(
    ("formula", "slope"),
    [
        ("max(x, 0) + min(x, 0)", "1"),
        ("max(x, 0) - max(-x, 0)", "1"),
        ("max(x, 0) + log(1 + exp(-abs(x)))", "1/2"),
        ("0 if x == 0 else x", "1"),
        ("(x if x >= 0 else 0) + (x if x <= 0 else 0)", "1"),
        ("abs(x) - (-x if x < 0 else x)", "0"),
        ("x^2/2 if abs(x) <= 0 else x^2", "0"),
    ],
)
def test_where_pieces_meet_a_smooth_formula_never_gets_a_wrong_slope(formula, slope):
    let, given = [f"f(x: real) = {formula}", "a: real"], ["a == 0"]
    right = check(conjecture("right", let=let, given=given, then=f"grad(f, a) == {slope}"))
    assert right.verdict != "refuted"
    wrong = check(conjecture("wrong", let=let, given=given, then=f"grad(f, a) != {slope}"))
    assert wrong.verdict in ("refuted", "inconclusive")


def test_constant_functions_alone_make_no_pass():
    given = ["lipschitz(f, 0)"]
    result = check(conjecture("c", let=OF_A_NUMBER, given=given, then="f(x) == f(0)"))
    assert (result.verdict, result.nontrivial) == ("inconclusive", 0)


@pytest.mark.parametrize(
    ("let", "then", "verdict"),
    [
        (["f(x) = log(1 + exp(x))"], "convex(f) and lipschitz(f, 1)", "held"),
        (["f(x) = log(1 + exp(x))"], "smooth(f, 1/5)", "refuted"),
        (["A: matrix(n, n)", "f(x) = x @ A @ x"], "convex(f)", "refuted"),
        (
            ["f(x: real) = x^2 + 1", "A = [[1, 2], [3, 4]]"],
            "f(A) == A*A + 1*sign(A[1, 1])*(A/A)",
            "proved",
        ),
    ],
)
def test_the_words_take_a_formula_too(let, then, verdict):
    assert check(conjecture("c", let=let, then=then), profile="quick").verdict == verdict


PINNED = [
    (["convex(f)", "all(f(i) == i^2 for i in 0..2)"], "f(3/2) <= {}", "5/2", "2.3"),
    (["convex(f)", "f([0, 1]) == 0"], "f(2) >= {}", "0", "1/10"),
    (["smooth(f, 1)", "f(0) == 0", "f(1) == 0"], "f(1/2) <= {}", "1/8", "1/9"),
    (["convex(f)", "f(0) == 1", "grad(f, 0) == -1"], "f(1) >= {}", "0", "1/10"),
    (["convex(f)", "minimises(0, f)", "f(0) == 0", "f(1) == 1"], "f(2) >= {}", "2", "2.1"),
    (["increasing(f)", "f(0) == 0", "f(1) == 1", "f(2) == 3"], "f(3/2) <= {}", "3", "5/2"),
    (
        ["convex(f)", "f(0) == 0", "f(1) == 1", "f(2) == 3", "f(3) == 6"],
        "f(3/2) >= {}",
        "3/2",
        "1.7",
    ),
]


@pytest.mark.parametrize(("given", "then", "true", "false"), PINNED)
def test_several_equalities_on_a_function_are_met_together(given, then, true, false):
    sound, wrong = (
        conjecture("c", let="f: function", given=given, then=then.format(x)) for x in (true, false)
    )
    assert check(sound, profile="quick").verdict == "held"
    # The quick profile finds the steep increasing function only at some seeds.
    assert check(wrong, profile="ci").verdict == "refuted"


RATE = ["n: natural", "L: positive", "f: function(d)", "v, z: vector(d)"]
DESCENT = ["x(0) = v", "x(t) = x(t - 1) - grad(f, x(t - 1))/L"]
CLASS = ["convex(f)", "smooth(f, L)", "minimises(z, f)"]


@pytest.mark.parametrize(
    ("variables", "others", "given", "then"),
    [
        (RATE, DESCENT, CLASS, "f(x(n)) - f(z) <= L*norm(v - z)^2/(4*n + 3)"),
        (
            ["phi: function", "F: matrix(N, m)"],
            ["s ~ rademacher(m)"],
            ["lipschitz(phi, 1)", "phi(0) == 0"],
            "E(max(phi(F) @ s)) <= E(max(F @ s))/2",
        ),
        (["D: product(d)"], ["x ~ D"], ["E(x) == 0"], "E(sum(x)^4) <= sum(E(x^4))"),
        (["D: distribution(d)"], ["x ~ D"], [], "Var(sum(x)) <= sum(Var(x[i]) for i in 1..d)"),
        (["A: psd(d)[T]"], [], [], "trace(sum(A[t] for t in 1..T)) <= trace(A[1])"),
    ],
)
def test_a_counterexample_can_be_pasted_back(run, variables, others, given, then):
    rest = [x for each in others for x in ("--let", each)]
    rest += [x for each in given for x in ("--if", each)]
    found = run("try", *(x for each in variables for x in ("--let", each)), *rest, "--then", then)
    (line,) = (each for each in found.out.splitlines() if "To paste it back:" in each)
    again = run("try", *shlex.split(line.partition(":")[2]), *rest, "--then", then)
    assert (found.status, again.status) == (1, 1), again.err + again.out


SLIP = ["--let", "f: function", "--let", "a: real", "--if", "convex(f)", "--then", "f(a) >= f(0)"]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, 0),
        ({"formula": "-x^2"}, 2),
        ({"formula": "-x^2/2", "curvatures": [["-1"] * 6], "jumps": [["0"] * 5]}, 1),
        ({"knots": [["0"]]}, 2),
    ],
)
def test_replay_holds_a_saved_function_to_its_class_and_its_formula(run, folder, changes, status):
    run("try", *SLIP, "--save", "found.json")
    saved = json.loads((folder / "found.json").read_text(encoding="utf-8"))
    if "curvatures" in changes:
        changes = changes | {name: [["0"]] for name in ("slope", "value", "centre")}
    saved["counterexample"]["f"] |= changes
    (folder / "found.json").write_text(json.dumps(saved), encoding="utf-8")
    assert run("replay", "found.json").status == status


def test_a_function_of_a_number_is_plotted_in_a_notebook_and_in_the_report(run, saved, folder):
    claim = conjecture("c", let=["f: function", "a: real"], given="convex(f)", then="f(a) >= f(0)")
    assert 'alt="A plot of f"' in check(claim, profile="quick")._repr_html_()
    saved('[slip]\nlet = ["f: function", "a: real"]\nthen = "f(a) >= f(0)"', "lemmas.toml")
    run("verify", "lemmas.toml", "--report", "out", "--jobs", 1)
    page, text = ((folder / "out" / f"report.{x}").read_text("utf-8") for x in ("html", "md"))
    assert 'alt="A plot of f"' in page
    assert "![A plot of f](figures/slip-function-1.svg)" in text
    assert b"<svg" in (folder / "out" / "figures" / "slip-function-1.svg").read_bytes()


def test_sharpen_shows_which_class_is_needed(run):
    let = [
        "--let",
        "f: function",
        "--let",
        "a, b: real",
        "--if",
        "convex(f)",
        "--if",
        "smooth(f, 1)",
    ]
    then = "--then", "f((a + b)/2) <= (f(a) + f(b))/2"
    found = run("sharpen", *let, *then, "--profile", "quick", "--json").json["premises"]
    assert [each["needed"] for each in found] == [True, None]


@pytest.mark.parametrize(
    ("then", "advice"),
    [
        ("f(a) > 0", r"f takes vector\(d\), and is given a number"),
        ("f(w) > 0", r"f takes vector\(d\), and is given vector\(n\)"),
        ("g(a, a) > 0", r"g\(\[a, b\]\)"),
        ("f > 0", r"write f\(...\)"),
        ("grad(g, a) > 0", r"g need have no gradient; add the premise smooth\(g, L\)"),
        ("grad(g(a)) > 0", "takes the name of a function"),
        ("convex(a)", "takes the name of a function"),
        ("smooth(f)", r"write smooth\(f, L\)"),
        ("minimises(f, v)", r"as in minimises\(z, f\)"),
        ("minimises(w, f)", r"z must be vector\(d\)"),
        ("increasing(f)", "a function of a number"),
        ("convex(h)", r"h\(x: real\)"),
        ("grad(k, v) == 0", "is not known"),
    ],
)
def test_bad_input_says_what_to_write(then, advice):
    let = ["f: function(d)", "g: function", "a: real", "v: vector(d)", "w: vector(n)"]
    let += ["h(x) = norm(x)^2", "k(x) = det(outer(x, x))"]
    with pytest.raises(InvalidInput, match=advice):
        conjecture("c", let=let, then=then)
