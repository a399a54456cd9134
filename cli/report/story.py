"""The report's figures. Each is drawn only if the run holds the claim that it illustrates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from margincheck.checks.kinds import Real
from margincheck.checks.model.result import Result
from margincheck.cli.figures import crossing_figure, new_figure, rendered
from margincheck.cli.report.document import OWN_TOPIC
from margincheck.cli.text.terminal import printable, warn
from margincheck.theory.dimension import numeric as dimension
from margincheck.theory.shattering import numeric as shattering

Rows = Sequence[Mapping[str, Any]]
_MOST_COUNTEREXAMPLES = 6
_MARKERS = "osD^vP"
_YARDSTICKS = {"k": "kγ", "d": "d", "trace": "tr Σ/γ²"}


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: bytes


def figures_of(results: Sequence[Result]) -> list[Picture]:
    pictures = []
    for name, caption, draw in _wanted(results):
        with left_out_if_it_fails(name):
            if figure := draw():
                pictures.append(Picture(name, caption, rendered(figure, "svg")))
    return pictures


@contextmanager
def left_out_if_it_fails(name: str) -> Iterator[None]:
    """A figure only illustrates, so its failure is a warning and the report goes on."""
    try:
        yield
    except Exception as error:
        warn(f"the report lacks its figure {name!r}: {type(error).__name__}: {error}")


def _wanted(results: Sequence[Result]) -> Iterator[tuple[str, str, Callable[[], Figure | None]]]:
    ours = {result.id: result for result in results if result.about["topic"] != OWN_TOPIC}
    series = {
        name: rows
        for result in ours.values()
        for name, rows in (result.statistics.series if result.statistics else {}).items()
    }
    if "k-from-spectrum" in ours:
        caption = (
            "kγ is where the spectrum's tail meets the line γ²k; here λi = 10/i in 100 dimensions."
        )
        yield "crossing", caption, _crossing
    if "eigenvalue-lemma" in ours:
        caption = "The true margin of 12 Gaussian points, against the lemma's bound √(λmin/m)."
        yield "lemma", f"{caption} The line is where the two are equal.", _lemma
    for name, caption, draw in _OF_SERIES:
        if series.get(name):
            yield name, caption, partial(draw, series[name])
    caption = "Counterexamples in the plane. Dots are the points, and the circle has radius γ."
    yield "counterexamples", caption, partial(_counterexamples, results)


def _crossing() -> Figure:
    spectrum = 10 / np.arange(1, 101)
    marks = [(gamma, int(dimension.k_gamma(spectrum, gamma))) for gamma in (2.0, 1.0, 0.3)]
    return crossing_figure(dimension.tails(spectrum), marks)


def _lemma() -> Figure:
    figure, (axes,) = new_figure()
    rng = np.random.default_rng(0)
    for d, marker in zip((13, 24, 96, 768), _MARKERS, strict=False):
        sets = rng.normal(size=(40, 12, d)) / np.sqrt(d)
        bounds, margins = shattering.eigenvalue_lemma_margin(sets), shattering.margin(sets)
        axes.scatter(bounds, margins, s=12, marker=marker, alpha=0.7, label=f"d = {d}")
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.set(xlabel="the lemma's bound", ylabel="the true margin")
    axes.legend(frameon=False, fontsize="small")
    return figure


def _column(rows: Rows, name: str) -> np.ndarray:
    return np.array([float(row[name]) for row in rows])


def _groups(rows: Rows, label: Callable[[Mapping[str, Any]], str]) -> dict[str, Rows]:
    return {name: [row for row in rows if label(row) == name] for name in map(label, rows)}


def _plot(axes: Any, x: np.ndarray, rows: Rows, number: int, label: str, line: str = "-") -> None:
    values = _column(rows, "value")
    style = {"color": f"C{number}", "marker": _MARKERS[number % len(_MARKERS)], "markersize": 3.5}
    axes.plot(x, values, linestyle=line, linewidth=1, label=label, **style)
    axes.vlines(
        x, _column(rows, "lower"), _column(rows, "upper"), color=f"C{number}", linewidth=0.7
    )


def _chances(rows: Rows) -> Figure:
    figure, (axes,) = new_figure()
    for number, (label, group) in enumerate(
        _groups(rows, lambda r: f"{r['shape']}, kγ = {r['k']}").items()
    ):
        _plot(axes, _column(group, "m") / _column(group, "k"), group, number, label)
    axes.set(xlabel="m/kγ", ylabel="probability of being shattered")
    axes.legend(frameon=False, fontsize="x-small")
    return figure


def _against_yardsticks(what: str) -> Callable[[Rows], Figure]:
    def draw(rows: Rows) -> Figure:
        figure, panels = new_figure(3, height=3.6)
        for axes, (key, yardstick) in zip(panels, _YARDSTICKS.items(), strict=True):
            for number, (shape, group) in enumerate(
                _groups(rows, lambda row: row["shape"]).items()
            ):
                _plot(axes, _column(group, key), group, number, shape, line="none")
            axes.set(xlabel=yardstick, xscale="log", yscale="log")
        panels[0].set_ylabel(what)
        panels[0].legend(frameon=False, fontsize="small")
        return figure

    return draw


def _isotropic(rows: Rows) -> Figure:
    figure, (axes,) = new_figure()
    for number, (label, group) in enumerate(
        _groups(rows, lambda r: f"γ/σ = {float(r['t']):g}").items()
    ):
        _plot(axes, _column(group, "d"), group, number, label)
        axes.axhline(float(group[0]["limit"]), color="grey", linestyle=":", linewidth=1)
    axes.set(xlabel="d", ylabel="mγ/kγ", xscale="log")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(sizes := sorted(set(_column(rows, "d"))), [f"{d:.0f}" for d in sizes])
    axes.legend(frameon=False, fontsize="small")
    return figure


def _gap(variable: str, scale: str) -> Callable[[Rows], Figure]:
    def draw(rows: Rows) -> Figure:
        figure, (axes,) = new_figure()
        for number, (learner, group) in enumerate(
            _groups(rows, lambda row: row["learner"]).items()
        ):
            _plot(axes, _column(group, variable), group, number, learner)
        axes.set(xlabel=variable, ylabel="examples needed", xscale=scale, yscale="log")
        axes.legend(frameon=False, fontsize="small")
        return figure

    return draw


def _plane_points(result: Result) -> np.ndarray | None:
    case = result.failure.case if result.failure and result.about["over_points"] else {}
    rows = case.get("points")
    if not (isinstance(rows, list) and isinstance(rows[0], list) and len(rows[0]) == 2):
        return None
    points = np.array([[Fraction(x) for x in row] for row in rows])
    return points.astype(float) if np.abs(points).max() < 1e100 else None


def _counterexamples(results: Sequence[Result]) -> Figure | None:
    results = [each for each in results if _plane_points(each) is not None][:_MOST_COUNTEREXAMPLES]
    if not results:
        return None
    columns = min(len(results), 3)
    lines = -(-len(results) // columns)
    figure = Figure(figsize=(3 * columns, 3 * lines), layout="constrained")
    for number, result in enumerate(results, 1):
        axes, points = figure.add_subplot(lines, columns, number), _plane_points(result)
        assert points is not None
        assert result.failure is not None
        gamma = float(min(Real().read(result.failure.case.get("gamma", 0), "gamma"), 10**100))
        turn = np.linspace(0, 2 * np.pi, 100)
        axes.plot(gamma * np.cos(turn), gamma * np.sin(turn), color="C1")
        for x, y in points:
            axes.plot([0, x], [0, y], color="C0", marker="o", markevery=[1], linewidth=1)
        axes.set_aspect("equal", adjustable="datalim")
        axes.grid(alpha=0.3)
        axes.set_title(ascii(printable(result.id))[1:-1][:40], fontsize="medium", parse_math=False)
    return figure


_OF_SERIES: list[tuple[str, str, Callable[[Rows], Figure]]] = [
    (
        "shattering",
        "The chance that m drawn points are shattered falls from 1 to 0 at about two thirds of kγ.",
        _chances,
    ),
    (
        "thresholds",
        "The eigenvalue threshold mγ against kγ, d and the norm, over shapes of spectrum and laws.",
        _against_yardsticks("mγ"),
    ),
    (
        "complexities",
        "The examples that the worst minimiser found needs for error 1/10, against the same three.",
        _against_yardsticks("examples needed"),
    ),
    (
        "isotropic",
        "For isotropic Gaussian points, mγ/kγ against d. The limits are dotted.",
        _isotropic,
    ),
    ("signs", "The first gap: on uniform signs, the SVM against the L1 learner.", _gap("d", "log")),
    (
        "mixture",
        "The second gap: on mixtures of one dimension d, the adversary against the class mean.",
        _gap("v", "linear"),
    ),
]
