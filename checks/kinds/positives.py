"""Vectors of positive numbers, which are declared as positive[n]."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import Array, VectorSpace
from margincheck.checks.kinds.space import Space
from margincheck.theory.arithmetic.rational import Floats, Vector

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

_IN_PLACE_OF_ZERO = 1e-3  # of the largest entry


@dataclass(frozen=True)
class Positives(Array):
    low: int | None = 0

    conditions = ("all(x[i] > 0 for i in 1..n)",)

    def meets_conditions(self, value: Vector) -> bool:
        return all(value)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Vector:
        return tuple(each or Fraction(1, 4) for each in super().small_value(lengths, numbers))

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Vector:
        return tuple(draw(strategies.numbers.positive_rationals()) for _ in range(shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return PositiveSpace(rng, self)


class PositiveSpace(VectorSpace):
    def projected(self, arrays: Floats) -> Floats:
        values = super().projected(arrays)
        largest = values.max(axis=-1, keepdims=True)
        return np.where(values > 0, values, np.where(largest > 0, _IN_PLACE_OF_ZERO * largest, 1))
