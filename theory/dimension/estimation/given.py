"""Estimates for a spectrum, a covariance or a kernel matrix that is given whole."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial

import numpy as np

from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data.matrices import (
    MAX_EXACT_CELLS,
    exact_symmetric_part,
    require_semidefinite,
    symmetric_part,
    whole,
)
from margincheck.theory.data.rows import Rows
from margincheck.theory.dimension import numeric, symbolic
from margincheck.theory.dimension.estimation.settling import Estimates, ExactTail
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_SIDE = 8192
MAX_EXACT_SIDE = 100
# How far a float spectrum's tail may have been moved by the eigenvalue solver that made it.
_WIDEST_SOLVER_ERROR = 1e-11


def of_spectrum(rows: Rows) -> Estimates:
    floats, rows = whole(rows, np.inf, "a spectrum")
    if min(floats.shape) > 1:
        raise InvalidInput(
            f"a spectrum is one row or one column, and this is {len(floats)}×{rows.columns}"
        )
    return _of_eigenvalues(floats.ravel(), rows, lambda: [x for row in rows.exact() for x in row])


def of_matrix(rows: Rows, name: str, *, per_row: bool) -> tuple[Estimates, Floats]:
    """For a covariance, or with `per_row` a kernel, whose eigenvalues are n times those of Σ."""
    if rows.columns > MAX_SIDE:
        raise LimitExceeded(f"{name} has {rows.columns:,} columns; the limit is {MAX_SIDE:,}")
    floats, rows = whole(rows, MAX_SIDE, name)
    matrix = symmetric_part(floats, rows, name)
    divisor = len(matrix) if per_row else 1
    if np.count_nonzero(matrix) == np.count_nonzero(np.diag(matrix)):
        require_semidefinite(np.diag(matrix), rows, name)
        found = _of_eigenvalues(
            np.diag(matrix), rows, lambda: [row[i] for i, row in enumerate(rows.exact())]
        )
    else:
        tails = numeric.matrix_tails(matrix, rows.unit + 2 * UNIT)
        require_semidefinite(tails.spectrum, rows, name)

        @cache
        def exact() -> ExactTail:
            require_exact_size(matrix, matrix.size)
            return partial(symbolic.matrix_tail, exact_symmetric_part(rows, name))

        found = Estimates([lambda: tails], exact, rows.unit, rows.scale)
    divided = cache(lambda: lambda k: found.exact()(k) / divisor)
    return replace(found, exact=divided, scale=found.scale / divisor), matrix


def require_exact_size(pattern: Floats, cells: int) -> None:
    """Refuses unless the symmetric matrix falls into blocks small enough for exact eigenvalues."""
    from scipy.sparse.csgraph import connected_components

    if cells > MAX_EXACT_CELLS:
        raise LimitExceeded(f"exact arithmetic is limited to {MAX_EXACT_CELLS:,} numbers")
    if np.bincount(connected_components(pattern != 0)[1]).max() > MAX_EXACT_SIDE:
        raise LimitExceeded(f"exact eigenvalues are limited to {MAX_EXACT_SIDE} coupled dimensions")


def _of_eigenvalues(values: Floats, rows: Rows, exact: Callable[[], list[Exact]]) -> Estimates:
    allowance = 16 * (len(values) * UNIT + rows.unit) * values.max()
    if values.min() < -min(allowance, 1e-5 * values.max()):
        least = float(Fraction(values.min()) * rows.scale)
        raise InvalidInput(f"eigenvalue {values.argmin() + 1} is {least:g}; it cannot be negative")
    tails = numeric.spectrum_tails(np.sort(np.maximum(values, 0))[::-1], rows.unit + UNIT)
    if rows.unit:
        solver_error = 8 * UNIT * len(values) ** 0.5 * tails.upper[0]
        doubt = np.minimum(solver_error, _WIDEST_SOLVER_ERROR * tails.upper)
        tails = Tails(tails.spectrum, tails.lower - doubt, tails.upper + doubt)

    @cache
    def exact_tail() -> ExactTail:
        spectrum = sorted((max(x, Fraction(0)) for x in exact()), reverse=True)
        return partial(symbolic.tail, spectrum)

    return Estimates([lambda: tails], exact_tail, rows.unit, rows.scale, diagonal=True)
