"""Variables that are numbers: real or whole."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from margincheck.checks import strategies
from margincheck.checks.kinds.axes import Sizes
from margincheck.theory.arithmetic import roots
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn

_LARGEST_WHOLE = 1e15  # that floats still hold exactly
_NEAR = Fraction(1, 1000)  # to an open bound; its reciprocal stands for no bound


@dataclass(frozen=True)
class Real:
    """A variable that is a real number, strictly between two bounds.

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

    is_whole: ClassVar[bool] = False

    def read(self, value: object, name: str) -> Fraction | roots.Root:
        """The search draws rationals, but a solver's counterexample may be a polynomial's root."""
        root = roots.from_text(value) if isinstance(value, str) else value
        if isinstance(root, roots.Root):
            return root
        return inputs.rational_number(value if root is None else root, name)

    def admits(self, value: Fraction, sizes: Sizes) -> bool:
        return (self.low is None or value > self.low) and (self.high is None or value < self.high)

    def plainest(self, sizes: Sizes) -> Fraction:
        """A simple value, for a declared variable that a claim never reads."""
        return Fraction(1, 1 if self.high is None else 2)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> Fraction:
        """The next of these numbers, or else one inside the bounds that is built from it."""
        if self.admits(value := next(numbers), {}):
            return value
        if self.low is not None and self.high is not None:
            return self.low + (self.high - self.low) / (2 + abs(value))
        distance = abs(value) or Fraction(1, 4)
        return (self.high or 0) - distance if self.low is None else self.low + distance

    def drawn(self, draw: "DrawFn", sizes: Sizes) -> Fraction:
        """Draws a value, with the `draw` of a Hypothesis strategy."""
        return draw(strategies.numbers.reals(self.low, self.high))

    def corners(self, sizes: Sizes) -> list[Fraction]:
        """Values that a statement often forgets: an ordinary one, and those near each bound."""
        low, high = (None if end is None else Fraction(end) for end in (self.low, self.high))
        if low is not None and high is not None:
            values = [low + (high - low) * share for share in (Fraction(1, 2), _NEAR, 1 - _NEAR)]
        else:
            signs = []
            if high is None:
                signs.append(1)
            if low is None:
                signs.append(-1)
            steps = (sign * x for sign in signs for x in (Fraction(1), _NEAR, 1 / _NEAR))
            values = [(low or high or 0) + step for step in steps]
        if self.admits(Fraction(0), sizes):
            values.append(Fraction(0))
        return values


class Small(Real):
    """A positive number, up to some point."""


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

    is_whole: ClassVar[bool] = True

    def highest(self, sizes: Sizes) -> int | None:
        return sizes[self.high] if isinstance(self.high, str) else self.high

    def read(self, value: object, name: str) -> int | Fraction:
        number = inputs.rational_number(value, name)
        return int(number) if number.denominator == 1 else number

    def admits(self, value: int, sizes: Sizes) -> bool:
        return (
            isinstance(value, int)
            and (self.low is None or self.low <= value)
            and ((highest := self.highest(sizes)) is None or value <= highest)
        )

    def plainest(self, sizes: Sizes) -> Fraction:
        """A simple value, for a declared variable that a claim never reads."""
        return Fraction(1)

    def small_value(self, lengths: Sequence[int], numbers: Iterator[Fraction]) -> int:
        """A number inside the bounds, built from the next of these. `high` must be no name."""
        value = next(numbers).numerator
        if self.low is not None and value < self.low:
            value = self.low + abs(value)
        return min(value, self.high) if isinstance(self.high, int) else value

    def drawn(self, draw: "DrawFn", sizes: Sizes) -> int:
        """Draws a value, with the `draw` of a Hypothesis strategy."""
        return draw(strategies.numbers.integers(self.low, self.highest(sizes)))

    def corners(self, sizes: Sizes) -> list[int]:
        """Its bounds, and the smallest numbers."""
        ends = [end for end in (self.low, self.highest(sizes)) if end is not None]
        inner = [0, 1, -1, 2] if len(ends) < 2 else [0]
        return [*ends, *(value for value in inner if self.admits(value, sizes))]


class Large(Integer):
    """A natural number, from some point on."""


KEYWORDS: dict[str, Real | Integer] = {
    "real": Real(None, None),
    "positive": Real(),
    "integer": Integer(None, None),
    "natural": Integer(1, None),
    "large": Large(1, None),
    "small": Small(),
}


def from_free(kind: Real | Integer, free: Floats | float) -> Floats:
    """Maps the whole line onto a variable's range, logarithmically towards each end.

    Here and in `to_free`, an Integer's `high` must not be the name of an axis.
    """
    assert not isinstance(kind.high, str)
    if not isinstance(kind, Integer):
        return _between(kind.low, kind.high, free)
    # Each whole number takes the reals within 1/2 of it.
    low = None if kind.low is None else kind.low - 0.5
    high = None if kind.high is None else kind.high + 0.5
    return np.clip(
        np.floor(_between(low, high, free) + 0.5),
        -_LARGEST_WHOLE if kind.low is None else kind.low,
        _LARGEST_WHOLE if kind.high is None else kind.high,
    )


def _between(
    low: Fraction | float | None, high: Fraction | float | None, free: Floats | float
) -> Floats:
    free = np.minimum(np.maximum(free, -60), 60)  # `clip` takes several times as long
    if low is None:
        return np.sinh(free) if high is None else float(high) - np.exp(free)
    distance = np.exp(free)
    if high is None:
        return float(low) + distance
    return float(low) + float(high - low) / (1 + 1 / distance)


def slope_of_free(kind: Real, free: Floats) -> Floats:
    """The derivative of `from_free`."""
    if kind.low is None:
        return np.cosh(free) if kind.high is None else -np.exp(free)
    if kind.high is None:
        return np.exp(free)
    return float(kind.high - kind.low) / (2 + 2 * np.cosh(free))


def to_free(kind: Real | Integer, value: Fraction | float) -> float:
    """The inverse of `from_free`."""
    assert not isinstance(kind.high, str)
    half = 0.5 if isinstance(kind, Integer) else 0.0
    if kind.low is kind.high is None:
        return math.asinh(value)
    above = 1 if kind.low is None else float(value - kind.low) + half
    below = 1 if kind.high is None else float(kind.high - value) + half
    return math.log(max(below if kind.low is None else above / max(below, 1e-300), 1e-300))
