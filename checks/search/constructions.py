"""Premises that chance seldom meets, such as `A << B` or an equality, are met by substitution.

Each candidate writes a variable in terms of free ones. It is kept if it makes the premise exactly
true on sample cases. A wrong guess costs only time, since the claim itself decides every case.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from functools import partialmethod
from itertools import islice
from typing import TypeAlias

import numpy as np

from margincheck.checks.formula import tree
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied, chained, joined
from margincheck.checks.formula.evaluation import Evaluation, constant
from margincheck.checks.formula.laws import DRAW
from margincheck.checks.formula.opening import filters_and_body
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Chance,
    Comparison,
    Index,
    Logic,
    Node,
    OverKind,
    Random,
    Range,
    applies,
    conjuncts,
    distinct_parts,
    has,
    is_zero,
    number,
    parts,
    parts_of_type,
    shape_of,
    unnamed,
    variables_in,
)
from margincheck.checks.kinds import Array, Covariance, Integer, Real, Symmetric, Variable
from margincheck.checks.kinds.distribution import Atoms, AtomsOfEntries
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.language.outcomes import Outcome, Status
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.search import rounding
from margincheck.checks.search.function_classes import fitted, on_the_class_of, with_class_words
from margincheck.checks.search.function_equalities import corrections
from margincheck.checks.search.sole_array import space_of
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.errors import InvalidInput, Undecided

_SAMPLES, _SAMPLE_SIZE = 24, 3
_ENOUGH = 0.7  # of the samples that did not meet the premise, and have a value
_MOST_PREMISES = 6
_MOST_PARTS = 3000  # of a premise after its substitution, which repeats the formula
_MOST_PARTS_OF_A_SYSTEM = 50_000  # the same, for several equalities on a function
_NEARLY = 1e-9  # an irrational value is replaced by a rational this near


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
class _Change:
    values: Mapping[str, Node]  # a formula for each variable, in terms of the free ones
    kinds: Mapping[str, Variable]  # of the free ones, where they differ

    def applied_to(self, formula: Node) -> Node:
        return substituted(formula, self.values)


# Proposes changes of one variable, given its name, its formula and its kind, that meet a relation.
_Way: TypeAlias = Callable[[Comparison, str, _Term, Variable], Iterator[_Change]]


class ConstructedTally(Tally):
    """The claim in its free variables. Each case is decided by the original, as it stands there."""

    def __init__(self, original: Tally, claim: Claim, change: _Change) -> None:
        super().__init__(claim)
        self.variables = {name: claim.over.variables[name] for name in original.variables}
        self._original, self._change = original, change

    def _decide(self, case: Case) -> Outcome:
        try:
            return self._original.check(
                _built(case, self._change, self._original), if_decidable=True
            )
        except (Undefined, Undecided) as error:
            return Outcome(Status.UNDEFINED, reason=str(error))


def restated(tally: Tally, claim: Claim) -> ConstructedTally:
    """The tally of a variant that has the same variables, and speaks of some of the same cases."""
    return ConstructedTally(tally, claim, _Change({}, {}))


def constructed(tally: Tally, rng: np.random.Generator) -> ConstructedTally | None:
    """The claim in free variables that meet its premises. Returns None if no substitution helps."""
    claim = tally.claim
    read = {name for definition in claim.definitions for name in definition.inputs}
    free = [name for name in tally.variables if name not in {*read, *claim.over.size_names}]
    filters, conclusion = filters_and_body(claim.conclusion)
    variables = parts_of_type(tree.Variable, *claim.formulas)
    tables = [x for x in variables if isinstance(claim.over.variables.get(x.name), FunctionTable)]
    given = list(with_class_words([*claim.premises, *filters]))
    functions, others, left = _with_functions(tables, given, claim, rng)
    whole, stated = _Change(functions, {}), [*_means_of_zero(others), *conjuncts(*others)]
    premises = list(_parts(map(_over_atoms, stated)))
    if claim.over.laws:
        # A bound on the atoms comes last: it can be met by search, and a moment cannot.
        # A mean comes first, since scaling about the mean keeps it.
        premises.sort(key=lambda each: (not has(each, Chance), len(list(parts(each)))))
    for position, premise in enumerate(premises):
        premise = whole.applied_to(premise)
        current = _with_kinds(claim, whole.kinds)
        changes = _candidates(
            premise, [x for x in free[::-1] if x in variables_in(premise)], current
        )
        # A variable that an earlier substitution rests on must keep its kind.
        changes = (each for each in changes if whole.values.keys().isdisjoint(each.kinds))
        trial = _Trial(premise, current, rng)
        is_tried = position < _MOST_PREMISES and not has(premise, OverKind)
        change = next(filter(trial.is_met_by, changes), None) if is_tried else None
        if change is None:
            left.append(premises[position])
            continue
        earlier = {name: change.applied_to(value) for name, value in whole.values.items()}
        whole = _Change({**change.values, **earlier}, {**whole.kinds, **change.kinds})
    if not whole.values and set(premises) == set(_parts(claim.premises)):
        return None
    left += [
        x
        for name in whole.values
        for x in _membership(_variable(name, claim), claim.over.variables[name])
    ]
    given, then = list(map(whole.applied_to, left)), whole.applied_to(conclusion)
    return ConstructedTally(
        tally, variant(_with_kinds(claim, whole.kinds), premises=given, conclusion=then), whole
    )


def _with_functions(
    tables: Sequence[tree.Variable], given: Sequence[Node], claim: Claim, rng: np.random.Generator
) -> tuple[dict[str, Node], list[Node], list[Node]]:
    """A formula for each function, the premises that are still open, and those left to the search.

    A function is first brought into its class, and then moved to meet the equalities on it.
    """
    formulas, others = fitted(given, tables)
    left: list[Node] = []
    for table in tables:
        settled = [each for each in on_the_class_of(table, given) if each not in others]
        for moved, met, at_risk in corrections(table, others, on_the_class_of(table, given)):
            trial = _Trial(joined("and", met), claim, rng)
            if trial.is_met_by(_Change({table.name: moved}, {}), _MOST_PARTS_OF_A_SYSTEM):
                formulas[table.name] = substituted(moved, formulas)
                others = [each for each in others if each not in met]
                left += [each for each in at_risk if each in settled]
                break
    return formulas, others, left


class _Trial:
    def __init__(self, premise: Node, claim: Claim, rng: np.random.Generator) -> None:
        self._premise, self._claim, self._rng = premise, claim, rng

    def is_met_by(self, change: _Change, most_parts: int = _MOST_PARTS) -> bool:
        changed = change.applied_to(self._premise)
        if any(islice(parts(changed), most_parts, None)):
            return False
        answers = []
        for case in self._samples(_with_kinds(self._claim, change.kinds)):
            with suppress(Undefined):
                try:
                    if change.kinds or not self._holds(self._premise, case):
                        answers.append(
                            self._holds(changed, case) and self._is_rational(change, case)
                        )
                except Undecided:
                    answers.append(False)
            if answers.count(False) > _SAMPLES * (1 - _ENOUGH):
                break
        return sum(answers) > _ENOUGH * len(answers) and (all(answers) or not change.kinds)

    def _holds(self, premise: Node, case: Case) -> bool:
        return Evaluation({**case, **self._claim.constants}).truth(premise).holds

    def _is_rational(self, change: _Change, case: Case) -> bool:
        """Whether the new values are rational. Rounding them would spoil an equality."""
        evaluation = Evaluation({**case, **self._claim.constants})
        values = [arrays.array([evaluation.value(x)]) for x in change.values.values()]
        return getattr(self._premise, "of_arrays", False) or all(map(arrays.is_rational, values))

    def _samples(self, claim: Claim) -> Iterator[Case]:
        space = space_of(claim, claim.over.variables, self._rng)
        size = next(
            (n for n in (_SAMPLE_SIZE, 2, *range(4, 13)) if space.sizes_at(n) is not None), 1
        )
        for sketch in space.survey(size, _SAMPLES):
            case = dict(rounding.decimal(space, sketch, 2))
            for name, kind in claim.over.variables.items():
                if isinstance(kind, Integer):
                    case.setdefault(name, 1 if kind.low is None else kind.low)
                elif isinstance(kind, Real):
                    case[name] = simplest_near(float(from_free(kind, self._rng.normal())), 0.01)
            yield case


def _means_of_zero(premises: Iterable[Node]) -> Iterator[Node]:
    """A bound on E(exp(t*x)) for all t mostly needs the mean 0, on which no search would land."""
    for binder in parts_of_type(OverKind, *premises):
        for each in distinct_parts(binder.body):
            if applies(each, "exp") and applies(exponent := unnamed(each.operands[0]), "*", "@"):
                x, *others = [x for x in exponent.operands if x is not binder.index] or [each]
                if applies(x := unnamed(x), "[]"):
                    x = x.operands[0]
                if not others and x.unbound and all(isinstance(y, Random) for y in x.unbound):
                    yield written("E(x) == 0", x=x)


def _parts(premises: Iterable[Node]) -> Iterator[Node]:
    for premise in conjuncts(*premises):
        if isinstance(premise, Range) and premise.word == "all":
            rest = premise.index, premise.first, premise.last, premise.filters
            yield from (Range(premise.word, *rest, part) for part in conjuncts(premise.body))
        else:
            yield premise


def _candidates(premise: Node, names: list[str], claim: Claim) -> Iterator[_Change]:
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
        yield _centred_entries(name, _variable(name, claim))
        yield from _by_moments_of_entries(premise, name, _variable(name, claim))
    if relation is premise and any(isinstance(kinds[name], Atoms) for name in plain):
        ways = [_by_definition, _by_secant]  # clipping the atoms would leave a single one
    if not isinstance(relation, Comparison):
        return
    for way in ways:
        for name in plain:
            with suppress(InvalidInput):  # the shapes do not fit this way
                yield from way(relation, name, _variable(name, claim), kinds[name])
    if isinstance(premise, Comparison) and premise.sign == "==" and not premise.of_arrays:
        yield from _on_a_sphere(premise, [name for name in plain if isinstance(kinds[name], Real)])


def _by_definition(premise: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[_Change]:
    if premise.sign != "==":
        return
    for own, other in (premise.sides, premise.sides[::-1]):
        is_shaped = bool(shape_of(own)) == bool(shape_of(other))
        if own is x.node and name not in variables_in(other) and is_shaped:
            yield _Change({name: other}, {})
    if isinstance(kind, Atoms):  # a mean, by moving every atom
        weights = tree.Variable(name.removesuffix("atoms") + "weights", shape_of(x.node)[:1])
        for mean, wanted in (premise.sides, premise.sides[::-1]):
            gap = _Term(mean) if is_zero(wanted) else _Term(mean) - wanted
            shift = (_Term(weights) * 0 + 1)("outer", gap) if premise.of_arrays else gap
            yield _Change({name: (x - shift).node}, {})
    if premise.of_arrays and len(shape_of(x.node)) == 2:
        yield _Change({name: (x + x(".T")).node}, {})


def _centred_entries(name: str, atoms: _Term) -> _Change:
    """Gives each of a law's independent entries the mean 0."""
    weights = tree.Variable(name.removesuffix("atoms") + "weights", shape_of(atoms.node))
    return _Change(
        {name: written("A - outer(diag(A @ W.T), 0*W[1] + 1)", A=atoms.node, W=weights)}, {}
    )


def _by_moments_of_entries(premise: Node, name: str, atoms: _Term) -> Iterator[_Change]:
    """Scales each of a law's independent entries to the variance or mean square asked of it."""
    relation = premise.body if isinstance(premise, Range) else premise
    if not (isinstance(relation, Comparison) and relation.sign == "=="):
        return
    weights = tree.Variable(name.removesuffix("atoms") + "weights", shape_of(atoms.node))
    count = shape_of(atoms.node)[0]
    for wanted in (each for each in relation.sides if not (has(each, Chance) or is_zero(each))):
        with suppress(InvalidInput):  # the shapes do not fit
            if isinstance(premise, Range):
                term = applied("*", wanted, applied("[]", applied("I", count), premise.index))
                wanted = Range("sum", premise.index, number(1), count, (), term)
            sizes = applied("diag", wanted) if len(shape_of(wanted)) == 2 else wanted
            for moments in ("variances", "mean squares"):
                yield _Change(
                    {
                        x: applied(f"{part} with {moments}", atoms.node, weights, sizes)
                        for part, x in (("atoms", name), ("weights", weights.name))
                    },
                    {},
                )


def _by_order(premise: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[_Change]:
    """Meets `<<` or `>>`.

    If G is the gap at x = 0 and D is semidefinite, x may be D − G, G − D, or the parallel sum of G
    and D.
    """
    if premise.sign not in ("<<", ">>") or not isinstance(kind, Array) or len(kind.axes) != 2:
        return
    sides = premise.sides[:: 1 if premise.sign == "<<" else -1]
    lower, upper = (x * 0 if is_zero(side) else _Term(side) for side in sides)
    gap, semidefinite = _at(upper - lower, name, x * 0), {name: Covariance(kind.axes)}
    yield _Change({name: (x - gap).node}, semidefinite)
    if isinstance(kind, Covariance):
        below = gap - gap("@", (gap + x)("inv"))("@", gap)
        yield _Change({name: below.node}, {})
    yield _Change({name: (gap - x).node}, semidefinite)


def _by_bound(relation: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[_Change]:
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
            yield _Change({name: (rows * radius).node}, {})
        if relation.sign in ("<=", ">=") and len(kind.axes) == 1:
            below = x("min", bound)
            for clipped in (below, x("max", bound), below("max", bound * -1)):
                yield _Change({name: clipped.node}, {})
        if type(kind) is Atoms and not has_rows:
            yield _Change({name: (x("abs") + bound).node}, {})
            yield _Change({name: x("min", bound("sqrt"))("max", bound("sqrt") * -1).node}, {})


def _over_atoms(premise: Node) -> Node:
    """Writes `P(event) == 1`, for one draw from a declared law, as the event on every atom."""
    if not isinstance(premise, Comparison) or premise.sign != "==":
        return premise
    for side, sure in (premise.sides, premise.sides[::-1]):
        chance, value = unnamed(side), constant(sure)
        if not (isinstance(chance, Chance) and chance.word == "P" and value in (0, 1)):
            continue
        if [each.law for each in chance.randoms] == [DRAW]:
            (draw,), index = chance.randoms, Index("[atom]")
            atom = applied("[]", draw.parameters[0], index)

            def at_atom(node: Node, draw: Node = draw, atom: Node = atom) -> Node:
                return atom if node is draw else node.mapped(at_atom) if node.is_random else node

            event = at_atom(chance.body if value else Logic("not", (chance.body,)))
            return Range("all", index, number(1), shape_of(draw.parameters[0])[0], (), event)
    return premise


def _by_moment(premise: Node) -> Iterator[_Change]:
    """Scales a law of numbers to the variance or the mean square that a premise asks for."""
    if not (isinstance(premise, Comparison) and premise.sign == "==" and not premise.of_arrays):
        return
    for side, wanted in (premise.sides, premise.sides[::-1]):
        draws = [x for x in parts(side) if isinstance(x, Random) and x.law == DRAW and not x.shape]
        own = [x for x in parts(*draws[:1]) if isinstance(x, tree.Variable) and x.shape]
        names = sorted({x.name for x in own if x.name.endswith((".atoms", ".weights"))})
        if len(names) == 2 and not has(wanted, Chance):
            law = [next(x for x in own if x.name == name) for name in names]
            mean = _Term(Chance("E", draws[0]))
            spread = (_Term(wanted) - mean * mean).node
            for moment, size in (
                ("variance", wanted),
                ("variance", spread),
                ("mean square", wanted),
            ):
                values = (
                    applied(f"{part} with {moment}", *law, size) for part in ("atoms", "weights")
                )
                yield _Change(dict(zip(names, values, strict=True)), {})


def _by_secant(premise: Comparison, name: str, x: _Term, kind: Variable) -> Iterator[_Change]:
    """The root of a gap that is linear in a multiple of x, in its reciprocal, or along a line."""
    if premise.sign != "==" or premise.of_arrays or isinstance(kind, Integer):
        return
    gap = _Term(premise.left) - premise.right
    for power, factor in ((1, 2), (-1, _HALF)):
        root = _ONE - gap / (_at(gap, name, x * factor) - gap)
        if not (shape_of(x.node) and any(map(is_zero, premise.sides))):
            yield _Change({name: (x * root("^", power)).node}, {})
    if isinstance(kind, Array):
        even = x * 0 + 1 if len(kind.axes) == 1 else x("^", 0)
        for line in (even, x("first place")):
            step = gap / (_at(gap, name, x + line) - gap)
            yield _Change({name: (x - line * step).node}, {})


def _on_a_sphere(premise: Comparison, names: list[str]) -> Iterator[_Change]:
    """Stereographic coordinates, for numbers whose squares have a given sum."""
    others = [_Term(tree.Variable(name)) for name in names[1:]]
    squares = sum((x * x for x in others), _ONE * 0)
    point = [_ONE - squares, *(x * 2 for x in others)]
    for side in (x for x in premise.sides if others and variables_in(x).isdisjoint(names)):
        values = (x * (_Term(side)("sqrt") / (squares + 1)) for x in point)
        yield _Change({name: x.node for name, x in zip(names, values, strict=True)}, {})


def _at(formula: _Term, name: str, value: _Term) -> _Term:
    return _Term(substituted(formula.node, {name: value.node}))


def _variable(name: str, claim: Claim) -> _Term:
    nodes = (x for x in parts(*claim.formulas) if isinstance(x, tree.Variable))
    return _Term(next(x for x in nodes if x.name == name))


def _membership(x: _Term, kind: Variable) -> Iterator[Node]:
    """Yields the premises that a variable's kind implies, for a formula that replaces it."""
    if isinstance(kind, Covariance):
        yield Comparison(x.node, ">>", number(0))
    for end, extreme, sign in ((kind.low, "min", ">"), (kind.high, "max", "<")):
        if isinstance(end, int | Fraction):
            value = x(extreme) if isinstance(kind, Array) else x
            yield Comparison(
                value.node, sign if isinstance(kind, Real) else f"{sign}=", number(end)
            )


def _with_kinds(claim: Claim, kinds: Mapping[str, Variable]) -> Claim:
    domain = copy(claim.over)
    domain.variables = {**domain.variables, **kinds}
    return variant(claim, over=domain)


def _built(case: Case, change: _Change, original: Tally) -> Case:
    evaluation, built = Evaluation({**case, **original.claim.constants}), dict(case)
    for name, formula in change.values.items():
        if isinstance(value := evaluation.value(formula), float):
            raise Undefined("an infinity")
        rational = np.frompyfunc(_rational, 1, 1)(value)
        built[name] = original.variables[name].read(rational, name)
    return built


def _rational(value: Exact) -> Fraction:
    return value if isinstance(value, Fraction) else simplest_near(float(value), _NEARLY)
