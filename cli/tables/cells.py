"""One cell of a text table: what it looks like, and its value."""

import math
import re
from fractions import Fraction

from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FRACTION = re.compile(r"[+-]?\d{1,1000}/0*[1-9]\d{0,1000}", re.ASCII)
_NUMBER_LIKE = re.compile(r"[-+−]?[.,]?\d[-+\d.,eE/' \u00a0\u202f]*%?")
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|#[a-z/0!?]+|[-?.]", re.IGNORECASE)


def is_number_like(cell: str) -> bool:
    """A number in any spelling, right or wrong. Such a cell is never taken for a heading."""
    return bool(_NUMBER_LIKE.fullmatch(cell))


def is_text(cell: str) -> bool:
    return bool(cell) and not is_number_like(cell) and not _MISSING.fullmatch(cell)


def could_be_thousands(cell: str, mark: str) -> bool:
    return bool(re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}})+", cell))


def as_float(cell: str, decimal: str) -> float:
    text = _standard(cell, decimal)
    value = inputs.nearest_float(Fraction(text)) if "/" in text else float(text)
    underflows = abs(value) < 1e-300 and re.search("[1-9]", re.split("[eE/]", text)[0])
    if math.isinf(value) or underflows:
        raise InvalidInput(f"is {cell[:40]}; sizes are limited to between 1e-300 and 1e308")
    return value


def as_fraction(cell: str, decimal: str) -> Fraction:
    return inputs.rational_number(_standard(cell, decimal))


def _standard(cell: str, decimal: str) -> str:
    text = cell.replace("−", "-")
    if decimal == ",":
        text = text.translate({ord(","): ".", ord("."): ","})
    if _DECIMAL.fullmatch(text) or _FRACTION.fullmatch(text):
        return text
    raise InvalidInput(_complaint(cell, decimal))


def _complaint(cell: str, decimal: str) -> str:
    shown = f"is {cell[:40]!r}"
    if not cell:
        return "is empty; fill it in, or remove its row"
    if _MISSING.fullmatch(cell):
        return f"{shown}; it must be a finite number"
    if re.search(r"(^|\s)\d+:[-\d.]", cell):
        return f"{shown}, which is no number; for LIBSVM text give --format libsvm"
    other = "." if decimal == "," else ","
    if is_number_like(cell) and other in cell:
        return (
            f"{shown}, but the decimal mark is {decimal!r};"
            f" give --decimal {other} or save the numbers without thousands separators"
        )
    return f"{shown}, which is no number; --label or --drop takes a column out"
