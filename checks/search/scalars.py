"""For given arrays, the scalars (γ, α, k, …) that come nearest to breaking a claim."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from margincheck.checks.language.floats import FloatFormula
from margincheck.checks.model.claim import Claim
from margincheck.checks.variables import Integer, Real, Variable
from margincheck.theory.arithmetic.rational import Floats

# An unmet premise costs far more than it can gain, which pushes scalars to where it is just met.
_PREMISE_WEIGHT = 10.0
_UNMET_PENALTY = 1e-3
# Scores above this may hide an exact tie; scores above PROMISING are more than rounding.
TIE_BAND = -2 * _UNMET_PENALTY
PROMISING = 1e-8
_UNDEFINED = -100.0
_LINE = np.array([0, *(sign * step / 6 for step in range(1, 7) for sign in (1, -1))])
_MAX_LANES = 24


@dataclass(frozen=True)
class Candidate:
    """A case in floats. It is a counterexample, as far as floats can tell, if `score` > 0."""

    score: float
    array: Floats
    reals: Floats  # on the scale of `from_free`
    integers: Floats


def from_free(kind: Real, free: Any) -> Any:
    """Maps the whole line onto a variable's range, logarithmically towards each end."""
    distance = np.exp(np.clip(free, -60, 60))
    if kind.low is None:
        return np.sinh(np.clip(free, -60, 60)) if kind.high is None else float(kind.high) - distance
    if kind.high is None:
        return float(kind.low) + distance
    return float(kind.low) + float(kind.high - kind.low) / (1 + 1 / distance)


class ScalarSolver:
    """A coarse grid and then zooms, for all arrays of a batch at once.

    Each assignment of the integers is a lane with its own reals. The best lane is refined.
    """

    def __init__(
        self, claim: Claim, variables: Mapping[str, Variable], rng: np.random.Generator
    ) -> None:
        self.formula = FloatFormula(claim)
        self.rng = rng
        self.reals = {n: kind for n, kind in variables.items() if isinstance(kind, Real)}
        self.integers = {n: kind for n, kind in variables.items() if isinstance(kind, Integer)}
        self.array_name, self.array_kind = next(iter(claim.over.arrays.items()))
        self.searched = 0

    def solve(self, arrays: Floats, log_ranges: Floats) -> list[Candidate]:
        """From scratch. `log_ranges` holds each array's least and greatest natural scale."""
        lanes = self._lanes(arrays.shape[1:])
        count = max(14, 160 // len(lanes)) if self.reals else 1
        shape = (len(arrays), len(lanes), count)
        grid = np.empty((*shape, len(self.reals)))
        low, high = log_ranges.T[:, :, None, None]
        for axis, kind in enumerate(self.reals.values()):
            strata = (self.rng.permutation(count) + self.rng.random(shape)) / count
            unbounded = kind.low is None or kind.high is None
            grid[..., axis] = low + (high - low) * strata if unbounded else 10 * strata - 5
            grid[:, :, 0, axis] = 0
            grid[:, :, 1::7, axis] = self.rng.normal(0, 5, grid[:, :, 1::7, axis].shape)
        state = _State(self, arrays, np.broadcast_to(lanes, (len(arrays), *lanes.shape)))
        state.try_points(grid)
        state.radius = np.broadcast_to(2 * (high - low)[..., 0] / count + 0.1, state.score.shape)
        state.zoom(2)
        state.keep_best_lane()
        state.zoom(4)
        return state.candidates()

    def refine(
        self, arrays: Floats, start: Candidate, radius: float, zooms: int
    ) -> list[Candidate]:
        """From the scalars of a nearby case, keeping its integers."""
        lanes = np.broadcast_to(start.integers, (len(arrays), 1, len(self.integers)))
        state = _State(self, arrays, lanes)
        state.try_points(np.broadcast_to(start.reals, (len(arrays), 1, 1, len(self.reals))))
        state.radius = np.full(state.score.shape, radius)
        state.zoom(zooms)
        return state.candidates()

    def _lanes(self, shape: tuple[int, ...]) -> Floats:
        sizes = dict(zip(self.array_kind.axes, shape, strict=True))
        ranges = [range(k.low, max(k.low, k.highest(sizes)) + 1) for k in self.integers.values()]
        if not ranges:
            return np.zeros((3 if len(self.reals) > 1 else 1, 0))
        if np.prod([float(len(r)) for r in ranges]) <= _MAX_LANES:
            return np.array(list(product(*ranges)), dtype=float)
        drawn = [[r[0], r[-1], *self.rng.integers(r[0], r[-1] + 1, 12)] for r in ranges]
        return np.array(drawn, dtype=float).T


class _State:
    """The best scalars so far, for each array (axis 0) and lane (axis 1)."""

    def __init__(self, solver: ScalarSolver, arrays: Floats, integers: Floats) -> None:
        solver.searched += len(arrays)
        self._solver = solver
        self._arrays = arrays
        self._integers = integers
        self._memo: dict[Any, Any] = {}
        self.score = self.radius = self.reals = np.empty(0)

    def try_points(self, points: Floats) -> np.ndarray:
        batch, lanes, count, _ = points.shape
        solver = self._solver
        values = {solver.array_name: self._arrays[:, None]}
        for axis, (name, kind) in enumerate(solver.reals.items()):
            values[name] = from_free(kind, points[..., axis]).reshape(batch, -1)
        for axis, name in enumerate(solver.integers):
            values[name] = np.repeat(self._integers[..., axis], count, axis=1)
        scores = _score(*solver.formula.slacks(values, self._memo))
        scores = np.broadcast_to(scores, (batch, lanes * count)).reshape(batch, lanes, count)
        best = scores.argmax(axis=2)
        self.score = scores.max(axis=2)
        self.reals = points[np.arange(batch)[:, None], np.arange(lanes), best]
        return best

    def zoom(self, times: int) -> None:
        dimension, rng = len(self._solver.reals), self._solver.rng
        for _ in range(times * min(dimension, 2)):
            if dimension == 1:
                offsets = _LINE[:, None]
            else:
                # Steps of mixed lengths follow the thin corners between two thresholds.
                shape = (32, dimension)
                offsets = rng.normal(size=shape) * 10 ** rng.uniform(-1.5, 0, shape)
                offsets[0] = 0
            best = self.try_points(self.reals[:, :, None] + self.radius[..., None, None] * offsets)
            # A best point at the edge means that the optimum may lie beyond it.
            at_edge = np.abs(offsets[best]).max(axis=-1) >= 1
            self.radius = self.radius * np.where(at_edge, 1, 1 / 6 if dimension == 1 else 0.45)

    def keep_best_lane(self) -> None:
        lane = np.arange(len(self.score))[:, None], self.score.argmax(axis=1)[:, None]
        self.score, self.radius = self.score[lane], self.radius[lane]
        self.reals, self._integers = self.reals[lane], self._integers[lane]

    def candidates(self) -> list[Candidate]:
        parts = self.score[:, 0].tolist(), self._arrays, self.reals[:, 0], self._integers[:, 0]
        return [Candidate(*fields) for fields in zip(*parts, strict=True)]


def _score(premises: Floats, conclusion: Floats) -> Floats:
    weighted = _PREMISE_WEIGHT * premises
    unmet = np.minimum(-conclusion, 0) + weighted - _UNMET_PENALTY
    return np.fmax(np.where(premises > 0, np.minimum(-conclusion, weighted), unmet), _UNDEFINED)
