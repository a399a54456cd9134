"""Exact evaluation that gives up in time. Far out, one long sum can take many seconds."""

import time
from collections.abc import Mapping

from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Node
from margincheck.theory.errors import Undecided

_FREE_VALUES = 2_000  # each evaluation may always compute this many parts of a formula
_SHARED_VALUES = 50_000  # any further parts come out of this allowance, which they all share


class Allowance:
    """The work of several evaluations. Once it is spent, only short ones still finish."""

    def __init__(self, deadline: float) -> None:
        self.deadline, self.values_left = deadline, _SHARED_VALUES


class TimedEvaluation(Evaluation):
    def __init__(self, values: Mapping[str, object], allowance: Allowance) -> None:
        super().__init__(values)
        self._allowance, self._count = allowance, 0

    def value(self, node: Node) -> object:
        self._count += 1
        if self._count > _FREE_VALUES:
            self._allowance.values_left -= 1
            if self._allowance.values_left < 0:
                raise Undecided("its share of the work is spent")
        if time.monotonic() > self._allowance.deadline:
            raise Undecided("the time ran out")
        return super().value(node)
