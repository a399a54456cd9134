"""The trade that the paper is about: a wider margin has a smaller kγ, and a larger margin loss."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.distributions.tasks import Task
from margincheck.theory.errors import InvalidInput
from margincheck.theory.learning import learners, numeric
from margincheck.theory.learning.curves import Experiment, sample_complexity
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.problems import checked_margin
from margincheck.theory.learning.trials import Trials

_ROWS_FOR_THE_LOSS = 5000
_STEP, _MOST_MARGINS, _LEAST_MARGINS = 2.5, 12, 4
_COST = 60  # over n, and a few times the learner's, since here only the training loss counts
_NO_GAIN = 0.002  # of margin loss; after two such steps a narrower margin only costs examples
NOISE_OF_A_LOOK = 0.03  # two standard errors of a test error on 1,000 points
_ABOUT_AS_FEW = 1.1  # times the fewest examples: of those, the least margin loss is recommended


@dataclass(frozen=True)
class Margin:
    """One line of the trade between a margin's loss and the examples that it needs.

    Attributes
    ----------
    gamma : Fraction
        The margin.
    least_margin_loss : float
        The least that a few SVMs reach at it.
    k_gamma : int
        The adapted dimension, or the upper end of its bracket.
    size : Estimate
        The examples that a soft-margin SVM at it needs for the target, or infinity.

    Examples
    --------
    >>> Margin(Fraction(1, 2), 0.0, 3, Estimate(20)).size.value
    20
    """

    gamma: Fraction
    least_margin_loss: float
    k_gamma: int
    size: Estimate


def _signed_rows(task: Task, trials: Trials) -> Floats:
    count = int(min(_ROWS_FOR_THE_LOSS, task.largest_sample))
    points, labels, _ = task.draw(trials.named("loss").rng(), count, compact=True)
    return points * labels[:, None]


def margins_to_try(task: Task, trials: Trials) -> Iterator[Fraction]:
    """The margins from the rows' typical length down."""
    if not (length := typical_length(_signed_rows(task, trials))):
        raise InvalidInput("every row is 0, so there is no margin to choose")
    return (checked_margin(f"{length / _STEP**step:.2g}") for step in range(_MOST_MARGINS))


def margin_losses(task: Task, trials: Trials) -> Iterator[dict[Fraction, float]]:
    """Yields the losses so far after each narrower margin, until the loss stops falling."""
    rows, predictors = _signed_rows(task, trials), []
    margins: list[Fraction] = []
    for margin in margins_to_try(task, trials):
        trials.require_time()
        margins.append(margin)
        fitted = learners.soft_margin(rows / float(margin), _COST / len(rows))
        predictors.append(numeric.into_ball(fitted))
        losses = [min(float(np.mean(rows @ w <= float(x))) for w in predictors) for x in margins]
        # Of the margins that most rows miss, one is enough to show it.
        first = max(0, min(sum(x > 1 / 2 for x in losses) - 1, len(losses) - _LEAST_MARGINS))
        yield dict(zip(margins[first:], losses[first:], strict=True))
        if len(losses) >= _LEAST_MARGINS:
            is_flat = losses[-3] - losses[-1] < _NO_GAIN and losses[-1] < 1 / 2
            if is_flat or losses[-1] == 0:
                return


def least_error(
    experiments: Iterable[Experiment], size: int, enough: float, trials: Trials
) -> float:
    """A quick look: one trial for each experiment, until the error is `enough` or rises again."""
    least = math.inf
    for experiment in experiments:
        error = float(experiment.outcomes(size, 1, trials.named("look"))[0, 0])
        if error <= enough or error > least + NOISE_OF_A_LOOK:
            return min(least, error)
        least = min(least, error)
    return least


def typical_length(rows: Floats) -> float:
    largest = np.abs(rows).max() or 1
    return float(largest * np.sqrt(np.square(rows / largest).sum(axis=1).mean()))


def sizes_needed(
    at: Callable[[Fraction], Experiment],
    margins: Sequence[Fraction],
    target: float,
    count: int,
    trials: Trials,
    largest: int,
) -> Iterator[tuple[Estimate, float]]:
    """Each with the least error that was seen. All margins meet the same samples."""
    start = 16
    for gamma in margins:
        own = sample_complexity(at(gamma), target, count, trials.named("trade"), start, largest)
        yield own.size, min(point.error.value for point in own.curve)
        start = round(min(own.size.value, largest))


def recommended(trade: Sequence[Margin], least_errors: Sequence[float]) -> Margin:
    if (fewest := min(each.size.value for each in trade)) == math.inf:
        return trade[int(np.argmin(least_errors))]
    close = (each for each in trade if each.size.value <= _ABOUT_AS_FEW * fewest)
    return min(close, key=lambda each: each.least_margin_loss)
