"""A short climb along the gradient at each size of the ladder."""

from collections.abc import Iterator

from margincheck.checks.search.hunter import Hunter


class Scouting:
    """A smooth claim that fails only from some size on mostly falls to the first climb there."""

    def __init__(self, hunter: Hunter) -> None:
        self._hunter = hunter

    def propose(self, effort: float) -> Iterator[None]:
        return self._hunter.scout()
