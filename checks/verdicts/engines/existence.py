"""The engines for a claim with a constant that exists.

One case or one family may defeat every value. Otherwise values are fitted to cases of moderate
size, and the whole search then attacks them. If it needs other values, the claim passes only if
those are seen to settle down as the cases grow.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from margincheck.checks.language import existence
from margincheck.checks.language.existence import Values
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Dossier, Piece
from margincheck.checks.model.result import Verdict
from margincheck.checks.orders import every_value
from margincheck.checks.orders.settings import (
    described,
    far_settings,
    moderate_settings,
    with_the_setting,
    without_limits,
)
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import GLANCE
from margincheck.checks.search.serving import RATIO, Reach, Serving, shown
from margincheck.checks.verdicts.inquiry import Examine, Inquiry

_ROOM = 2, 5  # steps of the ray: from 12% to 33%
_NEAR, _MODERATE = 100, 10_000  # how far from 1 the numbers lie, in the two smaller searches
_SETTLING = 0.6  # the last rise of the value that is needed, as a share of the rise before it
_STEEP = 36  # steps, or 8 times: so much more may the second search need than the first
_FITTING, _REFITS = 0.2, 4  # the share of the time for one search; and how often they are repeated
_SHOWN_FAILURES = 3


class _AtASetting(NamedTuple):
    """What was `found` at one setting. The larger the `step`, the more its values had to give."""

    setting: Case
    step: int
    found: Dossier
    coverage: evidence.Coverage


def one_case(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Looks for a case on which no value serves."""
    claim = inquiry.claim
    if claim.is_asymptotic or is_sampled(claim):
        return
    own = existence.on_each_case(claim)
    search = Investigation(own, replace(GLANCE.budget, deadline=budget.deadline), inquiry.seed)
    search.tally.max_size = budget.max_size or math.inf
    if inquiry.saved:
        yield evidence.SavedCases(still_fail=search.replay(inquiry.saved))
    if search.tally.simplest is not None or search.refute():
        note = f"no value of {_names(claim)} will do on this case"
        yield evidence.Counterexample(search.simplified_failure(), note)


def family(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Looks for a family that defeats every value."""
    if found := every_value.family_against(inquiry.claim, budget.deadline):
        yield _defeated(inquiry.claim, found)


def family_far_out(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """The same, with the earlier variables fixed far from 1, where no value is fitted."""
    claim = inquiry.claim
    if found := every_value.family_at_one_of(far_settings(claim), claim, budget.deadline):
        yield _defeated(claim, found)


def _defeated(claim: Claim, found: every_value.Defeat) -> evidence.Counterexample:
    note = f"no value of {_names(claim)} will do: each fails along this family, as t grows"
    return evidence.Counterexample(found.witness, "; ".join(filter(None, [note, found.basis])))


def case_by_case(examine: Examine, inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """For constants that may depend on every variable, so that each case has values of its own."""
    claim = existence.on_each_case(inquiry.claim)
    # A proof of this other claim could not be replayed, so the prover is not asked for one.
    budget = replace(budget, tries_methods=False)
    own = inquiry.about(claim, replace(inquiry.profile, budget=budget), inquiry.saved)
    examine(own)
    yield from own.found.pieces
    closest = own.search.tally.closest
    if closest is None or own.found.has(evidence.Counterexample):
        return
    if served := existence.values_for(inquiry.claim, closest):
        yield _served(served, " on the closest case" if closest else "")


def _served(values: Values, where: str) -> evidence.Served:
    texts = {name: str(value) for name, value in values.items()}
    return evidence.Served(texts, f"{shown(values)} served{where}")


def values(examine: Examine, inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Finds values that serve, at a few settings of the variables that come before them."""
    claim = inquiry.claim
    if not existence.earlier_than_all(claim):
        yield from _Fit(examine, inquiry, claim, budget).evidence().pieces
        return
    settings, found = moderate_settings(claim, budget.share(1 / 8), inquiry.seed), []
    for place, setting in enumerate(settings):
        own = variant(existence.at_setting(claim, setting), expected=Verdict.HELD)
        fit = _Fit(
            examine,
            inquiry,
            own,
            budget.share(1 / (len(settings) - place)),
            f" {described(setting, claim)}",
        )
        if _is_in_doubt(dossier := fit.evidence()):
            for piece in dossier.pieces:
                if isinstance(piece, evidence.Suspect):
                    yield replace(piece, witness=with_the_setting(piece.witness, setting, claim))
                else:
                    yield piece
            return
        if (coverage := dossier.latest(evidence.Coverage)) and coverage.cases:
            found.append(_AtASetting(setting, fit.step, dossier, coverage))
    yield from _over_the_settings(inquiry, found)


def _is_in_doubt(found: Dossier) -> bool:
    """Whether one setting rules out a pass, however many cases the others have."""
    if found.has(evidence.Doubt) or found.has(evidence.Suspect) or found.has(evidence.Crash):
        return True
    weakness = found.latest(evidence.TooWeak)
    return bool(weakness and not weakness.lacks_cases and not found.has(evidence.Proved))


def _over_the_settings(inquiry: Inquiry[Claim], found: list[_AtASetting]) -> Iterator[Piece]:
    if not found:
        yield evidence.TooWeak("no case was found that meets the premises")
        return
    coverages = [each.coverage for each in found]
    counts = ("cases", "nontrivial", "undecided", "undefined", "searched")
    totals: dict[str, Any] = {
        name: sum(getattr(each, name) for each in coverages) for name in counts
    }
    sizes = {
        x: max(own.sizes.get(x, 0) for own in coverages) for each in coverages for x in each.sizes
    }
    yield replace(coverages[0], sizes=sizes, undefined_example=None, **totals)
    has_passed = any(x.found.has(evidence.Survived) or x.found.has(evidence.Proved) for x in found)
    cases, nontrivial, profile = totals["cases"], totals["nontrivial"], inquiry.profile
    has_enough = cases >= profile.least_cases and nontrivial >= profile.least_nontrivial
    if totals["undecided"] > cases or not (has_passed or has_enough):
        yield evidence.TooWeak(
            f"only {cases} cases met the premises and were decided, {nontrivial} of them"
            " non-trivial"
        )
        return
    yield evidence.Survived()
    served = [(each, piece) for each in found for piece in each.found.every(evidence.Served)]
    hardest, own = max(served, key=lambda pair: pair[0].step)
    yield evidence.Served(own.values, "; ".join(piece.note for _, piece in served), hardest.setting)


def _names(claim: Claim) -> str:
    return " and ".join(claim.existing)


class _Fit:
    """Finds values for one claim, and has them attacked. `where` names its setting, if any."""

    def __init__(
        self,
        examine: Examine,
        inquiry: Inquiry[Claim],
        claim: Claim,
        budget: Budget,
        where: str = "",
    ) -> None:
        self._examine, self._inquiry, self._claim = examine, inquiry, claim
        self._budget, self._where = budget, where
        self._plain = variant(without_limits(claim), expected=Verdict.HELD)
        self._serving = Serving(self._plain, budget, inquiry.seed)
        self.step = 0

    def evidence(self) -> Dossier:
        serving, (near, moderate) = self._serving, self._reaches()
        if not serving.finds_directions(moderate):
            return self._by_guesses(moderate)
        for reaches in ([near, moderate], *[[near, moderate, Reach()]] * _REFITS):
            steps = self._needed(reaches)
            if not steps or not _is_settling(steps) or self._budget.expired:
                break
            if found := self._attacked(serving.with_room(steps[-1], *_ROOM), steps[-1]):
                return found
        return self._doubt() if steps else self._by_guesses(moderate)

    def _needed(self, reaches: list[Reach]) -> list[int]:
        """The step that each reach needs. It is empty if there is one for which none serves.

        A reach in which no case meets the premises says nothing, and is left out.
        """
        steps = []
        for reach in reaches:
            if (step := self._serving.least_step(reach, self._budget.share(_FITTING))) is None:
                return []
            if self._serving.had_cases or reach is reaches[-1]:
                steps.append(step)
        return steps

    def _reaches(self) -> tuple[Reach, Reach]:
        """Their sizes lie evenly below the largest that is searched, on a scale of logarithms."""
        ones = dict.fromkeys(self._claim.existing, Fraction(1))
        hunter = Investigation(existence.with_values(self._plain, ones), self._budget, 0).hunter
        if hunter is None or hunter.schedule.is_complete or not hunter.schedule.limit:
            return Reach(spread=_NEAR), Reach(spread=_MODERATE)
        least, limit = hunter.schedule.sizes[0], hunter.schedule.limit
        moderate = math.ceil(math.sqrt(least * limit))
        return Reach(math.ceil(math.sqrt(least * moderate)), _NEAR), Reach(moderate, _MODERATE)

    def _by_guesses(self, reach: Reach) -> Dossier:
        for _ in range(3):
            if (guess := self._serving.guess(reach)) is None:
                break
            if found := self._attacked(guess, 0):
                return found
            reach = Reach()
        return self._doubt()

    def _attacked(self, values: Values, step: int) -> Dossier | None:
        """The evidence on the claim with these values, or None if they are refuted."""
        if not self._serving.holds_further_out(values):
            return None
        claim = variant(existence.with_values(self._claim, values), steps=())
        own = self._inquiry.about(claim, replace(self._inquiry.profile, budget=self._budget))
        own.simplifies = False
        self._examine(own)
        if counterexample := own.found.latest(evidence.Counterexample):
            self._serving.remember(values, counterexample.largest or counterexample.failure)
            return None
        self.step = step
        on_what = "" if own.found.has(evidence.Proved) else " on the cases that were tried"
        own.found.add(_served(values, self._where or on_what))
        return own.found

    def _doubt(self) -> Dossier:
        if not (failures := self._serving.failures):
            return Dossier([evidence.Doubt("the time ran out before any value was tried in full")])
        tried = list(dict.fromkeys(shown(each.values) for each in failures))[-_SHOWN_FAILURES:]
        state = f"no value was found that serves{self._where}, but that is not shown of all values"
        if self._budget.expired:
            state = f"the time ran out before a value was found that serves{self._where}"
        reason = f"{state}: {', then '.join(tried)} failed, the last on this case"
        return Dossier(
            [evidence.Doubt(reason, may_be_false=True), evidence.Suspect(failures[-1].witness)]
        )


def _is_settling(steps: list[int]) -> bool:
    """Whether the values that ever larger searches need may well have a bound."""
    if len(steps) < 3:
        return steps[-1] - steps[0] <= _STEEP
    low, middle, high = (RATIO**step for step in steps)
    return steps[2] - steps[1] <= _ROOM[0] or high - middle < _SETTLING * (middle - low)
