"""The verdict on a claim whose P or E must be sampled: a search, and then tests on fresh draws."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Evidence, Result, Sampling, Verdict
from margincheck.checks.running.statistical import false_alarm_of_each
from margincheck.checks.search import sampling
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import QUICK, Profile
from margincheck.checks.search.sampling import PilotTally, Sampled, SampledFormula

TESTS = 6  # at most, on fresh draws
_SEARCH_SHARE = 0.5  # of the time
_A_TEST = 2.0  # seconds that one may take
_DEARER = 10  # a sampled case is so many times an ordinary one, and the budget grows to match


def judge(
    claim: Claim,
    profile: Profile,
    seed: int,
    saved: Sequence[Case] = (),
    false_alarm: float | None = None,
) -> Result:
    false_alarm = false_alarm or false_alarm_of_each(1)
    expected = Verdict.CONSISTENT if claim.expected is Verdict.HELD else claim.expected
    result = Result(claim.id, Verdict.INCONCLUSIVE, expected, Evidence.STATISTICAL)
    if reason := sampling.obstacle(claim):
        return replace(result, note=f"no test is known for it: {reason}")
    budget = profile.budget
    search = replace(
        budget, cases=QUICK.budget.cases, searched=budget.searched * _DEARER, stops_at_proof=False
    )
    investigation = Investigation(
        claim, search.within((budget.deadline - time.monotonic()) * _SEARCH_SHARE), seed
    )
    tally = investigation.tally
    assert isinstance(tally, PilotTally)
    replayed = investigation.replay(saved)
    if not replayed and investigation.refute():
        investigation.simplify()
    tests: list[tuple[Case, Sampled]] = []
    for case in _nearest_to_failing(tally, saved):
        # A case that has failed before must not pass for want of draws.
        deadline = math.inf if case in (*saved, *tally.failures) else budget.deadline
        tests.append((case, _tested(tally.formula, case, false_alarm / TESTS, deadline)))
        if tests[-1][1].outcome.status is Status.FAILS or budget.expires_within(_A_TEST):
            break
    decided = [x for x in tests if x[1].outcome.status in (Status.HOLDS, Status.FAILS)]
    result = replace(
        result,
        cases=tally.cases,
        undecided=tally.counts[Status.TOO_CLOSE]
        + tally.counts[Status.UNDECIDED]
        + len(tests)
        - len(decided),
        undefined=tally.counts[Status.UNDEFINED],
        searched=investigation.searched,
        sizes=tally.sizes,
    )
    if not tests:
        return replace(result, note="no case met the premises and had a value")
    case, test = min(
        decided or tests, key=lambda x: (x[1].outcome.status is Status.HOLDS, x[1].outcome.slack)
    )
    found = Sampling(
        len(tests), test.draws, false_alarm, test.least_probability, test.is_approximate
    )
    result = replace(result, sampling=found if test.draws else None)
    if not decided:
        return replace(result, note=f"no case could be tested: {test.outcome.reason}")
    if test.outcome.status is Status.FAILS:
        failure = witness(claim, case, test.brackets)
        return replace(
            result,
            verdict=Verdict.REFUTED,
            failure=failure,
            counterexample=failure.case,
            replayed=case in saved,
        )
    if tally.variables and tally.cases < QUICK.least_nontrivial and not tally.is_exhausted:
        return replace(result, note=f"only {tally.cases} cases could be tested")
    note = "the prover has no method for P and E" * (claim.expected is Verdict.PROVED)
    return replace(
        result, verdict=Verdict.CONSISTENT, closest=witness(claim, case, test.means), note=note
    )


def repeated(claim: Claim, case: Case) -> Sampled:
    """The very test that a run gave this case."""
    return sampling.sample(SampledFormula(claim, 0), case, false_alarm_of_each(1) / TESTS)


def _tested(formula: SampledFormula, case: Case, level: float, deadline: float) -> Sampled:
    """The clock may shorten a test, but only a whole one refutes, so that `replay` repeats it."""
    test = sampling.sample(formula, case, level, deadline=deadline)
    if test.outcome.status is Status.FAILS and test.was_cut_short:
        return sampling.sample(formula, case, level)
    return test


def _nearest_to_failing(tally: PilotTally, saved: Sequence[Case]) -> list[Case]:
    fitting = [case for case in saved if not tally.domain.misfit(case)]
    ranked = sorted([*tally.failures, *tally.holding], key=tally.slack)
    chosen: list[Case] = []
    for case in [
        *fitting[: TESTS // 2],
        *[tally.simplest] * bool(tally.failures),
        *ranked[:TESTS],
        *tally.unseen[:TESTS],
    ]:
        chosen += [case] if case is not None and case not in chosen else []
    return chosen[:TESTS]
