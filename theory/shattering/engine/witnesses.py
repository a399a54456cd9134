"""What a solved set has to show: a separator, and a short certificate where there is one."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from margincheck.theory.arithmetic import algebraic, rational
from margincheck.theory.arithmetic.rational import Floats, Vector
from margincheck.theory.data import matrices
from margincheck.theory.errors import LimitExceeded
from margincheck.theory.shattering.certificates import DiagonalBound, Obstruction
from margincheck.theory.shattering.engine import precise
from margincheck.theory.shattering.engine.gram import MAX_EXACT_POINTS, Gram
from margincheck.theory.shattering.engine.solver import Solver


def separator(solver: Solver) -> tuple[float, ...] | None:
    """The unit w with Xw = margin·y; for a kernel, its coefficients c in w = Σ ci·xi."""
    gram, signs = solver.gram, solver.labelling
    if solver.form is None or solver.search is None:
        return None
    if solver.precision:
        return precise.separator(gram, signs, solver.precision)
    coefficients = solver.form.matrix @ signs
    coefficients /= np.sqrt(signs @ coefficients)
    if gram.is_kernel:
        return tuple((coefficients * float(algebraic.sqrt(solver.form.scale))).tolist())
    return tuple((coefficients @ gram.floats).tolist())


def certificate(solver: Solver) -> Obstruction | DiagonalBound | None:
    """One that has passed its exact check. "Shattered" has none unless the SDP bound shows it."""
    gram, gamma2 = solver.gram, solver.gamma2
    if not isinstance(gamma2, Fraction) or solver.shattered is None:
        return None
    with suppress(LimitExceeded):
        if not solver.shattered:
            found = _obstruction(_coefficients(solver))
            if not confirms(found, gram, gamma2):
                found = _obstruction(_exact_coefficients(gram, solver.labelling))
            return found if confirms(found, gram, gamma2) else None
        if solver.search and len(gram) <= MAX_EXACT_POINTS:
            for diagonal in (
                [1 / gamma2 / len(gram)] * len(gram),
                solver.search.diagonal_bound(1 / gamma2),
            ):
                if diagonal and confirms(bound := DiagonalBound(tuple(diagonal)), gram, gamma2):
                    return bound
    return None


def confirms(found: Obstruction | DiagonalBound, gram: Gram, gamma2: Fraction) -> bool:
    if isinstance(found, Obstruction) and not gram.is_kernel:
        return found.check(matrices.require_rational(gram.exact_rows(), "the points"), gamma2)
    return found.check_kernel(rational.from_flint(gram.exact), gamma2)


def _coefficients(solver: Solver) -> Vector:
    if solver.form is None:
        assert solver.dependence is not None
        return solver.dependence[0]
    floats = solver.form.matrix @ solver.labelling
    return rational.rounded(floats[None] / np.abs(floats).max(), 50)[0]


def _exact_coefficients(gram: Gram, signs: Floats) -> Vector:
    # For v = G⁻¹y, ‖v‖₁ ≥ yᵀG⁻¹y = ‖Σ vi·xi‖², so v's own signs are at least as hard as y.
    return gram.solved(signs[None])[0]


def _obstruction(coefficients: Vector) -> Obstruction:
    total = sum(map(abs, coefficients), Fraction(0))
    first = -1 if coefficients[0] < 0 else 1
    signs = tuple(-first if x < 0 else first for x in coefficients)
    return Obstruction(signs, tuple(abs(x) / total for x in coefficients))
