"""A condition's slack as a formula of numbers, so that its gradient is that of any other formula.

As in formula/floats.py it lies from −1 to 1, and is positive where the condition holds.
"""

from collections.abc import Set
from dataclasses import replace
from fractions import Fraction

from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Logic,
    Node,
    Number,
    Range,
    applies,
    is_zero,
    number,
    shape_of,
    unnamed,
    without_implies,
)
from margincheck.checks.gradients.program import NoGradient
from margincheck.checks.operations.entry import Rounding, Sign

_ONE, _ZERO = number(1), number(0)
_TINY = Number(Fraction(1, 10**300), "1e-300")  # so that sides which are both 0 have a slack of 0


class Slacks:
    """Writes slacks. `moving` are the names of the variables that a climb changes.

    A gap is measured against the size of its sides. Sides of opposite signs then have a slack of
    ±1, with no slope. If `is_deep`, it is also measured against what they would be if nothing in
    them cancelled. That is always so where one side is 0.
    """

    def __init__(self, moving: Set[str], *, is_deep: bool) -> None:
        self._moving, self._is_deep = moving, is_deep
        self._sizes: dict[tuple[Node, bool], Node] = {}

    def of(self, condition: Node, *, ignores_ties: bool = False) -> Node:
        """With `ignores_ties`, a term of an `all` or an `any` with equal sides has the full slack.

        One such as x[i] <= x[j] at i = j would otherwise hide the slope of every other.
        """
        node = unnamed(condition)
        if node.free.isdisjoint(self._moving):
            return Choice(_ONE, node, number(-1))
        if isinstance(node, Comparison):
            return self._of_comparison(node, ignores_ties=ignores_ties and bool(node.unbound))
        if isinstance(node, Range):
            body = self.of(node.body, ignores_ties=ignores_ties)
            return replace(node, word="min" if node.word == "all" else "max", body=body)
        if not isinstance(node, Logic):
            raise NoGradient(f"{type(node).__name__} has no slack")
        node = without_implies(node)
        slacks = [self.of(each, ignores_ties=ignores_ties) for each in node.operands]
        if node.word == "not":
            return applied("-", *slacks)
        if len(slacks) == 1:
            return slacks[0]
        if node.word == "iff":
            return applied("max", applied("min", *slacks), applied("-", applied("max", *slacks)))
        return applied("min" if node.word == "and" else "max", *slacks)

    def _of_comparison(self, node: Comparison, *, ignores_ties: bool) -> Node:
        larger, smaller = node.sides[::-1] if node.sign[0] == "<" else node.sides
        gap = larger if is_zero(smaller) else applied("-", smaller)
        if not (is_zero(larger) or is_zero(smaller)):
            gap = applied("+", larger, gap)
        if node.sign in ("<<", ">>"):
            symmetric = chained(chained(gap, "+", applied(".T", gap)), "/", 2)
            gap = applied("eig", symmetric, shape_of(gap)[0])
        elif node.sign in ("==", "!="):
            gap = applied("norm", gap) if node.sign == "!=" else applied("-", applied("norm", gap))
        sides = [side for side in node.sides if not is_zero(side)] or [_ZERO]
        sizes = [self._size(side, is_deep=False) for side in sides]
        if self._is_deep or len(sides) == 1:
            sizes += [self._size(side, is_deep=True) for side in sides]
        slack = chained(gap, "/", applied("+", _TINY, *sizes))
        if not ignores_ties:
            return slack
        at_a_tie = number(-1 if node.sign in ("<", ">", "!=") else 1)
        return Choice(at_a_tie, Comparison(gap, "==", _ZERO), slack)

    def _size(self, formula: Node, *, is_deep: bool) -> Node:
        node = unnamed(formula)
        if (node, is_deep) not in self._sizes:
            if not shape_of(node) and _is_never_negative(node):
                size = node
            else:
                size = self._from_parts(node, is_deep=is_deep) or applied("norm", node)
            self._sizes[node, is_deep] = size
        return self._sizes[node, is_deep]

    def _from_parts(self, node: Node, *, is_deep: bool) -> Node | None:
        """The size of a formula in which parts may cancel, from the sizes of those."""
        is_a_sum = isinstance(node, Range | Chance) and node.word in ("sum", "E")
        if is_a_sum and is_deep:
            assert isinstance(node, Range | Chance)
            return replace(node, body=self._size(node.body, is_deep=True))
        if not isinstance(node, Apply) or (node.shape and not is_deep):
            return None
        rounding = node.operation.rounding
        if applies(node, "+", "*") or (is_deep and rounding is Rounding.PRODUCT):
            sizes = (self._size(each, is_deep=is_deep) for each in node.operands)
            return applied("+" if node.name == "+" else "*", *sizes)
        if applies(node, "-") or (is_deep and rounding is Rounding.FIRST):
            return self._size(node.operands[0], is_deep=is_deep)
        return None


def _is_never_negative(formula: Node) -> bool:
    """Whether a number plainly is its own size."""
    match unnamed(formula):
        case Number(value):
            return value >= 0
        case Apply(_, [_, Number(exponent)], ()) as node if node.name == "^" and exponent % 2 == 0:
            return True
        case Apply(operation, operands, ()) if operation.name in ("+", "*", "/", "^"):
            return all(map(_is_never_negative, operands[:1] if operation.name == "^" else operands))
        case Apply(operation):
            return operation.sign is not Sign.ANY
        case Range(body=body) | Chance("E", body):
            return _is_never_negative(body)
        case Chance():
            return True
    return False
