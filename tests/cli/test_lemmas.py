"""Lemmas with declarations: on the command line, in saved files, and in TOML."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import sympy

from margincheck.checks import check
from margincheck.checks.stored import lemma_files

EXAMPLES = Path(__file__).parents[2] / "examples" / "lemmas.toml"
SQUARES = ["--let", "A, B: psd(n)", "--if", "A << B", "--then", "A^2 << B^2"]
FILE = """
[square]
let = "x: real"
then = "x^2 >= 0"
expected = "proved"

[[lemma]]
id = "root"
let = ["x: positive", "r = sqrt(x)"]
if = "x < c"
then = "r <= x"
constants = {c = 0.5}
expected = "refuted"
"""


@pytest.mark.sweep("narrow-dip", "weyl-for-the-second", "elliptical-potential-with-14")
@pytest.mark.parametrize("id", tomllib.loads(EXAMPLES.read_text(encoding="utf-8")))
def test_each_example_gets_its_verdict(id):
    assert check(lemma_files.read(EXAMPLES)[id])


def test_a_matrix_counterexample_stands_by_an_independent_computation_and_replays(run, folder):
    ran = run("try", *SQUARES, "--seconds", 60, "--save", "c.json", "--json")
    found = ran.json["counterexample"]
    a, b = (sympy.Matrix(found[name]).applyfunc(sympy.Rational) for name in "AB")
    assert (ran.status, found["n"]) == (1, "2")
    assert [x.is_positive_semidefinite for x in (a, b - a, b**2 - a**2)] == [True, True, False]
    assert run("replay", "c.json").status == 0
    stored = json.loads((folder / "c.json").read_text())
    for change in ({"n": "3"}, {"A": [["-1", "0"], ["0", "0"]]}, {"B": found["A"]}):
        (folder / "c.json").write_text(json.dumps({**stored, "counterexample": found | change}))
        assert run("replay", "c.json").status == 1


def test_the_command_gives_the_pair_that_the_readme_names(run):
    """The processor's rounding decides which coordinate comes first."""
    found = run("try", *SQUARES, "--json").json["counterexample"]
    assert (found["A"], found["B"]) in [
        ([["0", "0"], ["0", "1"]], [["1", "1"], ["1", "2"]]),
        ([["1", "0"], ["0", "0"]], [["2", "1"], ["1", "1"]]),
    ]


def test_the_json_has_each_declared_name_even_if_it_is_unused(run):
    ran = run("try", "--let", "j: integer", "--let", "v: weights(n)", "--then", "j > -3", "--json")
    assert ran.json["counterexample"] == {"j": "-3", "n": "1", "v": ["1"]}


@pytest.mark.sweep(
    "arguments0-0-arithmetic alone",
    "arguments2-1-n = 1000000000000",
    "arguments3-0-arithmetic alone",
)
@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--let", "a, b: real", "--then", "a^2 + b^2 >= 2*a*b"], 0, "arithmetic alone"),
        (["--let", "x: real", "--then", "sum(x^i for i in 0..2) >= 3/4"], 0, "arithmetic alone"),
        (["--let", "n: natural", "--then", "n != 10^12"], 1, "n = 1000000000000"),
        (["--let", "n: natural", "--then", "n^2 >= n"], 0, "arithmetic alone"),
        (["--let", "x: positive", "--then", "log(x) < x"], 0, "the tangent"),
        (["--let", "x: positive", "--then", "erf(x) > 0", "--seconds", 4], 3, "no method"),
        (["--let", "A: psd(n)", "--then", "det(A + I(n)) >= 1"], 3, "minkowski-determinant"),
        (
            ["--let", "A: psd(n)", "--then", "erf(trace(A) + 1) > 1/2", "--seconds", 8],
            3,
            "no method",
        ),
        (["--let", "A: psd(n)", "--then", "trace(A) >= 0"], 0, "given spectral-theorem"),
        (
            ["--over", "spectra", "--then", "sum(min(1, eigenvalue(i)) for i in 1..d) <= trace"],
            0,
            "tail-",
        ),
    ],
)
def test_prove(run, arguments, status, words):
    ran = run("prove", *arguments, "--save", "saved.json")
    assert (ran.status, words in ran.out) == (status, True)
    assert status == 3 or run("replay", "saved.json").status == 0


def test_sharpen_reaches_a_constant_inside_an_abbreviation(run):
    lemma = ["--let", "x: positive", "--let", "bound = c*x", "--then", "log(x) <= bound"]
    ran = run("sharpen", *lemma, "--constant", "c=1", "--profile", "quick", "--json")
    ends = [sympy.Rational(ran.json["constants"][0][end]) for end in ("refuted_at", "held_at")]
    assert 0.99 < ends[0] * sympy.E < 1 < ends[1] * sympy.E < 1.01


@pytest.mark.parametrize("encoded", [FILE.encode(), FILE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_verify_reads_a_file_of_lemmas(run, saved, encoded):
    ran = run("verify", saved(encoded, "mine.toml"), "--jobs", 1, "--json")
    verdicts = {claim["id"]: claim["verdict"] for claim in ran.json["claims"]}
    assert (ran.status, verdicts) == (0, {"square": "proved", "root": "refuted"})
    assert "if x < 1/2" in run("show", "mine.toml::root").out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FILE.replace("if =", "given ="), ["root", "'given'"]),
        (FILE.replace('then = "x^2 >= 0"', ""), ["square", "no conclusion"]),
        (FILE.replace('"x^2 >= 0"', "true"), ["square", "text"]),
        (FILE.replace("x^2", "y^2"), ["square", "unknown name y"]),
        (FILE.replace('"root"', '"square"'), ["two claims"]),
        (FILE.replace('"x: real"', "x: real"), ["not TOML", "line 3"]),
        (FILE.encode("utf-16"), ["UTF-8"]),
        ("", ["no conclusion"]),
    ],
)
def test_a_faulty_file_is_refused_whole(run, saved, content, words):
    assert run("verify", saved(content, "mine.toml")).refuses(*words)


def test_pytest_runs_a_file_of_lemmas(folder, saved):
    saved(FILE + '[wrong]\nlet = "x: real"\nthen = "x > 0"', "lemmas.toml")
    saved('[tool]\nname = "another program\'s"', "claims.toml")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "1 failed, 2 passed" in done.stdout
    assert "lemmas.toml::wrong" in done.stdout


def table(name, then="x^2 >= 0", more=""):
    return f'[{name}]\nlet = "x: real"\nthen = "{then}"\n{more}\n'


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["lemma3.1", "lemma4.1"], ["lemma3.1", "lemma4.1"]),
        (["lemma3", "lemma3.1", "part.theorem.2.1b"], ["lemma3", "lemma3.1", "theorem.2.1b"]),
        (["upper.a", "lower.a", "lower.weyl"], ["upper.a", "lower.a", "weyl"]),
    ],
)
def test_a_numbered_lemma_keeps_its_number(run, saved, names, ids):
    name = saved("".join(map(table, names)), "mine.toml")
    assert [claim["id"] for claim in run("list", name, "--json").json["claims"]] == ids
    assert run("show", f"mine.toml::{ids[0]}").status == 0


TYPOS = (
    table("one", "y > 0", 'if = "z > 0"') + table("good") + table("two", more="iff = 1\nsay = 1")
)


def test_every_typo_is_named_at_once(run, saved):
    ran = run("verify", saved(TYPOS, "a.toml"), saved(table("three", "x >"), "b.toml"))
    wanted = ["one: unknown name y", "one: unknown name z", "two: 'iff'", "two: 'say'", "three"]
    assert (ran.status, [words for words in wanted if words not in ran.err]) == (2, [])


def test_under_pytest_each_faulty_lemma_fails_alone(saved):
    saved(TYPOS, "lemmas.toml")
    saved("then = ", "broken_lemmas.toml")
    saved("def test_other(): assert True", "test_other.py")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "3 failed, 2 passed" in done.stdout
    assert all(x in done.stdout for x in ("lemmas.toml::one", "lemmas.toml::two", "not TOML"))
