"""Decisions on many small sets at once: cheap bounds for all, enumeration for those left."""

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.shattering import numeric

MAX_ENUMERATED = 16


def shattered_bounds(points: Floats, gamma: float, doubt: float = 0.0) -> tuple[np.ndarray, ...]:
    """For sets of shape (n, m, d): which are surely γ-shattered, and which may be.

    The two differ within rounding of a tie, or `doubt` of it, and where a set past
    `MAX_ENUMERATED` points falls between the eigenvalue lemma and the trace condition.
    """
    count, m, d = points.shape
    if m > d:
        return np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
    error = 2 * numeric.rounding_error(points) + doubt + 2.0**-51 * gamma
    values = numeric.singular_values(points)
    with np.errstate(divide="ignore"):
        lower, upper = values[:, -1] / np.sqrt(m), (values**-2.0).sum(axis=1) ** -0.5
    between = (lower - error < gamma) & (upper + error >= gamma)
    if m <= MAX_ENUMERATED and between.any():
        lower[between] = upper[between] = numeric.margin(points[between])
    return lower - error >= gamma, upper + error >= gamma
