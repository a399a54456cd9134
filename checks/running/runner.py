"""Running many claims, and keeping what they find."""

import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from margincheck.checks import claims
from margincheck.checks.language.description import description
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.orders.refuting import NegativeBound
from margincheck.checks.running import deterministic, statistical
from margincheck.checks.running.foundations import with_refuted_bases
from margincheck.checks.running.grounds import with_deduction
from margincheck.checks.running.jobs import Cause, Keep, Stopped, Workers
from margincheck.checks.running.proofs import require_usable
from margincheck.checks.running.selection import Reference, resolved
from margincheck.checks.running.stopping import was_interrupted
from margincheck.checks.running.workers import GRACE_SECONDS
from margincheck.checks.search.profiles import QUICK, profile_named
from margincheck.checks.stored import counterexamples, documents
from margincheck.theory.errors import InvalidInput, for_each
from margincheck.theory.threads import one_blas_thread


@dataclass(frozen=True)
class Settings:
    profile: str = QUICK.name
    seed: int = 0
    use_saved: bool = True
    folder: Path | None = None  # a project's own counterexamples: read, and added to
    seconds: float | None = None  # a cap for each claim
    false_alarm: float = statistical.false_alarm_of_each(1)  # of each statistical claim
    max_size: int | None = None

    def __post_init__(self) -> None:
        profile_named(self.profile).within(self.seconds, self.max_size)
        if self.seed < 0:
            raise InvalidInput(f"the seed is {self.seed}; it must be 0 or more")


def check(
    claim: Statement | str,
    *,
    profile: str = QUICK.name,
    seed: int = 0,
    use_saved: bool = True,
    counterexamples: Path | str | None = None,
    max_size: int | None = None,
    seconds: float | None = None,
) -> Result:
    """Check one claim.

    Parameters
    ----------
    claim : Statement or str
        A claim, or the id of one in the catalogue.
    profile : {"quick", "ci", "deep"}
        How hard to try.
    seed : int
        It determines the run.
    use_saved : bool
        Whether to try saved counterexamples first.
    counterexamples : path, optional
        A folder of saved counterexamples, to which a new one is added.
    max_size : int, optional
        The most points or eigenvalues that the search tries. A proof is for all sizes.
    seconds : float, optional
        A limit on the search. It is read between cases, so one slow case can overrun it.

    Returns
    -------
    Result
        The verdict, and the cases behind it.

    Examples
    --------
    >>> print(check("k-spike-example").verdict)
    proved
    """
    claim = resolved(claim)
    folder = None if counterexamples is None else Path(counterexamples)
    settings = Settings(profile, seed, use_saved, folder, seconds, max_size=max_size)
    result = _judge(claim, settings, _saved_cases(claim, settings, _project_files(settings)))
    return with_refuted_bases(_kept(claim, result_of(claim, result), settings), claim, {}, {})


def run(
    references: Sequence[Reference],
    settings: Settings,
    pool: Workers,
    on_result: Callable[[Result], object] = lambda result: None,
) -> list[Result]:
    """A result for each claim, in order. After Ctrl-C the unfinished ones are inconclusive."""
    chosen = {reference.id: reference.claim for reference in references}
    for_each(
        require_usable, [each for each in chosen.values() if isinstance(each, Claim) and each.using]
    )
    project = _project_files(settings)
    sampled = sum(not isinstance(claim, Claim) or is_sampled(claim) for claim in chosen.values())
    settings = replace(settings, false_alarm=statistical.false_alarm_of_each(sampled))
    results = {id: result_of(claim, Stopped(Cause.INTERRUPTED)) for id, claim in chosen.items()}

    def finish(id: str, answer: Result | Stopped) -> None:
        results[id] = result_of(chosen[id], answer)
        results[id] = _kept(chosen[id], results[id], settings)
        on_result(results[id])

    # A worker takes a whole claim. A long study of the catalogue shares out its trials instead.
    are_long = pool.count > 1 and (
        len(references) == 1 or profile_named(settings.profile).shares_trials
    )
    studies = [r for r in references if isinstance(chosen[r.id], StatisticalClaim)]
    shared = [r for r in studies if are_long and r.path is None and settings.seconds is None]
    # The longest go first, so that no worker is left alone with one at the end.
    whole = [r for r in dict.fromkeys([*studies, *references]) if r not in shared]
    jobs = [
        partial(_guarded, r, settings, _saved_cases(chosen[r.id], settings, project)) for r in whole
    ]
    with suppress(KeyboardInterrupt):
        limit = settings.seconds and settings.seconds + GRACE_SECONDS
        pool.each(jobs, lambda position, answer: finish(whole[position].id, answer), limit)
        for reference in shared:
            if not was_interrupted():
                finish(reference.id, _guarded(reference, settings, [], pool=pool))
    return [with_refuted_bases(results[id], chosen[id], results, chosen) for id in results]


def result_of(claim: Statement, answer: Result | Stopped) -> Result:
    """Completes a job's answer. If the job was stopped, a counterexample in its draft stands."""
    if isinstance(answer, Result):
        return replace(answer, about=description(claim))
    note = answer.cause.value
    draft = _inconclusive(claim) if answer.draft is None else answer.draft
    crash = f"{claim.id}: {note}\n" if answer.cause is Cause.DIED else None
    return result_of(claim, replace(draft, note=note, crash=crash))


def _guarded(
    reference: Reference,
    settings: Settings,
    saved: list[Case],
    keep: Keep | None = None,
    pool: Workers | None = None,
) -> Result:
    """Checks one claim, so that its crash neither stops the others nor reads as a verdict."""
    claim = reference.claim
    try:
        return _judge(claim, settings, saved, keep, pool)
    except NegativeBound as error:
        return replace(_inconclusive(claim), note=str(error))
    except (Exception, SystemExit) as error:
        note = f"crashed with {type(error).__name__}: {error}"
        return replace(_inconclusive(claim), note=note, crash=traceback.format_exc())


def _judge(
    claim: Statement,
    settings: Settings,
    saved: list[Case],
    keep: Keep | None = None,
    pool: Workers | None = None,
) -> Result:
    started = time.monotonic()
    with one_blas_thread():
        if isinstance(claim, StatisticalClaim):
            options = settings.profile, settings.seed, settings.false_alarm, settings.seconds
            result = with_deduction(statistical.judge(claim, *options, pool), claim)
        else:
            assert isinstance(claim, Claim)
            profile = profile_named(settings.profile).within(settings.seconds, settings.max_size)
            result = deterministic.judge(
                claim, profile, settings.seed, saved, keep, settings.false_alarm
            )
    return replace(result, seconds=time.monotonic() - started)


def _inconclusive(claim: Statement) -> Result:
    return Result(claim.id, Verdict.INCONCLUSIVE, claim.expected, claim.evidence)


@cache
def _shipped_files() -> list[Mapping[str, Any]]:
    return counterexamples.in_folder(claims.SHIPPED_COUNTEREXAMPLES)


def _project_files(settings: Settings) -> list[Mapping[str, Any]]:
    if settings.folder is None or not settings.use_saved:
        return []
    return counterexamples.in_folder(settings.folder)


def _is_shipped(claim: Statement) -> bool:
    """Whether it is a false claim of the catalogue, or an unchanged copy of one."""
    named = any(counterexamples.claim_id(found) == claim.id for found in _shipped_files())
    return (
        named and description(claims.find(claim.id))["statement"] == description(claim)["statement"]
    )


def _saved_cases(
    claim: Statement, settings: Settings, project: list[Mapping[str, Any]]
) -> list[Case]:
    if not isinstance(claim, Claim) or not settings.use_saved or claim.is_asymptotic:
        return []
    shipped = _shipped_files() if _is_shipped(claim) else []
    return counterexamples.cases_for(claim, [*shipped, *project])


def _kept(claim: Statement, result: Result, settings: Settings) -> Result:
    """Saves a new counterexample. Failing to must not cost the verdict."""
    if not isinstance(claim, Claim) or result.failure is None or settings.folder is None:
        return result
    if result.replayed or _is_shipped(claim):
        return result
    path = settings.folder / counterexamples.file_name(claim, result.failure)
    try:
        documents.require_writable(path)
        counterexamples.save(path, claim, result.failure)
    except InvalidInput as error:
        return replace(result, note=f"the counterexample was not saved: {error}")
    return replace(result, saved_as=str(path))
