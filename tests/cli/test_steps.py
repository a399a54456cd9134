"""Proofs in steps, with lemmas that are used or cited."""

import pytest

from margincheck.checks import check, conjecture

ROOTS = ["--let", "a, b: positive", "--then", "log(a) + log(b) <= a + b - 2", "--seconds", 120]


def verdicts(ran):
    return {claim["id"]: claim for claim in ran.json["claims"]}


@pytest.mark.slow
def test_the_perceptrons_bound_is_proved_and_a_planted_step_is_named(run, root, saved):
    text = (root / "examples" / "perceptron.toml").read_text(encoding="utf-8")
    wrong = text.replace("[mistake-bound]", "[planted]").replace("<= M*R^2", "<= R^2")
    ran = run("verify", saved(text + wrong, "both.toml"), "--json")
    right, planted = verdicts(ran).values()
    assert (right["verdict"], right["proof"]["facts"]) == ("proved", [])
    assert [each["verdict"] for each in planted["steps"]] == ["proved", "refuted"]
    assert (planted["verdict"], planted["proof"]) == ("inconclusive", None)
    assert planted["note"].startswith("step 2 is refuted")
    assert int(planted["steps"][1]["counterexample"]["M"]) > 1


def test_steps_are_saved_and_replayed(run):
    steps = ["--step", "log(a) <= a - 1", "--step", "log(b) <= b - 1"]
    ran = run("prove", *ROOTS, *steps, "--save", "p.json")
    assert (ran.status, "step 2, proved: log(b) <= b - 1" in ran.out) == (0, True)
    assert run("replay", "p.json").status == 0


@pytest.mark.slow
def test_a_step_that_is_left_open_leaves_the_proof_open():
    steps = ["A^2 << trace(A)*A + expm(A)", "trace(A) >= 0"]
    claim = conjecture("c", let="A: psd(n)", steps=steps, then="trace(A) > -1", expected="proved")
    found = check(claim, max_size=3)
    assert ([each.verdict for each in found.steps], found.proof) == (["held", "proved"], None)
    assert found.note.startswith("step 1 is left open")


def test_a_false_conclusion_shows_which_step_goes_wrong(run):
    ran = run(
        "prove", "--let", "x: real", "--step", "x^2 >= x", "--then", "x^2 + 1/9 >= x", "--json"
    )
    assert (ran.status, ran.json["steps"][0]["verdict"]) == (1, "refuted")


LEMMAS = """
[weyl]
let = "A, B: symmetric(n)"
then = "eig(A + B, n) <= eig(A, 1) + eig(B, n)"
{weyl}

[tangent]
let = "u: positive"
then = "log(u) <= u - 1"

[mine]
let = ["A: symmetric(n)", "t: positive"]
then = "eig(A + A, n) <= eig(A, 1) + eig(A, n) + t - 1 - log(t)"
using = {using}
expected = "proved"
"""


@pytest.mark.sweep('["weyl"]')
@pytest.mark.parametrize("using", ['["weyl"]', '["weyl(A = A, B = A)", "tangent(u = t)"]'])
def test_a_cited_lemma_is_assumed_and_listed(run, saved, using):
    text = LEMMAS.format(weyl='cited = "Weyl, 1912"', using=using)
    proof = verdicts(run("verify", f"{saved(text, 'l.toml')}::mine", "--json"))["mine"]["proof"]
    assert (proof["facts"], proof["assumed"]) == (["weyl"], {"weyl": "Weyl, 1912"})


@pytest.mark.sweep('cited = "nowhere"- - 1-which is refuted')
@pytest.mark.parametrize(
    ("weyl", "slip", "words"),
    [
        ("", "", "which has no proof"),
        ('expected = "refuted"', "", "which is refuted"),
        ('cited = "nowhere"', " - 1", "which is refuted"),
    ],
)
def test_a_lemma_that_does_not_stand_gives_no_proof(run, saved, weyl, slip, words):
    text = LEMMAS.format(weyl=weyl, using='"weyl"').replace('eig(B, n)"', f'eig(B, n){slip}"')
    ran = run("verify", f"{saved(text, 'l.toml')}::mine", "--json", "--seconds", 25)
    mine = verdicts(ran)["mine"]
    assert (mine["proof"], words in mine["note"]) == (None, True)


@pytest.mark.parametrize(
    ("weyl", "using", "words"),
    [
        ("", '"mine"', "rests on mine"),
        ('rests_on = "mine"', '"weyl"', "rests on mine"),
        ("", '"wyel"', "did you mean weyl"),
        ("", '"weyl(C = A)"', "no variable C"),
        ("", '"lower-bound"', "cannot say it"),
    ],
)
def test_a_lemma_that_cannot_be_used_is_refused(run, saved, weyl, using, words):
    assert run("verify", saved(LEMMAS.format(weyl=weyl, using=using), "l.toml")).refuses(words)


def test_a_proved_claim_of_the_catalogue_is_named_and_not_assumed(run):
    then = "k_gamma(gamma/2) == O(k_gamma(gamma))"
    using = "k-margin-change(alpha = 1/2)"
    words = ["--over", "spectra", "--then", then, "--using", using, "--seconds", 120]
    proof = run("prove", *words, "--json", "--save", "p.json").json["proof"]
    assert (proof["facts"], proof["assumed"]) == (["k-margin-change"], {})
    assert "k-margin-change, at alpha = 1/2" in proof["lines"][0]
    assert run("replay", "p.json").status == 0


def test_the_first_line_says_what_stood_in_the_way(run):
    ran = run("prove", "--let", "x: real", "--then", "sin(x) <= 1", "--seconds", 4)
    assert (ran.status, ran.out.startswith("not proved: it is the textbook fact")) == (3, True)
