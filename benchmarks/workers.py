"""Two workers against one, on the same trials, each as a whole command with its start-up."""

import statistics
import subprocess
import sys
import time

COMMAND = "complexity --distribution flat --k 96 --learner adversary --trials 256 --json"


def timed(jobs: int) -> tuple[float, bytes]:
    words = [sys.executable, "-m", "margincheck.cli.main", *COMMAND.split()]
    started = time.perf_counter()
    done = subprocess.run([*words, "--jobs", str(jobs)], capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


if __name__ == "__main__":
    ratios, outputs = [], set()
    for _ in range(3):
        (one, alone), (two, shared) = timed(1), timed(2)
        print(f"one worker {one:.1f} s, two {two:.1f} s", flush=True)
        ratios.append(one / two)
        outputs |= {alone, shared}
    print(f"two workers are {statistics.median(ratios):.2f} times as fast, at the median")
    print("the results are", "identical" if len(outputs) == 1 else "DIFFERENT")
