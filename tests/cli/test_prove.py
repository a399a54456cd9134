import json
from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import check, conjecture

LEMMA = ["--over", "points", "--if", "lambda_min >= m*gamma^2", "--then", "margin >= gamma"]


def statement(over, premise, conclusion):
    return ["--over", over, *["--if", premise] * bool(premise), "--then", conclusion]


def test_prove_and_try_give_one_proof_under_their_own_words(run):
    proved, held = (
        run(command, *LEMMA, "--seconds", 600, "--json") for command in ("prove", "try")
    )
    assert (proved.status, proved.json["verdict"]) == (0, "proved")
    assert (held.status, held.json["verdict"]) == (0, "held")
    assert 0 < held.json["searched"] < 10_000  # the short hunt, and not ten minutes of search
    assert proved.json["proof"] == held.json["proof"]
    assert set(proved.json["proof"]["solvers"]) == {"z3", "cvc5"}
    assert "proved, given gram-criterion" in run("prove", *LEMMA).out


@pytest.mark.parametrize(
    ("premise", "conclusion", "verdict", "words"),
    [
        ("k > d", "d < 0", "inconclusive", "no case can meet the premises"),
        ("tail(k) > trace", "d < 0", "inconclusive", "no case can meet the premises"),
        ("", "tail(1/2) >= 0", "inconclusive", "has no value"),
        ("", "binom(2*d, d) % 2 == 0", "held", "prover"),
    ],
)
def test_anything_short_of_a_proof_exits_3(run, premise, conclusion, verdict, words):
    ran = run("prove", *statement("spectra", premise, conclusion), "--seconds", 6, "--json")
    assert (ran.status, ran.json["verdict"], ran.json["proof"]) == (3, verdict, None)
    assert words in ran.json["note"]


@pytest.mark.slow
def test_a_saved_proof_is_derived_and_solved_again(run, folder, saved):
    assert run("prove", *LEMMA, "--save", "proof.json").status == 0
    found = json.loads((folder / "proof.json").read_text())
    assert (found["schema_version"], "(check-sat)" in found["smtlib"]) == (2, True)

    def replayed(**changes):
        return run("replay", saved(json.dumps({**found, **changes}), "edited.json"), "--json")

    false = {**found["claim"], "then": "margin >= 2*gamma"}
    assert replayed().json["confirmed"] is replayed(encoding=0).json["confirmed"] is True
    assert replayed(claim=false).status == replayed(claim=false, encoding=0).status == 1
    assert replayed(smtlib="(assert false)(check-sat)").status == replayed(facts=[]).status == 1
    tree = {**found["tree"], "parts": [{"relaxed": True, "instances": [999]}]}
    assert replayed(tree=tree).status == 1


@pytest.mark.parametrize(
    ("premise", "conclusion", "size"),
    [
        ("", "k_gamma(gamma) <= 300", 301),
        ("eigenvalue(1) > 0", "trace/eigenvalue(1) <= 450", 451),
        ("", "k_gamma(gamma) <= ceil(trace/gamma^2)", 1),
    ],
)
def test_a_spectrum_of_any_size_refutes(run, premise, conclusion, size):
    ran = run("prove", *statement("spectra", premise, conclusion), "--seconds", 100, "--json")
    assert (ran.status, len(ran.json["counterexample"]["spectrum"])) == (1, size)


def test_a_very_long_spectrum_is_saved_as_runs(run):
    ran = run(
        "try", *statement("spectra", "", "k_gamma(gamma) < 10^9"), "--save", "c.json", "--json"
    )
    ((level, count),) = ran.json["counterexample"]["spectrum_runs"]
    k, gamma = 10**9 - 1, Fraction(ran.json["counterexample"]["gamma"])
    assert Fraction(level) * (count - k) > gamma**2 * k
    assert "times)]" in run("replay", "c.json").out


@pytest.mark.slow
def test_two_hundred_points_refute_and_replay(run):
    words = statement("points", "margin >= gamma", "m <= 200")
    found = run("try", *words, "--seconds", 200, "--save", "c.json", "--json").json[
        "counterexample"
    ]
    rows = np.array([[float(Fraction(x)) for x in row] for row in found["points"]])
    least = np.linalg.eigvalsh(rows @ rows.T)[0]
    assert (len(rows), least * 1.000001 >= 201 * Fraction(found["gamma"]) ** 2) == (201, True)
    assert run("replay", "c.json").status == 0


def test_held_says_how_far_it_looked_and_the_limit_moves(run):
    ran = run("try", *statement("spectra", "", "d <= 70"), "--max-size", 50, "--seconds", 5)
    assert (ran.status, "d ≤ 50" in ran.out, "Warning" in ran.out) == (0, True, True)
    assert run("try", *statement("spectra", "", "d <= 70"), "--max-size", 71).status == 1
    assert run("try", *statement("spectra", "", "d > 0"), "--max-size", 10**19).refuses(
        "largest size"
    )


@pytest.mark.slow
def test_the_map_shows_what_a_proof_rests_on(run, folder):
    ids = ["k-margin-change-sharp", "tail-falls", "fat-adapted-bound", "gram-criterion"]
    assert run("verify", *ids, "set-upper-bound", "--report", "out").status == 0
    drawn = (folder / "out" / "figures" / "diagram.svg").read_text()
    assert all(word in drawn for word in (">gram-criterion<", ">proved<", ">deduced<"))
    top = (folder / "out" / "report.md").read_text().split("\n## ")[1]
    rows = {line.split(" | ")[0].split("(#")[0]: line for line in top.splitlines()}
    assert "| proved | [k-from-spectrum]" in rows["| [k-margin-change-sharp]"]
    assert "| textbook |" in rows["| [tail-falls]"]
    assert "| deduced | [fat-upper-bound]" in rows["| [set-upper-bound]"]
    assert "form-is-met | definition |" in top
    assert "fat-upper-bound | not in this run |" in top
    assert "proved, given k-from-spectrum, tail-falls" in (folder / "out" / "report.md").read_text()


@pytest.mark.slow
def test_an_optimiser_that_runs_away_does_not_crash_the_search():
    claim = conjecture(
        "conjecture",
        let="x, y: real",
        given=["0 < x", "x < y"],
        then="(1 + x^2)/(2 + exp(y)) < (2 + y^2)/(1 + exp(x))",
    )
    assert check(claim, profile="deep").verdict == "held"


def test_a_statement_without_variables_says_that_no_proof_is_saved(run, folder):
    ran = run("prove", "--then", "2 > 1", "--save", "p.json")
    assert (ran.status, (folder / "p.json").exists()) == (0, False)
    assert "no proof to save" in " ".join(ran.out.split())
