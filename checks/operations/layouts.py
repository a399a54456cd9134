"""Operations that only move entries: they put arrays together, and take parts of them."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from margincheck.checks.operations import exact_numbers as exact
from margincheck.checks.operations.arrays import float_entry, gradient_of_entry
from margincheck.checks.operations.entry import (
    MATRIX,
    NUMBER,
    VECTOR,
    ArrayOperation,
    Axes,
    Pullback,
    Rounding,
    lifted,
)
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.operations.intervals import Interval
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats

_SUBJECT = "literals, parts and stacks of arrays, or sequences that read each other"


def _length(size: Floats) -> int:
    """A size is the same for all the cases of a batch."""
    return max(int(np.max(size)), 1)


def _end_to_end(rank: int, first: Floats, second: Floats) -> Floats:
    if first.shape[:-rank] != second.shape[:-rank]:
        cases = np.broadcast_shapes(first.shape[:-rank], second.shape[:-rank])
        first, second = (np.broadcast_to(x, cases + x.shape[-rank:]) for x in (first, second))
    return np.concatenate([first, second], axis=-rank)


def _share_of(
    rank: int, position: int, upstream: Floats, result: Floats, first: Floats, second: Floats
) -> Floats:
    return np.split(upstream, [first.shape[-rank]], axis=-rank)[position]


def _exact_part(values: Exacts, first: Exact, length: Exact) -> Exacts:
    start = exact.whole_number(first, 1) - 1
    stop = start + exact.whole_number(length, 1, "a part whose length")
    if stop > len(values):
        raise Undefined("an index past the end")
    return values[start:stop]


def _places(first: Floats, length: Floats) -> Floats:
    return np.where(lifted(length, 1) >= 1, lifted(first, 1) + np.arange(_length(length)), np.nan)


def _float_part(rank: int, values: Floats, first: Floats, length: Floats) -> Floats:
    is_fixed = isinstance(first, float) and isinstance(length, float) and first.is_integer()
    if is_fixed and 1 <= first < first + length <= values.shape[-rank] + 1:
        rows = slice(int(first) - 1, int(first + length) - 1)
        return values[..., rows, :] if rank == 2 else values[..., rows]
    return float_entry(rank, np.expand_dims(values, -rank - 1), _places(first, length))


def _gradient_of_part(
    rank: int, upstream: Floats, result: Floats, values: Floats, first: Floats, length: Floats
) -> Floats:
    places = _places(first, length)
    return gradient_of_entry(rank, upstream, result, values, places).sum(axis=-rank - 1)


def _exact_block(values: Exacts, place: Exact, height: Exact) -> Exacts:
    return _exact_part(values, (exact.whole_number(place, 1) - 1) * height + 1, height)


def _first_row(place: Floats, height: Floats) -> Floats:
    return np.where(np.abs(place - np.rint(place)) < 1e-9, (place - 1) * height + 1, np.nan)


def _exact_rows(values: Exacts, rows: Exact, columns: Exact) -> Exacts:
    return values.reshape(int(float(rows)), int(float(columns)))


def _in_blocks(stacked: np.ndarray) -> np.ndarray:
    side = stacked.shape[-1]
    return stacked.reshape(*stacked.shape[:-2], -1, side, side)


def _exact_squares_of_blocks(stacked: Exacts) -> Exacts:
    return np.concatenate([arrays.product(block, block.T) for block in _in_blocks(stacked)])


def _gradient_of_squares(upstream: Floats, result: Floats, stacked: Floats) -> Floats:
    slopes = _in_blocks(upstream)
    return ((slopes + slopes.mT) @ _in_blocks(stacked)).reshape(upstream.shape)


def _on_intervals(floats: Callable[..., Floats], moved: int, *operands: Interval) -> Interval:
    """Moves the ends of the first `moved` operands. The others are places, which must be known."""
    places = [np.where(x.lower == x.upper, x.lower, np.nan) for x in operands[moved:]]
    lower = floats(*(each.lower for each in operands[:moved]), *places)
    upper = floats(*(each.upper for each in operands[:moved]), *places)
    return Interval(
        np.where(np.isnan(lower), -math.inf, lower), np.where(np.isnan(upper), math.inf, upper)
    )


def _moving(
    name: str,
    takes: tuple[Axes, ...],
    gives: Axes,
    exact: Callable[..., Exacts],
    floats: Callable[..., Floats],
    gradients: tuple[Pullback, ...],
) -> ArrayOperation:
    moved = sum(each is not None for each in gradients)
    return ArrayOperation(
        name=name,
        takes=takes,
        gives=gives,
        exact=exact,
        floats=floats,
        gradients=gradients,
        intervals=partial(_on_intervals, floats, moved),
        rounding=Rounding.SUM if moved == 2 else Rounding.FIRST,
        beyond_the_prover=_SUBJECT,
    )


def _of_rank(rank: int) -> list[ArrayOperation]:
    rest = ("n",) * (rank - 1)
    return [
        _moving(
            "end to end",
            (("m", *rest), ("k", *rest)),
            ("m + k", *rest),
            lambda first, second: np.concatenate([first, second]),
            partial(_end_to_end, rank),
            (partial(_share_of, rank, 0), partial(_share_of, rank, 1)),
        ),
        _moving(
            "a part",
            (("m", *rest), NUMBER, NUMBER),
            ("#3", *rest),
            _exact_part,
            partial(_float_part, rank),
            (partial(_gradient_of_part, rank), None, None),
        ),
    ]


# A name with a space cannot be typed. formula/layouts.py builds the language's forms from these.
ENTRIES = [
    *_of_rank(1),
    *_of_rank(2),
    _moving(
        "one entry",
        (NUMBER,),
        ("1",),
        lambda x: arrays.array([x]),
        lambda x: lifted(x, 1),
        (lambda up, f, x: up[..., 0],),
    ),
    _moving(
        "a block",
        (MATRIX, NUMBER, NUMBER),
        ("#3", "n"),
        _exact_block,
        lambda a, place, height: _float_part(2, a, _first_row(place, height), height),
        (lambda up, f, a, t, h: _gradient_of_part(2, up, f, a, _first_row(t, h), h), None, None),
    ),
    _moving(
        "in rows",
        (VECTOR, NUMBER, NUMBER),
        ("#2", "#3"),
        _exact_rows,
        lambda v, rows, columns: v.reshape(*v.shape[:-1], _length(rows), _length(columns)),
        (lambda up, f, v, rows, columns: up.reshape(*up.shape[:-2], -1), None, None),
    ),
    _moving(
        "all entries",
        (MATRIX,),
        ("m*n",),
        np.ravel,
        lambda a: a.reshape(*a.shape[:-2], -1),
        (lambda up, f, a: up.reshape(*up.shape[:-1], *a.shape[-2:]),),
    ),
    ArrayOperation(
        name="squares of blocks",  # each square block B becomes BBᵀ
        takes=(MATRIX,),
        gives=MATRIX,
        exact=_exact_squares_of_blocks,
        floats=lambda a: (_in_blocks(a) @ _in_blocks(a).mT).reshape(a.shape),
        gradients=(_gradient_of_squares,),
        beyond_the_prover=_SUBJECT,
    ),
]
