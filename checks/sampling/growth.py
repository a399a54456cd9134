"""How fast a random value can grow with its Gaussian draws. That bounds what its tails can add."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from margincheck.checks.formula.tree import Apply, Choice, Named, Node, Random, Range
from margincheck.checks.operations import intervals
from margincheck.checks.operations.entry import EntryBound
from margincheck.checks.operations.intervals import TINY
from margincheck.checks.sampling.draws import Enclosure


class Growth(NamedTuple):
    """No entry exceeds constant + factor·R^degree·exp(rate·R), if R ≥ 1 bounds the Gaussians."""

    constant: float
    factor: float = 0.0
    degree: float = 0.0
    rate: float = 0.0

    def plus(self, other: "Growth") -> "Growth":
        sums = self.constant + other.constant, self.factor + other.factor
        return Growth(*sums, max(self.degree, other.degree), max(self.rate, other.rate))

    def times(self, other: "Growth") -> "Growth":
        factor = self.factor * (other.constant + other.factor) + self.constant * other.factor
        constant = self.constant * other.constant
        return Growth(
            constant + TINY, factor + TINY, self.degree + other.degree, self.rate + other.rate
        )

    def raised(self, exponent: float) -> "Growth":
        factor = float(np.power(self.constant + self.factor, exponent))
        return Growth(0, factor + TINY, self.degree * exponent, self.rate * exponent)

    def beyond(self, radius: float, gaussians: int) -> float:
        """A bound on the mean of its size, over the draws in which some Gaussian exceeds `radius`.

        Past the radius, its logarithm rises no faster than it does there, and the density's falls.
        """
        slope = radius - self.rate - self.degree / radius
        if not (slope > 0 and math.isfinite(self.constant + self.factor)):
            return math.inf
        density = math.log(gaussians * math.sqrt(2 / math.pi)) - radius**2 / 2
        growing = math.log(self.factor + TINY) + self.degree * math.log(radius) + self.rate * radius
        fixed = math.log(self.constant + TINY)
        bound = np.exp(density + fixed) / radius + np.exp(density + growing) / slope
        return float(2 * bound + TINY)  # twice, for the rounding of all these floats


UNBOUNDED = Growth(math.inf)


def growth(node: Node, support: Enclosure) -> Growth:
    """Bounds a formula's size. `support` gives each random name the interval of all its values."""
    if math.isfinite(size := float(support.interval(node).size.max())) or not node.is_random:
        return Growth(size)
    if isinstance(node, Random):
        return Growth(0, 1, 1)
    if isinstance(node, Named):
        return growth(node.body, support)
    if isinstance(node, Range):
        terms = [growth(node.body, support) for _ in support.positions(node)]
        if node.word == "prod":
            # A filter may leave a factor out, so each is bounded by at least 1.
            return reduce(Growth.times, (term.plus(Growth(1)) for term in terms), Growth(1))
        return reduce(Growth.plus, terms, Growth(1))
    if isinstance(node, Choice):
        return growth(node.then, support).plus(growth(node.otherwise, support))
    if not isinstance(node, Apply):
        return UNBOUNDED
    name, operands = node.name, node.operands
    parts = [growth(operand, support) for operand in operands]
    shape = support.interval(operands[0]).lower.shape[1:]
    entry_bound = node.operation.entry_bound
    if entry_bound is EntryBound.SUM_OF_SIZES:
        return reduce(Growth.plus, parts)
    if name in ("*", "outer", "@"):
        return reduce(Growth.times, parts, Growth(shape[-1] if name == "@" else 1))
    if entry_bound is EntryBound.SIZE_OF_FIRST:
        return parts[0].times(Growth(1))
    if entry_bound is EntryBound.SIZE_OF_FIRST_TIMES_COUNT:
        return parts[0].times(Growth(math.prod(shape)))
    if entry_bound is EntryBound.SQUARE_OF_SECOND:
        first = parts[0].plus(Growth(1))
        return first.times(Growth(8)).times(first.plus(parts[1]).raised(2))
    if name == "norm" and all(support.interval(p).lower.min() >= 1 for p in operands[1:]):
        return parts[0].times(Growth(math.prod(shape)))
    if name in ("cosh", "sinh"):
        name = "exp"
    if name in ("floor", "ceil", "sqrt"):
        return parts[0].raised(1 / 2) if name == "sqrt" else parts[0].plus(Growth(1))
    if name in ("prod", "det"):
        count = math.prod(shape) if name == "prod" else shape[0]
        return parts[0].times(Growth(count if name == "det" else 1)).raised(count)
    return _of_a_function(name, parts[0], list(map(support.interval, operands)))


def _of_a_function(name: str, first: Growth, values: list[intervals.Interval]) -> Growth:
    if name == "^" and values[1].lower.min() >= 0 and math.isfinite(most := values[1].upper.max()):
        # A matrix's whole power gains a factor of its side with each product.
        side = values[0].lower.shape[-1] if values[0].lower.ndim == 3 else 1
        return first.times(Growth(side)).plus(Growth(1)).raised(float(most))
    if name == "exp" and first.degree <= 1 and not first.rate:
        return Growth(0, float(np.exp(first.constant)), 0, first.factor)
    if name in ("log", "log2") and (least := float(values[0].lower.min())) > 0:
        # Its size is below that of the least value's logarithm plus the value itself.
        return first.plus(Growth(abs(math.log(least)))).times(Growth(2))
    return UNBOUNDED
