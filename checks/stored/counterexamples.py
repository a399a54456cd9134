"""Saved counterexamples. A file holds the claim's formula too, where the language can say it."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from margincheck.checks.language import description, parser
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.checks.python.creation import unregistered
from margincheck.checks.stored import documents
from margincheck.checks.stored.documents import Document
from margincheck.theory.errors import InvalidInput

FORMAT = "counterexample"


def save(path: Path, claim: Claim, failure: Witness) -> None:
    about = {
        "id": claim.id,
        "statement": description.statement(claim),
        **description.as_typed(claim),
    }
    found = documents.document(
        FORMAT,
        claim=about,
        counterexample=failure.case,
        comparisons=[asdict(comparison) for comparison in failure.comparisons],
    )
    documents.write(path, documents.as_text(found))


def file_name(claim: Claim, failure: Witness) -> str:
    """A name that is safe for any id, and differs for each case, so no find replaces another."""
    slug = re.sub(r"[^a-z0-9]+", "-", claim.id.lower()).strip("-")[:60] or "claim"
    digest = hashlib.sha256(json.dumps([claim.id, failure.case]).encode()).hexdigest()
    return f"{slug}-{digest[:8]}.json"


def in_folder(folder: Path) -> list[Document]:
    saved = []
    for path in sorted(folder.glob("*.json")):
        if documents.is_a(found := documents.read(path), FORMAT):
            try:
                claim_id(found)
                documents.field(found, "counterexample", dict)
            except InvalidInput as error:
                raise InvalidInput(f"{path} is damaged: {error}") from None
            saved.append(found)
    return saved


def cases_for(claim: Claim, saved: Iterable[Document]) -> list[Case]:
    """Cases saved under this id or this statement. One that no longer fits is passed over."""
    statement = description.statement(claim)
    cases = []
    for found in saved:
        about = documents.field(found, "claim", dict)
        if claim_id(found) == claim.id or about.get("statement") == statement:
            with suppress(InvalidInput):
                cases.append(case_of(found, claim))
    return cases


def case_of(found: Document, claim: Claim) -> Case:
    return claim.over.read(documents.field(found, "counterexample", dict), claim.variable_names)


def claim_id(found: Document) -> str:
    return str(documents.field(documents.field(found, "claim", dict), "id", str))


@unregistered()
def own_claim(found: Document) -> Claim | None:
    """The claim as the file spells it out, or None if the file only names it."""
    id, about = claim_id(found), documents.field(found, "claim", dict)
    if "then" not in about:
        return None
    return parser.conjecture(
        id,
        over=about.get("over"),
        let=documents.field(about, "let", list, []),
        given=[str(premise) for premise in documents.field(about, "given", list, [])],
        then=documents.field(about, "then", str),
        constants=documents.field(about, "constants", dict, {}),
        steps=documents.field(about, "steps", list, []),
        using=documents.field(about, "using", list, []),
        unread=documents.field(about, "unread", list, []),
    )
