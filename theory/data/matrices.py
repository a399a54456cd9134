"""Checks on a matrix that is given whole, such as a covariance or a kernel."""

from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Floats, Matrix
from margincheck.theory.arithmetic.rounding import UNIT
from margincheck.theory.data import inputs
from margincheck.theory.data.rows import ExactRows, Rows
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_EXACT_CELLS = 2_000_000


def whole(rows: Rows, most_rows: float, purpose: str) -> tuple[Floats, Rows]:
    """All the floats, at a scale where their squares are safe."""
    floats = rows.gathered(most_rows, purpose)
    safe = rows.at_safe_scale(floats)
    return (floats if safe is rows else safe.gathered()), safe


def symmetric_part(floats: Floats, rows: Rows, name: str) -> Floats:
    inputs.require_symmetric(floats, name, rounding_allowance(rows))
    return (floats + floats.T) / 2


def exact_symmetric_part(rows: Rows, name: str) -> Matrix:
    matrix = rational.to_flint(require_rational(rows.exact(), name))
    return rational.from_flint((matrix + matrix.transpose()) / 2)


def rounding_allowance(rows: Rows) -> float:
    """How far rounding may have moved an entry, relative to the largest one."""
    return 16 * (rows.columns * UNIT + rows.columns**0.5 * rows.unit)


def require_rational(exact: ExactRows, name: str) -> Matrix:
    if not all(isinstance(x, Fraction) for row in exact for x in row):
        raise LimitExceeded(f"exact arithmetic needs {name} to have rational entries")
    return exact  # type: ignore[return-value]


def require_semidefinite(spectrum: Floats, rows: Rows, name: str) -> None:
    if spectrum.min() < -rounding_allowance(rows) * np.abs(spectrum).max():
        least = float(Fraction(spectrum.min()) * rows.scale)
        raise InvalidInput(f"{name} is not positive semidefinite: it has the eigenvalue {least:g}")
