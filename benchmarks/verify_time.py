"""Times bare `verify` beside that of another installation, such as the last release's.

python benchmarks/verify_time.py PATH/TO/OTHER/.venv/bin/margincheck [ROUNDS]
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path


def timed(command: str) -> tuple[float, int]:
    """The seconds that it takes, and the number of lines that it prints."""
    started = time.monotonic()
    ran = subprocess.run([command, "verify"], capture_output=True, text=True, check=True)
    return time.monotonic() - started, len(ran.stdout.splitlines())


def main(other: str, rounds: str = "3") -> None:
    ours, ratios = str(Path(sys.executable).with_name("margincheck")), []
    for _ in range(int(rounds)):
        (seconds, lines), (other_seconds, _) = timed(ours), timed(other)
        ratios.append(seconds / other_seconds)
        print(f"{seconds:.1f} s and {lines} lines, against {other_seconds:.1f} s: {ratios[-1]:.2f}")
    print(f"median ratio: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
