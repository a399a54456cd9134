"""Everything that is measured on one task: its loss, its shattering and its learners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from margincheck.theory.distributions.tasks import Task
from margincheck.theory.errors import InvalidInput
from margincheck.theory.learning import learners, thresholds
from margincheck.theory.learning.curves import Complexity, Experiment, sample_complexity
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.thresholds import ShatteringChance
from margincheck.theory.learning.trials import Trials

_ROWS_FOR_THE_LOSS = 5000
_LEAST_THRESHOLD_TRIALS = 25
_SHATTERING_TRIALS = 40


@dataclass
class Assessment:
    """Filled in stage by stage, so that an interrupted one still has what was finished."""

    task: Task
    gamma: Fraction
    epsilon: float
    k_gamma: int
    largest: int
    least_loss: float | None = None
    loss_is_exact: bool = False
    threshold: Estimate | None = None
    shattering: list[ShatteringChance] = field(default_factory=list)
    complexities: dict[str, Complexity] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The test sample is as large as the training sample.
        self.largest = int(min(self.largest, self.task.largest_sample / 2))
        if self.largest < 2:
            raise InvalidInput("at least 4 rows are needed, and a largest size of at least 2")

    @property
    def lower_bound_applies(self) -> bool:
        return self.least_loss is not None and self.epsilon < 1 / 4 - self.least_loss

    def stages(self, names: Sequence[str], count: int, trials: Trials) -> Iterator[str]:
        """Measures all of it, with `count` trials at each size, and names each stage as it ends."""
        self.measure_loss(trials)
        yield "the least margin loss"
        self.measure_shattering(count, trials)
        yield "shattering"
        for name in names:
            self.measure_learner(name, count, trials)
            yield name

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
        assert self.least_loss is not None
        experiment = Experiment(self.task, learners.LEARNERS[name], self.gamma)
        target = self.least_loss + self.epsilon
        self.complexities[name] = sample_complexity(
            experiment, target, count, trials, self.k_gamma, self.largest
        )
