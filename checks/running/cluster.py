"""Workers of a Dask cluster. Dask itself runs again the work of one that is lost."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from margincheck.checks.running.jobs import Answer, Cause, Job, OnDone, Stopped, Workers
from margincheck.theory.errors import InvalidInput

_CONNECT_SECONDS = 10


class Cluster(Workers):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InvalidInput(
                "--scheduler needs Dask; install margincheck with its extra: pip install '.[dask]'"
            ) from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InvalidInput(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            self.close()
            raise InvalidInput(f"the Dask scheduler at {address} has no workers") from None
        self.count = sum(self._client.nthreads().values())

    def each(
        self, jobs: Sequence[Job[Answer]], on_done: OnDone[Answer], seconds: float | None = None
    ) -> None:
        from distributed import KilledWorker, as_completed

        futures = [self._client.submit(_limited, job, seconds, pure=False) for job in jobs]
        with suppress(KeyboardInterrupt):
            for future in as_completed(futures):
                try:
                    answer = future.result()
                except KilledWorker:
                    answer = Stopped(Cause.DIED)
                on_done(futures.index(future), answer)

    def close(self) -> None:
        self._client.close()


def _limited(job: Job[Answer], seconds: float | None) -> object:
    """Runs a job with a time limit. A thread cannot be killed, so one that overruns is left."""
    answer: Future[Answer] = Future()
    drafts: list[object] = [None]

    def run() -> None:
        try:
            answer.set_result(job(lambda draft: drafts.__setitem__(0, draft)))
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return answer.result(seconds and min(seconds, threading.TIMEOUT_MAX))
    except TimeoutError:
        return Stopped(Cause.OVERRAN, drafts[0])
