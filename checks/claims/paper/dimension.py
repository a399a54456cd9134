"""The γ-adapted dimension: Section 3 of the paper, and what follows from its definition."""

from fractions import Fraction

import sympy
from hypothesis import strategies as st
from sympy import And, Eq, Equivalent, ceiling

from margincheck.checks import strategies
from margincheck.checks.claims.steps import identical, positive
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import confirmed, derived
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import moments
from margincheck.checks.quantities.moments import b
from margincheck.checks.quantities.spectra import k
from margincheck.checks.strategies.numbers import positive_rationals
from margincheck.theory.arithmetic.rational import Vector
from margincheck.theory.dimension import closed_forms, symbolic

solvable_covariances = moments.covariances.drawn_from(
    moments.covariance_cases(nudges=moments.SOLVER_NUDGES)
)

limited_iff_tail = Claim(
    "limited-iff-tail",
    title="(b,k)-limited iff tail(k) ≤ b",
    says="A distribution is (b,k)-limited exactly when tail(k) ≤ b.",
    origin=confirmed("Section 3", "Equation 4", 2126),
    over=solvable_covariances,
    then=Equivalent(moments.least_residual(k) <= b, moments.tail(k) <= b),
)

k_from_spectrum = Claim(
    "k-from-spectrum",
    title="kγ is where the tail meets γ²k",
    says="kγ, defined by limitedness, is the least k ≥ 1 with tail(k) ≤ γ²k.",
    origin=confirmed("Definition 3.2", "Equation 4", 2126),
    rests_on=["limited-iff-tail"],
    over=solvable_covariances,
    then=Eq(moments.k_by_definition, moments.k_gamma),
)

WRITTEN = claims_beside(__file__)


@st.composite
def _isotropic_cases(draw: st.DrawFn) -> dict[str, object]:
    size, margin = draw(st.integers(2, 99)), draw(positive_rationals())
    crossing = draw(st.integers(1, size - 1))
    nudge = draw(st.sampled_from(strategies.AROUND))
    variance = margin**2 * crossing / (size - crossing) * (1 + nudge)
    return {"d": size, "variance": variance, "gamma": margin}


def _isotropic_proof() -> dict[str, bool]:
    size, variance, margin, j = sympy.symbols("d sigma2 gamma k", positive=True)
    crossing = closed_forms.isotropic_crossing(size, variance, margin)
    tail = sympy.summation(variance, (sympy.Symbol("i", integer=True), j + 1, size))
    return {
        "γ²k − tail(k) is a positive multiple of k − x, for x = d/(1 + γ²/σ²)": positive(
            sympy.cancel((margin**2 * j - tail) / (j - crossing))
        ),
        "0 < x < d, so the least integer k ≥ x lies in 1…d": positive(crossing)
        and positive(size - crossing),
        "the closed form is ⌈x⌉": identical(
            closed_forms.isotropic_k_gamma(size, variance, margin), ceiling(crossing)
        ),
    }


isotropic_k = quantity(
    "isotropic_k",
    latex=r"k_\gamma(\sigma^2 I_d)",
    meaning="kγ of d eigenvalues that equal the variance",
    exact=lambda d, variance, gamma: symbolic.k_gamma((variance,) * d, gamma**2),
)
k_isotropic = Claim(
    "k-isotropic",
    title="kγ of σ²I is ⌈d/(1 + γ²/σ²)⌉",
    says="Σ = σ²I gives kγ = ⌈d/(1 + γ²/σ²)⌉.",
    origin=confirmed("Section 6", "Section 7.4", 2136),
    rests_on=["k-from-spectrum"],
    over=Domain("isotropic", _isotropic_cases(), d=Integer(1, 999), variance=Real(), gamma=Real()),
    then=Eq(isotropic_k, closed_forms.isotropic_k_gamma(*sympy.symbols("d variance gamma"))),
    proof=_isotropic_proof,
    expected="proved",
)

SPIKE: Vector = (Fraction(1000), *[Fraction(1, 1000)] * 1000)
k_spike_example = Claim(
    "k-spike-example",
    says="One variance of 1000 and a thousand of 1/1000 give k₁ = 1, while d = tr Σ = 1001.",
    origin=derived("an exact tie"),
    rests_on=["k-from-spectrum"],
    over=Domain("one example"),
    then=And(
        Eq(quantity("spike_k", latex="k_1", exact=lambda: symbolic.k_gamma(SPIKE, Fraction(1))), 1),
        Eq(
            quantity(
                "spike_trace", latex=r"\mathrm{tr}\,\Sigma", exact=lambda: symbolic.tail(SPIKE, 0)
            ),
            len(SPIKE),
        ),
    ),
    expected="proved",
)
