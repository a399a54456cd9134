"""Workers on this machine. The parent can stop any one of them, whatever it is doing.

The pools of joblib and of the standard library can neither end one task nor lose one process.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle

from margincheck.checks.forking import START_METHOD, end_with_parent
from margincheck.checks.running.jobs import (
    Answer,
    Cause,
    Job,
    News,
    OnDone,
    Stopped,
    Waiting,
    Workers,
)
from margincheck.checks.running.stopping import SIGNALS, was_interrupted
from margincheck.theory.errors import MargincheckError

_POLL_SECONDS = 0.1
OBJECTS_BETWEEN_COLLECTIONS = 20_000


class _Worker:
    def __init__(self) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,))
        self.position: int | None = None
        self.started, self.draft = 0.0, None
        self._far_end = far_end

    def begin(self, position: int, job: Job[object]) -> None:
        if self.process.pid is None:
            self.process.start()
            self._far_end.close()
        self.position, self.started, self.draft = position, time.monotonic(), None
        with suppress(OSError):  # its death is seen when the pipe is read
            self.pipe.send_bytes(cloudpickle.dumps(job))

    def kill(self) -> None:
        if self.process.pid is not None:
            self.process.kill()
            self.process.join()
        self.pipe.close()


class Processes(Workers):
    """Workers that start when they are first needed. If one dies, its job gets one more try."""

    def __init__(self, count: int, on_news: Callable[[str], object] = lambda text: None) -> None:
        self.count, self._on_news = count, on_news
        self._workers: list[_Worker] = []
        # One thread may close the pool while another is about to start a worker.
        self._lock, self._is_closed = threading.RLock(), False

    def each(
        self, jobs: Sequence[Job[Answer]], on_done: OnDone[Answer], seconds: float | None = None
    ) -> None:
        self.each_when_ready([Waiting(partial(_itself, job)) for job in jobs], on_done, seconds)

    def each_when_ready(
        self, jobs: Sequence[Waiting[Answer]], on_done: OnDone[Answer], seconds: float | None = None
    ) -> None:
        """A worker that is free takes the first job that is ready."""
        waiting, retried, done = deque(range(len(jobs))), set[int](), set[int]()
        try:
            with suppress(KeyboardInterrupt):
                while (waiting or self._busy()) and not was_interrupted():
                    ready = (x for x in waiting if done.issuperset(jobs[x].needs))
                    for position in list(islice(ready, self.count - len(self._busy()))):
                        waiting.remove(position)
                        self._begin(position, jobs[position].job())
                    wait([worker.pipe for worker in self._busy()], _POLL_SECONDS)
                    for position, answer in self._finished(seconds):
                        died = isinstance(answer, Stopped) and answer.cause is Cause.DIED
                        if died and position not in retried:
                            retried.add(position)
                            waiting.appendleft(position)
                        else:
                            on_done(position, answer)
                            done.add(position)
            for worker in self._busy():
                on_done(worker.position or 0, Stopped(Cause.INTERRUPTED, worker.draft))
        finally:
            for worker in self._busy():
                self._retire(worker)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in list(self._workers):
                self._retire(worker)

    def _begin(self, position: int, job: Job[object]) -> None:
        with self._lock:
            if self._is_closed:
                raise KeyboardInterrupt
            self._idle().begin(position, job)

    def _busy(self) -> list[_Worker]:
        return [worker for worker in self._workers if worker.position is not None]

    def _idle(self) -> _Worker:
        if len(self._busy()) == len(self._workers):
            self._workers.append(_Worker())
        return next(worker for worker in self._workers if worker.position is None)

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            if worker in self._workers:
                worker.kill()
                self._workers.remove(worker)

    def _finished(self, seconds: float | None) -> Iterator[tuple[int, Any]]:
        """Yields each job that has ended, with its unpickled answer or with `Stopped`."""
        for worker in self._busy():
            assert worker.position is not None
            position, cause = worker.position, None
            is_alive = worker.process.is_alive()
            try:
                while worker.position is not None and worker.pipe.poll():
                    kind, value = pickle.loads(worker.pipe.recv_bytes())
                    if kind == "error":
                        raise value
                    if isinstance(value, News):
                        self._on_news(value.text)
                    elif kind == "draft":
                        worker.draft = value
                    else:
                        worker.position = None
                        yield position, value
            except (EOFError, OSError):
                is_alive = False
            if not is_alive:
                cause = Cause.DIED
            elif seconds is not None and time.monotonic() > worker.started + seconds:
                cause = Cause.OVERRAN
            if cause and worker.position is not None:
                self._retire(worker)
                yield position, Stopped(cause, worker.draft)


def _itself(job: Job[Answer]) -> Job[Answer]:
    return job


def _serve(pipe: Connection) -> None:
    # The libraries' objects last as long as the worker. Looking through them for garbage again and
    # again would take a tenth of its time.
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # A signal reaches every process of a terminal or a CI job, and only the parent acts on it.
    for number in SIGNALS:
        signal.signal(number, lambda *_: None)
    threading.Thread(target=end_with_parent, daemon=True).start()
    # Standard output is the parent's alone, so that what a claim prints cannot spoil its JSON.
    os.dup2(2, 1)
    sys.stdout = sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115

    def send(kind: str, value: object) -> None:
        pipe.send_bytes(cloudpickle.dumps((kind, value)))

    with suppress(EOFError, OSError):
        while job := pipe.recv_bytes():
            try:
                send("answer", pickle.loads(job)(lambda draft: send("draft", draft)))
            except MargincheckError as error:
                send("error", error)
            except (Exception, SystemExit):
                send("error", RuntimeError(f"in a worker:\n{traceback.format_exc()}"))
