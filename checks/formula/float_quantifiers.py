"""An all, any, sup or inf over a kind in floats: on a grid of values, and then nearer the best.

That serves for one number, and for signs. A claim with any other such binder has no float form.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks.formula.float_ranges import TooMuchWork
from margincheck.checks.formula.tree import (
    Comparison,
    Node,
    OverKind,
    distinct_parts,
    has,
    parts_of_type,
)
from margincheck.checks.operations.arithmetic import ROUNDING
from margincheck.checks.operations.entry import lifted
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import Undecided

if TYPE_CHECKING:
    from margincheck.checks.formula.floats import FloatEvaluation

_RATIO = 2.0  # between neighbours of the first grid
_SIZES = _RATIO ** np.arange(-26.0, 27)
_REALS = np.concatenate([[0], _SIZES, -_SIZES])
_WHOLES = np.unique(np.concatenate([np.rint(_REALS), np.arange(-16.0, 17)]))
_NEAR, _ZOOMS = np.linspace(-1, 1, 9), 5
_ERROR = 1e-4  # of a sup, as a share of it
_A_FAILURE = 1e-9  # a slack nearer to 0 than this is a tie
_ROOM = 0.01  # the least slack of an `all` that holds, since most come near a tie somewhere


def has_float_form(*formulas: Node) -> bool:
    return all(
        (each.is_finite or not each.index.shape)
        and not any(has(part, OverKind) for part in each.inside)
        for each in parts_of_type(OverKind, *formulas)
    )


def slack(evaluation: "FloatEvaluation", node: OverKind) -> Floats:
    sign = 1 if node.word == "any" else -1

    def settling(allowed: Floats) -> Floats:
        return np.minimum(allowed, sign * evaluation.slack(node.body))

    best = _best(evaluation, node, lambda allowed: (own := settling(allowed), own))
    best = np.where(np.isinf(best), -1, best)
    if node.word == "all":
        return np.where(best > _A_FAILURE, -best, np.maximum(-best, _ROOM))
    # No grid lands on a solution of an equation, but it comes near one.
    equations = (x for x in distinct_parts(*node.inside) if isinstance(x, Comparison))
    return best + (10 * _ERROR if any(each.sign == "==" for each in equations) else 0)


def value(evaluation: "FloatEvaluation", node: OverKind) -> Floats:
    sign = 1 if node.word == "sup" else -1

    def scored(allowed: Floats) -> tuple[Floats, Floats]:
        own = np.where(allowed > 0, sign * evaluation.value(node.body), np.nan)
        # Where no value is allowed so far, the search moves towards those that are.
        return np.where(np.isnan(own), (allowed - 2) * 1e300, own), own

    best = _best(evaluation, node, scored)
    found = np.where(best == -np.inf, np.nan, sign * best)
    evaluation.known[node, "error"] = np.abs(found) * (1 if node.is_finite else _ERROR / ROUNDING)
    return found


def _best(
    evaluation: "FloatEvaluation",
    node: OverKind,
    scored: Callable[[Floats], tuple[Floats, Floats]],
) -> Floats:
    """`scored` is given the slack of the filters, and returns a score to follow and a value."""
    values = _first_values(evaluation, node)
    for zoom in range(1 if node.is_finite or node.kind.is_whole else 1 + _ZOOMS):
        with evaluation.binding({node.index: values}):
            allowed = np.ones((len(values), *[1] * (evaluation.axes - 1)))
            for condition in node.filters:
                allowed = np.minimum(allowed, evaluation.slack(condition))
            scores, own = np.broadcast_arrays(*scored(allowed))
        evaluation.spend(scores.shape, 4)
        at = np.where(np.isnan(scores), -np.inf, scores).argmax(axis=0)[None]
        best = np.take_along_axis(own, at, axis=0)[0]
        if not node.index.shape:
            centres = np.take_along_axis(np.broadcast_to(values, scores.shape), at, axis=0)
            values = centres * _RATIO ** lifted(_NEAR / 4**zoom, evaluation.axes)
    while best.ndim > 2 and len(best) == 1:
        best = best[0]
    return np.where(np.isnan(best), -np.inf, best)


def _first_values(evaluation: "FloatEvaluation", node: OverKind) -> Floats:
    if not node.is_finite:
        grid = _WHOLES if node.kind.is_whole else _REALS
        low = node.kind.low
        if low is not None:
            grid = grid[grid >= float(low) if node.kind.is_whole else grid > float(low)]
        return lifted(grid, evaluation.axes)
    lengths = [max(int(evaluation.value(each)), 1) for each in node.index.shape]
    return np.expand_dims(_listed(node, tuple(lengths)), tuple(range(1, 1 + evaluation.axes)))


@lru_cache(maxsize=32)
def _listed(node: OverKind, lengths: tuple[int, ...]) -> Floats:
    try:
        return np.array(list(node.every_value(lengths)), dtype=float)
    except Undecided:
        raise TooMuchWork from None
