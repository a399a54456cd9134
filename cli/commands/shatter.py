"""`margincheck shatter`."""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from margincheck.checks.running.jobs import Cause, Keep, Stopped
from margincheck.checks.running.stopping import time_limit
from margincheck.checks.running.workers import Limit, alone
from margincheck.checks.stored import certificates, documents
from margincheck.cli.commands.reading import table_of
from margincheck.cli.status import Exit, print_json
from margincheck.cli.tables.opening import rereadable
from margincheck.cli.text import shattering, terminal
from margincheck.theory.data import inputs
from margincheck.theory.data.matrices import MAX_EXACT_CELLS
from margincheck.theory.errors import InvalidInput, Undecided
from margincheck.theory.shattering.fat import FatDimension, fat_shattering_dimension
from margincheck.theory.shattering.margin import ShatteringResult, shattering_margin


@dataclass(frozen=True)
class _Answer:
    result: ShatteringResult
    columns: int | None
    header: bool | None
    notes: list[str]
    fat: FatDimension | None
    certificate: str | None = None


def run(options: Namespace) -> Exit:
    if options.gamma is not None:
        inputs.margin_squared(options.gamma)
    elif options.fat:
        raise InvalidInput("--fat needs a margin; give --gamma")
    if options.save:
        documents.require_writable(options.save, options.file)
    limit = Limit(options.seconds, options.started)
    with ExitStack() as stack, terminal.progress(None, "searching"):
        with time_limit(limit.left(), "reading the points"):
            path = stack.enter_context(rereadable(options.file))
        answer = _so_far(alone(partial(_search, options, path, limit), limit))
    terminal.warn(*answer.notes)
    result, fat = answer.result, answer.fat
    if options.json:
        found = shattering.as_json(result, fat, answer.columns)
        about = {"header": answer.header, "warnings": answer.notes}
        print_json("shatter", input=options.input, **found, **about)
    else:
        terminal.say(*shattering.lines(result, fat, answer.columns, answer.header))
    if options.save:
        _save(options.save, answer)
    settled = result.certified and (fat is None or fat.dimension is not None)
    is_complete = settled and (answer.certificate is not None or not options.save)
    return Exit.AS_EXPECTED if is_complete else Exit.INCONCLUSIVE


def _search(options: Namespace, path: Path, limit: Limit, keep: Keep) -> _Answer:
    of_rows = options.input == "rows"
    common = {"gamma": options.gamma, "input": options.input}
    with table_of(options, of_rows=of_rows, path=path) as table:
        rows = table.rows

        def with_result(result: ShatteringResult) -> _Answer:
            most = min(len(result.hardest_labelling), rows.columns)
            fat = FatDimension(None, 0, most, ()) if options.fat else None
            return _Answer(
                result, rows.columns if of_rows else None, table.header, table.notes, fat
            )

        result = shattering_margin(
            rows,
            seconds=(limit.for_search() or 0) / (2 if options.fat else 1),
            threads=options.jobs,
            with_certificate=bool(options.save),
            on_progress=lambda result: keep(with_result(result)),
            **common,
        )
        keep(answer := with_result(result))
        if options.save and result.certified:
            fits = len(result.hardest_labelling) * rows.columns <= MAX_EXACT_CELLS
            text = certificates.as_text(rows.exact(), options.input, result) if fits else ""
            keep(answer := replace(answer, certificate=text))

        def with_fat(fat: FatDimension) -> None:
            nonlocal answer
            if fat != answer.fat:
                keep(answer := replace(answer, fat=fat))

        if options.fat:
            seconds = limit.for_search() or 0
            with_fat(
                fat_shattering_dimension(rows, seconds=seconds, on_progress=with_fat, **common)
            )
    return answer


def _so_far(answer: Any) -> _Answer:
    if not isinstance(answer, Stopped):
        return answer
    reason = "it was interrupted" if answer.cause is Cause.INTERRUPTED else "the time ran out"
    if answer.draft is None:
        raise Undecided(f"{reason} while the points were read")
    result = answer.draft.result
    return replace(
        answer.draft, result=result if result.certified else replace(result, reason=reason)
    )


def _save(path: Path, answer: _Answer) -> None:
    if not answer.result.certified:
        terminal.warn("no certificate was saved, since the answer is not certified")
    elif answer.certificate is None:
        terminal.warn("no certificate was saved: the search was stopped before one was made")
    elif not answer.certificate:
        terminal.warn(f"no certificate was saved: one holds at most {MAX_EXACT_CELLS:,} numbers")
    else:
        documents.write(path, answer.certificate)
        rerun = "" if answer.result.certificate else "; `replay` will have to run the search again"
        terminal.say(f"Saved as {path}{rerun}", to_stderr=True)
