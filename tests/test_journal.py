"""The journal as it is printed: that all of it is there, and what a reader is told of it."""

import re
from dataclasses import replace

import pytest

from margincheck.checks import Claim, catalogue, check, conjecture
from margincheck.checks.claims.journal import record
from margincheck.checks.language.description import as_typed, description
from margincheck.checks.model.result import Step, Verdict
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.selection import Reference
from margincheck.checks.verdicts import grounds
from margincheck.cli.report import document, pages

JOURNAL = {id: claim for id, claim in catalogue().items() if claim.group == "journal"}
REFUTED = {id for id, claim in JOURNAL.items() if claim.expected == "refuted"}
# Results and definitions share one counter, which runs from 1 to 30.
DEFINITIONS = {1, 2, 4, 5, 6, 7, 19, 21}


def below(id):
    return {x for base in grounds.of_id(id).rests_on for x in (base, *below(base))}


def test_each_numbered_result_has_a_claim_that_names_it():
    results = record.numbered_results()
    assert {int(each.name.split()[1]) for each in results} == set(range(1, 31)) - DEFINITIONS
    for each in results:
        assert str(JOURNAL[each.claim].origin).startswith(f"printed in the journal ({each.name},")


def test_each_claim_has_a_page_and_each_unproved_one_says_why():
    assert all(2119 <= claim.origin.page <= 2147 for claim in JOURNAL.values())
    unproved = [id for id, claim in JOURNAL.items() if claim.expected in ("held", "consistent")]
    assert [id for id in unproved if not grounds.of_id(id).missing] == []


def test_ten_results_are_proved_from_nothing_that_is_only_tested():
    claims = (JOURNAL[each.corrected or each.claim] for each in record.numbered_results())
    proved = [claim.id for claim in claims if claim.expected == "proved"]
    assert len(proved) >= 10
    for id in (id for id, claim in JOURNAL.items() if claim.expected == "proved"):
        standings = {grounds.of_id(base).standing for base in below(id)}
        assert standings <= {"proved", "textbook", "definition", "cited"}


def test_the_errata_are_the_refuted_claims_and_each_has_a_correction_that_stands():
    assert sorted(id for each in record.errata() for id in each.claims) == sorted(REFUTED)
    for each in record.errata():
        assert JOURNAL[each.claims[0]].origin.page == each.page
        assert each.corrected
        assert set(each.corrected) <= JOURNAL.keys() - REFUTED


def test_a_line_is_stated_by_claims_or_says_why_not():
    lines = record.lines()
    assert all(bool(line.claims) != bool(line.why) for line in lines)
    assert sum(bool(line.claims) for line in lines) >= 3 / 4 * len(lines)
    for line in lines:
        for id in line.claims:
            assert len(getattr(catalogue()[id], "steps", ())) >= (line.step or 0)


@pytest.mark.parametrize("id", ["journal-corollary-12", "journal-theorem-24"])
def test_a_main_theorem_is_deduced_from_lemmas_that_stand(id):
    result = check(id)
    assert (result.verdict, result.proof) == ("held", None)
    assert result.follows_from
    assert set(result.follows_from) <= JOURNAL.keys() - REFUTED


@pytest.mark.parametrize(
    ("id", "case"),
    [
        (
            "journal-lemma-8",
            {
                **{"f1": [-1], "f2": [1], "c": 3, "eta": 5},
                **{"A": [[3], [-3], [27], [33]], "b": [3, -3, 3, -3]},
            },
        ),
        ("journal-theorem-25-witness", {"eps": "1/10", "delta": "1/5"}),
        ("journal-lemma-28-exponent", {"k": 1, "L": 1, "eta": "1/2"}),
    ],
)
def test_an_erratums_counterexample_is_the_one_that_ships(id, case):
    found = check(id).counterexample
    assert {name: str(found[name]).replace("'", "") for name in case} == {
        name: str(value) for name, value in case.items()
    }


SLIPS = [
    ("journal-theorem-18", "floor(m/2)", "10*m"),
    ("journal-theorem-25", "ceil(log2(1/delta))", "floor(log2(1/delta))"),
    ("journal-lemma-8-corrected", "*of_G", "*of_G - 1"),
    ("journal-theorem-24", "- 1", "+ 4"),
    ("journal-corollary-12", "z*(1 + log(z))", "log(z)/4"),
    ("journal-theorem-11-corrected", "(k + ", "(0.9*k + "),
    ("journal-ramp-bound-corrected", "+ 1/sqrt(m)", "+ 0.9/sqrt(m)"),
    ("journal-lemma-20", "exp(2*t*", "exp(0.9*t*"),
    ("journal-lemma-27", "(4*B^2)", "(B^2/4)"),
    ("journal-lemma-28", "/(4*B)", "*4"),
    ("journal-lemma-29", "eta^n", "eta^(100*n)"),
]


@pytest.mark.sweep("journal-theorem-18", "journal-theorem-25", "journal-lemma-8-corrected")
@pytest.mark.parametrize(("id", "right", "wrong"), SLIPS, ids=[id for id, _, _ in SLIPS])
def test_a_result_that_is_only_tested_would_fall_with_a_slip(id, right, wrong):
    claim = JOURNAL[id]
    typed = as_typed(claim)
    assert right in typed["then"]
    slip = conjecture("slip", **{**typed, "then": typed["then"].replace(right, wrong)})
    on_the_same_cases = Claim("slip", over=claim.over, given=slip.given, then=slip.then)
    assert check(on_the_same_cases, profile="ci").verdict == "refuted"


def test_show_finds_a_result_by_its_number_in_the_journal(run):
    found = [claim["id"] for claim in run("show", "Theorem 14", "--json").json["claims"]]
    assert sorted(found) == ["gram-criterion", "journal-theorem-14"]
    assert "gram-criterion (journal: Theorem 14): proved" in run("show", "journal-theorem-14").out
    assert run("show", "Lemma 8", "--json").json["origin"] == {
        "source": "journal",
        "reference": "Lemma 8",
        "page": 2127,
    }


def test_show_gives_a_slips_correction(run):
    out = run("show", "journal-k-below-norm").out
    assert "page 2126" in out
    assert "See journal-k-below-norm-corrected" in out


@pytest.mark.parametrize("id", ["k-margin-change", "fat-limited-bound", "finite-sample-eigenvalue"])
def test_what_the_journal_does_not_have_stays_reconstructed(id):
    assert catalogue()[id].origin.place.endswith("*")


@pytest.fixture(scope="module")
def results():
    """The run that the record expects, made of one real result with other ids and verdicts."""

    real, found = check("journal-ramp-reflected"), {}
    for id, claim in {**JOURNAL, "k-from-spectrum": catalogue()["k-from-spectrum"]}.items():
        deduction = grounds.deduction_of(claim)
        found[id] = replace(
            real,
            id=id,
            verdict=claim.expected,
            expected=claim.expected,
            proof=None,
            steps=[Step("", Verdict.PROVED) for _ in getattr(claim, "steps", ())],
            follows_from=tuple(deduction.sources) if deduction else (),
            about={**description(claim), "topic": "", "command": "", "over_points": False},
        )
    return found


def drawn(results, folder):

    references = list(map(Reference, results))
    pages.save(document.of(references, list(results.values()), {}, Settings()), folder)
    return (folder / "report.md").read_text("utf-8"), (folder / "report.html").read_text("utf-8")


def test_the_report_opens_with_whether_the_paper_stands(results, folder):
    text, page = drawn(results, folder)
    headings = re.findall(r"^## (.*)", text, flags=re.MULTILINE)
    assert headings[:2] == ["Does the paper stand?", "Errata"]
    for form in (text, page):
        assert f"survive all {len(record.errata())} slips" in form
        assert "Round E‖X‖²/γ² up." in form
    assert "| 2141 | 9 |  |  |  |" in text
    assert set(re.findall(r'href="#([\w-]+)"', page)) <= set(re.findall(r'id="([\w-]+)"', page))


def test_the_report_says_only_what_its_run_showed(results, folder):

    doubted = ["journal-theorem-23", "journal-k-below-norm"]
    changed = {id: replace(results[id], verdict=Verdict.INCONCLUSIVE) for id in doubted}
    text, _ = drawn(results | changed, folder)
    assert "does not show that the main theorems" in text
    assert "Round E‖X‖²/γ² up." not in text
    assert "Errata" not in drawn({id: results[id] for id in doubted}, folder)[0]
