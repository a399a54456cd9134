"""The steps that move values between rows: picking, stacking, and joining along a range."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise

import numpy as np

from margincheck.checks.gradients.program import Program, Slot, SomeRows
from margincheck.checks.operations.entry import lifted
from margincheck.theory.arithmetic.rational import Floats


def reshaped(program: Program, slot: Slot, shape: Sequence[int]) -> Slot:
    """The same entries, with this shape after the axis of starts."""
    if slot.sample.shape[1:] == tuple(shape):
        return slot
    return program.step(
        lambda x: x.reshape(len(x), *shape), [slot], [lambda up, f, x: up.reshape(x.shape)], work=0
    )


def with_rank(program: Program, slot: Slot, rank: int) -> Slot:
    """Gives a number axes of length 1, so that it broadcasts against arrays of this rank."""
    shape = slot.sample.shape[1:]
    return reshaped(program, slot, shape + (1,) * (rank + 1 - len(shape)))


def picked(program: Program, slot: Slot, at: np.ndarray) -> Slot:
    """These rows, of which any may be repeated."""
    if len(at) and at[-1] - at[0] == len(at) - 1 and (len(at) == 1 or (np.diff(at) == 1).all()):
        if len(at) == slot.rows:
            return slot
        rows = slice(int(at[0]), int(at[-1]) + 1)
        return program.step(
            lambda x: x[:, rows], [slot], [lambda up, f, x: SomeRows(rows, up)], work=0
        )
    program.require_room(len(at) * slot.sample[0, 0].size)
    totals = cache(partial(_summing, at, slot.rows))
    return program.step(
        lambda x: x.take(at, axis=1), [slot], [lambda up, f, x: totals()(up)], calls=2
    )


def stacked(program: Program, slots: Sequence[Slot]) -> Slot:
    """The rows of each in turn."""
    if len(slots) == 1:
        return slots[0]
    ends = list(accumulate((each.rows for each in slots), initial=0))
    stretches = [slice(*each) for each in pairwise(ends)]
    shape = np.broadcast_shapes(*{each.sample.shape[2:] for each in slots})

    def forward(*parts: Floats) -> Floats:
        found = np.empty((max(map(len, parts)), ends[-1], *shape))
        for rows, part in zip(stretches, parts, strict=True):
            found[:, rows] = part
        return found

    pullbacks = [partial(_rows_of, rows) for rows in stretches]
    return program.step(forward, slots, pullbacks, calls=len(slots) / 2)


def summed(program: Program, slot: Slot, groups: np.ndarray, count: int) -> Slot:
    """A row for each of `count` groups, with the sum of the rows that are in it."""

    def spread(upstream: Floats, *_: Floats) -> Floats:
        return upstream if count == 1 else upstream.take(groups, axis=1)

    return program.step(_summing(groups, count), [slot], [spread])


def running_totals(program: Program, slot: Slot, length: int) -> Slot:
    """The rows are `length` blocks, and each gains all of those before it."""

    def totals(x: Floats, direction: int) -> Floats:
        blocks = x.reshape(len(x), length, -1)[:, ::direction]
        return blocks.cumsum(axis=1)[:, ::direction].reshape(x.shape)

    return program.step(lambda x: totals(x, 1), [slot], [lambda up, f, x: totals(up, -1)], work=3)


def linear_recurrence(program: Program, factors: Slot, offsets: Slot, length: int) -> Slot:
    """The rows are `length` blocks, and each is its offset plus its factor times the one before.

    The first block is its offset alone. The offsets have every row, and the factors may have one.
    """

    def in_blocks(x: Floats) -> Floats:
        x = np.broadcast_to(x, (len(x), offsets.rows, *x.shape[2:]))
        return x.reshape(len(x), length, -1, *x.shape[2:])

    def forward(factor: Floats, offset: Floats) -> Floats:
        terms = _scanned(in_blocks(factor), in_blocks(offset))
        return terms.reshape(len(terms), -1, *terms.shape[3:])

    def by_offsets(upstream: Floats, result: Floats, factor: Floats, offset: Floats) -> Floats:
        following = np.roll(in_blocks(factor)[:, ::-1], 1, axis=1)
        return _scanned(following, in_blocks(upstream)[:, ::-1])[:, ::-1].reshape(upstream.shape)

    def by_factors(upstream: Floats, result: Floats, factor: Floats, offset: Floats) -> Floats:
        block = offsets.rows // length
        found = np.zeros(upstream.shape)
        found[:, block:] = by_offsets(upstream, result, factor, offset)[:, block:]
        found[:, block:] *= result[:, :-block]
        return found

    rounds = length.bit_length()
    return program.step(
        forward, [factors, offsets], [by_factors, by_offsets], calls=4 + 2 * rounds, work=2 * rounds
    )


def chosen(program: Program, holds: Slot, then: Slot, otherwise: Slot) -> Slot:
    """`then` where the condition `holds`, and `otherwise` elsewhere."""
    rank = max(then.sample.ndim, otherwise.sample.ndim) - 2

    def forward(is_met: np.ndarray, x: Floats, y: Floats) -> Floats:
        return np.where(lifted(is_met, rank), x, y)

    return program.step(
        forward,
        [holds, then, otherwise],
        [
            None,
            lambda up, f, is_met, x, y: up * lifted(is_met, rank),
            lambda up, f, is_met, x, y: up * ~lifted(is_met, rank),
        ],
    )


def _rows_of(rows: slice, upstream: Floats, *_: Floats) -> Floats:
    return upstream[:, rows]


def _scanned(factors: Floats, offsets: Floats) -> Floats:
    """Solves a linear recurrence along axis 1. Each round doubles how far back it looks."""
    terms = np.array(np.broadcast_to(offsets, np.broadcast_shapes(factors.shape, offsets.shape)))
    factors, reach = factors[:, 1:], 1
    while reach < terms.shape[1]:
        terms[:, reach:] += factors * terms[:, :-reach]
        factors, reach = factors[:, reach:] * factors[:, :-reach], 2 * reach
    return terms


def _summing(groups: np.ndarray, count: int) -> Callable[[Floats], Floats]:
    """Returns the function that sums an array's rows by their groups."""
    if count == 1:
        return partial(np.add.reduce, axis=1, keepdims=True)
    if len(groups) % count == 0:
        # Those of nested ranges come in runs, or in turns, and need no sorting.
        if (groups.reshape(count, -1) == np.arange(count)[:, None]).all():
            return lambda x: x.reshape(len(x), count, -1, *x.shape[2:]).sum(axis=2)
        if (groups.reshape(-1, count) == np.arange(count)).all():
            return lambda x: x.reshape(len(x), -1, count, *x.shape[2:]).sum(axis=1)
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)

    def totals(x: Floats) -> Floats:
        found = np.zeros((len(x), count, *x.shape[2:]))
        if len(present) == len(groups):
            found[:, groups] = x
        else:
            found[:, present] = np.add.reduceat(x.take(order, axis=1), starts, axis=1)
        return found

    return totals
