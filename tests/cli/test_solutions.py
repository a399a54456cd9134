"""What a solver finds, fails to find, or is stopped from finding is never hidden behind a pass."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from fractions import Fraction

import psutil
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from margincheck.checks import Claim, Domain, Real, check, conjecture, sharpen
from margincheck.checks.kernel import solvers
from margincheck.checks.proving.certifying.splitting import Certifier
from margincheck.theory.arithmetic import roots

HOLDER = ["a, b, c: positive", "(1+a^3)*(1+b^3)*(1+c^3) >= (1+a*b*c)^3"]


def flags(let, given, then):
    return ["--let", let, *["--if", given] * bool(given), "--then", then]


def claim(let, given, then, **details):
    return conjecture("c", let=let, given=[given] * bool(given), then=then, **details)


@pytest.mark.sweep("statement5-case5", "statement6-case6")
@pytest.mark.parametrize(
    ("statement", "case"),
    [
        (("x: positive", "", "x^2 != 2"), {"x": "sqrt(2)"}),
        (("x: positive", "", "x + 2/x > 2*sqrt(2)"), {"x": "sqrt(2)"}),
        (("x, y: real", "x^2 + y^2 == 1", "x + y < sqrt(2)"), dict.fromkeys("xy", "sqrt(1/2)")),
        (("x: real", "x < 0", "x^2 != x + 1"), {"x": "1/2 - sqrt(5/4)"}),
        (("x: real", "x^5 == x + 1", "x > 2"), {"x": "root(x^5 - x - 1, 1)"}),
        (("x: positive", "x >= 10^-27", "x > 10^-27"), {"x": f"1/{10**27}"}),
        (("x: real", "", "7*x != 10^60 + 10^-60"), {"x": str((10**60 + Fraction(1, 10**60)) / 7)}),
    ],
)
def test_a_solution_of_z3_is_a_counterexample_that_replays(run, statement, case):
    ran = run("try", *flags(*statement), "--save", "c.json", "--json")
    assert (ran.status, ran.json["counterexample"]) == (1, case)
    assert run("replay", "c.json").status == 0
    assert check(claim(*statement)).counterexample == case


def test_an_irrational_counterexample_is_kept_and_an_edited_one_is_not_confirmed(run, folder):
    x = sympy.Symbol("x")
    mine = Claim("mine", over=Domain("numbers", x=Real()), then=sympy.Ne(x**3, 2))
    assert not check(mine, counterexamples="kept").replayed
    assert check(mine, counterexamples="kept").replayed
    run("try", *flags("x: real", "", "x^2 != 2"), "--save", "c.json")
    stored = json.loads((folder / "c.json").read_text())
    for text, status in (("-sqrt(2)", 0), ("sqrt(3)", 1), ("root(x^2 + 1, 1)", 2), ("sqrt(x)", 2)):
        (folder / "c.json").write_text(json.dumps({**stored, "counterexample": {"x": text}}))
        assert run("replay", "c.json").status == status


def test_a_rational_counterexample_is_preferred():
    found = check(claim("x, y: real", "x^2 + y^2 == 1", "x + y < 1.41")).counterexample
    assert sum(Fraction(x) ** 2 for x in found.values()) == 1


@given(st.lists(st.integers(-9, 9), min_size=3, max_size=6).filter(lambda each: each[-1]))
def test_a_root_is_sympys_and_is_read_back(coefficients):
    expected = dict.fromkeys(sympy.Poly(coefficients[::-1], sympy.Symbol("x")).real_roots())
    for position, root in enumerate(expected, 1):
        found = roots.nth_root(coefficients, position)
        assert float(found) == pytest.approx(float(root))
        assert isinstance(found, Fraction) or roots.from_text(str(found)) == found


@pytest.mark.parametrize(
    "details",
    [
        {"let": "x: real", "then": "x != pi"},
        {"let": "x: real", "then": "abs(x - pi) > 10^-40"},
        {"over": "spectra", "then": "trace^2 != 2"},
    ],
)
def test_a_solution_that_cannot_be_confirmed_is_no_pass(details):
    result = check(conjecture("c", **details))
    assert (result.verdict, result.suspect is None) == ("inconclusive", False)
    assert "could not be confirmed" in result.note


@pytest.mark.parametrize(
    ("statement", "is_undefined"),
    [
        (("x: real", "", "sqrt(x + 1000) >= 0 and x >= -1000"), lambda x: x < -1000),
        (("x: real", "1/(x - 17) > 0 or x == 17", "x > 17"), lambda x: x == 17),
        (("x: integer", "", "(x - 12345)/(x - 12345) == 1"), lambda x: x == 12345),
    ],
)
def test_a_proof_says_where_the_statement_has_no_value(run, statement, is_undefined):
    found = run("prove", *flags(*statement), "--save", "p.json", "--json").json
    assert (found["verdict"], found["proof"]["may_be_undefined"]) == ("proved", True)
    assert is_undefined(Fraction(found["undefined_example"]["x"]))
    assert "wherever it has a value" in found["note"]
    assert "wherever it has a value" in run("replay", "p.json").out
    assert "wherever it has a value" in str(check(claim(*statement, expected="proved")))


@pytest.mark.parametrize("then", ["x < -1000 or sqrt(x + 1000) >= 0", "1/(1 + x^2) <= 1"])
def test_a_statement_with_a_value_everywhere_is_plainly_proved(then):
    result = check(claim("x: real", "", then, expected="proved"))
    assert (result.verdict, "wherever" in result.note) == ("proved", False)


@pytest.mark.parametrize(
    ("given", "then"), [("x > 0", "log(x) <= x"), ("x > 17", "1/(x - 17)^2 > 0")]
)
def test_sharpen_says_that_a_premise_keeps_the_formula_defined(run, given, then):
    shown = run("sharpen", *flags("x: real", given, then), "--profile", "quick").out
    assert (f"{given} keeps the formula defined" in shown, "needed" in shown) == (True, False)


def test_a_spare_premise_is_still_called_so_where_another_part_is_undefined():
    (found,) = sharpen(claim("x: real", "x > -5", "1/x^2 > 0"), profile="quick").premises
    assert (found.undefined_example, found.proof is None) == (None, False)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no timer of processor time")
def test_a_solver_that_is_kept_waiting_still_proves(monkeypatch):
    """Pausing it past its limit stands for a busy machine."""

    def pause():
        for child in psutil.Process().children():
            if "solver_process" in " ".join(child.cmdline()):
                child.send_signal(signal.SIGSTOP)
                threading.Timer(3, resume, [child]).start()

    def resume(child):
        with suppress(psutil.NoSuchProcess):  # a later test may have ended it
            child.resume()

    lemma = claim("a, b: positive", "", "2*sqrt(a*b) <= a + b", expected="proved")
    assert check(lemma).verdict == "proved"
    monkeypatch.setattr(solvers, "_OVERRUN_SECONDS", 2)
    pause()
    assert check(lemma).verdict == "proved"


def test_a_proof_that_a_limit_of_time_cuts_short_is_inconclusive(run, saved, monkeypatch):
    lemma = claim(HOLDER[0], "", HOLDER[1], expected="proved")
    monkeypatch.setattr(solvers, "_SETTLED", {})
    monkeypatch.setattr(Certifier, "certificate", lambda self: None)
    result = check(lemma, seconds=0.2)
    assert (result.verdict, "the clock stopped it" in result.note) == ("inconclusive", True)
    monkeypatch.setattr(solvers, "_OVERRUN_SECONDS", 0.01)
    text = f'[holder]\nlet = "{HOLDER[0]}"\nthen = "{HOLDER[1]}"\nexpected = "proved"'
    ran = run("verify", saved(text, "mine.toml"), "--jobs", 1)
    assert (ran.status, "processor time" in ran.out) == (3, True)


@pytest.mark.parametrize("solver", ["z3", "cvc5"])
@pytest.mark.parametrize(("answer", "status"), [("unknown", 3), ("sat", 1)])
def test_replay_rejects_a_proof_only_if_a_solver_contradicts_it(
    run, monkeypatch, solver, answer, status
):
    assert run("prove", *flags("x: real", "", "x^2 + 1 > 0"), "--save", "p.json").status == 0
    ask = solvers.ask
    monkeypatch.setattr(solvers, "_SETTLED", {})
    monkeypatch.setattr(
        solvers, "ask", lambda name, *x: solvers.Reply(answer) if name == solver else ask(name, *x)
    )
    assert run("replay", "p.json").status == status


RESTING = """
[wrong]
let = "x: real"
then = "x > 0"
expected = "refuted"

[next]
let = "x: real"
then = "x^2 >= 0"
rests_on = "wrong"
expected = "proved"

[last]
let = "x: real"
then = "x^4 >= 0"
rests_on = ["next", "k-strict-tail", "k-as-sum"]

[apart]
let = "x: real"
then = "x^6 >= 0"
rests_on = "k-as-sum"
"""


@pytest.mark.sweep("text0")
@pytest.mark.parametrize("text", [RESTING, RESTING.replace('expected = "refuted"', "")])
def test_a_lemma_that_rests_on_a_refuted_one_says_so(run, saved, text):
    name = saved(text, "mine.toml")
    found = run("verify", name, "--jobs", 1, "--json", "--report", "out").json["claims"]
    assert [each["rests_on_refuted"] for each in found] == [
        [],
        ["wrong"],
        ["k-strict-tail", "wrong"],
        [],
    ]
    lines = run("verify", name, "--jobs", 1).out.splitlines()
    assert "rests on wrong, which is refuted" in next(x for x in lines if x.startswith("next "))
    assert "rests on wrong, which is refuted" in open("out/report.md").read()  # noqa: SIM115


@pytest.mark.slow
def test_the_remark_is_made_when_the_lemma_is_checked_alone(run, saved):
    remark = "rests on wrong, which is refuted"
    assert remark in run("verify", f"{saved(RESTING, 'lemmas.toml')}::next").out
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert (done.returncode, remark in done.stdout) == (0, True)
    mine = claim("x: real", "", "x^2 >= 0", rests_on=["k-strict-tail"])
    assert "rests on k-strict-tail, which is refuted" in str(check(mine))
