"""The plugin runs each property below on the cases of the self-test that it is listed with."""

import math
from fractions import Fraction

import numpy as np

from margincheck.checks import Claim, catalogue
from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Matrix, Vector
from margincheck.theory.dimension import symbolic
from margincheck.theory.dimension.estimation.analysis import adapted_dimension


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


PROPERTIES = [
    Claim(each.__name__, over=catalogue()[id].over, given=catalogue()[id].given, then=each)
    for id, properties in [
        (
            "data-routes-agree",
            [
                floats_give_k_or_flag_a_tie,
                faint_axis_is_no_tie,
                staircase_holds_the_breakpoints,
                staircase_resolves_faint_axes,
            ],
        ),
        ("spectrum-route-agrees", [rounded_rows_keep_a_tie, near_ties_are_flagged]),
    ]
    for each in properties
]
