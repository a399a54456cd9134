"""Sums, products, extremes and quantifiers over an index, and how far the body of each reaches."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from margincheck.checks.formula.printing import Binding
from margincheck.checks.formula.tex import indices, terms
from margincheck.checks.formula.tex.cursor import END, outermost
from margincheck.checks.formula.tex.errors import either
from margincheck.checks.formula.tex.indices import Header
from margincheck.checks.formula.tex.layout import CONNECTIVES, RELATIONS
from margincheck.checks.formula.tex.terms import Reach, Term
from margincheck.checks.formula.tex.tokens import Token
from margincheck.checks.formula.tree import Shape
from margincheck.theory.errors import InvalidInput, LimitExceeded

if TYPE_CHECKING:
    from margincheck.checks.formula.tex.parser import Parser

SIGNS = {f"\\{word}" for word in ("sum", "prod", "max", "min", "sup", "inf")}
_QUANTIFIERS = {r"\forall": "all", r"\exists": "any"}
_SUCH_THAT = ("such that", "s.t.", "with")
# A body is read together with its first factors, where only those have the index.
_Body = Callable[[], tuple[Term, Term | None]]


def starts_here(parser: "Parser") -> bool:
    """Whether the sign that comes next has an index, unlike \\max(a, b)."""
    return parser.peek(1).text == "_" or parser.next not in (r"\max", r"\min")


def large_sign(parser: "Parser") -> Term:
    word = parser.next[1:]
    header = _header(parser)

    def body() -> tuple[Term, Term | None]:
        is_negative = parser.accept("-")
        found = parser.factors(lambda: _binds_again(parser, header))
        whole = parser.multiplied(found)
        have_it = [at for at, x in enumerate(found) if not x[2].names.isdisjoint(header.names)]
        count = have_it[-1] + 1 if have_it else 1
        first = parser.multiplied(found[:count]) if count < len(found) else None
        if is_negative:
            return terms.negated(whole), first and terms.negated(first)
        return whole, first

    found = _over(parser, word, header, body)
    if parser.next in ("^", "_", "!"):
        raise parser.unexpected()
    if found.reach and found.reach.other_reading and word != "sum":
        if word == "prod":
            raise either(found.text, found.reach.other_reading)
        parser.guesses.append(f"The {word} reaches over the whole product in {found.text}.")
    return found


def require_a_plain_end(term: Term) -> None:
    """In a denominator or an argument, it matters whether a sum's last factors are inside it."""
    if term.reach and term.reach.other_reading:
        raise either(term.text, term.reach.other_reading)


def _header(parser: "Parser") -> Header:
    sign = parser.take().text
    if not parser.accept("_"):
        raise InvalidInput(f"say what {sign} runs over, in a subscript")
    below = parser.argument()
    return indices.header_of(parser, below, parser.argument() if parser.accept("^") else None)


def _binds_again(parser: "Parser", header: Header) -> bool:
    """Whether a large sign with one of these indices comes next."""
    if parser.next not in SIGNS or not starts_here(parser):
        return False
    start = parser.at
    with parser.blaming(parser.peek()):
        names = _header(parser).names
    parser.at = start
    return not set(names).isdisjoint(header.names)


def quantified(parser: "Parser") -> Term:
    """Reads \\forall x \\in S: CONDITION, in which the condition reaches as far as it can."""
    word = _QUANTIFIERS[parser.next]
    if parser.peek(1).text == "_":
        header = _header(parser)
    else:
        parser.take()
        header = indices.header_of(parser, _up_to_the_condition(parser), None)
    return _over(parser, word, header, lambda: (parser.expression(), None))


def _up_to_the_condition(parser: "Parser") -> list[Token]:
    start, has_a_relation = parser.at, False
    for place in outermost(parser.row, start):
        token = parser.row[place]
        has_a_relation = has_a_relation or token.text in (*RELATIONS, r"\in")
        is_a_stop = token.text in (":", ".", r"\quad") or (token.words or "").strip() in _SUCH_THAT
        if is_a_stop or token.text in _QUANTIFIERS or (token.text == "," and has_a_relation):
            parser.at = place + (token.text not in _QUANTIFIERS)
            if place > start:
                return parser.row[start:place]
    raise InvalidInput(r"write a quantifier as \forall x \in \mathbb{R}: CONDITION")


def with_a_last_quantifier(parser: "Parser") -> Term:
    """Reads a whole formula, which may end with its quantifier: CONDITION \\quad \\forall x."""
    row = parser.row
    places = [place for place in outermost(row) if row[place].text in _QUANTIFIERS]
    begins_a_condition = (*CONNECTIVES, r"\neg", r"\wedge", r"\vee")
    if not places or places[0] == 0 or row[places[0] - 1].text in begins_a_condition:
        found = parser.expression()
        parser.expect(END)
        return found
    at = places[0]
    condition = row[: at - (row[at - 1].text in (",", r"\quad"))]
    if row[at].text != r"\forall" or places[1:] or not row[at + 1 :]:
        raise parser.refusal("put these quantifiers before their condition", row[at])
    with parser.blaming(row[at]):
        header = indices.header_of(parser, row[at + 1 :], None)
        body = parser.expression
        return _over(parser, "all", header, lambda: (parser.whole(condition, body), None))


def _over(parser: "Parser", word: str, header: Header, body: _Body) -> Term:
    """The range. Where a vector's length is not given, exactly one must fit the body."""
    shapes = indices.shapes_to_try(parser, header)
    if len(shapes) == 1:
        return _with_shape(parser, word, header, body, shapes[0])
    start, fitting, errors = parser.at, [], []
    for shape in shapes:
        parser.at = start
        try:
            found = _with_shape(parser, word, header, body, shape)
        except LimitExceeded:
            raise
        except InvalidInput as error:
            errors.append(error)
            continue
        with suppress(InvalidInput):
            parser.vocabulary.read(found.text)
            fitting.append((found, parser.at))
    if len(fitting) == 1:
        found, parser.at = fitting[0]
        return found
    if errors and len(errors) == len(shapes):
        raise errors[0]
    name = header.names[0]
    raise InvalidInput(rf"nothing shows the length of {name}; write {name} \in \mathbb{{R}}^d")


def _with_shape(parser: "Parser", word: str, header: Header, body: _Body, shape: Shape) -> Term:
    bound = header.indices(shape)
    if len(bound) < len(header.names):
        raise InvalidInput("this sign binds one name twice")
    with parser.vocabulary.binding(bound) as uses:
        tests = [parser.whole(row, parser.expression) for row in header.tests]
        inner, first_factors = body()
    terms.require_conditions(*tests)
    is_condition = word in _QUANTIFIERS.values()
    if is_condition:
        terms.require_conditions(inner)
    else:
        terms.require_values(inner)
    pieces: list[str] = []
    outside: list[Term] = []
    for name, index in bound.items():
        values = indices.values_of(parser, word, header, index, uses[name])
        bounds = values.bounds_on(Term(name))
        pieces.append(f"for {name} in {values.text}" + (f" if {bounds.text}" if bounds else ""))
        outside += [*values.reads, *filter(None, [bounds])]
    clauses = " ".join([*pieces, *(f"if {each.plain}" for each in tests)])
    found = terms.like(inner, f"{word}({inner.plain} {clauses})", Binding.ATOM, *tests)
    names = (found.names - bound.keys()).union(*(each.names for each in outside))
    other = f"{word}({first_factors.plain} {clauses})*…" if first_factors else ""
    within = inner.reach.indices if inner.reach else {}
    reach = Reach(word, inner.plain, clauses, {**within, **bound}, other)
    return replace(found, names=names, is_condition=is_condition, reach=reach)
