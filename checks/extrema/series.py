"""Taylor series of a smooth expression in one unknown: in balls, or in rationals where they are."""

from fractions import Fraction
from typing import Any

from flint import arb, arb_series, fmpq, fmpq_series

from margincheck.checks.extrema.expressions import Atom, Expression
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact, to_fmpq

_METHODS = {name: name for name in ("exp", "log", "sqrt", "sin", "cos", "erf", "lambertw")}
_METHODS["Gamma"] = "gamma"


class _NoSeries(Exception):
    pass


def in_balls(expression: Expression, at: arb, length: int) -> list[arb] | None:
    """Encloses the first coefficients of the series about every point of the ball."""
    found = _coefficients(expression, arb_series([at, 1], prec=length), length)
    return found if found and all(each.is_finite() for each in found) else None


def in_rationals(expression: Expression, at: Fraction, length: int) -> list[fmpq] | None:
    return _coefficients(expression, fmpq_series([to_fmpq(at), 1], prec=length), length)


def _coefficients(expression: Expression, unknown: Any, length: int) -> list[Any] | None:
    try:
        series = _Series(unknown).of(expression)
    except (_NoSeries, ValueError, ZeroDivisionError):  # FLINT raises these where there is none
        return None
    return [series[n] for n in range(length)] if series.prec >= length else None


class _Series:
    def __init__(self, unknown: Any) -> None:
        self._unknown, self._known = unknown, dict[Atom, Any]()
        self._is_exact = isinstance(unknown, fmpq_series)

    def of(self, expression: Expression) -> Any:
        found = self._constant(Fraction(0))
        for monomial, factor in expression.terms.items():
            term = self._constant(factor)
            for atom, power in monomial:
                if atom not in self._known:
                    self._known[atom] = self._of_atom(atom)
                for _ in range(power):
                    term *= self._known[atom]
            found += term
        return found

    def _constant(self, value: Exact) -> Any:
        if not self._is_exact:
            return arb_series([algebraic.ball(value)], prec=self._unknown.prec)
        if not isinstance(value, Fraction):
            raise _NoSeries
        return fmpq_series([to_fmpq(value)], prec=self._unknown.prec)

    def _of_atom(self, atom: Atom) -> Any:
        if atom.is_unknown:
            return self._unknown
        inner = self.of(atom.arguments[0])
        if atom.name in ("log", "sqrt", "^", "xlogx") and not inner[0] > 0:
            raise _NoSeries
        if atom.name == "/" and (inner[0] > 0 or inner[0] < 0):
            return self._constant(Fraction(1)) / inner
        if atom.name == "^":
            return (inner.log() * self.of(atom.arguments[1])).exp()
        if atom.name == "xlogx":
            return inner * inner.log()
        if atom.name == "Phi" and not self._is_exact:
            return (-inner / arb(2).sqrt()).erfc() / 2
        if not hasattr(inner, method := _METHODS.get(atom.name, "")):
            raise _NoSeries
        return getattr(inner, method)()
