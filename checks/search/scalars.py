"""For given arrays, the scalars (γ, α, k, …) that come nearest to breaking a claim."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.known_laws import MAX_COUNT
from margincheck.checks.kinds import Array, Integer, Real, Variable
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.model.claim import Claim
from margincheck.checks.operations.arithmetic import ROUNDING
from margincheck.checks.search.float_claim import FloatValues, Memo
from margincheck.checks.search.joint_space import Batch, JointSpace, Sketch
from margincheck.theory.arithmetic.rational import Floats

# An unmet premise costs far more than it can gain, which pushes scalars to where it is just met.
_PREMISE_WEIGHT = 10.0
_UNMET_PENALTY = 1e-3
# Scores above this may hide an exact tie; scores above PROMISING are more than rounding.
TIE_BAND = -2 * _UNMET_PENALTY
PROMISING = 1e-8
_UNDEFINED = -100.0
_LINE = np.array([0, *(sign * step / 6 for step in range(1, 7) for sign in (1, -1))])
_MOST_CHOICES = 24
# A number of trials is on no array's scale. This is the chance that it takes any value up to its
# limit. Half as often the other numbers then spread widely too, with logarithms up to the second.
_ANY_COUNT, _BESIDE_A_COUNT = 0.7, 20
_WIDE = 1000  # an integer with more values than this is searched as a real is
# Where a formula is costly for each value of the numbers, the grid and the zooms are this small.
_FEW_CHOICES, _FEW_POINTS, _FEW_STEPS = 2, 4, 4
_AT_A_BOUND = 1e-6  # the slack of a premise that is met with a tie, so that it hides no violation
WORK_A_CASE = 15_000  # entries that take about as long as an ordinary case with all its zooms
_LEAST_BATCH = 8  # Python's overhead on one batch takes as long as this many cases


@dataclass(frozen=True)
class Candidate:
    """A case in floats. It is a counterexample, as far as floats can tell, if `score` > 0."""

    score: float
    sketch: Sketch
    reals: Floats  # on the scale of `from_free`
    integers: Floats


class Formula(Protocol):
    claim: Claim
    work: float
    is_costly: bool
    has_operations: bool
    tracks_errors: bool

    def slacks(self, values: FloatValues, memo: Memo) -> tuple[Floats, Floats]: ...


class ScalarSolver:
    """Fits the numbers to each sketch of a batch, on a coarse grid and then by zooming in.

    Each assignment of the integers is a choice with its own reals. The best choice is refined.
    """

    def __init__(
        self, formula: Formula, variables: Mapping[str, Variable], space: JointSpace
    ) -> None:
        self.formula, self.rng, self._space = formula, space.rng, space
        size_names = formula.claim.over.size_names
        self.reals: dict[str, Real | Integer] = {}
        self.integers: dict[str, Integer] = {}
        for name, kind in variables.items():
            if isinstance(kind, Array) or name in size_names:
                continue
            if isinstance(kind, Integer) and not _is_wide(kind):
                self.integers[name] = kind
            else:
                self.reals[name] = kind
        self._counts = [name for name in formula.claim.over.count_names if name in self.reals]
        self.searched = 0
        self.largest = 0  # the size, of all cases so far
        self.least_slack = 1.0  # of those that hold
        self.spent = 0.0  # the work in ordinary cases; a large case counts as many of those

    def solve(self, batch: Batch) -> list[Candidate]:
        """Finds the numbers for each sketch afresh, around the scales that matter to it."""
        choices = self.choices(batch.sizes)
        count = max(14, 160 // len(choices))
        if self.formula.is_costly:
            choices, count = self.rng.permutation(choices)[:_FEW_CHOICES], _FEW_POINTS
        shape = (batch.count, len(choices), count if self.reals else 1)
        grid = np.empty((*shape, len(self.reals)))
        low, high = self._space.log_ranges(batch).T[:, :, None, None]
        if self._counts and self._space.chance(_ANY_COUNT / 2):
            low, high = np.full_like(low, -_BESIDE_A_COUNT), np.full_like(high, _BESIDE_A_COUNT / 2)
        for axis, (name, kind) in enumerate(self.reals.items()):
            strata = (self.rng.permutation(count) + self.rng.random(shape)) / count
            unbounded = kind.low is None or kind.high is None
            grid[..., axis] = low + (high - low) * strata if unbounded else 10 * strata - 5
            if name in self._counts and self._space.chance(_ANY_COUNT):
                grid[..., axis] = math.log(MAX_COUNT) * strata
            if kind.low is kind.high is None:
                grid[..., axis] = np.arcsinh(np.exp(grid[..., axis])) * self.rng.choice(
                    [1, -1], shape
                )
            grid[:, :, 0, axis] *= self._space.chance(0.7)
            grid[:, :, 1::7, axis] = self.rng.normal(0, 5, grid[:, :, 1::7, axis].shape)
        if len(self.reals) > 1:
            # Numbers that are equal, or nearly, are where many inequalities turn.
            blur = self._space.pick([0, 0.01, 0.3]) * self.rng.normal(size=grid[:, :, 2::9].shape)
            grid[:, :, 2::9] = grid[:, :, 2::9, :1] + blur
        state = _State(self, batch, np.broadcast_to(choices, (batch.count, *choices.shape)))
        state.try_points(grid)
        state.radius = np.broadcast_to(2 * (high - low)[..., 0] / count + 0.1, state.score.shape)
        state.zoom(0 if self.formula.is_costly else 2)
        state.keep_best_choice()
        state.zoom(1 if self.formula.is_costly else 4)
        return state.candidates()

    def refine(
        self, batch: Batch, start: Candidate, radius: float, zooms: int, steps: Floats | float = 0
    ) -> list[Candidate]:
        """Improves on the numbers of a nearby case. Each sketch first adds its row of `steps`."""
        choices = np.broadcast_to(start.integers, (batch.count, 1, len(self.integers)))
        state = _State(self, batch, choices)
        reals = np.broadcast_to(start.reals + steps, (batch.count, len(self.reals)))
        state.try_points(reals[:, None, None])
        state.radius = np.full(state.score.shape, radius)
        state.zoom(zooms)
        return state.candidates()

    def scores(self, values: FloatValues, memo: Memo) -> Floats:
        premises, conclusion = self.formula.slacks(values, memo)
        if self.formula.tracks_errors:
            premises = np.where(premises == ROUNDING, _AT_A_BOUND, premises)
        holding = np.where((premises > 0) & (conclusion > 0), conclusion, 1)
        self.least_slack = min(self.least_slack, float(holding.min()))
        return _score(premises, conclusion)

    def scored(self, batch: Batch, reals: Floats, integers: Floats) -> list[Candidate]:
        """Scores each sketch with its own row of `reals`."""
        state = _State(self, batch, np.broadcast_to(integers, (batch.count, 1, len(integers))))
        state.try_points(reals[:, None, None])
        return state.candidates()

    def choices(self, sizes: Mapping[str, int]) -> Floats:
        """Rows of values for the integers that have few: all such rows, or else a sample."""
        ranges = [_values_of(kind, sizes) for kind in self.integers.values()]
        if not ranges:
            return np.zeros((3 if len(self.reals) > 1 else 1, 0))
        if np.prod([float(len(r)) for r in ranges]) <= _MOST_CHOICES:
            return np.array(list(product(*ranges)), dtype=float)
        drawn = [[r[0], r[-1], *self.rng.integers(r[0], r[-1] + 1, 12)] for r in ranges]
        return np.array(drawn, dtype=float).T


def _is_wide(kind: Integer) -> bool:
    if kind.low is None or kind.high is None:
        return True
    return isinstance(kind.high, int) and kind.high - kind.low > _WIDE


def _values_of(kind: Integer, sizes: Mapping[str, int]) -> range:
    low, high = kind.low, kind.highest(sizes)
    assert low is not None
    assert high is not None
    return range(low, max(low, high) + 1)


class _State:
    """The best numbers so far, for each sketch (axis 0) and choice of the integers (axis 1)."""

    def __init__(self, solver: ScalarSolver, batch: Batch, integers: Floats) -> None:
        solver.searched += batch.count
        self._solver = solver
        self._batch = batch
        self._integers = integers
        self._memo: Memo = {}
        self._work_before = solver.formula.work
        self.score = self.radius = self.reals = np.empty(0)
        self._is_flat = False  # whether the latest points of each choice all had one score

    def try_points(self, points: Floats) -> np.ndarray:
        batch, choices, count, _ = points.shape
        solver = self._solver
        sizes = {n: np.float64(self._batch.sizes[n]) for n in solver.formula.claim.over.size_names}
        values = sizes | {name: arrays[:, None] for name, arrays in self._batch.arrays.items()}
        for axis, (name, kind) in enumerate(solver.reals.items()):
            values[name] = from_free(kind, points[..., axis]).reshape(batch, -1)
        for axis, name in enumerate(solver.integers):
            values[name] = np.repeat(self._integers[..., axis], count, axis=1)
        try:
            scores = solver.scores(values, self._memo)
            solver.largest = max(solver.largest, self._batch.size)
        except TooMuchWork:
            scores = np.array(_UNDEFINED)
        scores = np.broadcast_to(scores, (batch, choices * count)).reshape(batch, choices, count)
        best = scores.argmax(axis=2)
        self.score = scores.max(axis=2)
        self._is_flat = bool((scores.min(axis=2) == self.score).all())
        self.reals = points[np.arange(batch)[:, None], np.arange(choices), best]
        return best

    def zoom(self, times: int) -> None:
        dimension, rng = len(self._solver.reals), self._solver.rng
        for _ in range(times * min(dimension, 2)):
            is_costly = self._solver.formula.is_costly
            if dimension == 1:
                offsets = (np.array([0, 0.5, -0.5]) if is_costly else _LINE)[:, None]
            else:
                # Steps of mixed lengths follow the thin corners between two thresholds.
                shape = (_FEW_STEPS if is_costly else 32, dimension)
                offsets = rng.normal(size=shape) * 10 ** rng.uniform(-1.5, 0, shape)
                offsets[0] = 0
            best = self.try_points(self.reals[:, :, None] + self.radius[..., None, None] * offsets)
            if self._is_flat:
                return  # as on an identity, where a closer look shows nothing more
            # A best point at the edge means that the optimum may lie beyond it.
            at_edge = np.abs(offsets[best]).max(axis=-1) >= 1
            narrowing = 1 / 6 if dimension == 1 and not is_costly else 0.45
            self.radius = self.radius * np.where(at_edge, 1, narrowing)

    def keep_best_choice(self) -> None:
        choice = np.arange(len(self.score))[:, None], self.score.argmax(axis=1)[:, None]
        self.score, self.radius = self.score[choice], self.radius[choice]
        self.reals, self._integers = self.reals[choice], self._integers[choice]

    def candidates(self) -> list[Candidate]:
        work = (self._solver.formula.work - self._work_before) / WORK_A_CASE
        self._solver.spent += max(self._batch.count, work, _LEAST_BATCH if work > 0 else 0)
        parts = self.score[:, 0].tolist(), self._batch, self.reals[:, 0], self._integers[:, 0]
        return [Candidate(*fields) for fields in zip(*parts, strict=True)]


def _score(premises: Floats, conclusion: Floats) -> Floats:
    weighted = _PREMISE_WEIGHT * premises
    unmet = np.minimum(-conclusion, 0) + weighted - _UNMET_PENALTY
    return np.fmax(np.where(premises > 0, np.minimum(-conclusion, weighted), unmet), _UNDEFINED)
