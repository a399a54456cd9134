"""Limits for isotropic points in many dimensions, in free symbols. t is γ/σ."""

from sympy import Expr, sqrt


def eigenvalue_limit(share: Expr) -> Expr:
    """λmin/(σ²d) as m/d tends to a share under 1."""
    return (1 - sqrt(share)) ** 2


def threshold_share(t: Expr) -> Expr:
    """mγ/d."""
    return 1 / (2 * (1 + t) ** 2)


def threshold_ratio(t: Expr) -> Expr:
    """mγ/kγ."""
    return (1 + t**2) / (2 * (1 + t) ** 2)
