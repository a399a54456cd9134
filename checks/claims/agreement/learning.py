"""The exact, float and convex routes of learning from a finite law, against each other."""

from fractions import Fraction
from functools import lru_cache

import numpy as np
from hypothesis import strategies as st
from sympy import And

from margincheck.checks.claims.comparing import cross_check
from margincheck.checks.kinds import Array, Real
from margincheck.checks.model.domain import Domain
from margincheck.checks.python.quantity import quantity
from margincheck.theory.arithmetic.rational import Floats, Matrix, Vector
from margincheck.theory.learning.finite import answers, convex, numeric

_MOST_SAMPLES = 100  # ordered ones, that the convex route lists
_CLOSE = 1e-9


@st.composite
def _cases(draw: st.DrawFn) -> dict[str, object]:
    """Small whole atoms often repeat, oppose each other, vanish, or lie exactly on the margin."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, width = rng.choice([2, 3, 3, 4]), rng.integers(1, 4)
    atoms = rng.integers(-2, 4, (count, width))
    if rng.random() < 1 / 4:
        atoms[-1] = -atoms[0]
    return {
        "atoms": atoms.tolist(),
        "shares": [1, *rng.choice([0, 1, 1, 1, 2, 3, 5], count - 1).tolist()],
        "gamma": Fraction(int(rng.choice([1, 2, 2, 3, 4])), 2),
        "epsilon": Fraction(1, int(rng.choice([4, 6, 10, 20]))),
        "delta": Fraction(1, int(rng.choice([2, 3, 4, 8, 10]))),
    }


_laws = Domain(
    "laws on a few small atoms",
    _cases(),
    atoms=Array(("m", "d")),
    shares=Array(("m",), low=0),
    gamma=Real(0),
    epsilon=Real(0, 1),
    delta=Real(0, 1),
)


def _in_floats(atoms: Matrix, shares: Vector) -> tuple[Floats, Floats]:
    weights = np.array(shares, dtype=float)
    return np.array(atoms, dtype=float), weights / weights.sum()


@lru_cache(maxsize=4)
def _by_cone_programs(atoms: Matrix, shares: Vector, gamma: Fraction) -> convex.Minimisers:
    return convex.Minimisers(*_in_floats(atoms, shares), float(gamma))


def _least_losses_agree(atoms: Matrix, shares: Vector, gamma: Fraction) -> bool:
    exact = answers.least_margin_loss(atoms, gamma, weights=shares)
    points, weights = _in_floats(atoms, shares)
    floats = numeric.least_margin_loss(numeric.linear_hypotheses(points, float(gamma)), weights)
    by_cones = _by_cone_programs(atoms, shares, gamma).least_margin_loss
    return all(abs(each - exact) < _CLOSE for each in (floats, by_cones))


def _worst_errors_agree(atoms: Matrix, shares: Vector, gamma: Fraction) -> bool:
    """A sample may hold an atom that has no weight, and so lies outside the law."""
    points, weights = _in_floats(atoms, shares)
    hypotheses, last = numeric.linear_hypotheses(points, float(gamma)), len(atoms) - 1
    for sample in ([0], [0, last], [0, last // 2, last, last]):
        exact = answers.worst_error(atoms, [atoms[i] for i in sample], gamma, weights=shares)
        counts = np.bincount(sample, minlength=len(atoms)).astype(float)
        floats = float(numeric.worst_error(hypotheses, weights, counts))
        by_cones = _by_cone_programs(atoms, shares, gamma).worst_error(sample)
        if any(abs(each - exact) > _CLOSE for each in (floats, by_cones)):
            return False
    return True


def _complexities_agree(
    atoms: Matrix, shares: Vector, gamma: Fraction, epsilon: Fraction, delta: Fraction | None
) -> bool:
    """Floats give the same size, and by cone programs it passes while the one before it fails."""
    exact = answers.exact_sample_complexity(
        atoms, gamma, epsilon, delta, weights=shares, effort=Fraction(1, 100)
    )
    points, weights = numeric.distinct(*_in_floats(atoms, shares))
    if exact.upper <= numeric.largest_answer(len(points)):
        hypotheses = numeric.linear_hypotheses(points, float(gamma))
        chance = None if delta is None else float(delta)
        floats = numeric.sample_complexity(hypotheses, points, weights, float(epsilon), chance)
        if not exact.lower == floats == exact.upper:
            return False
    minimisers = _by_cone_programs(atoms, shares, gamma)

    def fails(size: int) -> bool:
        if delta is not None:
            return minimisers.chance_of_failing(size, float(epsilon)) > delta + _CLOSE
        allowed = minimisers.least_margin_loss + float(epsilon)
        return minimisers.expected_test_error(size) > allowed + _CLOSE

    listed = (size for size in range(1, 8) if len(atoms) ** size <= _MOST_SAMPLES)
    return all(
        fails(size) == (size < exact.lower)
        for size in listed
        if size in (exact.lower - 1, exact.upper)
    )


def _expected_forms_agree(
    atoms: Matrix, shares: Vector, gamma: Fraction, epsilon: Fraction
) -> bool:
    return _complexities_agree(atoms, shares, gamma, epsilon, None)


least_loss_and_worst_error_agree = cross_check(
    "least-loss-and-worst-error-agree",
    says="The exact, float and convex routes give one least margin loss, and one worst error.",
    over=_laws,
    then=And(
        quantity("least_losses_agree", exact=_least_losses_agree),
        quantity("worst_errors_agree", exact=_worst_errors_agree),
    ),
)

sample_complexities_agree = cross_check(
    "sample-complexities-agree",
    says="They give one sample complexity, in the journal's form and in the conference paper's.",
    over=_laws,
    then=And(
        quantity("confident_forms_agree", exact=_complexities_agree),
        quantity("expected_forms_agree", exact=_expected_forms_agree),
    ),
)
