"""The whole search of one claim: known cases, breadth, depth, and then shrinking."""

import time
import zlib
from collections.abc import Iterable
from dataclasses import replace

from margincheck.checks.language.evaluation import witness
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.checks.search import breadth
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import Hunter, can_hunt
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally

_SHRINK_SECONDS = 1.5  # allowed past a deadline, so that a late find is still readable
_SMALLER_SEARCH = 3000


def seed_for(seed: int, name: str) -> int:
    """Each claim has its own stream, so that its cases do not depend on which others run."""
    return (seed << 32) + zlib.crc32(name.encode())


class Investigation:
    def __init__(self, claim: Claim, budget: Budget, seed: int) -> None:
        self.tally = Tally(claim)
        self._budget = budget
        self._seed = seed_for(seed, claim.id)
        self.hunter = Hunter(self.tally, budget, self._seed) if can_hunt(self.tally) else None

    @property
    def searched(self) -> int:
        return self.hunter.solver.searched if self.hunter else 0

    def replay(self, cases: Iterable[Case]) -> bool:
        for case in cases:
            self.tally.check(case)
        return self.tally.simplest is not None

    def refute(self) -> bool:
        """Search until one counterexample is confirmed or the budget is spent."""
        share = (self._budget.deadline - time.monotonic()) / 3 if self.hunter else None
        if self.tally.simplest is None and self._budget.cases:
            breadth.draw_cases(self.tally, self._budget.within(share), self._seed)
        if self.tally.simplest is None and self.hunter:
            self.hunter.hunt(self._budget.searched)
        self.tally.raise_unless_refuted()
        return self.tally.simplest is not None

    def simplify(self) -> None:
        """Look among smaller sizes for as long again, and shrink the best counterexample."""
        shrinker = self._shrinker()
        stop = 2 * self.searched + _SMALLER_SEARCH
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
