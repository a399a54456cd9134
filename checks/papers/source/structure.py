"""Braces, the signs around formulas, and the commands whose arguments are keys or headings."""

import re

from margincheck.checks.papers.source import limits, names
from margincheck.checks.papers.source.environments import close_mathematics
from margincheck.checks.papers.source.expander import UNCLOSED_BRACE_MESSAGE, Expander, Handler
from margincheck.checks.papers.source.macros import Macro
from margincheck.checks.papers.source.rows import is_only_a_label
from margincheck.checks.papers.source.tokens import (
    BAD_BYTE,
    PARAGRAPH,
    TOO_DEEP,
    UNCLOSED_BRACE,
    VERBATIM,
    Token,
    made_at,
    spelled,
)
from margincheck.checks.papers.source.tree import Mark, Marking, Node, Role

# A paper may redefine \( and \), so \ensuremath has signs of its own.
_MATH_BEGINS, _MATH_ENDS = "\\<math begins>", "\\<math ends>"
_TEXT_IN_MATH = names.commands(
    "text mbox hbox fbox textrm textit textbf textsf texttt textsc textup textnormal emph"
)
_OF_ONE_ARGUMENT = names.commands(
    """hat widehat bar overline tilde widetilde vec dot ddot check mathbf boldsymbol bm mathrm
    mathcal mathbb mathsf operatorname"""
)
_OF_TWO_ARGUMENTS = names.commands("frac tfrac dfrac binom tbinom dbinom overset underset stackrel")
_POINTS = {"em": 10, "ex": 4.3, "cm": 28.5, "mm": 2.85, "in": 72, "pc": 12}


def _open_brace(expander: Expander, token: Token) -> None:
    # Room is left for a formula inside the last brace. A macro that runs away is caught later.
    if len(expander.groups) >= limits.MOST_NESTING and not expander.may_run_away(token):
        expander.stream.push([token])
        expander.stream.argument()
        _too_deep(expander, token)
        return
    outer = expander.groups[-1]
    last = outer.children[-1] if outer.is_math and outer.children else None
    is_text = isinstance(last, tuple) and last[0] in _TEXT_IN_MATH
    expander.open("{", Role.BRACES, token, outer.is_math and not is_text)


def _too_deep(expander: Expander, token: Token) -> None:
    expander.fault(limits.TOO_DEEP_MESSAGE, ("{…}", token[1], token[2]))


def _tag(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    tag = expander.stream.argument()
    texts = (each[0] for each in expander.expanded(tag))
    if not is_only_a_label("".join(text + " " * (text[0] == "\\") for text in texts)):
        expander.read_as(Role.TAG, tag, token)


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
    if expander.is_math and not any(
        group.role is Role.DISPLAY and group.name != "$$" for group in expander.groups
    ):
        close_mathematics(expander)
    expander.emit(token)


def _with_arguments(count: int) -> Handler:
    """Makes the handler that puts braces around a macro that is an argument, as in \\frac1\\n.

    TeX takes all that such a macro expands to as one argument.
    """

    def handle(expander: Expander, token: Token) -> None:
        expander.emit(token)
        waiting = expander.stream.waiting
        index, remaining = len(waiting), count
        while remaining > 0 and index > 0:
            index -= 1
            text = waiting[index][0]
            if text == " ":
                continue
            remaining -= 1 if text[0] == "\\" else len(text)
            if text == "{":
                depth = 1
                while remaining and depth and index > 0:
                    index -= 1
                    depth += (waiting[index][0] == "{") - (waiting[index][0] == "}")
            elif isinstance(macro := expander.meanings.get(text), Macro) and not macro.parameters:
                opening, closing = made_at(waiting[index], "{}")
                waiting[index : index + 1] = [closing, waiting[index], opening]

    return handle


def _hspace(expander: Expander, token: Token) -> None:
    """Drops a space, but for a wide one that parts two formulas on a line as \\quad does."""
    expander.stream.take("*")
    width = re.fullmatch(r"([0-9]*\.?[0-9]+) ?([a-z]{2})", spelled(expander.stream.argument())[:20])
    is_narrow = width and float(width[1]) * _POINTS.get(width[2], 1) < _POINTS["em"] / 2
    children = expander.groups[-1].children
    before = next((node for node in children[:-3:-1] if not _is_any(node, (" ",))), None)
    is_in_row = before is not None and not _is_any(before, ("&", "\\\\"))
    is_wide = expander.is_math and width and not is_narrow and is_in_row
    expander.emit(("\\quad" if is_wide else " ", token[1], None))


def _is_any(node: Node, texts: tuple[str, ...]) -> bool:
    return isinstance(node, tuple) and node[0] in texts


def _xspace(expander: Expander, token: Token) -> None:
    if expander.stream.peek() not in tuple(",.'/?;:!-)}"):
        expander.emit((" ", token[1], None))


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
    TOO_DEEP: _too_deep,
    "\\tag": _tag,
    BAD_BYTE: lambda expander, token: expander.flaw(BAD_BYTE, token[1]),
    VERBATIM: lambda expander, token: expander.flaw("verbatim text", token[1]),
    "\\relax": lambda expander, token: None,
    "\\hspace": _hspace,
    "\\xspace": _xspace,
    **dict.fromkeys(_OF_ONE_ARGUMENT, _with_arguments(1)),
    **dict.fromkeys(_OF_TWO_ARGUMENTS, _with_arguments(2)),
    "\\ensuremath": _ensuremath,
    "\\label": _label,
    **dict.fromkeys(names.REFERENCES, _reference),
    **dict.fromkeys(names.CITATIONS, _citation),
    **dict.fromkeys(names.HEADINGS, _text_argument(Role.HEADING)),
    **dict.fromkeys(["\\footnote", "\\footnotetext"], _text_argument(Role.FOOTNOTE)),
    **dict.fromkeys(["\\intertext", "\\shortintertext"], _text_argument(Role.INTERTEXT)),
}
