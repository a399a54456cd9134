"""The two jobs that a worker does on a reading of a paper: a glance, and the whole examination."""

import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import NamedTuple

from margincheck.checks.kernel.library import facts
from margincheck.checks.language.description import statement
from margincheck.checks.language.parser import conjecture
from margincheck.checks.language.sizes import is_sampled
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Result
from margincheck.checks.papers.reading import Reading
from margincheck.checks.papers.review import Finding
from margincheck.checks.python.creation import unregistered
from margincheck.checks.running.jobs import Keep
from margincheck.checks.running.runner import Settings, result_of
from margincheck.checks.search.profiles import GLANCE, QUICK, Profile, timed_profile
from margincheck.checks.search.short_hunt import short_budget
from margincheck.checks.verdicts.judging import judge
from margincheck.theory.errors import InvalidInput, Undecided
from margincheck.theory.threads import one_blas_thread

# A search loads these when it first needs them, which can take longer than the search itself.
_LOADED_LATE = "cmaes", "cvc5", "hypothesis.strategies", "scipy.linalg", "z3"
# The optimiser may try so many cases for each second. Most searches end well within their time.
_SEARCHED_A_SECOND = 1000
_MOST_SECONDS_IF_UNREAD = 3.0
# With less time than this, a claim that must be sampled needs all of it for its tests.
_SECONDS_TO_PROVE_AND_SAMPLE = 5.0


class Outcome(NamedTuple):
    """A job's finding, and the seconds that count against its allowance."""

    finding: Finding
    seconds: float = 0.0
    is_sampled: bool = False


@cache
def load_libraries() -> None:
    """Loads what most searches need, so that no claim pays for it. A fork inherits all of it."""
    for name in _LOADED_LATE:
        import_module(name)
    facts()


def untried(reading: Reading, obstacle: str = "") -> Finding:
    """The finding on a reading that no worker has seen. Its statement is the reading's own text."""
    if reading.then is None:
        return Finding(reading)
    premises = " and ".join(reading.given)
    formula = f"if {premises}, then {reading.then}" if premises else reading.then
    text = "; ".join([*(f"let {line}" for line in reading.let), formula])
    return Finding(reading, text, obstacle=obstacle)


def glance(reading: Reading, settings: Settings, keep: Keep) -> Outcome:
    """Builds the claim, and gives it the short search in which most slips show.

    A claim that no single exact case can refute has no short search, and gets no result here.
    Time spent waiting for a core is not counted, so a busy machine leaves no line unsearched.
    """
    load_libraries()
    started, started_on_a_core = time.monotonic(), time.process_time()

    def search(claim: Claim) -> Outcome:
        if claim.existing or claim.is_asymptotic or is_sampled(claim):
            return Outcome(Finding(reading, statement(claim)), is_sampled=is_sampled(claim))
        whole = GLANCE.within(settings.seconds, settings.max_size).budget
        profile = replace(GLANCE, budget=short_budget(claim, whole))
        return Outcome(_judged(reading, claim, profile, settings, keep))

    outcome = _guarded(reading, search)
    # A worker of a cluster has several threads, whose time on a core is counted together.
    seconds = min(time.monotonic() - started, time.process_time() - started_on_a_core)
    return outcome._replace(seconds=seconds)


def examine(reading: Reading, settings: Settings, keep: Keep) -> Outcome:
    """Gives the claim the prover and the whole search."""
    load_libraries()
    started = time.monotonic()

    def search(claim: Claim) -> Outcome:
        return Outcome(_judged(reading, claim, _whole_profile(claim, settings), settings, keep))

    return _guarded(reading, search)._replace(seconds=time.monotonic() - started)


def _whole_profile(claim: Claim, settings: Settings) -> Profile:
    """The profile of `try`, except that its search ends after an effort that suits its time.

    The prover goes first, since the search has had its glance.
    """
    assert settings.seconds is not None
    seconds, cases = settings.seconds, QUICK.budget.cases
    searched = max(seconds * _SEARCHED_A_SECOND, QUICK.budget.searched)
    if claim.unread:  # no search can refute it
        seconds, searched = min(seconds, _MOST_SECONDS_IF_UNREAD), QUICK.budget.searched
    timed = timed_profile(seconds, settings.max_size)
    budget = replace(timed.budget, cases=cases, searched=searched, proves_first=True)
    if is_sampled(claim) and seconds < _SECONDS_TO_PROVE_AND_SAMPLE:
        budget = replace(budget, tries_methods=False)
    return replace(timed, budget=budget)


def _judged(
    reading: Reading, claim: Claim, profile: Profile, settings: Settings, keep: Keep
) -> Finding:
    def finding(result: Result) -> Finding:
        return Finding(reading, statement(claim), result_of(claim, result), crash=result.crash)

    def keep_draft(draft: Result) -> None:
        keep(Outcome(finding(draft)))

    with one_blas_thread():
        return finding(judge(claim, profile, settings.seed, (), keep_draft, settings.false_alarm))


def _guarded(reading: Reading, search: Callable[[Claim], Outcome]) -> Outcome:
    """Builds the claim and searches it. Whatever goes wrong costs this reading only."""
    assert reading.then is not None
    claim = None
    try:
        with unregistered():
            # The id seeds the search, so a statement's verdict does not depend on its place.
            claim = conjecture(
                "conjecture",
                let=reading.let,
                given=reading.given,
                then=reading.then,
                unread=reading.unread,
            )
        return search(claim)
    except (InvalidInput, Undecided) as error:
        if claim is None:
            return Outcome(Finding(reading, obstacle=str(error)))
        return Outcome(untried(reading, str(error)))
    except (Exception, SystemExit) as error:
        finding = untried(reading, f"crashed with {type(error).__name__}: {error}")
        return Outcome(replace(finding, crash=traceback.format_exc()))
