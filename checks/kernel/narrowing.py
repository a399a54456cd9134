"""What an operation needs for a value, and its plain form may not ask for.

A plain formula may have a value where the typed one has none: `sqrt(v)[1]` becomes `sqrt(v[1])`,
whatever the other entries are. A goal may be widened so, since its proof then covers more. A lemma
may not, since nobody has vouched for it there. Nor may the body of a range over a kind, which runs
over just the points where that body has a value.
"""

from collections.abc import Iterator
from fractions import Fraction

from margincheck.checks.formula.binding import new_index
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.linear_forms import always_has_a_value
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Index,
    Node,
    OverKind,
    Range,
    Variable,
    Word,
    applies,
    distinct_parts,
    name_of,
    number,
    rewritten,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import Function
from margincheck.checks.operations.function_values import AT_EACH_ENTRY

_IS_FINITE = "-oo < x < oo"


def may_be_infinite(node: Node) -> bool:
    return any(
        name_of(each) in ("oo", "kl") or isinstance(each, Word | Chance | OverKind)
        for each in distinct_parts(node)
    )


def needs(node: Apply) -> Iterator[Node]:
    """Yields conditions. They ask for more than a value does only if an operand may be infinite."""
    vectors = [each for each in node.operands if len(shape_of(each)) == 1]
    for vector in filter(_applies_a_function, vectors):
        yield from _finite_throughout(vector)
    if node.name == "norm" and node.operands[1:]:
        if not (isinstance(order := constant(node.operands[1]), Fraction | float) and order > 0):
            yield written("p > 0", p=node.operands[1])
    elif node.name == "kl" and vectors:
        yield from (written("sum(p) == 1", p=each) for each in vectors)
    elif node.operation.definition:
        # A definition by cases may leave an operand unread.
        for operand in node.operands:
            if " if " in node.operation.definition or may_be_infinite(operand):
                yield from _finite_throughout(operand)


def _finite_throughout(node: Node) -> Iterator[Node]:
    """Yields that a number or each entry of a vector is finite, and so is what it is made from."""
    if always_has_a_value(rewritten(node, _as_a_variable)):
        return
    if not shape_of(node):
        yield written(_IS_FINITE, x=node)
        return
    entry = applied("[]", node, index := new_index("i", [node]))
    yield Range("all", index, number(1), shape_of(node)[0], (), written(_IS_FINITE, x=entry))
    if _applies_a_function(node):
        for operand in unnamed(node).children:
            yield from _finite_throughout(operand)


def _as_a_variable(node: Node) -> Node:
    return Variable(node.name, node.shape) if isinstance(node, Index) else node


def _applies_a_function(vector: Node) -> bool:
    inner = unnamed(vector)
    is_of_numbers = isinstance(inner, Apply) and isinstance(inner.operation, Function)
    return is_of_numbers or applies(inner, *AT_EACH_ENTRY)
