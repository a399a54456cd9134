"""What can show that a claim holds for all values."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.evidence import Piece
from margincheck.checks.model.result import Proof
from margincheck.checks.python.float_watch import is_ours
from margincheck.checks.search.budget import Budget
from margincheck.checks.verdicts import stored_proofs
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.checks.verdicts.lemmas import lemmas_in
from margincheck.checks.verdicts.proofs import Unproved


def shipped(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Checks the proof that ships with the catalogue, if any. The other engines then follow it."""
    if inquiry.known is None and (proof := stored_proofs.shipped(inquiry.claim, budget.deadline)):
        inquiry.known = proof
        yield evidence.ShippedProof()


def lemmas(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """The lemmas that their own verdicts keep a proof from using."""
    for lemma in lemmas_in(inquiry.claim).values():
        if lemma.obstacle:
            yield evidence.UnusableLemma(lemma.obstacle, lemma.is_doubted)


def by_arithmetic(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    yield _attempt(lambda: inquiry.prover.by_arithmetic(budget.deadline))


def by_methods(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    yield _attempt(lambda: inquiry.prover.conclusion(budget.deadline))


def with_constants(
    constants: Sequence[Fraction], inquiry: Inquiry[Claim], budget: Budget
) -> Iterator[Piece]:
    """Proves an order with one of these constants, or by its exponents alone."""
    yield _attempt(lambda: inquiry.prover.conclusion(budget.deadline, constants))


def own_argument(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Runs the claim's own `proof` function."""
    function = inquiry.claim.proof
    if function and (steps := function()):
        basis = "SymPy's steps" if is_ours(function) else "the claim's own steps, taken on trust"
        gaps = [step for step, stands in steps.items() if stands is not True]
        yield evidence.Argument(basis, list(steps), gaps)


def _attempt(prove: Callable[[], Proof]) -> Piece:
    try:
        return evidence.Proved(prove())
    except NoMethod as error:
        return evidence.NoProof(f"the prover has no method for this: {error}")
    except Unproved as error:
        return evidence.NoProof(str(error), error.is_notable, error.is_cut_short)
