"""What was made of a result: the statements in it, and all that was left over."""

from dataclasses import dataclass
from typing import NamedTuple

from margincheck.checks.papers.document import Place, Theorem

NOT_READ = "not read"


@dataclass(frozen=True)
class Reading:
    """One assertion of a result, or one line of its proof, in the text that `conjecture` takes.

    `printed` is its formula as LaTeX. If that could not be read, `then` is None and `unread` says
    why. Otherwise `unread` has the words that were left over and the guesses that were made, and
    any of those makes a counterexample a suspect case only. `conventions` are choices that cannot
    lead to a false counterexample, such as that n is whole.
    """

    place: Place
    printed: str
    let: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    then: str | None = None
    unread: tuple[str, ...] = ()
    conventions: tuple[str, ...] = ()
    lacks_a_declaration: bool = False  # that is why it was not read, so a user can mend it


@dataclass(frozen=True)
class ReadResult:
    """A result has at least one part. It has several if its assertions differ in their premises."""

    theorem: Theorem
    parts: tuple[Reading, ...]
    steps: tuple[Reading, ...] = ()


class Supplied(NamedTuple):
    """What a user's table gives itself, in the language or in LaTeX.

    A declaration replaces the paper's for that name. Premises are added to the paper's, and stand
    for any words that were left over, even if there are none. `then` replaces the conclusion
    of the `part` with that number.
    """

    let: tuple[str, ...] = ()
    given: tuple[str, ...] | None = None
    then: str | None = None
    part: int | None = None
