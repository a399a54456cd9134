"""The fat-shattering bounds in floating point, for arrays of radii."""

import numpy as np
from numpy.typing import ArrayLike

from margincheck.theory.arithmetic.rational import Floats


def norm_bound(radius2: ArrayLike, gamma: float, d: int) -> Floats:
    return np.minimum(d, np.divide(radius2, gamma * gamma))


def limited_bound(radius2: ArrayLike, gamma: float, k: ArrayLike) -> Floats:
    return 1.5 * (np.asarray(radius2, dtype=float) / (gamma * gamma) + np.asarray(k) + 1)


def sharp_bound(radius2: ArrayLike, gamma: float, k: ArrayLike) -> Floats:
    """The largest m with m − k ≤ √(m·B²)/γ, solved as a quadratic in √m."""
    half = np.sqrt(radius2) / (2 * gamma)
    return np.square(half + np.hypot(half, np.sqrt(k)))
