"""kγ at every margin at once: it is at most k exactly when γ² ≥ tail(k)/k."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.data import inputs
from margincheck.theory.dimension.estimation.sources import Source
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import LimitExceeded

_EXACT_UP_TO = {"matrix": 16, "spectrum": 2000}
_SECOND_PASS_CELLS = 20_000_000
_WELL_RESOLVED = 1e-9


@dataclass(frozen=True)
class Step:
    """kγ = k from the breakpoint `gamma`, inclusive, up to that of the step before.

    Attributes
    ----------
    k : int
        The value of kγ.
    gamma, gamma_lower, gamma_upper : float
        The breakpoint, and bounds on it.
    gamma_squared : Fraction or None
        Its exact square, where the input is exact and small, and that is rational.

    Examples
    --------
    >>> from margincheck import theory
    >>> theory.adapted_dimension([9, 4], input="spectrum").staircase[0].gamma_squared
    Fraction(4, 1)
    """

    k: int
    gamma: float
    gamma_lower: float
    gamma_upper: float
    gamma_squared: Fraction | None = None


def best_tails(source: Source) -> Tails:
    estimates = source.estimates
    tails = estimates.attempt(0)
    resolved = (tails.upper - tails.lower <= _WELL_RESOLVED * tails.upper).all()
    affordable = (source.rows or 0) * (source.columns or 0) <= _SECOND_PASS_CELLS
    if estimates.reach < math.inf or (affordable and not resolved):
        return estimates.attempt(len(estimates.floats) - 1)
    return tails


def staircase(source: Source, tails: Tails) -> tuple[Step, ...]:
    """Ends at the first breakpoint that is 0 or cannot be told from 0, or at the limit."""
    estimates = source.estimates
    unit = inputs.nearest_float(algebraic.sqrt(estimates.scale))
    size = int(min(len(tails.upper) - 1, estimates.reach))
    exact = None
    if not estimates.unit and size <= _EXACT_UP_TO["spectrum" if estimates.diagonal else "matrix"]:
        with suppress(LimitExceeded):
            exact = estimates.exact()
    steps = []
    for k in range(1, size + 1):
        ends = np.maximum([tails.lower[k], tails.upper[k]], 0)
        lower, upper = (math.sqrt(end / k) * unit for end in ends)
        if exact is None:
            steps.append(Step(k, (lower + upper) / 2 if lower else 0.0, lower, upper))
        else:
            square = max(exact(k) / k, Fraction(0))
            gamma = inputs.nearest_float(algebraic.sqrt(square))
            lower, upper = (math.nextafter(gamma, end) if gamma else 0.0 for end in (0, math.inf))
            steps.append(
                Step(k, gamma, lower, upper, square if isinstance(square, Fraction) else None)
            )
        if lower == 0:
            break
    return tuple(steps)
