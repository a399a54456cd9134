"""A set's margin, for the terminal and as JSON."""

from typing import Any

from margincheck.cli.tables.table import HEADER_WORDS
from margincheck.theory.shattering.fat import FatDimension
from margincheck.theory.shattering.margin import ShatteringResult

_LONGEST_FRACTION_BITS = 4000


def as_json(
    result: ShatteringResult, fat: FatDimension | None, columns: int | None
) -> dict[str, Any]:
    return {
        "rows": len(result.hardest_labelling),
        "columns": columns,
        "margin": result.margin,
        "margin_lower": result.margin_lower,
        "margin_upper": result.margin_upper,
        "margin_squared": _exact_square(result),
        "gamma": None if result.gamma is None else str(result.gamma),
        "shattered": result.shattered,
        "hardest_labelling": result.hardest_labelling,
        "certified": result.certified,
        "reason": result.reason,
        "separator": result.separator,
        "fat": fat
        and {
            "dimension": fat.dimension,
            "lower": fat.lower,
            "upper": fat.upper,
            "rows": [position + 1 for position in fat.subset],
        },
    }


def lines(
    result: ShatteringResult, fat: FatDimension | None, columns: int | None, header: bool | None
) -> list[str]:
    rows = len(result.hardest_labelling)
    size = f"{rows} rows and {columns} columns used" if columns else f"a kernel of {rows} rows"
    return [size + HEADER_WORDS[header], str(result), *([str(fat)] if fat else [])]


def _exact_square(result: ShatteringResult) -> str | None:
    square = result.margin_squared
    if square is None or max(square.as_integer_ratio()).bit_length() > _LONGEST_FRACTION_BITS:
        return None
    return str(square)
