"""How many labelled examples a problem needs."""

import math
import numbers
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.data.kernels import Kernel, KernelMatrix
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.data.rows import Rows, rows_of
from margincheck.theory.dimension.estimation.analysis import adapted_dimension
from margincheck.theory.distributions.tasks import DataSet, Task
from margincheck.theory.errors import InvalidInput, Undecided
from margincheck.theory.learning import problems, trade
from margincheck.theory.learning.assessment import Assessment, experiment_on, largest_size
from margincheck.theory.learning.intervals import Estimate
from margincheck.theory.learning.learners import LEARNERS, SOFT_SVM, Learner
from margincheck.theory.learning.trade import Margin
from margincheck.theory.learning.trials import Trials
from margincheck.theory.printing import Printed

AUTO = "auto"
_TRIALS, _TRIALS_FOR_A_TARGET = 12, 40


def is_auto(gamma: Any) -> bool:
    return isinstance(gamma, str) and gamma == AUTO


@dataclass(frozen=True)
class Subject:
    """A task, with its kγ, norm bound and d at any margins."""

    task: Task
    sizes_at: Callable[[Sequence[Fraction]], list[Mapping[str, Any]]]
    kernel: KernelMatrix | None = None
    bias: float = 0.0  # the constant feature's value

    @classmethod
    def of_rows(
        cls,
        rows: Rows,
        labels: Floats,
        steps: Preparation,
        kernel: Kernel | None,
        seed: int,
        gamma: Any,
        *,
        bias: bool,
    ) -> "Subject":
        """The rows are read only here. A margin that is given is settled on their very digits."""
        given = [] if is_auto(gamma) else [problems.checked_margin(gamma)]
        matrix = KernelMatrix.of(rows, steps, kernel, seed) if kernel else None
        if matrix:
            points, labels = matrix.features(), labels[matrix.chosen]
        else:
            prepared = Prepared(rows, steps).rows
            points = prepared.gathered(problems.MAX_CELLS // rows.columns, "a sample complexity")
            points = points * float(prepared.scale)
        # As long as a typical row, so that an offset costs no more than a direction does.
        constant = (trade.typical_length(points) or 1.0) * bias
        if bias:
            points = np.c_[points, np.full(len(points), constant)]
        if matrix or bias or not given:
            rows, steps = rows_of(points, "the features"), Preparation()

        def sizes_at(margins: Sequence[Fraction]) -> list[Mapping[str, Any]]:
            found = adapted_dimension(rows, margins, with_range=False, **vars(steps)).results
            return [problems.sizes_of(each, rows.columns) for each in found]

        known = sizes_at(given) if given else []
        return cls(DataSet(points, labels), lambda x: known or sizes_at(x), matrix, constant)

    @property
    def commonest_error(self) -> float | None:
        """Of always answering with the commonest class."""
        if not isinstance(self.task, DataSet):
            return None
        return float(min(np.mean(self.task.labels > 0), np.mean(self.task.labels < 0)))


@dataclass
class Advisor:
    """`stages` fills it in, so that an interrupted one still has what was finished."""

    subject: Subject
    gamma: Any
    epsilon: float
    target_error: float | None = None
    names: Sequence[str] | None = None
    count: int | None = None
    largest: int = 2000
    trade: list[Margin] = field(default_factory=list)
    losses: Mapping[Fraction, float] = field(default_factory=dict)
    least_error: float = 0.0
    sizes: Mapping[str, Any] = field(default_factory=dict)
    found: Assessment | None = None

    def __post_init__(self) -> None:
        for name, value in (("epsilon", self.epsilon), ("the target error", self.target_error)):
            if value is not None and not 0 < value < 1:
                raise InvalidInput(f"{name} is {value}; it must lie between 0 and 1")
        if self.count is not None and not (
            isinstance(self.count, numbers.Integral) and self.count >= 2
        ):
            raise InvalidInput(f"the trials at each size are {self.count!r}; at least 2 are needed")
        if unknown := [name for name in self.names or () if name not in LEARNERS]:
            raise InvalidInput(
                f"there is no learner {unknown[0]!r}; choose from {', '.join(LEARNERS)}"
            )
        if not self._chooses_margin:
            self._assess(problems.checked_margin(self.gamma), self.target_error)

    @property
    def learners(self) -> dict[str, Learner]:
        """Advice is about an SVM as people train it, whose C the margin sets."""
        if not (self._chooses_margin or self.target_error):
            return {name: LEARNERS[name] for name in self.names or ("adversary", "svm")}
        return {name: {**LEARNERS, "svm": SOFT_SVM}[name] for name in self.names or ["svm"]}

    @property
    def _chooses_margin(self) -> bool:
        return is_auto(self.gamma)

    def stages(self, trials: Trials) -> Iterator[str]:
        """Does the work, and yields a line about each step as it ends."""
        if isinstance(self.subject.task, DataSet) and (self._chooses_margin or self.target_error):
            yield self._look_ahead(trials)
        if self._chooses_margin:
            yield from self._choose_margin(trials)
        assert self.found is not None
        usual = _TRIALS_FOR_A_TARGET if self.found.target_error else _TRIALS
        yield from self.found.stages(self.count or usual, trials)

    @property
    def out_of_reach(self) -> str:
        """A warning, as soon as the first look shows that the target is under the least error."""
        target = self.found.target if self.found else self.target_error
        if target is None or self.least_error <= target + trade.NOISE_OF_A_LOOK:
            return ""
        return (
            f"the target error {target:.3g} looks out of reach: the least error of an SVM on the"
            f" largest sample is about {self.least_error:.2g}"
        )

    def warnings(self, bias: str, target_error: str) -> list[str]:
        """They name the two options as the caller's user spells them."""
        found, commonest = self.found, self.subject.commonest_error
        if found is None or found.least_loss is None:
            return []
        notes = []
        if commonest is not None and found.target >= commonest:
            remedy = f"give a lower {target_error}" + f", or {bias} if the rows need an offset" * (
                not self.subject.bias
            )
            notes.append(
                f"the target error {found.target:.3g} is no better than always answering with the"
                f" commonest class, which gives {commonest:.3g}; {remedy}"
            )
        for name, each in found.complexities.items():
            if each.size.value == math.inf:
                least = min(point.error.value for point in each.curve)
                notes.append(
                    f"no size up to {found.largest} reaches the error {found.target:.3g} with the"
                    f" {name}; the least was {least:.3g}"
                )
        return notes

    def _assess(self, gamma: Fraction, target: float | None, loss: float | None = None) -> None:
        (self.sizes,) = self.subject.sizes_at([gamma])
        task, k = self.subject.task, self.sizes["k_upper"]
        self.found = Assessment(
            task, gamma, self.epsilon, k, self.largest, self.learners, target, loss
        )

    def _look_ahead(self, trials: Trials) -> str:
        task, target = self.subject.task, self.target_error or self.epsilon
        margins = [self.found.gamma] if self.found else trade.margins_to_try(task, trials)
        largest = largest_size(task, self.largest, self.learners, target)
        experiments = (experiment_on(task, SOFT_SVM, each, target) for each in margins)
        self.least_error = trade.least_error(experiments, largest, target, trials)
        return f"an SVM on {largest} examples has an error of about {self.least_error:.2g}"

    def _choose_margin(self, trials: Trials) -> Iterator[str]:
        task = self.subject.task
        for losses in trade.margin_losses(task, trials):
            self.losses, (gamma, loss) = losses, [*losses.items()][-1]
            yield f"the least margin loss at γ = {float(gamma):.3g} is {loss:.3g}"
        target = self.target_error = self.target_error or min(losses.values()) + self.epsilon
        yield f"the target error is {target:.3g}"
        at = partial(experiment_on, task, SOFT_SVM, target_error=target)
        largest = largest_size(task, self.largest, self.learners, target)
        count, errors = min(self.count or _TRIALS, _TRIALS), []
        needs = trade.sizes_needed(at, list(losses), target, count, trials, largest)
        lines = zip(losses.items(), self.subject.sizes_at(list(losses)), needs, strict=True)
        for (gamma, loss), sizes, (size, error) in lines:
            self.trade.append(Margin(gamma, loss, sizes["k_upper"], size))
            errors.append(error)
            needed = f"{size.value:.0f}" if size.value < math.inf else f"over {largest}"
            yield f"γ = {float(gamma):.3g} needs {needed} examples"
        best = trade.recommended(self.trade, errors)
        self._assess(best.gamma, target, best.least_margin_loss)


@dataclass(frozen=True, repr=False)
class SampleComplexity(Printed):
    """What `sample_complexity` found. `plot()` draws the learning curves.

    Attributes
    ----------
    size : Estimate
        The examples that the first learner needs, with a 95% interval, or infinity.
    target_error : float
        The test error that it reaches there.
    gamma : Fraction
        The margin, as given or as recommended.
    k_gamma : int
        The adapted dimension there, or the upper end of its bracket.
    least_margin_loss : float
        The least that was found there.
    trade : tuple of Margin
        Each margin that was tried, if one was to be chosen.
    warnings : tuple of str
        Such as that the commonest class already meets the target.
    learners : dict
        For each name, its `size` and its `curve` of points with a `size` and an `error`.
    kernel : dict or None
        Its parameters, with `rows_used` and `rows_in_all`.
    assessment : object
        What `plot` draws.

    Examples
    --------
    >>> found = sample_complexity([[1], [-1]] * 9, [1, 0] * 9, target_error=0.1)
    >>> found.plot().get_ylabel()
    'test error'
    """

    size: Estimate
    target_error: float
    gamma: Fraction
    k_gamma: int
    least_margin_loss: float
    trade: tuple[Margin, ...] = field(repr=False)
    warnings: tuple[str, ...] = field(repr=False)
    learners: Mapping[str, Any] = field(repr=False)
    kernel: Mapping[str, Any] | None = field(repr=False)
    assessment: Assessment = field(repr=False, compare=False)

    def __str__(self) -> str:
        at = f"at γ = {inputs.readable(self.gamma)}: kγ = {self.k_gamma}"
        needs = (
            f"{name}: {each.size.value:.0f} examples"
            for name, each in self.learners.items()
            if each.size.value < math.inf
        )
        loss = f"least margin loss {self.least_margin_loss:.3g}"
        first = f"{at}, {loss}, target error {self.target_error:.3g}"
        return "\n".join([first, *needs, *(f"warning: {each}" for each in self.warnings)])

    def plot(self, axes: Any = None) -> Any:
        """Draws on these Matplotlib axes, or on new ones, and returns them."""
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots()[1]
        self.assessment.draw(axes)
        return axes


def sample_complexity(
    data: Any,
    labels: Any,
    gamma: Any = AUTO,
    *,
    target_error: float | None = None,
    epsilon: float = 0.1,
    positive: Any = None,
    bias: bool = False,
    kernel: str | None = None,
    kernel_scale: float | None = None,
    degree: int = 3,
    center: bool = False,
    standardize: bool = False,
    normalize: bool = False,
    learners: Sequence[str] | None = None,
    trials: int | None = None,
    max_size: int = 2000,
    seed: int = 0,
    seconds: float | None = None,
) -> SampleComplexity:
    """How many labelled rows a linear classifier needs, measured on samples of your own.

    Parameters
    ----------
    data : list, array, sparse matrix or data frame
        The rows.
    labels : sequence
        A class for each row.
    gamma : number or "auto"
        The margin. By default the one that needs the fewest examples is chosen from a grid.
    target_error : float, optional
        The test error to reach. By default it is the least margin loss plus `epsilon`.
    epsilon : float
        The excess error, if there is no `target_error`.
    positive : optional
        The class to set against the rest, if there are more than two.
    bias : bool
        Whether to add a constant feature, as long as a typical row.
    kernel : {"rbf", "poly"}, optional
        Work in its feature space, on at most 2,000 rows that the seed picks.
    kernel_scale, degree : float, int
        scikit-learn's `gamma` and `degree`, with the defaults of its SVC.
    center, standardize, normalize : bool
        In this order: columns lose their means, columns get variance 1, and rows get length 1.
    learners : sequence of str, optional
        Of "svm", "adversary", "construction", "l1" and "mean".
    trials, max_size : int
        Samples of each size, and the largest size.
    seconds : float, optional
        A time limit, which is read between two fits. Past it `Undecided` is raised, and its
        message gives what was finished.
    seed : int
        It determines the run.

    Returns
    -------
    SampleComplexity
        The examples needed, the margin, and the learning curves.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> found = sample_complexity(*load_wine(return_X_y=True), positive=0, target_error=0.05,
    ...                           standardize=True, bias=True)
    >>> 10 < found.size.value < 40
    True
    """
    if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds > 0):
        raise InvalidInput(f"seconds is {seconds!r}; it must be a positive number")
    deadline, rows = time.time() + (seconds or math.inf), rows_of(data, "the data")
    chosen = None if kernel is None else Kernel(kernel, kernel_scale, degree)
    steps, signs = Preparation(center, standardize, normalize), _signs(labels, positive, rows.count)
    subject = Subject.of_rows(rows, signs, steps, chosen, seed, gamma, bias=bias)
    names = [learners] if isinstance(learners, str) else learners
    advisor = Advisor(subject, gamma, epsilon, target_error, names, trials, max_size)
    finished: list[str] = []
    try:
        finished.extend(advisor.stages(Trials(seed, deadline=deadline)))
    except Undecided as error:
        lines = filter(None, [str(error), *finished, advisor.out_of_reach])
        raise Undecided("; ".join(lines)) from None
    found = advisor.found
    assert found is not None
    return SampleComplexity(
        next(iter(found.complexities.values())).size,
        found.target,
        found.gamma,
        found.k_gamma,
        found.least_loss or 0.0,
        tuple(advisor.trade),
        tuple(advisor.warnings("bias=True", "target_error")),
        found.complexities,
        subject.kernel.as_json() if subject.kernel else None,
        found,
    )


def _signs(labels: Any, positive: Any, count: int | None) -> Floats:
    values = inputs.entries(labels, 1, "the labels").tolist()
    if len(values) != count:
        raise InvalidInput(f"there are {count} rows and {len(values)} labels")
    if missing := [
        i for i, x in enumerate(values, 1) if x is None or str(x) in ("nan", "<NA>", "NaT")
    ]:
        raise InvalidInput(f"row {missing[0]} has no label")
    classes = sorted(set(values), key=str)
    shown = ", ".join(map(repr, classes[:6])) + ", …" * (len(classes) > 6)
    if len(classes) == 1 or (positive is None and len(classes) > 2):
        raise InvalidInput(f"the classes are {shown}; give two, or name one as `positive`")
    if positive is not None and positive not in classes:
        raise InvalidInput(f"no row has the label {positive!r}; the classes are {shown}")
    chosen = classes[-1] if positive is None else positive
    return np.array([1.0 if value == chosen else -1.0 for value in values])
