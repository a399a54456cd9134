"""One function turns evidence into a verdict, and it never says more than the evidence does."""

import json
from dataclasses import replace
from itertools import combinations

import pytest

from margincheck.checks import Proof, Step, Verdict, Witness, catalogue, check, conjecture
from margincheck.checks.model import evidence
from margincheck.checks.model.evidence import Dossier
from margincheck.checks.model.result import PASSES
from margincheck.checks.proving.finder import Finder
from margincheck.checks.verdicts.decision import decide

CASE = Witness({"x": "0"}, -1.0, ())
PROVED, MET = evidence.Proved(Proof((), {})), evidence.Satisfiable()
FAILS, SURVIVED = evidence.Counterexample(CASE), evidence.Survived()
OBJECTIONS = evidence.Objection("its ratio grows"), evidence.Vacuous("no case")
DOUBTS = evidence.Doubt("unconfirmed"), evidence.TooWeak("too few cases")
FALSE_STEP = evidence.StepsTaken([Step("x > 0", Verdict.REFUTED, CASE.case, CASE)])
FALSE_LEMMA = evidence.UnusableLemma("it uses L, which is refuted", may_be_false=True)
OTHERS = (
    evidence.NoProof("no method"),
    evidence.Coverage(cases=99, is_of_chance=True),
    evidence.SavedCases(still_fail=False),
)
PIECES = PROVED, MET, FAILS, SURVIVED, *OBJECTIONS, *DOUBTS, FALSE_STEP, FALSE_LEMMA, *OTHERS


def claim(expected="held"):
    return conjecture("c", let="x: real", then="x^2 >= 0", expected=expected)


@pytest.mark.parametrize("expected", ["held", "proved", "refuted", "consistent"])
def test_no_choice_of_evidence_gives_a_verdict_that_it_does_not_bear(expected):
    own = claim(expected)
    for pieces in (x for count in range(len(PIECES) + 1) for x in combinations(PIECES, count)):
        if PROVED in pieces and FAILS in pieces:
            continue
        result = decide(own, Dossier(pieces))
        has_proof = PROVED in pieces and MET in pieces
        assert (result.verdict == "refuted") == (FAILS in pieces)
        assert has_proof or (result.verdict != "proved" and result.proof is None)
        if result.verdict in PASSES:
            assert not any(each in pieces for each in (*OBJECTIONS, FALSE_STEP))
            is_doubted = any(each in pieces for each in (*DOUBTS, FALSE_LEMMA))
            assert has_proof or (SURVIVED in pieces and not is_doubted)


@pytest.mark.parametrize(
    ("expected", "pieces", "verdict"),
    [
        ("held", [], "inconclusive"),
        ("held", [SURVIVED], "held"),
        ("held", [PROVED, MET], "held"),
        ("proved", [PROVED, MET, *DOUBTS, FALSE_LEMMA], "proved"),
        ("proved", [SURVIVED, evidence.NoProof("no method")], "held"),
        ("proved", [SURVIVED, evidence.NoProof("late", is_cut_short=True)], "inconclusive"),
        ("held", [SURVIVED, evidence.Coverage(is_of_chance=True)], "consistent"),
        ("refuted", [SURVIVED, evidence.Coverage(is_of_chance=True)], "inconclusive"),
        ("refuted", [SURVIVED, evidence.SavedCases(still_fail=False)], "held"),
    ],
)
def test_the_verdict_on_some_evidence(expected, pieces, verdict):
    assert decide(claim(expected), Dossier(pieces)).verdict == verdict


def test_a_counterexample_to_a_proof_blames_a_cited_lemma_or_else_is_an_internal_error():
    cited = evidence.Proved(Proof(("L",), {}, assumed={"L": "a book"}))
    result = decide(claim(), Dossier([cited, MET, FAILS]))
    assert (result.verdict, result.proof, "follows from L" in result.note) == (
        "refuted",
        None,
        True,
    )
    with pytest.raises(AssertionError, match="both refuted and proved"):
        decide(claim(), Dossier([PROVED, FAILS]))


@pytest.mark.parametrize("id", ["eigenvalue-lemma", "k-as-sum"])
def test_a_copy_outside_the_catalogue_gets_the_same_result(id, monkeypatch):
    monkeypatch.delattr(Finder, "proof")
    original = catalogue()[id]
    copy = replace(original, given=original.premises, then=original.conclusion)
    result = check(original)
    assert (copy.group, check(copy)) == ("own", result)
    assert result.cases >= 20


def test_an_id_is_never_used_as_the_path_of_a_shipped_proof():
    long = conjecture("../" + "x" * 300, let="x: real", then="x^2 >= 0", expected="proved")
    assert check(long).verdict == "proved"


def test_replay_rejects_the_proof_of_a_statement_that_no_case_meets(run, folder):
    assert run("prove", "--let", "x: real", "--then", "x^2 >= 0", "--save", "p.json").status == 0
    found = json.loads((folder / "p.json").read_text())
    del found["tree"]
    found["claim"]["given"] = ["x^2 < 0"]
    (folder / "p.json").write_text(json.dumps(found))
    assert run("replay", "p.json").status == 1
