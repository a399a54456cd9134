"""The sizes at which the gradient is followed. They double, and each has its share of the work."""

from collections.abc import Iterator
from dataclasses import dataclass

from margincheck.checks.search.scalars import Candidate
from margincheck.checks.search.size_schedule import SizeSchedule
from margincheck.checks.search.trend import NEAR_A_TIE, is_closing, nearest

# What each rung may spend in one sweep, in ordinary cases. It doubles from the first to the last.
_FIRST_SHARE, _LAST_SHARE = 100, 1600
# It has this many times as much, if doubling the size below it cut the gap to this share or less.
_WHILE_CLOSING, _QUICKLY = 4, 0.9
_CHEAP = 600  # with no such trend, a rung has less in proportion where a climb costs more than this
_SMALL = 4  # a rung below this size has less too, since the structured cases cover those well
_ADVANCE = 400  # that a rung may borrow for its first climb
_LOWER = 0.85  # a rung that is too large for a climb, or for an exact check, comes down to this


@dataclass
class Rung:
    """The sizes above `floor`, up to `top`. `best` came nearest to failing, ties apart."""

    floor: int
    top: int
    credit: float = 0.0  # work that it may spend; a costly rung saves up for several sweeps
    least_cost: float = 0.0  # of one climb, as last seen
    climbs: int = 0
    best: Candidate | None = None
    has_a_tie: bool = False

    def note(self, found: list[Candidate]) -> None:
        untied = [each for each in found if each.score < -NEAR_A_TIE]
        self.has_a_tie |= len(untied) < len(found)
        self.best = nearest([*untied, *filter(None, [self.best])])

    def lower(self, too_large: int) -> None:
        self.top = min(int(too_large * _LOWER), self.top)


class Ladder:
    def __init__(self, schedule: SizeSchedule) -> None:
        self._schedule = schedule
        tops = [2**power for power in range(1, (schedule.ceiling - 1).bit_length() + 1)]
        self._rungs = [Rung(top // 2, min(top, schedule.ceiling)) for top in tops]
        if schedule.limit <= 1:
            self._rungs = [Rung(0, 1)]
        self._sweeps = 0

    def sweep(self, largest: float) -> Iterator[tuple[Rung, Rung | None]]:
        """Yields each rung that can afford a climb, with the last below it that has a best case."""
        share = min(_FIRST_SHARE * 2 ** min(self._sweeps, 10), _LAST_SHARE)
        self._sweeps += 1
        lower: list[Rung] = []
        costs = [0.0, 0.0]  # of a climb on each rung so far
        for rung in (each for each in self._rungs if each.floor < min(each.top, largest)):
            trend = [each.best for each in lower[-2:] if each.top >= rung.floor / 4]
            if len(trend) < 2:
                trend = [None, None]
            if rung.floor >= self._schedule.limit and not is_closing(trend[0], trend[1]):
                return
            growth = max(costs[-1] / costs[-2], 1) if costs[-2] else 1
            cost = rung.least_cost or costs[-1] * growth
            if is_closing(trend[0], trend[1], _QUICKLY) and not lower[-1].has_a_tie:
                rung.credit += share * _WHILE_CLOSING
            else:
                rung.credit += share * _CHEAP / max(cost, _CHEAP) * min(rung.top / _SMALL, 1)
            if rung.credit + (0 if rung.climbs else _ADVANCE) >= cost:
                yield rung, lower[-1] if lower else None
            costs.append(rung.least_cost or cost)
            if rung.best:
                lower.append(rung)
