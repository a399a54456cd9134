"""The learners in floats, against exact arithmetic on tiny samples. Rows are signed points y·x."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import pytest
from hypothesis import strategies as st
from sympy import And, Eq, Implies

from margincheck.checks import Claim, strategies
from margincheck.checks.claims.comparing import computed, cross_check, within
from margincheck.checks.kinds import Integer, PointSet, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import derived
from margincheck.checks.model.statistical import Findings, StatisticalClaim
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities.points import gamma, k, m, radius2
from margincheck.checks.statistics.hypotheses import chance_at_least
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.strategies.numbers import vectors
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.learning import (
    adversary,
    convex,
    intervals,
    learners,
    minimisers,
    numeric,
    thresholds,
)
from margincheck.theory.learning import symbolic as losses
from margincheck.theory.shattering import symbolic
from margincheck.theory.shattering.nearest_point import nearest_weights

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile


def _reach2(rows: Matrix) -> Fraction:
    return nearest_weights(symbolic.gram(rows), [])[0]


@st.composite
def _samples(draw: st.DrawFn) -> dict[str, Any]:
    """The first k rows train. γ is near the best margin of some of them, so one may sit on it."""
    shift = draw(st.integers(0, 3))
    drawn = draw(st.lists(vectors(draw(st.integers(2, 3)), 3), min_size=3, max_size=6))
    rows = tuple((first + shift, *rest) for first, *rest in drawn)
    size = draw(st.integers(2, len(rows) - 1))
    level = _reach2(rows[: draw(st.integers(1, size))]) or Fraction(1)
    nudges = [Fraction(0), Fraction(-1, 4), Fraction(-1, 2), Fraction(1, 4)]
    return {"points": rows, "k": size, "gamma": draw(strategies.margins(level, nudges))}


samples = Domain("signed samples", _samples(), points=PointSet(), k=Integer(1, "m"), gamma=Real())


@lru_cache(maxsize=8)
def _worst_case(points: Matrix, k: int, gamma: Fraction) -> tuple[int, int]:
    return minimisers.worst_case(points[:k], points[k:], gamma)


def _losses_of(w: Any, rows: Matrix, gamma: Fraction) -> Fraction | int:
    """More than all of them, if w is outside the ball."""
    predictor = tuple(map(Fraction, w))
    lost = losses.margin_loss(rows, [1] * len(rows), predictor, gamma) * len(rows)
    return lost if rational.dot(predictor, predictor) <= 1 else len(rows) + 1


def minimiser_attains(points: Matrix, k: int, gamma: Fraction) -> bool:
    rows, least = points[:k], _worst_case(points, k, gamma)[0]
    found = minimisers.minimiser(rows, gamma)
    return _losses_of(found.predictor, rows, gamma) == found.losses == least


minimiser_is_exact = cross_check(
    "minimiser-is-exact",
    says="The exact minimiser has the least margin loss, as trying every active set shows.",
    rests_on=["losses-agree"],
    over=samples,
    given=[k < m],
    then=minimiser_attains,
)


def _fit(learner: learners.Learner, points: Any, k: int, gamma: Any) -> learners.Fit:
    floats = np.array(points, dtype=float)
    return learner.fit(floats[:k], Fraction(gamma), floats[k:])


def learners_are_honest(points: Matrix, k: int, gamma: Fraction) -> bool:
    least, worst = _worst_case(points, k, gamma)
    fits = [_fit(learner, points, k, gamma) for learner in learners.LEARNERS.values()]
    return all(
        _losses_of(fit.predictor, points[:k], gamma) == least
        and _losses_of(fit.predictor, points[k:], Fraction(0)) <= worst
        for fit in fits
        if fit.is_minimiser
    )


_reach = quantity(
    "reach",
    meaning="the best margin of the first k rows",
    exact=lambda points, k: algebraic.sqrt(_reach2(points[:k])),
)
_worst_errors = quantity(
    "worst_errors", exact=lambda points, k, gamma: _worst_case(points[: k + 1], k, gamma)[1]
)
_covered = quantity(
    "no_separator_errs",
    meaning="the cone program's certificate for the first test row",
    exact=lambda points, k, gamma: convex.no_separator_errs(
        np.array(points[:k], dtype=float), np.array(points[k], dtype=float), gamma
    ),
)
learners_are_minimisers = cross_check(
    "learners-are-minimisers",
    says="An output that is called a minimiser is one, and errs no more than the exact worst case.",
    rests_on=["minimiser-is-exact"],
    over=samples,
    given=[k < m],
    then=And(
        quantity("learners_are_honest", exact=learners_are_honest),
        Implies(
            _reach**2 > radius2 / 10**6,
            within(
                computed(
                    "svm_margin",
                    lambda points, k, gamma: (
                        points[:k] @ _fit(learners.SVM, points, k, float(gamma)).predictor
                    ).min(),
                ),
                _reach,
                _reach / 10**6,
            ),
        ),
        Implies(And(_reach > gamma, _covered), Eq(_worst_errors, 0)),
    ),
)


def _margin_kept_and_worst_error(m: int, seed: int) -> tuple[bool, Fraction]:
    rows = np.c_[np.full(2 * m, 2.0), np.random.default_rng(seed).normal(size=(2 * m, m))]
    found = np.array(list(adversary.attacks(rows[:m], rows[m:], np.eye(m + 1)[0])))
    attacks = rational.from_floats(found)
    values = (attacks * rational.from_floats(rows.T)).tolist()
    lengths2 = [sum(x * x for x in attack) for attack in attacks.tolist()]
    least = [min(row[:m]) for row in values]
    kept = all(x > 0 and x * x > length2 for x, length2 in zip(least, lengths2, strict=True))
    return kept, Fraction(max(sum(x <= 0 for x in row[m:]) for row in values), m)


def attacks_keep_the_margin(m: int, seed: int) -> bool:
    """On samples too large to be shattered. The safe w never errs, and an attack errs on half the
    test points on average, but on under a quarter for a rare single sample."""
    kept, errors = zip(*(_margin_kept_and_worst_error(m, s) for s in (seed, seed + 1)), strict=True)
    return all(kept) and sum(errors) / len(errors) >= Fraction(1, 4)


attacks_are_minimisers = cross_check(
    "attacks-are-minimisers",
    says="No attack has a training loss, and over two samples the worst has mean error ≥ 1/4.",
    over=Domain("random samples", m=Integer(16, 40), seed=Integer(0, 999)),
    then=attacks_keep_the_margin,
)


def _attack_trial(rng: np.random.Generator) -> tuple[int, ...]:
    """The exact worst number of test errors, then the adversary's and the SVM's."""
    rows: Floats = np.c_[np.full(7, 2.0), rng.integers(-12, 13, (7, 4)) / 4]
    points = tuple(tuple(map(Fraction, row)) for row in rows)
    fits = (_fit(learner, rows, 3, 1) for learner in (learners.ADVERSARY, learners.SVM))
    errors = (fit.is_minimiser * int(np.sum(rows[3:] @ fit.predictor <= 0)) for fit in fits)
    return minimisers.worst_case(points[:3], points[3:], Fraction(1))[1], *errors


def _attack_study(lab: Lab) -> Findings:
    worst, found, by_svm = lab.trials.repeat(_attack_trial, lab.sized(40, 200, 2000)).T
    what = "the exact worst case is attained, on 3 training and 4 test points"
    attained = intervals.proportion(int(np.sum(found == worst)), len(worst))
    return Findings(
        [chance_at_least(what, found == worst, 2 / 3)],
        [chance_at_least(what, by_svm == worst, 2 / 3)],
        {"the share of samples on which it is attained": attained},
    )


adversary_is_near_worst = StatisticalClaim(
    "adversary-is-near-worst",
    says="On tiny samples the adversary mostly errs as often as the exact worst minimiser.",
    origin=derived("a cross-check of implementations"),
    rests_on=["learners-are-minimisers"],
    study=_attack_study,
    tested="it attains the exact worst case on two samples in three, or more",
    twin="so does the max-margin SVM",
)


def _first_failure(points: Matrix, gamma: Fraction) -> int:
    sizes = range(1, len(points) + 1)
    return next(
        (n for n in sizes if not symbolic.eigenvalue_lemma_applies(points[:n], gamma**2)), 0
    )


prefixes_agree = cross_check(
    "prefixes-agree",
    says="Bisection by Cholesky finds the first prefix that fails the eigenvalue lemma.",
    rests_on=["eigenvalue-lemma-agrees"],
    over=samples.drawn_from(
        st.builds(
            lambda rows, level: {"points": tuple(rows), "gamma": Fraction(level, 2), "k": 1},
            st.lists(vectors(9, 3), min_size=3, max_size=10),
            st.integers(1, 8),
        )
    ),
    then=Eq(
        computed(
            "float_first_failure",
            lambda points, gamma: thresholds.first_failing_prefix(points @ points.T, gamma**2) or 0,
        ),
        quantity("first_failure", exact=_first_failure),
    ),
)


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


ON_SAMPLES = [
    Claim(
        each.__name__,
        over=learners_are_minimisers.over,
        given=learners_are_minimisers.given,
        then=each,
    )
    for each in (least_loss_is_bounded, constructions_agree)
]
