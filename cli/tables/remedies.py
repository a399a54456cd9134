"""Flags that may make a refused text table readable, going by its first lines."""

from collections.abc import Sequence

from margincheck.cli.tables import cells
from margincheck.cli.tables.layout import Record, records
from margincheck.cli.tables.table import Reading

_MOST_HEADINGS = 8  # rows; more than so many odd rows are no header


def remedy(lines: Sequence[str], delimiter: str, reading: Reading) -> str:
    """Words to add to a refusal, or none."""
    rows = [
        record
        for record in records(lines, delimiter, reading.skip_rows + 1)
        if record.filled and not record.is_comment
    ]
    if delimiter == "\t" and _is_aligned(rows):
        return "; if runs of tabs or spaces separate its columns, give --delimiter space"
    last = _last_heading(rows)
    return f"; if the lines down to {last} are headings, give --skip-rows {last}" if last else ""


def _is_aligned(rows: Sequence[Record]) -> bool:
    """Whether the rows differ in their cells, and yet all have the same number of words."""
    data = [row for row in rows if row.has_number]
    words = {len(" ".join(row.cells).split()) for row in data}
    return len(words) == 1 and words != {len(row.cells) for row in data}


def _last_heading(rows: Sequence[Record]) -> int | None:
    """The line of the last row that is unlike the data, if most rows above it are so too."""
    forms = [list(map(cells.is_text, row.cells)) for row in rows]
    odd = [place for place, form in enumerate(forms) if form != forms[-1]]
    if not odd or odd[-1] >= _MOST_HEADINGS or 2 * len(odd) <= odd[-1] + 1:
        return None
    is_plain_header = odd == [0] and not rows[0].has_number
    return None if is_plain_header else rows[odd[-1]].line
