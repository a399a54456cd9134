"""Distributions by their names, and the sizes that describe a problem at a margin."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from margincheck.theory.data import inputs
from margincheck.theory.dimension.estimation.analysis import DimensionResult
from margincheck.theory.dimension.symbolic import norm_bound
from margincheck.theory.distributions import laws, shapes
from margincheck.theory.distributions.points import Distribution
from margincheck.theory.distributions.tasks import GaussianMixture, Separated
from margincheck.theory.errors import LimitExceeded

MAX_CELLS = 50_000_000
MAX_DIMENSION = 10_000
MAX_K = 1024
LAWS = {
    "gaussian": laws.Gaussian(),
    "sign": laws.Sign(),
    "uniform": laws.Uniform(),
    "bernoulli": laws.Bernoulli(Fraction(1, 5)),
    "heavy-tailed": laws.HeavyTailed(),
}
# Each named distribution, and the options that it takes.
OPTIONS = {
    **{shape: {"k", "law", "noise"} for shape in shapes.SHAPES},
    "signs": {"dimension", "noise"},
    "mixture": {"dimension", "separation"},
}


def sizes_of(found: DimensionResult, columns: int) -> dict[str, Any]:
    names = "k_gamma", "k_lower", "k_upper", "norm_bound"
    return {**{name: getattr(found, name) for name in names}, "d": columns}


def named(
    name: str,
    *,
    dimension: int = 100,
    k: int = 16,
    law: str = "gaussian",
    separation: Any = 4,
    noise: Any = 0,
) -> tuple[Separated | GaussianMixture, Fraction]:
    """The task, and its usual margin."""
    if dimension > MAX_DIMENSION or not 2 <= k <= MAX_K:
        raise LimitExceeded(f"the dimension is limited to {MAX_DIMENSION:,}, and k to 2 to {MAX_K}")
    task: Separated | GaussianMixture
    if name == "mixture":
        task = GaussianMixture(inputs.rational_number(separation, "the separation"), dimension)
        usual = task.v / 2
    else:
        is_signs = name == "signs"
        task = shapes.sign_task(dimension) if is_signs else shapes.signal_task(name, LAWS[law], k)
        task = replace(task, noise=inputs.rational_number(noise, "the noise"))
        usual = Fraction(1, 2 if is_signs else 1)
    return task, usual


def sizes_of_source(source: Distribution, margins: Sequence[Fraction]) -> list[Mapping[str, Any]]:
    return [
        dict.fromkeys(("k_gamma", "k_lower", "k_upper"), source.k_gamma(gamma))
        | {"norm_bound": norm_bound(source.trace(), gamma**2), "d": source.dimension}
        for gamma in margins
    ]


def checked_margin(gamma: Any) -> Fraction:
    if not 1e-100 < inputs.nearest_float(inputs.margin_squared(gamma)) < 1e100:
        raise LimitExceeded("gamma is limited to between 1e-50 and 1e50; rescale the data")
    return inputs.rational_number(gamma)
