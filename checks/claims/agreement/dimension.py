"""The symbolic, numeric and convex implementations of the adapted dimension, against each other."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from hypothesis import strategies as st
from sympy import And, Eq, Expr, Rational

from margincheck.checks import strategies
from margincheck.checks.claims.comparing import (
    FEW_ROUNDINGS,
    closed_form,
    computed,
    cross_check,
    exactly,
    float_check,
    within,
)
from margincheck.checks.kinds import Array
from margincheck.checks.kinds.cases import cases_of
from margincheck.checks.model.domain import Domain
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import moments, spectra
from margincheck.checks.quantities.points import radius2
from margincheck.checks.quantities.spectra import gamma, k
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.dimension import closed_forms, convex, numeric, symbolic

# An error bound must also be worth having: this share of the trace at most.
_NARROW = Rational(1, 10**11)

_MOMENT = "points.T @ diag(weights) @ points/sum(weights)"
second_moment_agrees = float_check(
    "second-moment-agrees",
    [(numeric.second_moment, _MOMENT), (exactly(symbolic.second_moment, "exact_moment"), _MOMENT)],
    says="Both second moments are E[xxᵀ], with no centring.",
    let=["points: matrix(m, d)", "weights: nonnegative(m)"],
    given=["sum(weights) > 0"],
    rtol=float(FEW_ROUNDINGS),
)


def k_bounds(spectrum: Floats, gamma: float) -> Bracket:
    return Bracket(*numeric.spectrum_tails(np.sort(spectrum)[::-1]).bracket(gamma**2))


def tail_bounds(spectrum: Floats, k: int) -> Bracket:
    tails = numeric.spectrum_tails(np.sort(spectrum)[::-1])
    return Bracket(tails.lower[k], tails.upper[k])


spectrum_tails_agree = float_check(
    "spectrum-tails-agree",
    [(k_bounds, "k_gamma(gamma)"), (tail_bounds, "tail(k)")],
    says="From a spectrum, the float tail and kγ lie within their error bounds of the exact ones.",
    over="spectra",
    rtol=float(_NARROW),
)


# Reads one number off the float tails, given k and γ.
_Reading: TypeAlias = Callable[[numeric.Tails, int, float], float]


def _enclosure(
    bounds: Callable[[_Reading], Callable[..., float]], tail: Expr, trace: Expr, k_gamma: Expr
) -> And:
    """Numeric bounds hold the exact tail, narrowly, and their bracket holds the exact kγ."""

    def part(name: str, read: _Reading) -> Expr:
        return computed(name, bounds(read))

    lower = part("tail_lower", lambda tails, k, gamma: tails.lower[k])
    upper = part("tail_upper", lambda tails, k, gamma: tails.upper[k])
    k_lower = part("k_lower", lambda tails, k, gamma: tails.bracket(gamma**2)[0])
    k_upper = part("k_upper", lambda tails, k, gamma: tails.bracket(gamma**2)[1])
    narrow = upper - lower <= _NARROW * trace
    return And(lower <= tail, tail <= upper, narrow, k_lower <= k_gamma, k_gamma <= k_upper)


matrix_tails_agree = cross_check(
    "matrix-tails-agree",
    says="The same from a covariance matrix, against its algebraic eigenvalues.",
    over=moments.covariances,
    then=_enclosure(
        lambda read: lambda covariance, k, gamma: read(numeric.matrix_tails(covariance), k, gamma),
        moments.tail(k),
        moments.trace,
        moments.k_gamma,
    ),
)


def _row_tails(points: Floats, weights: Floats) -> numeric.Tails:
    return numeric.factor_tails(points * np.sqrt(weights / weights.sum())[:, None], 2.0**-50)


row_tails_agree = cross_check(
    "row-tails-agree",
    says="The same from rows, by singular values, which keeps the small eigenvalues.",
    over=moments.distributions,
    then=_enclosure(
        lambda read: lambda points, weights, k, gamma: read(_row_tails(points, weights), k, gamma),
        quantity(
            "tail",
            meaning="tail(k) of the distribution",
            exact=lambda points, weights, k: symbolic.matrix_tail(
                symbolic.second_moment(points, weights), k
            ),
        ),
        radius2,
        moments.distribution_k,
    ),
)

_with_direction = {**moments.distributions.variables, "direction": Array(("d",))}
_directed = Domain(
    "distributions with a direction",
    cases_of(_with_direction, moments.distributions.strategy),
    **_with_direction,
)
_length2 = quantity(
    "length2", meaning="‖v‖²", exact=lambda direction: rational.dot(direction, direction)
)
_exact_mean = quantity(
    "mean_residual",
    meaning="E‖Px‖², for P the projection away from the direction",
    exact=lambda points, weights, direction: symbolic.mean_residual(
        symbolic.second_moment(points, weights), (direction,)
    ),
)
_exact_largest = quantity(
    "largest_residual",
    meaning="max ‖Px‖² for the same P",
    exact=lambda points, direction: symbolic.largest_residual(points, (direction,)),
)
_float_mean = computed(
    "float_mean_residual",
    lambda points, weights, direction: np.average(
        numeric.residuals(points, direction[None]), weights=weights
    ),
)
_float_largest = computed(
    "float_largest_residual",
    lambda points, direction: numeric.residuals(points, direction[None]).max(),
)
_set_level = quantity(
    "set_level",
    meaning="the certified lower bound on b for which the set is (b,1)-limited",
    exact=lambda points: convex.least_largest_residual(points, 1).lower,
)
limitedness_agrees = cross_check(
    "limitedness-agrees",
    says="Exact and float projections leave the same norms, and none beats the SDP's bound.",
    over=_directed,
    given=[_length2 > 0],
    then=And(
        within(_float_mean, _exact_mean, FEW_ROUNDINGS * radius2),
        within(_float_largest, _exact_largest, FEW_ROUNDINGS * radius2),
        _set_level <= _exact_largest,
    ),
)


def _level_error(covariance: Matrix, k: int) -> Fraction:
    bracket = convex.least_mean_residual(covariance, k)
    tail = algebraic.approximation(symbolic.matrix_tail(covariance, k), 128)
    return max(abs(bracket.lower - tail), abs(bracket.upper - tail))


def _bracket_is_narrow(moment: Matrix, gamma2: Fraction) -> bool:
    found = convex.distribution_k_gamma(moment, gamma2)
    least, most = (symbolic.matrix_k_gamma(moment, gamma2 * f / 100) for f in (101, 99))
    return bool(least <= found.lower <= found.upper <= most)


def certificates_pin_k(covariance: Matrix) -> bool:
    """The certificates fix kγ as closely as a change of γ² by a hundredth does.

    Otherwise a claim could pass just because a bracket is wide.
    """
    trace = rational.trace(covariance)
    # Adding a multiple of the identity makes kγ large enough for every step of the search.
    lifted = rational.shifted(covariance, trace + 100)
    return _bracket_is_narrow(covariance, trace / 7 or Fraction(1)) and _bracket_is_narrow(
        lifted, rational.trace(lifted) / (4 * len(lifted))
    )


relaxation_reaches_tail = cross_check(
    "relaxation-reaches-tail",
    says="Both certificates of the limitedness SDP come within a millionth of tr Σ of tail(k).",
    over=moments.covariances,
    then=And(
        quantity("certificate_error", exact=_level_error) <= moments.trace / 10**6,
        quantity("certificates_pin_k", exact=certificates_pin_k),
    ),
)


@st.composite
def _two_level_cases(draw: st.DrawFn) -> dict[str, object]:
    case = draw(strategies.spectrum_cases(shapes=["flat", "spiked"]))
    high, low = case["spectrum"][0], case["spectrum"][-1]
    return {**case, "spectrum": tuple(high if x == high else low for x in case["spectrum"])}


def has_two_levels(spectrum: Vector) -> bool:
    return len(set(spectrum)) <= 2 and spectrum[0] > 0


def _two_level_k(spectrum: Vector, gamma: Fraction) -> Expr:
    high, low = spectrum[0], spectrum[-1]
    arguments = spectrum.count(high), high, len(spectrum), low, gamma
    return closed_form(closed_forms.two_level_k_gamma, *arguments)


two_level_form_agrees = cross_check(
    "two-level-form-agrees",
    says="The closed form for a spectrum with two levels is its kγ.",
    over=spectra.domain.drawn_from(_two_level_cases()),
    given=[has_two_levels],
    then=Eq(quantity("two_level_form", exact=_two_level_k), spectra.k_gamma(gamma)),
)
