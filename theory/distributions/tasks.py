"""Learning tasks: points with labels, and the error of a predictor where it has a closed form."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import scipy  # `special` loads on first use

from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.distributions.laws import Gaussian, Sign, TwoGaussians
from margincheck.theory.distributions.points import (
    Collapsing,
    Distribution,
    Finite,
    Product,
    isotropic_coordinates,
)
from margincheck.theory.errors import InvalidInput, LimitExceeded

_MOST_REDRAWS = 200
_MOST_ROWS_FITTED = 1000


class Draw(NamedTuple):
    """`likely` is each point's more probable label, which knowing the distribution tells."""

    points: Floats
    labels: Floats
    likely: Floats


class Task(ABC):
    largest_sample: float = math.inf

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int, *, compact: bool = False) -> Draw:
        """`compact` allows fewer coordinates with the same inner products; `error` takes both."""

    def draw_for_adversary(self, rng: np.random.Generator, training: int, test: int) -> Draw:
        """With `likely` known for the test points, which come last."""
        return self.draw(rng, training + test, compact=True)

    def error(self, predictor: Floats) -> float | None:
        """P[y⟨w,x⟩ ≤ 0], where it has a closed form."""
        return None

    def least_margin_loss(self, gamma: Fraction) -> float | None:
        """ℓ*γ, where it is known."""
        return None


@dataclass(frozen=True)
class Separated(Task):
    """y = sign⟨s,x⟩, flipped with probability `noise`. The separator s is padded with zeros.

    Points at a distance of at most `gap` from the boundary are drawn again, which changes their
    distribution; `distribution` is the one before that.
    """

    distribution: Distribution
    separator: Vector = (Fraction(1),)
    gap: Fraction = Fraction(0)
    noise: Fraction = Fraction(0)

    def __post_init__(self) -> None:
        if not any(self.separator) or len(self.separator) > self.distribution.dimension:
            raise InvalidInput("the separator must not be 0, nor longer than a point")
        if self.gap < 0 or not 0 <= self.noise < Fraction(1, 2):
            raise InvalidInput("the gap must not be negative, and the noise must be in [0, 1/2)")

    def draw(self, rng: np.random.Generator, count: int, *, compact: bool = False) -> Draw:
        source = self.distribution.trimmed() if compact else self.distribution
        points = source.sample(rng, count)
        for _ in range(_MOST_REDRAWS):
            distances = self._distances(points)
            inside = np.abs(distances) <= float(self.gap)
            if not (self.gap and inside.any()):
                likely = np.where(distances < 0, -1.0, 1.0)
                flipped = rng.random(count) < float(self.noise)
                return Draw(points, np.where(flipped, -likely, likely), likely)
            points[inside] = source.sample(rng, int(inside.sum()))
        raise LimitExceeded(f"almost no point lies outside the gap of {self.gap}")

    def error(self, predictor: Floats) -> float | None:
        clean = None if self.gap else self._error_without_noise(predictor)
        return None if clean is None else float(self.noise) + (1 - 2 * float(self.noise)) * clean

    def least_margin_loss(self, gamma: Fraction) -> float | None:
        # No predictor beats the noise, and one whose margins all exceed γ meets it.
        first = self._leading_sign()
        clear = self.gap >= gamma or (first is not None and first.variances[0] > gamma**2)
        return float(self.noise) if clear else None

    def __str__(self) -> str:
        labels = f"separator ({', '.join(map(str, self.separator))})"
        extras = [f"{name} {x}" for name, x in (("gap", self.gap), ("noise", self.noise)) if x]
        return ", ".join([str(self.distribution), labels, *extras])

    def _distances(self, points: Floats) -> Floats:
        separator = np.array(self.separator, dtype=float)
        width = min(len(separator), points.shape[1])
        return points[:, :width] @ separator[:width] / np.linalg.norm(separator)

    def _leading_sign(self) -> Product | None:
        """The product, if its first coordinate is a fair sign that the label follows."""
        source = self.distribution
        source = source.whole if isinstance(source, Collapsing) else source
        along_first = self.separator[0] > 0 and not any(self.separator[1:])
        if isinstance(source, Product) and not source.rotation and along_first:
            return source if source.laws[0] == Sign() else None
        return None

    def _error_without_noise(self, predictor: Floats) -> float | None:
        source = self.distribution
        if isinstance(source, Finite) and (source.floats @ predictor).all():
            likely = np.where(self._distances(source.floats) < 0, -1, 1)
            return float(source.probabilities @ (likely * (source.floats @ predictor) < 0))
        if not isinstance(source, Product) or source.rotation:
            return None
        spread = predictor * source.deviations[: len(predictor)]
        if self._leading_sign() and set(source.laws[1:]) == {Gaussian()} and spread[1:].any():
            return float(scipy.special.ndtr(-spread[0] / np.linalg.norm(spread[1:])))
        truth = np.array(self.separator, dtype=float) * source.deviations[: len(self.separator)]
        if set(source.laws) == {Gaussian()} and spread.any() and truth.any():
            width = min(len(truth), len(spread))
            cosine = truth[:width] @ spread[:width] / np.linalg.norm(truth) / np.linalg.norm(spread)
            return math.acos(np.clip(cosine, -1, 1)) / math.pi
        return None


@dataclass(frozen=True)
class GaussianMixture(Task):
    """y is a fair sign, and x ~ N(y·v·e₁, I)."""

    v: Fraction
    d: int

    def __post_init__(self) -> None:
        if self.v <= 0 or self.d < 2:
            raise InvalidInput("the mixture needs a positive separation, and two dimensions")

    @property
    def distribution(self) -> Product:
        variances = (1 + self.v**2, *[Fraction(1)] * (self.d - 1))
        return Product((TwoGaussians(self.v), Gaussian()), variances)

    def draw(self, rng: np.random.Generator, count: int, *, compact: bool = False) -> Draw:
        labels = Sign().sample(rng, (count,))
        first = float(self.v) * labels + rng.standard_normal(count)
        shape = count, self.d - 1
        others = isotropic_coordinates(rng, *shape) if compact else rng.standard_normal(shape)
        return Draw(np.c_[first, others], labels, np.where(first < 0, -1.0, 1.0))

    def error(self, predictor: Floats) -> float:
        return self.margin_loss(predictor, 0.0)

    def margin_loss(self, predictor: Floats, gamma: float) -> float:
        """y⟨w,x⟩ is Gaussian, with mean v·w₁ and deviation ‖w‖."""
        length = np.linalg.norm(predictor)
        return (
            float(scipy.special.ndtr((gamma - float(self.v) * predictor[0]) / length))
            if length
            else 1.0
        )

    def least_margin_loss(self, gamma: Fraction) -> float:
        return float(scipy.special.ndtr(float(gamma - self.v)))

    def __str__(self) -> str:
        return f"the Gaussian mixture with v = {self.v}, d = {self.d}"


@dataclass(frozen=True, eq=False)
class DataSet(Task):
    """Labelled rows. A draw takes distinct rows, so it is a sample of the rows' own source."""

    points: Floats
    labels: Floats

    @property
    def largest_sample(self) -> int:  # type: ignore[override]
        return len(self.points)

    def draw(self, rng: np.random.Generator, count: int, *, compact: bool = False) -> Draw:
        if count > len(self.points):
            raise LimitExceeded(f"{count} rows were needed, and there are {len(self.points)}")
        chosen = rng.choice(len(self.points), count, replace=False)
        return Draw(self.points[chosen], self.labels[chosen], np.zeros(count))

    def draw_for_adversary(self, rng: np.random.Generator, training: int, test: int) -> Draw:
        """Rows do not tell their distribution, so `likely` is a model's, fitted on other rows."""
        from sklearn.linear_model import RidgeClassifierCV

        order = rng.permutation(len(self.points))
        chosen, spare = np.split(order, [training + test])
        others = np.r_[chosen[:training], spare][:_MOST_ROWS_FITTED]
        likely = np.full(len(chosen), self.labels[others[0]])
        if np.ptp(self.labels[others]):
            sizes = np.abs(self.points[others]).max(axis=0)
            known, asked = (
                self.points[x] / np.where(sizes > 0, sizes, np.inf) for x in (others, chosen)
            )
            model = RidgeClassifierCV(np.geomspace(1e-3, 1e3, 7)).fit(known, self.labels[others])
            likely = model.predict(asked)
        return Draw(self.points[chosen], self.labels[chosen], likely)
