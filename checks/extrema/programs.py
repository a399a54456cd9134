"""Convex quadratic programs with linear constraints, in rationals.

Lemke's pivoting finds an optimum and its multipliers. Those are then checked against the conditions
of Karush, Kuhn and Tucker, so nothing rests on the pivoting.
"""

import math
from fractions import Fraction
from functools import cmp_to_key, partial

import numpy as np

from margincheck.checks.extrema.expressions import Unshown
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.arrays import Exacts

LARGEST = 140  # twice the unknowns, plus the constraints
_PIVOTS_A_ROW = 12


def minimiser(square: Exacts, line: Exacts, rows: Exacts, limits: Exacts) -> Exacts | None:
    """The z with rows·z ≤ limits that has the least zᵀ·square·z + line·z, if one is found."""
    count, both = len(line), np.hstack([rows, -rows])
    if 2 * count + len(limits) > LARGEST:
        raise Unshown("its program is too large to solve exactly")
    if not arrays.is_semidefinite(square):
        raise Unshown("it is not convex")
    curvature = 2 * np.block([[square, -square], [-square, square]])
    matrix = np.block([[curvature, both.T], [-both, arrays.zeros((len(limits),) * 2)]])
    if (solved := _complementary(matrix, np.concatenate([line, -line, limits]))) is None:
        return None
    point, prices = solved[:count] - solved[count : 2 * count], solved[2 * count :]
    room = limits - rows @ point
    is_stationary = not any(2 * square @ point + line + prices @ rows)
    if not (is_stationary and all(room >= 0) and all(prices >= 0) and prices @ room == 0):
        raise AssertionError("a program's certificate does not check")
    return point


def depth(rows: Exacts, limits: Exacts, is_counted: np.ndarray) -> tuple[Fraction, Exacts] | None:
    """The most room, up to 1, that a point can have in all the counted constraints; and that point.

    It is negative if no point meets them. The other constraints must be met as they are.
    """
    count = rows.shape[1] + 1
    last = arrays.identity(count)[-1]
    widened = np.vstack([np.column_stack([rows, is_counted * Fraction(1)]), last])
    found = minimiser(arrays.zeros((count, count)), -last, widened, np.append(limits, last[-1:]))
    return None if found is None else (found[-1], found[:-1])


def falls_for_ever(square: Exacts, line: Exacts, rows: Exacts) -> bool:
    """Whether some direction keeps all the constraints, and lowers the objective without bound."""
    cone = np.vstack([rows, square, -square, -line])
    limits = arrays.array([Fraction(0)] * (len(cone) - 1) + [Fraction(1)])
    direction = minimiser(0 * square, line, cone, limits)
    return direction is not None and bool(line @ direction < 0)


def _complementary(matrix: Exacts, offsets: Exacts) -> Exacts | None:
    """A z ≥ 0 for which w = matrix·z + offsets ≥ 0, and w·z = 0.

    The columns of the table are the offsets, then w, then z, and last an artificial unknown. Its
    entries stay whole, since each step divides by the pivot of the step before.
    """
    size = len(offsets)
    if all(offsets >= 0):
        return arrays.zeros((size,))
    whole = np.array(list(map(_whole, np.column_stack([offsets, -matrix]))), dtype=object)
    ones = np.eye(size, dtype=int).astype(object)
    table = np.column_stack([whole[:, :1], ones, whole[:, 1:], -ones.sum(axis=1)])
    basis, entering, previous = list(range(1, size + 1)), 2 * size + 1, 1
    row = min(range(size), key=lambda each: (table[each, 0], -each))
    table[row] *= -1
    for _ in range(_PIVOTS_A_ROW * size):
        pivot, own = table[row, entering], table[row].copy()
        table = (table * pivot - np.outer(table[:, entering], own)) // previous
        table[row], previous, left, basis[row] = own, pivot, basis[row], entering
        if left == 2 * size + 1:
            values = {column: Fraction(table[i, 0], pivot) for i, column in enumerate(basis)}
            return arrays.array([values.get(size + 1 + i, Fraction(0)) for i in range(size)])
        entering = left + size if left <= size else left - size
        if not (candidates := np.flatnonzero(table[:, entering] > 0).tolist()):
            return None
        row = min(candidates, key=cmp_to_key(partial(_ratio_order, table, entering)))
    raise Unshown("its program takes too many steps")


def _ratio_order(table: np.ndarray, column: int, one: int, other: int) -> int:
    """Compares two rows over their entries in the column, place by place, so no basis recurs."""
    for place in range(len(table) + 1):
        gap = table[one, place] * table[other, column] - table[other, place] * table[one, column]
        if gap:
            return 1 if gap > 0 else -1
    return 0


def _whole(row: Exacts) -> list[int]:
    scale = math.lcm(*(each.denominator for each in row))
    return [int(each * scale) for each in row]
