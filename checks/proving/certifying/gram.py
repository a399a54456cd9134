"""Sums of squares: cvxpy finds their Gram matrices in floats, and they are then made exact.

An inequality that is tight has only singular Gram matrices, which rounding would spoil. So each
square is first made to vanish wherever the two sides meet.
"""

import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from margincheck.theory.arithmetic.algebraic import to_fmpq

_MOST_ENTRIES = 2500  # of all the Gram matrices; the exact correction takes seconds past this
_ROUNDS = 4  # of narrowing the squares to what the last solution used
_INTERIOR, _NEGLIGIBLE = 1e-7, 1e-6  # the least eigenvalue that is safe to round, or to drop
_SLACK = fmpq(1, 1000)  # by which a strict inequality is tried to hold
_GRID_POINTS = 2500

# The places of some sides, a factor and a polynomial. It stands for the product of those sides,
# that factor, and the square of that polynomial.
Square = tuple[tuple[int, ...], fmpq, fmpq_mpoly]


class Side(NamedTuple):
    """A polynomial that is > 0, ≥ 0 or 0, as the relation is <, <= or =."""

    polynomial: fmpq_mpoly
    relation: str


class Sum(NamedTuple):
    """Squares, and multiples of equations. A multiple is an equation's place and a polynomial."""

    squares: list[Square]
    multiples: list[tuple[int, fmpq_mpoly]]

    def total(self, sides: dict[int, Side]) -> fmpq_mpoly:
        terms = [math.prod((sides[i][0] for i in of), start=c * x**2) for of, c, x in self.squares]
        return sum(terms + [sides[i][0] * times for i, times in self.multiples])


@dataclass
class _Block:
    """The product of some sides, times a sum of squares of combinations of `basis`."""

    of: tuple[int, ...]
    factor: fmpq_mpoly
    basis: list[fmpq_mpoly]


def contradiction(sides: dict[int, Side], target: int, effort: int, deadline: float) -> Sum | None:
    """Shows that the target's side is negative. With no effort, any side is, by signs alone."""
    ring = next(iter(sides.values())).polynomial.context()
    signed = {
        place: next(i for i, n in enumerate(side.degrees()) if n)
        for place, (side, relation) in sorted(
            sides.items(), key=lambda pair: pair[1].relation != "<"
        )
        if relation != "=" and side in ring.gens()
    }
    corners = {unknown: place for place, unknown in reversed(signed.items())}
    others = [i for i, side in sides.items() if side.relation != "=" and i not in signed]
    search = _Search(sides, corners, ring, deadline)
    for place in others:
        if (not effort or place == target) and (found := search.refuting(place, effort)):
            return found
    return None


class _Search:
    def __init__(
        self, sides: dict[int, Side], corners: dict[int, int], ring: fmpq_mpoly_ctx, deadline: float
    ):
        """`corners` has, for each unknown that is never negative, the side that says so."""
        self._sides, self._corners, self._ring, self._deadline = sides, corners, ring, deadline
        self._one = ring.constant(1)
        self._read = [
            i for i in range(ring.nvars()) if any(x.degrees()[i] > 0 for x, _ in sides.values())
        ]
        self._is_homogeneous = all(
            len({sum(row) for row in x.monoms()}) < 2 for x, _ in sides.values()
        )

    def refuting(self, target: int, effort: int) -> Sum | None:
        start = [((*of, target), fmpq(1), root) for of, root in self._multiplier(effort)]
        wanted = -Sum(start, []).total(self._sides)
        if (squares := self._by_signs(wanted)) is not None and self._is_positive(start + squares):
            return Sum(start + squares, [])
        strict = [i for i in self._corners.values() if self._sides[i].relation == "<"]
        if not effort or (self._is_homogeneous and not strict and not self._is_positive(start)):
            return None
        if not self._is_positive(start):
            # Where all is homogeneous, the slack must have the degree of the other terms.
            of = tuple(strict[:1]) * wanted.total_degree() if self._is_homogeneous else ()
            start.append((of, _SLACK, self._one))
            wanted = -Sum(start, []).total(self._sides)
        found = self._by_squares(wanted, target)
        return found and Sum(start + found.squares, found.multiples)

    def _multiplier(self, effort: int) -> list[tuple[tuple[int, ...], fmpq_mpoly]]:
        """The terms of a positive polynomial, by which the inequality is multiplied first."""
        terms: list[tuple[tuple[int, ...], fmpq_mpoly]] = [((), self._one)]
        steps: list[tuple[tuple[int, ...], fmpq_mpoly]]
        if all(i in self._corners for i in self._read):
            steps = [((self._corners[i],), self._one) for i in self._read]
        else:
            steps = [((), self._ring.gen(i)) for i in self._read]
        for _ in range(effort - 1):
            higher = [(a + b, x * y) for a, x in terms for b, y in steps]
            terms = higher if self._is_homogeneous else terms + higher
        return terms

    def _is_positive(self, squares: list[Square]) -> bool:
        return any(
            root.is_constant() and all(self._sides[i].relation == "<" for i in of)
            for of, _, root in squares
        )

    def _by_signs(self, wanted: fmpq_mpoly) -> list[Square] | None:
        squares = []
        for row, factor in wanted.terms():
            halves = [0 if i in self._corners else n // 2 for i, n in enumerate(row)]
            if factor < 0 or any(n % 2 for i, n in enumerate(row) if i not in self._corners):
                return None
            of = tuple(place for i, place in self._corners.items() for _ in range(row[i]))
            squares.append((of, factor, self._ring.term(1, halves)))
        return squares

    def _monomials(self, degree: int) -> list[fmpq_mpoly]:
        if degree < 0:
            return []
        degrees = [degree] if self._is_homogeneous else range(degree + 1)
        unknowns = [self._ring.gen(i) for i in self._read]
        choices = (x for n in degrees for x in combinations_with_replacement(unknowns, n))
        return [math.prod(each, start=self._one) for each in choices]

    def _by_squares(self, wanted: fmpq_mpoly, target: int) -> Sum | None:
        sides, degree = self._sides, wanted.total_degree()
        equations = {i: x for i, (x, relation) in sides.items() if relation == "="}
        if not self._corners:
            degree += degree % 2  # squares alone have an even degree
        blocks = list(self._blocks(degree, target))
        free = [
            (i, x)
            for i, own in equations.items()
            for x in self._monomials(degree - own.total_degree())
        ]
        if not equations:
            _drop_unused(blocks, wanted)
        for point in self._zeros(wanted, target):
            for block in (each for each in blocks if each.basis and each.factor(*point)):
                values = fmpq_mat([[each(*point) for each in block.basis]])
                block.basis = _combined(block.basis, _kernel(values))
        for _ in range(_ROUNDS):
            blocks = [each for each in blocks if each.basis]
            entries = sum(len(each.basis) * (len(each.basis) + 1) // 2 for each in blocks)
            if not 0 < entries + len(free) <= _MOST_ENTRIES or time.monotonic() > self._deadline:
                return None
            try:
                system = _System(blocks, [equations[i] * x for i, x in free], wanted)
            except OverflowError:  # a coefficient is past all floats
                return None
            if (least := system.solve(self._deadline)) < -_NEGLIGIBLE:
                return None
            if least > _INTERIOR:
                if (values := system.exact(least)) is None:
                    return None
                squares = list(_squares(blocks, iter(values)))
                pairs = zip(free, values[len(values) - len(free) :], strict=True)
                return Sum(squares, [(i, x * times) for (i, x), times in pairs if times])
            for block, gram in zip(blocks, system.grams, strict=True):
                block.basis = _combined(block.basis, _range_of(gram))
        return None

    def _blocks(self, degree: int, target: int) -> Iterator[_Block]:
        sides, corners = self._sides, [x for i, x in self._corners.items() if i in self._read]
        others = [
            (i,)
            for i, (side, relation) in sides.items()
            if relation != "=" and i != target and self._by_signs(side) is None
        ]
        subsets = (x for n in range(len(corners) + 1) for x in combinations(corners, n))
        for own, other in product(subsets, [(), *others]):
            factor = math.prod((sides[i][0] for i in own + other), start=self._one)
            half, is_odd = divmod(degree - factor.total_degree(), 2)
            if not (is_odd and self._is_homogeneous):
                yield _Block(own + other, factor, self._monomials(half))

    def _zeros(self, wanted: fmpq_mpoly, target: int) -> Iterator[list[fmpq]]:
        """Yields the points of a small grid that meet the other sides, and are ties."""
        values = [1, 0, 2, -1, 3][: max(2, int(_GRID_POINTS ** (1 / max(len(self._read), 1))))]
        others = [side for place, side in self._sides.items() if place != target]
        for chosen in product(map(fmpq, values), repeat=len(self._read)):
            own = dict(zip(self._read, chosen, strict=True))
            point = [own.get(i, fmpq(0)) for i in range(self._ring.nvars())]
            if not wanted(*point) and all(
                x(*point) == 0 or (x(*point) > 0 and relation != "=") for x, relation in others
            ):
                yield point


class _System:
    """The linear equations on the entries of the Gram matrices, and on the multiples."""

    def __init__(
        self, blocks: list[_Block], multiples: list[fmpq_mpoly], wanted: fmpq_mpoly
    ) -> None:
        self._sizes = [len(each.basis) for each in blocks]
        columns = [
            each.factor * a * b * (1 if a is b else 2)
            for each in blocks
            for a, b in combinations_with_replacement(each.basis, 2)
        ]
        terms = [each.to_dict() for each in (*columns, *multiples, wanted)]
        rows = list(dict.fromkeys(row for each in terms for row in each))
        self._exact = [[each.get(row, 0) for each in terms] for row in rows]
        self._floats = np.array(self._exact, dtype=float)
        self._scale = np.abs(self._floats[:, -1]).max() or 1.0
        self.grams: list[np.ndarray] = []

    def solve(self, deadline: float) -> float:
        """Makes the least eigenvalue of the Gram matrices as large as it can be, and returns it."""
        import cvxpy

        least, grams = (
            cvxpy.Variable(),
            [cvxpy.Variable((n, n), symmetric=True) for n in self._sizes],
        )
        entries = [gram[np.triu_indices(n)] for gram, n in zip(grams, self._sizes, strict=True)]
        free = self._floats.shape[1] - 1 - sum(each.size for each in entries)
        self._values = cvxpy.hstack([*entries, *([cvxpy.Variable(free)] if free else [])])
        rules = [
            self._floats[:, :-1] @ self._values == self._floats[:, -1] / self._scale,
            least <= 1,
        ]
        rules += [gram >> least * np.eye(gram.shape[0]) for gram in grams]
        try:
            with warnings.catch_warnings(action="ignore"):
                cvxpy.Problem(cvxpy.Maximize(least), rules).solve(
                    solver="CLARABEL",
                    max_threads=1,
                    time_limit=max(deadline - time.monotonic(), 0.01),
                )
        except cvxpy.SolverError:
            return -math.inf
        self.grams = [gram.value for gram in grams]
        return -math.inf if least.value is None else float(least.value)

    def exact(self, least: float) -> list[fmpq] | None:
        """Rounds the solution, and then corrects just enough of its entries."""
        unit = 2 ** math.floor(math.log2(least * self._scale) - 14)
        step = to_fmpq(Fraction(unit))
        values = [round(x * self._scale / unit) * step for x in self._values.value]
        errors = fmpq_mat(self._exact) * fmpq_mat([[-x] for x in (*values, -1)])
        rows = [
            [*row[:-1], error] for row, (error,) in zip(self._exact, errors.tolist(), strict=True)
        ]
        reduced, rank = fmpq_mat(rows).rref()
        for row in reduced.tolist()[:rank]:
            if (pivot := next(i for i, x in enumerate(row) if x)) == len(values):
                return None
            values[pivot] += row[-1]
        return values


def _drop_unused(blocks: list[_Block], wanted: fmpq_mpoly) -> None:
    """Drops each monomial whose square nothing else can give or cancel."""
    while True:
        reached = set(wanted.monoms())
        for each in blocks:
            pairs = combinations if len(each.factor) == 1 else combinations_with_replacement
            reached.update(
                x for a, b in pairs(each.basis, 2) for x in (each.factor * a * b).monoms()
            )
        before = sum(len(each.basis) for each in blocks)
        for each in blocks:
            each.basis = [x for x in each.basis if (each.factor * x * x).monoms()[0] in reached]
        if before == sum(len(each.basis) for each in blocks):
            return


def _kernel(matrix: fmpq_mat) -> list[list[fmpq]]:
    whole, _ = matrix.numer_denom()
    columns, count = whole.nullspace()
    rows = columns.transpose().tolist()[:count]
    return [[x / fmpq(max(map(abs, row))) for x in row] for row in rows]


def _range_of(gram: np.ndarray) -> list[list[fmpq]]:
    """Small rational rows that span the directions in which the matrix is not negligible."""
    import scipy.linalg

    values, vectors = np.linalg.eigh(gram)
    rows = vectors[:, values > _NEGLIGIBLE].T
    if not len(rows):
        return []
    pivots = scipy.linalg.qr(rows, pivoting=True)[2][: len(rows)]
    reduced = np.linalg.solve(rows[:, pivots], rows)
    return [[to_fmpq(_simple(x)) for x in row] for row in reduced]


def _simple(value: float) -> Fraction:
    options = (Fraction(value).limit_denominator(10**n) for n in range(4))
    return next(x for x in options if abs(x - value) < 1e-3)


def _combined(basis: list[fmpq_mpoly], rows: list[list[fmpq]]) -> list[fmpq_mpoly]:
    return [sum(x * each for x, each in zip(row, basis, strict=True)) for row in rows]


def _squares(blocks: list[_Block], values: Iterator[fmpq]) -> Iterator[Square]:
    """Completes the square in each Gram matrix. The checker refuses a factor that is negative."""
    for block in blocks:
        size = len(block.basis)
        gram = {pair: next(values) for pair in combinations_with_replacement(range(size), 2)}
        for i in (i for i in range(size) if gram[i, i]):
            shares = {j: gram[i, j] / gram[i, i] for j in range(i, size)}
            yield block.of, gram[i, i], sum(x * block.basis[j] for j, x in shares.items())
            for j, k in combinations_with_replacement(range(i + 1, size), 2):
                gram[j, k] -= shares[j] * gram[i, k]
