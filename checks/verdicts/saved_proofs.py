"""Saved proofs. The checker is given the file's statement and its tree, and trusts nothing else."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from margincheck.checks.kernel.checker import Rejected, rejecting_a_malformed_tree
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.language import description
from margincheck.checks.model.claim import Claim, variant, without_unread
from margincheck.checks.model.result import Proof, Result, Verdict
from margincheck.checks.search.profiles import DEEP, Profile, timed_profile
from margincheck.checks.stored import counterexamples, documents
from margincheck.checks.stored.certificates import Checked
from margincheck.checks.verdicts.deterministic import judge
from margincheck.checks.verdicts.proofs import ProofSearch, require_usable, stored_proof
from margincheck.theory.errors import InvalidInput, Undecided

FORMAT = "proof"
# Raise this whenever a statement's conditions change. The text in a file with another is then not
# compared, and its statement is proved afresh if its tree no longer passes.
ENCODING = 4
_KEPT = "facts", "solvers", "smtlib", "steps", "may_be_undefined", "lines", "tree"


def as_text(typed: Mapping[str, Any], result: Result) -> str:
    """The text of a proof's file. `typed` has the statement's parts as the user typed them."""
    proof = result.proof
    assert proof is not None
    claim = {"id": result.id, "statement": result.about["statement"], **typed}
    kept = {name: getattr(proof, name) for name in _KEPT}
    kept["lemmas"] = [{"id": id, "assumed": proof.assumed.get(id, "")} for id in proof.lemmas]
    return documents.as_text(documents.document(FORMAT, claim=claim, encoding=ENCODING, **kept))


def check(found: Mapping[str, Any], seconds: float | None) -> Checked:
    if (claim := counterexamples.own_claim(found)) is None:
        raise InvalidInput('its claim has no "then"')
    require_usable(claim)
    claim = variant(without_unread(claim), expected=Verdict.PROVED)
    profile, statement = timed_profile(seconds), description.statement(claim)
    profile = replace(profile, budget=replace(profile.budget, searched=DEEP.budget.searched))
    is_current = documents.field(found, "encoding", int) == ENCODING
    if "tree" not in found:
        return _judged(claim, profile, None)
    try:
        proof = _checked(claim, documents.field(found, "tree", dict), profile.budget.deadline)
        is_the_same = (list(proof.facts), proof.smtlib) == (found.get("facts"), found.get("smtlib"))
        if is_current and not is_the_same:
            raise Rejected("its statement gives another text or other facts")
    except (Rejected, Undecided) as error:
        if not is_current:
            return _judged(claim, profile, None)
        if isinstance(error, Rejected | NoMethod):
            return Checked(False, statement, str(error), False)
        return Checked(None, statement, f"the solvers did not both answer: {error}", False)
    return _judged(claim, profile, proof)


def _checked(claim: Claim, tree: Mapping[str, Any], deadline: float) -> Proof:
    """The proof with this tree. Whether its statement always has a value is found out anew."""
    with rejecting_a_malformed_tree():
        proof = stored_proof(claim, tree, deadline)
        has_value = ProofSearch(claim).shows_a_value(tree, deadline)
    return replace(proof, may_be_undefined=not has_value)


def _judged(claim: Claim, profile: Profile, proof: Proof | None) -> Checked:
    """Judges the claim as `prove` does, which spares it only the search for a proof in hand."""
    result = judge(claim, profile, 0, known=proof)
    is_vacuous = "no case can meet" in result.note or "has no value on" in result.note
    is_false = result.failure or is_vacuous or any(step.failure for step in result.steps)
    reason = "it has a counterexample" if result.failure else result.note
    confirmed = True if result.verdict is Verdict.PROVED else False if is_false else None
    return Checked(confirmed, description.statement(claim), reason, proof is None)
