"""The search's slack for a claim that has no numeric form, from exact checks one at a time."""

import numpy as np

from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.arithmetic import ROUNDING
from margincheck.checks.search import rounding
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.float_claim import FloatValues, Memo
from margincheck.checks.search.joint_space import JointSpace, Sketch
from margincheck.checks.search.scalars import WORK_A_CASE
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.rational import Floats, simplest_near

_CASES_A_CHECK = 2  # one exact check is charged as this many ordinary cases
_AN_ENTRY = 200  # the `work` that is charged for each entry of an array
_DIGITS = 7


class ExactFormula:
    is_costly, has_operations, tracks_errors = True, False, False

    def __init__(self, tally: Tally, space: JointSpace, budget: Budget) -> None:
        self.claim, self.work = tally.claim, 0.0
        self._tally, self._space, self._budget = tally, space, budget

    def slacks(self, values: FloatValues, memo: Memo) -> tuple[Floats, Floats]:
        """Like `FloatClaim.slacks`. Here `memo` keeps each sketch's exact arrays."""
        space, known = self._space, self._tally.simplest
        others = {*space.kinds, *space.size_names}
        numbers = {n: np.asarray(x) for n, x in values.items() if n not in others}
        shapes = [*map(np.shape, numbers.values()), *(values[n].shape[:2] for n in space.kinds)]
        entries = sum(np.asarray(values[name])[0].size for name in space.kinds)
        slacks = np.full((*np.broadcast_shapes((1, 1), *shapes), 2), np.nan)
        for at in np.ndindex(slacks.shape[:2]):
            if self._tally.simplest is not known or self._budget.expired:
                break
            if at[0] not in memo:
                memo[at[0]] = self._exact_form(values, at[0])
            case = {
                name: self._tally.variables[name].read(
                    simplest_near(float(x[at]), 10.0**-_DIGITS), name
                )
                if x[at] % 1
                else self._tally.variables[name].read(int(x[at]), name)
                for name, x in numbers.items()
            }
            outcome = self._tally.check({**memo[at[0]], **case}, if_decidable=True)
            self.work += _CASES_A_CHECK * WORK_A_CASE + _AN_ENTRY * entries
            if outcome.status is Status.PREMISE_UNMET:
                slacks[at] = min(outcome.slack, -ROUNDING), 0
            elif outcome.status in (Status.HOLDS, Status.FAILS):
                slacks[at] = 1, outcome.slack
        return slacks[..., 0], slacks[..., 1]

    def _exact_form(self, values: FloatValues, position: int) -> Case:
        space = self._space
        arrays = {name: np.asarray(values[name])[position, 0] for name in space.kinds}
        sizes = {name: int(values[name]) for name in space.size_names}
        for name, array in arrays.items():
            sizes |= zip(space.kinds[name].axes, array.shape, strict=True)
        sketch = Sketch(0, sizes, arrays)
        return rounding.recognised(space, sketch) or rounding.decimal(space, sketch, _DIGITS)
