"""Sizes that cost no work, such as a binomial's trials. They are searched as numbers are."""

from collections.abc import Sequence

from margincheck.checks.formula.tails import tail_of
from margincheck.checks.formula.tree import (
    Chance,
    Node,
    OverKind,
    Random,
    Range,
    Recurrence,
    shape_of,
    variables_in,
)
from margincheck.checks.model.domain import Domain


def only_counted(
    formulas: Sequence[Node], domain: Domain, sizes: Sequence[str], *, on_two_atoms: bool = False
) -> tuple[str, ...]:
    """The sizes that only a known law reads.

    With `on_two_atoms` each declared law has two atoms, and a sum of its draws is a binomial.
    """
    pending, counted = list(formulas), set[str]()
    working = {
        x
        for kind in domain.arrays.values()
        for axis in kind.axes
        for x in getattr(axis, "names", [axis])
    }
    while pending:
        node = pending.pop()
        if isinstance(node, Chance) and (tail := tail_of(node)) and (tail.law or on_two_atoms):
            counted |= variables_in(node)
            pending += tail.formulas
            continue
        if isinstance(node, Range):
            working |= variables_in(node.first, node.last)
        elif isinstance(node, Random) or shape_of(node):
            working |= variables_in(node)
        if isinstance(node, OverKind):
            working |= variables_in(*node.sizes)
        if isinstance(node, Recurrence):
            working |= variables_in(node.at)
        pending += node.children
    return tuple(name for name in sizes if name in counted - working and name in domain.declared)
