"""Reads one symbol with its accents, font and subscript, and gives it a name in the language."""

import re
from typing import NamedTuple

from margincheck.checks.formula.tex.tokens import GREEK, Token, argument_end, tokens

_MAX_WRAPPERS = 8
# What each accent or font adds to a name.
_MARKS = {f"\\{x}": x for x in ("hat", "bar", "tilde", "check", "breve", "dot", "ddot")}
_MARKS |= {r"\underline": "under", r"\mathcal": "cal", r"\cal": "cal", r"\mathscr": "scr"}
_MARKS |= {r"\mathfrak": "frak", r"\mathbb": "bb"}
_STYLES = {r"\mathbf": "bold", r"\bf": "bold", r"\vec": "arrow"}
_UPRIGHT = {r"\mathrm", r"\operatorname", r"\mathsf", r"\mathit", r"\mathtt", r"\mathop"}
_UPRIGHT |= {r"\rm", r"\sf", r"\it"}
_SWITCHES = {r"\rm", r"\sf", r"\it", r"\bf", r"\cal"}  # each holds until its group ends
_WORD = re.compile(r"[^\W\d]\w*")
_IN_A_SUBSCRIPT = {r"\max": "max", r"\min": "min", r"\infty": "infty", ",": "_", r"\_": "_"}
_RAISED_MARKS = {"*": "star", r"\star": "star", r"\prime": "prime", "'": "prime"}
_RAISED_MARKS |= {"+": "plus", "-": "minus"}
_PROSE = {"if", "else", "otherwise", "then", "for", "where", "when", "with", "since", "by", "as"}
_NO_NAMES = {f"{letter}_bb" for letter in "RNZQCEPI"}


class Symbol(NamedTuple):
    """`subscript` has the tokens after the _, with their braces. `end` is the place after it."""

    letter: str
    end: int
    marks: tuple[str, ...] = ()
    style: str = "plain"
    is_upright: bool = False
    subscript: tuple[Token, ...] = ()

    @property
    def base(self) -> str:
        """Its name without the subscript."""
        return "_".join((self.letter, *self.marks))

    @property
    def name(self) -> str | None:
        """Its whole name, or None if the subscript is a formula such as t + 1."""
        if not self.subscript:
            return self.base
        ending = subscript_name(self.subscript)
        return f"{self.base}_{ending}" if ending else None


def name_of(tex: str) -> str | None:
    """The name in the language, if the LaTeX is exactly one symbol."""
    row = [each for each in tokens(tex) if each.text != "$"]
    symbol = symbol_at(row, 0)
    symbol = symbol and (with_its_label(symbol, row) or symbol)
    if symbol is None or symbol.end < len(row) or symbol.base in _NO_NAMES:
        return None
    return name if (name := symbol.name) and name.isidentifier() else None


def symbol_at(row: list[Token], at: int, depth: int = 0) -> Symbol | None:
    """The symbol that starts at this token, if one does. A power is no part of it."""
    symbol = _without_scripts(row, at, depth)
    return symbol and with_scripts(symbol, row)


def with_scripts(symbol: Symbol, row: list[Token]) -> Symbol:
    """The symbol with the primes, stars and subscript that follow it."""
    while (at := symbol.end) < len(row):
        sign = row[at].text
        if sign == "'":
            symbol = symbol._replace(marks=(*symbol.marks, "prime"), end=at + 1)
            continue
        if sign not in ("_", "^") or (end := argument_end(row, at + 1)) is None:
            break
        script = row[at + 1 : end]
        signs = [each.text for each in script if each.text not in ("{", "}")]
        is_a_positive_part = (sign, signs) == ("_", ["+"])
        if signs and all(each in _RAISED_MARKS for each in signs) and not is_a_positive_part:
            marks = (*symbol.marks, *(_RAISED_MARKS[each] for each in signs))
            symbol = symbol._replace(marks=marks, end=end)
        elif sign == "_" and not symbol.subscript:
            symbol = symbol._replace(subscript=tuple(script), end=end)
        else:
            break
    return symbol


def with_its_label(symbol: Symbol, row: list[Token]) -> Symbol | None:
    """The symbol with a superscript that is no power, as in L^{(0)} and \\Delta^{\\text{opt}}."""
    at = symbol.end
    if at == len(row) or row[at].text != "^" or (end := argument_end(row, at + 1)) is None:
        return None
    script = [each for each in row[at + 1 : end] if each.text not in ("{", "}")]
    texts = [each.text for each in script]
    if len(texts) == 3 and (texts[0], texts[2]) == ("(", ")") and texts[1].isalnum():
        label = texts[1]
    elif texts == ["0"]:
        label = "0"
    elif script and (script[0].words or texts[0] in _UPRIGHT):
        label = subscript_name(tuple(script)) or ""
        if len(label) < 2:
            return None  # such as the T of a transpose
    else:
        return None
    return symbol._replace(marks=(*symbol.marks, f"up_{label}"), end=end)


def subscript_name(subscript: tuple[Token, ...]) -> str | None:
    """The letters of a subscript that could be a label, as in L_{\\max} or x_0."""
    pieces = []
    for token in subscript:
        if token.text in ("{", "}", *_UPRIGHT):
            continue
        piece = (token.words or token.text).strip()
        piece = piece[1:] if piece in GREEK else _IN_A_SUBSCRIPT.get(piece, piece)
        if not (piece.isalnum() or token.text in _IN_A_SUBSCRIPT):
            return None
        pieces.append(piece)
    return "".join(pieces) or None


def _without_scripts(row: list[Token], at: int, depth: int) -> Symbol | None:
    if at >= len(row) or depth > _MAX_WRAPPERS:
        return None
    token = row[at]
    if token.is_letter or token.text in GREEK:
        return Symbol(token.text.lstrip("\\"), at + 1)
    if token.words is not None:
        # A word with a space beside it is prose.
        word = token.words.replace(r"\_", "_")
        is_a_name = _WORD.fullmatch(word) and word not in _PROSE
        return Symbol(word, at + 1, is_upright=True) if is_a_name else None
    if token.text == "{":
        inner = symbol_at(row, at + 1, depth + 1)
        if inner and inner.end < len(row) and row[inner.end].text == "}":
            return inner._replace(end=inner.end + 1)
        return None
    if not (token.text in _MARKS or token.text in _STYLES or token.text in _UPRIGHT):
        return None
    inner = _word_after(row, at) or _without_scripts(row, at + 1, depth + 1)
    if inner is None:
        return None
    if token.text in _MARKS:
        return inner._replace(marks=(*inner.marks, _MARKS[token.text]))
    if token.text in _STYLES:
        return inner._replace(style=_STYLES[token.text])
    return inner._replace(is_upright=True)


def _word_after(row: list[Token], at: int) -> Symbol | None:
    """The word in a font, as in \\mathrm{rank} and {\\rm rank}, or the digit in \\mathbb{1}."""
    font, first = row[at].text, at + 1
    while first < len(row) and row[first].text == "{":
        first += 1
    end, braces = first, first - at - 1
    while end < len(row) and (row[end].text.isalnum() or row[end].text == r"\_"):
        end += 1
        if not braces and font not in _SWITCHES:
            break
    word = "".join(each.text for each in row[first:end]).replace(r"\_", "_")
    if [each.text for each in row[end : end + braces]] != ["}"] * braces:
        return None
    if word in ("0", "1") and font in (r"\mathbb", r"\mathbf", r"\bf", r"\vec"):
        return Symbol(word, end + braces)
    # A bold word may be a product of matrices, so only a few are taken as one name.
    is_one_name = font in _UPRIGHT or word in ("Var", "Pr", "tr", "Tr", "diag", "rank", "KL")
    if len(word) > 1 and is_one_name and _WORD.fullmatch(word):
        return Symbol(word, end + braces, is_upright=True)
    return None
