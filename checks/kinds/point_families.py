"""Structured point sets, and ways to alter them. Extremal cases are rarely random."""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np
import scipy  # `linalg` loads on first use
from flint import fmpz_mat

from margincheck.checks.kinds.space import Space
from margincheck.theory.arithmetic.rational import Floats

HUGE = 1000.0


def width(space: Space, m: int) -> int:
    fewer = int(space.rng.integers(1, m + 1))
    return int(space.pick([m, m, m + 1, fewer, (m + 1) // 2, m + fewer]))


def gaussian(space: Space, m: int) -> Floats:
    return space.rng.normal(size=(m, width(space, m)))


def small_integers(space: Space, m: int) -> Floats:
    entries = space.pick([(-1, 1), (0, 1), (-1, 0, 1), (-1, 0, 0, 0, 1), (-2, -1, 0, 1, 2)])
    return space.rng.choice(np.array(entries, dtype=float), (m, width(space, m)))


def orthogonal(space: Space, m: int) -> Floats:
    return np.eye(m, space.pick([m, m, m + 1]))


def simplex(space: Space, m: int) -> Floats:
    """Points at equal angles: the centred simplex, or one that is pulled along the diagonal."""
    pull = space.pick([-1, -1, space.ratio(), 1 / space.ratio(), 1 / space.ratio() - 1])
    return m * np.eye(m) + pull


def hadamard_rows(space: Space, m: int) -> Floats:
    matrix = _hadamard(m if m <= 2 else -(-m // 4) * 4)
    columns = space.pick([len(matrix), len(matrix), space.rng.integers(1, len(matrix) + 1)])
    return matrix[space.rng.permutation(len(matrix))[:m], :columns]


def incidence(space: Space, m: int) -> Floats:
    """Edges of a graph as rows, signed or not. The densest graphs are the likeliest."""
    fewest = int(np.ceil((1 + np.sqrt(1 + 8 * m)) / 2))
    vertices = space.pick([fewest, fewest, fewest + 1, space.rng.integers(fewest, m + 2)])
    edges = space.rng.permutation(list(combinations(range(vertices), 2)))[:m]
    rows = np.zeros((m, vertices))
    rows[np.arange(m), edges[:, 0]] = 1
    rows[np.arange(m), edges[:, 1]] = space.pick([-1, -1, 1, space.rng.choice([-1, 1], m)])
    return rows


def circulant(space: Space, m: int) -> Floats:
    """Cyclic shifts of one row. Tightened, these are the harmonic frames."""
    if space.chance(0.5):
        return scipy.linalg.circulant(space.rng.integers(-1, 2, m).astype(float))
    frequencies = space.rng.permutation(m)[: max(1, width(space, m) // 2)] + space.pick([0, 0.5])
    angles = 2 * np.pi * np.outer(np.arange(m), frequencies) / m
    return np.hstack([np.cos(angles), np.sin(angles)])


def equiangular(space: Space, m: int) -> Floats:
    """Lines at one angle, from a random sign pattern or from Paley's quadratic residues."""
    signs = space.rng.choice([-1.0, 1.0], (m, m))
    if m > 2 and space.chance(0.5):
        residues = np.isin(np.arange(m - 1), np.arange(1, m) ** 2 % (m - 1))
        signs = np.ones((m, m))
        signs[1:, 1:] = scipy.linalg.circulant(2.0 * residues - 1)
    values, vectors = np.linalg.eigh(np.triu(signs, 1), UPLO="U")
    lifted = values - values[0] + space.pick([0, 0, 1 / space.ratio()])
    return (vectors * np.sqrt(np.where(lifted > 1e-9, lifted, 0)))[:, ::-1]


def chain(space: Space, m: int) -> Floats:
    """Triangular sets, whose inverses grow along the chain."""
    below = space.pick([np.eye(m, k=-1), np.tri(m, k=-1)])
    return np.eye(m) + below * space.pick([1, -1]) * space.pick([1, 2, space.rng.random()])


def few_level_gram(space: Space, m: int) -> Floats:
    """A few eigenvalues of G apart from the rest, along flat or random directions."""
    directions = space.pick([space.rng.choice([-1.0, 1.0], (m, m)), space.rng.normal(size=(m, m))])
    levels = np.ones(m)
    levels[: space.pick([1, 2, space.rng.integers(1, m + 1)])] = space.ratio() ** space.pick(
        [1, -1]
    )
    return np.linalg.qr(directions)[0] * levels


def clustered(space: Space, m: int) -> Floats:
    """Repeats of a few points."""
    centres = small_integers(space, int(space.rng.integers(1, m + 1)))
    return centres[np.arange(m) % len(centres)]


FAMILIES: tuple[Callable[[Space, int], Floats], ...] = (
    gaussian,
    small_integers,
    small_integers,
    orthogonal,
    simplex,
    hadamard_rows,
    incidence,
    incidence,
    circulant,
    equiangular,
    chain,
    few_level_gram,
    clustered,
)


def span(points: Floats) -> tuple[Floats, Floats]:
    """Orthonormal bases of the column space and of its complement."""
    basis, values, _ = np.linalg.svd(points)
    rank = np.count_nonzero(values > 1e-9 * values[0])
    return basis[:, :rank], basis[:, rank:]


def unit_rows(space: Space, points: Floats) -> Floats:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def tightened(space: Space, points: Floats) -> Floats:
    """A tight frame on the same span, taken in turns towards rows of equal norm."""
    for _ in range(space.pick([0, 1, 8])):
        points = unit_rows(space, _whitened(points))
    return _whitened(points)


def complement(space: Space, points: Floats) -> Floats:
    """The tight frame of the linear dependencies among the points."""
    dependencies = span(points)[1]
    return dependencies if dependencies.size else points


def dual(space: Space, points: Floats) -> Floats:
    """The dual basis, whose Gram matrix is the inverse."""
    return np.linalg.pinv(points, rcond=1e-9).T


def two_scales(space: Space, points: Floats) -> Floats:
    """Some leading rows, or coordinates, at another scale."""
    axis = space.pick([0, 1])
    factors = np.ones(points.shape[axis])
    leading = space.pick([1, space.rng.integers(1, len(factors) + 1)])
    factors[:leading] = space.pick([space.ratio(), HUGE, 1 / space.ratio()])
    return points * (factors if axis else factors[:, None])


def jittered(space: Space, points: Floats) -> Floats:
    return points + space.rng.normal(size=points.shape) * 10 ** space.rng.uniform(-3, -0.5)


def with_extra_coordinates(space: Space, points: Floats) -> Floats:
    m = len(points)
    signs = space.rng.choice([-1.0, 1.0], (m, space.rng.integers(1, m // 2 + 2)))
    extra = space.pick([np.ones((m, 1)), signs]) * space.pick([1, space.ratio(), HUGE])
    return np.hstack([extra, points])


def completed(space: Space, points: Floats) -> Floats:
    """Dependent points made independent, by huge, like-sized or tiny coordinates."""
    missing = span(points)[1]
    if not missing.size:
        return points
    # In echelon form, the dependencies of an integer matrix are small rationals.
    pivots = scipy.linalg.qr(missing.T, mode="r", pivoting=True)[1][: missing.shape[1]]
    missing = missing @ np.linalg.inv(missing[pivots])
    scale = space.pick([HUGE, HUGE, HUGE, 1, space.ratio(), 1 / space.ratio()])
    return np.hstack([missing * scale, points] if scale >= 1 else [points, missing * scale])


ALTERATIONS: tuple[Callable[[Space, Floats], Floats], ...] = (
    unit_rows,
    tightened,
    tightened,
    complement,
    dual,
    two_scales,
    two_scales,
    jittered,
    with_extra_coordinates,
)


def _whitened(points: Floats) -> Floats:
    left, values, right = np.linalg.svd(points, full_matrices=False)
    return (left * (values > 1e-9 * values[0])) @ right


@cache
def _hadamard(order: int) -> Floats:
    matrix = np.array(fmpz_mat.hadamard(order).tolist(), dtype=float)
    return matrix * matrix[:, :1]
