import json
import os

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


@pytest.mark.sweep("0.5-diagonal-kernel")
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
    assert run("replay", saved("[1, 2]", "x.json")).refuses(
        "no counterexample, certificate or proof"
    )


def test_the_input_is_never_overwritten_and_a_link_is_followed(run, saved, folder):
    file = saved("7,0\n0,7\n", "mine.svg")
    (folder / "link").symlink_to(file)
    for target in (file, "link"):
        assert run("shatter", file, "--gamma", 1, "--save", target).refuses("it is the input")
    assert run("dimension", file, "--plot", file).refuses("it is the input")
    (folder / "pointer").symlink_to("kept.json")
    assert run("shatter", file, "--gamma", 1, "--save", "pointer").status == 0
    assert ((folder / "pointer").is_symlink(), run("replay", "kept.json").status) == (True, 0)


def test_a_kernel_that_rounding_made_indefinite_is_not_called_dependent(run):
    places = np.linspace(0, 1, 20)
    np.save("smooth.npy", np.exp(-((places[:, None] - places) ** 2)))
    ran = run("shatter", "smooth.npy", "--input", "kernel", "--json")
    assert (ran.status, ran.json["certified"], ran.json["margin_upper"] > 0) == (3, False, True)
    assert "singular or indefinite to within rounding" in ran.json["reason"]
    assert run("shatter", "smooth.npy", "--input", "kernel", "--gamma", 0.01).status == 0
    assert run("shatter", "smooth.npy", "--input", "kernel", "--gamma", "1e-30").status == 3
    np.save("singular.npy", np.ones((3, 3)))
    assert "linearly dependent" in run("shatter", "singular.npy", "--input", "kernel").out


@pytest.mark.sweep("no compiler")
@pytest.mark.parametrize(
    "setting",
    [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}],
    ids=["no compiler", "nowhere to cache"],
)
def test_the_search_runs_however_numba_is_set(run, spawn, setting):
    np.save("x.npy", np.random.default_rng(0).normal(size=(30, 60)))
    ran = spawn("shatter", "x.npy", "--json", env={**os.environ, **setting})
    assert (ran.status, ran.json["reason"]) == (0, "the search")
    assert ran.json["margin"] == pytest.approx(run("shatter", "x.npy", "--json").json["margin"])
