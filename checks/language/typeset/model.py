"""What a paper supposes: the names that it brings in, their traits, and conditions on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from margincheck.theory.errors import InvalidInput

FLIPPED = {"<": ">", r"\le": r"\ge", r"\prec": r"\succ", r"\preceq": r"\succeq"}
FLIPPED |= {other: sign for sign, other in FLIPPED.items()}


class Undeclared(InvalidInput):
    """A formula reads a name, and the text does not say what that is."""


class Subject(NamedTuple):
    """A name that something is said of. `tex` writes it.

    For a_1, …, a_n the name is a, and `length` is the LaTeX of n, or "" if the dots never end.
    """

    name: str
    tex: str
    length: str | None = None


class Sort(StrEnum):
    NUMBER = "number"
    VECTOR = "vector"
    MATRIX = "matrix"
    FUNCTION = "function"
    POINT = "point"  # whatever the statement's functions take


class Law(NamedTuple):
    """One of the language's laws, with the LaTeX of its parameters."""

    name: str
    parameters: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trait:
    """One thing that is said of a name, such as that it is a matrix, or convex.

    `kinds` are words such as positive, whole, psd or random. `sizes` are LaTeX, and for a function
    are those of its argument. `premise` is in the language, with {x} for the name and {0}, {1} for
    the `slots`, which are LaTeX. `guess` says why papers may mean something else by it.
    """

    sort: Sort | None = None
    kinds: tuple[str, ...] = ()
    sizes: tuple[str, ...] | None = None
    law: Law | None = None
    premise: str = ""
    slots: tuple[str, ...] = ()
    guess: str = ""


class Relation(NamedTuple):
    """Two sides and the sign between them. With no sign, `left` is a whole condition.

    If it `is_turned`, it was printed the other way round.
    """

    left: str
    sign: str = ""
    right: str = ""
    is_turned: bool = False

    def turned(self) -> "Relation":
        sign = FLIPPED.get(self.sign, self.sign)
        return Relation(self.right, sign, self.left, not self.is_turned)

    def __str__(self) -> str:
        if self.is_turned:
            return str(self.turned())
        return f"{self.left} {self.sign} {self.right}".strip()


class Binding(Enum):
    """How a sentence brings a name in."""

    ANY = auto()  # "let", "for all"
    MENTIONED = auto()  # "if", "suppose": the paper may have defined the name before
    SOME = auto()  # "there is"


@dataclass(frozen=True)
class Hypothesis:
    """The subjects have these traits, and the relation holds. Any of the three may be missing.

    `under` are the hypotheses of a "for all" that reaches over this one alone. `unread` is text
    that stands in the place of a hypothesis, and that could not be read.
    """

    subjects: tuple[Subject, ...] = ()
    traits: tuple[Trait, ...] = ()
    relation: Relation | None = None
    binding: Binding = Binding.ANY
    under: tuple["Hypothesis", ...] = ()
    unread: str = ""

    @property
    def names(self) -> set[str]:
        return {subject.name for subject in self.subjects}

    @property
    def is_an_equation(self) -> bool:
        return self.relation is not None and self.relation.sign in ("=", ":=")

    @property
    def introduced(self) -> tuple[Subject, ...]:
        """The subjects that it is about: x and not b in "x ≤ b", and no parameter of a law."""
        if self.binding is Binding.MENTIONED:
            return ()
        return self.subjects[:1] if self.relation else self.subjects


def introduced_by(hypotheses: Iterable[Hypothesis]) -> set[str]:
    return {subject.name for each in hypotheses for subject in each.introduced}


NUMBER, WHOLE = Trait(Sort.NUMBER), Trait(Sort.NUMBER, ("whole",))
REAL, POSITIVE = Trait(Sort.NUMBER, ("real",)), Trait(Sort.NUMBER, ("positive",))
NATURAL = Trait(Sort.NUMBER, ("whole", "positive"))
