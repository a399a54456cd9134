"""Reads what stands under a large sign: its indices, the values of each, and any tests."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from margincheck.checks.formula.building import are_equal
from margincheck.checks.formula.printing import Binding, text
from margincheck.checks.formula.tex import sets, terms
from margincheck.checks.formula.tex.cursor import outermost, split, texts, unbraced
from margincheck.checks.formula.tex.layout import RELATIONS
from margincheck.checks.formula.tex.names import symbol_at
from margincheck.checks.formula.tex.sets import Values
from margincheck.checks.formula.tex.terms import Term
from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.formula.tex.vocabulary import Uses
from margincheck.checks.formula.tree import Index, Shape, shape_of
from margincheck.theory.errors import InvalidInput

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

_COUNTERS = {"i", "j", "k", "l", "m", "n", "ell"}  # the letters that stand for whole numbers
_UPWARDS = {"<": "<", r"\le": "<="}
_NO_INDEX = r"it is not plain which name this sign binds; write it as i \in [n] or x \in \mathbb{R}"


@dataclass
class Header:
    """If `values` is None, the bounds and the body must show which values the names take."""

    names: list[str]
    values: Values | None = None
    tests: list[list[Token]] = field(default_factory=list)
    lower: tuple[Term, str] | None = None
    upper: tuple[str, Term] | None = None
    is_a_vector: bool = False  # its one name stands in a norm, and has no length yet

    def indices(self, shape: Shape | None = None) -> dict[str, Index]:
        own = self.values.shape if self.values else shape or ()
        return {name: Index(name, shape=own) for name in self.names}


def header_of(parser: "Parser", below: list[Token], above: list[Token] | None) -> Header:
    if below[0].text == r"\substack":
        below = unbraced(below[1:])
    if above is None and (listed := _with_dots(parser, below)):
        return listed
    pieces = [each for each in split(below, ",", ":", ";", "\\\\") if each]
    # The commas in "i, j = 1" and "1 \le i, j \le n" part names, and not conditions.
    count = 1
    while count < len(pieces) and _goes_on(parser, pieces[:count], pieces[count]):
        count += 1
    if not pieces:
        raise InvalidInput(_NO_INDEX)
    first = below[below.index(pieces[0][0]) : below.index(pieces[count - 1][-1]) + 1]
    header = _first_condition(parser, first, above)
    header.tests += pieces[count:]
    if above and any("=" in texts(each) for each in header.tests):
        raise InvalidInput("write two indices with one range as _{i,j=1}^n")
    return header


def _with_dots(parser: "Parser", row: list[Token]) -> Header | None:
    """Reads i = 1, \\dots, n."""
    left, *rights = split(row, "=")
    if len(rights) != 1 or len(split(rights[0], r"\dots")) != 2 or not _listed_names(parser, left):
        return None
    return Header(
        _listed_names(parser, left), sets.with_dots(parser.whole(rights[0], parser.listed))
    )


def _goes_on(parser: "Parser", before: list[list[Token]], piece: list[Token]) -> bool:
    signs = [x.text for row in before for x in row if x.text in (*RELATIONS, r"\in")]
    follows_a_colon = ":" in parser.tex[before[-1][-1].end : piece[0].start]
    if not signs:
        return not follows_a_colon
    *_, last = sides = split(before[-1], *_UPWARDS)
    is_half_a_chain = len(signs) == 1 and len(sides) == 2 and sides[0][:1] != []
    return is_half_a_chain and sides[0][0].is_number and bool(_listed_names(parser, last))


def _listed_names(parser: "Parser", row: list[Token]) -> list[str]:
    """The names, if the tokens are just symbols with commas between them."""
    found = []
    for piece in split(row, ","):
        symbol = symbol_at(piece, 0)
        if symbol is None or symbol.end < len(piece) or not (symbol.name or "").isidentifier():
            return []
        found.append(parser.vocabulary.declared(symbol) or symbol.name or "")
    return found


def _first_condition(parser: "Parser", row: list[Token], above: list[Token] | None) -> Header:
    signs = [row[at].text for at in outermost(row) if row[at].text in (*RELATIONS, r"\in")]
    sides = split(row, *RELATIONS, r"\in")
    listed = [_listed_names(parser, each) for each in sides]
    if above is not None:
        if signs not in (["="], []) or not listed[0]:
            raise InvalidInput("write a range with both ends as _{i=1}^n")
        if not signs:
            parser.guesses.append("A sum with only an upper end starts at 1.")
        first = parser.value_of(sides[1]) if signs else terms.numeral(1)
        last = parser.value_of(above)
        if _goes_down(first, last):
            parser.guesses.append(f"The range from {first.text} to {last.text} does not go down.")
        return Header(listed[0], sets.from_to(first, last))
    if not signs and listed[0]:
        return Header(listed[0])
    if signs == [r"\in"] and listed[0]:
        return Header(listed[0], parser.whole(sides[1], lambda: sets.set_here(parser)))
    if len(signs) > 1 and set(signs) <= _UPWARDS.keys() and all(listed[1:-1]):
        header = Header([name for each in listed[1:-1] for name in each])
        low, high = parser.value_of(sides[0]), parser.value_of(sides[-1])
        header.lower = low, _UPWARDS[signs[0]]
        header.upper = None if high.text == "oo" else (_UPWARDS[signs[-1]], high)
        if len(signs) > 2:
            header.tests.append(row[len(sides[0]) + 1 : -len(sides[-1]) - 1])
        return header
    if len(signs) == 1 and signs[0] in RELATIONS and signs[0] != "=":
        return _with_one_relation(parser, row, RELATIONS[signs[0]], sides, listed)
    return _inside_bars(parser, row, sides[0])


def _goes_down(first: Term, last: Term) -> bool:
    """Whether the ends are plainly reversed, as from n to 1."""
    if first.is_numeral and last.is_numeral:
        return float(first.text) > float(last.text)
    if last.text in ("0", "1", "2") or last.text.startswith("-"):
        return not first.text.startswith("-")
    if first.is_numeral:
        return False
    return last.text.startswith(f"{first.text} - ") or first.text.startswith(f"{last.text} + ")


def _with_one_relation(
    parser: "Parser", row: list[Token], sign: str, sides: list[list[Token]], listed: list[list[str]]
) -> Header:
    """The new names are the indices, as in i < j. If none is new, the one on the left is."""
    vocabulary = parser.vocabulary
    new = [[name for name in each if name not in vocabulary.names] for each in listed]
    if not listed[0] and not new[1]:
        return _inside_bars(parser, row, sides[0])
    if new[0] and new[1]:
        # A name such as n or T on the right is a bound that was never declared.
        if new[1][0] in ("i", "j", "k", "l", "ell") or sign == "!=":
            return Header(new[0] + new[1], tests=[row])
        new[1] = []
    if new[1]:
        if sign != "!=" and listed[0] and listed[0][0] not in vocabulary.uses:
            raise InvalidInput(_NO_INDEX)
        names, other, sign = new[1], sides[0], sign.translate(str.maketrans("<>", "><"))
    else:
        if not new[0] and (listed[1] or listed[0][0] in vocabulary.uses):
            raise InvalidInput(_NO_INDEX)
        names, other = listed[0], sides[1]
    if sign == "!=":
        return Header(names, tests=[row])
    bound = parser.value_of(other)
    if sign in ("<", "<="):
        return Header(names, upper=(sign, bound))
    if sign in (">", ">="):
        return Header(names, lower=(bound, sign.replace(">", "<")))
    raise InvalidInput(_NO_INDEX)


def _inside_bars(parser: "Parser", row: list[Token], left: list[Token]) -> Header:
    """The name in \\|w\\| \\le 1 or in |t| \\le 1."""
    symbol = symbol_at(left, 1)
    bars = [left[0].text, *texts(left[symbol.end : symbol.end + 1])] if symbol else []
    if bars not in (["|", "|"], [r"\|", r"\|"]) or not symbol or not symbol.name:
        raise InvalidInput(_NO_INDEX)
    name = parser.vocabulary.declared(symbol) or symbol.name
    if bars[0] == "|":
        return Header([name], Values("real"), [row])
    return Header([name], tests=[row], is_a_vector=True)


def shapes_to_try(parser: "Parser", header: Header) -> list[Shape]:
    """A name with no set has the shape that it is declared with, or any length that is in use."""
    if header.values or header.lower or header.upper:
        return [()]
    declared = parser.vocabulary.formula_of(header.names[0])
    if declared is not None and shape_of(declared):
        if not header.is_a_vector:
            raise InvalidInput(rf"say which set {header.names[0]} runs over, with \in")
        return [shape_of(declared)]
    return [(x,) for x in parser.vocabulary.lengths()] if header.is_a_vector else [()]


def values_of(parser: "Parser", word: str, header: Header, index: Index, uses: Uses) -> Values:
    """The values of one index, now that the body has shown how it is used."""
    if header.values:
        return header.values
    if index.shape:
        kind = "matrix" if index.shape[1:] else "vector"
        return Values(f"{kind}({', '.join(map(text, index.shape))})")
    is_counted = word in ("sum", "prod") or uses.is_in_a_subscript
    if not (is_counted or header.lower or header.upper):
        raise InvalidInput(rf"say which values {index.name} takes, with \in")
    if not is_counted:
        is_whole = _is_whole(parser, word, header, index.name)
        if not (is_whole and header.lower and header.upper):
            return _between_bounds(header, "integer" if is_whole else "real")
    first = _moved(header.lower[0], "+", header.lower[1]) if header.lower else None
    last = _moved(header.upper[1], "-", header.upper[0]) if header.upper else None
    if first and last:
        return sets.from_to(first, last)
    lengths = uses.lengths
    is_settled = lengths and all(are_equal((lengths[0],), (each,)) for each in lengths)
    if not is_settled or uses.is_shifted or (first and first.is_numeral and not last):
        raise InvalidInput(f"no array shows which values {index.name} takes; give both ends")
    length = Term(text(lengths[0]), Binding.SUM)
    return sets.from_to(first or terms.numeral(1), last or length)


def _is_whole(parser: "Parser", word: str, header: Header, name: str) -> bool:
    """Whether an index that has only bounds runs over whole numbers. That is often a guess."""
    vocabulary = parser.vocabulary
    if vocabulary.is_natural(name):
        return True
    upper_names = header.upper[1].names if header.upper else ()
    is_whole = name in _COUNTERS or any(map(vocabulary.is_natural, upper_names))
    starts_at_zero = header.lower and header.lower[0].text in ("0", "-oo")
    if is_whole or not starts_at_zero or (header.upper and word in ("max", "min")):
        parser.guesses.append(f"{name} runs over {'whole' if is_whole else 'real'} numbers.")
    return is_whole


def _between_bounds(header: Header, kind: str) -> Values:
    lower = header.lower and (header.lower[0].text, header.lower[1])
    if not header.upper and (kind, lower) == ("real", ("0", "<")):
        return Values("positive")
    if not header.upper and kind == "integer" and lower in (("0", "<"), ("1", "<=")):
        return Values("natural")
    if lower == ("-oo", "<"):
        return Values(kind, upper=header.upper)
    if kind == "integer" and not header.lower:
        raise InvalidInput(f"give the least value of {header.names[0]}")
    return Values(kind, lower=header.lower, upper=header.upper)


def _moved(bound: Term, sign: str, relation: str) -> Term:
    """The whole number nearest to a bound that the index may still be."""
    if relation == "<=":
        return bound
    if bound.text.isdecimal() and sign == "+":
        return terms.numeral(int(bound.text) + 1)
    return terms.like(bound, f"{bound.inside(Binding.SUM)} {sign} 1", Binding.SUM)
