"""Files that a release wrote must open in every later one. These are never rewritten."""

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
