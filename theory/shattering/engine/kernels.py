"""The compiled sphere decoder: every y with ‖Ly‖² under a limit, for lower triangular L.

A depth-first search spends its time on mispredicted branches. Here each level holds a stack of
nodes, expanded a block at a time and sixteen to an instruction. A node is its signs, as bits in
a few words, and its cost in float32; a row's sum is read from tables, four bits at a time.
Pruning allows for float32's rounding, and a leaf's cost is computed again in float64.

`shared` is read and written by every thread. A race can only leave the limit too high, which
costs time and loses nothing.
"""

from typing import Any

import numpy as np
from numba import njit

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.shattering.engine.lanes import (
    LANES,
    at_most,
    count_chosen,
    load,
    look_up,
    spread,
    store,
    store_chosen,
)

LIMIT, GAIN, CEASE_BELOW, DRIFT, STOP = range(5)
WORD = 32
BLOCK = 512
STACK = 3 * BLOCK + 2 * LANES
# Leaves that float32 cannot tell from the limit, past which the ties count as a crowd.
_MOST_LEAVES = 1 << 18
_inlined = njit(inline="always")


def _compiled(function: Any) -> Any:
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # Numba has nowhere to write its cache
        return njit(function, nogil=True, error_model="numpy")


@_compiled
def sweep(
    factor: Floats,
    tables: Floats,
    tasks: np.ndarray,
    shared: Floats,
    words: np.ndarray,
    costs: Floats,
    leaves: Floats,
) -> int:
    """Searches below each prefix in `tasks`, and returns how many `leaves` it filled, or −1.

    A leaf is its signs, then its cost. −1 says that there were too many.
    """
    levels = len(tables)
    prefix = len(factor) - levels
    signs, counts = np.ones(len(factor)), np.zeros(levels + 1, dtype=np.int64)
    children, chosen = np.empty((2, BLOCK), np.float32), np.empty((2, BLOCK), np.uint16)
    found = seen = 0
    for task in tasks:
        for t in range(prefix):
            signs[t] = -1.0 if (2 * task) >> t & 1 else 1.0
        costs[0, 0], words[0, 0, 0] = _cost(factor, signs, prefix), 0
        counts[0], top, level = 1, 0, 0
        while top <= levels:
            if shared[STOP]:
                return found
            if level == top and not counts[level]:
                top = level = top + 1
            elif level > top and counts[level] < BLOCK:
                level -= 1
            elif level < levels:
                row, end = prefix + level, counts[level]
                counts[level] = start = max(0, end - BLOCK)
                base, pivot = _row_sum(factor, row, signs, prefix), factor[row, row]
                sums = np.float32(base + pivot), np.float32(base - pivot)
                limit = _widened(shared[LIMIT], shared[DRIFT], levels)
                block = level, start, end, counts[level + 1]
                counts[level + 1] = (
                    _expand_in_lanes(block, sums, limit, tables, words, costs, children, chosen)
                    if tables.shape[2] == LANES
                    else _expand_singly(block, sums, limit, tables, words, costs, children, chosen)
                )
                level += counts[level + 1] >= BLOCK
            else:
                for node in range(counts[level]):
                    for t in range(levels):
                        flipped = words[level, t // WORD, node] >> t % WORD & 1
                        signs[prefix + t] = -1.0 if flipped else 1.0
                    found = _record(signs, _cost(factor, signs, len(signs)), shared, leaves, found)
                    seen += 1
                    if found < 0 or seen > _MOST_LEAVES:
                        shared[STOP] = 1.0
                        return -1
                counts[level] = 0
    return found


@_compiled
def _widened(limit: float, drift: float, levels: int) -> np.float32:
    """The float32 cost of any node whose true cost is within the limit is at most this."""
    return np.float32((np.sqrt(max(limit, 0.0)) + drift) ** 2 * (1 + (levels + 8) * 2.0**-23))


@_inlined
def _expand_in_lanes(
    block: tuple[int, int, int, int],
    sums: tuple[np.float32, np.float32],
    limit: np.float32,
    tables: Floats,
    words: np.ndarray,
    costs: Floats,
    children: Floats,
    chosen: np.ndarray,
) -> int:
    """Appends the children that are under the limit to the next level, and returns its length.

    Costs are found in one loop and moved in another: in a single loop each load would wait to
    learn where the stores before it go.
    """
    level, start, end, at = block
    planes, last = words.shape[1], level // WORD
    here, below = level * planes * STACK + start, (level + 1) * planes * STACK
    four, eight = spread(np.uint32(4)), spread(np.uint32(8))
    for node in range(0, end - start, LANES):
        total = spread(np.float32(0))
        for plane in range(last + 1):
            word = load(words, here + plane * STACK + node)
            table = (level * planes + plane) * 8 * LANES
            for _ in range(min(4, (level - plane * WORD + 7) >> 3)):
                low = look_up(load(tables, table), word)
                total = total + (low + look_up(load(tables, table + LANES), word >> four))
                word, table = word >> eight, table + 2 * LANES
        cost = load(costs, level * STACK + start + node)
        live = (1 << min(LANES, end - start - node)) - 1
        for side in range(2):
            row = total + spread(sums[side])
            child = cost + row * row
            chosen[side, node] = mask = at_most(child, spread(limit)) & live
            store_chosen(children, side * BLOCK + node, child, mask)
    for side in range(2):
        bit = spread(np.uint32(side << level % WORD))
        for node in range(0, end - start, LANES):
            mask = chosen[side, node]
            store(costs, (level + 1) * STACK + at, load(children, side * BLOCK + node))
            for plane in range(last):
                word = load(words, here + plane * STACK + node)
                store_chosen(words, below + plane * STACK + at, word, mask)
            # A word that this level begins holds whatever was there before.
            word = load(words, here + last * STACK + node) | bit if level % WORD else bit
            store_chosen(words, below + last * STACK + at, word, mask)
            at += count_chosen(mask)
    return at


@_inlined
def _expand_singly(
    block: tuple[int, int, int, int],
    sums: tuple[np.float32, np.float32],
    limit: np.float32,
    tables: Floats,
    words: np.ndarray,
    costs: Floats,
    children: Floats,
    chosen: np.ndarray,
) -> int:
    """The same a node at a time, from tables of eight bits: quicker where there is no AVX-512."""
    level, start, end, at = block
    last, totals, parents = level // WORD, children[0], costs[level, start:end]
    totals[:] = 0
    for plane in range(last + 1):
        octets = words[level, plane, start:end].view(np.uint8)
        for place in range(min(4, (level - plane * WORD + 7) >> 3)):
            table = tables[level, 4 * plane + place]
            for node in range(end - start):
                totals[node] += table[octets[np.uint64(4 * node + place)]]
    for side in range(2):
        for node in range(end - start):
            children[1, node] = parents[node] + (totals[node] + sums[side]) ** 2
            chosen[1, node] = children[1, node] <= limit
        # Unsigned indices spare Numba its test for negative ones.
        count, survivors = np.uint64(0), chosen[0]
        for node in range(end - start):
            survivors[count] = node
            count += np.uint64(chosen[1, node])
        survivors = survivors[:count]
        _gather(costs[level + 1, at:], children[1], survivors)
        for plane in range(last + 1):
            _gather(words[level + 1, plane, at:], words[level, plane, start:], survivors)
        newest, bit = words[level + 1, last, at:], 1 << level % WORD
        for node in range(len(survivors)):
            newest[node] = newest[node] & bit - 1 | side * bit
        at += len(survivors)
    return at


@_inlined
def _gather(target: np.ndarray, source: np.ndarray, places: np.ndarray) -> None:
    for index in range(len(places)):
        target[index] = source[places[index]]


@_compiled
def _row_sum(factor: Floats, row: int, signs: Floats, length: int) -> float:
    total = 0.0
    for j in range(length):
        total += factor[row, j] * signs[j]
    return total


@_compiled
def _cost(factor: Floats, signs: Floats, rows: int) -> float:
    cost = 0.0
    for row in range(rows):
        cost += _row_sum(factor, row, signs, row + 1) ** 2
    return cost


@_compiled
def _record(signs: Floats, cost: float, shared: Floats, leaves: Floats, found: int) -> int:
    if cost > shared[LIMIT]:
        return found
    shared[LIMIT] = min(shared[LIMIT], cost - shared[GAIN])
    kept = found
    if found == len(leaves):
        kept = 0
        for leaf in range(found):
            if leaves[leaf, -1] <= max(shared[LIMIT], cost):
                for j in range(len(signs) + 1):
                    leaves[kept, j] = leaves[leaf, j]
                kept += 1
    if kept == len(leaves):
        return -1
    for j in range(len(signs)):
        leaves[kept, j] = signs[j]
    leaves[kept, -1] = cost
    if cost < shared[CEASE_BELOW]:
        shared[STOP] = 1.0
    return kept + 1
