"""Vectors of signs, such as a labelling."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.axes import Sizes
from margincheck.checks.kinds.space import (
    Chart,
    Space,
)
from margincheck.theory.arithmetic.rational import Floats


@dataclass(frozen=True)
class Signs(Array):
    """A variable that is a labelling: ±1 for each point.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Signs().admits((1, -1), {"m": 2})
    True
    """

    axes: tuple[str, ...] = ("m",)

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and set(value) <= {1, -1}

    def drawn(self, draw: Any, shape: tuple[int, ...]) -> Any:
        return tuple(Fraction(draw(strategies.numbers.signs())) for _ in range(shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return SignSpace(rng, self)


class SignSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        index = np.arange(size)
        patterns = [index < self.rng.integers(size + 1), index % 2, self.rng.random(size) < 0.5]
        return np.where(self.pick([*patterns, index >= 0]), 1.0, -1.0)

    def mutate(self, array: Floats, size: int) -> Floats:
        return np.where(np.arange(size) == self.rng.integers(size), -array, array)

    def chart(self, array: Floats) -> Chart:
        return Chart(0, lambda z: np.tile(array, (len(z), 1)))

    def projected(self, arrays: Floats) -> Floats:
        return np.where(arrays < 0, -1.0, 1.0)
