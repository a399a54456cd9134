"""What the optimiser needs to know of a kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import scipy  # `linalg` loads on first use

from margincheck.checks.variables import Array
from margincheck.theory.arithmetic.rational import Floats


@dataclass(frozen=True)
class Chart:
    """Coordinates around an array: 0 is the array itself, and rows of coordinates map to arrays."""

    dimension: int
    arrays: Callable[[Floats], Floats]


class Space(ABC):
    """A kind of array: its special values, its parameters, how it grows, and how it is rounded."""

    def __init__(self, rng: np.random.Generator, kind: Array | None = None) -> None:
        self.rng, self.kind = rng, kind or Array()

    @abstractmethod
    def sample(self, size: int, width: int | None = None) -> Floats:
        """A member of a structured or a random family. Only points choose their own width."""

    @abstractmethod
    def mutate(self, array: Floats, size: int) -> Floats:
        """A small discrete change. Only points and spectra are asked for another size."""

    @abstractmethod
    def chart(self, array: Floats) -> Chart: ...

    def projected(self, arrays: Floats) -> Floats:
        """Members of the kind that are near these arrays."""
        is_bounded = self.kind.low is not None or self.kind.high is not None
        return np.clip(arrays, self.kind.low, self.kind.high) if is_bounded else arrays

    def direct_sum(self, blocks: Sequence[Floats]) -> Floats:
        return np.concatenate(blocks) if blocks[0].ndim == 1 else scipy.linalg.block_diag(*blocks)

    def batches(self, arrays: Sequence[Floats]) -> list[Floats]:
        """Arrays of one size, stacked by shape."""
        return [np.stack(arrays)]

    def log_ranges(self, arrays: Floats) -> Floats:
        """For each array, the logarithms of the least and greatest number that matters to it."""
        sizes = np.abs(arrays).reshape(len(arrays), -1)
        total = sizes.sum(axis=1) + ~sizes.any(axis=1)
        least = np.where(sizes > 0, sizes, total[:, None]).min(axis=1) / arrays.shape[1]
        ends = np.log(np.stack([least / 4, total * 4], axis=1))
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
        """After some entries were changed, the others follow where the kind says that they must."""
        return exact

    def with_squares_scaled(self, array: Any, factor: Fraction) -> Any:
        """An exact array on which γ² plays the part that γ²/`factor` did, if there is one."""
        return None

    def equivalents(self, array: Floats) -> Iterator[Floats]:
        """Other ways to write much the same case, which may round better."""
        yield from ()

    def batch_size(self, size: int) -> int:
        return 32

    def pick(self, options: Sequence[Any]) -> Any:
        return options[int(self.rng.integers(len(options)))]

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def ratio(self) -> float:
        """A factor above 1: small and whole, barely above 1, or anything up to a thousand."""
        match self.rng.integers(4):
            case 0:
                return float(self.rng.integers(2, 10))
            case 1:
                return float(1 + 10 ** self.rng.uniform(-2, 0))
        return float(10 ** self.rng.uniform(0, 3))


def stretch(coordinates: Floats) -> Floats:
    """Positive factors, kept within a range that float64 can still resolve."""
    return np.exp(np.clip(coordinates, -8, 8))


def tied_chart(array: Floats) -> Chart:
    """One factor for each distinct magnitude, so that an array keeps its symmetries."""
    keys = np.round(np.log(np.abs(array) + 1e-300), 8)
    levels, level_of = np.unique(keys, return_inverse=True)
    return Chart(len(levels) + 1, lambda z: array * stretch(z[:, level_of.reshape(array.shape)]))


def decimals(array: Floats, scales: Any, count: int) -> Any:
    """Nested tuples of Fractions, each with `count` digits at its scale."""
    exponents = np.floor(np.log10(scales + 1e-300) + 1e-9) + 1 - count
    exponents = np.where(array == 0, 0, exponents).astype(int)
    wholes = np.rint(array / 10.0**exponents).astype(int)
    pairs = list(zip(wholes.ravel().tolist(), exponents.ravel().tolist(), strict=True))
    exact = {(whole, power): whole * Fraction(10) ** power for whole, power in set(pairs)}
    return nested([exact[pair] for pair in pairs], array.shape)


def nested(flat: Sequence[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) == 1:
        return tuple(flat)
    return tuple(tuple(flat[start : start + shape[1]]) for start in range(0, len(flat), shape[1]))
