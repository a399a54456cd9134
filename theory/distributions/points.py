"""Distributions of points: a sampler, an exact second moment, and a relative moment if any."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import sympy
from sympy import Expr, Rational

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.dimension import symbolic
from margincheck.theory.distributions.laws import Law
from margincheck.theory.errors import InvalidInput


class Distribution(ABC):
    @property
    @abstractmethod
    def dimension(self) -> int: ...

    @abstractmethod
    def sample(self, rng: np.random.Generator, count: int) -> Floats: ...

    @abstractmethod
    def second_moment(self) -> Matrix: ...

    def relative_moment2(self) -> Expr | None:
        """ρ², where the distribution is known to be independently sub-Gaussian."""
        return None

    def trace(self) -> Fraction:
        return rational.trace(self.second_moment())

    def k_gamma(self, gamma: Fraction) -> int:
        return symbolic.matrix_k_gamma(self.second_moment(), gamma**2)

    def trimmed(self) -> "Distribution":
        """The same without the last coordinates, if they are always 0."""
        return self


@dataclass(frozen=True)
class Product(Distribution):
    """Independent coordinates of these variances, then a rotation: a point is `x·rotation`.

    The last of `laws` serves all remaining coordinates.
    """

    laws: tuple[Law, ...]
    variances: Vector
    rotation: Matrix | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.laws) <= len(self.variances) or min(self.variances) < 0:
            raise InvalidInput("a product needs a law, and variances that are not negative")

    @property
    def dimension(self) -> int:
        return len(self.variances)

    @cached_property
    def deviations(self) -> Floats:
        return np.sqrt(np.array(self.variances, dtype=float))

    def law(self, coordinate: int) -> Law:
        return self.laws[min(coordinate, len(self.laws) - 1)]

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        widths = [1] * (len(self.laws) - 1) + [self.dimension - len(self.laws) + 1]
        parts = [law.sample(rng, (count, n)) for law, n in zip(self.laws, widths, strict=True)]
        points = np.hstack(parts) * self.deviations
        return points if self.rotation is None else points @ np.array(self.rotation, dtype=float)

    def second_moment(self) -> Matrix:
        moment = rational.diagonal(self.variances)
        if self.rotation is None:
            return moment
        return rational.multiply(
            rational.transpose(self.rotation), rational.multiply(moment, self.rotation)
        )

    def relative_moment2(self) -> Expr | None:
        moments = [law.relative_moment2() for law in self.laws]
        return None if None in moments else sympy.Max(*moments)

    def trace(self) -> Fraction:
        return sum(self.variances, Fraction(0))

    def k_gamma(self, gamma: Fraction) -> int:
        return symbolic.k_gamma(sorted(self.trimmed().variances, reverse=True), gamma**2)

    def trimmed(self) -> "Product":
        return self if self.rotation else self._without_zeros

    def mgf_along(self, direction: Vector, t: Expr) -> Expr:
        """E exp(t⟨a,x⟩)."""
        weights = enumerate(self._weights(direction))
        return sympy.Mul(*(self.law(i).mgf(weight * t) for i, weight in weights))

    def __str__(self) -> str:
        laws = ", ".join(map(str, self.laws))
        used = self.trimmed().variances
        sizes = f"{float(min(used)):.4g} to {float(max(used)):.4g}, sum {float(sum(used)):.5g}"
        rotated = ", rotated" * bool(self.rotation)
        return f"{self.dimension} coordinates ({laws}; {len(used)} variances of {sizes}{rotated})"

    def _weights(self, direction: Vector) -> list[Expr]:
        if self.rotation:
            direction = tuple(rational.dot(row, direction) for row in self.rotation)
        pairs = zip(direction, self.variances, strict=True)
        return [Rational(a) * sympy.sqrt(Rational(variance)) for a, variance in pairs]

    @cached_property
    def _without_zeros(self) -> "Product":
        used = 1 + max(np.flatnonzero(self.deviations), default=0)
        return replace(self, laws=self.laws[:used], variances=self.variances[:used])


@dataclass(frozen=True)
class Finite(Distribution):
    """These points, with probabilities proportional to the weights."""

    support: Matrix
    weights: Vector

    @property
    def dimension(self) -> int:
        return len(self.support[0])

    @cached_property
    def floats(self) -> Floats:
        return np.array(self.support, dtype=float)

    @cached_property
    def probabilities(self) -> Floats:
        return np.array(self.weights, dtype=float) / float(sum(self.weights))

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        return self.floats[rng.choice(len(self.support), count, p=self.probabilities)]

    def second_moment(self) -> Matrix:
        return symbolic.second_moment(self.support, self.weights)

    def __str__(self) -> str:
        return f"{len(self.support)} points in {self.dimension} dimensions"


@dataclass(frozen=True)
class Collapsing(Distribution):
    """With some probability, all coordinates but the first are 0: uncorrelated, but dependent."""

    whole: Product
    probability: Fraction

    def __post_init__(self) -> None:
        if self.whole.rotation is not None or not 0 <= self.probability <= 1:
            raise InvalidInput("collapsing needs a probability, and a product with no rotation")

    @property
    def dimension(self) -> int:
        return self.whole.dimension

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        points = self.whole.sample(rng, count)
        points[rng.random(count) < float(self.probability), 1:] = 0
        return points

    def second_moment(self) -> Matrix:
        return self._same_moment().second_moment()

    def trace(self) -> Fraction:
        return self._same_moment().trace()

    def k_gamma(self, gamma: Fraction) -> int:
        return self._same_moment().k_gamma(gamma)

    def __str__(self) -> str:
        return f"{self.whole}, collapsing to the first with probability {self.probability}"

    def _same_moment(self) -> Product:
        first, *others = self.whole.variances
        return replace(self.whole, variances=(first, *(x * (1 - self.probability) for x in others)))


def isotropic_coordinates(rng: np.random.Generator, count: int, dimension: int) -> Floats:
    """Draws of N(0, I) in a basis of their own span, which is far cheaper (Bartlett)."""
    width = min(count, dimension)
    points = np.tril(rng.standard_normal((count, width)), -1)
    points[np.diag_indices(width)] = np.sqrt(rng.chisquare(dimension - np.arange(width)))
    return points


def largest_norm(product: Product) -> float:
    """No draw is longer."""
    reaches = [product.law(i).reach * x if x else 0.0 for i, x in enumerate(product.deviations)]
    return math.hypot(*reaches)
