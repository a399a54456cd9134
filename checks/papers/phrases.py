"""The phrases of phrases.toml, and how to find them among a sentence's words."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from margincheck.checks.language.toml_files import tables
from margincheck.checks.language.typeset.model import Sort, Trait

FORMULA = "$"
_WORD = re.compile(r"[^\W_]+(?:['’]\w+)?|[^\s\w-]")
Meaning = TypeVar("Meaning")


class Role(StrEnum):
    """phrases.toml says what each of the first ones is for."""

    ASSUME = auto()
    CHOOSE = auto()
    CONDITION = auto()
    FOR_ALL = auto()
    FOR = auto()
    WHERE = auto()
    EXISTS = auto()
    RESTRICTS = auto()
    SO_THAT = auto()
    SATISFIES = auto()
    IMPLIES = auto()
    THEN = auto()
    HOLDS = auto()
    FILLER = auto()
    CONTINUES = auto()
    ANEW = auto()
    AND = auto()
    OR = auto()
    IFF = auto()
    ARTICLE = auto()
    IS = auto()
    BE = auto()
    AT_LEAST = auto()
    AT_MOST = auto()
    SURELY = auto()
    EQUAL_IFF = auto()
    EQUAL_IF = auto()
    DEPENDS = auto()
    LIMITS = auto()
    DOUBT = auto()
    TRAIT = auto()
    REASON = auto()
    MATH = auto()
    COMMA = auto()
    STOP = auto()
    UNKNOWN = auto()


class Wording(NamedTuple):
    """A trait as the file has it. `slots` says what a name in each of its formulas is."""

    trait: Trait
    slots: tuple[str, ...] = ()
    reads: str = ""
    follows: bool = False
    law: str = ""
    compares: str = ""
    asserts: str = ""
    is_plural: bool = False


@dataclass
class Phrasebook(Generic[Meaning]):
    """A tree of words, with the meaning of each phrase at its last word."""

    meaning: Meaning | None = None
    following: dict[str, "Phrasebook[Meaning]"] = field(default_factory=dict)

    def add(self, patterns: Iterable[str], meaning: Meaning) -> None:
        for phrase in (each for pattern in patterns for each in _spellings(pattern) if each):
            branch = self
            for word in phrase:
                branch = branch.following.setdefault(word, Phrasebook())
            branch.meaning = meaning

    def longest(self, words: Sequence[str], start: int) -> tuple[Meaning, int] | None:
        """The meaning of the longest phrase that begins there, and where it ends."""
        branch, found = self, None
        for place in range(start, len(words)):
            if (following := branch.following.get(words[place])) is None:
                break
            branch = following
            if branch.meaning is not None:
                found = branch.meaning, place + 1
        return found

    def is_among(self, words: Sequence[str]) -> bool:
        return any(self.longest(words, place) for place in range(len(words)))


def filled(template: str, formulas: Sequence[str]) -> str:
    """The LaTeX with the formulas in the place of #0, #1 and so on."""
    return re.sub(r"#(\d)", lambda found: formulas[int(found[1])], template)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


@cache
def phrasebook(*, in_a_proof: bool) -> Phrasebook[Role | Wording]:
    data, book = _data(), Phrasebook[Role | Wording]()
    if in_a_proof:
        book.add(data["proofs"]["reasons"], Role.REASON)
    for role, patterns in data["roles"].items():
        book.add(patterns, Role(role))
    for entry in data["trait"]:
        wording = _wording(entry)
        book.add(entry["says"], wording)
        book.add(entry.get("plural", ()), wording._replace(is_plural=True))
    for role, patterns in data["roles_in_proofs"].items() if in_a_proof else ():
        book.add(patterns, Role(role))
    return book


@cache
def phrases_of(table: str, key: str) -> Phrasebook[bool]:
    book = Phrasebook[bool]()
    book.add(_data()[table][key], True)
    return book


def is_one_of(text: str, table: str, key: str) -> bool:
    """Whether the whole text is one of the phrases that the file lists there."""
    words = words_of(text.lower())
    found = phrases_of(table, key).longest(words, 0)
    return found is not None and found[1] == len(words)


@cache
def _data() -> dict[str, Any]:
    return tables(Path(__file__).with_name("phrases.toml"))


def _wording(entry: Mapping[str, Any]) -> Wording:
    trait = Trait(
        Sort(entry["sort"]) if "sort" in entry else None,
        tuple(entry.get("kinds", ())),
        premise=entry.get("premise", ""),
        guess=entry.get("guess", ""),
    )
    slots = tuple(entry.get("slots", ()))
    others = {
        key: entry[key]
        for key in ("reads", "follows", "law", "compares", "asserts")
        if key in entry
    }
    return Wording(trait, slots, **others)


def _spellings(pattern: str) -> Iterator[list[str]]:
    """Each choice of words that a pattern with (a|b) in it allows."""
    choices = [each.split("|") for each in re.split(r"[()]", pattern)]
    for chosen in product(*choices):
        yield words_of(" ".join(chosen).lower())
