"""A pass warns of a bound on a probability that says nothing, and of no other bound."""

import json
import subprocess
import sys

import pytest

from margincheck.checks import check, conjecture

GAUSSIAN = ["t: positive", "x ~ gaussian"]


@pytest.mark.slow
def test_the_command_warns_of_a_slip_of_sign(run, saved):
    then = "P(abs(X @ Y) >= sqrt(2*p*t) + 2*t) <= 2*exp(t)"
    lemma = f'[slip]\nlet = ["t: positive", "X, Y ~ gaussian(p)"]\nthen = "{then}"\n'
    ran = run("verify", saved(lemma, "lemmas.toml"), "--max-size", 4)
    assert (ran.status, "Warning: the bound 2*exp(t) is never below 1" in ran.out) == (0, True)


@pytest.mark.parametrize(
    ("let", "given", "then", "words"),
    [
        (GAUSSIAN, [], "1 - 2*exp(t^2) <= P(x < t)", "1 - 2*exp(t^2) is never above 0"),
        (GAUSSIAN, ["t < 1"], "P(x > t) <= 1/t^2", "1/t^2 is never below 1"),
        (GAUSSIAN, [], "1 - P(x < t) <= exp(t)", "holds for any probability from 0 to 1"),
        (["x ~ binomial(10, 1/2)"], [], "P(x > 3) <= 1.5", "1.5 is never below 1"),
        (["x ~ bernoulli(1/3)"], [], "E(1 if x > 0 else 0) < 2", "2 is never below 1"),
    ],
)
def test_a_bound_that_says_nothing_passes_with_a_warning(let, given, then, words):
    found = check(conjecture("c", let=let, given=given, then=then))
    (warning,) = found.empty_bounds
    assert found
    assert words in warning
    assert f"Warning: {warning}." in str(found)


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (GAUSSIAN, "P(x > t) <= exp(1000 - t)"),
        (["x ~ binomial(n, 1/2)"], "P(x == n) <= 100000/n"),
        (["x ~ binomial(10, 1/2)"], "0 < P(x > 3) < 1"),
        (["x ~ binomial(10, 1/2)"], "sum((-1)^i*P(x == i) for i in 1..10) <= 1"),
    ],
)
def test_a_bound_that_says_something_on_some_case_has_no_warning(let, then):
    found = check(conjecture("c", let=let, then=then))
    assert (bool(found), found.empty_bounds) == (True, ())


def test_a_report_keeps_the_warning_and_one_without_the_key_still_opens(run, saved, folder):
    lemmas = '[slip]\nlet = "x ~ binomial(10, 1/2)"\nthen = "P(x > 3) <= 2"\n'
    assert run("verify", saved(lemmas, "lemmas.toml"), "--report", "out").status == 0
    assert run("report", "out/report.json", "again").status == 0
    assert "never below 1" in (folder / "again" / "report.html").read_text()
    report = json.loads((folder / "out" / "report.json").read_text())
    del report["claims"][0]["empty_bounds"]
    assert run("report", saved(json.dumps(report), "old.json"), "old").status == 0


@pytest.mark.slow
def test_a_table_of_many_claims_and_pytest_both_tell_of_it(run, saved):
    lemma = '[bound-{0}]\nlet = "x ~ bernoulli(1/2)"\nthen = "P(x > 0) <= {0}/10"\n'
    name = saved("".join(map(lemma.format, (7, 8, 9, 11))), "lemmas.toml")
    rows = run("verify", name, "--jobs", 1).out.splitlines()
    assert [row.split()[0] for row in rows if "says nothing" in row] == ["bound-11"]
    done = subprocess.run([sys.executable, "-m", "pytest", name], capture_output=True, text=True)
    assert "bound-11 passed, but the bound 11/10 is never below 1" in done.stdout
