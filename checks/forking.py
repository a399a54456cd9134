"""One call in a forked process, while its caller goes on with other work."""

import multiprocessing
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar

# A fork spares each worker seconds of imports, but is unsafe with macOS's system libraries.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
CAN_FORK = START_METHOD == "fork"
Answer = TypeVar("Answer")


class Beside(Generic[Answer]):
    """The call sees all that its caller had at the start, and only what it yields comes back."""

    def __init__(self, call: Callable[[], Iterable[Answer]]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, far_end = context.Pipe(duplex=False)
        self._process = context.Process(target=_answer, args=(call, far_end))
        self._process.start()
        far_end.close()
        self.is_done = False

    def answers(self, deadline: float = 0.0) -> Iterator[Answer]:
        """Yields those that are new. It waits until the deadline, and by default not at all."""
        while not self.is_done:
            seconds = max(deadline - time.monotonic(), 0)
            if not self._pipe.poll(None if seconds > threading.TIMEOUT_MAX else seconds):
                return
            try:
                kind, value = self._pipe.recv()
            except EOFError:
                kind, value = "crash", "it ended without an answer"
            if kind == "crash":
                raise RuntimeError(f"in a process of its own:\n{value}")
            self.is_done = kind == "end"
            if not self.is_done:
                yield value

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _answer(call: Callable[[], Iterable[object]], pipe: Connection) -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        for answer in call():
            pipe.send(("answer", answer))
        pipe.send(("end", None))
    except Exception:
        pipe.send(("crash", traceback.format_exc()))


def end_with_parent() -> None:
    """Waits until the parent process has ended, and then ends this one."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)
