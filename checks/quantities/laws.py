"""The sub-Gaussian laws as exact cases: a law's number, its parameters, and an argument t."""

from fractions import Fraction

import sympy
from hypothesis import strategies as st

from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.strategies.numbers import positive_rationals, proper_fractions
from margincheck.theory.distributions.laws import (
    Bernoulli,
    Gaussian,
    Law,
    Sign,
    TwoGaussians,
    Uniform,
)

COUNT = 5


def numbered_law(law: int, p: Fraction = Fraction(1, 2), v: Fraction = Fraction(1)) -> Law:
    return (Gaussian(), Sign(), Uniform(), TwoGaussians(v), Bernoulli(p))[law]


def moment_room(mgf: sympy.Expr, moment2: sympy.Expr, t: sympy.Expr) -> sympy.Expr:
    """B²t²/2 − ln E exp(tx): the definition holds where this is not negative."""
    return moment2 * t**2 / 2 - sympy.log(mgf)


def arguments() -> st.SearchStrategy[Fraction]:
    return st.builds(lambda size, sign: size * sign, positive_rationals(), st.sampled_from([1, -1]))


domain = Domain(
    "laws (0 Gaussian, 1 sign, 2 uniform, 3 two Gaussians at ±v, 4 Bernoulli(p))",
    st.fixed_dictionaries(
        {
            "law": st.sampled_from([0, 1, 2, 3, 4, 4, 4]),
            "p": proper_fractions() | proper_fractions().map(lambda p: p**4),
            "v": positive_rationals(5),
            "t": arguments(),
        }
    ),
    law=Integer(0, COUNT - 1),
    p=Real(0, 1),
    v=Real(),
    t=Real(None),
)
