"""The adapted dimension in exact arithmetic, on rational and algebraic eigenvalues."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import add

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact, folded, to_fraction
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.arithmetic.runs import Runs


def second_moment(points: Matrix, weights: Vector | None = None) -> Matrix:
    """The uncentred Σ = E[xxᵀ] of the distribution with probabilities proportional to `weights`."""
    weights = weights or (Fraction(1),) * len(points)
    total = sum(weights)
    weighted = tuple(
        tuple(x * weight / total for x in point)
        for point, weight in zip(points, weights, strict=True)
    )
    return rational.multiply(rational.transpose(points), weighted)


def tail(spectrum: Sequence[Exact], k: int) -> Exact:
    """The sum of a descending spectrum past its first k eigenvalues."""
    if isinstance(spectrum, Runs):
        return spectrum.sum_from(k)
    return folded(add, list(spectrum[k:]) or [Fraction(0)])


def matrix_tail(moment: Matrix, k: int) -> Exact:
    """tail(k) of a symmetric matrix, as a Fraction whenever it is rational.

    No other choice of as many eigenvalues has so small a sum. So the tail is rational only if
    it equals its Galois conjugates: if it holds all roots of each factor equally often.
    """
    smallest = rational.eigenvalues(moment)[k:]
    whole_orbits = Fraction(0)
    left_over: list[Exact] = []
    for factor, roots, _ in rational.eigenvalue_orbits(moment):
        counts = [sum(value is root for value in smallest) for root in roots]
        whole_orbits -= min(counts) * to_fraction(factor[factor.degree() - 1])
        for root, count in zip(roots, counts, strict=True):
            left_over += [root] * (count - min(counts))
    total = tail(left_over, 0) + whole_orbits
    if isinstance(total, Algebraic):
        total.irrational = True
    return total


def least_k(tail_at: Callable[[int], Exact], d: int, gamma2: Exact) -> int:
    """min{k ≥ 1 : tail(k) ≤ γ²k}, by bisection: the tail falls as γ²k rises."""
    return 1 + bisect_left(range(1, d), True, key=lambda k: tail_at(k) <= gamma2 * k)


def k_gamma(spectrum: Sequence[Exact], gamma2: Exact) -> int:
    """kγ of a descending spectrum."""
    return least_k(lambda k: tail(spectrum, k), len(spectrum), gamma2)


def matrix_k_gamma(moment: Matrix, gamma2: Exact) -> int:
    """kγ of a second-moment matrix. For rational γ² every tie is decided."""
    return least_k(lambda k: matrix_tail(moment, k), len(moment), gamma2)


def norm_bound(trace: Exact, gamma2: Exact) -> int:
    """The bound on kγ that the mean squared norm alone gives."""
    return max(1, math.ceil(trace / gamma2))


def complement_projection(removed: Matrix) -> Matrix:
    """The orthogonal projection on the vectors perpendicular to every row of `removed`."""
    identity = rational.to_flint(rational.diagonal([1] * len(removed[0])))
    if not (rows := rational.row_basis(removed)):
        return rational.from_flint(identity)
    basis = rational.to_flint(rows)
    along = basis.transpose() * (basis * basis.transpose()).solve(basis)
    return rational.from_flint(identity - along)


def mean_residual(moment: Matrix, removed: Matrix) -> Fraction:
    """E‖Px‖² once k directions are removed: the distribution is (this, k)-limited."""
    return rational.trace(rational.multiply(moment, complement_projection(removed)))


def largest_residual(points: Matrix, removed: Matrix) -> Fraction:
    """max ‖Px‖² once k directions are removed: the set is (this, k)-limited."""
    projected = rational.multiply(points, complement_projection(removed))
    return max(rational.dot(x, x) for x in projected)


def leading_directions(moment: Matrix, k: int) -> Matrix | None:
    """Eigenvectors of the k largest eigenvalues, if those are rational."""
    directions: list[Vector] = []
    while len(directions) < k:
        value = rational.eigenvalues(moment)[len(directions)]
        if not isinstance(value, Fraction):
            return None
        directions += rational.null_basis(rational.shifted(moment, -value))
    return tuple(directions[:k])
