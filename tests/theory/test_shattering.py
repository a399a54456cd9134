import math
import os
import signal
import threading
from fractions import Fraction

import numpy as np
import pytest
import sympy

from margincheck import theory
from margincheck.theory import InvalidInput, LimitExceeded, shattering_margin
from margincheck.theory.arithmetic import rational
from margincheck.theory.data import inputs
from margincheck.theory.shattering import convex, numeric, offsets, symbolic

HARD_CASES = [
    ([[1, 1], [1, -1]], "1", True),
    ([[1, 1], [1, -1]], "1.000000001", False),
    ([[7, 3, 7], [7, 3, -7]], "7", True),
    ([[1, 0], [1, 0]], "1e-9", False),
    ([[1, 0], [1, "1e-9"]], "2.5e-10", True),
    ([["1e-8", 0], [0, "1e-8"]], "3e-8", False),
    ([[1, 2], [3, 4], [5, 7]], "1e-30", False),
]


def gaussian(m, d, seed=0):
    return np.random.default_rng(seed).normal(size=(m, d))


def exact_margin2(points):
    return symbolic.margin_squared(inputs.rational_matrix(points, "points"))


@pytest.mark.parametrize(("rows", "gamma", "shattered"), HARD_CASES)
def test_every_route_decides_the_hard_cases(rows, gamma, shattered):
    points, gamma2 = inputs.rational_matrix(rows, "points"), Fraction(gamma) ** 2
    engine = shattering_margin(rows, gamma, with_certificate=True)
    answers = [
        symbolic.is_shattered(points, gamma2),
        convex.decide(points, gamma2).shattered,
        offsets.decide(points, gamma2).shattered,
        engine.shattered,
        engine.certificate.shattered,
        shattering_margin(symbolic.gram(points), gamma, input="kernel").shattered,
    ]
    assert answers == [shattered] * 6


@pytest.mark.parametrize("rows", [[[1, 0], [1, 0]], [[1, 2], [3, 4], [5, 7]], [[0, 0]]])
def test_dependent_points_have_margin_zero(rows):
    found = shattering_margin(rows)
    points = inputs.rational_matrix(rows, "points")
    assert (found.margin, found.margin_upper, found.certified) == (0, 0, True)
    assert convex.reach(points, found.hardest_labelling)[0] == 0


def test_forty_one_points_with_mass_ties():
    found = shattering_margin(np.c_[np.ones(41), np.eye(41)])
    assert (found.certified, 1 / found.margin_squared) == (True, 41 - Fraction(1, 42))
    assert abs(sum(found.hardest_labelling)) == 1


def test_mass_near_ties_give_an_honest_bracket():
    rotation = np.linalg.qr(gaussian(42, 42))[0]
    found = shattering_margin(np.c_[np.ones(41), np.eye(41)] @ rotation, seconds=1)
    assert not found.certified
    assert found.margin_lower <= (41 - 1 / 42) ** -0.5 <= found.margin_upper


@pytest.mark.parametrize("m", [16, 19, 22])
@pytest.mark.parametrize("width", [1, 2, 20])
def test_the_search_agrees_with_enumeration(m, width):
    points = gaussian(m, width * m, m)
    found = shattering_margin(points)
    assert found.certified
    assert found.margin == pytest.approx(float(numeric.margin(points)), rel=1e-9)


@pytest.mark.parametrize("kind", ["orthonormal", "near-duplicate", "graded", "hilbert", "tiny"])
def test_ill_conditioned_and_tied_floats_are_exact(kind):
    points = gaussian(17, 17)
    if kind == "near-duplicate":
        points[1] = points[0] + 1e-13 * points[1]
    points = {
        "orthonormal": np.linalg.qr(points)[0],
        "graded": points * np.logspace(0, 15, 17)[:, None],
        "hilbert": 1 / (1 + np.add.outer(np.arange(17), np.arange(17))),
        "tiny": points * 1e-250,
    }.get(kind, points)
    found, exact = shattering_margin(points), inputs.rational_matrix(points, "points")
    form, truth = symbolic.inverse(symbolic.gram(exact)), symbolic.margin_squared(exact)
    assert found.certified
    assert symbolic.quadratic_form(form, found.hardest_labelling) == 1 / truth
    assert Fraction(found.margin_lower) ** 2 <= truth <= Fraction(found.margin_upper) ** 2


def test_a_known_maximum_cut():
    """The Petersen graph's is 12, and seven disjoint copies are past any enumeration."""
    ring = np.roll(np.eye(5), 1, axis=0)
    half = np.block([[ring, np.eye(5)], [np.zeros((5, 5)), ring @ ring]])
    adjacency = np.kron(np.eye(7), half + half.T).astype(int)
    form = [[Fraction(int(x), 4) for x in row] for row in 7 * np.eye(70, dtype=int) - adjacency]
    kernel = rational.from_flint(rational.to_flint(form).inv())
    assert 1 / shattering_margin(kernel, input="kernel").margin_squared == 7 * 12 + 70


@pytest.mark.parametrize("d", [200, 1000])
def test_a_hundred_points_are_certified_whatever_their_order(d):
    points = gaussian(100, d)
    found, again = shattering_margin(points), shattering_margin(points[::-1], threads=1)
    assert (found.certified, again.certified) == (True, True)
    assert abs(np.dot(found.hardest_labelling, again.hardest_labelling[::-1])) == 100
    assert points @ found.separator == pytest.approx(
        found.margin * np.array(found.hardest_labelling)
    )


def test_a_decision_stops_at_the_first_bound_that_settles_it():
    points = gaussian(80, 160)
    margin = shattering_margin(points).margin
    kernel = points @ points.T
    by_size = np.abs(np.linalg.inv(kernel)).sum() ** -0.5
    by_lemma = (np.linalg.eigvalsh(kernel)[0] / 80) ** 0.5
    assert by_size < 0.99 * by_lemma < 0.9 * margin
    reasons = {
        0.99 * by_size / margin: (True, "the size of G⁻¹"),
        0.99 * by_lemma / margin: (True, "the eigenvalue lemma"),
        0.9: (True, "the SDP bound"),
        0.9999: (True, "the search"),
        1.0001: (False, "a hard labelling"),
        3: (False, "the trace"),
    }
    for share, expected in reasons.items():
        found = shattering_margin(points, share * margin)
        assert (found.shattered, found.reason) == expected
        assert found.margin_lower <= margin <= found.margin_upper


def test_one_dependence_is_found_among_more_points_than_exact_arithmetic_takes():
    points = np.random.default_rng(0).integers(-9, 10, (201, 230))
    points[-1] = points[0] + 3 * points[7]
    found = shattering_margin(points)
    assert (found.certified, found.margin_upper) == (True, 0)


def test_a_time_limit_gives_a_bracket():
    found = shattering_margin(gaussian(190, 1900), seconds=2)
    assert (found.certified, found.reason) == (False, "the time ran out")
    assert 0 < found.margin_lower < found.margin <= found.margin_upper


def test_ctrl_c_carries_the_bracket():
    threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(theory.Interrupted) as stopped:
        shattering_margin(gaussian(190, 1900), seconds=300)
    found = stopped.value.result
    assert not found.certified
    assert found.margin_lower < found.margin_upper


def test_hundreds_of_points_get_the_sdp_bracket():
    found = shattering_margin(gaussian(300, 600))
    assert 1 < found.margin_upper / found.margin_lower < math.sqrt(math.pi / 2)


def test_a_duplicate_among_hundreds_is_found_exactly():
    points = gaussian(250, 300)
    points[200] = points[7]
    found = shattering_margin(points)
    assert (found.margin, found.certified) == (0, True)
    assert found.hardest_labelling[7] == -found.hardest_labelling[200]


def test_more_points_than_hundreds_of_dimensions():
    points = gaussian(400, 250)
    found = shattering_margin(points)
    null = np.linalg.svd(points[:251].T)[2][-1]
    assert (found.margin_upper, found.certified) == (0, True)
    assert abs(np.sign(null) @ found.hardest_labelling[:251]) == 251


def test_sympy_numbers():
    root = sympy.sqrt(2)
    assert shattering_margin([[root, 0], [0, 1]]).margin_squared == Fraction(2, 3)
    assert shattering_margin([[1, 0], [0, 1]], 1 / root).shattered
    assert shattering_margin([[root, 0], [1, 1]]).margin == pytest.approx(
        math.sin(math.pi / 8) * 2**0.5
    )


def test_the_fat_dimension_of_a_large_set_is_a_bracket_with_a_shattered_subset():
    points = gaussian(80, 30)
    found = theory.fat_shattering_dimension(points, 1)
    assert found.dimension is None
    assert 8 <= found.lower == len(found.subset) < found.upper <= 30
    assert exact_margin2(points[list(found.subset)]) >= 1


def test_limits_and_bad_input():
    with pytest.raises(LimitExceeded, match="2,000 rows"):
        shattering_margin(np.ones((2001, 2)))
    with pytest.raises(InvalidInput, match="not positive semidefinite"):
        shattering_margin([[1, 2], [2, 1]], input="kernel")
    with pytest.raises(InvalidInput, match="row 1, column 2"):
        shattering_margin([[1.0, math.nan]])
    with pytest.raises(InvalidInput, match="seconds"):
        shattering_margin([[1]], seconds=0)


def test_a_result_with_a_very_long_square_has_a_short_repr():
    result = shattering_margin([[Fraction(3**5000, 2**7900)]])
    assert (result.margin_squared.numerator, len(repr(result)) < 300) == (3**10000, True)
