"""The fat-shattering dimension of a finite set: the size of its largest γ-shattered subset."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import LAPACK_FACTOR, UNIT
from margincheck.theory.data import inputs
from margincheck.theory.printing import Printed
from margincheck.theory.shattering import batches, bounds, numeric
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.search import Effort
from margincheck.theory.shattering.engine.solver import Solver
from margincheck.theory.shattering.margin import DEFAULT_SECONDS, Interrupted, effort_of

MAX_SUBSETS = 400_000
_CELLS_AT_ONCE = 1 << 20
_SHARE_OF_ONE_DECISION = 1 / 12


@dataclass(frozen=True, repr=False)
class FatDimension(Printed):
    """What `fat_shattering_dimension` found.

    Attributes
    ----------
    dimension : int or None
        None unless the bounds meet.
    lower, upper : int
        Certified bounds.
    subset : tuple of int
        The positions, from 0, of `lower` rows that are shattered.

    Examples
    --------
    >>> print(fat_shattering_dimension([[2, 0], [0, 2]], 1))
    fat-shattering dimension: 2 (shattered rows: 1, 2)
    """

    dimension: int | None
    lower: int
    upper: int
    subset: tuple[int, ...]

    def __str__(self) -> str:
        size = f"{self.lower} to {self.upper}" if self.dimension is None else self.dimension
        subset = ", ".join(str(position + 1) for position in self.subset) or "none"
        return f"fat-shattering dimension: {size} (shattered rows: {subset})"


def fat_shattering_dimension(
    points: Any,
    gamma: Any,
    *,
    input: str = "rows",
    seconds: float = DEFAULT_SECONDS,
    on_progress: Callable[[FatDimension], object] = lambda result: None,
) -> FatDimension:
    """The size of the largest γ-shattered subset of the points.

    Parameters
    ----------
    points : list, array or data frame
        The points as rows, or their Gram matrix. Each number counts at its exact value, a binary
        float too.
    gamma : number
        The margin.
    input : {"rows", "kernel"}
        What `points` holds.
    seconds : float
        After this the result is a bracket.
    on_progress : callable
        Is given the bracket so far, now and then.

    Returns
    -------
    FatDimension
        Exact while the subsets of one size number at most 400,000, as for 21 points.

    Examples
    --------
    >>> fat_shattering_dimension([[1, 1], [1, -1], [1, 0]], 1).subset
    (0, 1)
    """
    effort = replace(effort_of(seconds), between_steps=lambda: on_progress(finder.result()))
    finder = _Finder(Gram.of(points, input), inputs.margin_squared(gamma), effort)
    try:
        finder.grow_greedily()
        finder.exhaust()
    except KeyboardInterrupt:
        raise Interrupted(finder.result()) from None
    return finder.result()


class _Finder:
    def __init__(self, gram: Gram, gamma2: Exact, effort: Effort) -> None:
        self._gram, self._gamma2, self._effort = gram, gamma2, effort
        self._seconds = max(effort.deadline - time.monotonic(), 1e-9)
        scaled = inputs.nearest_float(algebraic.sqrt(gamma2 / gram.scale))
        self._gamma = min(max(scaled, 1e-140), 1e140)
        self._coordinates, self._doubt = _principal_coordinates(gram)
        if scaled < self._gamma:
            self._doubt += 2 * self._gamma
        self._subset: Sequence[int] = ()
        radii = np.sqrt(numeric.tail_radii2(self._coordinates)) + self._doubt
        with np.errstate(over="ignore"):
            # At k = 0 this is the norm bound, and it is never above the bounds of Theorem 4.2.
            sharp = bounds.sharp_bound(radii**2, self._gamma, np.arange(len(radii))).min()
        usable = scaled >= self._gamma
        self._upper = int(min(gram.dimension, sharp * (1 + 1e-12) if usable else math.inf))

    def result(self) -> FatDimension:
        size = len(self._subset)
        known = size if size == self._upper else None
        return FatDimension(known, size, self._upper, tuple(sorted(self._subset)))

    def grow_greedily(self) -> None:
        # Half of the time that is left, so that some remains to certify what is chosen.
        choosing = replace(self._effort, deadline=(self._effort.deadline + time.monotonic()) / 2)
        order: list[int] = []
        for chosen in islice(_greedy_order(self._coordinates, self._gamma), self._upper):
            order.append(chosen)
            if choosing.expired():
                break

        def fails(size: int) -> bool:
            if shattered := self._decide(order[:size]):
                self._subset = order[:size]
            return not shattered

        bisect_left(range(1, len(order) + 1), True, key=fails)

    def exhaust(self) -> None:
        """Subsets of a shattered set are shattered, so the first size with none ends it."""
        while (size := len(self._subset) + 1) <= self._upper:
            if math.comb(len(self._gram), size) > MAX_SUBSETS:
                return
            decided = True
            for subset in self._hopeful_subsets(size):
                if self._effort.expired():
                    return
                shattered = self._decide(subset) if subset else False
                decided &= shattered is not None
                if shattered:
                    self._subset = subset
                    break
            else:
                self._upper = size - 1 if decided else self._upper
                return

    def _hopeful_subsets(self, size: int) -> Iterator[list[int]]:
        """Those that floats do not rule out, and an empty one after each batch."""
        subsets = combinations(range(len(self._gram)), size)
        step = max(1, _CELLS_AT_ONCE // (size * self._coordinates.shape[1]))
        while batch := list(islice(subsets, step)):
            chosen = np.array(batch)
            sure, possible = batches.shattered_bounds(
                self._coordinates[chosen], self._gamma, self._doubt
            )
            yield from (*chosen[sure].tolist(), *chosen[possible & ~sure].tolist(), [])

    def _decide(self, subset: Sequence[int]) -> bool | None:
        if self._effort.expired() and len(subset) > 1:
            return None
        own = effort_of(self._seconds * _SHARE_OF_ONE_DECISION)
        effort = Effort(min(own.deadline, self._effort.deadline), own.threads)
        solver = Solver(self._gram.subset(subset), self._gamma2, effort)
        solver.solve()
        return solver.shattered


def _principal_coordinates(gram: Gram) -> tuple[Floats, float]:
    """The points along their principal axes, and how far that may move a margin or a radius."""
    if gram.is_kernel:
        values, vectors = np.linalg.eigh(gram.floats)
        error = LAPACK_FACTOR * (len(gram) + 1) * UNIT * values[-1] - min(values[0], 0)
        return (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1], math.sqrt(error)
    left, values, _ = np.linalg.svd(gram.floats, full_matrices=False)
    return left * values, 2 * float(numeric.rounding_error(gram.floats))


def _greedy_order(points: Floats, gamma: float) -> Iterator[int]:
    """Each next point raises tr G⁻¹ least, for as long as the trace condition allows."""
    residuals, inverse_trace = points.copy(), 0.0
    coefficients = np.zeros((len(points), 0))
    while True:
        lengths2 = np.einsum("ij,ij->i", residuals, residuals)
        gains = lengths2 / (1 + np.einsum("ij,ij->i", coefficients, coefficients))
        chosen = int(gains.argmax())
        if gains[chosen] < 1e-290 or (inverse_trace + 1 / gains[chosen]) * gamma**2 > 1.001:
            return
        yield chosen
        inverse_trace += 1 / gains[chosen]
        shares = residuals @ residuals[chosen] / lengths2[chosen]
        residuals -= np.outer(shares, residuals[chosen])
        residuals[chosen] = 0
        coefficients = np.c_[coefficients - np.outer(shares, coefficients[chosen]), shares]
