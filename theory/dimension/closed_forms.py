"""kγ in free symbols, for the spectra that have a closed form."""

from sympy import Expr, Max, ceiling


def isotropic_crossing(d: Expr, variance: Expr, gamma: Expr) -> Expr:
    """The real k at which the tail of Σ = σ²I meets γ²k."""
    return d / (1 + gamma**2 / variance)


def isotropic_k_gamma(d: Expr, variance: Expr, gamma: Expr) -> Expr:
    """kγ of Σ = σ²I."""
    return ceiling(isotropic_crossing(d, variance, gamma))


def two_level_k_gamma(spikes: Expr, high: Expr, d: Expr, low: Expr, gamma: Expr) -> Expr:
    """kγ of `spikes` eigenvalues `high`, then d − spikes eigenvalues `low` ≤ high.

    The tail is convex, so it is the larger of its two lines, and the later crossing counts.
    """
    trace = spikes * high + (d - spikes) * low
    among_spikes = trace / (high + gamma**2)
    past_spikes = d * low / (low + gamma**2)
    return ceiling(Max(among_spikes, past_spikes))
