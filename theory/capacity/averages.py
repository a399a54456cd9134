"""The Rademacher complexity of a class on a sample."""

from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats


def all_signs(count: int) -> np.ndarray:
    """A column for each choice of so many signs."""
    return 1 - 2 * (np.arange(2**count) >> np.arange(count)[:, None] & 1)


def correlations(values: Exacts) -> Exacts:
    """A row for each choice of signs, with each function's sum under those signs."""
    signs = all_signs(values.shape[1]).astype(object) * Fraction(1)
    return arrays.product(values, signs).T


def complexity(largest: list[Exact], points: int) -> Exact:
    """From the largest entry of each row of the `correlations`."""
    return arrays.total(arrays.array(largest)) / (len(largest) * points)


def complexity_in_floats(values: Floats) -> Floats:
    points = values.shape[-1]
    return (values @ all_signs(points)).max(axis=-2).mean(axis=-1) / points
