"""Symmetric matrices."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from margincheck.checks.kinds.arrays import SYMMETRIC, Array, MatrixSpace
from margincheck.checks.kinds.declared import SQUARE, Declared
from margincheck.checks.kinds.space import (
    DUST,
    Chart,
    Coordinates,
    Space,
    stretch,
    tied_chart,
    triangle,
    typical_sizes,
    upper_triangles,
)
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn


class Symmetric(Array):
    conditions: ClassVar[tuple[str, ...]] = (SYMMETRIC,)

    def meets_conditions(self, value: Matrix) -> bool:
        return value == rational.transpose(value)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        return _mirrored(super().small_value(lengths, numbers))

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        return _mirrored(super().drawn(draw, shape))

    def space(self, rng: np.random.Generator) -> Space:
        return SymmetricSpace(rng, self)


DECLARED = [Declared("symmetric", Symmetric, SQUARE)]


class SymmetricSpace(MatrixSpace):
    def sample(self, size: int, width: int | None = None) -> Floats:
        if self.chance(0.4):
            return super().sample(size)
        basis = self.rotation(size)
        return self.projected((basis * self.scaled(self._eigenvalues(size))) @ basis.T)

    def projected(self, arrays: Floats) -> Floats:
        return super().projected(np.triu(arrays) + np.triu(arrays, 1).mT)

    def chart(self, array: Floats) -> Chart:
        if self.chance(0.3):
            return self._spectral_chart(array)
        size, step = len(array), np.abs(array).max() / 2 or 1.0
        return Chart(
            1 + triangle(size),
            lambda z: self.projected(
                (array + step * upper_triangles(z[:, 1:], size)) * stretch(z[:, :1, None])
            ),
        )

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        sizes = typical_sizes(arrays)
        return Coordinates("y*(x + x.T)", arrays / sizes / 2, sizes)

    def repaired(self, exact: Matrix) -> Matrix:
        return _mirrored(exact)

    def _eigenvalues(self, size: int) -> Floats:
        return self.pattern(size)

    def _spectral_chart(self, array: Floats) -> Chart:
        """Equal eigenvalues move together, and the eigenvectors stay."""
        values, vectors = np.linalg.eigh(array)
        tied = tied_chart(np.where(np.abs(values) > DUST * np.abs(values).max(), values, 0))
        return Chart(
            tied.dimension,
            lambda z: self.projected((vectors * tied.arrays(z)[:, None]) @ vectors.T),
        )


def _mirrored(matrix: Matrix) -> Matrix:
    size = range(len(matrix))
    return tuple(tuple(matrix[min(i, j)][max(i, j)] for j in size) for i in size)
