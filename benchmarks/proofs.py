"""Each lemma of a file through the whole of `prove`, in its default time.

Usage: python benchmarks/proofs.py FILE.toml [ID ...]
"""

import json
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

FLAGS = {"over": "over", "let": "let", "if": "if", "then": "then", "steps": "step"}


def verdict(lemma: dict[str, Any]) -> tuple[str, float]:
    command = [sys.executable, "-m", "margincheck.cli.main", "prove", "--json"]
    for key, flag in FLAGS.items():
        texts = lemma.get(key, [])
        command += [f"--{flag}={text}" for text in ([texts] if isinstance(texts, str) else texts)]
    started = time.monotonic()
    printed = subprocess.run(command, capture_output=True).stdout
    return json.loads(printed or "{}").get("verdict", "a crash"), time.monotonic() - started


if __name__ == "__main__":
    lemmas, verdicts = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8")), []
    for id in sys.argv[2:] or lemmas:
        found, seconds = verdict(lemmas[id])
        verdicts.append(found)
        print(f"{id}: {found} in {seconds:.1f} s", flush=True)
    print(f"{verdicts.count('proved')} of {len(verdicts)} proved")
