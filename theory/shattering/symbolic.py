"""Shattering in exact arithmetic, through the Gram matrix G = XXᵀ."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain, product
from operator import mul
from typing import TypeAlias

from flint import fmpq_poly, fmpz_mat

from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.rational import Large, Matrix, Vector
from margincheck.theory.errors import LimitExceeded

Labelling: TypeAlias = tuple[int, ...]
MAX_ENUMERATED_POINTS = 22
_ALWAYS_ENUMERATED = 18


def labellings(m: int) -> list[Labelling]:
    """One of each pair y, −y: negating w turns a separator of one into a separator of the other."""
    return [(1, *rest) for rest in product((1, -1), repeat=m - 1)]


@lru_cache(maxsize=256)
def gram(points: Matrix) -> Matrix:
    matrix = rational.to_flint(points)
    return Large(rational.from_flint(matrix * matrix.transpose()))


@lru_cache(maxsize=256)
def inverse(gram_matrix: Matrix) -> Matrix | None:
    """G⁻¹, or None for dependent points."""
    try:
        return Large(rational.from_flint(rational.to_flint(gram_matrix).inv()))
    except ZeroDivisionError:
        return None


def quadratic_form(form: Matrix, labelling: Sequence[int]) -> Fraction:
    return rational.dot(labelling, (rational.dot(row, labelling) for row in form))


@lru_cache(maxsize=256)
def hardest_labelling(form: Matrix) -> tuple[Fraction, Labelling]:
    """max yᵀAy over every labelling, and a labelling that attains it."""
    m = len(form)
    if m > _ALWAYS_ENUMERATED and (found := _hardest_by_structure(form)):
        return found
    if m > MAX_ENUMERATED_POINTS:
        raise LimitExceeded(f"{m} points: enumeration is limited to {MAX_ENUMERATED_POINTS}")
    numerators, denominator = rational.to_flint(form).numer_denom()
    # For y = (a, b): yᵀAy = aᵀAa + bᵀAb + 2aᵀAb, and one matrix product gives all pairs.
    heads, tails = _halves(m)
    head_images, tail_images = fmpz_mat(heads) * numerators, fmpz_mat(tails) * numerators
    left = [
        [*image, sum(map(mul, image, a)), 1]
        for image, a in zip(head_images.tolist(), heads, strict=True)
    ]
    right = [
        [*(2 * sign for sign in b), 1, sum(map(mul, image, b))]
        for image, b in zip(tail_images.tolist(), tails, strict=True)
    ]
    values = (fmpz_mat(left) * fmpz_mat(right).transpose()).entries()
    best = max(values)
    head, tail = divmod(values.index(best), len(tails))
    labelling = tuple(a + b for a, b in zip(heads[head], tails[tail], strict=True))
    return Fraction(int(best), int(denominator)), labelling


def _hardest_by_structure(form: Matrix) -> tuple[Fraction, Labelling] | None:
    """Uncoupled blocks add up. Where all couplings are equal, only Σy counts."""
    m, blocks = len(form), rational.diagonal_blocks(form)
    if len(blocks) > 1:
        found = [hardest_labelling(rational.submatrix(form, block)) for block in blocks]
        signs = sorted(zip(chain(*blocks), chain(*(y for _, y in found)), strict=True))
        return sum((value for value, _ in found), Fraction(0)), tuple(sign for _, sign in signs)
    if any(x != form[0][1] for i, row in enumerate(form) for x in row[:i]):
        return None
    negatives = 0 if form[0][1] > 0 else m // 2
    value = rational.trace(form) + form[0][1] * ((m - 2 * negatives) ** 2 - m)
    return value, (1,) * (m - negatives) + (-1,) * negatives


def margin_squared(points: Matrix) -> Fraction:
    """The Gram criterion: margin² = 1 / max yᵀG⁻¹y, and 0 for dependent points."""
    form = inverse(gram(points))
    return Fraction(0) if form is None else 1 / hardest_labelling(form)[0]


def margin(points: Matrix) -> Exact:
    return algebraic.sqrt(margin_squared(points))


def is_shattered(points: Matrix, gamma2: Exact) -> bool:
    return margin_squared(points) >= gamma2


def lambda_min(points: Matrix) -> Exact:
    return rational.eigenvalues(gram(points))[-1]


def lambda_max(points: Matrix) -> Exact:
    return rational.eigenvalues(gram(points))[0]


def eigenvalue_lemma_applies(points: Matrix, gamma2: Fraction) -> bool:
    """Whether λmin ≥ mγ², decided without computing an eigenvalue."""
    threshold = len(points) * gamma2
    return rational.is_positive_semidefinite(rational.shifted(gram(points), -threshold))


def trace_inverse(points: Matrix) -> Fraction | float:
    """tr G⁻¹, infinite for dependent points."""
    form = inverse(gram(points))
    return math.inf if form is None else rational.trace(form)


def tail_radius2(points: Matrix, skipped: int) -> Fraction:
    """The largest ‖x‖² outside the first `skipped` coordinates."""
    return max(rational.dot(x[skipped:], x[skipped:]) for x in points)


def least_norm_fit(points: Matrix, targets: Sequence[Fraction | int]) -> Vector | None:
    """The shortest w with Xw = targets, by elimination on X and not through G; None if none."""
    augmented = tuple((*x, Fraction(t)) for x, t in zip(points, targets, strict=True))
    equations = augmented + tuple((*v, Fraction(0)) for v in rational.null_basis(points))
    solved = rational.row_basis(equations)
    return tuple(row[-1] for row in solved) if len(solved) == len(points[0]) else None


def weakest_direction_signs(points: Matrix) -> Labelling | None:
    """The signs of λmin's eigenvector, with 0 for a zero entry; None unless λmin is simple."""
    matrix = gram(points)
    *others, value = rational.eigenvalues(matrix)
    if others and others[-1] is value:
        return None
    for column in _adjugate_columns(matrix):
        entries = [_polynomial_at(entry, value) for entry in column]
        if any(signs := tuple((entry > 0) - (entry < 0) for entry in entries)):
            return signs
    raise AssertionError("the adjugate at a simple eigenvalue is not zero")


def _adjugate_columns(matrix: Matrix) -> list[list[fmpq_poly]]:
    """adj(xI − G) by Horner's rule; at a simple eigenvalue its columns are eigenvectors."""
    m, flint_matrix = len(matrix), rational.to_flint(matrix)
    identity = rational.to_flint(rational.diagonal([1] * m))
    terms = [identity]
    for coefficient in flint_matrix.charpoly().coeffs()[m - 1 : 0 : -1]:
        terms.append(flint_matrix * terms[-1] + identity * coefficient)
    return [[fmpq_poly([t[i, j] for t in terms[::-1]]) for i in range(m)] for j in range(m)]


def _polynomial_at(polynomial: fmpq_poly, value: Exact) -> Exact:
    if isinstance(value, Algebraic):
        return value.substituted_in(polynomial)
    return algebraic.to_fraction(polynomial(algebraic.to_fmpq(value)))


@cache
def _halves(m: int) -> tuple[list[list[int]], list[list[int]]]:
    split = (m + 1) // 2
    heads = [[*a, *[0] * (m - split)] for a in labellings(split)]
    return heads, [[*[0] * split, *b] for b in product((1, -1), repeat=m - split)]
