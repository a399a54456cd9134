"""Refereeing a paper: which of its readings are judged when, and for how long.

First every reading gets a glance, so that a slip late in a proof is found however slow the lines
before it are. Those that are still open then share what is left of their result's time.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from margincheck.checks.model.result import PASSES, Verdict
from margincheck.checks.papers.document import Paper
from margincheck.checks.papers.reading import Reading, ReadResult
from margincheck.checks.papers.results import read_results
from margincheck.checks.papers.review import Finding, Review, ReviewedResult
from margincheck.checks.papers.source.paper import read_paper
from margincheck.checks.running import readings
from margincheck.checks.running.allowance import Allowance
from margincheck.checks.running.jobs import Cause, Job, Keep, Stopped, Waiting, Workers
from margincheck.checks.running.readings import Outcome
from margincheck.checks.running.runner import Settings
from margincheck.checks.running.workers import GRACE_SECONDS, workers
from margincheck.checks.verdicts.false_alarms import false_alarm_of_each
from margincheck.theory.errors import InvalidInput

_LEAST_SECONDS = 1.0  # for any one job
_NO_TIME = "no time was left for it; give each result more seconds"
_ONLY_A_GLANCE = (
    "a short search found nothing, and no time was left for more; give each result more seconds"
)

_Work: TypeAlias = Callable[[Reading, Settings, Keep], Outcome]


def referee(
    path: Path | str,
    *,
    seconds: float = 10,
    seed: int = 0,
    max_size: int | None = None,
    jobs: int | None = None,
) -> Review:
    r"""Check the results of a paper, and the lines of their proofs, from its LaTeX source.

    Parameters
    ----------
    path : path
        The paper's main file.
    seconds : float
        The time for each result's statement. The lines of its proof share as much again.
    seed : int
        It determines each search that its time does not cut short.
    max_size : int, optional
        The largest size that a search tries.
    jobs : int, optional
        How many processes to use. By default, one for each core.

    Returns
    -------
    Review
        The verdicts, and all that could not be read.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     paper = Path(folder, "paper.tex")
    ...     _ = paper.write_text(r"\begin{lemma} Let $x > 0$. Then $x^2 \ge x$. \end{lemma}")
    ...     review = referee(paper, jobs=1)
    >>> print(review.results[0].verdict)
    refuted
    """
    if seconds is None:
        raise InvalidInput("seconds is None; it must be a positive number")
    if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise InvalidInput(f"jobs is {jobs!r:.40}; it must be a whole number, 1 or more")
    settings = Settings(seed=seed, seconds=seconds, max_size=max_size)
    paper = read_paper(Path(path))
    refereeing = Refereeing(Path(path), paper, read_results(paper), settings)
    with workers(jobs) as pool:
        return refereeing.run(pool)


class _Statement(NamedTuple):
    """All that a verdict depends on. Readings that agree in this are judged once."""

    let: tuple[str, ...]
    given: tuple[str, ...]
    then: str | None
    unread: tuple[str, ...]

    @classmethod
    def of(cls, reading: Reading) -> "_Statement":
        return cls(reading.let, reading.given, reading.then, reading.unread)


@dataclass
class _Item:
    """One distinct statement, with what is known of it so far."""

    reading: Reading
    finding: Finding
    is_open: bool = True
    has_had_a_glance: bool = False
    is_sampled: bool = False
    seconds: float = 0.0  # given to its latest job


@dataclass
class _Group:
    """The parts of one result, or the lines of its proof. They share one allowance."""

    allowance: Allowance
    is_a_proof: bool
    items: list[_Item] = field(default_factory=list)

    @property
    def has_time(self) -> bool:
        """A line of a proof may go without a search, but a part of a result never does."""
        return not (self.is_a_proof and self.allowance.is_used_up)


class Refereeing:
    """One run on one paper. After Ctrl-C, the readings that are unfinished are inconclusive."""

    def __init__(
        self, path: Path, paper: Paper, results: Sequence[ReadResult], settings: Settings
    ) -> None:
        assert settings.seconds is not None
        self._path, self._paper, self._results = path, paper, results
        self._settings, self._seconds = settings, settings.seconds
        self._items: dict[_Statement, _Item] = {}
        self._groups = [self._group(result.parts, is_a_proof=False) for result in results]
        self._groups += [self._group(result.steps, is_a_proof=True) for result in results]
        self._on_finding: Callable[[Finding], object] = lambda finding: None

    @property
    def count(self) -> int:
        """How many distinct statements there are to judge."""
        return len(self._items)

    def run(
        self, pool: Workers, on_finding: Callable[[Finding], object] = lambda finding: None
    ) -> Review:
        """`on_finding` is called once for each distinct statement, when it has its verdict."""
        self._on_finding = on_finding
        with suppress(KeyboardInterrupt):
            if self._items:
                readings.load_libraries()
            self._round(pool, readings.glance)
            sampled = sum(item.is_sampled for item in self._items.values())
            self._settings = replace(self._settings, false_alarm=false_alarm_of_each(sampled))
            self._round(pool, readings.examine)
        results = tuple(
            ReviewedResult(each.theorem, self._findings(each.parts), self._findings(each.steps))
            for each in self._results
        )
        return Review(self._path, results, self._paper.problems, self._paper.other_environments)

    def _group(self, members: Sequence[Reading], *, is_a_proof: bool) -> _Group:
        """A statement that occurs again belongs to the group that had it first.

        Those that were read in full go first, since only they can be refuted.
        """
        group = _Group(Allowance(self._seconds), is_a_proof)
        for reading in sorted(members, key=lambda each: bool(each.unread)):
            if reading.then is not None and _Statement.of(reading) not in self._items:
                item = _Item(reading, readings.untried(reading, Cause.INTERRUPTED.value))
                self._items[_Statement.of(reading)] = item
                group.items.append(item)
        return group

    def _findings(self, members: Sequence[Reading]) -> tuple[Finding, ...]:
        return tuple(
            Finding(reading)
            if reading.then is None
            else replace(self._items[_Statement.of(reading)].finding, reading=reading)
            for reading in members
        )

    def _round(self, pool: Workers, work: _Work) -> None:
        """Does this work on each open item. Groups run side by side, and their items in turn."""
        turns: list[tuple[_Group, _Item]] = []
        jobs: list[Waiting[Outcome | None]] = []
        for group in self._groups:
            waiting = [item for item in group.items if item.is_open]
            for place, item in enumerate(waiting):
                job = partial(self._job, work, group, item, len(waiting) - place)
                jobs.append(Waiting(job, needs=[len(jobs) - 1] if place else []))
                turns.append((group, item))

        finished: set[int] = set()

        def finish(position: int, answer: Outcome | Stopped[Outcome | None] | None) -> None:
            group, item = turns[position]
            if answer is None:
                reason = _ONLY_A_GLANCE if item.has_had_a_glance else _NO_TIME
                self._close(item, replace(item.finding, obstacle=reason))
            elif isinstance(answer, Stopped):
                # What it took beyond its share is not charged to the others.
                group.allowance.spent += item.seconds
                self._close(item, _after_a_stop(item.finding, answer))
            else:
                group.allowance.spent += answer.seconds
                self._take_in(item, answer, is_last=work is readings.examine)
            if not (isinstance(answer, Stopped) and answer.cause is Cause.INTERRUPTED):
                finished.add(position)

        pool.each_when_ready(jobs, finish, self._seconds + GRACE_SECONDS)
        if len(finished) < len(jobs):  # the pool took a Ctrl-C, and no further round may start
            raise KeyboardInterrupt

    def _job(self, work: _Work, group: _Group, item: _Item, left: int) -> Job[Outcome | None]:
        """The job for an item, once those before it are done. `left` counts it and those after."""
        if not group.has_time:
            return _nothing
        item.seconds = group.allowance.share(left, _LEAST_SECONDS)
        return partial(work, item.reading, replace(self._settings, seconds=item.seconds))

    def _take_in(self, item: _Item, outcome: Outcome, *, is_last: bool) -> None:
        if is_last or _is_settled(outcome.finding):
            self._close(item, outcome.finding)
            return
        # A glance that found nothing is no verdict, even if the run ends here.
        item.finding = replace(item.finding, statement=outcome.finding.statement)
        item.has_had_a_glance = outcome.finding.result is not None
        item.is_sampled = outcome.is_sampled

    def _close(self, item: _Item, finding: Finding) -> None:
        item.finding, item.is_open = finding, False
        self._on_finding(finding)


def _nothing(keep: Keep) -> None:
    """The job of a line for which no time is left."""


def _is_settled(finding: Finding) -> bool:
    """Whether a longer search could add nothing to what a glance found."""
    if finding.obstacle or finding.crash or finding.failure:
        return True
    if finding.suspect and finding.reading.unread:
        return True
    result = finding.result
    if result is None or result.verdict not in PASSES:
        return False
    return result.proof is not None or result.verdict is Verdict.PROVED


def _after_a_stop(before: Finding, stopped: Stopped[Outcome | None]) -> Finding:
    """A counterexample or a suspect case in the job's last draft stands."""
    draft = stopped.draft.finding if stopped.draft else before
    crash = None
    if stopped.cause is Cause.DIED:
        crash = f"{before.reading.place}: {stopped.cause.value}\n"
    if draft.failure or draft.suspect:
        return replace(draft, crash=crash)
    return replace(before, obstacle=stopped.cause.value, crash=crash)
