"""Counterexamples that only a climb, a long run or many draws will reach."""

import time
import tomllib
from fractions import Fraction
from pathlib import Path

import pytest

from margincheck.checks import check, conjecture, sharpen
from margincheck.checks.model import wording
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import CI, timed_profile
from margincheck.checks.stored import lemma_files

HARD = Path(__file__).parents[2] / "examples" / "hard_lemmas.toml"
HARDY = "sum((sum(a[s] for s in 1..t)/t)^2 for t in 1..T) <= {}*norm(a)^2"
BOUNDED = ["D: distribution", "x ~ D", "X ~ D(m)", "t: positive"]


def sizes_of_a_find(claim):
    """Searches as `try` does, with time to spare, and shrinks nothing."""
    search = Investigation(claim, timed_profile(120).budget, 0)
    assert search.refute()
    return claim.over.sizes(search.tally.simplest)


@pytest.mark.parametrize("id", tomllib.loads(HARD.read_text(encoding="utf-8")))
def test_each_hard_lemma_falls(id):
    assert sizes_of_a_find(lemma_files.read(HARD)[id])


@pytest.mark.parametrize(
    ("let", "given", "then", "least"),
    [
        ("a: vector(n)", [], HARDY.format(3.2).replace("T", "n"), 2048),
        (
            "a: nonnegative(n)",
            [],
            "sum(prod(a[s] for s in 1..t)^(1/t) for t in 1..n) <= 2*sum(a)",
            32,
        ),
        (
            "a: vector(n)",
            [],
            "sum(sum(a[s]/s for s in t..n)^2 for t in 1..n) <= 2.9*norm(a)^2",
            256,
        ),
        (
            "x: nonnegative(n)",
            [],
            "sum(x[i]/(x[i % n + 1] + x[(i + 1) % n + 1]) for i in 1..n) >= n/2",
            14,
        ),
        (
            "a: vector(n)",
            ["all(a[i] >= 0 for i in 1..n)"],
            "sum(a)^4 <= 8*sum(a^2)*sum(i^2*a[i]^2 for i in 1..n)",
            16,
        ),
    ],
    ids=["Hardy", "Carleman", "Copson", "Shapiro", "Carlson"],
)
def test_a_classical_inequality_with_too_small_a_constant_falls(let, given, then, least):
    assert sizes_of_a_find(conjecture("c", let=let, given=given, then=then))["n"] >= least


def test_a_large_find_is_shrunk_to_its_least_size_and_the_seed_determines_it():
    first, second = (check(lemma_files.read(HARD)["hardy-too-small"], seed=3) for _ in range(2))
    assert first.counterexample["T"] == "123"
    assert wording.as_json(first) == wording.as_json(second)


def test_the_true_constant_holds():
    assert check(conjecture("c", let="a: vector(T)", then=HARDY.format(4))).verdict == "held"


def test_a_find_that_there_is_no_time_to_shrink_is_kept(monkeypatch):
    search = Investigation(lemma_files.read(HARD)["hardy-too-small"], timed_profile(120).budget, 0)
    assert search.refute()
    found, later = search.tally.simplest, time.monotonic() + 1000
    clock = iter(range(10**9))
    monkeypatch.setattr(time, "monotonic", lambda: later + 10 * next(clock))
    search.simplify()
    assert search.tally.simplest is found


@pytest.mark.sweep("a sum")
@pytest.mark.parametrize(
    ("let", "given", "then", "least"),
    [
        (["a(1) = 1", "a(t) = a(t - 1) + 1/t"], [], "a(n) <= 10", 12367),
        (["a(0) = 1", "a(t) = a(t - 1) + 1/a(t - 1)"], [], "a(n)^2 <= 2*n + 6.4", 11550),
        (
            ["x: positive", "a(0) = x", "a(t) = a(t - 1) - a(t - 1)^2"],
            ["x < 1"],
            "n*a(n) <= 0.9985",
            7080,
        ),
    ],
    ids=["a sum", "a root", "any start"],
)
def test_a_recurrence_is_followed_far_and_its_first_failure_is_found(let, given, then, least):
    found = check(conjecture("c", let=["n: natural", *let], given=given, then=then))
    assert least <= int(found.counterexample["n"]) <= 1.05 * least


def test_a_premise_may_ask_for_thousands_of_steps():
    let = ["n: natural", "a(1) = 1", "a(t) = a(t - 1) + 1/t"]
    found = check(conjecture("c", let=let, given="n >= 5000", then="a(n) <= 9"))
    assert found.counterexample == {"n": "5000"}


def test_a_recurrence_keeps_to_the_largest_size():
    let = ["n: natural", "a(1) = 1", "a(t) = a(t - 1) + 1/t"]
    assert check(conjecture("c", let=let, then="a(n) <= 7"), max_size=500).verdict == "held"


def test_many_draws_from_two_atoms_are_searched():
    given = ["P(0 <= x <= 1) == 1", "m >= 100000"]
    claim = conjecture(
        "c", let=BOUNDED, given=given, then="P(sum(X)/m - E(x) >= t) <= exp(-3*m*t^2)"
    )
    found = check(claim)
    assert (found.evidence, len(found.counterexample["D"]["atoms"])) == ("exact", 2)
    assert int(found.counterexample["m"]) >= 100_000


@pytest.mark.slow
def test_hoeffdings_own_bound_holds_there():
    then = "P(sum(X)/m - E(x) >= t) <= exp(-2*m*t^2)"
    found = check(conjecture("c", let=BOUNDED, given="P(0 <= x <= 1) == 1", then=then))
    assert (found.verdict, found.sizes["m"] > 1024) == ("held", True)


@pytest.mark.slow
def test_sharpening_reaches_the_copies_of_six_points():
    (found,) = sharpen("fat-limited-bound", profile=CI.name).constants
    assert found.refuted_at >= Fraction(233, 215)


def test_two_places_in_a_sequence_are_tried_far_apart():
    let = ["n, k: natural", "a(0) = 0", "a(t) = a(t - 1) + 1/t"]
    found = check(conjecture("c", let=let, given="k < n", then="a(n) - a(k) <= 6"))
    assert found.counterexample == {"n": "616", "k": "1"}


@pytest.mark.parametrize(
    ("let", "given", "then"),
    [
        (["x: positive"], "x < 10^400", "log(x) <= 1000"),
        (
            ["n: natural", "x: positive", "a(0) = x", "a(t) = a(t - 1) - 1 + exp(-a(t - 1))"],
            [],
            "a(n) <= a(n - 1)",
        ),
        (
            ["v: vector(n)"],
            [],
            "sum(prod(v[j] for j in i..n)*(1 - v[i - 1]) for i in 2..n) == v[n] - prod(v)",
        ),
    ],
    ids=["a bound past all floats", "a sequence that reaches 0", "an identity"],
)
def test_a_true_statement_that_floats_handle_badly_holds(let, given, then):
    assert check(conjecture("c", let=let, given=given, then=then)).verdict == "held"


def test_a_pass_on_two_atoms_alone_says_so():
    found = check(conjecture("c", let=BOUNDED, given="m >= 2000", then="P(sum(X) >= t) <= 1.5"))
    assert "only for laws on two atoms" in str(found)


def test_a_large_limit_on_the_size_does_not_stall_a_search_of_laws():
    then = "P(sum(X)/m - E(x) >= t) <= exp(-2.3*m*t^2)"
    claim = conjecture("c", let=BOUNDED, given="P(0 <= x <= 1) == 1", then=then)
    assert Investigation(claim, timed_profile(60, 10**9).budget, 0).refute()
