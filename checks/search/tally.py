"""The record of one claim's exact checks. Every counterexample is confirmed here."""

import math
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import TypeAlias

from margincheck.checks.kinds import Integer
from margincheck.checks.language import outcomes
from margincheck.checks.language.outcomes import Outcome, Status
from margincheck.checks.language.sizes import is_sampled, summable_sizes
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Witness
from margincheck.theory.arithmetic.roots import Root
from margincheck.theory.arithmetic.runs import Runs

_MOST_CRASHES = 40
_PARTS_A_CASE = 16
# A case on which both sides are 0 says little, so it is ranked as if it had this slack. It is then
# the closest only if every other case has the full slack of 1, as in a claim of the form a >= 0.
_ALMOST_ONE = 1 - 1e-12
_AN_IRRATIONAL = 10**6  # counts as more digits than any rational has

_Closeness: TypeAlias = tuple[bool, float, tuple[int, ...]]


class Tally:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.on_check: Callable[[], object] = lambda: None
        self.domain = claim.over
        self.max_size = math.inf
        self.largest_allowed = math.inf  # by the premises; a case of that size is not trivial
        self._is_summable = (
            summable_sizes(claim) if claim.chances and not is_sampled(claim) else None
        )
        # Cases that differ only in a variable that the claim never reads are the same case.
        self.variables = claim.over.restricted_to(claim.variable_names)
        self.counts: Counter[Status] = Counter()
        self.examples: dict[Status, tuple[Case, Outcome]] = {}
        self.nontrivial = 0
        self.work = 0.0  # of its exact checks, in the optimiser's ordinary cases
        self.seconds_of_a_failure = 0.0  # the latest, so that no like check overruns a deadline
        self.sizes: dict[str, int] = {}
        self.closest: Case | None = None
        self._of_the_closest: _Closeness | None = None
        self.simplest: Case | None = None
        self.worst: Case | None = None
        self.suspect: Case | None = None  # the simplest that is undecided, and may well fail
        self.passed_over: list[str] = []  # why each optional case could not be decided
        self.holding: list[Case] = []
        self.failures: list[Case] = []
        self.crashes: list[Exception] = []
        self._outcomes: dict[tuple[Hashable, ...], Outcome] = {}

    @property
    def cases(self) -> int:
        return self.counts[Status.HOLDS] + self.counts[Status.FAILS]

    @property
    def of_the_verdict(self) -> "Tally":
        """The tally whose cases count towards a pass. That of a variant passes its own on."""
        return self

    @property
    def checked(self) -> int:
        return len(self._outcomes)

    @property
    def is_exhausted(self) -> bool:
        """Whether the domain is finite, and all of its cases were checked."""
        count = 1
        for kind in self.variables.values():
            if not (isinstance(kind, Integer) and isinstance(kind.high, int)) or kind.low is None:
                return False
            count *= kind.high - kind.low + 1
        return self.checked == count

    def recall(self, case: Case) -> Outcome | None:
        return self._outcomes.get(self._key(case))

    def check(self, case: Case, *, if_decidable: bool = False) -> Outcome:
        """Decides a case, and counts it.

        With `if_decidable`, a case that cannot be decided is left out, and does not make the
        verdict inconclusive.
        """
        if known := self.recall(case):
            return known
        case = {name: case[name] for name in self.variables}
        size = max([self.domain.size(case) or 0, *self.domain.counts(case).values()])
        if self.domain.misfit(case) or size > self.max_size:
            return Outcome(Status.PREMISE_UNMET)
        if self._is_summable and not self._is_summable(tuple(self.domain.sizes(case).items())):
            return Outcome(Status.PREMISE_UNMET)
        started = time.monotonic()
        outcome = self._outcomes[self._key(case)] = self._decide(case)
        if outcome.status is Status.FAILS:
            self.seconds_of_a_failure = time.monotonic() - started
        self.work += outcome.parts / _PARTS_A_CASE
        if outcome.is_suspect:
            self.suspect = min(self.suspect or case, case, key=self.complexity)
        if if_decidable and outcome.status in (Status.UNDECIDED, Status.TOO_CLOSE):
            self.passed_over.append(outcome.reason)
            return outcome
        self.counts[outcome.status] += 1
        self.examples.setdefault(outcome.status, (case, outcome))
        if outcome.status in (Status.HOLDS, Status.FAILS):
            self._record(case, outcome)
        self.on_check()
        return outcome

    def cases_to_pass_on(self, known: int = 0) -> list[Case]:
        """The cases that fail, those that hold past the `known` ones, and one with no value."""
        cases = [*self.failures, *self.holding[known:]]
        if undefined := self.examples.get(Status.UNDEFINED):
            cases.append(undefined[0])
        return cases

    def take_in(self, cases: Iterable[Case]) -> None:
        """Checks the cases that another tally of the same claim has passed on."""
        for case in cases:
            self.check(case, if_decidable=True)

    def cases_that_are(self, status: Status) -> list[Case]:
        keys = (key for key, outcome in self._outcomes.items() if outcome.status is status)
        return [dict(zip(self.variables, key, strict=True)) for key in keys]

    def shown(self, case: Case) -> Witness:
        outcome = self.recall(case)
        return (outcome and outcome.shown) or outcomes.witness(self.claim, case)

    def fails(self, case: Case) -> bool:
        return self.check(case).status is Status.FAILS

    @property
    def least_slack(self) -> float:
        return math.inf if self.closest is None else self.slack(self.closest)

    def raise_unless_refuted(self) -> None:
        """A crash on one case leaves a counterexample standing, and voids any other verdict."""
        if self.crashes and self.simplest is None:
            raise self.crashes[0]

    def complexity(self, case: Case) -> tuple[int, ...]:
        """Orders cases: the fewest points first, then the fewest dimensions, then small numbers."""
        counts = [abs(case[n]) for n, kind in self.variables.items() if isinstance(kind, Integer)]
        return (
            *self.domain.sizes(case).values(),
            sum(digits(case[n]) for n in self.variables),
            *counts,
        )

    def _decide(self, case: Case) -> Outcome:
        try:
            return self._outcome(case)
        except Exception as error:
            self.crashes.append(error)
        if len(self.crashes) >= _MOST_CRASHES:
            self.raise_unless_refuted()
        return Outcome(Status.UNDECIDED, reason="it crashed")

    def _outcome(self, case: Case) -> Outcome:
        return outcomes.decide(self.claim, case)

    def _record(self, case: Case, outcome: Outcome) -> None:
        if self.domain.is_nontrivial(case, self.largest_allowed):
            self.nontrivial += 1
        for axis, size in (self.domain.sizes(case) | self.domain.counts(case)).items():
            self.sizes[axis] = max(size, self.sizes.get(axis, 0))
        if outcome.status is Status.HOLDS:
            self.holding.append(case)
            closeness = self._closeness(case)
            if self._of_the_closest is None or closeness < self._of_the_closest:
                self.closest, self._of_the_closest = case, closeness
        else:
            self.failures.append(case)
            self.simplest = min(self.simplest or case, case, key=self.complexity)
            self.worst = min(self.worst or case, case, key=self.slack)

    def slack(self, case: Case) -> float:
        return self._outcomes[self._key(case)].slack

    def _closeness(self, case: Case) -> _Closeness:
        outcome = self._outcomes[self._key(case)]
        slack = _ALMOST_ONE if outcome.is_zero_tie else outcome.slack
        return not self.domain.is_nontrivial(case), slack, self.complexity(case)

    def _key(self, case: Case) -> tuple[Hashable, ...]:
        return tuple(case[name] for name in self.variables)


def digits(value: int | Fraction | Root | Runs | tuple) -> int:
    """A cost for writing a number or an array, least for 0, then 1, then small integers."""
    if isinstance(value, int | Fraction):
        cost = 2 * (value.numerator**4 * value.denominator**6).bit_length()
        return cost + 1 if value.numerator < 0 else cost
    if isinstance(value, Runs):
        return sum(digits(level) * count for level, count in value.runs)
    if isinstance(value, Root):
        return _AN_IRRATIONAL + len(str(value))
    return sum(digits(x) for x in value if x)
