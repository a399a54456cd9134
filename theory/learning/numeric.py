"""The losses in floating point."""

import numpy as np

from margincheck.theory.arithmetic.rational import Floats


def margin_loss(
    points: Floats, labels: Floats, predictor: Floats, gamma: float, weights: Floats | None = None
) -> float:
    """P[y⟨w,x⟩ ≤ γ], with no regard to rounding. At γ = 0 it is the error."""
    return float(np.average(labels * (points @ predictor) <= gamma, weights=weights))


def margin_loss_bounds(
    points: Floats, labels: Floats, predictor: Floats, gamma: float, weights: Floats | None = None
) -> tuple[float, float]:
    """The loss without, and with, the points whose side of the margin is lost in rounding."""
    values = labels * (points @ predictor)
    doubt = (len(predictor) + 4) * 2.0**-52 * (np.abs(points) @ np.abs(predictor) + gamma)
    return (
        float(np.average(values + doubt <= gamma, weights=weights)),
        float(np.average(values - doubt <= gamma, weights=weights)),
    )


def into_ball(predictor: Floats) -> Floats:
    """The same direction, as long as rounding allows without leaving the unit ball."""
    predictor = predictor / (np.abs(predictor).max() or 1)
    length = np.linalg.norm(predictor) * (1 + (len(predictor) + 4) * 2.0**-52)
    return predictor / (length or 1)
