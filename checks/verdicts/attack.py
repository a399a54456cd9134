"""One claim from both sides: the search, and the prover in its turns or beside it."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from margincheck.checks.forking import CAN_FORK, Beside
from margincheck.checks.kernel.encoding.conditions import Condition, every
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kernel.goal import LARGEST_MATRIX
from margincheck.checks.kernel.library import facts_for, is_a_fact
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model.claim import Claim, variant
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Proof, Verdict
from margincheck.checks.proving import models
from margincheck.checks.proving.prover import Answer, Prover
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import CI, GLANCE
from margincheck.checks.search.proposers import Proposer
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.search.proposers.drawn import Drawn
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts.proofs import LATE, ProofSearch, Unproved, blame_for
from margincheck.checks.verdicts.short_hunt import short_budget
from margincheck.theory.arithmetic.roots import Root
from margincheck.theory.arithmetic.runs import MAX_LENGTH

_SHARE_OF_TIME = 1 / 2  # of what is left, for a turn of the prover that interrupts the search
_WAIT = 0.4  # of the whole time, before the methods start unasked
_LATE_ANSWER = (
    0.5  # seconds past its deadline, in which a prover beside the search may still answer
)
_UNCONFIRMED = "Z3 rules out a counterexample, but neither cvc5 nor a certificate confirms it"
_WANTS_A_CASE = (
    "the prover rules out a counterexample, but that is no proof until a case is found that meets"
    " the premises"
)
_AGAINST_ITS_PROOF = "it has a proof, so suspect the code that computes one of its quantities"
_MOST_BISECTIONS = 40  # of a counterexample's dimension: enough for 10⁹
# The very smallest long spectrum needs finely tuned levels, and one a little longer reads better.
_NEAR_ENOUGH, _LONG = 0.8, 1000


@dataclass(frozen=True)
class _Findings:
    """What the prover's turn in another process came to. `cases` are those that it checked."""

    proof: Proof | None
    remark: str
    is_notable: bool = True
    is_vacuous: bool = False
    doubt: str = ""
    suspect: Case | None = None
    cases: Sequence[Case] = ()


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
        self.doubt, self.has_unconfirmed_solution = "", False
        self._is_smallest, self._started = False, time.monotonic()
        self._beside: Beside[_Findings] | None = None
        self._seed_of_the_run, self._has_drawn = seed, False
        self._short_hunt: Investigation | None = None

    @property
    def proof(self) -> Proof | None:
        """The proof, once some case has met the premises. A contradiction would prove anything."""
        if self.blame:
            return None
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
    def blame(self) -> str:
        """If a case fails although there is a proof: what may be wrong, other than the prover."""
        if self.tally.simplest is None:
            return ""
        if self._search.known and self.tally.claim.definitions:
            return _AGAINST_ITS_PROOF
        return blame_for(self._proof) if self._proof else ""

    @property
    def searched(self) -> int:
        return super().searched + (self._short_hunt.searched if self._short_hunt else 0)

    def refute(self) -> bool:
        """Searches and proves. A proof may end the search, but never excuses a short one."""
        try:
            super().refute()
            self._give_the_prover_the_rest()
        finally:
            if self._beside:
                self._beside.stop()
        has_hunted = self._spent >= GLANCE.budget.searched if self.hunter else self._has_drawn
        if self._proof and self.tally.simplest is None and not has_hunted:
            self._hunt_briefly()
        return self.tally.simplest is not None

    def _hunt_briefly(self) -> None:
        claim = self.tally.claim
        budget = short_budget(claim, self._budget)
        self._short_hunt = hunt = Investigation(claim, budget, self._seed_of_the_run)
        hunt.refute()
        self._take_in(_cases_in(hunt.tally))

    def _take_in(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self.tally.check(case, if_decidable=True)

    def simplify(self) -> None:
        if self._is_smallest:
            self.shrink()
            return
        if any(isinstance(value, Root) for value in (self.tally.simplest or {}).values()):
            self.search_for_simpler()  # a rational counterexample is easier to check by hand
        super().simplify()

    def _is_settled(self) -> bool:
        if self._beside and self._beside.is_done():
            self._hear_the_prover()
        has_proof = self._budget.stops_at_proof and self.proof is not None
        return super()._is_settled() or has_proof or self.is_vacuous

    def _turns(self) -> Iterator[tuple[Proposer, float]]:
        """After a known proof, the optimiser's long rounds run only if too few cases were drawn."""
        for proposer, effort in super()._turns():
            self._has_drawn |= isinstance(proposer, Drawn)
            yield proposer, effort
            is_enough = min(self.tally.cases, 3 * self.tally.nontrivial) >= self._budget.cases
            if self._search.known and self._has_drawn and is_enough:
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

    @property
    def _is_asked_for(self) -> bool:
        claim = self.tally.claim
        return bool(claim.expected is Verdict.PROVED or claim.steps or claim.using)

    def _after_a_glance(self) -> None:
        """Starts the prover's methods if they are due. They never take a search's whole time.

        Where someone waits for a proof they start at once. Otherwise the search has a head start.
        """
        budget = self._budget
        if not (self._later and (self._is_asked_for or budget.tries_methods)) or self._is_over():
            return
        has_waited = time.monotonic() - self._started > (budget.deadline - self._started) * _WAIT
        if budget.stops_at_proof:
            is_due = self._is_asked_for or has_waited
        else:
            is_due = has_waited or self._spent >= CI.budget.searched
        if not is_due:
            return
        later, self._later = self._later, None
        if math.isinf(budget.searched) and CAN_FORK:
            self._beside = Beside(partial(self._findings_of, later))
        else:
            self._within_its_share(later, _SHARE_OF_TIME)

    def _give_the_prover_the_rest(self) -> None:
        """The search has ended, so the prover may have all the time that is left."""
        if self._is_settled():
            return
        if self._beside and self._beside.is_done(self._budget.deadline + _LATE_ANSWER):
            self._hear_the_prover()
        elif self._beside:
            self.remark, self.is_notable = LATE, self._is_asked_for
        elif self._later and (self._is_asked_for or self._budget.tries_methods):
            later, self._later = self._later, None
            self._within_its_share(later, 1)

    def _findings_of(self, attempt: Callable[[float], None]) -> _Findings:
        """Takes the prover's turn, in a process that has a copy of this search."""
        self.tally.on_check, before = lambda: None, len(self.tally.holding)
        self._within_its_share(attempt, 1)
        return _Findings(
            self._proof,
            self.remark,
            self.is_notable,
            self.is_vacuous,
            self.doubt,
            self.tally.suspect,
            _cases_in(self.tally, before),
        )

    def _hear_the_prover(self) -> None:
        assert self._beside is not None
        found = self._beside.answer()
        self._beside.stop()
        self._beside, self._proof = None, found.proof
        self.remark, self.is_notable = found.remark, found.is_notable
        self.is_vacuous, self.doubt = found.is_vacuous, found.doubt
        self.tally.suspect = self.tally.suspect or found.suspect
        self._take_in(found.cases)
        self._shorten_after_a_proof()

    def _within_its_share(self, attempt: Callable[[float], None], share: float) -> None:
        try:
            attempt(
                self._budget.within((self._budget.deadline - time.monotonic()) * share).deadline
            )
        except NoMethod as error:
            self.remark = f"the prover has no method for this: {error}"
        except Unproved as error:
            self.remark, self.is_notable = str(error), error.is_notable
        self._shorten_after_a_proof()

    def _shorten_after_a_proof(self) -> None:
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
            self.has_unconfirmed_solution = True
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


def _cases_in(tally: Tally, skipped: int = 0) -> list[Case]:
    """The cases that fail, those that hold but for the first few, and one that has no value."""
    undefined = [tally.examples[Status.UNDEFINED][0]] if tally.counts[Status.UNDEFINED] else []
    return [*tally.failures, *tally.holding[skipped:], *undefined]
