"""The rules that put one formula in the place of another with the same value."""

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, are_equal, compared
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Index,
    Logic,
    Node,
    Recurrence,
    is_zero,
    shape_of,
)
from margincheck.checks.kernel.encoding.abstraction import by_its_rule
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import Holds, has_value, never_fails
from margincheck.checks.kernel.rules.rules import Applied, rule, whenever
from margincheck.theory.errors import InvalidInput


@rule
def equal(
    goal: Goal, index: Index, left: Node, right: Node, inside: Node, proving: bool = False
) -> Applied:
    """A formula has one value, whichever side of an equation is put in for its index.

    With `proving`, the equation is a goal of its own. Otherwise it is a condition.
    """
    if left.unbound or right.unbound or not are_equal(shape_of(left), shape_of(right)):
        raise InvalidInput("an equation needs two sides of one shape, and neither may be random")
    first, second = (bound_to(inside, {index: each}) for each in (left, right))
    equation = compared(left, "==", right)
    if not proving:
        return Applied(goal.assuming(are_the_same(first, second, equation)))
    known = are_the_same(first, second, has_value(left), has_value(right))
    return Applied(goal.assuming(known), [goal.asking(equation)])


@rule
def multiplied(
    goal: Goal, statement: Node, before: Node | None = None, after: Node | None = None
) -> Applied:
    """An equation holds if it does when multiplied through by an invertible matrix."""
    factor = before or after
    if not (isinstance(statement, Comparison) and statement.sign == "==") or factor is None:
        raise InvalidInput("only an equation is multiplied through")
    text = "M @ A" if before else "A @ M"
    left, right = (x if is_zero(x) else written(text, M=factor, A=x) for x in statement.sides)
    known = whenever([has_value(applied("inv", factor))], never_fails(statement))
    return Applied(goal.assuming(known), [goal.asking(compared(left, "==", right))])


@rule
def next_term(goal: Goal, term: Node) -> Applied:
    """Past its first terms, a sequence follows its rule."""
    if not isinstance(term, Recurrence):
        raise InvalidInput("only a term of a sequence follows a rule")
    is_late = written("t >= s", t=term.at, s=term.start + len(term.firsts))
    follows = Holds(compared(term, "==", by_its_rule(term)))
    return Applied(goal.assuming(whenever([is_late, has_value(term)], follows)))


def are_the_same(first: Node, second: Node, *conditions: Node) -> Node:
    """Under the conditions, the two are equal or else neither has a value."""
    either = Logic("or", (Holds(has_value(first)), Holds(has_value(second))))
    return whenever([*conditions, either], Holds(compared(first, "==", second)))
