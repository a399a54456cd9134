"""Writing files without losing the old ones, and reading versioned JSON documents."""

import json
import math
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from margincheck.theory.errors import InvalidInput

# What a JSON file holds is unknown until `field` has checked it.
Document: TypeAlias = Mapping[str, object]
Value = TypeVar("Value")
_VERSIONS = {"proof": 2}  # every other format is at version 1


def document(format: str, /, **fields: object) -> dict[str, object]:
    version = _VERSIONS.get(format, 1)
    return {"format": f"margincheck-{format}", "schema_version": version, **fields}


def is_a(found: object, format: str) -> bool:
    return isinstance(found, Mapping) and found.get("format") == f"margincheck-{format}"


def as_text(found: Document) -> str:
    return json.dumps(_finite(found), indent=1, allow_nan=False) + "\n"


def _finite(value: object) -> object:
    """JSON has no infinity, so it is written "inf"."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def require_writable(path: Path, *inputs: Path | str | None) -> None:
    """Refuse a destination before the work, so that no result and no input is lost after it."""
    try:
        target = _target(path)
        if target.is_dir():
            raise InvalidInput(f"cannot write {path}: it is a folder")
        if target.is_file() and any(_is_read_from(target, each) for each in inputs if each):
            raise InvalidInput(f"cannot write {path}: it is the input; choose another name")
        folder = next(parent for parent in target.parents if parent.exists())
        if not _is_device(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InvalidInput(f"cannot write {path}: {folder} is not a writable folder")
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def write(path: Path, content: str | bytes) -> None:
    """Replaces a file at once, so that a reader sees the old one or the whole new one."""
    data, target = content.encode() if isinstance(content, str) else content, _target(path)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        if _is_device(path):
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def require_new(path: Path) -> None:
    """As `require_writable`, for a file that must not replace anything, not even a broken link."""
    if os.path.lexists(path):
        raise _exists_already(path)
    require_writable(path)


def create(path: Path, text: str) -> None:
    """Writes a new file. One that has appeared since `require_new` is left as it is."""
    data, is_ours = text.encode(), False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            is_ours = True
            file.write(data)
    except FileExistsError:
        raise _exists_already(path) from None
    except OSError as error:
        if is_ours:
            path.unlink(missing_ok=True)
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def _exists_already(path: Path) -> InvalidInput:
    return InvalidInput(f"cannot write {path}: it exists, and is never replaced; choose a new name")


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_device(path: Path) -> bool:
    """Whether it is a device or a pipe, which must be written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _is_read_from(file: Path, input: Path | str) -> bool:
    """The input is `-` for standard input, or a file, or a folder of parts."""
    with suppress(OSError):
        found = os.fstat(0) if input == "-" else os.stat(input)
        is_part = file.suffix == ".parquet" and file.is_relative_to(_target(Path(input)))
        return is_part or os.path.samestat(found, file.stat())
    return False


def read(path: Path) -> Any:
    """Reads a JSON file, and keeps its decimals as text. One of ours must have a known version."""
    try:
        found = json.loads(path.read_bytes(), parse_float=str)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not JSON: {error}") from None
    ours = isinstance(found, Mapping) and str(found.get("format")).startswith("margincheck-")
    latest = _VERSIONS.get(found["format"].removeprefix("margincheck-"), 1) if ours else 0
    if ours and found.get("schema_version") not in range(1, latest + 1):
        raise InvalidInput(
            f"{path} has schema_version {found.get('schema_version')!r}, and this margincheck"
            f" reads up to {latest}; upgrade margincheck"
        )
    return found


def field(found: Document, name: str, kind: type[Value], default: Value | None = None) -> Value:
    value = found.get(name, default)
    if not isinstance(value, kind):
        raise InvalidInput(f'its "{name}" is {value!r:.40}; it must be a {kind.__name__}')
    return value
