"""The way from a claim to its verdict, which every command and every lemma takes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from margincheck.checks.model.claim import Claim, Statement, without_unread
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Standing
from margincheck.checks.model.result import Proof, Result
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.search.profiles import QUICK, Profile
from margincheck.checks.verdicts import lemmas
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.false_alarms import false_alarm_of_each
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.checks.verdicts.schedule import examine_claim, examine_study
from margincheck.theory.learning.trials import Pool

_ALONE = false_alarm_of_each(1)


def judge(
    claim: Statement,
    profile: Profile,
    seed: int,
    saved: Sequence[Case] = (),
    keep: Callable[[Result], object] | None = None,
    false_alarm: float = _ALONE,
    pool: Pool | None = None,
    tell: Callable[[Standing], object] | None = None,
) -> Result:
    """Gathers the evidence on a claim, and decides. `Inquiry` says what the arguments mean."""
    if isinstance(claim, StatisticalClaim):
        study = Inquiry(claim, profile, seed, false_alarm=false_alarm, pool=pool)
        examine_study(study)
        return decide(claim, study.found)
    assert isinstance(claim, Claim)
    inquiry = examined(claim, profile, seed, saved, keep, false_alarm, tell=tell)
    return decide(inquiry.claim, inquiry.found)


def examined(
    claim: Claim,
    profile: Profile,
    seed: int,
    saved: Sequence[Case] = (),
    keep: Callable[[Result], object] | None = None,
    false_alarm: float = _ALONE,
    known: Proof | None = None,
    tell: Callable[[Standing], object] | None = None,
) -> Inquiry[Claim]:
    """The first half of `judge`, for a caller that reads the evidence too."""
    claim = without_unread(with_lemmas_judged(claim, profile, seed))
    inquiry = Inquiry(claim, profile, seed, saved, false_alarm, keep, tell, known=known)
    examine_claim(inquiry)
    return inquiry


def with_lemmas_judged(claim: Claim, profile: Profile, seed: int) -> Claim:
    """The claim with the verdict on each of its lemmas, unless a run has given it those.

    A search that goes on until its time is up would leave none for the claim. So the lemmas get
    the quick profile's search, in at most half of the time.
    """
    if not lemmas.lacks_verdicts(claim):
        return claim
    whole = profile.budget
    budget = replace(QUICK.budget, deadline=whole.deadline, stops_at_proof=whole.stops_at_proof)
    own = replace(QUICK, budget=budget.share(1 / 2))
    results: dict[Statement, Result] = {}
    for lemma in lemmas.lemmas_under(claim):
        assert isinstance(lemma, Claim)
        ready = lemmas.with_verdicts(lemma, lemmas.verdicts_for(lemma, results))
        results[lemma] = judge(ready, lemmas.for_a_lemma(own, lemma), seed)
    return lemmas.with_verdicts(claim, lemmas.verdicts_for(claim, results))
