"""For a report: which premises each claim needs, and how far its constants can move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from margincheck.checks.kernel.library import is_a_fact
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running.jobs import Cause, Keep, Stopped, Workers
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.selection import Reference
from margincheck.checks.running.workers import GRACE_SECONDS
from margincheck.checks.search.hunter import can_hunt, has_numeric_form
from margincheck.checks.search.profiles import profile_named
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts.sharpened import Sharpened
from margincheck.checks.verdicts.sharpening import Sharpener
from margincheck.theory.threads import one_blas_thread


@dataclass(frozen=True)
class _Failed:
    reason: str


def probe(
    references: Sequence[Reference],
    results: Sequence[Result],
    settings: Settings,
    pool: Workers,
    on_done: Callable[[str], object],
    on_failure: Callable[[str], object],
) -> dict[str, Sharpened]:
    """Sharpens the claims that held and that the optimiser can search. Ctrl-C keeps the finds.

    A sharpening that fails costs no other, and `on_failure` gets a sentence about it.
    """
    chosen = [
        (reference, result)
        for reference, result in zip(references, results, strict=True)
        if result
        and result.verdict in (Verdict.HELD, Verdict.PROVED)
        and _is_worth_probing(reference)
    ]
    found = {}

    def finish(position: int, answer: Sharpened | _Failed | Stopped[Sharpened | _Failed]) -> None:
        id = chosen[position][0].id
        if not isinstance(answer, Stopped):
            outcome = answer
        elif answer.cause is Cause.DIED:
            outcome = _Failed(answer.cause.value)
        elif answer.draft is not None:
            outcome = answer.draft
        else:
            return
        if isinstance(outcome, _Failed):
            on_failure(f"{id} was not sharpened for the report: {outcome.reason}")
        else:
            found[id] = outcome
            on_done(id)

    jobs = [partial(_guarded, reference, result, settings) for reference, result in chosen]
    pool.each(jobs, finish, settings.seconds and settings.seconds + GRACE_SECONDS)
    return found


def _is_worth_probing(reference: Reference) -> bool:
    claim = reference.claim
    if not isinstance(claim, Claim) or is_a_fact(claim):
        return False
    if claim.group == "journal":  # it is refereed as printed, so its premises are not ours to drop
        return False
    if claim.unread:  # no variant of it can be refuted
        return False
    tally = Tally(claim)
    if claim.existing:  # each probe of it is a whole search for values
        return False
    return bool(claim.premises or claim.constants) and can_hunt(tally) and has_numeric_form(tally)


def _guarded(
    reference: Reference, result: Result, settings: Settings, keep: Keep
) -> Sharpened | _Failed:
    try:
        return _probed(reference, result, settings, keep)
    except (Exception, SystemExit) as error:
        return _Failed(f"it crashed with {type(error).__name__}: {error}")


def _probed(reference: Reference, result: Result, settings: Settings, keep: Keep) -> Sharpened:
    claim = reference.claim
    assert isinstance(claim, Claim)
    profile = profile_named(settings.profile).within(settings.seconds, settings.max_size)
    with one_blas_thread():
        sharpener = Sharpener(claim, claim.constants, profile.bisections, profile, settings.seed)
        return sharpener.run(result, keep)
