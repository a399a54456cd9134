"""Vectors for the optimiser: any, bounded, signs and weights."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from margincheck.checks.search.space import Chart, Space, stretch, tied_chart
from margincheck.checks.search.spectrum_space import SpectrumSpace
from margincheck.checks.variables import Probabilities
from margincheck.theory.arithmetic.rational import Floats, Vector

_LONGEST_PERIOD = 3
_ORDERS_OF_MAGNITUDE = 6  # on each side of 1


class VectorSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        low, high = self.kind.low, self.kind.high
        if low is not None and high is not None and self.chance(0.7):
            values = np.abs(self.pattern(size))
            return low + (high - low) * values / (values.max() or 1)
        values = self.pattern(size)
        return self.projected(self.scaled(np.abs(values) if low == 0 else values))

    def scaled(self, values: Floats) -> Floats:
        """As it is, normalised in one of three norms, or at any order of magnitude."""
        sizes = np.abs(values)
        power = 10.0 ** self.rng.integers(-_ORDERS_OF_MAGNITUDE, _ORDERS_OF_MAGNITUDE + 1)
        units = [1, 1, sizes.max(), sizes.sum(), np.linalg.norm(sizes), self.ratio(), power]
        return values / (self.pick([*units, 1 / self.ratio()]) or 1)

    def mutate(self, array: Floats, size: int) -> Floats:
        values = array.copy()
        i, j = (tuple(self.rng.integers(array.shape)) for _ in range(2))
        match self.rng.integers(6):
            case 0:
                values[i] = values[j]
            case 1:
                values[i], values[j] = values[j], values[i]
            case 2:
                values[values == values[i]] *= self.ratio() ** self.pick([1, -1])
            case 3:
                values *= self.ratio() ** self.pick([1, -1])
            case 4:
                values[i] += (
                    self.pick([1, -1]) * np.abs(values).max() / self.pick([1, self.ratio()])
                )
            case _:
                values[i] *= self.pick([0, -1, self.ratio(), 1 / self.ratio()])
        return self.projected(values)

    def chart(self, array: Floats) -> Chart:
        """Factors for equal entries, a factor for each entry, or steps that can leave a zero."""
        tied, shape = tied_chart(array), (-1, *array.shape)
        if tied.dimension <= array.size and self.chance(0.35):
            return Chart(tied.dimension, lambda z: self.projected(tied.arrays(z)))
        is_relative, step = self.chance(0.3), np.abs(array).max() / 2 or 1.0

        def moved(z: Floats) -> Floats:
            own = z[:, 1:].reshape(shape)
            values = array * stretch(own) if is_relative else array + step * own
            return self.projected(values * stretch(z[:, 0]).reshape(-1, *[1] * array.ndim))

        return Chart(1 + array.size, moved)

    def pattern(self, size: int) -> Floats:
        match self.rng.integers(10):
            case 0:
                return self.rng.normal(size=size)
            case 1:
                return self.rng.integers(-2, 4, size).astype(float)
            case 2:
                period = self.rng.integers(0, 4, self.rng.integers(1, _LONGEST_PERIOD + 1))
                noise = self.pick([0, 0.01, 0.1]) * self.rng.normal(size=size)
                return np.resize(period, size) + noise
            case 3:
                return np.eye(1, size, self.pick([0, size - 1, self.rng.integers(size + 1)]))[0]
        values = SpectrumSpace(self.rng).sample(size)
        values = self.pick([values, values[::-1], self.rng.permutation(values)])
        alternating, anyhow = (-1.0) ** np.arange(size), self.rng.choice([-1, 1], size)
        return values * self.pick([1, 1, 1, -1, alternating, anyhow]) + 0.0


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


class WeightSpace(VectorSpace):
    def projected(self, arrays: Floats) -> Floats:
        values = super().projected(arrays)
        values = values + ~values.any(axis=-1, keepdims=True)
        return values / values.sum(axis=-1, keepdims=True) if self._has_sum_one else values

    def direct_sum(self, blocks: Sequence[Floats]) -> Floats:
        return self.projected(super().direct_sum(blocks))

    def repaired(self, exact: Vector) -> Vector:
        total = sum(exact) if self._has_sum_one else Fraction(1)
        return tuple(x / (total or 1) for x in exact)

    @property
    def _has_sum_one(self) -> bool:
        return isinstance(self.kind, Probabilities)
