"""The sets that an index may run over, or that a number may be said to lie in."""

from typing import TYPE_CHECKING, NamedTuple

from margincheck.checks.formula.printing import Binding
from margincheck.checks.formula.tex import dots, factors, terms
from margincheck.checks.formula.tex.cursor import split, texts, unbraced
from margincheck.checks.formula.tex.names import symbol_at
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tree import Shape
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

_NUMBERS = ("real", "positive", "integer", "natural")
# The number of axes of each kind of array.
_ARRAYS = dict.fromkeys(("vector", "nonnegative", "signs", "weights"), 1)
_ARRAYS |= dict.fromkeys(("matrix", "symmetric", "psd", "pd", "orthogonal", "projection"), 2)
_SIGNS = (["-", "1", ",", "1"], ["-", "1", ",", "+", "1"], [r"\pm", "1"], ["+", "1", ",", "-", "1"])
_NOT_READ = r"this set is not read; write [n], \{1, \dots, n\}, an interval or \mathbb{R}^d"


class Values(NamedTuple):
    """`text` is what follows `in` in the language. A member also lies between any bounds."""

    text: str
    shape: Shape = ()
    reads: tuple[Term, ...] = ()
    lower: tuple[Term, str] | None = None
    upper: tuple[str, Term] | None = None

    def bounds_on(self, member: Term) -> Term | None:
        if self.lower and self.upper:
            sides = [self.lower[0], member, self.upper[1]]
            return terms.compared(sides, [self.lower[1], self.upper[0]])
        if self.lower:
            return terms.compared([member, self.lower[0]], [self.lower[1].replace("<", ">")])
        return self.upper and terms.compared([member, self.upper[1]], [self.upper[0]])


def from_to(first: Term, last: Term) -> Values:
    terms.require_numbers("the end of a range", first, last)
    if "oo" in (first.text.lstrip("-"), last.text):
        raise InvalidInput("an infinite sum or product is not in the language")
    return Values(f"{first.inside(Binding.SUM)}..{last.inside(Binding.SUM)}", reads=(first, last))


def membership(parser: "Parser", member: Term) -> Term:
    """`x \\in [a, b]` as a condition."""
    values = set_here(parser)
    if values.text == "real" and member.is_number and (bounds := values.bounds_on(member)):
        return bounds
    raise InvalidInput(r"as a condition, \in takes a number and an interval; declare other sets")


def set_here(parser: "Parser") -> Values:
    if parser.next in ("(", "["):
        return _interval(parser)
    if parser.next == r"\{":
        return _listed(parser)
    if (symbol := symbol_at(parser.row, parser.at)) is None:
        raise InvalidInput(_NOT_READ)
    parser.at, subscript = symbol.end, texts(unbraced(symbol.subscript))
    name = f"{symbol.base}_bb" if symbol.style == "bold" else symbol.base
    if name == "R_bb":
        return _reals(parser, subscript)
    if name in ("N_bb", "Z_bb") and not subscript:
        if name == "N_bb":
            parser.guesses.append("The natural numbers start at 1.")
        return Values("natural" if name == "N_bb" else "integer")
    if name in _NUMBERS and not subscript:
        return Values(name)
    if name in _ARRAYS and not subscript and parser.next == "(":
        return _arrays(parser, name, factors.group(parser))
    raise InvalidInput(_NOT_READ)


def _arrays(parser: "Parser", kind: str, sizes: list[Term]) -> Values:
    terms.require_numbers("a size", *sizes)
    lengths = tuple(parser.vocabulary.read(each.text) for each in sizes)
    shape = (lengths * 2)[: _ARRAYS[kind]]
    return Values(terms.called(kind, *sizes).text, shape, tuple(sizes))


def _reals(parser: "Parser", subscript: list[str]) -> Values:
    if parser.accept("^"):
        sizes = list(map(parser.value_of, split(parser.argument(), r"\times")))
        if subscript or len(sizes) > 2:
            raise InvalidInput(_NOT_READ)
        return _arrays(parser, "matrix" if sizes[1:] else "vector", sizes)
    if subscript in (["+", "+"], [">", "0"]):
        return Values("positive")
    if subscript in (["+"], [r"\ge", "0"]):
        if subscript == ["+"]:
            parser.guesses.append("The set R_+ has 0 in it.")
        return Values("real", lower=(terms.numeral(0), "<="))
    if subscript:
        raise InvalidInput(_NOT_READ)
    return Values("real")


def _interval(parser: "Parser") -> Values:
    opener = parser.take().text
    with parser.in_a_group():
        ends = parser.listed()
    closer = parser.take().text
    if dots.DOTS in ends or closer not in (")", "]") or parser.next == "^":
        raise InvalidInput(_NOT_READ)
    if len(ends) == 1 and opener + closer == "[]":
        return from_to(terms.numeral(1), ends[0])
    if len(ends) != 2:
        raise InvalidInput(_NOT_READ)
    terms.require_numbers("an interval", *ends)
    low, high = ends
    lower = None if low.text == "-oo" else (low, "<=" if opener == "[" else "<")
    upper = None if high.text == "oo" else ("<=" if closer == "]" else "<", high)
    return Values("real", (), (low, high), lower, upper)


def _listed(parser: "Parser") -> Values:
    for signs in _SIGNS:
        if texts(parser.row[parser.at + 1 :][: len(signs) + 2]) == [*signs, r"\}", "^"]:
            parser.at += len(signs) + 3
            return _arrays(parser, "signs", [parser.value_of(parser.argument())])
    return with_dots(factors.group(parser))


def with_dots(members: list[Term]) -> Values:
    """The whole numbers that a list such as 1, 2, …, n stands for."""
    if len(members) < 3 or members[-2] is not dots.DOTS or members.count(dots.DOTS) > 1:
        raise InvalidInput(_NOT_READ)
    first, *others = (each.text for each in members[:-2])
    if others and not (
        first.isdecimal() and others == [str(int(first) + 1 + x) for x in range(len(others))]
    ):
        raise InvalidInput(_NOT_READ)
    return from_to(members[0], members[-1])
