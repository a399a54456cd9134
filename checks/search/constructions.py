"""Premises that chance seldom meets, such as `A << B` or an equality, are met by substitution.

Each candidate writes a variable in terms of free ones. It is kept if it makes the premise exactly
true on sample cases. A wrong guess costs only time, since the claim itself decides every case.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from itertools import islice

import numpy as np

from margincheck.checks.formula import tree
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.building import applied, joined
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
    number,
    parts,
    parts_of_type,
    shape_of,
    unnamed,
    variables_in,
)
from margincheck.checks.kinds import Integer, Real, Variable
from margincheck.checks.kinds.function import FunctionTable
from margincheck.checks.kinds.numbers import from_free
from margincheck.checks.language.outcomes import Outcome, Status
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.search import rounding
from margincheck.checks.search.function_classes import fitted, on_the_class_of, with_class_words
from margincheck.checks.search.function_equalities import corrections, one_by_one
from margincheck.checks.search.sole_array import space_of
from margincheck.checks.search.substitutions import Change, candidates, membership, variable_named
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic import arrays
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import simplest_near
from margincheck.theory.errors import Undecided

_SAMPLES, _SAMPLE_SIZE = 24, 3
_ENOUGH = 0.7  # of the samples that did not meet the premise, and have a value
_MOST_PREMISES = 6
_MOST_PARTS = 3000  # of a premise after its substitution, which repeats the formula
_MOST_PARTS_OF_A_SYSTEM = 50_000  # the same, for several equalities on a function
_NEARLY = 1e-9  # an irrational value is replaced by a rational this near


class ConstructedTally(Tally):
    """The claim in its free variables. Each case is decided by the original, as it stands there."""

    def __init__(self, original: Tally, claim: Claim, change: Change) -> None:
        super().__init__(claim)
        self.variables = {name: claim.over.variables[name] for name in original.variables}
        self._original, self._change = original, change

    @property
    def of_the_verdict(self) -> Tally:
        return self._original.of_the_verdict

    def _decide(self, case: Case) -> Outcome:
        try:
            return self._original.check(
                _built(case, self._change, self._original), if_decidable=True
            )
        except (Undefined, Undecided) as error:
            return Outcome(Status.UNDEFINED, reason=str(error))


def restated(tally: Tally, claim: Claim) -> ConstructedTally:
    """The tally of a variant that has the same variables, and speaks of some of the same cases."""
    return ConstructedTally(tally, claim, Change({}, {}))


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
    whole, stated = Change(functions, {}), [*_means_of_zero(others), *conjuncts(*others)]
    premises = list(_parts(map(_over_atoms, stated)))
    if claim.over.laws:
        # A bound on the atoms comes last: it can be met by search, and a moment cannot.
        # A mean comes first, since scaling about the mean keeps it.
        premises.sort(key=lambda each: (not has(each, Chance), len(list(parts(each)))))
    for position, premise in enumerate(premises):
        premise = whole.applied_to(premise)
        current = _with_kinds(claim, whole.kinds)
        changes = candidates(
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
        whole = Change({**change.values, **earlier}, {**whole.kinds, **change.kinds})
    if not whole.values and set(premises) == set(_parts(claim.premises)):
        return None
    left += [
        x
        for name in whole.values
        for x in membership(variable_named(name, claim), claim.over.variables[name])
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
        on_its_class = on_the_class_of(table, given)
        settled = [each for each in on_its_class if each not in others]
        single = [
            x
            for each in others
            for x in ([each] if each in on_its_class else one_by_one(table, each))
        ]
        for moved, met, at_risk in corrections(table, single, on_its_class):
            trial = _Trial(joined("and", met), claim, rng)
            if trial.is_met_by(Change({table.name: moved}, {}), _MOST_PARTS_OF_A_SYSTEM):
                formulas[table.name] = substituted(moved, formulas)
                others = [each for each in single if each not in met]
                left += [each for each in at_risk if each in settled]
                break
    return formulas, others, left


class _Trial:
    def __init__(self, premise: Node, claim: Claim, rng: np.random.Generator) -> None:
        self._premise, self._claim, self._rng = premise, claim, rng

    def is_met_by(self, change: Change, most_parts: int = _MOST_PARTS) -> bool:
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

    def _is_rational(self, change: Change, case: Case) -> bool:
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


def _with_kinds(claim: Claim, kinds: Mapping[str, Variable]) -> Claim:
    domain = copy(claim.over)
    domain.variables = {**domain.variables, **kinds}
    return variant(claim, over=domain)


def _built(case: Case, change: Change, original: Tally) -> Case:
    evaluation, built = Evaluation({**case, **original.claim.constants}), dict(case)
    for name, formula in change.values.items():
        if isinstance(value := evaluation.value(formula), float):
            raise Undefined("an infinity")
        rational = np.frompyfunc(_rational, 1, 1)(value)
        built[name] = original.variables[name].read(rational, name)
    return built


def _rational(value: Exact) -> Fraction:
    return value if isinstance(value, Fraction) else simplest_near(float(value), _NEARLY)
