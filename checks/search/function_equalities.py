"""Meets premises such as f(0) == 0 and f(1) == 1 together, by moving the function.

A function's values and slopes are linear in the moves. So the amounts solve a linear system.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeGuard

from margincheck.checks.formula.binding import bound_to, substituted
from margincheck.checks.formula.building import applied, chained
from margincheck.checks.formula.evaluation import constant
from margincheck.checks.formula.layouts import literal, of_value
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import (
    Comparison,
    Named,
    Node,
    Range,
    Variable,
    number,
    shape_of,
    unnamed,
    variables_in,
)
from margincheck.checks.operations.fitted_functions import MOVES

_MOST_EQUALITIES = 4
_KEPT_BY_A_TILT = {"convex", "concave", "strongly_convex", "smooth"}


class Correction(NamedTuple):
    """`table` meets the equalities `met`. It may have left the classes that `at_risk` names."""

    table: Node
    met: list[Comparison]
    at_risk: list[Node]


def corrections(
    table: Variable, premises: Sequence[Node], class_premises: Sequence[Node]
) -> Iterator[Correction]:
    """Guesses, with those first that meet the most equalities by the gentlest moves."""
    equalities = _equalities_on(table, premises)
    on_slopes = [
        x for x in class_premises if not (isinstance(x, Named) and x.name in _KEPT_BY_A_TILT)
    ]
    lift, tilt, stretch, *bends = MOVES
    second, third = (stretch, tilt) if on_slopes else (tilt, stretch)
    for count in range(len(equalities), 0, -1):
        met = equalities[:count]
        if count == 1:
            options = [[lift], [second]]
        elif count == 2:
            options = [[lift, second], [second, third], [lift, second, third]]
        else:
            options = [[lift, second, third, *bends[: count - 2]]]
        for moves in options:
            at_risk = [] if moves == [lift] else class_premises
            if moves in ([tilt], [lift, tilt]):
                at_risk = on_slopes
            yield Correction(_corrected(table, met, moves), met, list(at_risk))


def one_by_one(table: Variable, premise: Node) -> list[Node]:
    """The premise, or each of its equalities if it is a short range or vector on the table."""
    own = _written_out(premise) if table.name in variables_in(premise) else []
    return own or [premise]


def _written_out(premise: Node) -> list[Node]:
    if isinstance(premise, Range) and premise.word == "all" and not premise.filters:
        places = _places(premise.first, premise.last) if _is_an_equality(premise.body) else []
        return [bound_to(premise.body, {premise.index: each}) for each in places]
    if _is_an_equality(premise) and len(shape := shape_of(premise.left)) == 1:
        sides = dict(zip("ab", premise.sides, strict=True))
        form = "a[i] == b[i]" if shape_of(premise.right) else "a[i] == b"
        return [written(form, i=each, **sides) for each in _places(number(1), shape[0])]
    return []


def _is_an_equality(premise: Node) -> TypeGuard[Comparison]:
    return isinstance(premise, Comparison) and premise.sign == "=="


def _places(first: Node, last: Node) -> list[Node]:
    """The whole numbers between two constant ends, if they are few enough to be met."""
    low, high = constant(first), constant(last)
    if low is None or high is None or high - low >= _MOST_EQUALITIES:
        return []
    return [number(each) for each in range(math.ceil(low), math.floor(high) + 1)]


def _equalities_on(table: Variable, premises: Sequence[Node]) -> list[Comparison]:
    found = [
        each
        for each in premises
        if _is_an_equality(each) and not each.of_arrays and table.name in variables_in(each)
    ]
    # One such as y == f(x) is better met by the choice of y, which keeps the function's class.
    needed = [x for x in found if not any(isinstance(unnamed(y), Variable) for y in x.sides)]
    return (needed or found[:1])[:_MOST_EQUALITIES]


def _corrected(table: Variable, equalities: Sequence[Comparison], moves: Sequence[str]) -> Node:
    """The table after the least amounts of these moves that close every gap."""
    gaps = literal([chained(each.left, "-", each.right) for each in equalities])
    units = [[int(each == move) for each in MOVES] for move in moves]
    after = (
        substituted(gaps, {table.name: applied("moved by", table, of_value(x))}) for x in units
    )
    effects = literal([chained(each, "-", gaps) for each in after])  # a row for each move
    amounts = "g @ inv(M)" if len(moves) == len(equalities) else "M @ (inv(M.T @ M) @ g)"
    return applied(
        "moved by", table, written(f"-({amounts}) @ U", M=effects, g=gaps, U=of_value(units))
    )
