"""What the optimiser needs to know of a kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.theory.arithmetic.rational import Floats


@dataclass(frozen=True)
class Chart:
    """Coordinates around an array: 0 is the array itself, and rows of coordinates map to arrays."""

    dimension: int
    arrays: Callable[[Floats], Floats]


class Space(ABC):
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    @abstractmethod
    def sample(self, size: int) -> Floats:
        """A member of a structured or a random family."""

    @abstractmethod
    def mutate(self, array: Floats, size: int) -> Floats:
        """A small discrete change, to an array of the given size."""

    @abstractmethod
    def direct_sum(self, blocks: Sequence[Floats]) -> Floats: ...

    @abstractmethod
    def chart(self, array: Floats) -> Chart: ...

    @abstractmethod
    def batches(self, arrays: Sequence[Floats]) -> list[Floats]:
        """Arrays of one size, stacked by shape."""

    @abstractmethod
    def log_ranges(self, arrays: Floats) -> Floats:
        """For each array, the logarithms of the least and greatest margin that matter to it."""

    @abstractmethod
    def local_scales(self, array: Floats) -> Floats:
        """For each entry, the size against which it is rounded."""

    @abstractmethod
    def with_squares_scaled(self, array: Any, factor: Fraction) -> Any:
        """An exact array on which γ² plays the part that γ²/`factor` did."""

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
