"""G⁻¹ for ill-conditioned points, in balls of growing precision, or a proof that there is none."""

from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat

from margincheck.theory import rational
from margincheck.theory.dimension.numeric import UNIT
from margincheck.theory.errors import LimitExceeded
from margincheck.theory.rational import Vector
from margincheck.theory.shattering.engine.inversion import Form

_PRECISIONS = (256, 1024, 4096, 16384, 65536)
_TOO_DEEP = f"the points need more than {_PRECISIONS[-1]} bits of precision"


def dependence(gram: fmpq_mat) -> Vector | None:
    """A v ≠ 0 with vᵀGv ≤ 0, or None if G is positive definite."""
    entries = gram.tolist()
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            last = _first_doubtful_pivot(np.array([[arb(x) for x in row] for row in entries]))
        if last is None:
            return None
        column = fmpq_mat(last, 1, [row[last] for row in entries[:last]])
        solution = (
            fmpq_mat([row[:last] for row in entries[:last]]).solve(column) if last else column
        )
        if entries[last][last] <= (column.transpose() * solution)[0, 0]:
            found = [x for (x,) in rational.from_flint(solution)]
            return (*found, Fraction(-1), *[Fraction(0)] * (len(entries) - last - 1))
    raise LimitExceeded(_TOO_DEEP)


def inverse(gram: fmpq_mat) -> Form:
    """For a positive definite G: its inverse to the full accuracy of floats."""
    m = gram.nrows()
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            balls = arb_mat(gram).inv(nonstop=True).entries()
            largest = max(ball.abs_upper() for ball in balls[:: m + 1])
            if largest.is_finite() and all(ball.rad() < largest * 2.0**-70 for ball in balls):
                mantissa, exponent = largest.man_exp()
                power = int(exponent) + mantissa.bit_length()
                matrix = np.array([float(x * arb(2) ** -power) for x in balls]).reshape(m, m)
                error = 4 * UNIT * np.abs(matrix).sum() + m * m * 2.0**-69
                return Form((matrix + matrix.T) / 2, error, Fraction(2) ** power)
    raise LimitExceeded(_TOO_DEEP)


def _first_doubtful_pivot(matrix: np.ndarray) -> int | None:
    """Cholesky a column at a time, so that dependent points end it early."""
    for j in range(len(matrix)):
        column = matrix[j:, j] - matrix[j:, :j] @ matrix[j, :j]
        if not column[0] > 0:
            return j
        matrix[j:, j] = column / column[0].sqrt()
    return None
