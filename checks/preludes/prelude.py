"""A prelude: the declarations and abbreviations that come before a statement's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from margincheck.checks.formula import printing
from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.patterns import Rule
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Scope
from margincheck.checks.formula.syntax import Source
from margincheck.checks.formula.tree import (
    Named,
    Node,
    Variable,
    Word,
    definitions_in,
    rewritten,
    variables_in,
)
from margincheck.checks.model.domain import Domain
from margincheck.checks.operations.arrays import float_entry
from margincheck.theory.arithmetic.rational import Floats

_BLANKS = ("j", "g")  # in a spelling, these stand for any number


@dataclass(frozen=True)
class Prelude:
    """The variables and the words that `--over` brings.

    Each word is computed by a fast route of its own, which works on cases too large to write out.

    A line of `spellings` reads `MEANING = TEXT`. The first for a word is its definition in the
    language. Wherever a statement has that text, it is computed, searched and proved as the word.
    Each line comes with the id of the fact that it rests on, unless it is so by definition. A proof
    that reads the text lists that fact.
    """

    domain: Domain
    words: Sequence[Definition]
    abbreviations: Sequence[str]
    spellings: Mapping[str, str]

    @cached_property
    def array(self) -> Variable:
        ((name, kind),) = self.domain.arrays.items()
        lengths = {word.name: Word(word) for word in self.words}
        return Variable(name, tuple(lengths[axis] for axis in kind.axes))

    @cached_property
    def names(self) -> dict[str, Any]:
        names: dict[str, Any] = {name: Variable(name) for name in self.domain.variables}
        names[self.array.name] = self.array
        names |= {word.name: word if word.arguments else Word(word) for word in self.words}
        for name, text in (line.split(" = ") for line in self.abbreviations):
            names[name] = Named(name, read(text, names))
        return names

    @cached_property
    def rules(self) -> list[Rule]:
        return rules_of(self.spellings, self.names)

    def spelt_out(self, formula: Node) -> Node:
        """Puts its definition for each word that has one, and a variable for each length."""

        def changed(node: Node) -> Node:
            if not isinstance(node, Word):
                return node
            if node in self.array.shape:
                return Variable(node.definition.name)
            for rule in self.rules:
                if isinstance(rule.meaning, Word) and rule.meaning.definition is node.definition:
                    blanks = map(printing.text, rule.meaning.arguments)
                    values = dict(zip(blanks, node.arguments, strict=True))
                    return substituted(rewritten(rule.pattern, changed), values)
            return node

        return rewritten(formula, changed)

    def scope(self) -> Scope:
        return Scope(dict(self.names), naturals={*self.domain.axes, "k"})

    def is_part_of(self, domain: Domain) -> bool:
        return self.domain.arrays.items() <= domain.arrays.items()

    def says_in_words(self, domain: Domain, formulas: Sequence[Node]) -> bool:
        """Whether the formulas read the array through these words alone, and there is no other."""
        is_alone = self.domain.variables.items() <= domain.variables.items()
        is_alone &= len(domain.arrays) == 1 and not domain.size_names
        has_fast_words = all(
            each in self.words and each.numeric for each in definitions_in(*formulas)
        )
        return is_alone and has_fast_words and self.array.name not in variables_in(*formulas)


def read(text: str, names: dict[str, Node | Definition]) -> Node:
    source = Source(text)
    return Reader(source, Scope({**names})).either(source.tree)


def rules_of(spellings: Mapping[str, str], names: dict[str, Node | Definition]) -> list[Rule]:
    names = names | {name: Variable(name) for name in _BLANKS}
    rules = []
    for line, fact in spellings.items():
        meaning, text = line.split(" = ")
        rules.append(Rule(read(text, names), read(meaning, names), _BLANKS, fact))
    return rules


def look_up(table: Floats, position: Floats) -> Floats:
    """The entry at a position that counts from 0, and the last one past the end."""
    is_whole = np.abs(position - np.rint(position)) < 1e-9
    return float_entry(1, table, np.where(is_whole, np.minimum(position + 1, table.shape[-1]), 0))
