"""For a report: which premises each claim needs, and how far its constants can move."""

from collections.abc import Callable, Sequence
from functools import partial

from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.proving.library import is_a_fact
from margincheck.checks.running.jobs import Keep, Stopped, Workers
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.selection import Reference
from margincheck.checks.running.sharpened import Sharpened
from margincheck.checks.running.sharpening import Sharpener
from margincheck.checks.running.workers import GRACE_SECONDS
from margincheck.checks.search.hunter import can_hunt, has_numeric_form
from margincheck.checks.search.profiles import profile_named
from margincheck.checks.search.tally import Tally
from margincheck.theory.threads import one_blas_thread


def probe(
    references: Sequence[Reference],
    results: Sequence[Result],
    settings: Settings,
    pool: Workers,
    on_done: Callable[[str], object],
) -> dict[str, Sharpened]:
    """Sharpens the claims that held and that the optimiser can search. Ctrl-C keeps the finds."""
    jobs = [
        partial(_probed, reference, result, settings)
        for reference, result in zip(references, results, strict=True)
        if result
        and result.verdict in (Verdict.HELD, Verdict.PROVED)
        and _is_worth_probing(reference)
    ]
    found = {}

    def finish(_: int, answer: Sharpened | Stopped) -> None:
        if sharpened := answer.draft if isinstance(answer, Stopped) else answer:
            found[sharpened.result.id] = sharpened
            on_done(sharpened.result.id)

    pool.each(jobs, finish, settings.seconds and settings.seconds + GRACE_SECONDS)
    return found


def _is_worth_probing(reference: Reference) -> bool:
    claim = reference.claim
    if not isinstance(claim, Claim) or is_a_fact(claim):
        return False
    tally = Tally(claim)
    return bool(claim.premises or claim.constants) and can_hunt(tally) and has_numeric_form(tally)


def _probed(reference: Reference, result: Result, settings: Settings, keep: Keep) -> Sharpened:
    claim, profile = (
        reference.claim,
        profile_named(settings.profile).within(settings.seconds, settings.max_size),
    )
    assert isinstance(claim, Claim)
    with one_blas_thread():
        sharpener = Sharpener(claim, result, profile, settings.seed)
        return sharpener.run(claim.constants, profile.bisections, keep)
