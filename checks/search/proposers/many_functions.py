"""An iteration on hundreds of functions at once, in one to three dimensions.

A method that fails on some function mostly does so on few, and after many steps, as where momentum
falls into a cycle. One run gives every term, and costs little more for many functions than for one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.formula.tree import Recurrence, has
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.joint_space import Batch, Sketch
from margincheck.checks.search.proposers.long_sequences import places_in
from margincheck.checks.search.scalars import PROMISING, WORK_A_CASE, Candidate
from margincheck.theory.arithmetic.rational import Floats

_FAMILIES, _MEMBERS = 24, 24  # a run has so many starts, and so many cases near each
_LENGTHS = 8, 8, 48, 48, 48, 160, 160, 600  # of the runs, in turn
_PLACES = 10  # at which one run is read
_SIZES = 1, 1, 1, 1, 2, 2, 3
_KEPT, _FINDS = 8, 3


class ManyFunctions:
    def __init__(self, hunter: Hunter, max_size: int | None) -> None:
        self._hunter, self._solver, self._space = hunter, hunter.solver, hunter.rounder.space
        claim, self._rng = hunter.tally.claim, hunter.solver.rng
        self._names = places_in(hunter)
        has_functions = any(isinstance(kind, FunctionTable) for kind in self._space.kinds.values())
        self.applies = has_functions and any(has(each, Recurrence) for each in claim.formulas)
        self.applies &= not (hunter.is_timed or claim.chances or self._space.main)
        self._longest, self._runs, self._members = max_size or max(_LENGTHS), 0, _MEMBERS
        self._best: dict[tuple[int, ...], list[Candidate]] = {}  # by the sizes and the run's length

    def propose(self, effort: float) -> Iterator[None]:
        formula, spent = self._solver.formula, self._solver.spent
        stop = formula.work + effort * WORK_A_CASE
        while self.applies and formula.work < stop:
            formula.work += _FAMILIES * WORK_A_CASE  # for drawing them
            try:
                self._run(min(_LENGTHS[self._runs % len(_LENGTHS)], self._longest))
            except TooMuchWork:
                self._members = max(self._members // 2, 1)
            self._runs += 1
            self._solver.spent = spent
            yield

    def _run(self, length: int) -> None:
        axes = [axis for axis in self._space.axes if axis not in self._names]
        small = {axis: self._space.pick(_SIZES) for axis in axes}
        if not (places := self._places(small, length)):
            return
        best = self._best.setdefault((*small.values(), length), [])
        fresh = [self._start(places[0]) for _ in range(_FAMILIES - len(best))]
        batch, reals = self._near([*best, *fresh], places[0])
        integers = self._space.pick(self._solver.choices(places[0]))
        scores = self._scores(batch, reals, integers, places)
        self._solver.searched += batch.count
        self._solver.largest = max([self._solver.largest, *places[-1].values()])

        def candidate(row: int, column: int) -> Candidate:
            arrays = {name: own[row] for name, own in batch.arrays.items()}
            sketch = Sketch(self._space.size_of(places[column]), places[column], arrays)
            return Candidate(float(scores[row, column]), sketch, reals[row], integers)

        for row in np.argsort(-scores.max(axis=1))[:_FINDS]:
            # The first place at which it fails well is the quickest to confirm.
            column = int(np.argmax(scores[row] >= scores[row].max() / 4))
            is_a_find = scores[row, column] > PROMISING
            if is_a_find and self._hunter.examiner.confirms_as_it_is(candidate(row, column)):
                return
        # A tie, or a find that was not confirmed, leads nowhere.
        column = self._space.pick([len(places) - 1, self._rng.integers(len(places))])
        own = np.where(scores[:, column] < -PROMISING, scores[:, column], -np.inf)
        own = own.reshape(_FAMILIES, self._members)
        leaders = np.arange(_FAMILIES) * self._members + own.argmax(axis=1)
        best[:] = [candidate(row, column) for row in leaders[np.argsort(-own.max(axis=1))[:_KEPT]]]
        if best[0].score > -1 and length <= min(_LENGTHS):
            self._hunter.examiner.check_some(best)

    def _places(self, small: Mapping[str, int], length: int) -> list[dict[str, int]]:
        """The sizes at which a run is read, as far as the premises allow."""
        ends = np.unique(np.geomspace(1, length, _PLACES).round()).astype(int).tolist()
        for wanted in (ends, self._hunter.schedule.sizes[:2]):
            choices = (
                [end, *others]
                for end in wanted
                for others in product(
                    {1, (end + 1) // 2, end, 2 * end}, repeat=len(self._names[1:])
                )
            )
            every = ({**small, **dict(zip(self._names, each, strict=False))} for each in choices)
            found = {tuple(x.items()): x for x in every if self._space.allows(tuple(x.items()))}
            if found:
                return list(found.values())[-3 * _PLACES :]
        return []

    def _start(self, sizes: Mapping[str, int]) -> Candidate:
        """Most of its arrays are of ordinary size, as the knots of its functions are."""
        sketch = self._space.sample(sizes)
        arrays = dict(sketch.arrays)
        for name, own in self._space.spaces.items():
            if not isinstance(own.kind, FunctionTable) and self._space.chance(0.7):
                arrays[name] = own.unstructured(2, arrays[name].shape)[1]
        reals = self._rng.normal(size=len(self._solver.reals)) * self._space.pick([1, 1.5, 3])
        return Candidate(-np.inf, replace(sketch, arrays=arrays), reals, np.zeros(0))

    def _near(self, starts: list[Candidate], sizes: Mapping[str, int]) -> tuple[Batch, Floats]:
        """Each start as it is, and cases at several distances from it."""
        batches, reals = [], []
        for start in starts:
            dimension, moved = self._space.chart(start.sketch)
            spreads = 10 ** self._rng.uniform(-1.5, 0.2, (self._members, 1))
            steps = spreads * self._rng.normal(size=(self._members, dimension + len(start.reals)))
            steps[0] = 0
            batches.append(moved(steps[:, :dimension]))
            reals.append(start.reals + steps[:, dimension:])
        arrays = {
            x: np.concatenate([each.arrays[x] for each in batches]) for x in self._space.kinds
        }
        return Batch(0, sizes, arrays, len(starts) * self._members), np.concatenate(reals)

    def _scores(
        self, batch: Batch, reals: Floats, integers: Floats, places: list[dict[str, int]]
    ) -> Floats:
        """A row for each case, and a column for each place."""
        solver = self._solver
        values: dict[str, Floats | np.float64] = {n: np.float64(x) for n, x in places[0].items()}
        values |= {name: np.array([[1.0 * each[name] for each in places]]) for name in self._names}
        values |= {name: array[:, None] for name, array in batch.arrays.items()}
        values |= zip(solver.integers, integers, strict=True)
        for (name, kind), own in zip(solver.reals.items(), reals.T, strict=True):
            values[name] = from_free(kind, own)[:, None]
        return np.broadcast_to(solver.scores(values, {}), (batch.count, len(places)))
