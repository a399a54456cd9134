"""The tables in a formula: a choice between cases, and a vector or matrix that is written out."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from margincheck.checks.formula.printing import Binding
from margincheck.checks.formula.tex import terms
from margincheck.checks.formula.tex.cursor import nesting, split
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.formula.tree import number
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

BARE_TABLES = {rf"\begin{{{name}}}" for name in ("array", "matrix", "smallmatrix")}
_MATRICES = {"pmatrix", "bmatrix", "psmallmatrix", "bsmallmatrix"}
_OTHERWISE = re.compile(r"\W*(otherwise|else|o\.?/?w)\W*", re.IGNORECASE)
_IF = re.compile(r"\W*(if|when|for)\s*", re.IGNORECASE)
_OPPOSITES = [("<", ">="), ("<=", ">"), ("==", "!=")]


def environment(parser: "Parser") -> Term:
    name = parser.next.removeprefix(r"\begin{").removesuffix("}")
    if name in ("cases", "dcases"):
        return _cases(parser, _cells(parser))
    if name in _MATRICES:
        return _matrix(parser, _cells(parser))
    raise InvalidInput(f"the environment {name} is not read inside a formula")


def bracketed_table(parser: "Parser") -> Term:
    """A table with no brackets of its own is a matrix in brackets, and cases after a lone brace."""
    opener, cells = parser.take().text, _cells(parser)
    if opener == r"\{":
        return _cases(parser, cells)
    parser.expect(")" if opener == "(" else "]")
    return _matrix(parser, cells)


def _cells(parser: "Parser") -> list[list[list[Token]]]:
    begin = parser.take().text
    if begin == r"\begin{array}":
        parser.argument()
    start, depth = parser.at, 0
    while parser.at < len(parser.row) and (depth := depth + nesting(parser.peek())) >= 0:
        parser.take()
    lines = split(parser.row[start : parser.at], "\\\\")
    parser.expect(begin.replace("begin", "end", 1))
    if not any(lines):
        raise InvalidInput("this table is empty")
    return [split(line, "&") for line in lines if line]


def literal(entries: Sequence[Term]) -> Term:
    written = f"[{', '.join(each.plain for each in entries)}]"
    shape = (number(len(entries)), *entries[0].shape)
    return terms.made(written, Binding.ATOM, *entries, shape=shape)


def _matrix(parser: "Parser", cells: list[list[list[Token]]]) -> Term:
    """One column or one row is a vector. A column of rows is a matrix."""
    lines = [list(map(parser.value_of, line)) for line in cells]
    entries = [each for line in lines for each in line]
    if len(entries) == len(lines) and all(each.is_row for each in entries):
        return literal(entries)
    if any(each.shape for each in entries):
        raise InvalidInput("a matrix of blocks is not read; its entries must be numbers")
    if len(entries) == len(lines):
        return literal(entries)
    if len(lines) == 1:
        return terms.transposed(literal(entries))
    return literal(list(map(literal, lines)))


def _cases(parser: "Parser", cells: list[list[list[Token]]]) -> Term:
    """The first case that applies gives the value. Where none applies, there is no value."""
    cases: list[tuple[Term, Term | None]] = []
    for line in cells:
        filled = [x for x in map(_without_punctuation, line) if x]
        if len(filled) != 2 or (cases and cases[-1][1] is None):
            raise InvalidInput("write each case as VALUE & CONDITION, with `otherwise` last")
        cases.append((parser.value_of(filled[0]), _condition(parser, filled[1])))
    conditions = [condition for _, condition in cases]
    if conditions[-1] is None or _are_opposites(conditions):
        found = cases.pop()[0]
    else:
        found = terms.divided(terms.scaled(terms.numeral(0), "*", cases[0][0]), terms.numeral(0))
    for value, condition in reversed(cases):
        assert condition is not None
        found = terms.chosen(value, condition, found)
    return found


def _without_punctuation(row: list[Token]) -> list[Token]:
    return row[:-1] if row and row[-1].text in (",", ".", ";") else row


def _condition(parser: "Parser", row: list[Token]) -> Term | None:
    """The condition of a case, or None for `otherwise`."""
    if _OTHERWISE.fullmatch("".join(each.words or each.text for each in row)):
        return None
    if _IF.fullmatch(row[0].words or ""):
        row = row[1:]
    return parser.whole(row, parser.expression)


def _are_opposites(conditions: list[Term | None]) -> bool:
    if len(conditions) != 2 or not all(x and x.binding == Binding.COMPARISON for x in conditions):
        return False
    one, other = (re.split(" ([<>=!]=?) ", each.text) for each in conditions if each)
    if len(one) != 3 or one[::2] != other[::2]:
        return False
    return (one[1], other[1]) in _OPPOSITES or (other[1], one[1]) in _OPPOSITES
