"""The supremum of a concave expression over a convex set.

Where all the constraints are linear by pieces and the objective is quadratic, the answer is exact.
Otherwise cvxpy proposes the best point, which gives the lower bound. Each curve is then replaced
by its tangents near that point, and the exact optimum of that wider program is the upper bound.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from margincheck.checks.extrema import programs
from margincheck.checks.extrema.bounds import EMPTY, Bounds, at_points, exactly
from margincheck.checks.extrema.conditions import (
    Open,
    Point,
    Semidefinite,
    Test,
    every,
    holds_at,
    unknowns_in,
    value_at,
)
from margincheck.checks.extrema.epigraphs import Epigraph
from margincheck.checks.extrema.expressions import Atom, Expression, Unshown
from margincheck.checks.extrema.quadratics import quadratic
from margincheck.checks.extrema.witnesses import roundings
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.arrays import Exacts
from margincheck.theory.arithmetic.rational import Floats

_STEPS = 3e-4, 3e-2  # from the solver's point to the tangents, as a share; the second if need be
_MARGIN = 1e-8  # by which the solver's point is asked to meet each constraint


def supremum(objective: Expression, tests: Sequence[Open]) -> Bounds:
    epigraph = Epigraph(unknowns := unknowns_in(every(tests), objective))
    is_strict: list[bool] = []
    for each in tests:
        if isinstance(each, Semidefinite) and each.holds:
            epigraph.require_semidefinite(each.rows)
        elif isinstance(each, Test) and each.relation in ("<", "<="):
            epigraph.require(each.gap)
            is_strict += [False] * (len(epigraph.linear) - len(is_strict) - 1)
            is_strict.append(each.relation == "<")
        elif not (isinstance(each, Test) and each.relation == "!="):
            raise Unshown("it is not shown to be convex")
    polynomial, rest = epigraph.split(-(objective - objective.offset))
    program = _Program(epigraph, polynomial + rest, objective, tests, unknowns)
    return program.with_curves() if epigraph.curves else program.without_curves(is_strict)


class _Program:
    """To lower the `cost` is to raise the objective."""

    def __init__(
        self,
        epigraph: Epigraph,
        cost: Expression,
        objective: Expression,
        tests: Sequence[Open],
        unknowns: Sequence[Atom],
    ) -> None:
        self._epigraph, self._objective, self._unknowns = epigraph, objective, unknowns
        self._tests, self._cost = tests, quadratic(cost, epigraph.unknowns)
        if not arrays.is_semidefinite(self._cost.square):
            raise Unshown("it is not convex")

    def without_curves(self, is_strict: list[bool]) -> Bounds:
        rows, limits = self._constraints(self._epigraph.linear)
        best = programs.minimiser(self._cost.square, self._cost.line, rows, limits)
        if best is not None and holds_at(every(self._tests), point := self._point(best)):
            return exactly(value_at(self._objective, point), point)
        if self._has_no_point(rows, limits):
            return EMPTY
        is_counted = np.array(is_strict + [False] * (len(limits) - len(is_strict)), dtype=bool)
        if (deepest := programs.depth(rows, limits, is_counted)) is None:
            raise Unshown("its program was not solved")
        if deepest[0] <= 0:
            return EMPTY
        if best is None and not programs.falls_for_ever(*self._cost[:2], rows):
            raise Unshown("its program was not solved")
        # All but a few points between an allowed one and the best are allowed too.
        upper = math.inf if best is None else value_at(self._objective, self._point(best))
        left_out = (x.gap for x in self._tests if isinstance(x, Test) and x.relation == "!=")
        are_few = all(math.isfinite(gap.degree) for gap in left_out)
        if are_few and holds_at(every(self._tests), inside := self._point(deepest[1])):
            return exactly(upper, inside)
        return Bounds(-math.inf, upper)

    def with_curves(self) -> Bounds:
        if (near := self._proposal()) is None:
            if self._has_no_point(*self._constraints(self._epigraph.linear)):
                return EMPTY
            raise Unshown("the solver found no optimum")
        own = near[: len(self._unknowns)]
        found = at_points(self._objective, every(self._tests), roundings(self._unknowns, own))

        def at(linear: Expression) -> float:
            row, offset = self._in_floats(linear)
            return float(row @ near + offset)

        for step in _STEPS:
            tangents = [x for curve in self._epigraph.curves for x in curve.tangents(at, step)]
            rows, limits = self._constraints([*self._epigraph.linear, *tangents])
            square, line, _ = self._cost
            if (best := programs.minimiser(square, line, rows, limits)) is not None:
                return found._replace(upper=self._objective.offset - best @ (square @ best + line))
        return found

    def _has_no_point(self, rows: Exacts, limits: Exacts) -> bool:
        deepest = programs.depth(rows, limits, np.ones(len(limits), dtype=bool))
        return deepest is not None and deepest[0] < 0

    def _constraints(self, gaps: Sequence[Expression]) -> tuple[Exacts, Exacts]:
        own = [quadratic(each, self._epigraph.unknowns) for each in gaps]
        rows = arrays.array([each.line for each in own]).reshape(len(own), len(self._cost.line))
        return rows, arrays.array([-each.offset for each in own])

    def _point(self, values: Exacts) -> Point:
        return dict(zip(self._unknowns, map(Fraction, values), strict=False))

    def _in_floats(self, linear: Expression) -> tuple[Floats, float]:
        own = quadratic(linear, self._epigraph.unknowns)
        return own.line.astype(float), float(own.offset)

    def _proposal(self) -> Floats | None:
        import cvxpy as cp  # it takes a second to load

        from margincheck.theory import solving

        z = cp.Variable(len(self._cost.line))

        def linear(expression: Expression) -> cp.Expression:
            row, offset = self._in_floats(expression)
            return row @ z + offset

        constraints = [curve.constraint(cp, linear) for curve in self._epigraph.curves]
        rows, limits = (x.astype(float) for x in self._constraints(self._epigraph.linear))
        if len(limits):
            constraints.append(rows @ z <= limits - _MARGIN * np.maximum(np.abs(limits), 0.01))
        square, line = (each.astype(float) for each in self._cost[:2])
        unit = max(np.abs(square).max(), np.abs(line).max()) or 1.0
        cost = line / unit @ z
        if square.any():
            cost += cp.quad_form(z, cp.psd_wrap(square / unit))
        is_solved = solving.propose(cp.Problem(cp.Minimize(cost), constraints), 1e-10)
        return np.asarray(z.value) if is_solved else None
