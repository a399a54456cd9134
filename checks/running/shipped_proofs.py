"""The proofs that ship with the catalogue. They spare the search, and never the checker."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from margincheck.checks import claims
from margincheck.checks.formula.printing import text
from margincheck.checks.language.description import statement
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Proof, Step, Verdict
from margincheck.checks.proving.checking.checker import Rejected
from margincheck.checks.proving.lines import lines_of
from margincheck.checks.proving.terms import NoMethod
from margincheck.checks.running.foundations import lemmas_of
from margincheck.checks.running.proofs import checked, of_the_catalogue
from margincheck.theory.errors import Undecided

FOLDER = claims.SHIPPED_PROOFS


class Shipped(NamedTuple):
    proof: Proof
    steps: tuple[Step, ...]


def shipped(claim: Claim, deadline: float) -> Shipped | None:
    """The checked proof of a claim of the catalogue. A claim that was changed has none."""
    if claim.group == "own" or (found := _file_of(claim)) is None:
        return None
    lemmas = [of_the_catalogue(x) for x in lemmas_of(claim).values() if isinstance(x, Claim)]
    with suppress(Rejected, Undecided, NoMethod):
        proof = checked(claim, found["tree"], lemmas, deadline)
        if list(proof.facts) != found["facts"]:
            return None
        own, rest = _split(found["tree"], len(claim.steps))
        steps = (
            Step(text(each, claim.constants), Verdict.PROVED, lines=tuple(lines))
            for each, lines in zip(claim.steps, own, strict=True)
        )
        proof = replace(proof, may_be_undefined=found["may_be_undefined"], lines=tuple(rest))
        return Shipped(proof, tuple(steps))
    return None


def facts_of(claim: Claim) -> Sequence[str]:
    """What its shipped proof assumes. `shipped` holds this list to the checker's."""
    return found["facts"] if (found := _file_of(claim)) else ()


def save(claim: Claim, proof: Proof) -> None:
    found = {name: getattr(proof, name) for name in ("facts", "may_be_undefined", "tree")}
    found = {"of": _wording(claim), **found}
    _path(claim).write_text(json.dumps(found, ensure_ascii=False) + "\n", encoding="utf-8")


def _path(claim: Claim) -> Path:
    return FOLDER / f"{claim.id}.json"


def _wording(claim: Claim) -> list[str]:
    return [statement(claim), *map(text, claim.steps), *map(str, claim.using)]


def _file_of(claim: Claim) -> Mapping[str, Any] | None:
    if not _path(claim).is_file():
        return None
    found = json.loads(_path(claim).read_text(encoding="utf-8"))
    return found if found["of"] == _wording(claim) else None


def _split(tree: Mapping[str, Any], count: int) -> tuple[list[list[str]], list[str]]:
    """The lines of each of the claim's own steps, and those of its conclusion."""
    own = [each for each in tree["steps"] if each["rule"] == "have"][:count]
    rest = [each for each in tree["steps"] if each not in own]
    return [lines_of({"steps": [x], "parts": []}) for x in own], lines_of({**tree, "steps": rest})
