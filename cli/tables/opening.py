"""From a path, or standard input, to a table."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from margincheck.cli.tables.table import Reading, Table
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.errors import InvalidInput

READERS = {
    "csv": "delimited:read",
    "parquet": "parquet:read",
    "npy": "arrays:read_npy",
    "npz": "arrays:read_npz",
    "libsvm": "sparse_text:read_libsvm",
    "mtx": "sparse_text:read_matrix_market",
    "arff": "arff:read",
}
_SUFFIXES = {"pq": "parquet", "svm": "libsvm", "svmlight": "libsvm"}
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
_UNREAD = {"xlsx", "xls", "ods", "json", "pkl", "pickle", "mat", "h5", "zip", "rds", "pt"}
# What the readers' libraries raise on a damaged or mistaken file.
_FAULTS = (
    OSError,
    ValueError,
    EOFError,
    LookupError,
    OverflowError,
    zipfile.BadZipFile,
    NotImplementedError,
    MemoryError,
    StopIteration,
)
# By name, since which library decompresses a file depends on the platform.
_DECOMPRESSION_FAULTS = {"error", "IsalError", "LZMAError", "ZstdError"}


@contextmanager
def open_table(name: str, reading: Reading, path: Path | None = None) -> Iterator[Table]:
    """`-` is standard input, and `path` is what `rereadable` gave, if it was called already.

    Errors name the file, also those met while its rows are read.
    """
    with nullcontext(path) if path else rereadable(name) as source:
        with _named(name):
            module, function = READERS[reading.format or _format_of(Path(name))].split(":")
            table = getattr(import_module(f"{__package__}.{module}"), function)(source, reading)

        def chunks() -> Iterator[Floats]:
            with _named(name):
                yield from table.rows.chunks()

        yield replace(table, rows=replace(table.rows, chunks=chunks))


@contextmanager
def rereadable(name: str) -> Iterator[Path]:
    """A pipe goes to a temporary file, since a near tie needs a second pass."""
    with ExitStack() as stack:
        with _named(name):
            path = Path(name)
            if name == "-" or not (path.is_file() or path.is_dir()):
                source = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
                path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        yield path


@contextmanager
def _named(name: str) -> Iterator[None]:
    shown = "standard input" if name == "-" else name
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{shown}: {error}") from None
    except Exception as error:
        if not isinstance(error, _FAULTS) and type(error).__name__ not in _DECOMPRESSION_FAULTS:
            raise
        reason = " ".join(str(getattr(error, "strerror", 0) or error).split())
        raise InvalidInput(f"cannot read {shown}: {reason or 'it is cut short'}") from None


def _format_of(path: Path) -> str:
    plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path
    suffix = "parquet" if path.is_dir() else plain.suffix.lower().removeprefix(".")
    if suffix in _UNREAD:
        raise InvalidInput(f".{suffix} files are not read; save it as {', '.join(READERS)}")
    return suffix if suffix in READERS else _SUFFIXES.get(suffix, "csv")
