"""`sharpen` for a claim that no single exact case can settle. Each probe is a whole verdict."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from margincheck.checks.formula.printing import text
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.result import Result, Witness
from margincheck.checks.search.profiles import QUICK, Profile
from margincheck.checks.verdicts.sharpened import PASSES, ConstantFinding, PremiseFinding, Sharpened
from margincheck.checks.verdicts.statistical import false_alarm_of_each
from margincheck.theory.arithmetic.rational import simplest_between

_FACTORS = 4, 16, 64  # by which a constant is first moved, up and down


class VerdictSharpener:
    """Drops each premise and moves each constant. A subclass says how a variant is judged."""

    def __init__(
        self, claim: Claim, names: Iterable[str], steps: int, profile: Profile, seed: int
    ) -> None:
        self._claim, self._names, self._steps, self._seed = claim, list(names), steps, seed
        self._deadline, self._max_size = profile.budget.deadline, profile.budget.max_size
        self._probes_left = 1 + len(claim.premises) + len(self._names) * (2 * len(_FACTORS) + steps)
        # The probes share one error rate, which bounds the chance that any refutation is wrong.
        self._false_alarm = false_alarm_of_each(1)
        self._each = self._false_alarm / self._probes_left

    def findings(self, result: Result, keep: Callable[[Sharpened], object]) -> Sharpened:
        """`result` is the verdict on the claim as stated. `keep` gets what is known so far."""
        claim = self._claim
        keep(found := Sharpened(result))
        if result.verdict not in PASSES:
            return found
        for index, premise in enumerate(claim.premises):
            rest = [*claim.premises[:index], *claim.premises[index + 1 :]]
            without = self._judged(variant(claim, premises=rest), None)
            proof = without.proof if without.verdict in PASSES else None
            doubt = "" if without.failure or without.verdict in PASSES else without.note
            finding = PremiseFinding(
                text(premise, claim.constants), without.failure, proof, doubt=doubt
            )
            keep(found := replace(found, premises=(*found.premises, finding)))
        for name in self._names:
            before = found.constants
            for constant in self._narrowed(name, is_proved=result.proof is not None):
                keep(found := replace(found, constants=(*before, constant)))
        if time.monotonic() > self._deadline:
            return replace(found, unfinished="the time ran out")
        return found

    def _judged(self, claim: Claim, known: Witness | None) -> Result:
        """The verdict on a variant. `known` refuted the last one with another constant."""
        raise NotImplementedError

    def _next_profile(self) -> Profile:
        """Most runs need far fewer probes than they may, so each gets a generous share of time."""
        seconds = (self._deadline - time.monotonic()) / math.sqrt(self._probes_left)
        self._probes_left = max(self._probes_left - 1, 1)
        return QUICK.within(max(seconds, 0.01), self._max_size)

    def _narrowed(self, name: str, *, is_proved: bool) -> Iterator[ConstantFinding]:
        """Yields the range after each probe.

        Near the true constant the probes decide nothing, so each end is moved up to that zone.
        """
        stated = self._claim.constants[name]
        found = ConstantFinding(name, stated, stated, None, None, stated if is_proved else None)
        open_values: list[Fraction] = []
        held, unit = stated, stated or Fraction(1)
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
            moved = variant(self._claim, constants={**self._claim.constants, name: value})
            result = self._judged(moved, found.failure)
            if result.failure:
                found = replace(found, refuted_at=value, failure=result.failure)
            elif refuted is not None and result.verdict in PASSES:
                proved = value if result.proof else found.proved_at
                found, held = replace(found, held_at=value, proved_at=proved), value
            elif refuted is not None:
                open_values.append(value)
            if found.refuted_at is not None:
                low, high = sorted([found.refuted_at, held])
                open_values = [each for each in open_values if low < each < high]
            yield found
