"""The one exception family. Messages show the offending value and the remedy."""

from typing import Any


class MargincheckError(Exception):
    """Base of every error that margincheck raises on purpose."""


class InvalidInput(MargincheckError, ValueError):
    """The input is malformed, or outside the domain of the definition."""


class LimitExceeded(InvalidInput):
    """The input is past a stated size limit."""


class Undecided(MargincheckError):
    """The answer is not known, beyond lying between `lower` and `upper` where they are given."""

    def __init__(self, message: str, lower: Any = None, upper: Any = None) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper


class TooClose(Undecided):
    """Two values could not be told apart. No limit of size was in the way."""


class SolverFailed(Undecided):
    """A numeric solver gave no candidate, which says nothing about the answer."""

    def __init__(self, message: str = "a solver gave no candidate", *ends: Any) -> None:
        super().__init__(message, *ends)
