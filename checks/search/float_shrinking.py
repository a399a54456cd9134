"""A counterexample whose exact check is slow is shrunk in floats, and then checked once more."""

import math
from dataclasses import replace

import numpy as np

from margincheck.checks.language.outcomes import Outcome, Status
from margincheck.checks.model.domain import Case
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.rounding import Rounder
from margincheck.checks.search.scalars import PROMISING
from margincheck.checks.search.shrink import Shrinker
from margincheck.checks.search.tally import Tally

_MANY_PARTS, _MANY_ENTRIES = 500, 100  # of an exact evaluation, and of a case
_MOST_WORK = 15_000  # ordinary cases
_A_CHECK, _AN_ENTRY = 6, 0.1  # of those, for handling a case of fractions
_CHECKS = 3  # steps, evenly spaced from the simplest back, in case floats were wrong about that


class _FloatTally(Tally):
    """It confirms nothing. A case fails in it if it fails by more than rounding explains."""

    def __init__(self, exact: Tally, rounder: Rounder) -> None:
        super().__init__(exact.claim)
        self.variables, self.max_size = exact.variables, exact.max_size
        self._rounder = rounder

    def _outcome(self, case: Case) -> Outcome:
        found = self._rounder.candidate_for(case)
        self.work += _A_CHECK + _AN_ENTRY * sum(map(np.size, found.sketch.arrays.values()))
        return Outcome(Status.FAILS if found.score > PROMISING else Status.HOLDS, -found.score)


def is_costly(tally: Tally, rounder: Rounder) -> bool:
    """Whether its simplest counterexample is slow to check, and plainly fails in floats too."""
    case, space = tally.simplest, rounder.space
    if case is None or space.main or type(rounder.solver.formula) is not FloatClaim:
        return False
    sizes, outcome = tally.domain.sizes(case), tally.recall(case)
    entries = sum(math.prod(kind.shape_at(sizes)) for kind in space.kinds.values())
    assert outcome is not None
    if outcome.parts < _MANY_PARTS and entries < _MANY_ENTRIES:
        return False
    with np.errstate(all="ignore"):
        return rounder.candidate_for(case).score > PROMISING


def shrink_in_floats(tally: Tally, budget: Budget, rounder: Rounder) -> None:
    seconds = tally.seconds_of_a_failure  # that are kept for the exact check at the end
    floats = _FloatTally(tally, rounder)
    floats.check(tally.simplest or {})
    Shrinker(
        floats, replace(budget, deadline=budget.deadline - seconds), rounder, _MOST_WORK
    ).shrink()
    steps = sorted(floats.failures, key=floats.complexity)
    for case in steps[:: -(-len(steps) // _CHECKS)]:
        if tally.check(case, if_decidable=True).status is Status.FAILS or budget.expired:
            return
