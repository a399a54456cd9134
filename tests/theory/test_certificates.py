"""A checker that accepted a forged certificate would make every verdict worthless."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from margincheck.theory.data import inputs
from margincheck.theory.shattering import convex, offsets, symbolic
from margincheck.theory.shattering.certificates import (
    DiagonalBound,
    Obstruction,
    OffsetObstruction,
    Separators,
)

POINTS = inputs.rational_matrix([[1, 1], [1, -1]], "points")
HALF, ONE, HAIR = Fraction(1, 2), Fraction(1), Fraction(1, 10**30)


@pytest.mark.parametrize("route", [convex, offsets])
def test_a_certificate_holds_on_its_own_side_of_the_tie_only(route):
    for gamma2, other in ((ONE, 1 + HAIR), (1 + HAIR, ONE)):
        found = route.decide(POINTS, gamma2)
        assert (found.check(POINTS, gamma2), found.check(POINTS, other)) == (True, False)


def test_separators_must_cover_and_separate_every_labelling():
    found = convex.decide(POINTS, ONE).by_labelling
    assert not Separators({(1, 1): found[1, 1]}).check(POINTS, ONE)
    assert not Separators(dict.fromkeys(found, found[1, 1])).check(POINTS, ONE)
    assert not Separators({y: (u[0] / 2, u[1] / 2) for y, u in found.items()}).check(POINTS, ONE)
    with_offsets = offsets.decide(POINTS, ONE)
    assert not replace(with_offsets, by_labelling=found).check(POINTS, ONE)
    assert not replace(with_offsets, offsets=(HALF, HALF)).check(POINTS, ONE)


@pytest.mark.parametrize(
    "forged",
    [
        Obstruction((1, 1), (HALF / 2, HALF / 2)),
        Obstruction((1, 1), (ONE, ONE)),
        Obstruction((1, 0), (HALF, HALF)),
        Obstruction((1, 1), (3 * HALF, -HALF)),
    ],
)
def test_an_obstruction_needs_signs_and_a_mixture(forged):
    assert not forged.check(POINTS, Fraction(100))
    assert not forged.check_kernel(symbolic.gram(POINTS), Fraction(100))


@pytest.mark.parametrize(
    "weights", [{(1, 1): (HALF, HALF)}, {(1, 1): (2 * ONE, -ONE), (-1, -1): (2 * ONE, -ONE)}]
)
def test_an_obstruction_with_offsets_must_cancel_them(weights):
    assert not OffsetObstruction(weights).check(POINTS, Fraction(100))


@pytest.mark.parametrize(
    ("diagonal", "valid"),
    [
        ((HALF, HALF), True),
        ((HALF, HALF + HAIR), False),
        ((HALF - HAIR, HALF), False),
        ((-ONE, ONE), False),
    ],
)
def test_a_diagonal_bound(diagonal, valid):
    assert DiagonalBound(diagonal).check_kernel(symbolic.gram(POINTS), ONE) == valid


@pytest.mark.parametrize("m", [24, 25, 37])
@pytest.mark.parametrize("room", [HAIR, -HAIR])
def test_a_large_diagonal_bound_fails_in_one_direction_that_no_block_shows(m, room):
    """G − D⁻¹ is a Gram matrix of rank m − 1, plus `room` times the identity."""
    factor = np.random.default_rng(m).integers(-3, 4, (m, m - 1)).astype(object)
    kernel = inputs.rational_matrix(factor @ factor.T + (m + room) * np.eye(m, dtype=object), "G")
    assert DiagonalBound((Fraction(1, m),) * m).check_kernel(kernel, ONE) == (room > 0)
