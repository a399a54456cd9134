"""Saved proofs. The checker is given the file's statement and its tree, and trusts nothing else."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from margincheck.checks import claims
from margincheck.checks.language import description
from margincheck.checks.model.claim import Claim, variant, without_unread
from margincheck.checks.model.result import Proof, Result, Verdict
from margincheck.checks.proving.checking.checker import Rejected
from margincheck.checks.proving.terms import NoMethod
from margincheck.checks.running.asymptotic import why_vacuous
from margincheck.checks.running.deterministic import judge
from margincheck.checks.running.proofs import Lemma, checked, of_the_catalogue
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import DEEP, Profile, timed_profile
from margincheck.checks.stored import counterexamples, documents
from margincheck.checks.stored.certificates import Checked
from margincheck.theory.errors import InvalidInput, Undecided

FORMAT = "proof"
# Raise this whenever a statement's conditions change. A file with another is then proved afresh.
ENCODING = 2
_KEPT = "facts", "solvers", "smtlib", "steps", "may_be_undefined", "lines", "tree"


def as_text(typed: Mapping[str, Any], result: Result) -> str:
    """The text of a proof's file. `typed` has the statement's parts as the user typed them."""
    assert result.proof is not None
    claim = {"id": result.id, "statement": result.about["statement"], **typed}
    kept = {name: getattr(result.proof, name) for name in _KEPT}
    kept["lemmas"] = [each.as_json() for each in result.proof.lemmas]
    return documents.as_text(documents.document(FORMAT, claim=claim, encoding=ENCODING, **kept))


def check(found: Mapping[str, Any], seconds: float | None) -> Checked:
    if (claim := counterexamples.own_claim(found)) is None:
        raise InvalidInput('its claim has no "then"')
    claim, profile = without_unread(claim), timed_profile(seconds)
    profile = replace(profile, budget=replace(profile.budget, searched=DEEP.budget.searched))
    statement = description.statement(claim)
    if documents.field(found, "encoding", int) != ENCODING or "tree" not in found:
        return _proved_afresh(claim, profile)
    try:
        proof = checked_as_saved(claim, found, profile.budget.deadline)
        if (list(proof.facts), proof.smtlib) != (found.get("facts"), found.get("smtlib")):
            raise Rejected("its statement gives another text or other facts")
    except (Rejected, NoMethod) as error:
        return Checked(False, statement, str(error), False)
    except Undecided as error:
        return Checked(None, statement, f"the solvers did not both answer: {error}", False)
    if _has_a_case(claim, profile):
        proof = replace(proof, may_be_undefined=found.get("may_be_undefined") is not False)
        return Checked(True, statement, str(proof), False)
    return _proved_afresh(claim, profile)


def checked_as_saved(claim: Claim, found: Mapping[str, Any], deadline: float) -> Proof:
    lemmas = list(map(_lemma, documents.field(found, "lemmas", list, [])))
    return checked(claim, documents.field(found, "tree", dict), lemmas, deadline)


def _lemma(found: Any) -> Lemma:
    if not isinstance(found, Mapping):
        raise InvalidInput(f"one of its lemmas is {found!r:.40}")
    id = documents.field(found, "id", str)
    if not isinstance(claim := claims.find(id), Claim) or claim.expected is Verdict.REFUTED:
        raise Rejected(f"it uses {id}, which is no lemma")
    return of_the_catalogue(claim)


def _has_a_case(claim: Claim, profile: Profile) -> bool:
    """Premises that contradict each other prove anything."""
    if claim.is_asymptotic:
        return not why_vacuous(claim, profile.budget, 0)
    investigation = Investigation(claim, replace(profile.budget, cases=10, searched=600), 0)
    investigation.until_a_case()
    return bool(investigation.tally.cases) and investigation.tally.simplest is None


def _proved_afresh(claim: Claim, profile: Profile) -> Checked:
    result = judge(variant(claim, expected=Verdict.PROVED), profile, 0)
    is_false = (
        result.failure or "no case can meet" in result.note or "has no value on" in result.note
    )
    reason = "it has a counterexample" if result.failure else result.note
    confirmed = True if result.verdict is Verdict.PROVED else False if is_false else None
    return Checked(confirmed, description.statement(claim), reason, True)
