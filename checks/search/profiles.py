"""How hard a run tries."""

import math
from dataclasses import dataclass, replace

from margincheck.checks.search.budget import Budget
from margincheck.theory.errors import InvalidInput


@dataclass(frozen=True)
class Profile:
    name: str
    budget: Budget
    least_cases: int
    least_nontrivial: int

    def within(self, seconds: float | None) -> "Profile":
        return replace(self, budget=self.budget.within(seconds))


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("quick", Budget(cases=40, searched=1200), least_cases=20, least_nontrivial=8),
        Profile("ci", Budget(cases=220, searched=8000), least_cases=200, least_nontrivial=50),
        Profile(
            "deep",
            Budget(cases=600, searched=60_000, max_points=18, max_eigenvalues=128),
            least_cases=500,
            least_nontrivial=150,
        ),
    )
}


def timed_profile(seconds: float | None) -> Profile:
    """For a conjecture of one's own: search for as long as allowed, and to the largest sizes."""
    budget = Budget(cases=120, searched=math.inf, max_points=18, max_eigenvalues=128)
    return Profile("timed", budget.within(seconds), least_cases=20, least_nontrivial=8)


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise InvalidInput(f"there is no profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
