"""The language's operations on arrays, exactly, with the cases that have no value."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.checks.language import extended
from margincheck.checks.model.quantity import Undefined
from margincheck.checks.quantities.indexing import index
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Matrix, simplest_near
from margincheck.theory.dimension import symbolic as dimension
from margincheck.theory.errors import Undecided
from margincheck.theory.shattering import nearest_point
from margincheck.theory.shattering import symbolic as shattering

MAX_EXPONENT = 1000


def entry(values: Exacts, *positions: Exact) -> Any:
    chosen = tuple(index(position, least=1) - 1 for position in positions)
    if any(position >= length for position, length in zip(chosen, values.shape, strict=False)):
        raise Undefined("an index past the end")
    return values[chosen]


def entrywise(function: Callable[..., Any], arguments: int = 1) -> Callable[..., Any]:
    return np.frompyfunc(function, arguments, 1)


def quotient(above: Any, below: Any) -> Any:
    return above * entrywise(extended.power, 2)(below, Fraction(-1))


def norm(values: Exacts) -> Exact:
    return algebraic.sqrt(arrays.total(values**2))


def eigenvalues(matrix: Exacts) -> Exacts:
    return arrays.array(arrays.eigenvalues(_symmetric(matrix)))


def singular_values(matrix: Exacts) -> Exacts:
    def root(square: Exact) -> Exact:
        if not arrays.is_rational(matrix):
            return algebraic.from_balls(lambda: algebraic.ball(square).nonnegative_part().sqrt())
        if isinstance(square, Fraction) or len(squares) <= arrays.SMALL:
            return algebraic.sqrt(square)
        return algebraic.root_of_positive(square, 2)

    squares = arrays.eigenvalues(arrays.gram(matrix))
    rank = arrays.rank(matrix) if arrays.is_rational(matrix) else len(squares)
    return arrays.array([*map(root, squares[:rank]), *arrays.zeros([len(squares) - rank])])


def power(matrix: Exacts, exponent: Exact) -> Exacts:
    if isinstance(exponent, Algebraic) or exponent.denominator > 1:
        _require(semidefinite(matrix), is_definite=exponent < 0)
        return arrays.real_power(matrix, exponent, extended.power)
    if abs(exponent) > MAX_EXPONENT:
        raise Undecided(f"a matrix's exponent is limited to {MAX_EXPONENT}")
    return arrays.whole_power(matrix, int(exponent))


def logarithm(matrix: Exacts) -> Exacts:
    _require(semidefinite(matrix), is_definite=True)
    return arrays.logarithm(matrix)


def semidefinite(matrix: Exacts) -> Exacts:
    if not arrays.is_semidefinite(_symmetric(matrix)):
        raise Undefined("a matrix that is not positive semidefinite")
    return matrix


def tail(matrix: Exacts, skipped: Exact) -> Exact:
    return _tails(matrix)(index(skipped))


def k_gamma(matrix: Exacts, margin: Any) -> int:
    if margin <= 0:
        raise Undefined("k_gamma of a margin that is not a positive number")
    return dimension.least_k(_tails(matrix), len(matrix), margin**2)


def shattering_margin(points: Exacts) -> Exact:
    return shattering.margin(_rational(points))


def svm_margin(points: Exacts, labels: Exacts) -> Exact:
    if any(label not in (1, -1) for label in labels):
        raise Undefined("a label that is neither 1 nor -1")
    (signs,) = _rational(labels[None])
    return algebraic.sqrt(nearest_point.labelled_margin_squared(_rational(points), signs))


def unit_rows(values: Exacts, *, keeps_short: bool) -> Exacts:
    """Rational rows of length 1 in nearly the same directions, by stereographic projection."""
    if values.ndim == 2:
        return arrays.array([unit_rows(row, keeps_short=keeps_short) for row in values])
    length = norm(values)
    if isinstance(length, Fraction) or (keeps_short and length <= 1):
        return values / max(length, Fraction(keeps_short))
    pole = np.argmax(np.abs(direction := values.astype(float) / float(length)))
    # A row with few digits is meant roughly, and stays readable.
    bits = max(algebraic.approximation(x, 32).numerator.bit_length() for x in values)
    slopes = direction / (1 + abs(direction[pole])) * (np.arange(len(values)) != pole)
    plane = arrays.array([simplest_near(x, max(4.0**-bits, 1e-9)) for x in slopes])
    point = 2 * plane
    point[pole] = (1 - plane @ plane) * (1 if direction[pole] > 0 else -1)
    return point / (1 + plane @ plane)


def first_place(values: Exacts) -> Exacts:
    found = arrays.zeros(values.shape)
    found.flat[0] = Fraction(1)
    return found


def _tails(matrix: Exacts) -> Callable[[int], Exact]:
    def exactly(k: int) -> Exact:
        return dimension.matrix_tail(arrays.rows(matrix), k)

    def lazily(k: int) -> Exact:
        found = dimension.tail(spectrum, k)
        if isinstance(found, Fraction) or not is_rational:
            return found
        return Algebraic(found.ball, lambda: algebraic.minimal(exactly(k)))

    if (is_rational := arrays.is_rational(matrix)) and len(matrix) <= arrays.SMALL:
        return exactly
    spectrum = arrays.eigenvalues(matrix)
    return lazily


def _symmetric(matrix: Exacts) -> Exacts:
    # If such cases were only left out, a claim would hold on the few that remain.
    if not arrays.is_symmetric(matrix):
        raise Undecided("a matrix that has to be symmetric is not; use sv, or (A + A.T)/2")
    return matrix


def _require(matrix: Exacts, *, is_definite: bool) -> None:
    if is_definite and arrays.determinant(matrix) == 0:
        raise Undefined("a matrix that is not positive definite")


def _rational(matrix: Exacts) -> Matrix:
    if not arrays.is_rational(matrix):
        raise Undecided("a margin is only decided for rational points")
    return arrays.rows(matrix)
