"""Vectors and matrices with any entries, or with entries between bounds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.formula.evaluation import Unmeasured
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Variable, number
from margincheck.checks.kinds.axes import Sizes, length_of
from margincheck.checks.kinds.declared import MATRIX, VECTOR, Declared
from margincheck.checks.kinds.space import (
    Chart,
    Coordinates,
    Space,
    stretch,
    tied_chart,
    typical_sizes,
)
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.data import inputs

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

_MOST_PLAIN_ENTRIES = 100_000
_LONGEST_PERIOD = 3
_NEARLY_NOTHING = 1e-3  # of a typical entry; a climb starts this far from a bound it cannot leave
_ORDERS_OF_MAGNITUDE = 6  # on each side of 1
# Conditions that several kinds share. The prover uses each of these as it multiplies out.
SYMMETRIC, SEMIDEFINITE, INVERTIBLE = "x == x.T", "x >> 0", "det(x) != 0"
IDEMPOTENT, ORTHOGONAL = "x @ x == x", "x.T @ x == x^0"
OF_SIGNS, NO_MINUS = "all(x[i]^2 == 1 for i in 1..n)", "all(x[i] >= 0 for i in 1..n)"
USED_IN_CHAINS = {SYMMETRIC, SEMIDEFINITE, INVERTIBLE, IDEMPOTENT, ORTHOGONAL, OF_SIGNS, NO_MINUS}


@dataclass(frozen=True)
class Array:
    """A variable that is a vector or a matrix of rationals.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Array(("d",), low=0).admits((1, -1), {"d": 2})
    False
    """

    axes: tuple[str, ...] = ("d",)
    low: int | None = None
    high: int | None = None

    # What its values meet, in the language: x is the array, and n the length of its first axis.
    conditions: ClassVar[tuple[str, ...]] = ()
    consequences: ClassVar[tuple[str, ...]] = ()  # of those, which the prover would not see
    is_whole: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        """A kind with conditions of its own must not inherit a quick test of its parent's."""
        if "conditions" in vars(cls) and "meets_conditions" not in vars(cls):
            cls.meets_conditions = Array.meets_conditions  # type: ignore[method-assign]

    @property
    def formula(self) -> tuple[str, ...] | None:
        """The conditions that its values meet and no others do, if the language can say them."""
        if "conditions" not in vars(type(self)) or self.high is not None:
            return None
        if self.low is None:
            return self.conditions
        return (NO_MINUS, *self.conditions) if self.low == 0 and len(self.axes) == 1 else None

    def read(self, value: object, name: str) -> Any:
        if len(self.axes) == 2:
            return inputs.rational_matrix(value, name)
        return tuple(inputs.rational_number(x, name) for x in inputs.entries(value, 1, name))

    def shape(self, value: Any) -> tuple[int, ...]:
        return (len(value), len(value[0])) if len(self.axes) == 2 else (len(value),)

    def shape_at(self, sizes: Sizes) -> tuple[int, ...]:
        """The lengths of the axes. Where a formula gives none, `admits` refuses every value."""
        return tuple(max(1, length_of(axis, sizes)) for axis in self.axes)

    def is_trivial(self, value: Any) -> bool:
        """Whether a case with this value tests next to nothing, whatever its size."""
        return False

    def plainest(self, sizes: Sizes) -> Vector | Matrix | None:
        """A simple value, for a declared variable that a claim never reads; None if too large."""
        *rows, width = shape = self.shape_at(sizes)
        if math.prod(shape) > _MOST_PLAIN_ENTRIES:
            return None
        identity = tuple(tuple(Fraction(i == j) for j in range(width)) for i in range(*rows or [1]))
        options = [identity] if rows else [identity[0], (Fraction(1),) * width]
        return next(each for each in options if rows or self.admits(each, sizes))

    def shown(self, value: Any, sizes: Sizes) -> Any:
        """The value as output and files have it. `read` takes that form too."""
        return value

    def flat(self, value: Any) -> list[Fraction]:
        return [x for row in value for x in row] if len(self.axes) == 2 else list(value)

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return (
            self.shape(value) == tuple(length_of(axis, sizes) for axis in self.axes)
            and (self.low is None or min(self.flat(value)) >= self.low)
            and (self.high is None or max(self.flat(value)) <= self.high)
            and self.meets_conditions(value)
        )

    def meets_conditions(self, value: Any) -> bool:
        """Evaluates the conditions. A kind may do the same in a quicker way."""
        return all(_holds(condition, value, len(self.axes)) for condition in self.conditions)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Any:
        """A value with small entries, built from the next of these numbers."""

        def entry() -> Fraction:
            value = next(numbers)
            if self.low is not None and value < self.low:
                value = self.low + abs(value)
            return value if self.high is None else min(value, Fraction(self.high))

        def row() -> Vector:
            return tuple(entry() for _ in range(lengths[-1]))

        return tuple(row() for _ in range(lengths[0])) if len(lengths) == 2 else row()

    def drawn(self, draw: "DrawFn", shape: tuple[int, ...]) -> Any:
        """Draws a value, with the `draw` of a Hypothesis strategy."""
        rows = strategies.numbers.rows(shape[-1], self.low, self.high)
        return tuple(draw(rows) for _ in range(shape[0])) if len(shape) == 2 else draw(rows)

    def space(self, rng: np.random.Generator) -> Space:
        """The optimiser's special values and moves for this kind."""
        return (VectorSpace if len(self.axes) == 1 else MatrixSpace)(rng, self)


DECLARED = [
    Declared("vector", Array, VECTOR),
    Declared("nonnegative", partial(Array, low=0), VECTOR),
    Declared("matrix", Array, MATRIX),
]


def _holds(condition: str, value: Vector | Matrix, rank: int) -> bool:
    length = number(len(value))
    formula = written(condition, x=Variable("x", (length,) * rank), n=length)
    try:
        return Unmeasured({"x": value}).truth(formula).holds
    except Undefined:
        return False


class VectorSpace(Space):
    def sample(self, size: int, width: int | None = None) -> Floats:
        low, high = self.kind.low, self.kind.high
        if low is not None and high is not None and self.chance(0.7):
            values = np.abs(self.pattern(size))
            return low + (high - low) * values / (values.max() or 1)
        values = self.pattern(size)
        return self.projected(self.scaled(np.abs(values) if low == 0 else values))

    def scaled(self, values: Floats) -> Floats:
        """Leaves the values as they are, normalises them, or gives them any magnitude."""
        match self.below(8):
            case 0 | 1:
                unit = 1.0
            case 2:
                unit = np.abs(values).max()
            case 3:
                unit = np.abs(values).sum()
            case 4:
                unit = float(np.linalg.norm(values))
            case 5 | 6:
                unit = self.ratio() ** self.pick([1, -1])
            case _:
                unit = 10.0 ** self.pick(range(-_ORDERS_OF_MAGNITUDE, _ORDERS_OF_MAGNITUDE + 1))
        return values / (unit or 1)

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

    def coordinates(self, arrays: Floats, *, by_factors: bool) -> Coordinates:
        """Steps of one size for all entries, or else a factor for each, which keeps its sign."""
        low, high, ones = self.kind.low, self.kind.high, np.ones_like(arrays)
        if low is not None and high is not None:
            shares = np.clip((arrays - low) / (high - low or 1), 0, 1 - _NEARLY_NOTHING)
            formula = f"({low})*y + {high - low}*x*x/(y + x*x)"
            return Coordinates(formula, np.sqrt(shares / (1 - shares)), ones)
        if low or high is not None:
            formula = f"({high})*y - x*x" if low is None else f"({low})*y + x*x"
            return Coordinates(formula, np.sqrt(np.abs(arrays - (low or high or 0))), ones)
        sizes = typical_sizes(arrays)
        if arrays.ndim == 2 and by_factors:
            entries = np.where(arrays == 0, _NEARLY_NOTHING * sizes, arrays)
            return Coordinates("y*exp(x)", 0 * ones, entries)
        if low is None:
            return Coordinates("y*x", arrays / sizes, sizes)
        return Coordinates("y*x*x", np.sqrt(arrays / sizes), sizes)

    def unstructured(self, count: int, shape: Sequence[int]) -> Floats:
        """Half of the vectors have no negative entry."""
        values = self.rng.normal(size=(count, *shape))
        if self.kind.low == 0:
            values = np.abs(values)
        elif len(shape) == 1:
            values[::2] = np.abs(values[::2])
        return self.projected(values)

    def pattern(self, size: int) -> Floats:
        match self.below(10):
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
        values = self.falling(size)
        values = (
            self.rng.permutation(values) if self.chance(1 / 3) else values[:: self.pick([1, -1])]
        )
        match self.below(6):
            case 0:
                values = -values
            case 1:
                values = values * (-1.0) ** np.arange(size)
            case 2:
                values = np.where(self.rng.random(size) < 0.5, values, -values)
        return values + 0.0


class MatrixSpace(VectorSpace):
    def sample(self, size: int, width: int | None = None) -> Floats:
        return self.projected(self.scaled(self._shaped(size, width or size)))

    def _shaped(self, rows: int, columns: int) -> Floats:
        vector, shape = self.pattern, (rows, columns)
        match self.below(11):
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
                left, right = (self.rotation(length)[:, :shared] for length in shape)
                return (left * vector(shared)) @ right.T
        values = self.rng.normal(size=shape)
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        if self.chance(0.5):
            return values * self.pick([1, 1 / lengths])
        return values * (vector(rows)[:, None] if self.chance(0.5) else vector(columns))
