"""Claims in a TOML file: each table that has a `then`, or a `tex` into a paper, is one."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from margincheck.checks.language.description import as_typed
from margincheck.checks.language.parser import conjecture
from margincheck.checks.language.toml_files import tables, take_statement
from margincheck.checks.model.claim import Claim, Statement
from margincheck.checks.model.origin import Source
from margincheck.checks.python.creation import unregistered
from margincheck.theory.errors import InvalidInput, raise_all

if TYPE_CHECKING:
    from margincheck.checks.stored.paper_tables import Papers

_TEXTS = ("id", "over", "then", "tex", "expected", "says", "title", "origin", "cited")
_LISTS = ("let", "if", "rests_on", "steps", "using", "unread")
_KEYS = (*_TEXTS, *_LISTS, "constants", "part")


class NotRead(InvalidInput):
    """A table points to a result that cannot be read. It may say that this `is_expected`."""

    def __init__(self, message: str, is_expected: bool = False) -> None:
        super().__init__(message)
        self.is_expected = is_expected


def read(path: Path) -> dict[str, Statement]:
    """The claims by id. A file with faulty ones is refused, and all of those are named."""
    found = read_each(path)
    raise_all(each for each in found.values() if isinstance(each, InvalidInput))
    return {id: each for id, each in found.items() if isinstance(each, Statement)}


def read_each(path: Path) -> dict[str, Statement | InvalidInput]:
    """Gives the claim for each id, or else the error that says what is wrong with it."""
    in_file = list(_tables((), tables(path)))
    short = [str(table.get("id", _short_name(keys) or path.stem)) for keys, table in in_file]
    uses = Counter(short)
    found: dict[str, Statement | InvalidInput] = {}
    papers = cache(partial(_papers_beside, path))
    for id, (keys, table) in zip(short, in_file, strict=True):
        if uses[id] > 1 and keys and "id" not in table:
            id = ".".join(keys)
        try:
            made = _claims(id, table, papers)
            for number, each in enumerate(made, 1):
                own = f"{id}-{number}" if made[1:] else id
                if own in found:
                    raise InvalidInput(f"two claims have the id {own!r}; rename one")
                if isinstance(each, NotRead):
                    each = NotRead(f"{path.name}, {own}: {each}", each.is_expected)
                found[own] = each
        except InvalidInput as error:
            lines = (f"{path.name}, {id}: {line}" for line in str(error).split("\n"))
            found[id] = InvalidInput("\n".join(lines))
    while users := _users_of_faulty_lemmas(found):
        for id, lemma in users.items():
            found[id] = InvalidInput(f"{path.name}, {id}: it uses {lemma}, which is faulty")
    for claim in (claims := [each for each in found.values() if isinstance(each, Statement)]):
        claim.creation.siblings = claims
    return found


def _users_of_faulty_lemmas(found: Mapping[str, Statement | InvalidInput]) -> dict[str, str]:
    """For each claim that uses a faulty lemma of the file, that lemma's id."""
    return {
        id: use.id
        for id, claim in found.items()
        if isinstance(claim, Claim)
        for use in claim.using
        if isinstance(found.get(use.id), InvalidInput)
    }


def as_text(claims: Sequence[Statement]) -> str:
    """A lemma file that holds these claims. Those that the language cannot say are left out."""
    by_id = {}
    for claim in claims:
        if isinstance(claim, Claim) and (typed := as_typed(claim)):
            is_own = claim.origin.source is Source.USER
            fields = {
                "title": claim.title,
                "says": claim.says,
                "origin": claim.origin.reference if is_own else str(claim.origin),
                "rests_on": list(claim.rests_on),
                **{"if" if key == "given" else key: value for key, value in typed.items()},
                "cited": claim.cited,
                "expected": str(claim.expected),
            }
            by_id[claim.id] = {key: value for key, value in fields.items() if value}
    if not by_id:
        raise InvalidInput(f"{claims[0].id} is written in Python, and the language cannot say it")
    return tomli_w.dumps(by_id)


def _short_name(keys: Sequence[str]) -> str:
    """The id that a table's keys give: weyl for [bounds.weyl], and lemma3.1 for [lemma3.1]."""
    start = max((place for place, key in enumerate(keys) if not key[:1].isdigit()), default=0)
    return ".".join(keys[start:])


def _tables(
    keys: tuple[str, ...], table: Mapping[str, Any]
) -> Iterator[tuple[tuple[str, ...], Mapping[str, object]]]:
    """Yields each table that holds anything but tables, since that is meant as a claim."""

    def holds_tables(value: object) -> bool:
        items = value if isinstance(value, list) and value else [value]
        return all(isinstance(item, dict) for item in items)

    inner = {key: value for key, value in table.items() if holds_tables(value)}
    if len(inner) < len(table) or not table:
        # Under a claim, as [lemma3.1] is under [lemma3], only a table with a conclusion is one.
        inner = {
            key: x for key, x in inner.items() if key not in _KEYS and ("then" in x or "tex" in x)
        }
        yield keys, {key: value for key, value in table.items() if key not in inner}
    for key, value in inner.items():
        if isinstance(value, dict):
            yield from _tables((*keys, key), value)
        else:
            yield from (((*keys, f"{key}-{n}"), item) for n, item in enumerate(value, 1))


def _papers_beside(path: Path) -> "Papers":
    # Only a file that points into a paper loads the reader of papers.
    from margincheck.checks.stored.paper_tables import Papers

    return Papers(path.parent)


def _claims(
    name: str, table: Mapping[str, Any], papers: Callable[[], "Papers"]
) -> list[Claim | NotRead]:
    """A table is one claim, unless it points to a result with several parts."""
    fields = _fields(name, table)
    typed = take_statement(fields)
    with unregistered():
        if "tex" in fields:
            parts = papers().arguments(typed | fields)
            return [each if isinstance(each, NotRead) else conjecture(**each) for each in parts]
        return [conjecture(**typed, **fields)]


def _fields(name: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """The table with its keys checked, and with a list wherever one may stand."""
    raise_all(
        InvalidInput(f"{key!r} is no key of a claim; those are {', '.join(_KEYS)}")
        for key in table
        if key not in _KEYS
    )
    if "then" not in table and "tex" not in table:
        raise InvalidInput('it has no conclusion; give one as then = "..."')
    if "part" in table and "tex" not in table:
        raise InvalidInput("part picks a part of a paper's result, and needs tex")
    fields = {"id": name, **table}
    for key, value in table.items():
        if key in _LISTS:
            fields[key] = value = value if isinstance(value, list) else [value]
        if key == "constants" and not isinstance(value, dict):
            raise InvalidInput("constants must be a table, as in constants = {c = 2}")
        if key == "part":
            fields[key] = value if isinstance(value, list) and value else [value]
        if key == "part" and not all(type(each) is int for each in fields[key]):
            raise InvalidInput(f"part must be a whole number, as in part = 2, not {value!r:.60}")
        if key in ("constants", "part"):
            continue
        texts = value if key in _LISTS else [value]
        if not all(isinstance(text, str) for text in texts):
            raise InvalidInput(f"{key} must be text in quotes, and not {table[key]!r:.60}")
    return fields
