"""Builds nodes from their operands, and refuses those whose shapes do not fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from margincheck.checks import operations
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import (
    Apply,
    Comparison,
    Index,
    Logic,
    Node,
    Number,
    Shape,
    distinct_parts,
    is_zero,
    number,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import ArrayOperation, Function, Operation
from margincheck.theory.errors import InvalidInput

_COUNTS = {None: "two or more arguments", 1: "one argument", 2: "two arguments"}


def applied(name: str, *operands: Node | int | Fraction) -> Apply:
    """The operation of this name that takes these shapes."""
    nodes = tuple(x if isinstance(x, Node) else number(x) for x in operands)
    shapes, candidates = list(map(shape_of, nodes)), operations.named(name)
    for operation in candidates:
        if (shape := _result(operation, nodes)) is not None:
            if isinstance(operation, ArrayOperation) and operation.first_step:
                nodes = Apply(operation.first_step, nodes[:1], shapes[0][:1]), *nodes[1:]
            return Apply(operation, nodes, nodes * 2 if name == "I" else shape)
    given = " and ".join(map(described, shapes)) or "nothing"
    is_miscounted = not any(_takes_so_many(each, len(nodes)) for each in candidates)
    advice = next((each.advice for each in candidates if each.advice and not is_miscounted), "")
    advice = advice or "it takes " + ", or ".join(map(_wanted, candidates))
    raise InvalidInput(f"{'indexing' if name == '[]' else name} is given {given}; {advice}")


def chained(left: Node | int, sign: str, right: Node | int) -> Apply:
    """`left sign right`. A difference is a sum with a negative, and a quotient is a product."""
    if sign in "-/":
        return applied("+" if sign == "-" else "*", left, applied(sign, right))
    return applied(sign, left, right)


def compared(left: Node, sign: str, right: Node) -> Comparison:
    one, other = shape_of(left), shape_of(right)
    shape, is_order = one or other, sign in ("<<", ">>")
    given = f"{sign} compares {described(one)} with {described(other)}"
    if shape and not is_order and sign not in ("==", "!="):
        hint = "A << B or A >> B" if len(shape) == 2 else f"norm(v) {sign} 1"
        hint += ", or all(... for i in 1..n) for the entries"
        raise InvalidInput(f"{given}, but is for numbers; write {hint}")
    if not (is_zero(left) or is_zero(right) or are_equal(one, other)):
        raise InvalidInput(f"{given}; the shapes must be equal, or one side 0")
    if is_order and (len(shape) != 2 or not are_equal(shape, shape[::-1])):
        raise InvalidInput(f"{given}, but is for square matrices")
    return Comparison(left, sign, right)


def joined(word: str, operands: Sequence[Node]) -> Node:
    """An `and` or an `or`, in which those of the same word are written out."""
    flat = [
        part
        for each in operands
        for part in (each.operands if isinstance(each, Logic) and each.word == word else [each])
    ]
    return Logic(word, tuple(flat)) if len(flat) > 1 else flat[0]


def described(shape: Shape) -> str:
    lengths = ", ".join(map(text, shape))
    return ["a number", f"vector({lengths})", f"matrix({lengths})"][len(shape)]


def are_equal(one: Shape, other: Shape) -> bool:
    """Whether two shapes are the same as polynomials, as vector(n + n) and vector(2*n) are."""
    if one == other:
        return True
    ours, theirs = list(map(polynomial, one)), list(map(polynomial, other))
    return ours == theirs and None not in ours


def polynomial(size: Node) -> dict[tuple[str, ...], int] | None:
    """A size's coefficients, by the names in each term. None if it is no such sum of products."""
    node, terms = unnamed(size), Counter[tuple[str, ...]]()
    if isinstance(node, Number):
        return {(): int(node.value)} if node.value.denominator == 1 else None
    if isinstance(node, Index):
        return {(f"[{node.name} {node.copy}]",): 1}
    if not isinstance(node, Apply):
        return None if node.children or node.unbound else {(text(node),): 1}
    operands = node.operands
    if node.name == "^" and isinstance(exponent := operands[1], Number):
        highest = 30 if isinstance(operands[0], Number) else 3
        if exponent.value in range(2, highest + 1):
            return polynomial(applied("*", *[operands[0]] * int(exponent.value)))
    found = [each for each in map(polynomial, operands) if each is not None]
    if len(found) < len(operands) or node.name not in ("+", "-", "*"):
        return None
    if node.name == "*":
        rest = polynomial(applied("*", *operands[1:])) if found[2:] else found[1]
        assert rest is not None  # since each of its factors is a polynomial
        found = [
            {tuple(sorted(a + b)): x * y} for a, x in found[0].items() for b, y in rest.items()
        ]
    for each in found:
        (terms.subtract if node.name == "-" else terms.update)(each)
    return {names: factor for names, factor in terms.items() if factor}


def simplest_size(size: Node) -> Node:
    """The same size with its terms collected, so that m - 1 + 1 is m."""
    if (terms := polynomial(size)) is None:
        return size
    named = ((polynomial(each), each) for each in distinct_parts(size) if not each.children)
    leaves = {names[0]: each for own, each in named for names in own or () if names}
    found: list[Node] = []
    for names, factor in sorted(terms.items(), key=lambda term: (term[1] < 0, -len(term[0]))):
        factors = [number(abs(factor))] if abs(factor) != 1 or not names else []
        factors += [leaves[name] for name in names]  # type: ignore[misc]
        term = applied("*", *factors) if factors[1:] else factors[0]
        found.append(term if factor > 0 else applied("-", term))
    return applied("+", *found) if found[1:] else next(iter(found), number(0))


def _takes_so_many(operation: Operation, count: int) -> bool:
    if isinstance(operation, Function):
        return count >= 2 if operation.operands is None else count == operation.operands
    assert isinstance(operation, ArrayOperation)
    return count == len(operation.takes)


def _result(operation: Operation, operands: Sequence[Node]) -> Shape | None:
    shapes = list(map(shape_of, operands))
    if not _takes_so_many(operation, len(shapes)):
        return None
    if isinstance(operation, Function):
        shape = max(shapes, key=len, default=())
        # A + 1 could mean two things, so a number is never added to a matrix.
        others = shapes if len(shape) == 2 and operation.name == "+" else filter(None, shapes)
        fits = all(are_equal(each, shape) for each in others)
        return shape if fits and (len(shape) < 2 or operation.on_matrices) else None
    assert isinstance(operation, ArrayOperation)
    if list(map(len, operation.takes)) != list(map(len, shapes)):
        return None
    lengths: dict[str, Node] = {}
    for axes, shape in zip(operation.takes, shapes, strict=True):
        for axis, length in zip(axes, shape, strict=True):
            if not are_equal((lengths.setdefault(axis, length),), (length,)):
                return None
    lengths |= {f"#{position}": each for position, each in enumerate(operands, 1)}
    return tuple(_length(axis, lengths) for axis in operation.gives)


def _length(axis: str, lengths: Mapping[str, Node]) -> Node:
    """The length of an axis of a result, as its entry gives it."""
    for sign in "+*":
        if sign in axis:
            return simplest_size(applied(sign, *(lengths[x.strip()] for x in axis.split(sign))))
    if axis.isdecimal():
        return number(int(axis))
    return lengths.get(axis)  # type: ignore[return-value]


def _wanted(operation: Operation) -> str:
    if isinstance(operation, Function):
        return f"{_COUNTS[operation.operands]}, of numbers or vectors"
    assert isinstance(operation, ArrayOperation)
    forms = ["a number", "vector({})", "matrix({}, {})"]
    return " and ".join(forms[len(axes)].format(*axes) for axes in operation.takes)
