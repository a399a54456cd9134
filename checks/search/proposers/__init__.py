"""The sources of cases. Each puts its cases to the same tally, which decides them exactly."""

from collections.abc import Iterator
from typing import Protocol


class Proposer(Protocol):
    def propose(self, effort: float) -> Iterator[None]:
        """Tries cases, and yields wherever the search may stop.

        `effort` is in ordinary cases of the optimiser. A proposer with a fixed list ignores it.
        """
