"""Asking a solver. Its limit counts work, and the clock only ends a step that overruns it."""

import json
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from margincheck.theory.threads import cached_per_thread

# No query within its limit of work takes a tenth of this on an ordinary machine.
_OVERRUN_SECONDS = 15.0


@dataclass(frozen=True)
class Reply:
    """`answer` is sat, unsat, unknown, or stopped if the clock or a crash ended the solver."""

    answer: str
    version: str = ""
    broken: Sequence[int] = field(default=())
    values: Sequence[str] = field(default=())
    error: str = ""


class _Process:
    def __init__(self, owner: int) -> None:
        """`owner` keeps a forked worker from sharing its parent's."""
        self._running: subprocess.Popen[str] | None = None

    def exchange(self, request: str, seconds: float) -> str:
        if self._running is None or self._running.poll() is not None:
            script = Path(__file__).with_name("solver_process.py")
            pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
            self._running = subprocess.Popen(
                [sys.executable, "-P", script], -1, None, pipe, pipe, quiet, text=True
            )
            self._end = weakref.finalize(self, _end, self._running, os.getpid())
        running, line = self._running, ""
        timer = threading.Timer(seconds, running.kill)
        try:
            timer.start()
            with suppress(OSError):
                print(request, file=running.stdin, flush=True)
                line = running.stdout.readline()  # type: ignore[union-attr]
        finally:
            timer.cancel()
            if not line.endswith("\n"):
                self._end()
        return line if line.endswith("\n") else ""


def _end(process: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), process:
            process.kill()


_process = cached_per_thread(_Process)


def ask(
    solver: str,
    way: str,
    text: str,
    work: int,
    deadline: float,
    others: Sequence[str] = (),
    names: Sequence[str] = (),
) -> Reply:
    seconds = min(_OVERRUN_SECONDS, deadline - time.monotonic())
    if seconds <= 0:
        return Reply("stopped")
    request = {"solver": solver, "way": way, "text": text, "work": work, "seconds": seconds}
    request |= {"others": others, "names": names}
    line = _process(os.getpid()).exchange(json.dumps(request), seconds)
    reply = Reply(**json.loads(line)) if line else Reply("stopped")
    if reply.error:
        raise RuntimeError(f"{solver} failed: {reply.error}")
    return reply
