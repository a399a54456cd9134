"""What \\begin and \\end do, and which environments are results, asides and proofs."""

import re
from collections.abc import Sequence

from margincheck.checks.papers.document import Problem
from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.changes import run_what_was_put_off
from margincheck.checks.papers.source.definitions import (
    BODY,
    CLOSE,
    EXCLUDED,
    OPEN,
    begin_name,
    end_name,
)
from margincheck.checks.papers.source.expander import Expander, Handler
from margincheck.checks.papers.source.inputs import skip_rest_of_file
from margincheck.checks.papers.source.macros import MANDATORY, NO_VALUE, Macro
from margincheck.checks.papers.source.tokens import Token, is_command_word, made_at, spelled
from margincheck.checks.papers.source.tree import Group, Mark, Marking, Role

# This is followed by a name in braces.
_RESTATE = "\\<restate>"
_HINTS = {"thm": "theorem", "theorem": "theorem", "lem": "lemma", "prop": "proposition"}
_HINTS |= {"cor": "corollary"}
_NO_HINTS = re.compile("algorithm|problem|[ep]lement|propert|propos[ae]|score|record|decor|correct")
_LONGEST_RESULT = 2000  # in tokens, if only a command ends it
_USUAL_KINDS = names.USUAL_RESULTS | names.USUAL_ASIDES


def _begin(expander: Expander, token: Token) -> None:
    name = expander.name_argument()
    meaning = _definition(expander, name)
    if name == "document":
        _begin_document(expander, token)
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


def _begin_document(expander: Expander, token: Token) -> None:
    # A fragment may input a figure that is a document of its own.
    if expander.has_begun or (expander.has_result and len(expander.files) > 1):
        if expander.files:
            expander.files[-1].is_subfile = True
        return
    expander.has_begun = True
    expander.drop_groups(1)
    expander.root.children.clear()
    expander.problems_of_nesting.clear()
    run_what_was_put_off(expander, token)


def _begin_standard(expander: Expander, name: str, token: Token) -> None:
    stream = expander.stream
    plain = name.rstrip("*")
    if plain == "restatable":
        title = stream.optional()
        inner, macro = expander.name_argument(), expander.name_argument()
        kind = _kind(expander, inner, token) or "theorem"
        _open_theorem(expander, name, kind, token).declared_as = inner
        expander.emit(Mark(Marking.RESTATABLE, macro, token[1]))
        expander.define("\\" + macro, Macro((_RESTATE, "{", macro or "?", "}")), is_global=True)
        _read_title(expander, title or stream.optional(), token)
    elif (declared := _kind(expander, name, token)) and declared != "proof":
        _open_theorem(expander, name, declared, token)
        _read_title(expander, stream.optional(), token)
    elif declared or plain in names.PROOFS:
        _open_theorem(expander, name, "proof", token)
        title = stream.argument() if plain == "proofof" and not declared else stream.optional()
        heading = _proof_heading(expander.printed_names.get(name, ()))
        _read_title(expander, _filled(heading, [], token) + (title or []), token)
    elif (hinted := _hinted_kind(name)) and not expander.is_math and not _wraps_a_result(expander):
        message = f"{begin_name(name)} is not defined, so this may assert nothing"
        group = _open_theorem(expander, name, hinted, token)
        group.doubt = group.doubt or Problem(message, token[1], loses_text=False)
        _read_title(expander, stream.optional(), token)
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


def _hinted_kind(name: str) -> str | None:
    """Returns the kind of result that a name such as "thmbox" suggests."""
    rest = "" if "proof" in name.lower() else _NO_HINTS.sub(" ", name.lower())
    return next((kind for hint, kind in _HINTS.items() if hint in rest), None)


def _wraps_a_result(expander: Expander) -> bool:
    ahead = re.match(r"(?:\\par| )*\\begin\{([^{}]*)\}", spelled(expander.stream.waiting[:-13:-1]))
    inner = ahead[1] if ahead else ""
    return inner in expander.printed_names or inner == "restatable" or bool(_hinted_kind(inner))


def _begin_defined(expander: Expander, name: str, macro: Macro, token: Token) -> None:
    token = (begin_name(name), token[1], token[2])
    takes_body = expander.meanings.get(end_name(name)) == BODY
    is_hidden = takes_body and BODY not in macro.body
    if not is_hidden and (kind := _kind_of_handmade(expander, name, macro)):
        arguments = macro.arguments(expander.stream, token) or []
        title = _filled(_proof_heading(macro.body), arguments, token)
        if not title:
            for argument in arguments:
                if spelled(argument) not in ("", NO_VALUE):
                    title += [*argument, *made_at(token, " ")]
        _open_theorem(expander, name, kind, token)
        _read_title(expander, title or expander.stream.optional(), token)
    elif macro.is_opaque or macro.doubt:
        expander.open(name, Role.ENVIRONMENT, token)
    elif takes_body:
        _begin_collecting(expander, name, macro, token)
    else:
        expander.open(name, Role.SCOPE, token)
        expander.expand(macro, token)


def _proof_heading(code: Sequence[str | int]) -> list[str | int]:
    """Returns words such as "of Lemma \\ref{#1}", if they follow "Proof" in this code."""
    start = next((i for i, part in enumerate(code) if part in ("Proof", "\\proofname")), len(code))
    heading: list[str | int] = []
    depth = 0
    for part in code[start + 1 :]:
        depth += (part == "{") - (part == "}")
        if depth < 0 or (not depth and part in (".", ":", "]", "\\par")):
            break
        if isinstance(part, int) or part[0] != "\\" or part in names.REFERENCES:
            heading.append(part)
        else:
            heading.append(" ")
    return [*heading, " "] if "of" in heading or "for" in heading else []


def _filled(code: list[str | int], arguments: list[list[Token]], token: Token) -> list[Token]:
    tokens: list[Token] = []
    for part in code:
        if isinstance(part, str):
            tokens.append((part, token[1], token[2]))
        elif part < len(arguments):
            tokens += arguments[part]
    return tokens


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
        return "proof"
    if plain.lower() in _USUAL_KINDS:
        return _USUAL_KINDS[plain.lower()]
    headings = (text.lower() for text in texts if text.istitle())
    return next((word for word in headings if word in _USUAL_KINDS.values()), None)


def _kind(expander: Expander, name: str, token: Token) -> str | None:
    """Returns the printed name of a theorem-like environment, in lower case."""
    if name not in expander.printed_names:
        if name.rstrip("*") in expander.printed_names:
            return _kind(expander, name.rstrip("*"), token)
        usual = _USUAL_KINDS.get(name.rstrip("*").lower())
        return usual or (None if expander.is_math else _aside_named(name, is_declared=False))
    printed = expander.expanded(made_at(token, expander.printed_names[name]))
    text = "".join(each[0] + " " * is_command_word(each[0]) for each in printed).lower()
    # A class may define \theoremname and its like, and a restated result has its number by \ref.
    text = re.sub(r"\\([a-z]+)name ", r" \1 ", text)
    text = re.sub(r"\\hspace \*?\{[^{}]*\}|\\(?:kern|hskip) [-+ .0-9]*[a-z]{2}", " ", text)
    text = re.sub(r"\\[a-z]*ref \{[^{}]*\}|\\[a-z@]+|\\.|[{}]", "", text)
    letters = re.findall(r"[^\W\d_]+", text)
    words = [_USUAL_KINDS.get(word, word) for word in letters if len(word) > 1]
    for word in words:
        if word in names.RESULT_WORDS:
            return " ".join(words)
        if word == "proof" or word in names.ASIDE_WORDS:
            return word
        if word.removesuffix("s") in names.ASIDE_WORDS:
            return word.removesuffix("s")
    if aside := names.OTHER_NAMES_OF_ASIDES.get("".join(words[:1])) or _aside_named(name):
        return aside
    if words:
        return " ".join(words)
    # A name such as "A" or "H" numbers the assumptions, unless the environment says otherwise.
    rest = _NO_HINTS.sub(" ", name.lower())
    known = next((kind for word, kind in _USUAL_KINDS.items() if word in rest), None)
    return known or ("assumption" if letters else name.rstrip("*").lower() or "theorem")


def _aside_named(name: str, is_declared: bool = True) -> str | None:
    """Returns the kind of aside that an environment's own name says that it is."""
    word = name.rstrip("*0123456789").lower()
    if is_declared and word in names.ASIDE_WORDS:
        return word
    return names.OTHER_NAMES_OF_ASIDES.get(word) or names.USUAL_ASIDES.get(word)


def _open_theorem(expander: Expander, name: str, kind: str, token: Token) -> Group:
    is_aside = kind in names.ASIDE_WORDS
    role = Role.PROOF if kind == "proof" else Role.ASIDE if is_aside else Role.RESULT
    close_mathematics(expander)
    if expander.groups[-1].is_open_ended:
        expander.close_unclosed(len(expander.groups) - 1)
    expander.has_result |= role is Role.RESULT
    group = expander.open(name, role, token, is_math=False)
    group.kind = kind
    group.is_repeat = any(file.is_repeat for file in expander.files)
    if doubt := expander.doubt:
        group.doubt = Problem(f"this {kind} is in a conditional that could not be evaluated", doubt)
    return group


def close_mathematics(expander: Expander) -> None:
    """Ends any formula that is still open where no formula can go on."""
    for depth, group in enumerate(expander.groups):
        if group.is_math:
            expander.close_unclosed(depth)
            return


def _read_title(expander: Expander, title: list[Token] | None, token: Token) -> None:
    proof_name = expander.meanings.get("\\proofname")
    if not title and expander.groups[-1].role is Role.PROOF and isinstance(proof_name, Macro):
        title = _filled(_proof_heading(proof_name.body), [], token)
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
        expander.stream.push(made_at(token, [CLOSE, "{", name or " ", "}"]))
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


def _open(expander: Expander, token: Token) -> None:
    _begin_standard(expander, spelled(expander.stream.argument()), token)


def _begin_result_by_command(expander: Expander, token: Token) -> None:
    """Reads a class's \\lemma as \\begin{lemma}, if its \\endlemma is to come."""
    ending = f"\\end{token[0][1:]}"
    outer = expander.meanings.get(end_name(expander.groups[-1].name))
    ahead = expander.stream.waiting[-_LONGEST_RESULT:]
    expander.charge(len(ahead) // 100, token[1])
    if (isinstance(outer, Macro) and ending in outer.body) or any(x[0] == ending for x in ahead):
        _begin_standard(expander, token[0][1:], token)
    else:
        expander.emit(token)


def _end_result_by_command(expander: Expander, token: Token) -> None:
    expander.close(token[0].removeprefix("\\end"), token, token[0])


def _close(expander: Expander, token: Token) -> None:
    name = spelled(expander.stream.argument())
    expander.close(name, token, end_name(name))


def _restate(expander: Expander, token: Token) -> None:
    expander.emit(Mark(Marking.RESTATED, spelled(expander.stream.argument()), token[1]))
    expander.stream.take("*")


def _begin_by_command(expander: Expander, token: Token) -> None:
    """Reads \\proof as \\begin{proof}, and likewise for some displays."""
    name = token[0][1:]
    _begin_standard(expander, name, token)
    if name == "proof":
        proof = next(group for group in reversed(expander.groups) if group.name == name)
        proof.is_open_ended = not expander.has_endproof


def _end_by_command(expander: Expander, token: Token) -> None:
    name = token[0].removeprefix("\\end")
    if any(group.name == name for group in expander.groups):
        expander.close(name, token, token[0])


_BY_COMMAND = ("proof", "equation", "align", "eqnarray", "gather", "multline")
_RESULTS_BY_COMMAND = ("theorem", "lemma", "proposition", "corollary")

HANDLERS: dict[str, Handler] = {
    "\\begin": _begin,
    "\\end": _end,
    OPEN: _open,
    CLOSE: _close,
    _RESTATE: _restate,
    **{f"\\{name}": _begin_result_by_command for name in _RESULTS_BY_COMMAND},
    **{f"\\end{name}": _end_result_by_command for name in _RESULTS_BY_COMMAND},
    **{f"\\{name}": _begin_by_command for name in _BY_COMMAND},
    **{f"\\end{name}": _end_by_command for name in _BY_COMMAND},
}
