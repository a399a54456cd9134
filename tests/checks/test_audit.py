"""A slip in the kernel gives an internal error, and never a proof."""

import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import sympy

from margincheck.checks import Claim, Domain, Integer, Spectrum, check, conjecture
from margincheck.checks.kernel.audit.failure import AuditFailed
from margincheck.checks.kernel.checker import Theorem
from margincheck.checks.kernel.door import prove
from margincheck.checks.kernel.encoding.logarithms import Logarithms
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.quantities import spectra
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "slips.py"
# It is false only very near an irrational number, where no search looks.
RARELY_FALSE = "log(2*x) - log(x) == log(1) or abs(x^3 - x - 7) > 1/10^60"
TRUE = ["--let", "x: positive", "--then", "log(2*x) >= log(x)"]


def slips_in(name, *marks):
    path = BENCHMARK.with_suffix("") / f"{name}.toml"
    slips = tomllib.loads(path.read_text(encoding="utf-8"))
    return [pytest.param(path, id, id=id, marks=marks) for id in slips]


@pytest.mark.parametrize(
    ("path", "id"),
    [
        *slips_in("faults"),
        *slips_in("first", pytest.mark.slow),
        *slips_in("second", pytest.mark.slow),
    ],
)
def test_the_audit_alone_rejects_the_false_proof_of_a_slip(path, id):
    ran = subprocess.run([sys.executable, BENCHMARK, path, id], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout


@pytest.mark.parametrize(("path", "id"), [*slips_in("first"), *slips_in("second")])
def test_a_slip_of_the_weekly_run_still_fits_the_source(path, id):
    for change in tomllib.loads(path.read_text(encoding="utf-8"))[id]["changes"]:
        source = BENCHMARK.parents[1] / "checks" / change["file"]
        assert source.read_text(encoding="utf-8").count(change["old"]) == 1


def lose_constant_factors(monkeypatch):
    """The slip: log(2*x) is read as log(x)."""
    usual = Logarithms.log
    monkeypatch.setattr(
        Logarithms, "log", lambda self, x: usual(self, x * Term.of(1 / x.factors()[0]))
    )


def test_a_failed_audit_is_an_internal_error_and_saves_nothing(run, folder, monkeypatch):
    lose_constant_factors(monkeypatch)
    ran = run("prove", *TRUE, "--save", "p.json", "--seconds", 30)
    assert (ran.status, ran.out, (folder / "p.json").exists()) == (4, "", False)
    assert "failed its audit" in ran.err


def test_a_statement_whose_counterexamples_no_search_finds_is_not_proved(monkeypatch):
    lose_constant_factors(monkeypatch)
    claim = conjecture("c", let="x: positive", then=RARELY_FALSE, expected="proved")
    with pytest.raises(AuditFailed, match=r"log\(2\*x\) is 0.693.* but its encoding is 0"):
        check(claim, profile="quick")


def test_a_step_is_audited_even_if_the_conclusion_has_no_proof(run, monkeypatch):
    lose_constant_factors(monkeypatch)
    words = "--let", "x: positive", "--step", TRUE[-1], "--then", "sin(x) <= x"
    ran = run("prove", *words, "--seconds", 30)
    assert (ran.status, "step 1, proved" in ran.out) == (4, False)


def test_replay_audits_too(run, monkeypatch):
    assert run("prove", *TRUE, "--save", "p.json", "--seconds", 30).status == 0
    lose_constant_factors(monkeypatch)
    ran = run("replay", "p.json")
    assert (ran.status, "failed its audit" in ran.err) == (4, True)


def test_only_the_kernel_makes_a_theorem():
    claim = conjecture("c", let="x: real", then="x^2 >= 0")
    theorem = prove(claim, ProofSearch(claim).conclusion(float("inf")).tree, [])
    with pytest.raises(TypeError, match="only the kernel"):
        Theorem(**vars(theorem), seal=None)
    with pytest.raises((TypeError, ValueError), match="seal"):
        replace(theorem, facts=frozenset())


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["n: natural", "k: integer"], "(0 if k == 0 else sum(1 for i in 1..n/k)) != k or k != 0"),
        (["n: natural", "x: real", "a(0) = oo if x > 9 else x", "a(t) = a(t - 1)"], "a(n) < oo"),
    ],
)
def test_the_prover_alone_does_not_prove_what_generated_statements_showed_it_would(let, then):
    with pytest.raises((Unproved, NoMethod)):
        ProofSearch(conjecture("c", let=let, then=then)).by_arithmetic(float("inf"))


@pytest.mark.parametrize("first", ["1/(i - 1) > 0", "1/(i - 2) < 0"])
def test_an_index_that_fails_settles_an_all_whichever_filter_has_no_value(first):
    claim = conjecture("c", then=f"all(i > 2 for i in 1..2 if {first})")
    assert check(claim).verdict == "refuted"


def test_a_matrix_of_a_fixed_size_is_read_without_a_complaint_about_shapes():
    claim = conjecture("c", let=["A: matrix(2, 2)", "x: positive"], then="sum((A/x)*A) >= 0")
    assert check(claim, profile="quick").verdict == "held"


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        ("n, m: natural", ["n^(1/15) == O(m^(1/16))"], "n == O(m)"),
        ("u, v: vector(n)", ["norm(u) == O(sqrt(n))", "norm(v) == O(sqrt(n))"], "u @ v == O(n)"),
        (["t: positive", "s ~ rademacher(20)"], [], "P(sum(s) >= t + 1) <= P(sum(s) >= t)"),
        (["n: natural", "S, T ~ rademacher(n, n)"], [], "E(trace(S @ T)^2) >= 0"),
        (["t: positive", "g ~ gaussian(10000)"], [], "P(g @ g >= t) <= 1"),
        (["t: positive", "g ~ gaussian"], [], "E(exp(10^6*t*max(g - 10^7, 0)) + 1) >= 1"),
        (["x: real", "a(0) = x", "a(t) = sqrt(1 + a(t - 1)^2)"], [], "a(1000)^2 >= 0"),
    ],
    ids=[
        "exponents that nearly agree",
        "a constant that a case leaves undecided",
        "a chance with too many outcomes",
        "a mean with too many outcomes",
        "a long random vector",
        "an exponential that begins late",
        "a late term",
    ],
)
def test_a_sound_proof_passes_its_audit(let, given, then):
    claim = conjecture("c", let=let, given=given, then=then)
    assert ProofSearch(claim).conclusion(float("inf")).tree


def test_no_case_has_an_axis_below_the_least_value_of_its_index():
    k = sympy.Symbol("k")
    over = Domain("d", spectrum=Spectrum(), k=Integer(2, "d"))
    claim = Claim("c", over=over, then=spectra.tail(k) <= spectra.tail(2))
    assert ProofSearch(claim).conclusion(float("inf")).tree


ON_A_GAUSSIAN = """
[lower-tail]
let = ["t: positive", "g ~ gaussian"]
then = "P(g >= t) >= exp(-t^2)/4"
cited = "a textbook"

[in-a-step]
let = ["s: positive", "h ~ gaussian"]
using = ["lower-tail"]
steps = ["P(h >= s) >= exp(-s^2)/5"]
then = "P(h >= s) > 0"
expected = "proved"
"""


def test_a_step_may_rest_on_what_is_true_of_a_gaussian_and_not_of_its_stand_in(run, saved):
    assert run("verify", saved(ON_A_GAUSSIAN, "mine.toml"), "--jobs", 1).status == 0
