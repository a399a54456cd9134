"""Recurrences that run far past the optimiser's sizes, up to their limit of steps.

One run gives every term, and costs little more for many values of the numbers than for one.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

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


def places_in(hunter: Hunter) -> list[str]:
    """The sizes that are no array's length, and so may differ among the cases of one batch."""
    parts = distinct_parts(*hunter.tally.claim.formulas)
    lengths = variables_in(*(length for part in parts for length in shape_of(part)))
    return [name for name in hunter.rounder.space.size_names if name not in lengths]


class LongSequences:
    """The first turn goes up to the limit. Later ones try other numbers there, as effort allows."""

    def __init__(self, hunter: Hunter, budget: Budget) -> None:
        self._hunter, self._budget, self._solver = hunter, budget, hunter.solver
        formulas, self._names = hunter.tally.claim.formulas, places_in(hunter)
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
        before = formula.work
        rows = _ROWS if self._solver.reals or len(self._names) > 1 else 1
        spreads = 10 ** rng.uniform(-2.5, 0.7, (rows, 1)) * (np.arange(rows) > 0)[:, None]
        reals = start.reals + spreads * rng.normal(size=(rows, len(start.reals)))
        reals[3::4] = 3 * rng.normal(size=reals[3::4].shape)
        # A statement may read a term or two past its last place, and a parity may matter.
        drawn = rng.integers(self._length // _LONGER, self._length, _PLACES)
        ends = np.unique(np.maximum([*drawn, *(self._length - np.arange(4))], 1))
        # A range up to each of many places may take too much room, and then one place has to do.
        for chosen in (ends, ends[-3:][:1]):
            with suppress(TooMuchWork):
                self._try(start, reals, self._places(chosen, rows))
                break
        return max((formula.work - before) / WORK_A_CASE, 1)

    def _places(self, ends: np.ndarray, rows: int) -> dict[str, np.ndarray]:
        """In each row one name runs over the `ends`, and any other stays near or far behind it."""
        if len(self._names) == 1:
            return {self._names[0]: ends[None]}
        rng = self._solver.rng
        leaders, places = rng.integers(len(self._names), size=(rows, 1)), {}
        for position, name in enumerate(self._names):
            ways = [ends, ends - 1, ends // 2, 1 + 0 * ends, ends ** rng.random((rows, 1))]
            behind = np.choose(rng.integers(len(ways), size=(rows, 1)), ways)
            places[name] = np.where(leaders == position, ends, np.maximum(behind, 1)).astype(int)
        return places

    def _try(self, start: Candidate, reals: Floats, places: Mapping[str, np.ndarray]) -> None:
        """Scores each row of `reals` at each column of `places`, and keeps or confirms the best."""
        solver, sketch = self._solver, start.sketch
        values: dict[str, Floats | np.float64] = {n: np.float64(x) for n, x in sketch.sizes.items()}
        values |= {name: array[None, None] for name, array in sketch.arrays.items()}
        values |= {name: 1.0 * each for name, each in places.items()}
        values |= zip(solver.integers, start.integers, strict=True)
        for (name, kind), own in zip(solver.reals.items(), reals.T, strict=True):
            values[name] = from_free(kind, own)[:, None]
        shape = len(reals), places[self._names[0]].shape[1]
        scores = np.broadcast_to(solver.scores(values, {}), shape)
        grids = [np.broadcast_to(each, shape) for each in places.values()]
        solver.searched += len(reals)
        solver.largest = max(solver.largest, int(np.max(grids)))
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        if scores[row, column] > PROMISING:
            column = np.argmax(scores[row] > PROMISING)  # the first is the quickest to confirm
        sizes = {**sketch.sizes} | {
            n: int(x[row, column]) for n, x in zip(places, grids, strict=True)
        }
        longer = Sketch(self._hunter.rounder.space.size_of(sizes), sizes, sketch.arrays)
        best = Candidate(float(scores[row, column]), longer, reals[row], start.integers)
        if best.score > PROMISING:
            self._hunter.examiner.confirms_as_it_is(best)
        elif best.score > -1:
            self._best = best

    def _place(self, candidate: Candidate) -> int:
        return max(candidate.sketch.sizes[name] for name in self._names)
