"""The kinds of variable that a case is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.runs import MAX_LENGTH, Runs, from_runs
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded

Sizes: TypeAlias = Mapping[str, int]


@dataclass(frozen=True)
class Real:
    """A variable that is a rational number, strictly between two bounds.

    Parameters
    ----------
    low, high : int, Fraction or None
        None is no bound. By default, the number is positive.

    Examples
    --------
    >>> Real(0, 1).admits(Fraction(1), {})
    False
    """

    low: Fraction | int | None = 0
    high: Fraction | int | None = None

    def read(self, value: Any, name: str) -> Fraction:
        return inputs.rational_number(value, name)

    def admits(self, value: Fraction, sizes: Sizes) -> bool:
        return (self.low is None or value > self.low) and (self.high is None or value < self.high)


@dataclass(frozen=True)
class Integer:
    """A variable that is a whole number.

    Parameters
    ----------
    low : int or None
        Its least value. None is no bound.
    high : int, str or None
        Its greatest value, or the name of the array's axis whose length that is.

    Examples
    --------
    >>> Integer(1, "d").admits(3, {"d": 3})
    True
    """

    low: int | None = 1
    high: int | str | None = 64

    def highest(self, sizes: Sizes) -> Any:
        return sizes[self.high] if isinstance(self.high, str) else self.high

    def read(self, value: Any, name: str) -> int | Fraction:
        number = inputs.rational_number(value, name)
        return int(number) if number.denominator == 1 else number

    def admits(self, value: int, sizes: Sizes) -> bool:
        return (
            isinstance(value, int)
            and (self.low is None or self.low <= value)
            and (self.high is None or value <= self.highest(sizes))
        )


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

    def read(self, value: Any, name: str) -> Any:
        if len(self.axes) == 2:
            return inputs.rational_matrix(value, name)
        return tuple(inputs.rational_number(x, name) for x in inputs.entries(value, 1, name))

    def shape(self, value: Any) -> tuple[int, ...]:
        return (len(value), len(value[0])) if len(self.axes) == 2 else (len(value),)

    def shape_at(self, sizes: Sizes) -> tuple[int, ...]:
        """An axis whose name is a number has that length."""
        return tuple(int(axis) if axis.isdecimal() else sizes[axis] for axis in self.axes)

    def flat(self, value: Any) -> list[Fraction]:
        return [x for row in value for x in row] if len(self.axes) == 2 else list(value)

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return (
            self.shape(value) == self.shape_at(sizes)
            and (self.low is None or min(self.flat(value)) >= self.low)
            and (self.high is None or max(self.flat(value)) <= self.high)
        )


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

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and self.flat(value) == sorted(self.flat(value))[::-1]

    def flat(self, value: Any) -> list[Fraction]:
        return [level for level, _ in value.runs] if isinstance(value, Runs) else list(value)

    def read(self, value: Any, name: str) -> Any:
        return value if isinstance(value, Runs) else super().read(value, name)

    def read_runs(self, pairs: Any, name: str) -> Any:
        runs = inputs.rational_matrix(pairs, name)
        if any(len(run) != 2 or run[1].denominator != 1 or run[1] < 1 for run in runs):
            raise InvalidInput(f"{name} must hold pairs of a value and a count from 1")
        if sum(count for _, count in runs) > MAX_LENGTH:
            raise LimitExceeded(f"{name} is limited to {MAX_LENGTH:.0e} entries")
        return from_runs((value, int(count)) for value, count in runs)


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

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return (
            super().admits(value, sizes)
            and value == rational.transpose(value)
            and rational.is_positive_semidefinite(value)
        )


@dataclass(frozen=True)
class Signs(Array):
    """A variable that is a labelling: ±1 for each point.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Signs().admits((1, -1), {"m": 2})
    True
    """

    axes: tuple[str, ...] = ("m",)

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and set(value) <= {1, -1}


@dataclass(frozen=True)
class Weights(Array):
    """A variable that is the points' probabilities, up to a common factor.

    Parameters
    ----------
    axes : tuple of str
        The names of its one or two axes. Arrays that share a name share that length.
    low, high : int or None
        Bounds on each entry, which are included.

    Examples
    --------
    >>> Weights().admits((0, 0), {"m": 2})
    False
    """

    axes: tuple[str, ...] = ("m",)
    low: int | None = 0

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and any(value)


class Probabilities(Weights):
    """Weights with sum 1."""

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and sum(value) == 1


class Symmetric(Array):
    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and value == rational.transpose(value)


class Definite(Covariance):
    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and rational.rank(value) == len(value)


class Projection(Symmetric):
    """An orthogonal projection."""

    def admits(self, value: Any, sizes: Sizes) -> bool:
        return super().admits(value, sizes) and rational.multiply(value, value) == value


class Orthogonal(Array):
    def admits(self, value: Any, sizes: Sizes) -> bool:
        product = rational.multiply(value, rational.transpose(value))
        return super().admits(value, sizes) and product == rational.diagonal([1] * len(value))


Variable: TypeAlias = Real | Integer | Array
