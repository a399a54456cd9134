"""Changes to a move or a plan, on its way to the checker."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Chance,
    Index,
    Node,
    Random,
    Variable,
    variables_in,
)
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.rules.rules import RULES, Applied
from margincheck.checks.proving.methods.method import Argument, Move, Plan
from margincheck.theory.errors import InvalidInput


def with_value(plan: Plan, index: Index | Random, value: Node) -> list[Move]:
    """The plan with a value in the place of an index or a draw."""

    def changed(argument: Argument) -> Argument:
        if isinstance(argument, tuple):
            return tuple((name, plain(bound_to(x, {index: value}))) for name, x in argument)
        return plain(bound_to(argument, {index: value})) if isinstance(argument, Node) else argument

    return [
        Move(rule, tuple((k, changed(x)) for k, x in own), tuple(with_value(inner, index, value)))
        for rule, own, inner in plan
    ]


def plan_for(side: Goal, step: Move) -> Plan:
    """The goal of a step on a mean has a variable for each draw, and so has its plan."""
    plan, term = step.plan, dict(step.arguments).get("term")
    draws = Chance("E", term).randoms if plan and isinstance(term, Node) else []
    for draw, name in zip(reversed(draws), reversed(side.introduced), strict=False):
        plan = tuple(with_value(plan, draw, Variable(name, draw.shape)))
    return plan


def variables_of(chosen: Move) -> set[str]:
    """A plan is given to each goal of its step, and may read a variable that only one has."""
    values = (x for _, x in chosen.arguments)
    pairs = (x for each in values for x in (each if isinstance(each, tuple) else [("", each)]))
    return variables_in(*(x for _, x in pairs if isinstance(x, Node)))


def as_text(chosen: Move) -> dict[str, object]:
    def one(value: Argument) -> object:
        if isinstance(value, tuple):
            return {name: one(each) for name, each in value}
        if isinstance(value, Node):
            return value.name if isinstance(value, Index) else text(value)
        return value

    return {name: one(value) for name, value in chosen.arguments}


def applied(hint: Move, goal: Goal, library: Mapping[str, Fact]) -> Applied:
    """What the checker will make of a move, once it has been written out and read again."""
    arguments: dict[str, Any] = dict(hint.arguments)
    if hint.rule == "fact":
        if arguments["lemma"] not in library:
            raise InvalidInput("this proof may not use that fact")
        arguments = {"lemma": library[arguments["lemma"]], "values": dict(arguments["values"])}
    return RULES[hint.rule](goal, **arguments)


def after_all(plan: Plan, goal: Goal, library: Mapping[str, Fact]) -> Goal:
    """The goal with all that a plan would add, so that a method can see its terms too."""
    for each in plan:
        with suppress(InvalidInput):
            goal = applied(each, goal, library).goal
    return goal
