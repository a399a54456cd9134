"""Running many claims, and keeping what they find."""

import contextlib
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from margincheck.checks import claims
from margincheck.checks.files import counterexamples, documents
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.running import deterministic, statistical
from margincheck.checks.running.profiles import profile_named
from margincheck.checks.running.selection import Reference
from margincheck.theory.errors import InvalidInput

_INTERRUPTED = "interrupted before it finished"


@dataclass(frozen=True)
class Settings:
    profile: str = "quick"
    seed: int = 0
    use_saved: bool = True
    folder: Path | None = None  # a project's own counterexamples: read, and added to
    seconds: float | None = None  # a cap for each claim
    false_alarm: float = statistical.false_alarm_of_each(1)  # of each statistical claim

    def __post_init__(self) -> None:
        profile_named(self.profile)
        if self.seed < 0:
            raise InvalidInput(f"the seed is {self.seed}; it must be 0 or more")


def check(
    claim: Statement | str,
    *,
    profile: str = "quick",
    seed: int = 0,
    use_saved: bool = True,
    counterexamples: Path | str | None = None,
) -> Result:
    """The verdict on a claim, or on the catalogue's claim with that id.

    Cases saved in the folder `counterexamples` are tried first, and a new one is saved there.

    >>> check("k-spike-example").verdict
    <Verdict.PROVED: 'proved'>
    """
    claim = claims.find(claim) if isinstance(claim, str) else claim
    if not isinstance(claim, Statement):
        raise InvalidInput(f"{claim!r:.60} is neither a claim nor an id")
    folder = None if counterexamples is None else Path(counterexamples)
    settings = Settings(profile, seed, use_saved, folder)
    result = _judge(claim, settings, _saved_cases(claim, settings, _project_files(settings)))
    return _kept(claim, result, settings)


def run(
    references: Sequence[Reference],
    settings: Settings,
    on_result: Callable[[Result], object] = lambda result: None,
) -> list[Result]:
    """A result for each claim, in order. After Ctrl-C the unfinished ones are inconclusive."""
    chosen = {reference.id: reference.claim for reference in references}
    project = _project_files(settings)
    sampled = sum(isinstance(claim, StatisticalClaim) for claim in chosen.values())
    settings = replace(settings, false_alarm=statistical.false_alarm_of_each(sampled))
    tasks = [(r, settings, _saved_cases(chosen[r.id], settings, project)) for r in references]
    finished: dict[str, Result] = {}
    note, crash = _INTERRUPTED, None
    try:
        for result in _results(tasks):
            finished[result.id] = _kept(chosen[result.id], result, settings)
            on_result(result)
    except KeyboardInterrupt:
        pass
    except Exception as error:
        note, crash = f"the workers failed: {type(error).__name__}", traceback.format_exc()
    return [finished.get(id) or _inconclusive(claim, note, crash) for id, claim in chosen.items()]


def all_finished(results: Sequence[Result]) -> bool:
    return not any(result.crash or result.note == _INTERRUPTED for result in results)


def _results(tasks: list[tuple[Reference, Settings, list[Case]]]) -> Iterator[Result]:
    """A worker takes a whole claim, but a deep study stays here and shares out its trials."""
    whole = [task for task in tasks if len(tasks) > 1 and not _is_deep_study(*task[:2])]
    # The longest go first, so that no worker is left alone with one at the end.
    whole.sort(key=lambda task: not isinstance(task[0].claim, StatisticalClaim))
    if whole:
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
        yield from parallel(joblib.delayed(_guarded)(*task) for task in whole)
    for task in tasks:
        if task not in whole:
            yield _guarded(*task, parallel=task[0].path is None)


def _is_deep_study(reference: Reference, settings: Settings) -> bool:
    return settings.profile == "deep" and isinstance(reference.claim, StatisticalClaim)


def _guarded(
    reference: Reference, settings: Settings, saved: list[Case], *, parallel: bool = False
) -> Result:
    """A crash in one claim must neither stop the others nor read as a verdict."""
    claim = reference.claim
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return _judge(claim, settings, saved, parallel=parallel)
    except (Exception, SystemExit) as error:
        note = f"crashed with {type(error).__name__}: {error}"
        return _inconclusive(claim, note, traceback.format_exc())


def _judge(
    claim: Statement, settings: Settings, saved: list[Case], *, parallel: bool = False
) -> Result:
    started = time.monotonic()
    with threadpool_limits(1):
        if isinstance(claim, StatisticalClaim):
            options = settings.profile, settings.seed, settings.false_alarm, settings.seconds
            result = statistical.judge(claim, *options, parallel=parallel)
        else:
            assert isinstance(claim, Claim)
            profile = profile_named(settings.profile)
            profile = replace(profile, budget=profile.budget.within(settings.seconds))
            result = deterministic.judge(claim, profile, settings.seed, saved)
    return replace(result, seconds=time.monotonic() - started)


def _inconclusive(claim: Statement, note: str, crash: str | None) -> Result:
    verdict = Verdict.INCONCLUSIVE
    return Result(claim.id, verdict, claim.expected, claim.evidence, note=note, crash=crash)


@cache
def _shipped_files() -> list[Mapping[str, Any]]:
    return counterexamples.in_folder(claims.SHIPPED_COUNTEREXAMPLES)


def _project_files(settings: Settings) -> list[Mapping[str, Any]]:
    if settings.folder is None or not settings.use_saved:
        return []
    return counterexamples.in_folder(settings.folder)


def _is_shipped(claim: Statement) -> bool:
    named = any(counterexamples.claim_id(found) == claim.id for found in _shipped_files())
    return named and claims.catalogue().get(claim.id) is claim


def _saved_cases(
    claim: Statement, settings: Settings, project: list[Mapping[str, Any]]
) -> list[Case]:
    if not isinstance(claim, Claim) or not settings.use_saved:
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
