"""The deductions of theorems.toml, each as a claim on numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from margincheck.checks.claims.written import tables
from margincheck.checks.language.parser import read_claim
from margincheck.checks.model.claim import Claim


@dataclass(frozen=True)
class Deduction:
    """`sources` has the formula of each result that it assumes, and `numbers` what those read."""

    claim: Claim
    sources: Mapping[str, str]
    numbers: Mapping[str, str]
    part: str  # of the theorem, where not all of it is deduced


def _deduction(id: str, theorems: Mapping[str, Any], numbers: Mapping[str, Any]) -> Deduction:
    own = theorems[id]
    sources = {each: theorems[each]["then"] for each in own["from"]} | own.get("reading", {})
    given = [*own.get("if", ()), *sources.values()]
    read = set(re.findall(r"\w+", " ".join([*given, own["then"]])))
    used = {name: line for name, line in numbers.items() if name in read}
    let = [f"{name}: {kind}" for name, (kind, _) in used.items()]
    written = read_claim(over=None, let=let, given=given, then=own["then"])
    meanings = {name: meaning for name, (_, meaning) in used.items()}
    return Deduction(
        Claim(id, **written, expected="proved"), sources, meanings, own.get("part", "")
    )


_FILE = tables(Path(__file__).with_name("theorems.toml"))
DEDUCTIONS = {
    id: _deduction(id, **_FILE) for id, table in _FILE["theorems"].items() if "from" in table
}
