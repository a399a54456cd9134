import json
import os
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from margincheck.cli.main import main

MARKUP = '<script>alert(1)</script> | *b* [l](http://x.invalid) ``` $x$ "&amp;" ]]>'
OWN = f"""
from margincheck.checks import Claim, conjecture, points, quantity
text = {MARKUP!r}
latex = r"\\href{{x}}{{\\text{{<script>}}}}"
size = quantity("size", exact=lambda points: len(points), meaning=text, latex=latex)
says = text + "\\x00\\n# heading"
first = Claim(text, says=says, origin=text, over=points.domain, then=size >= 1)
second = conjecture("wrong " + text, over="points", then="d < 2 or m < 2", rests_on=[text])
third = conjecture("empty", over="spectra", given=["d < 0"], then="d > 0")
"""
IDS = [
    "eigenvalue-lemma",
    "gram-criterion",
    "k-from-spectrum",
    "isotropic-threshold",
    "k-strict-tail",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(OWN, encoding="utf-8")
    arguments = [*IDS, folder / "mine.py", "--report", folder, "--counterexamples", folder / "kept"]
    assert main(["verify", *map(str, arguments), "--jobs", "1"]) == 1
    return folder


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("no chromium on PATH, and CHROMIUM is not set")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


def test_the_json_has_the_papers_order_and_the_findings(report):
    found = json.loads((report / "report.json").read_text())
    claims = {claim["id"]: claim for claim in found["claims"]}
    assert list(claims)[3:6] == ["k-from-spectrum", "gram-criterion", "eigenvalue-lemma"]
    assert claims["eigenvalue-lemma"]["constant_findings"][0]["held_at"] == "1"
    assert (
        claims["eigenvalue-lemma"]["command"]
        == "margincheck verify eigenvalue-lemma --profile quick --seed 0"
    )
    assert (found["schema_version"], claims[MARKUP]["verdict"]) == (1, "held")


def test_junit_passes_only_the_expected(report):
    suite = ElementTree.parse(report / "junit.xml").find("testsuite")
    outcomes = {case.get("name"): case[0].tag for case in suite}
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["8", "1", "1"]
    assert [outcomes[id] for id in (MARKUP, f"wrong {MARKUP}", "empty")] == [
        "system-out",
        "failure",
        "error",
    ]


def test_users_text_stays_text_in_markdown(report):
    tokens = (
        MarkdownIt("commonmark")
        .enable("table")
        .parse((report / "report.md").read_text(encoding="utf-8"))
    )
    inline = [child for token in tokens for child in token.children or []]
    assert MARKUP in [child.content for child in inline if child.type == "text"]
    assert not [
        child for child in inline if child.type == "html_inline" and "script" in child.content
    ]
    assert all(child.attrs["href"].startswith("#") for child in inline if child.type == "link_open")
    assert sum(token.tag == "h1" for token in tokens) == 2
    assert all((report / child.attrs["src"]).exists() for child in inline if child.type == "image")


@pytest.mark.sweep("1200")
@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_works_offline_at_any_width(report, browser, width):
    page = browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((report / "report.html").as_uri())
    lemma = page.locator(".results tr", has_text="eigenvalue-lemma")
    assert "journal: Corollary 17" in lemma.inner_text()
    assert lemma.locator("math").first.is_visible()
    assert not page.locator("#eigenvalue-lemma").is_visible()
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert [url for url in requests[1:] if not url.startswith("data:")] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("script, math [href]").count() == 0
    assert MARKUP in page.locator("article h4").first.inner_text()
    assert page.locator("#eigenvalue-lemma math").first.bounding_box()["width"] > 50
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    targets = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert all(page.locator(f'[id="{target[1:]}"]').count() == 1 for target in set(targets))
    assert page.pdf().startswith(b"%PDF")


def test_a_stored_report_gives_the_same_pages(report, run, folder):
    assert run("report", report / "report.json", "again").status == 0
    for name in ("report.html", "report.md", "junit.xml"):
        assert (folder / "again" / name).read_bytes() == (report / name).read_bytes()


def test_junit_has_times(report):
    nodes = ElementTree.parse(report / "junit.xml").iter()
    assert all(float(node.get("time")) >= 0 for node in nodes if node.tag.startswith("test"))


def test_a_report_that_lacks_a_key_is_drawn_or_refused(report, run, saved, monkeypatch):
    monkeypatch.setattr("margincheck.cli.report.story.figures_of", lambda results: [])
    whole = json.loads((report / "report.json").read_text())
    claim = next(claim for claim in whole["claims"] if claim["id"] == "eigenvalue-lemma")
    statuses = set()
    for part in (whole, claim, claim["origin"], claim["latex"], claim["constant_findings"][0]):
        for key in list(part):
            value = part.pop(key)
            statuses.add(run("report", saved(json.dumps(whole), "r.json"), "out").status)
            part[key] = value
    assert statuses == {0, 2}


def test_a_pass_on_a_continuous_law_is_as_expected_in_the_report_too(run, saved, folder):
    lemma = '[tail]\nlet = ["g ~ gaussian", "t: positive"]\nthen = "P(g >= t) <= 1/2"\n'
    assert run("verify", saved(lemma, "lemmas.toml"), "--report", "out").status == 0
    assert "1 consistent: **all as expected**" in (folder / "out/report.md").read_text("utf-8")
    assert "<failure" not in (folder / "out/junit.xml").read_text("utf-8")
