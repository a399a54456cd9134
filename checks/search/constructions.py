"""Premises that chance seldom meets, such as `A << B` or an equality, are met by substitution.

Each candidate writes a variable in terms of free ones. It is kept if it makes the premise exactly
true on sample cases. A wrong guess costs only time, since the claim itself decides every case.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from sympy.core.relational import Relational

from margincheck.checks.language import shapes
from margincheck.checks.language.evaluation import Evaluation
from margincheck.checks.language.logic import conjuncts
from margincheck.checks.language.nodes import Ordered, Quantified, free_indices
from margincheck.checks.language.outcomes import Outcome, Status
from margincheck.checks.language.reader import arithmetic
from margincheck.checks.language.shapes import Shaped
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.decimals import rewritten
from margincheck.checks.model.domain import Case
from margincheck.checks.model.quantity import Quantity, Undefined, symbols_in
from margincheck.checks.search import rounding
from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.scalars import from_free
from margincheck.checks.search.tally import Tally
from margincheck.checks.variables import Array, Covariance, Integer, Real, Symmetric, Variable
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.errors import InvalidInput, Undecided

_SAMPLES, _SAMPLE_SIZE = 24, 3
_ENOUGH = 0.7  # of the samples that did not meet the premise, and have a value
_MOST_PREMISES = 6
_MOST_PARTS = 3000  # of a premise after its substitution, which repeats the formula
_NEARLY = 1e-9  # an irrational value is replaced by a rational this near


@dataclass(frozen=True)
class _Term:
    """A formula with a shape, and with Python's operators."""

    shaped: Shaped

    def __call__(self, name: str, *others: Any) -> "_Term":
        operands = [self.shaped, *(_term(other).shaped for other in others)]
        if name in "+-*/^" and not any(operand.shape for operand in operands):
            return _Term(Shaped(arithmetic(operands[0].node, name, operands[1].node, "")))
        return _Term(shapes.applied(name, *operands))

    def __add__(self, other: Any) -> "_Term":
        return self("+", other)

    def __sub__(self, other: Any) -> "_Term":
        return self("-", other)

    def __mul__(self, other: Any) -> "_Term":
        return self("*", other)

    def __truediv__(self, other: Any) -> "_Term":
        return self("/", other)


def _term(value: Any, shape: tuple[Any, ...] = ()) -> _Term:
    return value if isinstance(value, _Term) else _Term(Shaped(sympy.sympify(value), shape))


@dataclass(frozen=True)
class _Change:
    values: Mapping[str, Any]  # a formula for each variable, in terms of the free ones
    kinds: Mapping[str, Variable]  # of the free ones, where they differ

    def applied_to(self, formula: Any) -> Any:
        def changed(node: Any) -> Any:
            is_variable = node.is_Symbol and not isinstance(node, Quantity)
            return self.values.get(node.name, node) if is_variable else node

        return rewritten(formula, changed)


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


def constructed(tally: Tally, rng: np.random.Generator) -> ConstructedTally | None:
    """None if no premise needs it, or no substitution meets one."""
    claim, whole = tally.claim, _Change({}, {})
    read = {name for definition in claim.definitions for name in definition.inputs}
    free = [name for name in tally.variables if name not in {*read, *claim.over.size_names}]
    premises, left = list(_parts(claim.given)), []
    for position, premise in enumerate(premises):
        premise = whole.applied_to(premise)
        current = _with_kinds(claim, whole.kinds)
        changes = _candidates(premise, [x for x in free[::-1] if x in symbols_in(premise)], current)
        # A variable that an earlier substitution rests on must keep its kind.
        changes = (each for each in changes if whole.values.keys().isdisjoint(each.kinds))
        trial = _Trial(premise, current, rng)
        change = next(filter(trial.is_met_by, changes), None) if position < _MOST_PREMISES else None
        if change is None:
            left.append(premises[position])
            continue
        earlier = {name: change.applied_to(value) for name, value in whole.values.items()}
        whole = _Change({**change.values, **earlier}, {**whole.kinds, **change.kinds})
    if len(left) == len(premises):
        return None
    left += [
        x
        for name in whole.values
        for x in _membership(_variable(name, claim), claim.over.variables[name])
    ]
    given, then = list(map(whole.applied_to, left)), whole.applied_to(claim.then)
    return ConstructedTally(
        tally, replace(_with_kinds(claim, whole.kinds), given=given, then=then), whole
    )


class _Trial:
    def __init__(self, premise: Any, claim: Claim, rng: np.random.Generator) -> None:
        self._premise, self._claim, self._rng = premise, claim, rng

    def is_met_by(self, change: _Change) -> bool:
        changed = change.applied_to(self._premise)
        if sum(1 for _ in sympy.preorder_traversal(changed)) > _MOST_PARTS:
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

    def _holds(self, premise: Any, case: Case) -> bool:
        return Evaluation({**case, **self._claim.constants}).truth(premise).holds

    def _is_rational(self, change: _Change, case: Case) -> bool:
        """Rounding would spoil an equality."""
        evaluation = Evaluation({**case, **self._claim.constants})
        values = [arrays.array([evaluation.value(x)]) for x in change.values.values()]
        return isinstance(self._premise, Ordered) or all(map(arrays.is_rational, values))

    def _samples(self, claim: Claim) -> Iterator[Case]:
        space = JointSpace(claim, claim.over.variables, self._rng)
        size = next(
            (n for n in (_SAMPLE_SIZE, 2, *range(4, 13)) if space.sizes_at(n) is not None), 1
        )
        for bundle in space.survey(size, _SAMPLES):
            case = dict(rounding.decimal(space, bundle, 2))
            for name, kind in claim.over.variables.items():
                if isinstance(kind, Integer):
                    case.setdefault(name, 1 if kind.low is None else kind.low)
                elif isinstance(kind, Real):
                    case[name] = simplest_near(float(from_free(kind, self._rng.normal())), 0.01)
            yield case


def _parts(premises: Any) -> Iterator[Any]:
    for premise in conjuncts(*premises):
        if isinstance(premise, Quantified) and premise.label == "all":
            yield from (premise.func(*premise.args[:-1], part) for part in conjuncts(premise.body))
        else:
            yield premise


def _candidates(premise: Any, names: list[str], claim: Claim) -> Iterator[_Change]:
    kinds = claim.over.variables
    plain = [
        name
        for name in names
        if type(kinds[name]) in (Real, Integer, Array, Symmetric)
        or isinstance(kinds[name], Covariance)
    ]
    ways: list[Callable[..., Iterator[_Change]]] = [
        _by_definition,
        _by_order,
        _by_bound,
        _by_secant,
    ]
    for way in ways:
        for name in plain:
            with suppress(InvalidInput):  # the shapes do not fit this way
                yield from way(premise, name, _variable(name, claim), kinds[name])
    yield from _on_a_sphere(premise, [name for name in plain if isinstance(kinds[name], Real)])


def _by_definition(premise: Any, name: str, x: _Term, kind: Any) -> Iterator[_Change]:
    is_order = isinstance(premise, Ordered) and premise.label == "=="
    sides = premise.sides if is_order else premise.args * isinstance(premise, sympy.Eq)
    for own, other in (sides, sides[::-1]) if sides else ():
        is_shaped = not is_order or other is not sympy.S.Zero
        if own.is_Symbol and own.name == name and name not in symbols_in(other) and is_shaped:
            yield _Change({name: other}, {})
    if is_order and len(kind.axes if isinstance(kind, Array) else ()) == 2:
        yield _Change({name: (x + x(".T")).shaped.node}, {})


def _by_order(premise: Any, name: str, x: _Term, kind: Any) -> Iterator[_Change]:
    """With G the gap at x = 0, and D semidefinite: D − G, G − D, or the parallel sum of G and D."""
    if not (isinstance(premise, Ordered) and premise.label in ("<<", ">>")):
        return
    if len(x.shaped.shape) != 2:
        return
    lower, upper = (
        x * 0 if side is sympy.S.Zero else _term(side, premise.shape)
        for side in premise.sides[:: 1 if premise.label == "<<" else -1]
    )
    gap, semidefinite = _at(upper - lower, name, x * 0), {name: Covariance(kind.axes)}
    yield _Change({name: (x - gap).shaped.node}, semidefinite)
    if isinstance(kind, Covariance):
        below = gap - gap("@", (gap + x)("inv"))("@", gap)
        yield _Change({name: below.shaped.node}, {})
    yield _Change({name: (gap - x).shaped.node}, semidefinite)


def _by_bound(premise: Any, name: str, x: _Term, kind: Any) -> Iterator[_Change]:
    """Lengths of a vector or of rows, or entries, at or within a bound."""
    relation = premise.body if isinstance(premise, Quantified) else premise
    if not (isinstance(relation, Relational) and type(kind) is Array):
        return
    for side in relation.args:
        if name in symbols_in(side) or free_indices(side):
            continue
        bound = _term(side)
        for radius in (bound, bound("^", sympy.S.Half)):
            rows = (x / radius)("unit rows" if relation.rel_op == "==" else "short rows")
            yield _Change({name: (rows * radius).shaped.node}, {})
        if relation.rel_op in ("<=", ">=") and len(kind.axes) == 1:
            below = x("min", bound)
            for clipped in (below, x("max", bound), below("max", bound * -1)):
                yield _Change({name: clipped.shaped.node}, {})


def _by_secant(premise: Any, name: str, x: _Term, kind: Any) -> Iterator[_Change]:
    """The root of a gap that is linear in a multiple of x, in its reciprocal, or along a line."""
    if not isinstance(premise, sympy.Eq) or isinstance(kind, Integer):
        return
    gap = _term(premise.lhs) - premise.rhs
    for power, factor in ((1, 2), (-1, sympy.S.Half)):
        root = _term(1) - gap / (_at(gap, name, x * factor) - gap)
        if not x.shaped.shape or sympy.S.Zero not in premise.args:
            yield _Change({name: (x * root("^", power)).shaped.node}, {})
    if x.shaped.shape:
        even = x * 0 + 1 if len(kind.axes) == 1 else x("^", 0)
        for line in (even, x("first place")):
            step = gap / (_at(gap, name, x + line) - gap)
            yield _Change({name: (x - line * step).shaped.node}, {})


def _on_a_sphere(premise: Any, names: list[str]) -> Iterator[_Change]:
    """Stereographic coordinates, for numbers whose squares have a given sum."""
    if isinstance(premise, sympy.Eq) and len(names) > 1:
        others = [_term(sympy.Symbol(name)) for name in names[1:]]
        squares = sum((x * x for x in others), _term(0))
        point = [_term(1) - squares, *(x * 2 for x in others)]
        for side in (x for x in premise.args if not symbols_in(x) & set(names)):
            radius = _term(side)("^", sympy.S.Half) / (squares + 1)
            values = (x * radius for x in point)
            yield _Change({n: x.shaped.node for n, x in zip(names, values, strict=True)}, {})


def _at(formula: _Term, name: str, value: _Term) -> _Term:
    node = _Change({name: value.shaped.node}, {}).applied_to(formula.shaped.node)
    return _term(node, formula.shaped.shape)


def _variable(name: str, claim: Claim) -> _Term:
    kind, words = claim.over.variables[name], claim.over.lengths
    axes = kind.axes if isinstance(kind, Array) else ()
    return _term(
        sympy.Symbol(name),
        tuple(
            words.get(x) or sympy.sympify(int(x) if x.isdecimal() else sympy.Symbol(x))
            for x in axes
        ),
    )


def _membership(x: _Term, kind: Any) -> Iterator[Any]:
    """What a variable's kind says, which a formula in its place may not meet."""
    if isinstance(kind, Covariance):
        yield Ordered.of(">>", x.shaped.shape, x.shaped.node, sympy.S.Zero)
    for end, extreme, sign in ((kind.low, "min", ">"), (kind.high, "max", "<")):
        if isinstance(end, int | Fraction):
            value = x(extreme) if isinstance(kind, Array) else x
            sign += "=" * (not isinstance(kind, Real))
            yield sympy.Rel(value.shaped.node, sympy.Rational(end), sign, evaluate=False)


def _with_kinds(claim: Claim, kinds: Mapping[str, Variable]) -> Claim:
    domain = copy(claim.over)
    domain.variables = {**domain.variables, **kinds}
    return replace(claim, over=domain, proof=None) if kinds else claim


def _built(case: Case, change: _Change, original: Tally) -> Case:
    evaluation, built = Evaluation({**case, **original.claim.constants}), dict(case)
    for name, formula in change.values.items():
        if isinstance(value := evaluation.value(formula), float):
            raise Undefined("an infinity")
        rational = np.frompyfunc(_rational, 1, 1)(value)
        built[name] = original.variables[name].read(rational, name)
    return built


def _rational(value: Any) -> Fraction:
    return value if isinstance(value, Fraction) else simplest_near(float(value), _NEARLY)
