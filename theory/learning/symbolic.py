"""The losses in exact arithmetic, on a sample or a finite distribution."""

from collections.abc import Sequence
from fractions import Fraction

from margincheck.theory.arithmetic.rational import Matrix, Vector, dot


def margin_loss(
    points: Matrix,
    labels: Sequence[int],
    predictor: Vector,
    gamma: Fraction,
    weights: Vector | None = None,
) -> Fraction:
    """P[y⟨w,x⟩ ≤ γ]: a point exactly on the margin is a loss."""
    weights = weights or (Fraction(1),) * len(points)
    lost = [y * dot(predictor, x) <= gamma for x, y in zip(points, labels, strict=True)]
    return dot(weights, lost) / sum(weights)


def error(
    points: Matrix, labels: Sequence[int], predictor: Vector, weights: Vector | None = None
) -> Fraction:
    """P[y⟨w,x⟩ ≤ 0]."""
    return margin_loss(points, labels, predictor, Fraction(0), weights)
