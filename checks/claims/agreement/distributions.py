"""Closed forms against quadrature and against samplers."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numpy as np
import sympy
from hypothesis import strategies as st
from scipy.integrate import quad
from sympy import And, Rational

from margincheck.checks import strategies
from margincheck.checks.claims.comparing import cross_check, statistical_check, under_test, within
from margincheck.checks.model.statistical import Findings, Test
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import laws as law_cases
from margincheck.checks.quantities.laws import numbered_law
from margincheck.checks.statistics.hypotheses import chance_is, mean_is
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.strategies import distributional
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.distributions.laws import (
    Bernoulli,
    Gaussian,
    HeavyTailed,
    Law,
    Sign,
    Uniform,
)
from margincheck.theory.distributions.points import (
    Collapsing,
    Distribution,
    Finite,
    Product,
    largest_norm,
)
from margincheck.theory.distributions.shapes import signal_task
from margincheck.theory.distributions.tasks import GaussianMixture, Separated
from margincheck.theory.learning import numeric

_t = sympy.Symbol("t")


def _expectation(law: Law, function: Callable[[float], float]) -> float:
    if atoms := law.atoms():
        return sum(float(chance) * function(float(value)) for value, chance in atoms)
    ends = np.linspace(-1, 1, 13) * min(law.reach, 24)
    pieces = pairwise(ends)
    return sum(
        quad(lambda x: function(x) * law.density(x), *piece, epsrel=1e-11)[0] for piece in pieces
    )


def _integrated(law: int, p: Fraction, v: Fraction, t: Fraction) -> Fraction:
    return Fraction(_expectation(numbered_law(law, p, v), lambda x: math.exp(float(t) * x)))


def _moment(law: int, p: Fraction, v: Fraction, order: int) -> Fraction:
    return Fraction(_expectation(numbered_law(law, p, v), lambda x: x**order))


_mgf = quantity("mgf", exact=lambda law, p, v, t: numbered_law(law, p, v).mgf(Rational(t)))
_p = sympy.Symbol("p")
mgf_agrees_with_quadrature = cross_check(
    "mgf-agrees-with-quadrature",
    says="Each law's density or atoms give its generating function, mean 0 and variance 1.",
    over=law_cases.domain,
    given=[_t**2 <= 10**5 * _p * (1 - _p)],
    then=And(
        within(under_test("integrated_mgf", _integrated), _mgf, _mgf / 10**9),
        within(under_test("mean", partial(_moment, order=1)), 0, Rational(1, 10**9)),
        within(under_test("variance", partial(_moment, order=2)), 1, Rational(1, 10**9)),
    ),
)


def _characteristic_tests(
    source: Product, drawn: Floats, direction: Vector, what: str
) -> list[Test]:
    """E exp(i⟨a,x⟩) is the moment generating function at i, and its parts are bounded."""
    value = complex(source.mgf_along(direction, sympy.I).evalf())
    angles = drawn @ np.array(direction, dtype=float)
    return [
        *mean_is(f"cos⟨a,x⟩ for {what}", np.cos(angles), value.real, -1, 1),
        *mean_is(f"sin⟨a,x⟩ for {what}", np.sin(angles), value.imag, -1, 1),
    ]


def _moment_tests(
    source: Distribution, drawn: Floats, direction: Vector, reach: float
) -> list[Test]:
    image = rational.multiply((direction,), source.second_moment())[0]
    squares = np.square(drawn @ np.array(direction, dtype=float))
    most = reach**2 * float(rational.dot(direction, direction))
    return mean_is(f"⟨a,x⟩² for {source}", squares, float(rational.dot(image, direction)), 0, most)


def _sampler_study(lab: Lab) -> Findings:
    rng, count, number = lab.trials.rng(), lab.sized(10_000, 50_000, 300_000), lab.sized(6, 20, 60)
    tests, twin = [], []

    def direction(source: Distribution) -> tuple[Fraction, ...]:
        return tuple(Fraction(int(x), 4) for x in rng.choice([-4, -2, 1, 3], source.dimension))

    singles = [
        Product((numbered_law(i, Fraction(1, 5), Fraction(2)),), (Fraction(2),))
        for i in range(law_cases.COUNT)
    ]
    for source in singles + lab.generated(distributional.products(), number):
        drawn, along = source.sample(rng, count), direction(source)
        tests += _characteristic_tests(source, drawn, along, str(source))
        gaussian = Product((Gaussian(),), source.variances, source.rotation)
        twin += _characteristic_tests(gaussian, drawn, along, str(source))
    bounded = st.sampled_from([Sign(), Uniform(), Bernoulli(Fraction(1, 4))])
    for product in lab.generated(distributional.products(coordinates=bounded), number):
        plain = Product(product.laws, product.variances)
        for other in (product, Collapsing(plain, Fraction(1, 3))):
            tests += _moment_tests(
                other, other.sample(rng, count), direction(other), largest_norm(plain)
            )
    for support, weights in lab.generated(
        strategies.finite_distributions(kinds=["random"]), number
    ):
        finite = Finite(support, weights)
        reach = float(np.linalg.norm(finite.floats, axis=1).max())
        tests += _moment_tests(finite, finite.sample(rng, count), direction(finite), reach)
    heavy = np.abs(HeavyTailed().sample(rng, (10 * count,)))
    for end in (0.5, 2):
        tests += chance_is(
            f"|x| ≤ {end}, heavy-tailed", heavy <= end, quad(HeavyTailed().density, -end, end)[0]
        )
    return Findings(tests, twin)


samplers_agree = statistical_check(
    "samplers-agree",
    says="Draws follow their distribution's generating function and its exact second moment.",
    rests_on=["mgf-agrees-with-quadrature"],
    study=_sampler_study,
    tested="means of cos⟨a,x⟩, sin⟨a,x⟩ and ⟨a,x⟩², on generated distributions",
    twin="every product is the Gaussian with its variances",
)


def _closed_form_study(lab: Lab) -> Findings:
    rng, count, number = lab.trials.rng(), lab.sized(5000, 40_000, 300_000), lab.sized(3, 10, 40)
    gaussians = distributional.products(coordinates=st.just(Gaussian())).filter(
        lambda p: not p.rotation
    )
    supports = st.builds(
        lambda found: Finite(*found), strategies.finite_distributions(kinds=["random"])
    )
    separations = st.integers(2, 16).map(lambda n: Fraction(n, 8))
    mixtures = lab.generated(st.builds(GaussianMixture, separations, st.integers(2, 6)), 3)
    tasks: list[Separated] = [signal_task(shape, Gaussian(), 4) for shape in ("flat", "power-law")]
    for sources in (gaussians, supports):
        tasks += lab.generated(sources.flatmap(distributional.labelled), number)
    tests, twin = [], []
    for task in tasks + mixtures:
        points, labels, _ = task.draw(rng, count)
        w = numeric.into_ball(rng.normal(size=points.shape[1]) + 2 * np.eye(points.shape[1])[0])
        error, wrong = task.error(w), labels * (points @ w) <= 0
        assert error is not None  # each of these tasks has a closed form
        tests += chance_is(f"an error for {task}", wrong, error)
        twin += chance_is(f"an error for {task}", wrong, 0.8 * error)
    for task in mixtures:
        points, labels, likely = task.draw(rng, count)
        bayes = task.error(np.eye(task.d)[0])
        tests += chance_is(f"an unlikely label for {task}", labels != likely, bayes)
        gamma = Fraction(int(rng.integers(1, 17)), 8)
        lost, what = labels * points[:, 0] <= float(gamma), f"e₁'s loss at γ = {gamma} for {task}"
        tests += chance_is(what, lost, task.least_margin_loss(gamma))
    gapped = Separated(
        Product((Gaussian(),), (Fraction(4),) * 3),
        (Fraction(3), Fraction(4)),
        Fraction(1),
        Fraction(1, 10),
    )
    points, labels, likely = gapped.draw(rng, count)
    tests += chance_is("an unlikely label, with noise", labels != likely, float(gapped.noise))
    least = gapped.least_margin_loss(Fraction(1)) or 0
    tests += chance_is(
        "a margin loss, with a gap and noise", labels * (points @ [0.6, 0.8, 0]) <= 1, least
    )
    return Findings(tests, twin)


closed_forms_agree = statistical_check(
    "closed-forms-agree",
    says="Closed-form errors and margin losses are those of drawn points.",
    rests_on=["samplers-agree"],
    study=_closed_form_study,
    tested="binomial tests of each closed form, on generated tasks and random predictors",
    twin="errors are a fifth smaller than their closed forms",
)
