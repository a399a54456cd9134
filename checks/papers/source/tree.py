"""A paper after expansion: tokens, within groups that are all closed."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

from margincheck.checks.papers.document import Place, Problem
from margincheck.checks.papers.source.tokens import Token


class Role(Enum):
    BRACES = auto()
    # A scope prints nothing of its own: \begingroup, or an environment that the paper defines.
    SCOPE = auto()
    INLINE = auto()
    DISPLAY = auto()
    RESULT = auto()
    # This is an environment that asserts nothing, such as a definition.
    ASIDE = auto()
    PROOF = auto()
    TITLE = auto()
    HEADING = auto()
    FOOTNOTE = auto()
    INTERTEXT = auto()
    # This is a \tag that says more than a label does.
    TAG = auto()
    ENVIRONMENT = auto()


@dataclass(slots=True, eq=False)
class Group:
    """`name` is an environment's name, or the opening token, which settles what closes it.

    `kind` is the printed name of a result or an aside. `doubt` is set if it is not known whether
    the group is printed at all. `is_repeat` is set if its file has been read before.
    `declared_as` is the environment that a restatable one stands for. An open-ended proof has no
    command that ends it.
    """

    name: str
    role: Role
    place: Place
    is_math: bool = False
    children: list["Node"] = field(default_factory=list)
    end: Place | None = None
    kind: str = ""
    doubt: Problem | None = None
    is_repeat: bool = False
    declared_as: str = ""
    is_open_ended: bool = False


@dataclass(slots=True)
class Flaw:
    """Marks where the text is not known. `problem` is None if that is no fault of the input."""

    text: str
    place: Place
    problem: Problem | None = None


class Marking(Enum):
    LABEL = auto()
    REFERENCE = auto()
    CITATION = auto()
    # The key is the name of the macro that prints a restatable result again.
    RESTATABLE = auto()
    RESTATED = auto()


@dataclass(slots=True)
class Mark:
    marking: Marking
    key: str
    place: Place


Node: TypeAlias = Token | Group | Flaw | Mark


def place_of(node: Node) -> Place:
    return node[1] if isinstance(node, tuple) else node.place
