"""Spectra: eigenvalues that are not negative, from the largest down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.arrays import Array
from margincheck.checks.kinds.space import (
    Chart,
    Space,
    stretch,
    tied_chart,
)
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.arithmetic.runs import MAX_LENGTH, Runs, from_runs
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn


@dataclass(frozen=True)
class Spectrum(Array):
    """A variable that is d non-negative eigenvalues, descending.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Spectrum().admits((1, 2), {"d": 2})
    False
    """

    low: int | None = 0

    def meets_conditions(self, value: Vector | Runs) -> bool:
        return self.flat(value) == sorted(self.flat(value), reverse=True)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Vector:
        return tuple(sorted(super().small_value(lengths, numbers), reverse=True))

    def flat(self, value: Vector | Runs) -> list[Fraction]:
        return [level for level, _ in value.runs] if isinstance(value, Runs) else list(value)

    def read(self, value: object, name: str) -> Vector | Runs:
        return value if isinstance(value, Runs) else super().read(value, name)

    def read_runs(self, pairs: object, name: str) -> Sequence[Fraction]:
        runs = inputs.rational_matrix(pairs, name)
        if any(len(run) != 2 or run[1].denominator != 1 or run[1] < 1 for run in runs):
            raise InvalidInput(f"{name} must hold pairs of a value and a count from 1")
        if sum(count for _, count in runs) > MAX_LENGTH:
            raise LimitExceeded(f"{name} is limited to {MAX_LENGTH:.0e} entries")
        return from_runs((value, int(count)) for value, count in runs)

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Vector:
        return draw(strategies.spectra(min_size=shape[0], max_size=shape[0]))

    def space(self, rng: np.random.Generator) -> Space:
        return SpectrumSpace(rng, self)


class SpectrumSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        return self.falling(size)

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

    def repaired(self, exact: Vector) -> Sequence[Fraction]:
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


def _descending(values: Floats) -> Floats:
    return -np.sort(-values, axis=-1) + 0.0
