"""`all(E(exp(t*x)) <= exp(t^2*c) for t in real)`, which `subgaussian` stands for, on one case."""

from contextlib import closing
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from margincheck.checks.extrema import sub_gaussian
from margincheck.checks.extrema.expressions import Unshown
from margincheck.checks.formula.tree import (
    Chance,
    Comparison,
    Node,
    OverKind,
    applies,
    number,
    shape_of,
    unnamed,
)
from margincheck.checks.operations import exact_numbers
from margincheck.theory.arithmetic import algebraic
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.errors import TooClose

if TYPE_CHECKING:
    from margincheck.checks.formula.evaluation import Evaluation

_BITS = 64  # of a rational that stands in for an irrational
_SMALLEST = 1e-300  # of those irrationals, so that the rational stays short


class MomentBound(NamedTuple):
    """The parts of such a formula. None of the factors reads t."""

    mean: Chance
    factors_of_x: tuple[Node, ...]
    factors_of_c: tuple[Node, ...]


@lru_cache(maxsize=256)
def moment_bound_in(node: OverKind) -> MomentBound | None:
    """Its parts, if the node has that form."""
    t, body = node.index, unnamed(node.body)
    if node.word != "all" or node.keyword != "real" or node.filters or node.members or t.shape:
        return None
    if not (isinstance(body, Comparison) and body.sign == "<="):
        return None
    mean, bound = map(unnamed, body.sides)
    if not (isinstance(mean, Chance) and mean.word == "E") or shape_of(mean) or shape_of(bound):
        return None
    left, right = _factors_of_exponent(mean.body), _factors_of_exponent(bound)
    of_x, of_c = ([x for x in own if t not in x.unbound] for own in (left, right))
    if len(left) != len(of_x) + 1 or len(right) != len(of_c) + 1 or t not in left:
        return None
    if not any(applies(x, "^") and x.operands == (t, number(2)) for x in right):
        return None
    return MomentBound(mean, tuple(of_x), tuple(of_c))


def _factors_of_exponent(node: Node) -> list[Node]:
    """It is empty unless the node is an exponential."""
    node = unnamed(node)
    return _factors(node.operands[0]) if applies(node, "exp") else []


def _factors(node: Node) -> list[Node]:
    if applies(node := unnamed(node), "*"):
        return [each for operand in node.operands for each in _factors(operand)]
    return [node]


def point_of_failure(evaluation: "Evaluation", bound: MomentBound) -> Fraction | None:
    """None if the bound holds for all t, and else a t for the evaluator to confirm.

    It raises Undecided or Undefined where the general methods must take over.
    """
    values, shares = [], []
    with closing(evaluation.outcomes(bound.mean)) as outcomes:
        for share in outcomes:
            values.append(_product(evaluation, bound.factors_of_x))
            shares.append(_rational(share))
    # Atoms such as ±√2 are rational multiples of one unit, and t is then measured in its inverse.
    unit = next((x for x in values if isinstance(x, Algebraic) and x != 0), Fraction(1))
    law: dict[Fraction, Fraction] = {}
    for value, share in zip(values, shares, strict=True):
        atom = Fraction(1) if value is unit else _rational(value / unit)
        law[atom] = law.get(atom, Fraction(0)) + share
    proxy = _rational_below(2 * _product(evaluation, bound.factors_of_c) / unit**2)
    if proxy < 0:
        raise Unshown("its bound falls")
    found = sub_gaussian.point_of_failure(law, proxy)
    return None if found is None else found / algebraic.approximation(unit, _BITS)


def _product(evaluation: "Evaluation", factors: tuple[Node, ...]) -> Exact:
    found = exact_numbers.product([Fraction(1), *map(evaluation.value, factors)])
    if not isinstance(found, Exact):
        raise Unshown("a factor is infinite, or only known within bounds")
    return found


def _rational(value: Exact) -> Fraction:
    found = value.simplified() if isinstance(value, Algebraic) else value
    if not isinstance(found, Fraction):
        raise Unshown("its law is not rational")
    return found


def _rational_below(value: Exact) -> Fraction:
    """The number itself if it is rational. A bound that holds with a lower proxy holds with it."""
    try:
        return _rational(value)
    except TooClose:
        enclosure = algebraic.accurate_ball(value, _BITS)
        if not _SMALLEST < enclosure < 1 / _SMALLEST:
            raise
        return algebraic.to_fraction(enclosure.lower().fmpq())
