"""Shattering in floating point, for many small sets at once.

Points have shape (..., m, d). Everything goes through the SVD of X, since forming G = XXᵀ
squares the condition number.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.errors import LimitExceeded

MAX_ENUMERATED_POINTS = 24
_VALUES_AT_ONCE = 1 << 17


def singular_values(points: Floats) -> Floats:
    """All m singular values, descending; those lost in rounding are 0."""
    values = np.zeros(points.shape[:-1])
    values[..., : min(points.shape[-2:])] = np.linalg.svd(points, compute_uv=False)
    return np.where(values > rounding_error(points)[..., None], values, 0.0)


def rounding_error(points: Floats) -> Floats:
    """The size of a change to X that accounts for the rounding in this module.

    Singular values move no more than X does, and neither does the margin; twice this bounds
    their error, since a value below it is reported as 0.
    """
    return 16 * max(points.shape[-2:]) * UNIT * np.sqrt(np.square(points).sum(axis=(-2, -1)))


def lambda_min(points: Floats) -> Floats:
    return singular_values(points)[..., -1] ** 2


def lambda_max(points: Floats) -> Floats:
    return singular_values(points)[..., 0] ** 2


def trace_inverse(points: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return (singular_values(points) ** -2.0).sum(axis=-1)


def eigenvalue_lemma_margin(points: Floats) -> Floats:
    """The largest γ at which the eigenvalue lemma applies: √(λmin/m)."""
    return singular_values(points)[..., -1] / np.sqrt(points.shape[-2])


def tail_radii2(points: Floats) -> Floats:
    """The largest ‖x‖² outside the first j coordinates, for j = 0, …, d."""
    radii = np.cumsum(np.square(points[..., ::-1]), axis=-1)[..., ::-1].max(axis=-2)
    return np.concatenate([radii, np.zeros((*radii.shape[:-1], 1))], axis=-1)


def inverse_gram(points: Floats) -> Floats:
    """G⁻¹, filled with NaN for points that are dependent up to rounding."""
    m, d = points.shape[-2:]
    if m > d:
        return np.full((*points.shape[:-1], m), np.nan)
    left, values, _ = np.linalg.svd(points, full_matrices=False)
    values = np.where(values[..., -1:] > rounding_error(points)[..., None], values, np.nan)
    whitened = left / values[..., None, :]
    return whitened @ np.swapaxes(whitened, -1, -2)


def largest_form(forms: Floats) -> Floats:
    """max yᵀAy over all labellings, for matrices A of shape (..., m, m)."""
    m = forms.shape[-1]
    if m > MAX_ENUMERATED_POINTS:
        raise LimitExceeded(f"{m} points: enumeration is limited to {MAX_ENUMERATED_POINTS}")
    flat = forms.reshape(-1, m, m)
    split = m // 2
    first, second = sign_rows(split), sign_rows(m - split)[: 1 << (m - split - 1)]
    own_first = np.einsum("pai,ai->pa", first @ flat[:, :split, :split], first)
    own_second = np.einsum("pbi,bi->pb", second @ flat[:, split:, split:], second)
    coupling = 2 * flat[:, :split, split:] @ second.T
    # The two halves' own terms ride along as extra columns, so one product gives every value.
    left = np.concatenate(
        [np.broadcast_to(first, (len(flat), *first.shape)), own_first[..., None]], axis=-1
    )
    right = np.concatenate([coupling, np.ones_like(own_second)[:, None]], axis=1)
    best = np.empty(len(flat))
    step = max(1, _VALUES_AT_ONCE >> (m - 1))
    for start in range(0, len(flat), step):
        part = slice(start, start + step)
        best[part] = ((left[part] @ right[part]).max(axis=1) + own_second[part]).max(axis=1)
    return best.reshape(forms.shape[:-2])


def margin(points: Floats) -> Floats:
    """The shattering margin of each set, within `2·rounding_error(points)`."""
    if points.shape[-2] > points.shape[-1]:
        return np.zeros(points.shape[:-2])
    return np.nan_to_num(largest_form(inverse_gram(points)) ** -0.5, nan=0.0)


def labelled_margin(points: Floats, labels: Floats) -> float:
    """The largest margin of one labelling of one set, by Lawson and Hanson's least distance."""
    from scipy.optimize import nnls

    scale = np.abs(points).max() or 1.0
    signed = points.T * labels / scale
    target = np.append(np.zeros(len(signed)), 1)
    weights = nnls(np.vstack([signed, np.ones(len(labels))]), target, maxiter=50 * len(labels))[0]
    distance = np.linalg.norm(signed @ weights) / weights.sum()
    return float(scale * distance * (distance > rounding_error(signed)))


def achieved_margin(
    points: Floats, labellings: Floats, separators: Floats, offsets: ArrayLike = 0.0
) -> float:
    """The least yi(⟨w,xi⟩ − ri), over the points and over labellings with their separators."""
    return float((labellings * (separators @ points.T - np.asarray(offsets))).min())


@cache
def sign_rows(count: int) -> Floats:
    return 1.0 - 2.0 * (np.arange(1 << count)[:, None] >> np.arange(count) & 1)
