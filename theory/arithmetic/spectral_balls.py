"""Rigorous balls for the eigenvalues and the functions of a symmetric matrix.

An approximate decomposition Q·D·Qᵀ is checked after the fact. The orthogonal factor U of Q's polar
form is within ‖QᵀQ − I‖ of Q, and the matrix is within a computed distance of U·D·Uᵀ. Weyl's
inequality, and those for matrix functions in Bhatia's Matrix Analysis, then bound the errors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

_FLOATS_SERVE_UP_TO = 64  # bits of working precision
_MOST_ROWS_IN_PYTHON = 12  # mpmath would take seconds on more, so those keep a float's accuracy
_UNKNOWN = arb("nan")


class Decomposition(NamedTuple):
    """For some orthogonal U in `vectors`, the matrix is within `error` of U·diag(values)·Uᵀ."""

    values: list[arb]  # descending, and exact
    vectors: arb_mat
    error: arb  # in Frobenius norm

    def eigenvalue(self, position: int) -> arb:
        return self.values[position] + _within(self.error)

    def applied(self, function: Callable[[arb], arb], error: arb) -> arb_mat:
        return _widened(_assembled(self.vectors, list(map(function, self.values))), error)


def decomposed(symmetric: arb_mat, *, semidefinite: bool = False) -> Decomposition:
    size = symmetric.nrows()
    if not all(entry.is_finite() for entry in symmetric.entries()):
        return Decomposition([_UNKNOWN] * size, symmetric, _UNKNOWN)
    values, vectors = _approximately(symmetric)
    values = [value.max(0) if semidefinite else value for value in values]
    skew = _norm(vectors.transpose() * vectors - 1)
    vectors = _widened(vectors, skew if skew < 0.5 else _UNKNOWN)
    return Decomposition(values, vectors, _norm(symmetric - _assembled(vectors, values)))


def logarithm(definite: arb_mat) -> arb_mat:
    parts = decomposed(definite)
    least = parts.eigenvalue(-1)
    return parts.applied(arb.log, parts.error / least if least > 0 else _UNKNOWN)


def power(semidefinite: arb_mat, exponent: arb) -> arb_mat:
    parts = decomposed(semidefinite, semidefinite=True)
    least, largest = parts.eigenvalue(-1), parts.eigenvalue(0)
    error = _UNKNOWN
    if least > 0 or exponent > 1:
        ends = [largest, *[least] * (least > 0)]
        error = parts.error * abs(exponent) * sum(end ** (exponent - 1) for end in ends)
    if 0 < exponent < 1 and not (by_ando := parts.error.upper() ** exponent) > error:
        error = by_ando
    return parts.applied(lambda value: value if value == 0 else value**exponent, error)


def _approximately(symmetric: arb_mat) -> tuple[list[arb], arb_mat]:
    """Nothing here is trusted."""
    scale = _norm(symmetric).upper()
    rows = (symmetric / (1 if scale == 0 else scale)).mid().tolist()
    if ctx.prec <= _FLOATS_SERVE_UP_TO or len(rows) > _MOST_ROWS_IN_PYTHON:
        values, vectors = np.linalg.eigh(np.array(rows, dtype=float))
    else:
        import mpmath

        with mpmath.workprec(ctx.prec):
            values, vectors = mpmath.eigsy(mpmath.matrix([list(map(mpmath.mpf, r)) for r in rows]))
    order = sorted(range(len(rows)), key=lambda i: values[i], reverse=True)
    columns = [[arb(row[i]).mid() for i in order] for row in vectors.tolist()]
    return sorted(((arb(values[i]) * scale).mid() for i in order), reverse=True), arb_mat(columns)


def _assembled(vectors: arb_mat, values: list[arb]) -> arb_mat:
    scaled = [[x * value for x, value in zip(row, values, strict=True)] for row in vectors.tolist()]
    return arb_mat(scaled) * vectors.transpose()


def _norm(matrix: arb_mat) -> arb:
    """A ball whose upper end is at least the Frobenius norm."""
    return sum((x.abs_upper() ** 2 for x in matrix.entries()), arb(0)).upper().sqrt()


def _within(radius: arb) -> arb:
    return radius.union(-radius)


def _widened(matrix: arb_mat, radius: arb) -> arb_mat:
    slack = _within(radius)
    return arb_mat([[x + slack for x in row] for row in matrix.tolist()])
