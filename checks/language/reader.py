"""An expression as an unevaluated SymPy tree, so that what was typed is what is checked."""

import ast
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from margincheck.checks.language import extended, laws, shapes
from margincheck.checks.language.evaluation import MAX_TERMS, constant
from margincheck.checks.language.exact_arrays import MAX_EXPONENT
from margincheck.checks.language.logic import AndThen, OrElse
from margincheck.checks.language.nodes import (
    Chance,
    Index,
    Named,
    Ordered,
    Quantified,
    Random,
    Range,
    free_indices,
    unnamed,
)
from margincheck.checks.language.scope import (
    FUNCTIONS,
    OF_ARRAYS,
    OF_NUMBERS,
    OF_RANGES,
    Abbreviation,
    Scope,
    unknown,
)
from margincheck.checks.language.shapes import Shaped, described
from margincheck.checks.language.source import Source, require_shallow
from margincheck.checks.model.written import negated
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded

MAX_DEGREE = 1000
MAX_NESTED_RANGES = 4
GRAMMAR = "numbers, + - * / ^ %, @, comparisons, << >>, and, or, not, v[i], A.T"
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_ORDERS = {ast.LShift: "<<", ast.RShift: ">>"}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_OPERATORS |= {ast.MatMult: "@", ast.Mod: "%"}
_CHAINS: dict[type, Any] = {
    op: kin for kin in ((ast.Add, ast.Sub), (ast.Mult, ast.Div, ast.MatMult)) for op in kin
}


class Reader:
    """`names` adds to the scope's: a range's index, or an abbreviation's parameters.

    `ranges` has the length of each range that is open, or 1 where that is not yet known.
    """

    def __init__(
        self,
        source: Source,
        scope: Scope,
        names: Mapping[str, Any] | None = None,
        ranges: tuple[int, ...] = (),
    ) -> None:
        self._source, self._scope, self._ranges = source, scope, ranges
        self._names = scope.names if names is None else names
        self._text = source.of

    def condition(self, node: ast.expr, depth: int = 0) -> Any:
        if isinstance(found := self.either(node, depth), Shaped):
            what = described(found.shape)
            raise InvalidInput(f"{self._text(node)!r} is {what}; compare it with something")
        return found

    def value(self, node: ast.expr, depth: int) -> Shaped:
        if not isinstance(found := self.either(node, depth), Shaped):
            raise InvalidInput(f"{self._text(node)!r} is not a number, or not a comparison")
        return found

    def either(self, node: ast.expr, depth: int = 0) -> Any:
        """A Shaped for a value, and a SymPy node for a condition."""
        require_shallow(depth)
        self._scope.count_part()
        depth += 1
        match node:
            case ast.BoolOp(op, values):
                kind = AndThen if isinstance(op, ast.And) else OrElse
                parts = (self.condition(value, depth) for value in values)
                return kind(
                    *(x for part in parts for x in (part.args if type(part) is kind else [part]))
                )
            case ast.UnaryOp(ast.Not(), operand):
                return sympy.Not(self.condition(operand, depth), evaluate=False)
            case ast.Compare(left, ops, others) if all(type(op) in _RELATIONS for op in ops):
                signs = [_RELATIONS[type(op)] for op in ops]
                return self._compared(node, [left, *others], signs, depth)
            case ast.BinOp(_, ast.LShift() | ast.RShift()):
                links = _links(node, tuple(_ORDERS))
                sides = [links[0].left, *(link.right for link in links)]
                return self._compared(node, sides, [_ORDERS[type(x.op)] for x in links], depth)
            case ast.Constant(value) if type(value) in (int, float):
                return Shaped(sympy.Rational(inputs.rational_number(self._text(node), "a number")))
            case ast.Name():
                return self._name(self._text(node), depth)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.value(operand, depth)
            case ast.UnaryOp(ast.USub(), operand):
                found = self.value(operand, depth)
                return (
                    shapes.applied("negative", found)
                    if found.shape
                    else Shaped(negated(found.node))
                )
            case ast.BinOp(_, op) if type(op) in _OPERATORS:
                return self._chain(node, depth)
            case ast.Attribute(inner, "T"):
                return shapes.applied(".T", self.value(inner, depth), written=self._text(node))
            case ast.Subscript(inner, at):
                return self._entry(node, [inner, *getattr(at, "elts", [at])], depth)
            case ast.Call(ast.Name() as function, arguments, []):
                return self._call(node, self._text(function), arguments, depth)
        raise InvalidInput(f"{self._text(node)!r} is not in the language, which has {GRAMMAR}")

    def _name(self, name: str, depth: int) -> Any:
        found = self._names.get(name, Shaped(sympy.pi) if name == "pi" else None)
        if isinstance(found, Abbreviation) and not found.parameters:
            return self._expanded(name, found, [], depth)
        if isinstance(found, Shaped):
            return found
        if found is None and name not in FUNCTIONS:
            raise unknown(name, self._names)
        raise InvalidInput(f"{name} is a function; write {name}(...)")

    def _compared(
        self, whole: ast.expr, sides: Sequence[ast.expr], signs: Sequence[str], depth: int
    ) -> Any:
        values = [self.value(side, depth) for side in sides]
        links = [
            _relation(left, sign, right, self._text(whole))
            for left, sign, right in zip(values, signs, values[1:], strict=False)
        ]
        return links[0] if len(links) == 1 else AndThen(*links)

    def _chain(self, node: ast.BinOp, depth: int) -> Shaped:
        links = _links(node, _CHAINS.get(type(node.op), ()))
        value = self.value(links[0].left, depth)
        for position, link in enumerate(links):
            right, sign = self.value(link.right, depth), _OPERATORS[type(link.op)]
            if value.shape or right.shape or sign == "@":
                require_shallow(depth + position)
                value = self._on_arrays(sign, [value, right], link)
            else:
                value = Shaped(arithmetic(value.node, sign, right.node, self._text(link)))
        return value

    def _on_arrays(self, name: str, operands: Sequence[Shaped], node: ast.expr) -> Shaped:
        if name == "%":
            raise InvalidInput(f"% is for numbers alone, and not for {self._text(node)!r}")
        if name == "^" and len(operands[0].shape) == 2:
            self._scope.lengthens(operands[1].node)
            if abs(constant(operands[1].node) or 0) > MAX_EXPONENT:
                raise LimitExceeded(f"a matrix's exponent is limited to {MAX_EXPONENT}")
        return shapes.applied(name, *operands, written=self._text(node))

    def _entry(self, whole: ast.expr, parts: Sequence[ast.expr], depth: int) -> Shaped:
        array, *positions = (self.value(part, depth) for part in parts)
        for position, length in zip(positions, array.shape, strict=False):
            at = position.node
            if at.is_Rational and (at < 1 or at.q > 1 or (length.is_Integer and at > length)):
                raise InvalidInput(
                    f"{self._text(whole)} is no entry of {described(array.shape)}; count from 1"
                )
        return self._on_arrays("[]", [array, *positions], whole)

    def _call(self, whole: ast.expr, name: str, arguments: Sequence[Any], depth: int) -> Any:
        own = self._names.get(name)
        if own is None and name not in FUNCTIONS:
            raise unknown(name, self._names)
        is_hidden = name in self._scope.own_names or isinstance(getattr(own, "node", 0), Index)
        is_value = isinstance(own, Shaped) or getattr(own, "parameters", None) == ()
        if is_value and (is_hidden or name not in FUNCTIONS):
            raise InvalidInput(f"{name} is not a function; write it without brackets")
        match arguments:
            case _ if name in ("P", "E") and own is None:
                return self._chance(name, arguments, depth)
            case [ast.GeneratorExp(body, clauses)] if name in OF_RANGES and own is None:
                return self._range(name, body, clauses, depth)
        values = [self.value(argument, depth) for argument in arguments]
        if isinstance(own, Abbreviation):
            return self._expanded(name, own, values, depth)
        has_arrays = any(value.shape for value in values)
        if not has_arrays and isinstance(own, Shaped):
            raise InvalidInput(f"{name} is not a function; write it without brackets")
        if not has_arrays and (function := own or OF_NUMBERS.get(name)):
            return Shaped(_of_numbers(name, function, [value.node for value in values]))
        if name in OF_RANGES and not (has_arrays and name in OF_ARRAYS):
            raise InvalidInput(f"{name} takes a range, as in {name}(... for i in 1..n)")
        if name == "I" and len(values) == 1 and not has_arrays:
            size = self._scope.as_size(values[0].node, self._text(arguments[0]), is_side=True)
            values = [Shaped(size)]
        if (name := {"ln": "log"}.get(name, name)) not in OF_ARRAYS:
            raise InvalidInput(f"{name} takes a number, and not {described(values[0].shape)}")
        return self._on_arrays(name, values, whole)

    def _chance(self, name: str, arguments: Sequence[ast.expr], depth: int) -> Shaped:
        if len(arguments) != 1:
            raise InvalidInput(f"{name} takes one argument; join conditions with `and`")
        read = (
            Shaped(self.condition(arguments[0], depth))
            if name == "P"
            else self.value(arguments[0], depth)
        )
        node = Chance.of(name, read.shape, laws.with_totals(read.node))
        if not node.randoms:
            raise InvalidInput(
                f"nothing in {name}({self._text(arguments[0])}) is random; declare a name with ~"
            )
        return Shaped(node, read.shape)

    def _expanded(self, name: str, form: Abbreviation, values: Sequence[Shaped], depth: int) -> Any:
        if len(values) != len(form.parameters):
            raise InvalidInput(f"{name} takes {len(form.parameters)} arguments, not {len(values)}")
        names = {**form.names, **dict(zip(form.parameters, values, strict=True))}
        before = self._scope.parts_read
        found = Reader(form.source, self._scope, names, self._ranges).either(
            form.source.tree, depth
        )
        if not isinstance(found, Shaped):
            return found
        node = Named.of(name, found.node, *(value.node for value in values))
        self._scope.parts_read = before
        # An argument is read once, and may be written out many times.
        for _ in sympy.preorder_traversal(node):
            self._scope.count_part()
        return Shaped(node, found.shape)

    def _range(
        self, word: str, body: ast.expr, clauses: Sequence[ast.comprehension], depth: int
    ) -> Any:
        match clauses[0]:
            case ast.comprehension(ast.Name() as target, ast.BinOp(low, ast.BitOr(), high), ifs, 0):
                ends = [self._end(end, depth) for end in (low, high)]
            case _:
                raise InvalidInput(f"write a range as {word}(... for i in 1..n), with both ends")
        if len(self._ranges) == MAX_NESTED_RANGES:
            raise LimitExceeded(f"ranges may be nested at most {MAX_NESTED_RANGES} deep")
        first, last = map(constant, ends)
        ranges = (*self._ranges, 1 if last is None else max(1, math.floor(last - (first or 0))))
        if math.prod(ranges) > MAX_TERMS:
            raise LimitExceeded(f"ranges are limited to {MAX_TERMS} terms in all")
        index = Index.of(self._text(target), sympy.Integer(len(self._ranges)))
        names = {**self._names, index.label: Shaped(index)}
        inner = Reader(self._source, self._scope, names, ranges)
        filters = tuple(inner.condition(each, depth) for each in ifs)
        is_logical = word in ("all", "any")
        if clauses[1:]:
            term = inner._range(word, body, clauses[1:], depth + 1)
        else:
            term = inner.condition(body, depth) if is_logical else inner.value(body, depth)
        if is_logical:
            return Quantified.of(word, (), index, *ends, filters, term)
        if term.shape and word != "sum":
            raise InvalidInput(f"{word} takes numbers, and not {described(term.shape)}")
        return Shaped(Range.of(word, term.shape, index, *ends, filters, term.node), term.shape)

    def _end(self, node: ast.expr, depth: int) -> Any:
        end = self.value(node, depth)
        if end.shape or (end.node.is_Rational and not end.node.is_Integer):
            raise InvalidInput(f"a range ends at whole numbers, and not at {self._text(node)}")
        if any(isinstance(each, Random) for each in free_indices(end.node)):
            raise InvalidInput(
                f"a range cannot end at {self._text(node)}, which is random; use `if`"
            )
        self._scope.lengthens(end.node)
        return end.node


def _links(node: ast.BinOp, kin: Sequence[type]) -> list[ast.BinOp]:
    """Python nests `a + b - c` to the left, though to a reader it is flat."""
    links = [node]
    while isinstance(left := links[-1].left, ast.BinOp) and type(left.op) in kin:
        links.append(left)
    return links[::-1]


def _relation(left: Shaped, sign: str, right: Shaped, written: str) -> Any:
    shape = left.shape or right.shape
    is_order = sign in _ORDERS.values()
    if not shape and not is_order:
        return sympy.Rel(left.node, right.node, sign, evaluate=False)
    given = f"{written!r} compares {described(left.shape)} with {described(right.shape)}"
    if not is_order and sign not in ("==", "!="):
        hint = "A << B or A >> B" if len(shape) == 2 else f"norm(v) {sign} 1"
        hint += ", or all(... for i in 1..n) for the entries"
        raise InvalidInput(f"{given}, and {sign} is for numbers; write {hint}")
    has_zero = any(side.node is sympy.S.Zero for side in (left, right))
    if not (has_zero or shapes.are_equal(left.shape, right.shape)):
        raise InvalidInput(f"{given}; the shapes must be equal, or one side 0")
    if is_order and (len(shape) != 2 or not shapes.are_equal(shape, shape[::-1])):
        raise InvalidInput(f"{given}, and {sign} is for square matrices")
    return Ordered.of(sign, shape, left.node, right.node)


def arithmetic(left: Any, sign: str, right: Any, written: str) -> Any:
    if sign == "^":
        base, exponent = constant(left), constant(right)
        power = sympy.Pow(left, right, evaluate=False)
        if (
            _degree(power) > MAX_DEGREE
            if base is None
            else extended.is_too_long(base, exponent or 0)
        ):
            raise LimitExceeded(f"{written} would be too large to compute")
        return power
    if sign == "%":
        return sympy.Mod(left, right, evaluate=False)
    if sign in "+-":
        term = right if sign == "+" else negated(right)
        return sympy.Add(*sympy.Add.make_args(left), term, evaluate=False)
    if sign == "/":
        if left.is_Rational and right.is_Rational and right != 0:
            return left / right
        right = sympy.Pow(right, -1, evaluate=False)
    return sympy.Mul(*sympy.Mul.make_args(left), right, evaluate=False)


def _of_numbers(name: str, function: Any, arguments: list[Any]) -> Any:
    if name in ("min", "max"):
        if len(arguments) < 2:
            raise InvalidInput(f"{name} takes two or more arguments, or a range")
    elif len(arguments) != 1:
        raise InvalidInput(f"{name} takes one argument, not {len(arguments)}")
    return function(*arguments, evaluate=False)


def _degree(node: Any) -> Any:
    """How many times over an expression can multiply the digits of its names' values."""
    node = unnamed(node)
    if node.is_Pow and (exponent := constant(node.exp)) is not None:
        return max(abs(exponent), Fraction(1)) * _degree(node.base)
    return max((_degree(part) for part in node.args), default=Fraction(1))
