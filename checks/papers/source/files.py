"""The files under a paper's folder, as lines of text."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

from margincheck.checks.papers.document import Place, Problem
from margincheck.checks.papers.source.limits import MOST_BYTES, MOST_FILES
from margincheck.checks.papers.source.tokens import BAD_BYTE
from margincheck.theory.errors import InvalidInput, LimitExceeded

# TeX refuses these too. They count as bad bytes, so that none of them reaches a terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


class Unreadable(InvalidInput):
    """One file cannot be read."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"cannot read {name}: {reason}")
        self.reason = reason


class Folder:
    """Reads regular files under one folder, and no others. Names are relative to that folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[str, list[str]] = {}
        self.bytes_read = 0

    def find(self, candidates: Iterable[str]) -> str | None:
        """Returns the name of the first of these that exists."""
        outside = None
        for candidate in candidates:
            try:
                path = (self.path / candidate).resolve()
                if not path.is_relative_to(self.path):
                    outside = outside or candidate
                elif path.exists() and not path.is_dir():
                    return path.relative_to(self.path).as_posix()
            except (OSError, RuntimeError, ValueError):
                continue
        if outside:
            raise Unreadable(outside, "it is outside the paper's folder")
        return None

    def load(self, name: str) -> Problem | None:
        """Puts a file into `lines`. Returns the problem with its encoding, if it has one."""
        content = self._bytes_of(name).removeprefix(codecs.BOM_UTF8)
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content[:4]:
            raise Unreadable(name, "it is in UTF-16, or is not text; save it as UTF-8")
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        text = _CONTROL_CHARACTERS.sub(BAD_BYTE, content.decode(errors="replace"))
        self.lines[name] = text.removesuffix("\n").split("\n")
        try:
            content.decode()
        except UnicodeDecodeError as error:
            return Problem(
                f"the byte 0x{content[error.start]:02X} is not UTF-8; save the file as UTF-8",
                Place(name, content.count(b"\n", 0, error.start) + 1),
            )
        return None

    def _bytes_of(self, name: str) -> bytes:
        if len(self.lines) >= MOST_FILES:
            raise LimitExceeded(f"{name}: a paper is limited to {MOST_FILES:,} files")
        path = self.path / name
        try:
            if not path.is_file():
                reason = "it is not a regular file" if path.exists() else "there is no such file"
                raise Unreadable(name, reason)
            self.bytes_read += path.stat().st_size
            if self.bytes_read > MOST_BYTES:
                raise LimitExceeded(f"{name}: a paper's files are limited to {MOST_BYTES:,} bytes")
            return path.read_bytes()
        except OSError as error:
            raise Unreadable(name, error.strerror or str(error)) from error
