"""The lines of `--let` that define recurrences: the first terms of each, and then its rule.

A rule may read sequences that are declared after it. So it is read only once they have rules too.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import are_equal, chained, described
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import (
    CONSTANTS,
    FUNCTIONS,
    Abbreviation,
    Meaning,
    Scope,
    Terms,
)
from margincheck.checks.formula.syntax import Source, plain_name
from margincheck.checks.formula.tree import (
    Earlier,
    Index,
    Named,
    Node,
    Recurrence,
    Shape,
    number,
    shape_of,
)
from margincheck.checks.language.systems import Member, terms_of_system
from margincheck.theory.errors import InvalidInput


@dataclass(frozen=True)
class _Rule:
    """`name(letter + ahead) = source`, with the names that were declared before it."""

    letter: str
    ahead: int
    source: Source
    names: Mapping[str, Meaning]


@dataclass(eq=False)
class _Sequence:
    name: str
    start: int
    firsts: list[Node] = field(default_factory=list)
    rule: _Rule | None = None
    term: Callable[[Node], Node] | None = None  # it is set once the rule is being read

    @property
    def shape(self) -> Shape:
        return shape_of(self.firsts[0])

    def first_term(self, at: Node) -> Node | None:
        """The term at this place, if that is a number and the term is one of the first."""
        for place, value in enumerate(self.firsts, self.start):
            if constant(at) == place:
                return Named(self.name, value, (at,))
        return None

    def require_shape(self, value: Node, place: object) -> None:
        if not are_equal(own := shape_of(value), self.shape):
            raise InvalidInput(
                f"{self.name}({place}) is {described(own)}, and {self.name}({self.start}) is"
                f" {described(self.shape)}; for a vector of zeros, write 0*v"
            )


class Sequences:
    """All the recurrences of one statement."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._all: dict[str, _Sequence] = {}
        self._with_rules: list[_Sequence] = []  # in the order of their rules

    def lacks_a_rule(self, name: str) -> bool:
        return name in self._all and self._all[name].rule is None

    def begin(self, name: str, start: int) -> Terms:
        self._all[name] = sequence = _Sequence(name, start)
        return Terms(partial(self._term, sequence), sequence.firsts)

    def add_first_term(self, name: str, place: int, source: Source) -> None:
        sequence = self._all[name]
        if place != (wanted := sequence.start + len(sequence.firsts)):
            raise InvalidInput(f"give the first terms in order; {name}({wanted}) is next")
        sequence.firsts.append(value := Reader(source, self._scope).value(source.tree))
        sequence.require_shape(value, place)

    def add_rule(self, name: str, place: str, source: Source) -> None:
        """`place` is the text in the brackets on the left: `t`, or `t + 1`."""
        if not (found := re.fullmatch(r"([^\W\d]\w*)(?: ?\+ ?(\d))?", place)):
            raise InvalidInput(f"write the rule of {name} as '{name}(t) = ...'")
        sequence, names = self._all[name], dict(self._scope.names)
        sequence.rule = _Rule(plain_name(found[1]), int(found[2] or 0), source, names)
        self._with_rules.append(sequence)
        if all(map(self._can_be_read, [sequence, *self._reached_from(sequence)])):
            self._read_rules_with(sequence)

    def finish(self) -> None:
        for sequence in self._all.values():
            if sequence.term is None:
                self._read_rules_with(sequence)

    def _term(self, sequence: _Sequence, at: Node) -> Node:
        if sequence.term is None:
            if first := sequence.first_term(at):
                return first
            self._read_rules_with(sequence)
        assert sequence.term is not None
        return sequence.term(at)

    def _names_for(self, rule: _Rule) -> dict[str, Meaning]:
        """The earlier names, and the later sequences and functions that hide none of those."""
        later = {
            name: meaning
            for name, meaning in self._scope.names.items()
            if name not in (*FUNCTIONS, *CONSTANTS)
            and (
                isinstance(meaning, Terms)
                or (isinstance(meaning, Abbreviation) and meaning.parameters)
            )
        }
        return later | dict(rule.names)

    def _can_be_read(self, sequence: _Sequence) -> bool:
        if sequence.rule is None:
            return False
        known = {*self._scope.names, *FUNCTIONS}
        return known.issuperset(sequence.rule.source.names("call"))

    def _called(self, source: Source, names: Mapping[str, Meaning]) -> Iterator[_Sequence]:
        """The sequences that a text reads, itself or through abbreviations."""
        pending, seen = [(source, names)], set()
        while pending:
            source, names = pending.pop()
            for name in source.names("call", "name"):
                if isinstance(meaning := names.get(name), Terms):
                    yield self._all[name]
                elif isinstance(meaning, Abbreviation) and name not in seen:
                    seen.add(name)
                    own = {n: x for n, x in meaning.names.items() if n not in meaning.parameters}
                    pending.append((meaning.source, own))

    def _reached_from(self, sequence: _Sequence) -> list[_Sequence]:
        reached, pending = list[_Sequence](), [sequence]
        while pending:
            if rule := pending.pop().rule:
                called = dict.fromkeys(self._called(rule.source, self._names_for(rule)))
                new = [each for each in called if each not in reached]
                reached, pending = reached + new, pending + new
        return reached

    def _read_rules_with(self, sequence: _Sequence) -> None:
        """Reads its rule, and those of all the sequences that both read it and are read by it."""
        reached = self._reached_from(sequence)
        for name in (each.name for each in (sequence, *reached) if each.rule is None):
            raise InvalidInput(
                f"the sequence {name} has no rule yet; give one as '{name}(t) = {name}(t - 1) + 1'"
            )
        system = [
            each
            for each in self._with_rules
            if each is sequence or (each in reached and sequence in self._reached_from(each))
        ]
        assert sequence.rule is not None
        index = Index(sequence.rule.letter)
        members = [self._member(each, system, index) for each in system]
        if len(system) == 1:
            firsts, rule = tuple(sequence.firsts), members[0].rule
            whole = Recurrence(sequence.name, sequence.start, firsts, index, rule, number(0))
            sequence.term = whole.term
        else:
            for each, term in zip(system, terms_of_system(members, index), strict=True):
                each.term = term

    def _member(self, sequence: _Sequence, system: list[_Sequence], index: Index) -> Member:
        """Reads one rule, in which each term of the system stands as an `Earlier`."""
        rule = sequence.rule
        assert rule is not None
        for each in system:
            each.term = partial(_earlier, sequence, each, system, index)
        place = Named(rule.letter, chained(index, "-", rule.ahead)) if rule.ahead else index
        names = {**self._names_for(rule), rule.letter: place}
        value = Reader(rule.source, self._scope, names).value(rule.source.tree)
        sequence.require_shape(value, rule.letter + (f" + {rule.ahead}" if rule.ahead else ""))
        return Member(sequence.name, sequence.start, tuple(sequence.firsts), value)


def _earlier(
    reader: _Sequence, read: _Sequence, system: list[_Sequence], index: Index, at: Node
) -> Node:
    """The term of the sequence `read` at this place, in the rule of the sequence `reader`."""
    if first := read.first_term(at):
        return first
    begins = reader.start + len(reader.firsts)
    lags = {_lag(at, index, trial) for trial in range(begins + 8)}
    lag = lags.pop() if len(lags) == 1 else None
    if lag is None and any(isinstance(x, Index) and x is not index for x in at.unbound):
        raise InvalidInput(
            f"the rule of {reader.name} reads {read.name} inside a range; keep a running total as a"
            f" sequence of its own, as in 'S(t) = S(t - 1) + {read.name}(t - 1)'"
        )
    if read is reader and (lag is None or lag not in range(1, len(read.firsts) + 1)):
        raise InvalidInput(
            f"the rule of {read.name} may look back as many places as it has first terms, and"
            f" it has {len(read.firsts)}"
        )
    if lag is None or lag < 0 or lag.denominator > 1:
        raise InvalidInput(
            f"{reader.name} and {read.name} read each other, so the rule of {reader.name} may read"
            f" {read.name} only at its own place, or a fixed number of places before that"
        )
    if lag == 0 and system.index(read) > system.index(reader):
        raise InvalidInput(
            f"the rules of {reader.name} and {read.name} read each other in a circle, or are in the"
            f" wrong order; the rule of {reader.name} may read {read.name} at an earlier place, or"
            f" at the same place if the rule of {read.name} comes first"
        )
    if begins - lag < read.start:
        raise InvalidInput(
            f"{reader.name}({begins}) needs {read.name}({begins - lag}), but {read.name} starts at"
            f" {read.start}; give more first terms"
        )
    return Named(read.name, Earlier(read.name, int(lag), read.shape), (at,))


def _lag(at: Node, index: Index, trial: int) -> Fraction | None:
    """How many places `at` lies before the index, when the index is `trial`."""
    place = constant(bound_to(at, {index: number(trial)}))
    return trial - place if isinstance(place, Fraction) else None
