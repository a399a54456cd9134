"""Plain cases of moderate size, which a construction brings into the premises.

Hypothesis all but never draws a function that is in a class, or a law that meets a bound for all t.
The optimiser does, but it dwells on the edge of the premises, where rounding often loses them.
"""

from collections.abc import Iterator

from margincheck.checks.formula.tree import OverKind, has
from margincheck.checks.kinds import Integer
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.model.domain import Case
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.rational import simplest_near

_SIZES = 2, 3, 3, 3, 4, 5
_TRIES_A_CASE = 8
_SHARE_OF_TIME = 1 / 5


def are_wanted(tally: Tally) -> bool:
    has_functions = any(isinstance(kind, FunctionTable) for kind in tally.variables.values())
    return has_functions or any(has(each, OverKind) for each in tally.claim.premises)


class ConstructedCases:
    """`hunter` is that of the construction. It goes on until `tally` has the budget's cases."""

    def __init__(self, tally: Tally, hunter: Hunter, budget: Budget) -> None:
        self._tally, self._hunter, self._budget = tally, hunter, budget

    def propose(self, effort: float) -> Iterator[None]:
        budget, tally = self._budget.share(_SHARE_OF_TIME), self._tally
        for _ in range(_TRIES_A_CASE * budget.cases if self._hunter.schedule.limit else 0):
            if budget.expired or min(tally.cases, 3 * tally.nontrivial) >= budget.cases:
                return
            if (case := self._case()) is not None:
                self._hunter.tally.check(case, if_decidable=True)
            yield

    def _case(self) -> Case | None:
        rounder, solver = self._hunter.rounder, self._hunter.solver
        space = rounder.space
        if (sizes := space.sizes_at(self._hunter.schedule.near(space.pick(_SIZES)))) is None:
            return None
        case = dict(rounder.decimal(space.sample(sizes), space.pick([1, 2])))
        case |= zip(solver.integers, map(int, space.pick(solver.choices(sizes))), strict=True)
        for name, kind in solver.reals.items():
            value = float(from_free(kind, 2 * space.rng.normal() + 1))
            case[name] = int(value) if isinstance(kind, Integer) else simplest_near(value, 0.1)
        return case
