"""From a SymPy relation or a plain function to a formula, and back."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cache

import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, BooleanAtom

from margincheck.checks.formula import tree
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.scope import FUNCTIONS
from margincheck.checks.formula.tree import Apply, Comparison, Logic, Node, Word, name_of, number
from margincheck.checks.kinds import Integer, Real, Variable
from margincheck.checks.operations.entry import Function
from margincheck.checks.python.quantity import Quantity, QuantityCall, quantity
from margincheck.checks.python.watched import WatchedDefinition
from margincheck.checks.python.written import PythonComparison, Unsimplified, meant_numbers
from margincheck.theory.errors import InvalidInput

AS_TEXT = "or state it as text with conjecture(...), which is checked as it is typed"
USE_EQ = f"write Eq(a, b) for a == b and Ne(a, b) for a != b, {AS_TEXT}"
_USUAL = ("positive", "negative", "integer")
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "oo": sympy.oo}
# SymPy's names for the functions that the language calls otherwise.
_NAMES = {"Mod": "%", "Abs": "abs", "Min": "min", "Max": "max", "ceiling": "ceil"}
_NAMES |= {"Add": "+", "Mul": "*", "Pow": "^", "binomial": "binom"}
_LOGIC = {"not": sympy.Not, "implies": sympy.Implies, "iff": sympy.Equivalent}
_LOGIC |= {"and": sympy.And, "or": sympy.Or}


class Embedded(sympy.Dummy):
    """A part of a formula that SymPy has no form for. It passes through SymPy as a symbol."""

    node: Node


def from_python(
    part: object, variables: Mapping[str, Variable], constants: Mapping[str, Fraction]
) -> Node:
    """Refuses what Python or SymPy has changed beyond recovery."""
    if isinstance(part, int):
        raise InvalidInput(f"a premise or conclusion is already {part}; {USE_EQ}")
    if callable(part) and not isinstance(part, sympy.Basic):
        part = quantity(getattr(part, "__name__", "").strip("<>") or "predicate", exact=part)
    if not isinstance(part, Quantity | Boolean):
        raise InvalidInput(f"{part!r:.60} is neither a relation nor a function")
    for each in sympy.preorder_traversal(part):
        if isinstance(each, PythonComparison):
            raise InvalidInput(f"Python made == or != True or False, for all cases; {USE_EQ}")
        if isinstance(each, BooleanAtom):
            raise InvalidInput(
                f"a part was already {each} when the claim got it, since Python or SymPy settled"
                f" it; use symbols without assumptions, {USE_EQ}"
            )
        if each.is_Symbol and not isinstance(each, Quantity | Embedded):
            _require_assumptions(each, variables.get(each.name), constants.get(each.name))
    return _condition(meant_numbers(part))


def _condition(part: sympy.Basic) -> Node:
    if isinstance(part, Relational):
        return Comparison(from_sympy(part.lhs), part.rel_op, from_sympy(part.rhs))
    for word, kind in _LOGIC.items():
        if isinstance(part, kind):
            in_order = kind not in (sympy.And, sympy.Or)
            return Logic(word, tuple(map(_condition, part.args)), in_order)
    if isinstance(part, Quantity):
        return from_sympy(part)
    raise InvalidInput(f"{part!s:.60} is not a condition that a claim can use")


def from_sympy(part: sympy.Basic) -> Node:
    """The formula of a number."""
    if isinstance(part, Embedded):
        return part.node
    if isinstance(part, Unsimplified):
        return from_sympy(part.args[0])
    if isinstance(part, Quantity | QuantityCall):
        return Word(part.definition, tuple(map(from_sympy, part.args)))
    if part.is_Atom:
        return _atom(part)
    if part.is_Add:
        # SymPy keeps no order, and a reader expects the number and the negative terms last.
        terms = sorted(part.args, key=lambda x: (name_of(from_sympy(x)) == "-", bool(x.is_Number)))
        return applied("+", *map(from_sympy, terms))
    if part.is_Mul or _divisor(part) is not None:
        return _product(sympy.Mul.make_args(part))
    if part.is_Pow and part.exp is sympy.S.Half:
        return applied("sqrt", from_sympy(part.base))
    name = _NAMES.get(own := type(part).__name__, own)
    is_sympys = type(part).__module__.startswith("sympy") or part.is_Pow or own == "Abs"
    if not is_sympys or name not in (*FUNCTIONS, "%", "^"):
        raise InvalidInput(f"{own} cannot be used in a formula; define a quantity")
    if name == "log" and len(part.args) == 2:
        return from_sympy(sympy.log(part.args[0]) / sympy.log(part.args[1]))
    return applied(name, *map(from_sympy, part.args))


def _atom(part: sympy.Atom) -> Node:
    if part.is_Symbol:
        return tree.Variable(part.name)
    if part is sympy.zoo or part is sympy.nan:
        return applied("/", 0)
    if part.is_Number and part.is_extended_negative:
        return applied("-", _atom(-part))
    if part.is_Rational:
        return number(Fraction(part.p, part.q))
    named = (applied(name) for name, value in _CONSTANTS.items() if part is value)
    return next(named, None) or _other_constant(part)


@cache
def _other_constant(part: sympy.Atom) -> Node:
    """A float that is no simple fraction, or a constant such as the golden ratio."""
    nearest = float(part) if part.is_real else math.nan
    if part.is_Float:
        # The watcher finds the literal 1.0 in this code, and so calls the evidence `float`.
        return Word(
            WatchedDefinition(name=str(part), exact=lambda: 1.0 * nearest, numeric=lambda: nearest)
        )
    return Word(Definition(name=str(part), exact=lambda: part, numeric=lambda: nearest))


def _product(factors: tuple[sympy.Expr, ...]) -> Node:
    first, *rest = factors
    if first.is_Number and first.is_extended_negative and rest:
        return applied("-", _product((*([] if first == -1 else [-first]), *rest)))
    above = [from_sympy(x) for x in factors if _divisor(x) is None] or [number(1)]
    below = [applied("/", from_sympy(x)) for x in map(_divisor, factors) if x is not None]
    return applied("*", *above, *below) if above[1:] or below else above[0]


def _divisor(part: sympy.Expr) -> sympy.Expr | None:
    """What a factor such as 1/x or x⁻² divides by. Returns None for any other factor."""
    if not (part.is_Pow and part.exp.is_Rational and part.exp < 0):
        return None
    return part.base if part.exp == -1 else sympy.Pow(part.base, -part.exp, evaluate=False)


def to_sympy(node: Node) -> sympy.Basic:
    """The SymPy form of a number's formula, so that a claim in Python can build on one in text."""
    match node:
        case tree.Number(value):
            return sympy.Rational(value)
        case tree.Variable(name, ()):
            return sympy.Symbol(name)
        case Apply(Function(name=name), operands, ()):
            if (found := _function_in_sympy(name, list(map(to_sympy, operands)))) is not None:
                return found
    embedded = Embedded(text(node))
    embedded.node = node
    return embedded


def _function_in_sympy(name: str, operands: list[sympy.Basic]) -> sympy.Basic | None:
    """Returns None if SymPy has no such function."""
    if name == "-":
        return sympy.Mul(-1, *operands, evaluate=False)
    if name == "/":
        return sympy.Pow(*operands, -1, evaluate=False)
    if not operands:
        return _CONSTANTS.get(name)
    function = getattr(sympy, {own: x for x, own in _NAMES.items()}.get(name, name), None)
    return None if function is None else function(*operands, evaluate=False)


def _require_assumptions(
    symbol: sympy.Symbol, kind: Variable | None, constant: Fraction | None
) -> None:
    """SymPy has simplified with the symbol's assumptions, so they must hold on every case."""
    if constant is not None:
        known = sympy.Rational(constant)
    elif isinstance(kind, Real | Integer):
        known = _any_value(kind)
    else:
        return
    assumed = symbol.assumptions0
    if unmet := [name for name in assumed if getattr(known, f"is_{name}") is not assumed[name]]:
        names = [name for name in unmet if assumed[name]] or [f"not {name}" for name in unmet]
        plainest = min(names, key=lambda name: (name not in _USUAL, len(name)))
        raise InvalidInput(
            f"SymPy was told that {symbol} is {plainest}, which the domain does not"
            f" give; use Symbol({symbol.name!r}) without assumptions, {AS_TEXT}"
        )


def _any_value(kind: Real | Integer) -> sympy.Symbol:
    """A symbol that assumes just what holds for all values of a variable."""
    whole = isinstance(kind, Integer)
    facts = {"integer" if whole else "real": True}
    if kind.low is not None and kind.low >= 0:
        facts["nonnegative" if whole and kind.low == 0 else "positive"] = True
    elif not isinstance(kind.high, str | None) and kind.high <= 0:
        facts["nonpositive" if whole and kind.high == 0 else "negative"] = True
    return sympy.Dummy(**facts)
