"""Shattering and the Gram matrix: Section 5 of the paper."""

from fractions import Fraction

import numpy as np
import sympy
from sympy import And, Eq, Equivalent, pi

from margincheck.checks import strategies
from margincheck.checks.language.parser import conjecture
from margincheck.checks.model.claim import Claim, derived, in_paper, reconstructed
from margincheck.checks.model.quantity import quantity
from margincheck.checks.quantities import points, spectra
from margincheck.checks.quantities.auxiliary import hardest_form
from margincheck.checks.quantities.definitions import (
    fits_exactly,
    margin_by_definition,
    rank,
    sdp_value,
    shattered,
    shattered_with_offsets,
)
from margincheck.checks.quantities.laws import moment_room
from margincheck.checks.quantities.points import gamma, lambda_min, m, margin, trace_inverse
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.dimension.symbolic import rescaled_variances
from margincheck.theory.distributions.laws import Bernoulli
from margincheck.theory.shattering import numeric, symbolic

c = sympy.Symbol("c")
near_the_margin = points.domain.drawn_from(
    strategies.point_cases(thresholds=["margin"], max_size=5)
)
shattered_sets = points.domain.drawn_from(
    strategies.point_cases(
        thresholds=["margin"], nudges=strategies.AT_MOST, kinds=INDEPENDENT_KINDS
    )
)

offsets_do_not_matter = Claim(
    "offsets-do-not-matter",
    says="Points are shattered with some offsets exactly when they are shattered at the origin.",
    origin=derived(),
    over=near_the_margin,
    then=Equivalent(shattered_with_offsets, shattered),
)

exact_margins = Claim(
    "exact-margins",
    title="shattered iff every Xw = γy is solved",
    says="Points are shattered exactly when each labelling y has a w in the ball with Xw = γy.",
    origin=reconstructed("proof of Theorem 4.2"),
    rests_on=["offsets-do-not-matter"],
    over=near_the_margin,
    then=Equivalent(shattered, fits_exactly),
)

gram_criterion = Claim(
    "gram-criterion",
    title="shattered iff max yᵀG⁻¹y ≤ 1/γ²",
    says="Points are shattered exactly when G is invertible and max yᵀG⁻¹y ≤ 1/γ².",
    origin=reconstructed("Theorem 5.3"),
    rests_on=["exact-margins"],
    over=near_the_margin,
    then=And(
        Equivalent(shattered, And(Eq(rank, m), hardest_form <= 1 / gamma**2)),
        Eq(margin_by_definition, margin),
    ),
)

eigenvalue_lemma = Claim(
    "eigenvalue-lemma",
    title="λmin ≥ mγ² implies shattered",
    says="λmin ≥ mγ² implies shattered.",
    origin=reconstructed("Lemma 5.4"),
    rests_on=["gram-criterion"],
    over=points.domain.drawn_from(
        strategies.point_cases(
            thresholds=["lemma"], nudges=strategies.AT_MOST, kinds=INDEPENDENT_KINDS
        )
    ),
    constants={"c": 1},
    given=[lambda_min >= c * m * gamma**2],
    then=margin >= gamma,
    expected="proved",
)

independent_iff_shattered = Claim(
    "independent-iff-shattered",
    title="shattered at some γ iff independent",
    says="Points are shattered at some γ > 0 exactly when they are linearly independent.",
    origin=in_paper("Section 5"),
    over=near_the_margin,
    then=Equivalent(margin_by_definition > 0, Eq(rank, m)),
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

trace_condition = Claim(
    "trace-condition",
    says="Shattered points have tr G⁻¹ ≤ 1/γ²: the average labelling is no harder than the worst.",
    origin=derived(),
    rests_on=["gram-criterion"],
    over=shattered_sets,
    given=[margin >= gamma],
    then=trace_inverse <= 1 / gamma**2,
    expected="proved",
)

sdp_sandwich = Claim(
    "sdp-sandwich",
    says="The SDP relaxation is within a factor of π/2 above max yᵀG⁻¹y.",
    origin=derived("Nesterov's theorem"),
    rests_on=["gram-criterion"],
    over=points.domain.drawn_from(strategies.point_cases(kinds=INDEPENDENT_KINDS, max_size=8)),
    given=[Eq(rank, m)],
    then=And(hardest_form <= sdp_value, sdp_value <= pi / 2 * hardest_form),
)


shrinking_lowers_eigenvalue = conjecture(
    "shrinking-lowers-eigenvalue",
    title="shrinking coordinates lowers λmin",
    says="Multiplying coordinates by factors in [0,1] never raises λmin.",
    origin=reconstructed("Section 6, proof of the lower bound"),
    over="points",
    let=["f: nonnegative(d)", "Y = X @ diag(f)"],
    given=["max(f) <= 1"],
    then="eig(Y @ Y.T, m) <= lambda_min",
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
