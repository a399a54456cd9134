"""The whole search of one claim: corners, breadth, depth, large cases, and then shrinking."""

import math
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from margincheck.checks.formula import summing
from margincheck.checks.formula.recurrences import MAX_STEPS
from margincheck.checks.language.sizes import is_sampled, sampled_chances, summable_sizes
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import NONTRIVIAL_SIZE, Case
from margincheck.checks.model.evidence import Progress, Standing
from margincheck.checks.model.result import Witness
from margincheck.checks.preludes import spectra
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.constructions import constructed
from margincheck.checks.search.float_claim import FloatClaim
from margincheck.checks.search.hunter import Hunter, can_hunt, with_efforts
from margincheck.checks.search.profiles import GLANCE, QUICK
from margincheck.checks.search.proposers import Proposer, constructed_cases
from margincheck.checks.search.proposers.corners import Corners
from margincheck.checks.search.proposers.drawn import Drawn
from margincheck.checks.search.proposers.large_laws import LargeLaws
from margincheck.checks.search.proposers.large_points import MAX_SIZE, FamilySearch, family_searches
from margincheck.checks.search.proposers.large_samples import LargeSamples
from margincheck.checks.search.proposers.large_spectra import LongSpectra
from margincheck.checks.search.proposers.long_sequences import LongSequences
from margincheck.checks.search.proposers.many_functions import ManyFunctions
from margincheck.checks.search.proposers.scouting import Scouting
from margincheck.checks.search.proposers.small_cases import SmallCases
from margincheck.checks.search.proposers.two_atoms import TwoAtoms
from margincheck.checks.search.sampling import PilotTally
from margincheck.checks.search.simplifying import Simplifier
from margincheck.checks.search.tally import Tally
from margincheck.theory.arithmetic.roots import Root

# The optimiser's rounds double from the first. After each come long spectra, or families of points.
_FIRST_ROUND, _LARGE_SHARE = 600, 1 / 20
_DRAWS, _DRAWS_OF_CHEAP_CASES = 1 / 8, 1 / 3  # Hypothesis's share of the time, beside an optimiser
_FOR_SIMPLER = 2400  # cases to search for a rational counterexample, as in the first three rounds
_FIRST_TURN = 500  # ordinary cases for the corners, and as many for small whole numbers
_LISTS_SHARE = 1 / 40  # of each round, for the rest of each of those
_BEFORE_DRAWS, _BEFORE_DRAWS_IF_SMOOTH = 2400, 25_000  # ordinary cases of the optimiser
_BEFORE_DRAWS_A_SECOND = 2500  # at most, for each second that is left
_SEQUENCES_SHARE = 1 / 6  # of the optimiser's work so far; laws on two atoms get all of it again
_FUNCTIONS_SHARE = 4  # the same, for an iteration on many functions
_FOR_SCOUTING = 1000  # a budget of fewer cases than this has no time for a climb at each size
_ROUNDS_FOR_CASES = 6  # each of half the budget, for as long as too few cases met the premises
_NEAR_LIMIT = 0.9  # a case is at the limit from this share of the largest size that was checked
_SECONDS_BETWEEN_REPORTS = 0.2
_SLACK_DIGITS = 9  # if two slacks agree to this many digits, the smaller case counts as closer


def seed_for(seed: int, name: str) -> int:
    """Each claim has its own stream, so that its cases do not depend on which others run."""
    return (seed << 32) + zlib.crc32(name.encode())


class Investigation:
    """`tell` is given its standing a few times a second."""

    def __init__(
        self,
        claim: Claim,
        budget: Budget,
        seed: int,
        tell: Callable[[Standing], object] | None = None,
    ) -> None:
        self._tell, self._due = tell, 0.0
        self._simplifier = Simplifier(budget)
        self.tally = PilotTally(claim) if is_sampled(claim) else Tally(claim)
        self.budget = budget
        self._seed_of_the_run, self._seed = seed, seed_for(seed, claim.id)
        self.hunter = Hunter(self.tally, budget, self._seed) if can_hunt(self.tally) else None
        self._hunters = [self.hunter] if self.hunter else []
        if self.hunter and self.hunter.schedule.is_complete:
            self.tally.largest_allowed = self.hunter.schedule.limit
        self.may_roam = claim.over.admits_all or self.hunter is not None
        self._rng = np.random.default_rng(self._seed)
        self.has_drawn = False  # whether the domain's own strategy has had its turn
        self.has_least_size = False  # whether a solver has ruled out smaller counterexamples
        self._has_constructed, self._searched_apart = False, 0
        self.has_glanced = False  # whether the optimiser has had a first round before the draws
        self._corners = Corners(self.tally)
        # A caller may set this, to end Hypothesis's turn once other work has decided the claim.
        self.is_called_off: Callable[[], bool] = lambda: False
        self._families: list[FamilySearch] = []
        self._sequences: LongSequences | None = None
        self._functions: ManyFunctions | None = None
        self._two_atoms = TwoAtoms(self.tally, budget, self._seed)
        self._long: LongSpectra | None = None

    @property
    def searched(self) -> int:
        return self._searched_apart + sum(hunter.solver.searched for hunter in self._hunters)

    @property
    def spent(self) -> float:
        """The optimiser's work so far, counted in ordinary cases."""
        return sum(hunter.solver.spent for hunter in self._hunters)

    @property
    def standing(self) -> Standing:
        """How far the search has got, in floats or exactly."""
        solvers = [each.solver for each in (*self._hunters, *self._two_atoms.hunters)]
        sizes = [
            *self.sizes.values(),
            *(each.largest for each in solvers if self.tally.domain.axes),
        ]
        slack = min([1.0, *(each.least_slack for each in solvers), self.tally.least_slack])
        has_failed = self.tally.simplest is not None
        return Standing(max(sizes, default=0), (1 - slack) / (1 + slack), has_failed)

    @property
    def has_hunted(self) -> bool:
        """Whether it has done all that a short hunt would."""
        if self.hunter is None:
            return self.has_drawn
        return self._corners.is_done and (self.has_glanced or self.spent >= GLANCE.budget.searched)

    def replay(self, cases: Iterable[Case]) -> bool:
        for case in cases:
            self.tally.check(case)
        return self.tally.simplest is not None

    def refute(self) -> bool:
        """Search until one counterexample is confirmed or the budget is spent."""
        for _ in self.stages():
            pass
        self.tally.raise_unless_refuted()
        return self.tally.simplest is not None

    def until_a_case(self) -> None:
        """Searches only until some case meets the premises."""
        for _ in self.stages():
            if self.tally.cases:
                break
        self.tally.raise_unless_refuted()

    def stages(self) -> Iterator[Progress]:
        """Searches, and pauses at each stage. The caller may do other work there, or leave off."""
        self.tally.max_size = self.budget.max_size or math.inf
        if self.may_roam:
            yield from self._take_turn(self._corners, self._first_turn)
        yield Progress.CORNERS
        if self._is_over():
            return
        for turn in self._turns():
            if isinstance(turn, Progress):
                yield turn
                continue
            self.has_drawn |= isinstance(turn[0], Drawn)
            yield from self._take_turn(*turn)
            if self._is_over():
                return
            yield Progress.TURN

    def hunt_apart(self, budget: Budget) -> None:
        """Runs a fresh search with this budget, and takes in its cases."""
        other = Investigation(self.tally.claim, budget, self._seed_of_the_run)
        other.refute()
        self._searched_apart += other.searched
        self.tally.take_in(other.tally.cases_to_pass_on())

    @property
    def sizes(self) -> dict[str, int]:
        """The largest length of each axis that was checked, in full or in closed form."""
        sizes = dict(self.tally.sizes)
        for search in self._families:
            sizes["m"] = max([sizes.get("m", 0), *map(search.size_of, search.tally.holding)])
        return sizes if self.tally.cases else {}

    @property
    def is_closest_at_limit(self) -> bool:
        tally = self.tally
        if tally.closest is None or not tally.domain.axes:
            return False
        if any(hunter.is_closing for hunter in self._hunters):
            return True
        if tally.least_slack < 1 and self.has_the_most_atoms(tally.closest):
            return True
        closest = [(tally.least_slack, tally.domain.size(tally.closest) or 0)]
        closest += [
            (f.tally.least_slack, f.size_of(f.tally.closest))
            for f in self._families
            if f.tally.closest
        ]
        slack, size = min((round(slack, _SLACK_DIGITS), size) for slack, size in closest)
        return slack < 1 and size >= _NEAR_LIMIT * self._largest_size

    def has_the_most_atoms(self, case: Case) -> bool:
        """Whether a law of the case has about as many atoms as any that was checked.

        Atoms have a limit of their own, which may be far below that of the other sizes.
        """
        counts = self.hunter.rounder.space.counts_of_atoms if self.hunter else []
        return any(
            case[count] >= max(_NEAR_LIMIT * self.tally.sizes.get(count, 0), NONTRIVIAL_SIZE)
            for count in counts
        )

    @property
    def size_limit(self) -> str:
        """The fixed limit that kept the search from the sizes asked for, if one did."""
        claim, asked = self.tally.claim, self.budget.max_size or 0
        if not (self.hunter and claim.over.axes) or self.hunter.schedule.is_complete or self._long:
            return ""
        if self.hunter.schedule.past_limit:
            return self.hunter.schedule.past_limit
        counts = self.hunter.rounder.space.counts_of_atoms
        if self._two_atoms.hunters and all(self.sizes.get(each, 0) <= 2 for each in counts):
            return "so many draws can be summed only for laws on two atoms"
        if claim.chances and not is_sampled(claim):
            beyond = tuple((axis, self.hunter.schedule.limit + 1) for axis in claim.over.axes)
            if asked != self.hunter.schedule.limit and not summable_sizes(claim)(beyond):
                are_tails = any(map(summing.is_tail_of_a_total, sampled_chances(claim)))
                outcomes = summing.MAX_TOTALS if are_tails else summing.MAX_OUTCOMES
                return f"an exact sum is limited to {outcomes} outcomes"
        most = MAX_SIZE if self._families else self.hunter.schedule.most
        if self._sequences and self._sequences.applies and not claim.over.arrays:
            most = MAX_STEPS
        is_met = asked > most or most in self.sizes.values()
        return f"the search of such a statement is limited to size {most}" if is_met else ""

    @property
    def _largest_size(self) -> float:
        """The largest size that was checked, or infinity if the premises allow none beyond it."""
        sizes = list(self.sizes.values())
        if self.hunter and self.hunter.schedule.is_complete:
            return math.inf
        return sizes[0] if self.tally.domain.over or not self.tally.domain.let else max(sizes)

    def _turns(self) -> Iterator[tuple[Proposer, float] | Progress]:
        """The schedule: each proposer in its turn, with the effort that it may spend."""
        hunter, budget = self.hunter, self.budget
        lists: list[Proposer] = [self._corners] if self.may_roam else []
        if hunter:
            lists.append(small_cases := SmallCases(hunter, budget.small_cases))
            yield small_cases, self._first_turn
            yield from self._scouting()
        if hunter and budget.stops_at_proof:
            # Someone is waiting, and the optimiser's first surveys find more than Hypothesis does.
            self._construct()
            yield from self._scouting()
            yield self._hunters[0], min(_FIRST_ROUND / 2, budget.searched)
            self.has_glanced = True
            yield Progress.GLANCE
            yield from self._turns_of_large_cases()
        yield Progress.GLANCE
        if self.budget.is_timed and hunter and type(hunter.solver.formula) is FloatClaim:
            # Hypothesis takes longer to load than most proofs do. And the gradient is far likelier
            # to find a counterexample.
            is_smooth = any(each.is_smooth for each in self._hunters)
            until = _BEFORE_DRAWS_IF_SMOOTH if is_smooth else _BEFORE_DRAWS
            yield from self._rounds(lists, min(until, _BEFORE_DRAWS_A_SECOND * budget.seconds_left))
        is_cheap = hunter and (hunter.schedule.costs_alike or is_sampled(self.tally.claim))
        share = _DRAWS_OF_CHEAP_CASES if is_cheap else _DRAWS if hunter else 1
        may_give_up = hunter is not None and not budget.is_timed
        first_draws = Drawn(
            self.tally, budget, self._seed, share, self.is_called_off, may_give_up=may_give_up
        )
        if budget.cases:
            yield first_draws, 0
        self._construct()
        if hunter and constructed_cases.are_wanted(self.tally):
            yield constructed_cases.ConstructedCases(self.tally, self._hunters[0], budget), 0
        yield from self._scouting()
        if hunter and not is_sampled(self.tally.claim):
            yield LargeSamples(self._hunters[0]), 0
            yield LargeLaws(self._hunters[0]), 0
        yield from self._rounds(lists, budget.searched)
        if budget.has_a_proof and self.tally.cases:
            return
        if budget.fuller and self._is_short_of_cases:
            self.hunt_apart(budget.fuller)
            return
        if first_draws.has_given_up and self._is_short_of_cases:
            # The optimiser has done no better at meeting the premises, so Hypothesis goes on.
            yield Drawn(self.tally, budget, self._seed, share, self.is_called_off), 0
        for _ in range(0 if budget.stops_at_proof or budget.has_a_proof else _ROUNDS_FOR_CASES):
            if budget.cases and self._is_short_of_cases and not self.tally.is_exhausted:
                yield from self._rounds(lists, self.spent + budget.searched / 2)

    @property
    def _is_short_of_cases(self) -> bool:
        wanted, tally = self.budget.cases, self.tally
        return tally.cases < wanted or tally.nontrivial < max(wanted / 4, QUICK.least_nontrivial)

    def _rounds(
        self, lists: Sequence[Proposer], until: float
    ) -> Iterator[tuple[Proposer, float] | Progress]:
        """The optimiser's rounds. After each, the fixed `lists` of cases go on, if any are left."""
        if self.hunter and not any(each.schedule.limit for each in self._hunters):
            # The premises allow none of its sizes, but may allow far larger ones.
            yield from self._turns_of_far_cases(until)
            return
        while self._hunters and self.spent < until:
            allowed = min(until - self.spent, max(self.spent, _FIRST_ROUND))
            yield from with_efforts(self._hunters, allowed)
            yield Progress.GLANCE
            for proposer in lists:
                yield proposer, allowed * _LISTS_SHARE
            yield from self._turns_of_large_cases()

    def _scouting(self) -> Iterator[tuple[Proposer, float]]:
        """Each optimiser scouts once, and so this does nothing for one that has."""
        budget = self.budget
        if not budget.has_a_proof and (budget.fuller or budget).searched >= _FOR_SCOUTING:
            for hunter in self._hunters:
                yield Scouting(hunter), 0

    @property
    def _first_turn(self) -> float:
        """The effort for a fixed list of cases. Against the clock, the rest of it comes later."""
        return _FIRST_TURN if self.budget.is_timed and self.hunter else math.inf

    def _turns_of_large_cases(self) -> Iterator[tuple[Proposer, float]]:
        if not self._long and spectra.PRELUDE.says_in_words(
            self.tally.claim.over, self.tally.claim.formulas
        ):
            self._long = LongSpectra(self.tally, self.budget.max_size, self._rng)
        if self.hunter and not self._families:
            self._families = family_searches(
                self.tally, self.budget, self._seed, self.hunter.best_candidates
            )
        yield from self._turns_of_far_cases(max(self.spent, _FIRST_ROUND))
        for proposer in [self._long] if self._long else self._families:
            yield proposer, self.spent * _LARGE_SHARE

    def _turns_of_far_cases(self, effort: float) -> Iterator[tuple[Proposer, float]]:
        if self.hunter and self.budget.searched >= _FOR_SCOUTING:
            self._functions = self._functions or ManyFunctions(
                self._hunters[0], self.budget.max_size
            )
            if self._functions.applies:
                yield self._functions, effort * _FUNCTIONS_SHARE
                return
            self._sequences = self._sequences or LongSequences(self.hunter, self.budget)
            yield self._sequences, effort * _SEQUENCES_SHARE
            yield self._two_atoms, effort

    def _take_turn(self, proposer: Proposer, effort: float) -> Iterator[Progress]:
        if self._is_over():
            return
        for _ in proposer.propose(effort):
            self._report()
            if self._is_over():
                return
            yield Progress.CASE

    def _report(self) -> None:
        if self._tell and (time.monotonic() > self._due or self.tally.simplest is not None):
            self._tell(self.standing)
            self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def _is_over(self) -> bool:
        return self.tally.simplest is not None or self.budget.expired

    def simplify(self) -> None:
        """Look among smaller sizes for as long again, and shrink the best counterexample."""
        self._report()
        if self.has_least_size:
            self.shrink()
            return
        if any(isinstance(value, Root) for value in (self.tally.simplest or {}).values()):
            self._search_for_simpler()  # a rational counterexample is easier to check by hand
        if self._long:
            self._long.shorten(self.budget)
        self._construct()
        if len(self._hunters) > 1:
            # A construction's own variables shrink without breaking its premises.
            free = self._hunters[0]
            if free.tally.simplest is None:
                free.hunt(
                    _FIRST_ROUND, below=1 + (self.tally.domain.size(self.tally.simplest or {}) or 1)
                )
            if free.tally.simplest is not None:
                self._simplifier.simplify(free.tally, free, self.spent)
                self.shrink()
                return
        self._simplifier.simplify(self.tally, self.hunter, self.spent)

    def _search_for_simpler(self) -> None:
        """A short search for any counterexample that is simpler than the one in hand."""
        known = self.tally.simplest
        self._construct()
        for hunter in self._hunters:
            if self.tally.simplest is known:
                hunter.hunt(_FOR_SIMPLER)

    def _construct(self) -> None:
        # A glance has no time for this, unless the premises leave it no other case.
        is_wanted = self.budget.cases or not self.tally.cases
        if self.hunter and is_wanted and not self._has_constructed:
            self._has_constructed, free = True, constructed(self.tally, self._rng)
            self._hunters[:0] = [Hunter(free, self.budget, self._seed)] if free else []

    def shrink(self) -> None:
        self._simplifier.shrink(self.tally, self.hunter)

    def simplified_failure(self) -> Witness:
        self.simplify()
        assert self.tally.simplest is not None
        return self.tally.shown(self.tally.simplest)
