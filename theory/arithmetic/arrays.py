"""Linear algebra on NumPy arrays of exact numbers, rational or not.

Rational matrices go to FLINT. The others go through balls, and keep a way to settle ties only
where that is cheap.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from operator import add, mul
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.typing import NDArray

from margincheck.theory.arithmetic import algebraic, rational, spectral_balls
from margincheck.theory.arithmetic.algebraic import PRECISIONS, Algebraic, Exact, folded
from margincheck.theory.arithmetic.rational import Matrix

Exacts: TypeAlias = NDArray[np.object_]
_ZERO = Fraction(0)
SMALL = 6  # rows, up to which the characteristic polynomial costs no more than balls do
# Reducing a fraction takes the square of its bits. A product that needs more is left as balls.
_MOST_REDUCTION = 3 * 10**11


def array(nested: Any) -> Exacts:
    return np.array(nested, dtype=object)


def zeros(shape: Sequence[int]) -> Exacts:
    return np.full(shape, _ZERO, dtype=object)


def diagonal(entries: Sequence[Exact] | Exacts) -> Exacts:
    matrix = zeros((len(entries), len(entries)))
    matrix[np.diag_indices(len(entries))] = entries
    return matrix


def identity(size: int) -> Exacts:
    return diagonal([Fraction(1)] * size)


def is_rational(values: Exacts) -> bool:
    return not any(isinstance(entry, Algebraic) for entry in values.flat)


def rows(matrix: Exacts) -> Matrix:
    return rational.Large(map(tuple, matrix.tolist()))


def total(values: Exacts) -> Exact:
    return folded(add, [_ZERO, *values.flat])


def product(left: Exacts, right: Exacts) -> Any:
    """As NumPy's `@`."""
    if right.ndim == 1:
        return total(left * right) if left.ndim == 1 else product(left, right[:, None])[:, 0]
    if left.ndim == 1:
        return product(left[None], right)[0]
    shape = len(left), right.shape[1]
    if is_rational(left) and is_rational(right):
        if math.prod(shape) * (_longest(left) + _longest(right)) ** 2 <= _MOST_REDUCTION:
            return array(rational.multiply(rows(left), rows(right)))
    elif max(*left.shape, *right.shape) <= SMALL:
        return array([[total(row * column) for column in right.T] for row in left])
    return _from_balls(lambda: _balls(left) * _balls(right), shape)


def _longest(matrix: Exacts) -> int:
    """The bits of its longest numerator or denominator."""
    entries: list[Fraction] = matrix.ravel().tolist()
    return max(max(abs(x.numerator), x.denominator).bit_length() for x in entries)


def determinant(matrix: Exacts) -> Exact:
    if is_rational(matrix):
        return algebraic.to_fraction(rational.to_flint(matrix).det())
    if _is_diagonal(matrix):
        return folded(mul, matrix.diagonal())
    return algebraic.from_balls(lambda: _balls(matrix).det())


def inverse(matrix: Exacts) -> Exacts:
    """Raises ZeroDivisionError if there is none."""
    if is_rational(matrix):
        return array(rational.from_flint(rational.to_flint(matrix).inv()))
    if determinant(matrix) == 0:
        raise ZeroDivisionError
    if _is_diagonal(matrix):
        return diagonal(1 / matrix.diagonal())
    return _from_balls(lambda: _balls(matrix).inv(nonstop=True), matrix.shape)


def whole_power(matrix: Exacts, exponent: int) -> Exacts:
    if exponent < 0:
        return whole_power(inverse(matrix), -exponent)
    if exponent <= 1:
        return matrix if exponent else identity(len(matrix))
    half = whole_power(product(matrix, matrix), exponent // 2)
    return product(half, matrix) if exponent % 2 else half


def rank(matrix: Exacts) -> int:
    if is_rational(matrix):
        return rational.rank(rows(matrix))
    return sum(value > 0 for value in eigenvalues(gram(matrix)))


def gram(matrix: Exacts) -> Exacts:
    """The smaller of AAᵀ and AᵀA."""
    wide = matrix if len(matrix) <= matrix.shape[1] else matrix.T
    return product(wide, wide.T)


def is_symmetric(matrix: Exacts) -> bool:
    """Irrational entries count as equal if balls of the least precision cannot tell them apart."""
    if is_rational(matrix):
        return bool((matrix == matrix.T).all())
    with algebraic.at_precision(PRECISIONS[0]):
        return bool(_balls(matrix).overlaps(_balls(matrix.T)))


def symmetric_part(matrix: Exacts) -> Exacts:
    return matrix if is_rational(matrix) and is_symmetric(matrix) else (matrix + matrix.T) / 2


def eigenvalues(matrix: Exacts) -> list[Exact]:
    """Of the symmetric part, descending."""
    if _is_diagonal(matrix):
        return sorted(matrix.diagonal(), reverse=True)
    matrix = symmetric_part(matrix)
    parts = _by_precision(lambda: spectral_balls.decomposed(_balls(matrix)))
    exactly = cache(lambda: rational.eigenvalues(rows(matrix)))
    if (has_polynomial := is_rational(matrix)) and len(matrix) <= SMALL:
        return exactly()

    def nth(position: int) -> Exact:
        def enclose() -> arb:
            if has_polynomial and ctx.prec > PRECISIONS[0]:
                return algebraic.ball(exactly()[position])
            return parts().eigenvalue(position)

        if not has_polynomial:
            return algebraic.from_balls(enclose)
        return Algebraic(enclose, lambda: algebraic.minimal(exactly()[position]))

    return list(map(nth, range(len(matrix))))


def is_semidefinite(matrix: Exacts) -> bool:
    """Whether vᵀAv ≥ 0 for every v."""
    if is_rational(matrix):
        return rational.is_positive_semidefinite(rows(symmetric_part(matrix)))
    return eigenvalues(matrix)[-1] >= 0


def exponential(matrix: Exacts) -> Exacts:
    if _is_diagonal(matrix):
        return diagonal(list(map(algebraic.exp, matrix.diagonal())))
    return _from_balls(lambda: _balls(matrix).exp(), matrix.shape)


def logarithm(definite: Exacts) -> Exacts:
    if _is_diagonal(definite):
        return diagonal(list(map(algebraic.log, definite.diagonal())))
    matrix = symmetric_part(definite)
    return _from_balls(lambda: spectral_balls.logarithm(_balls(matrix)), matrix.shape)


def real_power(semidefinite: Exacts, exponent: Exact, of_number: Callable[..., Any]) -> Exacts:
    """`of_number` gives the same power of a number."""
    if _is_diagonal(semidefinite):
        return diagonal([of_number(x, exponent) for x in semidefinite.diagonal()])
    matrix = symmetric_part(semidefinite)
    return _from_balls(
        lambda: spectral_balls.power(_balls(matrix), algebraic.ball(exponent)), matrix.shape
    )


def _is_diagonal(matrix: Exacts) -> bool:
    others = matrix[~np.eye(len(matrix), dtype=bool)]
    return not any(isinstance(entry, Algebraic) or entry for entry in others)


def _balls(matrix: Exacts) -> arb_mat:
    return arb_mat([list(map(algebraic.ball, row)) for row in matrix])


def _by_precision(compute: Callable[[], Any]) -> Callable[[], Any]:
    known = cache(lambda bits: compute())
    return lambda: known(ctx.prec)


def _from_balls(enclose: Callable[[], arb_mat], shape: Sequence[int]) -> Exacts:
    whole = _by_precision(enclose)

    def entry(i: int, j: int) -> Exact:
        return algebraic.from_balls(lambda: whole()[i, j])

    return array([[entry(i, j) for j in range(shape[1])] for i in range(shape[0])])
