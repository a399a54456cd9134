"""Claims in a TOML file: each table that has a `then` is one."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from margincheck.checks.language.parser import conjecture
from margincheck.checks.model.claim import Statement
from margincheck.theory.errors import InvalidInput

_TEXTS = ("id", "over", "then", "expected", "says", "title", "origin")
_LISTS = ("let", "if", "rests_on")
_KEYS = (*_TEXTS, *_LISTS, "constants")


def read(path: Path) -> dict[str, Statement]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=str)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path.name} is not UTF-8 text, as TOML must be; save it so") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path.name} is not TOML: {error}") from None
    found: dict[str, Statement] = {}
    for name, table in _tables(path.stem, document):
        try:
            claim = _claim(name, table)
        except InvalidInput as error:
            raise InvalidInput(f"{path.name}, {table.get('id', name)}: {error}") from None
        if found.setdefault(claim.id, claim) is not claim:
            raise InvalidInput(f"{path.name}: two claims have the id {claim.id!r}; rename one")
    return found


def _tables(name: str, table: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """A table that holds anything but tables is meant as a claim, so that none is passed over."""

    def holds_tables(value: Any) -> bool:
        items = value if isinstance(value, list) and value else [value]
        return all(isinstance(item, dict) for item in items)

    if not table or not all(map(holds_tables, table.values())):
        yield name, table
        return
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _tables(key, value)
        else:
            yield from ((f"{key}-{number}", item) for number, item in enumerate(value, 1))


def _claim(name: str, table: Mapping[str, Any]) -> Statement:
    if unknown := [key for key in table if key not in _KEYS]:
        raise InvalidInput(f"{unknown[0]!r} is no key of a claim; those are {', '.join(_KEYS)}")
    if "then" not in table:
        raise InvalidInput('it has no conclusion; give one as then = "..."')
    fields = {"id": name, **table}
    for key, value in table.items():
        if key in _LISTS:
            fields[key] = value = value if isinstance(value, list) else [value]
        if key == "constants" and not isinstance(value, dict):
            raise InvalidInput("constants must be a table, as in constants = {c = 2}")
        texts = value if key in _LISTS else [value] * (key in _TEXTS)
        if not all(isinstance(text, str) for text in texts):
            raise InvalidInput(f"{key} must be text in quotes, and not {table[key]!r:.60}")
    return conjecture(fields.pop("id"), given=fields.pop("if", ()), **fields)
