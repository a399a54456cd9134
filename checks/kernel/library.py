"""The facts that a proof may assume. They are in facts/, and in the operations' entries."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from margincheck.checks import operations
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.tree import (
    Logic,
    Node,
    Word,
    definitions_in,
    distinct_parts,
    rewritten,
    variables_in,
)
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import narrow_plain, plain
from margincheck.checks.kernel.stated import Stated
from margincheck.checks.language.statements import as_lines, read_statement
from margincheck.checks.language.toml_files import tables, take_statement
from margincheck.checks.model.domain import Chosen, Domain
from margincheck.checks.preludes import points

_FOLDER = Path(__file__).with_name("facts")
_TOPICS = "basic", "classical", "chance", "functions"
# A fact on a function of a vector is also one on a function of a number, with this end to its id.
IN_ONE_VARIABLE = "-in-one-variable"
_AS_NUMBERS = {"function(d)": "function", "vector(d)": "real", " @ ": "*"}


@dataclass(frozen=True)
class Fact:
    """For all values of `variables`, the formulas before the last imply the last."""

    id: str
    domain: Domain
    formulas: tuple[Node, ...]
    details: Mapping[str, Any]  # what the catalogue says of it
    is_automatic: bool = False  # it is stated wherever a goal reads the words of its prelude
    patterns: tuple[Node, ...] = ()  # if it has any, it is suggested where a goal reads one

    @property
    def says(self) -> str:
        return str(self.details.get("says") or self.details.get("defines", ""))

    @property
    def is_in_the_library(self) -> bool:
        """Whether it is one of margincheck's own, and not a claim that a proof names."""
        return bool(self.details)

    @property
    def is_definition(self) -> bool:
        return "defines" in self.details

    @property
    def is_proved(self) -> bool:
        """Whether the catalogue proves it, under the same id."""
        return bool(self.details.get("proved"))

    @property
    def is_basic(self) -> bool:
        """Whether that proof rests on definitions and textbook facts alone."""
        return bool(self.details.get("basic"))

    @cached_property
    def chosen(self) -> dict[str, Chosen]:
        """The arrays that it says exist."""
        return {n: x for n, x in self.domain.chosen.items() if n in variables_in(*self.formulas)}

    @property
    def needs_naming(self) -> bool:
        return self.is_definition or bool(self.chosen) or bool(self.details.get("by_name"))

    @property
    def variables(self) -> tuple[str, ...]:
        return self.domain.declared

    @cached_property
    def plain(self) -> tuple[Node, ...]:
        return tuple(map(plain, self.formulas))

    @cached_property
    def assumed(self) -> tuple[Node, ...]:
        """The plain formulas as a proof may assume them: only where the typed ones have a value."""
        return tuple(map(narrow_plain, self.formulas))

    def arguments_of(self, definition: Definition) -> list[str]:
        """Lists the fact's own variables at which it reads this word."""
        uses = (
            x
            for x in distinct_parts(*self.formulas)
            if isinstance(x, Word) and x.definition is definition
        )
        return sorted(variables_in(*uses) & set(self.variables))

    def bears_on(self, goal: Goal) -> bool:
        """Whether the fact may help. One about the set's kγ only slows down other goals."""
        if not self.is_automatic or goal.array not in self.domain.arrays:
            return False
        is_idle = points.set_k in {*definitions_in(*self.formulas)} - {*goal.definitions}
        return not is_idle


@cache
def facts() -> list[Fact]:
    found = []
    own, of_operations, definitions = _tables()
    for id, table in (own | of_operations | definitions).items():
        matches = as_lines(table.get("matches", ()))
        domain, read = read_statement(**take_statement(table), values=matches)
        formulas, patterns = read[: len(read) - len(matches)], read[len(read) - len(matches) :]
        is_automatic = bool(domain.over) and not domain.chosen and id in own
        formulas = [rewritten(x, _in_any_order) if is_automatic else x for x in formulas]
        found.append(Fact(id, domain, tuple(formulas), table, is_automatic, tuple(patterns)))
    return found


@cache
def _tables() -> list[dict[str, Any]]:
    """The facts as they are written: the library's own, the operations', and the definitions."""
    own: dict[str, Any] = {}
    for topic in _TOPICS:
        for id, table in tables(_FOLDER / f"{topic}.toml").items():
            own[id] = table
            if "f: function(d)" in table.get("let", ()):
                own[id + IN_ONE_VARIABLE] = {key: _on_numbers(x) for key, x in table.items()}
    return [own, _of_operations(), tables(_FOLDER / "definitions.toml")]


def _on_numbers(typed: object) -> object:
    if isinstance(typed, list):
        return list(map(_on_numbers, typed))
    if isinstance(typed, str):
        for old, new in _AS_NUMBERS.items():
            typed = typed.replace(old, new)
    return typed


def _of_operations() -> dict[str, dict[str, str]]:
    """The facts in the operations' entries, as a file would have them."""
    found = {}
    for fact in (each for operation in operations.ALL for each in operation.facts):
        names = sorted({"x", "y"} & set(re.findall(r"\w+", fact.then)))
        let = f"{', '.join(names)}: real"
        found[fact.id] = {"title": fact.title, "says": fact.says, "let": let, "then": fact.then}
    return found


def facts_for(claim: Stated) -> list[Fact]:
    """A proof from the definitions gets no result that may rest on it, unless it names one."""
    named = {use.id for use in claim.using}
    if any(
        (x.id == claim.id and x.is_proved) or (x.id in named and x.is_definition) for x in facts()
    ):
        return [x for x in facts() if not x.is_proved or (x.is_basic and x.id != claim.id)]
    return facts()


def library_for(claim: Stated, lemmas: Mapping[str, Fact]) -> dict[str, Fact]:
    """All that its proof may use, by id. A lemma leaves an automatic fact of that id in place."""
    own = facts_for(claim)
    automatic = {f"{each.id}, automatically": each for each in own if each.is_automatic}
    return automatic | {each.id: replace(each, is_automatic=False) for each in own} | dict(lemmas)


def is_a_fact(claim: Stated) -> bool:
    """Whether the prover only assumes it. Such a fact lies at the bottom of every proof."""
    if not any(claim.id in each for each in _tables()):
        return False  # reading the facts takes longer than many a search does
    assumed = (fact for fact in facts() if not fact.is_proved)
    return any((claim.id, claim.formulas) == (fact.id, fact.formulas) for fact in assumed)


def _in_any_order(node: Node) -> Node:
    """Makes no part of an `and` guard the next, since the prover assumes each by itself."""
    if isinstance(node, Logic) and node.word in ("and", "or"):
        return Logic(node.word, node.operands, in_order=False)
    return node
