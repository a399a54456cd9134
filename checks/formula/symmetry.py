"""Whether a formula ignores the order of some independent draws. If so, multisets can be summed."""

from functools import lru_cache

from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Index,
    Node,
    OverKind,
    Random,
    Range,
    Recurrence,
    number,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import ArrayOperation, Reordering


class _DependsOnOrder(Exception):
    pass


@lru_cache(maxsize=1024)
def ignores_order(formula: Node, draws: Random) -> bool:
    try:
        return not any(_reordered(formula, draws, frozenset()))
    except _DependsOnOrder:
        return False


def _reordered(node: Node, draws: Random, indices: frozenset[Index]) -> tuple[bool, ...]:
    """Says which of the node's axes are reordered with the draws. `indices` run over those."""
    node, rank = unnamed(node), len(shape_of(node))
    if node is draws:
        return True, *[False] * (rank - 1)
    if draws not in node.unbound and indices.isdisjoint(node.unbound):
        return (False,) * rank
    _require(not isinstance(node, Recurrence | OverKind))
    if isinstance(node, Comparison) and node.sign in ("==", "!="):
        if set(map(unnamed, node.sides)) <= indices:
            return ()
    elif isinstance(node, Range):
        if node.first is number(1) and unnamed(node.last) is draws.shape[0]:
            indices |= {node.index}
        else:
            _require(indices.isdisjoint([*node.first.unbound, *node.last.unbound]))
            indices -= {node.index}  # it may hide an outer index of the same name
    elif isinstance(node, Apply):
        return _of_an_operation(node, draws, indices)
    children = node.children
    if isinstance(node, Range):
        children = children[1:]  # the first child is the range's own index
    found = {x for child in children if (x := _reordered(child, draws, indices))}
    if node in indices or len(found) > 1:
        raise _DependsOnOrder
    axes = found.pop() if found else ()
    _require(not node.is_condition or len(set(axes)) < 2)
    return axes[:rank]


def _of_an_operation(node: Apply, draws: Random, indices: frozenset[Index]) -> tuple[bool, ...]:
    name, (first, *rest) = node.name, node.operands
    axes = _reordered(first, draws, indices)
    if name == "[]":
        for is_reordered, at in zip(axes, map(unnamed, rest), strict=False):
            _require(at in indices if is_reordered else not any(_reordered(at, draws, indices)))
        return axes[len(rest) :]
    others = [_reordered(each, draws, indices) for each in rest]
    if not isinstance(node.operation, ArrayOperation):
        _require(len(arrays := set(filter(None, [axes, *others]))) < 2)
        return max(arrays, default=())
    if not any(sum(others, axes)):
        return (False,) * len(node.shape)
    if name == "@":
        _require(axes[-1] == others[0][0])
        return axes[:-1] + others[0][1:]
    if name == ".T":
        return axes[::-1]
    if name == "outer":
        return axes + others[0]
    if not name:
        # This is a `first_step`. The operation that reads it is judged by the matrix's own axes.
        return axes
    reordering = node.operation.reordering
    if reordering is Reordering.ROWS_IGNORED:
        _require(not any(sum(others, axes[1:])))
        return ()
    follows = reordering is Reordering.FOLLOWS_ALL_AXES and all(axes)
    _require(follows or reordering is Reordering.IGNORED)
    return (True,) * len(node.shape)


def _require(condition: bool) -> None:
    if not condition:
        raise _DependsOnOrder
