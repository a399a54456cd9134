"""Sets of points, as the rows of a matrix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy  # `linalg` loads on first use

from margincheck.checks.kinds import point_families as families
from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.space import Chart, Coordinates, Space, stretch, tied_chart
from margincheck.theory.arithmetic.rational import Floats, Matrix, with_gram_scaled

_MAX_WIDTH = 48


@dataclass(frozen=True)
class PointSet(Array):
    """A variable that is m points in d dimensions, as rows.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> PointSet().shape(((1, 0, 0), (0, 1, 0)))
    (2, 3)
    """

    axes: tuple[str, ...] = ("m", "d")

    def space(self, rng: np.random.Generator) -> Space:
        return PointSpace(rng, self)


class PointSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        points = self.pick(families.FAMILIES)(self, size)
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            points = self.pick(families.ALTERATIONS)(self, _cleaned(points))
        if self.chance(0.75):
            points = families.completed(self, points)
        if self.chance(0.2):
            radius = np.linalg.norm(points, axis=1).max() or 1
            points = points / self.pick([radius, 2, self.ratio(), 1 / self.ratio()])
        return _cleaned(points)

    def mutate(self, array: Floats, size: int) -> Floats:
        points = _cleaned(array[np.sort(self.rng.permutation(len(array))[:size])])
        while len(points) < size:
            points = self._with_new_point(points)
        if size < len(array) and points.shape[1] > 1 and self.chance(0.6):
            points = np.delete(points, self.rng.integers(points.shape[1]), axis=1)
        elif size == len(array):
            points = self._altered(points)
        return _cleaned(points)

    def direct_sum(self, blocks: Sequence[Floats]) -> Floats:
        """Blocks in coordinates of their own, brought to one scale in one of several senses."""
        measure = self.pick([_small_radius, _small_radius, _least_singular_value, np.linalg.norm])
        spread = self.pick([0, 0, 0.1, 1])
        factors = {id(b): np.exp(spread * self.rng.normal()) / (measure(b) or 1) for b in blocks}
        unit = factors[id(blocks[0])]
        summed = scipy.linalg.block_diag(*(b * factors[id(b)] / unit for b in blocks))
        return _cleaned(summed[:, np.argsort(-np.abs(summed).max(axis=0), kind="stable")])

    def chart(self, array: Floats) -> Chart:
        array = _cleaned(array)
        m, d = array.shape
        tied = tied_chart(array)
        if tied.dimension <= 24 and self.chance(0.4):
            return tied

        def rescaled(z: Floats) -> Floats:
            return array * stretch(z[:, :m, None]) * stretch(z[:, None, m : m + d])

        if self.chance(0.2 if m <= 8 else 0.5):
            return Chart(m + d, rescaled)
        steps = self.local_scales(array) / 2

        def moved(z: Floats) -> Floats:
            return (array + steps * z[:, d:].reshape(-1, m, d)) * stretch(z[:, None, :d])

        return Chart(d + m * d, moved)

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        """Each coordinate of the points has a scale of its own."""
        widths = np.abs(arrays).max(axis=-2, keepdims=True)
        sizes = np.where(widths > 0, widths, 1.0) * np.ones_like(arrays)
        return Coordinates("y*x", arrays / sizes, sizes)

    def batches(self, arrays: Sequence[Floats]) -> list[Floats]:
        by_width = defaultdict(list)
        for array in arrays:
            by_width[array.shape[1]].append(array)
        if self.chance(0.3):
            widths = self.rng.permutation(sorted(by_width))[:4]
            return [np.stack(by_width[width]) for width in widths]
        # Zero coordinates make one batch of all widths.
        padded = np.zeros((len(arrays), len(arrays[0]), max(by_width)))
        for target, array in zip(padded, arrays, strict=True):
            target[:, : array.shape[1]] = array
        return [padded]

    def log_ranges(self, arrays: Floats) -> Floats:
        values = np.linalg.svd(arrays, compute_uv=False)
        largest = values[:, :1] + (values[:, :1] == 0)
        least = np.where(values > 1e-12 * largest, values, largest).min(axis=1)
        return np.log(np.stack([least / (2 * arrays.shape[1]), 2 * largest[:, 0]], axis=1))

    def with_squares_scaled(self, array: Matrix, factor: Fraction) -> Matrix:
        return with_gram_scaled(array, factor)

    def equivalents(self, array: Floats) -> Iterator[Floats]:
        """The same Gram matrix in at most m coordinates: triangular, and along principal axes."""
        yield _cleaned(np.linalg.qr(array.T).R.T)
        left, values, _ = np.linalg.svd(array, full_matrices=False)
        yield _cleaned(left * values)

    def batch_size(self, size: int) -> int:
        return 32 >> max(0, (size - 13) // 2)

    def _with_new_point(self, points: Floats) -> Floats:
        mixture = self.rng.choice([-1.0, 0.0, 0.0, 1.0], len(points)) * self.pick([0, 0.5, 1])
        grown = np.vstack([points, mixture @ points])
        if self.chance(0.2):
            return grown
        if self.chance(0.3):
            return families.completed(self, grown)
        own = np.eye(len(grown))[:, -1:] * self.rng.choice(np.abs(points).max(axis=0))
        return np.hstack(self.pick([(grown, own), (own, grown)]))

    def _altered(self, points: Floats) -> Floats:
        i, j = self.rng.integers(points.shape[0]), self.rng.integers(points.shape[1])
        match self.rng.integers(6):
            case 0:
                points[i, j] = -points[i, j]
            case 1:
                points[i, j] = self.pick([0, 1, -1]) * self.rng.choice(points[:, j])
            case 2:
                points[:, j] *= self.pick([0, self.ratio(), 1 / self.ratio()])
            case 3:
                points[i] += self.pick([1, -1]) * self.rng.choice(points)
            case 4:
                # Keep the small coordinates, alter them, and find the others afresh.
                small = points[:, np.abs(points).max(axis=0) <= _small_radius(points)]
                small[i] = self.rng.choice([-1.0, 0.0, 1.0], len(small)) @ small
                return families.completed(self, families.tightened(self, _cleaned(small)))
            case _:
                return self.pick(families.ALTERATIONS)(self, points)
        return points


def _cleaned(points: Floats) -> Floats:
    """Drops rounding errors and trailing zero coordinates. The result is never all zero."""
    points = np.where(np.abs(points) > 1e-13 * np.abs(points).max(), points, 0.0)[:, :_MAX_WIDTH]
    used = np.flatnonzero(points.any(axis=0))
    return points[:, : used[-1] + 1] if len(used) else np.ones((len(points), 1))


def _least_singular_value(points: Floats) -> float:
    return float(np.linalg.svd(points, compute_uv=False)[-1])


def _small_radius(points: Floats) -> float:
    """The largest norm of a point, leaving out coordinates far larger than the smallest."""
    sizes = np.abs(points).max(axis=0)
    small = sizes <= 30 * sizes[sizes > 0].min(initial=np.inf)
    return float(np.linalg.norm(points[:, small], axis=1).max())
