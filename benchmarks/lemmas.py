"""Each lemma of examples/, through the whole command, on several seeds.

Usage: python benchmarks/lemmas.py [--seeds N] [--seconds S] [--jobs N] [ID or VERDICT ...]
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).parents[1] / "examples"


def verdict(lemma: dict[str, Any], seconds: float, seed: int) -> tuple[str, float]:
    command = [sys.executable, "-m", "margincheck.cli.main", "try", "--json", "--no-saved"]
    command += [f"--seed={seed}", f"--seconds={seconds}"]
    for key in ("over", "let", "if", "then"):
        texts = lemma.get(key, [])
        command += [f"--{key}={text}" for text in ([texts] if isinstance(texts, str) else texts)]
    started = time.monotonic()
    printed = subprocess.run(command, capture_output=True).stdout
    return json.loads(printed or "{}").get("verdict", "a crash"), time.monotonic() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chosen", nargs="*")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    print("| lemma | right verdict | seeds | median s | slowest s |\n|---|---|---|---|---|")
    for path in sorted(EXAMPLES.glob("*lemmas.toml")):
        for id, lemma in tomllib.loads(path.read_text(encoding="utf-8")).items():
            expected = lemma.get("expected", "held")
            if options.chosen and not {id, expected, f"{path.stem}:{expected}"} & {*options.chosen}:
                continue
            with ThreadPoolExecutor(options.jobs) as pool:
                runs = pool.map(partial(verdict, lemma, options.seconds), range(options.seeds))
                verdicts, times = zip(*runs, strict=True)
            others = "".join(f", else {x}" for x in set(verdicts) - {expected})
            count = f"{verdicts.count(expected)}/{options.seeds}{others}"
            figures = f"{statistics.median(times):.1f} | {max(times):.1f}"
            print(f"| `{id}` | {expected} | {count} | {figures} |", flush=True)
