"""The rules for a range over a kind: it is used at one value, or shown at any.

Such a range leaves out the values at which its body or a filter has no value.
"""

from typing import cast

from margincheck.checks import kinds
from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import are_equal, compared
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Index, Logic, Node, OverKind, Variable, shape_of
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import Holds, has_value, never_fails, opposite
from margincheck.checks.kernel.rules.lemmas import membership
from margincheck.checks.kernel.rules.rules import Applied, rule, whenever
from margincheck.theory.errors import InvalidInput


@rule
def at_value(goal: Goal, extreme: Node, at: Node) -> Applied:
    """What an `all`, an `any`, a sup or an inf has to do with its body at one value."""
    node = _over_a_kind(extreme)
    if not are_equal(shape_of(at), node.index.shape):
        raise InvalidInput("a value must have the shape of the name that it is put in for")
    body, *filters = (bound_to(each, {node.index: at}) for each in (node.body, *node.filters))
    conditions = [*membership(at, cast(kinds.Variable, node.kind), goal), *filters]
    conditions.append(has_value(body))
    if node.is_condition:
        whole, part = (x if node.word == "all" else opposite(x) for x in (node, body))
        known: Node = Logic("implies", (whole, part))
    else:
        known = compared(node, ">=" if node.word == "sup" else "<=", body)
    return Applied(goal.assuming(whenever(conditions, Holds(known))))


@rule
def every_value(goal: Goal, index: Index, extreme: Node, bound: Node | None = None) -> Applied:
    """An `all` holds if its body does at any value. So an `any` fails, or a sup keeps a bound."""
    node = _over_a_kind(extreme)
    if node.is_condition != (bound is None):
        raise InvalidInput("a sup or an inf takes a bound, and an `all` or an `any` does not")

    def said(part: Node) -> Node:
        if bound is None:
            return part if node.word == "all" else opposite(part)
        return compared(part, "<=" if node.word == "sup" else ">=", bound)

    point = Variable(index.name, node.index.shape)
    parts = node.body, *node.members, *node.filters
    body, *conditions = (bound_to(each, {node.index: point}) for each in parts)
    side = goal.with_variable(point, cast(kinds.Variable, node.kind)).assuming(*conditions)
    return Applied(goal.assuming(never_fails(said(node))), [side.asking(said(body))])


@rule
def any_positive(
    goal: Goal, index: Index, statement: Node, at: Node, also: Node | None = None
) -> Applied:
    """What is proved of any positive number is so of this one, or of these two."""
    values = [at] if also is None else [at, also]
    if any(shape_of(each) or each.unbound for each in values):
        raise InvalidInput("a positive number is neither an array nor random")
    side = goal.with_variable(point := Variable(index.name), kinds.Real())
    known = (
        whenever([written("0 < x < oo", x=each)], never_fails(bound_to(statement, {index: each})))
        for each in values
    )
    return Applied(goal.assuming(*known), [side.asking(bound_to(statement, {index: point}))])


def _over_a_kind(node: Node) -> OverKind:
    if not isinstance(node, OverKind):
        raise InvalidInput("this step is for a range over a kind")
    return node
