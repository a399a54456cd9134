"""Matrices for the optimiser: any, symmetric, semidefinite, orthogonal, and projections."""

from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.search.space import Chart, Space, decimals, stretch, tied_chart
from margincheck.checks.search.vector_spaces import VectorSpace
from margincheck.checks.variables import Definite
from margincheck.theory.arithmetic import arrays as exact_arrays
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.dimension.symbolic import complement_projection

_DUST = 1e-13
_LEAST_EIGENVALUE = 1e-5  # of a definite matrix, beside its largest: its inverse keeps its digits


class MatrixSpace(VectorSpace):
    def sample(self, size: int, width: int | None = None) -> Floats:
        return self.projected(self.scaled(self._shaped(size, width or size)))

    def _shaped(self, rows: int, columns: int) -> Floats:
        vector, shape = self.pattern, (rows, columns)
        match self.rng.integers(11):
            case 0:
                return np.eye(rows, columns, self.pick([0, 0, 1])) * self.pick([1, vector(columns)])
            case 1:
                return np.outer(vector(rows), vector(columns))
            case 2:
                ones = np.ones(shape)
                return self.pick([ones, np.tril(ones), np.eye(*shape) + self.rng.normal() * ones])
            case 3:
                return self.rng.choice([-1.0, 1.0], shape)
            case 4 | 5:
                return self.rng.integers(-2, 3, shape).astype(float)
            case 6:
                return np.eye(columns)[np.arange(rows) % columns]
            case 7:
                shared = min(shape)
                left, right = (rotation(self, length)[:, :shared] for length in shape)
                return (left * vector(shared)) @ right.T
        values = self.rng.normal(size=shape)
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        return values * self.pick([1, 1 / lengths, vector(rows)[:, None], vector(columns)])


class SymmetricSpace(MatrixSpace):
    def sample(self, size: int, width: int | None = None) -> Floats:
        if self.chance(0.4):
            return super().sample(size)
        basis = rotation(self, size)
        return self.projected((basis * self.scaled(self._eigenvalues(size))) @ basis.T)

    def projected(self, arrays: Floats) -> Floats:
        return super().projected(np.triu(arrays) + np.triu(arrays, 1).mT)

    def chart(self, array: Floats) -> Chart:
        if self.chance(0.3):
            return self._spectral_chart(array)
        size, step = len(array), np.abs(array).max() / 2 or 1.0
        return Chart(
            1 + _triangle(size),
            lambda z: self.projected(
                (array + step * _upper(z[:, 1:], size)) * stretch(z[:, :1, None])
            ),
        )

    def repaired(self, exact: Matrix) -> Matrix:
        size = range(len(exact))
        return tuple(tuple(exact[min(i, j)][max(i, j)] for j in size) for i in size)

    def _eigenvalues(self, size: int) -> Floats:
        return self.pattern(size)

    def _spectral_chart(self, array: Floats) -> Chart:
        """Equal eigenvalues move together, and the eigenvectors stay."""
        values, vectors = np.linalg.eigh(array)
        tied = tied_chart(np.where(np.abs(values) > _DUST * np.abs(values).max(), values, 0))
        return Chart(
            tied.dimension,
            lambda z: self.projected((vectors * tied.arrays(z)[:, None]) @ vectors.T),
        )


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
        is_definite = isinstance(self.kind, Definite)
        lift = _LEAST_EIGENVALUE * (largest + (largest == 0)) * is_definite - values[..., 0]
        lift = np.where(lift > _DUST * largest, lift, 0)
        return arrays + lift[..., None, None] * np.eye(arrays.shape[-1])

    def chart(self, array: Floats) -> Chart:
        """Mostly through a factor F, since every FFᵀ is semidefinite."""
        if self.chance(0.3):
            return self._spectral_chart(array)
        factor, size = _factor(array), len(array)
        rank = size if self.chance(0.7) else max(1, int(factor.any(axis=0).sum()))
        factor, lengths = factor[:, :rank], np.linalg.norm(factor, axis=0)[:rank]
        step = self.pick([lengths.max(), lengths + lengths.max() / 30]) / 2 + (not array.any())

        def moved(z: Floats) -> Floats:
            moved = factor + step * z[:, 1:].reshape(-1, size, rank)
            squares = moved @ moved.mT * stretch(z[:, :1, None])
            return self.projected(squares) if isinstance(self.kind, Definite) else squares

        return Chart(1 + size * rank, moved)

    def local_scales(self, array: Floats) -> Floats:
        roots = np.sqrt(np.abs(np.diag(array)))
        return np.maximum(np.outer(roots, roots), np.abs(array))

    def rounded(self, array: Floats, count: int) -> Matrix:
        """By its entries if that leaves it in its kind, and otherwise by a factor's."""
        sizes = dict.fromkeys(self.kind.axes, len(array))
        if self.kind.admits(exact := super().rounded(array, count), sizes):
            return exact
        factor = _factor(array)
        rows = decimals(factor, np.abs(factor).max(axis=0) + 0 * factor, count)
        exact = rational.multiply(rows, rational.transpose(rows))
        lift = (rational.trace(exact) or 1) * Fraction(10) ** -(2 * count)
        return exact if self.kind.admits(exact, sizes) else rational.shifted(exact, lift)


class OrthogonalSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        signs = self.pick([1, -1, self.rng.choice([-1, 1], size)])
        normal = VectorSpace(self.rng).pattern(size)
        mirror = np.eye(size) - 2 * np.outer(normal, normal) / (normal @ normal or 1)
        shuffle = self.rng.permutation(np.eye(size))
        return (
            self.pick([mirror, shuffle, rotation(self, size), rotation(self, size)]) * signs + 0.0
        )

    def mutate(self, array: Floats, size: int) -> Floats:
        chart = self.chart(array)
        one_plane = self.rng.permutation(np.eye(1, chart.dimension)[0])[None]
        flipped = array * np.where(np.arange(size) == self.rng.integers(size), -1, 1)
        return self.pick([flipped, chart.arrays(one_plane * self.rng.normal())[0]])

    def chart(self, array: Floats) -> Chart:
        return Chart(_triangle(len(array) - 1), lambda z: array @ _cayley(z, len(array)))

    def projected(self, arrays: Floats) -> Floats:
        left, _, right = np.linalg.svd(arrays)
        return _cleaned(left @ right)

    def rounded(self, array: Floats, count: int) -> Matrix:
        """As a product of Householder's reflections, which are rational if their normals are."""
        left, size = array.copy(), len(array)
        exact, signs = exact_arrays.identity(size), []
        for column in range(size):
            normal = _cleaned(left[:, column] * (np.arange(size) >= column))
            signs.append(1 if normal[column] >= 0 else -1)
            if normal[column + 1 :].any():
                normal[column] += signs[-1]
                signs[-1] *= -1
                left -= 2 * np.outer(normal, normal @ left) / (normal @ normal)
                short = exact_arrays.array(decimals(normal / abs(normal[column]), 0.5, count))
                image = exact_arrays.product(exact, short) * (2 / (short @ short))
                exact = exact - np.outer(image, short)
        return exact_arrays.rows(exact * signs)


class ProjectionSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        rank = self.pick([1, size - 1, self.rng.integers(size + 1)])
        basis = OrthogonalSpace(self.rng).sample(size)[:, :rank]
        return _cleaned(basis @ basis.T)

    def mutate(self, array: Floats, size: int) -> Floats:
        turn = OrthogonalSpace(self.rng).mutate(np.eye(size), size)
        return self.pick([np.eye(size) - array, _cleaned(turn @ array @ turn.T)])

    def chart(self, array: Floats) -> Chart:
        def turned(z: Floats) -> Floats:
            turn = _cayley(z, len(array))
            return turn @ array @ turn.mT

        return Chart(_triangle(len(array) - 1), turned)

    def projected(self, arrays: Floats) -> Floats:
        values, vectors = np.linalg.eigh(arrays + arrays.mT)
        return _cleaned((vectors * (values > 1)[..., None, :]) @ vectors.mT)

    def rounded(self, array: Floats, count: int) -> Matrix:
        removed = _factor(_cleaned(np.eye(len(array)) - array, 1.0)).T
        scaled = removed / (np.abs(removed).max(axis=1, keepdims=True) + _DUST)
        return complement_projection(decimals(scaled, 0.5, count))


def rotation(space: Space, size: int) -> Floats:
    """None, a slight one, or any. Matrices with such eigenvectors commute, or nearly do."""
    angle = space.pick([0, 0.01, 0.2, 9, 9])
    if not angle:
        return np.eye(size)
    return np.linalg.qr(np.eye(size) + angle * space.rng.normal(size=(size, size))).Q


def _factor(semidefinite: Floats) -> Floats:
    """F with FFᵀ the matrix, and its columns from the longest down."""
    values, vectors = np.linalg.eigh(semidefinite)
    kept = np.where(values > _DUST * np.abs(values).max(), values, 0)
    return _cleaned(vectors * np.sqrt(kept))[:, ::-1]


def _cleaned(arrays: Floats, scale: Any = None) -> Floats:
    return np.where(np.abs(arrays) > _DUST * (scale or np.abs(arrays).max()), arrays, 0.0)


def _triangle(size: int) -> int:
    return size * (size + 1) // 2


def _upper(coordinates: Floats, size: int, above: int = 0) -> Floats:
    matrices = np.zeros((len(coordinates), size, size))
    matrices[:, *np.triu_indices(size, above)] = coordinates
    return matrices


def _cayley(coordinates: Floats, size: int) -> Floats:
    half = _upper(coordinates, size, 1) / 2
    skew = half - half.mT
    return np.linalg.solve(np.eye(size) - skew, np.eye(size) + skew)
