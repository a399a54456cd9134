"""A statement at the next index, with each last term written out, as an induction needs it."""

from fractions import Fraction

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, chained, compared
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Index,
    Logic,
    Node,
    Range,
    Recurrence,
    distinct_parts,
    name_of,
    number,
)
from margincheck.checks.kernel.encoding.abstraction import by_its_rule


def stepped(statement: Node, index: Index, place: Node) -> tuple[Node, list[Node]]:
    """Returns the statement at `place + 1`, and the conditions under which that form is right."""
    conditions: list[Node] = []
    latest: dict[str, Fraction] = {}
    for term in (each for each in distinct_parts(statement) if isinstance(each, Recurrence)):
        latest[term.name] = max(latest.get(term.name, Fraction(0)), _ahead(term.at, index))

    ends = [x.last for x in distinct_parts(statement) if isinstance(x, Range)]
    # A range that ends just before the index is written out if none goes further.
    least = 0 if any(_ahead(each, index) >= 0 for each in ends) else -1

    def visit(node: Node) -> Node:
        if index not in node.unbound:
            return node
        if isinstance(node, Recurrence):
            if _ahead(node.at, index) < latest.get(node.name, 0):
                return node
            start = node.start + len(node.firsts)
            conditions.append(written("t >= s and t == floor(t)", t=node.at, s=start))
            return visit(by_its_rule(node))
        if name_of(node) == "factorial" and _ahead(n := node.children[0], index) >= 0:
            conditions.append(compared(n, ">=", number(1)))
            return written("n*(n - 1)!", n=n)
        if not isinstance(node, Range) or _ahead(node.last, index) < least:
            return node.mapped(visit)
        if node.filters or node.first.unbound:
            return node.mapped(visit)
        sign = "<" if node.word in ("min", "max") else "<="
        conditions.append(compared(node.first, sign, node.last))
        rest = Range(node.word, node.index, node.first, chained(node.last, "-", 1), (), node.body)
        term = visit(bound_to(node.body, {node.index: node.last}))
        if node.is_condition:
            return Logic("and" if node.word == "all" else "or", (rest, term), False)
        return applied({"sum": "+", "prod": "*"}.get(node.word, node.word), rest, term)

    after, values = visit(statement), {index: chained(place, "+", 1)}
    return bound_to(after, values), [bound_to(x, values) for x in dict.fromkeys(conditions)]


def _ahead(node: Node, index: Index) -> Fraction:
    """The c of a formula `index + c`, or −2 for any other. It only chooses what is written out."""
    at_zero, at_one = (constant(bound_to(node, {index: number(x)})) for x in (0, 1))
    return at_zero if isinstance(at_zero, Fraction) and at_one == at_zero + 1 else Fraction(-2)
