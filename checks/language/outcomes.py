"""What a claim comes to on one case, and the values that show it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import starmap
from typing import Any

from margincheck.checks.language import extended
from margincheck.checks.language.evaluation import Evaluation
from margincheck.checks.language.extended import Value
from margincheck.checks.language.nodes import (
    Chance,
)
from margincheck.checks.language.printing import text
from margincheck.checks.model.claim import Claim
from margincheck.checks.model.domain import Case
from margincheck.checks.model.quantity import Undefined
from margincheck.checks.model.result import Comparison, Evidence, Side, Witness
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import TooClose, Undecided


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


def decide(claim: Claim, case: Case, estimates: Mapping[Any, Value] | None = None) -> Outcome:
    evaluation = Evaluation({**case, **claim.constants}, estimates)
    try:
        premises = evaluation.every(claim.given, True, guarded=False)
        if not premises.holds:
            return Outcome(Status.PREMISE_UNMET, -premises.room)
        holds, room = evaluation.truth(claim.then)
    except Undefined as error:
        return Outcome(Status.UNDEFINED, reason=str(error))
    except Undecided as error:
        status = Status.TOO_CLOSE if isinstance(error, TooClose) else Status.UNDECIDED
        return Outcome(status, reason=str(error))
    return Outcome(Status.HOLDS, room) if holds else Outcome(Status.FAILS, -room or 0.0)


def witness(claim: Claim, case: Case, estimates: Mapping[Any, Value] | None = None) -> Witness:
    """A decided case, with both sides of each relation that the conclusion looked at."""
    evaluation = Evaluation({**case, **claim.constants}, estimates)
    holds, room = evaluation.truth(claim.then)

    def side(node: Any, value: Value) -> Side:
        formula = node if isinstance(node, str) else text(node, claim.constants)
        if isinstance(value, str):
            return Side(formula, value)
        if estimates and not isinstance(node, str) and node.has(Chance):
            ends = dict.fromkeys(f"{float(x):.5g}" for x in vars(Bracket.of(value)).values())
            return Side(formula, f"{' to '.join(ends)}, by sampling")
        return Side(formula, extended.describe(value, in_floats=claim.evidence is Evidence.FLOAT))

    comparisons = tuple(
        Comparison(text(node, claim.constants), answer, tuple(starmap(side, sides)))
        for node, (answer, sides) in evaluation.compared.items()
    )
    return Witness(claim.over.as_json(case), room if holds else -room or 0.0, comparisons)
