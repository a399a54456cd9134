"""The plugin runs each property below on the cases of the self-test that it is listed with."""

import math
from fractions import Fraction

import numpy as np

from margincheck.checks import Claim, catalogue
from margincheck.checks.claims.selftests.learners import _reach2, _worst_case
from margincheck.checks.claims.selftests.measurements import _ONE
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.distributions.tasks import DataSet
from margincheck.theory.learning import (
    adversary,
    learners,
    minimisers,
    numeric,
)
from margincheck.theory.learning.assessment import Assessment
from margincheck.theory.learning.trials import Trials


def aims_at_the_loss_plus_epsilon(m: int, k: int) -> bool:
    """A learner errs on every orthogonal point that it has not seen, so only error 1 is reached."""
    task, least_loss, sizes = DataSet(np.eye(2 * m), np.ones(2 * m)), k / 100, []
    for target in (0.99, 1.01):
        found = Assessment(
            task, _ONE, target - least_loss, 2, 99, learners.LEARNERS, least_loss=least_loss
        )
        found.measure_learner("mean", 2, Trials(0))
        sizes.append(found.complexities["mean"].size.value)
    return sizes == [math.inf, 1]


def least_loss_is_bounded(points: Matrix, k: int, gamma: Fraction) -> bool:
    """The loss found is never below the least, and is 0 where that is, a thousandth of γ aside."""
    rows, wider, narrower = points[:k], gamma * Fraction(1001, 1000), gamma * Fraction(999, 1000)
    found = learners.least_margin_loss_found(np.array(rows, dtype=float), gamma)
    separable = _reach2(rows) > wider**2
    return round(found * k) >= _worst_case(points, k, narrower)[0] and not (separable and found)


def constructions_agree(points: Matrix, k: int, gamma: Fraction) -> bool:
    """On the rows made independent by a coordinate of their own each."""
    floats = np.c_[np.array(points, dtype=float), 4 * np.eye(len(points))]
    rows = rational.from_flint(rational.from_floats(floats))
    exactly = minimisers.hard_predictor(rows[:k], rows[k:], gamma)
    found = adversary.construction(floats[:k], floats[k:], float(gamma))
    if exactly is None or found is None:
        # They may differ only where ‖w‖ is within rounding of 1.
        lengths = [
            np.linalg.norm(np.array(w, dtype=float)) for w in (exactly, found) if w is not None
        ]
        return all(length > 1 - 1e-12 for length in lengths)
    return np.allclose(numeric.into_ball(found), numeric.into_ball(np.array(exactly, dtype=float)))


PROPERTIES = [
    Claim(each.__name__, over=catalogue()[id].over, given=catalogue()[id].given, then=each)
    for id, properties in [
        ("thresholds-are-measured", [aims_at_the_loss_plus_epsilon]),
        ("learners-are-minimisers", [least_loss_is_bounded, constructions_agree]),
    ]
    for each in properties
]
