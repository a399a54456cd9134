"""Each feature of the language goes through each door, in a true statement and in a false one.

A new feature is a row of FEATURES, and a new door is a test here.
"""

import json
import subprocess
import sys
from dataclasses import dataclass, field

import pytest
import tomli_w

from margincheck.checks import check, conjecture, sharpen


@dataclass(frozen=True)
class Feature:
    """`parts` has the keys of a lemma file. `verdict` is the best that the true statement gets."""

    parts: dict
    true: str
    false: str
    verdict: str = "proved"
    lemmas: dict = field(default_factory=dict)


FEATURES = {
    "order": Feature(
        {"let": ["m, k: natural"], "if": ["k <= m"]}, true="k == O(m)", false="m == O(k)"
    ),
    "law": Feature(
        {"let": ["D: distribution", "x ~ D"]}, true="E(x)^2 <= E(x^2)", false="E(x^2) <= E(x)^2"
    ),
    "exact-tail": Feature(
        {"let": ["t: positive", "g ~ gaussian"]},
        true="P(g >= t) >= exp(-t^2)/4",
        false="P(g >= t) <= exp(-t^2)/2",
        verdict="consistent",
    ),
    "sampled-mean": Feature(
        {"let": ["g ~ gaussian"]},
        true="E(abs(sin(g))) <= 0.9",
        false="E(abs(sin(g))) <= 0.3",
        verdict="consistent",
    ),
    "recurrence": Feature(
        {"let": ["n: natural", "a(0) = 1", "a(t) = a(t - 1) + 2"]},
        true="a(n) >= 2*n",
        false="a(n) <= 7",
    ),
    "steps": Feature(
        {"let": ["x, y: real"], "if": ["x > 1", "y > x"], "steps": ["y > 1", "y^2 > y"]},
        true="y^2 > x",
        false="y^2 > 2*x",
    ),
    "using": Feature(
        {
            "over": "points",
            "let": ["y: signs(m)"],
            "if": ["det(G) != 0"],
            "using": ["form-is-largest(y = y)"],
        },
        true="hardest_form + 1 > y @ inv(G) @ y",
        false="hardest_form > y @ inv(G) @ y",
    ),
    "cited": Feature(
        {"let": ["y: positive"], "using": ["sine(x = 2*y)"]},
        true="sin(2*y) <= 3*y",
        false="sin(2*y) <= y",
        lemmas={"sine": {"let": "x: positive", "then": "sin(x) <= x", "cited": "a textbook"}},
    ),
    "some": Feature(
        {
            "over": "points",
            "let": ["y: signs(m)", "w: some vector(d)"],
            "using": ["margin-is-reached(y = y, w = w)"],
            "steps": ["sum(y[i]*(X[i] @ w) for i in 1..m) >= m*margin"],
        },
        true="m*margin <= norm(X.T @ y)",
        false="2*m*margin <= norm(X.T @ y)",
    ),
    "constant": Feature(
        {"let": ["x, y: real"], "constants": {"c": 2}},
        true="c*x*y <= x^2 + y^2",
        false="c*x*y <= x^2",
    ),
    "several": Feature(
        {"let": ["A: psd(2)[T]", "B = stack(A[1], [1, 2])[2..3]"]},
        true="sum(trace(A[t]) for t in 1..T) >= B[1, 2]",
        false="sum(trace(A[t]) for t in 1..T) >= B[2, 2]",
        verdict="held",
    ),
    "product": Feature(
        {"let": ["D: product(2)", "x ~ D"]},
        true="E(x[1]*x[2]) == E(x[1])*E(x[2])",
        false="E(x[1]*x[1]) == E(x[1])*E(x[1])",
        verdict="held",
    ),
    "written-law": Feature(
        {"let": ["a: real", "D = law([a, 1], [1/3, 2/3])", "x ~ D", "y ~ chi2(2)"]},
        true="Var(x) >= 0",
        false="Var(x) <= P(y > 1)",
        verdict="held",
    ),
    "system": Feature(
        {"let": ["n: natural", "a(0) = 1", "b(0) = 0", "a(t) = 1 + b(t - 1)", "b(t) = a(t)"]},
        true="b(n) == n",
        false="a(n) <= 7",
        verdict="held",
    ),
    "sup": Feature(
        {"let": ["v: vector(n)"], "if": ["n <= 4"]},
        true="sup(w @ v for w in vector(n) if norm(w) <= 1) == norm(v)",
        false="sup(w @ v for w in vector(n) if norm(w) <= 1) <= norm(v, oo)",
    ),
    "for-all": Feature(
        {"let": ["D: distribution", "x ~ D", "B: positive"], "if": ["subgaussian(x, B)"]},
        true="Var(x) <= B^2",
        false="P(x >= B) <= 1/3",
    ),
    "some-constant": Feature(
        {"let": ["c: some positive", "x: positive"], "if": ["x >= 1"]},
        true="3*x + 1 <= c*x",
        false="x^2 <= c*x",
    ),
    "class": Feature(
        {"let": ["F: signs(m)[N]"]},
        true="2^vc_dimension(F) <= packing_number(F, 1)",
        false="covering_number(F, 1) <= 2^vc_dimension(F)",
        verdict="held",
    ),
    "learning": Feature(
        {"let": ["D: distribution(d)", "g: positive"]},
        true="sample_complexity(D, g, 1/4, 1/4) <= sample_complexity(D, g, 1/4, 1/8)",
        false="sample_complexity(D, g, 1/4) <= 1 + least_margin_loss(D, g)",
        verdict="held",
    ),
    "function": Feature(
        {"let": ["f: function", "a, b: real"], "if": ["convex(f)"]},
        true="f(b) >= f(a) + grad(f, a)*(b - a)",
        false="f(b) >= f(a) + grad(f, b)*(b - a)",
        verdict="held",
    ),
    "points": Feature({"over": "points"}, true="margin^2 <= radius2", false="radius2 <= margin^2"),
    "spectra": Feature({"over": "spectra"}, true="k_gamma(gamma) <= d", false="k_gamma(gamma) < d"),
}
FLAGS = {"let": "--let", "if": "--if", "steps": "--step", "using": "--using"}
LONG = "--seconds", 120  # for a search that ends by itself
SHORT = "--seconds", 2  # for one that would use all of its time

each_feature = pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
# Only a file or a program can cite a lemma, so no flag has that feature.
TYPED = {name: feature for name, feature in FEATURES.items() if not feature.lemmas}
each_typed_feature = pytest.mark.parametrize("feature", TYPED.values(), ids=TYPED)


def flags(feature, then):
    """Outside `sharpen`, a constant is typed as an abbreviation."""
    parts = feature.parts
    typed = ["--over", parts["over"]] if "over" in parts else []
    for name, value in parts.get("constants", {}).items():
        typed += ["--let", f"{name} = {value}"]
    for key, flag in FLAGS.items():
        typed += [word for text in parts.get(key, []) for word in (flag, text)]
    return [*typed, "--then", then]


def expected(feature):
    return {"expected": "proved"} if feature.verdict == "proved" else {}


def tables(feature, prefix=""):
    return {
        **feature.lemmas,
        f"{prefix}true": {**feature.parts, "then": feature.true, **expected(feature)},
        f"{prefix}false": {**feature.parts, "then": feature.false},
    }


def claim(feature, then, **details):
    lemmas = [conjecture(id, **parts) for id, parts in feature.lemmas.items()]
    parts = {"given" if key == "if" else key: value for key, value in feature.parts.items()}
    parts["using"] = [*lemmas, *parts.get("using", [])]
    return conjecture("mine", **parts, then=then, **details)


@pytest.mark.sweep("order", "spectra", "some-constant", "function")
@each_typed_feature
def test_try(run, feature):
    true = run("try", *flags(feature, feature.true), *SHORT, "--json")
    assert true.status in (0, 3)
    assert true.json["verdict"] in ("held", feature.verdict, "inconclusive")
    false = run("try", *flags(feature, feature.false), *LONG, "--save", "found.json")
    assert (false.status, false.out.split(":")[0]) == (1, "refuted")
    assert run("replay", "found.json", "--json").json["confirmed"] is True


@pytest.mark.sweep("order", "some-constant")
@each_typed_feature
def test_prove(run, folder, feature):
    if feature.verdict == "proved":
        assert run("prove", *flags(feature, feature.true), *LONG, "--save", "p.json").status == 0
        assert run("replay", "p.json", "--json").json["confirmed"] is True
    else:
        assert run("prove", *flags(feature, feature.true), *SHORT, "--save", "p.json").status == 3
        assert not (folder / "p.json").exists()
    assert run("prove", *flags(feature, feature.false), *LONG, "--save", "found.json").status == 1
    assert run("replay", "found.json", "--json").json["confirmed"] is True


@pytest.mark.sweep("order", "spectra")
@each_feature
def test_sharpen(run, saved, feature):
    saved(tomli_w.dumps(tables(feature)), "lemmas.toml")
    effort = "--profile", "quick", "--steps", 1, "--json"
    true = run("sharpen", "lemmas.toml::true", *effort)
    assert (true.status, true.json["verdict"]) == (0, feature.verdict.replace("proved", "held"))
    assert len(true.json["premises"]) == len(feature.parts.get("if", []))
    existing = [line for line in feature.parts.get("let", []) if "some positive" in line]
    assert len(true.json["constants"]) == len(feature.parts.get("constants", existing))
    false = run("sharpen", "lemmas.toml::false", *effort)
    assert (false.status, false.json["verdict"]) == (1, "refuted")


@pytest.mark.sweep("order")
@each_feature
def test_a_lemma_file_its_report_and_its_counterexample(run, saved, folder, feature):
    saved(tomli_w.dumps(tables(feature)), "lemmas.toml")
    ran = run("verify", "lemmas.toml", "--report", "out", "--jobs", 1)
    assert (ran.status, "warning" in ran.err) == (1, False)
    report = json.loads((folder / "out" / "report.json").read_text(encoding="utf-8"))
    verdicts = {each["id"]: each["verdict"] for each in report["claims"]}
    assert (verdicts["true"], verdicts["false"]) == (feature.verdict, "refuted")
    assert run("report", "out/report.json", "again").status == 0
    (found,) = (folder / "counterexamples").iterdir()
    assert run("replay", found, "--json").json["confirmed"] is True


@pytest.mark.slow
def test_pytest(saved):
    every = {id: x for name, row in FEATURES.items() for id, x in tables(row, f"{name}-").items()}
    saved(tomli_w.dumps(every), "lemmas.toml")
    arguments = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest"]
    out = subprocess.run(arguments, capture_output=True, text=True).stdout
    for name in FEATURES:
        assert f"PASSED lemmas.toml::{name}-true" in out
        assert f"{name}-false: refuted (expected" in out
    assert "Traceback" not in out


@each_feature
def test_check_and_sharpen_in_python(feature):
    assert check(claim(feature, feature.true, **expected(feature))).verdict == feature.verdict
    false = claim(feature, feature.false)
    assert check(false).verdict == "refuted"
    assert "refuted" in str(sharpen(false, profile="quick", steps=1))
