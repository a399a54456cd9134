"""Learning curves, and the sample complexity that one learner shows."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from margincheck.theory.distributions.tasks import Task
from margincheck.theory.learning import intervals, numeric
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.learners import Learner
from margincheck.theory.learning.trials import Trials

_LEAST_TEST_POINTS = 200
_STEP = math.sqrt(2)
_PILOT_TRIALS = 3
_BEYOND = 4  # times the sizes that the crossing needed, for a learner that is cheap
_MOST_STEPS_FOR_AN_END = 3


@dataclass(frozen=True)
class Experiment:
    task: Task
    learner: Learner
    gamma: Fraction
    test_points: int = _LEAST_TEST_POINTS

    def trial(self, size: int, rng: np.random.Generator) -> tuple[float, bool]:
        """The test error after training on `size` points, and whether w was a checked minimiser."""
        task, learner = self.task, self.learner
        extra = size if learner.sees_test_points else max(size, self.test_points)
        count = int(min(size + extra, task.largest_sample))
        if learner.sees_test_points:
            points, labels, likely = task.draw_for_adversary(rng, size, count - size)
        else:
            points, labels, likely = task.draw(rng, count, compact=learner.rotation_invariant)
        training, test = points[:size] * labels[:size, None], points[size:]
        fit = learner.fit(training, self.gamma, test * likely[size:, None])
        error = None if learner.sees_test_points else task.error(fit.predictor)
        if error is None:
            error = numeric.margin_loss(test, labels[size:], fit.predictor, 0.0)
        return error, fit.is_minimiser

    def outcomes(self, size: int, count: int, trials: Trials) -> np.ndarray:
        """A row for each trial: its error, and 1 if it was a minimiser's."""
        return trials.named(self.learner.name, size).repeat(partial(self.trial, size), count)


@dataclass(frozen=True)
class CurvePoint:
    size: int
    error: Estimate
    minimisers: float  # the share of trials whose output was checked to be one


@dataclass(frozen=True)
class Complexity:
    """Where the learner's expected error falls to the target; infinite if it was not seen to."""

    size: Estimate
    curve: tuple[CurvePoint, ...]


def sample_complexity(
    experiment: Experiment, target: float, count: int, trials: Trials, start: int, largest: int
) -> Complexity:
    """Walks a geometric grid of sizes until the error's interval lies on each side of the target.

    The ends are where the ends of those intervals cross it. It assumes that the error falls.
    """
    grid = sorted(
        {min(round(_STEP**i), largest) for i in range(math.ceil(math.log(largest, _STEP)) + 1)}
    )
    place = _piloted(experiment, target, trials.named("pilot"), grid, start)
    curve: dict[int, CurvePoint] = {}

    def error(index: int) -> Estimate:
        if index not in curve:
            curve[index] = _point(experiment, grid[index], count, trials)
        return curve[index].error

    while place + 1 < len(grid) and error(place).value > target:
        place += 1
    while error(place).value <= target and place and error(place - 1).value <= target:
        place -= 1
    for index in range(place - 1, max(place - 2 - _MOST_STEPS_FOR_AN_END, -1), -1):
        if error(index).lower > target:
            break
    for index in range(place, min(place + _MOST_STEPS_FOR_AN_END + 1, len(grid))):
        if error(index).upper <= target:
            break
    points = tuple(curve[index] for index in sorted(curve))
    sizes = [point.size for point in points]
    value, lower, upper = (
        _crossing(sizes, [getattr(point.error, end) for point in points], target)
        for end in ("value", "lower", "upper")
    )
    return Complexity(Estimate(value, min(lower, sizes[-1]), upper), points)


def whole_curve(
    experiment: Experiment, found: Complexity, count: int, trials: Trials, largest: int
) -> Complexity:
    """With a point at each doubling, from 2 examples to some way past the crossing."""
    measured = [point.size for point in found.curve]
    last = min(largest, measured[-1] * (1 if experiment.learner.sees_test_points else _BEYOND))
    wanted = {*(2**i for i in range(1, last.bit_length())), last}
    others = [
        _point(experiment, x, count, trials) for x in wanted if not measured[0] <= x <= measured[-1]
    ]
    return Complexity(
        found.size, tuple(sorted([*found.curve, *others], key=lambda point: point.size))
    )


def _point(experiment: Experiment, size: int, count: int, trials: Trials) -> CurvePoint:
    errors, minimisers = experiment.outcomes(size, count, trials).T
    return CurvePoint(size, intervals.mean(errors), float(minimisers.mean()))


def _piloted(
    experiment: Experiment, target: float, trials: Trials, grid: list[int], start: int
) -> int:
    """A place near the crossing, from a few trials at sizes that double or halve."""

    def above(index: int) -> bool:
        return bool(experiment.outcomes(grid[index], _PILOT_TRIALS, trials)[:, 0].mean() > target)

    place = min(int(np.searchsorted(grid, start)), len(grid) - 1)
    rising = above(place)
    step = 2 if rising else -2
    while 0 <= place + step < len(grid):
        place += step
        if above(place) != rising:
            return place - step // 2
    return place


def _crossing(sizes: list[int], errors: list[float], target: float) -> float:
    """After the last size with an error over the target, by interpolation in log size."""
    over = [i for i, error in enumerate(errors) if error > target]
    if not over:
        return 1.0
    if (last := over[-1]) + 1 == len(sizes):
        return math.inf
    share = (errors[last] - target) / (errors[last] - errors[last + 1])
    return max(sizes[last] * (sizes[last + 1] / sizes[last]) ** share, sizes[last] + 1)
