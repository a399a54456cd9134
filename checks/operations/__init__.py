"""All that the language can compute: a file for each family, and an entry for each operation."""

from margincheck.checks.operations import (
    arithmetic,
    arrays,
    classes,
    fitted_functions,
    function_values,
    functions,
    layouts,
    learning,
    margins,
    moments,
    spectra,
    written_laws,
)
from margincheck.checks.operations.entry import Operation

# Where several have one name, the first whose shapes fit is meant.
ALL: list[Operation] = [
    *arrays.ENTRIES,
    *spectra.ENTRIES,
    *margins.ENTRIES,
    *moments.ENTRIES,
    *arithmetic.ENTRIES,
    *functions.ENTRIES,
    *layouts.ENTRIES,
    *written_laws.ENTRIES,
    *classes.ENTRIES,
    *function_values.ENTRIES,
    *fitted_functions.ENTRIES,
    *learning.ENTRIES,
]


def named(name: str) -> list[Operation]:
    return [each for each in ALL if each.name == name]


def numbered(position: int) -> Operation:
    """An unpickled formula finds its operations again through this."""
    return ALL[position]
