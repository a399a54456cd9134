"""A number of seconds, shared among several jobs that run one after another."""

from dataclasses import dataclass


@dataclass
class Allowance:
    """What one job does not use is left for the others."""

    seconds: float
    spent: float = 0.0

    @property
    def is_used_up(self) -> bool:
        return self.spent >= self.seconds

    def share(self, jobs_left: int, least: float) -> float:
        """An equal share of what is left, but no less than a job needs to be of any use."""
        return max((self.seconds - self.spent) / jobs_left, min(least, self.seconds))
