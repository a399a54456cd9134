"""Shows that a mean over Gaussian or uniform draws is finite, from how its formula can grow.

With R for the largest draw, whatever stays below exp(c·R) has a finite mean. Sums and products of
such values are such values too, so their means may be taken apart. A law with finitely many
outcomes needs none of this: its draws count as constants here.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.laws import is_continuous
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Node,
    Random,
    Range,
    shape_of,
)
from margincheck.checks.operations.entry import Bound, Sign


class Growth(NamedTuple):
    """A bound on a value's size: C·R^degree, or else C·exp(c·R) if it `is_exponential`.

    An infinite degree stands for some degree that is not known.
    """

    is_exponential: bool
    degree: float


_BOUNDED, _LINEAR, _EXPONENTIAL = Growth(False, 0), Growth(False, 1), Growth(True, math.inf)


def has_finite_mean(mean: Chance, sign_of: Callable[[Node], str]) -> bool:
    """`sign_of` gives "> 0" or ">= 0" for a formula without draws that is plainly so."""
    return mean.word == "P" or _Bounds(sign_of).growth(mean.body) is not None


class _Bounds:
    """Each method returns None, or False, where it shows nothing."""

    def __init__(self, sign_of: Callable[[Node], str]) -> None:
        self._sign_of = sign_of

    def growth(self, node: Node) -> Growth | None:
        if not _varies(node):
            return _BOUNDED
        match node:
            case Random():
                return _LINEAR if node.law == "gaussian" else _BOUNDED
            case Choice(then, _, otherwise):
                return _largest(map(self.growth, (then, otherwise)))
            case Range("prod"):
                return _raised(self.growth(node.body), math.inf)
            case Range():
                return self.growth(node.body)
            case Apply():
                return self._of_an_operation(node)
        return None

    def _of_an_operation(self, node: Apply) -> Growth | None:
        name, first = node.name, node.operands[0]
        match node.operation.bound:
            case Bound.CONSTANT:
                return _BOUNDED
            case Bound.LARGEST_OPERAND:
                return _largest(map(self.growth, node.operands))
            case Bound.FIRST_OPERAND:
                return self.growth(first)
            case Bound.PRODUCT:
                return _product(map(self.growth, node.operands))
            case Bound.POWER_OF_FIRST:
                return _raised(self.growth(first), math.inf)
        if name == "sqrt":
            return _raised(self.growth(first), 1 / 2)
        if name == "/":
            return self._of_reciprocal(first)
        if name == "log":
            both = _largest([self.growth(first), self._of_reciprocal(first)])
            return both and min(both, _LINEAR)
        if name == "exp":
            is_decaying = self._is_never_positive(first) and self.growth(first) is not None
            return _BOUNDED if is_decaying else self._of_exponential(first)
        return self._of_power(*node.operands) if name == "^" else None

    def _of_exponential(self, exponent: Node) -> Growth | None:
        """It bounds the reciprocal too."""
        own = self.growth(exponent)
        if own is None or own > _LINEAR:
            return None
        return _BOUNDED if own == _BOUNDED else _EXPONENTIAL

    def _of_power(self, base: Node, exponent: Node) -> Growth | None:
        if _varies(exponent):
            return None if _varies(base) or shape_of(base)[1:] else self._of_exponential(exponent)
        if isinstance(known := constant(exponent), Fraction):
            own = self.growth(base) if known >= 0 else self._of_reciprocal(base)
            return _raised(own, float(abs(known)))
        if self._sign_of(exponent):
            return _raised(self.growth(base), math.inf)
        return _raised(_largest([self.growth(base), self._of_reciprocal(base)]), math.inf)

    def _of_reciprocal(self, node: Node) -> Growth | None:
        """A bound on 1/x, wherever that has a value."""
        if not _varies(node):
            return _BOUNDED
        if not isinstance(node, Apply) or node.shape:
            return None
        name, first = node.name, node.operands[0]
        if name == "exp":
            return self._of_exponential(first)
        if name == "/":
            return self.growth(first)
        if name == "*":
            return _product(map(self._of_reciprocal, node.operands))
        if name in ("sqrt", "abs"):
            return self._of_reciprocal(first)
        if name == "^" and not _varies(node.operands[1]) and self._sign_of(node.operands[1]):
            return _raised(self._of_reciprocal(first), math.inf)
        if name in ("+", "max") and all(map(self._is_never_negative, node.operands)):
            positive = filter(self._is_positive, node.operands)
            return min(filter(None, map(self._of_reciprocal, positive)), default=None)
        return None

    def _is_positive(self, node: Node) -> bool:
        if not node.is_random:
            return self._sign_of(node) == "> 0"
        if not isinstance(node, Apply) or node.shape:
            return False
        if node.name in ("*", "/", "sqrt"):
            return all(map(self._is_positive, node.operands))
        if node.name in ("+", "max"):
            return self._is_never_negative(node) and any(map(self._is_positive, node.operands))
        return node.operation.sign is Sign.POSITIVE

    def _is_never_negative(self, node: Node) -> bool:
        if not node.is_random:
            return bool(self._sign_of(node))
        if isinstance(node, Range):
            return self._is_never_negative(node.body)
        if not isinstance(node, Apply) or node.shape:
            return False
        if node.name in ("+", "*", "/", "min", "max"):
            return all(map(self._is_never_negative, node.operands))
        if node.name == "^":
            power = constant(node.operands[1])
            is_even = isinstance(power, Fraction) and power % 2 == 0
            return is_even or self._is_never_negative(node.operands[0])
        if node.name == "@":
            return node.operands[0] is node.operands[1]
        return node.operation.sign is not Sign.ANY

    def _is_never_positive(self, node: Node) -> bool:
        if not isinstance(node, Apply):
            return False
        if node.name == "-":
            return self._is_never_negative(node.operands[0])
        if node.name == "*":
            others = [each for each in node.operands if not self._is_never_negative(each)]
            return len(others) == 1 and self._is_never_positive(others[0])
        return node.name == "+" and all(map(self._is_never_positive, node.operands))


def _varies(node: Node) -> bool:
    return any(isinstance(each, Random) and is_continuous(each) for each in node.unbound)


def _largest(bounds: Iterable[Growth | None]) -> Growth | None:
    found = _BOUNDED
    for each in bounds:
        if each is None:
            return None
        found = max(found, each)
    return found


def _product(bounds: Iterable[Growth | None]) -> Growth | None:
    found = _BOUNDED
    for each in bounds:
        if each is None:
            return None
        found = Growth(found.is_exponential or each.is_exponential, found.degree + each.degree)
    return found


def _raised(bound: Growth | None, power: float) -> Growth | None:
    if bound is None or bound == _BOUNDED:
        return bound
    return Growth(bound.is_exponential, bound.degree * power) if power else _BOUNDED
