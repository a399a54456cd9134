"""`replay` of a saved proof. The checker gets the file's statement and its tree, and no more."""

from dataclasses import replace

from margincheck.checks.kernel.checker import Rejected, rejecting_a_malformed_tree
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.language import description
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, variant, without_unread
from margincheck.checks.model.result import Proof, Verdict
from margincheck.checks.search.profiles import DEEP, Profile, timed_profile
from margincheck.checks.stored import counterexamples, documents
from margincheck.checks.stored.certificates import Checked
from margincheck.checks.stored.documents import Document
from margincheck.checks.verdicts import judging, stored_proofs
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.proofs import ProofSearch, require_usable
from margincheck.theory.errors import InvalidInput, Undecided


def check(found: Document, seconds: float | None) -> Checked:
    if (claim := counterexamples.own_claim(found)) is None:
        raise InvalidInput('its claim has no "then"')
    require_usable(claim)
    claim = variant(without_unread(claim), expected=Verdict.PROVED)
    profile, statement = timed_profile(seconds), description.statement(claim)
    profile = replace(profile, budget=replace(profile.budget, searched=DEEP.budget.searched))
    documents.field(found, "encoding", int)
    if "tree" not in found:
        return _judged(claim, profile, None)
    documents.field(found, "tree", dict)  # a damaged file is refused, and is no rejected proof
    try:
        proof = _checked(found, claim, profile.budget.deadline)
    except (Rejected, Undecided) as error:
        if not stored_proofs.is_current(found):
            return _judged(claim, profile, None)
        if isinstance(error, Rejected | NoMethod):
            return Checked(False, statement, str(error), False)
        return Checked(None, statement, f"the solvers did not both answer: {error}", False)
    return _judged(claim, profile, proof)


def _checked(found: Document, claim: Claim, deadline: float) -> Proof:
    """The file's proof. Whether its statement always has a value is found out anew."""
    with rejecting_a_malformed_tree():
        proof = stored_proofs.proof_in(found, claim, deadline)
        has_value = ProofSearch(claim).shows_a_value(documents.field(found, "tree", dict), deadline)
    return replace(proof, may_be_undefined=not has_value)


def _judged(claim: Claim, profile: Profile, proof: Proof | None) -> Checked:
    """Judges the claim as `prove` does, which spares it only the search for a proof in hand."""
    inquiry = judging.examined(claim, profile, 0, known=proof)
    result = decide(inquiry.claim, inquiry.found)
    has_false_step = any(step.failure for step in result.steps)
    confirmed = None
    if result.verdict is Verdict.PROVED:
        confirmed = True
    elif result.failure or has_false_step or inquiry.found.has(evidence.Vacuous):
        confirmed = False
    reason = "it has a counterexample" if result.failure else result.note
    return Checked(confirmed, description.statement(claim), reason, proof is None)
