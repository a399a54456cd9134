"""Limitedness straight from its definition: SDPs propose, rational certificates decide."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations, islice

import cvxpy as cp
import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.dimension import symbolic
from margincheck.theory.solving import propose
from margincheck.theory.threads import cached_per_thread

_SPANS_TRIED = 20


class _RelaxedProjection:
    """min t over 0 ⪯ P ⪯ I with tr P = d − k, and ⟨Mi, P⟩ ≤ t for each of some matrices."""

    def __init__(self, count: int, d: int) -> None:
        self.matrices = cp.Parameter((count, d * d))
        self.kept = cp.Parameter()
        self.projection = cp.Variable((d, d), symmetric=True)
        level = cp.Variable()
        self.each = self.matrices @ cp.vec(self.projection, order="C") <= level
        self.below_identity = np.eye(d) - self.projection >> 0
        self.size = cp.trace(self.projection) == self.kept
        constraints = [self.each, self.below_identity, self.size, self.projection >> 0]
        self.problem = cp.Problem(cp.Minimize(level), constraints)

    def solve(self, matrices: Floats, k: int) -> bool:
        self.matrices.value = matrices.reshape(len(matrices), -1)
        self.kept.value = matrices.shape[1] - k
        return propose(self.problem)

    def removed_directions(self, k: int) -> Matrix:
        return rational.rounded(np.linalg.eigh(np.asarray(self.projection.value))[1].T[:k])


_relaxation = cached_per_thread(_RelaxedProjection)


@lru_cache(maxsize=256)
def least_mean_residual(moment: Matrix, k: int) -> Bracket:
    """The least b for which a distribution is (b,k)-limited.

    An explicit projection certifies the upper end. For the lower end, Z ⪰ 0 with Σ + Z ⪰ tI
    gives tr(ΣP) ≥ t(d − k) − tr Z for every projection P of rank d − k.
    """
    d = len(moment)
    if k >= d:
        return Bracket(Fraction(0), Fraction(0))
    floats, scale = rational.normalised(moment)
    subspaces = [symbolic.leading_directions(moment, k), rational.diagonal([1] * d)[:k]]
    lower = Fraction(0)
    program = _relaxation(1, d)
    if program.solve(floats[None], k):
        subspaces.append(program.removed_directions(k))
        dual = np.asarray(program.below_identity.dual_value)
        excess = rational.scaled(rational.rounded((dual + dual.T) / 2), scale)
        excess = rational.shifted(excess, rational.lift_to_semidefinite(excess))
        level = -Fraction(float(program.size.dual_value)) * scale
        level -= rational.lift_to_semidefinite(
            rational.shifted(rational.added(moment, excess), -level)
        )
        lower = max(lower, level * (d - k) - rational.trace(excess))
    return Bracket(lower, min(symbolic.mean_residual(moment, s) for s in subspaces if s))


def distribution_k_gamma(moment: Matrix, gamma2: Fraction) -> Bracket:
    """The least k for which a distribution is (γ²k, k)-limited."""
    return _least_limited_k(partial(least_mean_residual, moment), gamma2)


@lru_cache(maxsize=256)
def least_largest_residual(points: Matrix, k: int) -> Bracket:
    """The least b for which a set is (b,k)-limited. The problem is not convex, so ends may differ.

    A subspace certifies the upper end; a weighting of the points, by its tail, the lower.
    """
    if k >= rational.rank(points):
        return Bracket(Fraction(0), Fraction(0))
    floats, _ = rational.normalised(points)
    weightings = [np.ones(len(points))]
    subspaces = [rational.diagonal([1] * len(points[0]))[:k]]
    subspaces += islice(combinations(points, k), _SPANS_TRIED)
    program = _relaxation(*floats.shape)
    if program.solve(floats[:, :, None] * floats[:, None, :], k):
        subspaces.append(program.removed_directions(k))
        weightings.append(np.maximum(np.ravel(program.each.dual_value), 0))
    subspaces.append(_reweighted_subspace(floats, weightings[-1], k))
    moments = [symbolic.second_moment(points, rational.rounded(w[None], 30)[0]) for w in weightings]
    return Bracket(
        max(symbolic.matrix_tail(moment, k) for moment in moments),
        min(symbolic.largest_residual(points, subspace) for subspace in subspaces),
    )


def set_k_gamma(points: Matrix, gamma2: Fraction) -> Bracket:
    """The least k for which a set is (γ²k, k)-limited."""
    return _least_limited_k(partial(least_largest_residual, points), gamma2)


def _least_limited_k(least_residual: Callable[[int], Bracket], gamma2: Fraction) -> Bracket:
    lower = upper = 1
    while (residual := least_residual(upper)).upper > gamma2 * upper:
        if residual.lower > gamma2 * upper:
            lower = upper + 1
        upper += 1
    return Bracket(lower, upper)


def _reweighted_subspace(points: Floats, weights: Floats, k: int) -> Matrix:
    """The best principal subspace met while weight moves towards the points left furthest out."""
    weights = weights / weights.sum() + 0.01
    tried = []
    for step in range(1, 30):
        directions = np.linalg.svd(points * np.sqrt(weights)[:, None])[2]
        residuals = np.square(points @ directions[k:].T).sum(axis=1)
        tried.append((residuals.max(), step, directions[:k]))
        weights = weights * np.exp(residuals / (residuals.max() or 1) / np.sqrt(step))
    return rational.rounded(min(tried)[2])
