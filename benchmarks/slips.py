"""Puts slips into the kernel, one at a time, and counts the false proofs that the audit rejects.

Usage: python benchmarks/slips.py FILE.toml [ID ...]

Each table of the file has `changes` to the source under checks/, and `lemmas`: a lemma file whose
last statement is false, and is proved under the slip. No search for a counterexample runs. The
statement is first proved with the audit off, which shows that the slip matters, and then with it
on. The exit status is 1 if a slip gives no false proof, or if the audit misses one that its table
does not mark as `missed`.
"""

import importlib.machinery
import multiprocessing
import sys
import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import CodeType
from typing import Any
from unittest import mock

_SECONDS = 60
REJECTED, MISSED = "rejected", "missed"


def put_in(changes: Sequence[Mapping[str, str]]) -> None:
    """Changes the source of modules as they are imported. No file is touched."""
    usual = importlib.machinery.SourceFileLoader.get_code

    def get_code(loader: importlib.machinery.SourceFileLoader, name: str) -> CodeType | None:
        own = [x for x in changes if Path(loader.path).as_posix().endswith(f"checks/{x['file']}")]
        if not own:
            return usual(loader, name)
        source = Path(loader.path).read_text(encoding="utf-8")
        for change in own:
            if source.count(change["old"]) != 1:
                raise LookupError(f"{change['file']} must have {change['old']!r} just once")
            source = source.replace(change["old"], change["new"])
        return compile(source, loader.path, "exec")

    mock.patch.object(importlib.machinery.SourceFileLoader, "get_code", get_code).start()


def outcome(slip: Mapping[str, Any]) -> tuple[str, str]:
    """It must run in a process that has not imported margincheck."""
    put_in(slip["changes"])
    from margincheck.checks.kernel.audit.failure import AuditFailed, LemmaFails
    from margincheck.checks.proving.methods.samples import Samples
    from margincheck.checks.stored import lemma_files
    from margincheck.checks.verdicts import proofs
    from margincheck.checks.verdicts.foundations import used_claims
    from margincheck.checks.verdicts.lemmas import as_expected

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "slip.toml")).write_text(slip["lemmas"], encoding="utf-8")
        *_, claim = lemma_files.read(path).values()
    lemmas = {id: as_expected(each) for id, each in used_claims(claim).items()}
    mock.patch.object(proofs, "lemmas_in", return_value=lemmas).start()
    mock.patch.multiple(Samples, looks_false=False, fails_on_a_small_case=False).start()
    search, deadline = proofs.ProofSearch(claim), time.monotonic() + _SECONDS
    try:
        with mock.patch("margincheck.checks.kernel.checker.audit"):
            for step in claim.steps:
                search.take(step, deadline)
            proof = search.conclusion(deadline)
    except proofs.Unproved as error:
        return "no false proof", str(error)
    try:
        proofs.stored_proof(claim, proof.tree, deadline + _SECONDS)
    except (AuditFailed, LemmaFails) as error:
        return REJECTED, error.args[0]
    return MISSED, ""


def main(path: str, *ids: str) -> int:
    slips = tomllib.loads(Path(path).read_text(encoding="utf-8"))
    slips = {id: slips[id] for id in ids or slips}
    found = {}
    for id, slip in slips.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            found[id], reason = pool.apply(outcome, [slip])
        print(f"{id}: {found[id]}. {reason}", flush=True)
    print(f"the audit rejects {list(found.values()).count(REJECTED)} of {len(found)}")
    allowed = {id: (REJECTED, MISSED) if "missed" in x else (REJECTED,) for id, x in slips.items()}
    return 0 if all(found[id] in allowed[id] for id in slips) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
