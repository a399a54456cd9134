"""The SDP bound on max yᵀBy by a primal-dual interior-point method, and its triangular form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT

_MOST_ITERATIONS = 50
_MOST_BACKTRACKS = 40


@dataclass(frozen=True)
class Iterate:
    """`diag(dual) − B` and `primal` are positive definite, and `gap` is relative."""

    dual: Floats
    primal: Floats
    gap: float


@dataclass(frozen=True)
class Sphere:
    """For every y: yᵀBy = radius − ‖factor·y[order]‖², to within `error`.

    `factor` is lower triangular, so the first t signs fix the first t squares. `error` also
    covers the rounding of any partial sum of those squares.
    """

    order: np.ndarray
    factor: Floats
    radius: float
    error: float


def iterates(couplings: Floats) -> Iterator[Iterate]:
    """Ever better solutions, each of which gives a valid bound, until rounding stops progress."""
    m = len(couplings)
    sizes = np.abs(couplings).sum(axis=1)
    dual, primal = 1.1 * sizes + 0.1 * sizes.mean(), np.eye(m)
    centring = 0.5
    for _ in range(_MOST_ITERATIONS):
        slack = np.diag(dual) - couplings
        gap = float(np.vdot(slack, primal))
        yield Iterate(dual, primal, gap / dual.sum())
        target = centring * gap / m
        try:
            inverse = np.linalg.inv(slack)
            dual_step = np.linalg.solve(inverse * primal, target * np.diag(inverse) - 1)
        except np.linalg.LinAlgError:
            return
        primal_step = target * inverse - primal - (inverse * dual_step) @ primal
        primal_step = (primal_step + primal_step.T) / 2
        lengths = _step_length(primal, primal_step), _step_length(slack, np.diag(dual_step))
        if not max(lengths):
            return
        primal, dual = primal + lengths[0] * primal_step, dual + lengths[1] * dual_step
        centring = 0.1 if sum(lengths) > 1.9 else 0.25 if sum(lengths) > 1.5 else 0.5


def sphere(couplings: Floats, dual: Floats, *, ordered: bool) -> Sphere | None:
    """The error is measured from the factor itself, so nothing is assumed of how it was found."""
    m = len(couplings)
    slack = np.diag(dual) - couplings
    try:
        eliminated = _elimination_order(slack) if ordered else np.arange(m)
        slack = slack[np.ix_(eliminated, eliminated)]
        upper = np.linalg.cholesky(slack).T
    except np.linalg.LinAlgError:
        return None
    sizes = np.square(np.abs(upper).sum(axis=1)).sum() + np.abs(dual).sum()
    error = 2 * np.abs(slack - upper.T @ upper).sum() + 8 * (m + 4) * UNIT * sizes
    if not np.isfinite(error):
        return None
    factor = np.ascontiguousarray(upper[::-1, ::-1])
    return Sphere(eliminated[::-1], factor, float(dual.sum()), float(error))


def _elimination_order(slack: Floats) -> np.ndarray:
    """The least pivot first, which leaves large ones for the top of the search tree."""
    rest, order = slack.copy(), np.empty(len(slack), dtype=int)
    pivots = np.diag(slack).copy()
    for step in range(len(slack)):
        order[step] = chosen = pivots.argmin()
        if not pivots[chosen] > 0:
            raise np.linalg.LinAlgError
        column = rest[chosen] / np.sqrt(pivots[chosen])
        rest -= column[:, None] * column
        pivots -= column**2
        pivots[chosen] = np.inf
    return order


def _step_length(point: Floats, step: Floats) -> float:
    for backtracks in range(_MOST_BACKTRACKS):
        length = 0.8**backtracks
        try:
            np.linalg.cholesky(point + length * step)
        except np.linalg.LinAlgError:
            continue
        return 0.95 * length if backtracks else length
    return 0.0
