"""The exact forms of the operations in spectra.py, with the cases that have no value."""

from collections.abc import Callable
from fractions import Fraction

from margincheck.checks.operations import exact_numbers, real_spectra
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.theory.arithmetic import algebraic, arrays
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.dimension import symbolic as dimension
from margincheck.theory.errors import TooClose, Undecided

MAX_EXPONENT = 1000


def eigenvalues(matrix: Exacts) -> Exacts:
    if arrays.is_symmetric(matrix):
        return arrays.array(arrays.eigenvalues(matrix))
    return arrays.array(real_spectra.eigenvalues(matrix))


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
    if isinstance(exponent, Algebraic):
        try:
            exponent = exponent.simplified()
        except TooClose:
            # Only a semidefinite matrix has a power whether or not the exponent is whole.
            if not arrays.is_semidefinite(_symmetric(matrix)):
                raise
    if isinstance(exponent, Algebraic) or exponent.denominator > 1:
        _require(semidefinite(matrix), is_definite=exponent < 0)
        return arrays.real_power(matrix, exponent, exact_numbers.power)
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
    return _tails(matrix)(exact_numbers.whole_number(skipped, 0))


def k_gamma(matrix: Exacts, margin: Exact) -> int:
    if margin <= 0:
        raise Undefined("k_gamma of a margin that is not a positive number")
    return dimension.least_k(_tails(matrix), len(matrix), margin**2)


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
    # Undefined would skip such cases, and a claim could then pass on the few that remain.
    if not arrays.is_symmetric(matrix):
        raise Undecided("a matrix that has to be symmetric is not; use sv, or (A + A.T)/2")
    return matrix


def _require(matrix: Exacts, *, is_definite: bool) -> None:
    if is_definite and arrays.determinant(matrix) == 0:
        raise Undefined("a matrix that is not positive definite")


def kernel(matrix: Exacts) -> Exacts:
    if not arrays.is_rational(matrix):
        raise Undecided("a null space is only decided for a rational matrix")
    return arrays.array(dimension.complement_projection(arrays.rows(matrix)))
