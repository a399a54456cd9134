"""The gradient of a formula by a number or a vector, as a formula.

At a kink it is that of the branch which is taken: of a maximum the first that is greatest, and 0
for an absolute value or a norm at 0. So it is a subgradient of what is built to be convex.
"""

from collections.abc import Callable
from dataclasses import replace

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Apply,
    Chance,
    Choice,
    Comparison,
    Index,
    Named,
    Node,
    Range,
    number,
    shape_of,
)
from margincheck.checks.operations.entry import Function
from margincheck.theory.errors import InvalidInput

_ZERO, _ONE = number(0), number(1)
# The slope of a function of one number x, where its entry has no formula for it.
_SLOPES = {"-": ("-1",), "/": ("-1/x^2",), "abs": ("sign(x)",)}


def gradient(formula: Node, x: Index, written: Callable[..., Node]) -> Node:
    """`written` reads a text with formulas in the place of its names."""
    return _Gradient(x, written).of(formula, _ONE)


class _Gradient:
    def __init__(self, x: Index, written: Callable[..., Node]) -> None:
        self._x, self._written = x, written

    def of(self, node: Node, weight: Node) -> Node:
        """The gradient of the node's entries, times those of a fixed weight of the same shape."""
        if self._x not in node.unbound:
            return applied("*", 0, self._x)
        if len(shape_of(node)) == 2:
            raise _unknown(node)
        match node:
            case Index():
                return weight
            case Named(_, body):
                return self.of(body, weight)
            case Choice(then, condition, otherwise):
                return Choice(self.of(then, weight), condition, self.of(otherwise, weight))
            case Range("sum") if node.index not in weight.unbound:
                return replace(node, body=self.of(node.body, weight))
            case Chance("E", body) if not weight.is_random:
                inner = self.of(body, weight)
                return Chance("E", inner) if inner.is_random else inner
            case Apply(_, operands):
                moving = (i for i, each in enumerate(operands) if self._x in each.unbound)
                terms = [self.of(operands[i], self._weight_of(node, i, weight)) for i in moving]
                return applied("+", *terms) if terms[1:] else terms[0]
        raise _unknown(node)

    def _weight_of(self, node: Apply, place: int, weight: Node) -> Node:
        """The weight that passes on to one operand."""
        own = node.operands[place]
        if isinstance(node.operation, Function):
            found = applied("*", weight, self._slope(node, place))
            return applied("sum", found) if node.shape and not shape_of(own) else found
        others = {"y": node.operands[1 - place]} if len(node.operands) == 2 else {}
        ranks = [len(shape_of(each)) for each in node.operands]
        match node.name, ranks, place:
            case "@", [1, 1], _:
                form = "w*y"
            case "@", [2, 1], 1:
                form = "w @ y"
            case "@", [1, 2], 0:
                form = "y @ w"
            case "sum", [1], _:
                form = "w + 0*x"
            case "norm", [0 | 1], _:
                form = "w*x/norm(x) if norm(x) > 0 else 0*x"
            case "norm", [1, 0], 0 if others["y"] is _ONE:
                form = "w*sign(x)"
            case "[]", [1, 0], 0:
                return applied(
                    "*", weight, applied("[]", applied("I", *shape_of(own)), others["y"])
                )
            case "value at" | "value at each", _, 1:
                name = "gradient at" if node.name == "value at" else "slope at each"
                return applied("*", weight, applied(name, *node.operands))
            case _:
                raise _unknown(node)
        return self._written(form, w=weight, x=own, **others)

    def _slope(self, node: Apply, place: int) -> Node:
        name, operands = node.name, node.operands
        assert isinstance(node.operation, Function)
        if name in ("+", "*"):
            others = [x for i, x in enumerate(operands) if i != place and name == "*"]
            return applied("*", 1, 1, *others)
        if name in ("min", "max"):
            return self._is_chosen(node, place)
        if slopes := node.operation.derivatives or _SLOPES.get(name):
            return self._written(slopes[place], **dict(zip("xy", operands, strict=False)))
        raise _unknown(node)

    def _is_chosen(self, node: Apply, place: int) -> Node:
        """1 where this operand is the first that is equal to the result, and 0 elsewhere."""
        if node.shape:
            ties = [self._written("1 - abs(sign(x - m))", x=x, m=node) for x in node.operands]
            before = (self._written("1 - x", x=each) for each in ties[:place])
            return applied("*", 1, ties[place], *before)
        found: Node = Choice(_ONE, Comparison(node.operands[place], "==", node), _ZERO)
        for each in node.operands[:place]:
            found = Choice(_ZERO, Comparison(each, "==", node), found)
        return found


def _unknown(node: Node) -> InvalidInput:
    return InvalidInput(
        f"the gradient of {text(node)[:60]} is not known; give the gradient as an abbreviation"
    )
