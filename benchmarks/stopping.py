"""How commands end: after a signal at a random moment, and at `shatter`'s time limit."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

INTERRUPTIONS = 50
COMMANDS = [
    "verify --profile ci",
    "verify offsets-agree gram-criterion --jobs 1 --profile deep",
    "try --over points --then log(1+margin^2)<=lambda_min --seconds 60",
    "sharpen fat-linear-bound --profile deep",
]
# Before this Python itself is starting, and a signal ends it as it would any program.
EARLIEST, LATEST = 0.15, 7.0


def ended(words: list[str], number: int | None, delay: float) -> tuple[int, float, bool]:
    """The status, the seconds since the signal or the start, and whether a process is left."""
    program = Path(sys.executable).with_name("margincheck")
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [program, *words], stdout=quiet, stderr=quiet, start_new_session=True
    )
    if number:
        time.sleep(delay)
        # A terminal signals the whole group, and a supervisor the parent alone.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    since = time.monotonic()
    status, seconds = process.wait(), time.monotonic() - since
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        return status, seconds, False
    return status, seconds, True


def interruptions() -> None:
    rng = random.Random(0)
    signals = [signal.SIGINT, signal.SIGINT, signal.SIGTERM]
    runs = [
        ended(rng.choice(COMMANDS).split(), rng.choice(signals), rng.uniform(EARLIEST, LATEST))
        for _ in range(INTERRUPTIONS)
    ]
    statuses, seconds, left = zip(*runs, strict=True)
    print(f"statuses {dict(Counter(statuses))}, {sum(left)} left a process,", end=" ")
    print(f"the slowest ended {max(seconds):.1f} s after its signal")


def limits(folder: Path) -> None:
    rng = np.random.default_rng(0)
    half = rng.normal(size=(95, 400))
    slow = {
        "pairs 1e-13 apart": (np.r_[half, half + 1e-13 * rng.normal(size=half.shape)], "1"),
        "scales of 1e±140": (rng.normal(size=(190, 400)) * np.logspace(-140, 140, 400), "3"),
        "--fat on 2,000 × 2,500": (rng.normal(size=(2000, 2500)), "3 --fat --gamma 0.5"),
    }
    for name, (points, flags) in slow.items():
        np.save(folder / "x.npy", points)
        words = ["shatter", str(folder / "x.npy"), "--seconds", *flags.split()]
        limited = ended(words, None, 0)
        signalled = ended([*words, "--seconds", "60"], signal.SIGINT, 2.5)
        print(f"{name}: --seconds {flags[0]} took {limited[1]:.1f} s (exit {limited[0]}),", end=" ")
        print(f"and Ctrl-C {signalled[1]:.1f} s (exit {signalled[0]})")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        limits(Path(scratch))
    interruptions()
