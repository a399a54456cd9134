"""Translates a line of `--let` from LaTeX. This module loads only if a line needs it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from margincheck.checks.formula.scope import Scope, Terms
from margincheck.checks.formula.syntax import is_latex, plain_name
from margincheck.checks.formula.tex.cursor import outermost, split, texts, unbraced
from margincheck.checks.formula.tex.names import name_of, symbol_at
from margincheck.checks.formula.tex.tokens import tokens
from margincheck.checks.formula.tex.translation import Ambiguous, UnknownName, translated
from margincheck.checks.formula.tree import Shape, Variable
from margincheck.checks.language.latex_input import has_a_sign_of_the_language
from margincheck.theory.errors import InvalidInput

_SIGNS = {":": ":", r"\sim": "~", "=": "=", ":=": "="}
_CALL = re.compile(r"(?P<name>[^()]*?)(?:\\left)? ?\((?P<inside>.*?)(?:\\right)?\)")
_KIND = re.compile(
    r"(?P<some>some )?(?P<word>[^(\[]+)(?:\((?P<sizes>.*)\))? ?(?:\[(?P<count>.*)\])?"
)
_PLACE = re.compile(r"\d+|[^\W\d](\+\d)?")  # of a first term, or of a rule


class Line(NamedTuple):
    """`sign` is one of the language's three: a colon, ~ or =."""

    left: str
    sign: str
    right: str


def parts_of(typed: str) -> Line:
    text = re.sub(r"(?<!\\)\$|\\[()]", "", typed).strip()
    row = tokens(text)
    signs = [row[at] for at in outermost(row) if row[at].text in _SIGNS]
    # A ~ is a space in LaTeX, so it is the sign of a draw only if the line has no other sign.
    if not signs and "~" in text:
        left, _, right = text.partition("~")
        return Line(left.strip(), "~", right.strip())
    if not signs:
        raise InvalidInput(
            f"cannot read the declaration '{typed[:80]}'; write it as 'a, b: real' or"
            " 'r = a + b', and give a premise with --if"
        )
    sign = signs[0]
    return Line(text[: sign.start].strip(), _SIGNS[sign.text], text[sign.end :].strip())


def line_in_the_language(typed: str, scope: Scope, *, may_guess: bool = True) -> str:
    """The same declaration in the language. The scope is not changed."""
    left, sign, right = parts_of(typed)
    if sign == "=":
        head, parameters = _head(left, scope)
        return f"{head} = {_right_side(right, scope, parameters, may_guess=may_guess)}"
    names = ", ".join(map(declared_name, _listed(left)))
    return f"{names}{':' if sign == ':' else ' ~'} {_kind(right, scope)}"


def declared_name(typed: str) -> str:
    """A name may be typed as the language has it, or be one symbol in LaTeX."""
    if (typed := typed.strip()).isidentifier():
        return plain_name(typed)
    if (name := name_of(typed)) is None:
        raise InvalidInput(
            f"'{typed[:80]}' cannot be a name; give one symbol, such as \\hat{{x}}_0"
        )
    return name


def _listed(text: str) -> list[str]:
    return [text[row[0].start : row[-1].end] if row else "" for row in split(tokens(text), ",")]


def _kind(typed: str, scope: Scope) -> str:
    """A kind or a law, whose name and sizes may be LaTeX."""
    if not (found := _KIND.fullmatch(typed)) or has_a_sign_of_the_language(typed):
        return typed
    kind = (found["some"] or "") + declared_name(found["word"])
    if found["sizes"]:
        kind += f"({', '.join(_size(each, scope) for each in _listed(found['sizes']))})"
    return kind + (f"[{_size(found['count'], scope)}]" if found["count"] else "")


def _size(tex: str, scope: Scope) -> str:
    """A size may have names that are new. A new word without a backslash is one name."""
    if tex.strip().isidentifier():
        return tex.strip()
    new: dict[str, Shape | None] = {}
    while True:
        try:
            return translated(tex, scope, new).text
        except UnknownName as error:
            if error.name in new or error.is_called:
                raise
            new[error.name] = ()


def _head(left: str, scope: Scope) -> tuple[str, dict[str, Shape | None]]:
    """What stands before =, and its parameters with the shape of each, if that is known."""
    if not (found := _CALL.fullmatch(left)):
        return declared_name(left), {}
    name, inside = declared_name(found["name"]), found["inside"].strip()
    place = inside.replace(" ", "")
    if place.isdecimal():
        return f"{name}({place})", {}
    if isinstance(scope.names.get(name), Terms) and _PLACE.fullmatch(place):
        return f"{name}({place.replace('+', ' + ')})", {place[0]: ()}
    if ":" in inside:
        typed, _, kind = inside.partition(":")
        parameter, kind = declared_name(typed), _kind(kind.strip(), scope)
        length = kind.removeprefix("vector(").removesuffix(")")
        shape = () if length == kind else (Variable(length),)
        return f"{name}({parameter}: {kind})", {parameter: shape}
    parameters = list(map(declared_name, _listed(inside)))
    return f"{name}({', '.join(parameters)})", dict.fromkeys(parameters)


def _right_side(
    typed: str, scope: Scope, parameters: dict[str, Shape | None], *, may_guess: bool
) -> str:
    """Beside a name in LaTeX it may still be in the language, if LaTeX cannot read it."""
    if not is_latex(typed) and has_a_sign_of_the_language(typed):
        return typed
    try:
        translation = translated(typed, scope, parameters)
    except InvalidInput as error:
        if is_latex(typed) or isinstance(error, Ambiguous):
            raise
        return typed
    return translation.text if may_guess or not translation.guesses else typed


def with_places_in_brackets(lines: Sequence[str]) -> list[str]:
    """Rewrites the left sides of a_0 = … and a_{t+1} = … as a(0) and a(t+1).

    By itself a_0 = 1 is an abbreviation. It is a first term only if a rule in LaTeX follows.
    """
    terms = list(map(_term_defined_by, lines))
    with_a_first_term, sequences = set(), set()
    for term in filter(None, terms):
        if term.place.isdecimal():
            with_a_first_term.add(term.name)
        elif term.name in with_a_first_term and term.is_a_rule:
            sequences.add(term.name)
    return [
        f"{term.name}({term.place}) = {term.right}" if term and term.name in sequences else line
        for line, term in zip(lines, terms, strict=True)
    ]


class _Term(NamedTuple):
    name: str
    place: str
    right: str

    @property
    def is_a_rule(self) -> bool:
        return "+" in self.place or f"_{{{self.place}-" in self.right.replace(" ", "")


def _term_defined_by(line: str) -> _Term | None:
    try:
        left, sign, right = parts_of(line)
    except InvalidInput:
        return None
    row = tokens(left)
    symbol = symbol_at(row, 0)
    if sign != "=" or symbol is None or symbol.end < len(row):
        return None
    place = "".join(texts(unbraced(symbol.subscript)))
    # The dollars keep the line in LaTeX, though its left side no longer shows that.
    return _Term(symbol.base, place, f"${right}$") if _PLACE.fullmatch(place) else None
