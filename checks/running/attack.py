"""One claim from both sides: the prover goes first, and the search follows where it must."""

import math
import time
from dataclasses import replace

from margincheck.checks.claims.paper import facts
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Proof, Verdict
from margincheck.checks.proving import models
from margincheck.checks.proving.conditions import Condition, every
from margincheck.checks.proving.problem import Problem
from margincheck.checks.proving.prover import Answer, Prover
from margincheck.checks.proving.terms import NoMethod, Term
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.corners import corner_cases
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import CI
from margincheck.theory.arithmetic.runs import MAX_LENGTH

_SHARE_OF_TIME = 1 / 2
_MOST_BISECTIONS = 40  # of a counterexample's dimension: enough for 10⁹
# The very smallest long spectrum needs finely tuned levels, and one a little longer reads better.
_NEAR_ENOUGH, _LONG = 0.8, 1000


class Attack(Investigation):
    """`remark` says why there is no proof, and `is_vacuous` that no case can meet the premises."""

    def __init__(self, claim: Claim, budget: Budget, seed: int) -> None:
        super().__init__(claim, budget, seed)
        self._proof: Proof | None = None
        self.remark, self.is_notable, self.is_vacuous = "", False, False
        self._is_smallest = False

    @property
    def proof(self) -> Proof | None:
        """It counts only once some case has met the premises, since a contradiction proves all."""
        if self._proof and self.tally.simplest is not None:
            raise AssertionError(
                f"{self.tally.claim.id} is both refuted and {self._proof}: a fact, its encoding"
                f" or the exact arithmetic is wrong, on the case {self.tally.simplest!s:.500}"
            )
        return self._proof if self.tally.cases else None

    def simplify(self) -> None:
        if self._is_smallest:
            self.shrink()
        else:
            super().simplify()

    def _is_settled(self) -> bool:
        has_proof = self._budget.stops_at_proof and self.proof is not None
        return super()._is_settled() or has_proof or self.is_vacuous

    def _after_corners(self) -> None:
        claim = self.tally.claim
        is_wanted = self.tally.simplest is None or claim.expected is Verdict.PROVED
        if is_wanted and self.tally.variables and claim not in facts.ALL:
            seconds = (self._budget.deadline - time.monotonic()) * _SHARE_OF_TIME
            try:
                self._prove(Prover(Problem(claim), self._budget.within(seconds).deadline))
            except NoMethod as error:
                self.remark = f"the prover has no method for this: {error}"
        if self.proof:
            # What is left to test is theory/, on exact cases; there is no counterexample to find.
            searched = min(self._budget.searched, CI.budget.searched)
            self._budget = replace(self._budget, searched=searched)

    def _prove(self, prover: Prover) -> None:
        answers = prover.search(prover.problem.fails)
        if all(answer.is_impossible for answer in answers):
            self._proof = prover.proof(answers)
            self.is_notable = True
            self.remark = (
                "the solvers rule out a counterexample, but that is no proof until a case is found"
                " that meets the premises"
                if self._proof
                else "Z3 rules out a counterexample, but cvc5 did not confirm it, so it is no proof"
            )
            if not self.tally.cases:
                self._find_a_case(prover)
        elif answers[-1].model:
            self.remark = "the facts that the prover knows do not imply it"
            if self.tally.simplest is None and self.may_roam:
                self._find_smallest(prover, answers[-1])
        else:
            limit = "were stopped by the clock" if prover.was_stopped else "reached their limit"
            self.remark = f"the solvers {limit} with no answer"

    def _find_a_case(self, prover: Prover) -> None:
        problem = prover.problem
        for goal, fault in (
            (problem.premises.holds, "no case can meet the premises"),
            (problem.holds, "the conclusion has no value on any case that meets the premises"),
        ):
            answers = prover.search(goal)
            if all(answer.is_impossible for answer in answers) and (proof := prover.proof(answers)):
                self.remark, self.is_vacuous = f"{fault}: {proof}", True
                return
        self._gives(Status.HOLDS, problem, answers[-1])

    def _find_smallest(self, prover: Prover, answer: Answer) -> None:
        """Bisects the dimension, by orders of magnitude while it is far off."""
        problem = prover.problem
        if self._gives(Status.FAILS, problem, answer) and problem.array is None:
            return
        ruled_out, smallest = 0, min(self._budget.max_size or MAX_LENGTH, MAX_LENGTH) + 1
        for step in range(_MOST_BISECTIONS if problem.array == "spectrum" else 0):
            if self.tally.simplest is not None:
                smallest = min(smallest, len(self.tally.simplest["spectrum"]))
            elif step:
                return
            if ruled_out + 1 >= smallest or ruled_out > _NEAR_ENOUGH * smallest > _LONG:
                self._is_smallest = True
                return
            is_far = smallest > 4 * ruled_out
            middle = (
                math.isqrt((ruled_out + 1) * smallest) if is_far else (ruled_out + smallest) // 2
            )
            size = min(middle, smallest - 1) if step else smallest - 1
            smaller = prover.example(
                self._within(problem, size), answer.chosen, ways=2 if step else None
            )
            if not self._gives(Status.FAILS, problem, smaller):
                if not smaller.is_impossible and step:
                    return
                ruled_out = size
            answer = replace(answer, chosen=smaller.chosen)

    def _within(self, problem: Problem, size: int) -> Condition:
        dimension = problem.vocabulary.size("d")
        return every(problem.fails, problem.unknowns.compare(dimension, "<=", Term.of(size)))

    def _gives(self, status: Status, problem: Problem, answer: Answer) -> bool:
        cases = models.cases_of(problem, answer.model) if answer.model else ()
        unread = next(corner_cases(self.tally))
        outcomes = (self.tally.check({**unread, **case}, if_decidable=True) for case in cases)
        return any(outcome.status is status for outcome in outcomes)
