"""How much a search may do. Budgets count cases, so a run repeats; a deadline only cuts it."""

import math
import time
from dataclasses import dataclass, replace

from margincheck.theory.errors import InvalidInput

_LARGEST = 10**18


@dataclass(frozen=True)
class Budget:
    cases: int  # distinct cases from Hypothesis that are to meet the premises
    searched: float  # cases that the optimiser may evaluate in floats
    small_cases: int = 750  # of small whole numbers, for each small shape
    max_points: int = 16
    max_eigenvalues: int = 64
    deadline: float = math.inf
    max_size: int | None = None  # if given, no case is larger, and long ones grow to it
    stops_at_proof: bool = False  # someone is waiting, so a proof ends the search
    # The claim has a shipped proof, so it gets no climb, and needs only one case.
    has_a_proof: bool = False
    fuller: "Budget | None" = None  # for a second search, if too few cases meet the premises
    tries_methods: bool = False  # the prover does all that it can, though no proof is asked for
    proves_first: bool = False  # the prover does not wait for the search to have a head start
    seeks_the_worst: bool = False  # a counterexample should fail by much, and need not be simple

    def __post_init__(self) -> None:
        if self.max_size is not None and not 1 <= self.max_size <= _LARGEST:
            raise InvalidInput(
                f"the largest size is {self.max_size}; it must be 1 to {_LARGEST:.0e}"
            )

    @property
    def is_timed(self) -> bool:
        """Whether only the clock ends the search, and no count of cases does."""
        return math.isinf(self.searched)

    @property
    def expired(self) -> bool:
        return time.monotonic() > self.deadline

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def share(self, fraction: float) -> "Budget":
        """The same effort, in this fraction of the time that is left."""
        return self.within(self.seconds_left * fraction)

    def expires_within(self, seconds: float) -> bool:
        return time.monotonic() + seconds > self.deadline

    def within(self, seconds: float | None) -> "Budget":
        if seconds is None:
            return self
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))
