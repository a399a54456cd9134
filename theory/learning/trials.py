"""Seeded trials, with the same results for any number of workers."""

import math
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from margincheck.theory.errors import Undecided
from margincheck.theory.threads import one_blas_thread

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")
_BATCHES_PER_WORKER = 16


class Pool(Protocol):
    """Runs `count` calls at a time, and gives their answers in order."""

    count: int

    def map(self, calls: Sequence[Callable[[], Any]]) -> list[Any]: ...


@dataclass(frozen=True)
class Trials:
    """A tree of random streams. A trial's stream depends on its place, never on who runs it."""

    seed: int
    path: tuple[int, ...] = ()
    deadline: float = math.inf  # by the wall clock, which other machines share
    pool: Pool | None = None

    def named(self, *names: object) -> "Trials":
        return replace(self, path=(*self.path, zlib.crc32(repr(names).encode())))

    def require_time(self) -> None:
        """Raises `Undecided` once the deadline has passed."""
        if time.time() > self.deadline:
            raise Undecided("the time ran out")

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=self.path))

    def repeat(self, trial: Callable[[np.random.Generator], Any], count: int) -> np.ndarray:
        """The outcomes of `count` independent trials."""
        return np.array(self.each(partial(_with_generator, trial), range(count)))

    def each(
        self, study: Callable[[_Item, "Trials"], _Value], items: Iterable[_Item]
    ) -> list[_Value]:
        """`study` of each item, with streams of its own."""
        numbered = list(enumerate(items))
        count = min(len(numbered), self.pool.count * _BATCHES_PER_WORKER) if self.pool else 1
        if self.pool is None or self.pool.count == 1 or count < 2:
            return _batch(self, study, numbered)
        alone = replace(self, pool=None)
        calls = [partial(_batch, alone, study, numbered[i::count]) for i in range(count)]
        batches = self.pool.map(calls)
        return [batches[index % count][index // count] for index in range(len(numbered))]


def _with_generator(trial: Callable[[np.random.Generator], Any], _: int, trials: Trials) -> Any:
    return trial(trials.rng())


def _batch(
    trials: Trials, study: Callable[[_Item, Trials], _Value], numbered: list[tuple[int, _Item]]
) -> list[_Value]:
    outcomes = []
    with one_blas_thread():
        for index, item in numbered:
            trials.require_time()
            outcomes.append(study(item, replace(trials, path=(*trials.path, index))))
    return outcomes
