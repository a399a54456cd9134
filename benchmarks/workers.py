"""Two workers against one, on the same trials, each as a whole command with its start-up."""

import subprocess
import sys
import time

COMMAND = "complexity --distribution flat --k 96 --learner adversary --trials 256 --json"


def timed(jobs: int) -> tuple[float, bytes]:
    words = [sys.executable, "-m", "margincheck.checks.cli.main", *COMMAND.split()]
    started = time.perf_counter()
    done = subprocess.run([*words, "--jobs", str(jobs)], capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


if __name__ == "__main__":
    (one, alone), (two, shared) = timed(1), timed(2)
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast")
    print("the results are", "identical" if alone == shared else "DIFFERENT")
