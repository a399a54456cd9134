"""The plugin makes each claim of the list below a test, at the quick profile."""

import pytest

from margincheck.checks import Claim, Verdict, catalogue, check
from margincheck.checks.formula.printing import text
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.stored import lemma_files
from margincheck.checks.verdicts.false_alarms import LEAST_SHARES

CLAIMS = list(catalogue().values())
FALSE = [c.id for c in CLAIMS if isinstance(c, Claim) and c.expected is Verdict.REFUTED]
# An order, or a constant that exists, falls to a family or to a case for every value.
WITH_A_CASE = [
    id for id in FALSE if not (catalogue()[id].is_asymptotic or catalogue()[id].existing)
]
HARD = "fat-plain-sum-plus-one"


@pytest.mark.parametrize("id", WITH_A_CASE)
def test_a_false_claim_ships_with_a_counterexample(id):
    result = check(id)
    assert (result.verdict, result.replayed) == (Verdict.REFUTED, True)


@pytest.mark.sweep("k-strict-tail", "k-mixture-fourth-power", "sign-example-at-margin-one")
@pytest.mark.parametrize("id", [id for id in FALSE if id != HARD])
def test_the_search_alone_refutes_a_false_claim(id):
    result = check(id, profile="ci", use_saved=False)
    assert (result.verdict, result.replayed) == (Verdict.REFUTED, False)


def test_claims_rest_on_claims_that_exist():
    assert {base for claim in CLAIMS for base in claim.rests_on} <= set(catalogue())


def test_a_statistical_claims_level_does_not_depend_on_the_selection():
    assert sum(isinstance(claim, StatisticalClaim) for claim in CLAIMS) <= LEAST_SHARES


def test_an_order_of_growth_is_consistent_at_best():
    growths = [claim for claim in CLAIMS if getattr(claim, "order_of_growth", False)]
    assert len(growths) > 10
    assert {claim.expected for claim in growths} == {Verdict.CONSISTENT}


def test_the_catalogue_is_mathematics_and_has_no_group_for_our_own_code(run):
    assert {claim.group for claim in CLAIMS} == {"paper", "journal", "false", "agreement"}
    assert run("verify", "--group", "selftests").refuses("selftests", "agreement")


def test_each_of_the_papers_statements_has_a_place_and_a_title():
    stated = [claim for claim in CLAIMS if claim.origin.source.name != "DERIVED"]
    assert {claim.group for claim in stated} == {"paper", "journal"}
    assert all(claim.title and claim.origin.place for claim in stated)


def test_at_least_fifty_claims_read_back_from_their_lemma_files(run, saved, folder):
    shown = [
        run("show", claim.id, "--toml") for claim in CLAIMS if claim.group in ("paper", "false")
    ]
    file = saved("\n".join(ran.out for ran in shown), "copies.toml")
    copies = lemma_files.read(folder / file)
    assert len(copies) >= 50
    for id, copy in copies.items():
        original = catalogue()[id]
        assert list(map(text, copy.formulas)) == list(map(text, original.formulas))
        assert copy.expected == original.expected
    assert (
        run("verify", f"{file}::k-below-dimension-and-norm", f"{file}::k-strict-tail").status == 0
    )


@pytest.mark.slow
def test_at_least_fifty_claims_run_from_their_lemma_files(run, saved):
    shown = [
        run("show", claim.id, "--toml") for claim in CLAIMS if claim.group in ("paper", "false")
    ]
    assert {ran.status for ran in shown} == {0, 2}
    assert run("show", "lower-bound", "--toml").refuses("Python")
    ran = run("verify", saved("\n".join(ran.out for ran in shown), "copies.toml"), "--json")
    verdicts = {claim["id"]: claim["verdict"] for claim in ran.json["claims"]}
    assert len(verdicts) >= 50
    # A pass on a continuous law is called consistent where the claim asks for held.
    of_gaussians = dict.fromkeys(["chi-squared-square", "chi-squared-tails"], "consistent")
    assert verdicts == {id: catalogue()[id].expected for id in verdicts} | of_gaussians
