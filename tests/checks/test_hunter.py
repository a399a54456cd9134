"""One hunter for every kind of variable: its spaces, its constructions, and users' own domains."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from hypothesis import strategies as st

from margincheck.checks import Array, Claim, Covariance, Domain, Real, check, conjecture, quantity
from margincheck.checks.language.outcomes import Status
from margincheck.checks.search import rounding
from margincheck.checks.search.budget import Budget
from margincheck.checks.search.constructions import constructed
from margincheck.checks.search.hunter import Hunter
from margincheck.checks.search.joint_space import JointSpace
from margincheck.checks.search.tally import Tally

KINDS = ["vector(n)", "nonnegative(n)", "signs(n)", "weights(n)", "matrix(n, 2)", "symmetric(n)"]
KINDS += ["psd(n)", "pd(n)", "orthogonal(n)", "projection(n)"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_move_rounds_to_a_member_of_its_kind_nearby(kind):
    claim = conjecture("c", let=f"A, B: {kind}", then="norm(A) >= norm(B)")
    rng = np.random.default_rng(0)
    space = JointSpace(claim, claim.over.variables, rng)
    for size in (1, 2, 5):
        for sketch in space.survey(size, 8):
            dimension, batch = space.chart(sketch)
            start, moved = batch(np.outer([0, 0.3], rng.normal(size=dimension)))
            assert np.allclose(start.arrays["A"], sketch.arrays["A"], atol=1e-4 * _size(sketch))
            others = [*space.mutations(sketch, size, 1), *space.mutations(sketch, size + 1, 1)]
            for each in (sketch, moved, *others, space.direct_sum([sketch, moved])):
                coarse, fine = (rounding.decimal(space, each, count) for count in (1, 6))
                assert (claim.over.misfit(coarse), claim.over.misfit(fine)) == (None, None)
                gap = np.array(fine["A"], dtype=float) - each.arrays["A"]
                assert np.abs(gap).max() <= 1e-3 * _size(each)


def _size(sketch):
    return np.abs(sketch.arrays["A"]).max() + 1e-12


@pytest.mark.sweep(
    "a, b, c: positive-a*b*c == 1",
    "p, q: positive-1/p + 1/q == 1",
    "a, b, c: real-a^2 + b^2 + c^2 == 9",
)
@pytest.mark.parametrize(
    ("let", "given"),
    [
        ("A, B: pd(n)", "A << B"),
        ("A, B, C: symmetric(n)", "C >> B >> A"),
        ("A: psd(n)", "A << I(n)"),
        ("A: symmetric(n)", "I(n) << A << 3*I(n)"),
        ("A: psd(n)", "trace(A) == 1"),
        ("A: matrix(n, n)", "det(A) == 1"),
        ("A: matrix(n, n)", "A == A.T"),
        ("v: vector(n)", "norm(v) == 2"),
        ("v: vector(n)", "sum(v[i]^2 for i in 1..n) == 4"),
        ("u, v: vector(n)", "u @ v == 0"),
        ("Z: matrix(m, n)", "all(norm(Z[i]) == 1 for i in 1..m)"),
        (["A: matrix(m, n)", "x: vector(n)", "b: vector(m)"], "A @ x == b"),
        ("a, b, c: positive", "a*b*c == 1"),
        ("p, q: positive", "1/p + 1/q == 1"),
        ("a, b, c: real", "a^2 + b^2 + c^2 == 9"),
    ],
)
def test_a_premise_is_met_by_construction(let, given):
    tally = Tally(conjecture("c", let=let, given=given, then="1 < 2"))
    free = constructed(tally, np.random.default_rng(0))
    Hunter(free, Budget(cases=20, searched=100, max_eigenvalues=4), 0).hunt(100)
    assert tally.cases >= 10
    assert tally.counts[Status.PREMISE_UNMET] <= tally.cases / 2


@pytest.mark.sweep(
    "n: natural-given2-sum(1/i for i in 1..n) <= 6-227",
    "U: orthogonal(n)-given3-det(U) > 0 or n < 3-3",
)
@pytest.mark.parametrize(
    ("let", "given", "then", "size"),
    [
        ("A: psd(n)", [], "rank(A) < 64", 64),
        ("v: vector(n)", ["norm(v) == 1"], "sum(abs(v)) <= 3", 10),
        ("n: natural", [], "sum(1/i for i in 1..n) <= 6", 227),
        ("U: orthogonal(n)", [], "det(U) > 0 or n < 3", 3),
        ("A: psd(n)", ["n >= 70"], "trace(A) < 1", 70),
    ],
)
def test_sizes_grow_as_far_as_a_counterexample_needs(let, given, then, size):
    found = check(conjecture("c", let=let, given=given, then=then))
    assert size <= int(found.counterexample["n"]) <= size + 1


@pytest.mark.parametrize("centre", ["0.000037", "3.7", "3700000", "-37"])
def test_numbers_are_searched_at_every_order_of_magnitude(centre):
    claim = conjecture("c", let="x: real", then=f"exp(((x - {centre})/{centre})^2) >= 1.0001")
    assert float(Fraction(check(claim).counterexample["x"])) == pytest.approx(float(centre), 0.011)


def test_logarithms_work_in_a_python_formula_on_a_domain_of_ones_own():
    a, m, c = sympy.symbols("a m c")
    claim = Claim(
        "c",
        over=Domain("numbers", a=Real(), m=Real()),
        constants={"c": 1.5},
        given=[m >= c * a * sympy.log(a)],
        then=sympy.exp(m / a) >= m,
    )
    found = {name: float(Fraction(x)) for name, x in check(claim).counterexample.items()}
    assert 1.5 * np.log(found["a"]) <= found["m"] / found["a"] < np.log(found["m"])
    assert check(replace(claim, constants={"c": Fraction(2)})).verdict == "held"


@pytest.mark.slow
def test_a_claim_without_a_numeric_form_is_searched_through_its_exact_one():
    trace = quantity("trace", exact=lambda A: sum(A[i][i] for i in range(len(A))))
    widest = quantity("widest", exact=lambda A: max(sum(map(abs, row)) for row in A))
    found = check(Claim("c", over=Domain("matrices", A=Covariance()), then=trace <= 8 * widest))
    assert len(found.counterexample["A"]) == 9


@pytest.mark.slow
def test_sizes_stop_growing_where_a_users_function_gets_slow():
    def enumerated(v):
        return all(
            np.dot(signs, v) <= sum(map(abs, v)) for signs in product((1, -1), repeat=len(v))
        )

    found = check(Claim("c", over=Domain("vectors", v=Array()), then=enumerated))
    assert (found.verdict, 6 < found.sizes["d"] < 20) == ("held", True)
    assert "no numeric form" in found.note


def test_a_domains_own_strategy_is_never_left_and_the_result_says_so():
    domain = Domain("small", st.fixed_dictionaries({"x": st.fractions(1, 2)}), x=Real())
    found = check(Claim("c", over=domain, then=sympy.Symbol("x") <= 2))
    assert (found.verdict, found.searched, "no optimiser ran" in found.note) == ("held", 0, True)


def test_a_claim_about_small_sizes_alone_can_hold():
    then = "trace(A @ B @ A @ B) <= trace(A^2 @ B^2)"
    assert check(conjecture("c", let="A, B: symmetric(n)", given="n == 2", then=then))
