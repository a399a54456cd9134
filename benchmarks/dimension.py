"""`margincheck dimension` on large files, beside the plain way, each as a whole process.

Usage: python benchmarks/dimension.py [npy] [csv] [sparse]. It writes 2 GB of temporary files.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv
from scipy import sparse as sp

# The kernel's own high-water mark, since a child's rusage starts from its parent's size.
PEAK = "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr)"
OURS = "from margincheck.cli.main import main; main(['dimension', '--json', *sys.argv[1:]])"
NUMPY = "import numpy as np; x = np.load(sys.argv[1]); np.linalg.eigvalsh(x.T @ x)"
ARROW = "from pyarrow import csv; csv.read_csv(sys.argv[1])"


class Run(NamedTuple):
    seconds: float
    megabytes: int
    out: str


def best_of(repeats: int, code: str, *arguments: object) -> Run:
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        words = [sys.executable, "-c", f"import sys; {code}{PEAK}", *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, check=True)
        runs.append(
            Run(time.perf_counter() - started, int(done.stderr.split()[-1]) >> 10, done.stdout)
        )
    return min(runs)


def report(name: str, run: Run, baseline: Run | None = None) -> None:
    ratio = f"{run.seconds / baseline.seconds:.2f}" if baseline else ""
    found = json.loads(run.out)["results"][0] if run.out else {}
    k = " to ".join(map(str, sorted({found[end] for end in ("k_lower", "k_upper") if found})))
    print(f"| {name} | {run.seconds:.2f} | {ratio} | {run.megabytes} | {k} |", flush=True)


def rows(count: int, columns: int) -> np.ndarray:
    points = np.random.default_rng(0).standard_normal((count, columns))
    points *= 5 / np.sqrt(np.arange(1, columns + 1))
    return points


def npy(folder: Path) -> None:
    path = folder / "rows.npy"
    for count in (100_000, 1_000_000):
        np.save(path, rows(count, 256))
        baseline = best_of(3, NUMPY, path)
        report(f"{count:,} × 256 .npy: NumPy", baseline)
        report("the plug-in value", best_of(3, OURS, path, "--gamma", 1, "--no-range"), baseline)
        report("with the range", best_of(3, OURS, path, "--gamma", 1), baseline)


def csv(folder: Path) -> None:
    path, points = folder / "rows.csv", rows(820_000, 64).round(6)
    arrow_csv.write_csv(pa.table({f"x{j}": column for j, column in enumerate(points.T)}), path)
    baseline = best_of(3, ARROW, path)
    report(f"{path.stat().st_size / 1e6:.0f} MB CSV: Arrow's read_csv", baseline)
    report("with the range", best_of(3, OURS, path, "--gamma", 1), baseline)


def sparse(folder: Path) -> None:
    """Like word counts: 50 entries a row, in columns of Zipf-distributed frequency."""
    path, rng, size = folder / "rows.npz", np.random.default_rng(0), 100_000
    odds = 1 / np.arange(1, size + 1)
    places = np.repeat(np.arange(size), 50), rng.choice(size, 50 * size, p=odds / odds.sum())
    matrix = sp.csr_array((rng.standard_normal(50 * size), places), shape=(size, size))
    sp.save_npz(path, matrix, compressed=False)
    for gamma in (0.37, 0.1):
        report(f"100,000 × 100,000 sparse, γ = {gamma}", best_of(1, OURS, path, "--gamma", gamma))


if __name__ == "__main__":
    print("| input | seconds | ratio | peak MB | kγ |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or ["npy", "csv", "sparse"]:
        with tempfile.TemporaryDirectory() as temporary:
            {"npy": npy, "csv": csv, "sparse": sparse}[name](Path(temporary))
