"""Cases that the claim's domain draws, through Hypothesis or through a generator of its own."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from margincheck.checks.language.outcomes import Status
from margincheck.checks.language.sizes import limit_of_learning
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.tally import Tally
from margincheck.theory.errors import InvalidInput

_DRAWS_PER_CASE = 3  # that Hypothesis may use, since some miss the premises
_NONTRIVIAL = 1 / 4  # drawing goes on until this share of the cases is non-trivial, as `held` needs
_SELDOM = 1 / 3  # if a lower share of them meets the premises, all those draws would be too few
_SHRINK_CHECKS = 100  # after which our own shrinker takes over
_MOST_ENTRIES = 150  # that one of Hypothesis's draws can hold
_GENERATED = 4  # cases from a generator, for each that Hypothesis would have drawn


class Drawn:
    """Checks drawn cases. `share` is its part of the time that is left when its turn comes.

    Hypothesis cannot pause, so it asks after each case whether its turn `is_called_off`.
    If it `may_give_up`, it does so once its first draws have seldom met the premises.
    """

    def __init__(
        self,
        tally: Tally,
        budget: Budget,
        seed: int,
        share: float,
        is_called_off: Callable[[], bool],
        *,
        may_give_up: bool = False,
    ) -> None:
        self._is_called_off, self._may_give_up = is_called_off, may_give_up
        self.has_given_up = False
        self._draws = self._cases_before = 0
        self._tally, self._budget, self._seed, self._share = tally, budget, seed, share

    def propose(self, effort: float) -> Iterator[None]:
        budget, domain = self._budget, self._tally.domain
        fixed = ([int(x) for x in kind.axes if x.isdecimal()] for kind in domain.arrays.values())
        if domain.generator:
            cases = domain.generator(np.random.default_rng(self._seed), budget.max_size)
            for case in filter(None, islice(cases, _GENERATED * budget.cases)):
                self._tally.check(case, if_decidable=True)
                yield
        elif budget.cases and sum(map(math.prod, fixed)) <= _MOST_ENTRIES:
            seconds = (budget.deadline - time.monotonic()) * self._share
            self._draws, self._cases_before = 0, self._tally.cases
            _draw_cases(self._tally, budget.within(seconds), self._seed, self._is_over)

    def _is_over(self) -> bool:
        """It is asked before each draw is checked."""
        self._draws += 1
        met = self._tally.cases - self._cases_before
        if self._may_give_up and self._tally.simplest is None:
            self.has_given_up = self._draws > self._budget.cases and met < _SELDOM * self._draws
        return self.has_given_up or self._is_called_off()


class _Counterexample(Exception):
    pass


class _Stop(BaseException):
    """Leaves Hypothesis at once: it neither replays nor shrinks a BaseException."""


def _draw_cases(tally: Tally, budget: Budget, seed: int, is_called_off: Callable[[], bool]) -> None:
    """Check drawn cases until enough have met the premises, one fails, or the draws run out."""
    # Hypothesis is slow to import, and a proof or an early find ends the search before this.
    from hypothesis.errors import Unsatisfiable

    from margincheck.checks.search.drawing import for_each_draw

    wanted = tally.cases + budget.cases
    shrink_checks = 0
    crashes: list[Exception] = []
    past_a_limit = limit_of_learning(tally.claim)

    def check(drawn: object) -> None:
        nonlocal shrink_checks
        if tally.simplest is not None:
            shrink_checks += 1
        if budget.expired or shrink_checks > _SHRINK_CHECKS or is_called_off():
            raise _Stop
        try:
            case = tally.domain.read(drawn, tally.variables)
            if name := tally.domain.misfit(case):
                raise InvalidInput(f"the strategy of {tally.domain.name} drew an invalid {name}")
            if tally.domain.admits_all and past_a_limit(tally.domain.sizes(case)):
                return
            status = tally.check(case).status
        except Exception as error:
            # A crash is not a counterexample, so Hypothesis must not take it for one.
            crashes.append(error)
            raise _Stop from None
        if status is Status.FAILS:
            raise _Counterexample
        has_enough = tally.cases >= wanted and tally.nontrivial >= _NONTRIVIAL * budget.cases
        if has_enough and tally.simplest is None:
            raise _Stop

    with suppress(_Stop, _Counterexample, Unsatisfiable):
        for_each_draw(tally.domain.strategy, check, _DRAWS_PER_CASE * budget.cases, seed)
    if crashes:
        raise crashes[0]
