"""The closed forms of the learning tasks, on generated parameters and not only the paper's."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import quad
from sympy import And, Eq, Rational

from margincheck.checks.claims.comparing import cross_check, under_test, within
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.python.quantity import quantity
from margincheck.theory.arithmetic import rational
from margincheck.theory.dimension.symbolic import second_moment
from margincheck.theory.distributions.laws import Gaussian, Sign
from margincheck.theory.distributions.points import Collapsing, Product
from margincheck.theory.distributions.tasks import GaussianMixture, Separated
from margincheck.theory.learning import symbolic
from margincheck.theory.learning.noisy import NoisyAxes

_CLOSE = Rational(1, 10**7)  # about what the quadrature is asked for
_LENGTHS, _TURNS = (0.25, 0.5, 0.9, 1), np.linspace(0, math.pi, 9)


def _mixture_loss(v: Fraction, gamma: Fraction, w1: Fraction, w2: Fraction) -> Fraction:
    predictor = np.array([w1, w2], dtype=float)
    return Fraction(GaussianMixture(v, 2).margin_loss(predictor, float(gamma)))


def _integrated_loss(v: Fraction, gamma: Fraction, w1: Fraction, w2: Fraction) -> Fraction:
    """Over the first coordinate of y·x, with the chance that the second leaves it a loss."""

    def given_first(x: float) -> float:
        room = (float(gamma) - float(w1) * x) / float(w2)
        return Gaussian().density(x - float(v)) * math.erfc(-room / math.sqrt(2)) / 2

    return Fraction(quad(given_first, v - 9, v + 9, epsabs=1e-10, limit=200)[0])


def _least_on_a_grid(v: Fraction, gamma: Fraction) -> Fraction:
    grid = (r * np.array([math.cos(a), math.sin(a)]) for r, a in product(_LENGTHS, _TURNS))
    return Fraction(min(GaussianMixture(v, 2).margin_loss(w, float(gamma)) for w in grid))


def _sign_loss_is_right(v: Fraction, gamma: Fraction, p: Fraction) -> bool:
    """For x = ±v with labels flipped at the rate p/2, it is known just where e₁ meets that."""
    task = Separated(Product((Sign(),), (v**2,)), noise=p / 2)
    loss = symbolic.margin_loss(((v,), (v,)), [1, -1], (Fraction(1),), gamma, (1 - p / 2, p / 2))
    return task.least_margin_loss(gamma) == (float(loss) if loss < 1 else None)


def _excess_over_all_samples(k: int, m: int, p: Fraction) -> Fraction:
    """The worst minimiser errs on the first point unless most of its labels there are right."""
    eta, half = p / 2, Fraction(1, 2)
    votes = {1: (half + eta) / k, -1: (half - eta) / k, 0: 1 - Fraction(1, k)}
    samples = (each for each in product(votes, repeat=m) if sum(each) <= 0)
    return 2 * eta * sum(math.prod(map(votes.__getitem__, each)) for each in samples)


def _collapsed_moment_is_right(v: Fraction, gamma: Fraction, p: Fraction) -> bool:
    whole = [(a * v, b * gamma) for a, b in product((1, -1), repeat=2)]
    support = (*whole, *((x, Fraction(0)) for x, _ in whole))
    found = second_moment(support, (*[1 - p] * 4, *[p] * 4))
    source = Collapsing(Product((Sign(),), (v**2, gamma**2)), p)
    return (source.second_moment(), source.trace()) == (found, rational.trace(found))


def _eighths(low: int, high: int) -> st.SearchStrategy[Fraction]:
    return st.integers(low, high).map(lambda n: Fraction(n, 8))


task_forms_agree = cross_check(
    "task-forms-agree",
    says="The tasks' closed forms for losses, excess errors and moments fit their definitions.",
    over=Domain(
        "parameters of tasks",
        st.fixed_dictionaries(
            {
                "v": _eighths(1, 32),
                "gamma": _eighths(1, 32),
                "w1": _eighths(-6, 6),
                "w2": _eighths(1, 5),
                "p": _eighths(1, 7),
                "k": st.integers(1, 9),
                "m": st.integers(1, 5),
            }
        ),
        v=Real(),
        gamma=Real(),
        w1=Real(None),
        w2=Real(),
        p=Real(0, 1),
        k=Integer(1, 9),
        m=Integer(1, 5),
    ),
    then=And(
        within(
            under_test("mixture_loss", _mixture_loss),
            under_test("integrated_loss", _integrated_loss),
            _CLOSE,
        ),
        within(
            under_test(
                "least_mixture_loss",
                lambda v, gamma: Fraction(GaussianMixture(v, 2).least_margin_loss(gamma)),
            ),
            under_test("least_on_a_grid", _least_on_a_grid),
            _CLOSE,
        ),
        within(
            under_test(
                "excess", lambda k, m, p: Fraction(float(NoisyAxes(k).excess(m, float(p / 2))))
            ),
            quantity("excess_over_all_samples", exact=_excess_over_all_samples),
            _CLOSE,
        ),
        Eq(
            quantity(
                "mixture_trace", exact=lambda v, k: GaussianMixture(v, k + 1).distribution.trace()
            ),
            quantity("mean_and_noise", exact=lambda v, k: v**2 + k + 1),
        ),
        quantity("sign_loss_is_right", exact=_sign_loss_is_right),
        quantity("collapsed_moment_is_right", exact=_collapsed_moment_is_right),
    ),
)
