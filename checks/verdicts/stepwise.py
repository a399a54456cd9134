"""A proof in steps: each is attacked, and then proved from the premises and those before it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Node, Order, rewritten, variables_in
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.result import Result, Step, Verdict
from margincheck.checks.search.profiles import GLANCE, Profile
from margincheck.checks.verdicts.order_hunt import AGAINST_A_PROOF, hunted
from margincheck.checks.verdicts.proofs import ProofSearch
from margincheck.checks.verdicts.short_hunt import short_budget
from margincheck.theory.errors import InvalidInput

# Of the time that is left, each step may take a share that grows as fewer remain.
_GLANCE_SHARE, _PROOF_SHARE, _SEARCH_SHARE = 0.4, 1.5, 0.8


class Stepwise:
    """`judge` gives the verdict on a claim that has no steps."""

    def __init__(
        self, search: ProofSearch, profile: Profile, seed: int, judge: Callable[..., Result]
    ) -> None:
        self._claim, self._profile, self._judge = search.claim, profile, judge
        self.search, self._seed = search, seed
        self._found: list[Step] = []
        self._claims: list[Claim] = []

    def take_all(self) -> None:
        for statement in self._claim.steps:
            self._found.append(self._taken(statement))

    def added_to(self, result: Result) -> Result:
        """The claim's own result with its steps. A refuted step rules out a pass."""
        if not self._found:
            return result
        if result.failure:
            self._try_on(result)
        steps = list(enumerate(self._found, 1))
        refuted = [each for each in steps if each[1].verdict is Verdict.REFUTED]
        unproved = [each for each in steps if each[1].verdict is not Verdict.PROVED]
        if not unproved:
            is_open = not (result.proof or result.failure) and result.note
            note = f"every step is proved, but not the conclusion: {result.note}"
            return replace(result, steps=tuple(self._found), note=note if is_open else result.note)
        notes = [
            f"step {number} is {'refuted' if step.failure else 'left open'}: {step.statement}"
            + f"; {step.note}" * bool(step.note)
            for number, step in dict([unproved[0], *refuted[:1]]).items()
        ]
        is_pass = result.verdict not in (Verdict.REFUTED, Verdict.INCONCLUSIVE)
        if refuted and is_pass:
            result = replace(result, verdict=Verdict.INCONCLUSIVE, proof=None, is_doubted=True)
        return replace(result, steps=tuple(self._found), note="; and ".join(notes))

    def _taken(self, statement: Node) -> Step:
        # A step that only passes on an earlier one's mistake is not itself at fault.
        pairs = zip(self._claim.steps, self._found, strict=False)
        premises = [*self._claim.premises, *(each for each, step in pairs if step.failure)]
        own: dict[str, Any] = {"steps": (), "using": (), "expected": Verdict.HELD, "proof": None}
        if variables_in(statement, *premises) & self._claim.over.chosen.keys():
            premises += self._of_the_chosen()
            own["over"] = self._claim.over.with_chosen(variables_in(statement, *premises))
        claim = variant(self._claim, premises=premises, conclusion=statement, **own)
        self._claims.append(claim)
        written = text(statement, claim.constants)
        budget = short_budget(claim, self._within(GLANCE, _GLANCE_SHARE).budget)
        result = self._judge(claim, replace(GLANCE, budget=budget))
        if result.failure:
            with suppress(NoMethod):
                self.search.assume(statement)
            return Step(written, result.verdict, result.counterexample, result.failure)
        try:
            lines = self.search.take(statement, self._within(GLANCE, _PROOF_SHARE).budget.deadline)
        except NoMethod as error:
            lines, self.search.obstacle = None, f"the prover has no method for this: {error}"
        if lines is not None and (doubted := self._doubted(claim, result, written)):
            self.search.is_whole = False
            return doubted
        if lines is not None:
            return Step(written, Verdict.PROVED, lines=tuple(lines))
        result = self._judge(claim, self._within(self._profile, _SEARCH_SHARE))
        verdict = Verdict.HELD if result.verdict is Verdict.PROVED else result.verdict
        note = "" if result.failure else self.search.obstacle
        return Step(written, verdict, result.counterexample, result.failure, note)

    def _doubted(self, claim: Claim, glance: Result, written: str) -> Step | None:
        """What stands against the proof of a step whose ratio was seen to grow."""
        if not (glance.suspect and isinstance(claim.conclusion, Order)):
            return None
        found = hunted(claim, self._within(GLANCE, _GLANCE_SHARE).budget, self._seed)
        if found.failure:
            return Step(written, Verdict.REFUTED, found.failure.case, found.failure)
        if found.growth:
            return Step(written, Verdict.INCONCLUSIVE, note=f"{AGAINST_A_PROOF}: {found.growth}")
        return None

    def _of_the_chosen(self) -> list[Node]:
        """What the lemmas say of the arrays that they choose, as conditions on a case."""
        return [
            rewritten(each, lambda x: x.condition if isinstance(x, Holds) else x)
            for each in self.search.of_the_chosen
        ]

    def _try_on(self, result: Result) -> None:
        """A case that breaks the conclusion may break a step that is still open."""
        for place, (step, claim) in enumerate(zip(self._found, self._claims, strict=True)):
            if step.verdict not in (Verdict.PROVED, Verdict.REFUTED):
                with suppress(InvalidInput):
                    case = claim.over.read(result.counterexample or {}, claim.variable_names)
                    if (own := self._judge(claim, GLANCE.within(0.01), saved=[case])).failure:
                        self._found[place] = Step(
                            step.statement, own.verdict, own.counterexample, own.failure
                        )

    def _within(self, profile: Profile, share: float) -> Profile:
        whole, left = self._profile.budget, 1 + len(self._claim.steps) - len(self._found)
        seconds = max(whole.deadline - time.monotonic(), 0) * share / left
        budget = replace(
            profile.budget, deadline=whole.deadline, max_size=whole.max_size, tries_methods=False
        )
        return replace(profile, budget=budget.within(seconds))
