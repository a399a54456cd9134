"""How a measured sample size scales with kγ, and with its rivals d and tr Σ/γ², at γ = 1."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Literal, TypedDict

from margincheck.theory.distributions.laws import Law
from margincheck.theory.distributions.shapes import signal_task
from margincheck.theory.distributions.tasks import Separated
from margincheck.theory.learning import intervals
from margincheck.theory.learning.intervals import Estimate

GAMMA = Fraction(1)
_YARDSTICKS: dict[Literal["k", "d", "trace"], str] = {"k": "kγ", "d": "d", "trace": "tr Σ/γ²"}


class Row(TypedDict):
    """A design's yardsticks, and a size that was measured on it, with the ends of its interval."""

    shape: str
    law: str
    k: int
    d: int
    trace: float
    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Design:
    """A spectrum's shape, a law for its coordinates, and the kγ that it is built to have."""

    shape: str
    law: Law
    aim: int

    @cached_property
    def task(self) -> Separated:
        return signal_task(self.shape, self.law, self.aim)

    @cached_property
    def k(self) -> int:
        return self.task.distribution.k_gamma(GAMMA)

    def row(self, found: Estimate) -> Row:
        source = self.task.distribution
        return Row(
            shape=self.shape,
            law=self.law.name,
            k=self.k,
            d=source.dimension,
            trace=float(source.trimmed().trace()),
            value=found.value,
            lower=found.lower,
            upper=found.upper,
        )

    def __str__(self) -> str:
        return f"{self.shape} spectrum, {self.law.name} coordinates, kγ = {self.k}"


def designs(shapes: Iterable[str], laws: Iterable[Law], aims: Iterable[int]) -> list[Design]:
    return [Design(*parts) for parts in product(shapes, laws, aims)]


def extreme(pick: Callable[[Iterable[float]], float], estimates: Iterable[Estimate]) -> Estimate:
    """Takes the least or the greatest of some estimates, and of their intervals' ends."""
    ends = [(found.value, found.lower, found.upper) for found in estimates]
    return Estimate(*map(pick, zip(*ends, strict=True)))


def summary(name: str, rows: Sequence[Row]) -> dict[str, Estimate]:
    """The slope against kγ, and how much the ratio to each yardstick varies."""
    families: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        families.setdefault((row["shape"], row["law"]), []).append(row)
    slopes = [_slope(family) for family in families.values()]
    found = {
        f"log-log slope of {name} against kγ": _slope(rows),
        "the least slope of one family": min(slopes, key=lambda slope: slope.value),
        "the greatest slope of one family": max(slopes, key=lambda slope: slope.value),
    }
    for key, yardstick in _YARDSTICKS.items():
        ratios = [Estimate(r["value"], r["lower"], r["upper"]).scaled(1 / r[key]) for r in rows]
        low, high = extreme(min, ratios), extreme(max, ratios)
        if key == "k":
            found |= {f"the least {name} / kγ": low, f"the greatest {name} / kγ": high}
        found[f"{name} / {yardstick} varies by a factor of"] = high.over(low)
    return found


def _slope(rows: Sequence[Row]) -> Estimate:
    return intervals.exponent([row["k"] for row in rows], [row["value"] for row in rows])
