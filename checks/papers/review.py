"""What refereeing a paper found: a verdict for each result, and for each line of a proof."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from margincheck.checks.model import wording
from margincheck.checks.model.result import Result, ShownCase, Verdict, Witness
from margincheck.checks.papers.document import Problem, Theorem
from margincheck.checks.papers.reading import NOT_READ, Reading

_WEAKEST_FIRST = Verdict.CONSISTENT, Verdict.HELD, Verdict.PROVED


@dataclass(frozen=True)
class Finding:
    """What became of one reading.

    `statement` is the claim as it was read, or None if it was not. If that claim has no `result`,
    then `obstacle` says why, and `crash` has any traceback.
    """

    reading: Reading
    statement: str | None = None
    result: Result | None = None
    obstacle: str = ""
    crash: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        if self.statement is None:
            return None
        return Verdict.INCONCLUSIVE if self.result is None else self.result.verdict

    @property
    def unread(self) -> tuple[str, ...]:
        """The words that were left over, or the reasons for which it was not read at all."""
        if self.statement is None and self.obstacle:
            return self.obstacle, *self.reading.unread
        return self.reading.unread

    @property
    def note(self) -> str:
        if self.result is not None:
            return self.result.note
        return "" if self.statement is None else self.obstacle

    @property
    def failure(self) -> Witness | None:
        return None if self.result is None else self.result.failure

    @property
    def suspect(self) -> Witness | None:
        return None if self.result is None else self.result.suspect

    @property
    def counterexample(self) -> ShownCase | None:
        return self.failure.case if self.failure else None

    @property
    def case_lines(self) -> list[str]:
        """Its counterexample or its suspect case written out, with the values of both sides."""
        if self.failure:
            return wording.witness_lines(self.failure)
        return wording.witness_lines(self.suspect, is_decided=False) if self.suspect else []

    @property
    def warnings(self) -> list[str]:
        return [] if self.result is None else wording.warnings(self.result)


@dataclass(frozen=True)
class ReviewedResult:
    """A result of the paper, with a finding for each of its parts and each line of its proof."""

    theorem: Theorem
    parts: tuple[Finding, ...]
    steps: tuple[Finding, ...] = ()

    @property
    def verdict(self) -> Verdict | None:
        """It is None if no part was read. The lines of the proof have no say in it."""
        verdicts = {part.verdict for part in self.parts}
        if Verdict.REFUTED in verdicts:
            return Verdict.REFUTED
        if verdicts <= {None}:
            return None
        if None in verdicts or Verdict.INCONCLUSIVE in verdicts:
            return Verdict.INCONCLUSIVE
        return next(verdict for verdict in _WEAKEST_FIRST if verdict in verdicts)

    @property
    def statement(self) -> str | None:
        """The parts that were read, each on a line of its own."""
        return "\n".join(part.statement for part in self.parts if part.statement) or None

    @property
    def unread(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(words for part in self.parts for words in part.unread))

    @property
    def counterexample(self) -> ShownCase | None:
        """That of its first part that is refuted."""
        return next((part.counterexample for part in self.parts if part.failure), None)

    @property
    def suspect(self) -> Witness | None:
        return next((part.suspect for part in self.parts if part.suspect), None)


@dataclass(frozen=True)
class Review:
    """What `referee` found in a paper.

    Attributes
    ----------
    path : Path
        The paper's main file.
    results : tuple
        One for each theorem, lemma and the like, in order. Each has its `theorem`, with an `id`,
        a `label` and a `place`. It has a `verdict`, which is None if it was not read, the
        `statement` as read, what was left `unread`, and any `counterexample`. So does each of its
        `parts`, and each of its `steps`, which are the lines of its proof.
    problems : tuple
        Bad input, such as a missing file. Each has a `message` and a `place`.
    other_environments : dict
        How many of each environment were passed over, since they assert nothing.

    Examples
    --------
    >>> Review(Path("empty.tex"), results=())
    <Review 'empty.tex': no results>
    """

    path: Path
    results: tuple[ReviewedResult, ...]
    problems: tuple[Problem, ...] = ()
    other_environments: Mapping[str, int] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Review {self.path.name!r}: {summary(counts(self.results)) or 'no results'}>"

    @property
    def has_lost_text(self) -> bool:
        """Whether bad input, such as a missing file, kept some of the paper from being seen."""
        return any(each.loses_text for each in self.problems)

    @property
    def steps(self) -> list[Finding]:
        """The lines of all the proofs."""
        return [step for result in self.results for step in result.steps]

    @property
    def findings(self) -> list[Finding]:
        """The parts of all the results, and then the lines of all the proofs."""
        return [*(part for result in self.results for part in result.parts), *self.steps]

    @property
    def false_alarm(self) -> float:
        """A bound on the chance that a sampled test refuted anything that is true."""
        # Identical readings share one result, and so one test.
        distinct = {id(x.result): x.result for x in self.findings if x.result is not None}
        return wording.false_alarm(list(distinct.values()))


def counts(judged: Iterable[Finding | ReviewedResult]) -> dict[str, int]:
    """How many have each verdict, and how many were not read."""
    found = Counter(str(each.verdict or NOT_READ) for each in judged)
    return {word: found[word] for word in (*map(str, Verdict), NOT_READ)}


def summary(by_verdict: Mapping[str, int]) -> str:
    """Gives "2 held, 1 not read" for such counts."""
    return ", ".join(f"{count} {word}" for word, count in by_verdict.items() if count)
