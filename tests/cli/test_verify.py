import json
import signal
import subprocess
import sys

import pytest

from margincheck.checks import Result, catalogue
from margincheck.checks.claims import GROUPS

HEADER = """
from margincheck.checks import Claim, Domain, Integer, conjecture, quantity
import sympy
n = sympy.Symbol("n")
numbers = Domain("numbers", n=Integer(1, 500))
"""


def verdicts(ran):
    return {claim["id"]: claim["verdict"] for claim in ran.json["claims"]}


def test_the_json_contract(run):
    ran = run("verify", "k-spike-example", "k-subadditive", "k-strict-tail", "--json", "--jobs", 1)
    keys = ["id", "verdict", "expected", "evidence"]
    assert (ran.status, ran.json["schema_version"]) == (0, 1)
    assert [[claim[key] for key in keys] for claim in ran.json["claims"]] == [
        ["k-spike-example", "proved", "proved", "exact"],
        ["k-subadditive", "held", "held", "exact"],
        ["k-strict-tail", "refuted", "refuted", "exact"],
    ]
    assert ran.json["claims"][1]["cases"] >= 20
    assert ran.json["claims"][2]["counterexample"].keys() == {"spectrum", "gamma"}


def test_a_statistical_run_prints_its_false_alarm_chance_and_its_stand_in(run):
    ran = run("verify", "isotropic-threshold")
    assert ran.status == 0
    assert all(words in ran.out for words in ["consistent", "stand-in:", "false alarm", "twin"])


@pytest.mark.sweep("short")
@pytest.mark.parametrize(
    ("door", "ids"),
    [
        ("run", ["k-strict-tail", "tail-falls", "isotropic-threshold"]),
        ("spawn", ["eigenvalue-lemma", "gram-criterion", "k-margin-change", "upper-bound"]),
    ],
    ids=["short", "long"],
)
def test_results_do_not_depend_on_the_workers(request, door, ids):
    call, study = request.getfixturevalue(door), ids[-1]
    alone, shared = (call("verify", *ids, "--json", "--jobs", jobs) for jobs in (1, 2))
    assert (alone.status, alone.out) == (0, shared.out)
    by_trial = call("verify", study, "--json", "--jobs", 2)
    assert by_trial.json["claims"] == alone.json["claims"][-1:]
    assert call("verify", study, "--json", "--seed", 1).out != by_trial.out


@pytest.mark.parametrize(
    ("claim", "status", "verdict"),
    [
        ('Claim("c", over=numbers, then=n**2 >= n)', 0, "held"),
        ('Claim("c", over=numbers, then=n < 100)', 1, "refuted"),
        ('Claim("c", over=numbers, then=n < 100, expected="refuted")', 0, "refuted"),
        ('Claim("c", over=numbers, then=n > 0, expected="refuted")', 3, "inconclusive"),
        ('Claim("c", over=numbers, given=[n > 9999], then=n < 0)', 3, "inconclusive"),
        ('Claim("c", over=numbers, then=n > 0, expected="proved")', 0, "proved"),
        ('Claim("c", over=numbers, then=lambda n: n > 0, expected="proved")', 1, "held"),
        ('Claim("c", over=numbers, then=lambda n: [][n])', 4, "inconclusive"),
        ('Claim("c", over=numbers, then=lambda n: n > 9 or [][n])', 4, "inconclusive"),
        ('Claim("c", over=numbers, then=lambda n: n < 100 if n > 9 else [][n])', 1, "refuted"),
        ('Claim("c", over=numbers, then=lambda n: print("noise") is None)', 0, "held"),
    ],
)
def test_a_users_own_claim(run, saved, claim, status, verdict):
    ran = run("verify", saved(f"{HEADER}c = {claim}", "mine.py"), "--json")
    assert (ran.status, verdicts(ran)) == (status, {"c": verdict})


def test_a_counterexample_is_kept_and_tried_first(run, saved, folder):
    file = saved(f'{HEADER}c = Claim("../c", over=numbers, then=n < 100)', "mine.py")
    first, second = (run("verify", file, "--json").json["claims"][0] for _ in range(2))
    (kept,) = (folder / "counterexamples").iterdir()
    assert (first["replayed"], second["replayed"]) == (False, True)
    assert json.loads(kept.read_text())["counterexample"] == {"n": 100}
    assert run("replay", kept, "--claims", file).status == 0
    assert not run("verify", file, "--json", "--no-saved").json["claims"][0]["replayed"]


def test_bad_input(run, saved):
    assert run("verify", "gram-criterium").refuses("did you mean gram-criterion")
    assert run("verify", "--profile", "slow").refuses("--profile")
    assert run("verify", "--jobs", "0").refuses("--jobs")
    assert run("verify", "missing.py").refuses("no such file")
    assert run("verify", saved("x = 1", "empty.py")).refuses("has no claims")
    assert run("verify", saved("\n1/0", "broken.py")).refuses("line 2", "ZeroDivisionError")
    assert run("verify", "k-as-sum", "--report", saved("", "file")).refuses("cannot write")


def test_list_and_show(run):
    assert [claim["id"] for claim in run("list", "--json").json["claims"]] == list(catalogue())
    assert "reconstructed (Lemma 3.3)" in run("show", "k-margin-change").out
    assert "confirmed by the journal (Corollary 17" in run("show", "eigenvalue-lemma").out
    assert "false twin" in run("show", "lower-bound").out


def test_an_interrupted_run_reports_what_it_finished(command, saved):
    slow = 'Claim("slow", over=numbers, then=lambda n: __import__("time").sleep(600))'
    file = saved(f'{HEADER}a = Claim("fast", over=numbers, then=n > 0)\nb = {slow}', "mine.py")
    arguments = [*command, "verify", file, "--json", "--jobs", "2"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"fast: held" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        found = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 3
    assert [claim["verdict"] for claim in found["claims"]] == ["held", "inconclusive"]


@pytest.mark.parametrize("arguments", [["--help"], ["dimension", "data.csv", "--gamma", "1"]])
def test_light_commands_import_nothing_heavy(command, saved, arguments):
    saved("3,0\n3,1\n3,-1\n")
    traced = [sys.executable, "-X", "importtime", *command[1:], *arguments]
    lines = subprocess.run(traced, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip().split(".")[0] for line in lines}
    assert "margincheck" in imported
    assert not imported & {"cvxpy", "sympy", "sklearn", "hypothesis", "numba", "matplotlib"}


@pytest.mark.slow
def test_a_claim_is_shown_alike_whatever_the_hash_seed(command, monkeypatch):
    shown = set()
    for seed in "123":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        arguments = [*command, "show", "gram-criterion"]
        shown.add(subprocess.run(arguments, capture_output=True, check=True).stdout)
    assert len(shown) == 1


def test_the_bare_command_puts_the_paper_first_in_ninety_lines(run, monkeypatch):
    def as_expected(claim, *_):
        return Result(claim.id, claim.expected, claim.expected, claim.evidence)

    monkeypatch.setattr("margincheck.checks.running.runner._judge", as_expected)
    ran = run("verify")
    lines = [" ".join(line.split()) for line in ran.out.splitlines()]
    assert len(lines) + ran.err.count("\n") <= 90
    assert any(line.startswith("journal: Corollary 17 λmin ≥ mγ² implies") for line in lines)
    assert any(line.startswith("Lemma 3.3* a smaller margin") for line in lines)
    assert any(line.startswith("Lemma 8") and "refuted; proved as" in line for line in lines)
    assert "false: 20 tempting variants that are false: 20 refuted: all as expected" in lines
    assert all(id in run_out for run_out in [run("verify", "--verbose").out] for id in catalogue())


def test_groups_select(run):
    listed = {g: run("list", "--group", g, "--json").json["claims"] for g in GROUPS}
    assert all({claim["group"] for claim in listed[group]} == {group} for group in GROUPS)
    assert sum(map(len, listed.values())) == len(catalogue())
    ran = run("verify", "k-as-sum", "k-strict-tail", "--group", "false", "--json")
    assert verdicts(ran) == {"k-strict-tail": "refuted"}
    assert run("verify", "k-as-sum", "--group", "false").refuses("group false")


def test_show_finds_claims_by_their_place_in_the_paper(run):
    def ids(*words):
        return [claim["id"] for claim in run("show", *words, "--json").json["claims"]]

    assert ids("Theorem 4.2") == ["fat-limited-bound", "fat-adapted-bound", "exact-margins"]
    assert ids("lemma", "5.4") == ids("5.4") == ["eigenvalue-lemma"]
    assert run("show", "Theorem 4").refuses("no claim")


def test_workers_can_solve_a_large_program_after_their_parent_has(saved):
    script = """
import numpy as np
from margincheck.checks.running import workers
from margincheck.theory.arithmetic import rational
from margincheck.theory.dimension.convex import least_largest_residual
def solve(seed):
    points = rational.rounded(np.random.default_rng(seed).random((14, 14)), 4)
    return float(least_largest_residual(points, 2).upper)
solve(0)
with workers.workers(2, None) as pool:
    jobs = [lambda keep: solve(1), lambda keep: solve(2)]
    pool.each(jobs, lambda place, answer: print(place), None)
"""
    done = subprocess.run(
        [sys.executable, saved(script, "fork.py")], capture_output=True, timeout=120
    )
    assert sorted(done.stdout.split()) == [b"0", b"1"], done.stderr
