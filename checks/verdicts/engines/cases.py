"""The search of exact cases."""

import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator

from margincheck.checks.formula.tree import OverKind, has
from margincheck.checks.language.outcomes import Status, witness
from margincheck.checks.language.sizes import has_continuous_law
from margincheck.checks.language.ties import with_ties
from margincheck.checks.model import evidence
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Dossier, Piece, Progress
from margincheck.checks.model.result import Evidence, Result, Verdict, Witness
from margincheck.checks.operations.exact_numbers import Undefined
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.hunter import has_numeric_form
from margincheck.checks.search.investigation import Investigation
from margincheck.checks.search.profiles import Profile
from margincheck.checks.search.short_hunt import short_budget
from margincheck.checks.search.tally import Tally
from margincheck.checks.verdicts.decision import decide
from margincheck.checks.verdicts.inquiry import Inquiry
from margincheck.theory.errors import Undecided

_SECONDS_BETWEEN_DRAFTS = 0.5


def search(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """Fills the tally, and pauses at each `Progress`. A proof may end it, but never excuses it."""
    search, tally = inquiry.search, inquiry.search.tally
    if inquiry.saved:
        yield evidence.SavedCases(still_fail=search.replay(inquiry.saved))
    if inquiry.keep:
        tally.on_check = _drafting(search, inquiry.keep)
    if tally.simplest is not None:
        return
    for progress in search.stages():
        yield progress
        if _is_over(inquiry) or _has_enough_for_a_known_proof(inquiry, progress):
            break
    tally.raise_unless_refuted()
    yield Progress.END
    is_proved = inquiry.found.has(evidence.Proved) and not inquiry.found.has(evidence.Vacuous)
    wants_a_hunt = not (search.has_hunted or search.budget.has_a_proof)
    if is_proved and tally.simplest is None and wants_a_hunt:
        search.hunt_apart(short_budget(inquiry.claim, search.budget))


def _is_over(inquiry: Inquiry[Claim]) -> bool:
    """A search that a proof has overtaken ends its first round, which is then the short hunt."""
    search = inquiry.search
    if not inquiry.is_settled:
        return False
    is_proved = search.tally.simplest is None and not inquiry.found.has(evidence.Vacuous)
    return not (is_proved and search.hunter and search.searched) or search.has_glanced


def _has_enough_for_a_known_proof(inquiry: Inquiry[Claim], progress: Progress) -> bool:
    """Such a claim needs the optimiser's long rounds only if too few cases were drawn."""
    search, tally = inquiry.search, inquiry.search.tally
    if progress is not Progress.TURN or not (inquiry.known and search.has_drawn):
        return False
    return min(tally.cases, 3 * tally.nontrivial) >= search.budget.cases


def tallied(inquiry: Inquiry[Claim], budget: Budget) -> Iterator[Piece]:
    """What the tally shows, once every engine has added its cases."""
    claim, search, tally = inquiry.claim, inquiry.search, inquiry.search.tally
    saved = inquiry.found.latest(evidence.SavedCases)
    is_new = not (saved and saved.still_fail)
    if tally.simplest is not None and is_new and inquiry.simplifies:
        search.simplify()
    tally.raise_unless_refuted()
    yield (coverage := _coverage(search))
    yield from _crashes(tally)
    # The cases of a generator compare two answers, which are equal or not, and never close.
    has_slack = claim.over.generator is None
    if tally.simplest is not None:
        largest = tally.shown(tally.worst) if tally.worst is not None and has_slack else None
        yield evidence.Counterexample(tally.shown(tally.simplest), largest=largest)
        return
    if inquiry.has_a_case:
        yield evidence.Satisfiable()
    if not tally.variables and tally.cases and claim.evidence is not Evidence.FLOAT:
        yield evidence.DecidedExactly()
    if tally.suspect is not None:
        yield evidence.Suspect(_with_ties(claim, tally.suspect))
    closest = tally.shown(tally.closest) if tally.closest is not None and has_slack else None
    doubt = _why_undecided(tally)
    if weakness := doubt or _why_too_few(tally, inquiry.profile):
        yield evidence.TooWeak(weakness, lacks_cases=not doubt)
        yield evidence.Closest(closest)
    else:
        limits = _limits_of(search)
        if limits and coverage.remark:
            limits += f"; {coverage.remark}"
        yield evidence.Survived(limits)
        yield evidence.Closest(closest, search.is_closest_at_limit, search.size_limit)


def _coverage(search: Investigation) -> evidence.Coverage:
    tally, claim = search.tally, search.tally.claim
    too_close = tally.examples.get(Status.TOO_CLOSE)
    undefined = tally.examples.get(Status.UNDEFINED)
    remark = ""
    if too_close:
        remark = f"undecided cases: {too_close[1].reason}"
    elif undefined:
        remark = f"undefined cases: {undefined[1].reason}"
    asks_for_consistent = bool(claim.chances) and claim.expected is Verdict.CONSISTENT
    return evidence.Coverage(
        cases=tally.cases,
        nontrivial=tally.nontrivial,
        undecided=tally.counts[Status.UNDECIDED] + tally.counts[Status.TOO_CLOSE],
        undefined=tally.counts[Status.UNDEFINED],
        searched=search.searched,
        sizes=search.sizes if tally.simplest is None else tally.sizes,
        undefined_example=claim.over.as_json(undefined[0]) if undefined else None,
        remark=remark,
        is_of_chance=has_continuous_law(claim) or asks_for_consistent,
    )


def _crashes(tally: Tally) -> Iterator[evidence.Crash]:
    for error in tally.crashes[:1]:
        summary = f"{type(error).__name__}: {error}"
        yield evidence.Crash(summary, "".join(traceback.format_exception(error)))


def _drafting(search: Investigation, keep: Callable[[Result], object]) -> Callable[[], None]:
    """Returns a function that keeps a draft now and then, and at once when a case has failed."""
    tally, due, was_refuted = search.tally, 0.0, False

    def draft() -> None:
        nonlocal due, was_refuted
        is_refuted = tally.simplest is not None
        if is_refuted == was_refuted and time.monotonic() <= due:
            return
        found = Dossier([_coverage(search), *_crashes(tally)])
        if tally.simplest is None:
            found.add(evidence.Doubt(""))  # whoever stops the search will say why
        else:
            found.add(evidence.Counterexample(tally.shown(tally.simplest)))
        keep(decide(tally.claim, found))
        due, was_refuted = time.monotonic() + _SECONDS_BETWEEN_DRAFTS, is_refuted

    return draft


def _with_ties(claim: Claim, case: Case) -> Witness:
    """Shows a case as if the numbers that are too close to call were equal."""
    try:
        return witness(claim, case, evaluator=with_ties(claim))
    except (Undefined, Undecided):
        return Witness(claim.over.as_json(case), 0.0, ())


def _why_undecided(tally: Tally) -> str:
    """Says which open cases rule out `held`, although none failed. It is empty if none do."""
    if tally.suspect is not None:
        if any(has(each, OverKind) for each in tally.claim.formulas):
            outcome = tally.recall(tally.suspect)
            return (
                f"a case seems to fail, but that is not shown: {outcome.reason if outcome else ''}"
            )
        return "a case fails if two numbers are equal, and they are too close to call"
    if tally.counts[Status.UNDECIDED]:
        # A limit hides a whole region, such as all large sizes, and a counterexample may lie there.
        reason = tally.examples[Status.UNDECIDED][1].reason
        return f"{tally.counts[Status.UNDECIDED]} cases were undecided: {reason}"
    if tally.counts[Status.TOO_CLOSE] > tally.cases:
        return f"most cases were undecided: {tally.examples[Status.TOO_CLOSE][1].reason}"
    return ""


def _why_too_few(tally: Tally, profile: Profile) -> str:
    """Says why the cases are too few for `held`. It is empty if they are enough."""
    if tally.cases and tally.is_exhausted and (tally.claim.proof or not tally.variables):
        return ""
    if tally.cases >= profile.least_cases and tally.nontrivial >= profile.least_nontrivial:
        return ""
    cause = _why_left_out(tally)
    if cause and not tally.cases:
        return f"no case could be decided: {cause}"
    met = "met the premises" if tally.claim.premises else "were decided"
    counts = (
        f"{tally.cases} cases {met}, {tally.nontrivial} of them non-trivial;"
        f" `held` needs {profile.least_cases} and {profile.least_nontrivial}"
    )
    return f"{counts}; others were left out because {cause}" if cause else counts


def _why_left_out(tally: Tally) -> str:
    """The most common reason for which a case was not counted, if any was not."""
    reasons = Counter(tally.passed_over)
    if undefined := tally.examples.get(Status.UNDEFINED):
        reasons[f"it has no value: {undefined[1].reason}"] = tally.counts[Status.UNDEFINED]
    return reasons.most_common(1)[0][0] if reasons else ""


def _limits_of(search: Investigation) -> str:
    """Says why the optimiser did less than it usually does, if so."""
    tally = search.tally
    if not tally.variables or tally.domain.generator:
        return ""
    if search.hunter is None and tally.domain.admits_all:
        return "no optimiser ran, since a built-in quantity in it has no fast form in floats"
    if search.hunter is None:
        return "no optimiser ran, since it would leave the cases of the domain's own strategy"
    if not has_numeric_form(tally):
        return "a quantity has no numeric form, so the optimiser ran on exact cases, and far fewer"
    return ""
