"""A formula on given values of its random names: exactly on one draw, or in intervals on many."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.floats import node_of
from margincheck.checks.formula.tree import (
    Apply,
    Choice,
    Comparison,
    Logic,
    Named,
    Node,
    Random,
    Range,
    without_implies,
)
from margincheck.checks.operations import intervals, matrix_intervals
from margincheck.checks.operations.entry import Function
from margincheck.checks.operations.exact_numbers import Undefined, whole_number
from margincheck.checks.operations.intervals import Interval
from margincheck.theory.errors import Undecided

# How each kind of range takes in one more term, and its value before the first.
_OF_RANGES = {
    "sum": (intervals.add, 0),
    "prod": (intervals.multiply, 1),
    "min": (intervals.least, math.inf),
    "max": (intervals.greatest, -math.inf),
}
_DRAWN = object()  # stands for the outcome of a random name that has a given value
_A_DECOMPOSITION = 3  # decomposing a matrix costs about so many times as much as reading it


class OnDraws(Evaluation):
    """Gives the random names the values of `draw`. What is not random is computed just once."""

    def draw(self, drawn: Mapping[Random, Any]) -> None:
        self._drawn, self._bound, self._terms = drawn, dict.fromkeys(drawn, _DRAWN), 0
        self.known = {key: x for key, x in self.known.items() if not node_of(key).is_random}

    def _random(self, node: Random) -> object:
        # An inner P or E gives its own names their outcomes.
        return super()._random(node) if self._bound[node] is not _DRAWN else self._drawn[node]


class Certainty(NamedTuple):
    """Says for each draw whether a condition surely holds or surely fails. It may say neither."""

    holds: NDArray[np.bool_]
    fails: NDArray[np.bool_]

    def negated(self) -> "Certainty":
        return Certainty(self.fails, self.holds)

    def both(self, other: "Certainty") -> "Certainty":
        return Certainty(self.holds & other.holds, self.fails | other.fails)


_TRUE = Certainty(np.array([True]), np.array([False]))
_IN_DOUBT = Certainty(np.array([False]), np.array([False]))


class Enclosure(OnDraws):
    """Evaluates in intervals. `entries` and `steps` count the work since the last `draw`."""

    def draw(self, drawn: Mapping[Random, Interval]) -> None:
        super().draw(drawn)
        self._enclosed: dict[Node, Interval] = {}
        self.entries, self.steps = 0.0, 0

    def interval(self, node: Node) -> Interval:
        if node in self._enclosed:
            return self._enclosed[node]
        try:
            found = self._enclose(node) if node.is_random else intervals.of_exact(self.value(node))
        except (Undefined, Undecided, np.linalg.LinAlgError):
            found = intervals.unknown(self.lengths(node))
        if node.is_random:
            self.entries += math.prod(found.lower.shape[1:])
        self.steps += 1
        if all(isinstance(each, Random) for each in node.unbound):
            self._enclosed[node] = found
        return found

    def certainty(self, node: Node) -> Certainty:
        if not node.is_random:
            try:
                return _TRUE if self.truth(node).holds else _TRUE.negated()
            except (Undefined, Undecided):
                return _IN_DOUBT
        match node:
            case Comparison(left, sign, right) if not node.of_arrays:
                return _compared(self.interval(left), sign, self.interval(right))
            case Comparison():
                return self._of_array_intervals(node)
            case Named(_, body):
                return self.certainty(body)
            case Range():
                instances = (self._instance(node) for _ in self.positions(node))
                found = reduce(Certainty.both, instances, _TRUE)
                return found if node.word == "all" else found.negated()
        return self._of_parts(without_implies(node)) if isinstance(node, Logic) else _IN_DOUBT

    def _of_parts(self, node: Logic) -> Certainty:
        parts = list(map(self.certainty, node.operands))
        if node.word == "not":
            return parts[0].negated()
        every, none = (reduce(Certainty.both, x) for x in (parts, map(Certainty.negated, parts)))
        if node.word == "iff":
            return every.negated().both(none.negated()).negated()
        return every if node.word == "and" else none.negated()

    def _instance(self, node: Range) -> Certainty:
        """The certainty that the index's present value does not settle the range."""
        body = self.certainty(node.body)
        return (
            self._passes_filters(node)
            .both(body.negated() if node.word == "all" else body)
            .negated()
        )

    def _passes_filters(self, node: Range) -> Certainty:
        return reduce(Certainty.both, map(self.certainty, node.filters), _TRUE)

    def _of_array_intervals(self, node: Comparison) -> Certainty:
        gap, zero = intervals.subtract(*map(self.interval, node.sides)), intervals.of_exact(0)
        if node.sign in ("==", "!="):
            return _compared(intervals.total(intervals.absolute(gap)), node.sign, zero)
        values = matrix_intervals.eigenvalues(gap if node.sign == ">>" else intervals.negative(gap))
        return _compared(values.map(lambda end: end[:, -1]), ">=", zero)

    def _enclose(self, node: Node) -> Interval:
        match node:
            case Random():
                return self._drawn[node]
            case Named(_, body):
                return self.interval(body)
            case Range():
                return self._joined(node)
            case Choice(then, condition, otherwise):
                return _chosen(
                    self.certainty(condition), self.interval(then), self.interval(otherwise)
                )
            case Apply(_, [array, *places]) if node.name in ("[]", "eig", "sv", "tail"):
                if not any(place.is_random for place in places):
                    return self._part(node.name, self.interval(array), places)
            case Apply(operation, operands) if operation.intervals:
                values = list(map(self.interval, operands))
                arrays = (x.lower[0].size for x in values if x.lower.ndim > 1 and len(x.lower) > 1)
                # The operations that have no name compute a spectrum.
                self.entries += sum(arrays) * (1 if node.name else 1 + _A_DECOMPOSITION)
                if isinstance(operation, Function):
                    values = [x.lifted(1 + len(node.shape)) for x in values]
                return operation.intervals(*values)
        return intervals.unknown(self.lengths(node))

    def _part(self, name: str, array: Interval, places: list[Node]) -> Interval:
        if name == "tail":
            return matrix_intervals.tail(array, whole_number(self.value(places[0])))
        at = [whole_number(self.value(place), least=1) - 1 for place in places]
        if any(place >= length for place, length in zip(at, array.lower.shape[1:], strict=False)):
            raise Undefined("an index past the end")
        return array.map(lambda end: np.moveaxis(end, 0, -1)[tuple(at)].T)

    def _joined(self, node: Range) -> Interval:
        join, start = _OF_RANGES[node.word]
        shape = (1, *self.lengths(node))
        found = neutral = Interval(np.full(shape, start * 1.0), np.full(shape, start * 1.0), True)
        for _ in self.positions(node):
            kept = self._passes_filters(node)
            if kept.fails.all():
                continue
            found = join(found, _chosen(kept, self.interval(node.body), neutral))
        return found


def _compared(left: Interval, relation: str, right: Interval) -> Certainty:
    if relation in (">", ">="):
        return _compared(right, relation.replace(">", "<"), left)
    below = Certainty(left.upper < right.lower, left.lower >= right.upper)
    at_most = Certainty(left.upper <= right.lower, left.lower > right.upper)
    equal = at_most.both(below.negated())
    return {"<": below, "<=": at_most, "==": equal, "!=": equal.negated()}[relation]


def _chosen(condition: Certainty, then: Interval, otherwise: Interval) -> Interval:
    if condition.holds.all():
        return then
    holds, fails = (x.reshape(-1, *[1] * (then.lower.ndim - 1)) for x in condition)
    in_doubt = intervals.hull(then, otherwise)
    return intervals.where(holds, then, intervals.where(fails, otherwise, in_doubt))
