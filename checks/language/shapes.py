"""Operations on values whose shapes are known, with a refusal where they do not fit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from margincheck.checks.language import operations
from margincheck.checks.language.nodes import Applied, Shape
from margincheck.checks.language.operations import OPERATIONS, Operation
from margincheck.checks.language.printing import text
from margincheck.theory.errors import InvalidInput

_HINTS = {
    "+": "for a multiple of the identity, write c*I(n)",
    "-": "for a multiple of the identity, write c*I(n)",
    "*": "* is entry by entry, and @ is the matrix product",
    "sqrt": "for a matrix, write sqrtm",
    "exp": "for a matrix, write expm",
    "log": "for a matrix, write logm",
    "@": "* multiplies by a number, and .T transposes",
}


class Shaped(NamedTuple):
    node: Any
    shape: Shape = ()


def described(shape: Shape) -> str:
    lengths = ", ".join(map(text, shape))
    return ["a number", f"vector({lengths})", f"matrix({lengths})"][len(shape)]


def are_equal(one: Shape, other: Shape) -> bool:
    return list(map(text, one)) == list(map(text, other))


def applied(name: str, *operands: Shaped, written: str = "") -> Shaped:
    """The operation of this name that takes these shapes."""
    candidates = operations.named(name)
    for operation in candidates:
        if (shape := _result(operation, operands)) is not None:
            nodes = [operand.node for operand in operands]
            if step := OPERATIONS.get(operation.through):
                nodes[0] = Applied.of(step.key, operands[0].shape[:1], nodes[0])
            return Shaped(Applied.of(operation.key, shape, *nodes), shape)
    given = " and ".join(described(operand.shape) for operand in operands) or "nothing"
    hint = _HINTS.get(name) or "it takes " + ", or ".join(map(_wanted, candidates))
    word = {"[]": "indexing", "negative": "-"}.get(name, name)
    raise InvalidInput(f"the shapes in {written!r} do not fit: {word} is given {given}; {hint}")


def _result(operation: Operation, operands: Sequence[Shaped]) -> Shape | None:
    if list(map(len, operation.takes)) != [len(operand.shape) for operand in operands]:
        return None
    lengths = {"n": operands[0].node} if operation.name == "I" else {}
    for axes, operand in zip(operation.takes, operands, strict=True):
        for axis, length in zip(axes, operand.shape, strict=True):
            if not are_equal((lengths.setdefault(axis, length),), (length,)):
                return None
    return tuple(lengths[axis] for axis in operation.gives)


def _wanted(operation: Operation) -> str:
    forms = ["a number", "vector({})", "matrix({}, {})"]
    return " and ".join(forms[len(axes)].format(*axes) for axes in operation.takes)
