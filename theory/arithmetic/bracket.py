"""A value that certificates pin between two exact numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Bracket:
    """A value that is only known to lie between two exact numbers.

    Parameters
    ----------
    lower, upper : exact number or infinity
        Certified ends, which are included.

    Examples
    --------
    >>> 3 * Bracket(2, 4) + 1
    Bracket(lower=7, upper=13)
    """

    lower: Any  # an exact number, or an infinity
    upper: Any

    @classmethod
    def of(cls, value: Any) -> Bracket:
        return value if isinstance(value, Bracket) else cls(value, value)

    def __add__(self, other: Any) -> Bracket:
        other = Bracket.of(other)
        return Bracket(self.lower + other.lower, self.upper + other.upper)

    def __mul__(self, other: Any) -> Bracket:
        other = Bracket.of(other)
        ends = [a * b for a in (self.lower, self.upper) for b in (other.lower, other.upper)]
        return Bracket(min(ends), max(ends))

    __radd__ = __add__
    __rmul__ = __mul__

    def __float__(self) -> float:
        return (float(self.lower) + float(self.upper)) / 2
