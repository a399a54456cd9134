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
    Pullback,
    Reordering,
    Rounding,
    Sign,
    lifted,
    unchanged,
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
    at = positions[0]
    if len(positions) == 1 and isinstance(at, float) and at.is_integer() and 1 <= at <= core[0]:
        return values[..., int(at) - 1, :] if core[1:] else values[..., int(at) - 1]
    flat: np.ndarray = np.arange(np.prod(batch, dtype=int)).reshape(batch)
    valid: np.ndarray | bool = True
    for position, length in zip(positions, core, strict=False):
        whole = np.rint(position)
        valid = valid & (whole >= 1) & (whole <= length) & (np.abs(position - whole) < 1e-9)
        flat = flat * length + np.where(valid, whole - 1, 0).astype(int)
    rest = core[len(positions) :]
    return np.where(lifted(valid, len(rest)), values.reshape(-1, *rest)[flat], np.nan)


def gradient_of_entry(
    rank: int, upstream: Floats, result: Floats, values: Floats, *positions: Floats
) -> Floats:
    core, found = values.shape[-rank:], upstream
    for axis in reversed(range(len(positions))):
        is_chosen = lifted(np.rint(positions[axis]), 1) == np.arange(1, core[axis] + 1)
        after = rank - axis - 1
        found = lifted(is_chosen, after) * np.expand_dims(found, -after - 1)
    return found


def _gradient_of_product(rank: int, upstream: Floats, result: Floats, values: Floats) -> Floats:
    """Multiplies the entries before each by those after it, since an entry may be 0."""
    flat = values.reshape(*values.shape[:-rank], -1)
    others = np.ones_like(flat)
    others[..., 1:] = np.cumprod(flat[..., :-1], axis=-1)
    others[..., :-1] *= np.cumprod(flat[..., :0:-1], axis=-1)[..., ::-1]
    return lifted(upstream, rank) * others.reshape(values.shape)


def _gradient_of_extreme(rank: int, upstream: Floats, result: Floats, values: Floats) -> Floats:
    """The entries that tie for the least or the greatest have equal shares."""
    is_extreme = values == lifted(result, rank)
    return lifted(upstream / is_extreme.sum(axis=tuple(range(-rank, 0))), rank) * is_extreme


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


def _gradient_of_p_norm(upstream: Floats, result: Floats, values: Floats, p: Floats) -> Floats:
    shares = np.abs(values) / lifted(result, 1)
    ties = (shares ** lifted(p, 1)).sum(axis=-1)  # this is 1, unless p is infinite
    return lifted(upstream / ties, 1) * np.sign(values) * shares ** lifted(p - 1, 1)


def _gradient_by_p(upstream: Floats, result: Floats, values: Floats, p: Floats) -> Floats:
    shares = np.abs(values) / lifted(result, 1)
    terms = shares ** lifted(p, 1) * np.log(np.where(shares == 0, 1, shares))
    return upstream * result / p * terms.sum(axis=-1)


def _gradient_of_unit_rows(upstream: Floats, result: Floats, values: Floats) -> Floats:
    along = lifted(np.vecdot(upstream, result), 1)
    return (upstream - along * result) / lifted(float_norm(values, 1), 1)


def _gradient_of_short_rows(upstream: Floats, result: Floats, values: Floats) -> Floats:
    is_long = lifted(float_norm(values, 1) > 1, 1)
    return np.where(is_long, _gradient_of_unit_rows(upstream, result, values), upstream)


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
        gradients=(lambda up, f, x: lifted(up, rank),),
        intervals=intervals.total,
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
        gradients=(partial(_gradient_of_product, rank),),
        intervals=intervals.product,
        domain=EVERYWHERE,
        bound=Bound.POWER_OF_FIRST,
        reordering=Reordering.IGNORED,
    )
    yield to_number(
        name="min",
        exact=lambda x: exact.least(*x.flat),
        floats=partial(np.min, axis=over),
        gradients=(partial(_gradient_of_extreme, rank),),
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
        gradients=(partial(_gradient_of_extreme, rank),),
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
        gradients=(lambda up, f, x: lifted(up / f, rank) * x,),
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
        gradients=(_gradient_of_unit_rows,),
    )
    yield to_array(
        name="short rows",
        exact=partial(_exact_unit_rows, keeps_short=True),
        floats=lambda x: x / np.maximum(float_norm(x, 1), 1)[..., None],
        gradients=(_gradient_of_short_rows,),
    )
    yield to_array(
        name="first place",
        exact=lambda x: arrays.zeros(x.shape) + _first_place(x.shape),
        floats=lambda x: 1.0 * _first_place(x.shape[-rank:]),
        gradients=(None,),
    )


def _outer(u: Floats, v: Floats) -> Floats:
    return u[..., None] * v[..., None, :]


def _times_column(matrix: Floats, column: Floats) -> Floats:
    return (matrix @ column[..., None])[..., 0]


def _row_times(row: Floats, matrix: Floats) -> Floats:
    return (row[..., None, :] @ matrix)[..., 0, :]


def _product(
    left: Axes,
    right: Axes,
    floats: Callable[..., Floats],
    gradients: tuple[Pullback, Pullback],
) -> ArrayOperation:
    return ArrayOperation(
        name="@",
        takes=(left, right),
        gives=(*left[:-1], *right[1:]),
        exact=arrays.product,
        floats=floats,
        gradients=gradients,
        intervals=matrix_intervals.product,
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
        gradients=(partial(gradient_of_entry, len(axes)), *[None] * indices),
        bound=Bound.FIRST_OPERAND,
        entry_bound=EntryBound.SIZE_OF_FIRST,
    )


ENTRIES = [
    *_of_all_entries(VECTOR),
    *_of_all_entries(MATRIX),
    _product(
        VECTOR,
        VECTOR,
        np.vecdot,
        (lambda up, f, u, v: lifted(up, 1) * v, lambda up, f, u, v: lifted(up, 1) * u),
    ),
    _product(
        MATRIX,
        VECTOR,
        _times_column,
        (lambda up, f, a, v: _outer(up, v), lambda up, f, a, v: _row_times(up, a)),
    ),
    _product(
        ("m",),
        MATRIX,
        _row_times,
        (lambda up, f, v, a: _times_column(a, up), lambda up, f, v, a: _outer(v, up)),
    ),
    _product(
        ("l", "m"),
        MATRIX,
        np.matmul,
        (lambda up, f, a, b: up @ b.mT, lambda up, f, a, b: a.mT @ up),
    ),
    _entry(VECTOR, 1),
    _entry(MATRIX, 1),
    _entry(MATRIX, 2),
    ArrayOperation(
        name=".T",
        takes=(MATRIX,),
        gives=("n", "m"),
        exact=np.transpose,
        floats=np.matrix_transpose,
        gradients=(lambda up, f, x: up.mT,),
        intervals=lambda x: x.map(np.matrix_transpose),
        latex=r"&1^\top",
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
        gradients=(unchanged,),
        intervals=lambda x: x,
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
        gradients=(None,),
        latex="I_{#1}",
    ),
    ArrayOperation(
        name="outer",
        takes=(("m",), VECTOR),
        gives=MATRIX,
        exact=np.outer,
        floats=_outer,
        gradients=(lambda up, f, u, v: _times_column(up, v), lambda up, f, u, v: _row_times(u, up)),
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
        gradients=(lambda up, f, v: np.linalg.diagonal(up),),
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
        gradients=(lambda up, f, x: lifted(up, 1) * np.eye(x.shape[-1]),),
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
        gradients=(lambda up, f, x: lifted(up, 2) * np.eye(x.shape[-1]),),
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
        gradients=(lambda up, f, x: up * np.sign(x),),
        intervals=intervals.absolute,
        latex=r"\left\|#1\right\|",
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
        gradients=(_gradient_of_p_norm, _gradient_by_p),
        intervals=intervals.p_norm,
        latex=r"\left\|#1\right\|_{#2}",
        rounding=Rounding.FIRST,
        allows_infinity=True,
        sign=Sign.NEVER_NEGATIVE,
        reordering=Reordering.IGNORED,
    ),
]
