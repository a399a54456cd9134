"""Everything that is measured on one task: its loss, its shattering and its learners."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.theory.distributions.tasks import Task
from margincheck.theory.errors import InvalidInput
from margincheck.theory.learning import learners, thresholds
from margincheck.theory.learning.curves import (
    Complexity,
    Experiment,
    sample_complexity,
    whole_curve,
)
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.learners import Learner
from margincheck.theory.learning.thresholds import ShatteringChance
from margincheck.theory.learning.trials import Trials

_ROWS_FOR_THE_LOSS = 5000
_LEAST_THRESHOLD_TRIALS = 25
_SHATTERING_TRIALS = 40
_TEST_POINTS, _MOST_FOR_TRAINING = 1000, 0.8


@dataclass
class Assessment:
    """Filled in stage by stage, so that an interrupted one still has what was finished."""

    task: Task
    gamma: Fraction
    epsilon: float
    k_gamma: int
    largest: int
    chosen: Mapping[str, Learner]
    target_error: float | None = None  # in place of the least margin loss plus ε
    least_loss: float | None = None
    loss_is_exact: bool = False
    threshold: Estimate | None = None
    shattering: list[ShatteringChance] = field(default_factory=list)
    complexities: dict[str, Complexity] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.largest = largest_size(self.task, self.largest, self.chosen, self.target_error)

    @property
    def target(self) -> float:
        return self.target_error or (self.least_loss or 0) + self.epsilon

    @property
    def excess(self) -> float:
        """The ε that the target stands for."""
        return self.target - (self.least_loss or 0) if self.target_error else self.epsilon

    @property
    def lower_bound_applies(self) -> bool:
        return self.least_loss is not None and 0 < self.excess < 1 / 4 - self.least_loss

    def stages(self, count: int, trials: Trials) -> Iterator[str]:
        """Measures all of it, with `count` trials at each size, and tells of each stage."""
        if self.least_loss is None:
            self.measure_loss(trials)
        yield f"the least margin loss is {self.least_loss:.3g}"
        self.measure_shattering(count, trials)
        yield "shattering is measured"
        for name in self.chosen:
            self.measure_learner(name, count, trials)
            yield f"the {name} is measured"

    def measure_loss(self, trials: Trials) -> None:
        known = self.task.least_margin_loss(self.gamma)
        self.least_loss, self.loss_is_exact = known, known is not None
        if known is None:
            count = int(min(_ROWS_FOR_THE_LOSS, self.task.largest_sample))
            points, labels, _ = self.task.draw(trials.named("loss").rng(), count, compact=True)
            self.least_loss = learners.least_margin_loss_found(points * labels[:, None], self.gamma)

    def measure_shattering(self, count: int, trials: Trials) -> None:
        most = 2 * min(self.k_gamma + 4, self.largest)
        count = max(count, _LEAST_THRESHOLD_TRIALS)
        sizes = thresholds.lemma_sizes(self.task, self.gamma, count, trials, most)
        self.threshold = thresholds.eigenvalue_threshold(sizes)
        for size in sorted({max(1, self.k_gamma * quarters // 4) for quarters in range(1, 7)}):
            if size <= self.largest:
                found = thresholds.shattering_chance(
                    self.task, self.gamma, size, _SHATTERING_TRIALS, trials
                )
                self.shattering.append(found)
                if not found.probability.value:
                    return

    def measure_learner(self, name: str, count: int, trials: Trials) -> None:
        experiment = experiment_on(self.task, self.chosen[name], self.gamma, self.target_error)
        found = sample_complexity(
            experiment, self.target, count, trials, self.k_gamma, self.largest
        )
        self.complexities[name] = found
        self.complexities[name] = whole_curve(experiment, found, count, trials, self.largest)

    def draw(self, axes: Any) -> None:
        """Each learner's error against the sample size, with kγ and the target marked."""
        for name, complexity in self.complexities.items():
            sizes = [point.size for point in complexity.curve]
            value, lower, upper = np.array([astuple(point.error) for point in complexity.curve]).T
            axes.plot(sizes, value, ".-", label=name)
            axes.fill_between(sizes, lower, upper, alpha=0.2)
        axes.axhline(self.target, color="black", ls="--", label="the target")
        axes.axvline(self.k_gamma, color="grey", ls=":", label="kγ")
        axes.set(xlabel="examples", ylabel="test error", xscale="log")
        axes.legend(frameon=False, fontsize="small")


def experiment_on(
    task: Task, learner: Learner, gamma: Fraction, target_error: float | None
) -> Experiment:
    """A plain target may be small, and so needs many test points."""
    plain = Experiment(task, learner, gamma)
    return replace(plain, test_points=_TEST_POINTS) if target_error else plain


def largest_size(
    task: Task, asked: int, chosen: Mapping[str, Learner], target_error: float | None
) -> int:
    """An adversary's test sample is as large as its training sample."""
    needs_half = not target_error or any(each.sees_test_points for each in chosen.values())
    largest = int(min(asked, task.largest_sample * (1 / 2 if needs_half else _MOST_FOR_TRAINING)))
    if largest < 2:
        raise InvalidInput("at least 4 rows are needed, and a largest size of at least 2")
    return largest
