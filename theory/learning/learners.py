"""Learners in floating point. Each sees signed points y·x, and returns a w in the unit ball."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import nnls

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.learning import adversary, numeric

MAX_EXACT_POINTS = 10
_THIN = 1e-4  # of the widest column; its square is about the solvers' accuracy


@dataclass(frozen=True)
class Fit:
    """`is_minimiser`: it was checked that no w has a smaller training margin loss."""

    predictor: Floats
    is_minimiser: bool


@dataclass(frozen=True)
class Learner:
    """`fit` takes the training rows, γ, and the test points signed by their likely labels."""

    name: str
    description: str
    fit: Callable[[Floats, Fraction, Floats], Fit]
    sees_test_points: bool = False
    rotation_invariant: bool = True


def checked(predictor: Floats, rows: Floats, gamma: Fraction, losses: int = 0) -> Fit:
    """As a unit vector, against the least number of `losses`, with rounding counted against it."""
    unit = numeric.into_ball(predictor)
    most = numeric.margin_loss_bounds(rows, np.ones(len(rows)), unit, float(gamma))[1]
    return Fit(unit, round(most * len(rows)) <= losses)


def max_margin(rows: Floats) -> Floats | None:
    """The hard-margin SVM with no bias, which scikit-learn lacks: a least-distance program."""
    return _separator(_least_distance, rows)


def _separator(solve: Callable[[Floats], Floats | None], rows: Floats) -> Floats | None:
    """Solvers lose columns far thinner than the rest, so a second try widens those."""
    sizes = np.abs(rows).max(axis=0)
    widths = np.clip(sizes / (_THIN * sizes.max() or 1), 1e-150, 1)
    for scales in [1.0, *[widths] * bool((widths[sizes > 0] < 1).any())]:
        found = solve(rows / scales)
        if found is not None and (rows @ (found := found / scales)).min() > 0:
            return numeric.into_ball(found)
    return None


def _least_distance(rows: Floats) -> Floats | None:
    system = np.vstack([rows.T / (np.abs(rows).max() or 1), np.ones(len(rows))])
    try:
        weights = nnls(system, np.eye(1, len(system), len(system) - 1)[0])[0]
    except RuntimeError:
        return None
    return weights @ rows


def soft_margin(rows: Floats, cost: float, penalty: str = "l2") -> Floats:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    if len(rows) == 1:
        return rows[0]
    if rows.shape[1] > 2 * len(rows) and penalty == "l2":
        # The answer lies in the rows' span, where it is found much sooner.
        basis, within = np.linalg.qr(rows.T)
        return basis @ soft_margin(within.T, cost)
    # With no bias the labels can be dealt out at will, and scikit-learn wants two classes.
    labels = np.resize([1.0, -1.0], len(rows))
    model = LinearSVC(C=cost, penalty=penalty, fit_intercept=False, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return np.asarray(model.fit(rows * labels[:, None], labels).coef_[0])


def least_margin_loss_found(rows: Floats, gamma: Fraction) -> float:
    """The best of a few SVMs on these rows: an upper bound on their least margin loss."""
    scaled = rows / float(gamma)
    candidates = [
        rows.mean(axis=0),
        *(soft_margin(scaled, 10.0**e / len(rows)) for e in range(-1, 6)),
    ]
    if len(rows) <= 5000 and (widest := max_margin(rows)) is not None:
        candidates.append(widest)
    ones = np.ones(len(rows))
    return min(numeric.margin_loss(scaled, ones, numeric.into_ball(w), 1.0) for w in candidates)


def _svm(rows: Floats, gamma: Fraction, test: Floats) -> Fit:
    widest = max_margin(rows)
    return checked(soft_margin(rows / float(gamma), 1.0) if widest is None else widest, rows, gamma)


def _soft_svm(rows: Floats, gamma: Fraction, test: Floats) -> Fit:
    """A w with margin γ pays as much for its length as for a mean squared hinge loss of 1/20."""
    return checked(soft_margin(rows / float(gamma), 10 / len(rows)), rows, gamma)


def _l1(rows: Floats, gamma: Fraction, test: Floats) -> Fit:
    from margincheck.theory.learning.convex import least_l1_separator

    scaled = rows / (np.abs(rows).max() or 1)
    sparse = _separator(least_l1_separator, scaled)
    return checked(soft_margin(scaled, 10.0, "l1") if sparse is None else sparse, rows, gamma)


def _class_mean(rows: Floats, gamma: Fraction, test: Floats) -> Fit:
    return checked(rows.mean(axis=0), rows, gamma)


def _construction(rows: Floats, gamma: Fraction, test: Floats) -> Fit:
    hard = adversary.construction(rows, test, float(gamma))
    if hard is not None and (found := checked(hard, rows, gamma)).is_minimiser:
        return found
    return _svm(rows, gamma, test)


def _adversary(rows: Floats, gamma: Fraction, test: Floats) -> Fit:
    best, kept, losses = _construction(rows, gamma, test), rows, 0
    if not best.is_minimiser and len(rows) <= MAX_EXACT_POINTS:
        best, kept, losses = _exact(rows, gamma)
    if not best.is_minimiser or (test @ best.predictor <= 0).all():
        return best
    if not len(kept):
        return Fit(0 * best.predictor, True)
    attacks = adversary.attacks(kept / float(gamma), test / float(gamma), best.predictor)
    fits = [best, *(checked(attack, rows, gamma, losses) for attack in attacks)]
    return max(fits, key=lambda fit: fit.is_minimiser * np.sum(test @ fit.predictor <= 0))


def _exact(rows: Floats, gamma: Fraction) -> tuple[Fit, Floats, int]:
    from margincheck.theory.learning import minimisers

    found = minimisers.minimiser(tuple(tuple(map(Fraction, row)) for row in rows.tolist()), gamma)
    fit = checked(np.array(found.predictor, dtype=float), rows, gamma, found.losses)
    return fit, rows[rows @ fit.predictor > float(gamma)], found.losses


SVM = Learner("svm", "the max-margin SVM, or a soft one if the sample is not separable", _svm)
SOFT_SVM = Learner("svm", "the soft-margin SVM with C = 10/(nγ²)", _soft_svm)
L1 = Learner("l1", "the separator of least L1 norm", _l1, rotation_invariant=False)
CLASS_MEAN = Learner("mean", "the nearest class mean", _class_mean)
CONSTRUCTION = Learner(
    "construction", "the paper's minimiser where it exists, else the SVM", _construction, True
)
ADVERSARY = Learner("adversary", "the worst minimiser found", _adversary, True)
LEARNERS = {learner.name: learner for learner in (ADVERSARY, CONSTRUCTION, SVM, L1, CLASS_MEAN)}
