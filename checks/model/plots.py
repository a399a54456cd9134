"""A small plot of each function of one number in a case."""

import io
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from margincheck.checks.kinds.function import table_in
from margincheck.checks.model.result import ShownCase
from margincheck.theory.arithmetic import arrays
from margincheck.theory.data.inputs import nearest_float
from margincheck.theory.piecewise.symbolic import function_of

_POINTS = 120


def plots_of(case: ShownCase) -> dict[str, bytes]:
    """Each as SVG, by the function's name."""
    functions = {name: x for name, x in case.items() if isinstance(x, Mapping) and "formula" in x}
    return {name: _plot(name, x) for name, x in functions.items() if len(x["knots"]) == 1}


def _plot(name: str, shown: Mapping[str, object]) -> bytes:
    import matplotlib  # it is slow to load
    from matplotlib.figure import Figure

    function = function_of(table_in(shown, name))
    (centre,), (spline,) = function.centre, function.splines
    cuts = [centre + cut for cut in spline.cuts]
    low, high = min([centre, *cuts]), max([centre, *cuts])
    margin = (high - low) / 2 or Fraction(1)
    steps = (
        low - margin + (high - low + 2 * margin) * Fraction(k, _POINTS) for k in range(_POINTS + 1)
    )

    def heights(points: list[Fraction]) -> np.ndarray:
        own = [(x, function.value(arrays.array([x]))) for x in points]
        return np.vectorize(nearest_float, otypes=[float])(own).reshape(-1, 2).T

    figure = Figure(figsize=(3.6, 2.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(*heights(sorted([*steps, *cuts])))
    axes.plot(*heights(cuts), "o", color="C0", markersize=3)
    axes.set_xlabel("x")
    axes.set_ylabel(f"{name}(x)", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "margincheck", "svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()
