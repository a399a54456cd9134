"""What \\begin and \\end do, and which environments are results, asides and proofs."""

import re

from margincheck.checks.papers.document import Problem
from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.definitions import BODY, EXCLUDED, begin_name, end_name
from margincheck.checks.papers.source.expander import Expander, Handler
from margincheck.checks.papers.source.inputs import skip_rest_of_file
from margincheck.checks.papers.source.macros import MANDATORY, NO_VALUE, Macro
from margincheck.checks.papers.source.tokens import Token, made_at, spelled
from margincheck.checks.papers.source.tree import Group, Mark, Marking, Role

# These are followed by a name in braces. The first ends an environment without expanding it.
_CLOSE, _RESTATE = "\\<close>", "\\<restate>"
_RESULT_KINDS = frozenset(names.USUAL_RESULTS.values())
_USUAL_KINDS = names.USUAL_RESULTS | names.USUAL_ASIDES


def _begin(expander: Expander, token: Token) -> None:
    name = expander.name_argument()
    meaning = _definition(expander, name)
    if name == "document":
        _begin_document(expander)
    elif isinstance(meaning, str) or (not meaning and name.rstrip("*") in names.RAW_ENVIRONMENTS):
        if _body(expander, name, token) is not None and meaning != EXCLUDED:
            expander.flaw(begin_name(name), token[1])
    elif meaning is None:
        _begin_standard(expander, name, token)
    else:
        _begin_defined(expander, name, meaning, token)


def _definition(expander: Expander, name: str) -> Macro | str | None:
    """Returns the paper's definition of an environment, unless we know better what it is."""
    meaning = expander.meanings.get(begin_name(name))
    if isinstance(meaning, Macro):
        plain = name.rstrip("*")
        is_standard = plain in names.DISPLAYS or plain in names.LISTS or plain in names.FLOATS
        if is_standard or (meaning.is_from_style and plain in names.PLAIN_ENVIRONMENTS):
            return None
    return meaning


def _body(expander: Expander, name: str, token: Token) -> list[Token] | None:
    body = expander.stream.environment_body(name)
    if body is None:
        expander.fault(f"this {begin_name(name)} is never closed", token)
    return body


def _begin_document(expander: Expander) -> None:
    if expander.has_begun:
        if expander.files:
            expander.files[-1].is_subfile = True
        return
    expander.has_begun = True
    expander.drop_groups(1)
    expander.root.children.clear()
    expander.problems_of_nesting.clear()


def _begin_standard(expander: Expander, name: str, token: Token) -> None:
    stream = expander.stream
    plain = name.rstrip("*")
    if plain == "restatable":
        title = stream.optional()
        kind = _kind(expander, expander.name_argument(), token) or "theorem"
        macro = expander.name_argument()
        _open_theorem(expander, name, kind, token)
        expander.emit(Mark(Marking.RESTATABLE, macro, token[1]))
        expander.define("\\" + macro, Macro((_RESTATE, "{", macro or "?", "}")), is_global=True)
        _read_title(expander, title or stream.optional(), token)
    elif declared := _kind(expander, name, token):
        _open_theorem(expander, name, declared, token)
        _read_title(expander, stream.optional(), token)
    elif plain in names.PROOFS:
        _open_theorem(expander, name, "proof", token)
        title = stream.argument() if plain == "proofof" else stream.optional()
        _read_title(expander, title, token)
    else:
        for letter in names.ENVIRONMENT_ARGUMENTS.get(plain, ""):
            if letter == "o":
                stream.optional()
            else:
                stream.argument()
        if plain in names.LISTS:
            stream.optional()
        if plain in names.DISPLAYS or name == "math":
            expander.open(name, Role.INLINE if name == "math" else Role.DISPLAY, token, True)
        else:
            expander.open(name, Role.ENVIRONMENT, token)


def _begin_defined(expander: Expander, name: str, macro: Macro, token: Token) -> None:
    token = (begin_name(name), token[1], token[2])
    if kind := _kind_of_handmade(expander, name, macro):
        title: list[Token] = []
        for argument in macro.arguments(expander.stream, token) or []:
            if spelled(argument) not in ("", NO_VALUE):
                title += [*argument, *made_at(token, " ")]
        _open_theorem(expander, name, kind, token)
        _read_title(expander, title or expander.stream.optional(), token)
    elif macro.is_opaque or macro.doubt:
        expander.open(name, Role.ENVIRONMENT, token)
    elif expander.meanings.get(end_name(name)) == BODY:
        _begin_collecting(expander, name, macro, token)
    else:
        expander.open(name, Role.SCOPE, token)
        expander.expand(macro, token)


def _begin_collecting(expander: Expander, name: str, macro: Macro, token: Token) -> None:
    """Expands an environment of \\NewEnviron, whose body is one more argument."""
    arguments = macro.arguments(expander.stream, token) or []
    arguments.append(_body(expander, name, token) or [])
    for argument in reversed(arguments):
        expander.stream.push([*made_at(token, "{"), *argument, *made_at(token, "}")])
    code = [len(arguments) - 1 if part == BODY else part for part in macro.body]
    expander.expand(Macro(("{", *code, "}"), (MANDATORY,) * len(arguments)), token)


def _kind_of_handmade(expander: Expander, name: str, macro: Macro) -> str | None:
    """Returns the kind of an environment that prints its own heading, such as a bold "Proof"."""
    texts = [part for part in macro.body if isinstance(part, str)]
    code = "".join(texts)
    for inner in re.findall(r"\\begin\{([^{}\\]*)\}", code):
        is_known = inner in expander.printed_names or inner.rstrip("*") in _USUAL_KINDS
        if inner != name and (is_known or inner in names.PROOFS or inner == "restatable"):
            return None
    if any(text[1:] in expander.printed_names for text in texts if text[0] == "\\"):
        return None
    plain = name.rstrip("*")
    if plain in names.PROOFS or "proof" in plain.lower() or "Proof" in texts:
        return None if BODY in texts or not macro.body else "proof"
    if plain.lower() in _USUAL_KINDS:
        return _USUAL_KINDS[plain.lower()]
    headings = (text.lower() for text in texts if text.istitle())
    return next((word for word in headings if word in _USUAL_KINDS.values()), None)


def _kind(expander: Expander, name: str, token: Token) -> str | None:
    """Returns the printed name of a theorem-like environment, in lower case."""
    if name not in expander.printed_names:
        if name.rstrip("*") in expander.printed_names:
            return _kind(expander, name.rstrip("*"), token)
        return _USUAL_KINDS.get(name.rstrip("*").lower())
    printed = expander.expanded(made_at(token, expander.printed_names[name]))
    text = " ".join(each[0] for each in printed)
    text = re.sub(r"\\[A-Za-z]*ref \{[^{}]*\}", "", text)
    unknown = re.findall(r"\\([a-z]+)name\b", text)
    text = re.sub(r" ?\\['`^\"] (?:\{ )?", "", text)
    words = re.findall(r"(?<![\\\w@])[^\W\d_]+", text.lower()) or unknown
    for word in words:
        if word in _RESULT_KINDS:
            return word
    for word in words:
        if word in names.ASIDE_WORDS or word.removesuffix("s") in names.ASIDE_WORDS:
            return word if word in names.ASIDE_WORDS else word.removesuffix("s")
    if "proof" in words:
        return "proof"
    if len("".join(words)) < 2:
        # A name such as "A" or "H" numbers the assumptions, unless the environment says otherwise.
        known = [word for word in _USUAL_KINDS if word in name.lower()]
        if known or words:
            return _USUAL_KINDS[known[0]] if known else "assumption"
        return name.rstrip("*").lower()
    return " ".join(words)


def _open_theorem(expander: Expander, name: str, kind: str, token: Token) -> Group:
    is_aside = kind in names.ASIDE_WORDS
    role = Role.PROOF if kind == "proof" else Role.ASIDE if is_aside else Role.RESULT
    close_mathematics(expander)
    group = expander.open(name, role, token, is_math=False)
    group.kind = kind
    group.is_repeat = any(file.is_repeat for file in expander.files)
    if doubt := expander.doubt:
        group.doubt = Problem(f"this {kind} is in a conditional that could not be evaluated", doubt)
    return group


def close_mathematics(expander: Expander) -> None:
    """Ends any formula that is still open where no formula can go on."""
    if expander.is_math:
        depth = len(expander.groups)
        while expander.groups[depth - 1].is_math:
            depth -= 1
        expander.close_unclosed(depth)


def _read_title(expander: Expander, title: list[Token] | None, token: Token) -> None:
    if title:
        expander.read_as(Role.TITLE, title, token)


def _end(expander: Expander, token: Token) -> None:
    name = expander.name_argument()
    if name == "document":
        _end_document(expander)
        return
    code = expander.meanings.get(end_name(name))
    opened = next((group for group in reversed(expander.groups) if group.name == name), None)
    if opened is not None and opened.role is Role.SCOPE and isinstance(code, Macro):
        expander.stream.push(made_at(token, [_CLOSE, "{", name or " ", "}"]))
        expander.expand(code, (end_name(name), token[1], token[2]))
    else:
        expander.close(name, token, end_name(name))


def _end_document(expander: Expander) -> None:
    if doubt := expander.doubt:
        # The doubt outlasts its conditional, since all that follows may be past the end.
        expander.conditionals.insert(0, doubt)
    elif expander.files and expander.files[-1].is_subfile:
        skip_rest_of_file(expander)
    else:
        expander.stream.waiting.clear()


def _close(expander: Expander, token: Token) -> None:
    name = spelled(expander.stream.argument())
    expander.close(name, token, end_name(name))


def _restate(expander: Expander, token: Token) -> None:
    expander.emit(Mark(Marking.RESTATED, spelled(expander.stream.argument()), token[1]))
    expander.stream.take("*")


def _begin_by_command(expander: Expander, token: Token) -> None:
    """Reads \\proof as \\begin{proof}, if an \\endproof or the end of a wrapper will close it."""
    name = token[0][1:]
    _begin_standard(expander, name, token)


def _end_by_command(expander: Expander, token: Token) -> None:
    name = token[0].removeprefix("\\end")
    if any(group.name == name for group in expander.groups):
        expander.close(name, token, token[0])


_BY_COMMAND = ("proof", "equation", "align", "eqnarray", "gather", "multline")

HANDLERS: dict[str, Handler] = {
    "\\begin": _begin,
    "\\end": _end,
    _CLOSE: _close,
    _RESTATE: _restate,
    **{f"\\{name}": _begin_by_command for name in _BY_COMMAND},
    **{f"\\end{name}": _end_by_command for name in _BY_COMMAND},
}
