"""The same measures, straight from their definitions. They are slow, and check the direct forms."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import cvxpy as cp
import numpy as np

from margincheck.theory import solving
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.errors import SolverFailed

_SOLVER_ERROR = 1e-6
# Whether a value gets a label, at a threshold.
_Labels = Callable[[Fraction, Fraction, bool], bool]


def rademacher_complexity(values: Matrix) -> Fraction:
    points = len(values[0])
    best = (
        max(sum(map(Fraction.__mul__, row, signs)) for row in values)
        for signs in product([Fraction(1), Fraction(-1)], repeat=points)
    )
    return sum(best, Fraction(0)) / 2**points / points


def packing_number(values: Matrix, radius: Fraction) -> int:
    def are_apart(one: Vector, other: Vector) -> bool:
        return sum((a - b) ** 2 for a, b in zip(one, other, strict=True)) > radius**2

    return max(
        len(chosen)
        for count in range(1, len(values) + 1)
        for chosen in combinations(values, count)
        if all(are_apart(*pair) for pair in combinations(chosen, 2))
    )


def covering_numbers(values: Matrix, radius: Fraction) -> range:
    """The numbers that a solver's least balls leave possible. There is one, except near a tie."""
    least_radius = cache(_least_radius)
    parts = [(len(each), max(map(least_radius, each))) for each in _partitions(values)]
    fewest, most = (
        min((count for count, own in parts if own <= radius + error), default=len(values))
        for error in (_SOLVER_ERROR, -_SOLVER_ERROR)
    )
    return range(fewest, most + 1)


def _least_radius(rows: Matrix) -> float:
    centre = cp.Variable(len(rows[0]))
    farthest = cp.max(cp.hstack([cp.norm(np.array(row, dtype=float) - centre) for row in rows]))
    if not solving.propose(problem := cp.Problem(cp.Minimize(farthest))):
        raise SolverFailed("the solver found no least ball")
    return float(problem.value)


def _partitions(rows: Matrix) -> Iterator[list[Matrix]]:
    if not rows:
        yield []
        return
    for parts in _partitions(rows[1:]):
        yield [rows[:1], *parts]
        for place, part in enumerate(parts):
            yield [*parts[:place], rows[:1] + part, *parts[place + 1 :]]


def vc_dimension(values: Matrix) -> int:
    return _dimension(values, [Fraction(0)], lambda x, at, label: (x > at) == label)


def pseudo_dimension(values: Matrix) -> int:
    return _dimension(values, _grid(values), lambda x, at, label: (x > at) == label)


def fat_dimension(values: Matrix, margin: Fraction) -> int:
    return _dimension(
        values,
        _grid([*values, (margin,)]),
        lambda x, at, label: x >= at + margin if label else x <= at - margin,
    )


def _grid(rows: Sequence[Vector]) -> list[Fraction]:
    """All the multiples of the entries' common unit, from the least entry to the greatest."""
    entries = [x for row in rows for x in row]
    scale = math.lcm(*(x.denominator for x in entries))
    return [
        Fraction(k, scale) for k in range(int(min(entries) * scale), int(max(entries) * scale) + 1)
    ]


def _dimension(values: Matrix, thresholds: Sequence[Fraction], has_label: _Labels) -> int:
    def is_shattered(columns: Sequence[int], at: Sequence[Fraction]) -> bool:
        return all(
            any(all(map(has_label, (row[i] for i in columns), at, labels)) for row in values)
            for labels in product([False, True], repeat=len(columns))
        )

    return max(
        count
        for count in range(min(len(values[0]) + 1, len(values).bit_length()))
        for columns in combinations(range(len(values[0])), count)
        if any(is_shattered(columns, at) for at in product(thresholds, repeat=count))
    )
