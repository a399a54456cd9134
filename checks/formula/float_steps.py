"""The steps of a recurrence in floats. Its rule is first made into one quick function."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from margincheck.checks.formula.rules import with_blanks
from margincheck.checks.formula.tree import Apply, Node, Recurrence, parts, shape_of, unnamed
from margincheck.checks.operations.entry import Function, lifted
from margincheck.theory.arithmetic.rational import Floats

if TYPE_CHECKING:
    from margincheck.checks.formula.floats import FloatEvaluation, Key

# Entries' worth of time that Python takes over one step, and over each part of the rule that is
# more than a function of numbers.
_A_STEP, _A_GENERAL_PART = 200, 400
_SMALL_RULE = 200  # parts


class Stepper:
    def __init__(self, evaluation: "FloatEvaluation", node: Recurrence) -> None:
        self._evaluation, self._node = evaluation, node
        self._rule, self._blanks = with_blanks(node)
        self._own = {node.index, *node.earlier, *self._blanks.values()}
        self._now: dict[Node, Floats] = {}  # the values of those names at the present step
        self._outer: dict[Key, Any] = {}  # the values that are the same at every step

    def append(self, terms: list[Floats], places: Floats) -> None:
        """Appends the terms at these places."""
        columns, now = self._columns(places), self._now
        self._keep_what_stays(self._evaluation)
        next_term = self._function(self._rule)
        for step, values in enumerate(zip(*columns.values(), strict=True)):
            now.update(zip(columns, values, strict=True))
            for each in self._node.earlier:
                now[each] = terms[-each.lag]
            terms.append(next_term())
            if step == 0:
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
        if self._own.isdisjoint((node := unnamed(formula)).unbound):
            value = self._evaluation.value(node)
            return lambda: value
        if node in self._own:
            return partial(self._now.__getitem__, node)
        # A part that is read twice is computed twice, which only a small formula can afford.
        is_small = not shape_of(node) and len(list(islice(parts(node), _SMALL_RULE))) < _SMALL_RULE
        if isinstance(node, Apply) and isinstance(node.operation, Function) and is_small:
            function, operands = node.operation.floats, list(map(self._function, node.operands))
            return lambda: function(*[each() for each in operands])
        return partial(self._in_general, node)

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
