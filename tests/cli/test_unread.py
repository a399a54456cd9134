"""Words that were not read turn a counterexample into a suspect case, through every door."""

import json
import pickle
import tomllib

import pytest

from margincheck.checks import check, conjecture, sharpen
from margincheck.checks.running.jobs import Cause, Stopped
from margincheck.checks.running.runner import result_of
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.verdicts.judging import judge
from margincheck.theory.errors import InvalidInput

WORDS = "under Assumption 2"
FALSE = '[square]\nlet = "x: real"\nthen = "x^2 >= x"\n'
DOUBTED = f'{FALSE}unread = "{WORDS}"\n'


def is_suspect(result):
    assert (result.verdict, result.is_doubted) == ("inconclusive", True)
    assert (result.counterexample, result.failure, result.largest_violation) == (None, None, None)
    assert f"Not read: {WORDS}" in str(result)
    return result.suspect is not None


@pytest.mark.parametrize(
    ("let", "then"),
    [
        (["x: real"], "x^2 >= x"),
        (["n: natural"], "n^2 == O(n)"),
        (["c: some positive", "x: positive"], "x^2 <= c*x"),
        (["x ~ gaussian(3)"], "E(max(x)) <= 0.1"),
    ],
    ids=["case", "family", "constant", "chance"],
)
def test_whatever_would_refute_it_is_a_suspect_case(let, then):
    assert check(conjecture("whole", let=let, then=then)).verdict == "refuted"
    assert is_suspect(check(conjecture("part", let=let, then=then, unread=[WORDS])))


def test_a_step_is_not_refuted_either():
    claim = conjecture("c", let="x: real", steps=["x^2 >= x"], then="x^2 + 1 > 0", unread=WORDS)
    result = check(claim)
    assert is_suspect(result)
    assert (result.steps[0].verdict, result.steps[0].counterexample) == ("inconclusive", None)


def test_nor_is_the_draft_of_a_job_that_was_stopped():
    claim, drafts = conjecture("c", let="x: real", then="x^2 >= x", unread=WORDS), []
    judge(claim, QUICK, 0, keep=drafts.append)
    assert is_suspect(result_of(claim, Stopped(Cause.OVERRAN, drafts[-1])))


def test_a_pass_stands_and_shows_the_words_but_is_not_sharpened():
    claim = conjecture("c", let="x: real", given=["x > 2"], then="x^2 >= x", unread=WORDS)
    found = sharpen(pickle.loads(pickle.dumps(claim)), profile="quick")
    assert (found.result.verdict, found.premises) == ("held", ())
    assert "not read" in found.unfinished
    assert WORDS in str(found.result)


@pytest.mark.parametrize("unread", [[1], [""], None])
def test_only_words_are_taken(unread):
    with pytest.raises(InvalidInput, match="`unread` takes words"):
        conjecture("c", let="x: real", then="x > 0", unread=unread)


def test_verify_saves_nothing_and_its_report_has_the_words(run, saved, folder):
    ran = run("verify", saved(DOUBTED, "l.toml"), "--jobs", 1, "--report", "out")
    assert (ran.status, "Suspect case" in ran.out, WORDS in ran.out) == (3, True, True)
    assert not (folder / "counterexamples").exists()
    assert WORDS in (folder / "out" / "report.html").read_text()
    assert run("sharpen", "l.toml::square").status == 3


def test_a_counterexample_that_was_saved_earlier_is_only_a_suspect(run, saved, folder):
    assert run("verify", saved(FALSE, "whole.toml"), "--jobs", 1).status == 1
    (file,) = (folder / "counterexamples").iterdir()
    (found,) = run("verify", saved(DOUBTED, "l.toml"), "--jobs", 1, "--json").json["claims"]
    assert (found["verdict"], found["unread"]) == ("inconclusive", [WORDS])
    ran = run("replay", file, "--claims", "l.toml")
    assert (ran.status, "suspect case" in ran.out, WORDS in ran.out) == (3, True, True)
    stored = json.loads(file.read_text())
    stored["claim"]["unread"] = [WORDS]
    assert run("replay", saved(json.dumps(stored), "edited.json")).status == 3


def test_show_keeps_the_words(run, saved):
    target = f"{saved(DOUBTED, 'l.toml')}::square"
    assert WORDS in run("show", target).out
    assert tomllib.loads(run("show", target, "--toml").out)["square"]["unread"] == [WORDS]


def test_a_lemma_that_is_cited_is_not_assumed_without_its_words():
    typed = {"let": "x: positive", "then": "erf(x) > 0"}
    lemma = conjecture("lemma", **typed, cited="a book", unread=WORDS)
    result = check(conjecture("user", **typed, using=[lemma], expected="proved"))
    assert (result.proof, "words that were not read" in result.note) == (None, True)
