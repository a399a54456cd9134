"""Exit statuses, and the one JSON document that a command prints."""

import sys
from enum import IntEnum
from typing import Any


class Exit(IntEnum):
    AS_EXPECTED = 0
    UNEXPECTED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    INTERNAL_ERROR = 4


def print_json(format: str, /, **fields: Any) -> None:
    from margincheck.checks.stored import documents

    sys.stdout.write(documents.as_text(documents.document(format, **fields)))
