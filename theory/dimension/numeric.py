"""The adapted dimension in floating point, with error bounds.

The plain functions broadcast over leading axes. The bounds for eigenvalues and singular
values rest on LAPACK's backward stability, with its modest factor taken as `LAPACK_FACTOR·d`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import LAPACK_FACTOR, UNIT


def second_moment(points: Floats, weights: Floats | None = None) -> Floats:
    """The uncentred Σ = E[xxᵀ] of the distribution with probabilities proportional to `weights`."""
    weights = np.ones(len(points)) if weights is None else weights
    return (points.T * weights) @ points / weights.sum()


def tails(spectrum: Floats) -> Floats:
    """tail(0), …, tail(d) of descending spectra."""
    sums = np.cumsum(spectrum[..., ::-1], axis=-1)[..., ::-1]
    return np.concatenate([sums, np.zeros((*sums.shape[:-1], 1))], axis=-1)


def crossing(tail_values: Floats, gamma2: ArrayLike) -> NDArray[np.int64]:
    """The least k ≥ 1 at which tail(0), …, tail(d) is at or below the line γ²k."""
    breakpoints = tail_values[..., 1:-1] / np.arange(1, tail_values.shape[-1] - 1)
    return 1 + np.count_nonzero(breakpoints > np.asarray(gamma2)[..., None], axis=-1)


def k_gamma(spectrum: Floats, gamma: ArrayLike) -> NDArray[np.int64]:
    """kγ of descending spectra, with no regard to rounding."""
    return crossing(tails(spectrum), np.square(gamma))


def residuals(points: Floats, removed: Floats) -> Floats:
    """‖Px‖² for each point, P the projection away from the independent rows of `removed`."""
    basis = np.linalg.qr(removed.T)[0]
    return np.square(points - points @ basis @ basis.T).sum(axis=1)


@dataclass(frozen=True)
class Tails:
    """A computed spectrum, and bounds on its true tail(0), …, tail(d)."""

    spectrum: Floats
    lower: Floats
    upper: Floats

    def widened(self, distance: float) -> "Tails":
        """For rows that may have moved by `distance` in root mean square, as √tail then may."""
        if not distance:
            return self
        lower = np.maximum(np.sqrt(np.maximum(self.lower, 0)) - distance, 0) ** 2
        upper = (np.sqrt(np.maximum(self.upper, 0)) + distance) ** 2
        return Tails(self.spectrum, lower, np.append(upper[:-1], 0))

    def bracket(self, gamma2: float) -> tuple[int, int]:
        """The least and the greatest kγ that the bounds allow."""
        return (
            int(crossing(self.lower, gamma2 * (1 + 8 * UNIT))),
            int(crossing(self.upper, gamma2 * (1 - 8 * UNIT))),
        )


def spectrum_tails(spectrum: Floats, unit: float = UNIT) -> Tails:
    """For a descending spectrum whose entries carry the relative error `unit`."""
    values = tails(spectrum)
    error = values * (unit + (len(spectrum) + 1) * UNIT)
    return Tails(spectrum, values - error, values + error)


def matrix_tails(moment: Floats, unit: float = UNIT) -> Tails:
    """For a second moment whose entry ij is within `unit·√(Σii·Σjj)` of the truth."""
    spectrum = np.linalg.eigvalsh(moment)[::-1]
    d, trace = len(spectrum), np.abs(np.diag(moment)).sum()
    k = np.arange(d + 1)
    # A tail is a sum of d − k eigenvalues, or the trace less k of them: take the shorter sum.
    head = np.concatenate([[0.0], np.cumsum(spectrum)])
    values = np.where(k < d - k, np.trace(moment) - head, tails(spectrum))
    terms = np.minimum(k + 1, d - k)
    error = terms * LAPACK_FACTOR * d * UNIT * np.abs(spectrum).max()
    # The entries' errors have a trace and a Frobenius norm of at most unit·trace each.
    error = (
        error + (np.minimum(1 + np.sqrt(k), np.sqrt(d - k)) * unit + 2 * d * UNIT * (k < d)) * trace
    )
    return Tails(spectrum, np.maximum(values - error, 0), values + error)


def factor_tails(factor: Floats, unit: float = UNIT) -> Tails:
    """For Σ = FᵀF, with F known to `unit·‖F‖` in Frobenius norm. Keeps small eigenvalues."""
    d = factor.shape[1]
    spectrum = np.zeros(d)
    spectrum[: min(factor.shape)] = np.linalg.svd(factor, compute_uv=False) ** 2
    # √tail(k) is the distance from F to the matrices of rank k, so it moves no more than F does.
    distances = np.sqrt(tails(spectrum))
    error = (unit + LAPACK_FACTOR * max(factor.shape) * UNIT) * distances[0]
    error = error * (np.arange(d + 1) < min(factor.shape))
    return Tails(spectrum, np.maximum(distances - error, 0) ** 2, (distances + error) ** 2)
