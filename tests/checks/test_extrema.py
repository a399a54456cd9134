"""Each bound on a sup, and each answer to "for all", against brute force on a grid of values.

The grid's values are worked out by the plain evaluator, which knows nothing of the methods.
"""

import math
import os
import random
from contextlib import suppress
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from margincheck.checks import Undefined, conjecture
from margincheck.checks.formula.evaluation import Evaluation
from margincheck.checks.formula.tree import OverKind, parts_of_type
from margincheck.theory.arithmetic.bracket import Bracket
from margincheck.theory.errors import Undecided

COUNT = int(os.environ.get("STATEMENTS", "120"))
LINE = [Fraction(k, 12) for k in range(-48, 49)]
LINE += [Fraction(sign * 5) ** k for k in (-9, -5, -3, 1, 3) for sign in (1, -1)]
AXIS = [Fraction(k, 4) for k in range(-8, 9)]
GRIDS = {
    "real": LINE,
    "positive": [x for x in LINE if x > 0],
    "integer": list(map(Fraction, range(-30, 31))),
    "natural": list(map(Fraction, range(1, 41))),
    "vector(2)": [
        *product(AXIS, AXIS),
        (Fraction(3, 5), Fraction(4, 5)),
        (Fraction(40), Fraction(0)),
    ],
    "nonnegative(2)": list(product(AXIS[8:], AXIS[8:])),
    "weights(3)": [
        (Fraction(a, 12), Fraction(b, 12), Fraction(12 - a - b, 12))
        for a in range(13)
        for b in range(13 - a)
    ],
}
# Each # is a small number. U and V are vectors, and M is a matrix.
OF_A_NUMBER = [
    "#*w",
    "#*w^2",
    "#*w^3",
    "#*abs(w - #)",
    "#/(w - #)",
    "#*max(w, #*w + #)",
    "#*exp(#*w)",
]
OF_A_NUMBER += ["#*log(w + #)", "#*sqrt(w + #)", "#*(w if w < # else #)", "#*sin(w)", "#*tanh(w)"]
OF_A_NUMBER += ["#*exp(-w^2)", "#*xlogy(w, w)", "#*w^(3/2)", "#*floor(w)", "#*log(1 + exp(w))"]
ON_A_NUMBER = ["w <= #", "w > #", "abs(w) < 2", "abs(w - #) <= 1", "w^2 <= 2", "w != #"]
ON_A_NUMBER += ["w < # or w > 1", "exp(w) <= 3"]
OF_A_VECTOR = ["U @ w", "U @ w", "#*(w @ w)", "w @ M @ w", "#*norm(w - U)", "#*norm(w, 1)"]
OF_A_VECTOR += ["#*abs(U @ w)", "#*max(w*U)", "-sum(exp(w))", "#*norm(M @ w)", "-sum(xlogy(w, w))"]
OF_A_VECTOR += ["log(1 + w[1])", "U @ w/norm(w)", "(w[1] if w[2] > # else #)", "-norm(w, 3)"]
ON_A_VECTOR = ["norm(w) <= 1", "norm(w - U) <= 2", "norm(w) == 1", "norm(w, 1) <= 1", "U @ w == #"]
ON_A_VECTOR += ["norm(w, oo) < 1", "U @ w >= #", "U @ w < #", "w != 0", "max(w[1], 0) != 0"]
ON_A_VECTOR += ["norm(w, 3) <= 1", "w[1] <= 0 or w[2] >= 1"]


def problem(seed):
    """An objective, and a range over a kind with its filters."""
    chance = random.Random(seed)
    kind = chance.choice([*GRIDS, "real", "vector(2)", "vector(2)"])
    terms, filters = (OF_A_VECTOR, ON_A_VECTOR) if "(" in kind else (OF_A_NUMBER, ON_A_NUMBER)
    size = 3 if "3" in kind else 2

    def filled(text):
        row = f"[{', '.join('#' * size)}]"
        text = text.replace("M", f"[{', '.join('U' * size)}]").replace("U", row)
        numbers = ["1", "2", "(-1)", "(-2)", "(1/2)", "(-1/3)", "0"]
        return "".join(chance.choice(numbers) if c == "#" else c for c in text)

    objective = " + ".join(map(filled, chance.sample(terms, chance.choice([1, 1, 2, 3]))))
    tests = "".join(f" if {filled(x)}" for x in chance.sample(filters, chance.choice([0, 1, 1, 2])))
    return objective, f"for w in {kind}{tests}", GRIDS[kind]


def binder_in(text):
    return next(parts_of_type(OverKind, conjecture("c", then=text).conclusion))


def on_the_grid(binder, grid):
    evaluation = Evaluation({})
    evaluation.most_terms = math.inf
    for value in grid:
        with evaluation.binding({binder.index: value}), suppress(Undefined, Undecided):
            if evaluation.decides(binder.filters):
                yield float(evaluation.value(binder.body))


def test_no_value_lies_above_a_sups_upper_bound_and_some_come_near_its_lower_one():
    bounded = near = exact = 0
    for seed in range(COUNT):
        objective, clause, grid = problem(seed)
        binder = binder_in(f"sup({objective} {clause}) == 0")
        best = max(on_the_grid(binder, grid), default=None)
        try:
            found = Evaluation({}).value(binder)
        except Undefined:
            assert best is None, (objective, clause)
            continue
        except Undecided:
            continue
        lower, upper = (float(end) for end in vars(Bracket.of(found)).values())
        if best is None:
            continue
        assert best <= upper + 1e-12 * abs(upper), (objective, clause)
        bounded += upper < math.inf
        exact += not isinstance(found, Bracket)
        near += lower <= best + 0.3 + abs(best) / 5
        # A grid can miss a sup that lies far out or at a pole, but not one in a box.
        is_a_ball = "if norm(w, 1) <= 1" in clause and clause.count(" if ") == 1
        if "weights" in clause or (is_a_ball and "/norm(w)" not in objective):
            assert lower <= best + 1, (objective, clause)
    assert min(bounded, exact, near) > COUNT / 3


@pytest.mark.parametrize("seed", range(12))
def test_a_quadratic_on_a_disc_has_the_sup_of_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    square, line, centre = (rng.integers(-2, 3, shape) for shape in [(2, 2), 2, 2])
    objective = f"w @ {square.tolist()} @ w + {line.tolist()} @ w"
    disc = f"for w in vector(2) if norm(w - {centre.tolist()}) <= 2"
    binder = binder_in(f"sup({objective} {disc}) > 0")
    found = Bracket.of(Evaluation({}).value(binder))
    steps = np.outer(np.linspace(0, 2, 201), np.exp(2j * np.pi * np.arange(2000) / 2000)).ravel()
    points = centre + np.column_stack([steps.real, steps.imag])
    best = np.max(np.sum(points @ square * points, axis=1) + points @ line)
    assert best - 1e-9 <= float(found.upper) <= best + 1e-3
    assert float(found.lower) >= best - 1e-3


def test_a_lower_bound_is_a_value_that_some_point_reaches():
    """The witness of an `any` is checked by the plain evaluator."""
    reached = 0
    for seed in range(COUNT):
        objective, clause, _ = problem(seed)
        with suppress(Undefined, Undecided):
            lower = Bracket.of(
                Evaluation({}).value(binder_in(f"sup({objective} {clause}) == 0"))
            ).lower
            level = Fraction(min(float(lower), 1e3)).limit_denominator(100) - Fraction(1, 10)
            binder = binder_in(f"any({objective} > {level} {clause})")
            assert Evaluation({}).truth(binder).holds, (objective, clause)
            reached += 1
    assert reached > COUNT / 2


def test_a_bound_for_all_values_holds_on_the_grid():
    shown = 0
    for seed in range(COUNT):
        objective, clause, grid = problem(seed)
        values = list(on_the_grid(binder_in(f"sup({objective} {clause}) == 0"), grid))
        best = Fraction(min(max(values, default=0), 1e6)).limit_denominator(1000)
        for level in (best - Fraction(1, 100), best + Fraction(1, 2)):
            binder = binder_in(f"all({objective} <= {level} {clause}) iff 1 > 0")
            with suppress(Undefined, Undecided):
                if Evaluation({}).truth(binder).holds:
                    assert max(values, default=-math.inf) <= level, (objective, clause)
                    shown += 1
    assert shown > COUNT / 3


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sup(w @ [1, 2] for w in vector(2) if norm(w) <= 1)", "sqrt(5)"),
        ("sup(w @ [1, 2] for w in vector(2) if norm(w - [1, 0]) < sqrt(2))", "1 + sqrt(10)"),
        ("sup(w[1]^2 - w[2]^2 + w[2] for w in vector(2) if norm(w) <= 1)", "9/8"),
        ("sup(-w @ w + w[1] for w in vector(2) if norm(w) == 2)", "-2"),
        ("inf(w @ [[2, 1], [1, 2]] @ w/(w @ w) for w in vector(2))", "1"),
        ("inf(norm(w) for w in vector(2) if w[1] + w[2] > 1)", "sqrt(1/2)"),
        ("inf(norm(w, 1) for w in vector(3) if [[1, 2, 0], [0, 1, 1]] @ w == [2, 1])", "1"),
        ("sup(w[1] for w in vector(2) if w[2] <= 1)", "oo"),
        ("max(w @ [1, -2, 3] for w in signs(3))", "6"),
        ("inf(2/t + t for t in positive)", "2*sqrt(2)"),
        ("inf(2/t + t for t in natural)", "3"),
        ("sup(t/(1 + t) for t in positive)", "1"),
        ("sup(t for t in real if t^2 < 2)", "sqrt(2)"),
        ("sup(i^2 for i in 1..3)", "9"),
    ],
)
def test_these_are_exact(text, value):
    claim = conjecture("c", then=f"{text} == {value}")
    assert Evaluation({}).truth(claim.conclusion).holds


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sup(2*t - exp(t) for t in real)", 2 * math.log(2) - 2),
        ("sup(log(1 + t)/sqrt(t) for t in positive)", 0.8047423425),
        ("sup(w[1] - sum(xlogy(w, w)) for w in weights(3))", math.log(math.e + 2)),
        ("sup(sum(w) for w in vector(2) if norm(w, 3) <= 1)", 2 ** (2 / 3)),
        ("inf(log(sum(exp(w))) for w in vector(2) if w[1] + w[2] >= 0)", math.log(2)),
        ("inf(norm(w) + norm(w - [2, 0]) + w[2]^2 for w in vector(2))", 2),
        ("sup(X[1, 2] for X in psd(2) if trace(X) <= 1)", 1 / 2),
    ],
)
def test_these_lie_in_a_narrow_bracket(text, value):
    found = Bracket.of(Evaluation({}).value(binder_in(f"{text} == 0")))
    assert value - 1e-5 < float(found.lower) <= value + 1e-9
    assert value - 1e-9 <= float(found.upper) < value + 1e-5


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sup(2*t - exp(t) for t in real)", "2*log(2) - 2"),
        ("sup(sin(t) for t in real if abs(t) <= 3)", "1"),
        ("sup(2000*exp(-10^30*(t - 1/7)^2) + sin(t)^2 for t in real)", "2000"),
        ("sup(w[1] - sum(xlogy(w, w)) for w in weights(3))", "log(exp(1) + 2)"),
        ("sup(w[1] for w in vector(2) if norm(w, 1) <= 1 if sin(w[1] - 1)*w[2] != 0)", "1"),
        ("sup(w[1] for w in vector(2) if norm(w, 1) <= 1 if w[1] + w[2] != 1/2 - w[2]^2)", "1"),
        ("sup(w[1] for w in vector(2) if norm(w, 1) < 1 if w[1] != 0 if w[2] != 0)", "1"),
        ("sup((-xlogy(abs(sin(t)), abs(sin(t))) if t > 10^60 else 0) for t in real)", "exp(-1)"),
    ],
)
def test_an_upper_bound_covers_a_value_that_no_witness_reaches(text, value):
    """Floats cannot tell such a bound from the best witness's value, so this compares exactly."""
    upper = Bracket.of(Evaluation({}).value(binder_in(f"{text} == 0"))).upper
    assert upper >= Evaluation({}).value(conjecture("c", then=f"{value} > 0").conclusion.left)


SIGNS = "law([[1, 1], [1, -1], [-1, 1], [-1, -1]], [1/4, 1/4, 1/4, 1/4])"


@pytest.mark.parametrize(
    ("law", "holds", "fails"),
    [
        ("law([-1, 1], [1/2, 1/2])", "1", "1 - 1e-20"),
        ("law([-1, 0, 1], [1/6, 2/3, 1/6])", "sqrt(1/3)", "0.57735"),
        # Kearns and Saul give (1 - 2p)/(2·log((1 - p)/p)) for the square, which is 0.42667².
        ("law([-1/10, 9/10], [9/10, 1/10])", "0.4267", "0.4266"),
        (SIGNS, "I(2)", "[[1, 0.01], [0.01, 1]]"),
        ("law([[1, 0], [0, 1], [-1, -1]], [1/3, 1/3, 1/3])", "1.2", "0.99"),
    ],
)
def test_a_law_is_sub_gaussian_from_its_least_moment_on(law, holds, fails):
    then = f"subgaussian(x, {holds}) iff not subgaussian(x, {fails})"
    claim = conjecture("c", let=[f"D = {law}", "x ~ D"], then=then)
    truths = [Evaluation({}).truth(each).holds for each in claim.conclusion.operands]
    assert truths == [True, True]
