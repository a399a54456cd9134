"""What every exact verdict stands on: irrational arithmetic, and the checkers of certificates."""

import math
from fractions import Fraction
from itertools import product
from typing import Any

import pytest
import sympy
from hypothesis import strategies as st

from margincheck.checks import Claim, strategies
from margincheck.checks.claims.comparing import cross_check
from margincheck.checks.kinds import Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.quantities import points
from margincheck.checks.strategies.numbers import positive_rationals
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.algebraic import Algebraic, Exact
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.shattering import convex, offsets, symbolic
from margincheck.theory.shattering.certificates import (
    DiagonalBound,
    Obstruction,
    OffsetObstruction,
    OffsetSeparators,
    Separators,
)

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile

_HAIR = Fraction(1, 10**90)


def ties_are_told_from_near_ties(a: Fraction, b: Fraction) -> bool:
    x, y, cube = algebraic.sqrt(a), algebraic.sqrt(b), algebraic.root(a, 3)
    pairs: list[tuple[Exact, Exact]] = [
        ((x + y) * (x + y), a + b + 2 * algebraic.sqrt(a * b)),
        ((x + 1) * (x - 1), a - 1),
        (1 / (x + y), (x - y) / (a - b) if a != b else x / (2 * a)),
        (cube**3, a),
        ((1 + x) ** 2, 1 + a + 2 * x),
        (algebraic.sqrt(x * y), algebraic.root(a * b, 4)),
    ]
    product = (x + 1) * (x - 1)
    simplified = product.simplified() if isinstance(product, Algebraic) else product
    return (
        simplified == a - 1
        and type(simplified) is Fraction
        and all(
            [left == right, left <= right, left >= right, left < right, left > right]
            == [1, 1, 1, 0, 0]
            and right - _HAIR < left < right + _HAIR
            and left != right + _HAIR
            for left, right in pairs
        )
    )


exact_reals_agree = cross_check(
    "exact-reals-agree",
    says="Arithmetic on roots tells a tie from a difference of 10⁻⁹⁰.",
    over=Domain(
        "pairs",
        st.fixed_dictionaries({"a": positive_rationals(20), "b": positive_rationals(20)}),
        a=Real(),
        b=Real(),
    ),
    then=ties_are_told_from_near_ties,
)


def _shattered_forgeries(true: Separators, joint: OffsetSeparators) -> list[Any]:
    (first, u), *_ = true.by_labelling.items()
    shrunk = {y: rational.scaled((v,), Fraction(1, 2))[0] for y, v in joint.by_labelling.items()}
    return [
        true,
        joint,
        Separators({}),
        Separators({first: u}),
        Separators(dict.fromkeys(true.by_labelling, u)),
        Separators(
            {y: rational.scaled((v,), Fraction(1, 2))[0] for y, v in true.by_labelling.items()}
        ),
        OffsetSeparators(tuple(x / 2 for x in joint.offsets), shrunk),
        OffsetSeparators(tuple(x - 9 for x in joint.offsets), {first: shrunk[first]}),
    ]


def _unshattered_forgeries(true: Obstruction, joint: OffsetObstruction) -> list[Any]:
    signs, weights = true.labelling, true.weights
    stretched = [
        tuple(a + share * ((i == 0) - (i == 1)) for i, a in enumerate(weights))
        for share in (Fraction(1, 3), Fraction(-2))
    ]
    return [
        true,
        joint,
        Obstruction(signs, tuple(a / 2 for a in weights)),
        Obstruction((0,) * len(signs), weights),
        *(Obstruction(y, a) for y in product((1, -1), repeat=len(signs)) for a in stretched),
        OffsetObstruction({signs: tuple(0 * a for a in weights)}),
        *(
            OffsetObstruction({y: a})
            for y in symbolic.labellings(len(signs))
            for a in (weights, *stretched)
        ),
    ]


def no_forgery_passes(points: Matrix) -> bool:
    """Just past the margin nothing may show "shattered", and on it nothing "not shattered"."""
    on = symbolic.margin_squared(points)
    past, kernel = on * (1 + _HAIR), symbolic.gram(points)
    yes: Any = convex.decide(points, on), offsets.decide(points, on / 2)
    no: Any = convex.decide(points, past), offsets.decide(points, 2 * on)
    sizes = [[Fraction(1)] * len(points), [Fraction(-1), *[Fraction(2)] * (len(points) - 1)]]
    sizes.append([1 / row[i] for i, row in enumerate(kernel)])
    diagonals = [
        DiagonalBound(tuple(x * factor / sum(d) / past for x in d))
        for d in sizes
        for factor in (1, 10**9)
    ]
    obstructions = _unshattered_forgeries(*no)
    return not (
        any(forged.check(points, past) for forged in _shattered_forgeries(*yes))
        or any(forged.check_kernel(kernel, past) for forged in diagonals)
        or any(forged.check(points, on) for forged in obstructions)
        or any(f.check_kernel(kernel, on) for f in obstructions if isinstance(f, Obstruction))
    )


forgeries_fail = cross_check(
    "forgeries-fail",
    says="No certificate passes its check on the wrong side of the margin, however it is altered.",
    rests_on=["gram-criterion"],
    over=points.domain.drawn_from(
        strategies.point_cases(min_size=2, max_size=3, kinds=["random", "orthogonal"])
    ),
    given=[points.margin > 0, points.m >= 2],
    then=no_forgery_passes,
)


_FORMULAS = [
    lambda x, y: x + y,
    lambda x, y: 1 - x * y,
    lambda x, y: abs(x - 3 * y),
    lambda x, y: -x / y,
    lambda x, y: 2 / (x + 1) + y**3,
    lambda x, y: x**4 * y**-2,
]


def values_are_sympys(a: Fraction, b: Fraction) -> bool:
    for formula in _FORMULAS:
        ours = formula(algebraic.sqrt(a), algebraic.root(b, 3))
        theirs = formula(sympy.sqrt(sympy.Rational(a)), sympy.cbrt(sympy.Rational(b)))
        near = Fraction(str(theirs.evalf(60)))
        step = (1 + abs(near)) / 10**50
        if not near - step < ours < near + step or not math.isclose(
            float(ours), near, rel_tol=1e-15
        ):
            return False
        if (math.floor(ours), math.ceil(ours)) != (sympy.floor(theirs), sympy.ceiling(theirs)):
            return False
    return True


def simplest_has_least_denominator(a: Fraction, b: Fraction) -> bool:
    lower, upper = sorted([a - 1, b / 7 + a - 1])
    found = rational.simplest_between(lower, upper)
    least = next(q for q in range(1, 10**6) if math.ceil(lower * q) <= upper * q)
    close = abs(rational.simplest_near(a, 0.01) - a) <= a / 99
    nearest_zero = rational.simplest_between(-a - b - 2, -a) == -math.ceil(a)
    return lower <= found <= upper and found.denominator == least and close and nearest_zero


def brackets_are_the_ranges(a: Fraction, b: Fraction) -> bool:
    found = Bracket(a - 2, a) * Bracket(-1, b) + Bracket(-a, b)
    corners = [x * y + z for x in (a - 2, a) for y in (Fraction(-1), b) for z in (-a, b)]
    middle = math.isclose(float(Bracket(a, a + 2 * b)), a + b)
    return middle and (found.lower, found.upper) == (min(corners), max(corners))


ON_PAIRS = [
    Claim(each.__name__, over=exact_reals_agree.over, then=each)
    for each in (values_are_sympys, simplest_has_least_denominator, brackets_are_the_ranges)
]
