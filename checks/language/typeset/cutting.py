"""Cuts LaTeX at the signs that stand outside all brackets. No name needs a meaning for that."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from margincheck.checks.formula.tex.names import name_of
from margincheck.checks.formula.tex.tokens import Token, tokens

ORDERS = {"<", ">", r"\le", r"\ge"}
MATRIX_ORDERS = {r"\preceq", r"\succeq", r"\prec", r"\succ"}
COMPARISONS = {*ORDERS, *MATRIX_ORDERS, "=", r"\ne", r"\lesssim", r"\gtrsim", r"\asymp"}
# The language cannot say the last ones, but a formula that has one still asserts something.
RELATIONS = {*COMPARISONS, ":=", "=:", r"\in", r"\sim"}
RELATIONS |= {r"\approx", r"\simeq", r"\equiv", r"\ll", r"\gg", r"\propto", r"\to", r"\perp"}
RELATIONS |= {r"\subset", r"\subseteq", r"\supset", r"\supseteq", r"\notin", r"\cong"}
CONNECTIVES = {r"\implies", r"\iff", r"\impliedby", r"\lor", r"\land"}
_OPENING = {"(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil"}
_CLOSING = {")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil"}
_STACKING = {r"\overset", r"\stackrel", r"\underset"}
_REMEMBERED = 4096


class Sign(NamedTuple):
    """`written` is all of it, with any note that is set above it. It begins at `start`."""

    text: str
    written: str
    start: int


class Cut(NamedTuple):
    """There is one more piece than there are signs."""

    pieces: tuple[str, ...]
    signs: tuple[Sign, ...]


@lru_cache(_REMEMBERED)
def tokens_of(tex: str) -> tuple[Token, ...]:
    return tuple(tokens(tex))


@lru_cache(_REMEMBERED)
def spelt(tex: str) -> str:
    """One spelling for comparing short formulas: no spaces, braces or synonyms."""
    return "".join(each.text for each in tokens_of(tex) if each.text not in ("{", "}"))


@lru_cache(_REMEMBERED)
def symbol(tex: str) -> str | None:
    """The name that the formula is, if it is just one."""
    return name_of(tex) if tex.strip() else None


def letters_in(tex: str) -> set[str]:
    """The names of its letters, without their subscripts and accents."""
    return {name for each in tokens_of(tex) if (name := symbol(each.text))}


@lru_cache(_REMEMBERED)
def outermost(tex: str) -> tuple[Token, ...]:
    """The tokens outside all brackets. A relation with a note above it is one token."""
    return tuple(_outermost(tex))


def _outermost(tex: str) -> Iterator[Token]:
    found, depth, place = tokens_of(tex), 0, 0
    while place < len(found):
        token = found[place]
        if not depth and token.text in _STACKING and (stacked := _stacked(found, place)):
            token, place = stacked
        if token.text in _OPENING or token.text.startswith(r"\begin"):
            depth += 1
        elif token.text in _CLOSING or token.text.startswith(r"\end"):
            depth = max(depth - 1, 0)
        elif not depth:
            yield token
        place += 1


def cut(tex: str, at: Collection[str]) -> Cut:
    pieces, signs, start = [], [], 0
    for token in outermost(tex):
        if token.text in at:
            pieces.append(tex[start : token.start].strip())
            signs.append(Sign(token.text, tex[token.start : token.end], token.start))
            start = token.end
    return Cut((*pieces, tex[start:].strip()), tuple(signs))


def listed(tex: str) -> tuple[str, ...]:
    return cut(tex, {","}).pieces


def has(tex: str, signs: Collection[str]) -> bool:
    return any(token.text in signs for token in outermost(tex))


class Bracketed(NamedTuple):
    before: str
    opening: str
    inside: str
    closing: str
    after: str


def bracketed(tex: str, opening: Collection[str] = ("(", "[", r"\{")) -> Bracketed | None:
    """The formula taken apart at the first such bracket that stands in no other."""
    depth, first = 0, None
    for token in tokens_of(tex):
        if token.text in _OPENING:
            if not depth and token.text in opening:
                first = token
            depth += 1
        elif token.text in _CLOSING:
            depth -= 1
            if first and not depth:
                before, inside = tex[: first.start], tex[first.end : token.start]
                return Bracketed(before, first.text, inside, token.text, tex[token.end :])
    return None


class Scripted(NamedTuple):
    base: str
    below: str
    above: str


def scripted(tex: str) -> Scripted | None:
    """The formula as a base with a subscript and a superscript, if nothing follows those."""
    pieces, signs = cut(tex, {"_", "^"})
    scripts = {sign.text: piece for sign, piece in zip(signs, pieces[1:], strict=True)}
    if len(scripts) < len(signs) or not all(map(_is_one_argument, scripts.values())):
        return None
    return Scripted(pieces[0], unbraced(scripts.get("_", "")), unbraced(scripts.get("^", "")))


def unbraced(tex: str) -> str:
    while (found := bracketed(tex, ["{"])) and not spelt(found.before + found.after):
        tex = found.inside
    return tex.strip()


def _is_one_argument(tex: str) -> bool:
    if found := bracketed(tex, ["{"]):
        return len(tokens_of(found.before)) <= 1 and not tokens_of(found.after)
    return len(tokens_of(tex)) == 1


def _stacked(found: tuple[Token, ...], start: int) -> tuple[Token, int] | None:
    """The relation in \\overset{note}{relation}, and the place of its last token."""
    place, arguments = start, list[list[str]]()
    while len(arguments) < 2 and place + 1 < len(found):
        first = place = place + 1
        open_braces = int(found[place].text == "{")
        while open_braces and place + 1 < len(found):
            place += 1
            open_braces += {"{": 1, "}": -1}.get(found[place].text, 0)
        arguments.append([x.text for x in found[first : place + 1] if x.text not in ("{", "}")])
    if len(arguments) < 2 or len(arguments[1]) != 1 or arguments[1][0] not in RELATIONS:
        return None
    token = found[start]._replace(text=arguments[1][0], end=found[place].end)
    return token, place
