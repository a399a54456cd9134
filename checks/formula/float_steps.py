"""The steps of a recurrence in floats. Its rule is first made into one quick function."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from margincheck.checks.formula.rules import with_blanks
from margincheck.checks.formula.tree import (
    Apply,
    Named,
    Node,
    Recurrence,
    distinct_parts,
    shape_of,
    unnamed,
)
from margincheck.checks.operations.entry import Function, lifted
from margincheck.theory.arithmetic.rational import Floats

if TYPE_CHECKING:
    from margincheck.checks.formula.floats import FloatEvaluation, Key

# Entries' worth of time that Python takes over one step, over an operation on arrays in it, and
# over a part of the rule that is no operation, such as a range.
_A_STEP, _AN_ARRAY_PART, _A_GENERAL_PART = 200, 100, 400


class Stepper:
    def __init__(self, evaluation: "FloatEvaluation", node: Recurrence) -> None:
        self._evaluation, self._node = evaluation, node
        self._rule, self._blanks = with_blanks(node)
        self._own = {node.index, *node.earlier, *self._blanks.values()}
        self._now: dict[Node, Floats] = {}  # the values of those names at the present step
        self._outer: dict[Key, Any] = {}  # the values that are the same at every step
        self._functions: dict[Node, Callable[[], Floats]] = {}
        self._computed: dict[Node, Floats] = {}  # at the present step
        self._on_arrays: list[Apply] = []
        parts = (each for each in distinct_parts(self._rule) if not isinstance(each, Named))
        self._readers = Counter(unnamed(child) for each in parts for child in each.children)

    def append(self, terms: list[Floats], places: Floats) -> None:
        """Appends the terms at these places."""
        columns, now = self._columns(places), self._now
        self._keep_what_stays(self._evaluation)
        next_term = self._function(self._rule)
        for step, values in enumerate(zip(*columns.values(), strict=True)):
            now.update(zip(columns, values, strict=True))
            for each in self._node.earlier:
                now[each] = terms[-each.lag]
            self._computed.clear()
            terms.append(next_term())
            # The first term may be the same for all cases, so the second step is the typical one.
            if step == min(1, len(places) - 1):
                self._spend_on_arrays(len(places))
                self._evaluation.spend((len(places), *np.shape(terms[-1])))
        self._evaluation.spend((len(places),), _A_STEP)

    def _columns(self, places: Floats) -> dict[Node, Iterable[Floats]]:
        """The values of the index and of each blank, at all the places."""
        evaluation, axes = self._evaluation, self._evaluation.axes
        columns: dict[Node, Iterable[Floats]] = {self._node.index: places}
        with evaluation.binding({self._node.index: lifted(places, axes)}):
            for part, blank in self._blanks.items():
                value, rank = evaluation.value(part), len(shape_of(part))
                shape = len(places), *np.shape(value)[-axes - rank :]
                evaluation.spend(shape)
                column = np.broadcast_to(value, shape)
                while column.ndim > 3 + rank and column.shape[1] == 1:
                    column = column[:, 0]  # so that the terms can be read outside a range too
                columns[blank] = column
        return columns

    def _function(self, formula: Node) -> Callable[[], Floats]:
        """A function that gives a part of the rule at the present step."""
        if (node := unnamed(formula)) not in self._functions:
            self._functions[node] = self._new_function(node)
        return self._functions[node]

    def _new_function(self, node: Node) -> Callable[[], Floats]:
        if self._own.isdisjoint(node.unbound):
            value = self._evaluation.value(node)
            return lambda: value
        if node in self._own:
            return partial(self._now.__getitem__, node)
        if not isinstance(node, Apply):
            return self._once_a_step(node, partial(self._in_general, node))
        function, operands = node.operation.floats, list(map(self._function, node.operands))
        if isinstance(node.operation, Function) and node.shape:
            missing = [len(node.shape) - len(shape_of(each)) for each in node.operands]
            operands = list(map(_with_more_axes, operands, missing))
        if node.shape or not isinstance(node.operation, Function):
            self._on_arrays.append(node)
        return self._once_a_step(node, lambda: function(*[each() for each in operands]))

    def _once_a_step(self, node: Node, compute: Callable[[], Floats]) -> Callable[[], Floats]:
        """Keeps the value of a part that the rule reads more than once."""
        if self._readers[node] < 2:
            return compute

        def remembered() -> Floats:
            if node not in self._computed:
                self._computed[node] = compute()
            return self._computed[node]

        return remembered

    def _spend_on_arrays(self, steps: int) -> None:
        """Charges for the operations on arrays at so many steps, each as large as the present."""
        for node in self._on_arrays:
            operands = [self._function(each)() for each in node.operands]
            self._evaluation.spend_on(node, operands, times=steps)
        self._evaluation.spend((steps,), _AN_ARRAY_PART * len(self._on_arrays))

    def _in_general(self, node: Node) -> Floats:
        step = self._evaluation.knowing({**self._outer, **self._now})
        found = step.value(node)
        self._keep_what_stays(step)
        step.spend((), _A_GENERAL_PART)
        return found

    def _keep_what_stays(self, evaluation: "FloatEvaluation") -> None:
        for key, value in evaluation.known.items():
            if self._own.isdisjoint((key[0] if isinstance(key, tuple) else key).unbound):
                self._outer[key] = value


def _with_more_axes(function: Callable[[], Floats], count: int) -> Callable[[], Floats]:
    return (lambda: lifted(function(), count)) if count else function
