"""Turns the bound name of a quantifier into a variable, wherever one value of it settles a case.

A conclusion that holds for all t fails just where it fails for one t. So does an upper bound on a
sup, and so a premise "for some t" is met. The search then moves t as it does any other variable,
and a counterexample shows it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TypeGuard

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.tree import (
    Comparison,
    Logic,
    Named,
    Node,
    OverKind,
    Range,
    Variable,
    applies,
    has,
    unnamed,
)

NewVariable = Callable[[OverKind], Variable]


def opened(formula: Node, new_variable: NewVariable, *, is_premise: bool) -> Node:
    """A formula that is printed as this one is, and that makes the same statement."""
    found = _Opening(new_variable).condition(formula, wanted=is_premise)
    return formula if found is formula else Named("", found, (formula,))


def is_opened(formula: Node) -> TypeGuard[Named]:
    return isinstance(formula, Named) and not formula.name and has(formula.arguments[0], OverKind)


def unopened(formula: Node) -> Node:
    """The formula as it was typed. A step is proved so, to be of use at every value afterwards."""
    return formula.arguments[0] if is_opened(formula) else formula


def filters_and_body(conclusion: Node) -> tuple[list[Node], Node]:
    """The filters of the names that were opened in a conclusion, and what it says under those."""
    filters: list[Node] = []
    if not (isinstance(conclusion, Named) and not conclusion.name):
        return filters, conclusion
    body = unnamed(conclusion)
    while isinstance(body, Logic) and body.word == "implies":
        filters, body = [*filters, body.operands[0]], unnamed(body.operands[1])
    return filters, body


class _Opening:
    def __init__(self, new_variable: NewVariable) -> None:
        self._new_variable = new_variable

    def condition(self, formula: Node, *, wanted: bool) -> Node:
        """A counterexample needs this formula to be `wanted`: true, or false."""
        if not has(formula, OverKind):
            return formula
        found = self._condition(node := unnamed(formula), wanted)
        return formula if found is node else found

    def _condition(self, node: Node, wanted: bool) -> Node:
        word = "any" if wanted else "all"
        if isinstance(node, OverKind) and node.word == word:
            filters, body = self._at_a_variable(node)
            return self._under(filters, self.condition(body, wanted=wanted), wanted)
        if isinstance(node, Range) and node.word == word:
            return replace(node, body=self.condition(node.body, wanted=wanted))
        if isinstance(node, Logic) and node.word != "iff":
            turned = {"not": [0], "implies": [0]}.get(node.word, [])
            own = enumerate(node.operands)
            parts = (self.condition(x, wanted=wanted != (i in turned)) for i, x in own)
            return replace(node, operands=tuple(parts))
        # A sup is above a bound just if some value is. That is not so of "at or above".
        if isinstance(node, Comparison) and node.sign in (("<", ">") if wanted else ("<=", ">=")):
            return self._comparison(node, wanted)
        return node

    def _comparison(self, node: Comparison, wanted: bool) -> Node:
        filters: list[Node] = []
        is_left_large = (node.sign[0] == ">") == wanted
        left = self._value(node.left, filters, is_large=is_left_large)
        right = self._value(node.right, filters, is_large=not is_left_large)
        return self._under(filters, Comparison(left, node.sign, right), wanted)

    def _value(self, formula: Node, filters: list[Node], *, is_large: bool) -> Node:
        """A counterexample needs this number to be large, or else small."""
        node = found = unnamed(formula)
        if isinstance(node, OverKind) and node.word == ("sup" if is_large else "inf"):
            own, body = self._at_a_variable(node)
            filters += own
            return self._value(body, filters, is_large=is_large)
        if applies(node, "+", "-", "*"):
            moves = zip(node.operands, _directions(node.name, node.operands), strict=True)
            found = replace(
                node,
                operands=tuple(
                    x if rises is None else self._value(x, filters, is_large=is_large == rises)
                    for x, rises in moves
                ),
            )
        return formula if found is node else found

    def _at_a_variable(self, node: OverKind) -> tuple[list[Node], Node]:
        values = {node.index: self._new_variable(node)}
        return [bound_to(each, values) for each in node.filters], bound_to(node.body, values)

    def _under(self, filters: list[Node], body: Node, wanted: bool) -> Node:
        for each in reversed(filters):
            own = self.condition(each, wanted=True)
            body = Logic("and" if wanted else "implies", (own, body))
        return body


def _directions(name: str, operands: tuple[Node, ...]) -> Iterator[bool | None]:
    """Whether the result rises with each operand, or falls. It is None if that is not plain."""
    for place in range(len(operands)):
        factors = [constant(x) for x in (*operands[:place], *operands[place + 1 :])]
        if name != "*":
            yield name == "+"
        elif all(isinstance(each, Fraction) and each for each in factors):
            yield sum(each < 0 for each in factors) % 2 == 0
        else:
            yield None
