"""The Max-Cut engine behind `margincheck shatter`, against brute force and against cvxpy."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
import pytest
from hypothesis import strategies as st
from sympy import And, Eq, Equivalent, Implies

from margincheck.checks import Claim, catalogue, strategies
from margincheck.checks.claims.comparing import closed_form, cross_check
from margincheck.checks.kinds import Integer, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.python.quantity import quantity
from margincheck.checks.quantities import points
from margincheck.checks.quantities.points import gamma, margin, radius2, shattered
from margincheck.checks.strategies.geometric import KINDS
from margincheck.theory.arithmetic import rational
from margincheck.theory.arithmetic.rational import Matrix
from margincheck.theory.shattering import batches, closed_forms, offsets, symbolic
from margincheck.theory.shattering.certificates import DiagonalBound, Obstruction
from margincheck.theory.shattering.engine.gram import Gram
from margincheck.theory.shattering.engine.inversion import near_dependence
from margincheck.theory.shattering.engine.search import Effort
from margincheck.theory.shattering.engine.solver import Solver
from margincheck.theory.shattering.fat import fat_shattering_dimension
from margincheck.theory.shattering.margin import ShatteringResult, result_of, shattering_margin

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile

# With no enumeration and no tabu search, a small set meets all that a large one does.
_SEARCHING = Effort(math.inf, 1, enumerated_up_to=2, swept_at_once_up_to=0, tabu_rounds=0)


@lru_cache(maxsize=4)
def _answers(points: Matrix, gamma: Fraction | None = None) -> list[ShatteringResult]:
    """Gives the answer that users get, and the one that the search gives without enumeration."""
    kernel = Gram.of(symbolic.gram(points), "kernel")
    solver = Solver(kernel, gamma and gamma**2, _SEARCHING)
    solver.solve()
    return [
        shattering_margin(points, gamma, threads=1, with_certificate=True),
        result_of(solver, gamma, with_certificate=True),
    ]


def finds_hardest_labelling(points: Matrix) -> bool:
    form = symbolic.inverse(symbolic.gram(points))
    return all(
        found.certified
        and found.hardest_labelling[0] == 1
        and found.margin_squared == symbolic.margin_squared(points)
        and (
            form is None
            or symbolic.quadratic_form(form, found.hardest_labelling) == 1 / found.margin_squared
        )
        for found in _answers(points)
    )


def _end(name: str, pick: Any) -> Any:
    return quantity(
        f"engine_{name}",
        meaning=f"the engine's {name}, at the margin γ",
        exact=lambda points, gamma: Fraction(
            pick(getattr(a, name) for a in _answers(points, gamma))
        ),
    )


engine_agrees_with_brute_force = cross_check(
    "engine-agrees-with-brute-force",
    says="The engine finds the margin and a hardest labelling, as trying every labelling does.",
    rests_on=["gram-criterion"],
    over=points.domain.drawn_from(
        strategies.point_cases(
            thresholds=["margin"], max_size=11, kinds=(*KINDS, "random", "random")
        )
    ),
    then=And(
        quantity("finds_hardest_labelling", exact=finds_hardest_labelling),
        _end("margin_lower", max) <= margin,
        margin <= _end("margin_upper", min),
        Equivalent(_end("shattered", min) > 0, _end("shattered", max) > 0, margin >= gamma),
    ),
)


def _all_give(kind: type) -> Any:
    def exact(points: Matrix, gamma: Fraction) -> bool:
        certificates = [found.certificate for found in _answers(points, gamma)]
        return all(isinstance(certificate, kind) for certificate in certificates)

    return quantity(f"gives_{kind.__name__}", meaning="it passed its exact check", exact=exact)


engine_agrees_with_cvxpy = cross_check(
    "engine-agrees-with-cvxpy",
    says="The engine decides as the definition does, and has a short certificate where one is due.",
    rests_on=["gram-criterion", "sdp-sandwich"],
    over=points.domain.drawn_from(
        strategies.point_cases(thresholds=["margin", "lemma"], max_size=5)
    ),
    then=And(
        Equivalent(_end("shattered", min) > 0, _end("shattered", max) > 0, shattered),
        Equivalent(_all_give(Obstruction), ~shattered),
        Implies(_all_give(DiagonalBound), shattered),
        Implies(
            And(margin**2 > 2 * gamma**2, margin**2 > radius2 / 10**6), _all_give(DiagonalBound)
        ),
    ),
)


def _engine_with_offset(m: int, c: Fraction) -> Fraction | None:
    rows = [(c, *row) for row in rational.diagonal([1] * m)]
    return shattering_margin(rows, threads=1).margin_squared


engine_settles_mass_ties = cross_check(
    "engine-settles-mass-ties",
    says="On the points (c, eᵢ), where every balanced labelling ties, it gives the closed form.",
    rests_on=["margin-forms-agree"],
    over=Domain(
        "common offsets",
        st.fixed_dictionaries(
            {"m": st.integers(3, 33), "c": st.fractions(1, 9, max_denominator=9)}
        ),
        m=Integer(1, 64),
        c=Real(),
    ),
    then=Eq(
        quantity("engine_margin_squared", exact=_engine_with_offset),
        quantity(
            "closed_form",
            exact=lambda m, c: closed_form(closed_forms.common_offset_margin, m, c**2) ** 2,
        ),
    ),
)


def _largest_shattered(points: Matrix, gamma: Fraction) -> int:
    subsets = (s for size in range(len(points), 0, -1) for s in combinations(points, size))
    return next((len(s) for s in subsets if symbolic.is_shattered(s, gamma**2)), 0)


def fat_dimension_is_right(points: Matrix, gamma: Fraction) -> bool:
    largest = _largest_shattered(points, gamma)
    for data, input in ((points, "rows"), (symbolic.gram(points), "kernel")):
        found = fat_shattering_dimension(data, gamma, input=input)
        subset = tuple(points[i] for i in found.subset)
        if not largest == found.dimension == len(subset):
            return False
        if subset and not symbolic.is_shattered(subset, gamma**2):
            return False
    return True


@st.composite
def _subset_cases(draw: st.DrawFn) -> dict[str, Any]:
    """A margin at which some subset is only just shattered, or only just not."""
    rows = draw(strategies.point_sets(min_size=2, max_size=6))
    subset = tuple(draw(st.permutations(rows))[: draw(st.integers(1, len(rows)))])
    return {"points": rows, "gamma": draw(strategies.margins(symbolic.margin_squared(subset)))}


fat_dimension_agrees = cross_check(
    "fat-dimension-agrees",
    says="The fat-shattering dimension is what trying every subset gives.",
    rests_on=["subsets-stay-shattered", "fat-limited-bound-sharp"],
    over=points.domain.drawn_from(_subset_cases()),
    then=fat_dimension_is_right,
)


def _batched(name: str, end: int) -> Any:
    def exact(points: Matrix, gamma: Fraction) -> bool:
        return bool(batches.shattered_bounds(np.array([points], float), float(gamma))[end][0])

    return quantity(name, meaning="by the batched path, in floats", exact=exact)


_surely, _possibly = _batched("surely_shattered", 0), _batched("possibly_shattered", 1)
batches_agree = cross_check(
    "batches-agree",
    says="The batched path is never wrong, and is in doubt only within rounding of a tie.",
    rests_on=["eigenvalue-lemma", "trace-condition"],
    over=points.domain.drawn_from(strategies.point_cases(max_size=8)),
    then=And(
        Implies(_surely, margin >= gamma),
        Implies(margin >= gamma, _possibly),
        Implies((margin - gamma) ** 2 > radius2 / 10**22, Equivalent(_surely, _possibly)),
    ),
)


def float_bounds_enclose(m: int, seed: int) -> bool:
    """Too many floats for the engine to go exact unasked, so its error bounds are on trial."""
    rng = np.random.default_rng(seed)
    floats = rng.integers(-999, 1000, (m, 26)) / 1024
    floats[1] = floats[0] + floats[1] * 2.0 ** -(seed % 4 * 8)
    exact = rational.from_flint(rational.from_floats(floats))
    truth = symbolic.margin_squared(exact)
    for share in (None, Fraction(9, 10), 1 - Fraction(1, 10**6), 1 + Fraction(1, 10**6)):
        solver = Solver(Gram.of(floats), share and share * truth, _SEARCHING)
        solver.solve()
        lower, own, upper = solver.bracket()
        narrow = share is not None or upper - lower <= truth / 10**8
        if not (solver.is_settled and lower <= truth <= upper and lower <= own <= upper and narrow):
            return False
        # Floats alone must do for well-conditioned points, and must not be trusted on the worst.
        if seed % 4 == 0 and (solver.precision or solver.exact_margin2 is not None):
            return False
        if solver.shattered != (share and share < 1) or (seed % 4 == 3 and not solver.precision):
            return False
    vector, norm2 = near_dependence(Gram.of(floats))
    combined = rational.multiply((tuple(map(Fraction, vector)),), exact)[0]
    return math.isclose(np.abs(vector).sum(), 1) and rational.dot(combined, combined) <= norm2


engine_bounds_hold = cross_check(
    "engine-bounds-hold",
    says="On floats, well or badly conditioned, the engine's bracket holds the exact margin.",
    rests_on=["gram-criterion"],
    over=Domain("random floats", m=Integer(4, 13), seed=Integer(0, 999)),
    then=float_bounds_enclose,
)


def near_ties_are_resolved(m: int, seed: int) -> bool:
    """Nearly orthogonal points, with couplings of one size or of vastly different ones."""
    rng = np.random.default_rng(seed)
    tilts = rng.integers(-9, 10, (m, m)) * (rng.random((m, m)) < 0.7)
    sizes = [Fraction(1, 10 ** (20 + 30 * (seed % 2) * (i < m // 2))) for i in range(m)]
    scaled = rational.multiply(rational.diagonal(sizes), tuple(map(tuple, tilts.tolist())))
    rows = rational.shifted(rational.multiply(scaled, rational.diagonal(sizes)), Fraction(1))
    return finds_hardest_labelling(rows)


engine_resolves_near_ties = cross_check(
    "engine-resolves-near-ties",
    says="Where floats see all labellings as tied, it finds the hardest.",
    rests_on=["gram-criterion"],
    over=Domain("nearly orthogonal points", m=Integer(8, 10), seed=Integer(0, 999)),
    then=near_ties_are_resolved,
)


def separator_reaches_margin(points: Matrix) -> bool:
    """Up to its rounding to floats, w has length 1 and gives Xw = margin·y."""
    found, of_kernel = _answers(points)
    if found.separator is None or of_kernel.separator is None:
        return found.margin == of_kernel.margin == 0
    floats, separator = np.array(points, dtype=float), np.array(found.separator)
    misses = floats @ separator - found.margin * np.array(found.hardest_labelling)
    kernel, coefficients = floats @ floats.T, np.array(of_kernel.separator)
    kernel_misses = kernel @ coefficients - found.margin * np.array(of_kernel.hardest_labelling)
    return bool(
        abs(separator @ separator - 1) < 1e-8
        and (np.abs(misses) <= 1e-8 * np.linalg.norm(floats, axis=1)).all()
        and (
            np.abs(kernel_misses) <= 1e-8 * np.abs(kernel).max() * np.abs(coefficients).sum()
        ).all()
    )


separator_is_right = Claim(
    "separator_reaches_margin",
    over=engine_agrees_with_brute_force.over,
    then=separator_reaches_margin,
)


def near_dependence_is_resolved(m: int, seed: int) -> bool:
    """Two points so close that the first precisions tried cannot invert G."""
    near = 1 + Fraction(1, 10 ** (10 * m))
    rows: list[list[int | Fraction]] = [[3, 1, 0], [3, near, 0], [1, seed, 1]]
    return finds_hardest_labelling(tuple(tuple(map(Fraction, row)) for row in rows))


precision_is_raised = Claim(
    "near_dependence_is_resolved",
    over=engine_resolves_near_ties.over,
    then=near_dependence_is_resolved,
)


def weakest_direction_is_numpys(points: Matrix) -> bool:
    floats = np.array(points, dtype=float)
    values, vectors = np.linalg.eigh(floats @ floats.T)
    found = symbolic.weakest_direction_signs(points)
    if values[1] - values[0] < 1e-9:
        return found is None
    signs = np.sign(vectors[:, 0].round(9))
    return found in (tuple(signs), tuple(-signs))


weakest_direction_agrees = Claim(
    "weakest_direction_is_numpys",
    over=catalogue()["small-points-agree"].over,
    given=catalogue()["small-points-agree"].given,
    then=weakest_direction_is_numpys,
)


def joint_program_decides(points: Matrix) -> bool:
    """Away from the tie, the joint program needs no help from the solution at the origin."""
    margin2 = symbolic.margin_squared(points)
    candidates = list(offsets.solver_candidates(points))
    verdicts = [
        [found.shattered for found in candidates if found.check(points, margin2 * factor)]
        for factor in (Fraction(99, 100), Fraction(101, 100))
    ]
    return verdicts == [[True], [False]]


joint_program_agrees = Claim(
    "joint_program_decides",
    over=catalogue()["offsets-agree"].over,
    given=catalogue()["offsets-agree"].given,
    then=joint_program_decides,
)
