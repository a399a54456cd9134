"""Z3 as a source of cases: one that fails, one that meets the premises, and one with no value.

Each solution goes to the tally, which decides it exactly. Nothing here makes a proof.
"""

import math
from collections.abc import Iterator, Sequence

from margincheck.checks.kernel.encoding.conditions import Condition, every
from margincheck.checks.kernel.encoding.terms import NoMethod, Term
from margincheck.checks.kernel.goal import LARGEST_MATRIX
from margincheck.checks.language.outcomes import Status
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Piece, SolverAnswer
from margincheck.checks.proving import models
from margincheck.checks.proving.prover import Answer, Prover
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.proposers.corners import corner_cases
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.theory.arithmetic.runs import MAX_LENGTH

_MOST_BISECTIONS = 40  # of a counterexample's dimension: enough for 10⁹
# The very smallest long spectrum needs finely tuned levels, and one a little longer reads better.
_NEAR_ENOUGH, _LONG = 0.8, 1000


def failing(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Asks for a counterexample, where a solution would be one. On numbers it is soon done."""
    try:
        if inquiry.problem.has_atoms:
            yield SolverAnswer.NOT_ASKED
        else:
            yield from _Solver(inquiry, budget).failing(is_quick=not inquiry.problem.array)
    except NoMethod as error:
        yield SolverAnswer.NOT_ASKED
        yield evidence.NoProof(f"the prover has no method for this: {error}")


def failing_slowly(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Asks again, in all of Z3's ways."""
    return _Solver(inquiry, budget).failing(is_quick=False)


def meeting_the_premises(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Finds a case on which the claim holds, if the search has none, or shows that none exists."""
    tally, problem, solver = inquiry.search.tally, inquiry.problem, _Solver(inquiry, budget)
    if tally.cases:
        return
    no_value = "the conclusion has no value on any case"
    if inquiry.claim.premises:
        no_value += " that meets the premises"
    questions = (problem.premises.holds, "no case can meet the premises"), (problem.holds, no_value)
    for condition, fault in questions:
        answers = solver.z3.search(condition, is_quick=not problem.array)
        if _are_impossible(answers) and solver.z3.closed(answers):
            used = sorted({each.fact for answer in answers for each in answer.chosen})
            reason = f"{fault}, given {', '.join(used) or 'arithmetic alone'}"
            if undefined := tally.examples.get(Status.UNDEFINED):
                reason += f": {undefined[1].reason}"
            yield evidence.Vacuous(reason)
            return
    solver.gives(Status.HOLDS, answers[-1])


def without_a_value(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Finds a case on which the statement has no value, if the search has none."""
    problem, solver = inquiry.problem, _Solver(inquiry, budget)
    if not inquiry.search.tally.counts[Status.UNDEFINED]:
        answers = solver.z3.search(problem.is_undefined, is_quick=not problem.array)
        if not _are_impossible(answers):
            yield evidence.MayBeUndefined()
            solver.gives(Status.UNDEFINED, answers[-1])


def _are_impossible(answers: Sequence[Answer]) -> bool:
    return all(answer.is_impossible for answer in answers)


class _Solver:
    def __init__(self, inquiry: Inquiry[Claim], budget: Budget) -> None:
        self._problem, self._search = inquiry.problem, inquiry.search
        self._tally, self._max_size = inquiry.search.tally, budget.max_size
        self.z3 = Prover(inquiry.problem, budget.deadline)

    def failing(self, *, is_quick: bool) -> Iterator[Piece]:
        answers = self.z3.search(self._problem.fails, is_quick=is_quick)
        if answers[-1].model:
            yield SolverAnswer.SOLUTION
            yield evidence.NoProof("the facts that the prover knows do not imply it")
            if self._tally.simplest is None and self._search.may_roam:
                yield from self._counterexample(answers[-1])
        elif _are_impossible(answers):
            yield SolverAnswer.NO_SOLUTION
        elif is_quick:
            yield SolverAnswer.NOT_YET
        elif stopped_by := self.z3.solvers.stopped_by:
            yield SolverAnswer.GAVE_UP
            reason = f"the prover did not finish: {stopped_by}"
            yield evidence.NoProof(reason, is_notable=True, is_cut_short=True)
        else:
            yield SolverAnswer.GAVE_UP
            yield evidence.NoProof("the solvers reached their limit of work with no answer")

    def gives(self, status: Status, answer: Answer) -> bool:
        """Checks the cases of a solution until one has this status, and says whether one did."""
        cases = self._cases_of(answer)
        return any(self._tally.check(case, if_decidable=True).status is status for case in cases)

    def _cases_of(self, answer: Answer) -> list[Case]:
        """Variables that the statement does not read get any value."""
        unread = next(corner_cases(self._tally), {})
        return [{**unread, **case} for case in models.cases_of(self._problem, answer)]

    def _counterexample(self, answer: Answer) -> Iterator[Piece]:
        self.gives(Status.FAILS, answer)
        if self._problem.array == "spectrum":
            self._find_shortest(answer)
        if self._tally.simplest is None:
            yield from self._unconfirmed(answer)

    def _find_shortest(self, answer: Answer) -> None:
        """Bisects the length of a failing spectrum, by orders of magnitude while it is far off."""
        matrix = self._problem.goal.matrix
        most = LARGEST_MATRIX if matrix else MAX_LENGTH
        ruled_out, shortest = 0, min(self._max_size or most, most) + 1
        chosen = answer.chosen
        for step in range(_MOST_BISECTIONS):
            is_first = step == 0
            if self._tally.simplest is not None:
                shortest = min(shortest, len(self._tally.simplest[matrix or "spectrum"]))
            elif not is_first:
                return
            if ruled_out + 1 >= shortest or ruled_out > _NEAR_ENOUGH * shortest > _LONG:
                self._search.has_least_size = True
                return
            if is_first:
                size = shortest - 1
            elif shortest > 4 * ruled_out:
                size = min(math.isqrt((ruled_out + 1) * shortest), shortest - 1)
            else:
                size = (ruled_out + shortest) // 2
            shorter = self.z3.example(self._fails_within(size), chosen, None if is_first else 2)
            if not self.gives(Status.FAILS, shorter):
                if not (shorter.is_impossible or is_first):
                    return
                ruled_out = size
            chosen = shorter.chosen

    def _fails_within(self, size: int) -> Condition:
        problem = self._problem
        dimension = problem.vocabulary.size("d")
        return every(problem.fails, problem.unknowns.compare(dimension, "<=", Term.of(size)))

    def _unconfirmed(self, answer: Answer) -> Iterator[Piece]:
        """A solution on numbers or a spectrum is a counterexample, even if no case bears it out."""
        problem, tally, is_irrational = self._problem, self._tally, bool(answer.reply.roots)
        if problem.array is None:
            case = self._cases_of(answer)[-1]
            reason = tally.check(case, if_decidable=True).reason or (
                "exact arithmetic does not bear it out, as can happen within 10⁻¹⁵ of pi or e"
            )
        elif problem.array == "spectrum" and is_irrational:
            cases = self._cases_of(answer)
            if not cases or (tally.domain.size(cases[-1]) or 0) > tally.max_size:
                return
            case, reason = cases[-1], "it is irrational, and a spectrum's levels must be rational"
        else:
            if problem.array == "spectrum" and problem.goal.matrix and not self._max_size:
                reason = f"none was found with up to {LARGEST_MATRIX} rows"
                yield evidence.Doubt(f"Z3 has a counterexample, but {reason}", may_be_false=True)
            return
        tally.suspect = tally.suspect or case
        yield evidence.Doubt(f"Z3 has a counterexample that could not be confirmed: {reason}")
