"""A range over a kind, as an unknown of which only the rules in rules/quantifiers.py say more."""

import math
from collections.abc import Callable, Mapping

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Index, Node, OverKind
from margincheck.checks.kernel.encoding.conditions import Condition, every, negation
from margincheck.checks.kernel.encoding.numbers import Alternatives, Truth
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.checks.kernel.encoding.unknowns import Unknowns
from margincheck.checks.kernel.narrowing import may_be_infinite
from margincheck.checks.kernel.plain import has_value


def truth(unknowns: Unknowns, node: OverKind, bound: Mapping[Node, Term]) -> Truth:
    """`bound` has the values of the open indices."""
    own = _AtItsIndices(unknowns, node, bound)
    exists, holds = own.flag("settled", has_value), own.flag(node.word, lambda x: x)
    return Truth(every(exists, holds), every(exists, negation(holds)))


def value(unknowns: Unknowns, node: OverKind, bound: Mapping[Node, Term]) -> Alternatives:
    own = _AtItsIndices(unknowns, node, bound)
    found = unknowns.get(f"atom {node.word}", *own.key, depends=own.draws, means=own.formula)
    yield (is_finite := own.flag("attained", lambda x: written("-oo < x < oo", x=x))), found
    far = math.inf if node.word == "sup" else -math.inf
    usual, unusual = ("x == oo", "x == -oo")[:: 1 if node.word == "sup" else -1]
    can_diverge = not node.is_finite or may_be_infinite(node.body)
    is_far = can_diverge and own.flag("unbounded", lambda x: written(usual, x=x))
    yield every(negation(is_finite), is_far), far
    if may_be_infinite(node.body):
        is_other = own.flag("degenerate", lambda x: written(unusual, x=x))
        yield every(negation(is_finite), negation(is_far), is_other), -far


class _AtItsIndices:
    def __init__(self, unknowns: Unknowns, node: OverKind, bound: Mapping[Node, Term]) -> None:
        self._unknowns, self._node = unknowns, node
        self._values = {each: bound[each] for each in node.unbound if isinstance(each, Index)}
        self.draws = [each for each in node.unbound if each not in self._values]
        self.key = node, *self._values.values()

    def formula(self) -> Node:
        values = {index: self._unknowns.formula(x) for index, x in self._values.items()}
        return bound_to(self._node, values)

    def flag(self, name: str, said: Callable[[Node], Node]) -> Condition:
        return self._unknowns.flag(
            name, *self.key, depends=self.draws, means=lambda: said(self.formula())
        )
