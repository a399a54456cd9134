"""The route that users' data takes to kγ, against the definition worked out plainly."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.sparse import csr_array

from margincheck.checks import Claim, strategies
from margincheck.checks.claims.comparing import cross_check
from margincheck.checks.kinds import Integer, PointSet, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.quantities import points, spectra
from margincheck.checks.strategies.numbers import vectors
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.data.preparation import Preparation, Prepared
from margincheck.theory.data.rows import Rows, rows_of
from margincheck.theory.dimension import numeric, symbolic
from margincheck.theory.dimension.estimation import sparse
from margincheck.theory.dimension.estimation.analysis import adapted_dimension, k_gamma
from margincheck.theory.shattering.symbolic import gram

pytestmark = pytest.mark.slow  # .ci/run has these too, at the ci profile

# A γ² this far from every breakpoint, as a share, is no near tie.
_CLEAR = Fraction(1, 10**5)


def _in_pairs(points: Any) -> Rows:
    """Two rows to a chunk, so that small cases cross the seams that large files have."""
    rows = rows_of(points, "the points")
    floats = rows.gathered()
    return replace(rows, chunks=lambda: (floats[i : i + 2] for i in range(0, len(floats), 2)))


@st.composite
def _near_a_breakpoint(draw: st.DrawFn) -> dict[str, Any]:
    rows = draw(strategies.point_sets(min_size=2, max_size=6))
    k = draw(st.integers(1, max(1, min(len(rows), len(rows[0])) - 1)))
    tail = symbolic.matrix_tail(symbolic.second_moment(rows), k)
    return {"points": rows, "gamma": draw(strategies.margins(tail / k)), "k": k}


def every_input_gives_k(points: Matrix, gamma: Fraction) -> bool:
    moment = symbolic.second_moment(points)
    k, ratio = symbolic.matrix_k_gamma(moment, gamma**2), rational.trace(moment) / gamma**2
    for data, input in (
        (_in_pairs(points), "rows"),
        (moment, "covariance"),
        (gram(points), "kernel"),
    ):
        (found,) = adapted_dimension(data, gamma, input=input).results
        bound = symbolic.norm_bound(rational.trace(moment), gamma**2)
        if not found.k_gamma == found.k_lower == found.k_upper == k:
            return False
        if not (
            bound - 1 - ratio / 10**9 <= found.norm_bound <= bound < max(ratio, Fraction(1)) + 1
        ):
            return False
    around = {symbolic.matrix_k_gamma(moment, gamma**2 * f) for f in (1 - _CLEAR, 1 + _CLEAR)}
    (found,) = adapted_dimension(moment, gamma, input="covariance").results
    return not found.near_tie or around != {k}


data_routes_agree = cross_check(
    "data-routes-agree",
    says="Rows in chunks, a covariance and a kernel give the exact kγ.",
    rests_on=["row-tails-agree", "matrix-tails-agree"],
    over=points.domain.drawn_from(_near_a_breakpoint()),
    then=every_input_gives_k,
)


def spectrum_gives_k(spectrum: Vector, gamma: Fraction) -> bool:
    """A spectrum that is given as floats has the exact kγ, and a tie stays a tie."""
    k = symbolic.k_gamma(spectrum, gamma**2)
    tied = symbolic.tail(spectrum, k) == gamma**2 * k
    (found,) = adapted_dimension(rational.diagonal(spectrum), gamma, input="covariance").results
    loose = symbolic.k_gamma(spectrum, gamma**2 * (1 + Fraction(1, 10**9)))
    rounded = k_gamma(np.array(spectrum, dtype=float), float(gamma))
    flagged = found.near_tie or not tied
    return (
        k_gamma(spectrum[::-1], gamma) == found.k_gamma == k and loose <= rounded <= k and flagged
    )


spectrum_route_agrees = cross_check(
    "spectrum-route-agrees",
    says="`k_gamma` gives the exact kγ, and from floats it keeps a tie.",
    rests_on=["spectrum-tails-agree"],
    over=spectra.domain,
    then=spectrum_gives_k,
)


def _plainly_prepared(rows: Floats, steps: Preparation) -> Floats:
    if steps.center or steps.standardize:
        rows = rows - rows.mean(axis=0)
    if steps.standardize:
        rows = rows / np.where(rows.std(axis=0) > 0, rows.std(axis=0), 1)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1) if steps.normalize else rows


def preparation_is_plain(points: Matrix, steps: int) -> bool:
    """The bits of `steps` ask for centring, standardising and normalising."""
    chosen = Preparation(*(bool(steps >> bit & 1) for bit in range(3)))
    plain = _plainly_prepared(np.array(points, dtype=float), chosen)
    prepared = Prepared(_in_pairs(points), chosen)
    distance = np.linalg.norm(prepared.rows.gathered() - plain) / math.sqrt(len(plain))
    spectrum = np.linalg.svd(plain, compute_uv=False) ** 2 / len(plain)
    exact = list(map(float, rational.eigenvalues(chosen.exact_moment(points))))
    tails = adapted_dimension(_in_pairs(points), 1, **vars(chosen)).tails[: len(spectrum) + 1]
    # A row at the mean has a direction that is all rounding, and the error bound must say so.
    ambiguous = chosen.normalize and chosen.centres and not plain.any(axis=1).all()
    return bool(
        distance <= prepared.error + 1e-14
        and np.allclose(exact, spectrum, rtol=0, atol=1e-10)
        and (
            ambiguous
            or (prepared.error < 1e-9 and np.allclose(tails, numeric.tails(spectrum), 0, 1e-7))
        )
    )


preparations_agree = cross_check(
    "preparations-agree",
    says="Centring, standardising and normalising, in chunks and exactly, are as in NumPy.",
    over=Domain(
        "small tables",
        st.fixed_dictionaries(
            {
                "points": st.integers(2, 5).flatmap(
                    lambda d: st.lists(vectors(d), min_size=3, max_size=7)
                ),
                "steps": st.integers(1, 7),
            }
        ),
        points=PointSet(),
        steps=Integer(1, 7),
    ),
    then=preparation_is_plain,
)


def lanczos_encloses_the_tails(seed: int, decay: Fraction) -> bool:
    """Every matrix comes as two copies of a block, so each eigenvalue is repeated.

    A batch may miss a copy, and then must leave that tail open. The next batch finds it.
    """
    rng = np.random.default_rng(seed)
    block = rng.normal(size=(60, 45)) * (rng.random((60, 45)) < 0.2)
    dense = np.kron(np.eye(2), block * np.arange(1, 46) ** -float(decay))
    dense = dense.T if seed % 2 else dense
    normalize = seed % 3 == 0
    matrix = sparse.compacted(csr_array(dense), normalize=normalize)
    dense = _plainly_prepared(dense, Preparation(normalize=normalize))
    truth = numeric.tails(np.linalg.svd(dense, compute_uv=False) ** 2 / len(dense))
    leading, whole = sparse.estimates(matrix, 0.0, small_side=0), sparse.estimates(matrix, 0.0)
    for tails, resolved in (
        (leading.attempt(0), 0),
        (leading.attempt(1), 1),
        (leading.attempt(2), 8),
        (whole.attempt(0), 80),
    ):
        lower, upper, tail = tails.lower[:80], tails.upper[:80], truth[:80]
        slack = 1e-12 * truth[0]
        if (lower > tail + slack).any() or (upper < tail - slack).any():
            return False
        if (upper - lower)[: resolved + 1].max() > 1e-4 * truth[0]:
            return False
    return True


sparse_route_agrees = cross_check(
    "sparse-route-agrees",
    says="Leading eigenvalues and the trace enclose every tail of sparse rows, and pin the first.",
    over=Domain(
        "sparse matrices",
        st.fixed_dictionaries(
            {
                "seed": st.integers(0, 999),
                "decay": st.fractions(Fraction(1, 4), 1, max_denominator=4),
            }
        ),
        seed=Integer(0, 999),
        decay=Real(),
    ),
    then=lanczos_encloses_the_tails,
)


def floats_give_k_or_flag_a_tie(points: Matrix, gamma: Fraction) -> bool:
    floats = np.array(points, dtype=float)
    moment = symbolic.second_moment(rational.from_flint(rational.from_floats(floats)))
    k, loose = (
        symbolic.matrix_k_gamma(moment, gamma**2 * f) for f in (1, Fraction(100_001, 10**5))
    )
    (found,) = adapted_dimension(floats, gamma).results
    return found.k_gamma == k or (found.near_tie and loose <= found.k_lower == found.k_upper < k)


def faint_axis_is_no_tie(points: Matrix) -> bool:
    """Floats cannot see an eigenvalue of about 10⁻³⁰, but a γ² a tenth away from it is no tie."""
    faint, one = Fraction(len(points), 10**30), Fraction(1)
    covariance = ((one, one), (one, 1 + 2 * faint))
    margins = [algebraic.sqrt(faint * tenths / 10) for tenths in (9, 11)]
    found = (adapted_dimension(covariance, g, input="covariance").results[0] for g in margins)
    return [(each.k_gamma, each.near_tie) for each in found] == [(2, False), (1, False)]


def staircase_holds_the_breakpoints(points: Matrix) -> bool:
    moment = symbolic.second_moment(points)
    floats = np.array(points, dtype=float)
    for data, input in ((points, "rows"), (floats, "rows"), (moment, "covariance")):
        steps = adapted_dimension(data, input=input).staircase
        widest = 1e-6 * math.sqrt(rational.trace(moment))
        for k, step in enumerate(steps, 1):
            square = symbolic.matrix_tail(moment, k) / k
            inside = Fraction(step.gamma_lower) ** 2 <= square <= Fraction(step.gamma_upper) ** 2
            narrow = step.gamma_lower <= step.gamma <= step.gamma_upper <= step.gamma_lower + widest
            if not (step.k == k and inside and narrow and step.gamma_squared in (None, square)):
                return False
        if [step.gamma_lower == 0 for step in steps] != [False] * (len(steps) - 1) + [True]:
            return False
    return True


def staircase_resolves_faint_axes(points: Matrix) -> bool:
    """Forming XᵀX would lose an axis 10⁻⁷ times as long as the others."""
    size = len(points) + 1
    turn = np.linalg.qr(np.random.default_rng(size).normal(size=(size, size)))[0]
    rows = np.tile(np.append(np.ones(size - 1), 1e-7)[:, None] * turn, (2, 1))
    step, breakpoint = adapted_dimension(rows).staircase[size - 2], 1e-7 / math.sqrt(size**2 - size)
    return 0.999 * breakpoint < step.gamma_lower <= step.gamma_upper < 1.001 * breakpoint


NEAR_A_BREAKPOINT = [
    Claim(each.__name__, over=data_routes_agree.over, then=each)
    for each in (
        floats_give_k_or_flag_a_tie,
        faint_axis_is_no_tie,
        staircase_holds_the_breakpoints,
        staircase_resolves_faint_axes,
    )
]


def rounded_rows_keep_a_tie(spectrum: Vector, k: int) -> bool:
    """Orthogonal rows with this spectrum, in single and double precision, at a breakpoint."""
    if (tail := symbolic.tail(spectrum, k)) <= k * spectrum[0] / 10**6:
        return True
    gamma = algebraic.sqrt(tail / k / spectrum[0])
    rows = np.diag([math.sqrt(x / spectrum[0] * len(spectrum)) for x in spectrum])
    return all(
        (found.k_gamma, found.near_tie) == (k, True)
        for dtype in (np.float32, np.float64)
        for found in adapted_dimension(rows.astype(dtype), gamma).results
    )


def near_ties_are_flagged(spectrum: Vector, k: int) -> bool:
    """A hair to either side of a breakpoint, and not a billionth past it."""
    if not (square := symbolic.tail(spectrum, k) / k):
        return True
    shares = [1 - Fraction(1, 10**20), 1 + Fraction(1, 10**20), 1 + Fraction(1, 10**9)]
    results = adapted_dimension(
        spectrum, [algebraic.sqrt(square * x) for x in shares], input="spectrum"
    ).results
    return [(r.k_gamma, r.near_tie) for r in results] == [(k + 1, True), (k, True), (k, False)]


ON_SPECTRA = [
    Claim(each.__name__, over=spectrum_route_agrees.over, then=each)
    for each in (rounded_rows_keep_a_tie, near_ties_are_flagged)
]
