"""Shattering margins and fat-shattering bounds in free symbols."""

from sympy import Abs, Expr, Min, Rational, sqrt

LIMITED_FACTOR = Rational(3, 2)


def orthogonal_margin(*norms2: Expr) -> Expr:
    """The margin of orthogonal points with these squared norms."""
    return 1 / sqrt(sum(1 / norm2 for norm2 in norms2))


def two_point_margin(first2: Expr, second2: Expr, inner: Expr) -> Expr:
    """The margin of two points, from their squared norms and their inner product."""
    return sqrt((first2 * second2 - inner**2) / (first2 + second2 + 2 * Abs(inner)))


def common_offset_margin(m: Expr, offset2: Expr) -> Expr:
    """The margin of the m points (c, e_i) with c² = `offset2`; balanced labellings are hardest."""
    return 1 / sqrt(m - (m % 2) * offset2 / (1 + m * offset2))


def fat_norm_bound(radius2: Expr, gamma: Expr, d: Expr) -> Expr:
    """The most points with ‖x‖² ≤ B² that can be shattered."""
    return Min(d, radius2 / gamma**2)


def fat_limited_bound(radius2: Expr, gamma: Expr, k: Expr, factor: Expr = LIMITED_FACTOR) -> Expr:
    """The same for a (B²,k)-limited set."""
    return factor * (radius2 / gamma**2 + k + 1)


def fat_adapted_bound(k_gamma: Expr) -> Expr:
    """The same from the set's adapted dimension."""
    return 3 * k_gamma + 1


def fat_sharp_bound(radius2: Expr, gamma: Expr, k: Expr) -> Expr:
    """The larger root m of (m − k)² = m·B²/γ²."""
    b = radius2 / gamma**2
    return k + b / 2 + sqrt(b * k + b**2 / 4)
