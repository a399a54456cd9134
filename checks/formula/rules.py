"""The rule of a recurrence, less the parts that can be computed for all places at once."""

from functools import lru_cache

from margincheck.checks.formula.binding import new_index
from margincheck.checks.formula.tree import (
    Binder,
    Index,
    Node,
    Recurrence,
    distinct_parts,
    shape_of,
    unnamed,
)


@lru_cache(maxsize=256)
def with_blanks(node: Recurrence) -> tuple[Node, dict[Node, Index]]:
    """Puts a blank for each part of the rule that reads its place, and no earlier term.

    A part stays if it is inside a binder, or has a matrix for each place, as a power may.
    """
    blanks: dict[Node, Index] = {}
    done: dict[Node, Node] = {}

    def changed(part: Node) -> Node:
        if (part := unnamed(part)) not in done:
            done[part] = in_its_place(part)
        return done[part]

    def in_its_place(part: Node) -> Node:
        if node.index not in part.unbound or part is node.index:
            return part
        has_matrices = any(len(shape_of(x)) == 2 and x.unbound for x in distinct_parts(part))
        if set(part.unbound).isdisjoint(node.earlier) and not (part.is_condition or has_matrices):
            blanks[part] = new_index("[part]", [node.rule, *blanks.values()], shape_of(part))
            return blanks[part]
        return part if isinstance(part, Binder) else part.mapped(changed)

    return changed(node.rule), blanks
