"""A set's margin, for the terminal and as JSON."""

from typing import Any

from margincheck.cli.tables.table import HEADER_WORDS
from margincheck.theory.data import inputs
from margincheck.theory.shattering.fat import FatDimension
from margincheck.theory.shattering.margin import ShatteringResult

_LONGEST_FRACTION_BITS = 4000
_READABLE_FRACTION = 40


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
    text = [size + HEADER_WORDS[header]]
    if result.gamma is not None:
        answer = {True: "shattered", False: "not shattered", None: "undecided"}[result.shattered]
        text.append(f"{answer} at γ = {inputs.nearest_float(result.gamma):.15g}")
    lower, upper = f"{result.margin_lower:.7g}", f"{result.margin_upper:.7g}"
    margin = f"{result.margin:.10g}" if lower == upper else f"between {lower} and {upper}"
    square = _exact_square(result)
    readable = square and square != "0" and len(square) <= _READABLE_FRACTION
    exactly = f" (its square is {square})" if readable else ""
    signs = "".join("+" if sign > 0 else "-" for sign in result.hardest_labelling)
    text += [
        f"margin: {margin}{exactly}",
        f"hardest labelling found: {signs}",
        f"{'certified' if result.certified else 'not certified'}: {result.reason}",
    ]
    if fat:
        size = f"{fat.lower} to {fat.upper}" if fat.dimension is None else str(fat.dimension)
        subset = ", ".join(str(position + 1) for position in fat.subset) or "none"
        text.append(f"fat-shattering dimension: {size} (shattered rows: {subset})")
    return text


def _exact_square(result: ShatteringResult) -> str | None:
    square = result.margin_squared
    if square is None or max(square.as_integer_ratio()).bit_length() > _LONGEST_FRACTION_BITS:
        return None
    return str(square)
