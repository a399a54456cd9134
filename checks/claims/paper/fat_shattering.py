"""How many points can be shattered: Section 4 of the paper."""

import sympy
from sympy import And, Rational, sqrt

from margincheck.checks import strategies
from margincheck.checks.model.claim import Claim, derived, reconstructed
from margincheck.checks.model.domain import Domain
from margincheck.checks.quantities import points
from margincheck.checks.quantities.auxiliary import set_k
from margincheck.checks.quantities.points import d, gamma, k, m, margin, radius2, tail_radius2
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.checks.variables import Real
from margincheck.theory.shattering import closed_forms

c = sympy.Symbol("c")
GOLDEN_SQUARE = (3 + sqrt(5)) / 2

# The margin does not depend on the basis, so the k free directions can be the first coordinates.
_shattered_sets = points.domain.drawn_from(
    strategies.point_cases(
        thresholds=["margin"], nudges=strategies.AT_MOST, kinds=(*INDEPENDENT_KINDS, "limited")
    )
)
_b = tail_radius2(k) / gamma**2

fat_norm_bound = Claim(
    "fat-norm-bound",
    title="at most B²/γ² points are shattered",
    says="Shattered points with ‖x‖² ≤ B² number at most min(d, B²/γ²).",
    origin=reconstructed("Section 4"),
    rests_on=["trace-condition"],
    over=_shattered_sets,
    given=[margin >= gamma],
    then=m <= closed_forms.fat_norm_bound(radius2, gamma, d),
    expected="proved",
)

fat_limited_bound = Claim(
    "fat-limited-bound",
    title="at most (3/2)(B²/γ² + k + 1) of a limited set",
    says="Shattered points of a (B²,k)-limited set number at most (3/2)(B²/γ² + k + 1).",
    origin=reconstructed("Theorem 4.2"),
    rests_on=["exact-margins"],
    over=_shattered_sets,
    constants={"c": closed_forms.LIMITED_FACTOR},
    given=[margin >= gamma],
    then=m <= closed_forms.fat_limited_bound(tail_radius2(k), gamma, k, c),
    expected="proved",
)

fat_adapted_bound = Claim(
    "fat-adapted-bound",
    title="at most 3kγ + 1 points are shattered",
    says="Shattered points number at most 3kγ + 1, with the set's kγ.",
    origin=reconstructed("Theorem 4.2"),
    rests_on=["fat-limited-bound"],
    over=_shattered_sets,
    given=[margin >= gamma],
    then=m <= closed_forms.fat_adapted_bound(set_k),
    expected="proved",
)

fat_limited_bound_sharp = Claim(
    "fat-limited-bound-sharp",
    says="With b = B²/γ² and m ≥ k, (m − k)² ≤ mb, and so m ≤ (4/3)(b + k).",
    origin=derived("Cauchy–Schwarz on the smallest eigenvalues of G"),
    rests_on=["trace-condition", "fat-sharp-gives-linear"],
    over=_shattered_sets,
    given=[margin >= gamma, m >= k],
    then=And((m - k) ** 2 <= m * _b, m <= Rational(4, 3) * (_b + k)),
    expected="proved",
)

fat_linear_bound = Claim(
    "fat-linear-bound",
    says="m ≤ c·(B²/γ² + k) at c = 4/3, for every k. The best c is open.",
    origin=derived(),
    rests_on=["fat-limited-bound-sharp"],
    over=_shattered_sets,
    constants={"c": Rational(4, 3)},
    given=[margin >= gamma],
    then=m <= c * (_b + k),
    expected="proved",
)

fat_adapted_bound_sharp = Claim(
    "fat-adapted-bound-sharp",
    says="Shattered points number at most (3 + √5)/2 times the set's kγ.",
    origin=derived(),
    rests_on=["fat-limited-bound-sharp", "fat-sharp-gives-golden"],
    over=_shattered_sets,
    given=[margin >= gamma],
    then=m <= GOLDEN_SQUARE * set_k,
    expected="proved",
)

_count, _norm = sympy.symbols("m b")
_positive_reals = Domain("positive numbers", m=Real(), b=Real(), k=Real())


fat_sharp_gives_linear = Claim(
    "fat-sharp-gives-linear",
    says="The algebra from (m − k)² ≤ mb to m ≤ (4/3)(b + k), for positive numbers.",
    origin=derived(),
    over=_positive_reals,
    given=[(_count - k) ** 2 <= _count * _norm],
    then=_count <= Rational(4, 3) * (_norm + k),
    expected="proved",
)

fat_sharp_gives_golden = Claim(
    "fat-sharp-gives-golden",
    says="The algebra from (m − k)² ≤ mk to m ≤ (3 + √5)/2·k, for positive numbers.",
    origin=derived(),
    over=_positive_reals,
    given=[(_count - k) ** 2 <= _count * k],
    then=_count <= GOLDEN_SQUARE * k,
    expected="proved",
)
