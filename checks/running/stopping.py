"""The ways in which a process is stopped from outside or within. It imports nothing heavy."""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from margincheck.theory.errors import Undecided

SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
# A terminal and a supervisor may both signal at once. A later signal means "now".
_ECHO_SECONDS = 2.0
_RETRY_SECONDS = 0.05
_received: list[float] = []


class _Signalled(KeyboardInterrupt):
    """An interruption. A plain one that passes through `exec` would end Python by the signal."""


class _Overdue(BaseException):
    """The time is up. It is no Exception, so the code that it stops cannot swallow it."""


def was_interrupted() -> bool:
    return bool(_received)


@contextmanager
def interruptible(status: int, *, until_exit: bool) -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C, and none is lost. A repeated one exits with `status`."""
    is_armed, old_hook = True, sys.unraisablehook

    def interrupt(*_: object) -> None:
        nonlocal is_armed
        _received.append(time.monotonic())
        if is_armed:
            is_armed = False
            raise _Signalled
        if _received[-1] - _received[0] > _ECHO_SECONDS:
            os._exit(status)

    def interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
        """Repeats an interruption that Python dropped, as it does in a finaliser or a callback."""
        nonlocal is_armed
        if lost.exc_type is not _Signalled:
            return old_hook(lost)
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
        is_armed = True
        return None

    is_main = threading.current_thread() is threading.main_thread()
    # `nohup` and a shell's background jobs ignore a signal on purpose.
    heeded = [s for s in SIGNALS if is_main and signal.getsignal(s) is not signal.SIG_IGN]
    old_handlers = {number: signal.signal(number, interrupt) for number in heeded}
    sys.unraisablehook = interrupt_again
    try:
        yield
    finally:
        is_armed, sys.unraisablehook = False, old_hook
        for number, handler in old_handlers.items():
            signal.signal(number, signal.SIG_IGN if until_exit else handler)
        _received.clear()


@contextmanager
def time_limit(seconds: float | None, doing: str) -> Iterator[None]:
    """Limits work that cannot go to a worker. Windows has no alarm, and so no limit."""
    is_main = threading.current_thread() is threading.main_thread()
    if seconds is None or not hasattr(signal, "SIGALRM") or not is_main:
        yield
        return

    def expire(*_: object) -> NoReturn:
        raise _Overdue

    old_handler = signal.signal(signal.SIGALRM, expire)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(max(seconds, _RETRY_SECONDS), 1e8), 1)
        yield
    except _Overdue:
        raise Undecided(f"the time ran out while {doing}") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, old_handler)


@contextmanager
def no_sudden_exit() -> Iterator[None]:
    """Turns `os._exit` into an error in users' code, where a status of 0 would be a pass."""
    process, real_exit = os.getpid(), os._exit

    def refuse(status: int) -> NoReturn:
        if os.getpid() != process or was_interrupted():
            real_exit(status)
        raise RuntimeError(f"it called os._exit({status})")

    os._exit = refuse
    try:
        yield
    finally:
        os._exit = real_exit
