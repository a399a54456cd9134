"""Depth: optimisation of a claim's slack, from structured starts and over growing sizes."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from margincheck.checks.formula.float_quantifiers import has_float_form
from margincheck.checks.formula.layouts import has_a_moving_shape
from margincheck.checks.gradients.program import NoGradient
from margincheck.checks.kinds import PointSet, Spectrum
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Verdict
from margincheck.checks.search import trend
from margincheck.checks.search.ascent import Ascent
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.climbing import Evolution, score
from margincheck.checks.search.exact_formula import ExactFormula
from margincheck.checks.search.examiner import Examiner
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.joint_space import Sketch, stacked
from margincheck.checks.search.rounding import Rounder
from margincheck.checks.search.sampling import SampledFormula
from margincheck.checks.search.scalars import (
    PROMISING,
    WORK_A_CASE,
    Candidate,
    Formula,
    ScalarSolver,
)
from margincheck.checks.search.size_schedule import A_BATCH, SizeSchedule
from margincheck.checks.search.sole_array import space_of
from margincheck.checks.search.tally import Tally
from margincheck.checks.search.terrain import Terrain

_ELITES_PER_SIZE = 4  # enough for variety, and few enough that each is revisited
# A random number from 0 to 1 picks the next move: a survey of fresh cases below the first of these,
# then a direct sum, then a walk. Above the last it is CMA-ES, which a smooth claim does without.
_SURVEYS, _SUMS, _WALKS = 0.5, 0.72, 0.9
# The gradient gets so many times the work of the other moves, once those have had their first
# surveys. It gets less where CMA-ES must also run, for a claim with jumps.
_WHERE_SMOOTH, _FIRST_SURVEYS, _BESIDE_EVOLUTION = 7, 500, 0.5
# If a construction meets the premises, the plain search gets this many times less effort. It still
# runs, since a construction may miss some cases.
_BESIDE_CONSTRUCTION = 4
_ANY_SIZE = 0.6  # the chance of picking any size, rather than one near the best case's
_TOWARDS_LARGE = 0.7  # a power under 1 favours large sizes, which hold more shapes
_SAME_SCORE = 1e-4  # scores this close are mostly one case, written in two ways
_NEWER_WINS = 0.1  # the chance that such a case replaces its better twin, for variety
_WALK_STEPS, _LEAST_GAIN = 6, 1e-7  # a walk ends after so many changes, or one that gains nothing
_A_CLIMB, _AN_EXACT_CLIMB = 2500, 500  # ordinary cases that each may cost
_DRAWN_ENTRY = 8  # drawing one entry takes as long as computing this many
_LEAST_BATCH, _LEAST_EXACT_BATCH = 2, 4
# Few large cases are simple enough to decide exactly, so this many are drawn for each one wanted.
_SPARE_DRAWS = 6
_SMALL = 4  # most statements about arrays fail by this size, if at all
_SLOW_SECONDS = 0.05  # for one case of a user's function; sizes then stop growing


def has_numeric_form(tally: Tally) -> bool:
    if has_a_moving_shape(*tally.claim.formulas) or not has_float_form(*tally.claim.formulas):
        return False
    return all(definition.numeric for definition in tally.claim.definitions)


def can_hunt(tally: Tally) -> bool:
    """Whether the optimiser may run. It must not leave the cases of a domain's own strategy."""
    arrays = [kind for name, kind in tally.domain.arrays.items() if name in tally.variables]
    is_familiar = len(arrays) == 1 and isinstance(arrays[0], PointSet | Spectrum)
    may_roam = tally.domain.admits_all or (is_familiar and has_numeric_form(tally))
    # Our own functions that have no float form call solvers. Only a search that is expected to end
    # early can afford those.
    is_affordable = all(each.numeric or not each.is_ours for each in tally.claim.definitions)
    is_affordable |= tally.claim.expected is Verdict.REFUTED
    return may_roam and is_affordable and bool(tally.variables)


def with_efforts(hunters: "Sequence[Hunter]", effort: float) -> "Iterator[tuple[Hunter, float]]":
    """Gives each hunter of one claim its effort. That of a construction, if any, comes first."""
    for position, hunter in enumerate(hunters):
        yield hunter, effort / (_BESIDE_CONSTRUCTION if position else 1)


class Hunter:
    """Keeps the best few candidates of each size, and varies them or starts afresh.

    Floats only propose: whatever looks best is rounded and put to the tally's exact check.
    """

    def __init__(self, tally: Tally, budget: Budget, seed: int) -> None:
        self.tally = tally
        self._budget = budget
        self._rng = np.random.default_rng(seed)
        self._space = space = space_of(tally.claim, tally.variables, self._rng, budget.max_size)
        self._is_exact = not has_numeric_form(tally)
        formula: Formula = FloatClaim(tally.claim)
        if self._is_exact:
            formula = ExactFormula(tally, space, budget)
        elif is_sampled(tally.claim):
            formula = SampledFormula(tally.claim, seed)
        self.solver = ScalarSolver(formula, tally.variables, space)
        self.schedule = SizeSchedule(space, formula, budget)
        self.rounder = Rounder(space, self.solver)
        # Nothing is known of how a user's function grows, and it may do so exponentially.
        is_foreign = not all(each.is_ours for each in tally.claim.definitions)
        self.is_timed = self._is_exact or (is_foreign and not space.is_sole_array)
        self.examiner = Examiner(tally, self.rounder, self.schedule, budget)
        self._elites: dict[int, list[Candidate]] = defaultdict(list)
        self._surveyed: set[int] = set()
        self.ascent, self._on_ascent = self._ascent(formula), 0.0
        self._followed: Candidate | None = None
        self.is_closing = False  # the sides were still closing at the usual largest size

    def _ascent(self, formula: Formula) -> Ascent | None:
        # On a prelude's words alone, the structured cases and CMA-ES get further than gradients do.
        if type(formula) is not FloatClaim or self.schedule.costs_alike or not self.schedule.limit:
            return None
        try:
            terrain = Terrain(formula, self._space, self.solver)
        except NoGradient:
            return None
        return Ascent(terrain, self._space, self.solver, self.schedule, self._budget)

    def propose(self, effort: float) -> Iterator[None]:
        yield from self._moves(effort)
        if not self._budget.has_a_proof:
            self._follow_trend()

    def adopt(self, sketches: Iterable[Sketch]) -> None:
        """Start from cases that did well elsewhere."""
        for sketch in sketches:
            self._consider(self.evaluate([sketch]))

    def best_candidates(self) -> list[Candidate]:
        return [elite for elites in self._elites.values() for elite in elites]

    def check_best_at(self, size: int) -> None:
        """Checks exactly the best case that it can find of about this size.

        The optimiser dwells on the sizes that come closest to failing, and knows others less well.
        """
        if not self.schedule.limit:
            return
        size, space = self.schedule.near(size), self._space
        blocks = [each[0].sketch for n, each in self._elites.items() if each and 2 * n <= size]
        blocks.sort(key=lambda block: (size % block.size, block.size))
        sums = [space.direct_sum([x] * (size // x.size)) for x in blocks[:_ELITES_PER_SIZE]]
        sums = [each for each in sums if space.allows(tuple(each.sizes.items()))]
        found = [*self._elites.get(size, ()), *self._survey(size)]
        # The sums may differ in size, so they cannot share a batch.
        found += [candidate for each in sums for candidate in self.evaluate([each])]
        # Exact arithmetic on a large matrix is short only if that has few values.
        simple = [each for each in found if each.sketch.is_small or each.sketch.has_few_values]
        if simple:
            self.examiner.check_if_affordable(max(simple, key=score))

    def hunt(self, spent: float, below: int | None = None) -> None:
        """Search until the tally has a new simplest counterexample, or the budget is spent."""
        for _ in self._moves(spent, below):
            pass

    def scout(self) -> Iterator[None]:
        """Has one short climb at each rung of the ladder. That costs little, and is not charged."""
        known, spent = self.tally.simplest, self.solver.spent
        while self.ascent and not self.ascent.has_swept:
            if self.tally.simplest is not known or self._budget.expired:
                break
            yield from self._ascend(math.inf)
            self.solver.spent, self._on_ascent = spent, 0.0

    def narrow(self, case: Case) -> None:
        """Looks for the least sizes at which a case like this counterexample fails too."""
        if self.ascent and self.ascent.has_climbed:
            find = self.rounder.candidate_for(case)
            if (smallest := self.ascent.smallest_like(find)) is not find:
                self.examiner.confirms_as_it_is(smallest)

    def _moves(self, spent: float, below: int | None = None) -> Iterator[None]:
        """Makes one move after another, and yields wherever the search may pause."""
        known, stop, schedule = self.tally.simplest, self.solver.spent + spent, self.schedule
        limit = schedule.limit if below is None else below - 1
        # However small a profile's budget, the largest size is seen once.
        must_grow = below is None and not schedule.costs_alike and not self._budget.is_timed
        while schedule.limit and schedule.near(1) <= limit and self.tally.simplest is known:
            is_spent = self.solver.spent >= stop
            if self._budget.expired or (is_spent and not (must_grow and schedule.is_growing)):
                return
            if not is_spent and self._is_time_to_ascend():
                yield from self._ascend(math.inf if below is None else limit)
            else:
                self._move(limit, is_spent=is_spent)
                yield

    def _is_time_to_ascend(self) -> bool:
        if self.ascent is None:
            return False
        if self.ascent.has_swept and not self.ascent.has_climbed:
            return False
        others = self.solver.spent - self._on_ascent
        if not self.is_smooth:
            return self._on_ascent < _BESIDE_EVOLUTION * others
        return self._on_ascent < max(others, _WHERE_SMOOTH * (others - _FIRST_SURVEYS))

    @property
    def is_smooth(self) -> bool:
        """Whether the gradient can reach all that CMA-ES would."""
        return bool(self.ascent and self.ascent.has_climbed and self.ascent.is_smooth)

    def _ascend(self, largest: float) -> Iterator[None]:
        assert self.ascent is not None
        before = self.ascent.spent
        found = yield from self.ascent.next_climb(self._elites, largest)
        finds = [each for each in found if each.score > PROMISING]
        if finds and self.examiner.is_costly(best := max(finds, key=score)):
            # An exact check at this size takes longer than the climbs at smaller ones.
            finds = [self.ascent.smallest_like(best), best]
        self.solver.spent += self.ascent.spent - before
        self._on_ascent += self.ascent.spent - before
        if not any(map(self.examiner.confirms_as_it_is, finds)):
            self._consider([x for x in found if x.score <= PROMISING or x.sketch.is_small])

    def _move(self, limit: int, *, is_spent: bool) -> None:
        schedule = self.schedule
        if is_spent and self.solver.spent >= self._budget.searched:
            schedule.hurry()
        # Where large cases are costly, small ones are not kept waiting for them.
        grows = schedule.is_growing and (schedule.costs_alike or is_spent or schedule.may_grow)
        move = 0 if grows else self._rng.random() * (_WALKS if self.is_smooth else 1)
        largest = schedule.near(min(schedule.largest(grows), limit))
        # While sizes grow, each new one is visited.
        is_fresh = move < _SURVEYS and largest not in self._surveyed
        size, before = largest if is_fresh else self._size(largest), self.solver.spent
        if move < _SURVEYS:
            self._surveyed.add(size)
            self._consider(self._survey(size))
        elif move < _SUMS and largest > 1:
            self._combine(size := max(size, self._size(largest)))
        elif move < _WALKS and self._space.kinds:
            self._wander(size, largest)
        elif self.is_smooth:
            self._consider(self._survey(size))
        else:
            self._evolve(size)
        schedule.charge(size, self.solver.spent - before, for_growth=grows)

    def _follow_trend(self) -> None:
        """If the sides are closing at the largest size so far, doubles it while they still do."""
        smaller, start = trend.last_two(self.best_candidates())
        may_grow = self._space.size_names and not (self._space.main or self.is_timed)
        if not (may_grow and start and trend.is_closing(smaller, start)):
            return
        if self._followed and not trend.is_closing(self._followed, start):
            return
        spent, self._followed = self.solver.spent, start
        last = trend.follow(start, self._enlarged)
        self.is_closing = last.sketch.size >= self.schedule.limit and not self.schedule.is_complete
        if last.score > 0 and not self._budget.is_timed and self.examiner.is_costly(last):
            # No clock would stop the checks of all its roundings, which may take minutes.
            self.examiner.confirms_as_it_is(last)
        elif last.score <= 0 or not self.examiner.confirms(last):
            self.examiner.check_if_affordable(last)
        self.solver.spent = spent

    def _enlarged(self, candidate: Candidate) -> Candidate | None:
        """The best case of twice the size, or of the largest that is allowed."""
        sketch, space = candidate.sketch, self._space
        size = min(2 * sketch.size, self.schedule.ceiling)
        if size <= sketch.size or not (sketches := space.survey(size, self._count(size))):
            return None
        sketches += space.mutations(sketch, size, _LEAST_EXACT_BATCH)
        sketches += [space.direct_sum([sketch] * 2)] if size == 2 * sketch.size else []
        return trend.nearest(self.evaluate([x for x in sketches if space.has_few_atoms(x.sizes)]))

    def _size(self, largest: int) -> int:
        """Picks a size: any, or one at or next to the sizes that have come closest to failing."""
        sizes = [size for size, elites in self._elites.items() if elites and size <= largest]
        if not sizes or self._rng.random() < _ANY_SIZE:
            spread = self._space.pick([largest, largest ** self._rng.random() + 1])
            if not self._space.main:
                spread = self._space.pick(
                    [spread, min(largest, _SMALL), largest ** self._rng.random()]
                )
            size = 1 + int(self._rng.random() ** _TOWARDS_LARGE * spread)
        else:
            self._rng.shuffle(sizes)
            sizes.sort(key=lambda size: -round(self._elites[size][0].score, 5))
            size = self._space.pick(sizes[:3]) + self._space.pick([0, 0, 0, 1, -1])
        size = self.schedule.near(min(size, largest))
        smaller = self.schedule.near(size // 2)
        return (
            self._size(smaller)
            if smaller < size and self.schedule.has_had_its_share(size)
            else size
        )

    def _elite(self, size: int) -> Candidate | None:
        if elites := self._elites[size]:
            return elites[int(self._rng.random() ** 2 * len(elites))]
        return max(self._survey(size), key=score, default=None)

    def _start(self, size: int) -> Candidate | None:
        if self._rng.random() < 0.5:
            return self._elite(size)
        # Exact ties top most surveys of a nearly true claim, and nothing is to be gained on them.
        ranked = sorted(self._survey(size), key=score, reverse=True)
        self._consider(ranked)
        untied = [candidate for candidate in ranked if abs(candidate.score) > _SAME_SCORE] or ranked
        return untied[int(self._rng.random() ** 2 * len(untied))] if untied else None

    def _count(self, size: int) -> int:
        affordable = A_BATCH / max(self.schedule.cost(size), 1)
        least = _LEAST_EXACT_BATCH if self._is_exact else _LEAST_BATCH
        return int(max(least, min(self._space.batch_size(size), affordable)))

    def evaluate(self, sketches: Sequence[Sketch]) -> list[Candidate]:
        found, formula = [], self.solver.formula
        if self._is_exact:
            simple = [each for each in sketches if each.is_small or each.has_few_values]
            sketches = simple[: self._count(sketches[0].size)] if simple else []
        for batch in () if self._budget.expired else self._space.batches(sketches):
            work, started = formula.work, time.process_time()
            found += self.solver.solve(batch)
            work, seconds = formula.work - work, time.process_time() - started
            entries = sum(map(np.size, batch.arrays.values()))
            drawing = 0 if self.schedule.costs_alike else _DRAWN_ENTRY * entries
            self.schedule.note_cost(batch.size, (work + drawing) / WORK_A_CASE / batch.count)
            self.solver.spent += drawing / WORK_A_CASE
            cases = max(batch.count, work / WORK_A_CASE)
            if self.is_timed and seconds > _SLOW_SECONDS * cases and batch.size > _SMALL:
                self.schedule.stop_at(batch.size)
        # A batch that gives nothing must still use up the budget.
        if not found:
            self.solver.spent += 1
        return found

    def _survey(self, size: int) -> list[Candidate]:
        if self._budget.expired:
            return []
        spare = _SPARE_DRAWS if self._is_exact and size > 2 * _SMALL else 1
        return self.evaluate(self._space.survey(size, self._count(size) * spare))

    def _combine(self, size: int) -> None:
        """Tries direct sums of the best smaller cases, with as many copies of one as fit."""
        sums = []
        for _ in range(self._count(size)):
            blocks: list[Sketch] = []
            while (left := size - sum(block.size for block in blocks)) > 0:
                part = left if blocks and self._rng.random() < 0.6 else self._size(max(1, left - 1))
                if part > left or (elite := self._elite(part)) is None:
                    break
                blocks += [elite.sketch] * self._space.pick([1, left // part, left // part])
            sums += [self._space.direct_sum(blocks)] if blocks else []
        sums = [each for each in sums if self._space.has_few_atoms(each.sizes)]
        self._consider(self.evaluate(sums))

    def _wander(self, size: int, largest: int) -> None:
        """Makes discrete changes for as long as they help. The first may change the size."""
        if (current := self._elite(size)) is None:
            return
        size = self.schedule.near(min(size + self._space.pick([0, 0, 1, -1]), largest))
        for step in range(_WALK_STEPS):
            changed = self._space.mutations(current.sketch, size, self._count(size))
            best = max(self.evaluate(changed), key=score, default=current)
            if step and (best.score <= current.score + _LEAST_GAIN or current.score > PROMISING):
                break
            current = best
        self._consider([current])

    def _evolve(self, size: int) -> None:
        start = self._start(size)
        if start is None or (self._is_exact and not start.sketch.is_small):
            return
        solver, known = self.solver, self.tally.simplest
        stop = solver.spent + (_AN_EXACT_CLIMB if self._is_exact else _A_CLIMB)
        stop = np.inf if self.schedule.costs_alike else stop

        def is_spent() -> bool:
            return solver.spent > stop or self._budget.expired or self.tally.simplest is not known

        best = Evolution(self._space, solver, start, is_spent).best()
        self._consider([best, *solver.solve(stacked([best.sketch]))])

    def _consider(self, candidates: Sequence[Candidate]) -> None:
        """Keeps the best candidates, and has a violation or a likely tie checked exactly."""
        ranked = sorted(candidates, key=score, reverse=True)
        for candidate in ranked[:2]:
            if candidate.score <= PROMISING or self._is_exact:
                self._keep(candidate)
            elif self.examiner.is_new(candidate) and self.examiner.confirms(candidate):
                self._keep(candidate)
                return
        if ranked and not self._is_exact:
            self.examiner.check_some(ranked)

    def _keep(self, candidate: Candidate) -> None:
        elites = self._elites[candidate.sketch.size]
        rivals = [elite for elite in elites if abs(elite.score - candidate.score) < _SAME_SCORE]
        # Of near-equal scores one is kept: the better, or by chance the newer, for variety.
        if all(
            candidate.score > rival.score or self._rng.random() < _NEWER_WINS for rival in rivals
        ):
            elites[:] = [e for e in elites if not any(e is rival for rival in rivals)] + [candidate]
            elites.sort(key=score, reverse=True)
            del elites[_ELITES_PER_SIZE:]
