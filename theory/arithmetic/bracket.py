"""A value that certificates pin between two exact numbers."""

from __future__ import annotations

import math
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
        return Bracket(_sum(self.lower, other.lower), _sum(self.upper, other.upper))

    def __mul__(self, other: Any) -> Bracket:
        other = Bracket.of(other)
        ends = [
            _product(a, b) for a in (self.lower, self.upper) for b in (other.lower, other.upper)
        ]
        finite = [end for end in ends if not _is_infinite(end)]
        infinite = [end for end in ends if _is_infinite(end)]
        return Bracket(
            -math.inf if -math.inf in infinite else min(finite, default=math.inf),
            math.inf if math.inf in infinite else max(finite, default=-math.inf),
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __float__(self) -> float:
        return (float(self.lower) + float(self.upper)) / 2


def _is_infinite(end: Any) -> bool:
    return isinstance(end, float) and math.isinf(end)


def _sum(a: Any, b: Any) -> Any:
    return a if _is_infinite(a) else b if _is_infinite(b) else a + b


def _product(a: Any, b: Any) -> Any:
    """An infinite end is only a missing bound, so 0 times it is 0."""
    if not (_is_infinite(a) or _is_infinite(b)):
        return a * b
    if a == 0 or b == 0:
        return a if a == 0 else b
    return math.inf if (a > 0) == (b > 0) else -math.inf
