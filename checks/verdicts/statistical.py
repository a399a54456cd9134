"""The verdict on a statistical claim."""

import math
import time
from collections.abc import Sequence

from margincheck.checks.model.result import Result, Statistics, Test, Verdict
from margincheck.checks.model.statistical import Findings, StatisticalClaim
from margincheck.checks.search.investigation import seed_for
from margincheck.checks.statistics.hypotheses import TIGHTENINGS
from margincheck.checks.statistics.lab import Lab
from margincheck.theory.errors import InvalidInput, Undecided
from margincheck.theory.learning.trials import Pool, Trials

RUN_FALSE_ALARM = 1e-3
# The level does not depend on which claims are run, so long as there are no more than this.
LEAST_SHARES = 32


def false_alarm_of_each(statistical_claims: int) -> float:
    return RUN_FALSE_ALARM / max(statistical_claims, LEAST_SHARES)


def judge(
    claim: StatisticalClaim,
    profile: str,
    seed: int,
    false_alarm: float,
    seconds: float | None = None,
    pool: Pool | None = None,
) -> Result:
    deadline = math.inf if seconds is None else time.time() + seconds
    trials = Trials(seed_for(seed, claim.id), deadline=deadline, pool=pool)
    try:
        findings = claim.study(Lab(trials, profile))
    except Undecided as error:
        return Result(
            claim.id, Verdict.INCONCLUSIVE, claim.expected, claim.evidence, note=str(error)
        )
    if not (isinstance(findings, Findings) and findings.tests and findings.twin):
        raise InvalidInput(f"the study of {claim.id} must return Findings, with tests and a twin")
    # Bonferroni, with the twin held to the same level as the claim.
    level = false_alarm / max(len(findings.tests), len(findings.twin))
    closest, twin = _most_doubted(findings.tests), _most_doubted(findings.twin)
    verdict, note = _verdict(claim, closest.p_value <= level, twin.p_value <= level)
    rejection = {"hypothesis": closest.hypothesis, "seed": seed, "profile": profile}
    rejection |= {
        "observed": closest.observed,
        "trials": closest.trials,
        "p_value": closest.p_value,
    }
    return Result(
        claim.id,
        verdict,
        claim.expected,
        claim.evidence,
        cases=sum(test.trials for test in findings.tests),
        counterexample=rejection if verdict is Verdict.REFUTED else None,
        statistics=Statistics(
            len(findings.tests),
            false_alarm,
            level,
            closest,
            twin,
            findings.measurements,
            findings.series,
            _told_apart(findings, level),
        ),
        note=note,
    )


def _told_apart(findings: Findings, level: float) -> dict[str, bool]:
    found = {name: _most_doubted(tests).p_value <= level for name, tests in findings.near.items()}
    tightened = zip(*(test.tightened for test in findings.tests if test.tightened), strict=True)
    for factor, p_values in zip(TIGHTENINGS, tightened, strict=False):
        found[f"bounds that leave {factor} times less room"] = bool(min(p_values) <= level)
    return found


def _most_doubted(tests: Sequence[Test]) -> Test:
    if any(math.isnan(test.p_value) for test in tests):
        raise ValueError("a test has no p-value")
    return min(tests, key=lambda test: test.p_value)


def _verdict(claim: StatisticalClaim, rejected: bool, twin_rejected: bool) -> tuple[Verdict, str]:
    if claim.expected is Verdict.REFUTED:
        if twin_rejected:
            return Verdict.INCONCLUSIVE, "the test rejected the true twin too, so it is faulty"
        if not rejected:
            return Verdict.INCONCLUSIVE, "the test did not reject it"
    if rejected and claim.order_of_growth:
        return (
            Verdict.INCONCLUSIVE,
            "its stand-in was rejected, which cannot refute an order of growth",
        )
    if rejected:
        return Verdict.REFUTED, ""
    if not twin_rejected:
        return Verdict.INCONCLUSIVE, "the test did not reject the false twin, so it lacks power"
    return Verdict.CONSISTENT, ""
