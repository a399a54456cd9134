"""Guesses the best constant of a claim on a class of functions, by one semidefinite program."""

from collections.abc import Callable, Container
from contextlib import suppress
from fractions import Fraction

from margincheck.checks.formula.tree import Comparison
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.proving.methods.classes import Classes
from margincheck.checks.proving.methods.combination import Edge
from margincheck.theory.errors import InvalidInput

_NEGLIGIBLE = 1e-6  # a solver cannot tell such a value from 0


def best_constant(goal_at: Callable[[Fraction], Goal], library: Container[str]) -> Edge | None:
    """`goal_at` gives the goal at a value of the constant, which is a factor or a divisor."""
    with suppress(NoMethod, InvalidInput):
        goal = goal_at(Fraction(1))
        for power in (1, -1):
            others = [goal_at(Fraction(each) ** power) for each in (2, 3)]
            conclusions = [x.then for x in (goal, *others) if isinstance(x.then, Comparison)]
            if len(conclusions) < 3 or any(each.given != goal.given for each in others):
                return None
            found = Classes(goal, (), library=library).combination().edge(conclusions)
            if found and abs(found.value) > _NEGLIGIBLE:
                return Edge(found.value**power, found.side * power)
    return None
