"""The deductions of each group's theorems.toml, each as a claim on numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from margincheck.checks.formula.building import joined
from margincheck.checks.formula.tree import Logic, Node
from margincheck.checks.language.parser import read_claim
from margincheck.checks.language.toml_files import tables
from margincheck.checks.model.claim import Claim


@dataclass(frozen=True)
class Source:
    """What a result that is assumed says of a deduction's numbers."""

    premises: Sequence[str]
    conclusion: str

    def __str__(self) -> str:
        if not self.premises:
            return self.conclusion
        return f"if {' and '.join(self.premises)}, then {self.conclusion}"


@dataclass(frozen=True)
class Deduction:
    """A theorem, from its own `premises`, the `definitions` of its `numbers`, and its `sources`.

    The `claim` has those as its premises, in that order. Each source is there as an implication,
    so that a proof gets its conclusion only by showing its premises.
    """

    claim: Claim
    premises: Sequence[str]
    definitions: Sequence[str]
    sources: Mapping[str, Source]
    numbers: Mapping[str, str]
    part: str  # of the theorem, where not all of it is deduced


def deduction(
    id: str, theorems: Mapping[str, Any], numbers: Mapping[str, Sequence[Any]]
) -> Deduction:
    own = theorems[id]
    assumed = {each: theorems[each] for each in own["from"]} | own.get("reading", {})
    sources = {name: Source(x.get("if", ()), x["then"]) for name, x in assumed.items()}
    premises, definitions = own.get("if", ()), own.get("where", ())
    given = [*premises, *definitions]
    given += [line for each in sources.values() for line in (*each.premises, each.conclusion)]
    read = set(re.findall(r"\w+", " ".join([*given, own["then"]])))
    used = {name: line for name, line in numbers.items() if name in read}
    let = [line for name, (kind, _, *size) in used.items() for line in _declared(name, kind, *size)]
    written = read_claim(
        over=None, let=let, given=given, then=own["then"], steps=own.get("steps", ())
    )
    formulas = dict(zip(given, written["given"], strict=True))
    written["given"] = [formulas[line] for line in (*premises, *definitions)] + [
        _as_implication(each, formulas) for each in sources.values()
    ]
    meanings = {name: meaning for name, (_, meaning, *_) in used.items()}
    claim = Claim(id, **written, expected="proved")
    return Deduction(claim, premises, definitions, sources, meanings, own.get("part", ""))


def _as_implication(source: Source, formulas: Mapping[str, Node]) -> Node:
    if not source.premises:
        return formulas[source.conclusion]
    premises = joined("and", [formulas[line] for line in source.premises])
    return Logic("implies", (premises, formulas[source.conclusion]))


def _declared(name: str, kind: str, size: int = 2) -> list[str]:
    if kind == "random":
        return [f"law_of_{name}: distribution({size})", f"{name} ~ law_of_{name}"]
    return [f"{name}: {kind}"]


FILES = {
    group: tables(Path(__file__).parent / group / "theorems.toml") for group in ("paper", "journal")
}
DEDUCTIONS = {
    id: deduction(id, **file)
    for file in FILES.values()
    for id, table in file["theorems"].items()
    if "from" in table
}
