"""The route through cvxpy, which follows the definitions on a few atoms and short samples.

A cone program finds a w for each pattern. Every ordered sample is then listed, in floats.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import cvxpy as cp
import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import SolverFailed
from margincheck.theory.solving import propose
from margincheck.theory.threads import cached_per_thread

ACCURACY = 1e-6  # a margin or an error this near its threshold is taken to be on it


class _LargestMargins:
    """For each way to ask that points be kept or erred on, the largest margin on the kept ones."""

    def __init__(self, count: int) -> None:
        asked = np.array([x for x in product(("kept", "erred", ""), repeat=count) if "kept" in x])
        self.kept, self.erred = asked == "kept", asked == "erred"
        self.points, self.margins = cp.Parameter((count, count)), cp.Variable(len(asked))
        predictors = cp.Variable((len(asked), count))
        values = predictors @ self.points.T
        constraints = [
            cp.norm(predictors, axis=1) <= 1,
            values[self.kept] >= self.margins[np.nonzero(self.kept)[0]],
        ]
        if self.erred.any():
            constraints.append(values[self.erred] <= 0)
        self.problem = cp.Problem(cp.Maximize(cp.sum(self.margins)), constraints)


_program = cached_per_thread(_LargestMargins)


class Minimisers:
    """The margin-error minimisers of a law. A sample is a sequence of places among its atoms."""

    def __init__(self, atoms: Floats, weights: Floats, gamma: float) -> None:
        self._atoms, self._weights, count = atoms, weights, len(atoms)
        program, in_span = _program(count), np.transpose(np.linalg.qr(atoms.T, mode="r"))
        program.points.value = np.pad(in_span, [(0, 0), (0, count - in_span.shape[1])])
        if not propose(program.problem):
            raise SolverFailed
        is_reached = program.margins.value > gamma + ACCURACY
        # The last row is that of w = 0.
        self._lost = np.vstack([~program.kept[is_reached], np.ones(count)])
        self._erred = np.vstack([program.erred[is_reached], np.ones(count)])

    @property
    def least_margin_loss(self) -> float:
        return float((self._lost @ self._weights).min())

    def worst_error(self, sample: Sequence[int]) -> float:
        return float((self._erred_by_minimisers(sample) @ self._weights).max())

    def chance_of_failing(self, size: int, epsilon: float) -> float:
        allowed = self.least_margin_loss + epsilon + ACCURACY
        return sum(p for sample, p in self._samples(size) if self.worst_error(sample) > allowed)

    def expected_test_error(self, size: int) -> float:
        # Each atom's point may be drawn with either label.
        likely = np.array(
            [
                [
                    weight * (np.array_equal(atom, seen) or np.array_equal(atom, -seen))
                    for atom, weight in zip(self._atoms, self._weights, strict=True)
                ]
                for seen in self._atoms
            ]
        )
        likely /= np.maximum(likely.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        samples, chances = zip(*self._samples(size), strict=True)
        tests = likely[np.array(samples)].mean(axis=1)
        errors = [(tests @ self._erred_by_minimisers(x).T).max(axis=1) @ chances for x in samples]
        return float(np.dot(errors, chances))

    def _erred_by_minimisers(self, sample: Sequence[int]) -> Floats:
        losses = self._lost[:, list(sample)].sum(axis=1)
        return np.asarray(self._erred[losses == losses.min()])

    def _samples(self, size: int) -> Iterator[tuple[tuple[int, ...], float]]:
        for sample in product(range(len(self._atoms)), repeat=size):
            yield sample, math.prod(self._weights[i] for i in sample)
