"""Follows a landscape's gradient from many starts at once. SciPy's methods take one at a time.

L-BFGS (Liu and Nocedal, 1989) comes first, and soon reaches a smooth top. It stalls on a ridge, as
where two eigenvalues meet. The starts that stall there go on by Adam (Kingma and Ba, 2015).
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from margincheck.checks.search.landscape import Landscape, Starts, View
from margincheck.checks.search.trend import NEAR_A_TIE
from margincheck.theory.arithmetic.rational import Floats

_FARTHEST = 50  # of a coordinate; past it, floats have few digits left
# L-BFGS keeps so many pairs of a step and its change of gradient.
_MEMORY, _MOST_STEPS = 6, 400
_FIRST_STEP, _LONGEST_STEP = 0.3, 2.0  # in any one coordinate
_SHORTER, _LONGER = 0.3, 2.5  # factors for a step, after one that fell and after one that rose
# In so many steps a start must gain this share of its distance from 0, or else stop. Less is asked
# of the highest.
_PATIENCE, _PROGRESS, _PROGRESS_OF_THE_HIGHEST = 6, 0.08, 0.01
_NOTHING = 1e-7
_A_TIE, _LEVEL = 1e-5, 1e-2  # a height and a gradient at which a start has all but reached a tie
# A start has stalled on a ridge if its gradient is this large beside its distance from 0, unless it
# is about to end in a tie.
_STEEP = 0.5
# A round of Adam has so many steps. They start at this length, and shrink to this share of it.
RIDGE_STEPS, _FIRST_RATE, _SLOWING = 72, 0.12, 0.06
_ROUNDS, _WELL_ON = 4, 0.6  # the second is the share of the way to 0 that is left
_FADING = 0.9  # of its running means


class Uphill:
    """`best` has the point of each start with the largest of its `gains`, within the premises."""

    def __init__(self, landscape: Landscape, starts: Starts) -> None:
        self._landscape = landscape
        self.best = replace(starts, points=starts.points.copy())
        self.gains = np.full(len(starts), -np.inf)
        self._ends = replace(starts, points=starts.points.copy())
        self._steepness = np.zeros(len(starts))
        self._heights = np.full(len(starts), -np.inf)

    def by_curvature(self) -> Iterator[int]:
        """Takes steps of L-BFGS, and yields how many starts took each."""
        rows, starts = np.arange(len(self.gains)), self._ends
        view = self._view(rows, starts)
        yield len(rows)
        heights, gradients, earlier = view.heights, view.gradients, view.heights
        curvature = _Curvature(gradients)
        goes_on = np.isfinite(heights) & np.isfinite(curvature.scales)
        for step in range(1, _MOST_STEPS):
            if not goes_on.all():
                rows, starts = rows[goes_on], starts.taking(goes_on)
                heights, gradients, earlier = heights[goes_on], gradients[goes_on], earlier[goes_on]
                curvature.keep(goes_on)
                goes_on = goes_on[goes_on]
            if not len(rows):
                return
            trial = _moved(starts, curvature.moves(gradients))
            view = self._view(rows, trial)
            # A step that falls is not taken, but its gradient still shows the curvature.
            rises = view.heights > heights
            curvature.learn(trial.points - starts.points, gradients - view.gradients, rises)
            heights = np.where(rises, view.heights, heights)
            gradients = np.where(rises[:, None], view.gradients, gradients)
            starts = replace(starts, points=np.where(rises[:, None], trial.points, starts.points))
            if step % _PATIENCE == 0:
                self._ends.points[rows], self._heights[rows] = starts.points, heights
                is_highest = heights >= self._heights.max()
                wanted = np.where(is_highest, _PROGRESS_OF_THE_HIGHEST, _PROGRESS)
                goes_on = heights - earlier > wanted * np.abs(heights) + _NOTHING
                self._steepness[rows], earlier = np.abs(gradients).sum(axis=1), heights
                goes_on &= (np.abs(heights) > _A_TIE) | (self._steepness[rows] > _LEVEL)
            yield len(rows)

    def on_ridges(self, most: int) -> Iterator[int]:
        """Takes Adam's steps from the highest of the starts that stalled, and yields as above."""
        distances = np.abs(self._heights)
        rows = np.flatnonzero((self._steepness > _STEEP * distances) & (distances > NEAR_A_TIE))
        rows = rows[np.argsort(-self._heights[rows], kind="stable")[:most]]
        starts = self._ends
        for round_ in range(_ROUNDS):
            if not len(rows):
                return
            before = self.gains[rows]
            yield from self._by_momentum(rows, starts.taking(rows), _FIRST_RATE / (1 + round_))
            # Those that have come well on have another round, in shorter steps.
            after, starts = self.gains[rows], self.best
            rows = rows[(after > _WELL_ON * before) & (after < -_A_TIE)]

    def _by_momentum(self, rows: np.ndarray, starts: Starts, first_rate: float) -> Iterator[int]:
        safe = starts
        mean, mean_square = np.zeros((2, *starts.points.shape))
        for step in range(RIDGE_STEPS):
            view = self._view(rows, starts)
            # A start that has stepped to where there is no value goes back, and loses its speed.
            has_value = np.isfinite(view.heights)[:, None]
            safe = replace(safe, points=np.where(has_value, starts.points, safe.points))
            gradients = np.where(has_value, view.gradients, 0.0)
            mean = np.where(has_value, _FADING, 0.5) * mean + (1 - _FADING) * gradients
            mean_square = _FADING * mean_square + (1 - _FADING) * gradients**2
            rate = first_rate * _SLOWING ** (step / RIDGE_STEPS)
            rate /= (1 - _FADING ** (step + 1)) ** 0.5
            starts = _moved(safe, rate * mean / (np.sqrt(mean_square) + _NOTHING))
            yield len(rows)

    def _view(self, rows: np.ndarray, starts: Starts) -> View:
        view = self._landscape.view(starts)
        is_best = view.meets_premises & (view.gains > self.gains[rows])
        self.gains[rows[is_best]] = view.gains[is_best]
        self.best.points[rows[is_best]] = starts.points[is_best]
        return view


class _Curvature:
    """What L-BFGS knows of the landscape around each start, and how far it trusts that."""

    def __init__(self, gradients: Floats) -> None:
        self.scales = _FIRST_STEP / np.abs(gradients).max(axis=1)
        self._lengths = self._taken = np.ones(len(gradients))  # as shares of a whole step
        self._pairs: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=_MEMORY)

    def moves(self, gradients: Floats) -> Floats:
        found, shares = gradients, []
        for move, change, inverse in reversed(self._pairs):
            shares.append(inverse * np.vecdot(move, found))
            found = found - shares[-1][:, None] * change
        found = found * self.scales[:, None]
        for (move, change, inverse), share in zip(self._pairs, reversed(shares), strict=True):
            found += (share - inverse * np.vecdot(change, found))[:, None] * move
        self._taken = np.minimum(self._lengths, _LONGEST_STEP / np.abs(found).max(axis=1))
        return found * self._taken[:, None]

    def learn(self, moves: Floats, changes: Floats, rises: np.ndarray) -> None:
        """Keeps the pairs along which the landscape curves down. Elsewhere a step may grow."""
        products, squares = np.vecdot(moves, changes), np.vecdot(changes, changes)
        is_curved = (products > 0) & (squares > 0) & (squares < np.inf)
        if not is_curved.all():
            moves, changes = (np.where(is_curved[:, None], x, 0.0) for x in (moves, changes))
        self._pairs.append((moves, changes, np.where(is_curved, 1 / products, 0.0)))
        self.scales = np.where(is_curved, products / squares, self.scales)
        longer = np.where(is_curved, np.minimum(self._lengths * _LONGER, 1), self._taken * _LONGER)
        self._lengths = np.where(rises, longer, self._taken * _SHORTER)

    def keep(self, rows: np.ndarray) -> None:
        self.scales, self._lengths = self.scales[rows], self._lengths[rows]
        kept = [(move[rows], change[rows], inverse[rows]) for move, change, inverse in self._pairs]
        self._pairs = deque(kept, maxlen=_MEMORY)


def _moved(starts: Starts, moves: Floats) -> Starts:
    points = np.minimum(np.maximum(starts.points + moves, -_FARTHEST), _FARTHEST)
    return Starts(points, starts.fixed, starts.barriers)
