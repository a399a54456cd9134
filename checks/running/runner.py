"""Running many claims, and keeping what they find."""

import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from numbers import Integral
from pathlib import Path

from margincheck.checks import claims
from margincheck.checks.language.description import description
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Dossier
from margincheck.checks.model.result import Result
from margincheck.checks.model.statistical import StatisticalClaim
from margincheck.checks.orders.refuting import NegativeBound
from margincheck.checks.running.jobs import Cause, Job, Keep, Stopped, Waiting, Workers
from margincheck.checks.running.selection import Reference
from margincheck.checks.running.stopping import was_interrupted
from margincheck.checks.running.workers import GRACE_SECONDS
from margincheck.checks.search.profiles import QUICK, profile_named
from margincheck.checks.stored import counterexamples, documents
from margincheck.checks.stored.documents import Document
from margincheck.checks.verdicts import judging
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.false_alarms import false_alarm_of_each
from margincheck.checks.verdicts.foundations import resolved, used_claims, with_refuted_bases
from margincheck.checks.verdicts.lemmas import (
    for_a_lemma,
    is_used,
    lemmas_under,
    verdicts_for,
    with_verdicts,
)
from margincheck.checks.verdicts.proofs import require_usable
from margincheck.theory.errors import InvalidInput, for_each
from margincheck.theory.threads import one_blas_thread


@dataclass(frozen=True)
class Settings:
    profile: str = QUICK.name
    seed: int = 0
    use_saved: bool = True
    folder: Path | None = None  # a project's own counterexamples: read, and added to
    seconds: float | None = None  # a cap for each claim
    false_alarm: float = false_alarm_of_each(1)  # of each statistical claim
    max_size: int | None = None

    def __post_init__(self) -> None:
        profile_named(self.profile).within(self.seconds, self.max_size)
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InvalidInput(f"the seed is {self.seed!r}; it must be a whole number, 0 or more")


@dataclass(frozen=True)
class _Given:
    """What a run knows of a claim before it is judged. `verdicts` are those on its lemmas."""

    saved: Sequence[Case] = ()
    verdicts: Mapping[str, Result] = field(default_factory=dict)
    is_a_lemma: bool = False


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
        A limit on the search, and on that of each lemma that the claim uses. It is read between
        cases, so one slow case can overrun it.

    Returns
    -------
    Result
        The verdict, and the cases behind it.

    Examples
    --------
    >>> print(check("k-spike-example").verdict)
    proved
    """
    folder = None if counterexamples is None else Path(counterexamples)
    settings = Settings(profile, seed, use_saved, folder, seconds, max_size=max_size)
    return OneByOne(settings).check(claim)


class OneByOne:
    """A run in this process, that is given its claims one by one. A lemma is judged once in it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._of_lemmas: dict[Statement, Result] = {}

    def check(self, claim: Statement | str) -> Result:
        claim, settings, known = resolved(claim), self._settings, self._of_lemmas
        _require_usable([claim])
        project = _project_files(settings)
        for lemma in (each for each in lemmas_under(claim) if each not in known):
            saved, verdicts = _saved_cases(lemma, settings, project), verdicts_for(lemma, known)
            known[lemma] = _guarded(lemma, settings, _Given(saved, verdicts, True))
        if (result := known.get(claim)) is None:
            saved, verdicts = _saved_cases(claim, settings, project), verdicts_for(claim, known)
            result = _judge(claim, settings, _Given(saved, verdicts, is_used(claim)))
        if is_used(claim):
            known[claim] = result
        return with_refuted_bases(_kept(claim, result_of(claim, result), settings), claim, {}, {})


def run(
    references: Sequence[Reference],
    settings: Settings,
    pool: Workers,
    on_result: Callable[[Result], object] = lambda result: None,
) -> list[Result]:
    """A result for each claim, in order. After Ctrl-C the unfinished ones are inconclusive.

    The lemmas that they use are judged before them, whether or not those are among them.
    """
    chosen = {reference.id: reference.claim for reference in references}
    _require_usable(chosen.values())
    places, project = _with_lemmas(references), _project_files(settings)
    used = {lemma for claim in places for lemma in used_claims(claim).values()}
    sampled = sum(not isinstance(claim, Claim) or is_sampled(claim) for claim in places)
    settings = replace(settings, false_alarm=false_alarm_of_each(sampled))
    results = {claim: result_of(claim, Stopped(Cause.INTERRUPTED)) for claim in places}

    def finish(claim: Statement, answer: Result | Stopped[Result]) -> None:
        results[claim] = result_of(claim, answer)
        if chosen.get(claim.id) is claim:
            results[claim] = _kept(claim, results[claim], settings)
            on_result(results[claim])

    def job_for(claim: Statement) -> Job[Result]:
        saved, verdicts = _saved_cases(claim, settings, project), verdicts_for(claim, results)
        given = _Given(saved, verdicts, claim in used or is_used(claim))
        return partial(_in_a_worker, places[claim], settings, given)

    def take(whole: Sequence[Statement]) -> None:
        position = {claim: place for place, claim in enumerate(whole)}
        jobs = [
            Waiting(partial(job_for, claim), [position[x] for x in used_claims(claim).values()])
            for claim in whole
        ]
        limit = settings.seconds and settings.seconds + GRACE_SECONDS
        pool.each_when_ready(jobs, lambda place, x: finish(whole[place], x), limit)

    # A worker takes a whole claim. A long study of the catalogue shares out its trials instead.
    are_long = pool.count > 1 and (
        len(references) == 1 or profile_named(settings.profile).shares_trials
    )
    studies = [claim for claim in chosen.values() if isinstance(claim, StatisticalClaim)]
    is_unhurried = are_long and settings.seconds is None
    shared = [each for each in studies if is_unhurried and places[each].path is None]
    # The longest go first, and then the lemmas, so that no worker is left alone at the end.
    lemmas = [each for each in places if each in used]
    whole = [each for each in dict.fromkeys([*studies, *lemmas, *places]) if each not in shared]
    with suppress(KeyboardInterrupt):
        take(whole)
        for study in shared:
            if not was_interrupted():
                finish(study, _guarded(study, settings, _Given(), pool=pool))
    by_id = {id: results[claim] for id, claim in chosen.items()}
    return [with_refuted_bases(by_id[id], chosen[id], by_id, chosen) for id in chosen]


def _require_usable(chosen: Iterable[Statement]) -> None:
    """Refuses the claims if one of them, or a lemma under them, has a faulty `using`."""
    waiting = list(chosen)
    seen = set(waiting)
    for claim in waiting:
        waiting += (further := [x for x in used_claims(claim).values() if x not in seen])
        seen.update(further)
    for_each(require_usable, [each for each in waiting if isinstance(each, Claim) and each.using])


def _with_lemmas(references: Sequence[Reference]) -> dict[Statement, Reference]:
    """Says where a worker finds each of the claims, and each lemma under them."""
    places = {reference.claim: reference for reference in references}
    waiting = list(places)
    for claim in waiting:
        for id, lemma in used_claims(claim).items():
            if lemma not in places:
                places[lemma] = replace(places[claim], through=(*places[claim].through, id))
                waiting.append(lemma)
    return places


def result_of(claim: Statement, answer: Result | Stopped[Result]) -> Result:
    """Completes a job's answer. If the job was stopped, a counterexample in its draft stands."""
    if isinstance(answer, Result):
        return replace(answer, about=description(claim))
    note = answer.cause.value
    draft = decide(claim, Dossier()) if answer.draft is None else answer.draft
    crash = f"{claim.id}: {note}\n" if answer.cause is Cause.DIED else None
    return result_of(claim, replace(draft, note=note, crash=crash, is_doubted=not draft.failure))


def _in_a_worker(reference: Reference, settings: Settings, given: _Given, keep: Keep) -> Result:
    return _guarded(reference.claim, settings, given, keep)


def _guarded(
    claim: Statement,
    settings: Settings,
    given: _Given,
    keep: Keep | None = None,
    pool: Workers | None = None,
) -> Result:
    """Checks one claim, so that its crash neither stops the others nor reads as a verdict."""
    try:
        return _judge(claim, settings, given, keep, pool)
    except NegativeBound as error:
        return decide(claim, Dossier([evidence.Doubt(str(error), may_be_false=True)]))
    except (Exception, SystemExit) as error:
        crash = evidence.Crash(f"{type(error).__name__}: {error}", traceback.format_exc())
        return decide(claim, Dossier([crash, evidence.Doubt(f"crashed with {crash.summary}")]))


def _judge(
    claim: Statement,
    settings: Settings,
    given: _Given,
    keep: Keep | None = None,
    pool: Workers | None = None,
) -> Result:
    started = time.monotonic()
    profile = profile_named(settings.profile).within(settings.seconds, settings.max_size)
    if isinstance(claim, Claim):
        claim = with_verdicts(claim, given.verdicts)
        if given.is_a_lemma:
            profile = for_a_lemma(profile, claim)
    with one_blas_thread():
        result = judging.judge(
            claim, profile, settings.seed, given.saved, keep, settings.false_alarm, pool
        )
    return replace(result, seconds=time.monotonic() - started)


@cache
def _shipped_files() -> list[Document]:
    return counterexamples.in_folder(claims.SHIPPED_COUNTEREXAMPLES)


def _project_files(settings: Settings) -> list[Document]:
    if settings.folder is None or not settings.use_saved:
        return []
    return counterexamples.in_folder(settings.folder)


def _is_shipped(claim: Statement) -> bool:
    """Whether it is a false claim of the catalogue, or an unchanged copy of one."""
    named = any(counterexamples.claim_id(found) == claim.id for found in _shipped_files())
    return (
        named and description(claims.find(claim.id))["statement"] == description(claim)["statement"]
    )


def _saved_cases(claim: Statement, settings: Settings, project: list[Document]) -> list[Case]:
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
