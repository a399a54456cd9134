"""Proofs in files: those that users save, and those that ship with the catalogue.

A file spares the search for a proof, and never the checker.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from margincheck.checks import claims
from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.checker import Rejected
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.language.description import statement
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Proof, Result
from margincheck.checks.stored import documents
from margincheck.checks.stored.documents import Document
from margincheck.checks.verdicts.foundations import is_in_catalogue, used_claims
from margincheck.checks.verdicts.proofs import stored_proof
from margincheck.theory.errors import Undecided

FORMAT = "proof"
# Raise this whenever a statement's conditions change. The text in a file with another is then not
# compared, and its statement is proved afresh if its tree no longer passes.
ENCODING = 5
FOLDER = claims.SHIPPED_PROOFS
_SAVED = "facts", "solvers", "smtlib", "may_be_undefined", "lines", "tree"
_SHIPPED = "facts", "may_be_undefined", "tree"


def proof_in(found: Document, claim: Claim, deadline: float) -> Proof:
    """Runs the checker on a file's tree, and requires that the file tells the truth about it.

    It raises Rejected if the file is no proof of the claim, and Undecided if a solver cannot tell.
    """
    proof = stored_proof(claim, documents.field(found, "tree", dict), deadline)
    if is_current(found):
        has_same_text = "encoding" not in found or proof.smtlib == found.get("smtlib")
        if list(proof.facts) != found.get("facts") or not has_same_text:
            raise Rejected("its statement gives another text or other facts")
    return proof


def is_current(found: Document) -> bool:
    """Whether this release wrote it. A shipped file always is, and so names no encoding."""
    return found.get("encoding", ENCODING) == ENCODING


def as_text(typed: Mapping[str, object], result: Result) -> str:
    """The text of a user's file. `typed` has the statement's parts as the user typed them."""
    proof = result.proof
    assert proof is not None
    claim = {"id": result.id, "statement": result.about["statement"], **typed}
    kept = {name: getattr(proof, name) for name in _SAVED}
    kept["lemmas"] = [{"id": id, "assumed": proof.assumed.get(id, "")} for id in proof.lemmas]
    return documents.as_text(documents.document(FORMAT, claim=claim, encoding=ENCODING, **kept))


def shipped(claim: Claim, deadline: float) -> Proof | None:
    """The checked proof that ships for a claim with this id, this wording and these lemmas."""
    found = _shipped_file(claim)
    if found is None or not all(map(is_in_catalogue, used_claims(claim).values())):
        return None
    try:
        proof = proof_in(found, claim, deadline)
    except (Rejected, Undecided, NoMethod):
        return None
    return replace(proof, may_be_undefined=found["may_be_undefined"] is True)


def shipped_facts(claim: Claim) -> Sequence[str]:
    """What its shipped proof assumes. `proof_in` holds this list to the checker's."""
    found = _shipped_file(claim)
    return documents.field(found, "facts", list) if found else ()


def ship(claim: Claim, proof: Proof) -> None:
    found = {"of": _wording(claim), **{name: getattr(proof, name) for name in _SHIPPED}}
    _path(claim).write_text(json.dumps(found, ensure_ascii=False) + "\n", encoding="utf-8")


def _path(claim: Claim) -> Path:
    return FOLDER / f"{claim.id}.json"


def _wording(claim: Claim) -> list[str]:
    return [statement(claim), *map(text, claim.steps), *map(str, claim.using)]


def _shipped_file(claim: Claim) -> Document | None:
    # An id may be any text, so it is compared with the files' names and not used as a path.
    if all(path.stem != claim.id for path in FOLDER.glob("*.json")):
        return None
    found = documents.read(_path(claim))
    return found if found["of"] == _wording(claim) else None
