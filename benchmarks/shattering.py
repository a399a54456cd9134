"""The shattering engine, beside cvxpy by labelling and SCIP, on Gaussian points.

Usage: python benchmarks/shattering.py [peers] [hundred] [largest] [brackets] [--maxcut FOLDER]
FOLDER holds graphs of the Biq Mac library, such as g05_60.0.
"""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyscipopt

from margincheck.theory import shattering_margin
from margincheck.theory.shattering.convex import LabellingProgram
from margincheck.theory.shattering.symbolic import labellings

SEEDS = range(5)
PUBLISHED_CUTS = {"g05_60.0": 536, "g05_80.0": 929, "g05_100.4": 1440}


def gaussian(m: int, d: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=(m, d))


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    value = function(*arguments, **options)
    return time.perf_counter() - started, value


def by_labelling(points: np.ndarray) -> float:
    """Compiled once, and with no exact check, which would only slow it."""
    program, margins = LabellingProgram(*points.shape), []
    for signs in labellings(len(points)):
        program.active_points(np.array(signs)[:, None] * points)
        margins.append(program.problem.value)
    return float(min(margins))


def by_scip(points: np.ndarray) -> float:
    """As a binary quadratic program, with the last sign fixed."""
    form, model = np.linalg.inv(points @ points.T), pyscipopt.Model()
    scale = 1 / np.abs(form).max()
    signs = [2 * model.addVar(vtype="B") - 1 for _ in points[1:]] + [1]
    pairs = zip(*np.triu_indices(len(points), 1), strict=True)
    value = model.addVar(lb=None)
    terms = (2 * scale * form[i, j] * signs[i] * signs[j] for i, j in pairs)
    model.addCons(value <= pyscipopt.quicksum(terms))
    model.setObjective(value, "maximize")
    model.hideOutput()
    model.optimize()
    return float(model.getObjVal() / scale + np.trace(form)) ** -0.5


def peers() -> None:
    print("| points | peer | peer s | engine s | ratio |\n|---|---|---|---|---|")
    for m, name, peer in ((12, "cvxpy by labelling", by_labelling), (40, "SCIP", by_scip)):
        theirs, ours = [], []
        for seed in range(3):
            points = gaussian(m, 2 * m, seed)
            seconds, margin = timed(peer, points)
            runs = [timed(shattering_margin, points) for _ in range(21)][1:]
            assert all(r.certified and abs(r.margin / margin - 1) < 1e-5 for _, r in runs)
            theirs.append(seconds)
            ours.append(statistics.median(seconds for seconds, _ in runs))
        slow, fast = statistics.median(theirs), statistics.median(ours)
        print(f"| {m} × {2 * m} | {name} | {slow:.2f} | {fast:.4f} | {slow / fast:,.0f} |")


def certified_row(m: int, d: int) -> int:
    runs = [timed(shattering_margin, gaussian(m, d, seed), seconds=60) for seed in SEEDS]
    count = sum(result.certified for _, result in runs)
    times = ", ".join(f"{seconds:.1f}" if r.certified else "over 60" for seconds, r in runs)
    print(f"| {m} × {d} | {count}/{len(SEEDS)} | {times} |", flush=True)
    return count


def hundred() -> None:
    print("| points | certified | seconds, by seed |\n|---|---|---|")
    certified_row(100, 200)
    certified_row(100, 1000)


def largest() -> None:
    m = 130
    while certified_row(m, 10 * m) > len(SEEDS) / 2:
        m += 5


def brackets() -> None:
    print("| points | seconds | upper / lower |\n|---|---|---|")
    for m in (500, 2000):
        seconds, result = timed(shattering_margin, gaussian(m, 2 * m, 0))
        print(
            f"| {m} × {2 * m} | {seconds:.1f} | {result.margin_upper / result.margin_lower:.3f} |"
        )
    seconds, result = timed(shattering_margin, np.c_[np.ones(41), np.eye(41)])
    print(f"41 points (1, eᵢ): margin² = {result.margin_squared} in {seconds:.2f} s")


def maxcut(folder: Path) -> None:
    print("| graph | published | found | certified | seconds |\n|---|---|---|---|---|")
    for name, published in PUBLISHED_CUTS.items():
        edges = np.loadtxt(folder / name, skiprows=1, dtype=int)
        weights = np.zeros((edges[:, :2].max(),) * 2)
        weights[edges[:, 0] - 1, edges[:, 1] - 1] = edges[:, 2]
        laplacian = np.diag((weights + weights.T).sum(axis=1)) - weights - weights.T
        kernel = np.linalg.inv(laplacian / 4 + np.eye(len(weights)))
        seconds, result = timed(shattering_margin, kernel, input="kernel")
        cut = result.hardest_labelling @ laplacian @ result.hardest_labelling / 4
        print(f"| {name} | {published} | {cut:.0f} | {result.certified} | {seconds:.2f} |")


def main() -> None:
    parts = {part.__name__: part for part in (peers, hundred, largest, brackets)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--maxcut", type=Path)
    options = parser.parse_args()
    shattering_margin(gaussian(40, 80, 0))
    if options.maxcut:
        maxcut(options.maxcut)
    for name in options.parts:
        parts[name]()
        print(f"peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
