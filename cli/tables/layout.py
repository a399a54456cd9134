"""Where a text table's numbers start, and how they are spelled. Nothing is guessed silently."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from margincheck.cli.tables import cells
from margincheck.cli.tables.table import Columns, Reading
from margincheck.theory.errors import InvalidInput

_DELIMITERS = (",", ";", "\t", "|", " ")
_SNIFFED_LINES = 8
_SNIFFED_WIDTH = 2000
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")
_OTHER_FORMATS = {
    "mtx": re.compile(r"%%MatrixMarket", re.IGNORECASE),
    "arff": re.compile(r"@relation\s", re.IGNORECASE),
    "libsvm": re.compile(r"[-+\d.]+(\s+\d+:[-+\d.eE]+)+\s*$"),
}


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(cells.is_number_like, self.cells))

    @property
    def is_comment(self) -> bool:
        """After # or %, a space or no number. `#N/A` and `#7` are cells."""
        first = self.cells[0] if self.cells else ""
        marked = first.startswith(("#", "%")) and (cells.is_text(first) or first.islower())
        return marked and (bool(_COMMENT.match(first)) or not self.has_number)

    @property
    def has_data(self) -> bool:
        return self.has_number or not any(map(cells.is_text, self.cells))


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str
    first_line: int
    columns: Columns
    empty: Sequence[int]  # columns that are left out only so long as they stay empty
    end: int  # a row has at least so many cells
    has_header: bool
    notes: list[str]


def records(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Record]:
    # A quotation mark in a comment must not open a cell.
    lines = (line.replace('"', "") if _COMMENT.match(line) else line for line in lines)
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    start = 0
    try:
        for row in reader:
            yield Record(first_line + start, [cell.strip() for cell in row])
            start = reader.line_num
    except csv.Error as error:
        raise InvalidInput(f"line {first_line + start} cannot be read as CSV: {error}") from None


def delimiter_of(lines: list[str], reading: Reading) -> str:
    for format, pattern in _OTHER_FORMATS.items():
        if not reading.format and any(map(pattern.match, lines)):
            raise InvalidInput(f"it does not look like a table; give --format {format}, or csv")
    uncommented = [line for line in lines if not _COMMENT.match(line)]
    return reading.delimiter or _sniffed(uncommented, reading.decimal)


def layout_of(lines: list[str], delimiter: str, reading: Reading) -> Layout:
    """From the first lines of a file, after those that --skip-rows passes over."""
    filled = [r for r in records(lines, delimiter, reading.skip_rows + 1) if r.filled]
    sample = _without_comments(filled, delimiter, reading)
    if not any(record.has_data for record in sample):
        raise InvalidInput("it is empty" if not sample else "it has no row of numbers")
    first = _first_data(sample, reading.header)
    above, data = sample[:first], sample[first:]
    if not data:
        raise InvalidInput("it has a header and no rows")
    _require_clear_commas(above, data, delimiter, reading)
    names = _names(above, data, reading.header)
    titles = above[:-1] if names else above
    notes = [
        f"line {r.line} was taken for a title: {' '.join(r.cells).strip()[:60]}" for r in titles
    ]
    has_header, names = bool(names), names or [""] * len(data[0].cells)
    used = {j for record in data for j, cell in enumerate(record.cells) if cell}
    table = range(min(used), max(used) + 1)
    empty = [j for j, name in enumerate(names) if not name and j not in table]
    notes += [f"column {j + 1} is empty, and was left out" for j in empty]
    index = _index_columns(names, empty)
    end = max(set(range(len(names))).difference(empty)) + 1
    columns = Columns.chosen(names, reading, [*empty, *index], end)
    notes += [f"column {j + 1} has no name, and was left out as an index" for j in index]
    decimal = reading.decimal or _decimal_mark(data, columns, delimiter)
    return Layout(delimiter, decimal, data[0].line, columns, empty, end, has_header, notes)


def _without_comments(sample: list[Record], delimiter: str, reading: Reading) -> list[Record]:
    """One that names each column stays, as from NumPy's savetxt, if it is alone or asked for."""
    kept = [record for record in sample if not record.is_comment]
    place = next((i for i, record in enumerate(kept) if record.has_data), None)
    if place is None:
        return kept
    first = kept[place]
    above = [record for record in sample if record.is_comment and record.line < first.line]
    by_name = re.search(r"[^-\d, ]", "".join([reading.label or "", *reading.drop]))
    for heading in above[-1:] if len(above) == 1 or by_name or reading.header else []:
        # Between spaces, the mark of a comment is read as a cell of its own.
        mark = 1 if delimiter == " " and heading.cells[0] == "#" else 0
        has_other = place and kept[place - 1].filled >= heading.filled - mark
        if heading.filled - mark == first.filled and not (heading.has_number or has_other):
            kept.insert(place, heading)
    return kept


def _sniffed(lines: list[str], decimal: str | None) -> str:
    numeric = [line.strip("\r\n") for line in lines if re.search(r"\d", line)][-_SNIFFED_LINES:]
    text = "\n".join(line[:_SNIFFED_WIDTH] for line in numeric)
    possible = [d for d in _DELIMITERS if d in text and (d != decimal or '"' in text)]
    if len(possible) > 1 or possible == [" "]:
        import clevercsv

        dialect = clevercsv.Detector().detect(text, delimiters=possible)
        if dialect is None:
            raise InvalidInput("its delimiter is unclear; name it with --delimiter")
        possible = [dialect.delimiter] if dialect.delimiter else []
    # A single column has no delimiter, so any that the numbers do not hold will serve.
    return possible[0] if possible else "\t"


def _first_data(sample: list[Record], header: bool | None) -> int:
    usual = Counter(r.filled for r in sample if r.has_data).most_common()
    filled = max(count for count, times in usual if times == usual[0][1])
    first = next(i for i, r in enumerate(sample) if r.has_data and r.filled >= filled)
    while first and sample[first - 1].has_data:
        first -= 1
    has_heading = first > 0 and sample[first - 1].filled >= max(filled - 1, min(filled, 2))
    if header is False:
        return first - 1 if has_heading else first
    if has_heading:
        return first
    if header or _is_header_with_numbers(sample[first], sample[first + 1 :]):
        return first + 1
    return first


def _is_header_with_numbers(row: Record, below: list[Record]) -> bool:
    """pandas names columns 0, 1, 2 unless told otherwise, and people name them by year."""
    below = [other for other in below if len(other.cells) == len(row.cells)]
    if not below:
        return False
    numbers = [cell for cell in row.cells if cells.is_number_like(cell)]
    counting = numbers == [str(i) for i in range(len(numbers))]
    if not row.cells[0] and all(row.cells[1:]) and below[0].cells[0]:
        return counting or (len(below) > 1 and _numbers_rows(below))
    odd = [
        j
        for j, cell in enumerate(row.cells)
        if cells.is_text(cell) and not any(cells.is_text(other.cells[j]) for other in below)
    ]
    flags = "say which with --header yes or --header no"
    if odd and not (counting and len(numbers) > 1):
        raise InvalidInput(
            f"row 1 (line {row.line}), column {odd[0] + 1} is {row.cells[odd[0]][:40]!r}, and the"
            f" rest of that row has numbers, so it could be a header or bad data; {flags}"
        )
    if not odd and counting and len(numbers) > 1:
        whole = any(cell.lstrip("-").isdecimal() for other in below for cell in other.cells)
        if len(numbers) > 3 or (not whole and len(below) > 2):
            raise InvalidInput(f"line {row.line} counts 0, 1, …, as a header or as data; {flags}")
    return bool(odd)


def _numbers_rows(data: Sequence[Record]) -> bool:
    firsts = [record.cells[0] for record in data]
    return any(firsts == [str(i + start) for i in range(len(data))] for start in (0, 1))


def _require_clear_commas(
    above: list[Record], data: list[Record], delimiter: str, reading: Reading
) -> None:
    """One heading over lines such as 1,5 could be a column with decimal commas, or a title."""
    open_to_doubt = delimiter == "," and not (reading.delimiter or reading.decimal)
    one_heading = bool(above) and len(above[-1].cells) == 1
    halves = all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(record.cells)) for record in data)
    if open_to_doubt and one_heading and halves:
        raise InvalidInput(
            f"line {data[0].line} could be two whole numbers or one with a decimal comma;"
            " say which with --delimiter , or --decimal ,"
        )


def _names(above: list[Record], data: list[Record], header: bool | None) -> list[str] | None:
    if not above or header is False:
        return None
    names, width = above[-1].cells, len(data[0].cells)
    if not any(names[width:]) and len(names) >= width and above[-1].filled >= min(2, width - 1):
        return names[:width]
    if len(names) < width and not any(any(record.cells[len(names) :]) for record in data):
        return names + [""] * (width - len(names))
    row_names = _numbers_rows(data) or all(cells.is_text(record.cells[0]) for record in data)
    if len(names) == width - 1 > 1 and all(names) and row_names:
        return ["", *names]  # R's write.table gives them no heading
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]  # as NumPy's savetxt writes a header
    if header:
        raise InvalidInput(
            f"line {above[-1].line} has {len(names)} headings and line {data[0].line} has {width}"
            f" cells; if it is a title, give --skip-rows {above[-1].line}"
        )
    return None


def _index_columns(names: Sequence[str], empty: Sequence[int]) -> list[int]:
    first, *others = sorted(set(range(len(names))).difference(empty))
    unnamed = not names[first] and others and all(names[j] for j in others)
    read_back = [j for j, name in enumerate(names) if re.fullmatch(r"Unnamed: 0(\.\d+)?", name)]
    return ([first] if unnamed else []) + read_back


def _decimal_mark(data: list[Record], columns: Columns, delimiter: str) -> str:
    used = [(r.line, r.cells[j]) for r in data for j in columns.kept if j < len(r.cells)]
    marked = {
        mark: [(line, cell) for line, cell in used if mark in cell and cells.is_number_like(cell)]
        for mark in ".,"
    }
    usual = "," if delimiter == ";" else "."
    other = "." if usual == "," else ","
    if len(marked[other]) <= len(marked[usual]):
        return usual
    if all(cells.could_be_thousands(cell, other) for _, cell in marked[other]):
        line, cell = marked[other][0]
        raise InvalidInput(
            f"line {line} has {cell}, where {other!r} could mark decimals or thousands;"
            f" give --decimal {other} or save the numbers without thousands separators"
        )
    return other
