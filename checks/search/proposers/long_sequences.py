"""Recurrences that run far past the optimiser's sizes, up to their limit of steps.

One run gives every term, and costs little more for many values of the numbers than for one.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.recurrences import MAX_STEPS
from margincheck.checks.formula.tree import Recurrence, distinct_parts, has, shape_of, variables_in
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.joint_space import Sketch
from margincheck.checks.search.profiles import CI
from margincheck.checks.search.scalars import PROMISING, WORK_A_CASE, Candidate
from margincheck.checks.search.trend import nearest
from margincheck.theory.arithmetic.rational import Floats

_SHORTEST, _LONGER = 32, 4  # each run is so many times as long as the last
_ROWS, _ROUNDS = 64, 3  # values of the numbers in one run, and runs at each length
_PLACES = 48  # at which one run is read
_COSTLIEST_RUN = 4000  # ordinary cases; the runs grow no longer after one that costs more


class LongSequences:
    """The first turn goes up to the limit. Later ones try other numbers there, as effort allows."""

    def __init__(self, hunter: Hunter, budget: Budget) -> None:
        self._hunter, self._budget, self._solver = hunter, budget, hunter.solver
        formulas = hunter.tally.claim.formulas
        lengths = variables_in(*(x for part in distinct_parts(*formulas) for x in shape_of(part)))
        self._names = [name for name in hunter.rounder.space.size_names if name not in lengths]
        self.applies = bool(self._names) and any(has(each, Recurrence) for each in formulas)
        has_a_last_size = hunter.schedule.is_complete and hunter.schedule.limit
        if hunter.is_timed or hunter.tally.claim.chances or has_a_last_size:
            self.applies = False
        self._limit = min(budget.max_size or MAX_STEPS, MAX_STEPS)
        self._length, self._credit = 0, 0.0
        self._best: Candidate | None = None

    def propose(self, effort: float) -> Iterator[None]:
        if not self.applies:
            return
        spent = self._solver.spent
        if not self._length:
            yield from self._lengthen()
        elif self._solver.reals:
            self._credit += effort
            while self._credit > 0 and self._best:
                self._credit -= self._run(self._best)
                yield
        self._solver.spent = spent

    def _lengthen(self) -> Iterator[None]:
        hunter = self._hunter
        known = [each for each in hunter.best_candidates() if each.sketch.is_small]
        largest = max((self._place(each) for each in known), default=0)
        known = [each for each in known if 2 * self._place(each) >= largest]
        self._best = nearest(known) or next(iter(known), None) or self._any_start()
        self._length = max(hunter.schedule.limit // _LONGER, _SHORTEST)
        while self._length < self._limit:
            self._length = min(_LONGER * self._length, self._limit)
            if 2 * self._length > self._limit:
                self._length = self._limit
            for _ in range(_ROUNDS if self._solver.reals else 1):
                cost = self._run(self._best)
                yield
            if cost > _COSTLIEST_RUN:
                break
        if self._best.score > -1 and self._budget.searched > CI.budget.searched:
            hunter.examiner.check_once(self._best)

    def _any_start(self) -> Candidate:
        space, solver = self._hunter.rounder.space, self._solver
        sketch = space.sample(dict.fromkeys(space.axes, 2))
        return Candidate(
            -np.inf, sketch, np.zeros(len(solver.reals)), solver.choices(sketch.sizes)[0]
        )

    def _run(self, start: Candidate) -> float:
        """Tries numbers near those of the start, and others. Returns the work that it took."""
        rng, formula = self._solver.rng, self._solver.formula
        rows, before = _ROWS if self._solver.reals else 1, formula.work
        spreads = 10 ** rng.uniform(-2.5, 0.7, (rows, 1)) * (np.arange(rows) > 0)[:, None]
        reals = start.reals + spreads * rng.normal(size=(rows, len(start.reals)))
        reals[3::4] = 3 * rng.normal(size=reals[3::4].shape)
        # A statement may read a term or two past its last place, and a parity may matter.
        drawn = rng.integers(self._length // _LONGER, self._length, _PLACES)
        places = np.unique(np.maximum([*drawn, *(self._length - np.arange(4))], 1))
        places, scores = self._scores(start, reals, places)
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        if scores[row, column] > PROMISING:
            column = np.argmax(scores[row] > PROMISING)  # the first is the quickest to confirm
        best = self._at(replace(start, reals=reals[row]), places[column], scores[row, column])
        if best.score > PROMISING:
            self._hunter.examiner.confirms_as_it_is(best)
        elif best.score > -1:
            self._best = best
        return max((formula.work - before) / WORK_A_CASE, 1)

    def _scores(
        self, start: Candidate, reals: Floats, places: np.ndarray
    ) -> tuple[np.ndarray, Floats]:
        """Returns the places, and the score at each for each row of `reals`.

        If they would take too much room, as an `all` up to each does, it takes one of the last.
        """
        solver, sketch = self._solver, start.sketch
        values: dict[str, Floats | np.float64] = {n: np.float64(x) for n, x in sketch.sizes.items()}
        values |= {name: array[None, None] for name, array in sketch.arrays.items()}
        values |= zip(solver.integers, start.integers, strict=True)
        for (name, kind), column in zip(solver.reals.items(), reals.T, strict=True):
            values[name] = from_free(kind, column)[:, None]
        for chosen in (places, places[-3:][:1]):
            with suppress(TooMuchWork):
                scores = solver.scores(values | dict.fromkeys(self._names, 1.0 * chosen[None]), {})
                solver.searched += len(reals)
                solver.largest = max(solver.largest, int(chosen.max()))
                return chosen, np.broadcast_to(scores, (len(reals), len(chosen)))
        return chosen, np.full((len(reals), 1), -np.inf)

    def _place(self, candidate: Candidate) -> int:
        return max(candidate.sketch.sizes[name] for name in self._names)

    def _at(self, candidate: Candidate, place: int, score: float) -> Candidate:
        sizes = {**candidate.sketch.sizes, **dict.fromkeys(self._names, int(place))}
        sketch = Sketch(self._hunter.rounder.space.size_of(sizes), sizes, candidate.sketch.arrays)
        return replace(candidate, score=float(score), sketch=sketch)
