"""How much of a claim is needed: each premise, and the size of each constant."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from margincheck.checks.formula.exact import Status, decide, witness
from margincheck.checks.formula.printing import text
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.checks.running.profiles import Profile
from margincheck.checks.search.investigation import Investigation
from margincheck.theory.rational import Floats, simplest_between

_WIDENINGS = 3
_PUSHES = 30


@dataclass(frozen=True)
class PremiseFinding:
    """Without the premise the claim fails on `failure`; None if the search found nothing."""

    premise: str
    failure: Witness | None


@dataclass(frozen=True)
class ConstantFinding:
    """`refuted_at` is exact. `held_at` only says that the search found nothing there."""

    name: str
    stated: Fraction
    held_at: Fraction | None
    refuted_at: Fraction | None
    failure: Witness | None


def without_premise(claim: Claim, index: int, profile: Profile, seed: int) -> PremiseFinding:
    others = [*claim.given[:index], *claim.given[index + 1 :]]
    weakened = replace(claim, given=others, proof=None)
    investigation = Investigation(weakened, profile.budget, seed)
    premise = text(claim.given[index], claim.constants)
    if not investigation.refute():
        return PremiseFinding(premise, None)
    return PremiseFinding(premise, investigation.simplified_failure())


class ConstantSearch:
    """Bisection on a constant. Each probe starts from the best cases of those before it."""

    def __init__(
        self,
        claim: Claim,
        name: str,
        profile: Profile,
        seed: int,
        on_probe: Callable[[str], object] = lambda description: None,
    ) -> None:
        self._claim, self._name, self._profile, self._seed = claim, name, profile, seed
        self._on_probe = on_probe
        self._stated = claim.constants[name]
        self._held = [self._stated]
        self._refuted: tuple[Fraction, Case] | None = None
        self._elites: list[Floats] = []
        self._probes = 0

    def narrow(self, steps: int) -> None:
        unit = abs(self._stated) or Fraction(1)
        for power in range(1, _WIDENINGS + 1):
            for step in (unit / 4**power - unit, unit * 4**power - unit):
                if self._refuted is None:
                    self._probe(self._stated + (step if self._stated >= 0 else -step))
        for _ in range(steps):
            held = self._nearest_held()
            if self._refuted is None or held is None or self._profile.budget.expired:
                return
            self._probe(_inside(self._refuted[0], held))

    def finding(self) -> ConstantFinding:
        if self._refuted is None:
            return ConstantFinding(self._name, self._stated, self._stated, None, None)
        value, case = self._refuted
        investigation = Investigation(self._at(value), self._profile.budget, self._seed)
        investigation.replay([case])
        investigation.shrink()
        failure = witness(self._at(value), investigation.tally.simplest or case)
        return ConstantFinding(self._name, self._stated, self._nearest_held(), value, failure)

    def _at(self, value: Fraction) -> Claim:
        return self._claim.with_constant(self._name, value)

    def _fails(self, value: Fraction, case: Case) -> bool:
        return decide(self._at(value), case).status is Status.FAILS

    def _nearest_held(self) -> Fraction | None:
        """The held value nearest the refuted one, on the side of the stated value."""
        if self._refuted is None:
            return self._stated
        refuted = self._refuted[0]
        beyond = [v for v in self._held if (v - refuted) * (self._stated - refuted) > 0]
        return min(beyond, key=lambda value: abs(value - refuted), default=None)

    def _probe(self, value: Fraction) -> None:
        self._on_probe(f"{self._name} = {value}")
        self._probes += 1
        investigation = self._investigation(value)
        if investigation.refute():
            self._push(value, investigation)
        elif not self._profile.budget.expired and investigation.tally.cases:
            self._held.append(value)
        if investigation.hunter and investigation.searched > len(self._elites):
            self._elites = investigation.hunter.best_arrays()

    def _investigation(self, value: Fraction) -> Investigation:
        budget = self._profile.budget
        investigation = Investigation(self._at(value), budget, self._seed + self._probes)
        if investigation.hunter:
            investigation.hunter.adopt(self._elites)
        return investigation

    def _push(self, value: Fraction, investigation: Investigation) -> None:
        """Moves the refuted end as far as this case goes, which may overturn values that held."""
        case = investigation.tally.worst
        assert case is not None
        self._held = [held for held in self._held if not self._fails(held, case)]
        self._refuted = value, case
        limit = self._nearest_held()
        for _ in range(_PUSHES):
            if limit is None or abs(limit - value) < abs(value) / 10**4:
                break
            middle = _inside(value, limit)
            value, limit = (middle, limit) if self._fails(middle, case) else (value, middle)
        self._refuted = value, case


def _inside(one: Fraction, other: Fraction) -> Fraction:
    """The simplest rational in the middle third."""
    low, high = sorted([one, other])
    return simplest_between(low + (high - low) / 3, high - (high - low) / 3)
