"""`margincheck verify`."""

import gc
import sys
from argparse import Namespace
from collections.abc import Sequence

from margincheck.checks.claims import OF_THE_PAPER
from margincheck.checks.model import wording
from margincheck.checks.model.claim import Statement
from margincheck.checks.model.result import Result
from margincheck.checks.running import runner
from margincheck.checks.running.probing import probe
from margincheck.checks.running.processes import OBJECTS_BETWEEN_COLLECTIONS
from margincheck.checks.running.selection import in_groups, select
from margincheck.checks.running.stopping import time_limit, was_interrupted
from margincheck.checks.running.workers import workers
from margincheck.checks.stored.lemma_files import NotRead
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import terminal, verdicts

# A file of claims may import heavy libraries, which --seconds should not have to cover.
_LOADING_SECONDS = 15


def run(options: Namespace) -> Exit:
    # Loading the claims makes many objects, and hardly any garbage.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    not_read: list[NotRead] = []
    with time_limit(options.seconds and options.seconds + _LOADING_SECONDS, "loading the claims"):
        references = select(options.targets, _warn_of_passed_over, not_read.append)
    terminal.warn(*map(str, not_read))
    references = in_groups(references, options.group)
    settings = runner.Settings(
        options.profile,
        options.seed,
        not options.no_saved,
        options.counterexamples,
        options.seconds,
        max_size=options.max_size,
    )
    if options.report:
        from margincheck.cli.report import document, pages

        pages.require_folder(options.report)
    with workers(options.jobs, options.scheduler) as pool:
        with terminal.progress(len(references), verbose=options.verbose) as step:
            results = runner.run(
                references,
                settings,
                pool,
                lambda r: step(f"{r.id}: {r.verdict} in {r.seconds:.1f} s"),
            )
        probes = {}
        if options.report and not was_interrupted():
            with terminal.progress(None, "premises and constants", verbose=options.verbose) as step:
                probes = probe(
                    references,
                    results,
                    settings,
                    pool,
                    lambda id: step(f"{id}: probed"),
                    terminal.warn,
                )
    # The search of a constant may have refuted the claim as stated.
    results = [probes[r.id].result if r.id in probes else r for r in results]
    for crash in dict.fromkeys(result.crash for result in results if result.crash):
        sys.stderr.write(crash)
    if options.json:
        found = list(map(wording.as_json, results))
        about: dict[str, object] = {"profile": settings.profile, "seed": settings.seed}
        about["not_read"] = list(map(str, not_read))
        print_json("verify", **about, false_alarm=wording.false_alarm(results), claims=found)
    else:
        is_of_paper = set(options.group) <= set(OF_THE_PAPER)
        is_brief = is_of_paper and not (options.targets or options.verbose)
        verdicts.show(results, settings, is_brief=is_brief)
        if unexpected := sum(not each.is_expected for each in not_read):
            terminal.say(f"Not read, and so not checked: {unexpected}", style="bold red")
    if options.report:
        pages.save(document.of(references, results, probes, settings), options.report)
        terminal.say(f"The report is {options.report / 'report.html'}", to_stderr=True)
    status = exit_status(results)
    is_whole = all(each.is_expected for each in not_read)
    return Exit.INCONCLUSIVE if status is Exit.AS_EXPECTED and not is_whole else status


def _warn_of_passed_over(claim: Statement) -> None:
    terminal.warn(f"{claim.id} is made by an imported file, and is not run; name that file too")


def exit_status(results: Sequence[Result]) -> Exit:
    if any(result.unexpected for result in results):
        return Exit.UNEXPECTED
    if any(result.crash for result in results):
        return Exit.INTERNAL_ERROR
    return Exit.AS_EXPECTED if all(r.as_expected for r in results) else Exit.INCONCLUSIVE
