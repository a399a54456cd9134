"""Reading TOML, for users' lemmas, the catalogue and the prover's facts alike."""

import tomllib
from pathlib import Path
from typing import Any

from margincheck.theory.errors import InvalidInput

# The keys of a table that spell its statement, each with the parser's name for it.
_ARGUMENTS = {"let": "let", "if": "given", "then": "then", "steps": "steps", "using": "using"}


def tables(path: Path) -> dict[str, Any]:
    """Reads a file. Its decimals are kept as text, so that they stay exact."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=str)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path.name} is not UTF-8 text, as TOML must be; save it so") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path.name} is not TOML: {error}") from None


def take_statement(table: dict[str, Any]) -> dict[str, Any]:
    """Removes the statement from a table, and returns it as the parser's arguments."""
    typed = {argument: table.pop(key) for key, argument in _ARGUMENTS.items() if key in table}
    return {"over": table.pop("over", None), **typed}
