"""Which formulas plainly have a whole number for their value."""

from collections.abc import Collection

from margincheck.checks.formula import laws
from margincheck.checks.formula.tree import (
    Apply,
    Index,
    Named,
    Node,
    Number,
    Random,
    Range,
    Variable,
    Word,
)
from margincheck.checks.operations.entry import Whole


class Wholes:
    def __init__(self, whole_names: Collection[str]) -> None:
        self.whole_names = whole_names
        self._wholes: dict[Node, bool] = {}

    def is_whole(self, node: Node) -> bool:
        if node not in self._wholes:
            self._wholes[node] = self._is_whole(node)
        return self._wholes[node]

    def _is_whole(self, node: Node) -> bool:
        match node:
            case Apply(_, [base, Number(exponent)]) if node.name == "^" and exponent >= 0:
                return exponent.denominator == 1 and self.is_whole(base)
            case Apply(operation, operands) if operation.whole is Whole.IF_OPERANDS_ARE:
                return all(map(self.is_whole, operands))
            case Apply(operation):
                return operation.whole is Whole.ALWAYS
            case Number(value):
                return value.denominator == 1
            case Variable(name):
                return name in self.whole_names
            case Word(definition):
                return definition.integer
            case Random():
                return not (node.shape or laws.is_continuous(node) or laws.is_declared(node))
            case Named() | Range():
                return self.is_whole(node.body)
        return isinstance(node, Index)
