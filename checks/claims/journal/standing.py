"""Whether the journal stands, as far as one run shows it."""

from collections import Counter
from collections.abc import Iterator, Mapping

from margincheck.checks.claims.deductions import DEDUCTIONS
from margincheck.checks.claims.journal import record
from margincheck.checks.claims.journal.record import NumberedResult, Status, status_of
from margincheck.checks.model.result import Result


def is_whole(results: Mapping[str, Result]) -> bool:
    """Whether the run has each numbered result. A smaller one says nothing of the paper."""
    return all(each.claim in results for each in record.numbered_results())


def of_result(numbered: NumberedResult, results: Mapping[str, Result]) -> str:
    """A few words on one numbered result."""
    printed = results[numbered.claim]
    words = str(printed.verdict)
    if printed.follows_from:
        words += ", deduced"
    elif printed.about.get("cited"):
        words += ", cited"
    if corrected := results.get(numbered.corrected):
        words += f"; {corrected.verdict} as corrected"
    return words


def summary(results: Mapping[str, Result]) -> list[str]:
    """Sentences on the main theorems, the numbered results and the displayed lines."""
    return [_of_main_theorems(results), _of_numbered_results(results), _of_lines(results)]


def _of_main_theorems(results: Mapping[str, Result]) -> str:
    main = [each for each in record.numbered_results() if each.is_main]
    names = " and ".join(each.name for each in main)
    if not all(_is_deduced(results[each.claim], results) for each in main):
        return f"This run does not show that the main theorems, {names}, stand."
    slips = sum(each.is_shown_by(results) for each in record.errata())
    tested = [id for each in main for id in _only_tested_under(results[each.claim], results)]
    return (
        f"The main theorems, {names}, survive all {slips} slips. Each is deduced from the paper's"
        f" other results as corrected, of which these are only tested: {', '.join(tested)}."
    )


def _is_deduced(result: Result, results: Mapping[str, Result]) -> bool:
    sources = {status_of(results.get(id)) for id in result.follows_from}
    if not sources or not sources <= {Status.PROVED, Status.PASSED}:
        return False
    further = (results[id] for id in result.follows_from if id in DEDUCTIONS)
    return all(_is_deduced(each, results) for each in further)


def _only_tested_under(result: Result, results: Mapping[str, Result]) -> Iterator[str]:
    for source in (results[id] for id in result.follows_from):
        if source.follows_from:
            yield from _only_tested_under(source, results)
        elif status_of(source) is Status.PASSED:
            yield source.id


def _of_numbered_results(results: Mapping[str, Result]) -> str:
    numbered = record.numbered_results()
    printed = {each.name: status_of(results[each.claim]) for each in numbered}
    proved = sum(status is Status.PROVED for status in printed.values())
    corrected = sum(status_of(results.get(each.corrected)) is Status.PROVED for each in numbered)
    false = [name for name, status in printed.items() if status is Status.REFUTED]
    return (
        f"Of its {len(numbered)} numbered results, {proved} are proved as printed and {corrected}"
        f" as corrected. False as printed: {', '.join(false) or 'none'}."
    )


def _of_lines(results: Mapping[str, Result]) -> str:
    counts = Counter(line.status(results) for line in record.lines())
    order = Status.PROVED, Status.PASSED, Status.REFUTED, Status.OPEN, Status.NOT_STATED
    parts = ", ".join(f"{counts[each]} {each}" for each in order if counts[each])
    return f"Of its {counts.total()} displayed lines: {parts}."
