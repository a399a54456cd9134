"""How large the optimiser's cases get, and what each size costs."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from margincheck.checks.formula.tree import conjuncts, variables_in
from margincheck.checks.kinds import PointSet
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import NONTRIVIAL_SIZE
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.scalars import Formula

MAX_SIDE, MAX_LENGTH = 256, 20_000  # of a matrix and of a vector, whatever is asked for
A_BATCH = 32  # ordinary cases that one batch may cost
_LONGER = 8  # a vector may be so many times as long as a matrix is wide
# Sizes reach their limit in this many surveys. That is all that the quick profile has, so a formula
# with operations on arrays, whose surveys cost more, takes fewer and larger steps.
_STEPS, _COSTLY_STEPS = 36, 20
_ALWAYS_AFFORDABLE = 8
_GROWTH_SHARE, _HEAD_START = 0.5, 200  # of all work, and in ordinary cases
_FAIR_SHARE = 0.2  # of all work, for the sizes between two powers of 2
_MOST_BEYOND = 200
_MOST_FURTHER = 8  # sizes that are taken past the usual limit, if the premises allow none below it


def _allowed_among(sizes: Iterable[int], space: JointSpace, budget: Budget) -> Iterator[int]:
    """Yields the sizes that the premises allow, until the time is up."""
    for size in sizes:
        if size > _ALWAYS_AFFORDABLE and budget.expired:
            return
        if space.sizes_at(size) is not None:
            yield size


def _has_premises_on_sizes(claim: Claim) -> bool:
    names = {*claim.over.size_names, *claim.constants}
    return any(variables_in(x) <= names for x in conjuncts(*claim.size_premises, *claim.premises))


def _thinned(sizes: Sequence[int], usual: int) -> list[int]:
    """Past the usual limit it keeps a few, since testing each for a short sum takes long."""
    beyond = sizes[usual:][::-1]
    return [*sizes[:usual], *beyond[:: 1 + len(beyond) // _MOST_BEYOND][::-1]]


class SizeSchedule:
    """Decides how large the next case may be. `sizes` are those that the premises allow.

    A trend may be followed past them, up to `ceiling`. No setting takes that past `most`.
    """

    def __init__(self, space: JointSpace, formula: Formula, budget: Budget) -> None:
        is_long = all(len(kind.axes) == 1 for kind in space.kinds.values())
        is_long &= formula.has_operations
        usual = budget.max_eigenvalues * (_LONGER if is_long else 1)
        most = MAX_LENGTH if is_long else MAX_SIDE
        if isinstance(space.kinds.get(space.main), PointSet):
            usual = most = budget.max_points
        elif space.main and not is_long:
            most = usual
        limit = min(budget.max_size or usual, most) if space.axes else 1
        self.most, self.ceiling = most, min(budget.max_size or most, most)
        self.sizes = list(range(1, limit + 1))
        if space.size_names:
            if formula.claim.chances and not _has_premises_on_sizes(formula.claim):
                self.sizes = _thinned(self.sizes, usual)
            self.sizes = list(_allowed_among(self.sizes, space, budget))
            if not self.sizes:
                beyond = range(limit + 1, 1 + min(self.ceiling, usual * _LONGER))
                self.sizes = list(islice(_allowed_among(beyond, space, budget), _MOST_FURTHER))
        # The premises allow no larger size. A look that the clock cut short does not show that.
        self.past_limit = space.past_a_limit(dict.fromkeys(space.axes, limit))
        is_cut_off = formula.claim.chances or self.past_limit or budget.expired
        self.is_complete = self.limit < limit and not is_cut_off
        # Points or a spectrum alone, with numeric quantities alone: all cases cost about the same.
        self.costs_alike = space.is_sole_array and not (formula.is_costly or formula.has_operations)
        self._steps = _COSTLY_STEPS if formula.has_operations else _STEPS
        self._step, self._spent = 0, Counter[int]()
        self._on_growth = 0.0
        self._cost: dict[int, float] = {}

    @property
    def limit(self) -> int:
        return max(self.sizes[-1:], default=0)

    @property
    def is_growing(self) -> bool:
        return self._step < self._steps and self.limit > 1

    @property
    def may_grow(self) -> bool:
        return self._on_growth <= _GROWTH_SHARE * self._spent.total() + _HEAD_START

    def largest(self, grows: bool) -> int:
        """The largest size that the optimiser may try next. It rises if `grows` is set."""
        if grows:
            self._step += 1
        return self._size_after(self._step)

    def hurry(self) -> None:
        """Leaves out steps of the growth, so that the next one about doubles the size."""
        wanted = 2 * self.largest(grows=False)
        while self._step + 1 < self._steps and self._size_after(self._step + 1) < wanted:
            self._step += 1

    def _size_after(self, steps: int) -> int:
        share = min(1, steps / self._steps)
        return self.near(round(NONTRIVIAL_SIZE * (self.limit / NONTRIVIAL_SIZE) ** share))

    def near(self, size: int) -> int:
        """The largest allowed size up to this one, or else the least."""
        return self.sizes[max(bisect_right(self.sizes, size) - 1, 0)]

    def stop_at(self, size: int) -> None:
        del self.sizes[bisect_left(self.sizes, size) + 1 :]

    def charge(self, size: int, spent: float, *, for_growth: bool) -> None:
        self._spent[size.bit_length()] += math.ceil(spent)
        if for_growth:
            self._on_growth += spent

    def note_cost(self, size: int, cost: float) -> None:
        self._cost[size] = max(cost, self._cost.get(size, 0) / 2)

    def cost(self, size: int) -> float:
        """Estimates what a case of this size costs, from the nearest smaller size tried."""
        known = max((each for each in self._cost if each <= size), default=None)
        return 0.0 if known is None else self._cost[known] * (size / known) ** 2

    def has_had_its_share(self, size: int) -> bool:
        is_costly = size > _ALWAYS_AFFORDABLE and self.cost(size) > 1
        return is_costly and self._spent[size.bit_length()] > _FAIR_SHARE * self._spent.total()
