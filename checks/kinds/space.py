"""What the optimiser needs to know of a kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy  # `linalg` loads on first use

from margincheck.checks.formula.tree import Node
from margincheck.theory.arithmetic.rational import Floats

if TYPE_CHECKING:
    from margincheck.checks.kinds.arrays import Array

DUST = 1e-13  # of an array's largest entry: a smaller one is rounding


@dataclass(frozen=True)
class Chart:
    """Coordinates around an array: 0 is the array itself, and rows of coordinates map to arrays."""

    dimension: int
    arrays: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Coordinates:
    """Some arrays as a formula in x and y, each of which has their shape, for a gradient to follow.

    The formula is text, or a function that builds it. It gives a member of the kind for every x.
    It gives those arrays, or ones near them, where x is `free` and y is `fixed`. A change of 1 in
    an entry of x is a large one.
    """

    formula: str | Callable[[Node, Node], Node]
    free: Floats
    fixed: Floats


class Space(ABC):
    """A kind of array: its special values, its parameters, how it grows, and how it is rounded."""

    def __init__(self, rng: np.random.Generator, kind: "Array") -> None:
        self.rng, self.kind = rng, kind

    @abstractmethod
    def sample(self, size: int, width: int | None = None) -> Floats:
        """A member of a structured or a random family. Only points choose their own width."""

    @abstractmethod
    def mutate(self, array: Floats, size: int) -> Floats:
        """A small discrete change. Only points and spectra are asked for another size."""

    @abstractmethod
    def chart(self, array: Floats) -> Chart: ...

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        """For arrays along a first axis. By default they stay as they are.

        With `by_factors`, each entry moves in proportion to its size, if the kind allows that.
        """
        return Coordinates("y", arrays, arrays)

    def unstructured(self, count: int, shape: Sequence[int]) -> Floats:
        """So many members with nothing special about them, and entries of about 1."""
        return self.projected(self.rng.normal(size=(count, *shape)))

    def projected(self, arrays: Floats) -> Floats:
        """Members of the kind that are near these arrays."""
        is_bounded = self.kind.low is not None or self.kind.high is not None
        return np.clip(arrays, self.kind.low, self.kind.high) if is_bounded else arrays

    def direct_sum(self, blocks: Sequence[Floats]) -> Floats:
        """The sum of cases that have no other array."""
        return self.joined(blocks)

    def joined(self, blocks: Sequence[Floats]) -> Floats:
        """This array's part of a direct sum."""
        return np.concatenate(blocks) if blocks[0].ndim == 1 else scipy.linalg.block_diag(*blocks)

    def batches(self, arrays: Sequence[Floats]) -> list[Floats]:
        """Arrays of one size, stacked by shape."""
        return [np.stack(arrays)]

    def log_ranges(self, arrays: Floats) -> Floats:
        """For each array, the logarithms of the least and greatest number that matters to it."""
        sizes = np.abs(arrays).reshape(len(arrays), -1)
        total = sizes.sum(axis=1) + ~sizes.any(axis=1)
        least = np.where(sizes > 0, sizes, total[:, None]).min(axis=1) / arrays.shape[1]
        ends = np.log(np.stack([least / 4, total * 4], axis=1) + 1e-300)
        # A number may be on the scale of the entries, or of their roots.
        return np.stack([ends.min(axis=1), ends.max(axis=1)], axis=1) / self.pick([1, 2])

    def local_scales(self, array: Floats) -> Floats:
        """For each entry, the size against which it is rounded."""
        sizes = np.abs(array)
        if array.ndim == 1:
            return sizes
        return np.minimum(sizes.max(axis=0), sizes.max(axis=1, keepdims=True))

    def rounded(self, array: Floats, count: int) -> Any:
        """An exact member of the kind that agrees with the array to about so many digits."""
        return self.repaired(decimals(array, self.local_scales(array), count))

    def repaired(self, exact: Any) -> Any:
        """Brings an exact array back into its kind, after some of its entries were changed."""
        return exact

    def plainer(self, exact: Any) -> Iterator[Any]:
        """Simpler arrays to try in the place of a counterexample's, before any single entry."""
        yield from ()

    def with_squares_scaled(self, array: Any, factor: Fraction) -> Any:
        """An exact array on which γ² plays the part that γ²/`factor` did, if there is one."""
        return None

    def equivalents(self, array: Floats) -> Iterator[Floats]:
        """Other ways to write much the same case, which may round better."""
        yield from ()

    def batch_size(self, size: int) -> int:
        return 32

    def pick(self, options: Sequence[Any] | np.ndarray) -> Any:
        return options[self.below(len(options))]

    def below(self, count: int) -> int:
        """Draws a whole number from 0 to `count` − 1. NumPy's `integers` takes far longer."""
        return int(self.rng.random() * count)

    def between(self, low: float, high: float) -> float:
        """Draws as NumPy's `uniform` does, in less time."""
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def ratio(self) -> float:
        """A factor above 1: small and whole, barely above 1, or anything up to a thousand."""
        match self.below(4):
            case 0:
                return float(2 + self.below(8))
            case 1:
                return 1 + 10 ** self.between(-2, 0)
        return 10 ** self.between(0, 3)

    def falling(self, size: int) -> Floats:
        """Values from the largest down: flat, with a few levels, decaying, or random."""
        index = np.arange(size, dtype=float)
        values: Floats
        match self.below(9):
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
        values = -np.sort(-values) + 0.0
        if self.chance(0.15):
            values[: self._count(size)] *= self.ratio()
        if self.chance(0.1):
            values[self._count(size) :] = 0
        if self.chance(0.3):
            values = values / self.pick([values.sum(), values[0], self.ratio(), 1 / self.ratio()])
        return values

    def _count(self, size: int) -> int:
        """Draws a count from 1 to `size`. A few, nearly all, and any are equally likely."""
        few = int(size ** self.rng.random())
        return int(self.pick([few, size + 1 - few, 1 + self.below(size)]))

    def rotation(self, size: int) -> Floats:
        """The identity, a slight turn or any, so that matrices built on it often commute."""
        if not (angle := self.pick([0, 0.01, 0.2, 9, 9])):
            return np.eye(size)
        return np.linalg.qr(np.eye(size) + angle * self.rng.normal(size=(size, size))).Q


def stretch(coordinates: Floats) -> Floats:
    """Positive factors, kept within a range that float64 can still resolve."""
    return np.exp(np.clip(coordinates, -8, 8))


def typical_sizes(arrays: Floats) -> Floats:
    """For each array along the first axis, its root mean square in every entry, or else 1."""
    sizes = np.sqrt(np.square(arrays).mean(axis=tuple(range(1, arrays.ndim)), keepdims=True))
    return np.where(sizes > 0, sizes, 1.0) * np.ones_like(arrays)


def tied_chart(array: Floats) -> Chart:
    """Gives equal magnitudes one coordinate, so that the array keeps its symmetries."""
    keys = np.round(np.log(np.abs(array) + 1e-300), 8)
    levels, level_of = np.unique(keys, return_inverse=True)
    return Chart(len(levels) + 1, lambda z: array * stretch(z[:, level_of.reshape(array.shape)]))


def decimals(array: Floats, scales: Floats | float, count: int) -> Any:
    """Rounds each entry to `count` digits at its scale, and returns tuples of Fractions."""
    exponents = np.floor(np.log10(scales + 1e-300) + 1e-9) + 1 - count
    exponents = np.where(array == 0, 0, exponents).astype(int)
    wholes = np.rint(array / 10.0**exponents).astype(int)
    pairs = list(zip(wholes.ravel().tolist(), exponents.ravel().tolist(), strict=True))
    exact = {(whole, power): whole * Fraction(10) ** power for whole, power in set(pairs)}
    return nested([exact[pair] for pair in pairs], array.shape)


def nested(flat: Sequence[Fraction], shape: tuple[int, ...]) -> Any:
    if len(shape) == 1:
        return tuple(flat)
    return tuple(tuple(flat[start : start + shape[1]]) for start in range(0, len(flat), shape[1]))


def factor_of(semidefinite: Floats) -> Floats:
    """F with FFᵀ the matrix, and its columns from the longest down."""
    values, vectors = np.linalg.eigh(semidefinite)
    kept = np.where(values > DUST * np.abs(values).max(), values, 0)
    return without_dust(vectors * np.sqrt(kept))[:, ::-1]


def without_dust(arrays: Floats, scale: float | None = None) -> Floats:
    return np.where(np.abs(arrays) > DUST * (scale or np.abs(arrays).max()), arrays, 0.0)


def triangle(size: int) -> int:
    return size * (size + 1) // 2


def upper_triangles(coordinates: Floats, size: int, above: int = 0) -> Floats:
    matrices = np.zeros((len(coordinates), size, size))
    matrices[:, *np.triu_indices(size, above)] = coordinates
    return matrices
