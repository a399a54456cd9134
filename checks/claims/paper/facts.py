"""All that the prover assumes. Each fact is a claim, which the hunter attacks like any other.

A fact is used at every index for `i` and `j`, and at every margin for `g`.
"""

from functools import partial
from typing import Any

from sympy import And, Eq, Equivalent, Implies, Or, oo

from margincheck.checks.model.claim import Claim, derived
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.written import symbols
from margincheck.checks.quantities import auxiliary, points, spectra
from margincheck.checks.quantities.auxiliary import hardest_form as h
from margincheck.checks.quantities.auxiliary import set_k
from margincheck.checks.quantities.points import (
    lambda_max,
    lambda_min,
    m,
    margin,
    radius2,
    tail_radius2,
    trace,
    trace_inverse,
)
from margincheck.checks.quantities.spectra import eigenvalue, gamma, k_gamma, tail
from margincheck.checks.strategies import point_cases
from margincheck.checks.strategies.generic import cases_of
from margincheck.checks.strategies.geometric import INDEPENDENT_KINDS
from margincheck.checks.variables import Integer, Real

i, j, g = symbols("i j g")


def _with_indices(domain: Domain, most: int, start: Any = None) -> Domain:
    """They go on past the sizes that are drawn, where every quantity still has a value."""
    variables = {**domain.variables, "i": Integer(0, most), "j": Integer(0, most), "g": Real()}
    start = (domain.strategy if start is None else start).map(
        lambda case: {**case, "g": case["gamma"]}
    )
    return Domain(domain.name, cases_of(variables, start), **variables)


_fact = partial(Claim, origin=derived("a textbook fact"))
_of_spectra = partial(_fact, over=_with_indices(spectra.domain, 30))
_of_points = partial(_fact, over=_with_indices(points.domain, 7))
_of_independent = partial(
    _fact,
    over=_with_indices(points.domain, 4, point_cases(kinds=INDEPENDENT_KINDS)),
    given=[margin > 0],
)

# The two definitions come from claims about the paper's own, and keep the ids of those claims.
_crossing = _of_spectra(
    "k-from-spectrum",
    then=And(
        k_gamma(g) <= spectra.d,
        tail(k_gamma(g)) <= g**2 * k_gamma(g),
        Or(k_gamma(g) <= 1, tail(k_gamma(g) - 1) > g**2 * (k_gamma(g) - 1)),
    ),
)
_gram_criterion = _of_independent("gram-criterion", then=Eq(margin**2 * h, 1))

# Those that read a new place come before those that are used at each place.
OF_SPECTRA = [
    _crossing,
    _of_spectra(
        "tail-falls",
        says="Eigenvalues and tails never rise, and are 0 past the dimension.",
        then=And(
            Implies(i <= j, And(eigenvalue(i + 1) >= eigenvalue(j + 1), tail(i) >= tail(j))),
            Implies(j >= spectra.d, And(eigenvalue(j + 1) <= 0, tail(j) <= 0)),
        ),
    ),
    _of_spectra(
        "tail-is-convex",
        says="A run of eigenvalues lies between its first and the one after its last.",
        given=[i < j],
        then=And(
            eigenvalue(i + 1) + (j - i - 1) * eigenvalue(j + 1) <= tail(i) - tail(j),
            tail(i) - tail(j) <= (j - i) * eigenvalue(i + 1),
        ),
    ),
]

OF_POINTS = [
    _gram_criterion,
    _of_points(
        "rank-of-gram",
        says="A margin, λmin > 0 and a finite tr G⁻¹ each mean independence, which needs m ≤ d.",
        rests_on=["independent-iff-shattered"],
        then=And(
            Equivalent(margin > 0, trace_inverse < oo),
            Equivalent(lambda_min > 0, trace_inverse < oo),
            Or(margin <= 0, m <= points.d),
        ),
    ),
    _of_independent(
        "rayleigh-quotient",
        says="yᵀG⁻¹y lies between ‖y‖²/λmax and ‖y‖²/λmin.",
        then=And(m <= h * lambda_max, h * lambda_min <= m),
    ),
    _of_independent(
        "maximum-above-mean",
        says="max yᵀG⁻¹y is at least its mean over all labellings, which is tr G⁻¹.",
        then=h >= trace_inverse,
    ),
    _of_points(
        "trace-sums-eigenvalues",
        says="tr G is a sum of m eigenvalues, from λmin to λmax, of which at most d are not 0.",
        then=And(
            lambda_min <= lambda_max,
            lambda_max + (m - 1) * lambda_min <= trace,
            trace <= lambda_min + (m - 1) * lambda_max,
            trace <= points.d * lambda_max,
        ),
    ),
    _of_independent(
        "inverse-trace-sums-eigenvalues",
        says="tr G⁻¹ is the sum of the reciprocals of the m eigenvalues.",
        then=And(
            trace_inverse * lambda_min >= 1,
            trace_inverse * lambda_min <= m,
            1 / lambda_min + (m - 1) / lambda_max <= trace_inverse,
            trace_inverse <= (m - 1) / lambda_min + 1 / lambda_max,
        ),
    ),
    _of_points(
        "trace-sums-diagonal",
        says="tr G is a sum of m squared norms, each from λmin to B², and B² is at most λmax.",
        then=And(
            radius2 <= lambda_max, radius2 + (m - 1) * lambda_min <= trace, trace <= m * radius2
        ),
    ),
    _of_independent(
        "harmonic-below-arithmetic",
        says="The eigenvalues' harmonic mean is at most their arithmetic mean.",
        then=m**2 <= trace * trace_inverse,
    ),
    _of_points(
        "tail-radius-falls",
        says="Leaving out more coordinates never lengthens a point, and leaving out all leaves 0.",
        then=And(
            Implies(i <= j, tail_radius2(j) <= tail_radius2(i)),
            Implies(j >= points.d, tail_radius2(j) <= 0),
        ),
    ),
    _of_independent(
        "small-eigenvalues-of-limited-set",
        says="G's m − j least eigenvalues sum to at most m·B_j² (Ky Fan); Cauchy–Schwarz follows.",
        given=[margin > 0, m >= j],
        then=(m - j) ** 2 <= m * tail_radius2(j) * trace_inverse,
    ),
    _of_independent(
        "small-eigenvalues-at-set-k",
        says="The same for the subspace that makes the set (γ²k, k)-limited at its own kγ.",
        then=Or(m <= set_k, (m - set_k) ** 2 <= m * gamma**2 * set_k * trace_inverse),
    ),
]
ALL = [*OF_SPECTRA, *OF_POINTS]
TEXTBOOK = [fact for fact in ALL if fact not in (_crossing, _gram_criterion)]


def bears_on(fact: Claim, claim: Claim) -> bool:
    """A fact about a quantity outside the language is left out, unless the claim has one too."""
    rare = {each.definition for each in auxiliary.FINITE}
    return rare.isdisjoint(fact.definitions) or not rare.isdisjoint(claim.definitions)
