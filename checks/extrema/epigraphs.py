"""Writes a convex expression as a linear one, in further unknowns that lie above convex curves.

An expression that these rules do not show to be convex is refused. Each curve gives cvxpy a
constraint, and gives the exact program tangents: linear constraints that all its points meet.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from flint import arb

from margincheck.checks.extrema.conditions import unknowns_in
from margincheck.checks.extrema.expressions import (
    Atom,
    Expression,
    Unshown,
    call,
    ratio_of,
    total,
    unknown,
)
from margincheck.checks.extrema.quadratics import quadratic
from margincheck.checks.extrema.spans import Span
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import to_fraction
from margincheck.theory.arithmetic.rational import simplest_near

if TYPE_CHECKING:
    import cvxpy as cp

_DIGITS = 1e-9  # to which a tangent's slope is rounded
_LARGEST_MATRIX = 5
InCvxpy: TypeAlias = Callable[[Expression], "cp.Expression"]  # of a linear expression
InFloats: TypeAlias = Callable[[Expression], float]  # its value at the solver's point


class Curve(Protocol):
    def constraint(self, cp: Any, linear: InCvxpy) -> "cp.Constraint": ...

    def tangents(self, at: InFloats, step: float) -> Iterator[Expression]:
        """Yields expressions that are at most 0 on all its points, and nearly 0 near this one."""


class Epigraph:
    """`linear` has expressions that are at most 0."""

    def __init__(self, unknowns: Sequence[Atom]) -> None:
        self.unknowns = list(unknowns)
        self.linear: list[Expression] = []
        self.curves: list[Curve] = []
        self._known: dict[tuple[Atom, int], Expression] = {}

    def require(self, gap: Expression) -> None:
        """Adds the constraint that a convex expression is at most 0."""
        self.linear.append(self.above(gap))

    def require_semidefinite(self, rows: Sequence[Sequence[Expression]]) -> None:
        if len(rows) > _LARGEST_MATRIX or not all(
            x.degree <= 1 and x.is_rational for row in rows for x in row
        ):
            raise Unshown("its matrix is too large, or not linear")
        self.curves.append(_Semidefinite(np.array(rows, dtype=object)))

    def above(self, expression: Expression) -> Expression:
        """A linear expression whose least value, over the further unknowns, is this one's."""
        polynomial, rest = self.split(expression)
        linear = Expression({x: c for x, c in polynomial.terms.items() if sum(n for _, n in x) < 2})
        squares = _squares(polynomial - linear)
        terms = (self._over(_Power(base, Fraction(2))) * factor for factor, base in squares)
        return total([linear, rest, *terms])

    def split(self, expression: Expression) -> tuple[Expression, Expression]:
        """Its polynomial part, and a linear expression `above` the rest."""
        expression = _with_entropies(expression)
        if not expression.is_rational:
            raise Unshown("a coefficient is irrational")
        polynomial, parts = {}, []
        for monomial, factor in expression.terms.items():
            assert isinstance(factor, Fraction)
            if all(atom.is_unknown for atom, _ in monomial):
                polynomial[monomial] = factor
                continue
            (atom, power), *others = monomial
            if others or power > 1:
                raise Unshown("it is not shown to be convex")
            if (key := (atom, 1 if factor > 0 else -1)) not in self._known:
                self._known[key] = self._convex(atom) if factor > 0 else self._concave(atom)
            parts.append(self._known[key] * abs(factor))
        return Expression(polynomial), total(parts)

    def _new(self) -> Expression:
        self.unknowns.append(unknown(1 + max(each.number for each in self.unknowns)))
        return Expression.of(self.unknowns[-1])

    def _over(self, curve: "_OfOneNumber | _Norm") -> Expression:
        curve.top = self._new()
        self.curves.append(curve)
        return curve.top

    def _convex(self, atom: Atom) -> Expression:
        """A linear expression above the atom."""
        inner, *others = atom.arguments
        if atom.name in ("abs", "max"):
            top = self._new()
            for each in atom.arguments if others else (inner, -inner):
                self.require(each - top)
            return top
        if atom.name == "exp":
            return self._over(_Exponential(self.above(inner)))
        if atom.name == "sqrt":
            return self._over(_Norm(_squares(inner)))
        if atom.name == "xlogx" and inner.degree == 1 and inner.is_rational:
            return self._over(_Entropy(inner))
        if atom.name == "log":
            return self._above_a_logarithm(inner)
        exponent = others[0].offset if atom.name == "^" else None
        if isinstance(exponent, Fraction) and exponent > 1:
            # A power rises wherever it has a value.
            return self._over(_Power(self.above(inner), exponent))
        raise Unshown("it is not shown to be convex")

    def _concave(self, atom: Atom) -> Expression:
        """A linear expression above minus the atom."""
        inner, *others = atom.arguments
        if atom.name == "log":
            return self._over(_MinusLogarithm(-self.above(-inner)))
        exponent = others[0].offset if atom.name == "^" else Fraction(1, 2)
        if atom.name in ("sqrt", "^") and isinstance(exponent, Fraction) and 0 < exponent < 1:
            return self._over(_Power(-self.above(-inner), exponent))
        raise Unshown("it is not shown to be convex")

    def _above_a_logarithm(self, inner: Expression) -> Expression:
        """Of a sum of exponentials."""
        top = self._new()
        self.require(inner * call("exp", -top) - 1)
        return top


def _with_entropies(expression: Expression) -> Expression:
    """Finds each multiple of u·log(u)."""
    for atom in (each for each in expression.atoms if each.name == "log"):
        own = {x - {(atom, 1)}: c for x, c in expression.terms.items() if (atom, 1) in x}
        if factor := ratio_of(beside := Expression(own), atom.arguments[0]):
            expression += call("xlogx", atom.arguments[0]) * factor - beside * Expression.of(atom)
    return expression


def _squares(expression: Expression) -> list[tuple[Fraction, Expression]]:
    """Writes a quadratic that is never negative as positive multiples of squares of linear ones."""
    square, line, offset = quadratic(expression, unknowns := unknowns_in(True, expression))
    form = np.block([[square, line[:, None] / 2], [line[None] / 2, arrays.array([[offset]])]])
    if not (arrays.is_rational(form) and arrays.is_semidefinite(form)):
        raise Unshown("it is not shown to be convex")
    found, entries = [], [*map(Expression.of, unknowns), Expression.of(1)]
    for place in range(len(form)):
        if pivot := form[place, place]:
            row = form[place] / pivot
            found.append((pivot, total(x * c for x, c in zip(entries, row, strict=True))))
            form = form - pivot * np.outer(row, row)
    return found


def _rational(value: float) -> Fraction:
    if not np.isfinite(value):
        raise Unshown("the solver's point is out of range")
    return simplest_near(value, _DIGITS)


def _at_least(ball: arb) -> Fraction:
    if not ball.is_finite():
        raise Unshown("the solver's point is out of range")
    upper = to_fraction(Span.of(ball).upper.fmpq())
    return simplest_near(upper + 2 * abs(upper) * Fraction(_DIGITS**1.5), _DIGITS**1.5)


class _OfOneNumber:
    """top ≥ φ(base), for a convex φ. Then top ≥ s·base − φ*(s) for every s, with φ's conjugate."""

    top: Expression
    is_on_the_whole_line = False

    def __init__(self, base: Expression) -> None:
        self.base = base

    def in_cvxpy(self, cp: Any, base: "cp.Expression") -> "cp.Expression":
        raise NotImplementedError

    def slope(self, base: float) -> float:
        raise NotImplementedError

    def conjugate(self, slope: arb) -> arb:
        raise NotImplementedError

    def constraint(self, cp: Any, linear: InCvxpy) -> "cp.Constraint":
        return self.in_cvxpy(cp, linear(self.base)) <= linear(self.top)

    def tangents(self, at: InFloats, step: float) -> Iterator[Expression]:
        for move in (-step, step):
            if self.is_on_the_whole_line:
                near = at(self.base) + move * max(abs(at(self.base)), step)
            else:
                near = max(at(self.base), _DIGITS) * (1 + move)
            with np.errstate(all="ignore"):
                slope = _rational(self.slope(np.float64(near)))
            with algebraic.at_precision(128):
                offset = _at_least(self.conjugate(algebraic.ball(slope)))
            yield self.base * slope - offset - self.top


class _Exponential(_OfOneNumber):
    is_on_the_whole_line = True

    def in_cvxpy(self, cp: Any, base: "cp.Expression") -> "cp.Expression":
        return cp.exp(base)

    def slope(self, base: float) -> float:
        return max(np.exp(base), 1e-30)

    def conjugate(self, slope: arb) -> arb:
        return slope * (slope.log() - 1)


class _MinusLogarithm(_OfOneNumber):
    def in_cvxpy(self, cp: Any, base: "cp.Expression") -> "cp.Expression":
        return -cp.log(base)

    def slope(self, base: float) -> float:
        return -1 / base

    def conjugate(self, slope: arb) -> arb:
        return -1 - (-slope).log()


class _Entropy(_OfOneNumber):
    def in_cvxpy(self, cp: Any, base: "cp.Expression") -> "cp.Expression":
        return -cp.entr(base)

    def slope(self, base: float) -> float:
        return np.log(base) + 1

    def conjugate(self, slope: arb) -> arb:
        return (slope - 1).exp()


class _Power(_OfOneNumber):
    """A power above 1, or minus one below 1. Only a square has a value at negative numbers."""

    def __init__(self, base: Expression, exponent: Fraction) -> None:
        super().__init__(base)
        self._exponent, self._sign = exponent, 1 if exponent > 1 else -1
        self.is_on_the_whole_line = exponent == 2

    def in_cvxpy(self, cp: Any, base: "cp.Expression") -> "cp.Expression":
        return self._sign * cp.power(base, float(self._exponent))

    def slope(self, base: float) -> float:
        return self._sign * float(self._exponent) * base ** float(self._exponent - 1)

    def conjugate(self, slope: arb) -> arb:
        if self.is_on_the_whole_line:
            return slope * slope / 4
        exponent = algebraic.ball(self._exponent)
        touch = (self._sign * slope / exponent) ** (1 / (exponent - 1))
        return slope * touch * (1 - 1 / exponent)


class _Norm:
    """top ≥ the root of a weighted sum of squares. Its tangents are Cauchy's inequality."""

    top: Expression

    def __init__(self, squares: Sequence[tuple[Fraction, Expression]]) -> None:
        self._squares = squares

    def constraint(self, cp: Any, linear: InCvxpy) -> "cp.Constraint":
        entries = [float(weight) ** 0.5 * linear(base) for weight, base in self._squares]
        return cp.norm(cp.hstack(entries)) <= linear(self.top)

    def tangents(self, at: InFloats, step: float) -> Iterator[Expression]:
        roots = np.array([float(weight) ** 0.5 for weight, _ in self._squares])
        vector = roots * [at(base) for _, base in self._squares]
        vector /= max(float(np.linalg.norm(vector)), _DIGITS**0.5)
        for move in step * np.vstack([np.eye(len(roots)), -np.eye(len(roots))]):
            own = list(zip(map(_rational, (vector + move) / roots), self._squares, strict=True))
            with algebraic.at_precision(128):
                square = sum(weight * x**2 for x, (weight, _) in own)
                length = _at_least(algebraic.ball(square).sqrt())
            yield total(base * (weight * x) for x, (weight, base) in own) - self.top * length


class _Semidefinite:
    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix

    def constraint(self, cp: Any, linear: InCvxpy) -> "cp.Constraint":
        return cp.bmat([list(map(linear, row)) for row in self._matrix]) >> 0

    def tangents(self, at: InFloats, step: float) -> Iterator[Expression]:
        """vᵀMv ≥ 0, for vectors near those on which the solver's matrix is least."""
        values, vectors = np.linalg.eigh(np.vectorize(at)(self._matrix))
        for i in np.flatnonzero(values <= max(values[0], step * values[-1])):
            others = np.delete(vectors.T, i, axis=0)
            for vector in vectors.T[i] + step * np.vstack([others, -others]):
                own = arrays.array([Fraction(round(x / _DIGITS**0.75)) for x in vector])
                yield -total((self._matrix * np.outer(own, own)).flat)
