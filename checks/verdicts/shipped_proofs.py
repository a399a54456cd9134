"""The proofs that ship with the catalogue. They spare the search, and never the checker."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from margincheck.checks import claims
from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.checker import Rejected
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.language.description import statement
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Proof
from margincheck.checks.verdicts.proofs import stored_proof
from margincheck.theory.errors import Undecided

FOLDER = claims.SHIPPED_PROOFS


def shipped(claim: Claim, deadline: float) -> Proof | None:
    """The checked proof of a claim of the catalogue. A claim that was changed has none."""
    if claim.group == "own" or (found := _file_of(claim)) is None:
        return None
    with suppress(Rejected, Undecided, NoMethod):
        proof = stored_proof(claim, found["tree"], deadline)
        if list(proof.facts) == found["facts"]:
            return replace(proof, may_be_undefined=found["may_be_undefined"])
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
