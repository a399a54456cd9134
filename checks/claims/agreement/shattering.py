"""The symbolic, numeric and convex implementations of shattering, against each other."""

import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import sympy
from hypothesis import strategies as st
from sympy import And, Eq, Equivalent, Expr, Implies, sqrt

from margincheck.checks import strategies
from margincheck.checks.claims.comparing import (
    FEW_ROUNDINGS,
    closed_form,
    computed,
    cross_check,
    under_test,
    within,
)
from margincheck.checks.formula.tree import Comparison
from margincheck.checks.kinds import Array, Integer, PointSet, Real
from margincheck.checks.language.statements import read_statement
from margincheck.checks.language.toml_files import tables
from margincheck.checks.model.domain import Domain
from margincheck.checks.python.conversion import to_sympy
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import points
from margincheck.checks.quantities.points import (
    gamma,
    k,
    lambda_max,
    lambda_min,
    m,
    margin,
    margin_by_definition,
    radius2,
    shattered,
    tail_radius2,
    trace,
    trace_inverse,
)
from margincheck.checks.strategies.numbers import positive_rationals
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.algebraic import Exact
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.dimension import numeric as float_dimension
from margincheck.theory.dimension import symbolic as exact_dimension
from margincheck.theory.errors import SolverFailed
from margincheck.theory.shattering import bounds, closed_forms, convex, numeric, offsets, symbolic
from margincheck.theory.shattering.certificates import OffsetSeparators

_error = 2 * computed("rounding_error", numeric.rounding_error, "the numeric route's error bound")
_float_margin = computed("float_margin", numeric.margin)

margin_agrees = cross_check(
    "margin-agrees",
    says="The float margin is within its error bound of the exact one, and the bound is small.",
    over=points.domain.drawn_from(strategies.point_cases(max_size=9)),
    then=And(within(_float_margin, margin, _error), _error <= 10 * FEW_ROUNDINGS * sqrt(trace)),
)

gram_spectrum_agrees = cross_check(
    "gram-spectrum-agrees",
    says="So are the extreme eigenvalues of G, the trace of its inverse, and the radii.",
    over=points.domain,
    then=And(
        within(sqrt(computed("float_lambda_min", numeric.lambda_min)), sqrt(lambda_min), _error),
        within(sqrt(computed("float_lambda_max", numeric.lambda_max)), sqrt(lambda_max), _error),
        within(
            1 / sqrt(computed("float_trace_inverse", numeric.trace_inverse)),
            1 / sqrt(trace_inverse),
            _error,
        ),
        within(
            computed("float_tail_radius2", lambda points, k: numeric.tail_radii2(points)[k]),
            tail_radius2(k),
            FEW_ROUNDINGS * tail_radius2(k),
        ),
    ),
)

lemma_applies = quantity(
    "lemma_applies",
    meaning="G − mγ²I is positive semidefinite",
    exact=lambda points, gamma: symbolic.eigenvalue_lemma_applies(points, gamma**2),
)
eigenvalue_lemma_agrees = cross_check(
    "eigenvalue-lemma-agrees",
    says="The lemma's exact and float tests match its premise, and cvxpy confirms its promise.",
    over=points.domain.drawn_from(strategies.point_cases(thresholds=["lemma"], max_size=4)),
    then=And(
        Equivalent(lemma_applies, lambda_min >= m * gamma**2),
        Implies(lemma_applies, shattered),
        within(
            computed("float_lemma_margin", numeric.eigenvalue_lemma_margin),
            sqrt(lambda_min / m),
            _error,
        ),
    ),
)


def solver_reaches_each_optimum(points: Matrix) -> bool:
    """The exact step that follows would make up for a wrong program."""
    floats = np.array(points, dtype=float)
    program = convex.LabellingProgram(*floats.shape)
    for labelling in symbolic.labellings(len(points)):
        if not program.active_points(floats * np.array(labelling)[:, None]):
            raise SolverFailed
        if abs(program.problem.value - math.sqrt(convex.reach(points, labelling)[0])) > 1e-5:
            return False
    return True


small_points_agree = cross_check(
    "small-points-agree",
    says="On small whole numbers, the cone program's own optimum is each labelling's exact reach.",
    over=Domain(
        "small points",
        st.fixed_dictionaries(
            {
                "points": st.lists(
                    st.tuples(*[st.integers(-2, 2).map(Fraction)] * 3), min_size=3, max_size=5
                ).map(tuple)
            }
        ),
        points=PointSet(),
    ),
    then=solver_reaches_each_optimum,
)


def _joint_program_margin(points: Matrix) -> Fraction:
    """The margin that the joint program's own separators reach, measured in floats."""
    for found in offsets.solver_candidates(points):
        if isinstance(found, OffsetSeparators):
            separators = np.array(list(found.by_labelling.values()), dtype=float)
            labellings = np.array(list(found.by_labelling), dtype=float)
            shifts = np.array(found.offsets, dtype=float)
            gap = numeric.achieved_margin(np.array(points, float), labellings, separators, shifts)
            return Fraction(gap / np.linalg.norm(separators, axis=1).max())
    raise SolverFailed


offsets_agree = cross_check(
    "offsets-agree",
    says="On well-conditioned points the joint program alone finds the margin.",
    over=points.domain.drawn_from(
        strategies.point_cases(kinds=["random", "orthogonal"], max_size=4)
    ),
    given=[margin**2 > radius2 / 10**6],
    then=within(under_test("joint_margin", _joint_program_margin), margin, margin / 10**4),
)

_radius2, _size = sympy.symbols("radius2 d")
_fat_bounds = [
    (
        computed(
            "float_norm_bound", lambda radius2, gamma, d: bounds.norm_bound(radius2, gamma, d)
        ),
        closed_forms.fat_norm_bound(_radius2, gamma, _size),
    ),
    (
        computed("float_limited_bound", bounds.limited_bound),
        closed_forms.fat_limited_bound(_radius2, gamma, k),
    ),
    (
        computed("float_sharp_bound", bounds.sharp_bound),
        closed_forms.fat_sharp_bound(_radius2, gamma, k),
    ),
]


def _as_stated(id: str, **constants: str) -> Expr:
    """The bound of a claim in paper/fat_shattering.toml, with plain numbers for its quantities."""
    table = tables(Path(__file__).parents[1] / "paper" / "fat_shattering.toml")[id]
    let = ["m, d, k, gamma, radius2: positive", "tail_radius2(j) = radius2", "set_k = k"]
    let += [
        f"{name} = {value}" for name, value in (constants or table.get("constants", {})).items()
    ]
    _, (stated,) = read_statement(over=None, let=let, then=table["then"])
    assert isinstance(stated, Comparison)
    return to_sympy(stated.right)


_fat_forms = {
    "fat-norm-bound": closed_forms.fat_norm_bound(_radius2, gamma, _size),
    "fat-limited-bound": closed_forms.fat_limited_bound(_radius2, gamma, k),
    "fat-adapted-bound": closed_forms.fat_adapted_bound(k),
}
fat_bounds_agree = cross_check(
    "fat-bounds-agree",
    says="The fat-shattering bounds are the same as stated, in symbols and in floats, and follow"
    " each other.",
    over=Domain("bounds", radius2=Real(), gamma=Real(), d=Integer(1, 99), k=Integer(1, 99)),
    then=And(
        *(within(floats, exact, FEW_ROUNDINGS * exact) for floats, exact in _fat_bounds),
        *(Eq(form, _as_stated(id), evaluate=False) for id, form in _fat_forms.items()),
        # This checks the form with a factor other than 3/2. The symbol d stands for that factor.
        Eq(
            closed_forms.fat_limited_bound(_radius2, gamma, k, _size),
            _as_stated("fat-limited-bound", c="d"),
            evaluate=False,
        ),
        closed_forms.fat_adapted_bound(k) <= closed_forms.fat_limited_bound(gamma**2 * k, gamma, k),
        closed_forms.fat_limited_bound(gamma**2 * k, gamma, k)
        < closed_forms.fat_adapted_bound(k) + 1,
    ),
)


def _margin_with_offset(m: int, c: Fraction) -> Exact:
    return symbolic.margin(tuple((c, *row) for row in rational.diagonal([1] * m)))


def _two_point_form(first: Vector, second: Vector) -> Expr:
    products = [rational.dot(*pair) for pair in ((first, first), (second, second), (first, second))]
    return closed_form(closed_forms.two_point_margin, *products)


def are_nonzero(first: Vector, second: Vector) -> bool:
    return all(first) and any(second)


margin_forms_agree = cross_check(
    "margin-forms-agree",
    says="The closed forms for two points, orthogonal points and points (c, eᵢ) give the margin.",
    over=Domain(
        "closed forms",
        first=Array(("d",), low=1, high=9),
        second=Array(("d",)),
        m=Integer(1, 9),
        c=Real(),
    ),
    given=[are_nonzero],
    then=And(
        Eq(
            quantity("two_point_form", exact=_two_point_form),
            quantity("two_points", exact=lambda first, second: symbolic.margin((first, second))),
        ),
        Eq(
            quantity(
                "orthogonal_form",
                exact=lambda first: closed_form(
                    closed_forms.orthogonal_margin, *(x**2 for x in first)
                ),
            ),
            quantity("orthogonal", exact=lambda first: symbolic.margin(rational.diagonal(first))),
        ),
        Eq(
            quantity(
                "offset_form",
                exact=lambda m, c: closed_form(closed_forms.common_offset_margin, m, c**2),
            ),
            quantity("with_offset", exact=_margin_with_offset),
        ),
    ),
)


@st.composite
def _sampled_cases(draw: st.DrawFn) -> dict[str, object]:
    """Hypothesis chooses the distribution and a seed; NumPy draws the sample from it."""
    support, weights = draw(strategies.finite_distributions(min_size=3, max_size=8))
    generator = np.random.default_rng(draw(st.integers(0, 99)))
    size = draw(st.sampled_from([2, 3, 3, 3, 4]))
    drawn = generator.choice(len(support), size, p=np.array(weights, dtype=float))
    sample = tuple(support[i] for i in drawn)
    fallback = exact_dimension.matrix_tail(exact_dimension.second_moment(sample), 1)
    threshold2 = symbolic.margin_squared(sample) or fallback or draw(positive_rationals())
    return {"points": sample, "gamma": draw(strategies.margins(threshold2))}


def _float_sample_k(points: Floats, gamma: float, end: int) -> int:
    return float_dimension.factor_tails(points / np.sqrt(len(points)), 2.0**-50).bracket(gamma**2)[
        end
    ]


_sample_k = quantity(
    "sample_k",
    meaning="the exact kγ of the sample",
    exact=lambda points, gamma: exact_dimension.matrix_k_gamma(
        exact_dimension.second_moment(points), gamma**2
    ),
)
whole_chain = cross_check(
    "whole-chain",
    says="On a sample drawn from a generated distribution, SymPy, NumPy and cvxpy all agree.",
    rests_on=["gram-criterion", "margin-agrees", "row-tails-agree"],
    over=Domain("drawn samples", _sampled_cases(), points=PointSet(), gamma=Real()),
    then=And(
        Equivalent(
            shattered,
            quantity(
                "gram_test", exact=lambda points, gamma: symbolic.is_shattered(points, gamma**2)
            ),
        ),
        Eq(margin_by_definition, margin),
        within(_float_margin, margin, _error),
        computed("k_lower", lambda points, gamma: _float_sample_k(points, gamma, 0)) <= _sample_k,
        _sample_k <= computed("k_upper", lambda points, gamma: _float_sample_k(points, gamma, 1)),
    ),
)
