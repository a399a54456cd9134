"""A proof in steps: each is attacked, and then proved from the premises and those before it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Node, Order, rewritten, variables_in
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Piece
from margincheck.checks.model.result import Result, Step, Verdict, Witness
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.profiles import GLANCE, Profile
from margincheck.checks.search.short_hunt import short_budget
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.engines import orders
from margincheck.checks.verdicts.inquiry import Examine, Inquiry
from margincheck.theory.errors import InvalidInput

# Of the time that is left, each step may take a share that grows as fewer remain.
_GLANCE_SHARE, _PROOF_SHARE, _SEARCH_SHARE = 0.4, 1.5, 0.8
_SECONDS_FOR_ONE_CASE = 0.01


def in_order(examine: Examine, inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Takes each step. A step is a claim of its own, and is examined and decided like any other."""
    taken: list[Step] = []
    while len(taken) < len(inquiry.claim.steps):
        taken.append(_NextStep(examine, inquiry, budget, taken).taken())
    if taken:
        yield evidence.StepsTaken(taken)


def on_the_counterexample(
    examine: Examine, inquiry: Inquiry[Claim], budget: Budget
) -> Iterator[Piece]:
    """A case that breaks the conclusion may break a step that is still open."""
    taken = inquiry.found.latest(evidence.StepsTaken)
    counterexample = inquiry.found.latest(evidence.Counterexample)
    if taken is None or counterexample is None:
        return
    steps = list(taken.steps)
    for place, step in enumerate(taken.steps):
        if step.verdict not in (Verdict.PROVED, Verdict.REFUTED):
            again = _NextStep(examine, inquiry, budget, taken.steps[:place])
            steps[place] = again.refuted_by(counterexample.failure) or step
    yield evidence.StepsTaken(steps)


class _NextStep:
    """The step that comes after those that were taken `earlier`."""

    def __init__(
        self, examine: Examine, inquiry: Inquiry[Claim], budget: Budget, earlier: Sequence[Step]
    ) -> None:
        self._examine, self._inquiry, self._budget = examine, inquiry, budget
        self._statement = inquiry.claim.steps[len(earlier)]
        self._text = text(self._statement, inquiry.claim.constants)
        self._parts_left = len(inquiry.claim.steps) - len(earlier) + 1  # with the conclusion
        self._claim = self._as_claim(earlier)

    def taken(self) -> Step:
        prover = self._inquiry.prover
        glance = self._glance()
        if glance is not None and glance.failure:
            with suppress(NoMethod):
                prover.assume(self._statement)
            return self._refuted(glance.failure)
        try:
            lines = prover.take(self._statement, self._share(GLANCE, _PROOF_SHARE).deadline)
        except NoMethod as error:
            return self._searched(f"the prover has no method for this: {error}")
        if lines is None:
            return self._searched(prover.obstacle)
        if glance is not None and glance.suspect and (doubted := self._despite_its_proof()):
            prover.is_whole = False
            return doubted
        return Step(self._text, Verdict.PROVED, lines=tuple(lines))

    def _glance(self) -> Result | None:
        """A short search. The quick profile spares it the steps of a shipped proof."""
        if self._inquiry.profile.is_brief and self._inquiry.found.has(evidence.ShippedProof):
            return None
        budget = short_budget(self._claim, self._share(GLANCE, _GLANCE_SHARE))
        return self._result(replace(GLANCE, budget=budget))

    def refuted_by(self, failure: Witness) -> Step | None:
        with suppress(InvalidInput):
            case = self._claim.over.read(failure.case, self._claim.variable_names)
            if own := self._result(GLANCE.within(_SECONDS_FOR_ONE_CASE), [case]).failure:
                return self._refuted(own)
        return None

    def _searched(self, obstacle: str) -> Step:
        """A step with no proof gets the whole search."""
        profile = self._inquiry.profile
        result = self._result(replace(profile, budget=self._share(profile, _SEARCH_SHARE)))
        if result.failure:
            return self._refuted(result.failure)
        verdict = Verdict.HELD if result.verdict is Verdict.PROVED else result.verdict
        return Step(self._text, verdict, note=obstacle)

    def _despite_its_proof(self) -> Step | None:
        """What stands against the proof of an order whose ratio was seen to grow."""
        if not isinstance(self._statement, Order):
            return None
        hunt = self._inquiry.about(self._claim, GLANCE)
        hunt.consult(orders.short_hunt, self._share(GLANCE, _GLANCE_SHARE))
        if counterexample := hunt.found.latest(evidence.Counterexample):
            return self._refuted(counterexample.failure)
        if objection := hunt.found.latest(evidence.Objection):
            return Step(self._text, Verdict.INCONCLUSIVE, note=objection.reason)
        return None

    def _refuted(self, failure: Witness) -> Step:
        return Step(self._text, Verdict.REFUTED, failure.case, failure)

    def _result(self, profile: Profile, saved: Sequence[Case] = ()) -> Result:
        own = self._inquiry.about(self._claim, profile, saved)
        self._examine(own)
        return decide(own.claim, own.found)

    def _as_claim(self, earlier: Sequence[Step]) -> Claim:
        whole = self._inquiry.claim
        # A step that only passes on an earlier one's mistake is not itself at fault.
        mistakes = [each for each, step in zip(whole.steps, earlier, strict=False) if step.failure]
        premises, domain = [*whole.premises, *mistakes], whole.over
        if variables_in(self._statement, *premises) & domain.chosen.keys():
            premises += map(_as_condition, self._inquiry.prover.of_the_chosen)
            domain = domain.with_chosen(variables_in(self._statement, *premises))
        return variant(
            whole,
            over=domain,
            premises=premises,
            conclusion=self._statement,
            steps=(),
            using=(),
            expected=Verdict.HELD,
            proof=None,
            unread=(),  # the verdict on the whole claim heeds those words, for its steps too
        )

    def _share(self, profile: Profile, share: float) -> Budget:
        """The effort of this profile, within the claim's own limits and a share of its time."""
        whole = self._budget
        budget = replace(
            profile.budget, deadline=whole.deadline, max_size=whole.max_size, tries_methods=False
        )
        return budget.share(share / self._parts_left)


def _as_condition(said: Node) -> Node:
    """What a lemma says of an array that it chooses, in a form that a case can be tested on."""
    return rewritten(said, lambda part: part.condition if isinstance(part, Holds) else part)
