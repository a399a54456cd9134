"""Vectors of weights: not negative, and not all zero."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import Array, VectorSpace
from margincheck.checks.kinds.declared import VECTOR, Declared
from margincheck.checks.kinds.space import (
    Coordinates,
    Space,
)
from margincheck.theory.arithmetic.rational import Floats, Vector

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn


@dataclass(frozen=True)
class Weights(Array):
    """A variable that is the points' probabilities, up to a common factor.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Weights().admits((0, 0), {"m": 2})
    False
    """

    axes: tuple[str, ...] = ("m",)
    low: int | None = 0

    def meets_conditions(self, value: Vector) -> bool:
        return any(value)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Vector:
        odds = super().small_value(lengths, numbers)
        return odds if any(odds) else (Fraction(1),) * lengths[0]

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Vector:
        return tuple(Fraction(draw(strategies.numbers.integers(1, 6))) for _ in range(shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return WeightSpace(rng, self)


class Probabilities(Weights):
    """Weights with sum 1."""

    conditions = ("sum(x) == 1",)

    def meets_conditions(self, value: Vector) -> bool:
        return sum(value) == 1

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Vector:
        odds = super().small_value(lengths, numbers)
        return tuple(x / sum(odds) for x in odds)

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Vector:
        odds = super().drawn(draw, shape)
        return tuple(x / sum(odds) for x in odds)


DECLARED = [Declared("weights", Probabilities, VECTOR)]


class WeightSpace(VectorSpace):
    def projected(self, arrays: Floats) -> Floats:
        values = super().projected(arrays)
        values = values + ~values.any(axis=-1, keepdims=True)
        return values / values.sum(axis=-1, keepdims=True) if self._has_sum_one else values

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        odds = super().coordinates(arrays, by_factors=by_factors)
        if not self._has_sum_one:
            return odds
        return replace(odds, formula=f"{odds.formula}/sum({odds.formula})")

    def direct_sum(self, blocks: Sequence[Floats]) -> Floats:
        return self.projected(super().direct_sum(blocks))

    def repaired(self, exact: Vector) -> Vector:
        total = sum(exact) if self._has_sum_one else Fraction(1)
        return tuple(x / (total or 1) for x in exact)

    @property
    def _has_sum_one(self) -> bool:
        return isinstance(self.kind, Probabilities)
