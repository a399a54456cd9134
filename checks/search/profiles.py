"""How hard a run tries."""

import math
import numbers
from dataclasses import dataclass, replace

from margincheck.checks.search.budget import Budget
from margincheck.theory.errors import InvalidInput


@dataclass(frozen=True)
class Profile:
    name: str
    budget: Budget
    least_cases: int = 20  # that `held` needs
    least_nontrivial: int = 8
    bisections: int = 3  # of each constant, for a report
    shares_trials: bool = False  # one study is long enough to spread over all workers
    # Whether it is brief with a fact of the library, a line of the journal, and a shipped
    # proof. Their search is `lightened`, and the steps of such a proof have none of their own.
    is_brief: bool = False

    def within(self, seconds: float | None, max_size: int | None = None) -> "Profile":
        if seconds is not None and not (isinstance(seconds, numbers.Real) and seconds > 0):
            raise InvalidInput(f"seconds is {seconds!r:.40}; it must be a positive number")
        return replace(self, budget=replace(self.budget.within(seconds), max_size=max_size))


QUICK = Profile("quick", Budget(cases=40, searched=1200), is_brief=True)
CI = Profile("ci", Budget(cases=220, searched=8000), 200, 50, bisections=6)
_DEEPEST = Budget(cases=600, searched=60_000, max_points=18, max_eigenvalues=128)
DEEP = Profile("deep", _DEEPEST, 500, 150, bisections=10, shares_trials=True)
# The optimiser's first round alone, which finds most of what a longer search would.
GLANCE = Profile("glance", Budget(cases=0, searched=200, stops_at_proof=True))
PROFILES = {profile.name: profile for profile in (QUICK, CI, DEEP)}


def lightened(budget: Budget) -> Budget:
    """Half of the cases and a quarter of the search. The whole is kept in reserve."""
    return replace(
        budget,
        cases=budget.cases // 2,
        searched=budget.searched / 4,
        fuller=budget,
        small_cases=budget.small_cases // 6,
    )


def timed_profile(seconds: float | None, max_size: int | None = None) -> Profile:
    """The profile of `try`, which searches for as long as it may, and to the largest sizes."""
    budget = replace(
        _DEEPEST, cases=120, searched=math.inf, stops_at_proof=True, tries_methods=True
    )
    return Profile("timed", budget).within(seconds, max_size)


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise InvalidInput(f"there is no profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
