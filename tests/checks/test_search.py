"""The parts of the search, each by itself."""

from fractions import Fraction

import numpy as np
import pytest

from margincheck.checks import PointSet, Real, Spectrum, conjecture
from margincheck.checks.kinds.numbers import from_free, to_free
from margincheck.checks.language.outcomes import Status
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.investigation import Investigation, seed_for
from margincheck.checks.search.tally import Tally, digits

BUDGET = Budget(cases=40, searched=4000)


def tally_of(then, *given, over="spectra"):
    return Tally(conjecture("c", over=over, given=given, then=then))


def case(*spectrum, gamma=1):
    return {"spectrum": tuple(map(Fraction, spectrum)), "gamma": Fraction(gamma)}


def test_the_tally_counts_a_case_once_whatever_its_unread_variables():
    tally = tally_of("trace < 5", "d > 1")
    cases = [case(1, 1), case(1, 1, gamma=2), case(9), case(1, 2), case(4, 4, 4), case(5, 0)]
    statuses = [tally.check(each).status for each in cases]
    assert statuses == [*[Status.HOLDS] * 2, *[Status.PREMISE_UNMET] * 2, *[Status.FAILS] * 2]
    assert (tally.cases, tally.nontrivial, tally.sizes) == (3, 1, {"d": 3})
    assert (tally.simplest["spectrum"], tally.worst["spectrum"]) == ((5, 0), (4, 4, 4))


def test_simpler_numbers_cost_less():
    numbers = [0, 1, -1, 2, Fraction(1, 2), 7, Fraction(22, 7)]
    assert (np.diff(list(map(digits, numbers))) > 0).all()


@pytest.mark.parametrize("kind", [Real(), Real(0, 1), Real(None, 3), Real(None, None)])
def test_free_coordinates_cover_a_variables_range_one_to_one(kind):
    values = from_free(kind, np.linspace(-20, 20, 81))
    assert all(kind.admits(Fraction(value), {}) for value in values)
    assert len(set(np.sign(np.diff(values)))) == 1
    assert np.allclose([to_free(kind, x) for x in values], np.linspace(-20, 20, 81), atol=1e-5)


@pytest.mark.parametrize("size", [1, 2, 7])
def test_every_move_gives_a_spectrum_of_the_size_asked_for(size):
    space = Spectrum().space(np.random.default_rng(0))
    for _ in range(50):
        for found in (space.sample(size), space.mutate(space.sample(3), size)):
            assert (len(found), found.min() >= 0, (np.diff(found) <= 0).all()) == (size, True, True)


@pytest.mark.parametrize("kind", [Spectrum(), PointSet()])
def test_a_chart_starts_at_its_array(kind):
    space = kind.space(np.random.default_rng(0))
    for _ in range(20):
        array = space.sample(4)
        chart = space.chart(array)
        assert np.allclose(chart.arrays(np.zeros((1, chart.dimension)))[0], array)


def test_the_scalars_find_a_narrow_window_and_round_into_it():
    tally = tally_of("abs(gamma^2/trace - 0.37) > 0.0001")
    rounder, form = Hunter(tally, BUDGET, 0).rounder, {"spectrum": case(3, 1)["spectrum"]}
    assert any(map(tally.fails, rounder.cases(form, rounder.refitted(form))))


def test_floats_are_recognised_as_small_fractions_or_rounded():
    rounder = Hunter(tally_of("d > 0"), BUDGET, 0).rounder

    def sketch(*values):
        return rounder.space.of_case({"spectrum": values})

    assert rounder.recognised(sketch(2 / 3, 1 / 7))["spectrum"] == (Fraction(2, 3), Fraction(1, 7))
    assert rounder.recognised(sketch(np.pi, np.e)) is None
    assert rounder.decimal(sketch(314.2, 0.0271), 2)["spectrum"] == (310, Fraction(27, 1000))


def test_the_hunter_alone_reaches_a_size_that_hypothesis_never_draws():
    tally = tally_of("k_gamma(gamma) < 50")
    Hunter(tally, BUDGET, 0).hunt(BUDGET.searched)
    assert len(tally.simplest["spectrum"]) >= 50


def test_the_hunter_keeps_to_its_budget_on_a_true_claim():
    tally = tally_of("k_gamma(gamma) <= d")
    hunter = Hunter(tally, BUDGET, 0)
    hunter.hunt(500)
    assert (tally.simplest, 500 <= hunter.solver.searched < 1000) == (None, True)


def test_shrinking_drops_entries_and_digits():
    investigation = Investigation(tally_of("d < 3").claim, BUDGET, 0)
    investigation.replay([case("917/13", "52/7", "31/9", "1/3", "1/11")])
    investigation.shrink()
    assert investigation.tally.simplest == {"spectrum": (0, 0, 0)}


@pytest.mark.parametrize("larger", [[[17, 4], [4, 1]], [[26, 5], [5, 1]], [[1, 7], [7, 50]]])
def test_entries_that_a_tight_premise_ties_together_shrink_together(larger):
    """B - A is singular, so no entry of B can fall alone."""
    claim = conjecture("c", let="A, B: psd(n)", given="A << B", then="A^2 << B^2")
    smaller = np.diag(np.diag(larger) > 1).astype(int).tolist()
    A, B = (tuple(tuple(map(Fraction, row)) for row in rows) for rows in (smaller, larger))
    investigation = Investigation(claim, BUDGET, 0)
    investigation.replay([{"n": 2, "A": A, "B": B}])
    investigation.shrink()
    assert set(np.ravel([investigation.tally.simplest[name] for name in "AB"])) <= {0, 1, 2}


def test_each_claim_and_seed_has_its_own_stream():
    assert len({seed_for(seed, name) for seed in range(3) for name in "abc"}) == 9
