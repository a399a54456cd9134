"""The empirical Rademacher complexity of the ramp losses of the unit ball, on a few points.

It is (1/m)·E|sup Σ sᵢ·ramp(w, zᵢ)|, with the absolute value outside, as the journal prints it.

The sum is linear in w between the planes ⟨w,zᵢ⟩ = 0 and ⟨w,zᵢ⟩ = γ. So some maximiser lies on a
flat where independent ones of those planes meet. There it is the point nearest 0, or else the point
of the sphere that maximises Σ cᵢ·⟨w,zᵢ⟩, where each other point has a slope cᵢ of −1, 0 or 1. Those
are at most 5ᵐ candidates, and they serve all the signs.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import to_fraction
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.errors import Undecided

MAX_POINTS = 4
_LONGEST = 10**200  # of ‖z/γ‖², so that floats can hold every product


class Surd(NamedTuple):
    """The number base + sign·√square."""

    base: Fraction
    sign: int
    square: Fraction


class _Candidate(NamedTuple):
    """A w at which ⟨w,zᵢ⟩/γ is centre[i] + direction[i]·√(room/length)."""

    centre: list[fmpq]
    room: fmpq
    direction: list[fmpq]
    length: fmpq


def contenders(gram: Matrix, places: Sequence[int]) -> list[set[Surd]]:
    """For each vector of signs, a few exact values, the largest of which is the supremum.

    `gram` has the inner products of the distinct points zᵢ/γ, and `places` says which of them each
    row is. Floats only rule out the values that are below another by more than their rounding.
    """
    if len(places) > MAX_POINTS:
        raise Undecided(f"ramp_complexity is limited to {MAX_POINTS} rows")
    longest = max(row[i] for i, row in enumerate(gram))
    if longest > _LONGEST:
        raise Undecided("ramp_complexity is limited to rows of at most 10^100 times the margin")
    repeats = tuple(map(places.count, range(len(gram))))
    candidates, estimates = _candidates(gram, repeats)
    # An estimate is the sum of two floats, neither of which is above the longest point's length.
    error = 1e-14 * (1 + float(longest) ** 0.5)
    # The signs of equal rows add up.
    signs = _rows_of((1, -1), len(places)) @ np.eye(len(gram), dtype=int)[list(places)]
    sums = signs @ np.clip(1 - estimates, 0, 1).T
    is_close = sums >= sums.max(axis=1, keepdims=True) - 2 * len(places) * error

    # Many candidates have each point clearly on a level part of its ramp, and are then all alike.
    is_level = (np.abs(estimates - 0.5) > 0.5 + error).all(axis=1)
    losses: dict[object, list[tuple[fmpq, fmpq]]] = {}
    found = []
    for own_signs, flags in zip(signs.tolist(), is_close, strict=True):
        values, seen = set(), set()
        for place in np.flatnonzero(flags).tolist():
            key = (estimates[place] > 0.5).tobytes() if is_level[place] else place
            if key in seen:
                continue
            seen.add(key)
            if key not in losses:
                losses[key] = _losses(candidates[place])
            pairs = list(zip(own_signs, losses[key], strict=True))
            base, factor = (sum(sign * loss[k] for sign, loss in pairs) for k in (0, 1))
            _, room, _, length = candidates[place]
            square = factor**2 * room / length
            values.add((base, 1 if factor > 0 or square == 0 else -1, square))
        found.append({Surd(to_fraction(a), sign, to_fraction(b)) for a, sign, b in values})
    return found


def _losses(candidate: _Candidate) -> list[tuple[fmpq, fmpq]]:
    """Each point's ramp loss, as the a and b of a + b·√(room/length)."""
    ratio, found = candidate.room / candidate.length, []
    for centre, direction in zip(candidate.centre, candidate.direction, strict=True):
        # The map x ↦ x·|x| keeps the order, and takes the root away.
        moved = direction * abs(direction) * ratio
        if moved <= -centre * abs(centre):
            found.append((fmpq(1), fmpq(0)))
        elif moved >= (1 - centre) * abs(1 - centre):
            found.append((fmpq(0), fmpq(0)))
        else:
            found.append((1 - centre, -direction))
    return found


def _candidates(gram: Matrix, repeats: tuple[int, ...]) -> tuple[list[_Candidate], Floats]:
    """The candidates, and a row for each with its ⟨w,zᵢ⟩/γ in floats."""
    count = len(gram)
    candidates, estimates = [], []
    for centres, directions in _flats(rational.to_flint(gram), repeats):
        steps = np.array([[float(x * abs(x) / length) for x in own] for own, length in directions])
        steps = np.sign(steps) * np.sqrt(np.abs(steps))
        for centre, room in centres:
            candidates += [_Candidate(centre, room, *each) for each in directions]
            estimates.append(np.array(list(map(float, centre))) + float(room) ** 0.5 * steps)
    return candidates, np.concatenate(estimates).reshape(-1, count)


_Vectors = list[tuple[list[fmpq], fmpq]]


def _flats(inner: fmpq_mat, repeats: tuple[int, ...]) -> Iterator[tuple[_Vectors, _Vectors]]:
    """For each independent set of points, yields the flats' centres and the directions in them.

    Each is given by its inner products with the points. A centre comes with 1 less its squared
    length, and a direction with its squared length.
    """
    count, rows = inner.nrows(), inner.tolist()
    for active in _subsets(count):
        centres, across = [([fmpq(0)] * count, fmpq(1))], inner
        if active:
            block = fmpq_mat([[rows[i][j] for j in active] for i in active])
            if block.det() == 0:
                continue
            inverse, tied = block.inv(), fmpq_mat([rows[i] for i in active])
            across = inner - tied.transpose() * inverse * tied
            levels = _rows_of((0, 1), len(active)).tolist()
            factors = fmpq_mat(levels) * inverse
            rooms = [1 - _dot(*each) for each in zip(levels, factors.tolist(), strict=True)]
            pairs = zip((factors * tied).tolist(), rooms, strict=True)
            centres = [(centre, room) for centre, room in pairs if room >= 0]
        slopes = _slopes(repeats, active).tolist()
        directions = {(fmpq(0),) * count: fmpq(1)}  # which stays at the centre
        for own, direction in zip(slopes, (fmpq_mat(slopes) * across).tolist(), strict=True):
            if length := _dot(own, direction):
                directions[tuple(direction)] = length
        yield centres, [(list(each), length) for each, length in directions.items()]


def _dot(whole: list[int], values: list[fmpq]) -> fmpq:
    return sum((x * y for x, y in zip(whole, values, strict=True) if x), fmpq(0))


def _subsets(count: int) -> list[tuple[int, ...]]:
    return [each for size in range(count + 1) for each in combinations(range(count), size)]


@cache
def _rows_of(values: tuple[int, ...], count: int) -> np.ndarray:
    return np.array(list(product(values, repeat=count)), dtype=int)


@cache
def _slopes(repeats: tuple[int, ...], active: tuple[int, ...]) -> np.ndarray:
    """A point that is repeated has the sum of its copies' slopes. An active one needs none."""
    ranges = ([0] if i in active else range(-own, own + 1) for i, own in enumerate(repeats))
    return np.array(list(product(*ranges)))


def complexity_in_floats(points: Floats) -> Floats:
    """The same for many cases at once. The rows of `points` are the zᵢ/γ."""
    count = points.shape[-2]
    signs = _rows_of((1, -1), count) * 1.0
    best = np.full((*points.shape[:-2], len(signs)), -np.inf)
    for active in _subsets(count):
        tied = points[..., list(active), :]
        inverse = np.linalg.pinv(tied) if active else tied.mT
        centres = _rows_of((0, 1), len(active)) @ inverse.mT
        rooms = 1 - np.vecdot(centres, centres)[..., None, None]
        forms = _slopes((1,) * count, active) @ points
        along = forms - forms @ inverse @ tied
        lengths = np.linalg.norm(along, axis=-1, keepdims=True)
        is_rounding = lengths <= 1e-12 * np.linalg.norm(forms, axis=-1, keepdims=True)
        along = along / np.where(is_rounding, np.inf, lengths)
        moves = np.sqrt(np.maximum(rooms, 0)) * (along @ points.mT)[..., None, :, :]
        # A centre outside the ball gives way to w = 0.
        values = np.where(rooms >= 0, (centres @ points.mT)[..., None, :] + moves, 0)
        sums = np.clip(1 - values, 0, 1).reshape(*points.shape[:-2], -1, count) @ signs.T
        best = np.maximum(best, sums.max(axis=-2))
    return np.asarray(np.abs(best).mean(axis=-1) / count)
