"""Exact evaluation that gives up at a deadline. Far out, one long sum can take many seconds."""

import time
from collections.abc import Mapping

from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import Node
from margincheck.theory.errors import Undecided


class TimedEvaluation(Evaluation):
    def __init__(self, values: Mapping[str, object], deadline: float) -> None:
        super().__init__(values)
        self._deadline = deadline

    def value(self, node: Node) -> object:
        if time.monotonic() > self._deadline:
            raise Undecided("the time ran out")
        return super().value(node)
