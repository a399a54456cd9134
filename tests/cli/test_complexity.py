import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import pairwise_kernels

from margincheck import theory
from margincheck.theory.data import kernels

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


@pytest.fixture
def offset(folder):
    """A fifth of the rows lie beyond 6 on the first axis, so no line through the origin serves."""
    rng = np.random.default_rng(0)
    rare = rng.random(400) < 0.2
    frame = pd.DataFrame(np.c_[4 + 4 * rare, np.zeros((400, 3))] + rng.normal(size=(400, 4)) / 2)
    frame.add_prefix("x").assign(y=rare.astype(int)).to_csv("offset.csv", index=False)
    return ["complexity", "offset.csv", "--label", "y", *QUICKLY]


def test_a_target_no_better_than_the_commonest_class_gets_a_warning(run, offset):
    ran = run(*offset, "--gamma", 1, "--learner", "svm", "--json")
    assert ran.json["target_error"] > ran.json["commonest_class_error"]
    assert ("commonest class" in ran.err, "--bias" in ran.json["warnings"][0]) == (True, True)


def test_a_target_is_out_of_reach_without_a_bias_and_the_margin_is_chosen_with_one(run, offset):
    without = run(*offset, "--target-error", 0.02)
    assert (without.status, "no size up to 320 reaches" in without.err) == (3, True)
    ran = run(*offset, "--target-error", 0.02, "--gamma", "auto", "--bias", "--json")
    found, (svm,) = ran.json, ran.json["learners"]
    (chosen,) = (line for line in found["trade"] if line["gamma"] == found["gamma"])
    assert (ran.status, found["d"], found["warnings"], svm["size"]["value"] < 60) == (
        0,
        5,
        [],
        True,
    )
    assert [chosen[key] for key in ("k_gamma", "least_margin_loss")] == [
        found["k_gamma"],
        found["least_margin_loss"],
    ]
    losses, ks = (
        [line[key] for line in found["trade"]] for key in ("least_margin_loss", "k_gamma")
    )
    assert (losses, ks) == (sorted(losses, reverse=True), sorted(ks))
    assert (svm["curve"][0]["size"] <= 2, svm["curve"][-1]["size"] > 2 * svm["size"]["value"]) == (
        True,
        True,
    )


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_a_kernel_learns_a_ring_and_has_the_k_of_its_matrix(run, kernel):
    rows, labels = make_circles(300, noise=0.05, factor=0.4, random_state=0)
    np.savetxt("ring.csv", np.c_[rows, labels], delimiter=",")
    flags = ["ring.csv", "--label", -1, "--kernel", kernel, "--json"]
    assert run("complexity", *flags, "--target-error", 0.02, *QUICKLY).status == 0
    matrix = pairwise_kernels(rows, metric=kernel, gamma=1 / (2 * rows.var()))
    (found,) = run("dimension", *flags, "--gamma", 0.03).json["results"]
    assert found["k_gamma"] == theory.k_gamma(np.abs(np.linalg.eigvalsh(matrix)) / 300, 0.03) > 3


def test_a_kernel_says_how_the_rows_were_subsampled(run, monkeypatch, labelled):
    monkeypatch.setattr(kernels, "MAX_ROWS", 100)
    ran = run("dimension", labelled, "--label", "kind", "--kernel", "rbf", "--gamma", 0.1)
    assert "100 of the 600 rows, chosen at random" in ran.out
    assert run("dimension", labelled, "--label", "kind", "--degree", 2).refuses("--kernel poly")


def test_python_gives_the_commands_answer_at_any_scale(run, offset):
    frame = pd.read_csv("offset.csv")
    printed = run(*offset, "--target-error", 0.02, "--gamma", 0.5, "--bias", "--json").json
    for factor in (1, 1024):
        rows = frame.drop(columns="y") * factor
        found = theory.sample_complexity(
            rows, frame.y, factor / 2, target_error=0.02, bias=True, trials=4
        )
        assert found.size.value == pytest.approx(printed["learners"][0]["size"]["value"])
    assert len(found.plot(Figure().subplots()).lines[0].get_xdata()) > 4


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        ([0, 1, 2, 0], {}, "positive"),
        ([0, 1, 0], {}, "3 labels"),
        ([0, 1, np.nan, 0], {}, "row 3"),
        ([0, 1, 0, 1], {"target_error": 5}, "between 0 and 1"),
        ([0, 1, 0, 1], {"kernel": "cosine"}, "rbf"),
        ([0, 1, 0, 1], {"learners": ["forest"]}, "svm"),
    ],
)
def test_python_refuses_bad_input(labels, options, words):
    with pytest.raises(theory.InvalidInput, match=words):
        theory.sample_complexity(np.eye(4), labels, **options)


@pytest.fixture
def noisy(folder):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 3))
    labels = (rows[:, 0] > 0) ^ (rng.random(1500) < 0.2)
    np.savetxt("noisy.csv", np.c_[rows, labels], "%.5g", ",", header="a,b,c,y", comments="")
    return ["complexity", "noisy.csv", "--label", "y", "--target-error", 0.05, "--jobs", 1]


def test_a_target_under_the_least_error_is_told_before_any_margin_is_measured(run, noisy):
    ran = run(*noisy, "--trials", 2, "--max-size", 200)
    lines = ran.err.splitlines()
    assert (ran.status, "0.05 looks out of reach" in lines[1]) == (3, True)
    assert sum("needs over 200 examples" in line for line in lines[2:]) >= 4


def test_a_target_within_reach_gets_progress_lines_and_no_such_warning(run, labelled):
    ran = run("complexity", labelled, "--label", "kind", "--target-error", 0.1, *QUICKLY)
    assert (ran.status, "out of reach" in ran.err, "the svm is measured" in ran.err) == (0, 0, 1)


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), theory.Undecided("the time ran out")])
def test_a_run_that_is_stopped_shows_the_margins_so_far(run, noisy, monkeypatch, stop):
    def stopped(*_):
        raise stop

    monkeypatch.setattr("margincheck.theory.learning.trade.sample_complexity", stopped)
    ran = run(*noisy)
    assert (ran.status, ran.out.count("not measured") >= 4) == (3, True)
    assert len(run(*noisy, "--json").json["margin_losses"]) >= 4


def test_seconds_stop_it_from_the_command_and_from_python(run, noisy):
    ran = run(*noisy, "--seconds", 0.001)
    assert (ran.status, "stopped early" in ran.out) == (3, True)
    with pytest.raises(theory.Undecided, match="the time ran out"):
        theory.sample_complexity([[1], [-1]] * 9, [1, 0] * 9, seconds=1e-9)
