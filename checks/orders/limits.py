"""Asks SymPy whether a ratio has no bound. It sees what is left where terms cancel."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Node, Order, distinct_parts, name_of
from margincheck.checks.kernel.growth.algebra import is_function_of_numbers

_MOST_PARTS = 60
_WITHOUT_LIMITS = {"floor", "ceil", "min", "max", "%", "sign", "sin", "cos"}
# One limit may take so much processor time, however busy the machine is.
_PROCESSOR_SECONDS = 15.0
_LONGEST_WAIT = 3600.0  # by the clock, if there is no deadline
_MOST_QUESTIONS = 8


class Limits:
    """Each limit is taken in a process of its own, which is ended at the deadline.

    The families of one claim are alike, so no more are asked about once SymPy has failed on one.
    """

    def __init__(self, deadline: float) -> None:
        self._deadline, self._questions, self._has_failed = deadline, 0, False

    def refute(self, order: Order) -> bool:
        """Whether an order in t alone is shown to fail, as t grows."""
        logarithm = None if order.logarithm is None else text(order.logarithm)
        return _is_smooth(order) and any(
            self._is_unbounded(f"({text(small)})/({text(large)})", logarithm)
            for small, large in order.bounds
        )

    def _is_unbounded(self, ratio: str, logarithm: str | None) -> bool:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0 or self._questions >= _MOST_QUESTIONS or self._has_failed:
            return False
        if not hasattr(signal, "setitimer"):  # Windows has no timer of processor time
            seconds = min(seconds, _PROCESSOR_SECONDS)
        self._questions += 1
        question = {"ratio": ratio, "logarithm": logarithm, "processor_seconds": _PROCESSOR_SECONDS}
        try:
            done = subprocess.run(
                [sys.executable, "-P", Path(__file__).with_name("limit_process.py")],
                input=json.dumps(question),
                capture_output=True,
                text=True,
                timeout=min(seconds, _LONGEST_WAIT),
                check=True,
            )
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            self._has_failed = True
            return False
        return done.stdout.strip() == "true"


def _is_smooth(order: Order) -> bool:
    def is_smooth(part: Node) -> bool:
        return is_function_of_numbers(part) and name_of(part) not in _WITHOUT_LIMITS

    is_short = len(list(distinct_parts(order.left, order.right))) <= _MOST_PARTS
    return is_short and all(is_smooth(x) for x in distinct_parts(*order.children) if x.children)
