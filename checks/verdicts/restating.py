"""Whether a statement only says again what one use of a textbook's fact says."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Any

from margincheck.checks.kernel.encoding.conditions import Condition, Junction, every, negation
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.rules.written_steps import applied_step
from margincheck.checks.kernel.solvers import Solvers
from margincheck.theory.errors import InvalidInput

_MOST_WAYS = 32


def restates(
    goal: Goal, step: Mapping[str, Any], library: Mapping[str, Fact], deadline: float
) -> bool:
    """Whether the goal's conclusion fails wherever some part of the step's fact does.

    So `sin(x) <= 1` is a part of the fact that a sine lies from −1 to 1, and `sin(x) <= 2` only
    follows from it.
    """
    with suppress(NoMethod, InvalidInput):
        instance = applied_step(goal, step, library).goal.given[-1]
        problem, solvers = Problem(goal, (), is_open=True), Solvers(deadline)

        def answer(*conditions: Condition) -> str:
            text = problem.text(every(problem.premises.holds, *conditions), (), relaxed=True)
            return solvers.z3(text, True, ways=2).answer

        return any(
            answer(way) == "sat" and answer(way, problem.conclusion.holds) == "unsat"
            for way in islice(_ways(negation(problem.encoding.truth(instance).holds)), _MOST_WAYS)
        )
    return False


def _ways(condition: Condition) -> Iterator[Condition]:
    """Yields the ways to meet a condition: one for each choice of a part of each `or` in it."""
    if not isinstance(condition, Junction):
        yield condition
    elif condition.word == "or":
        yield from (way for part in condition.parts for way in _ways(part))
    else:
        choices = (islice(_ways(part), _MOST_WAYS) for part in condition.parts)
        yield from (every(*chosen) for chosen in product(*choices))
