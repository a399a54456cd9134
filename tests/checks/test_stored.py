"""Files that a release wrote must open in every later one. These are never rewritten."""

import json
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/[cp]*.json")), ids=lambda path: path.stem)
def test_counterexamples_certificates_and_proofs_replay(run, path):
    ran = run("replay", path, "--json")
    assert (ran.status, ran.json["confirmed"]) == (0, True)


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/report.json")), ids=lambda path: path.parent.name
)
def test_a_report_is_drawn_whole(run, folder, path):
    assert run("report", path, "out").status == 0
    page = (folder / "out" / "report.md").read_text(encoding="utf-8")
    assert all(
        words in page for words in ["Counterexample", "Closest case", "Measured", "refuted at"]
    )


@pytest.mark.parametrize("names_groups", [True, False], ids=["0.3.0", "0.1.0"])
def test_a_report_with_the_former_selftests_is_drawn_whole(run, root, saved, folder, names_groups):
    report = json.loads((root / "tests" / "released" / "report-with-selftests.json").read_bytes())
    if not names_groups:
        for claim in report["claims"]:
            del claim["group"]
            claim.pop("over_points", None)
    assert run("report", saved(json.dumps(report), "report.json"), "out").status == 0
    page = (folder / "out" / "report.md").read_text(encoding="utf-8")
    start, rest = page.split("\n## Self-tests\n")
    assert "intervals-agree: held" in rest
    assert "intervals-cover: consistent" in rest
    assert "k-spike-example: proved" in start
    assert "intervals-" not in start.split("\n## ")[1]  # the map is of the paper and one's own
