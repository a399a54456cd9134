"""How much a search may do. Budgets count cases, so a run repeats; a deadline only cuts it."""

import math
import time
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Budget:
    cases: int  # distinct cases from Hypothesis that are to meet the premises
    searched: float  # cases that the optimiser may evaluate in floats
    max_points: int = 16
    max_eigenvalues: int = 64
    deadline: float = math.inf

    @property
    def expired(self) -> bool:
        return time.monotonic() > self.deadline

    def within(self, seconds: float | None) -> "Budget":
        if seconds is None:
            return self
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))
