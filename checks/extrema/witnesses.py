"""Proposes points that meet a condition and give an objective a high value. It shows nothing."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce

import numpy as np
import scipy  # `special` loads on first use

from margincheck.checks.extrema.conditions import Condition, Junction, Point, Semidefinite, Test
from margincheck.checks.extrema.expressions import Atom, Expression, function_named
from margincheck.theory.arithmetic.rational import Floats, simplest_near
from margincheck.theory.data.inputs import nearest_float

_STARTS, _ROUNDS, _KEPT, _STEPS = 400, 14, 4, 40
_TOLERANCES = 0.3, 0.02, 1e-4, 1e-7, 1e-11  # of the largest entry
_A_TIE = 1e-12


def roundings(unknowns: Sequence[Atom], values: Floats) -> Iterator[Point]:
    """Yields rational points that lie ever nearer to this one."""
    if not np.isfinite(values).all():
        return
    seen, largest = [], np.abs(values).max(initial=0)
    for tolerance in _TOLERANCES:
        point = [
            simplest_near(x, tolerance * largest / abs(x))
            if abs(x) > tolerance * largest
            else Fraction(0)
            for x in values.tolist()
        ]
        if point not in seen:
            seen.append(point)
            yield dict(zip(unknowns, point, strict=True))


def best_in_floats(
    objective: Expression | None,
    condition: Condition,
    unknowns: Sequence[Atom],
    wholes: frozenset[Atom],
) -> Floats:
    """Without an objective, the point that meets the condition with the most room."""
    rng, count = np.random.default_rng(0), len(unknowns)
    is_whole = np.array([each in wholes for each in unknowns], dtype=bool)
    scales = 10 ** (rng.normal(size=(_STARTS, 1)) * rng.choice([0.3, 1, 4], (_STARTS, 1)))
    points = rng.normal(size=(_STARTS, count)) * scales
    points[::3] = np.abs(points[::3])
    points[::4] = rng.choice([0.0, 0, 1, -1], (_STARTS // 4, count))
    points[::8] *= scales[::8]
    for done in range(_ROUNDS):
        points = np.where(is_whole, np.rint(points), points)
        with np.errstate(all="ignore"):
            at = _AtPoints(dict(zip(unknowns, points.T, strict=True)))
            room = np.nan_to_num(at.room(condition) + np.zeros(len(points)), nan=-2)
            value = room if objective is None else at.value(objective) + np.zeros(len(points))
        is_allowed = (room > 0) & np.isfinite(value)
        kept = points[np.lexsort([-np.where(is_allowed, value, room), ~is_allowed])[:_KEPT]]
        if objective is None and room.max() > 1e-3:
            break
        sizes = np.abs(kept).max(axis=1, initial=0)[:, None, None] + 1e-9
        lengths = 10 ** rng.uniform(-0.5 - done / 3, 0.3, (_KEPT, _STEPS, 1))
        moved = kept[:, None] + sizes * lengths * rng.normal(size=(_KEPT, _STEPS, count))
        points = np.vstack([kept, moved.reshape(_KEPT * _STEPS, count)])
    return kept[0]


class _AtPoints:
    def __init__(self, unknowns: dict[Atom, Floats]) -> None:
        self._known = unknowns

    def room(self, condition: Condition) -> Floats:
        """From −1 to 1, and positive where the condition holds."""
        if isinstance(condition, Junction):
            rooms = (np.nan_to_num(self.room(each), nan=-1) for each in condition.parts)
            return reduce(np.minimum if condition.is_all else np.maximum, rooms)
        if isinstance(condition, Test):
            terms = self._terms(condition.gap)
            share = sum(terms) / (sum(map(np.abs, terms)) + 1e-300)
            is_tie = np.abs(share) < _A_TIE
            room = {"==": -np.abs(share), "!=": np.abs(share)}.get(condition.relation, -share)
            return np.where(is_tie, 0.5 if condition.relation in ("<=", "==") else -_A_TIE, room)
        if isinstance(condition, Semidefinite):
            entries = np.broadcast_arrays(*map(self.value, condition.expressions))
            matrices = np.stack(entries, axis=-1).reshape(-1, *[len(condition.rows)] * 2)
            values = np.linalg.eigvalsh(np.nan_to_num(matrices))
            share = values[:, 0] / (np.abs(values).max(axis=1) + 1e-300) + _A_TIE
            return share if condition.holds else -share
        return np.array(-1.0 if condition is False else 1.0)

    def value(self, expression: Expression) -> Floats:
        return sum(self._terms(expression), np.array(0.0))

    def _terms(self, expression: Expression) -> list[Floats]:
        terms = []
        for monomial, factor in expression.terms.items():
            term = np.array(nearest_float(factor))
            for atom, power in monomial:
                if atom not in self._known:
                    self._known[atom] = self._of_atom(atom)
                term = term * self._known[atom] ** power
            terms.append(term)
        return terms

    def _of_atom(self, atom: Atom) -> Floats:
        values = list(map(self.value, atom.arguments))
        if atom.name == "if":
            return np.where(self.room(atom.condition) > 0, *values)
        if atom.name == "xlogx":
            return scipy.special.xlogy(values[0], values[0])
        return function_named(atom.name).floats(*values)
