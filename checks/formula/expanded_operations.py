"""The operations of the language, on expressions in unknowns."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from margincheck.checks.extrema.algebra import determinant
from margincheck.checks.extrema.conditions import Condition, every, some, test
from margincheck.checks.extrema.expressions import (
    Expression,
    Unshown,
    call,
    choice,
    ratio_of,
    total,
)
from margincheck.checks.formula.tree import Apply
from margincheck.checks.operations import layouts
from margincheck.checks.operations.entry import EVERYWHERE, Function
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.operations.function_values import function_in
from margincheck.theory.arithmetic import arrays
from margincheck.theory.piecewise.symbolic import Piece, PiecewiseFunction, Spline

_HIGHEST_POWER, _LARGEST_DETERMINANT = 24, 4
# These only move or multiply entries, and so their exact forms take expressions too.
_MOVING = {".T", "[]", "outer", "diag", *(each.name for each in layouts.ENTRIES)}
_of_each = np.frompyfunc(Expression.of, 1, 1)


class Operations:
    """`need` is told each condition without which a result has no value."""

    def __init__(self, need: Callable[[Condition], None]) -> None:
        self._need = need

    def applied(self, node: Apply, operands: Sequence[Any]) -> Any:
        if node.name != "norm" and any(isinstance(each, float) for each in operands):
            raise Unshown("a number beside its variable is infinite")
        if isinstance(node.operation, Function):
            of_numbers = partial(self._of_numbers, node.operation)
            return np.frompyfunc(of_numbers, len(operands), 1)(*operands)
        first, *others = operands
        if node.name in _MOVING:
            others = [each if np.ndim(each) else _known(each) for each in others]
            return _of_each(node.operation.exact(first, *others))
        match node.name:
            case "@":
                return first @ others[0]
            case "sum" | "prod" | "min" | "max":
                return self.joined(node.name, list(first.flat), ())
            case "trace":
                return total(first.diagonal())
            case "norm":
                return self._norm(list(np.ravel(first)), *others)
            case "det" if len(first) <= _LARGEST_DETERMINANT:
                return determinant(first)
            case "^" if _known(others[0]) in range(_HIGHEST_POWER):
                factors = [first] * int(_known(others[0]))
                return reduce(operator.matmul, factors, _of_each(arrays.identity(len(first))))
            case "value at" | "value at each" | "gradient at" | "slope at each":
                return self._of_a_function(node.name, first, others[0])
            case "kl":
                return self._divergence(first, others[0])
        raise Unshown(f"its variable stands inside {node.name or 'a spectrum'}")

    def joined(self, word: str, terms: list[Any], shape: Sequence[int]) -> Any:
        if word == "sum":
            return sum(terms, _of_each(arrays.zeros(shape))) if shape else total(terms)
        if word == "prod":
            return math.prod(terms, start=Expression.of(1))
        if not terms:
            raise Undefined(f"the {word} of an empty range")
        sign = 1 if word == "max" else -1
        options = list(dict.fromkeys(each * sign for each in terms))
        return (call("max", *options) if options[1:] else options[0]) * sign

    def _of_numbers(self, function: Function, *operands: Expression) -> Expression:
        name, x = function.name, operands[0]
        if name in ("+", "*", "min", "max"):
            return self.joined({"+": "sum", "*": "prod"}.get(name, name), list(operands), ())
        if name == "-":
            return -x
        if all(each.is_constant for each in operands):
            return call(name, *operands)
        match name:
            case "^":
                return self._power(*operands)
            case "sqrt":
                return self._power(x, Expression.of(Fraction(1, 2)))
            case "/":
                return self._power(x, Expression.of(-1))
            case "log" | "log2":
                self._need(_is_positive(x) or test(-x, "<"))
                return call("log", x) * (call("/", call("log", 2)) if name == "log2" else 1)
            case "xlogy":
                return self._xlogy(*operands)
            case "cosh" | "sinh":
                other = call("exp", -x) * (1 if name == "cosh" else -1)
                return (call("exp", x) + other) * Fraction(1, 2)
            case "tanh":
                return 1 - 2 * call("/", call("exp", 2 * x) + 1)
            case "lambertw":
                self._need(test(-x - call("exp", -1), "<="))
            case "Gamma":
                self._need(some([test(-x, "<"), test(x - call("floor", x), "!=")]))
            case _ if function.domain != EVERYWHERE:
                raise Unshown(f"its variable stands inside {name}")
        return call(name, x)

    def _power(self, base: Expression, exponent: Expression) -> Expression:
        if not exponent.is_constant:
            if not (base.is_constant and base.offset > 0):
                raise Unshown("its variable stands in both a base and an exponent")
            return call("exp", exponent * call("log", base))
        if not isinstance(power := exponent.offset, Fraction):
            power = power.simplified()
        if base.is_constant:
            return call("^", base, power)
        if power < 0:
            self._need(_is_positive(base) or test(base, "!="))
            return self._power(call("/", base), Expression.of(-power))
        if isinstance(power, Fraction) and power.denominator == 1:
            if power > _HIGHEST_POWER:
                raise Unshown("its degree is too high")
            return base ** int(power)
        self._need(_is_positive(base, or_zero=True) or test(-base, "<="))
        return call("sqrt", base) if power == Fraction(1, 2) else call("^", base, power)

    def _norm(self, entries: list[Expression], order: Expression | float = 2.0) -> Expression:
        p = order if isinstance(order, float) else _known(order)
        if p <= 0:
            raise Undefined("a norm whose p is not positive")
        sizes = [call("abs", each) for each in entries]
        if p == math.inf or len(entries) == 1:
            return self.joined("max", sizes, ())
        if p == 1:
            return total(sizes)
        if p == 2:
            return call("sqrt", total(each * each for each in entries))
        return call("^", total(call("^", each, p) for each in sizes), 1 / p)  # type: ignore[arg-type]

    def _of_a_function(self, name: str, table: np.ndarray, x: Any) -> Any:
        function = function_in(np.frompyfunc(_known, 1, 1)(table))
        read: Callable[..., Any] = self._value if name.startswith("value") else self._gradient
        if not name.endswith("each"):
            return read(function, x)
        return np.frompyfunc(lambda own: np.ravel(read(function, np.array([own])))[0], 1, 1)(x)

    def _value(self, function: PiecewiseFunction, x: np.ndarray) -> Expression:
        y = list(function.coordinates(x))
        pieces = map(partial(_by_pieces, Piece.value), function.splines, y)
        return total([*pieces, self.joined("max", [each.value(y) for each in function.planes], ())])

    def _gradient(self, function: PiecewiseFunction, x: np.ndarray) -> np.ndarray:
        y = list(function.coordinates(x))
        levels = [each.value(y) for each in function.planes]
        if not function.is_convex_or_concave:
            if levels[1:]:
                raise Unshown("its gradient may have no value")
            for spline, own in zip(function.splines, y, strict=True):
                self._need(every(test(own - cut, "!=") for cut in spline.kinks))
        slopes: Any = _of_each(arrays.array(function.planes[-1].slopes))
        for place in reversed(range(len(levels) - 1)):
            is_highest = every(test(each - levels[place], "<=") for each in levels[place + 1 :])
            plane: Any = _of_each(arrays.array(function.planes[place].slopes))
            slopes = np.frompyfunc(partial(choice, is_highest), 2, 1)(plane, slopes)
        return function.turned(
            slopes + list(map(partial(_by_pieces, Piece.slope), function.splines, y))
        )

    def _xlogy(self, a: Expression, b: Expression) -> Expression:
        if ratio := ratio_of(a, b):
            self._need(test(-b, "<="))
            return call("xlogx", b) * ratio
        if (is_zero := test(a, "==")) is True:
            return Expression.of(0)
        if b.is_constant and b.offset <= 0:
            self._need(is_zero)
            return Expression.of(0)
        self._need(some([is_zero, test(-b, "<")]))
        return a * call("log", b) if b.is_constant else choice(is_zero, 0 * a, a * call("log", b))

    def _divergence(self, p: Any, q: Any) -> Expression:
        """It is written out only where the second law is known, and none of its weights is 0."""
        if not np.ndim(p):
            p, q = [p, 1 - p], [q, 1 - q]
        weights = list(map(_known, q))
        if min(weights) <= 0 or sum(weights) != 1:
            raise Unshown("its kl may be infinite")
        self._need(test(total(p) - 1, "=="))
        return total(self._xlogy(x, x * (1 / y)) for x, y in zip(p, weights, strict=True))


def _by_pieces(
    read: Callable[[Piece, Expression], Any], spline: Spline, y: Expression
) -> Expression:
    found = read(spline.pieces[-1], y)
    for cut, piece in zip(spline.cuts[::-1], spline.pieces[-2::-1], strict=True):
        found = choice(test(y - cut, "<"), read(piece, y), found)
    return found


def _known(expression: Expression) -> Any:
    if not expression.is_constant:
        raise Unshown("its variable stands where a fixed number must")
    return expression.offset


def _is_positive(expression: Expression, *, or_zero: bool = False) -> bool:
    """Whether that is plain from its terms."""
    terms = expression.terms.items()
    is_never_negative = all(
        factor > 0 and all(n % 2 == 0 or x.name in ("exp", "abs", "sqrt") for x, n in monomial)
        for monomial, factor in terms
    )
    has_no_zero = any(all(x.name == "exp" for x, _ in monomial) for monomial, _ in terms)
    return is_never_negative and (or_zero or has_no_zero)
