"""Guesses at a formula for a variable, in terms of free ones, that may make a premise true."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partialmethod
from typing import TypeAlias

from margincheck.checks.formula import tree
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.laws import DRAW
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Comparison,
    Node,
    Random,
    Range,
    Shape,
    has,
    is_zero,
    number,
    parts,
    shape_of,
    variables_in,
)
from margincheck.checks.kinds import Array, Covariance, Integer, Real, Symmetric, Variable
from margincheck.checks.kinds.distribution import Atoms, AtomsOfEntries
from margincheck.checks.model.claim import Claim
from margincheck.theory.errors import InvalidInput

_HALF = Fraction(1, 2)


@dataclass(frozen=True)
class _Term:
    """A formula with Python's operators. Calling it applies the operation of that name."""

    node: Node

    def __call__(self, name: str, *others: "_Term | Node | Fraction | int") -> "_Term":
        operands = [each.node if isinstance(each, _Term) else each for each in others]
        if name in "-/":
            return _Term(chained(self.node, name, *map(_as_node, operands)))
        return _Term(applied(name, self.node, *operands))

    __add__ = partialmethod(__call__, "+")
    __sub__ = partialmethod(__call__, "-")
    __mul__ = partialmethod(__call__, "*")
    __truediv__ = partialmethod(__call__, "/")


def _as_node(value: Node | Fraction | int) -> Node:
    return value if isinstance(value, Node) else number(value)


_ONE = _Term(number(1))


@dataclass(frozen=True)
class Change:
    values: Mapping[str, Node]  # a formula for each variable, in terms of the free ones
    kinds: Mapping[str, Variable]  # of the free ones, where they differ

    def applied_to(self, formula: Node) -> Node:
        return substituted(formula, self.values)


# Proposes changes of one variable, given its name, its formula and its kind, that meet a relation.
_Way: TypeAlias = Callable[[Comparison, str, _Term, Variable], Iterator[Change]]


def candidates(premise: Node, names: list[str], claim: Claim) -> Iterator[Change]:
    kinds = claim.over.variables
    plain = [
        name
        for name in names
        if type(kinds[name]) in (Real, Integer, Array, Atoms, Symmetric)
        or isinstance(kinds[name], Covariance)
    ]
    relation = premise.body if isinstance(premise, Range) else premise
    ways: list[_Way] = (
        [_by_definition, _by_order, _by_bound, _by_secant] if relation is premise else [_by_bound]
    )
    yield from _by_moment(premise)
    for name in (each for each in names if isinstance(kinds[each], AtomsOfEntries)):
        yield _centred_entries(name, variable_named(name, claim))
        yield from _by_moments_of_entries(premise, name, variable_named(name, claim))
    if relation is premise and any(isinstance(kinds[name], Atoms) for name in plain):
        ways = [_by_definition, _by_secant]  # clipping the atoms would leave a single one
    if not isinstance(relation, Comparison):
        return
    for way in ways:
        for name in plain:
            with suppress(InvalidInput):  # the shapes do not fit this way
                yield from way(relation, name, variable_named(name, claim), kinds[name])
    if isinstance(premise, Comparison) and premise.sign == "==" and not premise.of_arrays:
        yield from _on_a_sphere(premise, [name for name in plain if isinstance(kinds[name], Real)])


def _by_definition(premise: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[Change]:
    if premise.sign != "==":
        return
    for own, other in (premise.sides, premise.sides[::-1]):
        is_shaped = bool(shape_of(own)) == bool(shape_of(other))
        if own is x.node and name not in variables_in(other) and is_shaped:
            yield Change({name: other}, {})
    if isinstance(kind, Atoms):  # a mean, by moving every atom
        weights = _weights_beside(name, shape_of(x.node)[:1])
        for mean, wanted in (premise.sides, premise.sides[::-1]):
            gap = _Term(mean) if is_zero(wanted) else _Term(mean) - wanted
            shift = (_Term(weights) * 0 + 1)("outer", gap) if premise.of_arrays else gap
            yield Change({name: (x - shift).node}, {})
    if premise.of_arrays and len(shape_of(x.node)) == 2:
        yield Change({name: (x + x(".T")).node}, {})


def _centred_entries(name: str, atoms: _Term) -> Change:
    """Gives each of a law's independent entries the mean 0."""
    weights = _weights_beside(name, shape_of(atoms.node))
    return Change(
        {name: written("A - outer(diag(A @ W.T), 0*W[1] + 1)", A=atoms.node, W=weights)}, {}
    )


def _by_moments_of_entries(premise: Node, name: str, atoms: _Term) -> Iterator[Change]:
    """Scales each of a law's independent entries to the variance or mean square asked of it."""
    relation = premise.body if isinstance(premise, Range) else premise
    if not (isinstance(relation, Comparison) and relation.sign == "=="):
        return
    weights = _weights_beside(name, shape_of(atoms.node))
    count = shape_of(atoms.node)[0]
    for wanted in (each for each in relation.sides if not (has(each, Chance) or is_zero(each))):
        with suppress(InvalidInput):  # the shapes do not fit
            if isinstance(premise, Range):
                term = applied("*", wanted, applied("[]", applied("I", count), premise.index))
                wanted = Range("sum", premise.index, number(1), count, (), term)
            sizes = applied("diag", wanted) if len(shape_of(wanted)) == 2 else wanted
            for moments in ("variances", "mean squares"):
                yield _with_moment(tree.Variable(name, weights.shape), weights, moments, sizes)


def _by_order(premise: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[Change]:
    """Meets `<<` or `>>`.

    If G is the gap at x = 0 and D is semidefinite, x may be D − G, G − D, or the parallel sum of G
    and D.
    """
    if premise.sign not in ("<<", ">>") or not isinstance(kind, Array) or len(kind.axes) != 2:
        return
    sides = premise.sides[:: 1 if premise.sign == "<<" else -1]
    lower, upper = (x * 0 if is_zero(side) else _Term(side) for side in sides)
    gap, semidefinite = _at(upper - lower, name, x * 0), {name: Covariance(kind.axes)}
    yield Change({name: (x - gap).node}, semidefinite)
    if isinstance(kind, Covariance):
        below = gap - gap("@", (gap + x)("inv"))("@", gap)
        yield Change({name: below.node}, {})
    yield Change({name: (gap - x).node}, semidefinite)


def _by_bound(relation: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[Change]:
    """Lengths of a vector or of rows, or entries, at or within a bound."""
    if relation.of_arrays or not isinstance(kind, Array) or type(kind) not in (Array, Atoms):
        return
    # A bound on each entry of a vector is met by a short vector too, but that misses most cases.
    has_rows = len(kind.axes) == 2 or (type(kind) is Array and not relation.unbound)
    for bound in (
        _Term(x) for x in relation.sides if name not in variables_in(x) and not x.unbound
    ):
        for radius in (bound, bound("sqrt")) if has_rows else ():
            rows = (x / radius)("unit rows" if relation.sign == "==" else "short rows")
            yield Change({name: (rows * radius).node}, {})
        if relation.sign in ("<=", ">=") and len(kind.axes) == 1:
            below = x("min", bound)
            for clipped in (below, x("max", bound), below("max", bound * -1)):
                yield Change({name: clipped.node}, {})
        if type(kind) is Atoms and not has_rows:
            yield Change({name: (x("abs") + bound).node}, {})
            yield Change({name: x("min", bound("sqrt"))("max", bound("sqrt") * -1).node}, {})


def _by_moment(premise: Node) -> Iterator[Change]:
    """Scales a law of numbers to the variance or the mean square that a premise asks for."""
    if not (isinstance(premise, Comparison) and premise.sign == "==" and not premise.of_arrays):
        return
    for side, wanted in (premise.sides, premise.sides[::-1]):
        draws = [x for x in parts(side) if isinstance(x, Random) and x.law == DRAW and not x.shape]
        own = [x for x in parts(*draws[:1]) if isinstance(x, tree.Variable) and x.shape]
        names = sorted({x.name for x in own if x.name.endswith((".atoms", ".weights"))})
        if len(names) == 2 and not has(wanted, Chance):
            atoms, weights = (next(x for x in own if x.name == name) for name in names)
            mean = _Term(Chance("E", draws[0]))
            spread = (_Term(wanted) - mean * mean).node
            for moment, size in (
                ("variance", wanted),
                ("variance", spread),
                ("mean square", wanted),
            ):
                yield _with_moment(atoms, weights, moment, size)


def _with_moment(atoms: tree.Variable, weights: tree.Variable, moment: str, size: Node) -> Change:
    """Changes both parts of a law, by the operations that are named for this moment."""
    law = {"atoms": atoms, "weights": weights}
    return Change(
        {x.name: applied(f"{part} with {moment}", atoms, weights, size) for part, x in law.items()},
        {},
    )


def _weights_beside(atoms: str, shape: Shape) -> tree.Variable:
    """The weights of the law whose atoms have this name."""
    return tree.Variable(atoms.removesuffix("atoms") + "weights", shape)


def _by_secant(premise: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[Change]:
    """The root of a gap that is linear in a multiple of x, in its reciprocal, or along a line."""
    if premise.sign != "==" or premise.of_arrays or isinstance(kind, Integer):
        return
    gap = _Term(premise.left) - premise.right
    for power, factor in ((1, 2), (-1, _HALF)):
        root = _ONE - gap / (_at(gap, name, x * factor) - gap)
        if not (shape_of(x.node) and any(map(is_zero, premise.sides))):
            yield Change({name: (x * root("^", power)).node}, {})
    if isinstance(kind, Array):
        even = x * 0 + 1 if len(kind.axes) == 1 else x("^", 0)
        for line in (even, x("first place")):
            step = gap / (_at(gap, name, x + line) - gap)
            yield Change({name: (x - line * step).node}, {})


def _on_a_sphere(premise: Comparison, names: list[str]) -> Iterator[Change]:
    """Stereographic coordinates, for numbers whose squares have a given sum."""
    others = [_Term(tree.Variable(name)) for name in names[1:]]
    squares = sum((x * x for x in others), _ONE * 0)
    point = [_ONE - squares, *(x * 2 for x in others)]
    for side in (x for x in premise.sides if others and variables_in(x).isdisjoint(names)):
        values = (x * (_Term(side)("sqrt") / (squares + 1)) for x in point)
        yield Change({name: x.node for name, x in zip(names, values, strict=True)}, {})


def _at(formula: _Term, name: str, value: _Term) -> _Term:
    return _Term(substituted(formula.node, {name: value.node}))


def variable_named(name: str, claim: Claim) -> _Term:
    nodes = (x for x in parts(*claim.formulas) if isinstance(x, tree.Variable))
    return _Term(next(x for x in nodes if x.name == name))


def membership(x: _Term, kind: Variable) -> Iterator[Node]:
    """Yields the premises that a variable's kind implies, for a formula that replaces it."""
    if isinstance(kind, Covariance):
        yield Comparison(x.node, ">>", number(0))
    for end, extreme, sign in ((kind.low, "min", ">"), (kind.high, "max", "<")):
        if isinstance(end, int | Fraction):
            value = x(extreme) if isinstance(kind, Array) else x
            yield Comparison(
                value.node, sign if isinstance(kind, Real) else f"{sign}=", number(end)
            )
