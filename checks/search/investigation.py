"""The whole search of one claim: corners, breadth, depth, large cases, and then shrinking."""

import math
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from margincheck.checks.language.outcomes import witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.checks.search import breadth, large_spectra
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.constructions import constructed
from margincheck.checks.search.corners import corner_cases
from margincheck.checks.search.hunter import Hunter, can_hunt
from margincheck.checks.search.large_points import FamilySearch, family_searches
from margincheck.checks.search.sampling import PilotTally
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally

_SHRINK_SECONDS = 1.5  # allowed past a deadline, so that a late find is still readable
_A_SMALLER_SIZE, _MOST_SMALLER_SIZES = 400, 8  # cases for each size below a counterexample's
# The optimiser's rounds double from the first. After each come long spectra, or families of points.
_FIRST_ROUND, _LONG_SPECTRA, _FAMILY_SHARE = 600, 100, 1 / 20
_BESIDE_CONSTRUCTION = 4  # the plain search gets this much less, for the cases that one misses
_MOST_ENTRIES_DRAWN = 150
_GENERATED = 4  # cases from a domain's generator, for each that Hypothesis would have drawn
_NEAR_LIMIT = 0.9  # of the largest size that was checked
_SLACK_DIGITS = 9  # slacks that agree to so many are one, and the smaller case stands for both


def seed_for(seed: int, name: str) -> int:
    """Each claim has its own stream, so that its cases do not depend on which others run."""
    return (seed << 32) + zlib.crc32(name.encode())


class Investigation:
    def __init__(self, claim: Claim, budget: Budget, seed: int) -> None:
        self.tally = PilotTally(claim) if is_sampled(claim) else Tally(claim)
        self._budget = budget
        self._seed = seed_for(seed, claim.id)
        self.hunter = Hunter(self.tally, budget, self._seed) if can_hunt(self.tally) else None
        self._hunters = [self.hunter] if self.hunter else []
        if self.hunter and self.hunter.reach.is_complete:
            self.tally.largest_allowed = self.hunter.reach.limit
        self.may_roam = claim.over.admits_all or self.hunter is not None
        self._rng = np.random.default_rng(self._seed)
        self._has_constructed = False
        self._families: list[FamilySearch] = []
        self._long: large_spectra.LongSpectra | None = None

    @property
    def searched(self) -> int:
        return sum(hunter.solver.searched for hunter in self._hunters)

    @property
    def _spent(self) -> float:
        return sum(hunter.solver.spent for hunter in self._hunters)

    def replay(self, cases: Iterable[Case]) -> bool:
        for case in cases:
            self.tally.check(case)
        return self.tally.simplest is not None

    def refute(self) -> bool:
        """Search until one counterexample is confirmed or the budget is spent."""
        self.tally.max_size = self._budget.max_size or math.inf
        for _ in self._stages():
            if self._is_settled() or self._budget.expired:
                break
        self.tally.raise_unless_refuted()
        return self.tally.simplest is not None

    @property
    def sizes(self) -> dict[str, int]:
        """The largest that were checked, in full or in closed form."""
        sizes = dict(self.tally.sizes)
        for search in self._families:
            sizes["m"] = max([sizes.get("m", 0), *map(search.size_of, search.tally.holding)])
        return sizes if self.tally.cases else {}

    @property
    def is_closest_at_limit(self) -> bool:
        tally = self.tally
        if tally.closest is None or not tally.sizes:
            return False
        closest = [(tally.least_slack, tally.domain.size(tally.closest) or 0)]
        closest += [
            (f.tally.least_slack, f.size_of(f.tally.closest))
            for f in self._families
            if f.tally.closest
        ]
        slack, size = min((round(slack, _SLACK_DIGITS), size) for slack, size in closest)
        return slack < 1 and size >= _NEAR_LIMIT * self._largest_size

    @property
    def _largest_size(self) -> float:
        """Infinite if the premises allow none beyond what was searched."""
        sizes = list(self.sizes.values())
        if self.hunter and self.hunter.reach.is_complete:
            return math.inf
        return sizes[0] if self.tally.domain.over or not self.tally.domain.let else max(sizes)

    def _is_settled(self) -> bool:
        return self.tally.simplest is not None

    def _after_corners(self) -> None:
        """For whatever else may settle a claim before the search begins."""

    def _stages(self) -> Iterator[None]:
        if self.may_roam:
            for case in corner_cases(self.tally):
                if self.tally.simplest is None and not self._budget.expired:
                    self.tally.check(case, if_decidable=True)
        self._after_corners()
        yield
        if self.hunter and self._budget.stops_at_proof:
            # Someone is waiting, and the optimiser's first surveys find more than Hypothesis's do.
            self._construct()
            self._hunters[0].hunt(_FIRST_ROUND / 2)
            yield
            yield from self._large_cases()
        if generator := self.tally.domain.generator:
            cases = generator(self._rng, self._budget.max_size)
            for case in filter(None, islice(cases, _GENERATED * self._budget.cases)):
                self.tally.check(case, if_decidable=True)
                yield
        elif self._budget.cases and _can_be_drawn(self.tally):
            is_even = self.hunter and self.hunter.reach.is_even
            parts = 3 if is_even or is_sampled(self.tally.claim) else 8
            share = (self._budget.deadline - time.monotonic()) / parts if self.hunter else None
            breadth.draw_cases(self.tally, self._budget.within(share), self._seed)
            yield
        self._construct()
        while any(hunter.reach.limit for hunter in self._hunters):
            if (left := self._budget.searched - self._spent) <= 0:
                return
            allowed = min(left, max(self._spent, _FIRST_ROUND))
            for position, hunter in enumerate(self._hunters):
                hunter.hunt(allowed / (_BESIDE_CONSTRUCTION if position else 1))
                yield
            yield from self._large_cases()

    def _large_cases(self) -> Iterator[None]:
        claim, limit = self.tally.claim, self._budget.max_size
        if large_spectra.is_in_language(claim):
            limit = large_spectra.limit_for(claim, limit)
            self._long = self._long or large_spectra.LongSpectra(self.tally, limit, self._rng)
            for _ in range(_LONG_SPECTRA + int(self._spent * _FAMILY_SHARE)):
                self._long.try_one()
                yield
        self._families = self._families or family_searches(claim, self._budget, self._seed)
        for search in self._families:
            if search.tally.simplest is None:
                search.hunter.hunt(self._spent * _FAMILY_SHARE * math.sqrt(search.family.seed_size))
            if search.tally.simplest is not None:
                self.tally.check(search.simplest(), if_decidable=True)
            elif search.tally.closest and not self.tally.cases:
                self.tally.check(search.in_full(search.tally.closest), if_decidable=True)
            yield

    def simplify(self) -> None:
        """Look among smaller sizes for as long again, and shrink the best counterexample."""
        if self._long:
            self._long.shorten(self._budget)
        self._construct()
        if len(self._hunters) > 1:
            # A construction's own variables shrink without breaking its premises.
            free = self._hunters[0]
            if free.tally.simplest is None:
                free.hunt(
                    _FIRST_ROUND, below=1 + (self.tally.domain.size(self.tally.simplest or {}) or 1)
                )
            if free.tally.simplest is not None:
                self._simplify(free.tally, free)
                self.shrink()
                return
        self._simplify(self.tally, self.hunter)

    def _construct(self) -> None:
        if (
            self.hunter
            and not self.hunter.rounder.space.is_lead_alone
            and not self._has_constructed
        ):
            self._has_constructed, free = True, constructed(self.tally, self._rng)
            self._hunters[:0] = [Hunter(free, self._budget, self._seed)] if free else []

    def _simplify(self, tally: Tally, hunter: Hunter | None) -> None:
        shrinker = self._shrinker(tally, hunter)
        # Smaller sizes were searched before a large case was found, and had no counterexample.
        smaller = min((tally.domain.size(tally.simplest or {}) or 2) - 1, _MOST_SMALLER_SIZES)
        stop = 2 * self._spent + _A_SMALLER_SIZE * smaller * (not shrinker.is_large())
        smallest = None
        while hunter and smallest is not tally.simplest:
            shrinker.drop_entries()
            smallest = tally.simplest
            hunter.hunt(stop - self._spent, below=tally.domain.size(smallest or {}))
        shrinker.shrink()

    def shrink(self) -> None:
        self._shrinker(self.tally, self.hunter).shrink()

    def simplified_failure(self) -> Witness:
        self.simplify()
        assert self.tally.simplest is not None
        return witness(self.tally.claim, self.tally.simplest)

    def _shrinker(self, tally: Tally, hunter: Hunter | None) -> Shrinker:
        deadline = max(self._budget.deadline, time.monotonic()) + _SHRINK_SECONDS
        budget = replace(self._budget, deadline=deadline)
        return Shrinker(tally, budget, hunter.rounder if hunter else None)


def _can_be_drawn(tally: Tally) -> bool:
    """Hypothesis limits how much one draw may hold."""
    fixed = [[int(x) for x in kind.axes if x.isdecimal()] for kind in tally.domain.arrays.values()]
    return sum(map(math.prod, fixed)) <= _MOST_ENTRIES_DRAWN
