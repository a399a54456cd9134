"""Positive semidefinite matrices, and positive definite ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import INVERTIBLE, SEMIDEFINITE, SYMMETRIC, Array
from margincheck.checks.kinds.declared import SQUARE, Declared
from margincheck.checks.kinds.space import (
    DUST,
    Chart,
    Coordinates,
    Space,
    decimals,
    factor_of,
    stretch,
    typical_sizes,
)
from margincheck.checks.kinds.symmetric import SymmetricSpace
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

_LEAST_EIGENVALUE = 1e-5  # of a definite matrix, beside its largest: its inverse keeps its digits


@dataclass(frozen=True)
class Covariance(Array):
    """A variable that is a symmetric positive semidefinite matrix.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Covariance().admits(((1, 2), (2, 1)), {"d": 2})
    False
    """

    axes: tuple[str, ...] = ("d", "d")

    conditions: ClassVar[tuple[str, ...]] = (SYMMETRIC, SEMIDEFINITE)

    def meets_conditions(self, value: Matrix) -> bool:
        return value == rational.transpose(value) and rational.is_positive_semidefinite(value)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        rank = 1 + next(numbers).numerator % lengths[0]
        factor = super().small_value([lengths[0], rank], numbers)
        return rational.multiply(factor, rational.transpose(factor))

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        return draw(strategies.covariances(min_size=shape[0], max_size=shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return SemidefiniteSpace(rng, self)


class Definite(Covariance):
    conditions = (SYMMETRIC, SEMIDEFINITE, INVERTIBLE)

    def meets_conditions(self, value: Matrix) -> bool:
        return super().meets_conditions(value) and rational.rank(value) == len(value)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Matrix:
        return rational.shifted(super().small_value(lengths, numbers), Fraction(1, 2))

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Matrix:
        lift = draw(strategies.numbers.positive_rationals())
        return rational.shifted(super().drawn(draw, shape), lift)


DECLARED = [Declared("psd", Covariance, SQUARE), Declared("pd", Definite, SQUARE)]


class SemidefiniteSpace(SymmetricSpace):
    def _shaped(self, rows: int, columns: int) -> Floats:
        factor = super()._shaped(rows, self.pick([1, rows, rows, self.rng.integers(rows) + 1]))
        return factor @ factor.T

    def _eigenvalues(self, size: int) -> Floats:
        return np.abs(self.pattern(size))

    def projected(self, arrays: Floats) -> Floats:
        """The least eigenvalue is lifted, which leaves the zeros off the diagonal as they are."""
        arrays = super().projected(arrays)
        values = np.linalg.eigvalsh(arrays)
        largest = np.abs(values).max(axis=-1)
        lift = -values[..., 0]
        if isinstance(self.kind, Definite):
            lift = lift + _LEAST_EIGENVALUE * np.where(largest == 0, 1, largest)
        lift = np.where(lift > DUST * largest, lift, 0)
        return arrays + lift[..., None, None] * np.eye(arrays.shape[-1])

    def chart(self, array: Floats) -> Chart:
        """Usually moves a factor F of the matrix, since every FFᵀ is semidefinite."""
        if self.chance(0.3):
            return self._spectral_chart(array)
        factor, size = factor_of(array), len(array)
        rank = size if self.chance(0.7) else max(1, int(factor.any(axis=0).sum()))
        factor, lengths = factor[:, :rank], np.linalg.norm(factor, axis=0)[:rank]
        step = self.pick([lengths.max(), lengths + lengths.max() / 30]) / 2
        if not array.any():
            step = step + 1

        def moved(z: Floats) -> Floats:
            moved = factor + step * z[:, 1:].reshape(-1, size, rank)
            squares = moved @ moved.mT * stretch(z[:, :1, None])
            return self.projected(squares) if isinstance(self.kind, Definite) else squares

        return Chart(1 + size * rank, moved)

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        sizes = typical_sizes(arrays) / arrays.shape[-1] ** 0.5
        values, vectors = np.linalg.eigh(arrays / sizes)
        factors = vectors * np.sqrt(np.maximum(values, 0))[..., None, :]
        return Coordinates("y*(x @ x.T)", factors, sizes)

    def unstructured(self, count: int, shape: Sequence[int]) -> Floats:
        """They take turns to have half the rank, nearly, and the full rank, and any."""
        size, turns = shape[0], np.arange(count) % 3
        ranks = np.choose(turns, [(size + 1) // 2, size, self.rng.integers(1, size + 1, count)])
        factors = self.rng.normal(size=(count, *shape))
        factors *= np.where(np.arange(size) < ranks[:, None, None], 1, 0.1)
        return self.projected(factors @ factors.mT / size)

    def local_scales(self, array: Floats) -> Floats:
        roots = np.sqrt(np.abs(np.diag(array)))
        return np.maximum(np.outer(roots, roots), np.abs(array))

    def rounded(self, array: Floats, count: int) -> Matrix:
        """Rounds the entries if that keeps it in its kind, and otherwise rounds a factor."""
        sizes = dict.fromkeys(self.kind.axes, len(array))
        if self.kind.admits(exact := super().rounded(array, count), sizes):
            return exact
        factor = factor_of(array)
        rows = decimals(factor, np.abs(factor).max(axis=0) + 0 * factor, count)
        exact = rational.multiply(rows, rational.transpose(rows))
        lift = (rational.trace(exact) or 1) * Fraction(10) ** -(2 * count)
        return exact if self.kind.admits(exact, sizes) else rational.shifted(exact, lift)
