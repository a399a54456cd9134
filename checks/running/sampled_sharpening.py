"""`sharpen` for a claim whose P or E is sampled. Each probe is a whole run of valid tests."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from margincheck.checks.formula.printing import text
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running import sampled
from margincheck.checks.running.sharpened import ConstantFinding, PremiseFinding, Sharpened
from margincheck.checks.running.statistical import false_alarm_of_each
from margincheck.checks.search.profiles import QUICK, Profile
from margincheck.theory.arithmetic.rational import simplest_between

_FACTORS = 4, 16, 64  # by which a constant is first moved, up and down


class SampledSharpener:
    """The probes share one error rate, so it bounds the chance that any refutation is wrong."""

    def __init__(
        self, claim: Claim, names: Sequence[str], steps: int, profile: Profile, seed: int
    ) -> None:
        self._claim, self._names, self._steps, self._seed = claim, names, steps, seed
        self._deadline, self._max_size = profile.budget.deadline, profile.budget.max_size
        self._probes_left = 1 + len(claim.premises) + len(names) * (2 * len(_FACTORS) + steps)
        self._false_alarm = false_alarm_of_each(1)
        self._each = self._false_alarm / self._probes_left
        self._failures: list[Case] = []

    def run(self, about: dict[str, object], keep: Callable[[Sharpened], object]) -> Sharpened:
        claim, result = self._claim, replace(self._judged(self._claim), about=about)
        if result.sampling:
            result = replace(
                result, sampling=replace(result.sampling, false_alarm=self._false_alarm)
            )
        keep(found := Sharpened(result))
        if result.verdict is not Verdict.CONSISTENT:
            return found
        for index, premise in enumerate(claim.premises):
            rest = [*claim.premises[:index], *claim.premises[index + 1 :]]
            failure = self._judged(variant(claim, premises=rest)).failure
            finding = PremiseFinding(text(premise, claim.constants), failure)
            keep(found := replace(found, premises=(*found.premises, finding)))
        for name in self._names:
            before = found.constants
            for constant in self._narrowed(name):
                keep(found := replace(found, constants=(*before, constant)))
        return replace(found, unfinished="the time ran out" * (time.monotonic() > self._deadline))

    def _narrowed(self, name: str) -> Iterator[ConstantFinding]:
        """Yields the range after each probe.

        Near the true constant the tests decide nothing, so each end is moved up to that zone.
        """
        stated = self._claim.constants[name]
        found, held = ConstantFinding(name, stated, stated, None, None), stated
        open_values: list[Fraction] = []
        self._failures, unit = [], stated or Fraction(1)
        wider = iter([stated + unit * (x - 1) for f in _FACTORS for x in (Fraction(1, f), f)])
        steps = 0
        while steps < self._steps or found.refuted_at is None:
            if (refuted := found.refuted_at) is None:
                value = next(wider, None)
            else:
                marks, steps = sorted([refuted, held, *open_values]), steps + 1
                low, high = max(marks[:2], marks[-2:], key=lambda gap: gap[1] - gap[0])
                value = simplest_between(low + (high - low) / 3, high - (high - low) / 3)
            if value is None or time.monotonic() > self._deadline:
                return
            result = self._judged(
                variant(self._claim, constants={**self._claim.constants, name: value})
            )
            if result.failure:
                self._failures.insert(
                    0, self._claim.over.read(result.failure.case, self._claim.variable_names)
                )
                found = replace(found, refuted_at=value, failure=result.failure)
            elif refuted is not None and result.verdict is Verdict.CONSISTENT:
                found, held = replace(found, held_at=value), value
            elif refuted is not None:
                open_values.append(value)
            if found.refuted_at is not None:
                low, high = sorted([found.refuted_at, held])
                open_values = [each for each in open_values if low < each < high]
            yield found

    def _judged(self, claim: Claim) -> Result:
        """Most runs need far fewer probes than they may, so each gets a generous share of time."""
        seconds = (self._deadline - time.monotonic()) / math.sqrt(self._probes_left)
        self._probes_left = max(self._probes_left - 1, 1)
        profile = QUICK.within(max(seconds, 0.01), self._max_size)
        return sampled.judge(claim, profile, self._seed, self._failures[:1], self._each)
