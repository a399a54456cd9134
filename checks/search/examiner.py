"""Which of the optimiser's candidates get an exact check, and those checks."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from margincheck.checks.formula.tree import OverKind, has
from margincheck.checks.language.outcomes import Status
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.domain import Case
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.joint_space import stacked
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.search.rounding import Rounder
from margincheck.checks.search.scalars import PROMISING, TIE_BAND, WORK_A_CASE, Candidate
from margincheck.checks.search.size_schedule import A_BATCH, SizeSchedule
from margincheck.checks.search.tally import Tally

# Candidates that break nothing get this share of the work, after so many ordinary cases of it.
_SHARE, _HEAD_START = 0.1, 200
_EXACT_ENTRY = 200  # an exact entry takes as long as so many in floats
_PILOT_ENTRY = 10  # a pilot has about so many times the search's draws
_NEXT_SIZE = 1.5  # times the largest size that was checked exactly, before another must be
_COSTLIEST_CHECK = 2500  # ordinary cases that an exact check may cost, if floats saw nothing wrong
_SECONDS_A_CASE = 0.002  # at the worst, so that no check begins that would outlast a deadline
_SECONDS_A_STEP = 1e-4  # the same for a long recurrence, whose exact steps are far cheaper
_TOO_COARSE = 2  # of the roundings, which are passed over for a case that holds
_CHECKS_OF_A_FIND = 2  # if so many roundings hold after all, floats have misled the climb
_FALSE_ALARMS = 6  # finds that were not confirmed; the later ones count as breaking nothing
_LAST_SECONDS = 3
_TIES_UP_TO = 4  # a tie of larger matrices takes long to settle, and shows nothing new


class Examiner:
    def __init__(
        self, tally: Tally, rounder: Rounder, schedule: SizeSchedule, budget: Budget
    ) -> None:
        self._tally, self._rounder, self._schedule, self._budget = tally, rounder, schedule, budget
        self._space, self._solver, self._costs_alike = (
            rounder.space,
            rounder.solver,
            schedule.costs_alike,
        )
        self._entry_price = _PILOT_ENTRY if is_sampled(tally.claim) else _EXACT_ENTRY
        self._prices: dict[tuple[int, ...], float] = {}
        self._examined: set[object] = set()
        self._false_alarms = 0  # of `confirms_as_it_is`
        self._unconfirmed = 0  # the same, of `confirms`
        self._has_a_grid = any(has(each, OverKind) for each in tally.claim.premises)
        self._on_passes = 0.0  # the work on candidates that break nothing, in ordinary cases

    def check_some(self, ranked: Sequence[Candidate]) -> None:
        """Checks a few of the best candidates exactly, within a fixed share of all the work."""
        # A profile asks for so many cases, whatever they cost. A search against the clock has time
        # to gather them.
        keeps_to_share = self._budget.is_timed and not self._costs_alike
        keeps_to_share &= not self._is_short_of_cases
        if keeps_to_share and self._has_had_its_share:
            return
        for candidate, is_for_the_count in self._worth_checking(ranked):
            spent, work = self._solver.spent, self._tally.work
            if not (is_for_the_count and self._counts_as_it_is(candidate)):
                self.check_plainly(candidate)
            self._on_passes += self._solver.spent - spent + self._tally.work - work
            if keeps_to_share and self._has_had_its_share:
                return

    @property
    def _is_short_of_cases(self) -> bool:
        """Whether a search that finds nothing is on its way to too few decided cases for a pass."""
        tally = self._tally
        if tally.cases < 2 * tally.counts[Status.TOO_CLOSE]:
            return True
        has_few = tally.cases < QUICK.least_cases or tally.nontrivial < QUICK.least_nontrivial
        return has_few and self._budget.expires_within(_LAST_SECONDS)

    @property
    def _has_had_its_share(self) -> bool:
        return self._on_passes > _SHARE * self._solver.spent + _HEAD_START

    def _worth_checking(self, ranked: Sequence[Candidate]) -> Iterator[tuple[Candidate, bool]]:
        """Yields the first of a new size, one now and then, and more while cases are wanted.

        With each comes whether it is one of those last.
        """
        sketch, tally = ranked[0].sketch, self._tally
        size, is_cheap = sketch.size, True
        if self._costs_alike:
            is_first = all(size > reached for reached in list(tally.sizes.values())[:1])
            is_due = self._space.rng.random() * size < self._schedule.limit / 5
        else:
            price = self._price(ranked[0])
            step = 1 if size == self._schedule.limit else _NEXT_SIZE
            is_first = any(n > step * tally.sizes.get(x, 0) for x, n in sketch.sizes.items())
            is_due = self._space.rng.random() * price < A_BATCH / 8 and not self._has_had_its_share
            is_cheap = price < A_BATCH / 4 or size in self._schedule.sizes[:_TIES_UP_TO]
            if size > _TIES_UP_TO and any(array.ndim > 1 for array in sketch.arrays.values()):
                ranked = [each for each in ranked if -1 <= each.score < TIE_BAND or each.score > 0]
            if price > A_BATCH and (is_first or is_due or is_cheap):
                ranked = [each for each in ranked if each.sketch.has_few_values]
            if (
                not ranked
                or price > _COSTLIEST_CHECK
                or self._budget.expires_within(price * _SECONDS_A_CASE)
            ):
                return
        ties = [c for c in ranked if TIE_BAND < c.score <= PROMISING]
        candidate = self._space.pick(ties) if ties else ranked[0]
        if (is_first or is_due) and self.is_new(candidate):
            yield candidate, False
        if not is_cheap:
            return
        # Where Hypothesis seldom meets the premises, the cases have to come from here.
        for candidate in ranked[: 6 if self._costs_alike else A_BATCH // 2]:
            if self._wants_cases and tally.simplest is None and self.is_new(candidate):
                yield candidate, True

    @property
    def _wants_cases(self) -> bool:
        tally, wanted = self._tally.of_the_verdict, self._budget.cases
        if tally.nontrivial < wanted / 2:
            return True
        return tally.cases < wanted and not (self._costs_alike or self._budget.stops_at_proof)

    def _counts_as_it_is(self, candidate: Candidate) -> bool:
        """Checks one rounding, with no numbers fitted afresh. Says whether it was a new case."""
        tally = self._tally.of_the_verdict
        before, case = tally.cases, next(islice(self._rounder.as_it_is(candidate), 1, None))
        self._status(case, candidate)
        return tally.cases > before

    def check_if_affordable(self, candidate: Candidate) -> None:
        price = self._price(candidate)
        if price <= _COSTLIEST_CHECK and not self._budget.expires_within(price * _SECONDS_A_CASE):
            self.check_plainly(candidate)

    def _price(self, candidate: Candidate) -> float:
        """What an exact check of the candidate costs, counted in ordinary cases."""
        formula, shape = self._solver.formula, tuple(candidate.sketch.sizes.values())
        if shape not in self._prices:
            before = formula.work
            self._solver.refine(stacked([candidate.sketch]), candidate, 0, 0)
            entries = formula.work - before + sum(map(np.size, candidate.sketch.arrays.values()))
            self._prices[shape] = entries * self._entry_price / WORK_A_CASE
        return self._prices[shape]

    def is_new(self, candidate: Candidate) -> bool:
        sketch = candidate.sketch
        numbers = () if self._space.is_sole_array else (*candidate.reals, *candidate.integers)
        new = (sketch.key, numbers) not in self._examined
        self._examined.add((sketch.key, numbers))
        return new

    def confirms(self, candidate: Candidate) -> bool:
        for exact in self._some_of(self._rounder.exact_forms(candidate.sketch)):
            refitted = self._rounder.refitted(exact, candidate)
            cases = self._rounder.cases(exact, refitted)
            for case in self._some_of(cases) if refitted.score > TIE_BAND else ():
                if self._budget.expired:
                    return False
                if (
                    self._status(case, refitted, is_suspect=refitted.score > PROMISING)
                    is Status.FAILS
                ):
                    return True
        self._unconfirmed += 1
        return False

    def _some_of(self, roundings: Iterator[Case]) -> Iterator[Case]:
        """All of them, or one at random if a premise "for all t" has often misled the optimiser.

        Floats try such a premise on a grid, and the optimiser finds cases that break it between
        the points. Each exact check of it is a search of its own.
        """
        if self._has_a_grid and self._unconfirmed >= _FALSE_ALARMS:
            listed = list(roundings)
            return iter([self._space.pick(listed)] if listed else [])
        return roundings

    def confirms_as_it_is(self, candidate: Candidate) -> bool:
        """Checks the coarsest roundings that still fail in floats. `confirms` takes longer."""
        if self._false_alarms >= _FALSE_ALARMS and self._has_had_its_share:
            return False
        checks, spent, work = 0, self._solver.spent, self._tally.work
        for case in self._rounder.as_it_is(candidate):
            if self._budget.expired or checks == _CHECKS_OF_A_FIND:
                break
            if self._rounder.candidate_for(case).score > PROMISING:
                checks += 1
                if self._status(case, candidate, is_suspect=True) is Status.FAILS:
                    return True
        self._false_alarms += 1
        self._on_passes += self._solver.spent - spent + self._tally.work - work
        return False

    def check_once(self, candidate: Candidate) -> None:
        """Checks one rounding of a long case that holds in floats, if there is time for it."""
        if not self._budget.expires_within(self._price(candidate) * _SECONDS_A_STEP):
            case = next(islice(self._rounder.as_it_is(candidate), _TOO_COARSE, None))
            self._tally.check(case, if_decidable=True)

    def is_costly(self, candidate: Candidate) -> bool:
        """Whether its exact check would take about a second or more."""
        return self._price(candidate) > _COSTLIEST_CHECK

    def check_plainly(self, candidate: Candidate) -> None:
        """Checks an exact case near a candidate that passes in floats, and its exact tie."""
        exact = self._rounder.recognised(candidate.sketch)
        if exact is None:
            exact = self._rounder.decimal(candidate.sketch, self._space.pick([1, 2, 3]))
        if self._costs_alike or candidate.score > TIE_BAND:
            candidate = self._rounder.refitted(exact, candidate)
        cases = list(self._rounder.cases(exact, candidate))
        for case in cases[::-1] if self._costs_alike else cases[1::2]:
            if self._status(case, candidate) in (Status.HOLDS, Status.FAILS):
                break
        for case in cases[-2:] if candidate.score > TIE_BAND else ():
            self._status(case, candidate)

    def _status(self, case: Case, near: Candidate, *, is_suspect: bool = False) -> Status:
        if self._tally.recall(case) is None and not self._costs_alike:
            self._solver.spent += self._price(near)
        # Only a case that floats call a violation may leave the verdict open by being undecided.
        return self._tally.check(case, if_decidable=not is_suspect).status
