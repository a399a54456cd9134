"""Reads the source of a `Claim(...)` for operators that leave no trace in its formula.

With plain SymPy symbols, `Or(n == 1, n >= 2)` and `n == 1 or n >= 2` both arrive as `n >= 2`.
"""

import ast
import inspect
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType, ModuleType
from typing import NamedTuple

import sympy

from margincheck.checks.python.conversion import AS_TEXT, USE_EQ
from margincheck.checks.python.quantity import Quantity, QuantityCall
from margincheck.theory.errors import InvalidInput

_CONNECTIVES = {"And", "Or", "Not", "Implies", "Equivalent", "Xor", "Nand", "Nor", "ITE"}


class _Parsed(NamedTuple):
    """A file's calls that have a `then`, by the line and column where they end; its assignments."""

    calls: dict[tuple[int, int], ast.Call]
    assignments: list[ast.Assign]


def proofread(frame: FrameType) -> None:
    """Checks the source of the call in `frame` that is making a claim, if it has a source."""
    place = inspect.getframeinfo(frame, context=0).positions
    tree = _parsed("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    if place is None or tree is None:
        return
    names = {**frame.f_globals, **frame.f_locals}
    for node in _formula_nodes(tree, (place.end_lineno or 0, place.end_col_offset or 0)):
        for operand in _conditions_of(node):
            equates = isinstance(operand, ast.Compare) and any(
                isinstance(op, ast.Eq | ast.NotEq) for op in operand.ops
            )
            if equates and any(_is_symbolic(_value(n, names)) for n in _eager_nodes(operand)):
                raise InvalidInput(f"Python settled `{ast.unparse(operand)}` at once; {USE_EQ}")
            if isinstance(node, ast.BoolOp) and isinstance(_value(operand, names), Quantity):
                raise InvalidInput(
                    f"Python settled `{ast.unparse(node)}` at once; write And, Or, {AS_TEXT}"
                )


@lru_cache(maxsize=4)
def _parsed(source: str) -> _Parsed | None:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return None
    calls = {
        (node.end_lineno or 0, node.end_col_offset or 0): node
        for node in nodes
        if isinstance(node, ast.Call) and any(word.arg == "then" for word in node.keywords)
    }
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    return _Parsed(calls, sorted(assignments, key=lambda node: node.lineno))


def _formula_nodes(tree: _Parsed, end: tuple[int, int]) -> Iterator[ast.AST]:
    """Yields the syntax of `given` and `then`, and of the last assignment to each name in them."""
    calls, assignments = tree
    words = calls[end].keywords if end in calls else []
    pending: list[ast.AST] = [word.value for word in words if word.arg in ("given", "then")]
    while pending:
        for node in _eager_nodes(pending.pop()):
            yield node
            if isinstance(node, ast.Name):
                earlier = [
                    each.value
                    for each in assignments
                    if (each.end_lineno or 0) < node.lineno
                    and ast.unparse(each.targets[0]) == node.id
                ]
                pending += earlier[-1:]


def _eager_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the syntax that runs at once. It skips a lambda, and the test of an `if`."""
    if not isinstance(node, ast.Lambda | ast.comprehension):
        yield node
        for child in ast.iter_child_nodes(node):
            if child is not getattr(node, "test", None):
                yield from _eager_nodes(child)


def _conditions_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments) if name in _CONNECTIVES:
            return [n for a in arguments for n in _eager_nodes(a) if isinstance(n, ast.Compare)]
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.RShift(), right):
            return [left, right]
        case ast.BoolOp(_, operands):
            return operands
    return []


def _value(node: ast.AST, names: dict[str, object]) -> object:
    if isinstance(node, ast.Attribute):
        owner = _value(node.value, names)
        return vars(owner).get(node.attr) if isinstance(owner, ModuleType) else None
    return names.get(node.id) if isinstance(node, ast.Name) else None


def _is_symbolic(value: object) -> bool:
    if isinstance(value, type):
        return issubclass(value, QuantityCall)
    return isinstance(value, sympy.Basic) and not value.is_number
