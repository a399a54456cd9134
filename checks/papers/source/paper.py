"""Reads a paper's source into its results, their proofs and its prose."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from margincheck.checks.papers.document import Paper, Piece, Place, Reference, Theorem
from margincheck.checks.papers.source import (
    builtin,
    changes,
    conditionals,
    definitions,
    environments,
    inputs,
    structure,
)
from margincheck.checks.papers.source.expander import Expander
from margincheck.checks.papers.source.files import Folder, Unreadable
from margincheck.checks.papers.source.pieces import Passage, Sorter
from margincheck.checks.papers.source.proofs import Proofs, originals
from margincheck.checks.papers.source.tree import Group, place_of
from margincheck.theory.errors import InvalidInput

HANDLERS = definitions.HANDLERS | environments.HANDLERS | inputs.HANDLERS | structure.HANDLERS
HANDLERS |= changes.HANDLERS
EXPANDABLE = conditionals.EXPANDABLE | definitions.EXPANDABLE


def read_paper(path: Path) -> Paper:
    """Reads the paper that has this root file.

    Raises InvalidInput if that file cannot be read, and LimitExceeded if the paper is past a limit.
    Any other bad input is among the paper's `problems`.
    """
    expander = _expand(path)
    sorter = Sorter(expander.root)
    proofs = Proofs(sorter)
    results = originals(sorter.results)
    sources = _Sources(expander.folder)
    theorems = tuple(
        Theorem(
            id=name,
            kind=result.group.kind,
            label=result.labels[0] if result.labels else None,
            title=result.title_text,
            place=result.group.place,
            source=sources.of(result.group),
            body=_with_kinds(result.pieces, sorter.label_kinds),
            proof=_with_kinds(proofs.of.get(result, ()), sorter.label_kinds),
            problems=tuple(dict.fromkeys(result.problems)),
            prose_before=result.prose_before,
        )
        for name, result in zip(_ids(results), results, strict=True)
    )
    problems = {*expander.problems, *expander.problems_of_nesting, *proofs.problems}
    problems.update(sorter.problems)
    order = {name: index for index, name in enumerate(expander.folder.lines)}
    return Paper(
        theorems,
        _with_kinds(sorter.prose.pieces, sorter.label_kinds),
        tuple(sorted(problems, key=lambda p: (order.get(p.place.file, 0), p.place, p.message))),
        dict(sorter.other_environments),
    )


def _expand(path: Path) -> Expander:
    try:
        folder = path.parent.resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise InvalidInput(f"cannot read {path}: {error}") from error
    expander = Expander(Folder(folder), HANDLERS, EXPANDABLE)
    inputs.define_builtin(expander, builtin.ALWAYS)
    try:
        inputs.open_file(expander, path.name)
    except Unreadable as error:
        raise InvalidInput(f"cannot read {path}: {error.reason}") from error
    expander.run()
    expander.files.clear()
    expander.close_unclosed(1)
    return expander


def _ids(results: Sequence[Passage]) -> list[str]:
    labels = {result.labels[0] for result in results if result.labels}
    counts: Counter[str] = Counter()
    ids: dict[str, None] = {}
    for result in results:
        counts[result.group.kind] += 1
        name = result.labels[0] if result.labels else ""
        if not name or name in ids:
            name = f"{result.group.kind.replace(' ', '-')}-{counts[result.group.kind]}"
            while name in labels or name in ids:
                name += "'"
        ids[name] = None
    return list(ids)


def _with_kinds(pieces: Iterable[Piece], kinds: Mapping[str, str]) -> tuple[Piece, ...]:
    return tuple(
        piece._replace(kind=kinds.get(piece.key, "")) if isinstance(piece, Reference) else piece
        for piece in pieces
    )


class _Sources:
    """Cuts the text of results from their files. They must be asked for in the paper's order."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        # For each line, this is where the last result on it began.
        self.columns: dict[Place, int] = {}

    def of(self, group: Group) -> str:
        file, first = group.place
        # If a macro ends the result, the text in its arguments may be on later lines.
        ends = [group.end or group.place, *map(place_of, group.children[-20:])]
        last = max([first, *(end.line for end in ends if end.file == file)])
        lines = self.folder.lines[file][first - 1 : last]
        after = self.columns.get(group.place, -1) + 1
        found = lines[0].find(f"\\begin{{{group.name}}}", after, after + _LONGEST_SEARCH)
        start = max(found, 0)
        if found >= 0:
            self.columns[group.place] = found
        ending = f"\\end{{{group.name}}}"
        offset = start if len(lines) == 1 else 0
        stop = lines[-1].find(ending, offset, offset + _LONGEST_SEARCH)
        lines[-1] = lines[-1][
            offset : stop + len(ending) if stop >= 0 else offset + _LONGEST_SEARCH
        ]
        lines[0] = lines[0][start - offset :]
        return "\n".join(lines).strip()


# A whole paper may be on one line, which must not be searched and copied for each of its results.
_LONGEST_SEARCH = 20_000
