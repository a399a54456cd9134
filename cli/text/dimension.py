"""kγ of data, for the terminal and as JSON."""

from collections.abc import Mapping
from typing import Any

from margincheck.cli.tables.table import HEADER_WORDS
from margincheck.cli.text import terminal
from margincheck.theory.data import inputs
from margincheck.theory.data.kernels import KernelMatrix
from margincheck.theory.dimension.estimation.analysis import DimensionAnalysis, DimensionResult
from margincheck.theory.dimension.estimation.sampling import COVERAGE, LEAST_ROWS, Range
from margincheck.theory.dimension.estimation.staircase import Step

_STEP_WORDS = {
    "center": "columns centred",
    "standardize": "columns standardised",
    "normalize": "rows normalised",
}


def as_json(analysis: DimensionAnalysis) -> dict[str, Any]:
    return {
        "rows": analysis.rows,
        "columns": analysis.columns,
        "results": [_result_json(result, analysis) for result in analysis.results],
        "staircase": [_step_json(step) for step in analysis.staircase],
    }


def warnings(analysis: DimensionAnalysis) -> list[str]:
    return [
        f"at γ = {inputs.readable(result.gamma)} a few rows carry much of the tail. With such heavy"
        " tails the distribution's kγ may well lie above its range"
        for result in analysis.results
        if result.distribution and result.distribution.few_rows_carry_tail
    ]


def gain(result: DimensionResult, analysis: DimensionAnalysis) -> float:
    """How many times smaller kγ is than the better of d and the norm bound."""
    return min(analysis.columns or 10**300, result.norm_bound) / result.k_upper


def _result_json(result: DimensionResult, analysis: DimensionAnalysis) -> dict[str, Any]:
    found = result.distribution
    return {
        "gamma": str(result.gamma),
        "k_gamma": result.k_gamma,
        "k_lower": result.k_lower,
        "k_upper": result.k_upper,
        "near_tie": result.near_tie,
        "reason": result.reason,
        "norm_bound": result.norm_bound,
        "gain": gain(result, analysis),
        "distribution_k_lower": found and found.lower,
        "distribution_k_upper": found and found.upper,
        "enough_rows": found and found.enough_rows,
        "few_rows_carry_tail": found and found.few_rows_carry_tail,
    }


def _step_json(step: Step) -> dict[str, Any]:
    ends = {name: getattr(step, name) for name in ("gamma", "gamma_lower", "gamma_upper")}
    square = None if step.gamma_squared is None else str(step.gamma_squared)
    return {"k": step.k, **ends, "gamma_squared": square}


def show(
    analysis: DimensionAnalysis,
    input: str,
    steps: Mapping[str, bool],
    header: bool | None,
    kernel: KernelMatrix | None,
    *,
    with_range: bool,
) -> None:
    done = ", ".join(words for name, words in _STEP_WORDS.items() if steps[name])
    used = str(kernel or f"{analysis.rows} rows and {analysis.columns} columns used")
    sizes = {
        "rows": f"{used}; {done or 'not centred'}",
        "spectrum": f"a spectrum of {analysis.columns} eigenvalues",
        "covariance": f"a covariance of {analysis.columns} columns",
        "kernel": f"a kernel matrix of {analysis.rows} rows",
    }
    terminal.say(sizes[input] + HEADER_WORDS[header], "")
    if analysis.results:
        _show_results(analysis, with_range=with_range and analysis.rows is not None)
    else:
        _show_staircase(analysis)


def _show_results(analysis: DimensionAnalysis, *, with_range: bool) -> None:
    headings = [">γ", ">kγ", ">d", ">norm bound", ">gain", ">distribution's kγ"]
    rows, remarks = [], []
    for result in analysis.results:
        gamma = f"{inputs.nearest_float(result.gamma):.12g}"
        found = result.distribution
        norm = str(result.norm_bound)
        cells = [gamma, str(Range(result.k_lower, result.k_upper)), str(analysis.columns or "-")]
        cells += [
            norm if len(norm) < 13 else f"1e{len(norm) - 1}+",
            f"{gain(result, analysis):.3g}×",
        ]
        rows.append([*cells, str(found or "-")] if with_range else cells)
        if result.k_gamma is None:
            remarks.append(f"At γ = {gamma}, kγ is undecided: {result.reason}.")
        elif result.near_tie:
            remarks.append(f"At γ = {gamma} a tail is at, or within rounding of, the line γ²k.")
        if found and not found.enough_rows:
            remarks.append(
                f"At γ = {gamma} the rows are too few to pin down the distribution's kγ."
            )
    terminal.table(headings if with_range else headings[:-1], rows)
    if any(result.distribution for result in analysis.results):
        remarks.append(
            f"The last column aims at {COVERAGE:.0%} coverage, if the rows are independent draws"
            " without heavy tails."
        )
    elif with_range:
        remarks.append(f"The rows are too few for a range: it needs {LEAST_ROWS}.")
    if remarks:
        terminal.say("", *remarks)


def _show_staircase(analysis: DimensionAnalysis) -> None:
    rows = [
        [str(step.k), _breakpoint(step), str(step.gamma_squared or "")[:60]]
        for step in analysis.staircase
    ]
    width = 3 if any(row[2] for row in rows) else 2
    terminal.table([">kγ", "for γ from", "that is, γ² from"][:width], [r[:width] for r in rows])
    if analysis.staircase[-1].gamma_lower:
        terminal.say("", "The staircase goes on below this γ, past the limit for sparse data.")


def _breakpoint(step: Step) -> str:
    if step.gamma_upper - step.gamma_lower <= 1e-7 * step.gamma_upper:
        return f"{step.gamma:.7g}"
    return f"between {step.gamma_lower:.7g} and {step.gamma_upper:.7g}"
