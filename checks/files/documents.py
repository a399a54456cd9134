"""Writing files without losing the old ones, and reading versioned JSON documents."""

import json
import math
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from margincheck.theory.errors import InvalidInput

SCHEMA_VERSION = 1


def document(format: str, /, **fields: Any) -> dict[str, Any]:
    return {"format": f"margincheck-{format}", "schema_version": SCHEMA_VERSION, **fields}


def is_a(found: Any, format: str) -> bool:
    return isinstance(found, Mapping) and found.get("format") == f"margincheck-{format}"


def as_text(found: Mapping[str, Any]) -> str:
    return json.dumps(_finite(found), indent=1, allow_nan=False) + "\n"


def _finite(value: Any) -> Any:
    """JSON has no infinity, so it is written "inf"."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def require_writable(path: Path) -> None:
    """Refuse a destination before the work, so that no result is lost after it."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise InvalidInput(f"cannot write {path}: it is a folder")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InvalidInput(f"cannot write {path}: {folder} is not a writable folder")


def write(path: Path, content: str | bytes) -> None:
    """A reader sees the old file or the whole new one, whenever the writer is stopped."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()


def read(path: Path) -> Any:
    """Any JSON file, with decimals kept as text. One of ours must have a version that we know."""
    try:
        found = json.loads(path.read_bytes(), parse_float=str)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not JSON: {error}") from None
    ours = isinstance(found, Mapping) and str(found.get("format")).startswith("margincheck-")
    if ours and found.get("schema_version") != SCHEMA_VERSION:
        raise InvalidInput(
            f"{path} has schema_version {found.get('schema_version')!r}, and this margincheck"
            f" reads {SCHEMA_VERSION}; upgrade margincheck"
        )
    return found


def field(found: Any, name: str, kind: type, default: Any = None) -> Any:
    value = found.get(name, default)
    if not isinstance(value, kind):
        raise InvalidInput(f'its "{name}" is {value!r:.40}; it must be a {kind.__name__}')
    return value
