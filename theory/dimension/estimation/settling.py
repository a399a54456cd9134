"""From ever more careful estimates of a spectrum to kγ, or to a bracket that says why not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data import inputs
from margincheck.theory.dimension import symbolic
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import LimitExceeded, Undecided

ExactTail: TypeAlias = Callable[[int], Exact]
# An error bound wider than this share of γ²k is poor arithmetic, and is never called a tie.
_WIDEST_TIE = 1e-6
_NEAR = Fraction(1, 10**12)
_LEAST, _GREATEST = Fraction(1, 10**290), Fraction(10**290)


@dataclass(frozen=True)
class Settled:
    """kγ lies from `lower` to `upper`. Where they differ, `reason` says what was in the way."""

    lower: int
    upper: int
    near_tie: bool = False
    reason: str = ""


@dataclass(frozen=True)
class Estimates:
    """The routes to one spectrum's tails: floats in units of `scale`, and then the exact one.

    Each is computed only if those before it leave kγ open. `exact` raises LimitExceeded past its
    size limit, and later floats are not tried for a kγ above `reach`.
    """

    floats: Sequence[Callable[[], Tails]]
    exact: Callable[[], ExactTail]
    unit: float
    scale: Fraction = Fraction(1)
    reach: float = math.inf
    diagonal: bool = False  # the exact route has no eigenvalues to find
    _attempts: dict[int, Tails] = field(default_factory=dict, init=False)

    def attempt(self, index: int) -> Tails:
        if index not in self._attempts:
            self._attempts[index] = self.floats[index]()
        return self._attempts[index]

    def latest(self) -> Tails:
        """The most careful floats that were needed so far."""
        return self.attempt(max(self._attempts, default=0))

    def level(self, gamma2: Exact) -> float:
        """γ² on the scale of the floats."""
        ratio = algebraic.approximation(gamma2, 128) / self.scale
        return float(min(max(ratio, _LEAST), _GREATEST))

    def settle(self, gamma: Any) -> Settled:
        gamma2, gamma_unit = inputs.margin_squared(gamma), inputs.rounding_unit(gamma)
        level, unit = self.level(gamma2), max(self.unit, gamma_unit)
        for index in range(len(self.floats)):
            tails = self.attempt(index)
            lower = tails.bracket(level * (1 + 4 * gamma_unit))[0]
            upper = tails.bracket(level * (1 - 4 * gamma_unit))[1]
            # Below the range of floats, `level` is only an upper bound on γ².
            if level == float(_LEAST):
                upper = len(tails.upper) - 1
            if lower == upper:
                return Settled(lower, upper)
            if lower > self.reach:
                break
        near_tie = bool(tails.upper[lower] <= level * lower * (1 + max(_WIDEST_TIE, 100 * unit)))
        near_tie = near_tie and level > _LEAST * 2
        if unit and near_tie:
            return Settled(lower, lower, near_tie=True)
        try:
            return self._exactly(gamma2 * (1 + Fraction(8 * unit)), len(tails.upper) - 1, unit)
        except (LimitExceeded, Undecided) as error:
            return Settled(lower, upper, near_tie, str(error))

    def _exactly(self, gamma2: Exact, size: int, unit: float) -> Settled:
        tail = self.exact()
        k = symbolic.least_k(tail, size, gamma2)
        on_the_line = tail(k) >= gamma2 * k * (1 - _NEAR)
        just_past = k > 1 and tail(k - 1) <= gamma2 * (k - 1) * (1 + _NEAR)
        return Settled(k, k, unit >= UNIT or on_the_line or just_past)
