"""Takes a conclusion apart: by its connectives, its `all`, or the cases of a max or a choice."""

from collections.abc import Iterator, Sequence

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied, compared
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Choice,
    Comparison,
    Logic,
    Node,
    Range,
    applies,
    distinct_parts,
    has,
    name_of,
    number,
    rewritten,
)
from margincheck.checks.kernel.growth.algebra import is_function_of_numbers, is_transcendental
from margincheck.checks.kernel.plain import Holds, opposite
from margincheck.checks.proving.methods.method import Method, Move, move


class Cases(Method):
    def attempts(self) -> Iterator[Sequence[Move]]:
        then, surely = self.conclusion, isinstance(self.goal.then, Holds)
        if statements := _parts_of(then):
            yield [move("have", statement=each, surely=surely) for each in statements]
        elif isinstance(then, Range) and then.word == "all":
            index = self.new_index("k")
            body = (
                Logic("implies", (Logic("and", then.filters), then.body))
                if then.filters
                else then.body
            )
            over = {"index": index, "first": then.first, "last": then.last}
            yield [
                move(
                    "every_index",
                    statement=bound_to(body, {then.index: index}),
                    surely=surely,
                    **over,
                )
            ]
        elif has(then, Chance) or any(map(is_transcendental, distinct_parts(then))):
            for node in (each for each in distinct_parts(then) if not each.unbound):
                if found := _branches(node):
                    condition, *values = found
                    cases = zip((condition, opposite(condition)), values, strict=True)
                    statements = [Logic("implies", (c, _with(then, node, x))) for c, x in cases]
                    yield [move("have", statement=each) for each in statements]
                    return


def _parts_of(then: Node) -> Sequence[Node]:
    if isinstance(then, Comparison) and then.sign == "==" and not then.of_arrays:
        return [Comparison(then.left, sign, then.right) for sign in ("<=", ">=")]
    if isinstance(then, Comparison) and then.sign in ("<", "<=") and name_of(then.left) == "abs":
        inner = then.left.children[0]
        return [compared(each, then.sign, then.right) for each in (inner, applied("-", inner))]
    if not isinstance(then, Logic) or len(then.operands) < 2:
        return ()
    *others, last = then.operands
    if then.word == "iff":
        return [Logic("implies", (a, last)) for a in others] + [
            Logic("implies", (last, a)) for a in others
        ]
    if then.word == "or":
        return [Logic("implies", (Logic("and", tuple(map(opposite, others))), last))]
    # As a goal of its own, `a implies b` has `a` for a premise.
    return then.operands if then.word == "and" else [then]


def _branches(node: Node) -> tuple[Node, Node, Node] | None:
    """A condition, and the node's values where it holds and where it fails."""
    if isinstance(node, Choice):
        return node.condition, node.then, node.otherwise
    if not applies(node, "abs", "min", "max") or not is_function_of_numbers(node):
        return None
    first, *others = node.operands
    if not others:
        return compared(first, ">=", number(0)), first, applied("-", first)
    rest = applied(node.name, *others) if others[1:] else others[0]
    return written("a <= b" if node.name == "min" else "a >= b", a=first, b=rest), first, rest


def _with(formula: Node, old: Node, new: Node) -> Node:
    return rewritten(formula, lambda node: new if node is old else node)
