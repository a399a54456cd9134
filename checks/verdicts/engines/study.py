"""The engines for a statistical claim."""

import math
import time
from collections.abc import Iterator, Sequence

from margincheck.checks.model import evidence
from margincheck.checks.model.evidence import Piece
from margincheck.checks.model.result import Statistics, Test, Verdict
from margincheck.checks.model.statistical import Findings, StatisticalClaim
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.investigation import seed_for
from margincheck.checks.statistics.hypotheses import TIGHTENINGS
from margincheck.checks.statistics.lab import Lab
from margincheck.checks.verdicts import grounds, stored_proofs
from margincheck.checks.verdicts.inquiry import Inquiry, Subject
from margincheck.theory.errors import InvalidInput, Undecided
from margincheck.theory.learning.trials import Trials


def trials(inquiry: Inquiry[StatisticalClaim], budget: Budget) -> Iterator[Piece]:
    """Runs the study. Its tests count only if they tell the claim from its planted twin."""
    claim = inquiry.claim
    # Trials may run on other machines, so their deadline is by the wall clock.
    deadline = time.time() + budget.seconds_left
    source = Trials(seed_for(inquiry.seed, claim.id), deadline=deadline, pool=inquiry.pool)
    try:
        findings = claim.study(Lab(source, inquiry.profile.name))
    except Undecided as error:
        yield evidence.Doubt(str(error))
        return
    if not (isinstance(findings, Findings) and findings.tests and findings.twin):
        raise InvalidInput(f"the study of {claim.id} must return Findings, with tests and a twin")
    found = _statistics(findings, inquiry.false_alarm)
    count = sum(test.trials for test in findings.tests)
    yield evidence.Coverage(count, is_of_chance=True, statistics=found)
    yield _outcome(inquiry, found)


def deduction(inquiry: Inquiry[Subject], budget: Budget) -> Iterator[Piece]:
    """Checks the shipped proof that derives a tested theorem from others, if it has one."""
    found = grounds.deduction_of(inquiry.claim)
    if found is not None and stored_proofs.shipped(found.claim, math.inf) is not None:
        yield evidence.Deduced(tuple(found.sources), grounds.following(found))


def _statistics(findings: Findings, false_alarm: float) -> Statistics:
    # Bonferroni, with the twin held to the same level as the claim.
    level = false_alarm / max(len(findings.tests), len(findings.twin))
    return Statistics(
        len(findings.tests),
        false_alarm,
        level,
        _most_doubted(findings.tests),
        _most_doubted(findings.twin),
        findings.measurements,
        findings.series,
        _told_apart(findings, level),
    )


def _outcome(inquiry: Inquiry[StatisticalClaim], found: Statistics) -> Piece:
    claim, test = inquiry.claim, found.closest
    is_rejected, is_twin_rejected = test.p_value <= found.level, found.twin.p_value <= found.level
    has_true_twin = claim.expected is Verdict.REFUTED
    if has_true_twin and is_twin_rejected:
        return evidence.Doubt("the test rejected the true twin too, so it is faulty")
    if has_true_twin and not is_rejected:
        return evidence.Doubt("the test did not reject it")
    if is_rejected and claim.order_of_growth:
        return evidence.Doubt("its stand-in was rejected, which cannot refute an order of growth")
    if is_rejected:
        return evidence.Rejection(
            {
                "hypothesis": test.hypothesis,
                "seed": inquiry.seed,
                "profile": inquiry.profile.name,
                "observed": test.observed,
                "trials": test.trials,
                "p_value": test.p_value,
            }
        )
    if not is_twin_rejected:
        return evidence.Doubt("the test did not reject the false twin, so it lacks power")
    return evidence.Survived()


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
