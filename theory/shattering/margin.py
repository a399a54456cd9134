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
from margincheck.theory.printing import Printed
from margincheck.theory.shattering.certificates import DiagonalBound, Obstruction
from margincheck.theory.shattering.engine import witnesses
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.search import Effort
from margincheck.theory.shattering.engine.solver import Solver

DEFAULT_SECONDS = 60.0
_READABLE = 40  # characters of a fraction


@dataclass(frozen=True, repr=False)
class ShatteringResult(Printed):
    """What `shattering_margin` found.

    Attributes
    ----------
    margin : float
        That of the hardest labelling found.
    margin_lower, margin_upper : float
        The set's own margin lies between these.
    hardest_labelling : tuple of int
        A sign for each point.
    certified : bool
        Whether `shattered` is rigorous or, without γ, no labelling is harder.
    reason : str
        What settled it, or what was in the way.
    gamma : Fraction or None
        The margin that was asked about.
    shattered : bool or None
        The decision at that margin.
    margin_squared : Fraction or None
        Exact, where it is known.
    separator : tuple of float or None
        The unit w for the labelling or, for a kernel, the c of w = Σ ci·xi.
    certificate : Obstruction, DiagonalBound or None
        If one was asked for and found.

    Examples
    --------
    >>> print(shattering_margin([[1, 1], [1, -1]], 0.3))
    shattered at γ = 0.3
    margin: 1 (its square is 1)
    hardest labelling found: ++
    certified: enumeration
    """

    margin: float
    margin_lower: float
    margin_upper: float
    hardest_labelling: tuple[int, ...] = field(repr=False)
    certified: bool
    reason: str
    gamma: Exact | None = None
    shattered: bool | None = None
    margin_squared: Fraction | None = None
    separator: tuple[float, ...] | None = field(default=None, repr=False)
    certificate: Obstruction | DiagonalBound | None = field(default=None, repr=False)

    def __str__(self) -> str:
        answer = {True: "shattered", False: "not shattered", None: "undecided"}[self.shattered]
        lines = [] if self.gamma is None else [f"{answer} at γ = {inputs.readable(self.gamma)}"]
        lower, upper = f"{self.margin_lower:.7g}", f"{self.margin_upper:.7g}"
        margin = f"{self.margin:.10g}" if lower == upper else f"between {lower} and {upper}"
        if self.margin_squared and len(square := inputs.as_text(self.margin_squared)) <= _READABLE:
            margin += f" (its square is {square})"
        signs = "".join("+" if sign > 0 else "-" for sign in self.hardest_labelling)
        lines += [f"margin: {margin}", f"hardest labelling found: {signs}"]
        return "\n".join([*lines, f"{'' if self.certified else 'not '}certified: {self.reason}"])


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search, with what had been reached.

    Parameters
    ----------
    result : ShatteringResult or FatDimension
        The bracket so far.

    Examples
    --------
    >>> isinstance(Interrupted(shattering_margin([[2]])), KeyboardInterrupt)
    True
    """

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

    Parameters
    ----------
    points : list, array or data frame
        The points as rows, or their Gram matrix. Each number counts at its exact value, a binary
        float too.
    gamma : number, optional
        With it, the work stops as soon as a bound settles the question.
    input : {"rows", "kernel"}
        What `points` holds.
    seconds : float
        After this the result is a bracket.
    threads : int, optional
        By default, one for each core.
    with_certificate : bool
        Whether to look for a short certificate of the decision.
    on_progress : callable, optional
        Is given each better bracket, as a result.

    Returns
    -------
    ShatteringResult
        The margin, its bounds, and the hardest labelling found.

    Examples
    --------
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
