"""What a method is, and what it may look at."""

from collections.abc import Container, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

from margincheck.checks.formula.tree import (
    Index,
    Node,
    Variable,
    distinct_parts,
)
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import Holds, plain
from margincheck.checks.kinds.function import FunctionTable

# A formula, a flag, a lemma's id, or the formulas for a lemma's variables.
Argument: TypeAlias = Node | bool | str | tuple[tuple[str, Node], ...]


class Move(NamedTuple):
    """A rule of the checker, with formulas for its arguments.

    `plan` has the hints with which to begin the goal that it asks for.
    """

    rule: str
    arguments: tuple[tuple[str, Argument], ...]
    plan: tuple["Move", ...] = ()


Plan: TypeAlias = Sequence[Move]


class Hopeless(Exception):
    """A method that says all there is to say of a goal finds that it does not follow."""


class Sufficient(list[Move]):
    """A plan whose steps, each with some multiplier, were found to add up to the conclusion."""


def move(rule: str, plan: Plan = (), /, **arguments: Argument | None) -> Move:
    kept = ((name, x) for name, x in arguments.items() if x is not None and x is not False)
    own = ((name, plain(x) if isinstance(x, Node) else x) for name, x in kept)
    return Move(rule, tuple(own), tuple(plan))


def fact(id: str, **values: Node) -> Move:
    """The use of one of the library's facts."""
    return move("fact", lemma=id, values=tuple((name, plain(x)) for name, x in values.items()))


class Use(NamedTuple):
    """A lemma that a proof may use, with the values that its user gave for some variables."""

    lemma: Fact
    values: Mapping[str, Node]
    is_named: bool = True  # the user named it, so more of its instances are tried


class Solution(Protocol):
    """Values of the unknowns that meet all that the solver has been told so far."""

    problem: Problem

    def value(self, term: Term) -> Fraction: ...

    def is_read(self, term: Term) -> bool: ...


class Method:
    """A method suggests steps for one goal, in any of four ways.

    One that `is_thorough` is a last resort, and may suggest steps that seldom help. If it
    `plans_late`, its plans wait until hints alone have failed.
    """

    plans_late = False

    def __init__(
        self,
        goal: Goal,
        uses: Sequence[Use],
        is_thorough: bool = False,
        constants: Sequence[Fraction] = (),
        library: Container[str] = (),
    ) -> None:
        """`constants` are to be tried in the place of an order's. `library` has the facts' ids."""
        self.library = library
        self.goal, self.uses, self.is_thorough, self.constants = goal, uses, is_thorough, constants

    def plans(self) -> Iterable[Plan]:
        """Hints that belong together. The solver gets them at once, before anything else is tried.

        A method has a plan only for a goal that reads what it is for. Those of the hints that turn
        out to be needed then have their own goals proved.
        """
        return ()

    def hints(self) -> Iterable[Move]:
        """Steps that may help. One is taken only if the solver's solution breaks what it adds."""
        return ()

    def answers(self, solution: Solution, taken: Sequence[Node]) -> Iterable[Move]:
        """Steps that are made to rule out this solution. `taken` is what hints have added."""
        return ()

    def attempts(self) -> Iterable[Sequence[Move]]:
        """Runs of steps, each of which is tried by itself if hints alone do not close the goal."""
        return ()

    @cached_property
    def closed_parts(self) -> list[Node]:
        """The parts with no open index or draw: first the conclusion's, and then the premises'."""
        found = distinct_parts(self.goal.then, *reversed(self.goal.given))
        return [each for each in found if not (each.unbound or self._is_a_function(each))]

    def _is_a_function(self, node: Node) -> bool:
        kind = self.goal.arrays.get(node.name) if isinstance(node, Variable) else None
        return isinstance(kind, FunctionTable)

    @property
    def conclusion(self) -> Node:
        then = self.goal.then
        return then.condition if isinstance(then, Holds) else then

    def new_index(self, stem: str) -> Index:
        return Index(self.goal.new_name(stem))


def by_logarithms(one: Node, other: Node) -> Move:
    return move("logarithms", left=one, right=other)
