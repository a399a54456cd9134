"""The verdict on a claim with an order of growth, or with a variable that is large or small."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Order
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import goals_of
from margincheck.checks.kernel.growth.magnitudes import Magnitudes
from margincheck.checks.kernel.solvers import Solvers
from margincheck.checks.language.outcomes import witness
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.result import Proof, Result, Verdict, Witness
from margincheck.checks.orders import families
from margincheck.checks.orders.pushing import closing_in
from margincheck.checks.orders.ratios import THRESHOLD, Ratios, explicit, round_up
from margincheck.checks.orders.refuting import (
    ANY_CONSTANT,
    family_against,
    has_limits,
    negative_bound,
)
from margincheck.checks.proving.lines import reasons_by_orders
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK, Profile
from margincheck.checks.verdicts.attack import Attack
from margincheck.checks.verdicts.order_hunt import AGAINST_A_PROOF, hunted
from margincheck.checks.verdicts.proofs import ProofSearch, Unproved, blame_for

# Of the time that is left when each begins.
_EXPONENTS, _FAMILIES, _FIRST_RATIOS, _CONSTANTS, _RATIOS = 0.3, 0.4, 0.3, 0.5, 0.7
_PUSHING = 0.5
_ALONG = "it fails along this family, as t grows"
_UNCONFIRMED = "it seems to fail along this family, as t grows, but that could not be confirmed"
_AT_ZERO = "its bound is 0 here, so no constant will do; is a variable meant to be `large`?"


class Asymptotic:
    """`judge` gives the verdict on an ordinary claim."""

    def __init__(
        self,
        claim: Claim,
        profile: Profile,
        seed: int,
        search: ProofSearch,
        judge: Callable[..., Result],
    ) -> None:
        self._claim, self._profile, self._seed = claim, profile, seed
        self._search, self._judge, self._obstacle = search, judge, ""
        self._base = Result(claim.id, Verdict.INCONCLUSIVE, claim.expected, claim.evidence)
        self._suspect: Witness | None = None  # a family that was not confirmed

    def result(self) -> Result:
        # A result is true only if it is as expected, so `or` would pass over a refutation.
        return next(each for each in self._attempts() if each is not None)

    def _attempts(self) -> Iterator[Result | None]:
        claim, budget = self._claim, self._profile.budget
        yield self._proved((), _EXPONENTS)
        yield self._refuted()
        is_asked_for = claim.expected is Verdict.PROVED or claim.steps or claim.using
        tries_methods = is_asked_for or budget.tries_methods
        if not isinstance(claim.conclusion, Order):
            yield self._proved((Fraction(1),), _CONSTANTS) if tries_methods else None
            yield self._unless_suspect(self._past_a_threshold())
        ratios = Ratios(claim, self._seed, Attack)
        ratios.measure(self._within(_FIRST_RATIOS, self._quick))
        tries_methods = tries_methods and not is_sampled(claim)
        # No constant near the largest ratio will do if that still rises steeply at the last size.
        is_rising = ratios.is_unbounded or (ratios.is_steep_so_far and ratios.is_at_limit)
        if tries_methods and ratios.largest and not (ratios.without_bound or is_rising):
            ratio = ratios.largest.ratio
            constants = round_up(ratio), Fraction(2 ** int(4 * ratio).bit_length())
            yield self._proved(constants, _CONSTANTS)
        if budget.searched > QUICK.budget.searched and not is_sampled(claim):
            ratios.measure(self._within(_RATIOS, replace(budget, tries_methods=False)))
        yield self._unless_suspect(self._measured(ratios))

    @property
    def _quick(self) -> Budget:
        """The claim's own limits, with no more effort than the quick profile's."""
        own, quick = self._profile.budget, QUICK.budget
        effort = {
            name: min(getattr(own, name), getattr(quick, name)) for name in ("cases", "searched")
        }
        return replace(own, **effort, tries_methods=False)

    def _within(self, share: float, budget: Any = None) -> Any:
        whole = self._profile.budget
        return (budget or whole).within((whole.deadline - time.monotonic()) * share)

    def _proved(self, constants: tuple[Fraction, ...], share: float) -> Result | None:
        try:
            proof = self._search.conclusion(self._within(share).deadline, constants)
        except (NoMethod, Unproved) as error:
            self._obstacle = str(error)
            return None
        if note := why_vacuous(self._claim, self._within(0.9), self._seed):
            return replace(self._base, note=note)
        return self._after_a_hunt(proof)

    def _after_a_hunt(self, proof: Proof) -> Result:
        claim = self._claim
        has_threshold = not proof.tree or reasons_by_orders(proof.tree)
        found = hunted(claim, self._profile.budget, self._seed, has_threshold=has_threshold)
        base = replace(self._base, **found.counts)
        if found.failure and not blame_for(proof):
            raise AssertionError(
                f"{claim.id} is both refuted and {proof}: a fact, its encoding or the exact"
                f" arithmetic is wrong, on {found.failure.case!s:.500}"
            )
        if found.failure:
            return self._failing(found.failure, blame_for(proof))
        if found.growth:
            return replace(base, note=f"{AGAINST_A_PROOF}: {found.growth}", suspect=found.suspect)
        verdict = Verdict.PROVED if claim.expected is Verdict.PROVED else Verdict.HELD
        verdict = Verdict.INCONCLUSIVE if claim.expected is Verdict.REFUTED else verdict
        cases = max(base.cases, 1)  # one showed that the premises can be met
        return replace(base, verdict=verdict, cases=cases, proof=proof, note=str(proof))

    def _refuted(self) -> Result | None:
        with suppress(NoMethod):
            failure, self._suspect = family_against(self._claim, self._within(_FAMILIES).deadline)
            if failure:
                is_constant = not families.grows(
                    families.read(failure.case, goals_of(self._claim)[-1])
                )
                is_zero = any(side.value == "0" for side in failure.comparisons[0].sides)
                return self._failing(
                    failure, _AT_ZERO if is_zero else "" if is_constant else _ALONG
                )
        return None

    def _unless_suspect(self, result: Result) -> Result:
        """No search of cases outweighs a family, since it fails beyond all of them."""
        if self._suspect is None or result.verdict in (Verdict.REFUTED, Verdict.INCONCLUSIVE):
            return result
        return replace(self._base, note=_UNCONFIRMED, suspect=self._suspect)

    def _failing(self, failure: Witness, note: str) -> Result:
        return replace(
            self._base,
            verdict=Verdict.REFUTED,
            failure=failure,
            counterexample=failure.case,
            note=note,
        )

    def _past_a_threshold(self) -> Result:
        """No one case refutes what is only said from some point on."""
        found = self._judge(explicit(self._claim, 1), self._profile)
        if not found.failure and (growth := self._closing_in(found.closest)):
            note = f"the ratio of its sides is still growing: {growth}"
            return replace(self._base, cases=found.cases, note=note, suspect=found.closest)
        if not found.failure:
            verdict = Verdict.HELD if found.verdict is Verdict.PROVED else found.verdict
            note = f"it was searched with {THRESHOLD} for large, and 4 for a premise's constant"
            return replace(
                found, verdict=verdict, expected=self._expected(found), proof=None, note=note
            )
        note = "a case fails, but no family was found along which it goes on failing"
        return replace(self._base, note=note, suspect=found.failure)

    def _closing_in(self, closest: Witness | None) -> str:
        if closest is None or is_sampled(self._claim):
            return ""
        case = self._claim.over.read(closest.case, self._claim.variable_names)
        return closing_in(self._claim, explicit(self._claim, 1), case, self._within(_PUSHING))

    def _expected(self, found: Result) -> Verdict:
        return found.expected if self._claim.expected is Verdict.HELD else self._claim.expected

    def _measured(self, ratios: Ratios) -> Result:
        claim, largest = self._claim, ratios.largest
        if case := ratios.without_bound:
            shown = witness(explicit(claim, 1), case)
            if has_limits(claim):
                return replace(
                    self._base, note="its bound is not positive on this case", suspect=shown
                )
            if ratios.is_negative:
                raise negative_bound(claim, shown)
            return self._failing(shown, _AT_ZERO)
        if largest is None or ratios.last is None:
            return replace(
                self._base, note="no case met the premises and gave its bound a value above 0"
            )
        tally, closest, counts = ratios.last.tally, ratios.shown(), ratios.counts
        if growth := ratios.growth(self._within(_PUSHING)):
            return replace(
                self._base,
                **counts,
                note=f"the largest ratio is still growing: {growth}",
                suspect=ratios.shown(is_bare=True),
                at_limit=ratios.is_at_limit,
            )
        # The usual rules decide whether so many cases, or so many draws, make a pass.
        profile = replace(
            self._profile, budget=replace(self._quick, cases=self._profile.budget.cases)
        )
        found = self._judge(explicit(claim, ratios.constant), profile, saved=tally.holding)
        if found.failure:
            return replace(
                self._base,
                **counts,
                note="the largest ratio is still growing",
                suspect=found.failure,
                at_limit=ratios.is_at_limit,
            )
        note = f"the largest ratio was {largest.ratio:.4g}" + f"; {self._obstacle}" * (
            claim.expected is Verdict.PROVED
        )
        note = found.note if found.verdict is Verdict.INCONCLUSIVE else note
        verdict = Verdict.INCONCLUSIVE if claim.expected is Verdict.REFUTED else found.verdict
        counts["searched"] += found.searched
        return replace(
            found,
            verdict=verdict,
            expected=self._expected(found),
            proof=None,
            closest=closest,
            note=note,
            at_limit=ratios.is_at_limit,
            searched=counts["searched"],
        )


def why_vacuous(claim: Claim, budget: Budget, seed: int) -> str:
    """Says why a proof may rest on premises that nothing meets. It is empty if some case does."""
    with suppress(NoMethod):
        conditions = (magnitudes := Magnitudes(goal := goals_of(claim)[-1])).fails(goal)[:-1]
        if next(Solvers(budget.deadline).linear(magnitudes.text(*conditions)))[1].answer == "unsat":
            return "no case can meet the premises, from some point on"
    then = claim.conclusion
    has_value = (
        written("a > b or 1 > 0", a=then.left, b=then.right)
        if isinstance(then, Order)
        else written("c or 1 > 0", c=then)
    )
    for threshold in (THRESHOLD, 1):
        own = explicit(variant(claim, conclusion=has_value), 1, ANY_CONSTANT, threshold)
        search = Investigation(own, replace(QUICK.budget, deadline=budget.deadline), seed)
        search.until_a_case()
        if search.tally.cases:
            return ""
    return "the prover rules out a counterexample, but no case was found that meets the premises"
