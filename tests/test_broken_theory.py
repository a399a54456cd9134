"""The theory is broken on purpose, in a copy of the package, and `verify` must exit 1."""

import os
import shutil

import pytest

BREAKAGES = {
    "< for ≤ in kγ": (
        "dimension/symbolic.py",
        "tail_at(k) <= gamma2 * k",
        "tail_at(k) < gamma2 * k",
        "k-spike-example",
    ),
    "centring the data": (
        "dimension/symbolic.py",
        "    total = sum(weights)\n",
        "    total = sum(weights)\n"
        "    means = [rational.dot(weights, c) / total for c in rational.transpose(points)]\n"
        "    points = tuple(tuple(x - m for x, m in zip(p, means)) for p in points)\n",
        "second-moment-agrees",
    ),
    "λmin ≥ γ² in the lemma": (
        "shattering/symbolic.py",
        "threshold = len(points) * gamma2",
        "threshold = gamma2",
        "eigenvalue-lemma-agrees",
    ),
    "only the all-ones labelling": (
        "shattering/convex.py",
        "    return labellings(len(points))",
        "    return [(1,) * len(points)]",
        "gram-criterion",
    ),
    "a float tail with no error bound": (
        "dimension/numeric.py",
        "values * (unit + (len(spectrum) + 1) * UNIT)",
        "values * unit",
        "spectrum-tails-agree",
    ),
    "a point on the margin is no loss in floats": (
        "learning/numeric.py",
        "(points @ predictor) <= gamma",
        "(points @ predictor) < gamma",
        "losses-agree",
    ),
    "a point on the margin is no loss": (
        "learning/symbolic.py",
        "dot(predictor, x) <= gamma",
        "dot(predictor, x) < gamma",
        "losses-agree",
    ),
}


@pytest.mark.sweep("< for \\u2264 in k\\u03b3")
@pytest.mark.parametrize(("file", "old", "new", "id"), BREAKAGES.values(), ids=list(BREAKAGES))
def test_verify_catches_it(root, folder, spawn, file, old, new, id):
    package = folder / "broken" / "margincheck"
    for part in ("theory", "checks", "cli"):
        shutil.copytree(root / part, package / part)
    (package / "__init__.py").touch()
    source = (package / "theory" / file).read_text(encoding="utf-8")
    assert source.count(old) == 1
    (package / "theory" / file).write_text(source.replace(old, new), encoding="utf-8")

    ran = spawn("verify", id, "--json", env={**os.environ, "PYTHONPATH": str(package.parent)})

    assert (ran.status, ran.json["claims"][0]["verdict"]) == (1, "refuted")
