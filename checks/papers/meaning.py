"""What a sentence supposes and asserts."""

from dataclasses import dataclass, field
from typing import NamedTuple

from margincheck.checks.language.typeset.model import Hypothesis
from margincheck.checks.papers.displays import Link, Math
from margincheck.checks.papers.phrases import Role


class Supposed(NamedTuple):
    """A hypothesis, and the role of the words that brought it in."""

    hypothesis: Hypothesis
    role: Role
    comes_first: bool = False  # it is a constant that depends on no other name


@dataclass(frozen=True, eq=False)
class Chance:
    """One "with probability …". All the assertions that have it are one event."""

    sign: str
    bound: str


@dataclass
class Assertion:
    """`inside` is a "for all" within its probability.

    If it is not clear whether an earlier condition still holds, `supposed` has that one, and
    `fewer` is the same without it.
    """

    math: Math
    links: list[Link]
    supposed: list[Supposed]
    chance: Chance | None = None
    inside: tuple[Hypothesis, ...] = ()
    fewer: list[Supposed] | None = None


@dataclass
class Meaning:
    """`supposed` is what still holds where the sentence ends.

    `unread` are guesses, and words that were left over outside its hypotheses. `unchecked` are
    those among all its words that may assert something more, or turn the sense round.
    """

    assertions: list[Assertion] = field(default_factory=list)
    supposed: list[Supposed] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    looks_back: bool = False  # it does not begin by supposing, so may speak of the one before
    closed: list[Supposed] = field(default_factory=list)  # the conditions of a case that ends here

    def doubt(self, text: str) -> None:
        """Notes something beside which neither a counterexample nor a pass stands."""
        self.unread.append(text)
        self.unchecked.append(text)
