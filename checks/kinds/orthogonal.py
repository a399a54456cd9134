"""Orthogonal matrices."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import INVERTIBLE, ORTHOGONAL, Array, VectorSpace
from margincheck.checks.kinds.declared import SQUARE, Declared
from margincheck.checks.kinds.space import (
    Chart,
    Coordinates,
    Space,
    decimals,
    triangle,
    upper_triangles,
    without_dust,
)
from margincheck.theory.arithmetic import arrays as exact_arrays
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

# A rotation for every square matrix x, by Cayley's transform. It is the identity at 0.
TURN = "(8*inv(4*x^0 - x + x.T) - x^0)"


class Orthogonal(Array):
    conditions = (ORTHOGONAL,)
    consequences = (INVERTIBLE,)

    def meets_conditions(self, value: Matrix) -> bool:
        product = rational.multiply(value, rational.transpose(value))
        return product == rational.diagonal([1] * len(value))

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        """A product of reflections."""
        found = exact_arrays.identity(lengths[0])
        for normal in map(exact_arrays.array, super().small_value(lengths, numbers)):
            if square := normal @ normal:
                found = found - np.outer(found @ normal, normal) * (2 / square)
        return exact_arrays.rows(found)

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        return draw(strategies.rotations(shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return OrthogonalSpace(rng, self)


DECLARED = [Declared("orthogonal", Orthogonal, SQUARE)]


class OrthogonalSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        signs = self.pick([1, -1, self.rng.choice([-1, 1], size)])
        normal = VectorSpace(self.rng, self.kind).pattern(size)
        mirror = np.eye(size) - 2 * np.outer(normal, normal) / (normal @ normal or 1)
        shuffle = self.rng.permutation(np.eye(size))
        return self.pick([mirror, shuffle, self.rotation(size), self.rotation(size)]) * signs + 0.0

    def mutate(self, array: Floats, size: int) -> Floats:
        chart = self.chart(array)
        one_plane = self.rng.permutation(np.eye(1, chart.dimension)[0])[None]
        flipped = array * np.where(np.arange(size) == self.rng.integers(size), -1, 1)
        return self.pick([flipped, chart.arrays(one_plane * self.rng.normal())[0]])

    def chart(self, array: Floats) -> Chart:
        return Chart(triangle(len(array) - 1), lambda z: array @ cayley(z, len(array)))

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        return Coordinates(f"y @ {TURN}", 0 * arrays, arrays)

    def projected(self, arrays: Floats) -> Floats:
        left, _, right = np.linalg.svd(arrays)
        return without_dust(left @ right)

    def rounded(self, array: Floats, count: int) -> Matrix:
        """Rounds the normals of its Householder reflections, so that it stays orthogonal."""
        left, size = array.copy(), len(array)
        exact, signs = exact_arrays.identity(size), []
        for column in range(size):
            normal = without_dust(left[:, column] * (np.arange(size) >= column))
            signs.append(1 if normal[column] >= 0 else -1)
            if normal[column + 1 :].any():
                normal[column] += signs[-1]
                signs[-1] *= -1
                left -= 2 * np.outer(normal, normal @ left) / (normal @ normal)
                short = exact_arrays.array(decimals(normal / abs(normal[column]), 0.5, count))
                image = exact_arrays.product(exact, short) * (2 / (short @ short))
                exact = exact - np.outer(image, short)
        return exact_arrays.rows(exact * signs)


def cayley(coordinates: Floats, size: int) -> Floats:
    """Rotations from any coordinates, by Cayley's transform. Zeros give the identity."""
    half = upper_triangles(coordinates, size, 1) / 2
    skew = half - half.mT
    return np.linalg.solve(np.eye(size) - skew, np.eye(size) + skew)
