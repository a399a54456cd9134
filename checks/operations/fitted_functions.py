"""Changes that bring any function's table into a class. The search builds its cases with them.

They decide nothing, so each has one form for floats and for exact numbers.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.operations.entry import NUMBER, VECTOR, ArrayOperation, Axes, lifted
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import simplest_between
from margincheck.theory.piecewise import numeric
from margincheck.theory.piecewise.table import KNOTS, Parts, parts_of

_TABLE = ("n", "w")
_Numbers = np.ndarray
# These add a constant, add a linear function, scale the function about its value at the centre, and
# scale how it bends on one stretch and at that stretch's end.
MOVES = ("lift", "tilt", "stretch", *(f"bend {place}" for place in range(KNOTS + 1)))


def _without_planes(parts: Parts) -> Parts:
    return parts._replace(planes=0 * parts.planes, offsets=0 * parts.offsets)


def _curved_between(parts: Parts, low: _Numbers, high: _Numbers) -> Parts:
    """A curvature of 0 or less becomes the least, and one of 1 or more the greatest."""
    shares = np.minimum(np.maximum(parts.curvatures, 0), 1)
    curvatures = lifted(low, 2) + lifted(high - low, 2) * shares
    return _without_planes(parts)._replace(curvatures=curvatures, jumps=0 * parts.jumps)


def _curved_above(parts: Parts, low: _Numbers) -> Parts:
    curvatures = lifted(low, 2) + np.maximum(parts.curvatures, 0)
    return parts._replace(curvatures=curvatures, jumps=np.abs(parts.jumps))


def _curved_below(parts: Parts, high: _Numbers) -> Parts:
    curvatures = lifted(high, 2) - np.maximum(parts.curvatures, 0)
    return _without_planes(parts)._replace(curvatures=curvatures, jumps=-np.abs(parts.jumps))


def _level_at(parts: Parts, point: _Numbers) -> Parts:
    """Moves it, so that 0 is a subgradient at the point."""
    jump = (parts.jumps * (parts.knots == 0)).sum(axis=-1, keepdims=True)
    slope = np.maximum(np.minimum(np.abs(parts.slope), jump), 0)
    return parts._replace(centre=point[..., None], slope=slope, offsets=-np.abs(parts.offsets))


def _with_outer_curvatures(parts: Parts, first: _Numbers, last: _Numbers) -> Parts:
    curvatures = np.concatenate([first, parts.curvatures[..., 1:-1], last], axis=-1)
    return parts._replace(curvatures=curvatures)


def _rising(parts: Parts) -> Parts:
    first, last = parts.curvatures[..., :1], parts.curvatures[..., -1:]
    parts = _with_outer_curvatures(parts, np.minimum(first, 0), np.maximum(last, 0))
    least = numeric.slopes_at_knots(parts).min(axis=-1, keepdims=True)
    return parts._replace(slope=parts.slope - np.minimum(least, 0))


def _no_steeper(parts: Parts, limit: _Numbers, is_stretched: _Numbers) -> Parts:
    """Scales it about its value at the centre. If `is_stretched`, it also reaches the limit."""
    zeros = 0 * parts.curvatures[..., :1]
    parts = _with_outer_curvatures(parts, zeros, zeros)
    square = numeric.steepest_squared(parts)
    share = limit**2 / (square + (square == 0))
    root: Any = _root_below(share) if parts.slope.dtype == object else np.sqrt(share)
    factor = lifted(np.where(is_stretched > 0, root, np.minimum(root, 1)), 2)
    names = "curvatures", "jumps", "slope", "planes", "offsets"
    return parts._replace(**{name: getattr(parts, name) * factor for name in names})


def _root_below(square: Exact) -> Fraction:
    if isinstance(root := algebraic.sqrt(square), Fraction):
        return root
    near = algebraic.approximation(root, 64)
    return simplest_between(near * Fraction(9999, 10**4), near * (1 - Fraction(1, 10**12)))


def _moved(parts: Parts, amounts: _Numbers) -> Parts:
    """It is linear in the amounts, of which there is one for each of the MOVES."""
    lift, tilt, stretch = (lifted(amounts[..., place], 2) for place in range(3))
    bends = 1 + stretch + amounts[..., None, 3:]
    is_first = np.arange(parts.value.shape[-2])[:, None] == 0
    return parts._replace(
        value=parts.value + lift * is_first,
        slope=parts.slope * (1 + stretch) + tilt,
        curvatures=parts.curvatures * bends,
        jumps=parts.jumps * bends[..., :-1],
        planes=parts.planes * (1 + stretch),
        offsets=parts.offsets * (1 + stretch),
    )


def _change(name: str, change: Callable[..., Parts], *further: Axes) -> ArrayOperation:
    def changed(table: _Numbers, *others: _Numbers) -> _Numbers:
        return change(parts_of(table), *others).joined()

    return ArrayOperation(
        name=name,
        takes=(_TABLE, *further),
        gives=_TABLE,
        exact=lambda *operands: changed(*operands) * Fraction(1),
        floats=changed,
        beyond_the_prover="a function that is fitted to its values",
    )


ENTRIES = [
    _change("curved between", _curved_between, NUMBER, NUMBER),
    _change("curved above", _curved_above, NUMBER),
    _change("curved below", _curved_below, NUMBER),
    _change("level at", _level_at, VECTOR),
    _change("made to rise", _rising),
    _change("no steeper", _no_steeper, NUMBER, NUMBER),
    _change("moved by", _moved, ("k",)),
]
