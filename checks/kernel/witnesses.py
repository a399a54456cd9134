"""A claim that a constant exists, read with a formula in the earlier names for that constant."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from margincheck.checks.formula.binding import substituted
from margincheck.checks.formula.tree import (
    Logic,
    Node,
    conjuncts,
    definitions_in,
    number,
    shape_of,
    variables_in,
)
from margincheck.checks.kernel.encoding.terms import NoMethod
from margincheck.checks.kernel.goal import Goal, goals_of
from margincheck.checks.kernel.plain import Holds
from margincheck.checks.kernel.rules.lemmas import membership
from margincheck.checks.kernel.rules.written_steps import term_of
from margincheck.checks.kernel.stated import Stated
from margincheck.checks.model.domain import Domain
from margincheck.theory.errors import InvalidInput


@dataclass(frozen=True)
class _WithFormulas:
    """A claim with other formulas, and with no steps and no lemmas."""

    id: str
    over: Domain
    formulas: tuple[Node, ...]
    constants: Mapping[str, Fraction]
    variable_names: set[str]
    passes_through_floats: bool
    steps: tuple[Node, ...] = ()
    using: tuple[Stated, ...] = ()

    @property
    def all_formulas(self) -> tuple[Node, ...]:
        return self.formulas


class Witnessed(NamedTuple):
    """If the goal is proved, the claim holds with these `values` for its constants."""

    goal: Goal
    values: dict[str, Node]


def witnessed(claim: Stated, texts: Mapping[str, str]) -> Witnessed:
    """`texts` has a formula for each constant.

    The goal also asks that each has a value of its kind. No premise that reads a constant may help
    to show that, since a formula with no value would make such a premise say nothing.
    """
    existing, read = claim.over.existing, variables_in(*claim.formulas)
    if claim.steps or texts.keys() != (read & existing.keys()) - claim.constants.keys():
        raise NoMethod("it takes a formula for each constant, and then no steps")
    *premises, conclusion = claim.formulas
    reading = [each for each in premises if not variables_in(each).isdisjoint(texts)]
    for names in map(variables_in, conjuncts(*reading)):
        for name in names & texts.keys():
            if names <= {*existing[name].earlier, *existing, *claim.constants}:
                raise NoMethod("it takes no formula for a constant that a premise limits")
    if reading:
        conclusion = Logic("implies", (Logic("and", tuple(reading)), conclusion))
    formulas = [*(each for each in premises if each not in reading), conclusion]
    # Any values will do for reading the texts, since those may not read a constant.
    names_alone = _goal(claim, formulas, dict.fromkeys(texts, number(1)))
    values = {name: term_of(text, names_alone) for name, text in texts.items()}
    for name, value in values.items():
        is_a_number = not (shape_of(value) or value.is_condition or definitions_in(value))
        if not is_a_number or not _names_read(value) <= set(existing[name].earlier):
            raise InvalidInput(f"{name} must be a number that reads only the names before it")
    goal = _goal(claim, formulas, values)
    kinds = [membership(value, existing[name].kind, goal) for name, value in values.items()]
    wanted = (*(Holds(each) for own in kinds for each in own), goal.then)
    return Witnessed(goal.asking(Logic("and", wanted)), values)


def _names_read(value: Node) -> set[str]:
    """Its variables, with the sizes of its arrays and the parameters of its draws."""
    return variables_in(value) | {each for each in value.free if isinstance(each, str)}


def _goal(claim: Stated, formulas: list[Node], values: Mapping[str, Node]) -> Goal:
    filled = tuple(substituted(each, values) for each in formulas)
    own = claim.id, claim.over, filled, claim.constants, claim.variable_names
    return goals_of(_WithFormulas(*own, claim.passes_through_floats))[-1]
