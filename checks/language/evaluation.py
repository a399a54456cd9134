"""A claim's formula on one case, decided in exact arithmetic."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from margincheck.checks.language import extended
from margincheck.checks.language.extended import BY_SIZE, Value
from margincheck.checks.language.logic import CONJUNCTIONS, DISJUNCTIONS, AndThen, OrElse
from margincheck.checks.language.printing import text
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.decimals import FromFloat
from margincheck.checks.model.domain import Case, as_json
from margincheck.checks.model.quantity import Quantity, QuantityCall, Undefined
from margincheck.checks.model.result import Comparison, Evidence, Side, Witness
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import InvalidInput, LimitExceeded, TooClose, Undecided

_SATISFIED_BY = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


class Status(Enum):
    HOLDS = auto()
    FAILS = auto()
    PREMISE_UNMET = auto()
    UNDEFINED = auto()
    TOO_CLOSE = auto()  # a tie, or so near one that rounding or a bracket hides the answer
    UNDECIDED = auto()  # past a limit, so that a whole region may have gone unseen


@dataclass(frozen=True)
class Outcome:
    status: Status
    slack: float = math.nan
    reason: str = ""


class Truth(NamedTuple):
    """Whether a condition holds, and how far it is from changing, from 0 to 1."""

    holds: bool
    room: float

    def negated(self) -> "Truth":
        return Truth(not self.holds, self.room)


class Evaluation:
    """The values of formulas, given the values of their plain symbols."""

    def __init__(self, values: Case) -> None:
        self._values = values
        self._known: dict[sympy.Basic, Value] = {}
        self.compared: dict[sympy.Basic, bool] = {}

    def value(self, node: sympy.Basic) -> Value:
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def truth(self, node: sympy.Basic) -> Truth:
        if isinstance(node, Relational):
            return self._relation(node)
        if isinstance(node, CONJUNCTIONS):
            return self.every(node.args, True, guarded=isinstance(node, AndThen))
        if isinstance(node, DISJUNCTIONS):
            return self.every(node.args, False, guarded=isinstance(node, OrElse)).negated()
        if isinstance(node, sympy.Not):
            return self.truth(node.args[0]).negated()
        if isinstance(node, sympy.Implies):
            return self.truth(OrElse(sympy.Not(node.args[0], evaluate=False), node.args[1]))
        if isinstance(node, sympy.Equivalent):
            holds, rooms = zip(*map(self.truth, node.args), strict=True)
            return Truth(len(set(holds)) == 1, min(rooms))
        if isinstance(node, BooleanAtom):
            return Truth(bool(node), 1.0)
        if not isinstance(node, Quantity):
            raise InvalidInput(f"{text(node)} is not a condition")
        answer = self._call(node)
        if not isinstance(answer, bool | np.bool_ | BooleanAtom):
            raise InvalidInput(f"{text(node)} returned {answer!r:.60}; it must be True or False")
        self.compared[node] = bool(answer)
        return Truth(bool(answer), 1.0)

    def every(self, nodes: Iterable[sympy.Basic], wanted: bool, *, guarded: bool) -> Truth:
        """Whether each condition is `wanted`. One that is not settles it, whatever is unknown.

        If `guarded`, the order is Python's: an undefined operand ends the evaluation.
        """
        room, obstacle = 1.0, None
        for node in nodes:
            try:
                truth = self.truth(node)
            except (Undefined, Undecided) as error:
                if guarded and isinstance(error, Undefined):
                    raise
                obstacle = error
                continue
            if truth.holds != wanted:
                return Truth(False, truth.room)
            room = min(room, truth.room)
        if obstacle:
            raise obstacle
        return Truth(True, room)

    def _relation(self, node: Relational) -> Truth:
        left, right = self.value(node.lhs), self.value(node.rhs)
        orders = extended.possible_orders(left, right)
        answers = {sign in _SATISFIED_BY[node.rel_op] for sign in orders}
        if len(answers) > 1:
            raise TooClose(f"the sides of {text(node)} are within rounding, or a bracket, of a tie")
        self.compared[node] = answers.pop()
        room = 0.0 if 0 in orders else extended.relative_gap(left, right)
        return Truth(self.compared[node], room)

    def _call(self, node: Any) -> Any:
        definition = node.definition
        arguments = [self.value(argument) for argument in node.args]
        if any(isinstance(argument, Bracket) for argument in arguments):
            raise Undecided(f"an argument of {definition.name} is only known to within a bracket")
        try:
            return definition.call(*(self._values[n] for n in definition.inputs), *arguments)
        except ZeroDivisionError:
            raise Undefined("division by zero") from None
        except LimitExceeded as error:
            raise Undecided(str(error)) from None

    def _compute(self, node: Any) -> Value:
        if isinstance(node, Quantity | QuantityCall):
            returned, definition = self._call(node), node.definition
            rounded = definition.in_floats and not definition.tests_floats
            read = extended.within_rounding if rounded else extended.as_value
            return read(returned, definition.name)
        if node.is_Symbol:
            value = self._values[node.name]
            rounded = isinstance(value, FromFloat)
            return extended.within_rounding(value, node.name) if rounded else Fraction(value)
        if node is sympy.zoo or node is sympy.nan:
            raise Undefined("division by zero")
        if node.is_Atom:
            return extended.as_value(node, "a constant")
        arguments = [self.value(argument) for argument in node.args]
        match node:
            case sympy.Add():
                return extended.total(arguments)
            case sympy.Mul():
                return extended.product(arguments)
            case sympy.Pow():
                return extended.power(*arguments)
            case sympy.Abs():
                return extended.absolute(*arguments)
            case sympy.Min():
                return extended.monotone(lambda *xs: min(xs, key=BY_SIZE), *arguments)
            case sympy.Max():
                return extended.monotone(lambda *xs: max(xs, key=BY_SIZE), *arguments)
            case sympy.ceiling():
                return extended.monotone(partial(extended.rounded, math.ceil), *arguments)
            case sympy.floor():
                return extended.monotone(partial(extended.rounded, math.floor), *arguments)
        raise InvalidInput(f"{type(node).__name__} cannot be used in a formula; define a quantity")


def decide(claim: Claim, case: Case) -> Outcome:
    evaluation = Evaluation({**case, **claim.constants})
    try:
        if not evaluation.every(claim.given, True, guarded=False).holds:
            return Outcome(Status.PREMISE_UNMET)
        holds, room = evaluation.truth(claim.then)
    except Undefined as error:
        return Outcome(Status.UNDEFINED, reason=str(error))
    except Undecided as error:
        status = Status.TOO_CLOSE if isinstance(error, TooClose) else Status.UNDECIDED
        return Outcome(status, reason=str(error))
    return Outcome(Status.HOLDS, room) if holds else Outcome(Status.FAILS, -room or 0.0)


def witness(claim: Claim, case: Case) -> Witness:
    """A decided case, with both sides of each relation that the conclusion looked at."""
    evaluation = Evaluation({**case, **claim.constants})
    holds, room = evaluation.truth(claim.then)

    def side(node: sympy.Basic) -> Side:
        value = extended.describe(
            evaluation.value(node), in_floats=claim.evidence is Evidence.FLOAT
        )
        return Side(text(node, claim.constants), value)

    comparisons = tuple(
        Comparison(text(node, claim.constants), answer, tuple(map(side, node.args)))
        for node, answer in evaluation.compared.items()
    )
    return Witness(as_json(case), room if holds else -room or 0.0, comparisons)
