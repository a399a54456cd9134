"""Shattering with offsets, which couple the labellings into one joint cone program."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import cvxpy as cp
import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.errors import LimitExceeded
from margincheck.theory.shattering import convex
from margincheck.theory.shattering.certificates import (
    Obstruction,
    OffsetObstruction,
    OffsetSeparators,
)
from margincheck.theory.solving import propose
from margincheck.theory.threads import cached_per_thread

MAX_POINTS = 6


class _JointProgram:
    """max t over offsets r and a ‖w_y‖ ≤ 1 for each y, with yi(⟨w_y,xi⟩ − ri) ≥ t."""

    def __init__(self, m: int, d: int) -> None:
        self.labellings = list(product((1, -1), repeat=m))
        self.points = cp.Parameter((m, d))
        self.separators = cp.Variable((2**m, d))
        self.offsets = cp.Variable((1, m))
        self.reach = cp.Variable()
        values = self.separators @ self.points.T - np.ones((2**m, 1)) @ self.offsets
        self.margins = cp.multiply(np.array(self.labellings), values) >= self.reach
        in_ball = cp.norm(self.separators, axis=1) <= 1
        self.problem = cp.Problem(cp.Maximize(self.reach), [self.margins, in_ball])

    def solve(self, points: Floats) -> bool:
        self.points.value = points
        return propose(self.problem)


_program = cached_per_thread(_JointProgram)


def decide(points: Matrix, gamma2: Fraction) -> OffsetSeparators | OffsetObstruction:
    """Whether some offsets shatter the points, as a certificate that has been checked."""
    if len(points) > MAX_POINTS:
        raise LimitExceeded(f"{len(points)} points: the joint program is limited to {MAX_POINTS}")
    for certificate in solver_candidates(points):
        if certificate.check(points, gamma2):
            return certificate
    # Rounding fails within the solver's accuracy of a tie. The exact solution at the origin is
    # then the candidate, and faces the same check against the definition with offsets.
    certificate = _from_origin(points, gamma2)
    if not certificate.check(points, gamma2):
        raise AssertionError(f"an exact certificate failed its check: {certificate}")
    return certificate


def solver_candidates(points: Matrix) -> Iterator[OffsetSeparators | OffsetObstruction]:
    """The joint program's primal and dual solutions, rounded to rationals and not yet checked."""
    floats, scale = rational.normalised(points)
    program = _program(*floats.shape)
    if not program.solve(floats):
        return
    offsets = rational.scaled(rational.rounded(np.asarray(program.offsets.value)), scale)
    separators = rational.rounded(np.asarray(program.separators.value))
    weights = rational.rounded(np.maximum(program.margins.dual_value, 0))
    labellings = program.labellings

    unscaled = OffsetSeparators(offsets[0], dict(zip(labellings, separators, strict=True)))
    if (gap := unscaled.least_gap(points)) > 0:
        by_labelling = dict(zip(labellings, rational.scaled(separators, 1 / gap), strict=True))
        yield OffsetSeparators(rational.scaled(offsets, 1 / gap)[0], by_labelling)

    balanced = [list(row) for row in weights]
    for i in range(len(points)):
        # The first labelling is all +1 and the last all −1, so one of them absorbs the rounding.
        surplus = rational.dot((y[i] for y in labellings), (a[i] for a in weights))
        balanced[-1 if surplus > 0 else 0][i] += max(surplus, -surplus)
    yield OffsetObstruction(dict(zip(labellings, map(tuple, balanced), strict=True)))


def _from_origin(points: Matrix, gamma2: Fraction) -> OffsetSeparators | OffsetObstruction:
    origin = convex.decide(points, gamma2)
    if isinstance(origin, Obstruction):
        opposite = tuple(-y for y in origin.labelling)
        return OffsetObstruction({origin.labelling: origin.weights, opposite: origin.weights})
    opposites = {
        tuple(-sign for sign in y): tuple(-x for x in u) for y, u in origin.by_labelling.items()
    }
    return OffsetSeparators((Fraction(0),) * len(points), {**origin.by_labelling, **opposites})
