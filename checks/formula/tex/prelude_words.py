"""Reads a prelude's word in the notation that it is printed with, such as B^2 for radius2."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from margincheck.checks.formula.definition import Definition
from margincheck.checks.formula.tex import factors, terms
from margincheck.checks.formula.tex.cursor import texts, unbraced
from margincheck.checks.formula.tex.names import symbol_at
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tex.tokens import Token, argument_end, tokens

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

_ARGUMENT = "#"


@cache
def _pattern(latex: str) -> list[str]:
    return texts(tokens(latex.replace("{%s}", _ARGUMENT)))


def word_here(parser: "Parser") -> Term | None:
    for name, definition in parser.vocabulary.words.items():
        pattern = _pattern(definition.latex)
        if pattern[0] != parser.next or (found := _matched(parser, pattern)) is None:
            continue
        start, (parser.at, arguments) = parser.at, found
        if _is_meant(parser, start, definition):
            word = terms.called(name, *map(parser.value_of, arguments)) if arguments else Term(name)
            return replace(word, is_condition=definition.is_condition)
        parser.at = start
    return None


def _matched(parser: "Parser", pattern: list[str]) -> tuple[int, list[list[Token]]] | None:
    """The place after the pattern, and its arguments."""
    row, at, arguments = parser.row, parser.at, []
    for wanted in pattern:
        if wanted == _ARGUMENT and (end := argument_end(row, at)):
            arguments.append(unbraced(row[at:end]))
            at = end
        elif at < len(row) and row[at].text == wanted:
            at += 1
        else:
            return None
    return at, arguments


def _is_meant(parser: "Parser", start: int, definition: Definition) -> bool:
    """Whether the notation that was just passed is no declared name, and no part of more."""
    vocabulary, symbol = parser.vocabulary, symbol_at(parser.row, start)
    if symbol and symbol.subscript and vocabulary.declared(symbol) not in (None, definition.name):
        return False
    if symbol and (symbol.end > parser.at or vocabulary.is_own(symbol.base)):
        return False
    if symbol and symbol.end == parser.at:
        return parser.next != "(" and (
            bool(symbol.subscript) or symbol.base not in vocabulary.names
        )
    is_open = "\\," in definition.latex or " " in definition.latex
    return not (is_open and (parser.next in ("^", "_") or factors.starts_here(parser)))
