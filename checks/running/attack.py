"""One claim from both sides: the prover goes first, and the search follows where it must."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Proof, Verdict
from margincheck.checks.proving import models
from margincheck.checks.proving.conditions import Condition, every
from margincheck.checks.proving.goal import LARGEST_MATRIX
from margincheck.checks.proving.library import facts_for, is_a_fact
from margincheck.checks.proving.problem import Problem
from margincheck.checks.proving.prover import Answer, Prover
from margincheck.checks.proving.terms import NoMethod, Term
from margincheck.checks.running.proofs import ProofSearch, Unproved
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import CI
from margincheck.checks.search.proposers import Proposer
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.proposers.drawn import Drawn
from margincheck.theory.arithmetic.roots import Root
from margincheck.theory.arithmetic.runs import MAX_LENGTH

# Of the time that is left: for Z3 at once, and for the methods, by whether a proof is asked for.
_SHARE_OF_TIME, _SHARE_IF_ASKED, _SHARE_IF_NOT = 1 / 2, 0.95, 1 / 2
_WAIT = 0.4  # of the whole time
_UNCONFIRMED = "Z3 rules out a counterexample, but neither cvc5 nor a certificate confirms it"
_WANTS_A_CASE = (
    "the prover rules out a counterexample, but that is no proof until a case is found that meets"
    " the premises"
)
_MOST_BISECTIONS = 40  # of a counterexample's dimension: enough for 10⁹
# The very smallest long spectrum needs finely tuned levels, and one a little longer reads better.
_NEAR_ENOUGH, _LONG = 0.8, 1000


class Attack(Investigation):
    """The search of one claim, with the prover's attempt after its corner cases.

    `remark` says why there is no proof. `doubt` says what rules out a pass, if anything does: no
    case can meet the premises, Z3 has a counterexample that was not confirmed, or a proof was asked
    for and a limit of time cut it short.
    """

    def __init__(
        self, claim: Claim, budget: Budget, seed: int, search: ProofSearch | None = None
    ) -> None:
        """`search` has been through the claim's steps, if it has any."""
        super().__init__(claim, budget, seed)
        self._search = search or ProofSearch(variant(claim, steps=()))
        self._proof: Proof | None = None
        self._later: Callable[[float], None] | None = None  # what the prover does after a glance
        self.remark, self.is_notable, self.is_vacuous = "", False, False
        self.doubt = ""
        self._is_smallest, self._started = False, time.monotonic()

    @property
    def proof(self) -> Proof | None:
        """The proof, once some case has met the premises. A contradiction would prove anything."""
        if self.contradicts_its_proof and self.tally.claim.definitions:
            return None  # what the case refutes is the code that computes one of its words
        if self._proof and self.tally.simplest is not None:
            raise AssertionError(
                f"{self.tally.claim.id} is both refuted and {self._proof}: a fact, its encoding"
                f" or the exact arithmetic is wrong, on the case {self.tally.simplest!s:.500}"
            )
        if self._proof and self.tally.counts[Status.UNDEFINED]:
            self._proof = replace(self._proof, may_be_undefined=True)
        is_met = self.tally.cases or (
            self.tally.counts[Status.TOO_CLOSE] and not self.tally.claim.premises
        )
        return self._proof if is_met else None

    @property
    def contradicts_its_proof(self) -> bool:
        return bool(self._search.known) and self.tally.simplest is not None

    def simplify(self) -> None:
        if self._is_smallest:
            self.shrink()
            return
        if any(isinstance(value, Root) for value in (self.tally.simplest or {}).values()):
            self.search_for_simpler()  # a rational counterexample is easier to check by hand
        super().simplify()

    def _is_settled(self) -> bool:
        has_proof = self._budget.stops_at_proof and self.proof is not None
        return super()._is_settled() or has_proof or self.is_vacuous

    def _turns(self) -> Iterator[tuple[Proposer, float]]:
        """After a shipped proof, the optimiser runs only if too few cases were generated."""
        has_drawn = False
        for proposer, effort in super()._turns():
            yield proposer, effort
            has_drawn |= isinstance(proposer, Drawn)
            is_enough = min(self.tally.cases, 3 * self.tally.nontrivial) >= self._budget.cases
            if self._search.known and has_drawn and is_enough:
                return

    def _after_corners(self) -> None:
        claim = self.tally.claim
        is_wanted = self.tally.simplest is None or claim.expected is Verdict.PROVED
        if self._search.known:
            self._within_its_share(self._by_methods, 1)
        elif is_wanted and self.tally.variables:
            self._within_its_share(self._by_arithmetic, _SHARE_OF_TIME)
        if claim.steps and self._search.is_whole:
            self._after_a_glance()  # its steps have had theirs

    def _after_a_glance(self) -> None:
        """A proof that was not asked for waits longer, so that it delays few counterexamples."""
        claim, now = self.tally.claim, time.monotonic()
        is_asked_for = claim.expected is Verdict.PROVED or claim.steps or claim.using
        has_waited = now - self._started > (self._budget.deadline - self._started) * _WAIT
        is_due = is_asked_for or (self._budget.tries_methods and has_waited)
        if (later := self._later) and is_due and not self._is_over():
            self._later = None
            self._within_its_share(later, _SHARE_IF_ASKED if is_asked_for else _SHARE_IF_NOT)

    def _within_its_share(self, attempt: Callable[[float], None], share: float) -> None:
        try:
            attempt(
                self._budget.within((self._budget.deadline - time.monotonic()) * share).deadline
            )
        except NoMethod as error:
            self.remark = f"the prover has no method for this: {error}"
        except Unproved as error:
            self.remark, self.is_notable = str(error), error.is_notable
        if self._proof:
            self.remark = _WANTS_A_CASE
            # What is left to test is theory/, on exact cases; there is no counterexample to find.
            searched = min(self._budget.searched, CI.budget.searched)
            self._budget = replace(self._budget, searched=searched)

    def _by_arithmetic(self, deadline: float) -> None:
        """Asks Z3 at once, where its solution would be a counterexample."""
        claim, goal = self.tally.claim, self._search.goals[0]
        if is_a_fact(claim):
            return
        self._later = self._by_methods
        if (problem := Problem(goal, facts_for(claim))).has_atoms or claim.steps:
            return
        self._later = self._by_methods if claim.using else None
        prover = Prover(problem, deadline)
        answers = prover.search(problem.fails, is_quick=not problem.array)
        if problem.array or answers[-1].model or all(answer.is_impossible for answer in answers):
            self._settle(prover, answers)
        elif not claim.using:
            self._later = partial(self._by_certificates, prover, answers)

    def _by_methods(self, deadline: float) -> None:
        self._proof, self.is_notable = self._search.conclusion(deadline), True

    def _by_certificates(self, prover: Prover, answers: list[Answer], deadline: float) -> None:
        """Z3 has no quick answer, so a certificate comes before its slow ways."""
        prover.solvers.deadline = deadline
        self._confirm(prover, answers)
        if not self._proof:
            self._settle(prover, prover.search(prover.problem.fails))

    def _settle(self, prover: Prover, answers: list[Answer]) -> None:
        is_asked_for, solvers = self.tally.claim.expected is Verdict.PROVED, prover.solvers
        if answers[-1].model:
            self.remark = "the facts that the prover knows do not imply it"
            if self.tally.simplest is None and self.may_roam:
                self._find_smallest(prover, answers[-1])
                self._doubt_if_unconfirmed(prover.problem, answers[-1])
            self._later = self._by_methods if prover.problem.goal.matrix else self._later
            return
        self.remark = "the solvers reached their limit of work with no answer"
        if all(answer.is_impossible for answer in answers):
            if (
                is_asked_for
            ):  # there is no counterexample to search for, so the rest has all the time
                solvers.deadline = self._budget.deadline
            self.remark, self.is_notable = _UNCONFIRMED, True
            self._confirm(prover, answers)
        if solvers.stopped_by and not self._proof:
            self.remark, self.is_notable = f"the prover did not finish: {solvers.stopped_by}", True
            self.doubt = self.doubt or self.remark * is_asked_for

    def _confirm(self, prover: Prover, answers: list[Answer]) -> None:
        problem = prover.problem
        if (parts := prover.closed(answers)) is not None:
            tree = {"steps": [], "uses": list(range(len(problem.goal.given))), "parts": parts}
            self._proof = self._search.proof(tree, problem.goal, math.inf)
            self.is_notable, self._later = True, None
        if not self.tally.cases:
            self._find_a_case(prover)
        if self._proof and not self.tally.counts[Status.UNDEFINED]:
            answers = prover.search(problem.is_undefined, is_quick=not problem.array)
            if not all(answer.is_impossible for answer in answers):
                self._proof = replace(self._proof, may_be_undefined=True)
                self._gives(Status.UNDEFINED, problem, answers[-1])

    def _doubt_if_unconfirmed(self, problem: Problem, answer: Answer) -> None:
        """Over numbers a solution is a counterexample, unless our own arithmetic falls short."""
        is_matrix = problem.goal.matrix and problem.array == "spectrum"
        if (
            is_matrix
            and self.tally.simplest is None
            and not (answer.reply.roots or self._budget.max_size)
        ):
            self.doubt = (
                f"Z3 has a counterexample, but none was found with up to {LARGEST_MATRIX} rows"
            )
        is_irrational_spectrum = problem.array == "spectrum" and answer.reply.roots
        if self.tally.simplest is not None or (problem.array and not is_irrational_spectrum):
            return
        cases = self._cases_of(problem, answer)
        if problem.array:
            if not cases or (self.tally.domain.size(cases[-1]) or 0) > self.tally.max_size:
                return
            reason = "it is irrational, and a spectrum's levels must be rational"
        else:
            reason = self.tally.check(cases[-1], if_decidable=True).reason or (
                "exact arithmetic does not bear it out, as can happen within 10⁻¹⁵ of pi or e"
            )
        self.doubt = f"Z3 has a counterexample that could not be confirmed: {reason}"
        self.tally.suspect = self.tally.suspect or cases[-1]

    def _find_a_case(self, prover: Prover) -> None:
        problem = prover.problem
        that_meets = " that meets the premises" * bool(self.tally.claim.premises)
        for goal, fault in (
            (problem.premises.holds, "no case can meet the premises"),
            (problem.holds, f"the conclusion has no value on any case{that_meets}"),
        ):
            answers = prover.search(goal, is_quick=not problem.array)
            if all(answer.is_impossible for answer in answers) and prover.closed(answers):
                used = sorted({each.fact for answer in answers for each in answer.chosen})
                self.doubt = f"{fault}, given {', '.join(used) or 'arithmetic alone'}"
                self.remark, self.is_vacuous, self._proof = self.doubt, True, None
                return
        self._gives(Status.HOLDS, problem, answers[-1])

    def _find_smallest(self, prover: Prover, answer: Answer) -> None:
        """Bisects the dimension, by orders of magnitude while it is far off."""
        problem = prover.problem
        if self._gives(Status.FAILS, problem, answer) and problem.array is None:
            return
        most = LARGEST_MATRIX if problem.goal.matrix else MAX_LENGTH
        ruled_out, smallest = 0, min(self._budget.max_size or most, most) + 1
        for step in range(_MOST_BISECTIONS if problem.array == "spectrum" else 0):
            if self.tally.simplest is not None:
                smallest = min(smallest, self._dimension(problem, self.tally.simplest))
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

    def _dimension(self, problem: Problem, case: Case) -> int:
        return len(case[problem.goal.matrix or "spectrum"])

    def _within(self, problem: Problem, size: int) -> Condition:
        dimension = problem.vocabulary.size("d")
        return every(problem.fails, problem.unknowns.compare(dimension, "<=", Term.of(size)))

    def _gives(self, status: Status, problem: Problem, answer: Answer) -> bool:
        cases = self._cases_of(problem, answer)
        return any(self.tally.check(case, if_decidable=True).status is status for case in cases)

    def _cases_of(self, problem: Problem, answer: Answer) -> list[Case]:
        """Variables that the statement does not read get any value."""
        unread = next(corner_cases(self.tally), {})
        return [{**unread, **case} for case in models.cases_of(problem, answer)]
