"""The lines of `--let` that define a recurrence: its first terms, and then its rule."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NoReturn

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import are_equal, chained, described
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.reader import Reader
from margincheck.checks.formula.scope import Scope, Terms
from margincheck.checks.formula.syntax import Source, plain_name
from margincheck.checks.formula.tree import (
    Earlier,
    Index,
    Named,
    Node,
    Recurrence,
    number,
    shape_of,
)
from margincheck.theory.errors import InvalidInput


@dataclass
class FirstTerms:
    name: str
    start: int
    values: list[Node] = field(default_factory=list)

    def add(self, place: int, value: Node) -> None:
        if place != (wanted := self.start + len(self.values)):
            raise InvalidInput(f"give the first terms in order; {self.name}({wanted}) is next")
        self.values.append(value)
        self._require_shape(value, f"{self.name}({place})")

    def refuse(self, place: Node | None = None) -> NoReturn:
        name = self.name
        raise InvalidInput(
            f"the sequence {name} has no rule yet; give one as '{name}(t) = {name}(t - 1) + 1'"
        )

    def with_rule(self, place: str, source: Source, scope: Scope) -> Terms:
        """`place` is the text in the brackets on the left: `t`, or `t + 1`."""
        name, shape = self.name, shape_of(self.values[0])
        if not (found := re.fullmatch(r"([^\W\d]\w*)(?: ?\+ ?(\d))?", place)):
            raise InvalidInput(f"write the rule of {name} as '{name}(t) = ...'")
        letter = plain_name(found[1])
        index = Index(letter)

        def earlier(at: Node) -> Node:
            lags = {_lag(at, index, trial) for trial in range(len(self.values) + 8)}
            lag = lags.pop() if len(lags) == 1 else None
            if lag is None or lag not in range(1, len(self.values) + 1):
                raise InvalidInput(
                    f"the rule of {name} may look back as many places as it has first terms, and"
                    f" it has {len(self.values)}"
                )
            return Named(name, Earlier(name, int(lag), shape), (at,))

        value = Named(letter, chained(index, "-", int(found[2]))) if found[2] else index
        names = {**scope.names, letter: value, name: Terms(earlier)}
        rule = Reader(source, scope, names).value(source.tree)
        self._require_shape(rule, f"{name}({place})")
        return Terms(Recurrence(name, self.start, tuple(self.values), index, rule, number(0)).term)

    def _require_shape(self, value: Node, what: str) -> None:
        if not are_equal(own := shape_of(value), first := shape_of(self.values[0])):
            raise InvalidInput(
                f"{what} is {described(own)}, and {self.name}({self.start}) is {described(first)};"
                " for a vector of zeros, write 0*v"
            )


def _lag(at: Node, index: Index, trial: int) -> Fraction | None:
    """How many places `at` lies before the index, when the index is `trial`."""
    place = constant(bound_to(at, {index: number(trial)}))
    return None if place is None else trial - place
