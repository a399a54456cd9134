"""State that a whole process shares, made safe for callers in several threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Made = TypeVar("_Made")


def shared(
    context: Callable[[], AbstractContextManager[Any]],
) -> Callable[[], AbstractContextManager[None]]:
    """A context that the first thread to come enters, and the last to go leaves."""
    lock, entered, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def use() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                entered.enter_context(context())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    entered.close()

    return use


def cached_per_thread(make: Callable[..., _Made]) -> Callable[..., _Made]:
    """For objects that change as they are used, such as a cvxpy problem with parameters."""
    own = threading.local()
    return lambda *key: vars(own).setdefault("made", cache(make))(*key)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)

    return ThreadpoolController()


# A sum's rounding depends on how many threads share it.
one_blas_thread = shared(lambda: _thread_pools().limit(limits=1))
