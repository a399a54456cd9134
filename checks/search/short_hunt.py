"""The search that no proof excuses: a claim's corner cases, and the optimiser's first round."""

import time
from dataclasses import replace

from margincheck.checks.model.claim import Claim
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import can_hunt
from margincheck.checks.search.profiles import GLANCE
from margincheck.checks.search.tally import Tally

_DRAWN_CASES = 8  # in the place of an optimiser, where there is none
_LEAST_SECONDS = 1.0  # even past a deadline, since a proof may come at the last moment


def short_budget(claim: Claim, whole: Budget) -> Budget:
    return replace(
        GLANCE.budget,
        cases=0 if can_hunt(Tally(claim)) else _DRAWN_CASES,
        deadline=max(whole.deadline, time.monotonic() + _LEAST_SECONDS),
        max_size=whole.max_size,
        small_cases=whole.small_cases,
    )
