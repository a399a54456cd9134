"""What the language reads of a function that is a variable: its values, gradients and measures.

The function is a table, as in theory/piecewise. A name with a space cannot be typed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations.arrays import float_norm
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    MATRIX,
    NUMBER,
    VECTOR,
    ArrayOperation,
    Axes,
    EntryBound,
    lifted,
)
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.operations.intervals import TINY, Interval
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import Undecided
from margincheck.theory.piecewise import numeric
from margincheck.theory.piecewise.symbolic import PiecewiseFunction, function_of
from margincheck.theory.piecewise.table import KNOTS, Parts, parts_of

# The names of the operations that read a function's values, and its gradients.
VALUES, GRADIENTS = ("value at", "value at each"), ("gradient at", "slope at each")
AT_EACH_ENTRY = "value at each", "slope at each"
_ON_NUMBERS, _ON_VECTORS = ("k", "w"), ("n", "w")
_AN_ENTRY = 40  # entries' worth of work, for each number at which it is read
_ROUNDING = 1e-13


def function_in(table: Exacts) -> PiecewiseFunction:
    if not arrays.is_rational(table):
        raise Undecided("a function's table must be rational")
    return function_of(tuple(map(tuple, table.tolist())))


def _gradient(table: Exacts, x: Exacts) -> Exacts:
    if (found := function_in(table).gradient(x)) is None:
        raise Undefined("the gradient at a kink, of a function that is not convex")
    return found


def _value_at_each(table: Exacts, x: Exacts | Exact) -> Exacts | Exact:
    function = function_in(table)
    return np.frompyfunc(lambda each: function.value(arrays.array([each])), 1, 1)(x)


def _slope_at_each(table: Exacts, x: Exacts | Exact) -> Exacts | Exact:
    return np.frompyfunc(lambda each: _gradient(table, arrays.array([each]))[0], 1, 1)(x)


def _of_each(rank: int, table: Floats) -> Parts:
    """The parts of a function of one number, with axes for the entries at which it is read."""
    return parts_of(np.expand_dims(table, tuple(range(-2 - rank, -2))))


def _float_values(rank: int, table: Floats, x: Floats) -> Floats:
    return numeric.value(_of_each(rank, table), lifted(x, 1))


def _float_slopes(rank: int, table: Floats, x: Floats) -> Floats:
    return numeric.gradient(_of_each(rank, table), lifted(x, 1))[..., 0]


def _error_of_a_value(rank: int, slopes: Callable[..., Floats], table: Floats, x: Floats) -> Floats:
    return float_norm(slopes(table, x), rank) * float_norm(x, rank)


def _error_of_a_slope(rank: int, table: Floats, x: Floats) -> Floats:
    return np.abs(parts_of(table).curvatures).max(axis=(-2, -1)) * float_norm(x, rank)


def _enclosed_values(rank: int, table: Interval, x: Interval) -> Interval:
    """The value at the middle, and all that the slopes and the rounding can add to that."""
    sizes = _of_each(rank, table.size)
    reach = x.size + sizes.centre[..., 0, 0]
    bends = sizes.curvatures.max(axis=(-2, -1)) * reach
    steepest = sizes.slope[..., 0, 0] + KNOTS * sizes.jumps.max(axis=(-2, -1)) + bends
    error = steepest * (x.upper - x.lower + _ROUNDING * reach) + _ROUNDING * sizes.value[..., 0, 0]
    middle = _float_values(rank, table.lower, (x.lower + x.upper) / 2)
    is_known = np.isfinite(middle + error)
    return Interval(
        np.where(is_known, middle - error - TINY, -np.inf),
        np.where(is_known, middle + error + TINY, np.inf),
    )


def _reading(name: str, takes: tuple[Axes, ...], gives: Axes, **forms: object) -> ArrayOperation:
    rank = len(takes[1]) if takes[1:] else 0

    def work(table: Floats, x: Floats | None = None) -> float:
        count = table.shape[-2] if x is None else np.prod(np.shape(x)[np.ndim(x) - rank :])
        return _AN_ENTRY * float(count)

    return ArrayOperation(
        name=name,
        takes=takes,
        gives=gives,
        work=work,
        **forms,  # type: ignore[arg-type]
    )


def _on_numbers(axes: Axes) -> list[ArrayOperation]:
    rank, takes = len(axes), (_ON_NUMBERS, axes)
    slopes = partial(_float_slopes, rank)
    return [
        _reading(
            "value at each",
            takes,
            axes,
            exact=_value_at_each,
            floats=partial(_float_values, rank),
            intervals=partial(_enclosed_values, rank),
            error=partial(_error_of_a_value, rank, slopes),
            entry_bound=EntryBound.SQUARE_OF_SECOND,
            domain=EVERYWHERE,
        ),
        _reading(
            "slope at each",
            takes,
            axes,
            exact=_slope_at_each,
            floats=slopes,
            error=partial(_error_of_a_slope, rank),
        ),
    ]


def _float_gradient(table: Floats, x: Floats) -> Floats:
    return numeric.gradient(parts_of(table), x)


def _measure(name: str, *further: Axes) -> ArrayOperation:
    """Both modules of theory/piecewise have it, under this name."""
    own = name.removesuffix(" at").replace(" ", "_")

    def decided(table: Exacts, *points: Exacts) -> Value:
        return exact.as_value(getattr(function_in(table), own)(*points), name)

    return _reading(
        name,
        (_ON_VECTORS, *further),
        NUMBER,
        exact=decided,
        floats=lambda table, *points: getattr(numeric, own)(parts_of(table), *points),
    )


MEASURES = [
    _measure("least curvature"),
    _measure("greatest curvature"),
    _measure("lipschitz constant"),
    _measure("least slope"),
    _measure("excess at", VECTOR),
]
ENTRIES = [
    *(each for axes in (NUMBER, VECTOR, MATRIX) for each in _on_numbers(axes)),
    _reading(
        "value at",
        (_ON_VECTORS, VECTOR),
        NUMBER,
        exact=lambda table, x: function_in(table).value(x),
        floats=lambda table, x: numeric.value(parts_of(table), x),
        error=partial(_error_of_a_value, 1, _float_gradient),
        domain=EVERYWHERE,
    ),
    _reading(
        "gradient at",
        (_ON_VECTORS, VECTOR),
        VECTOR,
        exact=_gradient,
        floats=_float_gradient,
        error=partial(_error_of_a_slope, 1),
    ),
    *MEASURES,
]
