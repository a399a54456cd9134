"""Writes checks/claims/proofs/. Run it through scripts/prove."""

import math
import sys
from pathlib import Path

from margincheck.checks import Claim, Verdict, catalogue, check
from margincheck.checks.claims.deductions import DEDUCTIONS
from margincheck.checks.verdicts import stored_proofs
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved


def main(ids: list[str]) -> int:
    folder = stored_proofs.FOLDER = Path(__file__).parents[1] / "checks/claims/proofs"
    failures = 0
    for claim in [*catalogue().values(), *(each.claim for each in DEDUCTIONS.values())]:
        is_wanted = claim.expected is Verdict.PROVED and claim.id in (ids or [claim.id])
        if isinstance(claim, Claim) and is_wanted:
            (folder / f"{claim.id}.json").unlink(missing_ok=True)
            failures += not (_deduce(claim) if claim.id in DEDUCTIONS else _prove(claim))
    return 1 if failures else 0


def _prove(claim: Claim) -> bool:
    result = check(claim)
    if result.proof:
        stored_proofs.ship(claim, result.proof)
    print(f"{claim.id}: {result.verdict} in {result.seconds:.1f} s; {result.note}")
    return bool(result)


def _deduce(claim: Claim) -> bool:
    """A deduction's numbers are unknown quantities, so it has no cases to search."""
    search = ProofSearch(claim)
    for step in claim.steps:
        search.take(step, math.inf)
    try:
        stored_proofs.ship(claim, search.conclusion(math.inf, ()))
    except Unproved as error:
        print(f"{claim.id}: not deduced; {error}")
        return False
    print(f"{claim.id}: deduced")
    return True


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
