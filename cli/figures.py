"""Drawing and saving figures, without pyplot's global state or a screen."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from margincheck.checks.stored import documents
from margincheck.theory.arithmetic.rational import Floats
from margincheck.theory.data import inputs
from margincheck.theory.dimension.estimation.analysis import DimensionAnalysis
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.theory.learning.assessment import Assessment

_FORMATS = ("png", "svg", "pdf")
_MOST_LINES = 6


def new_figure(panels: int = 1, height: float = 3.3) -> tuple[Figure, Any]:
    figure = Figure(figsize=(1.6 + 3.2 * panels, height), layout="constrained")
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def rendered(figure: Figure, format: str) -> bytes:
    """The same bytes for the same figure: no date, and no random ids."""
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context({"svg.hashsalt": "margincheck", "svg.fonttype": "none"}):
        figure.savefig(buffer, format=format, dpi=150, metadata=undated.get(format))
    return buffer.getvalue()


def require_drawable(path: Path, input: str | None) -> None:
    if path.suffix.lower()[1:] not in _FORMATS:
        raise InvalidInput(f"cannot draw {path}: its name must end in .{', .'.join(_FORMATS)}")
    documents.require_writable(path, input)


def save(figure: Figure, path: Path) -> None:
    documents.write(path, rendered(figure, path.suffix.lower()[1:]))


def dimension_figure(analysis: DimensionAnalysis) -> Figure:
    """The tail against the lines γ²k, and the staircase of kγ against γ."""
    marks = [(inputs.nearest_float(r.gamma), r.k_upper) for r in analysis.results]
    if not marks:
        middle = analysis.staircase[(len(analysis.staircase) - 1) // 2]
        marks = [(middle.gamma or 1.0, middle.k)]
    return crossing_figure(analysis.tails, marks)


def crossing_figure(tails: Floats, marks: list[tuple[float, int]]) -> Figure:
    figure, (left, right) = new_figure(2)
    k = np.arange(1, len(tails))
    shown = np.isfinite(tails[1:]) & (tails[1:] > 1e-14 * tails[0])
    left.plot(k[shown], tails[1:][shown], ".-" if len(k) < 40 else "-", c="black", label="tail(k)")
    breakpoints = np.sqrt(tails[1:][shown] / k[shown])
    if len(breakpoints):
        edges = [2 * breakpoints[0], *breakpoints, breakpoints[-1] / 2]
        right.stairs(np.arange(1, len(edges))[::-1], edges[::-1], baseline=None, color="black")
    for number, (gamma, found) in enumerate(marks):
        if number < _MOST_LINES and 1e-150 < gamma < 1e150:
            label = f"γ²k at γ = {gamma:.3g}: kγ = {found}"
            left.plot(k, gamma**2 * k, "--", color=f"C{number}", label=label)
            left.plot(found, gamma**2 * found, "o", color=f"C{number}")
            right.plot(gamma, found, "o", color=f"C{number}")
    left.set(xlabel="k", ylabel="variance past the first k directions", yscale="log")
    right.set(xlabel="γ", ylabel="kγ", xscale="log")
    if len(k) > 200:
        left.set_xscale("log")
        right.set_yscale("log")
    left.legend(frameon=False, fontsize="small")
    return figure


def curves_figure(found: "Assessment") -> Figure:
    figure, (axes,) = new_figure()
    found.draw(axes)
    return figure
