"""Shattering at the origin straight from the definition: one cone program a labelling."""

from fractions import Fraction
from functools import lru_cache

import cvxpy as cp
import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.errors import LimitExceeded
from margincheck.theory.shattering.certificates import Obstruction, Separators, signed_combination
from margincheck.theory.shattering.nearest_point import nearest_weights
from margincheck.theory.shattering.symbolic import Labelling, labellings
from margincheck.theory.solving import propose
from margincheck.theory.threads import cached_per_thread

MAX_POINTS = 16


class LabellingProgram:
    """max t over ‖w‖ ≤ 1 with yi⟨w,xi⟩ ≥ t, compiled once for a shape."""

    def __init__(self, m: int, d: int) -> None:
        self.signed_points = cp.Parameter((m, d))
        separator, reach = cp.Variable(d), cp.Variable()
        self.margins = self.signed_points @ separator >= reach
        self.problem = cp.Problem(cp.Maximize(reach), [self.margins, cp.norm(separator) <= 1])

    def active_points(self, signed_points: Floats) -> list[int]:
        """The points that the solver believes to be on the margin, surest first."""
        self.signed_points.value = signed_points
        if not propose(self.problem):
            return []
        weights = np.ravel(self.margins.dual_value)
        return [int(i) for i in np.argsort(-weights) if weights[i] > 1e-6]


_program = cached_per_thread(LabellingProgram)


@lru_cache(maxsize=4096)
def reach(points: Matrix, labelling: Labelling) -> tuple[Fraction, Vector]:
    """The square of the best margin for one labelling, and the weights that prove it the best."""
    signed = tuple(tuple(y * x for x in row) for y, row in zip(labelling, points, strict=True))
    floats, _ = rational.normalised(signed)
    proposed = _program(*floats.shape).active_points(floats)
    return nearest_weights(rational.multiply(signed, rational.transpose(signed)), proposed)


def margin_squared(points: Matrix) -> Fraction:
    """The square of the largest γ that every labelling reaches."""
    return min(reach(points, y)[0] for y in _every_labelling(points))


def decide(points: Matrix, gamma2: Fraction) -> Separators | Obstruction:
    """Whether the points are shattered at the origin, as a certificate that has been checked."""
    certificate = _certificate(points, gamma2)
    if not certificate.check(points, gamma2):
        raise AssertionError(f"an exact certificate failed its check: {certificate}")
    return certificate


def _certificate(points: Matrix, gamma2: Fraction) -> Separators | Obstruction:
    separators = {}
    for labelling in _every_labelling(points):
        distance2, weights = reach(points, labelling)
        if distance2 < gamma2:
            return Obstruction(labelling, weights)
        nearest = signed_combination(points, labelling, weights)
        separators[labelling] = tuple(x / distance2 for x in nearest)
    return Separators(separators)


def _every_labelling(points: Matrix) -> list[Labelling]:
    if len(points) > MAX_POINTS:
        raise LimitExceeded(f"{len(points)} points: cvxpy by labelling is limited to {MAX_POINTS}")
    return labellings(len(points))
