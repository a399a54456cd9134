"""The commands that define macros and environments, and those that build their names."""

import re
from collections.abc import Sequence

from margincheck.checks.papers.source.conditionals import name_up_to_endcsname
from margincheck.checks.papers.source.expander import UNKNOWN_CONDITIONAL, Expander, Handler
from margincheck.checks.papers.source.macros import (
    MANDATORY,
    Macro,
    Parameter,
    Taking,
    body_of,
    characters_of,
    parameters_of_def,
    parameters_of_specification,
)
from margincheck.checks.papers.source.tokens import END_OF_FILE, Token, made_at, spelled

# These are the meanings of an environment that prints nothing, and of one that is not LaTeX.
EXCLUDED, RAW = "\\<excluded>", "\\<raw>"
# This stands for the body in the code of \NewEnviron, and is the meaning of its end.
BODY = "\\BODY"
# These are followed by a name in braces, and begin and end that environment without expanding it.
OPEN, CLOSE = "\\<open>", "\\<close>"

_STAR = Parameter(Taking.FLAG, ("*",))
_SIZE = Parameter(Taking.OPTIONAL, ("[", "]"))
_UNKNOWN_PARAMETERS = Macro(doubt="it takes its arguments in a way that is not known")


def begin_name(environment: str) -> str:
    """Returns the name under which the code at an environment's beginning is kept."""
    return f"\\begin{{{environment}}}"


def end_name(environment: str) -> str:
    return f"\\end{{{environment}}}"


def _texts(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token[0] for token in tokens)


def _defined_name(expander: Expander) -> str:
    expander.stream.take("*")
    return spelled(expander.stream.argument())


def _latex_parameters(expander: Expander) -> tuple[Parameter, ...]:
    written = spelled(expander.stream.optional() or [])
    parameters = [MANDATORY] * (int(written) if re.fullmatch("[0-9]", written) else 0)
    if parameters and (default := expander.stream.optional()) is not None:
        parameters[0] = Parameter(Taking.OPTIONAL, ("[", "]"), _texts(default))
    return tuple(parameters)


def _macro(expander: Expander, parameters: tuple[Parameter, ...] | None) -> Macro:
    body = expander.stream.argument()
    if parameters is None:
        return _UNKNOWN_PARAMETERS
    return Macro(body_of(body, len(parameters)), parameters)


def _command(expander: Expander, token: Token) -> None:
    name = _defined_name(expander)
    if "Document" in token[0]:
        macro = _macro(expander, parameters_of_specification(expander.stream.argument()))
    else:
        macro = _macro(expander, _latex_parameters(expander))
    if not (token[0].lower().startswith("\\provide") and expander.is_defined(name)):
        expander.define(name, macro)


def _def(expander: Expander, token: Token) -> None:
    stream = expander.stream
    stream.skip_spaces()
    name = spelled(stream.single())
    written: list[Token] = []
    while stream.peek() not in ("{", "}", END_OF_FILE) and not stream.unclosed_braces:
        written += stream.single()
    prefix, parameters = parameters_of_def(written)
    body = stream.argument()
    flaws = expander.flaw_count
    if token[0] in ("\\edef", "\\xdef"):
        body = expander.expanded(body)
    macro = Macro(body_of(body, len(parameters)), parameters, prefix, expander.is_long)
    if expander.flaw_count > flaws or stream.unclosed_braces:
        macro = Macro(doubt=f"its definition at {token[1]} could not be read")
    expander.define(name, macro, is_global=token[0] in ("\\gdef", "\\xdef"))


def _let(expander: Expander, token: Token) -> None:
    stream = expander.stream
    name = spelled(stream.argument())
    stream.take("=")
    stream.skip_spaces()
    other = spelled(stream.single() if token[0] == "\\let" else stream.argument())
    if other:
        expander.define(name, expander.meanings.get(other, other))


def _global(expander: Expander, token: Token) -> None:
    following = expander.stream.peek()
    if following in HANDLERS or following == "\\expandafter" or following in expander.meanings:
        expander.is_global = True


def _long(expander: Expander, token: Token) -> None:
    expander.is_long = True


def _operator(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    name = _defined_name(expander)
    expander.define(name, Macro(("\\operatorname", "{", *_texts(expander.stream.argument()), "}")))


def _paired_delimiter(expander: Expander, token: Token) -> None:
    stream = expander.stream
    name = _defined_name(expander)
    has_body, has_surroundings = token[0].endswith(("X", "XPP")), token[0].endswith("XPP")
    count = len(_latex_parameters(expander)) if has_body else 1
    before = body_of(stream.argument(), count) if has_surroundings else ()
    left, right = _texts(stream.argument()) or (".",), _texts(stream.argument()) or (".",)
    after = body_of(stream.argument(), count) if has_surroundings else ()
    inside = body_of(stream.argument(), count) if has_body else (0,)
    body: tuple[str | int, ...] = (*before, "\\left", *left, *inside, "\\right", *right, *after)
    # The star and the size come first, so the paper's own parameters move up by two.
    shifted = tuple(part + 2 if isinstance(part, int) else part for part in body)
    expander.define(name, Macro(shifted, (_STAR, _SIZE, *[MANDATORY] * count)))


def _declare_switch(expander: Expander, name: str) -> None:
    expander.define(f"\\if{name}", "\\iffalse")
    for value in ("true", "false"):
        expander.define(f"\\{name}{value}", Macro(("\\let", f"\\if{name}", f"\\if{value}")))


def _newif(expander: Expander, token: Token) -> None:
    _declare_switch(expander, _defined_name(expander).removeprefix("\\if"))


def _switch_name(expander: Expander, token: Token) -> str:
    return ("toggle:" if "toggle" in token[0] else "") + expander.name_argument()


def _new_switch(expander: Expander, token: Token) -> None:
    name = _switch_name(expander, token)
    if f"\\if{name}" not in expander.meanings:
        _declare_switch(expander, name)


def _set_switch(expander: Expander, token: Token) -> None:
    name = _switch_name(expander, token)
    value = expander.name_argument().lower() if token[0].startswith("\\set") else token[0]
    known = [f"\\if{each}" for each in ("true", "false") if value.endswith(each)]
    expander.define(f"\\if{name}", known[0] if known else UNKNOWN_CONDITIONAL)


def _environment(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    name = expander.name_argument()
    if "Document" in token[0]:
        begin = _macro(expander, parameters_of_specification(expander.stream.argument()))
    else:
        begin = _macro(expander, _latex_parameters(expander))
    expander.define(begin_name(name), begin)
    expander.define(end_name(name), BODY if token[0].endswith("Environ") else _macro(expander, ()))


def _skipped_environment(meaning: str, arguments: str = "") -> Handler:
    def handle(expander: Expander, token: Token) -> None:
        expander.define(begin_name(expander.name_argument()), meaning)
        _latex_parameters(expander)
        for _ in arguments:
            expander.stream.argument()

    return handle


def _included_environment(expander: Expander, token: Token) -> None:
    name = expander.name_argument()
    expander.define(begin_name(name), Macro())
    expander.define(end_name(name), Macro())


def _newtheorem(expander: Expander, token: Token) -> None:
    stream = expander.stream
    stream.take("*")
    stream.optional()
    name = expander.name_argument()
    stream.optional()
    expander.printed_names[name] = _texts(stream.argument())
    expander.meanings.pop(begin_name(name), None)
    _define_its_commands(expander, name)
    stream.optional()
    if token[0] in ("\\spnewtheorem", "\\newtcbtheorem"):
        stream.argument()
        last = spelled(stream.argument())
        if token[0] == "\\newtcbtheorem":
            _wrap_boxed_theorem(expander, name, last)


def _define_its_commands(expander: Expander, name: str) -> None:
    """As in LaTeX, an environment `lemma` has the commands \\lemma and \\endlemma."""
    if name and not expander.is_defined(f"\\{name}"):
        expander.define(f"\\{name}", Macro((OPEN, "{", name, "}")), is_global=True)
        expander.define(f"\\end{name}", Macro((CLOSE, "{", name, "}")), is_global=True)


def _wrap_boxed_theorem(expander: Expander, name: str, prefix: str) -> None:
    """Defines tcolorbox's two environments, which take a title and a label in braces."""
    inner = f"{name}@box"
    expander.printed_names[inner] = expander.printed_names.pop(name)
    begin: tuple[str | int, ...] = ("\\begin", "{", inner, "}", "[", "{", 1, "}", "]")
    key: tuple[str | int, ...] = (prefix, ":", 2) if prefix else (2,)
    label = ("\\notblank", "{", 2, "}", "{", "\\label", "{", *key, "}", "}", "{", "}")
    expander.define(begin_name(name), Macro((*begin, *label), (_SIZE, MANDATORY, MANDATORY)))
    expander.define(begin_name(name + "*"), Macro(begin, (_SIZE, MANDATORY)))
    for each in (name, name + "*"):
        expander.define(end_name(each), Macro(("\\end", "{", inner, "}")))


def _declaretheorem(expander: Expander, token: Token) -> None:
    before = expander.stream.optional() or []
    declared = expander.name_argument()
    options = f"{spelled(before)},{spelled(expander.stream.optional() or [])}"
    printed = re.search(r"(?:^|,) ?(?:name|title|heading) ?= ?([^,]+)", options)
    for name in map(str.strip, declared.split(",")):
        words = re.findall(r"\\[A-Za-z]+|[^\W\d_]+| ", printed[1] if printed else name)
        expander.printed_names[name] = tuple(words)
        _define_its_commands(expander, name)


def _csname(expander: Expander, token: Token) -> None:
    expander.stream.push(made_at(token, [name_up_to_endcsname(expander)]))


def _expandafter(expander: Expander, token: Token) -> None:
    first = expander.stream.single()
    expander.expand_next()
    expander.stream.push(first)


def _for_each(expander: Expander, token: Token) -> None:
    """Runs LaTeX's \\@for over a list with commas, or its \\@tfor over single tokens."""
    stream = expander.stream
    variable = stream.argument()
    if not (stream.take(":") and stream.take("=")) or (listed := stream.until(["\\do"])) is None:
        expander.flaw(token[0], token[1])
        return
    if token[0] == "\\@for":
        items = [item.strip() for item in spelled(expander.expanded(listed)).split(",")]
    else:
        items = [item for item in characters_of(listed) if item not in ("{", "}", " ")]
    _repeat(expander, token, spelled(variable), items, stream.argument())


def _foreach(expander: Expander, token: Token) -> None:
    """Runs pgffor's loop over a list, in which A,...,Z stands for those letters."""
    stream = expander.stream
    variable = stream.until(["i", "n"])
    if variable is None or stream.peek_past_spaces() != "{":
        expander.flaw(token[0], token[1])
        return
    listed = spelled(stream.argument()).replace(" ", "")
    if ends := re.fullmatch(r"([A-Za-z]),(?:[A-Za-z],)?\.\.\.,([A-Za-z])", listed):
        listed = ",".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1)))
    if "..." in listed or not re.fullmatch(r"\\[A-Za-z]+", spelled(variable)):
        stream.argument()
        expander.flaw(token[0], token[1])
        return
    _repeat(expander, token, spelled(variable), listed.split(","), stream.argument(), "{}")


def _repeat(
    expander: Expander,
    token: Token,
    variable: str,
    items: list[str],
    body: list[Token],
    scope: str = "",
) -> None:
    rounds: list[str | int] = []
    for item in filter(None, items):
        rounds += [*scope[:1], "\\def", variable or "\\relax", "{", item, "}", 0, *scope[1:]]
    expander.charge(len(items) * len(body), token[1])
    expander.stream.push([*made_at(token, "{"), *body, *made_at(token, "}")])
    expander.expand(Macro(tuple(rounds), (MANDATORY,)), token)


def _each(names: str, handler: Handler) -> dict[str, Handler]:
    return {"\\" + name: handler for name in names.split()}


HANDLERS: dict[str, Handler] = {
    **_each(
        """newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd
        NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand
        NewExpandableDocumentCommand""",
        _command,
    ),
    **_each("def gdef edef xdef", _def),
    **_each("let LetLtxMacro NewCommandCopy RenewCommandCopy", _let),
    **_each(
        "DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP",
        _paired_delimiter,
    ),
    **_each("newtoggle providetoggle newbool providebool newboolean provideboolean", _new_switch),
    **_each("toggletrue togglefalse settoggle booltrue boolfalse setbool setboolean", _set_switch),
    **_each(
        """newenvironment renewenvironment NewDocumentEnvironment RenewDocumentEnvironment
        DeclareDocumentEnvironment NewEnviron RenewEnviron""",
        _environment,
    ),
    **_each("newtheorem spnewtheorem newtcbtheorem newmdtheoremenv mdtheorem", _newtheorem),
    **_each("excludecomment excludeversion", _skipped_environment(EXCLUDED)),
    **_each("lstnewenvironment DefineVerbatimEnvironment", _skipped_environment(RAW, "mm")),
    **_each("includecomment includeversion", _included_environment),
    **_each("@for @tfor", _for_each),
    "\\foreach": _foreach,
    "\\declaretheorem": _declaretheorem,
    "\\DeclareMathOperator": _operator,
    "\\newif": _newif,
    "\\global": _global,
    "\\long": _long,
}
EXPANDABLE: dict[str, Handler] = {"\\csname": _csname, "\\expandafter": _expandafter}
