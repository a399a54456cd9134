"""Measures of a class of functions: a matrix, with a row for each and a column for each point."""

from collections.abc import Callable

import numpy as np

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations import intervals
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    MATRIX,
    NUMBER,
    ArrayOperation,
    Bound,
    EntryBound,
    Reordering,
    Rounding,
    Sign,
    Whole,
    lifted,
)
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.operations.intervals import Interval
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.capacity import averages, covering, dimensions
from margincheck.theory.errors import TooClose, Undecided

_A_CALL, _A_STEP = 600, 30  # entries' worth of time, for one case in Python and for a step of it
_ROUNDING = 1e-12  # of a mean of sums of a few entries, as a share of the largest


def _exact_complexity(values: Exacts) -> Value:
    largest = [exact.greatest(*row) for row in averages.correlations(values)]
    return averages.complexity(largest, values.shape[1])  # type: ignore[arg-type]


def _gradient_of_complexity(upstream: Floats, result: Floats, values: Floats) -> Floats:
    signs = averages.all_signs(values.shape[-1])
    sums = values @ signs
    is_best = sums == sums.max(axis=-2, keepdims=True)
    return (
        lifted(upstream, 2) * (is_best / is_best.sum(axis=-2, keepdims=True) @ signs.T) / signs.size
    )


def _enclosed_complexity(values: Interval) -> Interval:
    """It moves by no more than the entries do."""
    centre = averages.complexity_in_floats((values.lower + values.upper) / 2)
    error = (values.upper - values.lower + _ROUNDING * values.size).max(axis=(-2, -1))
    is_known = np.isfinite(centre + error)
    return Interval(
        np.where(is_known, np.maximum(centre - error, 0), 0),
        np.where(is_known, centre + error + intervals.TINY, np.inf),
    )


def _require_radius(radius: Exact) -> None:
    if radius < 0:
        raise Undefined("a negative radius")


def _exact_packing(values: Exacts, radius: Exact) -> int:
    _require_radius(radius)
    return covering.most_apart(covering.squared_distances(values) > radius**2)


def _exact_covering(values: Exacts, radius: Exact) -> int:
    _require_radius(radius)
    if arrays.is_rational(values):
        return covering.covering_number(arrays.rows(values), radius)
    # Rational rows that lie this near need no more balls at a radius that is so much larger.
    near = arrays.array([[algebraic.approximation(x, 128) for x in row] for row in values])
    error = arrays.total(np.frompyfunc(exact.absolute, 1, 1)(values - near))
    if error < radius:
        counts = {covering.covering_number(arrays.rows(near), radius + x) for x in (error, -error)}
        if len(counts) == 1:
            return counts.pop()
    raise TooClose("a cover of irrational rows is too close to call")


def _exact_fat(values: Exacts, margin: Exact) -> int:
    if margin <= 0:
        raise Undefined("a margin that is not positive")
    return dimensions.fat_dimension(values.tolist(), margin)


def _float_packing(values: Floats, radius: float) -> float:
    is_apart = covering.squared_distances(values) > radius**2 * (1 + _ROUNDING)
    return covering.most_apart(is_apart) if radius >= 0 else np.nan


def _float_covering(values: Floats, radius: float) -> float:
    return covering.covering_number_in_floats(values, radius) if radius >= 0 else np.nan


def _float_fat(values: Floats, margin: float) -> float:
    return dimensions.fat_dimension(values.tolist(), margin) if margin > 0 else np.nan


def _counting(
    name: str,
    exact: Callable[..., int],
    floats: Callable[..., float],
    *,
    largest: tuple[int, int],
    steps: Callable[[int, int], float],
    has_scale: bool = False,
) -> ArrayOperation:
    """`floats` takes one case, and `steps` is about its work on so many rows and columns."""

    def on_one_case(values: Floats, *scale: float) -> float:
        try:
            return floats(values, *scale) if np.isfinite(values).all() else np.nan
        except (Undecided, np.linalg.LinAlgError):
            return np.nan

    signature = "(m,n),()->()" if has_scale else "(m,n)->()"
    return ArrayOperation(
        name=name,
        takes=(MATRIX, NUMBER) if has_scale else (MATRIX,),
        gives=NUMBER,
        exact=exact,
        floats=np.vectorize(on_one_case, signature=signature, otypes=[float]),
        work=lambda values, *scale: _A_CALL + _A_STEP * steps(*values.shape[-2:]),
        largest=largest,
        whole=Whole.ALWAYS,
        domain=None if has_scale else EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        reordering=Reordering.IGNORED,
    )


ENTRIES = [
    ArrayOperation(
        name="rademacher_complexity",
        takes=(MATRIX,),
        gives=NUMBER,
        exact=_exact_complexity,
        floats=averages.complexity_in_floats,
        gradients=(_gradient_of_complexity,),
        intervals=_enclosed_complexity,
        work=lambda values: values.shape[-2] * 2 ** values.shape[-1],
        largest=(128, 10),
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST,
        reordering=Reordering.IGNORED,
    ),
    _counting(
        "covering_number",
        _exact_covering,
        _float_covering,
        largest=(10, 128),
        steps=lambda rows, columns: 40 + 2**rows,
        has_scale=True,
    ),
    _counting(
        "packing_number",
        _exact_packing,
        _float_packing,
        largest=(32, 128),
        steps=lambda rows, columns: rows**2 * (1 + columns / 30),
        has_scale=True,
    ),
    _counting(
        "vc_dimension",
        lambda values: dimensions.vc_dimension(values.tolist()),
        lambda values: dimensions.vc_dimension(values.tolist()),
        largest=(64, 16),
        steps=lambda rows, columns: rows * columns,
    ),
    _counting(
        "pseudo_dimension",
        lambda values: dimensions.pseudo_dimension(values.tolist()),
        lambda values: dimensions.pseudo_dimension(values.tolist()),
        largest=(16, 12),
        steps=lambda rows, columns: rows**2 * columns,
    ),
    _counting(
        "fat_dimension",
        _exact_fat,
        _float_fat,
        largest=(16, 12),
        steps=lambda rows, columns: rows**2 * columns,
        has_scale=True,
    ),
]
