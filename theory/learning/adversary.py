"""Candidates for the worst margin-error minimiser. The caller checks that each is a minimiser."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_solve
from scipy.optimize import minimize
from scipy.special import expit

from margincheck.theory.arithmetic.rational import Floats

# The width of the smoothed error, in units of γ, and the price of a short training margin.
# Starting soft lets whole groups of test points cross before single ones are fought over.
_SCHEDULE = ((4, 0.1), (2, 0.3), (1, 1), (0.5, 2), (0.25, 5), (0.12, 15), (0.06, 60))
_STEPS = 25
_BLENDS = np.append(0, np.geomspace(1e-4, 1, 60))


def construction(training: Floats, test: Floats, gamma: float) -> Floats | None:
    """The shortest w with margin γ on the training rows and −γ/2 on the test rows, if ‖w‖ < 1."""
    rows = np.vstack([training, test])
    if len(rows) > rows.shape[1]:
        return None
    targets = np.repeat([gamma, -gamma / 2], [len(training), len(test)])
    try:
        predictor = cho_solve((np.linalg.cholesky(rows @ rows.T), True), targets) @ rows
    except np.linalg.LinAlgError:
        return None
    return predictor if predictor @ predictor < 1 else None


def attacks(training: Floats, test: Floats, safe: Floats) -> Iterator[Floats]:
    """Directions with training margins over 1 that err on many test rows, from `safe` on."""
    rows, count = np.vstack([training, test]), len(training)
    values, axes = _principal_axes(rows)
    # In whitened coordinates the optimiser's steps suit large and small directions alike.
    stretch = 1 / np.sqrt(values / count + 2)
    whitened = (rows @ axes * stretch).astype(np.float32)

    def loss(position: Floats, width: float, price: float) -> tuple[float, Floats]:
        length = np.linalg.norm(stretch * position)
        margins = whitened @ position.astype(np.float32) / length
        shortfalls = np.maximum(1 + width / 5 - margins[:count], 0)
        right = expit(margins[count:] / width + 1)
        slopes = np.concatenate([-2 * price * shortfalls, right * (1 - right) / width])
        radial = (slopes @ margins) * stretch**2 * position / length
        gradient = (slopes.astype(np.float32) @ whitened - radial) / length
        return price * shortfalls @ shortfalls + right.sum(), gradient

    position = safe @ axes / stretch
    for stage in _SCHEDULE:
        options = {"maxiter": _STEPS}
        position = minimize(loss, position, stage, "L-BFGS-B", jac=True, options=options).x
        yield _made_feasible(axes @ (stretch * position), safe, training)


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    wide = rows.shape[1] > len(rows)
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    used = values > 1e-13 * values[-1]
    values, vectors = values[used], vectors[:, used]
    return values, rows.T @ vectors / np.sqrt(values) if wide else vectors


def _made_feasible(predictor: Floats, safe: Floats, training: Floats) -> Floats:
    """The first blend towards the safe predictor that has every margin over 1."""
    ends = np.array([predictor / np.linalg.norm(predictor), safe])
    weights = np.c_[1 - _BLENDS, _BLENDS]
    lengths = np.linalg.norm(weights @ ends, axis=1)
    feasible = (weights @ (ends @ training.T)).min(axis=1) > lengths * (1 + 1e-9)
    return weights[feasible.argmax()] @ ends if feasible.any() else safe
