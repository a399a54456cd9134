"""The whole search of one claim: corners, breadth, depth, large cases, and then shrinking."""

import math
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from margincheck.checks.language.evaluation import witness
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.checks.search import breadth, large_spectra
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.corners import corner_cases
from margincheck.checks.search.hunter import Hunter, can_hunt
from margincheck.checks.search.large_points import FamilySearch, family_searches
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally

_SHRINK_SECONDS = 1.5  # allowed past a deadline, so that a late find is still readable
_SMALLER_SEARCH = 3000
# The optimiser's rounds double from the first. After each come long spectra, or families of points.
_FIRST_ROUND, _LONG_SPECTRA, _FAMILY_SHARE = 600, 100, 1 / 20
_NEAR_LIMIT = 0.9  # of the largest size that was checked
_SLACK_DIGITS = 9  # slacks that agree to so many are one, and the smaller case stands for both


def seed_for(seed: int, name: str) -> int:
    """Each claim has its own stream, so that its cases do not depend on which others run."""
    return (seed << 32) + zlib.crc32(name.encode())


class Investigation:
    def __init__(self, claim: Claim, budget: Budget, seed: int) -> None:
        self.tally = Tally(claim)
        self._budget = budget
        self._seed = seed_for(seed, claim.id)
        self.hunter = Hunter(self.tally, budget, self._seed) if can_hunt(self.tally) else None
        self.may_roam = claim.over.admits_all or self.hunter is not None
        self._rng = np.random.default_rng(self._seed)
        self._families: list[FamilySearch] = []

    @property
    def searched(self) -> int:
        return self.hunter.solver.searched if self.hunter else 0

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
        return slack < 1 and size >= _NEAR_LIMIT * next(iter(self.sizes.values()))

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
        if self._budget.cases:
            share = (self._budget.deadline - time.monotonic()) / 3 if self.hunter else None
            breadth.draw_cases(self.tally, self._budget.within(share), self._seed)
            yield
        while self.hunter and (left := self._budget.searched - self.searched) > 0:
            self.hunter.hunt(min(left, max(self.searched, _FIRST_ROUND)))
            yield
            yield from self._large_cases()

    def _large_cases(self) -> Iterator[None]:
        claim, limit = self.tally.claim, self._budget.max_size
        if large_spectra.is_in_language(claim):
            for case in islice(
                large_spectra.long_cases(limit or large_spectra.USUAL_SIZE, self._rng),
                _LONG_SPECTRA,
            ):
                self.tally.check(case, if_decidable=True)
                yield
        self._families = self._families or family_searches(claim, self._budget, self._seed)
        for search in self._families:
            if search.tally.simplest is None:
                search.hunter.hunt(
                    self.searched * _FAMILY_SHARE * math.sqrt(search.family.seed_size)
                )
            if search.tally.simplest is not None:
                self.tally.check(search.simplest(), if_decidable=True)
            elif search.tally.closest and not self.tally.cases:
                self.tally.check(search.in_full(search.tally.closest), if_decidable=True)
            yield

    def simplify(self) -> None:
        """Look among smaller sizes for as long again, and shrink the best counterexample."""
        shrinker = self._shrinker()
        # Smaller sizes were searched before a large case was found, and had no counterexample.
        stop = 2 * self.searched + _SMALLER_SEARCH * (not shrinker.is_large())
        smallest = None
        while self.hunter and smallest is not self.tally.simplest:
            shrinker.drop_entries()
            smallest = self.tally.simplest
            self.hunter.hunt(stop - self.searched, below=self.tally.domain.size(smallest or {}))
        shrinker.shrink()

    def shrink(self) -> None:
        self._shrinker().shrink()

    def simplified_failure(self) -> Witness:
        self.simplify()
        assert self.tally.simplest is not None
        return witness(self.tally.claim, self.tally.simplest)

    def _shrinker(self) -> Shrinker:
        deadline = max(self._budget.deadline, time.monotonic()) + _SHRINK_SECONDS
        budget = replace(self._budget, deadline=deadline)
        return Shrinker(self.tally, budget, self.hunter.rounder if self.hunter else None)
