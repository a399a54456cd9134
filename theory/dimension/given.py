"""Estimates for a spectrum, a covariance or a kernel matrix that is given whole."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial

import numpy as np

from margincheck.theory import inputs, rational
from margincheck.theory.algebraic import Exact
from margincheck.theory.dimension import numeric, symbolic
from margincheck.theory.dimension.numeric import UNIT, Tails
from margincheck.theory.dimension.settling import Estimates, ExactTail
from margincheck.theory.errors import InvalidInput, LimitExceeded
from margincheck.theory.rational import Floats, Matrix
from margincheck.theory.rows import ExactRows, Rows

MAX_SIDE = 8192
MAX_EXACT_SIDE = 100
MAX_EXACT_CELLS = 2_000_000
# How far a float spectrum's tail may have been moved by the eigenvalue solver that made it.
_WIDEST_SOLVER_ERROR = 1e-11


def whole(rows: Rows, most_rows: float, purpose: str) -> tuple[Floats, Rows]:
    """All the floats, at a scale where their squares are safe."""
    floats = rows.gathered(most_rows, purpose)
    safe = rows.at_safe_scale(floats)
    return (floats if safe is rows else safe.gathered()), safe


def of_spectrum(rows: Rows) -> Estimates:
    floats, rows = whole(rows, np.inf, "a spectrum")
    if min(floats.shape) > 1:
        raise InvalidInput(
            f"a spectrum is one row or one column, and this is {len(floats)}×{rows.columns}"
            + ("; if its commas are decimal commas, give --decimal ," * (rows.columns == 2))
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


def symmetric_part(floats: Floats, rows: Rows, name: str) -> Floats:
    inputs.require_symmetric(floats, name, rounding_allowance(rows))
    return (floats + floats.T) / 2


def exact_symmetric_part(rows: Rows, name: str) -> Matrix:
    matrix = rational.to_flint(require_rational(rows.exact(), name))
    return rational.from_flint((matrix + matrix.transpose()) / 2)


def rounding_allowance(rows: Rows) -> float:
    """Against the largest entry: what making and printing a matrix may have disturbed."""
    return 16 * (rows.columns * UNIT + rows.columns**0.5 * rows.unit)


def require_rational(exact: ExactRows, name: str) -> Matrix:
    if not all(isinstance(x, Fraction) for row in exact for x in row):
        raise LimitExceeded(f"exact arithmetic needs {name} to have rational entries")
    return exact  # type: ignore[return-value]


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


def require_semidefinite(spectrum: Floats, rows: Rows, name: str) -> None:
    if spectrum.min() < -rounding_allowance(rows) * np.abs(spectrum).max():
        least = float(Fraction(spectrum.min()) * rows.scale)
        raise InvalidInput(f"{name} is not positive semidefinite: it has the eigenvalue {least:g}")
