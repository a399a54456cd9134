"""The commands that change a macro, put its definition off, or define an entry of a glossary."""

from dataclasses import replace

from margincheck.checks.papers.source import names
from margincheck.checks.papers.source.expander import Expander, Handler
from margincheck.checks.papers.source.macros import Macro, body_of
from margincheck.checks.papers.source.stream import Stream
from margincheck.checks.papers.source.tokens import END_OF_FILE, Token, made_at, spelled

_ENTRY = "\\<entry>"
_USES_OF_AN_ENTRY = names.commands("gls Gls glsentryname glsname acrshort ac acs")


def _changed_name(expander: Expander, token: Token) -> str:
    if token[0].startswith("\\cs"):
        return "\\" + expander.name_argument()
    return spelled(expander.stream.argument())


def _make_doubtful(expander: Expander, name: str, token: Token) -> None:
    expander.define(name, Macro(doubt=f"{token[0]} sets it at {token[1]}"), is_global=True)


def _add_to(expander: Expander, token: Token) -> None:
    name, added = _changed_name(expander, token), expander.stream.argument()
    way = token[0][1:].removeprefix("cs")[0]
    macro = expander.meanings.get(name)
    if isinstance(macro, Macro) and not macro.doubt:
        more = body_of(expander.expanded(added) if way in "ex" else added, 0)
        body = more + macro.body if token[0].endswith("preto") else macro.body + more
        expander.charge(len(body), token[1])
        expander.define(name, replace(macro, body=body), is_global=way in "gx")
    elif macro or name in names.STANDARD:
        _make_doubtful(expander, name, token)


def _patch(expander: Expander, token: Token) -> None:
    expander.stream.optional()
    name = _changed_name(expander, token)
    for _ in range(4 if "patch" in token[0] else 3):
        expander.stream.argument()
    if name in expander.meanings or name in names.STANDARD:
        _make_doubtful(expander, name, token)


def _compute(expander: Expander, token: Token) -> None:
    name = _changed_name(expander, token)
    expander.stream.argument()
    _make_doubtful(expander, "\\" + name.removeprefix("\\"), token)


def _put_off(expander: Expander, token: Token) -> None:
    """Keeps code for the beginning of the document. A fragment has none, and runs it at once."""
    code = expander.stream.argument()
    if expander.has_begun or not expander.has_class or not expander.files:
        expander.stream.push(code)
    else:
        expander.put_off.append((code, expander.files[-1], expander.doubt))


def run_what_was_put_off(expander: Expander, token: Token) -> None:
    """Each piece of code is read as a file, so that a style file's is still read as one."""
    while expander.put_off:
        code, file, doubt = expander.put_off.pop()
        if doubt:
            code = [("\\ifunknown", doubt, None), *code, ("\\fi", doubt, None)]
        opened = replace(file, conditionals=len(expander.conditionals), depth=1, position=0)
        expander.files.append(opened)
        expander.stream.push([*code, *made_at(token, [END_OF_FILE])])


def _define_entry(expander: Expander, key: str, printed: list[Token]) -> None:
    expander.define(_ENTRY + key, Macro(body_of(printed, 0)), is_global=True)
    for name in _USES_OF_AN_ENTRY:
        if not expander.is_defined(name):
            expander.define(name, _ENTRY, is_global=True)


def _glossary_entry(expander: Expander, token: Token) -> None:
    key, fields = expander.name_argument(), Stream()
    fields.push([*expander.stream.argument(), *made_at(token, ",")])
    values: dict[str, list[Token]] = {}
    while (field := fields.until(["="], is_long=True)) is not None:
        fields.skip_spaces()
        values[spelled(field)] = fields.until([","], is_long=True) or []
    # An entry with a text for its first use prints two things.
    if "first" not in values and (printed := values.get("text") or values.get("name")):
        _define_entry(expander, key, printed)


def _acronym(expander: Expander, token: Token) -> None:
    stream = expander.stream
    stream.optional()
    key = stream.argument()
    short = stream.argument() if token[0] == "\\newacronym" else stream.optional()
    stream.argument()
    _define_entry(expander, spelled(key), short or key)


def _use_entry(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    expander.stream.optional()
    key = expander.name_argument()
    if isinstance(macro := expander.meanings.get(_ENTRY + key), Macro):
        expander.expand(macro, (f"\\gls{{{key}}}", token[1], token[2]))
    else:
        expander.flaw(f"\\gls{{{key}}}", token[1])


HANDLERS: dict[str, Handler] = {
    **{
        f"\\{by_name}{way}{end}": _add_to
        for by_name in ("", "cs")
        for way in ("", "g", "e", "x")
        for end in ("appto", "preto")
    },
    "\\g@addto@macro": _add_to,
    **dict.fromkeys(
        names.commands("patchcmd xpatchcmd apptocmd xapptocmd pretocmd xpretocmd"), _patch
    ),
    **dict.fromkeys(
        names.commands(
            """pgfmathsetmacro pgfmathtruncatemacro pgfmathsetlengthmacro FPeval FPset numdef
            numgdef csnumdef csedef csxdef"""
        ),
        _compute,
    ),
    **dict.fromkeys(names.commands("AtBeginDocument AtEndPreamble AfterPreamble"), _put_off),
    "\\newglossaryentry": _glossary_entry,
    **dict.fromkeys(names.commands("newacronym acrodef newacro"), _acronym),
    _ENTRY: _use_entry,
}
