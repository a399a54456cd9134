"""The schedule of an ordinary claim: the prover works in the pauses of the search, or beside it."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeAlias

from margincheck.checks.forking import CAN_FORK, Beside
from margincheck.checks.kernel.library import is_a_fact
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Piece, Progress, SolverAnswer
from margincheck.checks.model.result import Verdict
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.profiles import CI
from margincheck.checks.verdicts.engines import cases, prover, solutions
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.checks.verdicts.proofs import LATE

_SHARE_OF_TIME = 1 / 2  # of what is left, for a turn of the prover that interrupts the search
_HEAD_START = 0.4  # of the whole time, after which the prover's methods start unasked
_LATE_ANSWER = 0.5  # seconds past the deadline in which a prover beside the search may still answer

_Turn: TypeAlias = Callable[[Budget], None]


@dataclass(frozen=True)
class _Report:
    """What a turn in another process found, and what it added to its copy of the tally."""

    pieces: Sequence[Piece]
    cases: Sequence[Case]
    suspect: Case | None
    has_least_size: bool


def search_and_prove(inquiry: Inquiry[Claim]) -> None:
    _Turns(inquiry).run()


class _Turns:
    """The prover has a short turn after the corner cases, and may have a long one later.

    In `try` and `prove` it takes both at once, in a process of its own. With one core, the system
    then gives each of the two half of the time.
    """

    def __init__(self, inquiry: Inquiry[Claim]) -> None:
        self._inquiry, self._search, self._found = inquiry, inquiry.search, inquiry.found
        self._budget, self._started = inquiry.search.budget, time.monotonic()
        self._long_turn: _Turn | None = None
        self._beside: Beside[_Report] | None = None
        self._has_heard = False
        self._search.is_called_off = self._is_settled_now

    def run(self) -> None:
        try:
            for piece in cases.search(self._inquiry, self._budget):
                if isinstance(piece, Progress):
                    self._in_a_pause(piece)
                else:
                    self._found.add(piece)
        finally:
            self._stop_beside()

    def _in_a_pause(self, progress: Progress) -> None:
        self._hear()
        if progress is Progress.CORNERS and self._goes_beside_at_once:
            self._beside = Beside(self._both_turns)
        elif progress is Progress.CORNERS:
            self._short_turn()
            # The search has had its glance at each step.
            has_steps = self._inquiry.claim.steps and self._inquiry.prover.is_whole
            if has_steps or self._budget.proves_first:
                self._start_long_turn_if_due()
        elif progress is Progress.GLANCE:
            self._start_long_turn_if_due()
        elif progress is Progress.END:
            self._give_the_prover_the_rest()
            self._stop_beside()

    @property
    def _goes_beside_at_once(self) -> bool:
        if self._inquiry.known or self._inquiry.is_settled or self._search.hunter is None:
            return False
        return self._may_fork and self._budget.tries_methods

    @property
    def _may_fork(self) -> bool:
        """A search with a budget of cases is determined by its seed, and so has no race."""
        return self._budget.is_timed and CAN_FORK

    def _is_settled_now(self) -> bool:
        self._hear()
        return self._inquiry.is_settled and self._search.tally.simplest is None

    def _both_turns(self) -> Iterator[_Report]:
        yield from self._report_on(lambda budget: self._short_turn())
        if self._long_turn and not self._inquiry.is_settled:
            yield from self._report_on(self._long_turn)

    def _short_turn(self) -> None:
        inquiry, claim, tally = self._inquiry, self._inquiry.claim, self._search.tally
        # A claim that asks for a proof meets the prover even if it fails, which tests the prover.
        is_wanted = tally.simplest is None or claim.expected is Verdict.PROVED
        if inquiry.known:
            self._by_methods(self._budget)
        elif is_wanted and tally.variables and not is_a_fact(claim):
            if claim.steps:
                self._long_turn = self._by_methods
            else:
                self._long_turn = self._ask_the_solver(self._budget.share(_SHARE_OF_TIME))
        if self._found.has(evidence.Proved):
            # What is left to test is theory/, on exact cases; there is no counterexample to find.
            searched = min(self._budget.searched, CI.budget.searched)
            self._search.budget = replace(self._budget, searched=searched)

    def _ask_the_solver(self, budget: Budget) -> _Turn | None:
        """Asks Z3 for a counterexample, and returns the long turn that its answer calls for."""
        self._inquiry.consult(solutions.failing, budget)
        answer = self._found.latest(SolverAnswer)
        if answer is SolverAnswer.NO_SOLUTION:
            self._after_no_solution(budget)
        if self._found.has(evidence.Proved):
            return None
        if answer is SolverAnswer.NOT_ASKED or self._inquiry.claim.using:
            return self._by_methods
        if answer is SolverAnswer.SOLUTION and self._inquiry.problem.goal.matrix:
            return self._by_methods  # they also read the matrix as it is, and not as a prelude's
        return self._by_slow_arithmetic if answer is SolverAnswer.NOT_YET else None

    def _by_methods(self, budget: Budget) -> None:
        self._inquiry.consult(prover.by_methods, budget)

    def _by_arithmetic(self, budget: Budget) -> None:
        self._inquiry.consult(prover.by_arithmetic, budget)
        self._inquiry.consult(solutions.meeting_the_premises, budget)
        if self._found.has(evidence.Proved) and not self._found.has(evidence.Vacuous):
            self._inquiry.consult(solutions.without_a_value, budget)

    def _by_slow_arithmetic(self, budget: Budget) -> None:
        """Z3 has no quick answer, so the prover looks for a certificate before Z3's slow ways."""
        self._by_arithmetic(budget)
        if self._found.has(evidence.Proved) or self._found.has(evidence.Vacuous):
            return
        self._inquiry.consult(solutions.failing_slowly, budget)
        if self._found.latest(SolverAnswer) is SolverAnswer.NO_SOLUTION:
            self._after_no_solution(budget)

    def _after_no_solution(self, budget: Budget) -> None:
        """There is no counterexample to find, so a proof that was asked for has all the time."""
        is_asked_for = self._inquiry.claim.expected is Verdict.PROVED
        self._by_arithmetic(self._budget if is_asked_for else budget)

    @property
    def _wants_long_turn(self) -> bool:
        return self._inquiry.asks_for_a_proof or self._budget.tries_methods

    def _start_long_turn_if_due(self) -> None:
        """The turn never takes all of the search's time."""
        if self._long_turn is None or not self._wants_long_turn or not self._is_due():
            return
        turn, self._long_turn = self._long_turn, None
        if self._may_fork:
            self._beside = Beside(partial(self._report_on, turn))
        else:
            turn(self._budget.share(_SHARE_OF_TIME))

    def _is_due(self) -> bool:
        """The search has a head start, unless someone is waiting for a proof."""
        budget = self._budget
        if self._inquiry.is_settled or budget.expired:
            return False
        if budget.proves_first:
            return True
        if time.monotonic() - self._started > (budget.deadline - self._started) * _HEAD_START:
            return True
        if budget.stops_at_proof:
            return self._inquiry.asks_for_a_proof
        return self._search.spent >= CI.budget.searched

    def _give_the_prover_the_rest(self) -> None:
        """The search has ended, so the prover may have all the time that is left."""
        if self._inquiry.is_settled:
            self._await_the_least_length()
            return
        self._hear(self._budget.deadline + _LATE_ANSWER)
        if self._inquiry.is_settled:
            return
        if self._beside:
            self._found.add(evidence.NoProof(LATE, is_notable=self._inquiry.asks_for_a_proof))
        elif self._long_turn and self._wants_long_turn:
            self._long_turn(self._budget)

    def _await_the_least_length(self) -> None:
        """Z3 finds the shortest spectrum that fails, where the search finds only some long one."""
        case, domain = self._search.tally.simplest, self._inquiry.claim.over
        is_long = (
            domain.over == "spectra"
            and (domain.size(case or {}) or 0) > self._budget.max_eigenvalues
        )
        if self._beside and is_long and not self._has_heard:
            for report in islice(self._beside.answers(self._budget.deadline), 1):
                self._take_in(report)

    def _report_on(self, turn: _Turn) -> Iterator[_Report]:
        """Takes the turn, in a process that has a copy of the inquiry."""
        search, tally = self._search, self._search.tally
        tally.on_check = lambda: None  # only the search's own process keeps drafts
        known_pieces, known_cases = len(self._found.pieces), len(tally.holding)
        turn(self._budget)
        pieces, passed_on = self._found.pieces[known_pieces:], tally.cases_to_pass_on(known_cases)
        yield _Report(pieces, passed_on, tally.suspect, search.has_least_size)

    def _hear(self, deadline: float = 0.0) -> None:
        """Takes in what the prover beside the search has found, and waits until the deadline."""
        if self._beside is None:
            return
        for report in self._beside.answers(deadline):
            self._take_in(report)
        if self._beside.is_done:
            self._stop_beside()

    def _take_in(self, report: _Report) -> None:
        tally, self._has_heard = self._search.tally, True
        for piece in report.pieces:
            self._found.add(piece)
        if tally.suspect is None:
            tally.suspect = report.suspect
        tally.take_in(report.cases)
        self._search.has_least_size |= report.has_least_size

    def _stop_beside(self) -> None:
        if self._beside:
            self._beside.stop()
            self._beside = None
