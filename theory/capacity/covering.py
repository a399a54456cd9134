"""Covers and packings of the rows of a matrix, by Euclidean balls.

A set of rows is a whole number, with a bit for each.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations

import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Exact, to_fraction
from margincheck.theory.arithmetic.rational import Floats, Matrix

_ON_THE_SPHERE = 1e-12  # in floats, a point this near to a ball counts as inside


def squared_distances(rows: np.ndarray) -> np.ndarray:
    return ((rows[..., :, None, :] - rows[..., None, :, :]) ** 2).sum(axis=-1)


def most_apart(is_apart: np.ndarray) -> int:
    """The most rows of which every two are apart, from the table that says which two are."""
    return _largest_clique(tuple(_as_sets(is_apart)))


def covering_number(rows: Matrix, radius: Exact) -> int:
    """The fewest closed balls of this radius, centred anywhere, that hold all the rows.

    The least ball around some rows is the least one through a few of them that are affinely
    independent. So only such balls need be tried.
    """
    distances = squared_distances(np.array(rows, dtype=object))
    held = (own for square, own in _balls(distances, radius**2) if square <= radius**2)
    return _fewest_sets(frozenset(held), len(rows))


def _balls(distances: np.ndarray, limit: Exact) -> Iterator[tuple[Fraction, int]]:
    """Yields the squared radius of each such ball, up to about the limit, and the rows in it."""
    pending = [[row] for row in range(len(distances))]
    while pending:
        chosen = pending.pop()
        # The centre is a mean of the chosen rows, with weights that make it as far from each.
        system = [*([*distances[row, chosen], 1] for row in chosen), [1] * len(chosen) + [0]]
        try:
            solved = rational.to_flint(system).solve(rational.to_flint([[0]] * len(chosen) + [[1]]))
        except ZeroDivisionError:
            continue
        *weights, shift = map(to_fraction, solved.entries())
        yield -shift / 2, _as_sets([distances[:, chosen] @ weights + shift <= 0])[0]
        # A sphere through more rows is never smaller.
        if -shift / 2 <= limit:
            pending += ([*chosen, row] for row in range(chosen[-1] + 1, len(distances)))


def covering_number_in_floats(rows: Floats, radius: float) -> int:
    squares, held = _balls_in_floats(rows.tobytes(), rows.shape)
    is_usable = squares <= radius**2 * (1 + _ON_THE_SPHERE)
    return _fewest_sets(frozenset(held[is_usable].tolist()), len(rows))


@lru_cache(maxsize=256)
def _balls_in_floats(entries: bytes, shape: tuple[int, int]) -> tuple[Floats, np.ndarray]:
    rows = np.frombuffer(entries).reshape(shape)
    scale = np.abs(rows - rows[0]).max() or 1.0
    rows = (rows - rows[0]) / scale
    squares, held = [], []
    for count in range(1, min(shape[0], shape[1] + 1) + 1):
        corners = rows[np.array(list(combinations(range(shape[0]), count)))]
        edges = corners[:, 1:] - corners[:, :1]
        gram = edges @ edges.mT + _ON_THE_SPHERE**2 * np.eye(count - 1)
        is_proper = np.abs(np.linalg.det(gram)) > 0
        edges, corners = edges[is_proper], corners[is_proper]
        halves = np.linalg.solve(gram[is_proper], np.square(edges).sum(axis=-1, keepdims=True) / 2)
        centres = corners[:, 0] + (halves * edges).sum(axis=1)
        reach = np.square(corners - centres[:, None]).sum(axis=-1).max(axis=-1)
        distances = np.square(rows - centres[:, None]).sum(axis=-1)
        squares.append(reach * scale**2)
        held += _as_sets(distances <= reach[:, None] * (1 + _ON_THE_SPHERE))
    return np.concatenate(squares), np.array(held)


def _as_sets(is_member: object) -> list[int]:
    table = np.array(is_member, dtype=bool)
    return (table @ (1 << np.arange(table.shape[-1]))).tolist()


@lru_cache(maxsize=4096)
def _fewest_sets(sets: frozenset[int], count: int) -> int:
    """The fewest of the sets that hold all of so many rows."""
    largest: list[int] = []
    for each in sorted(sets, key=int.bit_count, reverse=True):
        if all(each & other != each for other in largest):
            largest.append(each)

    @cache
    def fewest(left: int) -> int:
        first = left & -left
        return left and 1 + min(fewest(left & ~each) for each in largest if each & first)

    return fewest(2**count - 1)


@lru_cache(maxsize=4096)
def _largest_clique(neighbours: tuple[int, ...]) -> int:
    @cache
    def largest(left: int) -> int:
        if not left:
            return 0
        row = left.bit_length() - 1
        others = left & ~(1 << row)
        with_it = 1 + largest(others & neighbours[row])
        return max(with_it, largest(others)) if others & ~neighbours[row] else with_it

    return largest(2 ** len(neighbours) - 1)
