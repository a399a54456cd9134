"""The data file of a command, with notes on everything that was left out of it."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from margincheck.cli.tables.opening import open_table
from margincheck.cli.tables.suspects import warnings_for
from margincheck.cli.tables.table import Reading, Table
from margincheck.theory.data.kernels import Kernel
from margincheck.theory.errors import InvalidInput


@contextmanager
def table_of(options: Namespace, *, of_rows: bool, path: Path | None = None) -> Iterator[Table]:
    reading = Reading(**{field.name: getattr(options, field.name) for field in fields(Reading)})
    with open_table(options.file, reading, path) as table:
        if of_rows:
            table.notes.extend(warnings_for(table, reading))
        yield table


def preparation_of(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("center", "standardize", "normalize")}


def kernel_of(options: Namespace) -> Kernel | None:
    if (options.kernel_scale and not options.kernel) or (
        options.degree and options.kernel != "poly"
    ):
        raise InvalidInput("--kernel-scale needs --kernel, and --degree needs --kernel poly")
    return options.kernel and Kernel(
        options.kernel, options.kernel_scale, options.degree or Kernel.degree
    )
