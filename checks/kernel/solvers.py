"""Asking a solver. Its limits count work and processor time, whatever else the machine does.

The clock stops it only at a deadline that the user has set.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from flint import fmpq

from margincheck.theory.arithmetic.algebraic import to_fraction
from margincheck.theory.threads import cached_per_thread

# A limit of work does not bound a solver's time: one step of algebra counts as one, however long.
_OVERRUN_SECONDS = 15.0
_QUICK_SECONDS = 1.0  # where something else may be tried in its place
_OVERRAN = "one step of a solver took too much processor time"
_HAS_PROCESSOR_TIMER = hasattr(signal, "setitimer")  # Windows has none
# Each solver's ways, in the order tried, with limits in its own units of work.
_Z3_WAYS = {
    True: [("nlsat", 150_000), ("lemmas", 300_000), ("nlsat", 1_500_000)],
    False: [("lemmas", 150_000), ("nlsat", 300_000), ("lemmas", 1_000_000)],
}
_CVC5_WAYS = [("lemmas", 20_000), ("coverings", 30_000), ("lemmas", 200_000)]
_LINEAR_WAYS = [("lemmas", 20_000_000)]
_WORK_ON_EACH = 300_000
BY_THE_CLOCK = "the clock stopped it"


@dataclass(frozen=True)
class Reply:
    """A solver's reply.

    `answer` is sat, unsat, unknown or stopped, and `cause` says what stopped it.

    `values` are rational. For each one that only approximates a polynomial's root, `roots` has its
    place, the coefficients and the root's position.
    """

    answer: str
    version: str = ""
    broken: Sequence[int] = field(default=())
    values: Sequence[Fraction] = field(default=())
    roots: Sequence[tuple[int, Sequence[Fraction], int]] = field(default=())
    error: str = ""
    cause: str = ""


# Each question gets a fresh solver. With these, glibc does not give its memory back between them.
_KEEPS_ITS_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class _Process:
    def __init__(self, owner: int) -> None:
        """`owner` keeps a forked worker from sharing its parent's."""
        self._running: subprocess.Popen[str] | None = None

    def exchange(self, request: str, seconds: float) -> Reply:
        if self._running is None or self._running.poll() is not None:
            script = Path(__file__).with_name("solver_process.py")
            pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
            self._running = subprocess.Popen(
                [sys.executable, "-P", script],
                -1,
                None,
                pipe,
                pipe,
                quiet,
                text=True,
                env=_KEEPS_ITS_MEMORY | dict(os.environ),
            )
            self._end = weakref.finalize(self, _end, self._running, os.getpid())
        running, line = self._running, ""
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), running.kill)
        deadline = time.monotonic() + seconds
        try:
            timer.start()
            with suppress(OSError):
                print(request, file=running.stdin, flush=True)
                line = running.stdout.readline()  # type: ignore[union-attr]
        finally:
            timer.cancel()
            if not line.endswith("\n"):
                self._end()
        if line.endswith("\n"):
            return _as_reply(json.loads(line))
        if time.monotonic() >= deadline:
            return Reply("stopped", cause=BY_THE_CLOCK)
        if _HAS_PROCESSOR_TIMER and running.returncode == -signal.SIGPROF:
            return Reply("stopped", cause=_OVERRAN)
        return Reply("stopped", cause="a solver crashed")


def _as_reply(found: dict[str, Any]) -> Reply:
    """FLINT reads the numbers, since Python refuses those of more than 4,300 digits."""

    def numbers(texts: Sequence[str]) -> list[Fraction]:
        return [to_fraction(fmpq(each)) for each in texts]

    roots = [(place, numbers(own), index) for place, own, index in found.pop("roots", ())]
    return Reply(values=numbers(found.pop("values", ())), roots=roots, **found)


def _end(process: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), process:
            process.kill()


_process = cached_per_thread(_Process)
# The checker asks again what the finder asked, and gets the answer that was given then.
_SETTLED: dict[tuple[object, ...], Reply] = {}
_MOST_SETTLED = 2000


def ask(
    solver: str,
    way: str,
    text: str,
    work: int,
    deadline: float,
    others: Sequence[str] = (),
    names: Sequence[str] = (),
    is_quick: bool = False,
) -> Reply:
    if (seconds := deadline - time.monotonic()) <= 0:
        return Reply("stopped", cause=BY_THE_CLOCK)
    most = _QUICK_SECONDS if is_quick else _OVERRUN_SECONDS
    request = {"solver": solver, "way": way, "text": text, "work": work}
    request |= {"others": others, "names": names, "processor_seconds": most}
    seconds = seconds if _HAS_PROCESSOR_TIMER else min(seconds, most)
    reply = _process(os.getpid()).exchange(json.dumps(request), seconds)
    if reply.error:
        raise RuntimeError(f"{solver} failed: {reply.error}")
    return reply


class Solvers:
    """Asks each solver in its ways, until one answers."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.stopped_by = ""  # what ended a solver before its limit of work did, if anything

    def z3(
        self,
        text: str,
        relaxed: bool,
        others: Sequence[str] = (),
        names: Sequence[str] = (),
        ways: int | None = None,
    ) -> Reply:
        return self._first_answer("z3", _Z3_WAYS[relaxed], ways, text, others, names)

    def cvc5(self, text: str, ways: int | None = None) -> Reply:
        return self._first_answer("cvc5", _CVC5_WAYS, ways, text, (), ())

    def both(self, text: str, *, relaxed: bool) -> Iterator[tuple[str, Reply]]:
        yield "z3", self.z3(text, relaxed)
        yield "cvc5", self.cvc5(text)

    def linear(self, text: str) -> Iterator[tuple[str, Reply]]:
        """The same, for linear arithmetic."""
        for solver in ("z3", "cvc5"):
            yield solver, self._first_answer(solver, _LINEAR_WAYS, None, text, (), ())

    def linear_solution(self, text: str, names: Sequence[str]) -> Sequence[Fraction]:
        """Values of the names that meet a linear text. There are none unless Z3 soon finds some."""
        return self._first_answer("z3", _LINEAR_WAYS, 1, text, (), names).values

    def impossible(self, text: str, conditions: Sequence[str]) -> Sequence[int]:
        """The places of the linear conditions that Z3 quickly finds the text to rule out."""
        others = [f"(assert {each})" for each in conditions]
        return ask("z3, on each", "lemmas", text, _WORK_ON_EACH, self.deadline, others).broken

    def _first_answer(
        self,
        solver: str,
        ways: Sequence[tuple[str, int]],
        count: int | None,
        text: str,
        others: Sequence[str],
        names: Sequence[str],
    ) -> Reply:
        """Tries all the ways, or else the first `count` of them for a short time each."""
        if known := _SETTLED.get(key := (solver, *ways, text)):
            return known
        for way, work in ways[:count]:
            reply = ask(solver, way, text, work, self.deadline, others, names, count is not None)
            if count is None or reply.cause != _OVERRAN:
                self.stopped_by = reply.cause or self.stopped_by
            if reply.answer in ("sat", "unsat") or (
                reply.cause and count is None and solver == "z3"
            ):
                break
        if reply.answer == "unsat":
            if len(_SETTLED) >= _MOST_SETTLED:
                _SETTLED.clear()
            _SETTLED[key] = reply
        return reply
