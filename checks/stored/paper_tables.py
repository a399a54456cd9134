"""The tables of a lemma file that point into a paper, with `tex = "paper.tex#label"`."""

import difflib
import os
import re
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from margincheck.checks.papers.document import Paper, Place, Theorem
from margincheck.checks.papers.reading import NOT_READ, Reading, ReadResult, Supplied
from margincheck.checks.papers.results import read_result
from margincheck.checks.papers.source.paper import read_paper
from margincheck.checks.stored.lemma_files import NotRead
from margincheck.theory.errors import InvalidInput

_REMEDY = 'give what is missing, as in let = ["x: real"], or the conclusion as then = "..."'


class Papers:
    """The papers that one lemma file in this `folder` points into. Each is read once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._papers: dict[str, Paper | InvalidInput] = {}

    def arguments(self, table: Mapping[str, Any]) -> list[dict[str, Any] | NotRead]:
        """For each part that a table takes, the arguments of `conjecture`, or why there are none.

        `table` has its own arguments, besides `tex` and perhaps `part`.
        """
        own = {key: value for key, value in table.items() if key not in ("tex", "part")}
        file, id = self._split(table["tex"])
        paper = self._paper(file)
        theorem = _theorem(paper, file, id)
        result = read_result(theorem, paper, _supplied(table))
        parts = _chosen(result, table.get("part"))
        is_expected = own.get("expected") == NOT_READ
        if is_expected:
            del own["expected"]
        # A table that has been given something is meant to be read.
        is_expected &= not {"let", "given", "then", "part"} & table.keys()
        is_expected &= not any(each.then for each in result.parts)
        found: list[dict[str, Any] | NotRead] = []
        for number, reading in parts.items():
            if reading.then is None:
                place = number if result.parts[1:] else None
                found.append(NotRead(_why_not(file, reading, place), is_expected))
                continue
            origin = _shown(file, reading.place)
            from_the_paper = {
                "id": f"{own['id']}-{number}" if len(parts) > 1 else own["id"],
                "let": _without_constants(reading.let, table.get("constants", {})),
                "given": reading.given,
                "then": reading.then,
                "unread": [*reading.unread, *own.get("unread", ())],
                "origin": f"{own['origin']}, {origin}" if "origin" in own else origin,
            }
            found.append({"title": theorem.title} | own | from_the_paper)
        return found

    def _split(self, tex: str) -> tuple[str, str]:
        """The file and the id. Either may have a # in it, so the first file that exists decides."""
        splits = [(tex[: mark.start()], tex[mark.end() :]) for mark in re.finditer("#", tex)]
        splits = [(file, id) for file, id in splits if file and id]
        if not splits or "\0" in splits[0][0]:
            raise InvalidInput(
                f'tex is {tex!r:.60}; give a file and a label, as in "paper.tex#lem:main"'
            )
        return next((x for x in splits if os.path.isfile(self._folder / x[0])), splits[0])

    def _paper(self, file: str) -> Paper:
        key = os.path.normpath(file)
        if key not in self._papers:
            try:
                self._papers[key] = read_paper(self._folder / file)
            except InvalidInput as error:
                self._papers[key] = error
        if isinstance(paper := self._papers[key], InvalidInput):
            raise paper
        return paper


def _theorem(paper: Paper, file: str, id: str) -> Theorem:
    labelled = [theorem for theorem in paper.theorems if theorem.label == id]
    if len(labelled) > 1:
        places = " and ".join(_shown(file, theorem.place) for theorem in labelled)
        raise InvalidInput(f"the results at {places} share the label {id!r}; rename one")
    by_id = {theorem.id: theorem for theorem in paper.theorems}
    if id in by_id:
        return by_id[id]
    nearest = difflib.get_close_matches(id, by_id, n=3)
    hint = "`margincheck referee` lists its results"
    if nearest:
        hint = f"did you mean {' or '.join(nearest)}?"
    if paper.problems:
        problem = paper.problems[0]
        hint += f" (it may have been lost: {_shown(file, problem.place)}: {problem.message})"
    raise InvalidInput(f"{file} has no result with the label {id!r}; {hint}")


def _supplied(table: Mapping[str, Any]) -> Supplied:
    """What the table gives itself. The reader is told of its constants as abbreviations."""
    values = [f"{name} = {value}" for name, value in table.get("constants", {}).items()]
    given = tuple(table["given"]) if "given" in table else None
    first, *others = table.get("part") or [None]
    if others and "then" in table:
        raise InvalidInput("then replaces the conclusion of one part, and not of several")
    return Supplied((*values, *table.get("let", ())), given, table.get("then"), first)


def _chosen(result: ReadResult, numbers: Sequence[int] | None) -> dict[int, Reading]:
    """All the parts by their numbers, or only those with these numbers."""
    parts = dict(enumerate(result.parts, 1))
    for number in numbers or ():
        if number not in parts:
            raise InvalidInput(f"there is no part {number}; the result has {len(parts)}")
    return {number: parts[number] for number in numbers or parts}


def _why_not(file: str, reading: Reading, number: int | None) -> str:
    subject, remedy = "it", _REMEDY
    if number is not None:
        subject, remedy = f"part {number}", f"{_REMEDY}, or pick another with part = N"
    reasons = " ".join("; ".join(reading.unread).split())
    return f"{_shown(file, reading.place)}: {subject} was not read: {reasons}; {remedy}"


def _without_constants(let: Sequence[str], constants: Container[str]) -> list[str]:
    """The claim declares its constants itself."""
    return [line for line in let if line.partition("=")[0].strip() not in constants]


def _shown(file: str, place: Place) -> str:
    """A place in the paper `file`, as a path from the lemma file's folder."""
    return f"{(Path(file).parent / place.file).as_posix()}:{place.line}"
