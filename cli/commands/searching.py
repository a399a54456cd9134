"""`margincheck try` and `margincheck prove`: the search, and its result."""

import math
from argparse import Namespace
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from margincheck.checks.model import wording
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.evidence import Standing
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running.jobs import Keep, News
from margincheck.checks.running.runner import result_of
from margincheck.checks.running.stopping import time_limit
from margincheck.checks.running.workers import Limit, alone
from margincheck.checks.search.profiles import timed_profile
from margincheck.checks.stored import counterexamples, documents
from margincheck.checks.verdicts import stored_proofs
from margincheck.checks.verdicts.judging import judge
from margincheck.checks.verdicts.proofs import require_usable
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import terminal

STATUSES = {Verdict.REFUTED: Exit.UNEXPECTED, Verdict.INCONCLUSIVE: Exit.INCONCLUSIVE}


def search_and_show(claim: Claim, options: Namespace, limit: Limit) -> Exit:
    with time_limit(limit.left(), "reading the saved counterexamples"):
        if claim.using:
            require_usable(claim)
        if options.save:
            documents.require_writable(options.save)
        files = [] if options.no_saved else counterexamples.in_folder(options.counterexamples)
        saved = counterexamples.cases_for(claim, files)
    with terminal.progress(None, "searching") as show:
        answer = alone(partial(_search, claim, options, saved, limit), limit, show)
    result = result_of(claim, answer)
    try:
        if options.save and result.failure:
            counterexamples.save(options.save, claim, result.failure)
            result = replace(result, saved_as=str(options.save))
        elif options.save and result.proof and result.verdict is Verdict.PROVED:
            typed = {name: getattr(options, name) for name in ("over", "let", "given", "using")}
            typed |= {"then": options.then[0], "steps": options.step}
            if result.constants:
                typed["constants"] = result.constants
            documents.write(options.save, stored_proofs.as_text(typed, result))
            result = replace(result, saved_as=str(options.save))
        elif options.save and result.verdict is Verdict.PROVED:
            result = replace(result, note=f"{result.note}, so there is no proof to save")
    finally:
        _show(result, options)
    return STATUSES.get(result.verdict, Exit.AS_EXPECTED if result else Exit.INCONCLUSIVE)


def _search(
    claim: Claim, options: Namespace, saved: list[Case], limit: Limit, keep: Keep
) -> Result:
    with threadpool_limits(1):
        profile = timed_profile(limit.for_search(), options.max_size)
        return judge(claim, profile, options.seed, saved, keep, tell=lambda x: keep(_news(x)))


def _news(standing: Standing) -> News:
    if standing.has_failed:
        return News("refuted; making the counterexample smaller")
    parts = [f"size {standing.size} reached"] if standing.size else []
    if standing.ratio > 0:
        # It is rounded down, so that a case which holds never shows as a tie that it is not.
        parts.append(f"closest ratio {math.floor(standing.ratio * 10**4 + 1e-6) / 10**4:.4f}")
    return News(": ".join(filter(None, ["searching", ", ".join(parts)])))


def _show(result: Result, options: Namespace) -> None:
    if options.json:
        print_json(options.command, **wording.as_json(result), seed=options.seed)
        return
    heading = f"{result.verdict}: {result.about['statement']}"
    if options.command == "prove" and result.verdict not in (Verdict.PROVED, Verdict.REFUTED):
        terminal.say(
            f"not proved: {result.note or 'no method of the prover closes it'}", style="bold"
        )
        terminal.say(f"  {heading}", *wording.details(replace(result, note="")))
    else:
        terminal.say(heading, style="bold")
        terminal.say(*wording.details(result))
    if result.failure and wording.is_shown_in_brief(result.failure.case) and not result.saved_as:
        terminal.say("  To keep the whole counterexample, add --save FILE or --json.")
    if result.proof and result.proof.facts:
        terminal.say("  `margincheck show ID` states each of those facts.")
    elif result.verdict is Verdict.HELD and not result.proof:
        advice = "" if result.size_limit else " (see --max-size)"
        reach = f" with {wording.sizes(result)}{advice}" if result.sizes else ""
        terminal.say(f"  No counterexample was found{reach}. That is evidence, and not a proof.")
