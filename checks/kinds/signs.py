"""Vectors of signs, such as a labelling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import OF_SIGNS, Array
from margincheck.checks.kinds.declared import VECTOR, Declared
from margincheck.checks.kinds.space import (
    Chart,
    Space,
)
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.errors import Undecided

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

MOST_LISTED = 12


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

    conditions = (OF_SIGNS,)

    def meets_conditions(self, value: Vector) -> bool:
        return set(value) <= {1, -1}

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Vector:
        return tuple(Fraction(-1 if next(numbers) < 1 else 1) for _ in range(lengths[0]))

    def every_value(self, lengths: Sequence[int]) -> Iterator[Vector]:
        if lengths[0] > MOST_LISTED:
            raise Undecided(f"a range over signs is limited to {MOST_LISTED} of them")
        return product([Fraction(1), Fraction(-1)], repeat=lengths[0])

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Vector:
        return tuple(Fraction(draw(strategies.numbers.signs())) for _ in range(shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return SignSpace(rng, self)


DECLARED = [Declared("signs", Signs, VECTOR)]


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
