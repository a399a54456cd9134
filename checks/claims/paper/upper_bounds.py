"""Upper bounds on sample complexity: Sections 3 and 4 of the paper.

They speak of every minimiser, so each is tested against the worst one that can be found.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from margincheck.checks.model.claim import in_paper, reconstructed
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.statistics.hypotheses import mean_at_most
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.statistics.scaling import GAMMA, extreme
from margincheck.checks.strategies import distributional
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.distributions.laws import Gaussian, Sign
from margincheck.theory.distributions.points import Finite, Product
from margincheck.theory.distributions.shapes import signal_task
from margincheck.theory.distributions.tasks import Separated
from margincheck.theory.learning import intervals
from margincheck.theory.learning.curves import Experiment, sample_complexity
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.learners import ADVERSARY
from margincheck.theory.learning.trials import Trials
from margincheck.theory.shattering.fat import fat_shattering_dimension

_TRIALS = 16
_STAND_IN = "with constant 1 and no logarithm: at {}/ε² examples the worst minimiser found has"
_STAND_IN += " expected error at most ε"
_TWIN = "a quarter as many examples as {} are enough, whatever ε is"


class _Bounded(NamedTuple):
    task: Separated
    capacity: float


def _error_at_most(task: Separated, size: float, bound: float, trials: Trials) -> Test:
    """An output that was not checked to be a minimiser says nothing against a bound."""
    examples = math.ceil(size)
    outcomes = Experiment(task, ADVERSARY, GAMMA).outcomes(examples, _TRIALS, trials)
    return mean_at_most(f"error at n = {examples} for {task}", outcomes.prod(axis=1), bound)


def _complexity(bounded: _Bounded, epsilon: float, count: int, trials: Trials) -> Estimate:
    experiment, start = Experiment(bounded.task, ADVERSARY, GAMMA), round(4 * bounded.capacity)
    return sample_complexity(experiment, epsilon, count, trials.named(epsilon), start, 50_000).size


def _of_one_task(
    epsilons: Sequence[float], count: int, bounded: _Bounded, trials: Trials
) -> tuple[list[Test], Test, list[Estimate]]:
    task, capacity = bounded
    tests = [_error_at_most(task, capacity / e**2, e, trials.named(e)) for e in epsilons]
    twin = _error_at_most(task, capacity / 4, min(epsilons), trials.named("twin"))
    return tests, twin, [_complexity(bounded, e, count, trials) for e in epsilons]


def _study(lab: Lab, tasks: Sequence[_Bounded], capacity: str) -> Findings:
    epsilons = lab.sized([0.15], [0.2, 0.1], [0.2, 0.1, 0.05])
    tests, twin, sizes = zip(
        *lab.trials.each(partial(_of_one_task, epsilons, lab.sized(3, 6, 12)), tasks), strict=True
    )
    constants = [
        size.scaled(epsilon**2 / bounded.capacity)
        for bounded, found in zip(tasks, sizes, strict=True)
        for epsilon, size in zip(epsilons, found, strict=True)
    ]
    measured = {f"the greatest m·ε²/({capacity}), for the adversary": extreme(max, constants)}
    if len(epsilons) > 1:
        shares = [size.value / found[0].value for found in sizes for size in found]
        measured["the exponent of 1/ε"] = intervals.exponent(
            1 / np.tile(epsilons, len(tasks)), shares
        )
    return Findings([test for group in tests for test in group], twin, measured)


def _generated(lab: Lab) -> list[Separated]:
    tasks = distributional.signal_tasks(max_k=lab.sized(6, 10, 16))
    return lab.generated(tasks, lab.sized(1, 3, 12))


def _norm_study(lab: Lab) -> Findings:
    tests, twin, constants = [], [], []
    shapes = lab.sized(["flat"], ["flat", "faint"], ["flat", "faint", "power-law", "exponential"])
    for shape, law in zip(shapes, 4 * lab.generated(distributional.laws(), 4), strict=False):
        task = signal_task(shape, law, lab.sized(4, 8, 24))
        norm, trials = float(task.distribution.trace()), lab.trials.named(shape)
        for factor in lab.sized([8, 64], [5, 16, 64], [5, 8, 16, 64, 256]):
            tests.append(_error_at_most(task, factor * norm, 2 / math.sqrt(factor), trials))
            constants.append(tests[-1].observed * math.sqrt(factor))
        twin.append(_error_at_most(task, norm, 1 / 20, trials))
    return Findings(tests, twin, {"the greatest constant in place of 2": Estimate(max(constants))})


norm_upper_bound = StatisticalClaim(
    "norm-upper-bound",
    title="the norm bounds the excess error",
    says="Every minimiser has expected excess error at most 2√(E‖x‖²/(γ²m)).",
    latex=r"\mathbb{E}\,\mathrm{error} - \ell^*_\gamma \leq 2\sqrt{\mathbb{E}\|x\|^2/(\gamma^2 m)}",
    origin=in_paper("Section 3; the constant 2 is not the paper's"),
    study=_norm_study,
    tested="the bound itself, on the worst minimiser found",
    twin="the constant 1/20 in place of 2",
)


def _dimension_study(lab: Lab) -> Findings:
    # The sizes follow the dimension, so coordinates that are always 0 would only cost time.
    tasks = [Separated(task.distribution.trimmed()) for task in _generated(lab)]
    found = _study(lab, [_Bounded(task, task.distribution.dimension) for task in tasks], "d")
    spiked, epsilon = _spiked_task(lab.sized(200, 400, 2000)), 0.15
    source, trials = spiked.distribution, lab.trials.named("spiked")
    k = source.k_gamma(GAMMA)
    needed = _complexity(_Bounded(spiked, k), epsilon, lab.sized(3, 6, 12), trials)
    bounds = {"kγ": k, "d": source.dimension, "tr Σ/γ²": float(source.trace())}
    overshoots = {
        f"on a spiked spectrum, {name}/ε² over the examples needed": Estimate.exactly(
            size / epsilon**2
        ).over(needed)
        for name, size in bounds.items()
    }
    tests = [*found.tests, _error_at_most(spiked, k / epsilon**2, epsilon, trials)]
    return Findings(tests, found.twin, {**found.measurements, **overshoots})


def _spiked_task(d: int) -> Separated:
    """Two huge variances and many tiny ones: d and the norm are both large, and kγ is 4."""
    variances = (Fraction(4), Fraction(d), Fraction(d), *[Fraction(4, d)] * (d - 3))
    return Separated(Product((Sign(), Gaussian()), variances))


dimension_upper_bound = StatisticalClaim(
    "dimension-upper-bound",
    title="Õ(d/ε²) examples suffice",
    says="Õ(d/ε²) examples are enough. On spiked spectra, kγ beats both this and the norm bound.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(d/\epsilon^2)",
    origin=in_paper("Section 3"),
    rests_on=["k-below-dimension-and-norm"],
    study=_dimension_study,
    tested=_STAND_IN.format("d") + "; on a spiked spectrum, already at kγ/ε²",
    twin=_TWIN.format("d"),
    order_of_growth=True,
)


def _finite_tasks(lab: Lab) -> list[tuple[Separated, np.ndarray]]:
    """Uniform distributions on a few hundred drawn points, rounded to sixty-fourths."""
    found = []
    for number, task in enumerate(_generated(lab)):
        drawn = task.draw(lab.trials.named("support", number).rng(), 300, compact=True).points
        support = tuple(tuple(Fraction(round(64 * x), 64) for x in row) for row in drawn)
        source = Finite(support, (Fraction(1),) * len(support))
        found.append((Separated(source), source.floats))
    return found


def _fat_study(lab: Lab) -> Findings:
    tasks = [
        _Bounded(task, fat_shattering_dimension(support, GAMMA / 8, seconds=math.inf).lower)
        for task, support in _finite_tasks(lab)
    ]
    return _study(lab, tasks, "fat")


fat_upper_bound = StatisticalClaim(
    "fat-upper-bound",
    title="Õ(fat/ε²) examples suffice",
    says="Õ(fat/ε²) examples are enough, with the support's fat-shattering dimension at γ/8.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(\mathrm{fat}_{\gamma/8}/\epsilon^2)",
    origin=in_paper("Section 4"),
    study=_fat_study,
    tested=_STAND_IN.format("fat") + ", with a shattered subset's size for fat, which is stricter",
    twin=_TWIN.format("fat"),
    order_of_growth=True,
)


def _set_study(lab: Lab) -> Findings:
    tasks = [
        _Bounded(task, adapted_dimension(support, GAMMA / 8, with_range=False).results[0].k_lower)
        for task, support in _finite_tasks(lab)
    ]
    return _study(lab, tasks, "k at γ/8")


set_upper_bound = StatisticalClaim(
    "set-upper-bound",
    title="Õ(kγ of the support/ε²) suffice",
    says="Õ(k/ε²) examples are enough, with the support's adapted dimension k at γ/8.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(k_{\gamma/8}(\mathrm{support})/\epsilon^2)",
    origin=reconstructed("Corollary 4.3"),
    rests_on=["fat-upper-bound", "fat-adapted-bound"],
    study=_set_study,
    tested=_STAND_IN.format("k") + ", with the distribution's k for the set's, which is stricter",
    twin=_TWIN.format("k"),
    order_of_growth=True,
)


def _adapted_study(lab: Lab) -> Findings:
    tasks = [
        _Bounded(
            task,
            float(task.distribution.relative_moment2() or 0) * task.distribution.k_gamma(GAMMA),
        )
        for task in _generated(lab)
    ]
    return _study(lab, tasks, "ρ²kγ")


upper_bound = StatisticalClaim(
    "upper-bound",
    title="Õ(ρ²kγ/ε²) examples suffice",
    says="For independently sub-Gaussian distributions, Õ(ρ²kγ/ε²) examples are enough.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(\rho^2 k_\gamma/\epsilon^2)",
    origin=in_paper("Section 4; the factor ρ² is reconstructed"),
    rests_on=["set-upper-bound", "sub-gaussian-tail", "k-margin-change"],
    study=_adapted_study,
    tested=_STAND_IN.format("ρ²kγ"),
    twin=_TWIN.format("ρ²kγ"),
    order_of_growth=True,
)
