"""What follows a find: a search among smaller sizes, and then shrinking."""

import time
from dataclasses import replace
from functools import cached_property

from margincheck.checks.search.budget import Budget
from margincheck.checks.search.float_shrinking import is_costly, shrink_in_floats
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally

_SHRINK_SECONDS = 1.5  # at the least, even past a deadline, so that a late find is still readable
# Simplifying searches this many cases for each size below the counterexample's, for up to 8 sizes.
_A_SMALLER_SIZE, _MOST_SMALLER_SIZES = 400, 8
_MOST_FOR_SMALLER = 12_000  # besides those, it searches for as long again, up to this many cases


class Simplifier:
    """Works on a tally's simplest counterexample, with the hunter of that tally if it has one."""

    def __init__(self, budget: Budget) -> None:
        self._of_the_search = budget

    def simplify(self, tally: Tally, hunter: Hunter | None, spent: float) -> None:
        """`spent` is the work that it took to find."""
        if hunter and tally.simplest:
            self._look_among_smaller(tally, hunter, min(spent, _MOST_FOR_SMALLER))
        self.shrink(tally, hunter)

    def shrink(self, tally: Tally, hunter: Hunter | None) -> None:
        if hunter and is_costly(tally, hunter.rounder):
            shrink_in_floats(tally, self._budget, hunter.rounder)
        else:
            Shrinker(tally, self._budget, hunter.rounder if hunter else None).shrink()

    def _look_among_smaller(self, tally: Tally, hunter: Hunter, effort: float) -> None:
        shrinker, stop = Shrinker(tally, self._budget, hunter.rounder), hunter.solver.spent + effort
        # Smaller sizes were searched before a large case was found, and had no counterexample.
        if not shrinker.is_large():
            smaller = (tally.domain.size(tally.simplest or {}) or 2) - 1
            stop += _A_SMALLER_SIZE * min(smaller, _MOST_SMALLER_SIZES)
            hunter.narrow(tally.simplest or {})
        smallest = None
        while smallest is not tally.simplest:
            if not is_costly(tally, hunter.rounder):
                shrinker.drop_entries()
            smallest = tally.simplest
            hunter.hunt(stop - hunter.solver.spent, below=tally.domain.size(smallest or {}))

    @cached_property
    def _budget(self) -> Budget:
        """It is first asked for just after the find."""
        deadline = max(self._of_the_search.deadline, time.monotonic() + _SHRINK_SECONDS)
        return replace(self._of_the_search, deadline=deadline)
