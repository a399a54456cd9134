"""Multipliers that leave a semidefinite quadratic form: found in floats, and then made exact.

A tight inequality leaves only singular forms, which rounding would spoil. So the multipliers that
vanish and the directions in which the form does are first read off a solution, and imposed exactly.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from margincheck.theory.arithmetic.algebraic import to_fmpq, to_fraction
from margincheck.theory.arithmetic.rational import Floats, simplest_between

if TYPE_CHECKING:
    import cvxpy

_ROUNDS = 5  # of narrowing
_INTERIOR, _NEGLIGIBLE = 1e-7, 1e-5  # the least eigenvalue that is safe to round, or to drop
_SLACK = 1e-8  # by which a form may fail to be semidefinite, in the search for few multipliers
_KERNEL_ERROR = 3e-4  # of an entry of a direction, as a solver finds it
_LARGEST_TOTAL = 1e4  # of the multipliers


class Row(NamedTuple):
    """A quadratic form in some vectors, plus a linear one in some numbers. It is ≥ 0, or is 0."""

    form: fmpq_mat
    linear: Sequence[fmpq]
    is_equation: bool = False


class Square(NamedTuple):
    factor: Fraction
    weights: Sequence[Fraction]  # of the vectors


class Certificate(NamedTuple):
    """The target is the rows times their multipliers, by their places, plus the squares."""

    multipliers: dict[int, Fraction]
    squares: list[Square]


class Solution(NamedTuple):
    """In floats: the multipliers, the form that they leave, and an extra row's multiple."""

    multipliers: Floats
    form: Floats
    multiple: float


@dataclass
class Program:
    """No square needs the vectors at the `spare` places, since equations give them."""

    target: Row
    rows: Sequence[Row]
    spare: Sequence[int] = ()

    def solution(self, places: Sequence[int], extra: Row | None = None) -> Solution | None:
        """Small multipliers for the rows at these places, or None if those seem not to suffice.

        With an `extra` row, the target gets the least multiple of it with which they do.
        """
        import cvxpy

        rows, side = [self.rows[each] for each in places], self.target.form.nrows()
        multipliers, multiple = cvxpy.Variable(len(rows)), cvxpy.Variable()
        rest = _floats(self.target) - np.array(list(map(_floats, rows))).T @ multipliers
        if extra is not None:
            rest += multiple * _floats(extra)
        rules = [rest[side**2 :] == 0]
        rules += [multipliers[[i for i, row in enumerate(rows) if not row.is_equation]] >= 0]
        if side:
            form = cvxpy.reshape(rest[: side**2], (side, side), order="C")
            rules += [(form + form.T) / 2 >> -_SLACK * np.eye(side)]
            rules += [form[each] == 0 for each in self.spare]
        if not _solved(cvxpy.Minimize(multiple if extra else cvxpy.norm1(multipliers)), rules):
            return None
        left = np.asarray(rest.value)[: side**2].reshape(side, side)
        return Solution(np.asarray(multipliers.value), left, float(multiple.value or 0))

    def support(self, places: Sequence[int]) -> list[int]:
        """Those of the places whose rows seem to be needed. It is empty if they do not suffice."""
        if (found := self.solution(places)) is None:
            return []
        sizes = zip(places, np.abs(found.multipliers), strict=True)
        return [
            i
            for i, size in sizes
            if size > _NEGLIGIBLE or (self.rows[i].is_equation and size > _SLACK)
        ]

    def fewest(self, places: list[int]) -> list[int]:
        """Drops each inequality for which the others can stand in."""
        for spare in [each for each in reversed(places) if not self.rows[each].is_equation]:
            if spare in places and (rest := [each for each in places if each != spare]):
                places = self.support(rest) or places
        return places

    def certificate(self, places: Sequence[int]) -> Certificate | None:
        """An exact one from the rows at these places."""
        side, places = self.target.form.nrows(), list(places)
        kernel = [[fmpq(i == j) for j in range(side)] for i in self.spare]
        for _ in range(_ROUNDS):
            face = _Face(self.target, [self.rows[i] for i in places], kernel)
            if face.start is None or (least := face.solve()) < -_NEGLIGIBLE:
                return None
            if least > _INTERIOR or not face.directions:
                values = face.rounded(least)
                squares = _squares(face.form_at(values))
                signed = (
                    x for i, x in zip(places, values, strict=True) if not self.rows[i].is_equation
                )
                if squares is None or min(signed, default=0) < 0:
                    return None
                pairs = zip(places, map(to_fraction, values), strict=True)
                return Certificate({i: x for i, x in pairs if x}, squares)
            kernel += face.flat_directions()
            sizes = dict(zip(places, face.multipliers, strict=True))
            places = [i for i in places if self.rows[i].is_equation or sizes[i] > _NEGLIGIBLE]
        return None


class _Face:
    """The multipliers that cancel the linear parts, and whose form vanishes on the `kernel`.

    They are `start` plus any combination of the `directions`.
    """

    def __init__(self, target: Row, rows: Sequence[Row], kernel: list[list[fmpq]]) -> None:
        self._target, self._rows, self._side = target, rows, target.form.nrows()
        columns = [
            [*row.linear, *((fmpq_mat(kernel) * row.form).entries() if kernel else ())]
            for row in (*rows, target)
        ]
        solutions = _null_space(fmpq_mat(columns).transpose())
        particular = [each for each in solutions if each[-1]]
        self.start = [-x / particular[0][-1] for x in particular[0][:-1]] if particular else None
        self.directions = [each[:-1] for each in solutions if not each[-1]]
        self._steps: Floats = np.zeros(len(self.directions))
        forms = (
            [self.form_at(self.start), *map(self._combined, self.directions)]
            if self.start is not None
            else []
        )
        # The forms are compared on the coordinates that their common kernel leaves.
        self._kept = (
            _pivots(fmpq_mat([row for each in forms for row in each.tolist()])) if forms else []
        )
        self._forms = [_as_floats(each)[np.ix_(self._kept, self._kept)] for each in forms]

    def _combined(self, values: Sequence[fmpq]) -> fmpq_mat:
        zero = fmpq_mat(self._side, self._side)
        return sum((x * row.form for x, row in zip(values, self._rows, strict=True) if x), zero)

    def form_at(self, values: Sequence[fmpq]) -> fmpq_mat:
        return self._target.form - self._combined(values)

    @property
    def multipliers(self) -> Floats:
        directions = np.array(self.directions, float).reshape(-1, len(self._rows))
        return np.array(self.start, float) + self._steps @ directions

    def solve(self) -> float:
        """Makes the least multiplier and the least eigenvalue as large as they can be."""
        if not self.directions:
            return 0.0
        import cvxpy

        steps, least, side = cvxpy.Variable(len(self.directions)), cvxpy.Variable(), len(self._kept)
        values = np.array(self.start, float) + steps @ np.array(self.directions, float)
        signed = [i for i, row in enumerate(self._rows) if not row.is_equation]
        rules = [least <= 1, values[signed] >= least, cvxpy.norm1(values) <= _LARGEST_TOTAL]
        if side:
            moves = np.array([each.ravel() for each in self._forms[1:]])
            form = self._forms[0] - cvxpy.reshape(steps @ moves, (side, side), order="C")
            rules.append((form + form.T) / 2 >> least * np.eye(side))
        if not _solved(cvxpy.Maximize(least), rules):
            return -np.inf
        self._steps = steps.value
        return float(least.value)

    def rounded(self, least: float) -> list[fmpq]:
        assert self.start is not None
        values = list(self.start)
        for place, (step, direction) in enumerate(zip(self._steps, self.directions, strict=True)):
            size = max(np.abs(self._forms[place + 1]).sum(), *(abs(float(x)) for x in direction))
            error = Fraction(least / (2 * size * len(self.directions)))
            own = to_fmpq(simplest_between(Fraction(step) - error, Fraction(step) + error))
            values = [x + own * y for x, y in zip(values, direction, strict=True)]
        return values

    def flat_directions(self) -> Iterator[list[fmpq]]:
        """Small rational vectors that span the directions in which the form is negligible."""
        import scipy.linalg

        if not self._kept:
            return
        form = self._forms[0] - np.tensordot(self._steps, np.array(self._forms[1:]), 1)
        values, vectors = np.linalg.eigh(form)
        rows = vectors[:, values < _NEGLIGIBLE].T
        if not len(rows):
            return
        pivots = scipy.linalg.qr(rows, pivoting=True)[2][: len(rows)]
        for row in np.linalg.solve(rows[:, pivots], rows):
            ends = ((Fraction(x - _KERNEL_ERROR), Fraction(x + _KERNEL_ERROR)) for x in row)
            own = {i: simplest_between(*x) for i, x in zip(self._kept, ends, strict=True)}
            yield [to_fmpq(own.get(i, 0)) for i in range(self._side)]


def _solved(objective: "cvxpy.Minimize | cvxpy.Maximize", rules: "list[cvxpy.Constraint]") -> bool:
    import cvxpy

    problem = cvxpy.Problem(objective, rules)
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver="CLARABEL", max_threads=1)
    except cvxpy.SolverError:
        return False
    return problem.status in (cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE)


def _as_floats(matrix: fmpq_mat) -> Floats:
    return np.array(matrix.tolist(), float).reshape(matrix.nrows(), matrix.ncols())


def _floats(row: Row) -> Floats:
    return np.concatenate([_as_floats(row.form).ravel(), np.array(row.linear, float)])


def _pivots(matrix: fmpq_mat) -> list[int]:
    reduced, rank = matrix.rref()
    return [next(i for i, x in enumerate(row) if x) for row in reduced.tolist()[:rank]]


def _null_space(matrix: fmpq_mat) -> list[list[fmpq]]:
    """A basis with a 1 in one free column each, and 0 in the others."""
    rows, pivots = matrix.rref()[0].tolist(), _pivots(matrix)
    found = []
    for free in (each for each in range(matrix.ncols()) if each not in pivots):
        own = {pivot: -row[free] for pivot, row in zip(pivots, rows, strict=False)} | {
            free: fmpq(1)
        }
        found.append([own.get(i, fmpq(0)) for i in range(matrix.ncols())])
    return found


def _squares(form: fmpq_mat) -> list[Square] | None:
    """Completes the squares. It returns None if the form is not semidefinite."""
    found = []
    for place in range(form.nrows()):
        pivot, row = form[place, place], fmpq_mat([form.tolist()[place]])
        if pivot < 0 or (pivot == 0 and any(row.entries())):
            return None
        if pivot:
            found.append(
                Square(to_fraction(pivot), [to_fraction(x / pivot) for x in row.entries()])
            )
            form -= row.transpose() * row / pivot
    return found
