"""`margincheck verify`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from margincheck.checks.model.claim import Statement
from margincheck.checks.model.result import Result, Verdict
from margincheck.checks.running import runner
from margincheck.checks.running.probing import probe
from margincheck.checks.running.selection import select
from margincheck.checks.running.stopping import time_limit, was_interrupted
from margincheck.checks.running.workers import workers
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import findings, terminal

_DETAILED_UP_TO = 3
# A file of claims may import heavy libraries, which --seconds should not have to cover.
_LOADING_SECONDS = 15


def run(options: Namespace) -> Exit:
    with time_limit(options.seconds and options.seconds + _LOADING_SECONDS, "loading the claims"):
        references = select(options.targets, _warn_of_passed_over)
    settings = runner.Settings(
        options.profile,
        options.seed,
        not options.no_saved,
        options.counterexamples,
        options.seconds,
    )
    if options.report:
        from margincheck.cli.report import document, pages

        pages.require_folder(options.report)
    with workers(options.jobs, options.scheduler) as pool:
        with terminal.progress(len(references)) as step:
            results = runner.run(
                references,
                settings,
                pool,
                lambda r: step(f"{r.id}: {r.verdict} in {r.seconds:.1f} s"),
            )
        probes = {}
        if options.report and not was_interrupted():
            with terminal.progress(None, "premises and constants") as step:
                probes = probe(
                    references, results, settings, pool, lambda id: step(f"{id}: probed")
                )
    # The search of a constant may have refuted the claim as stated.
    results = [probes[r.id].result if r.id in probes else r for r in results]
    claims = [reference.claim for reference in references]
    for crash in dict.fromkeys(result.crash for result in results if result.crash):
        sys.stderr.write(crash)
    if options.json:
        found = list(map(findings.result_json, claims, results))
        about = {"profile": settings.profile, "seed": settings.seed}
        print_json("verify", **about, false_alarm=findings.false_alarm(results), claims=found)
    else:
        _print(claims, results, settings)
    if options.report:
        pages.save(document.of(references, results, probes, settings), options.report)
        terminal.say(f"The report is {options.report / 'report.html'}", to_stderr=True)
    return exit_status(results)


def _warn_of_passed_over(claim: Statement) -> None:
    terminal.warn(f"{claim.id} is made by an imported file, and is not run; name that file too")


def exit_status(results: Sequence[Result]) -> Exit:
    if any(result.unexpected for result in results):
        return Exit.UNEXPECTED
    if any(result.crash for result in results):
        return Exit.INTERNAL_ERROR
    return Exit.AS_EXPECTED if all(r.as_expected for r in results) else Exit.INCONCLUSIVE


def _print(claims: list[Statement], results: list[Result], settings: runner.Settings) -> None:
    terminal.table(
        ["claim", "verdict", "evidence", ">cases", "sizes"],
        [[r.id, _verdict(r), r.evidence, str(r.cases), findings.sizes(r)] for r in results],
    )
    for claim, result in zip(claims, results, strict=True):
        if not result.as_expected or len(results) <= _DETAILED_UP_TO:
            terminal.say("", findings.explanation(claim, result))
    if chance := findings.false_alarm(results):
        terminal.say("", f"The chance of a false alarm in this run is at most {chance:.2g}.")
    counts = Counter(result.verdict for result in results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    amiss = sum(not result.as_expected for result in results)
    outcome = f"{amiss} not as expected" if amiss else "all as expected"
    terminal.say(
        f"\n{tally}: {outcome} (profile {settings.profile}, seed {settings.seed})",
        style="bold red" if amiss else "bold green",
    )


def _verdict(result: Result) -> tuple[str, str]:
    if result.unexpected:
        return f"{result.verdict}, UNEXPECTED", "bold red"
    if result.verdict is Verdict.REFUTED:
        return "refuted, as expected", "green"
    return result.verdict, "green" if result.as_expected else "yellow"
