"""Interval arithmetic on matrices, through their midpoints and a bound on the rest.

The bounds on eigenvalues and singular values assume that LAPACK is backward stable.
"""

from functools import reduce

import numpy as np

from margincheck.checks.operations import intervals
from margincheck.checks.operations.intervals import EPSILON, TINY, Interval, outward
from margincheck.theory.arithmetic.rational import Floats

_MOST_FACTORS = 8  # of a matrix's power
_LAPACK = 32 * EPSILON  # times a matrix's side and its norm, it exceeds the backward error


def _centred(x: Interval) -> tuple[Floats, Floats]:
    """The midpoints, and radii that are infinite where nothing is known."""
    middle = np.nan_to_num(x.lower / 2 + x.upper / 2, posinf=0, neginf=0)
    return middle, np.maximum(x.upper - middle, middle - x.lower) * (1 + EPSILON)


def matrix_product(x: Interval, y: Interval) -> Interval:
    """Encloses the product of two matrices."""
    (a, a_radius), (b, b_radius) = _centred(x), _centred(y)
    count, middle, b_size = a.shape[-1], a @ b, np.abs(b)
    if x.is_whole and y.is_whole and not (a_radius.any() or b_radius.any()):
        largest = count * np.abs(a).max() * b_size.max()
        if outward(largest, largest, is_whole=True).is_whole:
            return Interval(middle, middle, True)
    share = (count + 2) * EPSILON
    error = np.abs(a) @ (b_radius + share * b_size) + a_radius @ (b_size + b_radius)
    return outward(middle, middle, error=error * (1 + share) + count * TINY)


def product(x: Interval, y: Interval) -> Interval:
    """Encloses the product of two arrays, each a vector or a matrix."""
    if x is y and x.lower.ndim == 2:
        return intervals.sum_of_squares(x)
    found = matrix_product(x.map(lambda end: end if end.ndim == 3 else end[:, None]), y.lifted(3))
    shape = *x.lower.shape[1:-1], *y.lower.shape[2:]
    return found.map(lambda end: end.reshape(len(end), *shape))


def power(matrix: Interval, exponent: Interval) -> Interval:
    count = float(exponent.lower.min())
    if count != exponent.upper.max() or count not in range(1, _MOST_FACTORS + 1):
        return intervals.unknown(matrix.lower.shape[1:])
    return reduce(matrix_product, [matrix] * int(count))


def _blur(middle: Floats, radius: Floats) -> Floats:
    """A bound on how far any eigenvalue or singular value lies from the computed one (Weyl)."""
    side = max(middle.shape[1:])
    blur = radius.max(axis=(1, 2)) + _LAPACK * side * np.abs(middle).max(axis=(1, 2))
    return (side * blur + TINY)[:, None]


def eigenvalues(x: Interval) -> Interval:
    """Encloses the eigenvalues of the symmetric part, from the largest down."""
    middle, radius = _centred(x)
    values = np.linalg.eigvalsh(middle / 2 + middle.mT / 2)[:, ::-1]
    return outward(values, values, error=_blur(middle, radius))


def real_eigenvalues(x: Interval) -> Interval:
    """Encloses the eigenvalues of a matrix that need not be symmetric, if they are all real.

    In Schur's form the symmetric part is their diagonal matrix, plus one with the Frobenius norm
    of the skew part. So by Weyl's inequality each is within that norm of the symmetric part's.
    """
    middle, radius = _centred(x)
    skew = (np.abs(middle - middle.mT) / 2 + radius).max(axis=(1, 2)) * middle.shape[-1]
    found = eigenvalues(x)
    return outward(found.lower, found.upper, error=skew[:, None] * (1 + 4 * EPSILON))


def singular_values(x: Interval) -> Interval:
    middle, radius = _centred(x)
    values = np.linalg.svd(middle, compute_uv=False)
    return intervals.not_negative(outward(values, values, error=_blur(middle, radius)))


def determinant(x: Interval) -> Interval:
    """A determinant's size is the product of the singular values.

    Its sign is sure if none of those can be 0.
    """
    values = singular_values(x)
    size, sign = intervals.product(values), np.linalg.slogdet(_centred(x)[0])[0]
    signed = intervals.where(sign > 0, size, intervals.negative(size))
    is_sure = values.lower[:, -1] * 2 > values.upper[:, -1]
    return intervals.where(is_sure, signed, Interval(-size.upper, size.upper))


def tail(spectrum: Interval, skipped: int) -> Interval:
    rest = spectrum.map(lambda end: np.c_[end[:, skipped:], np.zeros(len(end))])
    return intervals.total(intervals.not_negative(rest))


def k_gamma(spectrum: Interval, margin: Interval) -> Interval:
    """kγ is one more than the number of k from 1 at which the tail still exceeds γ²k."""
    square = intervals.power(margin, intervals.of_exact(2))
    lower = upper = np.ones(len(spectrum.lower))
    for k in range(1, spectrum.lower.shape[1]):
        rest, allowed = tail(spectrum, k), intervals.multiply(square, intervals.of_exact(k))
        lower, upper = lower + (rest.lower > allowed.upper), upper + (rest.upper > allowed.lower)
    return Interval(lower, upper, True)
