"""Splits a supremum into pieces with a method: one unknown, an ellipsoid, or a convex program."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from margincheck.checks.extrema import convex, line, quadratics
from margincheck.checks.extrema.bounds import EMPTY, Bounds, exactly, over_all
from margincheck.checks.extrema.conditions import (
    Condition,
    Junction,
    Open,
    Point,
    Test,
    atoms_in,
    every,
    leaves,
    negation,
    replaced,
    unknowns_in,
    value_at,
)
from margincheck.checks.extrema.expressions import (
    Atom,
    Expression,
    Unshown,
    function_named,
    sign_of,
)
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import End, Undefined
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact

_MOST_PIECES = 300


class Solved:
    """The unknowns that linear equations fix, each in terms of the others."""

    def __init__(self, condition: Condition, wholes: frozenset[Atom] = frozenset()) -> None:
        self.condition, self.values = condition, dict[Atom, Expression]()
        while found := next(self._equations(wholes), None):
            atom, value = found
            self.values = {x: own.replaced({atom: value}) for x, own in self.values.items()}
            self.values[atom] = value
            try:
                self.condition = replaced(self.condition, {atom: value})
            except Undefined:
                raise Unshown("a piece of it has no value") from None

    def _equations(self, wholes: frozenset[Atom]) -> Iterator[tuple[Atom, Expression]]:
        for each in required(self.condition):
            if isinstance(each, Test) and each.relation == "==" and each.gap.degree == 1:
                for atom in (x for x in each.gap.atoms if x not in wholes):
                    factor = each.gap.terms[frozenset([(atom, 1)])]
                    if isinstance(factor, Fraction):
                        yield atom, each.gap.without(atom) * (-1 / factor)

    def completed(self, point: Point) -> Point:
        return {**point, **{x: value_at(own, point) for x, own in self.values.items()}}


def required(condition: Condition) -> Sequence[Open]:
    """The parts that must all hold."""
    if isinstance(condition, bool):
        return ()
    return condition.parts if isinstance(condition, Junction) and condition.is_all else [condition]


class Pieces:
    """Works on real unknowns. It raises Unshown if a piece has no method, or they are too many."""

    def __init__(self) -> None:
        self._left = _MOST_PIECES

    def supremum(self, objective: Expression, condition: Condition) -> Bounds:
        self._left -= 1
        if self._left < 0:
            raise Unshown("it has too many pieces")
        if (solved := Solved(condition)).condition is False:
            return EMPTY
        try:
            found = self._supremum(objective.replaced(solved.values), solved.condition)
        except Undefined:
            raise Unshown("a piece of it has no value") from None
        return found if found.point is None else found._replace(point=solved.completed(found.point))

    def _supremum(self, objective: Expression, condition: Condition) -> Bounds:
        if not (unknowns := unknowns_in(condition, objective)):
            return exactly(objective.offset, {})
        if len(unknowns) == 1:
            with suppress(Unshown):
                return line.supremum(objective, condition, unknowns[0], is_whole=False)
        if parts := _parts(objective, condition):
            return over_all([self.supremum(*each) for each in parts])
        if found := self._through_a_rising_function(objective, condition):
            return found
        if scaled := _on_a_surface(objective, condition, unknowns):
            return self.supremum(*scaled)._replace(point=None)
        tests = required(condition)
        if len(tests) == 1 and isinstance(tests[0], Test):
            with suppress(Unshown):
                return quadratics.over_an_ellipsoid(objective, tests[0], unknowns)
        if not tests and objective.degree <= 2:
            square = quadratics.quadratic(objective, unknowns).square
            if not arrays.is_semidefinite(-square):
                return exactly(math.inf)
        return convex.supremum(objective, tests)

    def _through_a_rising_function(
        self, objective: Expression, condition: Condition
    ) -> Bounds | None:
        """For a multiple of a root, a logarithm or an exponential, plus a number."""
        for atom, factor in objective.lone_atoms():
            inner, *others = atom.arguments
            rises = atom.name in ("sqrt", "log", "exp") or (
                atom.name == "^" and others[0].offset > 0
            )
            if rises and objective.without(atom).is_constant and (sign := sign_of(factor)):
                own = self.supremum(inner * sign, condition)
                lower = _outside(atom, factor, objective.offset, own.lower)
                upper = (
                    lower if own.is_exact else _outside(atom, factor, objective.offset, own.upper)
                )
                return Bounds(lower, upper, own.point)
        return None


def _outside(atom: Atom, factor: Exact, offset: Exact, bound: End) -> End:
    """The bound on factor·f(u) + offset, from one on u with the factor's sign."""
    if isinstance(bound, float) and bound < 0:
        return bound
    inner = bound if factor > 0 else -bound
    if atom.name != "exp" and inner <= 0:
        value = -math.inf if atom.name == "log" else Fraction(0)
    else:
        value = function_named(atom.name).exact(inner, *(x.offset for x in atom.arguments[1:]))
    if isinstance(value, float) and value < 0 < factor:
        return value
    return exact_numbers.total([exact_numbers.product([factor, value]), offset])  # type: ignore[return-value]


def _parts(objective: Expression, condition: Condition) -> list[tuple[Expression, Condition]]:
    """Problems whose greatest supremum is this one's. It is empty if there is nothing to split."""
    tests = required(condition)
    for place, each in enumerate(tests):
        if isinstance(each, Junction):
            before, after = tests[:place], tests[place + 1 :]
            return [(objective, every([*before, part, *after])) for part in each.parts]
    for atom in (each for each in atoms_in(condition, objective) if each.name == "if"):
        branches = zip(atom.arguments, (atom.condition, negation(atom.condition)), strict=True)
        return [
            (objective.replaced({atom: x}), every([own, replaced(condition, {atom: x})]))
            for x, own in branches
        ]
    for atom, factor in objective.lone_atoms():
        if atom.name in ("abs", "max") and factor > 0:
            options = (
                atom.arguments if atom.name == "max" else [*atom.arguments, -atom.arguments[0]]
            )
            return [(objective.without(atom) + each * factor, condition) for each in options]
    return []


def _on_a_surface(
    objective: Expression, condition: Condition, unknowns: Sequence[Atom]
) -> tuple[Expression, Condition] | None:
    """A ratio that no scaling changes, such as Rayleigh's, is taken where its divisor is 1."""
    divisors = [each for each in objective.atoms if each.name == "/"]
    if len(divisors) != 1 or _order(objective) != 0:
        return None
    divisor = divisors[0].arguments[0]
    is_a_root = [(x.name, c > 0) for x, c in divisor.lone_atoms()] == [("sqrt", True)]
    form = divisor * divisor if is_a_root and len(divisor.terms) == 1 else divisor
    is_free = all(_leaves_out_just_zero(each, unknowns) for each in leaves(condition))
    if not (is_free and _is_a_definite_form(form, unknowns)):
        return None
    return objective.replaced({divisors[0]: Expression.of(1)}), Test(form - 1, "==")


def _is_a_definite_form(form: Expression, unknowns: Sequence[Atom]) -> bool:
    is_a_form = form.degree == 2 and _order(form) == 2
    return is_a_form and quadratics.is_definite(quadratics.quadratic(form, unknowns).square)


def _leaves_out_just_zero(test: Open, unknowns: Sequence[Atom]) -> bool:
    if not isinstance(test, Test) or test.relation == "==":
        return False
    gaps = [test.gap, -test.gap] if test.relation == "!=" else [-test.gap]
    return any(_is_a_definite_form(each, unknowns) for each in gaps)


def _order(expression: Expression) -> Fraction | None:
    """The power of c by which it grows when all unknowns are multiplied by c > 0, if any."""
    orders = set()
    for monomial in expression.terms:
        own = [(_order_of_atom(atom), power) for atom, power in monomial]
        if any(order is None for order, _ in own):
            return None
        orders.add(sum((order * power for order, power in own if order), Fraction(0)))
    return orders.pop() if len(orders) == 1 else None


def _order_of_atom(atom: Atom) -> Fraction | None:
    if atom.is_unknown:
        return Fraction(1)
    factor = {"abs": Fraction(1), "sqrt": Fraction(1, 2), "/": Fraction(-1)}.get(atom.name)
    inner = _order(atom.arguments[0])
    return None if factor is None or inner is None else factor * inner
