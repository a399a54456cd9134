"""Changes to a move or a plan, on its way to the checker."""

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
from margincheck.checks.kernel.plain import plain
from margincheck.checks.proving.methods.method import Argument, Move, Plan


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
