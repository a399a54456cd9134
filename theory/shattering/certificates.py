"""Certificates for and against shattering. Checking one needs only the definition and rationals."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from flint import arb_mat

from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Matrix, Vector, dot, transpose
from margincheck.theory.shattering.symbolic import Labelling, labellings

# Past this many points a characteristic polynomial is too slow, and G ⪰ D⁻¹ must hold strictly.
_TIES_CHECKED_UP_TO = 24


def signed_combination(points: Matrix, labelling: Labelling, weights: Vector) -> Vector:
    """Σ ai·yi·xi."""
    signed = [a * y for a, y in zip(weights, labelling, strict=True)]
    return tuple(dot(column, signed) for column in transpose(points))


@dataclass(frozen=True)
class Separators:
    """Shattered at the origin: for each y a u with yi⟨u,xi⟩ ≥ 1 and γ²‖u‖² ≤ 1, so w = γu."""

    by_labelling: Mapping[Labelling, Vector]
    shattered = True

    def check(self, points: Matrix, gamma2: Fraction) -> bool:
        return set(self.by_labelling) == set(labellings(len(points))) and all(
            gamma2 * dot(u, u) <= 1
            and all(sign * dot(u, x) >= 1 for sign, x in zip(y, points, strict=True))
            for y, u in self.by_labelling.items()
        )


@dataclass(frozen=True)
class Obstruction:
    """Not shattered at the origin: a mixture Σ ai·yi·xi is shorter than γ.

    Parameters
    ----------
    labelling : tuple of int
        The signs y.
    weights : tuple of Fraction
        The a, which are non-negative and sum to 1.

    Examples
    --------
    >>> half = Fraction(1, 2)
    >>> Obstruction((1, -1), (half, half)).check(((3, 0), (3, 1)), gamma2=1)
    True
    """

    labelling: Labelling
    weights: Vector
    shattered = False

    def check(self, points: Matrix, gamma2: Fraction) -> bool:
        mean = signed_combination(points, self.labelling, self.weights)
        return self._is_a_mixture() and dot(mean, mean) < gamma2

    def check_kernel(self, kernel: Matrix, gamma2: Fraction) -> bool:
        products = signed_combination(kernel, self.labelling, self.weights)
        (norm2,) = signed_combination(transpose([products]), self.labelling, self.weights)
        return self._is_a_mixture() and norm2 < gamma2

    def _is_a_mixture(self) -> bool:
        signed = set(self.labelling) <= {1, -1}
        return signed and min(self.weights) >= 0 and sum(self.weights) == 1


@dataclass(frozen=True)
class DiagonalBound:
    """Shattered: a positive diagonal D with G ⪰ D⁻¹, so that yᵀG⁻¹y ≤ tr D ≤ 1/γ² for every y.

    Parameters
    ----------
    diagonal : tuple of Fraction
        The entries of D.

    Examples
    --------
    >>> half = Fraction(1, 2)
    >>> DiagonalBound((half, half)).check_kernel(((2, 0), (0, 2)), gamma2=1)
    True
    """

    diagonal: Vector
    shattered = True

    def check_kernel(self, kernel: Matrix, gamma2: Fraction) -> bool:
        if min(self.diagonal) <= 0 or gamma2 * sum(self.diagonal) > 1:
            return False
        gap = rational.added(kernel, rational.diagonal([-1 / x for x in self.diagonal]))
        if len(gap) <= _TIES_CHECKED_UP_TO:
            return rational.is_positive_semidefinite(gap)
        for precision in algebraic.PRECISIONS[2:7]:
            with algebraic.at_precision(precision):
                if _is_surely_definite(arb_mat(rational.to_flint(gap))):
                    return True
        return False


def _is_surely_definite(matrix: arb_mat) -> bool:
    """In rigorous balls: a leading block is positive definite, and so is its Schur complement."""
    if matrix.nrows() == 1:
        return bool(matrix[0, 0] > 0)
    rows, half = matrix.tolist(), matrix.nrows() // 2
    leading, corner = (arb_mat([row[:half] for row in part]) for part in (rows[:half], rows[half:]))
    trailing = arb_mat([row[half:] for row in rows[half:]])
    return _is_surely_definite(leading) and _is_surely_definite(
        trailing - corner * leading.solve(corner.transpose(), nonstop=True)
    )


@dataclass(frozen=True)
class OffsetSeparators:
    """Shattered with offsets γ·s: for each y a u with yi(⟨u,xi⟩ − si) ≥ 1 and γ²‖u‖² ≤ 1."""

    offsets: Vector
    by_labelling: Mapping[Labelling, Vector]
    shattered = True

    def least_gap(self, points: Matrix) -> Fraction:
        return min(
            sign * (dot(u, x) - offset)
            for y, u in self.by_labelling.items()
            for sign, x, offset in zip(y, points, self.offsets, strict=True)
        )

    def check(self, points: Matrix, gamma2: Fraction) -> bool:
        return (
            set(self.by_labelling) == set(product((1, -1), repeat=len(points)))
            and all(gamma2 * dot(u, u) <= 1 for u in self.by_labelling.values())
            and self.least_gap(points) >= 1
        )


@dataclass(frozen=True)
class OffsetObstruction:
    """Not shattered with any offsets: weights on (labelling, point) under which offsets cancel.

    Summing the margin conditions with them would give Σ_y ‖Σ_i a·yi·xi‖ ≥ γ·Σa.
    """

    weights: Mapping[Labelling, Vector]
    shattered = False

    def check(self, points: Matrix, gamma2: Fraction) -> bool:
        rows = self.weights.items()
        if any(min(a) < 0 for _, a in rows):
            return False
        if any(sum(y[i] * a[i] for y, a in rows) for i in range(len(points))):
            return False
        means = [signed_combination(points, y, a) for y, a in rows]
        reach = sum(algebraic.sqrt(dot(mean, mean) / gamma2) for mean in means)
        return bool(reach < sum(sum(a) for _, a in rows))
