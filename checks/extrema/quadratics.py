"""The exact supremum of a quadratic over an ellipsoid, or over its surface."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from margincheck.checks.extrema import line
from margincheck.checks.extrema.bounds import EMPTY, Bounds, exactly
from margincheck.checks.extrema.conditions import Test
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown, sign_of
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import End
from margincheck.theory.arithmetic import algebraic, arrays, rational
from margincheck.theory.arithmetic.algebraic import Exact, to_fmpq
from margincheck.theory.arithmetic.arrays import Exacts


class Quadratic(NamedTuple):
    """xᵀ·square·x + line·x + offset, with a symmetric square."""

    square: Exacts
    line: Exacts
    offset: Exact

    @property
    def is_linear(self) -> bool:
        return arrays.is_rational(self.square) and not self.square.any()

    def negative(self) -> "Quadratic":
        return Quadratic(-self.square, -self.line, -self.offset)

    def about(self, centre: Exacts) -> "Quadratic":
        """The same function, of the step from the centre."""
        if arrays.is_rational(centre) and not centre.any():
            return self
        turned = self.square @ centre
        offset = centre @ (turned + self.line) + self.offset
        return Quadratic(self.square, self.line + 2 * turned, offset)


def quadratic(expression: Expression, unknowns: Sequence[Atom]) -> Quadratic:
    if expression.degree > 2:
        raise Unshown("it is no quadratic")
    square, own = arrays.zeros((len(unknowns),) * 2), arrays.zeros((len(unknowns),))
    for monomial, factor in expression.terms.items():
        places = [unknowns.index(atom) for atom, power in monomial for _ in range(power)]
        if len(places) == 1:
            own[places[0]] = factor
        elif places:
            i, j = places
            square[i, j] = square[j, i] = factor if i == j else factor / 2
    return Quadratic(square, own, expression.offset)


def is_definite(square: Exacts) -> bool:
    return (
        arrays.is_rational(square)
        and arrays.is_semidefinite(square)
        and arrays.rank(square) == len(square)
    )


def over_an_ellipsoid(objective: Expression, test: Test, unknowns: Sequence[Atom]) -> Bounds:
    own, shape = quadratic(objective, unknowns), quadratic(test.gap, unknowns)
    is_surface = test.relation == "=="
    if is_surface and shape.square[0, 0] < 0:
        shape = shape.negative()
    if test.relation == "!=" or not is_definite(shape.square):
        raise Unshown("its constraint is no ellipsoid")
    inverse = arrays.inverse(shape.square)
    centre = inverse @ shape.line / -2
    own, radius2 = own.about(centre), -shape.about(centre).offset
    if (sign := sign_of(radius2)) <= 0:
        return exactly(own.offset) if sign == 0 and test.relation != "<" else EMPTY
    if own.is_linear:
        reach = algebraic.sqrt(radius2 * (own.line @ inverse @ own.line))
    elif isinstance(radius2, Fraction) and all(map(arrays.is_rational, own[:2])):
        reach = _by_duality(own, inverse, radius2, is_surface=is_surface)
    else:
        raise Unshown("a coefficient is irrational")
    return exactly(
        reach if isinstance(own.offset, Fraction) and not own.offset else reach + own.offset
    )


def _by_duality(own: Quadratic, inverse: Exacts, radius2: Fraction, *, is_surface: bool) -> Exact:
    """The largest yᵀQy + g·y with yᵀAy at most r², or equal to it. `inverse` is that of A.

    By the S-lemma it is the least of λr² + gᵀ(λA − Q)⁻¹g/4 over the λ that make λA − Q definite,
    which must not be negative for the solid. That is a convex quotient of two determinants.
    """
    plain, updated = (
        rational.to_flint(inverse @ each).charpoly()
        for each in (own.square, own.square - np.outer(own.line, own.line))
    )
    rising = plain.left_shift(1) * to_fmpq(radius2)
    dual = line.quotient(rising + (updated - plain) / 4, plain)
    least = max(line.real_roots(plain) + ([] if is_surface else [Fraction(0)]))
    turns = [each for each in line.real_roots(dual.slope) if each > least]
    inside = line.between(least, min(turns, default=math.inf))
    values: list[End] = [dual.limit(each, inside) for each in turns or [least]]
    found = exact_numbers.least(*values)
    assert isinstance(found, Exact)
    return found
