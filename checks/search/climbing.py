"""CMA-ES on a candidate's score, for what has no gradient, in the charts of its kinds."""

from collections.abc import Callable

import numpy as np

from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.scalars import Candidate, ScalarSolver
from margincheck.theory.arithmetic.rational import Floats

_POPULATION = 16  # one batch of evaluations for each generation of CMA-ES
_FULL_COVARIANCE_UP_TO = 48  # coordinates; past this its update costs more than the evaluations
_GENERATIONS, _PATIENCE = 250, 10  # a climb ends after so many, or so many without progress
_SURVIVES_ROUNDING = 1e-3  # a violation this large needs no further climbing
_MOST_COORDINATES = 120  # of a larger case, a random subspace is searched
_RUNAWAY = 1e6  # far past where coordinates are clipped; the climb ends, and another starts afresh


def score(candidate: Candidate) -> float:
    return candidate.score


class Evolution:
    """One local optimisation. `is_spent` says when it must end, whatever its progress."""

    def __init__(
        self,
        space: JointSpace,
        solver: ScalarSolver,
        start: Candidate,
        is_spent: Callable[[], bool],
    ) -> None:
        self._space, self._solver, self._start, self._is_spent = space, solver, start, is_spent
        self._dimension, self._batch = space.chart(start.sketch)
        if self._dimension > _MOST_COORDINATES:
            whole, shares = self._batch, space.rng.integers(_MOST_COORDINATES, size=self._dimension)
            signs = space.rng.choice([1, -1], self._dimension)
            self._dimension, self._batch = _MOST_COORDINATES, lambda z: whole(z[:, shares] * signs)

    def best(self) -> Candidate:
        """Returns the best candidate that it reaches."""
        space, formula = self._space, self._solver.formula
        can_zoom = self._dimension and self._solver.reals and not formula.is_costly
        if self._dimension + len(self._solver.reals) == 0:
            return self._start
        if (space.is_sole_array and not formula.is_costly) or (can_zoom and space.chance(1 / 3)):
            return self._evolved(solves_numbers=True)
        return self._evolved(solves_numbers=False)

    def _at(self, points: Floats) -> list[Candidate]:
        """The candidates at these points. The last coordinates of a point move the real numbers."""
        own, reals = np.split(points, [self._dimension], axis=1)
        steps = reals[:, : len(self._solver.reals)]
        return self._solver.refine(self._batch(own), self._start, 0, 0, steps)

    def _evolved(self, *, solves_numbers: bool) -> Candidate:
        """Runs CMA-ES (Hansen and Ostermeier, 2001) for as long as it makes progress."""
        from cmaes import CMA, SepCMA  # slow to import, and short searches never get here

        numbers = 0 if solves_numbers else len(self._solver.reals)
        dimension = max(2, self._dimension + numbers)
        optimiser = (CMA if dimension <= _FULL_COVARIANCE_UP_TO else SepCMA)(
            np.zeros(dimension),
            sigma=self._space.pick([0.5, 0.2, 0.05]),
            seed=int(self._space.rng.integers(2**31)),
            population_size=_POPULATION,
        )
        latest, best, radius, stalled = self._start, None, 0.5, 0
        for _ in range(_GENERATIONS):
            try:
                points = np.array([optimiser.ask() for _ in range(_POPULATION)])
            except np.linalg.LinAlgError:
                break
            if not np.abs(points).max() < _RUNAWAY:
                break
            if solves_numbers:
                batch = self._batch(points[:, : self._dimension])
                found = self._solver.refine(batch, latest, radius, 4)
            else:
                found = self._at(points)
            with np.errstate(all="ignore"):  # a collapsed covariance ends the next generation
                optimiser.tell([(z, -c.score) for z, c in zip(points, found, strict=True)])
            latest = max(found, key=score)
            radius = 3 * max(np.abs(c.reals - latest.reals).sum() for c in found) + 1e-6
            radius = min(radius, 1.0)
            # Progress is measured against the distance still to go.
            gained = best is None or latest.score > best.score + 0.01 * abs(best.score) + 1e-6
            stalled = 0 if gained else stalled + 1
            best = max(best or latest, latest, key=score)
            if stalled > _PATIENCE or best.score > _SURVIVES_ROUNDING or self._is_spent():
                break
        return best or self._start
