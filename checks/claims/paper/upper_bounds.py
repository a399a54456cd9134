"""Upper bounds on sample complexity: Sections 3 and 4 of the paper.

They speak of every minimiser. On noisy orthogonal points the worst one is known, which tests the
capacity and the rate exactly. On drawn distributions with ℓ*γ = 0 it is the worst that is found.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

from margincheck.checks.model.origin import confirmed, in_paper, reconstructed
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.statistics.hypotheses import mean_at_most, sum_at_most
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.statistics.scaling import GAMMA
from margincheck.checks.strategies import distributional
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.distributions.laws import Gaussian, HeavyTailed, Sign
from margincheck.theory.distributions.points import Collapsing, Finite, Product
from margincheck.theory.distributions.shapes import SHAPES, signal_task
from margincheck.theory.distributions.tasks import Separated
from margincheck.theory.errors import Undecided
from margincheck.theory.learning import intervals
from margincheck.theory.learning.curves import Experiment, sample_complexity
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.learners import ADVERSARY
from margincheck.theory.learning.noisy import NoisyAxes
from margincheck.theory.learning.trials import Trials
from margincheck.theory.shattering.fat import fat_shattering_dimension

Capacity = Callable[[Separated], float]
Size = Callable[[float, float], float]  # from a capacity and ε

_TRIALS = 16
_DRAWN_EPSILON = 0.25
# On a wide task, an error so large that √k/ε² examples are fewer than k, and still far under 1.
_WIDE_EPSILON, _WIDE_TRIALS = 0.4, 32
_NOISY_EPSILONS, _NOISY_CONSTANT = (0.04, 0.02, 0.01), 1 / 8
_STAND_IN = "with no logarithm, the expected excess error is at most ε: at {0}/(8ε²) examples on"
_STAND_IN += (
    " noisy orthogonal points, exactly; and at {0}/ε² on {1}, for the worst minimiser found"
)
_TWIN = "1/ε² examples are enough, whatever {} is"
_NO_CAPACITY = "the capacity dropped"
_NEAR: Mapping[str, Size] = {
    _NO_CAPACITY: lambda capacity, epsilon: 1 / epsilon**2,
    "the capacity's square root": lambda capacity, epsilon: capacity**0.5 / epsilon**2,
    "1/ε for 1/ε²": lambda capacity, epsilon: capacity / epsilon,
    "a quarter as many examples": lambda capacity, epsilon: capacity / epsilon**2 / 4,
    "half as many examples": lambda capacity, epsilon: capacity / epsilon**2 / 2,
}


def enough_examples(capacity: float, epsilon: float) -> float:
    return capacity / epsilon**2


def _error_at_most(
    task: Separated, size: float, bound: float, trials: Trials, count: int = _TRIALS
) -> Test:
    """An output that was not checked to be a minimiser says nothing against a bound."""
    examples = math.ceil(size)
    errors, minimisers = Experiment(task, ADVERSARY, GAMMA).outcomes(examples, count, trials).T
    if minimisers.mean() < 3 / 4:
        raise Undecided(
            f"few of the learner's outputs are minimisers, at n = {examples} for {task}"
        )
    return mean_at_most(f"error at n = {examples} for {task}", errors * minimisers, bound)


def _excess_at_most(axes: NoisyAxes, size: float, bound: float) -> Test:
    examples = math.ceil(size)
    what = f"excess error at n = {examples} for {axes}"
    return sum_at_most(what, axes.worst_excess(examples), bound)


@cache
def _noisy_tasks(*sizes: int) -> dict[NoisyAxes, Separated]:
    return {axes: axes.task(Fraction(1, 4)) for axes in map(NoisyAxes, sizes)}


def _study(
    lab: Lab,
    capacity: Capacity,
    drawn: Sequence[Separated],
    noisy: Mapping[NoisyAxes, Separated],
    wide: Separated | None = None,
) -> Findings:
    """Each near twin faces the claim's exact sums and its first task.

    With a `wide` task, the twins that change the capacity face that, and no twin faces the first.
    """
    of_axes, of_drawn = ([capacity(task) for task in x] for x in (noisy.values(), drawn))

    def tests(size: Size, count: int | None, faces_wide: bool) -> list[Test]:
        exact = [
            _excess_at_most(axes, _NOISY_CONSTANT * size(own, epsilon), epsilon)
            for (axes, own), epsilon in product(zip(noisy, of_axes, strict=True), _NOISY_EPSILONS)
        ]
        if size is not enough_examples and any(test.p_value == 0 for test in exact):
            return exact  # these reject the twin, whatever its trials would show
        sizes = [size(own, _DRAWN_EPSILON) for own in of_drawn]
        if wide and faces_wide:
            examples = size(capacity(wide), _WIDE_EPSILON)
            exact.append(_error_at_most(wide, examples, _WIDE_EPSILON, lab.trials, _WIDE_TRIALS))
        return exact + lab.trials.each(_of_one_task, list(zip(drawn, sizes, strict=True))[:count])

    near = {name: tests(size, 0 if wide else 1, "capacity" in name) for name, size in _NEAR.items()}
    measured = _exponents(noisy, of_axes)
    return Findings(tests(enough_examples, None, True), near[_NO_CAPACITY], measured, near=near)


def _of_one_task(sized: tuple[Separated, float], trials: Trials) -> Test:
    return _error_at_most(*sized, _DRAWN_EPSILON, trials)


def _exponents(
    noisy: Mapping[NoisyAxes, Separated], capacities: Sequence[float]
) -> dict[str, Estimate]:
    epsilons = np.array(_NOISY_EPSILONS)
    sizes = np.array([list(map(axes.sample_complexity, epsilons)) for axes in noisy])
    constant = float((sizes * epsilons**2 / np.c_[capacities]).max())
    found = {
        "the greatest constant that noise needs, in place of 1/8": Estimate(constant),
        "the exponent of 1/ε, with noise": intervals.exponent(1 / epsilons, sizes[-1]),
    }
    if len(noisy) > 1:
        found["the exponent of the capacity, with noise"] = intervals.exponent(
            capacities, sizes[:, -1]
        )
    return found


def _axes(lab: Lab) -> dict[NoisyAxes, Separated]:
    return _noisy_tasks(*lab.sized([16, 64], [16, 48, 128], [16, 48, 128, 192]))


def _generated(lab: Lab) -> list[Separated]:
    tasks = distributional.signal_tasks(max_k=lab.sized(6, 10, 24))
    return lab.generated(tasks, lab.sized(1, 4, 24))


def _norm_study(lab: Lab) -> Findings:
    shapes = lab.sized(["flat"], ["flat", "faint"], ["flat", "faint", "power-law", "exponential"])
    laws = 4 * lab.generated(distributional.laws(), 4)
    drawn = [signal_task(x, law, lab.sized(4, 8, 24)) for x, law in zip(shapes, laws, strict=False)]
    # At smaller sizes the bound is too near ½ for the trials to tell a minimiser from a coin.
    tests = [
        _error_at_most(
            task, factor * float(task.distribution.trace()), 2 / factor**0.5, lab.trials.named(x)
        )
        for x, task in zip(shapes, drawn, strict=True)
        for factor in lab.sized([256], [64, 256], [64, 256, 1024])
    ]

    def exact(bound: Callable[[float, int], float]) -> list[Test]:
        return [
            _excess_at_most(axes, m, bound(float(task.distribution.trace()), m))
            for axes, task in _axes(lab).items()
            for m in (axes.k * factor for factor in (4, 64, 1024))
        ]

    tests += (own := exact(lambda norm, m: 2 * math.sqrt(norm / m)))
    near = {
        "the norm dropped": exact(lambda norm, m: 2 / math.sqrt(m)),
        "the rate 1/m": exact(lambda norm, m: 2 * norm / m),
        "the constant ½": exact(lambda norm, m: math.sqrt(norm / m) / 2),
        "the constant 1/8": (twin := exact(lambda norm, m: math.sqrt(norm / m) / 8)),
    }
    units = [
        float(x.distribution.trace()) / a.k / f
        for a, x in _axes(lab).items()
        for f in (4, 64, 1024)
    ]
    constant = max(test.observed / math.sqrt(unit) for test, unit in zip(own, units, strict=True))
    return Findings(
        tests, twin, {"the greatest constant in place of 2": Estimate(constant)}, near=near
    )


norm_upper_bound = StatisticalClaim(
    "norm-upper-bound",
    title="the norm bounds the excess error",
    says="Every minimiser has expected excess error at most 2√(E‖x‖²/(γ²m)).",
    latex=r"\mathbb{E}\,\mathrm{error} - \ell^*_\gamma \leq 2\sqrt{\mathbb{E}\|x\|^2/(\gamma^2 m)}",
    origin=in_paper("Section 3; the constant 2 is not the paper's", "Section 4", 2124),
    study=_norm_study,
    tested="the bound itself: exactly on noisy orthogonal points, and on the worst minimiser found",
    twin="the constant 1/8 in place of 2",
)


def _dimension_study(lab: Lab) -> Findings:
    # The sizes follow the dimension, so coordinates that are always 0 would only cost time.
    tasks = [Separated(task.distribution.trimmed()) for task in _generated(lab)]
    found = _study(lab, lambda task: task.distribution.dimension, tasks, _axes(lab))
    spiked, epsilon = _spiked_task(lab.sized(200, 400, 2000)), 0.15
    source, trials = spiked.distribution, lab.trials.named("spiked")
    k = source.k_gamma(GAMMA)
    experiment = Experiment(spiked, ADVERSARY, GAMMA)
    needed = sample_complexity(experiment, epsilon, lab.sized(3, 6, 12), trials, 4 * k, 50_000).size
    bounds = {"kγ": k, "d": source.dimension, "tr Σ/γ²": float(source.trace())}
    overshoots = {
        f"on a spiked spectrum, {name}/ε² over the examples needed": Estimate.exactly(
            size / epsilon**2
        ).over(needed)
        for name, size in bounds.items()
    }
    tests = [*found.tests, _error_at_most(spiked, k / epsilon**2, epsilon, trials)]
    return replace(found, tests=tests, measurements={**found.measurements, **overshoots})


def _spiked_task(d: int) -> Separated:
    """Two huge variances and many tiny ones: d and the norm are both large, and kγ is 4."""
    variances = (Fraction(4), Fraction(d), Fraction(d), *[Fraction(4, d)] * (d - 3))
    return Separated(Product((Sign(), Gaussian()), variances))


dimension_upper_bound = StatisticalClaim(
    "dimension-upper-bound",
    title="Õ(d/ε²) examples suffice",
    says="Õ(d/ε²) examples are enough. On spiked spectra, kγ beats both this and the norm bound.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(d/\epsilon^2)",
    origin=in_paper("Section 3", "Section 1", 2120),
    rests_on=["k-below-dimension-and-norm"],
    study=_dimension_study,
    tested=_STAND_IN.format("d", "generated tasks") + "; on a spiked spectrum, already at kγ/ε²",
    twin=_TWIN.format("d"),
    order_of_growth=True,
)


def _finite_tasks(lab: Lab) -> list[Separated]:
    """Uniform distributions on a few hundred drawn points, rounded to sixty-fourths."""
    found = []
    for number, task in enumerate(_generated(lab)):
        drawn = task.draw(lab.trials.named("support", number).rng(), 300, compact=True).points
        support = tuple(tuple(Fraction(round(64 * x), 64) for x in row) for row in drawn)
        found.append(Separated(Finite(support, (Fraction(1),) * len(support))))
    return found


def _support(task: Separated) -> np.ndarray:
    assert isinstance(task.distribution, Finite)
    return task.distribution.floats


def _fat(task: Separated) -> int:
    return fat_shattering_dimension(_support(task), GAMMA / 8, seconds=math.inf).lower


def _fat_study(lab: Lab) -> Findings:
    return _study(lab, _fat, _finite_tasks(lab), _axes(lab))


fat_upper_bound = StatisticalClaim(
    "fat-upper-bound",
    title="Õ(fat/ε²) examples suffice",
    says="Õ(fat/ε²) examples are enough, with the support's fat-shattering dimension at γ/8.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(\mathrm{fat}_{\gamma/8}/\epsilon^2)",
    origin=in_paper("Section 4"),
    study=_fat_study,
    tested=_STAND_IN.format("fat", "finite supports")
    + "; a shattered subset's size stands for fat",
    twin=_TWIN.format("fat"),
    order_of_growth=True,
)


def _k_of_support(task: Separated) -> int:
    return adapted_dimension(_support(task), GAMMA / 8, with_range=False).results[0].k_lower


def _set_study(lab: Lab) -> Findings:
    return _study(lab, _k_of_support, _finite_tasks(lab), _axes(lab))


set_upper_bound = StatisticalClaim(
    "set-upper-bound",
    title="Õ(kγ of the support/ε²) suffice",
    says="Õ(k/ε²) examples are enough, with the support's adapted dimension k at γ/8.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(k_{\gamma/8}(\mathrm{support})/\epsilon^2)",
    origin=reconstructed("Corollary 4.3"),
    rests_on=["fat-upper-bound", "fat-adapted-bound"],
    study=_set_study,
    tested=_STAND_IN.format("k", "finite supports") + "; the distribution's k stands for the set's",
    twin=_TWIN.format("k"),
    order_of_growth=True,
)


def _k_gamma(task: Separated) -> int:
    return task.distribution.k_gamma(GAMMA)


def _rho2_k_gamma(task: Separated) -> float:
    """One fixed point is, up to its sign, a fair sign, whose ρ is 1."""
    return float(task.distribution.relative_moment2() or 1) * _k_gamma(task)


def _adapted_study(lab: Lab) -> Findings:
    # Several orthogonal points are dependent coordinates, so a wide task must show the capacity.
    wide = signal_task("flat", Gaussian(), lab.sized(48, 64, 128))
    return _study(lab, _rho2_k_gamma, _generated(lab), _noisy_tasks(1), wide)


upper_bound = StatisticalClaim(
    "upper-bound",
    title="Õ(ρ²kγ/ε²) examples suffice",
    says="For independently sub-Gaussian distributions, Õ(ρ²kγ/ε²) examples are enough.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(\rho^2 k_\gamma/\epsilon^2)",
    origin=in_paper("Section 4; the factor ρ² is reconstructed"),
    rests_on=["set-upper-bound", "sub-gaussian-tail", "k-margin-change"],
    study=_adapted_study,
    tested=_STAND_IN.format("ρ²kγ", "generated tasks") + "; one noisy point, as more are dependent",
    twin=_TWIN.format("ρ²kγ"),
    order_of_growth=True,
)


def _universal_study(lab: Lab) -> Findings:
    tasks = []
    for shape in lab.sized(["flat"], ["flat", "spiked", "faint"], list(SHAPES)):
        heavy = signal_task(shape, HeavyTailed(), lab.sized(6, 12, 32)).distribution.trimmed()
        assert isinstance(heavy, Product)
        for chance in lab.sized([Fraction(1, 2)], *[[Fraction(0), Fraction(9, 10)]] * 2):
            # The coordinates that remain grow, so that the second moment stays as it was.
            variances = (heavy.variances[0], *(x / (1 - chance) for x in heavy.variances[1:]))
            tasks.append(Separated(Collapsing(replace(heavy, variances=variances), chance)))
    return _study(lab, _k_gamma, tasks, _axes(lab))


universal_upper_bound = StatisticalClaim(
    "universal-upper-bound",
    title="Õ(kγ/ε²) suffice for any distribution",
    says="Õ(kγ/ε²) examples are enough for every distribution with a finite second moment, whatever"
    " its dependence or its tails.",
    latex=r"m(\epsilon,\gamma,D) = \tilde{O}(k_\gamma/\epsilon^2)",
    origin=confirmed("", "Corollary 12", 2130),
    rests_on=["upper-bound"],
    study=_universal_study,
    tested=_STAND_IN.format("kγ", "heavy-tailed coordinates that vanish together"),
    twin=_TWIN.format("kγ"),
    order_of_growth=True,
)
