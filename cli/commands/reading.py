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


@contextmanager
def table_of(options: Namespace, *, of_rows: bool, path: Path | None = None) -> Iterator[Table]:
    reading = Reading(**{field.name: getattr(options, field.name) for field in fields(Reading)})
    with open_table(options.file, reading, path) as table:
        if of_rows:
            table.notes.extend(warnings_for(table, reading))
        yield table


def preparation_of(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("center", "standardize", "normalize")}
