"""A learning problem at a margin: labelled rows, or a distribution by its name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.data.rows import Rows
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.dimension.symbolic import norm_bound
from margincheck.theory.distributions import laws, shapes
from margincheck.theory.distributions.tasks import DataSet, GaussianMixture, Separated, Task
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


@dataclass(frozen=True)
class Problem:
    """`sizes` has kγ with its bracket, the norm bound and d."""

    task: Task
    gamma: Fraction
    sizes: Mapping[str, Any]


def of_rows(rows: Rows, labels: Floats, gamma: Any, steps: Preparation) -> Problem:
    gamma, prepared = _margin(gamma), Prepared(rows, steps).rows
    points = prepared.gathered(MAX_CELLS // rows.columns, "a sample complexity")
    (found,) = adapted_dimension(rows, gamma, with_range=False, **vars(steps)).results
    sizes = {name: getattr(found, name) for name in ("k_gamma", "k_lower", "k_upper", "norm_bound")}
    task = DataSet(points * float(prepared.scale), labels)
    return Problem(task, gamma, {**sizes, "d": rows.columns})


def named(
    name: str,
    gamma: Any = None,
    *,
    dimension: int = 100,
    k: int = 16,
    law: str = "gaussian",
    separation: Any = 4,
    noise: Any = 0,
) -> Problem:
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
    gamma, source = usual if gamma is None else _margin(gamma), task.distribution
    sizes = dict.fromkeys(("k_gamma", "k_lower", "k_upper"), source.k_gamma(gamma))
    sizes |= {"norm_bound": norm_bound(source.trace(), gamma**2), "d": source.dimension}
    return Problem(task, gamma, sizes)


def _margin(gamma: Any) -> Fraction:
    if not 1e-100 < inputs.nearest_float(inputs.margin_squared(gamma)) < 1e100:
        raise LimitExceeded("gamma is limited to between 1e-50 and 1e50; rescale the data")
    return inputs.rational_number(gamma)
