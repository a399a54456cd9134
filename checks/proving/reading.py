"""What the methods read off a goal's conditions: their sides, gaps and bounds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Comparison,
    Index,
    Logic,
    Node,
    Number,
    Random,
    Range,
    Recurrence,
    Variable,
    applies,
    is_zero,
    number,
    parts_of_type,
)
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.growth.algebra import Algebra, leaves, replaced
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.proving.linear import linear_in
from margincheck.checks.proving.solving import simplified


def gap_of(condition: Node) -> Node | None:
    """The number that an inequality says is not negative."""
    if isinstance(condition, Logic) and condition.word == "not":
        inner = condition.operands[0]
        if not isinstance(inner, Comparison) or inner.sign not in ("<", "<=", ">", ">="):
            return None
        condition = Comparison(inner.right, inner.sign, inner.left)
    if not isinstance(condition, Comparison) or condition.sign not in ("<", "<=", ">", ">="):
        return None
    lower, upper = lower_and_upper(condition)
    return upper if is_zero(lower) else chained(upper, "-", lower)


def lower_and_upper(inequality: Comparison) -> tuple[Node, Node]:
    """Its sides, with the one that it says is the lesser first."""
    if inequality.sign in ("<", "<=", "<<"):
        return inequality.left, inequality.right
    return inequality.right, inequality.left


def stated(conditions: Iterable[Node]) -> Iterator[Comparison]:
    """The comparisons that the conditions state, whether or not under a further condition."""
    for each in conditions:
        if isinstance(each, Holds):
            yield from stated([each.condition])
        elif isinstance(each, Logic) and each.word == "implies":
            yield from stated(each.operands[1:])
        elif isinstance(each, Logic) and each.word in ("and", "iff", "not"):
            yield from stated(each.operands)
        elif isinstance(each, Comparison):
            yield each


def asserted(conditions: Iterable[Node]) -> Iterator[Node]:
    """The simplest conditions that these say are so, whether or not under a further condition."""
    for each in conditions:
        match each:
            case Holds(inner) | Logic("not", [Holds(Logic("not", [inner]))]):
                yield from asserted([inner])
            case Logic("not", [Logic("not", [inner])]) | Logic("implies", [_, inner]):
                yield from asserted([inner])
            case Logic("and", operands):
                yield from asserted(operands)
            case _:
                yield each


def with_part(formula: Node, old: Node, new: Node) -> Node:
    """The formula with another part in the place of one, wherever that stands."""
    done = {old: new}

    def visit(node: Node) -> Node:
        if node not in done:
            is_leaf = isinstance(node, Variable | Random | Index)
            done[node] = node if is_leaf else node.mapped(visit)
            if isinstance(node, Apply):
                done[node] = replace(cast(Apply, done[node]), shape=node.shape)
            elif isinstance(node, Recurrence):
                done[node] = node.term(visit(node.at))
        return done[node]

    return visit(formula)


def indicator(event: Node) -> Node:
    return Choice(number(1), event, number(0))


class Bounded(NamedTuple):
    """An inequality, read as a bound on one of its parts."""

    bound: Node
    is_upper: bool


def bound_on(part: Node, inequality: Node) -> Bounded | None:
    """What an inequality says of a part in which it is linear. Other factors count as positive."""
    if (gap := gap_of(inequality)) is None or part not in leaves(gap):
        return None
    blank = Index("[part]")
    constant, coefficients = linear_in(replaced(gap, part, blank), blank)
    if list(coefficients) != [blank]:
        return None
    slope = Algebra().term(coefficients[blank])
    bound = simplified(written("-a/b", a=constant, b=coefficients[blank]))
    return Bounded(bound, slope.monomials()[0][1] < 0)


def squared(formula: Node) -> Node:
    """The square of a product, factor by factor, so that a root goes."""
    if applies(formula, "*", "/"):
        return applied(formula.name, *map(squared, formula.operands))
    return formula.operands[0] if applies(formula, "sqrt") else applied("^", formula, 2)


def premises_of(goal: Goal) -> list[Node]:
    """What the premises assert, less what waits on a range or a case that none of them asserts."""
    known = set(asserted(goal.given))

    def is_unmet(guard: Node) -> bool:
        is_a_case = (
            isinstance(guard, Comparison) and guard.sign == "==" and isinstance(guard.right, Number)
        )
        return (isinstance(guard, Range) or is_a_case) and guard not in known

    def is_idle(premise: Node) -> bool:
        rules = (x for x in parts_of_type(Logic, premise) if x.word == "implies" and not x.unbound)
        return any(map(is_unmet, asserted(each.operands[0] for each in rules)))

    return list(asserted(each for each in goal.given if not is_idle(each)))
