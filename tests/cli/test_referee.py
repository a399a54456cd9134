"""`margincheck referee`, on small papers."""

import json
import os
import re
import time
from fractions import Fraction
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from margincheck.checks import referee
from margincheck.checks.forking import CAN_FORK
from margincheck.checks.running import readings, refereeing
from margincheck.theory.errors import InvalidInput

TRUE = r"Let $x > 0$. Then $x + \frac{1}{x} \ge 2$."
FALSE = r"Let $x > 0$. Then $x^2 \ge x$."
DOUBTED = r"Let $x > 0$ be a frobnicated number. Then $x^3 \ge x$."
UNREAD = "Every good sheaf is flasque."


def lemma(text, label=None, proof=None):
    """It takes three lines, and a proof begins on the next."""
    heading = rf"\begin{{lemma}}\label{{{label}}}" if label else r"\begin{lemma}"
    lines = [heading, text, r"\end{lemma}"]
    if proof:
        lines += [r"\begin{proof}", proof, r"\end{proof}"]
    return "\n".join(lines) + "\n"


def chain(*rows):
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


SLIP_IN_A_PROOF = chain(r"x + \frac{1}{x} &= 2 + \frac{(x-1)^2}{x}", r"&\ge 3")
MIXED = "".join(
    [
        lemma(TRUE, "lem:true", SLIP_IN_A_PROOF),
        lemma(UNREAD),
        lemma(DOUBTED, "lem:doubted"),
        lemma(FALSE, "lem:false"),
    ]
)


@pytest.fixture
def refereed(run, saved):
    def call(text, *flags):
        return run("referee", saved(text, "paper.tex"), "--jobs", 1, *flags)

    return call


def verdicts(ran):
    return [result["verdict"] for result in ran.json["results"]]


def test_the_json_has_each_result_and_each_line_of_a_proof(refereed):
    ran = refereed(MIXED, "--json")
    true, unread, doubted, false = ran.json["results"]
    assert (ran.status, verdicts(ran)) == (1, ["held", None, "inconclusive", "refuted"])
    assert (true["label"], true["kind"]) == ("lem:true", "lemma")
    assert (true["file"], true["line"]) == ("paper.tex", 1)
    assert [(x["line"], x["verdict"]) for x in true["steps"]] == [(6, "held"), (7, "refuted")]
    assert (unread["label"], unread["statement"], bool(unread["unread"])) == (None, None, True)
    assert "frobnicated" in " ".join(doubted["unread"])
    assert (doubted["counterexample"], true["counterexample"]) == (None, None)
    assert 0 < Fraction(doubted["suspect"]["case"]["x"]) < 1
    assert 0 < Fraction(false["counterexample"]["x"]) < 1
    assert ran.json["counts"]["results"]["not read"] == 1


def test_the_text_leads_with_what_failed_at_places_that_can_be_opened(run, folder):
    (folder / "my").mkdir()
    (folder / "my" / "main.tex").write_text("\\input{body}\n\\input{lost}\n")
    (folder / "my" / "body.tex").write_text(MIXED)
    ran = run("referee", "my/main.tex", "--jobs", 2)
    starts = [line for line in ran.out.splitlines() if line.startswith("my")]
    assert [line.split(": ")[:2] for line in starts[:5]] == [
        [f"my{os.sep}body.tex:17", "refuted"],
        [f"my{os.sep}body.tex:7", "refuted"],
        [f"my{os.sep}body.tex:14", "suspect case"],
        [f"my{os.sep}main.tex:2", "problem"],
        [f"my{os.sep}body.tex:1", "lemma lem:true"],
    ]
    assert (ran.status, ran.out.startswith(starts[0])) == (1, True)
    assert r"printed: x^2 \ge x" in ran.out
    assert "4 results: 1 held, 1 refuted, 1 inconclusive, 1 not read" in ran.out


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (lemma(UNREAD) + lemma(DOUBTED), 0),
        (lemma(TRUE, proof=SLIP_IN_A_PROOF), 1),
        (lemma(UNREAD) + "\\input{lost}\n", 2),
        (lemma(UNREAD) + r"\begin{proof}[Proof of Theorem 9] \[ 1 < 2 \] \end{proof}", 0),
    ],
    ids=["nothing-refuted", "a-line", "lost-text", "a-stray-proof"],
)
def test_the_exit_status(refereed, text, status):
    ran = refereed(text)
    assert (ran.status, "lemma-1" in ran.out) == (status, True)


def test_a_paper_without_results_says_so_and_a_missing_one_is_refused(refereed, run, folder):
    ran = refereed("Only prose.\n", "--report", "out", "--draft", "d.toml")
    assert (ran.status, "has no results" in ran.out) == (0, True)
    assert not (folder / "d.toml").exists()
    assert run("referee", "missing.tex").refuses("missing.tex")


def test_identical_statements_are_judged_once(refereed):
    ran = refereed(lemma(FALSE) * 3, "--json")
    assert (verdicts(ran), "[1/1]" in ran.err) == (["refuted"] * 3, True)
    assert [result["parts"][0]["line"] for result in ran.json["results"]] == [2, 5, 8]


def test_a_line_with_no_time_left_says_so(refereed):
    ran = refereed(lemma(FALSE, proof=SLIP_IN_A_PROOF), "--json", "--seconds", 1e-6)
    last = ran.json["results"][0]["steps"][-1]
    assert (last["verdict"], "no time was left" in last["note"]) == ("inconclusive", True)


def raising(error):
    def fault():
        raise error

    return fault


@pytest.mark.parametrize(
    ("fault", "words", "status"),
    [
        (raising(ZeroDivisionError("planted")), "crashed with ZeroDivisionError", 4),
        (raising(InvalidInput("planted")), "planted", 0),
        (lambda: os._exit(1), "ended without an answer", 4),
        (lambda: time.sleep(600), "still running", 0),
    ],
    ids=["crash", "refusal", "death", "overrun"],
)
@pytest.mark.skipif(not CAN_FORK, reason="only a fork inherits the planted fault")
def test_a_fault_costs_only_its_own_item(refereed, monkeypatch, fault, words, status):
    judge = readings.judge

    def faulty(claim, *arguments):
        return judge(claim, *arguments) if claim.unread else fault()

    monkeypatch.setattr(readings, "judge", faulty)
    monkeypatch.setattr(refereeing, "GRACE_SECONDS", 2)
    ran = refereed(lemma(FALSE) + lemma(DOUBTED), "--json", "--seconds", 2)
    spoilt, other = ran.json["results"]
    assert (ran.status, spoilt["verdict"]) == (status, "inconclusive")
    assert words in spoilt["parts"][0]["note"]
    assert other["suspect"]


def test_ctrl_c_keeps_what_was_found(saved, monkeypatch):
    close = refereeing.Refereeing._close

    def close_and_interrupt(*arguments):
        close(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(refereeing.Refereeing, "_close", close_and_interrupt)
    first, second = referee(saved(lemma(FALSE) + lemma(TRUE), "paper.tex"), jobs=1).results
    assert (first.verdict, second.verdict) == ("refuted", "inconclusive")
    assert "interrupted" in second.parts[0].note


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.attributes = set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.attributes |= {f"{name}={value}" for name, value in attributes}


def test_the_report_leads_with_failures_and_is_drawn_again_from_its_json(refereed, run, folder):
    refereed(MIXED, "--report", "out")
    page = (folder / "out" / "report.html").read_text()
    assert page.index("What failed") < page.index("Suspect cases") < page.index("The results")
    assert {"math", "mfrac"} <= Tags(page).names
    assert UNREAD in page
    assert run("report", "out/report.json", "again").status == 0
    for name in ("report.html", "report.md"):
        assert (folder / "again" / name).read_text() == (folder / "out" / name).read_text()
    stored = json.loads((folder / "out" / "report.json").read_text())
    del stored["results"][0]["parts"]
    (folder / "damaged.json").write_text(json.dumps(stored))
    assert run("report", "damaged.json", "again").refuses("damaged")


def test_a_papers_text_stays_text(refereed, saved, folder):
    markup = "<script>alert(1)</script> <img src=x onerror=y> ![a](b) ``` | \x1b[2J \u202e"
    file = "<img src=x>*a*\u202e"
    body = rf"""\newcommand{{\bad}}{{\text{{{markup}}}}}
\begin{{lemma}}[{{{markup}}}]\label{{{markup}}} {FALSE} \end{{lemma}}
\begin{{lemma}} {FALSE} \end{{lemma}}
\begin{{lemma}} {markup} $x \le \bad \href{{javascript:y}}{{z}}$ $\text{{&#x202e;}}$
```
<script>alert(2)</script>
\end{{lemma}}
\input{{lost{markup}}}
"""
    saved(body, f"{file}.tex")
    ran = refereed(rf"\input{{{file}}}", "--report", "out")
    page, markdown = ((folder / "out" / f"report.{end}").read_text() for end in ("html", "md"))
    assert (ran.status, "<script>" in ran.out, "&lt;script&gt;" in page) == (1, True, True)
    for text in (ran.out, ran.err, page, markdown):
        assert not re.search("[\x1b\u202e]", text)
    for html in (page, MarkdownIt().enable("table").render(markdown)):
        tags = Tags(html)
        assert tags.names.isdisjoint({"script", "img", "em"})
        assert not [each for each in tags.attributes if "javascript" in each]


@pytest.mark.parametrize("options", [{"seconds": 0}, {"seconds": None}, {"jobs": 0}, {"seed": -1}])
def test_python_refuses_faulty_settings(saved, options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        referee(saved(lemma(TRUE), "paper.tex"), **options)
