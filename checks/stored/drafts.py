"""The draft of a lemma file for a paper: a table for each result, which points into the paper."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import tomli_w

from margincheck.checks.papers.reading import NOT_READ, Reading, ReadResult
from margincheck.theory.errors import InvalidInput

_HEADING = """\
# Each table checks a result as it stands in the paper, and takes from there whatever it does not
# give itself. Run `margincheck verify` on this file, or name it lemmas*.toml for pytest.
# A result that is not read fails the gate, unless its table expects that.
"""
_HINTS = (
    "To complete it, declare what the paper leaves open, or give the premises or the conclusion:",
    'let = ["x: real"]',
    'if = ["x > 0"]',
    'then = "..."',
)
_HINT_FOR_WORDS = (
    "A counterexample is only a suspect case until premises stand for what was not read.",
    "Give those, or an empty list if none is needed, and declare any name that was guessed:",
    "if = []",
    'let = ["x: real"]',
)


def as_text(results: Sequence[ReadResult], paper: Path, draft: Path) -> str:
    """The text of the file `draft`. No formula is copied into a key: all is read from the paper."""
    file = _path_from(draft, paper)
    labels = Counter(result.theorem.label for result in results)
    names: set[str] = set()
    tables = [_HEADING]
    for result in results:
        theorem = result.theorem
        name = _printable(theorem.id)
        while name in names:
            name += "'"
        names.add(name)
        notes = [f"{theorem.place}: {theorem.kind} {theorem.title}", *_notes(result)]
        if theorem.id == theorem.label and labels[theorem.label] > 1:
            notes.append("Another result has this label too. Rename one of them in the paper.")
        elif theorem.id != theorem.label:
            notes.append("Give it a label of its own, or a new result before it takes this name.")
        comments = "".join(f"# {_printable(note)}\n" for note in notes)
        table = {"tex": f"{file}#{theorem.id}"} | _keys_for_what_is_not_read(result)
        tables.append(tomli_w.dumps({name: table}) + comments)
    return "\n".join(tables)


def _keys_for_what_is_not_read(result: ReadResult) -> dict[str, object]:
    """What no declaration can mend is set aside, so that it does not keep a gate red."""
    read = [number for number, part in enumerate(result.parts, 1) if part.then]
    if len(read) == len(result.parts) or any(part.lacks_a_declaration for part in result.parts):
        return {}
    return {"part": read if read[1:] else read[0]} if read else {"expected": NOT_READ}


def _path_from(draft: Path, paper: Path) -> str:
    """The way from the draft's folder to the paper. Links are resolved, since `..` follows them."""
    target = paper.parent.resolve() / paper.name
    folder = draft.parent.resolve()
    # On Windows no relative path leads to another drive.
    path = Path(os.path.relpath(target, folder)) if target.drive == folder.drive else target
    try:
        str(path).encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"cannot write {draft}: the paper's path is not UTF-8 text") from None
    return path.as_posix()


def _notes(result: ReadResult) -> Iterator[str]:
    has_several = len(result.parts) > 1
    for number, part in enumerate(result.parts, 1):
        if has_several:
            yield f"Part {number}, which `part = {number}` picks:"
        yield from _how_it_was_read(part)
    if any(part.then is None for part in result.parts):
        yield from _HINTS
    elif any(part.unread for part in result.parts):
        yield from _HINT_FOR_WORDS


def _how_it_was_read(part: Reading) -> Iterator[str]:
    if part.printed:
        yield f"printed: {part.printed}"
    yield from (f"declared: {line}" for line in part.let)
    yield from (f"premise: {line}" for line in part.given)
    if part.then is not None:
        yield f"conclusion: {part.then}"
    yield from (f"taking: {each}" for each in part.conventions)
    yield from (f"not read: {words}" for words in part.unread)


def _printable(text: str) -> str:
    """The text on one line, with control characters spelled out, so that it stays a comment."""
    line = " ".join(text.split())
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
