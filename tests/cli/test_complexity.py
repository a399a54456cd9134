import numpy as np
import pandas as pd
import pytest

QUICKLY = ["--trials", 4, "--jobs", 1]


@pytest.fixture
def labelled(folder):
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 600)
    frame = pd.DataFrame(np.c_[2 * signs, rng.normal(size=(600, 15))]).add_prefix("x")
    frame.assign(kind=np.where(signs > 0, "cat", "dog")).to_csv("pets.csv", index=False)
    return "pets.csv"


def test_a_named_distribution(run, folder):
    ran = run(
        "complexity", "--distribution", "padded", "--k", 8, *QUICKLY, "--json", "--plot", "c.png"
    )
    found = ran.json
    adversary, svm = (each["size"]["value"] for each in found["learners"])
    assert (ran.status, found["k_gamma"], found["d"], found["lower_bound_applies"]) == (
        0,
        8,
        3200,
        True,
    )
    assert svm < 2 * 8 < 4 * 8 < adversary < 16 * 8
    assert 1 <= found["eigenvalue_threshold"]["value"] <= 4
    assert (folder / "c.png").read_bytes().startswith(b"\x89PNG")


def test_a_labelled_file(run, labelled):
    ran = run("complexity", labelled, "--label", "kind", "--gamma", 1, *QUICKLY, "--json")
    assert (ran.status, ran.json["d"], ran.json["least_margin_loss"]) == (0, 16, 0)
    assert 4 * 8 < ran.json["learners"][0]["size"]["value"] < 16 * 8


def test_it_says_when_the_lower_bound_is_silent(run, labelled):
    ran = run(
        "complexity", labelled, "--label", "kind", "--gamma", 3, "--learner", "mean", *QUICKLY
    )
    assert "lower bound says nothing" in ran.out


def test_a_target_out_of_reach_is_inconclusive(run):
    ran = run("complexity", "--distribution", "flat", "--max-size", 8, *QUICKLY)
    assert (ran.status, "over 8" in ran.out) == (3, True)


def test_bad_input(run, saved, labelled):
    three = saved("x,y\n1,a\n2,b\n3,c\n4,a\n")
    assert run("complexity").refuses("--distribution")
    assert run("complexity", labelled, "--label", "kind").refuses("--gamma")
    assert run("complexity", three, "--label", "y", "--gamma", 1).refuses("3 classes", "--positive")
    assert run("complexity", saved("x,y\n1,a\n2,b\n3,\n"), "--label", "y", "--gamma", 1).refuses(
        "row 3"
    )
    assert run("complexity", "--distribution", "signs", "--k", 4).refuses("--k does not apply")
    assert run("complexity", "--distribution", "flat", "--epsilon", 0).refuses("--epsilon")
    assert run("complexity", "--distribution", "flat", "--k", 10**6).refuses("limited")


def test_a_thin_column_is_learned_as_a_wider_one_is(run, saved):
    def learners(exponent):
        rows = [
            f"{y * (2 + i % 2)}e{exponent},{(i - 4) or 5},{y}" for y in (1, -1) for i in range(10)
        ]
        flags = ["--label", -1, "--gamma", f"1e{exponent}", "--learner", "l1", "--learner", "svm"]
        ran = run("complexity", saved("\n".join(rows)), *flags, "--jobs", 1, "--json")
        return ran.status, [learner["size"] for learner in ran.json["learners"]]

    assert learners(-10) == learners(-14) == (0, learners(-2)[1])


def test_a_second_margin_is_refused(run):
    assert run("complexity", "--distribution", "flat", "--gamma", 0.3, "--gamma", 1).refuses(
        "twice"
    )
