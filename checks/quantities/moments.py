"""Second-moment matrices and finite distributions."""

from fractions import Fraction
from typing import Any

import sympy
from hypothesis import strategies as st

from margincheck.checks import strategies
from margincheck.checks.kinds import Covariance, Integer, PointSet, Real, Weights
from margincheck.checks.model.domain import Domain
from margincheck.checks.operations.exact_numbers import whole_number
from margincheck.checks.python.quantity import quantity
from margincheck.checks.strategies.numbers import positive_rationals
from margincheck.checks.strategies.thresholds import AROUND, margin_near
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.dimension import convex, symbolic

# An SDP's certificates resolve about 1e-9 of the trace, so nearer than that is only undecided.
SOLVER_NUDGES = tuple(nudge for nudge in AROUND if not 0 < abs(nudge) < 1e-6)


@st.composite
def covariance_cases(
    draw: st.DrawFn, *, nudges: tuple[Fraction, ...] = AROUND, **options: Any
) -> dict[str, object]:
    """A covariance with k, a level b near tail(k), and a γ near where tail(k) = γ²k."""
    covariance = draw(strategies.covariances(**options))
    k = draw(st.integers(1, max(1, len(covariance) - draw(st.sampled_from([1, 1, 1, 0])))))
    gamma, nudge = draw(positive_rationals()), draw(st.sampled_from(nudges))
    tail = symbolic.matrix_tail(covariance, k)
    if tail != 0:
        wanted = gamma**2 * k / (1 + nudge)
        factor = wanted / algebraic.approximation(tail, 64)
        covariance = rational.scaled(covariance, factor)
    return {"covariance": covariance, "k": k, "gamma": gamma, "b": gamma**2 * k}


@st.composite
def distribution_cases(draw: st.DrawFn, **options: Any) -> dict[str, Any]:
    """A finite distribution with k, and a γ near where tail(k) = γ²k."""
    points, weights = draw(strategies.finite_distributions(**options))
    k = draw(st.integers(1, max(1, min(len(points), len(points[0])) - 1)))
    tail = symbolic.matrix_tail(symbolic.second_moment(points, weights), k)
    nudge = draw(st.sampled_from([*AROUND, Fraction(1), Fraction(1, 10)]))
    gamma = margin_near(tail / k, nudge) if tail != 0 else draw(positive_rationals())
    return {"points": points, "weights": weights, "gamma": gamma, "k": k}


covariances = Domain(
    "covariances",
    covariance_cases(),
    covariance=Covariance(),
    gamma=Real(),
    k=Integer(1, "d"),
    b=Real(),
)
distributions = Domain(
    "finite distributions",
    distribution_cases(),
    points=PointSet(),
    weights=Weights(),
    gamma=Real(),
    k=Integer(1, "d"),
)


def k_of_distribution(points: Matrix, weights: Vector | None, gamma: Fraction) -> int:
    return symbolic.matrix_k_gamma(symbolic.second_moment(points, weights), gamma**2)


b = sympy.Symbol("b")
tail = quantity(
    "tail",
    meaning="the sum of Σ's eigenvalues past the first j",
    exact=lambda covariance, j: symbolic.matrix_tail(covariance, whole_number(j)),
    arguments=1,
)
trace = quantity(
    "trace",
    latex=r"\mathrm{tr}\,\Sigma",
    meaning="the trace of Σ",
    exact=lambda covariance: rational.trace(covariance),
)
k_gamma = quantity(
    "k_gamma",
    latex=r"k_\gamma",
    meaning="min{k ≥ 1 : tail(k) ≤ γ²k}, on the exact eigenvalues of Σ",
    exact=lambda covariance, gamma: symbolic.matrix_k_gamma(covariance, gamma**2),
)
least_residual = quantity(
    "least_residual",
    latex=r"\min_{\mathrm{rank}\,P = d - %s} \mathbb{E}\|Px\|^2",
    meaning="the least E‖Px‖² over projections of rank d − j, from an SDP's certificates",
    exact=lambda covariance, j: convex.least_mean_residual(covariance, whole_number(j)),
    arguments=1,
    bracketed=True,
)
k_by_definition = quantity(
    "k_by_definition",
    latex=r"\min\{j \geq 1 : D \text{ is } (\gamma^2 j, j)\text{-limited}\}",
    meaning="the least k for which the distribution is (γ²k, k)-limited, from certificates",
    exact=lambda covariance, gamma: convex.distribution_k_gamma(covariance, gamma**2),
    bracketed=True,
)
distribution_k = quantity(
    "distribution_k",
    latex=r"k_\gamma(D)",
    meaning="kγ of the distribution with these weights on the points",
    exact=k_of_distribution,
)
