"""From a path, or standard input, to a table."""

import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from margincheck.checks.files.tables.table import Reading, Table
from margincheck.theory.errors import InvalidInput
from margincheck.theory.rational import Floats

_READERS = {
    "csv": "delimited:read",
    "parquet": "parquet:read",
    "npy": "arrays:read_npy",
    "npz": "arrays:read_npz",
    "libsvm": "arrays:read_libsvm",
}
_SUFFIXES = {"pq": "parquet", "svm": "libsvm", "svmlight": "libsvm"}
_COMPRESSED = {".gz", ".bz2", ".xz"}
_UNREAD = {"xlsx", "xls", "ods", "json", "pkl", "pickle", "mat", "h5", "zip", "rds", "pt"}
# What the readers' libraries raise on a damaged or mistaken file.
_FAULTS = (
    OSError,
    ValueError,
    EOFError,
    LookupError,
    OverflowError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def open_table(name: str, reading: Reading) -> Iterator[Table]:
    """`-` is standard input. Errors name the file, also those met while its rows are read."""
    shown = "standard input" if name == "-" else name
    with ExitStack() as stack:
        with _named(shown):
            format = reading.format or _format_of(Path(name))
            path = _rereadable(name, stack)
            module, function = _READERS[format].split(":")
            read: Callable[[Path, Reading], Table]
            read = getattr(import_module(f"{__package__}.{module}"), function)
            table = read(path, reading)

        def chunks() -> Iterator[Floats]:
            with _named(shown):
                yield from table.rows.chunks()

        yield replace(table, rows=replace(table.rows, chunks=chunks))


@contextmanager
def _named(shown: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{shown}: {error}") from None
    except _FAULTS as error:
        raise InvalidInput(
            f"cannot read {shown}: {getattr(error, 'strerror', 0) or error}"
        ) from None


def _format_of(path: Path) -> str:
    plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path
    suffix = plain.suffix.lower().removeprefix(".")
    if suffix in _UNREAD:
        raise InvalidInput(f".{suffix} files are not read; save it as {', '.join(_READERS)}")
    return suffix if suffix in _READERS else _SUFFIXES.get(suffix, "csv")


def _rereadable(name: str, stack: ExitStack) -> Path:
    """A pipe goes to a temporary file, since a near tie needs a second pass."""
    if name != "-" and Path(name).is_file():
        return Path(name)
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"

    with (
        nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as source,
        copy.open("wb") as target,
    ):
        shutil.copyfileobj(source, target)
    return copy
