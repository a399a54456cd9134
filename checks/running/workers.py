"""Where work runs, and for how long."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from threadpoolctl import threadpool_limits

from margincheck.checks.running.cluster import Cluster
from margincheck.checks.running.jobs import Answer, Cause, Job, Stopped, WorkerDied, Workers
from margincheck.checks.running.processes import Processes

# Past its time limit, work has this long to end by itself. A command then ends within a second.
GRACE_SECONDS = 3.5
# So much of a command's start-up is not taken from the time that it was given to search.
_FREE_START_SECONDS = 1.5


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    from joblib import cpu_count  # it heeds a container's quota

    pool = Cluster(scheduler) if scheduler else Processes(jobs or cpu_count())
    with threadpool_limits(1), closing(pool):
        yield pool


@dataclass(frozen=True)
class Limit:
    """A limit of `seconds`, or None, on a whole command that began at `started`."""

    seconds: float | None
    started: float = field(default_factory=time.monotonic)

    def left(self, extra: float = GRACE_SECONDS) -> float | None:
        if self.seconds is None:
            return None
        return max(self.started + self.seconds + extra - time.monotonic(), 1e-3)

    def for_search(self) -> float | None:
        return self.seconds and min(self.seconds, self.left(_FREE_START_SECONDS) or 0)


def alone(
    job: Job[Answer], limit: Limit, on_news: Callable[[str], object] = lambda text: None
) -> Answer | Stopped[Answer]:
    """The job's answer, or `Stopped` if Ctrl-C or the limit came first."""
    answers: list[Answer | Stopped[Answer]] = [Stopped(Cause.INTERRUPTED)]
    with closing(Processes(1, on_news)) as pool:
        pool.each([job], lambda _, answer: answers.append(answer), limit.left())
    if isinstance(answers[-1], Stopped) and answers[-1].cause is Cause.DIED:
        raise WorkerDied(Cause.DIED.value)
    return answers[-1]
