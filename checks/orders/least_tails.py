"""Floors under the tails of known laws, so that a family can refute a bound that lies below one.

Near the mean: let Y have mean 0, variance 1 and E(Y⁴) ≤ 15. Hölder's inequality gives
E|Y| ≥ 15^(−1/2), and E(Y₊) is half of that. Cauchy's gives E(Y₊) ≤ 1/10 + √P(Y ≥ 1/10). So that
probability is above 1/1200. The fourth moment is 3 for a Gaussian, 3 + 12/k for k squared ones, and
at most 3 + 1/variance for a binomial.

Far out: from x ≥ 0 to x + 1 a Gaussian's density is at least exp(−x² − 1)/√(2π). So its tail is
above exp(−x²)/7, and that of a sum of squared ones is above exp(−x)/7.
"""

from collections.abc import Iterator
from typing import NamedTuple

from margincheck.checks.formula.binding import bound_to
from margincheck.checks.formula.building import applied
from margincheck.checks.formula.known_laws import BINOMIAL, CHI_SQUARED, NORMAL
from margincheck.checks.formula.tails import Q, Tail, tail_of
from margincheck.checks.formula.templates import written
from margincheck.checks.formula.tree import Chance, Comparison, Logic, Node, has, unnamed
from margincheck.checks.model.claim import Claim, variant

_NEAR = "a tail that begins within a tenth of a deviation of the mean is above 1/1200"
_FAR = "a Gaussian's tail past x is above exp(-x^2)/7"
# The mean and the variance, by the parameters.
_MOMENTS = {NORMAL: ("0", "1"), CHI_SQUARED: ("n", "2*n"), BINOMIAL: ("n*p", "n*p*(1 - p)")}
_FAR_FLOORS = {NORMAL: "exp(-x^2)/7", CHI_SQUARED: "exp(-x)/7"}


class _Floor(NamedTuple):
    """Under the conditions, the tail from `start` on, in this direction, is above the value."""

    start: Node
    direction: int
    value: Node
    conditions: list[Node]
    basis: str


def stand_ins(claim: Claim) -> Iterator[tuple[Claim, str]]:
    """Claims without a P, each of which fails only where this one does; and what that rests on."""
    said = unnamed(claim.conclusion)
    if not isinstance(said, Comparison) or said.sign not in ("<", "<=", ">", ">="):
        return
    for side, other, is_left in ((said.left, said.right, True), (said.right, said.left, False)):
        chance = unnamed(side)
        if not isinstance(chance, Chance) or any(has(x, Chance) for x in (other, *claim.premises)):
            continue
        if (tail := tail_of(chance)) is None or tail.law is None:
            continue
        is_small, sign = (said.sign[0] == "<") == is_left, "<" + said.sign[1:]
        event = tail.event if is_small else Logic("not", (tail.event,))
        bound = other if is_small else written("1 - x", x=other)
        for start, direction, value, conditions, basis in _floors(tail):
            # The event holds at the start, and never changes beyond it.
            before = (Comparison(x, "<" if direction > 0 else ">", start) for x in tail.turns)
            covers = [*claim.size_premises, *conditions, bound_to(event, {Q: start}), *before]
            conclusion = Comparison(value, sign, bound)
            yield variant(claim, premises=[*claim.premises, *covers], conclusion=conclusion), basis


def _floors(tail: Tail) -> Iterator[_Floor]:
    assert tail.law is not None
    parameters = dict(zip("np", tail.parameters, strict=False))
    mean, variance = (written(each, **parameters) for each in _MOMENTS[tail.law])
    for direction in (1, -1):
        start = written("m + s*sqrt(v)/10", m=mean, s=direction, v=variance)
        yield _Floor(start, direction, written("1/1200"), [written("v >= 1/12", v=variance)], _NEAR)
    if tail.law in _FAR_FLOORS:
        start = applied("+", 1, 0, *(applied("abs", each) for each in tail.turns))
        yield _Floor(start, 1, written(_FAR_FLOORS[tail.law], x=start), [], _FAR)
