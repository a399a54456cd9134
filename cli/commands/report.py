"""`margincheck report`."""

from argparse import Namespace

from margincheck.checks.stored import documents
from margincheck.cli.report import document, pages, paper_document
from margincheck.cli.status import Exit, print_json
from margincheck.cli.text import terminal
from margincheck.theory.errors import InvalidInput


def run(options: Namespace) -> Exit:
    found = documents.read(options.file)
    if not any(documents.is_a(found, x) for x in (document.FORMAT, paper_document.REPORT_FORMAT)):
        raise InvalidInput(
            f"{options.file} is no report.json that `verify --report` or `referee --report` wrote"
        )
    pages.require_folder(options.folder)
    written = [str(path) for path in pages.write_again(found, options.folder)]
    if options.json:
        print_json("pages", written=written)
    else:
        terminal.say(*written)
    return Exit.AS_EXPECTED
