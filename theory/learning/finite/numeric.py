"""The float route, which the search uses. It shares no mathematics with the exact one.

A pattern's margin is a distance, found by non-negative least squares. Sample complexities come from
listing every sample up to a fixed size, with no tail bound. They are NaN unless the sizes that pass
at the end of that list are a third of it.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, product

import numpy as np
import scipy  # `optimize` and `special` load on first use

from margincheck.theory.arithmetic.rational import Floats

MAX_POINTS = 6
_TIE = 1e-9  # numbers that are so near, as a share of their size, are taken to be equal
_LAST_SIZES = {1: 3, 2: 90, 3: 36, 4: 18, 5: 12, 6: 9}  # by the number of atoms


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """A row for each, and a column for each atom: 1 if it keeps the atom, or errs on it.

    The search tries many margins on one law. Those that allow the same patterns share one object,
    and so share the sums that are cached.
    """

    kept: Floats
    erred: Floats


def distinct(points: Floats, *weights: Floats) -> tuple[Floats, ...]:
    """Joins equal rows, adds up each kind of weight, and drops the rows that have none."""
    return _distinct(len(points), *(np.asarray(x, float).tobytes() for x in (points, *weights)))


@lru_cache(maxsize=256)
def _distinct(count: int, entries: bytes, *shares: bytes) -> tuple[Floats, ...]:
    points, weights = np.frombuffer(entries).reshape(count, -1), map(np.frombuffer, shares)
    places: dict[bytes, int] = {}
    numbers = [places.setdefault(row.tobytes(), len(places)) for row in points + 0.0]
    rows = np.empty((len(places), points.shape[1]))
    rows[numbers] = points
    totals = [np.bincount(numbers, each).astype(float) for each in weights]
    is_used = np.any(totals, axis=0)
    return rows[is_used], *(each[is_used] for each in totals)


@cache
def roles(count: int) -> np.ndarray:
    """A row for each pattern, with 1 at a point that is kept and −1 at one that is erred on."""
    return np.array(list(product((0, 1, -1), repeat=count)))


def linear_hypotheses(points: Floats, gamma: float) -> Hypotheses:
    entries, count = points.tobytes(), len(points)
    is_feasible = _margins(entries, count) > gamma * (1 + _TIE)
    return _with_roles(is_feasible.tobytes(), count)


@lru_cache(maxsize=256)
def _with_roles(is_chosen: bytes, count: int) -> Hypotheses:
    chosen = roles(count)[np.frombuffer(is_chosen, dtype=bool)]
    return Hypotheses((chosen == 1) * 1.0, (chosen == -1) * 1.0)


@lru_cache(maxsize=256)
def _margins(entries: bytes, count: int) -> Floats:
    """For each pattern, the distance from 0 to the kept points' hull less the erred ones' cone."""
    points = np.frombuffer(entries).reshape(count, -1)
    scale = np.abs(points).max() or 1.0
    target = np.append(np.zeros(points.shape[1]), 1.0)
    found = np.full(3**count, np.inf)
    for place, role in enumerate(roles(count)):
        if role.max() == 1:
            columns = np.vstack([points.T * role / scale, role == 1])
            # At a distance d, the least squared residual is d²/(1 + d²).
            residual = scipy.optimize.nnls(columns, target, maxiter=100)[1]
            found[place] = scale * residual / math.sqrt(1 - residual**2) if residual > 1e-13 else 0
    return found


def class_hypotheses(values: Floats, gamma: float) -> Hypotheses:
    return _of_flags((values > gamma).T.tobytes(), (values <= 0).T.tobytes(), len(values))


@lru_cache(maxsize=256)
def _of_flags(kept: bytes, erred: bytes, count: int) -> Hypotheses:
    tables = (np.frombuffer(each, dtype=bool).reshape(-1, count) for each in (kept, erred))
    return Hypotheses(*(each * 1.0 for each in tables))


def least_margin_loss(hypotheses: Hypotheses, weights: Floats) -> float:
    return float(((1 - hypotheses.kept) @ weights).min())


def worst_error(hypotheses: Hypotheses, weights: Floats, counts: Floats) -> Floats:
    """`counts` may have a row for each of several samples."""
    scores = counts @ hypotheses.kept.T
    is_best = scores == scores.max(axis=-1, keepdims=True)
    return np.asarray((is_best * (hypotheses.erred @ weights)).max(axis=-1))


@cache
def _samples(atoms: int, last: int) -> tuple[Floats, np.ndarray, Floats]:
    """The counts of every sample up to a size, as columns; their sizes; and log(multinomial)."""
    bars = np.array(list(combinations(range(last + atoms), atoms))[1:])
    counts = (np.diff(bars, prepend=-1) - 1).T
    sizes = counts.sum(axis=0)
    ways = scipy.special.gammaln(sizes + 1) - scipy.special.gammaln(counts + 1).sum(axis=0)
    return counts * 1.0, sizes, ways


def largest_answer(atoms: int) -> int:
    """The largest sample complexity that this route gives."""
    return 2 * _LAST_SIZES[atoms] // 3 + 1


def entries_of_a_sum(atoms: int) -> int:
    return math.comb(_LAST_SIZES[atoms] + atoms, atoms)


def chances_of_failing(hypotheses: Hypotheses, weights: Floats, epsilon: float) -> Floats:
    """At each size from 1, the chance that some minimiser's error is above ℓ* + ε."""
    allowed = least_margin_loss(hypotheses, weights) + epsilon
    is_bad = hypotheses.erred @ weights > allowed * (1 + _TIE)
    return _chances_of_bad(hypotheses, tuple(weights.tolist()), is_bad.tobytes())


@lru_cache(maxsize=256)
def _chances_of_bad(hypotheses: Hypotheses, weights: tuple[float, ...], flags: bytes) -> Floats:
    counts, sizes, ways = _samples(len(weights), _LAST_SIZES[len(weights)])
    is_bad = np.frombuffer(flags, dtype=bool)
    if not is_bad.any():
        return np.zeros(_LAST_SIZES[len(weights)])
    # Half a point more lets a bad hypothesis win each tie, and shows in the winning score.
    rows = np.unique(np.column_stack([hypotheses.kept, is_bad / 2]), axis=0)
    winning = (rows[:, :-1] @ counts + rows[:, -1:]).max(axis=0)
    chances = np.exp(ways + np.log(weights) @ counts)
    return np.bincount(sizes, chances * (winning != np.floor(winning)))[1:].astype(float)


def expected_test_errors(hypotheses: Hypotheses, points: Floats, weights: Floats) -> Floats:
    """At each size from 1, the worst minimiser's expected test error."""
    return _test_errors(hypotheses, points.tobytes(), weights.tobytes())


@lru_cache(maxsize=256)
def _test_errors(hypotheses: Hypotheses, entries: bytes, shares: bytes) -> Floats:
    weights = np.frombuffer(shares)
    points, last = np.frombuffer(entries).reshape(len(weights), -1), _LAST_SIZES[len(weights)]
    counts, sizes, ways = _samples(len(weights), last)
    chances = np.exp(ways + np.log(weights) @ counts)
    is_same = (points[:, None] == points).all(axis=2) | (points[:, None] == -points).all(axis=2)
    # The chance of an error at each atom's point, for one who does not see the label.
    unseen = (hypotheses.erred * weights) @ is_same / (weights @ is_same)
    kept, kinds = np.unique(hypotheses.kept, axis=0, return_inverse=True)
    scores, errors = kept @ counts, unseen @ counts
    worst = np.array([errors[kinds.ravel() == i].max(axis=0) for i in range(len(kept))])
    is_best = scores == scores.max(axis=0)
    codes = np.exp2(np.arange(len(kept), dtype=np.uint64)).astype(np.uint64) @ is_best
    found = np.zeros(last + 1)
    for code, example in zip(*np.unique(codes, return_index=True), strict=True):
        training = np.bincount(sizes, chances * (codes == code))
        found += training * np.bincount(sizes, chances * worst[is_best[:, example]].max(axis=0))
    return found[1:] / np.arange(1, last + 1)


def sample_complexity(
    hypotheses: Hypotheses, points: Floats, weights: Floats, epsilon: float, delta: float | None
) -> float:
    if delta is None:
        values = expected_test_errors(hypotheses, points, weights)
        limit = least_margin_loss(hypotheses, weights) + epsilon
    else:
        values, limit = chances_of_failing(hypotheses, weights, epsilon), delta
    last_failing = np.flatnonzero(values > limit * (1 + _TIE)).max(initial=-1) + 1
    if last_failing and limit == 0:
        return math.inf
    return float(last_failing + 1) if last_failing < largest_answer(len(weights)) else math.nan
