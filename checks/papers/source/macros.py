"""What a macro is, and how one use of it takes its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from margincheck.checks.papers.source.stream import Stream
from margincheck.checks.papers.source.tokens import Token, made_at

NO_VALUE = "\\NoValue"
TRUE, FALSE = "\\BooleanTrue", "\\BooleanFalse"


class Taking(Enum):
    MANDATORY = auto()
    OPTIONAL = auto()
    # This is an argument in braces that may be left out.
    OPTIONAL_GROUP = auto()
    # This is a token that may be there, such as a star.
    FLAG = auto()
    DELIMITED = auto()


class Parameter(NamedTuple):
    taking: Taking
    delimiter: tuple[str, ...] = ()
    default: tuple[str, ...] = (NO_VALUE,)
    nests: bool = False


MANDATORY = Parameter(Taking.MANDATORY)


@dataclass(slots=True)
class Macro:
    """A number in `body` stands for an argument, counted from 0. `prefix` must follow the name.

    `doubt` says why the meaning is not known, if it is not. An opaque macro is one of low-level
    TeX, which is left as it is written.
    """

    body: tuple[str | int, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    prefix: tuple[str, ...] = ()
    is_long: bool = field(default=False, compare=False)
    doubt: str = ""
    is_from_style: bool = field(default=False, compare=False)
    is_opaque: bool = field(default=False, compare=False)
    runaways: int = field(default=0, compare=False)

    def arguments(self, stream: Stream, token: Token) -> list[list[Token]] | None:
        """Takes the arguments of one use. None if that use does not fit the definition."""
        for text in self.prefix:
            if not stream.peek().startswith(text):
                return None
            stream.single()
        arguments = []
        for parameter in self.parameters:
            taken: list[Token] | None
            if parameter.taking is Taking.MANDATORY:
                taken = stream.argument()
            elif parameter.taking is Taking.OPTIONAL:
                opening, closing = parameter.delimiter
                taken = stream.optional(opening, closing, parameter.nests)
            elif parameter.taking is Taking.OPTIONAL_GROUP:
                taken = stream.argument() if stream.peek() == "{" else None
            elif parameter.taking is Taking.FLAG:
                taken = made_at(token, [TRUE if stream.take(parameter.delimiter[0]) else FALSE])
            elif (taken := stream.until(parameter.delimiter, self.is_long)) is None:
                return None
            arguments.append(made_at(token, parameter.default) if taken is None else taken)
        return arguments


# A string is the name of a command that we do not expand, which \let gave a second name.
Meaning: TypeAlias = Macro | str


def body_of(tokens: Sequence[Token], parameter_count: int) -> tuple[str | int, ...]:
    """Turns #1 into the number 0, and ## into #."""
    body: list[str | int] = []
    follows_hash = False
    for text, _, _ in tokens:
        if not follows_hash:
            follows_hash = text == "#"
            if not follows_hash:
                body.append(text)
            continue
        follows_hash = False
        if text[0] in "123456789"[:parameter_count]:
            body.append(int(text[0]) - 1)
            if text[1:]:
                body.append(text[1:])
        else:
            body += ["#"] if text == "#" else ["#", text]
    return tuple(body)


def characters_of(tokens: Sequence[Token]) -> list[str]:
    """Splits the runs of letters and digits, which leaves TeX's own tokens."""
    return [each for text, _, _ in tokens for each in ([text] if text[0] == "\\" else text)]


def parameters_of_def(tokens: Sequence[Token]) -> tuple[tuple[str, ...], tuple[Parameter, ...]]:
    """Reads what stands between a \\def's name and its body, into a prefix and parameters."""
    parts: list[list[str]] = [[]]
    characters = iter(characters_of(tokens))
    for character in characters:
        if character != "#":
            parts[-1].append(character)
        elif next(characters, None):
            parts.append([])
    return tuple(parts[0]), tuple(
        Parameter(Taking.DELIMITED, tuple(part)) if part else MANDATORY for part in parts[1:]
    )


def parameters_of_specification(tokens: Sequence[Token]) -> tuple[Parameter, ...] | None:
    """Reads the letters of a \\NewDocumentCommand. None if one of them is not known."""
    stream = Stream()
    stream.push(tokens)

    def texts() -> tuple[str, ...]:
        return tuple(token[0] for token in stream.argument())

    parameters = []
    while letter := "".join(texts()):
        if letter == "m":
            parameters.append(MANDATORY)
        elif letter in ("s", "t"):
            flag = "*" if letter == "s" else "".join(texts())
            parameters.append(Parameter(Taking.FLAG, (flag,)))
        elif letter in ("o", "O", "d", "D", "r", "R"):
            pair = ("[", "]") if letter in "oO" else ("".join(texts()), "".join(texts()))
            default = texts() if letter.isupper() else (NO_VALUE,)
            parameters.append(Parameter(Taking.OPTIONAL, pair, default, nests=True))
        elif letter in ("g", "G"):
            default = texts() if letter == "G" else (NO_VALUE,)
            parameters.append(Parameter(Taking.OPTIONAL_GROUP, default=default))
        elif letter not in ("+", "!"):
            return None
    return tuple(parameters)
