"""How many atoms the search gives a law, and how a law is shown."""

import json
from fractions import Fraction

import pytest

from margincheck.checks import check, conjecture

RANK = {"let": ["D: distribution(d)", "x ~ D"], "then": "rank(E(outer(x, x))) <= 16"}
COLLISION = {"let": ["D: distribution", "x, y ~ D"], "then": "P(x == y) >= 1/18"}


def words(statement):
    return [*(f"--let={line}" for line in statement["let"]), "--then", statement["then"]]


@pytest.mark.sweep("statement1")
@pytest.mark.parametrize("statement", [RANK, COLLISION])
def test_the_limit_on_atoms_is_said_and_can_be_raised(statement):
    usual = check(conjecture("c", **statement))
    assert (usual.verdict, usual.at_limit, usual.sizes["atoms of D"]) == ("held", True, 16)
    raised = check(conjecture("c", **statement), max_size=20)
    assert raised.verdict == "refuted"
    assert len(set(map(str, raised.counterexample["D"]["atoms"]))) > 16


@pytest.mark.slow
def test_the_command_warns_and_then_refutes_with_more_atoms(run, saved):
    file = saved(f"[c]\nlet = {json.dumps(RANK['let'])}\nthen = '{RANK['then']}'", "c.toml")
    assert "closest at the limit" in run("verify", file, "--jobs", 1).out
    ran = run("try", *words(RANK), "--max-size", 17, "--seconds", 120, "--save", "c.json")
    assert (ran.status, run("replay", "c.json").status) == (1, 0)


@pytest.mark.parametrize(
    ("kind", "then", "a", "b"),
    [
        ("distribution", "E(x) <= 1", "7", "5"),
        ("distribution(2)", "E(x[1]) <= 1", ["7", "0"], ["5", "0"]),
    ],
)
def test_a_stored_law_with_a_repeated_atom_replays_with_each_atom_once(
    run, saved, folder, kind, then, a, b
):
    let = [f"D: {kind}", "x ~ D"]
    law = {"atoms": [a, b, a], "weights": ["1/4", "1/3", "5/12"]}
    stored = {
        "format": "margincheck-counterexample",
        "schema_version": 1,
        "claim": {"id": "c", "let": let, "then": then},
        "counterexample": {"D": law},
    }
    ran = run("replay", saved(json.dumps(stored), "c.json"))
    weights = [line.split()[-1] for line in ran.out.splitlines()[3:-1]]
    assert (ran.status, weights) == (0, ["2/3", "1/3"])


@pytest.mark.parametrize("seed", range(3))
def test_a_law_that_the_search_finds_has_each_atom_once(seed):
    let = ["D: distribution", "x ~ D"]
    result = check(conjecture("c", let=let, then="P(x == E(x)) < 1/2 or E(x) < 3"), seed=seed)
    held = check(conjecture("c", let=let, then="Var(x) <= E(x^2)"), seed=seed, max_size=6)
    for case in (result.counterexample, result.largest_violation.case, held.closest.case):
        assert len(set(case["D"]["atoms"])) == len(case["D"]["atoms"])
        assert sum(map(Fraction, case["D"]["weights"])) == 1
