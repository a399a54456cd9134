"""Laws of one coordinate, each with mean 0 and variance 1."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
import sympy
from sympy import Expr, Rational, cosh, exp, log, sinh, sqrt

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import InvalidInput

Shape: TypeAlias = tuple[int, ...]


class Law(ABC):
    name: str
    reach: float = math.inf  # no draw is larger in size

    @abstractmethod
    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats: ...

    @abstractmethod
    def mgf(self, t: Expr) -> Expr:
        """E exp(tx)."""

    def relative_moment2(self) -> Expr | None:
        """The least ρ² with E exp(tx) ≤ exp(ρ²t²/2) for all t; None if there is none."""
        return Rational(1)

    def atoms(self) -> list[tuple[Expr, Expr]]:
        """The values and probabilities of a discrete law; empty if it has a density."""
        return []

    def density(self, x: float) -> float:
        raise InvalidInput(f"the {self.name} law has no density")

    def __str__(self) -> str:
        return self.name + "".join(f"({value})" for value in vars(self).values())


@dataclass(frozen=True)
class Gaussian(Law):
    name = "Gaussian"

    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats:
        return rng.standard_normal(shape)

    def mgf(self, t: Expr) -> Expr:
        return exp(t**2 / 2)

    def density(self, x: float) -> float:
        return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


@dataclass(frozen=True)
class Sign(Law):
    name = "sign"
    reach = 1.0

    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats:
        return 2.0 * rng.integers(0, 2, shape, dtype=np.int8) - 1

    def mgf(self, t: Expr) -> Expr:
        return cosh(t)

    def atoms(self) -> list[tuple[Expr, Expr]]:
        return [(Rational(value), Rational(1, 2)) for value in (-1, 1)]


@dataclass(frozen=True)
class Uniform(Law):
    name = "uniform"
    reach = math.sqrt(3)

    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats:
        return rng.uniform(-self.reach, self.reach, shape)

    def mgf(self, t: Expr) -> Expr:
        return Rational(1) if t == 0 else sinh(sqrt(3) * t) / (sqrt(3) * t)

    def density(self, x: float) -> float:
        return (abs(x) <= self.reach) / (2 * self.reach)


@dataclass(frozen=True)
class Bernoulli(Law):
    """A coin that shows 1 with probability p, centred and scaled."""

    p: Fraction
    name = "Bernoulli"

    def __post_init__(self) -> None:
        if not 0 < self.p < 1:
            raise InvalidInput(f"p is {self.p}; it must lie strictly between 0 and 1")

    @property
    def reach(self) -> float:  # type: ignore[override]
        return math.sqrt(max(self.p / (1 - self.p), (1 - self.p) / self.p))

    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats:
        p = float(self.p)
        return ((rng.random(shape) < p) - p) / math.sqrt(p * (1 - p))

    def mgf(self, t: Expr) -> Expr:
        p = Rational(self.p)
        s = t / sqrt(p * (1 - p))
        return p * exp(s * (1 - p)) + (1 - p) * exp(-s * p)

    def relative_moment2(self) -> Expr:
        p = Rational(self.p)
        return Rational(1) if 2 * p == 1 else kearns_saul(p) / (p * (1 - p))

    def atoms(self) -> list[tuple[Expr, Expr]]:
        p = Rational(self.p)
        return [(sqrt((1 - p) / p), p), (-sqrt(p / (1 - p)), 1 - p)]


@dataclass(frozen=True)
class TwoGaussians(Law):
    """½N(v,1) + ½N(−v,1), scaled."""

    v: Fraction
    name = "mixture"

    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats:
        v = float(self.v)
        return (v * Sign().sample(rng, shape) + rng.standard_normal(shape)) / math.hypot(1, v)

    def mgf(self, t: Expr) -> Expr:
        s = t / sqrt(1 + Rational(self.v) ** 2)
        return cosh(Rational(self.v) * s) * exp(s**2 / 2)

    def density(self, x: float) -> float:
        v, scale = float(self.v), math.hypot(1, self.v)
        return scale * (Gaussian().density(scale * x - v) + Gaussian().density(scale * x + v)) / 2


@dataclass(frozen=True)
class HeavyTailed(Law):
    """Student's t with 5 degrees of freedom, scaled: a finite fourth moment, and no more."""

    name = "heavy-tailed"

    def sample(self, rng: np.random.Generator, shape: Shape) -> Floats:
        return rng.standard_t(5, shape) * math.sqrt(3 / 5)

    def mgf(self, t: Expr) -> Expr:
        return Rational(1) if t == 0 else sympy.oo

    def relative_moment2(self) -> None:
        return None

    def density(self, x: float) -> float:
        return 8 / (3 * math.sqrt(3) * math.pi * (1 + x * x / 3) ** 3)


def kearns_saul(p: Expr) -> Expr:
    """The least B² of a centred Bernoulli(p) that is not scaled, for p ≠ ½."""
    return (1 - 2 * p) / (2 * log((1 - p) / p))
