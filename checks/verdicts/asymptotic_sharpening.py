"""`sharpen` for a claim with an order of growth, or with a variable that is large or small."""

from dataclasses import replace

from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.result import Result, Verdict, Witness
from margincheck.checks.orders.refuting import NegativeBound
from margincheck.checks.verdicts.deterministic import judge
from margincheck.checks.verdicts.verdict_sharpening import VerdictSharpener


class AsymptoticSharpener(VerdictSharpener):
    """What shows that a premise is needed, or that a constant goes too far, is often a family."""

    def _judged(self, claim: Claim, known: Witness | None) -> Result:
        # The steps were written for the claim as stated, and one that fails would hide the answer.
        claim = variant(claim, steps=(), proof=None, expected=Verdict.HELD)
        profile = self._next_profile()
        profile = replace(profile, budget=replace(profile.budget, stops_at_proof=True))
        try:
            return judge(claim, profile, self._seed, false_alarm=self._each)
        except NegativeBound as error:
            # Nothing is at most a constant times a negative bound.
            return Result(
                claim.id, Verdict.REFUTED, claim.expected, claim.evidence, failure=error.shown
            )
