"""An all, any, sup or inf over a kind, on one case.

The values at which the body or a filter has no value are left out. A sup may be known only between
two bounds, and is then a Bracket. A condition that no method settles raises Unshown.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from margincheck.checks.extrema import questions
from margincheck.checks.extrema.bounds import EMPTY, UNKNOWN, Bounds, over_all
from margincheck.checks.extrema.conditions import Point, every, value_at
from margincheck.checks.extrema.expressions import Unshown
from margincheck.checks.formula import moment_bounds
from margincheck.checks.formula.expansion import Expansion
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.small_numbers import small_numbers
from margincheck.checks.formula.tree import Index, Node, OverKind, unnamed
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

if TYPE_CHECKING:
    from margincheck.checks.formula.evaluation import Evaluation

_SMALL_VALUES = 24  # of a kind, which are tried where no method applies
Choices = dict[Node, Hashable]  # a value for each of some indices


@dataclass(frozen=True)
class Settled:
    """Whether some value settles an `all` or an `any`, with that value if it is in hand.

    `is_settled` is None if that is not known. `body` is what lies inside all the witness's binders.
    """

    is_settled: bool | None
    witness: Choices | None = None
    body: Node | None = None


def settled(evaluation: "Evaluation", node: OverKind) -> Settled:
    nest = _Nest(evaluation, node)
    if (listed := nest.every_value()) is not None:
        return nest.settled_among(listed, are_all=True)
    if (bound := moment_bounds.moment_bound_in(node)) is not None:
        with suppress(Undefined, Undecided):
            return nest.settled_as_a_moment_bound(bound)
    with suppress(Unshown):
        return nest.settled_in_general()
    return nest.settled_among(nest.small_values(), are_all=False)


def extremum(evaluation: "Evaluation", node: OverKind) -> Value:
    nest, found = _Nest(evaluation, node), UNKNOWN
    if (listed := nest.every_value()) is not None:
        found = nest.bounds_among(listed)
    else:
        with suppress(Unshown):
            found = nest.bounds_in_general()
        if not (found.has_points or found.is_empty):
            found = found._replace(lower=nest.bounds_among(nest.small_values()).lower)
    if found.is_empty:
        raise Undefined(f"the {node.word} over no values")
    if not found.has_points:
        raise Unshown(f"no value was found that the filter of a {node.word} allows")
    lower, upper = found[:2] if node.word == "sup" else (-found.upper, -found.lower)
    if found.is_exact:
        return lower
    with suppress(Undecided):
        return exact_numbers.as_value(Bracket(lower, upper), text(node))
    return Bracket(lower, upper)


class _Nest:
    """A binder, with those of the same word that are its whole body. A finite kind stands alone."""

    def __init__(self, evaluation: "Evaluation", node: OverKind) -> None:
        self._evaluation, self._binders = evaluation, [node]
        while not node.is_finite and isinstance(inner := unnamed(node.body), OverKind):
            if inner.word != node.word or any(inner.index is x.index for x in self._binders):
                break
            self._binders.append(node := inner)
        self._word, self._body = node.word, node.body

    def every_value(self) -> Iterator[Choices] | None:
        first = self._binders[0]
        if not first.is_finite:
            return None
        return ({first.index: x} for x in first.every_value(self._lengths(first.index)))

    def small_values(self) -> Iterator[Choices]:
        for seed in range(_SMALL_VALUES):
            numbers = small_numbers(seed)
            yield {
                x.index: x.kind.small_value(self._lengths(x.index), numbers) for x in self._binders
            }

    def _lengths(self, index: Index) -> Sequence[int]:
        if min(lengths := self._evaluation.lengths(index), default=1) < 1:
            raise Undefined("an array with no entries")
        return lengths

    def _is_allowed(self) -> bool:
        conditions = [each for x in self._binders for each in (*x.members, *x.filters)]
        return self._evaluation.decides(conditions)

    def settled_among(self, choices: Iterator[Choices], *, are_all: bool) -> Settled:
        lacks, has_values = list[Undefined](), False
        for each in choices:
            self._evaluation.spend(1)
            with self._evaluation.binding(each):
                try:
                    if self._is_allowed() and self._settles():
                        return Settled(True, each, self._body)
                    has_values = True
                except Undefined as error:
                    lacks.append(error)
                except Undecided:
                    are_all = False
        if are_all and lacks and not has_values:
            raise lacks[0]
        return Settled(False if are_all else None)

    def _settles(self) -> bool:
        return self._evaluation.decides([self._body]) is (self._word == "any")

    def settled_as_a_moment_bound(self, bound: moment_bounds.MomentBound) -> Settled:
        if (point := moment_bounds.point_of_failure(self._evaluation, bound)) is None:
            return Settled(False)
        return self._settled_by({self._binders[0].index: point})

    def _settled_by(self, witness: Choices) -> Settled:
        """The evaluator has the last word on a witness."""
        found = self.settled_among(iter([witness]), are_all=False)
        if not found.is_settled:
            raise Unshown("a witness is not borne out")
        return found

    def settled_in_general(self) -> Settled:
        expansion = self._expansion()
        if (allowed := expansion.opened(self._binders)) is False:
            return Settled(False)
        unknowns, sides = list(expansion.unknowns), expansion.sides(self._body)
        if sides == (False, False):
            raise Undefined(f"{text(self._body)[:60]} has no value anywhere")
        wanted = every([allowed, sides.holds if self._word == "any" else sides.fails])
        if (point := questions.point_that_meets(wanted, unknowns, expansion.wholes)) is None:
            return Settled(False)
        if not (point and all(isinstance(each, Fraction) for each in point.values())):
            return Settled(True)
        return self._settled_by(self._at(expansion, point))

    def _expansion(self) -> Expansion:
        for each in self._binders:
            self._lengths(each.index)
        return Expansion(self._evaluation)

    def _at(self, expansion: Expansion, point: Point) -> Choices:
        def frozen(symbols: object) -> Hashable:
            if isinstance(symbols, np.ndarray):
                return tuple(map(frozen, symbols))
            return value_at(symbols, point)  # type: ignore[arg-type]

        return {each.index: frozen(expansion.symbols[each.index]) for each in self._binders}

    def bounds_among(self, choices: Iterator[Choices]) -> Bounds:
        found, sign = [EMPTY], Fraction(1 if self._word == "sup" else -1)
        for each in choices:
            self._evaluation.spend(1)
            with self._evaluation.binding(each), suppress(Undefined):
                try:
                    if self._is_allowed():
                        value = exact_numbers.product([self._evaluation.value(self._body), sign])
                        found.append(Bounds(*_ends(value)))
                except Undecided:
                    found.append(Bounds(-math.inf, math.inf))
        return over_all(found)

    def bounds_in_general(self) -> Bounds:
        expansion = self._expansion()
        if (allowed := expansion.opened(self._binders)) is False:
            return EMPTY
        value, has_value = expansion.with_needs(self._body)
        objective = value if self._word == "sup" else -value
        return questions.supremum(objective, every([allowed, has_value]), expansion.wholes)


def _ends(value: Value) -> tuple[exact_numbers.End, exact_numbers.End]:
    own = Bracket.of(value)
    return own.lower, own.upper
