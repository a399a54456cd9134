"""The whole command's time to a verdict, as a multiple of importing the libraries that it needs."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

PEER = [sys.executable, "-c", "import sympy, hypothesis, numpy, flint"]
TRUE = [
    ("spectra", "k_gamma(gamma) <= max(1, ceil(trace/gamma^2))"),
    ("spectra", "k_gamma(alpha*gamma) <= 2*k_gamma(gamma)/alpha^2 + 1"),
    ("spectra", "k*eigenvalue(k) <= trace"),
    ("spectra", "eigenvalue(2*k_gamma(gamma)) <= gamma^2"),
    ("points", "lambda_min >= m*gamma^2", "margin >= gamma"),
    ("points", "margin >= gamma", "m <= 3/2*(tail_radius2(k)/gamma^2 + k + 1)"),
    ("points", "margin^2 <= trace/m^2"),
]
FALSE = [
    ("spectra", "k_gamma(gamma) <= 200"),
    ("spectra", "eigenvalue(1) > 0", "trace/eigenvalue(1) <= 200"),
    ("spectra", "k_gamma(gamma) <= ceil(trace/gamma^2)"),
    ("spectra", "k_gamma(alpha*gamma) <= k_gamma(gamma)/alpha^2"),
    ("points", "margin >= gamma", "m <= 20"),
    ("points", "margin >= gamma", "lambda_min >= m*gamma^2"),
    ("points", "trace_inverse <= 1/gamma^2", "margin >= gamma"),
]


def timed(command: list[str], status: int) -> float:
    started = time.perf_counter()
    assert subprocess.run(command, capture_output=True).returncode == status, command
    return time.perf_counter() - started


if __name__ == "__main__":
    program = str(Path(sys.executable).with_name("margincheck"))
    typo = [program, "try", "--over", "points", "--then", "margn > 0"]
    ratios = [timed(typo, 2) / timed(PEER, 0) for _ in range(7)]
    print(f"a typo: {statistics.median(ratios):.2f} times the imports, at the median")
    for name, statements, status in (("true", TRUE, 0), ("false", FALSE, 1)):
        ratios = []
        for over, *given, then in statements:
            command = [
                program,
                "try",
                "--over",
                over,
                *(f"--if={x}" for x in given),
                "--then",
                then,
            ]
            peer, ours = (
                min(timed(*run) for _ in range(2)) for run in ((PEER, 0), (command, status))
            )
            ratios.append(ours / peer)
            print(f"{ours:5.1f} s {ratios[-1]:5.1f}×  {' => '.join([*given, then])}", flush=True)
        print(
            f"{name} statements: {statistics.median(ratios):.1f} times the imports, at the median"
        )
