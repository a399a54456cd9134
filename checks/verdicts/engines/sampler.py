"""The engine for a claim whose P or E must be sampled: a search, and then tests on fresh draws."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from margincheck.checks.formula.tree import Chance
from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Piece
from margincheck.checks.model.result import Evidence, Sampling, Witness
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.checks.sampling.testing import Tested, obstacle, run_test
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK
from margincheck.checks.search.sampling import PilotTally
from margincheck.checks.verdicts.false_alarms import false_alarm_of_each
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

TESTS = 6  # at most, on fresh draws
_SEARCH_SHARE = 0.6  # of the time
_A_TEST = 1.5  # seconds that one may take
_COSTLIER = 10  # a sampled case is so many times an ordinary one, and the budget grows to match
# Cases that the optimiser must have tried before the clock stops it. Random matrices cost more.
_LEAST_SEARCHED, _WITH_MATRICES = 500, 150
_CLEAR = 0.6  # a pilot's slack from which a short test should show that the case holds
_SHORT_TEST = 1 / 4  # of the usual draws


def tests(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    claim, saved = inquiry.claim, inquiry.saved
    coverage = evidence.Coverage(decided_with=Evidence.STATISTICAL, is_of_chance=True)
    if reason := obstacle(claim):
        yield coverage
        yield evidence.Doubt(f"no test is known for it: {reason}")
        return
    own = replace(
        budget, cases=QUICK.budget.cases, searched=budget.searched * _COSTLIER, stops_at_proof=False
    ).share(_SEARCH_SHARE)
    search = Investigation(claim, own, inquiry.seed)
    tally = search.tally
    assert isinstance(tally, PilotTally)
    if not search.replay(saved) and search.refute():
        search.simplify()
    weakness = _why_too_small(search, own)
    done = list(_tests(tally, saved, inquiry.false_alarm / TESTS, budget))
    open_tests = sum(test.outcome.status not in (Status.HOLDS, Status.FAILS) for _, test in done)
    coverage = replace(
        coverage,
        cases=tally.cases,
        undecided=tally.counts[Status.TOO_CLOSE] + tally.counts[Status.UNDECIDED] + open_tests,
        undefined=tally.counts[Status.UNDEFINED],
        searched=search.searched,
        sizes=tally.sizes,
    )
    if tally.cases:
        yield evidence.Satisfiable()
    if not done:
        yield coverage
        cause = "the time ran out before any case" if own.expired else "no case"
        yield evidence.Doubt(f"{cause} met the premises and had a value")
        return
    case, test = min(done, key=lambda pair: _rank(pair[1]))
    status = test.outcome.status
    if test.brackets:
        found = Sampling(len(done), test.draws, inquiry.false_alarm, test.least_probability, False)
        coverage = replace(coverage, sampling=found)
    if status is Status.FAILS and not test.draws:
        coverage = replace(coverage, decided_with=Evidence.EXACT)
    yield coverage
    if saved:
        yield evidence.SavedCases(still_fail=status is Status.FAILS and case in saved)
    if status is Status.FAILS:
        yield evidence.Counterexample(witness(claim, case, test.brackets))
    elif test.outcome.is_suspect:
        yield evidence.Doubt(f"a case could not be decided: {test.outcome.reason}")
        yield evidence.Suspect(_suspect(claim, case, test))
    elif status is not Status.HOLDS:
        yield evidence.Doubt(f"no case could be decided: {test.outcome.reason}")
    elif weakness:
        yield evidence.TooWeak(weakness, lacks_cases=tally.simplest is None)
    else:
        reasons = dict.fromkeys(each.outcome.reason for _, each in done if each.outcome.reason)
        yield evidence.Survived("; ".join(f"undecided cases: {reason}" for reason in reasons))
        at_limit = bool(search.hunter and search.hunter.is_closing)
        closest = witness(claim, case, _as_estimates(test))
        yield evidence.Closest(closest, at_limit, search.size_limit)


def repeated(claim: Claim, case: Case) -> Tested:
    """The very test that a run gave this case."""
    return run_test(claim, case, false_alarm_of_each(1) / TESTS)


def _why_too_small(investigation: Investigation, search: Budget) -> str:
    tally = investigation.tally
    if not tally.variables or tally.is_exhausted:
        return ""
    if tally.simplest is not None:
        return "the search stopped at a case that failed on a small sample, but not on a large one"
    if tally.cases < QUICK.least_cases or tally.nontrivial < QUICK.least_nontrivial:
        return (
            f"only {tally.cases} cases could be tried, {tally.nontrivial} of them non-trivial;"
            f" `consistent` needs {QUICK.least_cases} and {QUICK.least_nontrivial}"
        )
    assert isinstance(tally, PilotTally)
    least = _WITH_MATRICES if tally.formula.has_matrices else _LEAST_SEARCHED
    if search.expired and investigation.searched < least:
        return (
            f"the clock stopped the search after {investigation.searched} cases, and `consistent`"
            f" needs {least}; give it more seconds"
        )
    return ""


def _tests(
    tally: PilotTally, saved: Sequence[Case], level: float, budget: Budget
) -> Iterator[tuple[Case, Tested]]:
    """Tests the cases nearest to failing. If all are too close to call, it tests a clear one."""
    statuses = set()
    for case in (nearest := _nearest_to_failing(tally, saved)):
        # A case that has failed before must not pass for want of draws.
        deadline = math.inf if case in (*saved, *tally.failures) else budget.deadline
        yield case, (test := _whole_if_it_fails(tally.claim, case, level, 1, deadline))
        statuses.add(test.outcome.status)
        if Status.FAILS in statuses or budget.expires_within(_A_TEST):
            break
    clear = [case for case in tally.holding if tally.slack(case) > _CLEAR]
    if clear and statuses.isdisjoint((Status.HOLDS, Status.FAILS)):
        case = min(clear, key=lambda case: (case in nearest, tally.slack(case)))
        yield case, _whole_if_it_fails(tally.claim, case, level, _SHORT_TEST, budget.deadline + 1)


def _whole_if_it_fails(
    claim: Claim, case: Case, level: float, share: float, deadline: float
) -> Tested:
    """A test may be shortened, but only a whole one refutes, so that `replay` repeats it."""
    test = run_test(claim, case, level, share, deadline)
    is_failure = test.outcome.status is Status.FAILS
    return run_test(claim, case, level) if is_failure and test.was_cut_short else test


def _nearest_to_failing(tally: PilotTally, saved: Sequence[Case]) -> list[Case]:
    fitting = [case for case in saved if not tally.domain.misfit(case)]
    ranked = sorted([*tally.failures, *tally.holding], key=tally.slack)
    simplest = [] if tally.simplest is None else [tally.simplest]
    chosen: list[Case] = []
    for case in [*fitting[: TESTS // 2], *simplest, *ranked[:TESTS], *tally.unseen[:TESTS]]:
        if case not in chosen:
            chosen.append(case)
    return chosen[: TESTS - 1]  # the last test is kept for a case that clearly holds


def _rank(test: Tested) -> tuple[float, ...]:
    """A refutation comes first, then a suspect case, and then the tightest that holds."""
    status, slack = test.outcome.status, test.outcome.slack
    order = status is not Status.FAILS, not test.outcome.is_suspect, status is not Status.HOLDS
    return *order, 1 if math.isnan(slack) else slack


def _as_estimates(test: Tested) -> dict[Chance, Value]:
    """A bracket is shown as sampled, and a plain number as exact."""
    return {
        chance: Bracket(mean, mean) if isinstance(test.brackets[chance], Bracket) else mean
        for chance, mean in test.means.items()
    }


def _suspect(claim: Claim, case: Case, test: Tested) -> Witness:
    try:
        return witness(claim, case, _as_estimates(test))
    except (Undefined, Undecided):
        return Witness(claim.over.as_json(case), 0.0, ())
