"""What a claim comes to on one case, and the values that show it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction
from itertools import starmap

import numpy as np

from margincheck.checks.extrema.expressions import Unshown
from margincheck.checks.formula import tree
from margincheck.checks.formula.evaluation import Evaluation, Explained, Truth
from margincheck.checks.formula.printing import text
from margincheck.checks.formula.tree import Chance, has
from margincheck.checks.language.ties import fails_if_tied
from margincheck.checks.model import wording
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.result import Comparison, Evidence, Side, Witness
from margincheck.checks.operations import exact_numbers
from margincheck.checks.operations.exact_numbers import Undefined, Value
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.data.inputs import nearest_float
from margincheck.theory.errors import TooClose, Undecided

# As few as five digits of a side are printed, so a gap under this share of it may not show.
_VISIBLE_GAP = 1e-4
_GAP_DIGITS = 6
_MANY_PARTS = 5000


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
    # It is undecided, and yet may well be a counterexample. No pass may overlook it.
    is_suspect: bool = False
    is_zero_tie: bool = False  # it holds as 0 <= 0 does, which shows nothing of how tight it is
    parts: int = field(default=0, compare=False)  # the values that were computed, as its work
    shown: Witness | None = field(default=None, compare=False)  # if it would be slow to repeat


def decide(claim: Claim, case: Case, estimates: Mapping[Chance, Value] | None = None) -> Outcome:
    evaluation = Evaluation({**case, **claim.constants}, estimates)
    outcome = replace(_outcome(claim, evaluation), parts=evaluation.parts)
    if (
        outcome.status in (Status.HOLDS, Status.FAILS)
        and outcome.parts > _MANY_PARTS
        and not estimates
    ):
        return replace(outcome, shown=witness(claim, case, known=evaluation.known))
    return outcome


def _outcome(claim: Claim, evaluation: Evaluation) -> Outcome:
    try:
        premises = _premises(claim, evaluation)
        if not premises.holds:
            return Outcome(Status.PREMISE_UNMET, -premises.room)
        holds, room = evaluation.truth(claim.conclusion)
    except Undefined as error:
        return Outcome(Status.UNDEFINED, reason=str(error))
    except TooClose as error:
        if evaluation.has_lost_digits:
            return Outcome(
                Status.UNDECIDED, reason="the terms of a recurrence lost all their digits"
            )
        is_suspect = fails_if_tied(claim, evaluation)
        return Outcome(Status.TOO_CLOSE, reason=str(error), is_suspect=is_suspect)
    except Undecided as error:
        return Outcome(Status.UNDECIDED, reason=str(error))
    if not holds:
        return Outcome(Status.FAILS, -room or 0.0)
    return Outcome(Status.HOLDS, room, is_zero_tie=not room and _has_zero_sides(evaluation))


def _premises(claim: Claim, evaluation: Evaluation) -> Truth:
    """A premise that cannot be shown does not matter where the conclusion holds.

    Such a case is no evidence either, and so is taken as one that misses the premises.
    """
    try:
        return evaluation.every([*claim.size_premises, *claim.premises])
    except Unshown:
        if evaluation.decides([claim.conclusion]):
            return Truth(False, 0.0)
        raise


def _has_zero_sides(evaluation: Evaluation) -> bool:
    def is_zero(side: tree.Node) -> bool:
        return all(isinstance(x, Fraction) and not x for x in np.ravel(evaluation.value(side)))

    comparisons = (x for x in evaluation.compared if isinstance(x, tree.Comparison))
    return any(all(map(is_zero, each.sides)) for each in comparisons if not each.unbound)


def witness(
    claim: Claim,
    case: Case,
    estimates: Mapping[Chance, Value] | None = None,
    evaluator: type[Evaluation] = Evaluation,
    known: Mapping[object, object] | None = None,
) -> Witness:
    """A decided case, with both sides of each relation that the conclusion looked at.

    `known` has the values from an earlier evaluation of the same case.
    """
    evaluation = evaluator({**case, **claim.constants}, estimates)
    evaluation.known |= known or {}
    holds, room = evaluation.truth(claim.conclusion)

    def side(node: tree.Node | str, value: Value) -> Side:
        formula = node if isinstance(node, str) else text(node, claim.constants)
        if isinstance(value, str):
            return Side(formula, value)
        if (
            estimates
            and not isinstance(node, str)
            and isinstance(value, Bracket)
            and has(node, Chance)
        ):
            ends = dict.fromkeys(f"{nearest_float(x):.5g}" for x in (value.lower, value.upper))
            return Side(formula, f"{' to '.join(ends)}, by sampling")
        return Side(
            formula, exact_numbers.describe(value, in_floats=claim.evidence is Evidence.FLOAT)
        )

    def shown(node: tree.Node, explained: Explained) -> Comparison:
        sides = tuple(starmap(side, explained.sides))
        if not holds and isinstance(node, tree.Comparison) and not node.of_arrays:
            is_rounded = any(map(wording.is_rounded, sides))
            left, right = (value for _, value in explained.sides)
            if gap := _small_gap(left, right, is_rounded=is_rounded):
                sides = *sides, Side(wording.GAP, gap)
        return Comparison(text(node, claim.constants), explained.holds, sides)

    comparisons = tuple(starmap(shown, evaluation.compared.items()))
    return Witness(claim.over.as_json(case), room if holds else -room or 0.0, comparisons)


def _small_gap(left: Value, right: Value, *, is_rounded: bool) -> str:
    """left − right, if the sides are so near that their printed digits may not show it.

    It is empty otherwise. Equal sides need it only if what is printed of one `is_rounded`.
    """
    a, b = Bracket.of(left), Bracket.of(right)
    if any(isinstance(end, float) for end in (a.lower, a.upper, b.lower, b.upper)):
        return ""
    try:
        orders = exact_numbers.possible_orders(left, right)
    except Undecided:
        return ""
    if 0 in orders:
        return "0" if is_rounded and len(orders) == 1 else ""
    near, other = (a.lower, b.upper) if orders[0] > 0 else (a.upper, b.lower)
    if exact_numbers.relative_gap(near, other) > _VISIBLE_GAP:
        return ""
    digits = algebraic.leading_digits(near - other, _GAP_DIGITS)
    if not (isinstance(left, Bracket) or isinstance(right, Bracket)):
        return f"{digits}..."
    return f"{digits}... or {'more' if orders[0] > 0 else 'less'}"
