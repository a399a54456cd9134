"""Lines of LaTeX as tokens.

A token is a command, a run of letters, a run of digits, a space or one other character. The
sign @ always counts as a letter in a command's name, as it does after \\makeatletter.
"""

import re
from collections.abc import Iterable, Sequence
from sys import intern
from typing import TypeAlias

from margincheck.checks.papers.document import Place
from margincheck.checks.papers.source.limits import LONGEST_NAME, MOST_NESTING
from margincheck.theory.errors import LimitExceeded


class Use:
    """One command as a file has it. All that it expands to is charged to it.

    The first expansion notes the command's name, and where in the tree its output begins.
    """

    __slots__ = ("depth", "is_from_style", "longest_body", "name", "position", "spent")
    depth: int
    is_from_style: bool
    longest_body: int
    name: str
    position: int

    def __init__(self) -> None:
        self.spent = 0


# This is a plain tuple because a thesis has 300,000 of them.
Token: TypeAlias = tuple[str, Place, Use | None]

PARAGRAPH = "\\par"
BAD_BYTE = "\ufffd"
# No file can spell these, since a command has either only letters or only one character.
UNCLOSED_BRACE = "\\<unclosed brace>"
END_OF_FILE = "\\<end of file>"
VERBATIM = "\\<verbatim>"
TOO_DEEP = "\\<too deep>"

_VERBATIM_NAMES = r"[BL]?[vV]erbatim\*?|lstlisting|minted|filecontents\*?"
# A } after it shows that the block is only part of a definition.
_VERBATIM_BEGINS = re.compile(rf"\\begin ?\{{({_VERBATIM_NAMES})\}}(?!\}})")
_BETWEEN_SIGNS = "|".join(
    f"{sign}[^{sign}]{{0,500}}{sign}" for sign in map(re.escape, "|!+=/\"'#$@~:;.,-^&?`")
)
# In \verb and in an address, % starts no comment. Each is one token, like an unknown command.
_TOKEN = re.compile(
    r"[^\W\d_]{1,100}|\s+"
    rf"|\\(?:verb\*?|lstinline)(?:{_BETWEEN_SIGNS})"
    r"|\\(?:url|href)\{[^{}#\\]{0,500}(?:#[A-Za-z][^{}\\]{0,500})?\}"
    rf"|\\begin ?\{{(?:{_VERBATIM_NAMES})\}}(?!\}}).*"
    r"|\\[A-Za-z@]{1,100}|\\.?|[0-9]{1,100}|%.*|."
)


def is_command_word(text: str) -> bool:
    return text[0] == "\\" and (text[-1].isalpha() or text[-1] == "@")


def tokenize(lines: Sequence[str], file: str) -> list[Token]:
    """Drops comments and the spaces that TeX drops. A { without its } is an UNCLOSED_BRACE.

    A group of braces that is nested past the limit becomes one TOO_DEEP.
    """
    tokens: list[Token] = []
    open_braces: list[int] = []
    deepest_closed: list[int] = []
    verbatim = _VerbatimBlocks(lines)
    resume_at, rest_of_line = 0, ""
    for number, line in enumerate(lines, 1):
        if number < resume_at:
            continue
        place = Place(file, number)
        if number == resume_at:
            line = rest_of_line
        elif not line or line.isspace():
            if not tokens or tokens[-1][0] != PARAGRAPH:
                tokens.append((PARAGRAPH, place, None))
            continue
        space: Token = (" ", place, None)
        skips_space = True
        texts = _TOKEN.findall(line)
        for text in texts:
            first = text[0]
            if first == "\\":
                if text.startswith("\\begin") and (block := _VERBATIM_BEGINS.match(text)):
                    last, rest = verbatim.end_of(block[1], text[block.end() :], number)
                    if last is None:
                        tokens += [(each, place, None) for each in ("\\begin", "{", block[1], "}")]
                    else:
                        tokens.append((VERBATIM, place, None))
                    if last is None or last == number:
                        # Only one block of a line is followed, which keeps the time linear.
                        texts += _TOKEN.findall(_VERBATIM_BEGINS.sub(r"\\verbatim ", rest))
                    else:
                        resume_at, rest_of_line = last, rest
                    continue
                if text == "\\" or text[1].isspace():
                    text = "\\ "
                skips_space = is_command_word(text)
                tokens.append((intern(text), place, Use()))
            elif first.isspace():
                if not skips_space:
                    tokens.append(space)
                    skips_space = True
            elif first == "%":
                skips_space = True
            else:
                if first == "{":
                    open_braces.append(len(tokens))
                    deepest_closed.append(0)
                elif first == "}" and open_braces:
                    start = open_braces.pop()
                    depth = deepest_closed.pop() + 1
                    if depth > MOST_NESTING:
                        tokens[start:] = [(TOO_DEEP, place, None)]
                        skips_space = False
                        continue
                    if deepest_closed and deepest_closed[-1] < depth:
                        deepest_closed[-1] = depth
                tokens.append((intern(text), place, None))
                skips_space = False
        if not skips_space:
            tokens.append(space)
    for index in open_braces:
        tokens[index] = (UNCLOSED_BRACE, tokens[index][1], None)
    return tokens


def too_deep(place: Place) -> LimitExceeded:
    return LimitExceeded(f"{place}: braces and environments are limited to {MOST_NESTING} deep")


class _VerbatimBlocks:
    """Finds where the verbatim environments of one file end."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.never_ended: set[str] = set()

    def end_of(self, name: str, first_line: str, number: int) -> tuple[int | None, str]:
        """Returns the number of the block's last line if it has one, and the text to go on with."""
        if name in self.never_ended:
            return None, first_line
        ending = f"\\end{{{name}}}"
        for last in range(number, len(self.lines) + 1):
            line = first_line if last == number else self.lines[last - 1]
            if ending in line:
                return last, line.partition(ending)[2]
        self.never_ended.add(name)
        return None, first_line


def spelled(tokens: Iterable[Token]) -> str:
    """Joins the tokens of a name or a key."""
    return "".join([token[0] for token in tokens]).strip()[:LONGEST_NAME]


def made_at(token: Token, texts: Iterable[str]) -> list[Token]:
    """Makes tokens that have the place of this one, and are charged to the same use."""
    _, place, use = token
    return [(text, place, use) for text in texts]
