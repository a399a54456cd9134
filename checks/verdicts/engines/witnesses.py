"""The engine that proves a claim on a constant that exists, with a formula for that constant."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from margincheck.checks.formula.printing import text
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.plain import plain
from margincheck.checks.kernel.witnesses import witnessed
from margincheck.checks.language import existence
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.evidence import Piece
from margincheck.checks.model.result import Proof
from margincheck.checks.proving.methods.samples import Samples
from margincheck.checks.proving.witnesses import formulas_for
from margincheck.checks.search.budget import Budget
from margincheck.checks.verdicts.inquiry import Examine, Inquiry
from margincheck.checks.verdicts.proofs import Unproved
from margincheck.theory.errors import InvalidInput

_MOST_TRIED = 4  # of the formulas that samples do not rule out
_SHARE_OF_EACH = 0.25  # of the time that is left


def by_a_formula(examine: Examine, inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Finds a formula and its proof. The claim with that formula is then attacked as usual."""
    claim, proof = inquiry.claim, inquiry.known or _found(inquiry, budget)
    if proof is None or proof.tree is None or "witnesses" not in proof.tree:
        return
    texts = proof.tree["witnesses"]
    own = inquiry.about(
        existence.with_formulas(claim, witnessed(claim, texts).values), inquiry.profile
    )
    own.known = proof
    examine(own)
    yield from own.found.pieces
    yield evidence.Served(
        {}, " and ".join(f"{name} = {x}" for name, x in texts.items()) + " serves"
    )


def _found(inquiry: Inquiry[Claim], budget: Budget) -> Proof | None:
    with suppress(NoMethod):
        for texts in islice(_likely(inquiry.claim), _MOST_TRIED):
            with suppress(Unproved):
                return inquiry.prover.with_witnesses(texts, budget.share(_SHARE_OF_EACH).deadline)
    return None


def _likely(claim: Claim) -> Iterator[Mapping[str, str]]:
    (name, (kind, earlier)), *others = claim.existing.items()
    conclusion = plain(claim.conclusion)
    for formula in (
        () if others else formulas_for(name, conclusion, earlier, is_whole=kind.is_whole)
    ):
        with suppress(InvalidInput):
            samples = Samples(witnessed(claim, texts := {name: text(formula)}).goal)
            if not (samples.looks_false or samples.fails_on_a_small_case):
                yield texts
