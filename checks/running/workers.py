"""Where work runs: in this process, on local cores, or on a Dask cluster."""

import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
from threadpoolctl import threadpool_limits

from margincheck.theory.errors import InvalidInput

_CONNECT_SECONDS = 10


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Sets joblib's backend. Each worker has one BLAS thread, so results do not depend on them."""
    if jobs is not None and jobs < 1:
        raise InvalidInput(f"--jobs is {jobs}; it must be at least 1")
    with threadpool_limits(1), _cluster(scheduler) if scheduler else _local(jobs):
        yield


@contextmanager
def _local(jobs: int | None) -> Iterator[None]:
    # Ctrl-C reaches every process of the terminal, and only the parent is to act on it.
    backend = joblib.parallel_config(
        "loky",
        n_jobs=jobs or joblib.cpu_count(),
        inner_max_num_threads=1,
        initializer=_ignore_interrupts,
    )
    with backend, warnings.catch_warnings():
        # Between tasks joblib replaces a worker that has grown by 300 MB, which loses no work.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        yield


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput(
            "--scheduler needs Dask; install margincheck with its extra: pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InvalidInput(f"the Dask scheduler at {address} has no workers") from None
        with joblib.parallel_config("dask", n_jobs=-1):
            yield
