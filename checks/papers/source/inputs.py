"""The commands that read other files, and the ends of those files."""

from posixpath import dirname, join

from margincheck.checks.papers.document import Place
from margincheck.checks.papers.source import builtin
from margincheck.checks.papers.source.expander import Expander, Handler, OpenFile
from margincheck.checks.papers.source.files import Unreadable
from margincheck.checks.papers.source.limits import MOST_NESTING
from margincheck.checks.papers.source.tokens import END_OF_FILE, Token, spelled, tokenize
from margincheck.checks.papers.source.tree import Flaw
from margincheck.theory.errors import LimitExceeded

# To find a file takes about as long as to expand this many tokens.
_COST_OF_FINDING = 40


def define_builtin(expander: Expander, definitions: str) -> None:
    """Gives these meanings to the names that the paper has not defined."""
    apart = Expander(expander.folder, expander.handlers, expander.expandable)
    apart.stream.push(tokenize([" ".join(definitions.split())], ""))
    apart.run()
    for name, meaning in apart.meanings.items():
        expander.meanings.setdefault(name, meaning)


def open_file(expander: Expander, name: str, directory: str = "", is_style: bool = False) -> None:
    """Has a file read next. Raises Unreadable if it cannot be."""
    if any(file.name == name for file in expander.files):
        raise Unreadable(name, "it is input from within itself")
    if len(expander.files) >= MOST_NESTING:
        raise LimitExceeded(f"{name}: files that input files are limited to {MOST_NESTING} deep")
    is_style = is_style or expander.is_in_style
    is_repeat = name in expander.folder.lines
    if not is_repeat and (problem := expander.folder.load(name)) and not is_style:
        expander.problems[problem] = None
    lines = expander.folder.lines[name]
    end = Place(name, len(lines))
    if is_repeat:
        expander.charge(sum(map(len, lines)) // 2 + len(lines), end)
    elif not is_style:
        expander.has_endproof |= any("\\endproof" in line for line in lines)
    expander.files.append(
        OpenFile(
            name,
            directory,
            is_style,
            is_repeat,
            conditionals=len(expander.conditionals),
            depth=len(expander.groups),
            position=len(expander.groups[-1].children),
        )
    )
    expander.stream.push([(END_OF_FILE, end, None)])
    expander.stream.push(tokenize(lines, name))


def _end_of_file(expander: Expander, token: Token) -> None:
    if not expander.files:
        return
    file = expander.files[-1]
    if file.is_style:
        expander.drop_groups(file.depth)
        if len(expander.groups) == file.depth:
            del expander.groups[-1].children[file.position :]
    del expander.conditionals[file.conditionals :]
    expander.files.pop()


def skip_rest_of_file(expander: Expander, keeps_line: Place | None = None) -> None:
    stream = expander.stream
    kept = []
    while stream.peek() != END_OF_FILE:
        token = stream.waiting.pop()
        if token[1] == keeps_line and token[0] != "\\endinput":
            kept.append(token)
    stream.push(kept)


def _endinput(expander: Expander, token: Token) -> None:
    file = expander.files[-1] if expander.files else None
    # If we cannot tell whether the file ends here, its rest is read as in doubt.
    if file and (doubts := list(filter(None, expander.conditionals[file.conditionals :]))):
        if not file.is_style:
            expander.conditionals.insert(file.conditionals, doubts[0])
    else:
        skip_rest_of_file(expander, keeps_line=token[1])


def _file_name(expander: Expander) -> str:
    stream = expander.stream
    if stream.peek_past_spaces() == "{":
        return expander.name_argument().strip('"')
    tokens = []
    while stream.peek() not in (" ", "{", "}") and stream.peek()[0] != "\\":
        tokens.append(stream.waiting.pop())
    return spelled(tokens).strip('"')


def _directory(expander: Expander) -> str:
    return expander.files[-1].directory if expander.files else ""


def _find(expander: Expander, name: str, directory: str, token: Token) -> str | None:
    expander.charge(_COST_OF_FINDING, token[1])
    # TeX looks beside the root file. A file that is compiled by itself also looks beside itself.
    folders = dict.fromkeys([directory, "", dirname(token[1].file)])
    spellings = [name] if name.endswith(".tex") else [name + ".tex", name]
    return expander.folder.find(join(folder, each) for folder in folders for each in spellings)


def _follow(expander: Expander, token: Token, name: str, directory: str) -> None:
    try:
        found = _find(expander, name, directory, token)
        if found is None:
            if name.removesuffix(".tex") in _PART_OF_TEX:
                return
            raise Unreadable(name, "there is no such file")
        is_subfile = token[0] == "\\subfile"
        directory = dirname(found) if is_subfile else directory
        open_file(expander, found, directory, is_style=found.endswith((".sty", ".cls")))
        expander.files[-1].is_subfile = is_subfile
    except Unreadable as error:
        expander.fault(str(error), (f"{token[0]}{{{name}}}", *token[1:]))


_PART_OF_TEX = (
    "xy",
    "xypic",
    "epsf",
    "epsf.sty",
    "psfig",
    "amssym",
    "amssym.def",
    "glyphtounicode",
)


def _input(expander: Expander, token: Token) -> None:
    name = _file_name(expander)
    if name.endswith((".pgf", ".tikz", ".pdf_tex", ".pdf_t", ".pstex_t", ".bbl", ".aux")):
        expander.emit(Flaw(f"{token[0]}{{{name}}}", token[1]))
    else:
        _follow(expander, token, name, _directory(expander))


def _import(expander: Expander, token: Token) -> None:
    expander.stream.take("*")
    directory = expander.name_argument()
    if token[0].startswith("\\sub"):
        directory = join(_directory(expander), directory)
    _follow(expander, token, expander.name_argument(), directory)


def _if_file_exists(expander: Expander, token: Token) -> None:
    name = expander.name_argument()
    if_found, otherwise = expander.stream.argument(), expander.stream.argument()
    try:
        is_found = _find(expander, name, _directory(expander), token) is not None
    except Unreadable as error:
        expander.fault(str(error), token)
        is_found = False
    if is_found and token[0] == "\\InputIfFileExists":
        _follow(expander, token, name, _directory(expander))
    expander.stream.push(if_found if is_found else otherwise)


def _package(expander: Expander, token: Token) -> None:
    expander.has_class |= token[0] == "\\documentclass"
    """Loads the first package of a list, and leaves a command that loads the others."""
    stream = expander.stream
    options = _listed(spelled(stream.optional() or []))
    name, _, others = expander.name_argument().partition(",")
    name = name.strip()
    stream.optional()
    if others.strip(", "):
        expander.charge(len(others) // 16, token[1])
        stream.push([(text, token[1], None) for text in (token[0], "{", others, "}")])
    if name in expander.packages:
        return
    expander.packages.add(name)
    if token[0] == "\\documentclass" and not expander.class_options:
        expander.class_options = options
    file = name + (".cls" if "class" in token[0].lower() else ".sty")
    expander.charge(_COST_OF_FINDING, token[1])
    try:
        if name in builtin.OF_PACKAGES:
            define_builtin(expander, builtin.OF_PACKAGES[name])
        elif name not in _KNOWN_PACKAGES and (found := expander.folder.find([file])):
            open_file(expander, found, is_style=True)
            expander.files[-1].options = options
    except Unreadable as error:
        expander.fault(str(error), token)


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _declare_option(expander: Expander, token: Token) -> None:
    name = "*" if expander.stream.take("*") else expander.name_argument()
    code = expander.stream.argument()
    if expander.files:
        expander.files[-1].option_code[name] = code


def _run_options(expander: Expander, token: Token) -> None:
    if not expander.files:
        return
    file = expander.files[-1]
    if token[0] == "\\ExecuteOptions":
        chosen = _listed(expander.name_argument())
    else:
        given = {*file.options, *expander.class_options}
        chosen = [name for name in file.option_code if name in given]
    for name in reversed(chosen):
        code = file.option_code.get(name, [])
        expander.charge(_COST_OF_FINDING + len(code), token[1])
        expander.stream.push(code)


# Papers carry copies of these, whose commands we know better than we could read them.
_KNOWN_PACKAGES = (
    "amsmath", "amsthm", "amssymb", "mathtools", "natbib", "hyperref", "cleveref", "algorithm",
    "algorithmic", "algorithm2e", "algorithmicx", "algpseudocode", "fancyhdr", "comment", "xspace",
    "etoolbox", "xparse", "ifthen", "thmtools", "thm-restate", "ntheorem", "nicefrac", "bm", "url",
    "enumitem", "subfigure", "subfig", "caption", "color", "xcolor", "subfiles", "import",
)  # fmt: skip

HANDLERS: dict[str, Handler] = {
    END_OF_FILE: _end_of_file,
    "\\endinput": _endinput,
    **dict.fromkeys(["\\input", "\\include", "\\subfile"], _input),
    **dict.fromkeys(["\\import", "\\subimport", "\\inputfrom", "\\subinputfrom"], _import),
    **dict.fromkeys(["\\includefrom", "\\subincludefrom"], _import),
    **dict.fromkeys(["\\InputIfFileExists", "\\IfFileExists"], _if_file_exists),
    **dict.fromkeys(["\\usepackage", "\\RequirePackage", "\\documentclass"], _package),
    "\\LoadClass": _package,
    "\\DeclareOption": _declare_option,
    **dict.fromkeys(["\\ExecuteOptions", "\\ProcessOptions"], _run_options),
}
