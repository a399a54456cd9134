"""What the catalogue's proofs rest on, and that each part of them is needed."""

import json
import math
import tomllib
from graphlib import TopologicalSorter

import pytest
import tomli_w

from margincheck.checks import Claim, catalogue, check, conjecture
from margincheck.checks.claims.deductions import DEDUCTIONS, FILES, deduction
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import conjuncts
from margincheck.checks.kernel.checker import Rejected
from margincheck.checks.kernel.library import facts
from margincheck.checks.model.claim import variant
from margincheck.checks.model.evidence import Satisfiable
from margincheck.checks.proving.finder import Finder
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.verdicts import grounds, stored_proofs
from margincheck.checks.verdicts.engines.orders import meeting_the_premises
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved, stored_proof
from margincheck.theory.errors import Undecided

FILE = FILES["paper"]
PAPER = [id for id, claim in catalogue().items() if claim.group == "paper"]
SHIPPED = [path.stem for path in sorted(stored_proofs.FOLDER.glob("*.json"))]
ONCE_ASSUMED = [
    *("gram-criterion", "exact-margins", "offsets-do-not-matter", "independent-iff-shattered"),
    *("k-monotone", "k-distribution-below-set", "shrinking-lowers-eigenvalue"),
    *("harmonic-below-arithmetic", "small-eigenvalues-of-limited-set"),
    "small-eigenvalues-at-set-k",
]


def below(id):
    return {x for base in grounds.of_id(id).rests_on for x in (base, *below(base))}


def test_at_least_34_claims_of_the_paper_are_proved():
    proved = {id for id in PAPER if catalogue()[id].expected == "proved"}
    assert len(proved) >= 34
    assert set(ONCE_ASSUMED) <= proved & set(SHIPPED)


def test_each_other_says_what_is_missing():
    assert [
        id for id in PAPER if catalogue()[id].expected != "proved" and not grounds.of_id(id).missing
    ] == []


@pytest.mark.parametrize("id", SHIPPED)
def test_a_shipped_proof_passes_the_checker_with_no_search(id, monkeypatch):
    monkeypatch.delattr(Finder, "proof")
    claim = DEDUCTIONS[id].claim if id in DEDUCTIONS else catalogue()[id]
    assert stored_proofs.shipped(claim, math.inf).tree


@pytest.mark.slow
def test_verify_does_not_search_for_one(monkeypatch):
    monkeypatch.delattr(Finder, "proof")
    result = check("gram-criterion")
    assert (result.verdict, {step.verdict for step in result.steps}) == ("proved", {"proved"})
    assert result.cases >= 20


def test_a_shipped_proof_that_was_edited_is_not_taken(folder, monkeypatch):
    found = json.loads((stored_proofs.FOLDER / "few-long-directions.json").read_text("utf-8"))
    found["tree"]["steps"][0]["with"]["statement"] = "k > m"
    (folder / "few-long-directions.json").write_text(json.dumps(found))
    monkeypatch.setattr(stored_proofs, "FOLDER", folder)
    assert stored_proofs.shipped(catalogue()["few-long-directions"], math.inf) is None


def test_no_proof_rests_on_itself_or_on_what_is_only_tested():
    TopologicalSorter({id: grounds.of_id(id).rests_on for id in PAPER}).prepare()
    for id in (id for id in PAPER if grounds.of_id(id).standing == "proved"):
        assert {grounds.of_id(x).standing for x in below(id)} <= {
            "proved",
            "textbook",
            "definition",
        }


def test_theorem_4_2_rests_on_theorem_5_3_and_on_rank_and_nullity():
    assert {"gram-criterion", "margin-is-reached", "rank-and-nullity"} <= below("fat-limited-bound")


@pytest.mark.parametrize("fact", [x for x in facts() if x.is_proved], ids=lambda fact: fact.id)
def test_a_proved_fact_says_no_more_than_its_claim(fact):
    claim, (*premises, conclusion) = catalogue()[fact.id], fact.formulas
    stated = {text(each) for each in conjuncts(claim.conclusion)}
    as_one = " implies ".join(map(text, fact.formulas))
    is_the_same = list(map(text, claim.formulas)) == list(map(text, (*premises, conclusion)))
    assert claim.expected == "proved"
    assert is_the_same or (not claim.premises and as_one in stated)


@pytest.mark.sweep("small-eigenvalues-of-limited-set-using-few-long-directions")
@pytest.mark.parametrize(
    ("id", "key", "part"),
    [
        ("gram-criterion", "using", "margin-bounds-combinations"),
        ("gram-criterion", "using", "form-is-met"),
        ("gram-criterion", "steps", "sum("),
        ("few-long-directions", "steps", "sum("),
        ("small-eigenvalues-of-limited-set", "using", "few-long-directions"),
        ("small-eigenvalues-of-limited-set", "using", "limited-past-j"),
    ],
)
def test_a_proof_without_one_of_its_parts_is_left_open(run, saved, id, key, part):
    table = tomllib.loads(run("show", id, "--toml").out)[id]
    table[key] = [line for line in table[key] if part not in line]
    ran = run("verify", saved(tomli_w.dumps({id: table}), "copy.toml"), "--json", "--seconds", 20)
    (result,) = ran.json["claims"]
    assert (result["verdict"] in ("held", "inconclusive"), result["proof"]) == (True, None)


def is_deduced(claim):
    search = ProofSearch(claim)
    for step in claim.steps:
        search.take(step, math.inf)
    try:
        return bool(search.conclusion(math.inf, ()))
    except Unproved:
        return False


def changed(id, **parts):
    """The deduction of a theorem, with other lines for some of its parts."""
    theorems = FILE["theorems"] | {id: FILE["theorems"][id] | parts}
    return deduction(id, theorems, FILE["numbers"]).claim


def with_the_loss_written_out(claim):
    """No search of fractions meets a premise such as `loss == Phi(-v/2)`."""
    defining = [each for each in claim.premises if text(each).startswith("loss ==")]
    values = {each.left.name: each.right for each in defining}
    premises = [substituted(each, values) for each in claim.premises if each not in defining]
    return variant(claim, premises=premises, steps=())


@pytest.mark.sweep("set-upper-bound")
@pytest.mark.parametrize("id", DEDUCTIONS)
def test_a_deduction_needs_each_theorem_that_it_assumes(id):
    claim = DEDUCTIONS[id].claim
    inquiry = Inquiry(with_the_loss_written_out(claim), QUICK, 0)
    assert [type(piece) for piece in meeting_the_premises(inquiry, QUICK.budget)] == [Satisfiable]
    assert is_deduced(claim)
    for spare in claim.premises[-len(DEDUCTIONS[id].sources) :]:
        rest = [each for each in claim.premises if each is not spare]
        assert not is_deduced(variant(claim, premises=rest))


@pytest.mark.sweep(
    "set-upper-bound-premises2", "l1-l2-gap-premises5", "tight-characterisation-premises4"
)
@pytest.mark.parametrize(
    ("id", "premises"),
    [
        ("lower-bound", ["rho == O(1)", "eps <= 1", "loss == 0"]),
        ("lower-bound", ["eps < 1/4 - loss"]),
        ("set-upper-bound", ["eps > 0"]),
        ("tight-characterisation", ["rho == O(1)", "eps == Omega(1)"]),
        ("tight-characterisation", ["eps == Omega(1)", "eps < 1/4 - loss"]),
        ("l1-l2-gap", ["gamma < 1", "d >= 2", "eps <= 1"]),
        ("generative-gap", ["eps == Omega(1)", "v > 1.348", "d >= v^2"]),
    ],
)
def test_a_deduction_needs_the_premises_of_its_sources(id, premises):
    claim = changed(id, **{"if": premises})
    assert not is_deduced(claim)
    tree = stored_proofs.shipped(DEDUCTIONS[id].claim, math.inf).tree
    with pytest.raises((Rejected, Undecided)):
        stored_proof(claim, tree, math.inf)


def test_a_deduced_theorem_stays_consistent_and_says_from_what():
    result = check("set-upper-bound")
    assert (result.verdict, result.proof) == ("consistent", None)
    assert "follows from fat-upper-bound (only tested), fat-adapted-bound" in str(result)
    assert {source for each in DEDUCTIONS.values() for source in each.sources} <= set(catalogue())


def test_show_prints_what_a_claim_rests_on_and_its_steps(run):
    out = run("show", "gram-criterion").out
    for line in (
        "independent-iff-shattered (Section 5): proved",
        "form-is-met: definition",
        "step 8:",
    ):
        assert line in out
    assert "threshold-lower-bound: if eps < 1/4 - loss, then" in run("show", "lower-bound").out
    assert "let w: some vector(d)" in run("show", "margin-is-reached").out


SEPARATORS = ["y: signs(m)", "u, v: some vector(d)", "h: some signs(m)"]


@pytest.mark.parametrize(
    ("using", "words"),
    [
        (["margin-is-reached(w = u)", "margin-is-reached(y = -y, w = u)"], "already in use"),
        (["margin-is-reached(y = h, w = u)", "margin-is-largest(y = h, w = u, g = 1)"], "in use"),
        (["margin-is-reached(y = sign(X @ u), w = u)"], "already in use"),
        (["margin-is-reached(w = 2*u)"], "declared with `some`"),
        (["margin-is-largest(y = X @ u, w = u, g = 1)"], "declared with `some`"),
        (["margin-is-largest(y = y, w = u, g = 1)"], "already in use"),
    ],
)
def test_one_name_cannot_stand_for_two_choices(run, using, words):
    options = [x for line in SEPARATORS for x in ("--let", line)]
    options += [x for line in using for x in ("--using", line)]
    assert run("prove", "--over", "points", *options, "--then", "margin <= y[1]").refuses(words)


def test_a_statement_cannot_read_a_chosen_array(run):
    assert run("try", "--let", "w: some vector(2)", "--then", "w[1] > 0").refuses("only steps")
    ran = run("try", "--let", "w: some integer", "--then", "1 > 0")
    assert ran.refuses("some positive, some natural or some real")


def test_a_wrong_step_on_a_chosen_array_is_refuted_and_a_right_one_is_not():
    steps = ["norm(w) <= 1", "norm(w) <= 1/2"]
    own = {"let": ["y: signs(m)", "w: some vector(d)"], "using": "margin-is-reached(y = y)"}
    claim = conjecture("c", over="points", **own, steps=steps, then="margin >= 0*y[1]")
    assert isinstance(claim, Claim)
    assert [step.verdict for step in check(claim).steps] == ["proved", "refuted"]
