"""Each stage of the engine saves the next its work. Later stages would hide one that does not.

Work is counted, and never timed.
"""

import math
import time
from collections import Counter
from fractions import Fraction
from itertools import islice, pairwise

import numpy as np
import pytest

from margincheck.theory import fat_shattering_dimension, shattering_margin
from margincheck.theory.shattering import batches, fat, numeric
from margincheck.theory.shattering.engine import decoder, interior_point, local_search, ties
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.inversion import Form
from margincheck.theory.shattering.engine.search import Effort, Search

AT_LEISURE = Effort(math.inf, 1)


def gaussian(m, d, seed=0):
    return np.random.default_rng(seed).normal(size=(m, d))


def couplings(m, seed=0):
    upper = np.triu(gaussian(m, m, seed), 1)
    return upper + upper.T


@pytest.fixture
def calls(monkeypatch):
    """Records each call of a function, as its arguments and its answer."""

    def watch(owner, name):
        function, seen = getattr(owner, name), []

        def watched(*arguments, **options):
            seen.append((arguments, answer := function(*arguments, **options)))
            return answer

        monkeypatch.setattr(owner, name, watched)
        return seen

    return watch


@pytest.fixture
def iterations(monkeypatch):
    iterates, seen = interior_point.iterates, []
    monkeypatch.setattr(
        interior_point, "iterates", lambda x: (seen.append(each) or each for each in iterates(x))
    )
    return seen


def test_the_interior_point_gains_eight_digits_in_fifteen_steps():
    steps = 0
    for seed, m in enumerate([10, 20, 40, 60] * 2):
        matrix = couplings(m, seed)
        for found in interior_point.iterates(matrix):
            assert np.linalg.eigvalsh(np.diag(found.dual) - matrix)[0] > 0
            assert np.linalg.eigvalsh(found.primal)[0] > 0
            attained = np.vdot(matrix, found.primal)
            assert found.gap == pytest.approx(1 - attained / found.dual.sum(), rel=1e-3)
            if found.gap < 1e-8:
                break
            steps += 1
    assert steps / 8 <= 15


def test_the_first_iterate_is_just_past_diagonal_dominance():
    matrix = couplings(9)
    first = next(interior_point.iterates(matrix))
    assert 1.05 < first.dual.sum() / np.abs(matrix).sum() < 1.3


def test_elimination_takes_the_least_pivot_at_each_step():
    matrix = couplings(12)
    dual = next(islice(interior_point.iterates(matrix), 6, None)).dual
    order = interior_point.sphere(matrix, dual, ordered=True).order[::-1].tolist()
    slack = np.diag(dual) - matrix
    for step in range(12):
        minors = {i: np.linalg.det(slack[np.ix_(*[[*order[:step], i]] * 2)]) for i in order[step:]}
        assert min(minors, key=minors.get) == order[step]


@pytest.mark.parametrize("m", [5, 24, 80])
def test_a_flipped_sign_rests_and_then_may_flip_again(m):
    """With no couplings all flips tie and the first wins, so it flips whenever it may."""

    class Flips(np.ndarray):
        def __getitem__(self, flipped):
            if np.ndim(flipped) == 1:
                history.append(flipped.copy())
            return np.asarray(self)[flipped]

    history, free = [], np.zeros((m, m)).view(Flips)
    local_search.tabu_search(free, np.ones((50, m)), 200, np.random.default_rng(0), lambda: False)
    rests = np.concatenate([np.diff(np.flatnonzero(x == 0)) - 1 for x in np.transpose(history)])
    assert set(rests) == set(range(1, {5: 4, 24: 11, 80: 18}[m] + 1))


def test_a_tabu_search_looks_at_the_clock_now_and_then():
    looks, rng = [], np.random.default_rng(0)
    local_search.tabu_search(couplings(9), np.ones((2, 9)), 1000, rng, lambda: looks.append(1))
    assert 10 < len(looks) < 20
    looks.clear()
    local_search.tabu_search(couplings(9), np.ones((2, 9)), 1000, rng, lambda: not looks.append(1))
    assert len(looks) == 1


@pytest.mark.parametrize(
    ("m", "steps_a_point"), [(30, 1), (64, 1), (65, 4), (100, 4), (101, 40), (108, 40)]
)
def test_the_decoder_has_only_to_confirm_what_the_heuristics_found(
    calls, iterations, m, steps_a_point
):
    tabu, sweeps = calls(local_search, "tabu_search"), calls(decoder.Decoder, "sweep")
    found = shattering_margin(gaussian(m, 3 * m), threads=1)
    (((_, starts, steps, *_), ends),) = tabu
    assert (found.certified, steps) == (True, steps_a_point * m)
    assert np.abs(ends @ found.hardest_labelling).max() == m
    assert np.abs(starts @ found.hardest_labelling).mean() > 0.3 * m
    assert 3e-4 < iterations[-1].gap < 6e-3
    limits = [arguments[1] for arguments, _ in sweeps]
    assert len(limits) == 1 if m <= 90 else 3 <= len(limits) <= 6
    assert all(1.1 < wider / limit < 1.31 for limit, wider in pairwise(limits))


def test_past_the_full_search_the_tabu_search_is_short(calls):
    tabu = calls(local_search, "tabu_search")
    Search(Form(couplings(210), 0.0, Fraction(1)), AT_LEISURE)._search_locally(np.eye(210))
    assert [arguments[2] for arguments, _ in tabu] == [4 * 210]


def test_a_decision_does_none_of_the_work_that_it_can_spare(calls, iterations):
    points = gaussian(70, 140)
    margin = shattering_margin(points).margin
    tabu, sweeps = calls(local_search, "tabu_search"), calls(decoder.Decoder, "sweep")

    def work(share):
        for seen in (iterations, tabu, sweeps):
            seen.clear()
        assert shattering_margin(points, share * margin).shattered == (share < 1)
        return len(iterations), len(tabu), [arguments[1] for arguments, _ in sweeps]

    (loosely, *rest), (closely, _, (near,)), (_, _, (far,)) = map(work, [0.88, 0.9999, 0.995])
    assert (rest, loosely < closely, far < near) == ([0, []], True, True)
    assert (work(1.001)[1:], work(3)) == ((1, []), (0, 0, []))


def test_few_points_are_enumerated_once_for_each_pair_of_labellings(calls, iterations):
    valued = calls(Search, "_conclude")
    shattering_margin(gaussian(15, 30))
    (((_, labellings, _), _),) = valued
    assert (len(iterations), len(labellings), set(labellings[:, 0])) == (0, 2**14, {1})


def test_a_tight_relaxation_of_whole_numbers_needs_no_decoder(calls, iterations):
    sweeps, signs = calls(decoder.Decoder, "sweep"), np.sign(gaussian(1, 40))
    search = Search(Form(signs.T @ signs, 0.0, Fraction(1)), AT_LEISURE, step=Fraction(4))
    search.run()
    assert (search.estimate, search.bounded_by, sweeps) == (1600, "the SDP bound", [])
    assert iterations[-1].gap > 5e-3


@pytest.mark.parametrize(("m", "tasks"), [(20, 1), (47, 1), (48, 2), (80, 32), (200, 2048)])
def test_the_decoders_tasks_are_shared_evenly_and_its_tables_start_at_a_cache_line(m, tasks):
    sphere = interior_point.Sphere(np.arange(m), np.tril(np.ones((m, m))), 0.0, 0.0)
    found = decoder.Decoder(sphere, threads=3, capacity=1, in_lanes=True)
    assert sorted(np.concatenate(found._shares)) == list(range(tasks))
    assert (len(found._shares), found._tables.ctypes.data % 64) == (min(3, tasks), 0)
    # A row's sum in float32 may be off by a rounding for each of its tables.
    size = np.linalg.norm(np.arange(1, m + 1))
    assert m / 4 * 2.0**-24 * size < found._drift < (m + 32) * 2.0**-24 * size


def test_couplings_on_a_tree_are_settled_by_merging_alone(calls):
    searches, rng = calls(ties, "Search"), np.random.default_rng(0)
    tree = np.zeros((30, 30), dtype=object)
    for leaf in range(1, 30):
        tree[leaf, rng.integers(leaf)] = int(rng.choice([-1, 1])) * 3 ** int(rng.integers(50))
    signs = ties._hardest(tree + tree.T, None, AT_LEISURE).astype(int).astype(object)
    assert (signs @ tree @ signs, searches) == (np.abs(tree).sum(), [])


def test_a_large_dense_set_is_one_block_without_exact_arithmetic():
    dense, sparse = Gram.of(gaussian(201, 201)), Gram.of(np.kron(np.eye(70), np.tri(3)))
    assert (dense.blocks(), "exact" in vars(dense)) == ([list(range(201))], False)
    assert Counter(map(len, sparse.blocks())) == {3: 70}


def test_a_batch_enumerates_only_the_sets_between_its_two_bounds(calls):
    sets, gamma = np.random.default_rng(0).normal(size=(200, 4, 7)), 0.7
    truth, inverses = numeric.margin(sets) >= gamma, np.linalg.inv(sets @ sets.mT)
    by_lemma = 4 * np.linalg.eigvalsh(inverses)[:, -1] <= gamma**-2
    by_trace = np.trace(inverses, axis1=1, axis2=2) > gamma**-2
    enumerated = calls(numeric, "margin")
    assert np.array_equal(batches.shattered_bounds(sets, gamma), [truth, truth])
    assert np.array_equal(enumerated[0][0][0], sets[~by_lemma & ~by_trace])


@pytest.mark.parametrize("gamma", [0.5, 1.1, 2])
def test_the_greedy_order_keeps_the_inverse_trace_least_while_that_allows_a_margin(gamma):
    points = gaussian(20, 12)

    def inverse_trace(chosen):
        return np.trace(np.linalg.inv(points[chosen] @ points[chosen].T))

    order = list(islice(fat._greedy_order(points, gamma), 12))
    for size in range(min(len(order) + 1, 12)):
        others = [i for i in range(20) if i not in order[:size]]
        best = min(others, key=lambda i: inverse_trace([*order[:size], i]))
        is_allowed = inverse_trace([*order[:size], best]) <= gamma**-2
        assert order[size : size + 1] == [best] * bool(is_allowed)


def test_the_fat_dimension_asks_the_engine_only_about_subsets_that_floats_leave_open(calls):
    decisions = calls(fat._Finder, "_decide")
    found = fat_shattering_dimension(gaussian(12, 9), 1)
    assert found.dimension == len(found.subset)
    assert len(decisions) <= 5


def hard_form(m):
    points = gaussian(m, 3 * m, m)
    matrix = np.linalg.inv(points @ points.T)
    signs = numeric.sign_rows(m)[::2]
    return matrix, np.sort(np.einsum("ij,ij->i", signs @ matrix, signs))[::-1]


@pytest.mark.parametrize("m", [16, 17])
@pytest.mark.parametrize(("share", "rivals"), [(0.99, 3), (1.01, 4)])
def test_the_decoder_sweeps_just_far_enough_to_list_every_rival(calls, m, share, rivals):
    (matrix, values), sweeps = hard_form(m), calls(decoder.Decoder, "sweep")
    error = share * (values[0] - values[3]) / 2
    search = Search(Form(matrix, error, Fraction(1)), AT_LEISURE)
    search._decode(search._relax())
    ((_, sweep),) = sweeps
    assert len(search.rivals) == rivals
    assert rivals <= len(sweep.labellings) <= np.sum(values >= values[0] - 3.01 * error)


@pytest.mark.parametrize("m", [12, 17])
@pytest.mark.parametrize(("errors", "is_below"), [(1.5, True), (9, True), (-1.5, False)])
def test_a_level_further_than_the_error_from_the_maximum_is_decided(m, errors, is_below):
    matrix, (largest, *_) = hard_form(m)
    search = Search(Form(matrix, largest / 10**5, Fraction(1)), AT_LEISURE)
    level = Fraction(largest * (1 + errors / 10**5))
    search.run(level, level)
    assert (search.upper < level, search.lower > level) == (is_below, not is_below)
    assert search.lower <= largest * (1 - 0.999e-5) < largest * (1 + 0.999e-5) <= search.upper


def test_the_eigenvalue_lemmas_bound_is_safely_above_its_own_tie():
    for seed in range(20):
        matrix = couplings(20, seed) + np.diag(np.arange(20))
        search = Search(Form(matrix, 0.0, Fraction(1)), AT_LEISURE)
        search._apply_eigenvalue_lemma()
        assert 1e-12 < search.upper / (20 * np.linalg.eigvalsh(matrix)[-1]) - 1 < 1e-10


@pytest.mark.parametrize(("share", "has_rivals"), [(3.9, True), (4.1, False)])
def test_values_on_a_grid_wider_than_their_errors_have_no_rivals(share, has_rivals):
    tied = Form(np.eye(4) - np.ones((4, 4)), 4 / share, Fraction(1))
    search = Search(tied, AT_LEISURE, step=Fraction(4))
    search.run()
    assert (len(search.rivals) > 1) == has_rivals


def test_past_two_hundred_points_the_decoder_still_gets_a_brief_turn(calls):
    sweeps, started = calls(decoder.Decoder, "sweep"), time.monotonic()
    shattering_margin(gaussian(201, 400), seconds=600)
    assert started < sweeps[0][0][-1] < time.monotonic() + 3


def test_dependent_points_get_a_labelling_that_starts_with_plus_and_an_inverse_of_nans():
    points = np.array([[1.0, 0], [0, 1], [1, 1]])
    assert shattering_margin(points).hardest_labelling == (1, 1, -1)
    np.testing.assert_array_equal(
        numeric.inverse_gram(points), np.full((3, 3), np.nan), strict=True
    )
