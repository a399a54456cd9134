"""For a report: which premises each claim needs, and how far its constants can move."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import joblib
from threadpoolctl import threadpool_limits

from margincheck.checks.model.claim import Claim
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running.profiles import profile_named
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.selection import Reference
from margincheck.checks.running.sharpening import (
    ConstantFinding,
    ConstantSearch,
    PremiseFinding,
    without_premise,
)
from margincheck.checks.search.hunter import can_hunt
from margincheck.checks.search.tally import Tally

_BISECTIONS = {"quick": 3, "ci": 6, "deep": 10}


@dataclass(frozen=True)
class Probes:
    premises: Sequence[PremiseFinding] = ()
    constants: Sequence[ConstantFinding] = ()


def probe(
    references: Sequence[Reference],
    results: Sequence[Result],
    settings: Settings,
    on_done: Callable[[str], object],
) -> dict[str, Probes]:
    """For the claims that held and that the optimiser can search. Ctrl-C keeps those finished."""
    chosen = [
        reference
        for reference, result in zip(references, results, strict=True)
        if result.verdict is result.expected is Verdict.HELD and _is_worth_probing(reference)
    ]
    found = {}
    with suppress(KeyboardInterrupt):
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
        for id, probes in parallel(joblib.delayed(_probed)(each, settings) for each in chosen):
            found[id] = probes
            on_done(id)
    return found


def _is_worth_probing(reference: Reference) -> bool:
    claim = reference.claim
    return (
        isinstance(claim, Claim) and bool(claim.given or claim.constants) and can_hunt(Tally(claim))
    )


def _probed(reference: Reference, settings: Settings) -> tuple[str, Probes]:
    claim, profile = reference.claim, profile_named(settings.profile)
    assert isinstance(claim, Claim)
    profile = replace(profile, budget=profile.budget.within(settings.seconds))
    premises, constants = [], []
    with threadpool_limits(1):
        # Outside its premises or its constants a claim's own code may well fail: no finding then.
        for index in range(len(claim.given)):
            with suppress(Exception):
                premises.append(without_premise(claim, index, profile, settings.seed))
        for name in claim.constants:
            with suppress(Exception):
                search = ConstantSearch(claim, name, profile, settings.seed)
                search.narrow(_BISECTIONS[profile.name])
                constants.append(search.finding())
    return claim.id, Probes(premises, constants)
