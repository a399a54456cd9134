"""Orthogonal projections."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import IDEMPOTENT, SEMIDEFINITE, SYMMETRIC
from margincheck.checks.kinds.declared import SQUARE, Declared
from margincheck.checks.kinds.orthogonal import TURN, OrthogonalSpace, cayley
from margincheck.checks.kinds.space import (
    DUST,
    Chart,
    Coordinates,
    Space,
    decimals,
    factor_of,
    triangle,
    without_dust,
)
from margincheck.checks.kinds.symmetric import Symmetric
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.dimension.symbolic import complement_projection

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn


class Projection(Symmetric):
    """An orthogonal projection."""

    conditions = (SYMMETRIC, IDEMPOTENT)
    consequences = (SEMIDEFINITE,)

    def meets_conditions(self, value: Matrix) -> bool:
        return super().meets_conditions(value) and rational.multiply(value, value) == value

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        count = 1 + next(numbers).numerator % lengths[0]
        return complement_projection(super().small_value(lengths, numbers)[:count])

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        count = draw(strategies.numbers.integers(1, shape[0]))
        removed = (draw(strategies.numbers.vectors(shape[0], 2)) for _ in range(count))
        return complement_projection(tuple(removed))

    def space(self, rng: np.random.Generator) -> Space:
        return ProjectionSpace(rng, self)


DECLARED = [Declared("projection", Projection, SQUARE)]


class ProjectionSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        rank = self.pick([1, size - 1, self.rng.integers(size + 1)])
        basis = OrthogonalSpace(self.rng, self.kind).sample(size)[:, :rank]
        return without_dust(basis @ basis.T)

    def mutate(self, array: Floats, size: int) -> Floats:
        turn = OrthogonalSpace(self.rng, self.kind).mutate(np.eye(size), size)
        return self.pick([np.eye(size) - array, without_dust(turn @ array @ turn.T)])

    def chart(self, array: Floats) -> Chart:
        def turned(z: Floats) -> Floats:
            turn = cayley(z, len(array))
            return turn @ array @ turn.mT

        return Chart(triangle(len(array) - 1), turned)

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        return Coordinates(f"{TURN} @ y @ {TURN}.T", 0 * arrays, arrays)

    def projected(self, arrays: Floats) -> Floats:
        values, vectors = np.linalg.eigh(arrays + arrays.mT)
        return without_dust((vectors * (values > 1)[..., None, :]) @ vectors.mT)

    def rounded(self, array: Floats, count: int) -> Matrix:
        removed = factor_of(without_dust(np.eye(len(array)) - array, 1.0)).T
        scaled = removed / (np.abs(removed).max(axis=1, keepdims=True) + DUST)
        return complement_projection(decimals(scaled, 0.5, count))
