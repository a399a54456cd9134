"""Quantities whose argument counts coordinates or eigenvalues."""

from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.model.quantity import Undefined
from margincheck.theory.arithmetic.algebraic import Algebraic
from margincheck.theory.arithmetic.rational import Floats


def index(value: Any, least: int = 0) -> int:
    if isinstance(value, Algebraic):
        value = value.simplified()
    if not isinstance(value, Fraction) or value.denominator != 1 or value < least:
        raise Undefined(f"an index that is not a whole number from {least}")
    return int(value)


def look_up(table: Floats, position: Any) -> Floats:
    """`table[..., position]`, the last entry past the end, and NaN where there is no such index."""
    position = np.asarray(position, dtype=float)
    whole = np.rint(position)
    valid = (whole >= 0) & (np.abs(position - whole) < 1e-9)
    columns = np.where(valid, np.minimum(whole, table.shape[-1] - 1), 0).astype(int)
    starts = np.arange(0, table.size, table.shape[-1]).reshape(table.shape[:-1])
    return np.where(valid, table.ravel()[starts + columns], np.nan)
