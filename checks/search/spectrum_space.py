"""Spectra for the optimiser: flat, few-level, decaying and random."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.search.space import Chart, Space, stretch, tied_chart
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.arithmetic.runs import from_runs


class SpectrumSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        index = np.arange(size, dtype=float)
        values: Floats
        match self.rng.integers(9):
            case 0:
                values = np.ones(size)
            case 1 | 2 | 3:
                values = np.ones(size)
                for _ in range(self.pick([1, 1, 2, 3])):
                    values[: self._count(size)] *= self.ratio()
            case 4:
                values = (index + 1) ** -self.pick([1, 2, self.rng.uniform(0, 3)])
            case 5:
                values = self.pick([2, 1 + 1 / size, 1 + self.rng.random() ** 2]) ** -index
            case 6:
                values = self.rng.integers(0, self.rng.integers(2, 10), size) + (index == 0) * 1.0
            case 7:
                values = (size - index) ** self.pick([1, 2, self.rng.uniform(0, 3)])
            case _:
                values = np.exp(self.rng.normal(size=size) * self.rng.uniform(0, 3))
        values = _descending(values)
        if self.chance(0.15):
            values[: self._count(size)] *= self.ratio()
        if self.chance(0.1):
            values[self._count(size) :] = 0
        if self.chance(0.3):
            values = values / self.pick([values.sum(), values[0], self.ratio(), 1 / self.ratio()])
        return values

    def mutate(self, array: Floats, size: int) -> Floats:
        values = array[np.sort(self.rng.permutation(len(array))[:size])]
        added = self.rng.choice(np.append(array, 0), size - len(values))
        values = np.concatenate([values, added])
        if size == len(array) or self.chance(0.3):
            i, j = self.rng.integers(size, size=2)
            match self.rng.integers(4):
                case 0:
                    values[i] = values[j]
                case 1:
                    values[values == values[i]] *= self.ratio() ** self.pick([1, -1])
                case 2:
                    values[min(i, j) : max(i, j) + 1] = values[min(i, j) : max(i, j) + 1].mean()
                case _:
                    values[i] *= self.pick([0, self.ratio(), 1 / self.ratio()])
        return _descending(values)

    def projected(self, arrays: Floats) -> Floats:
        return _descending(super().projected(np.abs(arrays)))

    def repaired(self, exact: Vector) -> Any:
        return from_runs((value, 1) for value in exact)

    def direct_sum(self, blocks: Sequence[Floats]) -> Floats:
        factors = {id(b): self.pick([1, 1, self.ratio(), 1 / (b[0] or 1)]) for b in blocks}
        return _descending(np.concatenate([block * factors[id(block)] for block in blocks]))

    def chart(self, array: Floats) -> Chart:
        if self.chance(0.6):
            tied = tied_chart(array)
            return Chart(tied.dimension, lambda z: _descending(tied.arrays(z)))
        return Chart(len(array) + 1, lambda z: _descending(array * stretch(z[:, 1:] + z[:, :1])))

    def log_ranges(self, arrays: Floats) -> Floats:
        total = arrays.sum(axis=1) + (arrays[:, 0] == 0)
        least = np.where(arrays > 0, arrays, total[:, None]).min(axis=1) / arrays.shape[1]
        return np.log(np.stack([least / 4, total * 4], axis=1)) / 2

    def with_squares_scaled(self, array: Vector, factor: Fraction) -> Vector:
        return tuple(x * factor for x in array)

    def _count(self, size: int) -> int:
        """From 1 to `size`, with the few and the nearly-all as likely as the rest."""
        few = int(size ** self.rng.random())
        return int(self.pick([few, size + 1 - few, self.rng.integers(1, size + 1)]))


def _descending(values: Floats) -> Floats:
    return -np.sort(-values, axis=-1) + 0.0
