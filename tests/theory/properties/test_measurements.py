"""The measuring instruments, on cases whose answer is known."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from scipy import special

from margincheck.checks import Claim, check
from margincheck.checks.claims.comparing import cross_check
from margincheck.checks.kinds import Integer
from margincheck.checks.model.domain import Domain
from margincheck.theory.distributions.laws import Sign
from margincheck.theory.distributions.shapes import SHAPES, signal_task
from margincheck.theory.distributions.tasks import DataSet
from margincheck.theory.learning import intervals, learners
from margincheck.theory.learning.assessment import Assessment
from margincheck.theory.learning.curves import sample_complexity
from margincheck.theory.learning.thresholds import shattering_chance
from margincheck.theory.learning.trials import Trials
from margincheck.theory.shattering import numeric

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile

_ONE = Fraction(1)


@dataclass(frozen=True)
class _KnownCurve:
    """An experiment whose mean error is 0.1·√(crossing/n), and whose 4 trials are 5% off it."""

    crossing: int

    def outcomes(self, size: int, count: int, trials: Trials) -> np.ndarray:
        error = min(0.1 * math.sqrt(self.crossing / size), 0.9)
        return np.c_[error * (1 + np.resize([0.05, -0.05], count)), np.ones(count)]


def finds_the_crossing(m: int, start: int) -> bool:
    """The mean's interval is ±9.19%, which moves the crossing by the square of that."""
    curve: Any = _KnownCurve(m)
    found, cut = (
        sample_complexity(curve, 0.1, 4, Trials(0), start, most) for most in (4000, m // 2)
    )
    expected = [m * share**2 for share in (1, 1 - 0.0919, 1 + 0.0919)]
    measured = [found.size.value, found.size.lower, found.size.upper]
    near = np.allclose(measured, expected, rtol=0.01, atol=1)
    # The crossing may lie in the grid's last step.
    last = sample_complexity(curve, 0.1, 4, Trials(0), start, m + 1).size.value
    near = near and math.isclose(last, m, rel_tol=0.01, abs_tol=1)
    return bool(
        near and len(found.curve) <= 5 and (cut.size.value, cut.size.lower) == (math.inf, m // 2)
    )


complexity_finds_crossing = cross_check(
    "complexity-finds-crossing",
    says="On a known learning curve, the measured sample complexity and its interval are right.",
    over=Domain("known curves", m=Integer(8, 2000), start=Integer(1, 3000)),
    then=finds_the_crossing,
)


def measures_orthogonal_points(m: int, k: int) -> bool:
    """Orthogonal points of squared length m + ½ are shattered, by the lemma too, up to m."""
    task = DataSet(math.sqrt(m + 0.5) * np.eye(40), np.resize([1.0, -1.0], 40))
    found = Assessment(task, _ONE, 0.1, k, largest=99, chosen={})
    found.measure_loss(Trials(0))
    found.measure_shattering(2, Trials(0))
    chances = [(each.probability.value, each.undecided) for each in found.shattering]
    return (
        found.threshold is not None
        and vars(found.threshold) == dict.fromkeys(("value", "lower", "upper"), (m + 1) / 2)
        and chances == [(each.size <= m, 0) for each in found.shattering] != []
        and (found.least_loss or 0) >= 1 - m / 40
        and not found.lower_bound_applies
        and found.largest == 20
    )


thresholds_are_measured = cross_check(
    "thresholds-are-measured",
    says="On orthogonal points, mγ and shattering come out as their closed forms.",
    over=Domain("orthogonal data", m=Integer(3, 15), k=Integer(4, 60)),
    then=measures_orthogonal_points,
)


def has_its_k(shape: int, k: int) -> bool:
    task = signal_task(list(SHAPES)[shape], Sign(), k)
    losses = [task.least_margin_loss(gamma) for gamma in (Fraction(199, 100), 2 * _ONE)]
    return task.distribution.k_gamma(_ONE) == k and losses == [0, None]


designs_have_their_k = cross_check(
    "designs-have-their-k",
    says="Each spectrum of the experiments has the kγ that it is built for, and ℓ*γ = 0.",
    over=Domain("designs", shape=Integer(0, len(SHAPES) - 1), k=Integer(8, 128)),
    then=has_its_k,
)


def chance_follows_the_engine(m: int, seed: int) -> bool:
    """Every draw is the whole set, and γ is too near its margin for the cheap bounds."""
    rows = np.random.default_rng(seed).normal(size=(m, 2 * m))
    task, margin, count = DataSet(rows, np.ones(m)), float(numeric.margin(rows)), 2 + seed % 23
    found = [
        shattering_chance(task, Fraction(margin * share), m, count, Trials(0))
        for share in (0.999, 1.001)
    ]
    return [(each.probability, each.undecided) for each in found] == [
        (intervals.proportion(successes, count), 0) for successes in (count, 0)
    ]


shattering_chance_agrees = cross_check(
    "shattering-chance-agrees",
    says="The chance of shattering counts each draw once, and decides it as enumeration does.",
    over=Domain("random sets", m=Integer(3, 17), seed=Integer(0, 999)),
    then=chance_follows_the_engine,
)


def ends_meet_their_definitions(m: int, seed: int) -> bool:
    """At each end, a result as extreme as the one seen has a chance of 2.5%."""
    values, successes = np.random.default_rng(seed).uniform(0.4, 0.6, m), 1 + seed % (m - 1)
    share, centre = intervals.proportion(successes, m), intervals.mean(values)
    outside = int((values < intervals.median(values).lower).sum())
    tails = [special.bdtrc(successes - 1, m, share.lower), special.bdtr(successes, m, share.upper)]
    tails.append(special.stdtr(m - 1, (centre.lower - values.mean()) * m**0.5 / values.std(ddof=1)))
    ratio = intervals.Estimate(4, 2, 6).scaled(m).over(intervals.Estimate(2, 1, 4))
    return bool(
        np.allclose(tails, 0.025)
        and special.bdtr(outside, m, 0.5) <= 0.025 < special.bdtr(outside + 1, m, 0.5)
        and ratio == intervals.Estimate(2 * m, m / 2, 6 * m)
    )


intervals_agree = cross_check(
    "intervals-agree",
    says="The ends of the confidence intervals leave 2.5% on their side.",
    over=Domain("samples", m=Integer(6, 60), seed=Integer(0, 999)),
    then=ends_meet_their_definitions,
)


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


target_is_right = Claim(
    "aims_at_the_loss_plus_epsilon",
    over=thresholds_are_measured.over,
    then=aims_at_the_loss_plus_epsilon,
)


def test_the_evidence_of_intervals_agree_is_float():
    assert check(intervals_agree).evidence == "float"
