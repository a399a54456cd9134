"""Such functions in floats, for many tables and points at once."""

import numpy as np

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.piecewise.table import Parts


def _clipped(parts: Parts, y: Floats) -> Floats:
    """For each stretch, the number in it that is nearest to y. That has a last axis of length 1."""
    knots = parts.knots
    inner = np.minimum(np.maximum(y, knots[..., :-1]), knots[..., 1:])
    first, last = np.minimum(y, knots[..., :1]), np.maximum(y, knots[..., -1:])
    return np.concatenate([first, inner, last], axis=-1)


def _passed(parts: Parts, y: Floats) -> Floats:
    """The jumps that lie between 0 and y, with the sign of y."""
    return parts.jumps * ((y >= parts.knots) * 1 - (parts.knots <= 0))


def slopes(parts: Parts, y: Floats) -> Floats:
    """The slope of each φᵢ just to the right of yᵢ."""
    y = y[..., None]
    bent = parts.curvatures * (_clipped(parts, y) - _clipped(parts, 0 * parts.slope))
    return parts.slope[..., 0] + bent.sum(axis=-1) + _passed(parts, y).sum(axis=-1)


def heights(parts: Parts, y: Floats) -> Floats:
    """Each φᵢ(yᵢ) − φᵢ(0). No digits are lost where y is near 0."""
    y = y[..., None]
    near, start = _clipped(parts, y), _clipped(parts, 0 * parts.slope)
    bent = parts.curvatures * (near - start) * (y - (near + start) / 2)
    kinked = _passed(parts, y) * (y - parts.knots)
    return (parts.slope * y)[..., 0] + bent.sum(axis=-1) + kinked.sum(axis=-1)


def _turned(parts: Parts, vector: Floats) -> Floats:
    if parts.turn.shape[-2] == 1 or not parts.turn.any():
        return vector
    turn = parts.turn[..., 0]
    length2 = np.vecdot(turn, turn)
    return vector - turn * (2 * np.vecdot(turn, vector) / (length2 + (length2 == 0)))[..., None]


def _planes(parts: Parts, y: Floats) -> Floats:
    return (parts.planes * y[..., None] + parts.offsets).sum(axis=-2)


def value(parts: Parts, x: Floats) -> Floats:
    y = _turned(parts, x - parts.centre[..., 0])
    highest = _planes(parts, y).max(axis=-1, initial=0)
    return (heights(parts, y) + parts.value[..., 0]).sum(axis=-1) + highest


def gradient(parts: Parts, x: Floats) -> Floats:
    y = _turned(parts, x - parts.centre[..., 0])
    found = slopes(parts, y)
    if parts.planes.any():
        levels = _planes(parts, y)
        is_first = np.arange(levels.shape[-1]) == levels.argmax(axis=-1)[..., None]
        found = found + (parts.planes * (is_first & (levels > 0))[..., None, :]).sum(axis=-1)
    return _turned(parts, found)


def _at_each(parts: Parts) -> Parts:
    """Adds an axis, so that each φᵢ can be taken at several numbers."""
    return Parts(*(each[..., None, :] for each in parts))


def _net_jumps(parts: Parts) -> Floats:
    """For each knot, the sum of the jumps at all the knots that are equal to it."""
    return ((parts.knots[..., None] == parts.knots[..., None, :]) * parts.jumps[..., None, :]).sum(
        -1
    )


def slopes_at_knots(parts: Parts) -> Floats:
    """For each φᵢ, its slopes on both sides of its knots. It takes exact numbers too."""
    right = slopes(_at_each(parts), parts.knots)
    return np.concatenate([right, right - _net_jumps(parts)], axis=-1)


def least_curvature(parts: Parts) -> Floats:
    is_empty = np.diff(parts.knots, prepend=-np.inf, append=np.inf) == 0
    least = np.where(is_empty, np.inf, parts.curvatures).min(axis=(-2, -1))
    return np.where((_net_jumps(parts) < 0).any(axis=(-2, -1)), -np.inf, least)


def greatest_curvature(parts: Parts) -> Floats:
    turned = parts._replace(curvatures=-parts.curvatures, jumps=-parts.jumps)
    return np.where(parts.planes.any(axis=(-2, -1)), np.inf, -least_curvature(turned))


def steepest_squared(parts: Parts) -> Floats:
    """A bound on the squared gradient, if the outer stretches are straight. Exact numbers fit."""
    own = slopes_at_knots(parts)
    planes = np.concatenate([0 * parts.slope, parts.planes], axis=-1)
    ends = (np.abs(end[..., None] + planes) for end in (own.min(axis=-1), own.max(axis=-1)))
    return (np.maximum(*ends) ** 2).sum(axis=-2).max(axis=-1)


def lipschitz_constant(parts: Parts) -> Floats:
    is_bent = parts.curvatures[..., [0, -1]].any(axis=(-2, -1))
    return np.where(is_bent, np.inf, np.sqrt(steepest_squared(parts)))


def least_slope(parts: Parts) -> Floats:
    falls = (parts.curvatures[..., 0] > 0) | (parts.curvatures[..., -1] < 0)
    return np.where(falls, -np.inf, slopes_at_knots(parts).min(axis=-1)).min(axis=-1)


def excess(parts: Parts, x: Floats) -> Floats:
    """A bound on how far the value at x lies above the least one."""
    knots, curvatures = parts.knots, parts.curvatures
    right, left = np.split(slopes_at_knots(parts), 2, axis=-1)
    # Where a slope that leaves a knot would come to 0.
    ahead = knots - right / np.where(curvatures[..., 1:] > 0, curvatures[..., 1:], np.inf)
    behind = knots - left / np.where(curvatures[..., :-1] > 0, curvatures[..., :-1], np.inf)
    least = heights(_at_each(parts), np.concatenate([ahead, behind, knots], axis=-1)).min(axis=-1)
    for curvature, outwards in (
        (curvatures[..., 0], -left[..., 0]),
        (curvatures[..., -1], right[..., -1]),
    ):
        least = np.where((curvature < 0) | ((curvature == 0) & (outwards < 0)), -np.inf, least)
    y = _turned(parts, x - parts.centre[..., 0])
    above = np.maximum(heights(parts, y) - least, 0).sum(axis=-1)
    return above + _planes(parts, y).max(axis=-1, initial=0)
