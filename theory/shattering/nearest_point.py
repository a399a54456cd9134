"""The point of a convex hull nearest the origin, in rationals (Wolfe's method).

A solver proposes the active set. Its equations are solved exactly here, and the set is
repaired until it is optimal, which is what makes ties and bad scaling come out right.
"""

from collections.abc import Sequence
from fractions import Fraction

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix, Vector


def nearest_weights(inner: Matrix, proposed: Sequence[int]) -> tuple[Fraction, Vector]:
    """min aᵀKa over a ≥ 0 with Σa = 1, and its minimiser, from the points' inner products K."""
    weights = _affine_minimiser(inner, proposed) if proposed else None
    if weights is None or min(weights.values()) <= 0:
        weights = {proposed[0] if proposed else 0: Fraction(1)}
    while True:
        products = [rational.dot((row[i] for i in weights), weights.values()) for row in inner]
        distance2 = rational.dot((products[i] for i in weights), weights.values())
        if min(products) >= distance2:
            return distance2, tuple(weights.get(i, Fraction(0)) for i in range(len(inner)))
        weights = _descend(inner, {**weights, products.index(min(products)): Fraction(0)})


def _descend(inner: Matrix, weights: dict[int, Fraction]) -> dict[int, Fraction]:
    """Move towards the affine minimiser, dropping each point whose weight reaches 0."""
    while True:
        target = _affine_minimiser(inner, list(weights))
        assert target is not None, "Wolfe's active sets are affinely independent"
        if min(target.values()) >= 0:
            return {i: a for i, a in target.items() if a}
        step = min(a / (a - target[i]) for i, a in weights.items() if target[i] < 0)
        moved = {i: a + step * (target[i] - a) for i, a in weights.items()}
        weights = {i: a for i, a in moved.items() if a}


def _affine_minimiser(inner: Matrix, active: Sequence[int]) -> dict[int, Fraction] | None:
    one = Fraction(1)
    system = [[*row, one] for row in rational.submatrix(inner, active)]
    system.append([one] * len(active) + [Fraction(0)])
    try:
        solution = rational.to_flint(system).solve(rational.to_flint([[0]] * len(active) + [[1]]))
    except ZeroDivisionError:
        return None
    return {i: row[0] for i, row in zip(active, rational.from_flint(solution), strict=False)}


def labelled_margin_squared(points: Matrix, labels: Vector) -> Fraction:
    """The squared distance from the origin to the hull of the yi·xi: 0 if they are inseparable."""
    signed = tuple(tuple(y * x for x in row) for row, y in zip(points, labels, strict=True))
    return nearest_weights(rational.multiply(signed, rational.transpose(signed)), [])[0]
