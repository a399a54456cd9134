"""A report is written whatever its claims are, and whatever goes wrong in its extras."""

import json
from pathlib import Path

import pytest

EXAMPLES = sorted(
    x for x in (Path(__file__).parents[2] / "examples").iterdir() if x.suffix in (".toml", ".py")
)
PAGES = {"report.json", "report.html", "report.md", "junit.xml"}
CLAIMS = """
[rate]
let = "m, k: natural"
if = "k <= m"
then = "sqrt(k/m) + k/m == O(sqrt(k/m))"

[named-like-the-prelude]
let = ["points: matrix(m, 2)", "gamma: vector(2)"]
then = "norm(points @ gamma) <= 1"

[only-named-points]
let = "points: matrix(m, 2)"
then = "norm(points) <= 1"
"""
CITED = """
[sine]
let = "x: real"
then = "sin(x)^3 <= 1"
cited = "Euler, 1748"

[mine]
let = "y: real"
then = "sin(y)^3 + sin(2*y)^3 <= 2"
using = ["sine(x = y)", "sine(x = 2*y)"]
expected = "proved"
"""
# Only without its premise does the search reach a case on which the claim's own code exits.
FRAGILE = """
import sys
from margincheck.checks import Claim, quantity, spectra

def exact(spectrum):
    return len(spectrum) if len(spectrum) > 1 else sys.exit("too short")

size = quantity("size", exact=exact, numeric=lambda spectrum: spectrum.shape[-1])
claim = Claim("fragile", over=spectra.domain, given=[spectra.d >= 2], then=size >= 1)
"""


def written(folder):
    return {path.name for path in (folder / "out").iterdir() if path.is_file()}


def test_an_order_is_sharpened_and_a_figure_does_not_go_by_a_name(run, saved, folder):
    ran = run("verify", saved(CLAIMS, "c.toml"), "--report", "out", "--jobs", 1)
    assert (ran.status, "warning" in ran.err, written(folder)) == (1, False, PAGES)
    rate = json.loads((folder / "out" / "report.json").read_text())["claims"][0]
    assert [each["needed"] for each in rate["premise_findings"]] == [True]
    assert not (folder / "out" / "figures" / "counterexamples.svg").exists()


@pytest.mark.sweep("claims.py", "distribution_lemmas.toml")
@pytest.mark.parametrize("name", [x.name for x in EXAMPLES if x.name != "orders.toml"])
def test_each_example_runs_with_a_report(run, root, folder, name):
    ran = run("verify", root / "examples" / name, "--report", "out", "--seconds", 0.05, "--jobs", 1)
    assert (ran.status in (0, 1, 3), "warning" in ran.err, written(folder)) == (True, False, PAGES)


@pytest.mark.slow
def test_the_example_orders_are_sharpened_for_a_report(run, root, folder):
    ran = run("verify", root / "examples" / "orders.toml", "--report", "out", "--jobs", 1)
    assert (ran.status, "warning" in ran.err, written(folder)) == (0, False, PAGES)
    claims = json.loads((folder / "out" / "report.json").read_text())["claims"]
    (claim,) = (each for each in claims if each["id"] == "enough-examples")
    assert claim["premise_findings"][0]["needed"]


def test_a_figure_that_fails_is_a_warning(run, folder, monkeypatch):
    ran = run("verify", "eigenvalue-lemma-converse", "--report", "out", "--jobs", 1)
    assert (ran.status, (folder / "out" / "figures" / "counterexamples.svg").exists()) == (0, True)

    def fail(*arguments, **options):
        raise RuntimeError("no fonts")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    ran = run("report", "out/report.json", "again")
    assert (ran.status, "warning: " in ran.err, "no fonts" in ran.err) == (0, True, True)
    assert "counterexamples.svg" not in (folder / "again" / "report.md").read_text(encoding="utf-8")


def test_a_sharpening_that_fails_is_a_warning(run, saved, folder):
    ran = run("verify", saved(FRAGILE, "c.py"), "--report", "out", "--jobs", 1)
    assert (ran.status, written(folder)) == (0, PAGES)
    assert "warning: fragile was not sharpened" in ran.err


def test_the_map_gives_the_source_of_a_cited_lemma_that_was_not_run(run, saved, folder):
    assert run("verify", saved(CITED, "c.toml") + "::mine", "--report", "out").status == 0
    page = (folder / "out" / "report.md").read_text(encoding="utf-8")
    assert "sine | cited | Source: Euler, 1748 |" in page
    assert "Source: Euler, 1748" in (folder / "out" / "report.html").read_text(encoding="utf-8")
