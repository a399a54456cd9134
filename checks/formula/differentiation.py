"""The gradient of a formula by a number or a vector, as a formula.

The chain rule can be wrong where pieces meet: it gives max(x, 0) + min(x, 0) the slope 2 at 0. So
the result has a value there only if it is sure to be the gradient of a function that has one, and
a subgradient of a convex one. That is so in three cases.

- Each kink that the point lies on bends upwards in the whole formula, as a maximum does under a
  weight that is not negative. The slope of any of its pieces then lies under the function.
- The two sides of a choice agree in value and in slope.
- Its only kinks are choices such as `x[1] < 2`. They all take the piece on the right.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

from margincheck.checks.formula.building import applied
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    AT_A_KINK,
    Apply,
    Chance,
    Choice,
    Comparison,
    Index,
    Logic,
    Named,
    Node,
    Range,
    applies,
    distinct_parts,
    number,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import Function
from margincheck.theory.errors import InvalidInput

_KINKED, _JUMPING = ("abs", "norm", "min", "max"), ("sign", "floor", "ceil", "%")
_ZERO, _ONE = number(0), number(1)
# The slope of a function of one number x, where its entry has no formula for it.
_SLOPES = {"-": ("-1",), "/": ("-1/x^2",), "abs": ("sign(x)",)}


def gradient(formula: Node, x: Index, written: Callable[..., Node]) -> Node:
    """`written` reads a text with formulas in the place of its names."""
    moving = [each for each in distinct_parts(formula) if x in each.unbound]
    if jumping := [each for each in moving if applies(each, *_JUMPING)]:
        raise _unknown(jumping[0])
    looks_right = not any(applies(each, *_KINKED) for each in moving) and all(
        _takes_the_right_piece(each.condition, x) for each in moving if isinstance(each, Choice)
    )
    return _Gradient(x, written, guards_choices=not looks_right).of(formula, _ONE)


def _takes_the_right_piece(condition: Node, x: Index) -> bool:
    if x not in (condition := unnamed(condition)).unbound:
        return True
    if not (isinstance(condition, Comparison) and condition.sign in ("<", ">=")):
        return False
    left = condition.left
    is_an_entry = left is x or (applies(left, "[]") and left.operands[0] is x)
    return is_an_entry and x not in condition.right.unbound


class _Gradient:
    def __init__(self, x: Index, written: Callable[..., Node], *, guards_choices: bool) -> None:
        self._x, self._written, self._guards_choices = x, written, guards_choices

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
            case Choice():
                return self._of_a_choice(node, weight)
            case Range("sum") if node.index not in weight.unbound:
                return replace(node, body=self.of(node.body, weight))
            case Chance("E", body) if not weight.is_random:
                inner = self.of(body, weight)
                return Chance("E", inner) if inner.is_random else inner
            case Apply(_, operands):
                moving = (i for i, each in enumerate(operands) if self._x in each.unbound)
                terms = [self.of(operands[i], self._weight_of(node, i, weight)) for i in moving]
                if applies(node, *_KINKED):
                    terms.append(applied("*", self._upward_kinks(node, weight), self._x))
                return applied("+", *terms) if terms[1:] else terms[0]
        raise _unknown(node)

    def _upward_kinks(self, node: Apply, weight: Node) -> Node:
        """0, or no value if the point lies on a kink of this node that bends downwards."""
        if node.name in ("min", "max"):
            gaps = [self._written("x - y", x=x, y=y) for x, y in combinations(node.operands, 2)]
        else:
            is_euclidean = node.name == "norm" and not node.operands[1:]
            gaps = [node if is_euclidean else node.operands[0]]
        ties = applied("+", 0, *(self._written("1 - abs(sign(x))", x=each) for each in gaps))
        bends = applied("*", -1 if node.name == "min" else 1, weight, ties)
        least = applied("min", bends) if shape_of(bends) else bends
        return Named(AT_A_KINK, self._written("0/(1 + sign(x))", x=least))

    def _of_a_choice(self, node: Choice, weight: Node) -> Node:
        then, otherwise = self.of(node.then, weight), self.of(node.otherwise, weight)
        found: Node = Choice(then, node.condition, otherwise)
        for tie in self._ties(node.condition) if self._guards_choices else ():
            pieces = {"a": node.then, "b": node.otherwise, "u": then, "v": otherwise}
            guard = self._written("0/(0 if t and not (a == b and u == v) else 1)", t=tie, **pieces)
            found = applied("+", found, applied("*", Named(AT_A_KINK, guard), self._x))
        return found

    def _ties(self, condition: Node) -> Iterator[Node]:
        """Conditions of which one holds wherever this one is about to change."""
        if self._x not in (node := unnamed(condition)).unbound:
            return
        if isinstance(node, Logic):
            for each in node.operands:
                yield from self._ties(each)
        elif isinstance(node, Comparison) and node.sign not in ("<<", ">>"):
            yield Comparison(node.left, "==", node.right)
        else:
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
