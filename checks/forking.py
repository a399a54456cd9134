"""One call in a forked process, while its caller goes on with other work."""

import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar

# A fork spares each worker seconds of imports, but is unsafe with macOS's system libraries.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
CAN_FORK = START_METHOD == "fork"
Answer = TypeVar("Answer")


class Beside(Generic[Answer]):
    """The call sees all that its caller had at the start, and only its answer comes back."""

    def __init__(self, call: Callable[[], Answer]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, far_end = context.Pipe(duplex=False)
        self._process = context.Process(target=_answer, args=(call, far_end))
        self._process.start()
        far_end.close()

    def is_done(self, deadline: float = 0.0) -> bool:
        """Waits for the answer until the deadline, and so by default not at all."""
        seconds = max(deadline - time.monotonic(), 0)
        return self._pipe.poll(None if seconds > threading.TIMEOUT_MAX else seconds)

    def answer(self) -> Answer:
        try:
            found, crash = self._pipe.recv()
        except EOFError:
            found, crash = None, "it ended without an answer"
        if crash:
            raise RuntimeError(f"in a process of its own:\n{crash}")
        return found

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _answer(call: Callable[[], object], pipe: Connection) -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        pipe.send((call(), ""))
    except Exception:
        pipe.send((None, traceback.format_exc()))


def end_with_parent() -> None:
    """Waits until the parent process has ended, and then ends this one."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
