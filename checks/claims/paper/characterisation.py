"""The paper's headline: kγ, and neither d nor the norm, governs how many examples are needed.

Coordinate 1 is a fair sign times 2γ and the label is its sign, so ℓ*γ = 0; ε is 1/10.
"""

import math
from collections.abc import Mapping
from functools import partial
from itertools import chain

import numpy as np

from margincheck.checks.model.origin import derived, in_paper
from margincheck.checks.model.statistical import Findings, StatisticalClaim, Test
from margincheck.checks.statistics.hypotheses import chance_at_least, chance_at_most
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.statistics.scaling import GAMMA, Design, designs, summary
from margincheck.theory.distributions.laws import Gaussian, Law, Sign, Uniform
from margincheck.theory.distributions.shapes import SHAPES
from margincheck.theory.learning import thresholds
from margincheck.theory.learning.curves import Experiment, sample_complexity
from margincheck.theory.learning.learners import ADVERSARY
from margincheck.theory.learning.trials import Trials

EPSILON = 0.1
_LAWS: list[Law] = [Gaussian(), Sign(), Uniform()]
_TRIALS = 25


def _threshold_band(design: Design, sizes: np.ndarray, yardstick: float) -> list[Test]:
    low, high = math.ceil(yardstick / 3) - 1, math.floor(4 * yardstick / 3)
    return [
        chance_at_least(f"λmin ≥ mγ² at m = {low} for {design}", sizes > low, 1 / 2),
        chance_at_most(f"λmin ≥ mγ² at m = {high} for {design}", sizes > high, 1 / 2),
    ]


def _threshold_of(
    design: Design, trials: Trials
) -> tuple[list[Test], list[Test], Mapping[str, object]]:
    sizes = thresholds.lemma_sizes(design.task, GAMMA, _TRIALS, trials, 4 * design.k // 3 + 1)
    row = design.row(thresholds.eigenvalue_threshold(sizes))
    return (
        _threshold_band(design, sizes, design.k),
        _threshold_band(design, sizes, row["trace"]),
        row,
    )


def _chances(lab: Lab) -> list[dict[str, object]]:
    rows = []
    for design in designs(["flat", "spiked", "faint"], _LAWS[:1], lab.sized([], [16], [16, 48])):
        for size in range(design.k // 4, 3 * design.k // 2, design.k // 16):
            trials = lab.trials.named(design.shape, design.aim)
            found = thresholds.shattering_chance(
                design.task, GAMMA, size, lab.sized(0, 40, 200), trials
            )
            rows.append({**design.row(found.probability), "m": size})
    return rows


def _threshold_study(lab: Lab) -> Findings:
    aims = lab.sized([8, 32], [8, 32, 128], [8, 16, 32, 64, 128, 256, 512])
    chosen = designs(SHAPES, lab.sized(_LAWS[:1], _LAWS, _LAWS), aims)
    tests, twin, rows = zip(*lab.trials.each(_threshold_of, chosen), strict=True)
    series = {"thresholds": rows, "shattering": _chances(lab)}
    return Findings([*chain(*tests)], [*chain(*twin)], summary("mγ", rows), series)


threshold_follows_dimension = StatisticalClaim(
    "threshold-follows-dimension",
    says="The eigenvalue threshold mγ is proportional to kγ, whatever the spectrum and the law.",
    latex=r"m_\gamma = \Theta(k_\gamma)",
    origin=derived("the lower bound's measurable core"),
    rests_on=["finite-sample-eigenvalue", "rescaling-keeps-trace"],
    study=_threshold_study,
    tested="mγ lies from kγ/6 to 2kγ/3, a factor of 4, on six shapes of spectrum",
    twin="the same band about tr Σ/γ²",
    order_of_growth=True,
)


def _complexity_band(design: Design, yardstick: float, trials: Trials) -> list[Test]:
    def fails(size: int) -> tuple[str, np.ndarray]:
        outcomes = Experiment(design.task, ADVERSARY, GAMMA).outcomes(size, _TRIALS, trials)
        return f"error > ε at n = {size} for {design}", outcomes.prod(axis=1) > EPSILON

    return [
        chance_at_least(*fails(math.ceil(4 * yardstick)), 1 / 2),
        chance_at_most(*fails(math.ceil(16 * yardstick)), 1 / 2),
    ]


def _complexity_of(
    count: int, design: Design, trials: Trials
) -> tuple[list[Test], Mapping[str, object]]:
    experiment = Experiment(design.task, ADVERSARY, GAMMA)
    found = sample_complexity(experiment, EPSILON, count, trials, 8 * design.k, 200 * design.k)
    row = {**design.row(found.size), "minimisers": min(point.minimisers for point in found.curve)}
    return _complexity_band(design, design.k, trials.named("band")), row


def _complexity_study(lab: Lab) -> Findings:
    chosen = lab.sized(
        # Far apart, so that no constant and no square of kγ fits both.
        designs(["spiked"], _LAWS[:1], [3, 32]),
        designs(["spiked"], _LAWS[:1], [3])
        + designs(SHAPES, _LAWS[:1], [8, 32])
        + designs(["flat"], _LAWS[1:], [8, 32]),
        designs(SHAPES, _LAWS, [8, 16, 32, 64, 128]),
    )
    study = partial(_complexity_of, lab.sized(4, 8, 8))
    tests, rows = zip(*lab.trials.each(study, chosen), strict=True)
    # On a faint spectrum only the first eigenvalue is above γ².
    twin = _complexity_band(Design("faint", Gaussian(), 16), 1, lab.trials.named("twin"))
    return Findings([*chain(*tests)], twin, summary("m(adversary)", rows), {"complexities": rows})


tight_characterisation = StatisticalClaim(
    "tight-characterisation",
    title="Θ̃(kγ) examples, no more and no fewer",
    says="For independently sub-Gaussian distributions, sample complexity lies between Ω(kγ) and"
    " Õ(kγ/ε²).",
    latex=r"\Omega(k_\gamma) \leq m(\epsilon,\gamma,D) \leq \tilde{O}(k_\gamma/\epsilon^2)",
    origin=in_paper("the main result", "Equation 10", 2138),
    rests_on=["lower-bound", "upper-bound", "threshold-follows-dimension"],
    study=_complexity_study,
    tested="at ε = 1/10 the worst minimiser found needs from 4kγ to 16kγ examples, in the median;"
    " that is a lower estimate of the worst case",
    twin="the same band about the number of eigenvalues above γ²",
    order_of_growth=True,
)
