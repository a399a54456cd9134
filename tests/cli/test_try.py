import json
import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from margincheck.checks import conjecture
from margincheck.checks.formula import printing
from margincheck.checks.language import outcomes
from margincheck.theory import InvalidInput

CASE = {
    "spectrum": (Fraction(4), Fraction(1)),
    "gamma": Fraction(1, 2),
    "alpha": Fraction(1, 3),
    "k": 1,
}


def status_of(expression):
    return outcomes.decide(conjecture("c", over="spectra", then=expression), CASE).status


def test_a_counterexample_stands_by_an_independent_computation(run):
    ran = run(
        "try",
        "--over",
        "points",
        "--if",
        "m >= 3",
        "--then",
        "margin^2 <= 2*lambda_min/m",
        "--json",
    )
    points = sympy.Matrix(ran.json["counterexample"]["points"]).applyfunc(sympy.Rational)
    gram, m = points * points.T, points.rows
    signs = [sympy.Matrix([1 - 2 * (bits >> i & 1) for i in range(m)]) for bits in range(2**m)]
    margin2 = 1 / max((y.T * gram.inv() * y)[0] for y in signs)
    assert (ran.status, ran.json["verdict"], m) == (1, "refuted", 3)
    assert margin2 > 2 * min(gram.charpoly().real_roots()) / m


@pytest.mark.parametrize(
    ("over", "premise", "conclusion", "status", "verdict"),
    [
        ("points", "lambda_min >= m*gamma^2", "margin >= gamma", 0, "held"),
        ("spectra", "d >= 1", "k_gamma(gamma) <= d", 0, "held"),
        ("spectra", "trace < 0", "d < 0", 3, "inconclusive"),
        ("spectra", "d >= 1", "1/(d - d) > 0", 3, "inconclusive"),
        ("spectra", "d >= 40", "k_gamma(gamma) < 30", 1, "refuted"),
        ("spectra", "tail(k) == gamma^2*k", "k_gamma(gamma) > k", 1, "refuted"),
    ],
)
def test_verdicts(run, over, premise, conclusion, status, verdict):
    seconds = 60 if verdict == "refuted" else 4
    ran = run(
        "try", "--over", over, "--if", premise, "--then", conclusion, "--seconds", seconds, "--json"
    )
    assert (ran.status, ran.json["verdict"]) == (status, verdict)


def test_undefined_cases_are_counted_and_are_no_counterexample(run):
    ran = run(
        "try", "--over", "spectra", "--then", "tail(k)/tail(k) == 1", "--seconds", 4, "--json"
    )
    assert (ran.json["verdict"], ran.json["undefined"] > 0) == ("held", True)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("margn > 0", "margin"),
        ("margin < 9^9^9", "large"),
        ("(" * 300 + "m" + ")" * 300 + " > 0", "nest"),
        ("-" * 100 + "m < 9", "nest"),
        ("__import__('os').mkdir('x') > 0", ""),
        ("m.real > 0", ""),
        ("margin", ""),
        ("m = 2*k", "=="),
    ],
)
def test_a_bad_expression_is_refused_and_never_run(run, folder, expression, words):
    assert run("try", "--over", "points", f"--then={expression}").refuses(words)
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    "expression",
    [
        "2*3^2 == 18 and -2^2 == -4 and 2^3^2 == 512 and 2**-1 == 0.5",
        "0.1 + 0.2 == 0.3",
        "1 < 2 <= 2 and not 1 < 3 < 2",
        "sqrt(2)^2 == 2 and sqrt(8) == 2*sqrt(2)",
        "ceil(7/2) == 4 and floor(-7/2) == -4 and abs(-3) == max(1, min(3, 4))",
        "eigenvalue(1) == 4 and eigenvalue(3) == 0 and tail(1) == 1 and tail(9) == 0",
        "k_gamma(1) == 1 and k_gamma(gamma) == 2",
        "d == 2 or 1/(d - 2) > 0",
    ],
)
def test_the_language(expression):
    assert status_of(expression) is outcomes.Status.HOLDS


numbers = st.recursive(
    st.sampled_from(["1", "2", "0.5", "gamma", "alpha", "trace", "tail(k)"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds(str.format, st.sampled_from(["(-{})", "({})^2", "ceil({})", "abs({})"]), inner)
    ),
    max_leaves=6,
)


@given(numbers, numbers)
def test_what_is_printed_means_what_was_typed(left, right):
    try:
        printed = printing.text(
            conjecture("c", over="spectra", then=f"{left} <= {right}").conclusion
        )
    except InvalidInput:
        return  # a constant part divides by zero
    assert status_of(printed) is status_of(f"{left} <= {right}")


def test_save_and_replay(run, folder):
    assert (
        run("try", "--over", "spectra", "--then", "k_gamma(gamma) <= 2", "--save", "c.json").status
        == 1
    )
    assert run("replay", "c.json", "--json").json["confirmed"] is True
    found = json.loads((folder / "c.json").read_text())
    (folder / "c.json").write_text(
        json.dumps({**found, "counterexample": {"spectrum": ["1"], "gamma": "1"}})
    )
    tampered = run("replay", "c.json", "--json")
    assert (tampered.status, tampered.json["confirmed"]) == (1, False)
    (folder / "c.json").write_text(json.dumps({**found, "schema_version": 99}))
    assert run("replay", "c.json").refuses("upgrade")


def test_sharpen_brackets_a_constant_and_finds_a_needless_premise(run):
    claim = ["--over", "points", "--if", "m >= 2", "--if", "margin >= gamma"]
    ran = run(
        "sharpen",
        *claim,
        "--then",
        "m*gamma^2 <= c*radius2",
        "--constant",
        "c=2",
        "--profile",
        "quick",
        "--json",
    )
    (constant,) = ran.json["constants"]
    assert [premise["needed"] for premise in ran.json["premises"]] == [None, True]
    assert (
        Fraction(9, 10)
        < Fraction(constant["refuted_at"])
        < 1
        <= Fraction(constant["held_at"])
        < Fraction(11, 10)
    )


@pytest.mark.slow
def test_sharpen_calls_no_value_held_that_a_counterexample_refutes(run, saved):
    file = saved(
        "import sympy\nfrom margincheck.checks import Claim, Domain, Real, quantity\n"
        "m, a, c = sympy.symbols('m a c')\n"
        "log = quantity('log', arguments=1, exact=lambda x: sympy.log(sympy.Rational(x)))\n"
        "lemma = Claim('c', over=Domain('d', m=Real(2, 99), a=Real(2, 9)), constants={'c': 2},\n"
        "    given=[m >= c * a * log(a)], then=m >= a * log(m))",
        "mine.py",
    )
    found = run("sharpen", file, "--profile", "quick", "--json").json
    (constant,), (premise,) = found["constants"], found["premises"]
    for case in (constant["counterexample"], premise["counterexample"]):
        m, a = (float(Fraction(case[name])) for name in "ma")
        largest_refuted = m / (a * math.log(a))
        assert Fraction(constant["held_at"]) > largest_refuted
        assert Fraction(constant["refuted_at"]) > 0.999 * largest_refuted


def test_long_numbers_and_long_sums(run):
    assert run("try", "--over", "spectra", "--then", "2^15000 <= d").status == 1
    assert run("try", "--over", "spectra", "--then", "+".join("d" * 330) + " < 330").status == 1
    assert run("try", "--over", "spectra", "--then", "d > 1 -> d > 0").refuses("--if")
