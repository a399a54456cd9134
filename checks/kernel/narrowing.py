"""Keeps a lemma to the cases on which it has a value as it was typed.

A plain formula may have a value where the typed one has none: `sqrt(v)[1]` becomes `sqrt(v[1])`,
whatever the other entries are. A goal may be widened so, since its proof then covers more. A lemma
may not, since nobody has vouched for it there.
"""

from collections.abc import Iterator

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Index,
    Logic,
    Node,
    Number,
    Variable,
    applies,
    rewritten,
    shape_of,
    unnamed,
)
from margincheck.checks.kernel.plain import may_be_infinite, over_entries, plain
from margincheck.checks.operations.entry import Function
from margincheck.checks.operations.function_values import AT_EACH_ENTRY, MEASURES

_IS_FINITE = "-oo < x < oo"


def narrow_plain(formula: Node) -> Node:
    """The formula in plain form, with no value wherever the typed one has none."""
    return plain(rewritten(formula, _guarded))


def _guarded(node: Node) -> Node:
    if not isinstance(node, Apply) or node.shape or node.operation in MEASURES:
        return node
    if plain(node) is node.mapped(plain):
        return node
    if not (conditions := tuple(dict.fromkeys(_lost_conditions(node)))):
        return node
    return Choice(node, Logic("and", conditions), written("1/0"))


def _lost_conditions(node: Apply) -> Iterator[Node]:
    """Yields what the operation needs for a value, and its plain form may not ask for."""
    vectors = [each for each in node.operands if len(shape_of(each)) == 1]
    for vector in filter(_applies_a_function, vectors):
        yield from _finite_throughout(vector)
    if node.name == "norm" and node.operands[1:]:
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
    if isinstance(node, Number | Variable | Index):
        return
    if not shape_of(node):
        yield written(_IS_FINITE, x=node)
        return
    yield over_entries("all", node, text=_IS_FINITE)
    if _applies_a_function(node):
        for operand in unnamed(node).children:
            yield from _finite_throughout(operand)


def _applies_a_function(vector: Node) -> bool:
    applied = unnamed(vector)
    is_of_numbers = isinstance(applied, Apply) and isinstance(applied.operation, Function)
    return is_of_numbers or applies(applied, *AT_EACH_ENTRY)
