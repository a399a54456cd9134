"""Derivatives of formulas of numbers, from the text in each function's entry."""

from functools import cache, lru_cache

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.printing import text as printed
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tree import Apply, Node, Variable, number, shape_of
from margincheck.checks.operations.entry import Function
from margincheck.theory.errors import InvalidInput

_OPERANDS = "xy"


@cache
def _read(text: str) -> Node:
    source = Source(text)
    return Reader(source, Scope({name: Variable(name) for name in _OPERANDS})).value(source.tree)


@lru_cache(maxsize=1024)
def partial_derivatives(node: Apply) -> list[tuple[Node, Node]]:
    """Pairs each operand that is not constant with the derivative by it. Arrays get none."""
    texts = () if node.shape else _derivatives_of(node)
    values = dict(zip(_OPERANDS, node.operands, strict=False))
    pairs = zip(node.operands, texts, strict=False)
    return [(x, substituted(_read(text), values)) for x, text in pairs if constant(x) is None]


def derivative(node: Node, by: Node) -> Node:
    """The derivative by an unbound index. It is right wherever it and the formula have values."""
    if node is by:
        return number(1)
    if by not in node.unbound:
        return number(0)
    if not isinstance(node, Apply):
        raise InvalidInput(f"{printed(node)[:60]} has no derivative")
    name, operands = node.name, node.operands
    varying = [(i, each) for i, each in enumerate(operands) if by in each.unbound]
    if name in ("+", "-"):
        terms = [derivative(each, by) for _, each in varying]
        return applied("-", *terms) if name == "-" else _joined("+", terms)
    if name == "*":
        rests = ([*operands[:i], derivative(x, by), *operands[i + 1 :]] for i, x in varying)
        return _joined("+", [_joined("*", each) for each in rests])
    texts = ("-1/x^2",) if name == "/" else _derivatives_of(node)
    if not texts or any(map(shape_of, operands)):
        raise InvalidInput(f"{printed(node)[:60]} has no derivative")
    values = dict(zip(_OPERANDS, operands, strict=False))
    slopes = ([substituted(_read(texts[i]), values), derivative(x, by)] for i, x in varying)
    return _joined("+", [_joined("*", each) for each in slopes])


def _derivatives_of(node: Apply) -> tuple[str, ...]:
    return node.operation.derivatives if isinstance(node.operation, Function) else ()


def _joined(name: str, operands: list[Node]) -> Node:
    """A sum without its zeros, or a product without its ones."""
    neutral = number(1 if name == "*" else 0)
    kept = [each for each in operands if each is not neutral] or operands[:1]
    return applied(name, *kept) if len(kept) > 1 else kept[0]
