"""Python's operators on our symbols, made to keep what was written.

SymPy simplifies as it builds: `m * margin / margin` becomes `m`, which has a value where the
formula has none. And `m == 2` is plain False. Here an operator gives SymPy's own result only if
nothing was lost, and `==` leaves a trace that a claim can refuse. SymPy's algorithms, such as
`simplify`, see the usual operators.
"""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from types import FrameType
from typing import TypeAlias

import sympy
from sympy.core.sympify import converter
from sympy.logic.boolalg import BooleanFunction

from margincheck.checks.python.decimals import meant

_Operator: TypeAlias = Callable[[sympy.Expr, sympy.Expr], sympy.Expr]
_EVALUATED: dict[str, _Operator] = {
    "add": sympy.Add,
    "sub": lambda a, b: sympy.Add(a, sympy.Mul(-1, b)),
    "mul": sympy.Mul,
    "truediv": lambda a, b: sympy.Mul(a, sympy.Pow(b, -1)),
    "pow": sympy.Pow,
}
_UNEVALUATED: dict[str, _Operator] = {
    "add": lambda a, b: sympy.Add(a, b, evaluate=False),
    "sub": lambda a, b: sympy.Add(a, negated(b), evaluate=False),
    "mul": lambda a, b: sympy.Mul(a, b, evaluate=False),
    "truediv": lambda a, b: sympy.Mul(a, sympy.Pow(b, -1, evaluate=False), evaluate=False),
    "pow": lambda a, b: sympy.Pow(a, b, evaluate=False),
}
# The frames through which SymPy hands an operator to the other operand.
_DISPATCH = {"binary_op_wrapper", "_func", "__sympifyit_wrapper", "sqrt", "root", "cbrt"}


class PythonComparison(BooleanFunction):
    """Marks where `a == b` or `a != b` stood in a formula, in place of `Eq` or `Ne`."""


class _Compared(int):
    """Python's answer to `==`. It acts as that bool, until SymPy takes it into a formula."""

    def __repr__(self) -> str:
        return repr(bool(self))

    def _joined(self, *other: object) -> PythonComparison:
        return sympy.sympify(self)

    __and__ = __or__ = __xor__ = __invert__ = __rshift__ = _joined


converter[_Compared] = lambda _: PythonComparison(sympy.Dummy())


def _called_by_sympy() -> bool:
    """Whether the operator was used by one of SymPy's algorithms, and not by a user's formula."""
    frame = inspect.currentframe()
    while frame is not None and _only_passes_it_on(frame):
        frame = frame.f_back
    return frame is not None and _is_sympys(frame)


def _only_passes_it_on(frame: FrameType) -> bool:
    if frame.f_globals is globals():
        return True
    return _is_sympys(frame) and (frame.f_code.co_name in _DISPATCH or _is_dunder(frame))


def _is_sympys(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("sympy.")


def _is_dunder(frame: FrameType) -> bool:
    name = frame.f_code.co_name.strip("_")
    return name in _UNEVALUATED or name.removeprefix("r") in _UNEVALUATED


def _arithmetic(name: str, *, reflected: bool = False) -> _Operator:
    def apply(self: sympy.Expr, other: sympy.Expr) -> sympy.Basic:
        try:
            other = sympy.sympify(other, strict=True)
        except sympy.SympifyError:
            return NotImplemented
        if not isinstance(other, sympy.Expr) or other.is_Matrix:
            return NotImplemented
        if _called_by_sympy():
            return _EVALUATED[name](*((other, self) if reflected else (self, other)))
        left, right = (meant_numbers(other), self) if reflected else (self, meant_numbers(other))
        written = _UNEVALUATED[name](left, right)
        return _kept(_EVALUATED[name](left, right), written)

    return apply


def _relation(symbol: str, name: str) -> _Operator:
    def apply(self: sympy.Expr, other: sympy.Expr) -> sympy.Basic:
        result = getattr(sympy.Expr, f"__{name}__")(self, other)
        folded = result is sympy.true or result is sympy.false
        if folded and not _called_by_sympy():
            return sympy.Rel(self, other, symbol, evaluate=False)
        return result

    return apply


class KeepsWriting:
    """Gives our symbols, and what is built from them, operators that simplify nothing away."""

    __slots__ = ()
    _op_priority = sympy.Expr._op_priority + 1

    __add__, __radd__ = _arithmetic("add"), _arithmetic("add", reflected=True)
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", reflected=True)
    __mul__, __rmul__ = _arithmetic("mul"), _arithmetic("mul", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("truediv"), _arithmetic("truediv", reflected=True)
    __pow__, __rpow__ = _arithmetic("pow"), _arithmetic("pow", reflected=True)
    __lt__, __le__ = _relation("<", "lt"), _relation("<=", "le")
    __gt__, __ge__ = _relation(">", "gt"), _relation(">=", "ge")

    def __neg__(self: sympy.Expr) -> sympy.Expr:
        return self * -1

    def __eq__(self, other: object) -> bool | _Compared:  # type: ignore[override]
        equal = self is other or self._equals(other)
        return equal if equal or _called_by_sympy() else _Compared(False)

    def __ne__(self, other: object) -> bool | _Compared:  # type: ignore[override]
        equal = self is other or self._equals(other)
        return not equal if equal or _called_by_sympy() else _Compared(True)

    def __hash__(self) -> int:
        return super().__hash__()

    def _equals(self: sympy.Expr, other: sympy.Basic) -> bool:
        same_kind = isinstance(other, sympy.Basic) and self.func is other.func
        return bool(same_kind and self._hashable_content() == other._hashable_content())

    def _eval_power(self: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr | None:
        """Lets `sqrt(x)` keep these operators."""
        result = super()._eval_power(exponent)  # type: ignore[misc]
        if result is None and exponent.is_Rational and not exponent.is_Integer:
            return _TWINS[sympy.Pow](self, exponent, evaluate=False)
        return result

    def _eval_Abs(self) -> sympy.Expr:
        """SymPy takes an `Abs` to be finite, and would settle `Abs(x) < oo` unasked."""
        return _TWINS[sympy.Abs](self, evaluate=False)


class Unsimplified(KeepsWriting, sympy.Expr):
    """Hides its one argument from SymPy's automatic simplification."""

    is_commutative = True

    def __new__(cls, formula: sympy.Expr, **options: object) -> sympy.Expr:
        return formula if formula.is_Atom else super().__new__(cls, formula)

    def doit(self, **hints: object) -> sympy.Expr:
        return self.args[0].doit(**hints)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return self.doit().diff(symbol)

    def _sympystr(self, printer: sympy.StrPrinter) -> str:
        return f"({printer.doprint(self.args[0])})"


def _twin(kind: type[sympy.Expr]) -> type[sympy.Expr]:
    """A subclass with our operators, which SymPy cannot tell from `kind`."""
    members = {"func": property(lambda _: kind), "__hash__": kind.__hash__, "__slots__": ()}
    members["__reduce_ex__"] = lambda self, _: (kind, self.args or (self.name,))
    metaclass: type[type] = type(kind)
    return metaclass(kind.__name__, (KeepsWriting, kind), members)


_TWINS = {kind: _twin(kind) for kind in (sympy.Symbol, sympy.Add, sympy.Mul, sympy.Pow, sympy.Abs)}


def symbols(names: str) -> list[sympy.Symbol]:
    """Makes symbols as `sympy.symbols` does, but with operators that keep what was written."""
    return [_TWINS[sympy.Symbol](name) for name in names.split()]


def meant_numbers(formula: sympy.Basic) -> sympy.Basic:
    """Puts a rational in place of each float that stands for one, and evaluates nothing."""
    if (
        formula.is_Float
        and math.isfinite(formula)
        and (number := meant(float(formula))) is not None
    ):
        # A SymPy float may hold more digits than Python's.
        is_pythons = sympy.Rational(formula) == sympy.Rational(float(formula))
        return sympy.Rational(number) if is_pythons else formula
    parts = list(map(meant_numbers, formula.args))
    is_same = all(new is old for new, old in zip(parts, formula.args, strict=True))
    return formula if is_same else formula.func(*parts, evaluate=False)


def negated(term: sympy.Expr) -> sympy.Expr:
    return -term if term.is_Rational else sympy.Mul(-1, term, evaluate=False)


def _kept(result: sympy.Expr, written: sympy.Expr) -> sympy.Expr:
    """Returns SymPy's `result`, unless it lost a part of `written` that may have no value."""
    if Counter(_hazards(written)) - Counter(_hazards(result)):
        return Unsimplified(written)
    is_plain = type(result) in _TWINS and result.args
    return _TWINS[type(result)](*result.args, evaluate=False) if is_plain else result


def _hazards(formula: sympy.Expr) -> Iterator[Hashable]:
    """Yields all that could be infinite or undefined: symbols, calls, divisors and radicands."""
    for node in sympy.preorder_traversal(formula):
        if node.is_Symbol or node.is_Function:
            yield node
        elif node.is_Pow and not node.exp.is_Integer:
            yield "root", node.base, bool(node.exp.is_negative)
        elif node.is_Pow and node.exp < 0:
            yield from (("divisor", factor) for factor in _factors(node.base))


def _factors(product: sympy.Expr) -> Iterator[sympy.Expr]:
    for factor in sympy.Mul.make_args(product):
        if factor.is_Pow and factor.exp.is_Integer and factor.exp > 0:
            yield factor.base
        elif not factor.is_Number or factor.is_zero:
            yield factor
