"""Shattering and the Gram matrix: Section 5 of the paper."""

from fractions import Fraction
from functools import partial

import numpy as np
import sympy
from sympy import And

from margincheck.checks import strategies
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.model.claim import Claim, derived, reconstructed
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import points, spectra
from margincheck.checks.quantities.laws import moment_room
from margincheck.checks.quantities.points import (
    gamma,
    m,
    margin,
)
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.dimension.symbolic import rescaled_variances
from margincheck.theory.distributions.laws import Bernoulli
from margincheck.theory.shattering import numeric, symbolic

_near_the_margin = strategies.point_cases(thresholds=["margin"], max_size=5)
_below = partial(strategies.point_cases, nudges=strategies.AT_MOST, kinds=INDEPENDENT_KINDS)
WRITTEN = claims_beside(
    __file__,
    {
        "gram-gives-separators": _below(thresholds=["margin"], max_size=5).map(
            lambda case: {**case, "g": case["gamma"]}
        ),
        "offsets-do-not-matter": _near_the_margin,
        "exact-margins": _near_the_margin,
        "gram-criterion": _near_the_margin,
        "eigenvalue-lemma": _below(thresholds=["lemma"]),
        "independent-iff-shattered": _near_the_margin,
        "trace-condition": _below(thresholds=["margin"]),
        "sdp-sandwich": strategies.point_cases(kinds=INDEPENDENT_KINDS, max_size=8),
    },
)


def _float_margin_without_one(points: Floats) -> Floats:
    if points.shape[-2] == 1:
        return np.full(points.shape[:-2], np.nan)
    subsets = [np.delete(points, i, axis=-2) for i in range(points.shape[-2])]
    return numeric.margin(np.stack(subsets)).min(axis=0)


margin_without_one = quantity(
    "margin_without_one",
    latex=r"\min_i \mathrm{margin}(X \setminus x_i)",
    meaning="the least margin left when one point is removed",
    exact=lambda points: min(
        symbolic.margin(points[:i] + points[i + 1 :]) for i in range(len(points))
    ),
    numeric=_float_margin_without_one,
    batched=True,
)
subsets_stay_shattered = Claim(
    "subsets-stay-shattered",
    says="Removing a point never lowers the margin.",
    origin=derived(),
    rests_on=["gram-criterion"],
    over=points.domain.drawn_from(strategies.point_cases(min_size=2)),
    given=[m >= 2],
    then=margin_without_one >= margin,
)

rescaled_largest = quantity(
    "rescaled_largest",
    latex=r"\|\Sigma'\|",
    meaning="the largest variance after coordinate i is scaled by min(1/γ, 1/√λi)",
    exact=lambda spectrum, gamma: max(rescaled_variances(spectrum, gamma)),
)
rescaled_trace = quantity(
    "rescaled_trace",
    latex=r"\mathrm{tr}\,\Sigma'",
    meaning="the sum of the variances after that scaling",
    exact=lambda spectrum, gamma: sum(rescaled_variances(spectrum, gamma)),
)


def _rescaled_room(spectrum: Vector, gamma: Fraction) -> sympy.Expr:
    law, variance = Bernoulli(Fraction(1, 5)), sympy.Rational(spectrum[0])
    factor = sympy.Min(1 / sympy.Rational(gamma), 1 / sympy.sqrt(variance)) * sympy.sqrt(variance)
    t = sympy.Rational(9, 8) / factor
    mgf = sum(chance * sympy.exp(t * factor * value) for value, chance in law.atoms())
    moment2 = law.relative_moment2() * sympy.Rational(rescaled_variances(spectrum[:1], gamma)[0])
    return moment_room(mgf, moment2, t)


rescaled_room = quantity(
    "rescaled_room",
    latex=r"\rho^2\lambda'_1t^2/2 - \ln\mathbb{E}e^{tx'}",
    meaning="ρ²λ'₁t²/2 − ln E exp(tx') for a scaled Bernoulli(1/5) coordinate and its old ρ, near"
    " the t where the definition is tightest",
    exact=_rescaled_room,
)
rescaling_keeps_trace = Claim(
    "rescaling-keeps-trace",
    title="rescaling keeps a trace near kγ",
    says="Scaling coordinate i by min(1/γ, 1/√λi) keeps ρ and gives Σ' ⪯ I with tr Σ' > kγ − 1.",
    origin=reconstructed("Section 6, proof of the lower bound"),
    rests_on=["k-as-sum"],
    over=spectra.domain,
    given=[spectra.trace > 0],
    then=And(
        rescaled_largest <= 1,
        rescaled_trace > spectra.k_gamma(gamma) - 1,
        rescaled_room >= 0,
        rescaled_room < sympy.Rational(1, 1000),
    ),
)
