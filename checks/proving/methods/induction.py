"""Induction on the length of a sum, the place in a sequence, an exponent or a factorial."""

from collections.abc import Iterator, Sequence

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Apply,
    Index,
    Logic,
    Node,
    Random,
    Range,
    Recurrence,
    Variable,
    applies,
    distinct_parts,
    number,
    shape_of,
)
from margincheck.checks.kinds import Integer
from margincheck.checks.proving.methods.method import Method, Move, move
from margincheck.checks.proving.reading import lower_and_upper, stated


class Induction(Method):
    def attempts(self) -> Iterator[Sequence[Move]]:
        then, index = self.conclusion, self.new_index("k")
        if isinstance(then, Range) and then.word == "all" and not then.filters:
            over = {"index": index, "first": then.first, "last": then.last}
            yield [move("induction", statement=bound_to(then.body, {then.index: index}), **over)]
        for count in self._counts(then):
            statement = _at(then, count, index)
            for first in self._starts(count):
                over = {"index": index, "first": number(first), "last": count}
                for each in self._stronger(statement, index):
                    yield [move("induction", statement=each, **over), move("instance", at=count)]

    def _counts(self, then: Node) -> list[Variable]:
        """The whole variables that say how far something goes on."""
        places = []
        for node in distinct_parts(then):
            if node.is_random:
                continue  # the law of a draw cannot be taken one entry further
            if isinstance(node, Range):
                places.append(node.last)
            elif isinstance(node, Recurrence):
                places.append(node.at)
            elif applies(node, "^", "factorial"):
                places.append(node.operands[-1])
        found = dict.fromkeys(x for x in distinct_parts(*places) if isinstance(x, Variable))
        # The index of an induction that is under way would only start the same one again.
        found = {x: None for x in found if x.name not in self.goal.introduced}
        return [x for x in found if isinstance(self.goal.numbers.get(x.name), Integer)]

    def _starts(self, count: Variable) -> list[int]:
        bounds = [self.goal.numbers[count.name].low]
        for each in stated(self.goal.given):
            lower, upper = lower_and_upper(each)
            if upper is count and each.sign in ("<", "<=", ">", ">="):
                bound = constant(lower)
                if bound is not None and not isinstance(bound, float):
                    # The least whole number that meets the premise.
                    bounds.append(-(-bound // 1) if "=" in each.sign else bound // 1 + 1)
        return [max((int(x) for x in bounds if x is not None), default=0)]

    def _stronger(self, statement: Node, index: Index) -> Iterator[Node]:
        """The statement, and then others that imply it and carry more from one step to the next."""
        yield statement
        own = [each for each in distinct_parts(statement) if each.unbound == (index,)]
        terms = [each for each in own if isinstance(each, Recurrence)]
        if any(len(each.firsts) > 1 for each in terms):
            yield Logic("and", (bound_to(statement, {index: chained(index, "-", 1)}), statement))
        positive = [
            x
            for x in own
            if isinstance(x, Recurrence | Range) and not (shape_of(x) or x.is_condition)
        ]
        for sign in (">", ">=") if positive else ():
            signs = (written(f"x {sign} 0", x=each) for each in positive)
            yield Logic("and", (*signs, statement))


def _at(node: Node, count: Variable, index: Index) -> Node:
    """Puts the index in the place of the count, but not in the shape of an array."""
    if isinstance(node, Variable | Random):
        return index if node is count else node
    if isinstance(node, Recurrence):
        return node.term(_at(node.at, count, index))
    if isinstance(node, Apply):
        operands = (
            node.operands if node.name == "I" else [_at(x, count, index) for x in node.operands]
        )
        return Apply(node.operation, tuple(operands), node.shape)
    return node.mapped(lambda part: _at(part, count, index))
