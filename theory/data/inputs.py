"""Validation of what callers pass in, shared by every implementation."""

import math
import numbers
import re
from collections.abc import Iterator, Sequence, Sized
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_poly

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.errors import InvalidInput, LimitExceeded, TooClose

MAX_EXPONENT = 1000
_SHORT_FRACTION = 15  # characters
_LONG_RATIO = re.compile(r"(?=.{4000})-?\d{1,100000}(/[1-9]\d{0,100000})?", re.ASCII)
_EXPONENT = re.compile(r"[eE]([-+]?[\d_]+)\s*$")


def exact_number(value: Any, name: str = "the number") -> Exact:
    """The exact value of a number. Text is decimal; a float is the binary number that it holds.

    >>> exact_number("0.001")
    Fraction(1, 1000)
    """
    if isinstance(value, Fraction | Algebraic):
        return value
    if isinstance(value, str | Decimal):
        return _from_text(str(value), name)
    if isinstance(value, numbers.Integral | np.bool_):
        return Fraction(int(value))
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            raise InvalidInput(f"{name} is {value}; it must be a finite number")
        return Fraction(*value.as_integer_ratio())
    if getattr(value, "is_number", False) and value.is_real:
        return _from_sympy(value)
    raise InvalidInput(f"{name} is {value!r}; it must be a finite real number")


def rational_number(value: Any, name: str = "the number") -> Fraction:
    number = exact_number(value, name)
    if not isinstance(number, Fraction):
        raise InvalidInput(f"{name} is {value}; it must be rational")
    return number


def margin_squared(gamma: Any) -> Exact:
    """γ², for a margin γ that must be positive."""
    value = exact_number(gamma, "gamma")
    if value <= 0:
        raise InvalidInput(f"gamma is {gamma}; the margin must be positive")
    return value**2


def as_text(value: Exact | int) -> str:
    """As `str`, at any length: Python refuses to print more than 4,300 digits."""
    return str(algebraic.to_fmpq(value) if isinstance(value, Fraction | int) else value)


def readable(value: Exact) -> str:
    """A fraction if it is short, and otherwise a decimal, such as the float that it came from."""
    is_short = len(text := as_text(value)) <= _SHORT_FRACTION
    is_decimal = is_short and "/" in text and Fraction(repr(float(value))) == value
    return text if is_short and not is_decimal else f"{nearest_float(value):.15g}"


def nearest_float(value: Exact) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def rounding_unit(value: Any) -> float:
    """The relative error that storing `value` may have made: 0 unless it is a binary float."""
    if isinstance(value, float | np.floating):
        return float(np.finfo(type(value)).eps) / 2
    return 2.0**-53 if getattr(value, "is_Float", False) else 0.0


def entries(values: Any, ndim: int, name: str) -> np.ndarray:
    """A non-empty array of the given rank, whose entries keep their own types."""
    if hasattr(values, "toarray"):
        values = values.toarray()
    elif hasattr(values, "to_numpy"):
        frame, values = values, values.to_numpy()
        # Beside a column of floats, long integers have been rounded.
        kinds = {getattr(each, "kind", "") for each in np.ravel(getattr(frame, "dtypes", ()))}
        if kinds & {"i", "u"} and values.dtype.kind == "f" and (np.abs(values) >= 2**53).any():
            values = frame.astype(object).to_numpy()
    elif isinstance(values, Iterator):
        values = list(values)
    if np.ma.is_masked(values):
        raise InvalidInput(f"{name} has masked entries; fill or remove them")
    array = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else object)
    if array.size == 0:
        raise InvalidInput(f"{name} is empty")
    if array.ndim == 1 and ndim == 2 and all(isinstance(row, Sized) for row in array):
        for number, row in enumerate(array, 1):
            if len(row) != len(array[0]) and not isinstance(row, str):
                raise InvalidInput(
                    f"{name} is ragged: row {number} has {len(row)} entries"
                    f" and row 1 has {len(array[0])}"
                )
    if array.ndim != ndim:
        wanted = "a list of numbers" if ndim == 1 else "a matrix: a list of rows"
        raise InvalidInput(f"{name} has shape {array.shape}; it must be {wanted}")
    return array


def exact_rows(values: Any, name: str) -> tuple[tuple[Exact, ...], ...]:
    return tuple(
        tuple(exact_number(x, f"row {i}, column {j} of {name}") for j, x in enumerate(row, 1))
        for i, row in enumerate(entries(values, 2, name), 1)
    )


def rational_matrix(values: Any, name: str) -> Matrix:
    return tuple(
        tuple(rational_number(x, f"an entry of {name}") for x in row)
        for row in exact_rows(values, name)
    )


def require_finite(rows: np.ndarray, first_row: int = 1, columns: Sequence[int] = ()) -> None:
    flat = rows.ravel(order="K")
    with np.errstate(all="ignore"):
        # One BLAS call clears a clean chunk several times faster than a test of each entry.
        suspect = not np.isfinite(flat @ flat)
    if suspect and not np.isfinite(rows).all():
        i, j = np.argwhere(~np.isfinite(rows))[0]
        column = (columns[j] if columns else j) + 1
        raise InvalidInput(
            f"row {i + first_row}, column {column} is {rows[i, j]}; it must be a finite number"
        )


def require_symmetric(matrix: np.ndarray, name: str, tolerance: float = 0.0) -> None:
    """Refuse a matrix unless it is symmetric, to a tolerance relative to its largest entry."""
    if matrix.shape[0] != matrix.shape[1]:
        raise InvalidInput(f"{name} is {matrix.shape[0]}×{matrix.shape[1]}; it must be square")
    gaps = np.abs(matrix - matrix.T)
    if gaps.max() > (tolerance * np.abs(matrix).max() if tolerance else 0):
        i, j = np.unravel_index(gaps.argmax(), gaps.shape)
        raise InvalidInput(
            f"{name} is not symmetric: row {i + 1}, column {j + 1} is {matrix[i, j]}"
            f" but row {j + 1}, column {i + 1} is {matrix[j, i]}"
        )


def _from_text(text: str, name: str) -> Fraction:
    try:
        if _LONG_RATIO.fullmatch(text):
            return algebraic.to_fraction(fmpq(text))
        exponent = _EXPONENT.search(text)
        if exponent is None or abs(int(exponent[1])) <= MAX_EXPONENT:
            return Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise InvalidInput(
            f"{name} is {text[:40]!r}; it must be a finite number such as 0.25 or 1/4"
        ) from None
    raise LimitExceeded(f"{name} is {text[:40]}; exponents are limited to ±{MAX_EXPONENT}")


def _from_sympy(value: Any) -> Exact:
    import sympy

    if value.is_Rational or value.is_Float:
        ratio = sympy.Rational(value)
        return Fraction(int(ratio.p), int(ratio.q))
    if value.is_Add:
        return reduce(lambda a, b: a + b, map(_from_sympy, value.args))
    if value.is_Mul and all(factor.is_real for factor in value.args):
        return reduce(lambda a, b: a * b, map(_from_sympy, value.args))
    if value.is_Pow and value.exp.is_Rational and (value.exp.q == 1 or value.base.is_positive):
        base = _from_sympy(value.base)
        radical = base if value.exp.q == 1 else algebraic.root(base, int(value.exp.q))
        return radical if value.exp.p == 1 else radical ** int(value.exp.p)
    if isinstance(value, sympy.CRootOf):
        coefficients = [int(c) for c in reversed(value.poly.all_coeffs())]
        return algebraic.real_roots(fmpq_poly(coefficients))[value.index]

    def enclose() -> arb:
        digits = math.ceil(ctx.prec * math.log10(2))
        try:
            centre = arb(str(value.evalf(digits + 10, strict=True, maxn=4 * digits + 100)))
        except sympy.PrecisionExhausted:
            raise TooClose(f"{value} cannot be told from 0") from None
        return centre * arb(1, f"1e-{digits}")

    return algebraic.from_balls(enclose)
