"""Follows the case of the largest ratio outwards, far past where floats can search.

One variable, or all of them, is multiplied by 10, by 10², by 10⁴ and so on, for as long as the
ratio rises. A ratio that has a bound levels off on the way.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from margincheck.checks.formula.building import chained
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Comparison, Node
from margincheck.checks.kinds import Integer, Large, Small
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.orders.timed import Allowance, TimedEvaluation
from margincheck.checks.search.budget import Budget
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

_POWERS = [2**step for step in range(9)]  # a case's numbers are moved out by 10 to these
_RISE = math.log(1.01)
_HIDDEN = 8  # the power of its logarithm by which a tilde's ratio may grow
_LEAST_BITS = 20  # that must be right in a ratio
Direction: TypeAlias = Mapping[str, int]  # 1 for each variable that grows, and -1 if it shrinks
Scalable: TypeAlias = "int | Fraction | tuple[Scalable, ...]"


class _Reading(NamedTuple):
    """The logarithms of the ratio and of what a tilde hides."""

    ratio: float
    hidden: float


class Pushing:
    """`claim` has numbers for the constants of its premises. `logarithm` is that of a tilde.

    A ratio counts as growing if its own logarithm rises by more than `rise` in the last step.
    """

    def __init__(
        self,
        claim: Claim,
        bounds: Sequence[tuple[Node, Node]],
        logarithm: Node | None,
        rise: float = _RISE,
    ) -> None:
        self._claim, self._logarithm, self._rise = claim, logarithm, rise
        self._ratios = [chained(small, "/", large) for small, large in bounds]

    def growth(
        self, start: Case, budget: Budget, directions: Sequence[Direction] | None = None
    ) -> str:
        """How the ratio goes on growing from this case, if it does. By default any may move."""
        for direction in self._directions(start) if directions is None else directions:
            if power := self._last_rise(start, direction, budget):
                moves = (f"{name} times 10^{sign * power}" for name, sign in direction.items())
                return f"it rises from the case below, and still does at {' and '.join(moves)}"
        return ""

    def _directions(self, case: Case) -> Iterator[Direction]:
        """Sizes stay as they are, since a larger one costs more work."""
        over = self._claim.over
        fixed = {*over.size_names, *over.count_names}
        names = [name for name, x in case.items() if name not in fixed and _is_scalable(x)]
        shrinking = [name for name in names if not isinstance(over.variables[name], Integer)]
        yield from ({name: 1} for name in names)
        yield from ({name: -1} for name in shrinking)
        numbers = [name for name in names if name not in over.arrays]
        if len(numbers) > 1:
            yield dict.fromkeys(numbers, 1)
            yield {x: -1 if x in shrinking and abs(case[x]) < 1 else 1 for x in numbers}

    def _last_rise(self, start: Case, direction: Direction, budget: Budget) -> int:
        """The last power of 10 that could be computed, if the ratio still rose there; or else 0."""
        last: _Reading | None = None
        rising_at = 0
        for power in (0, *_POWERS):
            moved = {x: _scaled(start[x], sign * power) for x, sign in direction.items()}
            try:
                reading = self._read({**start, **moved}, budget.deadline)
            except Undefined:
                return 0
            except (Undecided, OverflowError):
                break
            if reading is None or (last and reading.ratio <= last.ratio):
                return 0
            if last:
                allowed = self._rise + _HIDDEN * max(reading.hidden - last.hidden, 0)
                rising_at = power if reading.ratio - last.ratio > allowed else 0
            last = reading
        return rising_at

    def _read(self, case: Case, deadline: float) -> _Reading | None:
        """It is None if the case is not one of the claim's, or has no ratio above 0."""
        at = TimedEvaluation({**case, **self._claim.constants}, Allowance(deadline))
        if self._claim.over.misfit(case) or not at.every(self._claim.premises).holds:
            return None
        ratios = [x for each in self._ratios if (x := _log_of(at, each)) is not None]
        if not ratios:
            return None
        hidden = None if self._logarithm is None else _log_of(at, self._logarithm)
        return _Reading(max(ratios), hidden or 0.0)


def closing_in(claim: Claim, explicit: Claim, case: Case, budget: Budget) -> str:
    """How an inequality's sides go on closing in, as its large and small variables move on."""
    then = claim.conclusion
    if not isinstance(then, Comparison) or then.sign not in ("<", "<=", ">", ">="):
        return ""
    low, high = then.sides if then.sign in ("<", "<=") else then.sides[::-1]
    # A side that is negative changes places with the other.
    side = "max(a, 0) + max(-b, 0)"
    bounds = [(written(side, a=low, b=high), written(side, a=high, b=low))]
    signs = {
        name: 1 if isinstance(kind, Large) else -1
        for name, kind in claim.over.variables.items()
        if isinstance(kind, Large | Small)
        and name not in (*claim.over.size_names, *claim.over.count_names)
        and _is_scalable(case.get(name))
    }
    directions = [signs] if len(signs) > 1 else []
    directions += [{name: sign} for name, sign in signs.items()]
    return Pushing(explicit, bounds, None).growth(case, budget, directions)


def _log_of(at: Evaluation, formula: Node) -> float | None:
    """The logarithm of a value's size, or None if the value is 0 or infinite."""
    value = Bracket.of(at.value(formula)).upper
    if isinstance(value, float) or value == 0:
        return None
    ball = algebraic.accurate_ball(value)
    found = float(abs(ball).log())
    if ball.rel_accuracy_bits() < _LEAST_BITS or not math.isfinite(found):
        raise Undecided("the value is past what a ball can tell")
    return found


def _is_scalable(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_scalable, value))
    return isinstance(value, int | Fraction)


def _scaled(value: Scalable, power: int) -> Scalable:
    if isinstance(value, tuple):
        return tuple(_scaled(each, power) for each in value)
    return value * 10**power if power >= 0 else Fraction(value, 10**-power)
