"""Rules that say two formulas are the same, so that one spelling can stand for the other."""

from collections.abc import Sequence
from dataclasses import dataclass

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Comparison,
    Index,
    Named,
    Node,
    Number,
    Random,
    Range,
    Variable,
    distinct_parts,
    rewritten,
    unnamed,
)


@dataclass(frozen=True)
class Rule:
    """`pattern` and `meaning` have the same value, and none on the same cases.

    The variables named in `blanks` stand for any formula. `fact` is the id of the theorem which
    says that the two are the same, unless they are so by definition.
    """

    pattern: Node
    meaning: Node
    blanks: tuple[str, ...]
    fact: str = ""

    def match(self, node: Node) -> dict[Node, Node] | None:
        """What each blank and each index of the pattern is in the node, if the node fits."""
        found: dict[Node, Node] = {}
        return found if self._matches(self.pattern, node, found) else None

    def applied_to(self, node: Node) -> Node | None:
        if (found := self.match(node)) is None:
            return None
        values = {blank.name: x for blank, x in found.items() if isinstance(blank, Variable)}
        inner_indices = {x for own, x in found.items() if isinstance(own, Index)}
        if any(inner_indices & set(value.unbound) for value in values.values()):
            return None
        return substituted(self.meaning, values)

    def _matches(self, pattern: object, node: object, found: dict[Node, Node]) -> bool:
        """Compares two nodes, or two values of their fields. It adds the blanks to `found`."""
        if isinstance(pattern, tuple) and isinstance(node, tuple):
            pairs = zip(pattern, node, strict=False)
            return len(pattern) == len(node) and all(self._matches(a, b, found) for a, b in pairs)
        if not isinstance(pattern, Node) or not isinstance(node, Node):
            return pattern == node
        pattern, node = unnamed(pattern), unnamed(node)
        if isinstance(pattern, Variable | Random) and pattern.name in self.blanks:
            return found.setdefault(pattern, node) is node
        if type(pattern) is not type(node):
            return False
        if isinstance(pattern, Index):
            return found.setdefault(pattern, node) is node
        if isinstance(pattern, Number) and isinstance(node, Number):
            return pattern.value == node.value
        if isinstance(pattern, Apply) and isinstance(node, Apply):
            # The shapes are not compared, since they follow from the operands.
            is_same = pattern.operation is node.operation
            return is_same and self._matches(pattern.operands, node.operands, found)
        return self._matches(pattern.contents, node.contents, found)


def recognised(formula: Node, rules: Sequence[Rule]) -> Node:
    """Replaces each part that fits a rule by the rule's meaning. It still prints as before."""

    def visit(node: Node) -> Node:
        if isinstance(node, Named):
            return Named(node.name, visit(node.body), node.arguments)
        for rule in rules:
            if (meaning := rule.applied_to(node)) is not None:
                return Named("", meaning.mapped(visit), (node,))
        node = node.mapped(visit)
        return _without_needless_tests(node) if isinstance(node, Range) else node

    return visit(formula)


def facts_behind(formulas: Sequence[Node], rules: Sequence[Rule]) -> frozenset[str]:
    """The facts of the rules by which `recognised` has replaced parts of the formulas."""
    found = set()
    for node in distinct_parts(*formulas):
        if isinstance(node, Named) and not node.name:
            fitting = (x for x in rules if x.applied_to(node.arguments[0]) is not None)
            found.add(next((rule.fact for rule in fitting), ""))
    return frozenset(found - {""})


def _without_needless_tests(node: Range) -> Node:
    """A rule's meaning may test that an index is within its array, where the range sees to that."""
    within = Comparison(node.index, "<=", unnamed(node.last))

    def simpler(part: Node) -> Node:
        if isinstance(part, Named) and not part.name and isinstance(part.body, Choice):
            return (
                Named("", part.body.then, part.arguments) if part.body.condition is within else part
            )
        return part

    return rewritten(node, simpler)
