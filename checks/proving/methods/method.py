"""What a method is, and what it may look at."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

from margincheck.checks.formula.building import chained
from margincheck.checks.formula.tree import (
    Comparison,
    Index,
    Logic,
    Node,
    distinct_parts,
    is_zero,
)
from margincheck.checks.kernel.encoding.problem import Problem
from margincheck.checks.kernel.encoding.terms import Term
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.library import Fact
from margincheck.checks.kernel.plain import Holds

# A formula, a flag, a lemma's id, or the formulas for a lemma's variables.
Argument: TypeAlias = Node | bool | str | tuple[tuple[str, Node], ...]


class Move(NamedTuple):
    """A rule of the checker, with formulas for its arguments."""

    rule: str
    arguments: tuple[tuple[str, Argument], ...]


def move(rule: str, **arguments: Argument | None) -> Move:
    kept = ((name, x) for name, x in arguments.items() if x is not None and x is not False)
    return Move(rule, tuple(kept))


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
    """A method suggests steps for one goal, in any of three ways.

    One that `is_thorough` is a last resort, and may suggest steps that seldom help.
    """

    def __init__(
        self,
        goal: Goal,
        uses: Sequence[Use],
        is_thorough: bool = False,
        constants: Sequence[Fraction] = (),
    ) -> None:
        """`constants` are to be tried in the place of an order's."""
        self.goal, self.uses, self.is_thorough, self.constants = goal, uses, is_thorough, constants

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
        return [each for each in found if not each.unbound]

    @property
    def conclusion(self) -> Node:
        then = self.goal.then
        return then.condition if isinstance(then, Holds) else then

    def new_index(self, stem: str) -> Index:
        return Index(self.goal.new_name(stem))


def gap_of(condition: Node) -> Node | None:
    """The number that an inequality says is not negative."""
    if isinstance(condition, Logic) and condition.word == "not":
        inner = condition.operands[0]
        if not isinstance(inner, Comparison) or inner.sign not in ("<", "<=", ">", ">="):
            return None
        condition = Comparison(inner.right, inner.sign, inner.left)
    if not isinstance(condition, Comparison) or condition.sign not in ("<", "<=", ">", ">="):
        return None
    lower, upper = lower_and_upper(condition)
    return upper if is_zero(lower) else chained(upper, "-", lower)


def lower_and_upper(inequality: Comparison) -> tuple[Node, Node]:
    """Its sides, with the one that it says is the lesser first."""
    if inequality.sign in ("<", "<=", "<<"):
        return inequality.left, inequality.right
    return inequality.right, inequality.left


def stated(conditions: Iterable[Node]) -> Iterator[Comparison]:
    """The comparisons that the conditions state, whether or not under a further condition."""
    for each in conditions:
        if isinstance(each, Holds):
            yield from stated([each.condition])
        elif isinstance(each, Logic) and each.word == "implies":
            yield from stated(each.operands[1:])
        elif isinstance(each, Logic) and each.word in ("and", "iff", "not"):
            yield from stated(each.operands)
        elif isinstance(each, Comparison):
            yield each
