"""What `referee` prints: what failed, then a line for each result, and then the counts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from margincheck.checks.model import wording
from margincheck.checks.model.result import Verdict
from margincheck.checks.papers.document import Place, Theorem
from margincheck.checks.papers.review import (
    NOT_READ,
    Finding,
    Review,
    ReviewedResult,
    counts,
    summary,
)
from margincheck.cli.text import terminal

_STYLES = {Verdict.REFUTED: "bold red", Verdict.INCONCLUSIVE: "yellow", None: ""}
_LONGEST_REMARK = 160  # characters, outside the failures; the JSON and the report have all of it
_MOST_SUSPECT_LINES = 6
# A message may quote its formula first, which would leave a short remark no room for the reason.
_QUOTED_FORMULA = re.compile(r"cannot read character \d+ of (['\"]).*?\1: ")


def show(review: Review) -> None:
    page = _Page(review)
    page.failures()
    page.suspects()
    page.problems()
    page.results()
    page.totals()


class _Page:
    def __init__(self, review: Review) -> None:
        self._review = review

    def failures(self) -> None:
        for subject, finding in self._named_findings():
            if finding.failure and finding.result is not None:
                terminal.say(f"{self._where(finding)}: refuted: {subject}", style="bold red")
                terminal.say(
                    *_as_printed_and_read(finding),
                    *(f"  taking:  {_one_line(each)}" for each in finding.reading.conventions),
                    *([f"  {finding.note}"] if finding.note else []),
                    f"  Counterexample, {wording.confirmation(finding.result.evidence)}:",
                    *finding.case_lines,
                    "",
                )

    def suspects(self) -> None:
        for subject, finding in self._named_findings():
            if finding.suspect:
                terminal.say(f"{self._where(finding)}: suspect case: {subject}", style="yellow")
                case = finding.case_lines
                if len(case) > _MOST_SUSPECT_LINES:
                    case = [*case[: _MOST_SUSPECT_LINES - 1], "    …; --json has all of it"]
                reasons = [f"  unread:  {_brief(finding.unread)}"]
                if not finding.unread:
                    reasons = [f"  {finding.note}"]
                terminal.say(*_as_printed_and_read(finding), *reasons, *case, "")

    def problems(self) -> None:
        for problem in self._review.problems:
            line = f"{self._path_of(problem.place)}: problem: {_one_line(problem.message)}"
            terminal.say(line, style="yellow")
        if self._review.problems:
            terminal.say("")

    def results(self) -> None:
        for result in self._review.results:
            heading = f"{self._path_of(result.theorem.place)}: {_name(result.theorem)}"
            line = f"{heading}: {_standing(result)}"
            if result.steps:
                line += f"; lines of its proof: {summary(counts(result.steps))}"
            terminal.say(line, style=_STYLES.get(result.verdict, "green"))
            if remarks := [*_about_parts(result), *self._about_steps(result)]:
                terminal.say(*(f"    {remark}" for remark in remarks), style="dim")
        if self._review.results:
            terminal.say("")

    def totals(self) -> None:
        review = self._review
        if review.results:
            total = wording.counted(len(review.results), "result")
            terminal.say(f"{total}: {summary(counts(review.results))}", style="bold")
        else:
            terminal.say(
                f"{_one_line(str(review.path))} has no results: no theorem, lemma or the like was"
                " found in it.",
                style="bold",
            )
        if review.steps:
            total = wording.counted(len(review.steps), "line")
            terminal.say(f"{total} of proofs: {summary(counts(review.steps))}", style="bold")
        if review.other_environments:
            passed_over = _one_line(summary(review.other_environments))
            terminal.say(f"Passed over, since they assert nothing: {passed_over}")
        if review.problems:
            terminal.say(f"The source has {wording.counted(len(review.problems), 'problem')}.")
        if chance := review.false_alarm:
            terminal.say(f"The chance of a false alarm in this run is at most {chance:.2g}.")

    def _named_findings(self) -> Iterator[tuple[str, Finding]]:
        """Yields the parts of results, and then the lines of proofs, each with what to call it."""
        for result in self._review.results:
            for number, part in enumerate(result.parts, 1):
                which = f", part {number}" if len(result.parts) > 1 else ""
                yield _name(result.theorem) + which, part
        for result in self._review.results:
            for step in result.steps:
                yield f"a line of the proof of {_name(result.theorem)}", step

    def _about_steps(self, result: ReviewedResult) -> Iterator[str]:
        """Yields each remark on the lines of a proof once, with the lines to which it applies."""
        shown = [part for part in result.parts if part.verdict is not None]
        places: dict[tuple[str, str], list[int]] = {}
        for step in result.steps:
            place = step.reading.place
            if step.verdict is None:
                remarks = [f"{NOT_READ}: {_brief(step.unread[:1])}"]
            elif step.verdict is Verdict.INCONCLUSIVE:
                remarks = _remarks(step)[:1]
            else:
                remarks = _remarks(step, known=shown)
            for remark in remarks:
                places.setdefault((place.file, remark), []).append(place.line)
        for (file, remark), lines in places.items():
            first, *others = dict.fromkeys(lines)
            where = ", ".join([self._path_of(Place(file, first)), *map(str, others)])
            yield f"{where}: {remark}"

    def _where(self, finding: Finding) -> str:
        return self._path_of(finding.reading.place)

    def _path_of(self, place: Place) -> str:
        return path_of(self._review.path, place)


def path_of(paper: Path, place: Place) -> str:
    """A place in the paper with this main file, as a path from the current folder."""
    folder = paper.resolve().parent if paper.is_symlink() else paper.parent
    file = terminal.printable(str(folder / place.file)).replace("\n", "\\n")
    return f"{file}:{place.line}"


def _as_printed_and_read(finding: Finding) -> list[str]:
    return [
        f"  printed: {_one_line(finding.reading.printed)}",
        f"  read as: {_one_line(finding.statement or '')}",
    ]


def _name(theorem: Theorem) -> str:
    return _one_line(f"{theorem.kind} {theorem.label}" if theorem.label else theorem.id)


def _standing(result: ReviewedResult) -> str:
    if result.verdict is None:
        return f"{NOT_READ} ({_brief(result.unread)})"
    if result.verdict is Verdict.INCONCLUSIVE and result.suspect:
        return "inconclusive, with a suspect case"
    has_proofs = all(part.result is not None and part.result.proof for part in result.parts)
    return f"{result.verdict}, with a proof" if has_proofs else str(result.verdict)


def _about_parts(result: ReviewedResult) -> Iterator[str]:
    """Yields how each part was read, unless a failure or the result's own line has said so."""
    if result.verdict is None:
        return
    for number, part in enumerate(result.parts, 1):
        which = f"part {number}, " if len(result.parts) > 1 else ""
        if part.verdict is None:
            yield f"{which}{NOT_READ}: {_brief(part.unread)}"
        elif not (part.failure or part.suspect):
            standing = f"{which}{part.verdict}, " if which else ""
            yield f"{standing}read as: {_one_line(part.statement or '')}"
            yield from _remarks(part)


def _remarks(finding: Finding, known: Sequence[Finding] = ()) -> list[str]:
    """What qualifies a verdict. The words and conventions of the `known` ones are left out."""
    if finding.failure or finding.suspect:
        return []
    said = {x for each in known for x in (*each.unread, *each.reading.conventions)}
    remarks = [f"warning: {each}" for each in finding.warnings]
    if finding.verdict is Verdict.INCONCLUSIVE:
        remarks.insert(0, f"inconclusive: {_brief([finding.note])}")
    if unread := [words for words in finding.unread if words not in said]:
        remarks.append(f"unread: {_brief(unread)}")
    if conventions := [each for each in finding.reading.conventions if each not in said]:
        remarks.append(f"taking: {_brief(conventions)}")
    return remarks


def _brief(reasons: Iterable[str]) -> str:
    line = _one_line("; ".join(dict.fromkeys(_QUOTED_FORMULA.sub("", each) for each in reasons)))
    return line if len(line) <= _LONGEST_REMARK else f"{line[:_LONGEST_REMARK]}…"


def _one_line(text: str) -> str:
    """A paper's text must not be able to start a line of the output."""
    return " ".join(text.split())
