"""The lines of `--let`: variables of each kind, random names, and abbreviations."""

import ast
import keyword
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import sympy
from sympy.core.symbol import Str

from margincheck.checks.language import laws
from margincheck.checks.language.evaluation import constant
from margincheck.checks.language.nodes import Chance, Random, free_indices
from margincheck.checks.language.reader import Reader
from margincheck.checks.language.scope import FUNCTIONS, Abbreviation, Scope, unknown
from margincheck.checks.language.shapes import Shaped
from margincheck.checks.language.source import Source, respelt
from margincheck.checks.variables import (
    Array,
    Covariance,
    Definite,
    Integer,
    Orthogonal,
    Probabilities,
    Projection,
    Real,
    Signs,
    Symmetric,
    Variable,
)
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_VARIABLES = 32
_NUMBERS: dict[str, Variable] = {
    "real": Real(None, None),
    "positive": Real(),
    "integer": Integer(None, None),
    "natural": Integer(1, None),
}
# For each axis, which of the declaration's sizes it has.
_ARRAYS: dict[str, tuple[Callable[..., Array], tuple[int, ...]]] = {
    "vector": (Array, (0,)),
    "nonnegative": (partial(Array, low=0), (0,)),
    "signs": (Signs, (0,)),
    "weights": (Probabilities, (0,)),
    "matrix": (Array, (0, 1)),
    "symmetric": (Symmetric, (0, 0)),
    "psd": (Covariance, (0, 0)),
    "pd": (Definite, (0, 0)),
    "orthogonal": (Orthogonal, (0, 0)),
    "projection": (Projection, (0, 0)),
}
KINDS = [*_NUMBERS, *(f"{k}({'m, ' * max(sizes)}n)" for k, (_, sizes) in _ARRAYS.items())]
LAWS = [f"{law}({', '.join([*wanted, '…'])})" for law, wanted in laws.PARAMETERS.items()]


def declare(line: str, scope: Scope) -> None:
    text = respelt(line)
    if found := re.fullmatch(r"([^:=~]*):(.*)", text):
        kind, shape = _kind(Source(found[2]), scope)
        for name in found[1].split(","):
            _variable(name.strip(), kind, shape, scope)
    elif found := re.fullmatch(r"([^:=~]*)~(.*)", text):
        law, shape, parameters = _law(Source(found[2]), scope)
        for name in map(str.strip, found[1].split(",")):
            _claim_name(name, scope)
            scope.names[name] = Shaped(Random.of(name, shape, Str(law), *parameters), shape)
    elif found := re.fullmatch(r"([^:=~(<>!]*)(?:\(([^)]*)\))? ?=(?!=)(.*)", text):
        parameters = [] if found[2] is None else [x.strip() for x in found[2].split(",")]
        _abbreviation(found[1].strip(), parameters, Source(found[3]), scope)
    else:
        raise InvalidInput(
            f"cannot read the declaration {line[:80]!r}; write it as 'a, b: real' or 'r = a + b',"
            " and give a premise with --if"
        )


def _kind(source: Source, scope: Scope) -> tuple[Variable, tuple[Any, ...]]:
    match source.tree:
        case ast.Name(word) if word in _NUMBERS:
            return _NUMBERS[word], ()
        case ast.Call(ast.Name(word), arguments, []) if word in _ARRAYS:
            kind, axes = _ARRAYS[word]
            if len(arguments) == max(axes) + 1:
                sizes = [_size(each, source, scope, is_side=len(axes) == 2) for each in arguments]
                names = tuple(str(getattr(sizes[axis], "name", sizes[axis])) for axis in axes)
                return kind(names), tuple(sizes[axis] for axis in axes)
    raise InvalidInput(
        f"{source.of(source.tree)!r} is no kind of variable; choose from {', '.join(KINDS)}"
    )


def _law(source: Source, scope: Scope) -> tuple[str, tuple[Any, ...], list[Any]]:
    match source.tree:
        case ast.Name(law) | ast.Call(ast.Name(law), _, []) if law in laws.PARAMETERS:
            wanted, given = laws.PARAMETERS[law], getattr(source.tree, "args", [])
            if len(sizes := given[len(wanted) :]) <= 2 and len(given) >= len(wanted):
                pairs = zip(wanted, given, strict=False)
                parameters = [_parameter(*pair, source, scope) for pair in pairs]
                shape = tuple(_size(x, source, scope, is_side=len(sizes) == 2) for x in sizes)
                return law, shape, parameters
    raise InvalidInput(
        f"{source.of(source.tree)!r} is no law; choose from {', '.join(LAWS)}, with no size for a"
        " number, one for a vector and two for a matrix"
    )


def _parameter(role: str, node: ast.expr, source: Source, scope: Scope) -> Any:
    if role == "n":
        return _size(node, source, scope, is_side=False)
    if isinstance(node, ast.Name) and source.of(node) not in scope.names:
        _variable(source.of(node), Real(0, 1), (), scope)
    chance, shape = Reader(source, scope).value(node, 0)
    if shape or free_indices(chance) or chance.has(Chance) or not 0 <= (constant(chance) or 0) <= 1:
        raise InvalidInput(f"{source.of(node)} cannot be a probability; give a number from 0 to 1")
    return chance


def _size(node: ast.expr, source: Source, scope: Scope, *, is_side: bool) -> Any:
    written = source.of(node)
    if isinstance(node, ast.Name) and written not in scope.names:
        _variable(written, _NUMBERS["natural"], (), scope)
    return scope.as_size(Reader(source, scope).value(node, 0).node, written, is_side=is_side)


def _variable(name: str, kind: Variable, shape: tuple[Any, ...], scope: Scope) -> None:
    _claim_name(name, scope)
    if len(scope.declared) == MAX_VARIABLES:
        raise LimitExceeded(f"a statement is limited to {MAX_VARIABLES} variables")
    scope.declared.append(name)
    scope.variables[name] = kind
    scope.names[name] = Shaped(sympy.Symbol(name), shape)


def _abbreviation(name: str, parameters: Sequence[str], source: Source, scope: Scope) -> None:
    _claim_name(name, scope)
    for parameter in parameters:
        _require_name(parameter)
    if len(set(parameters)) < len(parameters):
        raise InvalidInput(f"two parameters of {name} have one name")
    nodes = list(ast.walk(source.tree))
    bound = [source.of(node.target) for node in nodes if isinstance(node, ast.comprehension)]
    for used in (source.of(node) for node in nodes if isinstance(node, ast.Name)):
        if used not in (*scope.names, *parameters, *bound, *FUNCTIONS, "pi"):
            raise InvalidInput(f"{name} may use earlier names only: {unknown(used, scope.names)}")
    if not parameters:
        before = scope.parts_read
        Reader(source, scope).either(source.tree)
        scope.parts_read = before
    scope.names[name] = Abbreviation(tuple(parameters), source, dict(scope.names))


def _claim_name(name: str, scope: Scope) -> None:
    _require_name(name)
    if name in scope.own_names or name in scope.variables or name in scope.axes:
        raise InvalidInput(f"{name} already names something in this statement; choose another name")
    scope.own_names.add(name)


def _require_name(name: str) -> None:
    if not name.isidentifier() or (keyword.iskeyword(name) and name != "lambda"):
        raise InvalidInput(f"{name!r} cannot be a name; use letters, digits and _")
