"""Where large-margin learning is not the best that can be done: Section 7 of the paper."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain

import numpy as np
import sympy
from sympy import And, Eq, ceiling

from margincheck.checks.claims.written import claims_beside
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.origin import confirmed, in_paper
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.python.quantity import quantity
from margincheck.checks.statistics.hypotheses import chance_at_least, chance_at_most
from margincheck.checks.statistics.lab import Lab
from margincheck.theory.distributions.shapes import sign_task
from margincheck.theory.distributions.tasks import GaussianMixture
from margincheck.theory.learning import intervals
from margincheck.theory.learning.curves import Experiment, sample_complexity
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.learners import ADVERSARY, CLASS_MEAN, L1, SVM, Learner
from margincheck.theory.learning.trials import Trials

EPSILON = 0.1
# ℓ*γ + ε. It is the same at every v, since ℓ*γ falls with v and would move the target with it.
MIXTURE_ERROR = 0.15
_TRIALS = 25
_WORST_FAILS, _WORST_SUCCEEDS = 4, 24
_AS_THE_MEAN = "the worst minimiser succeeds at 4d/v⁴ too"
_d, _v, _gamma = sympy.symbols("d v gamma")


example_dimensions = Claim(
    "example-dimensions",
    title="kγ of the two examples",
    says="Signs have kγ = ⌈d/(1 + γ²)⌉, and the mixture at γ = v/2 has kγ = ⌈d/(1 + v²/4)⌉.",
    origin=confirmed("Section 7", "Example 1, and Example 2", 2138),
    rests_on=["k-isotropic"],
    over=Domain("the two examples", d=Integer(2, 99), v=Real(), gamma=Real()),
    then=And(
        Eq(
            quantity(
                "sign_k",
                latex=r"k_\gamma(\text{signs})",
                exact=lambda d, gamma: sign_task(d).distribution.k_gamma(gamma),
            ),
            ceiling(_d / (1 + _gamma**2)),
        ),
        Eq(
            quantity(
                "mixture_k",
                latex=r"k_{v/2}(\text{mixture})",
                exact=lambda d, v: GaussianMixture(v, d).distribution.k_gamma(v / 2),
            ),
            ceiling(_d / (1 + _v**2 / 4)),
        ),
    ),
)


WRITTEN = claims_beside(__file__)


def _fails(
    experiment: Experiment, size: float, target: float, trials: Trials
) -> tuple[str, np.ndarray]:
    examples = math.ceil(size)
    errors, minimisers = experiment.outcomes(examples, _TRIALS, trials.named("test")).T
    counted = errors
    if experiment.learner is ADVERSARY:  # its error counts only where it minimised the loss
        counted = np.where(minimisers, errors, 0)
    what = f"{experiment.learner.name} errs by over {target:.3g} at n = {examples}"
    return f"{what} for {experiment.task}", counted > target


def _contrast(
    slow: tuple[Experiment, float],
    fast: tuple[Experiment, float],
    target: float,
    count: int,
    trials: Trials,
) -> tuple[list[Test], Test, list[Estimate]]:
    """The slow learner fails at its size and the fast one succeeds at its own; and their needs."""
    tests = [
        chance_at_least(*_fails(*slow, target, trials), 1 / 2),
        chance_at_most(*_fails(*fast, target, trials), 1 / 2),
    ]
    twin = chance_at_most(*_fails(slow[0], fast[1], target, trials.named("twin")), 1 / 2)
    sizes = [
        sample_complexity(slow[0], target, count, trials, round(4 * slow[1]), 10_000).size,
        sample_complexity(fast[0], target, 8 * count, trials, round(fast[1] / 2), 10_000).size,
    ]
    return tests, twin, sizes


def _signs_at(d: int, count: int, trials: Trials) -> tuple[list[Test], Test, list[Estimate]]:
    l2, l1 = (Experiment(sign_task(d), learner, Fraction(1, 2)) for learner in (SVM, L1))
    return _contrast((l2, d / 4), (l1, 2 * math.log2(d)), EPSILON, count, trials.named(d))


def _rows(
    name: str,
    values: Iterable[float | Fraction],
    learners: Sequence[Learner],
    sizes: Iterable[Sequence[Estimate]],
) -> list[dict[str, object]]:
    return [
        {name: float(value), "learner": learner.name, **vars(size)}
        for value, found in zip(values, sizes, strict=True)
        for learner, size in zip(learners, found, strict=True)
    ]


def _l1_study(lab: Lab) -> Findings:
    dimensions = lab.sized([32, 64], [32, 64, 128, 256], [32, 64, 128, 256, 512, 1024, 2048])
    found = [_signs_at(d, lab.sized(3, 8, 16), lab.trials) for d in dimensions]
    tests, twin, sizes = zip(*found, strict=True)
    l2, l1 = ([size.value for size in column] for column in zip(*sizes, strict=True))
    measured = {
        "the exponent of d, for the SVM": intervals.exponent(dimensions, l2),
        "the exponent of d, for L1": intervals.exponent(dimensions, l1),
        "the exponent of log d, for L1": intervals.exponent(list(map(math.log, dimensions)), l1),
    }
    return Findings(
        [*chain(*tests)], twin, measured, {"signs": _rows("d", dimensions, (SVM, L1), sizes)}
    )


l1_l2_gap = StatisticalClaim(
    "l1-l2-gap",
    title="L1 learning can need far fewer",
    says="On uniform signs with y = x1, L2 learning needs Ω(d) examples and L1 O(log d).",
    latex=r"m_{L_2} = \Omega(d), \quad m_{L_1} = O(\log d)",
    origin=in_paper("Section 7; the example is reconstructed", "Example 1", 2138),
    rests_on=["lower-bound", "example-dimensions"],
    study=_l1_study,
    tested="at γ = ½ and ε = 1/10, in the median, the SVM fails at d/4 examples and the L1"
    " learner succeeds at 2·log₂ d",
    twin="the SVM succeeds at 2·log₂ d too",
    order_of_growth=True,
)


def _band(
    task: GaussianMixture, learner: Learner, low: float | None, high: float | None, trials: Trials
) -> list[Test]:
    """The learner fails with `low` examples, and succeeds with `high`."""
    experiment = Experiment(task, learner, task.v / 2)
    sides = [(chance_at_least, low), (chance_at_most, high)]
    return [test(*_fails(experiment, n, MIXTURE_ERROR, trials), 1 / 2) for test, n in sides if n]


def _worst_band(task: GaussianMixture, trials: Trials) -> list[Test]:
    unit = float(task.d / task.v**2)
    return _band(task, ADVERSARY, _WORST_FAILS * unit, _WORST_SUCCEEDS * unit, trials)


def _mixture_tests(task: GaussianMixture, trials: Trials) -> dict[str, list[Test]]:
    """The claim's own, under "", and those of each near twin."""
    few = float(4 * task.d / task.v**4)
    return {
        "": [*_worst_band(task, trials), *_band(task, CLASS_MEAN, None, few, trials)],
        _AS_THE_MEAN: _band(task, ADVERSARY, None, few, trials),
        "the class mean needs a quarter as many": _band(task, CLASS_MEAN, None, few / 4, trials),
    }


def _far_apart(lab: Lab) -> Findings:
    """The worst minimiser at a large v. Only there is kγ = d/(1 + v²/4) proportional to d/v²."""
    task, trials = GaussianMixture(Fraction(128), 6 * 64**2), lab.trials.named("far")
    # Each of the other rates agrees with d/v² at v = 3.
    slower, faster = (task.d / 9 * float(task.v / 3) ** power for power in (-4 / 3, -3))
    near = {
        "it needs d/v^(4/3)": _band(task, ADVERSARY, _WORST_FAILS * slower, None, trials),
        "it needs d/v³": _band(task, ADVERSARY, None, _WORST_SUCCEEDS * faster, trials),
    }
    separations = lab.sized([], [24, 32, 48], [12, 16, 24, 32, 48])
    tasks = [GaussianMixture(Fraction(v), 4096) for v in separations]
    sizes = [size.value for size in trials.each(partial(_worst_needs, 8), tasks)]
    name = "the exponent of v, for the adversary, where v is large"
    measured = {name: intervals.exponent(separations, sizes)} if sizes else {}
    return Findings(_worst_band(task, trials), [], measured, near=near)


def _needs(
    task: GaussianMixture, learner: Learner, count: int, start: Fraction, trials: Trials
) -> Estimate:
    experiment = Experiment(task, learner, task.v / 2)
    return sample_complexity(experiment, MIXTURE_ERROR, count, trials, round(start), 10_000).size


def _worst_needs(count: int, task: GaussianMixture, trials: Trials) -> Estimate:
    return _needs(task, ADVERSARY, count, 5 * task.d / (1 + task.v**2 / 4), trials)


def _mixture_needs(count: int, task: GaussianMixture, trials: Trials) -> list[Estimate]:
    of_the_mean = _needs(task, CLASS_MEAN, 8 * count, 2 * task.d / task.v**4, trials)
    return [_worst_needs(count, task, trials), of_the_mean]


def _generative_study(lab: Lab) -> Findings:
    # v changes while d stays, and then d while v stays, so that each exponent is its own.
    separations = lab.sized([3.0], [3, 3.5], [3, 3.5, 4, 4.5])
    d, narrower = lab.sized((200, []), (400, [200]), (1200, [300, 600]))
    tasks = [GaussianMixture(Fraction(v), d) for v in separations]
    tasks += [GaussianMixture(Fraction(3), each) for each in narrower]
    found = lab.trials.named("tests").each(_mixture_tests, tasks)
    near = {name: [*chain(*(each[name] for each in found))] for name in found[0]}
    sizes = lab.trials.each(partial(_mixture_needs, lab.sized(3, 4, 8)), tasks)
    by_v, by_d = sizes[: len(separations)], [sizes[0], *sizes[len(separations) :]]
    gaps = [worst.over(mean) for worst, mean in by_v]
    measured = {f"the adversary's m over the class mean's, at v = {separations[-1]}": gaps[-1]}
    for name, values, estimates in (
        ("v in that gap", separations, gaps),
        ("v, for the adversary, where v is small", separations, [worst for worst, _ in by_v]),
        (
            "v in kγ itself, at those v",
            separations,
            [Estimate(d / (1 + v**2 / 4)) for v in separations],
        ),
        ("d, for the adversary", [d, *narrower], [worst for worst, _ in by_d]),
    ):
        if len(values) > 1:
            measured[f"the exponent of {name}"] = intervals.exponent(
                values, [x.value for x in estimates]
            )
    series = {"mixture": _rows("v", separations, (ADVERSARY, CLASS_MEAN), by_v)}
    far = _far_apart(lab)
    tests, measured = [*near.pop(""), *far.tests], {**measured, **far.measurements}
    return Findings(tests, near[_AS_THE_MEAN], measured, series, {**near, **far.near})


generative_gap = StatisticalClaim(
    "generative-gap",
    title="so can a generative learner",
    says="On the Gaussian mixture the worst minimiser needs Θ̃(d/v²) examples, and the nearest"
    " class mean O(d/v⁴).",
    latex=r"m_{\mathrm{worst}} = \tilde{\Theta}(d/v^2), \quad m_{\mathrm{mean}} = O(d/v^4)",
    origin=in_paper("Section 7", "Example 2", 2138),
    rests_on=["lower-bound", "example-dimensions", "mixture-least-loss"],
    study=_generative_study,
    tested=f"for error 0.15, in the median, the worst minimiser found fails at {_WORST_FAILS}d/v²"
    f" examples and succeeds at {_WORST_SUCCEEDS}d/v², for v from 3 to 128; and where d > v⁴ the"
    " class mean succeeds at 4d/v⁴",
    twin=_AS_THE_MEAN,
    order_of_growth=True,
)
