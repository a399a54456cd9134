"""Seeded trials on joblib's current backend, with the same results for any number of workers."""

import math
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from margincheck.theory.errors import Undecided

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")
_BATCHES_PER_WORKER = 16


@dataclass(frozen=True)
class Trials:
    """A tree of random streams. A trial's stream depends on its place, never on who runs it."""

    seed: int
    path: tuple[int, ...] = ()
    deadline: float = math.inf  # by the wall clock, which other machines share
    parallel: bool = True

    def named(self, *names: object) -> "Trials":
        return replace(self, path=(*self.path, zlib.crc32(repr(names).encode())))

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
        workers = joblib.effective_n_jobs(None) if self.parallel else 1
        count = min(len(numbered), workers * _BATCHES_PER_WORKER)
        if workers == 1 or count < 2:
            return _batch(self, study, numbered)
        alone = replace(self, parallel=False)
        jobs = (joblib.delayed(_batch)(alone, study, numbered[i::count]) for i in range(count))
        batches = joblib.Parallel(batch_size=1)(jobs)
        return [batches[index % count][index // count] for index in range(len(numbered))]


def _with_generator(trial: Callable[[np.random.Generator], Any], _: int, trials: Trials) -> Any:
    return trial(trials.rng())


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)

    return ThreadpoolController()


def _batch(
    trials: Trials, study: Callable[[_Item, Trials], _Value], numbered: list[tuple[int, _Item]]
) -> list[_Value]:
    outcomes = []
    # A sum's rounding depends on how many threads share it.
    with _thread_pools().limit(limits=1):
        for index, item in numbered:
            if time.time() > trials.deadline:
                raise Undecided("the time ran out")
            outcomes.append(study(item, replace(trials, path=(*trials.path, index))))
    return outcomes
