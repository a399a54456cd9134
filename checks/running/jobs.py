"""Work that runs elsewhere, and what comes back if it cannot finish."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Generic, TypeAlias, TypeVar

from margincheck.checks.running.stopping import was_interrupted
from margincheck.theory.errors import MargincheckError

Answer = TypeVar("Answer")
# A job is given a function that keeps a draft of its answer, in case it is stopped.
Keep: TypeAlias = Callable[[object], object]
Job: TypeAlias = Callable[[Keep], Answer]


@dataclass(frozen=True)
class News:
    """A line on how a job is going. A job that runs `alone` may give it to `keep`."""

    text: str


class Cause(Enum):
    INTERRUPTED = "interrupted before it finished"
    OVERRAN = "it was still running after the time limit, and was stopped"
    DIED = "the process that ran it ended without an answer"


@dataclass(frozen=True)
class Stopped(Generic[Answer]):
    """Stands in for the answer of a job that was stopped. `draft` is the last that it kept."""

    cause: Cause
    draft: Answer | None = None


OnDone: TypeAlias = Callable[[int, Answer | Stopped[Answer]], object]


@dataclass(frozen=True)
class Waiting(Generic[Answer]):
    """A job that is made once those at the positions that it `needs` are done."""

    job: Callable[[], Job[Answer]]
    needs: Collection[int] = ()


class WorkerDied(MargincheckError):
    """Work was lost twice, and nothing can stand in for its answer."""


class Workers:
    """Runs jobs elsewhere, `count` at a time."""

    count: int

    def each(
        self, jobs: Sequence[Job[Answer]], on_done: OnDone[Answer], seconds: float | None = None
    ) -> None:
        """Calls `on_done` with each job's position and its answer, or `Stopped`.

        A job is stopped after `seconds`, and all are after Ctrl-C. An exception is raised here.
        """
        raise NotImplementedError

    def each_when_ready(
        self, jobs: Sequence[Waiting[Answer]], on_done: OnDone[Answer], seconds: float | None = None
    ) -> None:
        """As `each`. By default they run in waves, and a wave waits for all of the one before."""
        done: set[int] = set()

        def finish(wave: Sequence[int], place: int, answer: Answer | Stopped[Answer]) -> None:
            done.add(wave[place])
            on_done(wave[place], answer)

        left = list(range(len(jobs)))
        while not was_interrupted() and (wave := [x for x in left if done >= set(jobs[x].needs)]):
            left = [x for x in left if x not in wave]
            self.each([jobs[x].job() for x in wave], partial(finish, wave), seconds)

    def map(self, calls: Sequence[Callable[[], Answer]]) -> list[Answer]:
        answers: dict[int, Answer] = {}

        def on_done(position: int, answer: Answer | Stopped[Answer]) -> None:
            if not isinstance(answer, Stopped):
                answers[position] = answer
            elif answer.cause is Cause.DIED:
                raise WorkerDied(answer.cause.value)

        self.each([partial(_without_drafts, call) for call in calls], on_done)
        if len(answers) < len(calls):
            raise KeyboardInterrupt
        return [answers[position] for position in range(len(calls))]


def _without_drafts(call: Callable[[], Answer], keep: Keep) -> Answer:
    return call()
