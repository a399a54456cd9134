"""What the audit adds to the time of a proof, as a ratio in one run.

Usage: python benchmarks/audit.py FILE.toml ...

The time of a proof is that of finding and checking it. Start-up and the hunt for a counterexample,
which a user also waits for, are left out.
"""

import sys
import time
from pathlib import Path
from unittest import mock

from margincheck.checks.kernel import checker
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.model.claim import Claim, without_unread
from margincheck.checks.stored import lemma_files
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved

_SECONDS = 20


def timed(claim: Claim) -> tuple[float, float] | None:
    """The seconds of a proof without its audit, and of the audit. None if there is no proof."""
    audits, audit = list[float](), checker.audit

    def timed_audit(*arguments: object) -> None:
        started = time.monotonic()
        audit(*arguments)
        audits.append(time.monotonic() - started)

    started, search = time.monotonic(), ProofSearch(without_unread(claim))
    try:
        with mock.patch.object(checker, "audit", timed_audit):
            for step in claim.steps:
                search.take(step, started + _SECONDS)
            search.conclusion(started + _SECONDS)
    except (Unproved, NoMethod):
        return None
    return time.monotonic() - started - sum(audits), sum(audits)


def summary(name: str, times: list[tuple[float, float]]) -> str:
    proofs, audits = sum(each for each, _ in times), sum(each for _, each in times)
    share = f"{audits / proofs:.0%}" if times else "nothing"
    return f"{name}: {len(times)} proofs in {proofs:.1f} s, to which the audit adds {share}"


if __name__ == "__main__":
    everything = []
    for path in sys.argv[1:]:
        times = []
        for id, claim in lemma_files.read(Path(path)).items():
            if isinstance(claim, Claim) and claim.expected != "refuted" and (found := timed(claim)):
                times.append(found)
                print(f"  {id}: {found[0]:.2f} s, and {found[1]:.2f} s of audit", flush=True)
        print(summary(path, times))
        everything += times
    print(summary("in all", everything))
