"""The margins of a set of points, which are the rows of a matrix."""

import numpy as np

from margincheck.checks.operations import intervals
from margincheck.checks.operations.entry import (
    EVERYWHERE,
    MATRIX,
    NUMBER,
    ArrayOperation,
    Bound,
    Reordering,
    Sign,
    lifted,
)
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.operations.float_spectra import without_nans
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.errors import Undecided
from margincheck.theory.shattering import nearest_point, numeric, symbolic

_MOST_POINTS = 14  # whose labellings the search enumerates


def _rational(matrix: Exacts) -> Matrix:
    if not arrays.is_rational(matrix):
        raise Undecided("a margin is only decided for rational points")
    return arrays.rows(matrix)


def _float_shattering_margin(points: Floats) -> Floats:
    points, valid = without_nans(points)
    if _MOST_POINTS < points.shape[-2] <= points.shape[-1]:
        return np.full(valid.shape, np.nan)
    return np.where(valid, numeric.margin(points), np.nan)


def _gradient_of_shattering_margin(upstream: Floats, margin: Floats, points: Floats) -> Floats:
    """The margin is (yᵀG⁻¹y)^(−1/2) for the hardest labelling y."""
    points, count = without_nans(points)[0], points.shape[-2]
    if count > _MOST_POINTS:
        return np.zeros_like(points)
    labellings = numeric.sign_rows(count)[: 2 ** (count - 1)]
    weights = labellings @ np.nan_to_num(numeric.inverse_gram(points))
    hardest = np.vecdot(weights, labellings).argmax(axis=-1)
    row = np.take_along_axis(weights, lifted(hardest, 2), axis=-2)
    return lifted(upstream * margin**3, 2) * (row.mT @ (row @ points))


def _exact_svm_margin(points: Exacts, labels: Exacts) -> Exact:
    if any(label not in (1, -1) for label in labels):
        raise Undefined("a label that is neither 1 nor -1")
    (signs,) = _rational(labels[None])
    return algebraic.sqrt(nearest_point.labelled_margin_squared(_rational(points), signs))


def _float_svm_margin(points: Floats, labels: Floats) -> float:
    valid = np.isfinite(points).all() and (np.abs(labels) == 1).all()
    return numeric.labelled_margin(points, labels) if valid else np.nan


ENTRIES = [
    ArrayOperation(
        name="shattering_margin",
        takes=(MATRIX,),
        gives=NUMBER,
        exact=lambda points: symbolic.margin(_rational(points)),
        floats=_float_shattering_margin,
        gradients=(_gradient_of_shattering_margin,),
        intervals=lambda *_: intervals.not_negative(intervals.unknown()),
        is_cubic=True,
        domain=EVERYWHERE,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
        reordering=Reordering.IGNORED,
    ),
    ArrayOperation(
        name="svm_margin",
        takes=(MATRIX, ("m",)),
        gives=NUMBER,
        exact=_exact_svm_margin,
        floats=np.vectorize(_float_svm_margin, signature="(m,d),(m)->()"),
        intervals=lambda *_: intervals.not_negative(intervals.unknown()),
        is_cubic=True,
        sign=Sign.NEVER_NEGATIVE,
        bound=Bound.FIRST_OPERAND,
    ),
]
