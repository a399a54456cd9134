"""Sub-Gaussian variables: Definition 2.2 of the paper, and the families that meet it."""

from collections.abc import Callable
from fractions import Fraction

import sympy
from hypothesis import strategies as st
from sympy import And, Rational, factorial, log

from margincheck.checks.claims.steps import identical
from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import derived
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import laws as law_cases
from margincheck.checks.quantities.laws import moment_room, numbered_law
from margincheck.theory.distributions.laws import Gaussian, Law, Sign, Uniform, kearns_saul

_NEARLY = Rational(999_999, 10**6)


def _room_below(law: int, p: Fraction, v: Fraction) -> sympy.Expr:
    """The room that a slightly smaller moment leaves, at the t where there is least."""
    chosen, chance = numbered_law(law, p, v), Rational(p)
    tightest = Rational(1, 10**4)
    if chosen.name == "Bernoulli" and 2 * p != 1:
        tightest = 2 * log((1 - chance) / chance) * sympy.sqrt(chance * (1 - chance))
    return moment_room(chosen.mgf(tightest), _NEARLY * chosen.relative_moment2(), tightest)


def _room(law: int, p: Fraction, v: Fraction, t: Fraction) -> sympy.Expr:
    chosen = numbered_law(law, p, v)
    return moment_room(chosen.mgf(Rational(t)), chosen.relative_moment2(), Rational(t))


relative_moment2 = quantity(
    "relative_moment2",
    latex=r"\rho^2",
    meaning="1, or for a Bernoulli law (1 − 2p)/(2 ln((1 − p)/p)) over its variance",
    exact=lambda law, p, v: numbered_law(law, p, v).relative_moment2(),
)
relative_moments = Claim(
    "relative-moments",
    says="The least relative moment is 1 for Gaussian, sign, uniform and two-Gaussian laws, and"
    " Kearns and Saul's value for a Bernoulli law.",
    origin=derived("Kearns and Saul"),
    rests_on=["symmetric-moments-are-one"],
    over=law_cases.domain,
    then=And(
        quantity(
            "room",
            latex=r"\rho^2t^2/2 - \ln\mathbb{E}e^{tx}",
            meaning="ρ²t²/2 − ln E exp(tx), for the law with that number",
            exact=_room,
        )
        >= 0,
        quantity(
            "room_below",
            latex=r"0.999999\,\rho^2t_0^2/2 - \ln\mathbb{E}e^{t_0x}",
            meaning="the same for 0.999999·ρ², at its worst t, which is t₀",
            exact=_room_below,
        )
        < 0,
        relative_moment2 >= 1,
    ),
)


def _series_steps(law: Law, coefficient: Callable[[sympy.Expr], sympy.Expr]) -> dict[str, bool]:
    n, t = sympy.Symbol("n", integer=True, nonnegative=True), sympy.Symbol("t", positive=True)
    share = coefficient(n) * 2**n * factorial(n)
    series = sympy.summation(coefficient(n) * t ** (2 * n), (n, 0, sympy.oo))
    fall = sympy.combsimp(share / share.subs(n, n + 1))
    return {
        f"{law.name}: the series in t² sums to E exp(tx)": identical(series, law.mgf(t)),
        f"{law.name}: its terms start as those of exp(t²/2)": [share.subs(n, i) for i in (0, 1)]
        == [1, 1],
        f"{law.name}: and then fall faster": bool(sympy.expand(fall - 1).is_nonnegative),
    }


def _symmetric_proof() -> dict[str, bool]:
    t = sympy.Symbol("t", real=True)
    return {
        "Gaussian: it is an equality": identical(Gaussian().mgf(t), sympy.exp(t**2 / 2)),
        **_series_steps(Sign(), lambda n: 1 / factorial(2 * n)),
        **_series_steps(Uniform(), lambda n: 3**n / factorial(2 * n + 1)),
        "each is even in t": all(identical(law.mgf(t), law.mgf(-t)) for law in (Sign(), Uniform())),
    }


symmetric_moments_are_one = Claim(
    "symmetric-moments-are-one",
    says="Gaussian, sign and uniform laws of variance 1 have E exp(tx) ≤ exp(t²/2) for all t.",
    origin=derived(),
    over=Domain(
        "three laws",
        st.fixed_dictionaries({"law": st.integers(0, 2), "t": law_cases.arguments()}),
        law=Integer(0, 2),
        t=Real(None),
    ),
    then=quantity(
        "room_at_one",
        latex=r"t^2/2 - \ln\mathbb{E}e^{tx}",
        meaning="t²/2 − ln E exp(tx)",
        exact=lambda law, t: moment_room(numbered_law(law).mgf(Rational(t)), 1, Rational(t)),
    )
    >= 0,
    proof=_symmetric_proof,
    expected="proved",
)


def _limit_is_infinite() -> bool:
    p = sympy.Symbol("p", positive=True)
    return bool(sympy.limit(kearns_saul(p) / (p * (1 - p)), p, 0, "+") == sympy.oo)


bernoulli_moment_is_unbounded = Claim(
    "bernoulli-moment-is-unbounded",
    says="Kearns and Saul's value over the variance has no bound as p goes to 0.",
    origin=derived(),
    rests_on=["relative-moments"],
    over=Domain("one limit"),
    then=quantity(
        "limit_is_infinite",
        latex=r"\lim_{p \to 0} \rho^2(p) = \infty",
        meaning="by SymPy's limit",
        exact=_limit_is_infinite,
    ),
    expected="proved",
)


WRITTEN = claims_beside(__file__)
