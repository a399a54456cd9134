"""Entries, sums, products and norms of vectors and matrices."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations import intervals, matrix_intervals
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    MATRIX,
    NUMBER,
    SQUARE,
    VECTOR,
    ArrayOperation,
    Axes,
    Bound,
    EntryBound,
    Reordering,
    Rounding,
    Sign,
    lifted,
)
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats, simplest_near


def exact_entry(values: Exacts, *positions: Exact) -> Exact | Exacts:
    chosen = tuple(exact.whole_number(position, 1) - 1 for position in positions)
    if any(position >= length for position, length in zip(chosen, values.shape, strict=False)):
        raise Undefined("an index past the end")
    return values[chosen]


def float_entry(rank: int, values: Floats, *positions: Floats | float) -> Floats:
    batch, core = values.shape[:-rank], values.shape[-rank:]
    flat: np.ndarray = np.arange(np.prod(batch, dtype=int)).reshape(batch)
    valid: np.ndarray | bool = True
    for position, length in zip(positions, core, strict=False):
        whole = np.rint(position)
        valid = valid & (whole >= 1) & (whole <= length) & (np.abs(position - whole) < 1e-9)
        flat = flat * length + np.where(valid, whole - 1, 0).astype(int)
    rest = core[len(positions) :]
    return np.where(lifted(valid, len(rest)), values.reshape(-1, *rest)[flat], np.nan)


def exact_norm(values: Exacts) -> Exact:
    return algebraic.sqrt(arrays.total(values**2))


def float_norm(values: Floats, rank: int) -> Floats:
    return np.sqrt(np.square(values).sum(axis=tuple(range(-rank, 0)))) if rank else np.abs(values)


def _exact_p_norm(values: Exacts, p: Exact | float) -> Value:
    if p <= 0:
        raise Undefined("a norm whose p is not positive")
    sizes = list(map(exact.absolute, values))
    if isinstance(p, float):
        return exact.greatest(*sizes)
    return exact.power(exact.total([exact.power(x, p) for x in sizes]), 1 / p)


def _float_p_norm(values: Floats, p: Floats) -> Floats:
    largest = np.abs(values).max(axis=-1)
    shares = np.abs(values) / lifted(largest + (largest == 0), 1)
    return np.where(p > 0, largest * (shares ** lifted(p, 1)).sum(axis=-1) ** (1 / p), np.nan)


def _exact_unit_rows(values: Exacts, *, keeps_short: bool) -> Exacts:
    """Rational rows of length 1 in nearly the same directions, by stereographic projection."""
    if values.ndim == 2:
        return arrays.array([_exact_unit_rows(row, keeps_short=keeps_short) for row in values])
    length = exact_norm(values)
    if isinstance(length, Fraction) or (keeps_short and length <= 1):
        return values / (max(length, Fraction(1)) if keeps_short else length)
    pole = np.argmax(np.abs(direction := values.astype(float) / float(length)))
    # The fewer digits the row has, the more coarsely it is rounded, so the result is readable too.
    bits = max(algebraic.approximation(x, 32).numerator.bit_length() for x in values)
    slopes = direction / (1 + abs(direction[pole])) * (np.arange(len(values)) != pole)
    plane = arrays.array([simplest_near(x, max(4.0**-bits, 1e-9)) for x in slopes])
    point = 2 * plane
    point[pole] = (1 - plane @ plane) * (1 if direction[pole] > 0 else -1)
    return point / (1 + plane @ plane)


def _first_place(shape: tuple[int, ...]) -> np.ndarray:
    """An array whose first entry is 1, and whose others are 0."""
    return np.eye(1, int(np.prod(shape)), dtype=int).reshape(shape)


def _diagonal(end: Floats) -> Floats:
    if end.ndim == 3:
        return np.linalg.diagonal(end)
    return np.where(np.eye(end.shape[1], dtype=bool), end[:, :, None], 0.0)


def _of_all_entries(axes: Axes) -> Iterator[ArrayOperation]:
    """The operations that are the same for a vector and for a matrix."""
    rank, over = len(axes), tuple(range(-len(axes), 0))
    to_number = partial(ArrayOperation, takes=(axes,), gives=NUMBER)
    yield to_number(
        name="sum",
        exact=lambda x: exact.total(list(x.flat)),
        floats=partial(np.sum, axis=over),
        intervals=intervals.total,
        latex=r"\sum &1",
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST_TIMES_COUNT,
        reordering=Reordering.IGNORED,
    )
    yield to_number(
        name="prod",
        exact=lambda x: exact.product(list(x.flat)),
        floats=partial(np.prod, axis=over),
        intervals=intervals.product,
        latex=r"\prod &1",
        domain=EVERYWHERE,
        bound=Bound.POWER_OF_FIRST,
        reordering=Reordering.IGNORED,
    )
    yield to_number(
        name="min",
        exact=lambda x: exact.least(*x.flat),
        floats=partial(np.min, axis=over),
        intervals=lambda x: x.map(partial(np.min, axis=over)),
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
        reordering=Reordering.IGNORED,
    )
    yield to_number(
        name="max",
        exact=lambda x: exact.greatest(*x.flat),
        floats=partial(np.max, axis=over),
        intervals=lambda x: x.map(partial(np.max, axis=over)),
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
        reordering=Reordering.IGNORED,
    )
    yield to_number(
        name="norm",
        exact=exact_norm,
        floats=partial(float_norm, rank=rank),
        intervals=intervals.norm,
        latex=r"\left\|#1\right\|_F" if rank == 2 else r"\left\|#1\right\|",
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
        reordering=Reordering.IGNORED,
    )
    # The search builds cases with the next three. A name with a space cannot be typed.
    to_array = partial(ArrayOperation, takes=(axes,), gives=axes)
    yield to_array(
        name="unit rows",
        exact=partial(_exact_unit_rows, keeps_short=False),
        floats=lambda x: x / float_norm(x, 1)[..., None],
    )
    yield to_array(
        name="short rows",
        exact=partial(_exact_unit_rows, keeps_short=True),
        floats=lambda x: x / np.maximum(float_norm(x, 1), 1)[..., None],
    )
    yield to_array(
        name="first place",
        exact=lambda x: arrays.zeros(x.shape) + _first_place(x.shape),
        floats=lambda x: 1.0 * _first_place(x.shape[-rank:]),
    )


def _product(left: Axes, right: Axes, floats: Callable[..., Floats], latex: str) -> ArrayOperation:
    return ArrayOperation(
        name="@",
        takes=(left, right),
        gives=(*left[:-1], *right[1:]),
        exact=arrays.product,
        floats=floats,
        intervals=matrix_intervals.product,
        latex=latex,
        rounding=Rounding.PRODUCT,
        is_cubic=len(left) == len(right) == 2,
        advice="* multiplies by a number, and .T transposes",
        domain=EVERYWHERE,
        bound=Bound.PRODUCT,
    )


def _entry(axes: Axes, indices: int) -> ArrayOperation:
    return ArrayOperation(
        name="[]",
        takes=(axes, *[NUMBER] * indices),
        gives=axes[indices:],
        exact=exact_entry,
        floats=partial(float_entry, len(axes)),
        latex="{&1}_{#2}" if indices == 1 else "{&1}_{#2,#3}",
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST,
    )


ENTRIES = [
    *_of_all_entries(VECTOR),
    *_of_all_entries(MATRIX),
    _product(VECTOR, VECTOR, np.vecdot, r"\left\langle #1, #2\right\rangle"),
    _product(MATRIX, VECTOR, lambda a, v: (a @ v[..., None])[..., 0], r"&1\,&2"),
    _product(("m",), MATRIX, lambda v, a: (v[..., None, :] @ a)[..., 0, :], r"{&1}^\top &2"),
    _product(("l", "m"), MATRIX, np.matmul, r"&1\,&2"),
    _entry(VECTOR, 1),
    _entry(MATRIX, 1),
    _entry(MATRIX, 2),
    ArrayOperation(
        name=".T",
        takes=(MATRIX,),
        gives=("n", "m"),
        exact=np.transpose,
        floats=np.matrix_transpose,
        intervals=lambda x: x.map(np.matrix_transpose),
        latex=r"{&1}^\top",
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    ArrayOperation(
        name=".T",
        takes=(VECTOR,),
        gives=VECTOR,
        exact=np.transpose,
        floats=np.positive,
        intervals=lambda x: x,
        latex="&1",
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
    ),
    ArrayOperation(
        name="I",
        takes=(NUMBER,),
        gives=SQUARE,
        exact=lambda n: arrays.identity(exact.whole_number(n, 1, "a size that")),
        floats=lambda n: np.eye(int(n)) if n >= 1 else np.full((1, 1), np.nan),
        latex="I_{#1}",
    ),
    ArrayOperation(
        name="outer",
        takes=(("m",), VECTOR),
        gives=MATRIX,
        exact=np.outer,
        floats=lambda u, v: u[..., None] * v[..., None, :],
        intervals=lambda u, v: intervals.multiply(u.lifted(3), v.map(lambda end: end[:, None])),
        rounding=Rounding.PRODUCT,
        domain=EVERYWHERE,
        bound=Bound.PRODUCT,
    ),
    ArrayOperation(
        name="diag",
        takes=(VECTOR,),
        gives=SQUARE,
        exact=arrays.diagonal,
        floats=lambda v: v[..., None] * np.eye(v.shape[-1]),
        intervals=lambda x: x.map(_diagonal),
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    ArrayOperation(
        name="diag",
        takes=(SQUARE,),
        gives=VECTOR,
        exact=np.diagonal,
        floats=np.linalg.diagonal,
        intervals=lambda x: x.map(_diagonal),
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SUM_OF_SIZES,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    ArrayOperation(
        name="trace",
        takes=(SQUARE,),
        gives=NUMBER,
        exact=lambda matrix: arrays.total(matrix.diagonal()),
        floats=np.linalg.trace,
        intervals=lambda x: intervals.total(x.map(_diagonal)),
        latex=r"\mathrm{tr}(#1)",
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        bound=Bound.LARGEST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST_TIMES_COUNT,
        reordering=Reordering.FOLLOWS_ALL_AXES,
    ),
    ArrayOperation(
        name="norm",
        takes=(NUMBER,),
        gives=NUMBER,
        exact=exact.absolute,
        floats=np.abs,
        intervals=intervals.absolute,
        latex=r"\left|#1\right|",
        rounding=Rounding.FIRST,
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
        reordering=Reordering.IGNORED,
    ),
    ArrayOperation(
        name="norm",
        takes=(VECTOR, NUMBER),
        gives=NUMBER,
        exact=_exact_p_norm,
        floats=_float_p_norm,
        intervals=intervals.p_norm,
        latex=r"\left\|#1\right\|_{#2}",
        rounding=Rounding.FIRST,
        allows_infinity=True,
        sign=Sign.NEVER_NEGATIVE,
        reordering=Reordering.IGNORED,
    ),
]
