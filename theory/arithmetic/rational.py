"""Linear algebra over the rationals, on FLINT."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly
from numpy.typing import NDArray

from margincheck.theory.arithmetic.algebraic import Exact, real_roots, to_fmpq, to_fraction

_SHORT_SUM = 10**20

Vector: TypeAlias = tuple[Fraction, ...]
Matrix: TypeAlias = tuple[Vector, ...]
Floats: TypeAlias = NDArray[np.floating[Any]]
_ZERO = Fraction(0)


class Large(tuple[Vector, ...]):
    """A matrix that remembers its hash, since caches look it up again and again."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def to_flint(rows: Iterable[Iterable[Fraction | int]]) -> fmpq_mat:
    return fmpq_mat([[to_fmpq(entry) if entry else 0 for entry in row] for row in rows])


def from_flint(matrix: fmpq_mat) -> Matrix:
    return tuple(tuple(to_fraction(x) if x else _ZERO for x in row) for row in matrix.tolist())


def from_floats(floats: Floats) -> fmpq_mat:
    """The exact values that the floats hold."""
    return fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in floats.tolist()])


def dot(left: Iterable[Fraction | int], right: Iterable[Fraction | int]) -> Fraction:
    terms = (to_fmpq(a) * to_fmpq(b) for a, b in zip(left, right, strict=True) if a and b)
    return to_fraction(sum(terms, fmpq(0)))


def transpose(matrix: Sequence[Sequence[Fraction]]) -> Matrix:
    return tuple(zip(*matrix, strict=True))


def multiply(left: Matrix, right: Matrix) -> Matrix:
    return from_flint(to_flint(left) * to_flint(right))


def scaled(matrix: Matrix, factor: Fraction | int) -> Matrix:
    return tuple(tuple(entry * factor for entry in row) for row in matrix)


def added(left: Matrix, right: Matrix) -> Matrix:
    return from_flint(to_flint(left) + to_flint(right))


def diagonal(entries: Sequence[Fraction | int]) -> Matrix:
    size = range(len(entries))
    return tuple(tuple(Fraction(entries[i] if i == j else 0) for j in size) for i in size)


def shifted(matrix: Matrix, amount: Fraction) -> Matrix:
    """`matrix + amount·I`."""
    return added(matrix, diagonal([amount] * len(matrix)))


def submatrix(matrix: Matrix, indices: Sequence[int]) -> Matrix:
    return tuple(tuple(matrix[i][j] for j in indices) for i in indices)


def trace(matrix: Matrix) -> Fraction:
    return sum((row[i] for i, row in enumerate(matrix)), Fraction(0))


def rank(matrix: Matrix) -> int:
    return int(to_flint(matrix).rank())


def row_basis(matrix: Matrix) -> Matrix:
    reduced, count = to_flint(matrix).rref()
    return from_flint(reduced)[:count]


def null_basis(matrix: Matrix) -> Matrix:
    """Rows that span the vectors v with `matrix·v = 0`."""
    columns, count = to_flint(matrix).numer_denom()[0].nullspace()
    return from_flint(fmpq_mat(columns).transpose())[:count]


def is_positive_semidefinite(symmetric: Matrix) -> bool:
    # A polynomial with real roots has no positive one iff no coefficient is negative.
    return all(coefficient >= 0 for coefficient in (-to_flint(symmetric)).charpoly().coeffs())


def lift_to_semidefinite(symmetric: Matrix) -> Fraction:
    """A small t ≥ 0 for which `symmetric + t·I` is verified to be positive semidefinite."""
    if is_positive_semidefinite(symmetric):
        return Fraction(0)
    floats, scale = normalised(symmetric)
    lift = Fraction(max(-np.linalg.eigvalsh(floats)[0], 0) + 1e-14) * scale
    while not is_positive_semidefinite(shifted(symmetric, lift)):
        lift *= 2
    return lift


@lru_cache(maxsize=256)
def eigenvalue_orbits(symmetric: Matrix) -> tuple[tuple[fmpq_poly, list[Exact], int], ...]:
    """Each irreducible factor of the characteristic polynomial, its roots and its multiplicity."""
    multiplicities: Counter[tuple[Fraction, ...]] = Counter()
    for block in diagonal_blocks(symmetric):
        for factor, count in to_flint(submatrix(symmetric, block)).charpoly().factor()[1]:
            monic = factor / factor.leading_coefficient()
            multiplicities[tuple(map(to_fraction, monic.coeffs()))] += count
    factors = [(fmpq_poly(list(map(to_fmpq, key))), n) for key, n in multiplicities.items()]
    return tuple((factor, real_roots(factor), count) for factor, count in factors)


def eigenvalues(symmetric: Matrix) -> list[Exact]:
    """The exact eigenvalues in descending order, with their multiplicities."""
    orbits = eigenvalue_orbits(symmetric)
    return sorted((root for _, roots, count in orbits for root in roots * count), reverse=True)


def diagonal_blocks(symmetric: Matrix) -> list[list[int]]:
    """The finest groups of indices that no entry couples."""
    unseen = set(range(len(symmetric)))
    blocks = []
    while unseen:
        block = [min(unseen)]
        unseen.remove(block[0])
        for index in block:
            neighbours = sorted(j for j in unseen if symmetric[index][j])
            unseen.difference_update(neighbours)
            block.extend(neighbours)
        blocks.append(sorted(block))
    return blocks


def normalised(matrix: Matrix) -> tuple[Floats, Fraction]:
    """Floats of size about 1 and the power of two that restores them, so no scale overflows."""
    largest = max(abs(entry) for row in matrix for entry in row) or Fraction(1)
    scale = Fraction(2) ** (largest.numerator.bit_length() - largest.denominator.bit_length())
    return np.array([[float(entry / scale) for entry in row] for row in matrix]), scale


def rounded(floats: Floats, bits: int = 40) -> Matrix:
    """A float matrix with entries of size about 1, on the grid of multiples of 2⁻ᵇⁱᵗˢ."""
    return tuple(tuple(Fraction(round(x * 2**bits), 2**bits) for x in row) for row in floats)


def simplest_between(lower: Fraction, upper: Fraction) -> Fraction:
    """The rational with the least denominator in a closed interval.

    >>> simplest_between(Fraction(3, 10), Fraction(4, 10))
    Fraction(1, 3)
    """
    if lower <= 0 <= upper:
        return Fraction(0)
    if upper < 0:
        return -simplest_between(-upper, -lower)
    # The ends are a/b and c/d. Their continued fractions are followed for as long as they agree,
    # and the last two convergents so far are p/q and r/s.
    (a, b), (c, d) = lower.as_integer_ratio(), upper.as_integer_ratio()
    p, q, r, s = 0, 1, 1, 0
    while (ceiling := -(-a // b)) * d > c:
        whole = a // b
        a, b, c, d = d, c - whole * d, b, a - whole * b
        p, q, r, s = r, s, whole * r + p, whole * s + q
    return Fraction(ceiling * r + p, ceiling * s + q)


def simplest_near(value: float | Fraction, tolerance: float) -> Fraction:
    """The simplest rational within a relative tolerance."""
    centre = Fraction(value)
    radius = abs(centre) * Fraction(tolerance)
    return simplest_between(centre - radius, centre + radius)


def with_gram_scaled(points: Matrix, factor: Fraction) -> Matrix:
    """Rational points whose Gram matrix is `factor` times this one, in up to 4d dimensions.

    It makes an exact tie at a rational γ where only γ² was rational.
    """
    roots = _four_squares(factor.numerator * factor.denominator)
    parts = [Fraction(root, factor.denominator) for root in roots if root]
    return tuple(tuple(x * part for x in row for part in parts) for row in points)


def _four_squares(number: int) -> list[int]:
    """SymPy takes longer to import than most searches do, so only a long number goes to it."""
    if number < _SHORT_SUM:
        return _as_squares(number, 4) or []
    from sympy.solvers.diophantine.diophantine import sum_of_four_squares

    return list(map(int, sum_of_four_squares(number)))


def _as_squares(number: int, most: int) -> list[int] | None:
    """At most so many whole numbers whose squares have this sum, from the largest down."""
    if number == 0:
        return []
    if most and number % 4 == 0 and (roots := _as_squares(number // 4, most)) is not None:
        return [2 * root for root in roots]
    if most == 0 or (most == 3 and (number % 4 == 0 or number % 8 == 7)):
        return None  # Legendre's theorem spares the search among three
    for root in range(math.isqrt(number), math.isqrt((number - 1) // most), -1):
        if (others := _as_squares(number - root**2, most - 1)) is not None:
            return [root, *others]
    return None
