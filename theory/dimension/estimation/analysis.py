"""kγ of a spectrum, a covariance, a kernel matrix or rows of data."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.data.preparation import Preparation
from margincheck.theory.data.rows import Rows, rows_of
from margincheck.theory.dimension.estimation import given, sources
from margincheck.theory.dimension.estimation.sampling import HeldOut, Range
from margincheck.theory.dimension.estimation.settling import Estimates
from margincheck.theory.dimension.estimation.sources import Source
from margincheck.theory.dimension.estimation.staircase import Step, best_tails, staircase
from margincheck.theory.dimension.numeric import Tails
from margincheck.theory.errors import InvalidInput, LimitExceeded, Undecided
from margincheck.theory.printing import Printed

INPUTS = ("rows", "spectrum", "covariance", "kernel")
_ROUNDING_ALONE = 1e-6


@dataclass(frozen=True, repr=False)
class DimensionResult(Printed):
    """kγ of the input at one margin.

    Attributes
    ----------
    gamma : Fraction
        The margin, exactly as it was given.
    k_gamma : int or None
        None if only a bracket is known.
    k_lower, k_upper : int
        That bracket.
    near_tie : bool
        Whether a tail is at, or within rounding of, the line γ²k.
    norm_bound : int
        max(1, ⌈tr Σ/γ²⌉).
    distribution : Range or None
        For the distribution behind independent rows, if there are enough.
    reason : str
        Why `k_gamma` is None.

    Examples
    --------
    >>> adapted_dimension([[3, 0], [3, 1]], 1).results[0].k_gamma
    1
    """

    gamma: Exact
    k_gamma: int | None
    k_lower: int
    k_upper: int
    near_tie: bool
    norm_bound: int
    distribution: Range | None = None
    reason: str = ""

    def __str__(self) -> str:
        own = f"at γ = {inputs.readable(self.gamma)}: kγ = {Range(self.k_lower, self.k_upper)}"
        behind = f", the distribution's kγ {self.distribution}" if self.distribution else ""
        if self.distribution and self.distribution.few_rows_carry_tail:
            behind += ", or more, since a few rows carry much of the tail"
        return f"{own}, norm bound {self.norm_bound}{behind}" + f" ({self.reason})" * bool(
            self.reason
        )


@dataclass(frozen=True, repr=False)
class DimensionAnalysis(Printed):
    """What `adapted_dimension` found.

    Attributes
    ----------
    rows, columns : int or None
        The size of the input, where it has one.
    results : tuple of DimensionResult
        One for each margin.
    staircase : tuple of Step
        Every step of kγ, if no margin was given.
    tails : ndarray
        tail(0), tail(1), … in floats.

    Examples
    --------
    >>> print(adapted_dimension([4, 1], input="spectrum"))
    kγ = 1 for γ from 1
    kγ = 2 for γ from 0
    """

    rows: int | None
    columns: int | None
    results: tuple[DimensionResult, ...]
    staircase: tuple[Step, ...]
    tails: Floats = field(repr=False, compare=False)  # tail(0), tail(1), …

    def __str__(self) -> str:
        steps = (f"kγ = {step.k} for γ from {step.gamma:.7g}" for step in self.staircase)
        return "\n".join([*map(str, self.results), *steps])


def k_gamma(spectrum: Any, gamma: Any) -> int:
    """The γ-adapted dimension of a spectrum: the least k ≥ 1 whose tail is at most γ²k.

    Integers, Fractions, SymPy numbers and decimal strings are exact. With binary floats, a tail
    within rounding error of γ²k counts as a tie. This is Definition 3.2 of Sabato, Srebro and
    Tishby (2010), as reconstructed.

    Parameters
    ----------
    spectrum : sequence of numbers
        The eigenvalues of E[xxᵀ], in any order.
    gamma : number
        The margin.

    Returns
    -------
    int
        kγ. If exact arithmetic cannot settle it, `Undecided` is raised with a bracket.

    Examples
    --------
    >>> k_gamma([1000] + [0.001] * 1000, 1)
    1
    >>> k_gamma(["0.01"] * 10, "0.1")
    5
    """
    found = given.of_spectrum(rows_of(spectrum, "the spectrum", vector=True)).settle(gamma)
    if found.lower != found.upper:
        message = f"kγ lies from {found.lower} to {found.upper}: {found.reason}"
        raise Undecided(message, found.lower, found.upper)
    return found.lower


def adapted_dimension(
    data: Any,
    gamma: Any = (),
    *,
    input: str = "rows",
    center: bool = False,
    standardize: bool = False,
    normalize: bool = False,
    with_range: bool = True,
    seed: int = 0,
) -> DimensionAnalysis:
    """kγ of data, at one margin or several. Rows are not centred unless asked.

    Parameters
    ----------
    data : list, array, sparse matrix or data frame
        The numbers, as `input` says.
    gamma : number or sequence of numbers
        The margins. With none, the whole staircase is given.
    input : {"rows", "spectrum", "covariance", "kernel"}
        What `data` holds.
    center, standardize, normalize : bool
        In this order: columns lose their means, columns get variance 1, and rows get length 1.
    with_range : bool
        Whether to estimate the kγ of the distribution behind the rows too.
    seed : int
        Picks the rows that this estimate holds out.

    Returns
    -------
    DimensionAnalysis
        A result for each margin.

    Examples
    --------
    >>> print(adapted_dimension([[3, 0], [3, 1], [3, -1]], 0.3))
    at γ = 0.3: kγ = 2, norm bound 108
    """
    gammas = list(gamma) if np.iterable(gamma) and not isinstance(gamma, str) else [gamma]
    for each in gammas:
        inputs.margin_squared(each)
    preparation = Preparation(center, standardize, normalize)
    if input not in INPUTS:
        raise InvalidInput(f"input is {input!r}; it must be one of {', '.join(INPUTS)}")
    if input != "rows" and preparation != Preparation():
        raise InvalidInput(f"only rows can be centred, standardised or normalised, not a {input}")
    vector = input == "spectrum" and not isinstance(data, Rows)
    rows = rows_of(data, f"the {'data' if input == 'rows' else input}", vector=vector)
    if input == "rows":
        source = sources.of_rows(rows, preparation, seed if with_range and gammas else None)
    elif input == "kernel":
        source = sources.of_kernel(rows, seed)
    else:
        source = (sources.of_spectrum if input == "spectrum" else sources.of_covariance)(rows)
    return analyse(source, gammas, with_range=with_range)


def analyse(source: Source, gammas: list[Any], *, with_range: bool) -> DimensionAnalysis:
    estimates = source.estimates
    settled = [estimates.settle(gamma) for gamma in gammas]
    tails = estimates.latest() if gammas else best_tails(source)
    held_out = None
    if with_range and gammas:
        held_out = source.held_out(max(found.upper for found in settled))
    results = []
    for gamma, found in zip(gammas, settled, strict=True):
        gamma2 = algebraic.approximation(inputs.margin_squared(gamma), 128)
        norm_bound = math.ceil(_trace(estimates, tails) / gamma2)
        results.append(
            DimensionResult(
                inputs.exact_number(gamma),
                found.lower if found.lower == found.upper else None,
                found.lower,
                found.upper,
                found.near_tie,
                max(norm_bound, found.lower),
                _range(source, held_out, tails, gamma2),
                found.reason,
            )
        )
    steps = () if gammas else staircase(source, tails)
    with np.errstate(all="ignore"):
        middles = np.where(tails.lower > 0, (tails.lower + tails.upper) / 2, 0)
        middles *= inputs.nearest_float(estimates.scale)
    return DimensionAnalysis(source.rows, source.columns, tuple(results), steps, middles)


def _trace(estimates: Estimates, tails: Tails) -> Exact:
    """Its lower end if only rounding is in doubt, so that a whole ratio is not rounded up."""
    lower, upper = (Fraction(max(x[0], 0)) * estimates.scale for x in (tails.lower, tails.upper))
    if upper - lower <= upper * Fraction(max(_ROUNDING_ALONE, 100 * estimates.unit)):
        return lower
    try:
        return estimates.exact()(0)
    except (LimitExceeded, Undecided):
        return upper


def _range(source: Source, held_out: HeldOut | None, tails: Tails, gamma2: Exact) -> Range | None:
    if held_out is None or source.rows is None:
        return None
    return held_out.range(tails, source.rows, source.estimates.level(gamma2))
