"""The γ-adapted dimension: Section 3 of the paper, and what follows from its definition."""

from fractions import Fraction

import sympy
from hypothesis import strategies as st
from sympy import And, Eq, Equivalent, ceiling

from margincheck.checks import strategies
from margincheck.checks.claims.steps import identical, positive
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds import Array, Integer, Real
from margincheck.checks.model.claim import Claim, derived, reconstructed
from margincheck.checks.model.domain import Domain
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import moments
from margincheck.checks.quantities.moments import b, k_of_distribution
from margincheck.checks.quantities.spectra import k
from margincheck.checks.strategies.numbers import positive_rationals, scales
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.dimension import closed_forms, symbolic

solvable_covariances = moments.covariances.drawn_from(
    moments.covariance_cases(nudges=moments.SOLVER_NUDGES)
)

limited_iff_tail = Claim(
    "limited-iff-tail",
    title="(b,k)-limited iff tail(k) ≤ b",
    says="A distribution is (b,k)-limited exactly when tail(k) ≤ b.",
    origin=reconstructed("Ky Fan's principle"),
    over=solvable_covariances,
    then=Equivalent(moments.least_residual(k) <= b, moments.tail(k) <= b),
)

k_from_spectrum = Claim(
    "k-from-spectrum",
    title="kγ is where the tail meets γ²k",
    says="kγ, defined by limitedness, is the least k ≥ 1 with tail(k) ≤ γ²k.",
    origin=reconstructed("Definition 3.2"),
    rests_on=["limited-iff-tail"],
    over=solvable_covariances,
    then=Eq(moments.k_by_definition, moments.k_gamma),
)

WRITTEN = claims_beside(__file__)


@st.composite
def _transformations(draw: st.DrawFn) -> dict[str, object]:
    case = draw(moments.distribution_cases(max_size=5))
    rotation = draw(strategies.rotations(len(case["points"][0])))
    return {**case, "rotation": rotation, "factor": draw(positive_rationals()) * draw(scales())}


def is_orthogonal(rotation: Matrix) -> bool:
    identity = rational.diagonal([1] * len(rotation))
    return rational.multiply(rotation, rational.transpose(rotation)) == identity


k_rotated = quantity(
    "k_rotated",
    latex=r"k_\gamma(Ux)",
    meaning="kγ after the rotation U",
    exact=lambda points, weights, gamma, rotation: k_of_distribution(
        rational.multiply(points, rotation), weights, gamma
    ),
)
k_padded = quantity(
    "k_padded",
    latex=r"k_\gamma((0, x, 0))",
    meaning="kγ with a zero coordinate before the others and one after",
    exact=lambda points, weights, gamma: k_of_distribution(
        tuple((Fraction(0), *x, Fraction(0)) for x in points), weights, gamma
    ),
)
k_scaled = quantity(
    "k_scaled",
    latex=r"k_{c\gamma}(cx)",
    meaning="kγ with x and γ multiplied by the factor c",
    exact=lambda points, weights, gamma, factor: k_of_distribution(
        rational.scaled(points, factor), weights, gamma * factor
    ),
)
k_invariance = Claim(
    "k-invariance",
    says="Rotating, adding zero coordinates, and scaling x and γ alike leave kγ unchanged.",
    origin=derived(),
    rests_on=["k-from-spectrum"],
    over=Domain(
        "transformed distributions",
        _transformations(),
        **moments.distributions.variables,
        rotation=Array(("d", "d")),
        factor=Real(),
    ),
    given=[quantity("is_orthogonal", latex=r"UU^\top = I", exact=is_orthogonal)],
    then=And(*(Eq(other, moments.distribution_k) for other in (k_rotated, k_padded, k_scaled))),
)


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
    origin=reconstructed("Section 6"),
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
