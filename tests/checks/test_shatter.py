import json

import numpy as np
import pytest


def test_the_json_contract(run, saved):
    ran = run("shatter", saved("7,3,7\n7,3,-7\n"), "--json")
    expected = {"margin": 7, "margin_lower": 7, "margin_upper": 7, "gamma": None, "shattered": None}
    assert ran.status == 0
    assert (
        expected | {"hardest_labelling": [1, -1], "certified": True}
    ).items() <= ran.json.items()


@pytest.mark.parametrize(("gamma", "shattered"), [("1", True), ("1.000000001", False)])
def test_either_answer_exits_zero(run, saved, gamma, shattered):
    ran = run("shatter", saved("1,1\n1,-1\n"), "--gamma", gamma, "--json")
    assert (ran.status, ran.json["shattered"], ran.json["certified"]) == (0, shattered, True)


def test_undecided_exits_three_and_saves_nothing(run, folder):
    np.save("big.npy", np.random.default_rng(0).normal(size=(190, 1900)))
    ran = run("shatter", "big.npy", "--seconds", 1, "--json", "--save", "c.json")
    assert (ran.status, ran.json["certified"], (folder / "c.json").exists()) == (3, False, False)


@pytest.mark.parametrize("input", ["rows", "kernel"])
@pytest.mark.parametrize(
    ("share", "kind"),
    [(0.5, "diagonal"), (0.9999, "search"), (1.0001, "obstruction"), (None, "search")],
)
def test_certificates_replay_and_forgeries_do_not(run, folder, input, share, kind):
    points = np.random.default_rng(0).normal(size=(30, 60))
    np.save("x.npy", points if input == "rows" else points @ points.T)
    margin = run("shatter", "x.npy", "--input", input, "--json").json["margin"]
    at = ["--gamma", share * margin] if share else []
    assert run("shatter", "x.npy", "--input", input, *at, "--save", "c.json").status == 0
    found, replayed = json.loads((folder / "c.json").read_text()), run("replay", "c.json", "--json")
    assert (found["kind"], replayed.status, replayed.json["searched_again"]) == (
        kind,
        0,
        kind == "search",
    )
    forgeries = [{"margin": margin * 1.001}, {"hardest_labelling": [1] * 30}]
    if share:
        forgeries = [{"gamma": str(margin * (2 - share))}, {"shattered": not found["shattered"]}]
    for forgery in forgeries:
        (folder / "c.json").write_text(json.dumps(found | forgery))
        assert run("replay", "c.json").status == 1


def test_the_largest_shattered_subset(run, saved):
    ran = run("shatter", saved("1,0\n1,1\n1,-1\n"), "--gamma", 1, "--fat", "--json")
    assert ran.json["fat"] == {"dimension": 2, "lower": 2, "upper": 2, "rows": [2, 3]}


def test_bad_input(run, saved):
    assert run("shatter", saved("1,2\n3,nan\n")).refuses("row 2", "column 2")
    assert run("shatter", saved("1,2\n3,4\n"), "--gamma", 0).refuses("positive")
    assert run("shatter", saved("1,2\n3,4\n"), "--input", "kernel").refuses("not symmetric")
    assert run("shatter", saved("1,2\n"), "--fat").refuses("--gamma")
    assert run("replay", saved("[1, 2]", "x.json")).refuses("no counterexample or certificate")
