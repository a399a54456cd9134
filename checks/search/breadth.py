"""Breadth: Hypothesis draws cases from the claim's domain, and shrinks a failure."""

from contextlib import suppress
from typing import Any

from hypothesis import errors

from margincheck.checks.language.outcomes import Status
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.drawing import for_each_draw
from margincheck.checks.search.tally import Tally
from margincheck.theory.errors import InvalidInput

_DRAWS_PER_CASE = 3
_SHRINK_CHECKS = 100


class _Counterexample(Exception):
    pass


class _Stop(BaseException):
    """Leaves Hypothesis at once: it neither replays nor shrinks a BaseException."""


def draw_cases(tally: Tally, budget: Budget, seed: int) -> None:
    """Check drawn cases until enough have met the premises, one fails, or the draws run out."""
    wanted = tally.cases + budget.cases
    shrink_checks = 0
    crashes: list[Exception] = []

    def check(drawn: Any) -> None:
        nonlocal shrink_checks
        shrink_checks += tally.simplest is not None
        if budget.expired or shrink_checks > _SHRINK_CHECKS:
            raise _Stop
        try:
            case = tally.domain.read(drawn, tally.variables)
            if name := tally.domain.misfit(case):
                raise InvalidInput(f"the strategy of {tally.domain.name} drew an invalid {name}")
            status = tally.check(case).status
        except Exception as error:
            # A crash is not a counterexample, so Hypothesis must not take it for one.
            crashes.append(error)
            raise _Stop from None
        if status is Status.FAILS:
            raise _Counterexample
        if tally.cases >= wanted and tally.simplest is None:
            raise _Stop

    with suppress(_Stop, _Counterexample, errors.Unsatisfiable):
        for_each_draw(tally.domain.strategy, check, _DRAWS_PER_CASE * budget.cases, seed)
    if crashes:
        raise crashes[0]
