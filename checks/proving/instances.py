"""The steps with which the search of each goal begins."""

from collections.abc import Iterator

from margincheck.checks.formula.tree import (
    Choice,
    Comparison,
    Logic,
    Range,
    Recurrence,
    applies,
    distinct_parts,
    variables_in,
)
from margincheck.checks.kernel.goal import Goal
from margincheck.checks.kernel.plain import Holds, plain
from margincheck.checks.kernel.rules.rules import instances
from margincheck.checks.proving.methods.method import Move, move
from margincheck.checks.proving.reading import asserted

_MOST_PLACES, _MOST_EXTREMES = 4, 3


def instance_steps(goal: Goal) -> Iterator[Move]:
    """Yields the steps that say what the goal's ranges mean at the places that it reads."""
    closed = [x for x in distinct_parts(goal.then, *goal.given) if not x.unbound]
    ranges = [
        each
        for each in closed
        if isinstance(each, Range) and each.word != "prod" and not isinstance(each.body, Holds)
    ]
    places = [x.at for x in closed if isinstance(x, Recurrence)]
    places += [each for x in closed if applies(x, "[]") for each in x.operands[1:]]
    wanted = list(distinct_parts(goal.then))
    places += [
        end for x in ranges if x.word != "sum" and not goal.introduced for end in (x.first, x.last)
    ]
    if ranges:
        for place in list(dict.fromkeys(places))[:_MOST_PLACES]:
            if not set(map(plain, instances(goal, place))) <= set(goal.given):
                yield move("instance", at=place)
    # An extreme that some step has already met at an index needs no second one.
    added = asserted(x for x in goal.given[goal.own_premises :] if isinstance(x, Logic))
    equations = [x for x in added if isinstance(x, Comparison) and x.sign == "=="]
    met = {
        x.left
        for x in equations
        if variables_in(x.right) & {*goal.introduced} - variables_in(x.left)
    }
    extremes = [x for x in ranges if x.word in ("min", "max") and x in wanted and x not in met]
    for each in extremes[:_MOST_EXTREMES]:
        yield move("attained", extreme=each)
    tested = [x.condition for x in wanted if isinstance(x, Choice) and x.condition in ranges]
    for each in [*tested, *(x for x in goal.given if isinstance(x, Range) and x.word == "any")]:
        yield move("attained", extreme=each)
