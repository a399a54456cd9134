"""Braces, the signs around formulas, and the commands whose arguments are keys or headings."""

from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.environments import close_mathematics
from margincheck.checks.papers.source.expander import UNCLOSED_BRACE_MESSAGE, Expander, Handler
from margincheck.checks.papers.source.tokens import (
    BAD_BYTE,
    PARAGRAPH,
    UNCLOSED_BRACE,
    VERBATIM,
    Token,
    made_at,
)
from margincheck.checks.papers.source.tree import Mark, Marking, Role

# A paper may redefine \( and \), so \ensuremath has signs of its own.
_MATH_BEGINS, _MATH_ENDS = "\\<math begins>", "\\<math ends>"
_TEXT_IN_MATH = names.commands(
    "text mbox hbox fbox textrm textit textbf textsf texttt textsc textup textnormal emph"
)


def _open_brace(expander: Expander, token: Token) -> None:
    outer = expander.groups[-1]
    last = outer.children[-1] if outer.is_math and outer.children else None
    is_text = isinstance(last, tuple) and last[0] in _TEXT_IN_MATH
    expander.open("{", Role.BRACES, token, outer.is_math and not is_text)


def _dollar(expander: Expander, token: Token) -> None:
    stream, groups = expander.stream, expander.groups
    depth = len(groups) - 1
    while groups[depth].is_math and groups[depth].role is Role.SCOPE:
        depth -= 1
    name = groups[depth].name
    if name in ("$", "\\("):
        expander.close(name, token, "$")
    elif stream.peek() == "$" and (name in ("$$", "\\[") or not expander.is_math):
        stream.single()
        if expander.is_math:
            expander.close(name, token, "$$")
        else:
            expander.open("$$", Role.DISPLAY, token, is_math=True)
    else:
        expander.open("$", Role.INLINE, token, is_math=True)


def _opening(name: str, role: Role) -> Handler:
    def handle(expander: Expander, token: Token) -> None:
        expander.open(name, role, token, is_math=None if role is Role.SCOPE else True)

    return handle


def _closing(name: str, shown: str, also: str = "") -> Handler:
    def handle(expander: Expander, token: Token) -> None:
        expander.close(also if also and expander.groups[-1].name == also else name, token, shown)

    return handle


def _paragraph(expander: Expander, token: Token) -> None:
    # A blank line in a display is an error that TeX gets past, and its end is still to come.
    if expander.is_math and any(
        group.role is Role.DISPLAY and group.name != "$$" for group in expander.groups
    ):
        expander.emit(token)
        return
    close_mathematics(expander)
    expander.emit(token)


def _ensuremath(expander: Expander, token: Token) -> None:
    argument = expander.stream.argument()
    if not expander.is_math:
        begin, end = made_at(token, [_MATH_BEGINS, _MATH_ENDS])
        argument = [begin, *argument, end]
    expander.stream.push(argument)


def _label(expander: Expander, token: Token) -> None:
    expander.stream.optional()
    expander.emit(Mark(Marking.LABEL, expander.name_argument(), token[1]))


def _reference(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    keys = expander.name_argument()
    for index, key in enumerate(keys.split(",") if "cref" in token[0].lower() else [keys]):
        if index:
            expander.emit((",", token[1], None))
        expander.emit(Mark(Marking.REFERENCE, key.strip(), token[1]))


def _citation(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    expander.stream.optional()
    expander.stream.optional()
    expander.emit(Mark(Marking.CITATION, expander.name_argument(), token[1]))


def _text_argument(role: Role) -> Handler:
    def handle(expander: Expander, token: Token) -> None:
        if role is Role.HEADING:
            close_mathematics(expander)
        expander.stream.take("*")
        expander.stream.optional()
        expander.read_as(role, expander.stream.argument(), token)

    return handle


def _unclosed_brace(expander: Expander, token: Token) -> None:
    expander.fault(UNCLOSED_BRACE_MESSAGE, ("{", token[1], None))


HANDLERS: dict[str, Handler] = {
    "{": _open_brace,
    "}": lambda expander, token: expander.close("{", token, "}"),
    "$": _dollar,
    "\\(": _opening("\\(", Role.INLINE),
    "\\)": _closing("\\(", "\\)", also="$"),
    _MATH_BEGINS: _opening("\\(", Role.INLINE),
    _MATH_ENDS: _closing("\\(", "}"),
    "\\[": _opening("\\[", Role.DISPLAY),
    "\\]": _closing("\\[", "\\]", also="$$"),
    "\\begingroup": _opening("\\begingroup", Role.SCOPE),
    "\\endgroup": _closing("\\begingroup", "\\endgroup"),
    PARAGRAPH: _paragraph,
    UNCLOSED_BRACE: _unclosed_brace,
    BAD_BYTE: lambda expander, token: expander.flaw(BAD_BYTE, token[1]),
    VERBATIM: lambda expander, token: expander.flaw("verbatim text", token[1]),
    "\\relax": lambda expander, token: None,
    "\\ensuremath": _ensuremath,
    "\\label": _label,
    **dict.fromkeys(names.REFERENCES, _reference),
    **dict.fromkeys(names.CITATIONS, _citation),
    **dict.fromkeys(names.HEADINGS, _text_argument(Role.HEADING)),
    **dict.fromkeys(["\\footnote", "\\footnotetext"], _text_argument(Role.FOOTNOTE)),
    **dict.fromkeys(["\\intertext", "\\shortintertext"], _text_argument(Role.INTERTEXT)),
}
