"""`margincheck shatter`."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from margincheck.checks.cli.reading import table_of
from margincheck.checks.cli.status import Exit, print_json
from margincheck.checks.files import documents
from margincheck.checks.render import shattering, terminal
from margincheck.theory import inputs
from margincheck.theory.dimension.given import MAX_EXACT_CELLS
from margincheck.theory.errors import InvalidInput
from margincheck.theory.rows import Rows
from margincheck.theory.shattering.fat import fat_shattering_dimension
from margincheck.theory.shattering.margin import Interrupted, ShatteringResult, shattering_margin


def run(options: Namespace) -> Exit:
    if options.gamma is not None:
        inputs.margin_squared(options.gamma)
    elif options.fat:
        raise InvalidInput("--fat needs a margin; give --gamma")
    if options.save:
        documents.require_writable(options.save)
    of_rows = options.input == "rows"
    common = {"gamma": options.gamma, "input": options.input, "seconds": options.seconds}
    with table_of(options, of_rows=of_rows) as table, terminal.progress(None, "searching"):
        rows, wanted = table.rows, bool(options.save)
        result = _so_far(
            lambda: shattering_margin(rows, threads=options.jobs, with_certificate=wanted, **common)
        )
        fat = _so_far(lambda: fat_shattering_dimension(rows, **common)) if options.fat else None
        sizes = len(result.hardest_labelling), rows.columns if of_rows else None
        if options.json:
            found = shattering.as_json(result, fat, *sizes)
            print_json("shatter", input=options.input, **found, warnings=table.notes)
        else:
            terminal.say(*shattering.lines(result, fat, *sizes))
        if options.save:
            _save(options, rows, result)
    settled = result.certified and (fat is None or fat.dimension is not None)
    return Exit.AS_EXPECTED if settled else Exit.INCONCLUSIVE


def _so_far(search: Callable[[], Any]) -> Any:
    try:
        return search()
    except Interrupted as stopped:
        return stopped.result


def _save(options: Namespace, rows: Rows, result: ShatteringResult) -> None:
    from margincheck.checks.files import certificates

    if not result.certified:
        terminal.warn("no certificate was saved, since the answer is not certified")
    elif len(result.hardest_labelling) * rows.columns > MAX_EXACT_CELLS:
        terminal.warn(f"no certificate was saved: one holds at most {MAX_EXACT_CELLS:,} numbers")
    else:
        certificates.save(options.save, rows.exact(), options.input, result)
        rerun = "" if result.certificate else "; `replay` will have to run the search again"
        terminal.say(f"Saved as {options.save}{rerun}", to_stderr=True)
