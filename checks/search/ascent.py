"""Climbs along the gradient from many starts at once, at sizes that double."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from margincheck.checks.formula.floats import TooMuchWork
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.climbing import score
from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.ladder import Ladder, Rung
from margincheck.checks.search.landscape import Landscape
from margincheck.checks.search.scalars import PROMISING, Candidate, ScalarSolver
from margincheck.checks.search.size_schedule import SizeSchedule
from margincheck.checks.search.starting import FEWEST_STARTS, Starter
from margincheck.checks.search.terrain import Site, Terrain
from margincheck.checks.search.trend import NEAR_A_TIE
from margincheck.checks.search.uphill import RIDGE_STEPS, Uphill

_USUAL_STEPS = 24  # that a start takes before it stops
_OVERRUN = 2  # a climb may cost this many times its allowance, while it still makes progress
# A climb ends at this gain, which survives coarse rounding, or so many steps after any gain.
_AMPLE, _FURTHER_STEPS = 0.01, 12
_A_PROBE = 200  # ordinary cases for a climb that starts from a find of another size
_TRIES_AT_A_RUNG = 4
_WARM = 0.3  # the chance that a later climb starts from known cases too, which lead to known tops

# It yields wherever the search may pause, and returns the best cases that it reached.
Climbing: TypeAlias = Generator[None, None, list[Candidate]]


class Ascent:
    """Its work is counted in `spent`, in ordinary cases, so that a seed determines it."""

    def __init__(
        self,
        terrain: Terrain,
        space: JointSpace,
        solver: ScalarSolver,
        schedule: SizeSchedule,
        budget: Budget,
    ) -> None:
        self._terrain, self._space, self._solver = terrain, space, solver
        self._schedule, self._budget, self._ladder = schedule, budget, Ladder(schedule)
        self._largest = math.inf
        self._rest_of_sweep = self._ladder.sweep(self._largest)
        self.has_swept = False  # whether it has been up the ladder once
        self._starter, self._on_steps = Starter(terrain, space), 0.0
        self.is_smooth = terrain.is_smooth
        self.has_climbed = False  # whether any size has had a gradient so far

    @property
    def spent(self) -> float:
        return self._terrain.spent + self._starter.spent + self._on_steps

    def next_climb(self, elites: Mapping[int, Sequence[Candidate]], largest: float) -> Climbing:
        """Climbs at the next rung that is due. Its starts include the `elites` of those sizes."""
        if largest != self._largest:
            self._largest, self._rest_of_sweep = largest, self._ladder.sweep(largest)
        if (due := next(self._rest_of_sweep, None)) is None:
            self._rest_of_sweep, self.has_swept = self._ladder.sweep(largest), True
            self._on_steps += 1
            return []
        (rung, lower), before, found = due, self.spent, list[Candidate]()
        own = [x for n, each in elites.items() if rung.floor < n <= rung.top for x in each[:1]]
        known = [max(own, key=score)] if own and self._space.chance(0.5) else []
        known += [each.best for each in (lower, rung) if each and each.best]
        if rung.climbs > 1 and not self._space.chance(_WARM):
            known = []
        for _ in range(_TRIES_AT_A_RUNG):
            if (site := self._site_on(rung, known)) is None:
                break
            try:
                found = yield from self._climb(site, known, rung.credit, rung)
                break
            except TooMuchWork:
                rung.lower(site.size)
        rung.note(found)
        rung.climbs, rung.credit = rung.climbs + 1, rung.credit - (self.spent - before)
        return found

    def smallest_like(self, find: Candidate) -> Candidate:
        """Bisects each size of a case that fails in floats, by climbs that start from that case."""
        for axes in dict.fromkeys([tuple(self._space.axes), *((x,) for x in self._space.axes)]):
            too_small = 0
            while not self._budget.expired:
                length = max((find.sketch.sizes[axis] for axis in axes), default=0)
                if too_small + 1 >= length:
                    break
                middle = (too_small + length) // 2
                sizes = {**find.sketch.sizes} | {x: min(find.sketch.sizes[x], middle) for x in axes}
                best = max(self._probe(sizes, find), key=score, default=None)
                if best and best.score > PROMISING:
                    find = best
                else:
                    too_small = middle
        return find

    def _probe(self, sizes: Mapping[str, int], find: Candidate) -> list[Candidate]:
        if not self._space.allows(tuple(sizes.items())):
            return []
        highest = self._solver.choices(sizes).max(axis=0)
        site = Site(self._space.size_of(sizes), sizes, tuple(np.minimum(find.integers, highest)))
        climbing = self._climb(site, [find], _A_PROBE, Rung(0, site.size))
        try:
            while True:
                next(climbing)
        except StopIteration as end:
            return end.value
        except TooMuchWork:
            return []

    def _site_on(self, rung: Rung, known: Sequence[Candidate]) -> Site | None:
        """The first climb on a rung has every length at the top, if the premises allow that."""
        space, top = self._space, int(min(rung.top, self._largest))
        if top <= rung.floor:
            return None
        size = top
        if rung.climbs and space.chance(0.6):
            size = int(space.rng.integers(rung.floor, top)) + 1
        if size <= self._schedule.limit:
            size = self._schedule.near(size)
        if not rung.floor < size <= top:
            return None
        equal = dict.fromkeys(space.axes, size)
        are_equal = (not rung.climbs or space.chance(0.5)) and space.allows(tuple(equal.items()))
        if (sizes := equal if are_equal else space.sizes_at(size)) is None:
            return None
        choices = self._solver.choices(sizes)
        integers = space.pick(list(choices))
        if known and space.chance(0.5):
            integers = np.minimum(known[0].integers, choices.max(axis=0))
        return Site(size, sizes, tuple(integers))

    def _climb(
        self, site: Site, known: Sequence[Candidate], allowance: float, rung: Rung
    ) -> Climbing:
        """It raises TooMuchWork if floats, or an exact check, could not manage the site."""
        each_step = allowance / _USUAL_STEPS
        laid_out = self._starter.laid_out(site, known, each_step, rung.climbs)
        if laid_out is None:
            self._on_steps += allowance
            return []
        landscape, starts = laid_out
        self.has_climbed = True
        rung.least_cost = _USUAL_STEPS * landscape.cost(FEWEST_STARTS)
        uphill = Uphill(landscape, starts)
        stop = self.spent + _OVERRUN * max(allowance, rung.least_cost)
        yield from self._follow(uphill, landscape, uphill.by_curvature(), stop)
        most = landscape.affordable(_OVERRUN * allowance / RIDGE_STEPS)
        if most > 0 and uphill.gains.max() < _AMPLE:
            yield from self._follow(uphill, landscape, uphill.on_ridges(most), math.inf)
        return self._best_of(site, landscape, uphill)

    def _follow(
        self, uphill: Uphill, landscape: Landscape, steps: Iterator[int], stop: float
    ) -> Iterator[None]:
        further = _FURTHER_STEPS
        while further and self.spent < stop and not self._budget.expired:
            with np.errstate(all="ignore"):
                if (count := next(steps, None)) is None:
                    return
            self._on_steps += landscape.cost(count)
            self._solver.searched += count
            if (gain := uphill.gains.max()) > _AMPLE:
                return
            further -= gain > PROMISING
            yield

    def _best_of(self, site: Site, landscape: Landscape, uphill: Uphill) -> list[Candidate]:
        """The highest, and the highest that is no tie."""
        ranked = np.argsort(-uphill.gains, kind="stable")
        ranked = ranked[np.isfinite(uphill.gains[ranked])]
        untied = ranked[np.abs(uphill.gains[ranked]) > NEAR_A_TIE]
        rows = np.unique(np.concatenate([ranked[:1], untied[:1]]))
        if not len(rows):
            return []
        with np.errstate(all="ignore"):
            return self._terrain.candidates(site, landscape, uphill.best.taking(rows))
