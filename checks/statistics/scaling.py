"""How a measured sample size scales with kγ, and with its rivals d and tr Σ/γ², at γ = 1."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby, product
from typing import Any

from margincheck.theory.distributions.laws import Law
from margincheck.theory.distributions.shapes import signal_task
from margincheck.theory.distributions.tasks import Separated
from margincheck.theory.learning import intervals
from margincheck.theory.learning.intervals import Estimate

GAMMA = Fraction(1)
_YARDSTICKS = {"k": "kγ", "d": "d", "trace": "tr Σ/γ²"}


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

    def row(self, found: Estimate) -> dict[str, Any]:
        source = self.task.distribution
        sizes = {"k": self.k, "d": source.dimension, "trace": float(source.trimmed().trace())}
        return {"shape": self.shape, "law": self.law.name, **sizes, **asdict(found)}

    def __str__(self) -> str:
        return f"{self.shape} spectrum, {self.law.name} coordinates, kγ = {self.k}"


def designs(shapes: Iterable[str], laws: Iterable[Law], aims: Iterable[int]) -> list[Design]:
    return [Design(*parts) for parts in product(shapes, laws, aims)]


def extreme(pick: Any, estimates: Iterable[Estimate]) -> Estimate:
    """Takes the least or the greatest of some estimates, and of their intervals' ends."""
    ends = [(found.value, found.lower, found.upper) for found in estimates]
    return Estimate(*map(pick, zip(*ends, strict=True)))


def summary(name: str, rows: Sequence[dict[str, Any]]) -> dict[str, Estimate]:
    """The slope against kγ, and how much the ratio to each yardstick varies."""
    families = [list(group) for _, group in groupby(rows, lambda row: (row["shape"], row["law"]))]
    slopes = [_slope(family) for family in families]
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


def _slope(rows: Sequence[dict[str, Any]]) -> Estimate:
    return intervals.exponent([row["k"] for row in rows], [row["value"] for row in rows])
