"""Standard output and error whose failure costs no work: the command goes on without them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from margincheck.theory.errors import InvalidInput


class _Forgiving:
    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.failure: OSError | None = None
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def _attempt(self, method: str, *arguments: str) -> None:
        try:
            if self._stream is not None:
                getattr(self._stream, method)(*arguments)
        except OSError as error:
            self.failure = error
            # Python would fail again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def forgiving() -> Iterator[None]:
    """A reader may leave, as `head` does. Output that is lost otherwise is an error at the end."""
    output: Any = _Forgiving(sys.stdout)
    errors: Any = _Forgiving(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            yield
        finally:
            output.flush()
    if output.failure and not isinstance(output.failure, BrokenPipeError):
        raise InvalidInput(f"cannot write to standard output: {output.failure.strerror}")
