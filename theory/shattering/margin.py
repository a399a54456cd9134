"""The shattering margin of a finite set, and whether the set is γ-shattered."""

import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.data import inputs
from margincheck.theory.errors import InvalidInput
from margincheck.theory.shattering.certificates import DiagonalBound, Obstruction
from margincheck.theory.shattering.engine import witnesses
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.search import Effort
from margincheck.theory.shattering.engine.solver import Solver

DEFAULT_SECONDS = 60.0


@dataclass(frozen=True)
class ShatteringResult:
    """`margin` is that of the hardest labelling found; the set's lies between the two bounds.

    `certified` says that `shattered` is rigorous or, without γ, that no labelling is harder.
    `reason` says what settled it, or what was in the way. `margin_squared` is exact, where it is
    known. `separator` is the unit w for the labelling or, for a kernel, c in w = Σ ci·xi.
    """

    margin: float
    margin_lower: float
    margin_upper: float
    hardest_labelling: tuple[int, ...]
    certified: bool
    reason: str
    gamma: Exact | None = None
    shattered: bool | None = None
    margin_squared: Fraction | None = None
    separator: tuple[float, ...] | None = field(default=None, repr=False)
    certificate: Obstruction | DiagonalBound | None = field(default=None, repr=False)

    def __repr__(self) -> str:
        """Without the exact square, which can have many thousands of digits."""
        names = ["margin", "margin_lower", "margin_upper", "certified", "shattered", "reason"]
        return f"ShatteringResult({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, carrying the `result` that had been reached."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


def shattering_margin(
    points: Any,
    gamma: Any = None,
    *,
    input: str = "rows",
    seconds: float = DEFAULT_SECONDS,
    threads: int | None = None,
    with_certificate: bool = False,
    on_progress: Callable[[ShatteringResult], object] | None = None,
) -> ShatteringResult:
    """The largest γ at which the points are shattered, or a decision at the given `gamma`.

    `points` is a list, array or data frame of "rows", or with `input="kernel"` their Gram matrix.
    Every number counts at its exact value, a binary float too. With `gamma`, the work stops as soon
    as a bound settles it. After `seconds` the result is a bracket, and not `certified`.
    `on_progress` is given each better bracket.

    >>> shattering_margin([[1, 1], [1, -1]]).margin
    1.0
    >>> shattering_margin([[1, 1], [1, -1]], "1.000000001").shattered
    False
    """
    gamma2 = None if gamma is None else inputs.margin_squared(gamma)
    reported = None

    def report() -> None:
        nonlocal reported
        if on_progress and reported != (state := (solver.bracket(), solver.is_settled)):
            reported = state
            on_progress(_bare_result(solver, gamma))

    effort = replace(effort_of(seconds, threads), between_steps=report)
    solver = Solver(Gram.of(points, input), gamma2, effort)
    try:
        solver.solve()
        report()
        return result_of(solver, gamma, with_certificate=with_certificate)
    except KeyboardInterrupt:
        solver.obstacle = "it was interrupted"
        raise Interrupted(_bare_result(solver, gamma)) from None


def effort_of(seconds: float, threads: int | None = None) -> Effort:
    if not seconds > 0:
        raise InvalidInput(f"seconds is {seconds}; it must be positive")
    if threads is not None and threads < 1:
        raise InvalidInput(f"threads is {threads}; it must be at least 1")
    return Effort(time.monotonic() + seconds, threads or os.cpu_count() or 1)


def result_of(solver: Solver, gamma: Any, *, with_certificate: bool) -> ShatteringResult:
    return replace(
        _bare_result(solver, gamma),
        separator=witnesses.separator(solver),
        certificate=witnesses.certificate(solver) if with_certificate else None,
    )


def _bare_result(solver: Solver, gamma: Any) -> ShatteringResult:
    lower, own, upper = solver.bracket()
    return ShatteringResult(
        _root(own),
        _root(lower, towards=0),
        _root(upper, towards=math.inf),
        tuple(map(int, solver.labelling)),
        solver.is_settled,
        solver.reason(),
        None if gamma is None else inputs.exact_number(gamma),
        solver.shattered,
        solver.exact_margin2,
    )


def _root(square: Fraction, towards: float | None = None) -> float:
    """The nearest float to a square root, or the nearest on one side."""
    root = min(inputs.nearest_float(algebraic.sqrt(square)), sys.float_info.max)
    excess = Fraction(root) ** 2 - square
    if towards is None or not excess or (excess > 0) == (towards > 0):
        return root
    return min(math.nextafter(root, towards), sys.float_info.max)
