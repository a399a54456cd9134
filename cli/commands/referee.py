"""`margincheck referee`."""

import sys
from argparse import Namespace

from margincheck.checks.model.result import Verdict
from margincheck.checks.papers.reading import NOT_READ
from margincheck.checks.papers.results import read_results
from margincheck.checks.papers.review import Finding, Review
from margincheck.checks.papers.source.paper import read_paper
from margincheck.checks.running.refereeing import Refereeing
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.workers import workers
from margincheck.checks.stored import documents, drafts
from margincheck.cli.report import paper_document
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import review as review_text
from margincheck.cli.text import terminal


def run(options: Namespace) -> Exit:
    settings = Settings(seed=options.seed, seconds=options.seconds, max_size=options.max_size)
    if options.draft:
        documents.require_new(options.draft)
    if options.report:
        from margincheck.cli.report import pages

        pages.require_folder(options.report)
    paper = read_paper(options.file)
    results = read_results(paper)
    refereeing = Refereeing(options.file, paper, results, settings)
    with workers(options.jobs, options.scheduler) as pool:
        if options.draft and results:
            documents.create(options.draft, drafts.as_text(results, options.file, options.draft))
        with terminal.progress(refereeing.count, "searching") as step:

            def on_finding(finding: Finding) -> None:
                place = review_text.path_of(options.file, finding.reading.place)
                step(f"{place}: {finding.verdict or NOT_READ}")

            review = refereeing.run(pool, on_finding)
    for crash in dict.fromkeys(each.crash for each in review.findings if each.crash):
        sys.stderr.write(terminal.printable(crash))
    if options.json:
        print_json(paper_document.FORMAT, **paper_document.fields(review, settings))
    else:
        review_text.show(review)
    if options.draft and results:
        terminal.say(f"The draft is {options.draft}", to_stderr=True)
    elif options.draft:
        terminal.warn("no draft was written, since the paper has no results")
    if options.report:
        fields = paper_document.fields(review, settings, for_a_report=True)
        pages.save(documents.document(paper_document.REPORT_FORMAT, **fields), options.report)
        terminal.say(f"The report is {options.report / 'report.html'}", to_stderr=True)
    return _exit_status(review)


def _exit_status(review: Review) -> Exit:
    """A result that is inconclusive or was not read is no failure: most papers have some."""
    if any(each.verdict is Verdict.REFUTED for each in review.findings):
        return Exit.UNEXPECTED
    if review.has_lost_text:
        return Exit.BAD_INPUT
    if any(each.crash for each in review.findings):
        return Exit.INTERNAL_ERROR
    return Exit.AS_EXPECTED
