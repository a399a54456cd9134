"""Removes what only lays a formula out: its delimiters, alignment, notes and final full stop."""

import re
from collections.abc import Iterator

from margincheck.checks.formula.tex.cursor import Cursor, outermost, texts
from margincheck.checks.formula.tex.tokens import RAISED_FIRST, Token, argument_end, tokens

RELATIONS = {"<": "<", ">": ">", r"\le": "<=", r"\ge": ">=", "=": "==", r"\ne": "!="}
RELATIONS |= {r"\preceq": "<<", r"\succeq": ">>", r"\prec": "≺", r"\succ": "≻"}
RELATIONS |= {r"\lesssim": "≲", r"\gtrsim": "≳", r"\asymp": "≍"}
CONNECTIVES = {r"\land", r"\lor", r"\implies", r"\iff"}
_OPERATORS = {"+", "-", r"\cdot", r"\times"}
_SPACES = {"&", r"\quad", "\\\\"}
_DELIMITERS = {"$": "$", r"\(": r"\)", r"\[": r"\]"}
_ALIGNED = re.compile(
    r"\\(begin|end)\{(aligned|split|gathered|multlined|(align|equation|eqnarray|multline)\*?)\}"
)
_WORDS = {"and": r"\land", "or": r"\lor", "implies": r"\implies", "iff": r"\iff"}
_WORDS |= {"if and only if": r"\iff", "for all": r"\forall", "for every": r"\forall"}
_WORDS |= {"for any": r"\forall", "for each": r"\forall", ".": ".", ",": ","}
# A note over a relation that only points elsewhere, such as (a), (ii), (3.1) or \eqref{x}.
_POINTER = re.compile(
    r"\(([a-z]|[ivx]+|[0-9.]+|[A-Z][0-9]*|\*+|\\star|\\dagger)\)|[0-9.]+|\(?\\(eq|c|C)?ref.*"
    r"|(by)?\(?(Lemma|Theorem|Eq|Jensen|Cauchy|Markov|Chebyshev|H\S{1,4}lder).*"
)
_CONDITIONAL_WORD = re.compile(
    r"(?<![A-Za-z])(if|for|forall|when|whenever|where|provided|unless|assuming|given|only|on"
    r"|w\.h\.p|a\.s|probability)(?![A-Za-z])",
    re.IGNORECASE,
)
_CLASSES = {r"\mathrel", r"\mathbin", r"\hiderel"}


def bare(tex: str, guesses: list[str] | None = None) -> list[Token]:
    """The tokens that have a meaning. A note that may have had one is added to `guesses`."""
    opened = (each for token in tokens(tex) for each in _opened(token))
    row = _without_notes(
        Cursor(tex, [_as_a_sign(x) for x in opened if not _ALIGNED.fullmatch(x.text)]),
        [] if guesses is None else guesses,
    )
    while row:
        if row[-1].text in (".", ",", ";", *_SPACES):
            row.pop()
        elif row[0].text in _SPACES:
            del row[0]
        elif len(row) > 1 and _DELIMITERS.get(row[0].text) == row[-1].text:
            row = row[1:-1]
        else:
            break
    return _subscripts_first(_without_alignment(row))


def _opened(token: Token) -> Iterator[Token]:
    """Takes apart words that have a formula in them, as in \\text{if $x > 0$}."""
    words = token.words or ""
    if "$" not in words or words.count("$") % 2:
        yield token
        return
    start = token.end - 1 - len(words)
    for place, piece in enumerate(words.split("$")):
        if place % 2:
            yield from (x._replace(start=x.start + start, end=x.end + start) for x in tokens(piece))
        elif piece.strip():
            yield Token(f"\\text{{ {piece}}}", start, start + len(piece))
        start += len(piece) + 1


def _as_a_sign(token: Token) -> Token:
    sign = _WORDS.get(" ".join((token.words or "").split()))
    return token._replace(text=sign) if sign else token


def _without_notes(cursor: Cursor, guesses: list[str]) -> list[Token]:
    kept: list[Token] = []
    while cursor.at < len(cursor.row):
        token = cursor.take()
        if token.text in (r"\underbrace", r"\overbrace"):
            content = cursor.argument()
            if cursor.accept("_" if token.text == r"\underbrace" else "^"):
                guesses += _guesses_on(cursor, cursor.argument())
            # The brace shows a group, which is the same as no brackets only if it is a whole term.
            cursor.row[cursor.at : cursor.at] = _braced(content)
        elif token.text in (r"\overset", r"\stackrel", r"\underset"):
            note, sign = cursor.argument(), cursor.argument()
            if token.text == r"\underset" and sign[0].text not in RELATIONS:
                lowered = [token._replace(text="_"), *_braced(note)]
                cursor.row[cursor.at : cursor.at] = sign + lowered
                continue
            if len(sign) > 1 or sign[0].text not in RELATIONS or not _only_points(note, sign[0]):
                raise cursor.refusal("this note may change the meaning of the sign under it", token)
            kept += sign
        elif token.text == r"\tag":
            cursor.accept("*")
            guesses += _guesses_on(cursor, cursor.argument())
        elif token.text in (r"\color", r"\textcolor"):
            cursor.argument()
        elif token.text == "}" and _ends_with_a_braced_relation(kept):
            del kept[-2]
        elif token.text in ("_", "^") and (cursor.next, cursor.peek(1).text) == ("{", "}"):
            cursor.at += 2  # a macro's optional script that was left empty
        elif token.text == "{" and cursor.next == "}" and cursor.peek(1).text not in ("^", "_"):
            cursor.take()
        else:
            kept.append(token)
        if kept[1:2] and kept[-1].text in RELATIONS and kept[-2].text in _CLASSES:
            del kept[-2]
    return kept


def _ends_with_a_braced_relation(row: list[Token]) -> bool:
    last = texts(row[-3:])
    return len(last) == 3 and last[0] not in ("^", "_") and last[1] == "{" and last[2] in RELATIONS


def _guesses_on(cursor: Cursor, note: list[Token]) -> list[str]:
    """A note such as x \\le 1 may be a condition, whereas \\le 1 is about what it stands under."""
    signs = [x.text for x in note if x.text not in ("{", "}", "(", "$", ":", r"\substack")]
    relations = [at for at, sign in enumerate(signs) if sign in (*RELATIONS, r"\in", r"\notin")]
    typed = cursor.typed(note)
    if (relations and relations[0]) or _CONDITIONAL_WORD.search(typed):
        return [f"The note {typed} is a remark, and not a condition."]
    return []


def _braced(row: list[Token]) -> list[Token]:
    return [row[0]._replace(text="{"), *row, row[-1]._replace(text="}")]


def _only_points(note: list[Token], sign: Token) -> bool:
    fonts = ("{", "}", r"\mathrm", r"\rm", r"\tiny", r"\scriptsize")
    written = "".join(x.words or x.text for x in note if x.text not in fonts).replace(" ", "")
    # Over =, (d) is also the usual sign for equality in distribution.
    return bool(_POINTER.fullmatch(written)) and (written, sign.text) != ("(d)", "=")


def _without_alignment(row: list[Token]) -> list[Token]:
    """Drops &, \\\\ and \\quad where the formula plainly goes on. The others are refused later."""
    kept: list[Token] = []
    at = environments = 0
    while at < len(row):
        environments += row[at].text.startswith(r"\begin") - row[at].text.startswith(r"\end")
        end = at
        while end < len(row) and row[end].text in _SPACES:
            end += 1
        if end == at:
            kept.append(row[at])
        elif environments:
            kept += (each for each in row[at:end] if each.text != r"\quad")
        elif not kept or not _goes_on(kept[-1].text, texts(row[at:end]), row[end:]):
            kept.append(row[at])
        at = max(end, at + 1)
    return kept


def _goes_on(before: str, spaces: list[str], rest: list[Token]) -> bool:
    joining = {*RELATIONS, *CONNECTIVES}
    if rest and before == rest[0].text == "-":
        return False  # Some authors repeat a sign after a line break, and mean it once.
    if not rest or before in (*joining, *_OPERATORS, ",", ":") or rest[0].text in joining:
        return True
    if rest[0].text != "-":
        return rest[0].text in _OPERATORS
    # A minus may also begin a formula of its own, which then has a relation in the same line.
    signs = [rest[place].text for place in outermost(rest)]
    line = signs[: signs.index("\\\\")] if "\\\\" in signs else signs
    return spaces == ["&"] or joining.isdisjoint(line)


def _subscripts_first(row: list[Token]) -> list[Token]:
    """Turns x^2_i into x_i^2, which is printed in the same way."""
    for at in range(len(row)):
        middle = argument_end(row, at + 1) if row[at].text == "^" else None
        is_followed = middle and middle < len(row) and row[middle].text == "_"
        if middle and is_followed and (end := argument_end(row, middle + 1)):
            row[at:end] = [
                *row[middle:end],
                row[at]._replace(side=RAISED_FIRST),
                *row[at + 1 : middle],
            ]
    return row
