"""Margin-error minimisers in rationals, for small samples. Rows are signed points y·x."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix, Vector, dot
from margincheck.theory.errors import LimitExceeded
from margincheck.theory.shattering import symbolic
from margincheck.theory.shattering.nearest_point import nearest_weights

MAX_POINTS = 20
MAX_WORST_CASE_POINTS = 12


@dataclass(frozen=True)
class Minimiser:
    """`predictor` has `losses` margins of at most γ, and no w in the ball has fewer."""

    predictor: Vector
    losses: int


def signed(points: Matrix, labels: Sequence[int | Fraction]) -> Matrix:
    return tuple(tuple(y * x for x in row) for y, row in zip(labels, points, strict=True))


def minimiser(rows: Matrix, gamma: Fraction) -> Minimiser:
    if len(rows) > MAX_POINTS:
        raise LimitExceeded(f"{len(rows)} points: the exact minimiser is limited to {MAX_POINTS}")
    subsets = _Subsets(rows, gamma)
    everything, best = frozenset(range(len(rows))), frozenset[int]()
    while (better := subsets.feasible_within(everything, len(everything - best) - 1)) is not None:
        best = better
    return Minimiser(subsets.predictor(best), len(everything - best))


def hard_predictor(training: Matrix, test: Matrix, gamma: Fraction) -> Vector | None:
    """The paper's construction: training margins over γ, and every test margin negative.

    Aiming at γ everywhere would leave each training point on the margin, which is a loss. Halving
    the test targets leaves room to scale up. None if the points do not allow it.
    """
    targets = [gamma] * len(training) + [-gamma / 2] * len(test)
    return _scaled_up(symbolic.least_norm_fit(training + test, targets))


def worst_case(training: Matrix, test: Matrix, gamma: Fraction) -> tuple[int, int]:
    """The least number of training losses, and the most test errors that a minimiser can make.

    The shortest w that meets some of these conditions meets a subset of them with equality, so
    trying every subset as equations finds it.
    """
    rows, targets = training + test, [gamma] * len(training) + [Fraction(0)] * len(test)
    if len(rows) > MAX_WORST_CASE_POINTS:
        raise LimitExceeded(f"the exact worst case is limited to {MAX_WORST_CASE_POINTS} points")
    kept, errors = 0, len(test)
    for active in _subsets(len(rows)):
        fit = symbolic.least_norm_fit(tuple(rows[i] for i in active), [targets[i] for i in active])
        if w := _scaled_up(fit):
            counts = sum(dot(w, x) > gamma for x in training), sum(dot(w, x) <= 0 for x in test)
            kept, errors = max((kept, errors), counts)
    return len(training) - kept, errors


def _subsets(count: int) -> Iterator[tuple[int, ...]]:
    return (s for size in range(1, count + 1) for s in combinations(range(count), size))


def _scaled_up(w: Vector | None) -> Vector | None:
    """For ‖w‖ < 1, a rational multiple above 1 that stays in the ball."""
    if w is None or dot(w, w) >= 1:
        return None
    return rational.scaled((w,), 2 / (1 + dot(w, w)))[0]


class _Subsets:
    """Rows can all have margins over γ iff their convex hull is further than γ from the origin."""

    def __init__(self, rows: Matrix, gamma: Fraction) -> None:
        self._rows, self._gamma, self._inner = rows, gamma, symbolic.gram(rows)
        self._cores: list[frozenset[int]] = []
        self._hopeless: set[tuple[frozenset[int], int]] = set()

    def core(self, kept: frozenset[int]) -> frozenset[int] | None:
        """Some of the rows that cannot all be kept; None if all can."""
        if known := [core for core in self._cores if core <= kept]:
            return min(known, key=len)
        if not kept:
            return None
        distance2, weights = self._nearest(kept)
        if distance2 > self._gamma**2:
            return None
        self._cores.append(frozenset(i for i, a in zip(sorted(kept), weights, strict=True) if a))
        return self._cores[-1]

    def feasible_within(self, kept: frozenset[int], losses: int) -> frozenset[int] | None:
        """One row of every core must go, so branching on a core misses nothing."""
        if losses < 0 or (kept, losses) in self._hopeless:
            return None
        if not (core := self.core(kept)):
            return kept
        for dropped in sorted(core):
            if (found := self.feasible_within(kept - {dropped}, losses - 1)) is not None:
                return found
        self._hopeless.add((kept, losses))
        return None

    def predictor(self, kept: frozenset[int]) -> Vector:
        if not kept:
            return (Fraction(0),) * len(self._rows[0])
        distance2, weights = self._nearest(kept)
        nearest = rational.multiply((weights,), tuple(self._rows[i] for i in sorted(kept)))
        # Between γ/distance² and 1/distance, so the margins exceed γ and the length is at most 1.
        return rational.scaled(nearest, 2 * self._gamma / (self._gamma**2 + distance2))[0]

    def _nearest(self, kept: frozenset[int]) -> tuple[Fraction, Vector]:
        return nearest_weights(rational.submatrix(self._inner, sorted(kept)), [])
