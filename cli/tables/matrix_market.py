"""Checks a Matrix Market file before SciPy reads it.

SciPy's parser reads a number as far as it understands it, and drops the rest of the line. It does
not count the entries of a symmetric array. It can also crash on a last line that has no newline,
and on a matrix with no rows.
"""

import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from margincheck.cli.tables import cells
from margincheck.theory.errors import InvalidInput

_HEAD = re.compile(
    r"\s*%+MatrixMarket[ \t]+matrix[ \t]+(array|coordinate)[ \t]+([\w-]+)[ \t]+([\w-]+)[ \t]*\n"
    r"(?:[ \t]*(?:%.*)?\n)*+(.*)\n",
    re.IGNORECASE,
)
_WHOLE, _REAL = r"-?[0-9]+", r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_VALUES = {"real": _REAL, "double": _REAL, "integer": _WHOLE, "unsigned-integer": _WHOLE}
_FILLED_LINE = re.compile(r"\S.*")
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_MAYBE_OUT_OF_RANGE = re.compile(r"[eE][-+]?0*[0-9]{3}|[0-9]{200}")


class MatrixMarket:
    """`text` is the file in a spelling that SciPy reads rightly, with each line in its place."""

    def __init__(self, text: str, decimal: str) -> None:
        if not (head := _HEAD.match(text := text + "\n")):
            raise InvalidInput(
                "line 1 must be a heading such as %%MatrixMarket matrix coordinate real general,"
                " and a line of sizes must follow"
            )
        self._layout, field, self._symmetry = (word.lower() for word in head.groups()[:3])
        if self._symmetry not in _SYMMETRIES:
            raise InvalidInput(
                f"its heading ends in {self._symmetry}; choose from {', '.join(_SYMMETRIES)}"
            )
        if (self._layout, field) == ("array", "pattern"):
            raise InvalidInput("its heading says array and pattern, but an array must have numbers")
        self._size_line = head[0].count("\n")
        count = self._entries_promised(head[4])
        if field not in (*_VALUES, "pattern"):
            raise InvalidInput(f"its entries are {field}; they must be real, integer or pattern")
        self._typed = text[head.end() :]
        # Comments and plus signs go, and Fortran's D for an exponent becomes E.
        self._body = (
            re.sub(r"%(?<!\S%).*|\+(?<!\S\+)(?=[\d.])", "", self._typed)
            .replace("D", "e")
            .replace("d", "e")
        )
        if decimal == ",":
            self._body = self._body.translate(str.maketrans(",.", ".,"))
        self._require_entries(field)
        self._require_count(count)
        heading = f"%%MatrixMarket matrix {self._layout} {field} {self._symmetry}\n"
        self.text = heading + "%\n" * (self._size_line - 2) + f"{head[4]}\n{self._body}"

    def notes_on_repeats(self, matrix: Any) -> list[str]:
        """Refuses an entry that its mirror image also gives, and tells of others that add up."""
        places = matrix.row.astype(np.int64) * matrix.shape[1] + matrix.col
        places.sort()
        if self._symmetry == "skew-symmetric" or (places[1:] == places[:-1]).any():
            return self._repeats() if self._layout == "coordinate" else []
        return []

    def _repeats(self) -> list[str]:
        seen: dict[tuple[int, int], int] = {}
        notes = []
        for line, fields in self._entries():
            i, j = map(int, fields[:2])
            if i == j and self._symmetry == "skew-symmetric" and float(fields[-1]):
                raise InvalidInput(f"line {line} is on the diagonal of a skew-symmetric matrix")
            if i != j and self._symmetry != "general" and (j, i) in seen:
                raise InvalidInput(
                    f"lines {seen[j, i]} and {line} give both triangles of a {self._symmetry}"
                    " matrix; keep one triangle, or write general in the heading"
                )
            if seen.setdefault((i, j), line) != line:
                notes.append(f"lines {seen[i, j]} and {line} give one entry, and were added up")
        return [f"{notes[0]}; {len(notes) - 1} more did so"] if len(notes) > 1 else notes

    def _entries(self) -> Iterator[tuple[int, list[str]]]:
        lines = enumerate(self._body.split("\n"), self._size_line + 1)
        return ((number, line.split()) for number, line in lines if line.strip())

    def _entries_promised(self, line: str) -> int:
        """How many entries must follow this line of sizes."""
        wanted = ["rows", "columns"]
        if self._layout == "coordinate":
            wanted.append("entries")
        sizes = line.split()
        if len(sizes) != len(wanted) or not all(re.fullmatch("[0-9]+", x) for x in sizes):
            raise InvalidInput(
                f"line {self._size_line} is {line[:60]!r}; it must count the {', '.join(wanted)}"
            )
        rows, columns = int(sizes[0]), int(sizes[1])
        if not (rows and columns):
            missing = "columns" if rows else "rows"
            raise InvalidInput(f"line {self._size_line} says that it has no {missing}")
        if self._symmetry != "general" and rows != columns:
            raise InvalidInput(f"line {self._size_line}: a {self._symmetry} matrix must be square")
        if self._layout == "coordinate":
            return int(sizes[2])
        if self._symmetry == "general":
            return rows * columns
        # One triangle is given. The diagonal of a skew-symmetric matrix is 0, and is left out.
        return math.comb(rows if self._symmetry == "skew-symmetric" else rows + 1, 2)

    def _require_count(self, promised: int) -> None:
        found = sum(1 for _ in _FILLED_LINE.finditer(self._body))
        if found == promised:
            return
        what = f"line {self._size_line} calls for {promised} entries"
        if self._layout == "array" and self._symmetry != "general":
            what += f", one triangle of a {self._symmetry} matrix"
        if found < promised:
            raise InvalidInput(f"it is cut short: {what}, and it has only {found}")
        line, _ = next(islice(self._entries(), promised, None))
        raise InvalidInput(f"line {line} is one entry too many: {what}, and it has {found}")

    def _require_entries(self, field: str) -> None:
        fields = {"row": "[0-9]+", "column": "[0-9]+"} if self._layout == "coordinate" else {}
        if field != "pattern":
            fields["whole number" if "integer" in field else "number"] = _VALUES[field]
        entry = r"[ \t]+".join(fields.values())
        if odd := re.search(rf"(?m)^(?![ \t]*(?:{entry})?[ \t]*$)", self._body):
            offset = self._body.count("\n", 0, odd.start())
            typed = self._typed.split("\n")[offset]
            has_comma = re.search(r"\d,\d+\s*$", typed)
            hint = "; for decimal commas, give --decimal ," if has_comma else ""
            raise InvalidInput(
                f"line {self._size_line + 1 + offset} is {typed[:60]!r};"
                f" it must hold these and no more: {', '.join(fields)}{hint}"
            )
        for line, values in self._entries() if _MAYBE_OUT_OF_RANGE.search(self._body) else ():
            try:
                cells.as_float(values[-1], ".")
            except InvalidInput as error:
                raise InvalidInput(f"the number on line {line} {error}") from None
