"""Depth: optimisation of a claim's slack, from structured starts and over growing sizes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from margincheck.checks.language.evaluation import Status
from margincheck.checks.model.domain import NONTRIVIAL_SIZE
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.point_space import PointSpace
from margincheck.checks.search.rounding import Rounder
from margincheck.checks.search.scalars import PROMISING, TIE_BAND, Candidate, ScalarSolver
from margincheck.checks.search.spectrum_space import SpectrumSpace
from margincheck.checks.search.tally import Tally
from margincheck.checks.variables import PointSet, Spectrum
from margincheck.theory.arithmetic.rational import Floats

_ELITES_PER_SIZE = 4  # enough for variety, and few enough that each is revisited
_GROWTH = 1200  # cases searched by the time that sizes reach their limit: the quick profile's all
# Cumulative shares of the moves. Surveys find most, and climbing, the rest, is by far the dearest.
_SURVEYS, _SUMS, _WALKS = 0.5, 0.72, 0.9
_ANY_SIZE = 0.6  # the chance of a size at random, and not of one near the best so far
_TOWARDS_LARGE = 0.7  # a power under 1 favours large sizes, which hold more shapes
_SAME_SCORE = 1e-4  # scores this close are mostly one case, written in two ways
_NEWER_WINS = 0.1  # the chance that such a case replaces its better twin, for variety
_WALK_STEPS, _LEAST_GAIN = 6, 1e-7  # a walk ends after so many changes, or one that gains nothing
_POPULATION = 16  # one batch of evaluations for each generation of CMA-ES
_FULL_COVARIANCE_UP_TO = 48  # coordinates; past this its update costs more than the evaluations
_GENERATIONS, _PATIENCE = 250, 10  # a climb ends after so many, or so many without progress
_SURVIVES_ROUNDING = 1e-3  # a violation this large needs no further climbing


def can_hunt(tally: Tally) -> bool:
    """The optimiser needs float quantities, over one point set or one spectrum and any scalars."""
    arrays = [kind for name, kind in tally.domain.arrays.items() if name in tally.variables]
    numeric = all(definition.numeric for definition in tally.claim.definitions)
    return numeric and len(arrays) == 1 and isinstance(arrays[0], PointSet | Spectrum)


def _score(candidate: Candidate) -> float:
    return candidate.score


class Hunter:
    """Keeps the best few candidates of each size, and varies them or starts afresh.

    Floats only propose: whatever looks best is rounded and put to the tally's exact check.
    """

    def __init__(self, tally: Tally, budget: Budget, seed: int) -> None:
        self._tally = tally
        self._budget = budget
        self._rng = np.random.default_rng(seed)
        self.solver = ScalarSolver(tally.claim, tally.variables, self._rng)
        of_points = isinstance(self.solver.array_kind, PointSet)
        self._space = PointSpace(self._rng) if of_points else SpectrumSpace(self._rng)
        self._limit = budget.max_points if of_points else budget.max_eigenvalues
        self._limit = min(self._limit, budget.max_size or self._limit)
        self.rounder = Rounder(self._space, self.solver)
        self._elites: dict[int, list[Candidate]] = defaultdict(list)
        self._examined: set[bytes] = set()

    def adopt(self, arrays: Iterable[Floats]) -> None:
        """Start from arrays that did well elsewhere."""
        for array in arrays:
            self._consider(self.rounder.solved(array[None]))

    def best_arrays(self) -> list[Floats]:
        return [elite.array for elites in self._elites.values() for elite in elites]

    def hunt(self, searched: float, below: int | None = None) -> None:
        """Search until the tally has a new simplest counterexample, or the budget is spent."""
        known, stop = self._tally.simplest, self.solver.searched + searched
        limit = self._limit if below is None else min(self._limit, below - 1)
        while limit and self._tally.simplest is known and self.solver.searched < stop:
            if self._budget.expired:
                return
            grown = min(1.0, self.solver.searched / _GROWTH)
            largest = min(limit, round(NONTRIVIAL_SIZE * (self._limit / NONTRIVIAL_SIZE) ** grown))
            move = self._rng.random() if grown == 1 else 0
            if move < _SURVEYS:
                # While sizes grow, each new one is visited.
                fresh = largest not in self._elites
                self._consider(self._survey(largest if fresh else self._size(largest)))
            elif move < _SUMS:
                self._combine(largest)
            elif move < _WALKS:
                self._wander(self._elite(self._size(largest)), largest)
            else:
                self._climb(self._start(self._size(largest)))

    def _size(self, largest: int) -> int:
        """Any size, or one at or next to the sizes that have come closest."""
        sizes = [size for size, elites in self._elites.items() if elites and size <= largest]
        if not sizes or self._rng.random() < _ANY_SIZE:
            spread = self._space.pick([largest, largest ** self._rng.random() + 1])
            return min(largest, 1 + int(self._rng.random() ** _TOWARDS_LARGE * spread))
        self._rng.shuffle(sizes)
        sizes.sort(key=lambda size: -round(self._elites[size][0].score, 5))
        near = self._space.pick(sizes[:3]) + self._space.pick([0, 0, 0, 1, -1])
        return int(np.clip(near, 1, largest))

    def _elite(self, size: int) -> Candidate:
        if elites := self._elites[size]:
            return elites[int(self._rng.random() ** 2 * len(elites))]
        return max(self._survey(size), key=_score)

    def _start(self, size: int) -> Candidate:
        if self._rng.random() < 0.5:
            return self._elite(size)
        # Exact ties top most surveys of a nearly true claim, and nothing is to be gained on them.
        ranked = sorted(self._survey(size), key=_score, reverse=True)
        self._consider(ranked)
        untied = [candidate for candidate in ranked if abs(candidate.score) > _SAME_SCORE] or ranked
        return untied[int(self._rng.random() ** 2 * len(untied))]

    def _evaluate(self, arrays: Sequence[Floats]) -> list[Candidate]:
        return [c for batch in self._space.batches(arrays) for c in self.rounder.solved(batch)]

    def _survey(self, size: int) -> list[Candidate]:
        count = self._space.batch_size(size)
        return self._evaluate([self._space.sample(size) for _ in range(count)])

    def _combine(self, largest: int) -> None:
        """Direct sums of the best smaller cases, with as many copies of one as fit."""
        size = max(self._size(largest), self._size(largest))
        sums = []
        for _ in range(self._space.batch_size(size)):
            blocks: list[Floats] = []
            while left := size - sum(map(len, blocks)):
                part = left if blocks and self._rng.random() < 0.6 else self._size(max(1, left - 1))
                copies = self._space.pick([1, left // part, left // part])
                blocks += [self._elite(part).array] * copies
            sums.append(self._space.direct_sum(blocks))
        self._consider(self._evaluate(sums))

    def _wander(self, start: Candidate, largest: int) -> None:
        """Discrete changes, kept while they do no harm. The first may change the size."""
        size = int(np.clip(len(start.array) + self._space.pick([0, 0, 1, -1]), 1, largest))
        current = start
        for step in range(_WALK_STEPS):
            count = self._space.batch_size(size)
            changed = [self._space.mutate(current.array, size) for _ in range(count)]
            best = max(self._evaluate(changed), key=_score)
            if step and (best.score <= current.score + _LEAST_GAIN or current.score > PROMISING):
                break
            current = best
        self._consider([current])

    def _climb(self, start: Candidate) -> None:
        """CMA-ES (Hansen and Ostermeier, 2001) around the start, while it makes progress."""
        from cmaes import CMA, SepCMA  # slow to import, and short searches never get here

        chart = self._space.chart(start.array)
        optimiser = (CMA if chart.dimension <= _FULL_COVARIANCE_UP_TO else SepCMA)(
            np.zeros(chart.dimension),
            sigma=self._space.pick([0.5, 0.2, 0.05]),
            seed=int(self._rng.integers(2**31)),
            population_size=_POPULATION,
        )
        latest, best, radius, stalled = start, None, 0.5, 0
        for _ in range(_GENERATIONS):
            points = np.array([optimiser.ask() for _ in range(_POPULATION)])
            found = self.solver.refine(chart.arrays(points), latest, radius, 4)
            optimiser.tell([(z, -c.score) for z, c in zip(points, found, strict=True)])
            latest = max(found, key=_score)
            radius = 3 * max(np.abs(c.reals - latest.reals).sum() for c in found) + 1e-6
            radius = min(radius, 1.0)
            # Progress is measured against the distance still to go.
            gained = best is None or latest.score > best.score + 0.01 * abs(best.score) + 1e-6
            stalled = 0 if gained else stalled + 1
            best = max(best or latest, latest, key=_score)
            if stalled > _PATIENCE or best.score > _SURVIVES_ROUNDING or self._budget.expired:
                break
        assert best is not None
        self._consider([best, *self.rounder.solved(best.array[None])])

    def _consider(self, candidates: Sequence[Candidate]) -> None:
        """Keep the best that survive an exact look, and try the exact ties among the rest."""
        ranked = sorted(candidates, key=_score, reverse=True)
        for candidate in ranked[:2]:
            if candidate.score > PROMISING and self._is_new(candidate):
                if self._confirm(candidate):
                    self._keep(candidate)
                    return
            elif candidate.score <= PROMISING:
                self._keep(candidate)
        ties = [c for c in ranked if TIE_BAND < c.score <= PROMISING]
        candidate = self._space.pick(ties) if ties else ranked[0]
        # Exact checks of large cases are dear, so those get fewer.
        size = len(candidate.array)
        first = all(size > reached for reached in list(self._tally.sizes.values())[:1])
        if (first or self._rng.random() * size < self._limit / 5) and self._is_new(candidate):
            self._check_plainly(candidate)
        # Where Hypothesis seldom meets the premises, the cases have to come from here.
        for candidate in ranked[:6]:
            if self._tally.nontrivial < self._budget.cases / 2 and self._is_new(candidate):
                self._check_plainly(candidate)

    def _is_new(self, candidate: Candidate) -> bool:
        key = candidate.array.tobytes()
        new = key not in self._examined
        self._examined.add(key)
        return new

    def _keep(self, candidate: Candidate) -> None:
        elites = self._elites[len(candidate.array)]
        rivals = [elite for elite in elites if abs(elite.score - candidate.score) < _SAME_SCORE]
        # Of near-equal scores one is kept: the better, or by chance the newer, for variety.
        if all(
            candidate.score > rival.score or self._rng.random() < _NEWER_WINS for rival in rivals
        ):
            elites[:] = [e for e in elites if not any(e is rival for rival in rivals)] + [candidate]
            elites.sort(key=_score, reverse=True)
            del elites[_ELITES_PER_SIZE:]

    def _confirm(self, candidate: Candidate) -> bool:
        for exact_array in self.rounder.exact_arrays(candidate.array):
            refitted = self.rounder.refitted(exact_array, candidate)
            if refitted.score > TIE_BAND and any(
                map(self._tally.fails, self.rounder.cases(exact_array, refitted))
            ):
                return True
        return False

    def _check_plainly(self, candidate: Candidate) -> None:
        """One exact case near a candidate that is no violation in floats, and its exact tie."""
        exact_array = self.rounder.recognised(candidate.array)
        if exact_array is None:
            exact_array = self.rounder.decimal(candidate.array, self._space.pick([1, 2, 3]))
        cases = list(self.rounder.cases(exact_array, self.rounder.refitted(exact_array, candidate)))
        for case in cases[::-1]:
            if self._tally.check(case).status in (Status.HOLDS, Status.FAILS):
                break
        for case in cases[-2:] if candidate.score > TIE_BAND else ():
            self._tally.check(case)
