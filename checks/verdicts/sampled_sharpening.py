"""`sharpen` for a claim whose P or E is sampled. Each probe is a whole run of valid tests."""

from collections.abc import Callable
from dataclasses import replace

from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Result, Witness
from margincheck.checks.verdicts import sampled
from margincheck.checks.verdicts.sharpened import Sharpened
from margincheck.checks.verdicts.verdict_sharpening import VerdictSharpener


class SampledSharpener(VerdictSharpener):
    """A case that refutes one value of a constant is tried first on the next."""

    def run(self, about: dict[str, object], keep: Callable[[Sharpened], object]) -> Sharpened:
        result = replace(self._judged(self._claim, None), about=about)
        if result.sampling:
            result = replace(
                result, sampling=replace(result.sampling, false_alarm=self._false_alarm)
            )
        return self.findings(result, keep)

    def _judged(self, claim: Claim, known: Witness | None) -> Result:
        saved = [claim.over.read(known.case, self._claim.variable_names)] if known else []
        return sampled.judge(claim, self._next_profile(), self._seed, saved, self._each)
