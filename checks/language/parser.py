"""The expression language of `margincheck try`. Text is parsed, and never executed."""

import ast
import difflib
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from margincheck.checks.language.evaluation import Evaluation
from margincheck.checks.language.extended import TooLarge
from margincheck.checks.language.logic import AndThen, OrElse
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Domain
from margincheck.checks.model.quantity import Undefined
from margincheck.checks.model.written import negated
from margincheck.checks.quantities import points, spectra
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput, LimitExceeded, Undecided

MAX_LENGTH = 2000
MAX_DEPTH = 40
MAX_DEGREE = 1000
LANGUAGES = {"points": points, "spectra": spectra}

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_CHAINS: dict[type, Any] = {
    op: kin for kin in ((ast.Add, ast.Sub), (ast.Mult, ast.Div)) for op in kin
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ceil": sympy.ceiling,
    "floor": sympy.floor,
    "abs": sympy.Abs,
    "sqrt": sympy.sqrt,
    "min": sympy.Min,
    "max": sympy.Max,
}
_GRAMMAR = f"numbers, + - * / ^, comparisons, and, or, not, {', '.join(_FUNCTIONS)}"
_RESPELLINGS = {"^": "**", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*"}
_RESPELLINGS |= {"γ": "gamma", "α": "alpha", "²": "**2"}


def vocabulary(over: str) -> dict[str, Any]:
    if over not in LANGUAGES:
        raise InvalidInput(f"cannot range over {over!r}; choose {' or '.join(LANGUAGES)}")
    module = LANGUAGES[over]
    return {name: getattr(module, name) for name in module.__all__ if name != "domain"}


def summary() -> str:
    lists = (f"Over {over}: {', '.join(vocabulary(over))}." for over in LANGUAGES)
    return f"EXPR has {_GRAMMAR}. {' '.join(lists)}"


def conjecture(
    id: str,
    *,
    over: str,
    then: str,
    given: Sequence[str] = (),
    constants: Mapping[str, Any] | None = None,
    **details: Any,
) -> Claim:
    """A claim written in the language of `margincheck try`. The text is checked as it is typed.

    Parameters
    ----------
    id : str
        One line of text that names it.
    over : {"points", "spectra"}
        The cases, and so the names that it may use.
    then : str
        The conclusion.
    given : sequence of str
        The premises.
    constants : dict, optional
        Named numbers, which `sharpen` may move.
    **details
        Any other argument of `Claim`, such as `expected`.

    Returns
    -------
    Claim
        For `check`, `sharpen` or a file of claims.

    Examples
    --------
    >>> conjecture("mine", over="points", given=["m >= 2"], then="margin^2 <= lambda_min")
    <Claim 'mine'>
    """
    names = vocabulary(over)
    for name in constants or {}:
        if not name.isidentifier() or name in names or name in _FUNCTIONS:
            raise InvalidInput(f"{name!r} cannot name a constant; choose a new name, such as c")
        names[name] = sympy.Symbol(name)
    domain: Domain = LANGUAGES[over].domain
    premises = [parse(premise, names) for premise in ([given] if isinstance(given, str) else given)]
    conclusion = parse(then, names)
    return Claim(
        id, over=domain, given=premises, then=conclusion, constants=constants or {}, **details
    )


def parse(expression: str, names: Mapping[str, Any]) -> sympy.Basic:
    """A condition as an unevaluated SymPy tree, so that what was typed is what is checked."""
    if len(expression) > MAX_LENGTH:
        raise LimitExceeded(f"an expression is limited to {MAX_LENGTH} characters")
    source = " ".join(expression.translate(str.maketrans(_RESPELLINGS)).split())
    try:
        if "#" in source:
            raise SyntaxError("# is not part of the language")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source, mode="eval").body
    except (RecursionError, MemoryError):
        raise LimitExceeded(f"an expression may be nested at most {MAX_DEPTH} deep") from None
    except (SyntaxError, ValueError) as error:
        raise InvalidInput(
            f"cannot read {expression[:80]!r}: {getattr(error, 'msg', error)}. {_hint(source)}"
        ) from None
    return _Reader(source, names).condition(tree, 0)


def _hint(source: str) -> str:
    if re.search(r"->|=>|[→⇒⟹]|\b(implies|if|then)\b", source):
        return "Give each premise with --if (`given` in Python), and the conclusion with --then"
    return "Write products with *, and equality with =="


class _Reader:
    def __init__(self, source: str, names: Mapping[str, Any]) -> None:
        self._source = source
        self._names = names

    def condition(self, node: ast.expr, depth: int) -> sympy.Basic:
        _require_shallow(depth)
        match node:
            case ast.BoolOp(op, values):
                kind = AndThen if isinstance(op, ast.And) else OrElse
                return kind(*(self.condition(value, depth + 1) for value in values))
            case ast.UnaryOp(ast.Not(), operand):
                return sympy.Not(self.condition(operand, depth + 1), evaluate=False)
            case ast.Compare(left, ops, others) if all(type(op) in _RELATIONS for op in ops):
                sides = [self.number(side, depth + 1) for side in (left, *others)]
                links = [
                    sympy.Rel(a, b, _RELATIONS[type(op)], evaluate=False)
                    for a, op, b in zip(sides, ops, sides[1:], strict=False)
                ]
                return links[0] if len(links) == 1 else AndThen(*links)
        self.number(node, depth)
        raise InvalidInput(f"{self._text(node)!r} is a number; compare it with something")

    def number(self, node: ast.expr, depth: int) -> Any:
        _require_shallow(depth)
        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return sympy.Rational(inputs.rational_number(self._text(node), "a number"))
            case ast.Name(name):
                if isinstance(found := self._look_up(name), sympy.Basic):
                    return found
                raise InvalidInput(f"{name} is a function; write {name}(...)")
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.number(operand, depth + 1)
            case ast.UnaryOp(ast.USub(), operand):
                return negated(self.number(operand, depth + 1))
            case ast.BinOp(_, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow()):
                return self._chain(node, depth)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, [self.number(x, depth + 1) for x in arguments])
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                raise InvalidInput(f"{self._text(node)!r} is not a number, or not a comparison")
        raise InvalidInput(f"{self._text(node)!r} is not in the language, which has {_GRAMMAR}")

    def _chain(self, node: ast.BinOp, depth: int) -> Any:
        """Python nests `a + b - c` to the left, though to a reader it is flat."""
        links = [node]
        kin = _CHAINS.get(type(node.op))
        while kin and isinstance(left := links[-1].left, ast.BinOp) and type(left.op) in kin:
            links.append(left)
        value = self.number(links[-1].left, depth + 1)
        for link in reversed(links):
            value = self._arithmetic(link, value, self.number(link.right, depth + 1))
        return value

    def _arithmetic(self, node: ast.BinOp, left: Any, right: Any) -> Any:
        if isinstance(node.op, ast.Pow):
            return self._power(node, sympy.Pow(left, right, evaluate=False))
        if isinstance(node.op, ast.Add | ast.Sub):
            term = right if isinstance(node.op, ast.Add) else negated(right)
            return sympy.Add(*sympy.Add.make_args(left), term, evaluate=False)
        if isinstance(node.op, ast.Div):
            if left.is_Rational and right.is_Rational and right != 0:
                return left / right
            right = sympy.Pow(right, -1, evaluate=False)
        return sympy.Mul(*sympy.Mul.make_args(left), right, evaluate=False)

    def _power(self, node: ast.BinOp, power: Any) -> Any:
        try:
            _constant(power)
            if power.free_symbols and _degree(power) > MAX_DEGREE:
                raise TooLarge("")
        except TooLarge:
            raise LimitExceeded(f"{self._text(node)} would be too large to compute") from None
        return power

    def _call(self, name: str, arguments: list[Any]) -> Any:
        function = self._look_up(name)
        if isinstance(function, sympy.Basic):
            raise InvalidInput(f"{name} is not a function; write it without brackets")
        if name in ("min", "max"):
            if len(arguments) < 2:
                raise InvalidInput(f"{name} takes two or more arguments")
        elif len(arguments) != 1:
            raise InvalidInput(f"{name} takes one argument, not {len(arguments)}")
        return function(*arguments, evaluate=False)

    def _look_up(self, name: str) -> Any:
        known = {**self._names, **_FUNCTIONS}
        if name not in known:
            nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.4)
            hint = f"did you mean {nearest[0]}? Known" if nearest else "known"
            raise InvalidInput(f"unknown name {name}; {hint} names: {', '.join(self._names)}")
        return known[name]

    def _text(self, node: ast.expr) -> str:
        return ast.get_source_segment(self._source, node) or ""


def _require_shallow(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"an expression may be nested at most {MAX_DEPTH} deep")


def _constant(node: Any) -> Any:
    """The value of an expression without names, or None if it has names or no value."""
    if node.free_symbols or any(hasattr(n, "definition") for n in sympy.preorder_traversal(node)):
        return None
    try:
        return Evaluation({}).value(node)
    except TooLarge:
        raise
    except (Undefined, Undecided):
        return None


def _degree(node: Any) -> Any:
    """How many times over an expression can multiply the digits of its names' values."""
    if node.is_Pow and (exponent := _constant(node.exp)) is not None:
        return max(abs(exponent), Fraction(1)) * _degree(node.base)
    return max((_degree(part) for part in node.args), default=Fraction(1))
